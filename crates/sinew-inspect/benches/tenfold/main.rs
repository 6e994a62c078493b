//! Runs scenes, deltas, joins and both inspectors at one size and at ten times that, to show what grows faster than
//! its job: `cargo bench -p sinew-inspect --bench tenfold`.
//!
//! `-- scenes`, `deltas`, `joins`, `web` or `terminal` runs only that part, and a number there is the smaller size.

mod deltas;
mod inspectors;
mod joins;
mod scenes;

use std::time::Instant;

use anyhow::Result;
use peak_alloc::PeakAlloc;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROUNDS: usize = 3;

type Part = fn(usize, &mut Costs) -> Result<()>;

const PARTS: [(&str, usize, Part); 5] = [
    ("scenes", 5_000, scenes::run),
    ("deltas", 100_000, deltas::run),
    ("joins", 10_000, joins::run),
    ("web", 100_000, inspectors::web),
    ("terminal", 100_000, inspectors::terminal),
];

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Health {
    hp: u32,
    max: u32,
}

/// `size` entities, which are the children of one named `floor`.
fn crowd(size: usize) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let floor = world.module("floor")?;
    let all = Vec::from_iter((0..size as u32).map(|at| world.spawn(Health { hp: at % 100, max: 100 })));
    all.iter().try_for_each(|&entity| world.relate(entity, ChildOf, floor).map(drop))?;
    Ok((world, all))
}

/// Changes one in a hundred.
fn wound(world: &mut World, all: &[Entity]) {
    all.iter().step_by(100).for_each(|&entity| world.get_mut::<Health>(entity).expect("all have it").hp += 1);
}

struct Cost {
    step: &'static str,
    milliseconds: f64,
    /// The most that the heap held during the step, above what it held before.
    megabytes: f64,
}

#[derive(Default)]
struct Costs(Vec<Cost>);

impl Costs {
    fn of<T>(&mut self, step: &'static str, work: impl FnOnce() -> T) -> T {
        HEAP.reset_peak_usage();
        let (before, start) = (HEAP.current_usage(), Instant::now());
        let result = std::hint::black_box(work());
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        self.0.push(Cost {
            step,
            milliseconds,
            megabytes: HEAP.peak_usage().saturating_sub(before) as f64 / 1e6,
        });
        result
    }
}

/// Of each step, the round that took the median time.
fn medians(part: Part, size: usize) -> Result<Vec<Cost>> {
    let mut costs = Costs::default();
    (0..ROUNDS).try_for_each(|_| part(size, &mut costs))?;
    let steps = Vec::from_iter(costs.0.iter().map(|cost| cost.step));
    let order = |cost: &Cost| steps.iter().position(|&step| step == cost.step);
    costs.0.sort_by(|a, b| order(a).cmp(&order(b)).then(a.milliseconds.total_cmp(&b.milliseconds)));
    Ok(costs.0.into_iter().skip(ROUNDS / 2).step_by(ROUNDS).collect())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let is_named = |name: &str| arguments.iter().any(|argument| argument == name);
    let runs_all = !PARTS.iter().any(|(name, ..)| is_named(name));
    for (name, usual, part) in PARTS.into_iter().filter(|(name, ..)| runs_all || is_named(name)) {
        let size = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(usual);
        let title = format!("{name}: {size} and {}", size * 10);
        println!("{title:40}{:>20}{:>8}{:>20}", "ms", "growth", "peak MB");
        for (small, large) in medians(part, size)?.iter().zip(medians(part, size * 10)?) {
            let growth = large.milliseconds / small.milliseconds;
            print!("  {:38}{:10.2}{:10.2}{growth:8.1}", small.step, small.milliseconds, large.milliseconds);
            println!("{:10.2}{:10.2}", small.megabytes, large.megabytes);
        }
    }
    Ok(())
}
