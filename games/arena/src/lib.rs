//! The rules of the arena: a world, and a schedule that reads the players' [`Controls`].
//!
//! Nothing here knows of windows or networks, so the same rules run alone, among peers, on a server and in WebAssembly.

pub mod bot;
pub mod level;
pub mod model;
pub mod round;

mod combat;
mod geometry;
mod physics;
mod ships;

pub use geometry::{Vec2, direction};
pub use model::Controls;

use model::Effect;
use round::{Contest, Skill};
use sinew::{SceneFile, prelude::*};
use sinew_net::{Feed, Inputs};

pub const FRAME_RATE: u32 = 60;
pub const DT: f32 = 1.0 / FRAME_RATE as f32;
pub const MAX_SHIPS: usize = 4;

/// All that decides how a match starts.
#[derive(Clone)]
pub struct Setup {
    pub level: SceneFile,
    pub seed: u64,
    pub ships: usize,
    pub skill: Skill,
}

impl Setup {
    pub fn new(seed: u64) -> Setup {
        Setup { level: level::built_in(), seed, ships: MAX_SHIPS, skill: Skill::Normal }
    }
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
}

impl Game {
    pub fn new(setup: &Setup) -> Result<Game, Error> {
        let mut world = World::new();
        // No peer may add a type of its own.
        world.accept_definitions(false);
        model::register(&mut world);
        Feed::<Effect>::add_to(&mut world);
        world.insert_resource(Contest::new(setup));
        level::spawn(&mut world, &setup.level)?;
        round::start(&mut world)?;

        let mut schedule = Schedule::new();
        schedule.add(ships::take_controls);
        schedule.add(each(ships::steer));
        schedule.add(each(ships::fire));
        schedule.add(physics::step);
        schedule.add(combat::fly_shots).after_system(ships::fire);
        schedule.add(combat::explode).after_system(combat::fly_shots);
        schedule.add(ships::collect_items);
        schedule.add(each(combat::burn_outside_ring));
        schedule.add(combat::destroy);
        schedule.add(round::referee);
        Ok(Game { world, schedule })
    }

    pub fn contest(&self) -> &Contest {
        self.world.resource().expect("every state of the game has a contest")
    }

    /// Runs a frame on this machine alone. Bots fly the ships that have no controls.
    pub fn run_frame(
        &mut self,
        controls: impl IntoIterator<Item = Option<Controls>>,
    ) -> Result<(), sinew_net::Error> {
        sinew_net::run_frame(&mut self.world, &mut self.schedule, Inputs::new(controls))
    }
}
