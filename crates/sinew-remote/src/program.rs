//! What the inspector needs of a program.

use sinew::reflect::Step;
use sinew::{History, Lend, Schedule, World};

/// Why a [`Program`] will not do something. The client is shown its text.
pub type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// A program with more to say than a world and a schedule, for [`Remote::poll_program`](crate::Remote::poll_program).
pub trait Program {
    /// The world to show.
    fn world(&mut self) -> &mut World;

    /// The schedule to show, step and switch. Its runs count the frames.
    fn schedule(&mut self) -> Option<&mut Schedule> {
        None
    }

    /// The program's own history. A rewind drops what was added to it after that frame. A program that has one can cope
    /// with a `restore`, so a refused edit is taken back by one.
    fn history(&mut self) -> Option<&mut History> {
        None
    }

    /// Gives the schedule's next system its turn.
    fn step(&mut self) -> Result<Step, Refusal> {
        Err("the program lends the inspector no schedule".into())
    }

    /// Whether the program runs a frame as soon as a poll lets it. One that waits for input says `false`, and has
    /// frames stepped for it, system by system.
    fn runs_by_itself(&self) -> bool {
        true
    }

    /// Asked before each edit, rewind and step. An `Err` refuses it.
    fn allow_change(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Called after each edit, rewind and stepped run, to rebuild what is cached from the world. An `Err` has the change
    /// taken back, and this called again. Without a [`history`](Self::history) that is done by the opposite edit, which
    /// leaves what observers did, and may leave other orders and next ids.
    fn accept_change(&mut self) -> Result<(), Refusal> {
        Ok(())
    }
}

pub(crate) struct WorldAlone<'a>(pub &'a mut World);

impl Program for WorldAlone<'_> {
    fn world(&mut self) -> &mut World {
        self.0
    }
}

pub(crate) struct Scheduled<'a, C> {
    pub world: &'a mut World,
    pub schedule: &'a mut Schedule,
    /// Lending uses it up, so a poll takes one step at most.
    pub context: Option<C>,
}

impl<'lent, C: Lend<'lent>> Program for Scheduled<'_, C> {
    fn world(&mut self) -> &mut World {
        self.world
    }

    fn schedule(&mut self) -> Option<&mut Schedule> {
        Some(self.schedule)
    }

    fn step(&mut self) -> Result<Step, Refusal> {
        let context = self.context.take().ok_or("a batch can step only one system")?;
        Ok(self.schedule.step_with(self.world, context)?)
    }
}
