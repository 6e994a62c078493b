//! The frame of a rollback game: simulate, snapshot and checksum.

#[cfg(feature = "bevy_ecs")]
mod bevy;
#[cfg(any(feature = "hecs", feature = "bevy_ecs"))]
mod by_hand;
#[cfg(feature = "hecs")]
mod hecs;
mod kinds;
mod rules;
mod sinew;

use std::hint::black_box;
use std::ops::Range;

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::{LARGE, SMALL, WRITES};
use crate::workload::Workload::*;

/// How many frames are kept, and how many `resimulate` runs again.
const WINDOW: usize = 8;

pub fn register(registry: &mut Registry) {
    add::<sinew::Match<true>>(registry.library(SINEW), "for_each");
    add::<sinew::Match<false>>(registry, "for");
    #[cfg(feature = "hecs")]
    add::<hecs::Match>(registry.library("hecs"), "columns by hand");
    #[cfg(feature = "bevy_ecs")]
    add::<bevy::Match>(registry.library("bevy_ecs"), "columns by hand");
    kinds::register(registry);
}

fn add<G: Game>(registry: &mut Registry, variant: &'static str) {
    registry.add(RollbackFrame100, variant, |clock| frames::<G>(clock, SMALL / 100));
    registry.add(RollbackFrame1k, variant, |clock| frames::<G>(clock, SMALL / 10));
    registry.add(RollbackFrame, variant, |clock| frames::<G>(clock, SMALL));
    registry.add(RollbackFrame100k, variant, |clock| frames::<G>(clock, LARGE));
    registry.add(Resimulate, variant, resimulate::<G>);
    registry.add(ChecksumQuiet, variant, quiet::<G>);
}

trait Game {
    /// A world of this many entities, spawned by [`rules`].
    fn new(entities: usize) -> Self;

    fn simulate(&mut self, frame: usize);

    /// Keeps the state in one of `WINDOW + 1` places, and gives its checksum.
    fn save(&mut self, place: usize) -> u64;

    fn restore(&mut self, place: usize);

    /// Moves these units, counted in the order of their spawning.
    fn shove(&mut self, units: Range<usize>);

    /// The cheapest way to a checksum of the present state.
    fn checksum(&mut self) -> u64;

    /// A digest of the values, on which all libraries agree.
    fn outcome(&mut self) -> u64;

    fn frame(&mut self, frame: usize) {
        self.simulate(frame);
        black_box(self.save(frame % (WINDOW + 1)));
    }
}

/// A game in which every bullet has been replaced, and every place filled. Also gives its next frame.
fn warmed_up<G: Game>(entities: usize) -> (G, usize) {
    let mut game = G::new(entities);
    let frames = rules::FUSE as usize + 2;
    (0..frames).for_each(|frame| game.frame(frame));
    (game, frames)
}

fn frames<G: Game>(clock: &mut Clock, entities: usize) -> u64 {
    let (mut game, mut next) = warmed_up::<G>(entities);
    clock.repeat(|| {
        game.frame(next);
        next += 1;
    });
    game.outcome()
}

fn resimulate<G: Game>(clock: &mut Clock) -> u64 {
    let (mut game, mut next) = warmed_up::<G>(SMALL);
    clock.repeat(|| {
        next += 1;
        game.restore((next - WINDOW - 1) % (WINDOW + 1));
        (next - WINDOW..next).for_each(|frame| game.frame(frame));
    });
    game.outcome()
}

fn quiet<G: Game>(clock: &mut Clock) -> u64 {
    let mut game = G::new(LARGE);
    let mut last = game.checksum();
    for frame in clock.frames() {
        game.shove(frame * WRITES..(frame + 1) * WRITES);
        let checksum = clock.time(|| game.checksum());
        clock.expect("the number of unnoticed writes", u64::from(checksum == last), 0);
        last = checksum;
    }
    game.outcome()
}
