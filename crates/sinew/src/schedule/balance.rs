//! Decides from measured times which systems of a segment to overlap.
//!
//! Handing a system to another thread takes longer than most systems do. So a wave overlaps only if the work
//! that would move off its longest system's thread is worth more than the hand-off.
//!
//! A system with a parallel loop (a wide one) already uses every thread, so overlapping it gains nothing. The
//! exception is a long single-threaded system: it leaves threads idle, and the loop can use them. A wide system
//! may be put off to a later wave to run beside such a one.

use super::node::SystemNode;
use super::plan::Segment;
use crate::pool::{take_widest_loop, threads};
use std::cmp::Reverse;
use std::time::{Duration, Instant};

/// Waking a thread and waiting for it costs tens of microseconds.
const WORTH_A_HAND_OFF: Duration = Duration::from_micros(100);

/// Without threads nothing needs a clock, and on the web the standard library has none: reading it panics.
pub(super) const HAS_CLOCK: bool =
    cfg!(all(feature = "parallel", not(all(target_family = "wasm", target_os = "unknown"))));

/// What a system took when it was last measured.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    /// Its time, multiplied by the threads that it used.
    work: Duration,
    /// Whether it has a parallel loop, and so fills the threads by itself.
    pub is_wide: bool,
}

/// Runs `work`, and gives how long it took. Without a clock, that is zero.
pub(super) fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = HAS_CLOCK.then(Instant::now);
    (work(), start.map_or(Duration::ZERO, |start| start.elapsed()))
}

/// Runs a system's `work`, and records its cost.
pub(super) fn weighed<R>(cost: &mut Cost, work: impl FnOnce() -> R) -> R {
    take_widest_loop(); // Forgets the loops of whatever ran before.
    let (result, time) = timed(work);
    let width = take_widest_loop();
    *cost = Cost { work: time * width.max(1) as u32, is_wide: width > 0 };
    result
}

/// How one wave runs: some systems one by one, then the others at the same time, the longest first.
pub(super) struct Turn {
    pub alone: Vec<usize>,
    pub together: Vec<usize>,
    /// The work that other threads could do while its longest system runs.
    idle: Duration,
}

impl Turn {
    /// The turn of a wave's single-threaded systems.
    fn new(wave: &[usize], nodes: &[SystemNode], other_threads: u32) -> Turn {
        let narrow: Vec<usize> = wave.iter().copied().filter(|&system| !nodes[system].cost.is_wide).collect();
        let works = narrow.iter().map(|&system| nodes[system].cost.work);
        let longest = works.clone().max().unwrap_or_default();
        let rest = works.sum::<Duration>() - longest;
        let (alone, together) =
            if rest > WORTH_A_HAND_OFF { (Vec::new(), narrow) } else { (narrow, Vec::new()) };
        Turn { alone, together, idle: (longest * other_threads).saturating_sub(rest) }
    }
}

/// A turn for each wave, or none if overlapping would save less than it costs.
pub(super) fn turns(segment: &Segment, nodes: &[SystemNode]) -> Vec<Turn> {
    // The usual case, settled without allocating: all of them together are not worth a hand-off.
    let share = WORTH_A_HAND_OFF / segment.systems.len() as u32;
    if segment.systems.iter().all(|&system| nodes[system].cost.work <= share) {
        return Vec::new();
    }
    let others = threads() as u32 - 1;
    let mut turns: Vec<Turn> = segment.waves.iter().map(|wave| Turn::new(wave, nodes, others)).collect();

    // Each wide system joins the first of its possible waves that leaves enough idle time.
    let mut left_alone = Vec::new();
    for (&system, waves) in segment.systems.iter().zip(&segment.possible_waves) {
        let Cost { work, is_wide: true } = nodes[system].cost else { continue };
        let pays = work / (others + 1) > WORTH_A_HAND_OFF;
        match turns[waves.clone()].iter_mut().find(|turn| pays && turn.idle >= work) {
            Some(turn) => {
                turn.together.append(&mut turn.alone);
                turn.together.push(system);
                turn.idle -= work;
            }
            None => left_alone.push((waves.start, system)),
        }
    }
    if turns.iter().all(|turn| turn.together.is_empty()) {
        return Vec::new();
    }
    for (wave, system) in left_alone {
        turns[wave].alone.push(system);
    }
    for turn in &mut turns {
        turn.together.sort_by_key(|&system| (nodes[system].cost.is_wide, Reverse(nodes[system].cost.work)));
    }
    turns
}
