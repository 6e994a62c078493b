//! The game itself: a world of cards, hands and seats, and the systems that play it.
//!
//! This world is the whole career, and a save is this world. It knows nothing of the screen: a move is over as
//! soon as it is made, and the `felt` acts it out afterwards in a world of its own.

mod cards;
mod components;
mod events;
mod hands;
mod read;
mod systems;
#[cfg(test)]
pub mod tests;
mod transcript;

pub use events::{Holder, TableCleared, TableEvent};

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use sinew::prelude::*;
use sinew::reflect::Step;
use sinew_term::Stage;

use self::transcript::{Transcript, audit};
use crate::career::{Career, Casino, Move};
use crate::rules::{Rules, Shoe};

pub struct Game {
    /// The world, its systems, and a checkpoint from before each move.
    pub stage: Stage,
    career: Career,
    /// The move that the inspector is stepping through.
    stepped_move: Move,
}

/// What became of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Played {
    Made,
    NotLegal,
    /// It did not end as the rules say, as when the inspector has turned a system off.
    TakenBack,
}

impl Game {
    pub fn new(seed: u64) -> Result<Self> {
        let casino = Casino::CAREER[0];
        let shoe = Shoe::new(casino.rules().decks, seed);
        Self::in_world(Transcript::opening(seed, casino, casino.rules(), shoe).play()?)
    }

    pub fn practice(seed: u64, rules: Rules, shoe: Shoe) -> Result<Self> {
        Self::in_world(Transcript::opening(seed, Casino::Practice, rules, shoe).play()?)
    }

    /// A new career with other cards. Its seed follows from this one, so that a scripted game repeats.
    pub fn successor(&self) -> Result<Self> {
        Self::new(SplitMix64::seed_from_u64(self.career.seed).next_u64() % 1_000_000_000)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut world = World::new();
        components::register(&mut world);
        world.register_resource::<Transcript>();
        match world.load(path) {
            Err(Error::Unregistered { .. }) => bail!("{} is another program's save", path.display()),
            loaded => loaded?,
        }
        Self::from_save(world).with_context(|| path.display().to_string())
    }

    fn from_save(world: World) -> Result<Self> {
        if let Ok(first_format) = world.resource::<Transcript>() {
            return Self::in_world(first_format.play()?);
        }
        ensure!(world.has_resource::<components::Places>(), "it holds no blackjack career");
        Self::in_world(world)
    }

    fn in_world(world: World) -> Result<Self> {
        let career = audit(&world)?;
        let mut stage = Stage::new();
        (stage.world, stage.schedule) = (world, systems::schedule());
        stage.schedule.set_timing(true);
        Ok(Self { stage, career, stepped_move: Move::Deal })
    }

    pub fn career(&self) -> &Career {
        &self.career
    }

    /// Runs the schedule once. The result is audited, so that no save is ever written that would not load.
    pub fn play(&mut self, mut chosen: Move) -> Result<Played> {
        if !self.career.allows(chosen) {
            return Ok(Played::NotLegal);
        }
        self.stage.checkpoint()?;
        if self.stage.run_with(&mut chosen).and_then(|()| self.accept_changes()).is_err() {
            self.stage.rewind()?;
            return Ok(Played::TakenBack);
        }
        Ok(Played::Made)
    }

    /// Runs the next system that has something to do. If no move is under way, it starts the one that basic
    /// strategy would make.
    pub fn step(&mut self) -> Result<Step> {
        if !self.stage.schedule.is_mid_run() {
            let career = audit(&self.stage.world)?;
            self.stepped_move =
                career.advice().map(Move::Act).or(career.next()).context("there is no move")?;
        }
        loop {
            let step = self.stage.step_with(&mut self.stepped_move)?;
            if step.ran || step.ends_run {
                return Ok(step);
            }
        }
    }

    /// Takes in whatever has been done to the world, and says whether that changed the career. It is an error
    /// if the rules could not have led there.
    pub fn accept_changes(&mut self) -> Result<bool> {
        let career = audit(&self.stage.world)?;
        let has_changed = career != self.career;
        self.career = career;
        Ok(has_changed)
    }
}
