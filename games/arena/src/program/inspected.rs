//! The game as the web inspector sees it.

use sinew::reflect::Step;
use sinew::{Schedule, World};
use sinew_arena::round::Contest;
use sinew_arena::{Controls, Game};
use sinew_net::Inputs;
use sinew_remote::{Program, Refusal};

pub struct Inspected<'a> {
    pub game: &'a mut Game,
    pub controls: Controls,
}

impl Program for Inspected<'_> {
    fn world(&mut self) -> &mut World {
        &mut self.game.world
    }

    fn schedule(&mut self) -> Option<&mut Schedule> {
        Some(&mut self.game.schedule)
    }

    fn step(&mut self) -> Result<Step, Refusal> {
        Ok(self.game.schedule.step_with(&mut self.game.world, &mut Inputs::new([Some(self.controls)]))?)
    }

    fn accept_change(&mut self) -> Result<(), Refusal> {
        self.game.world.has_resource::<Contest>().then_some(()).ok_or("the game needs its Contest".into())
    }
}
