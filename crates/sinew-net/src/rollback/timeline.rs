//! The frames that a world has run: which are final, and the inputs and snapshots that may yet be needed.
//!
//! Frame `n` is the run that leads from state `n` to state `n + 1`.

use crate::feed::{self, Step};
use crate::{Error, Inputs, inputs};
use sinew::{Schedule, Snapshot, World};
use std::collections::VecDeque;

/// How many confirmed frames keep their inputs. It is more than a check interval, and more than one peer can have
/// confirmed beyond another.
const FRAMES_LOGGED: u32 = 128;

pub struct Timeline<I> {
    check_interval: u32,
    confirmed: u32,
    first_logged: u32,
    /// The inputs from `first_logged` up to the present.
    log: VecDeque<Inputs<I>>,
    /// The latest confirmed state at a check interval.
    base: (u32, Snapshot),
    /// The states at the later ones.
    unconfirmed: VecDeque<(u32, Snapshot)>,
}

impl<I: Clone + 'static> Timeline<I> {
    pub fn new(frame: u32, state: Snapshot, check_interval: u32) -> Timeline<I> {
        Timeline {
            check_interval,
            confirmed: frame,
            first_logged: frame,
            log: VecDeque::new(),
            base: (frame, state),
            unconfirmed: VecDeque::new(),
        }
    }

    pub fn frame(&self) -> u32 {
        self.first_logged + self.log.len() as u32
    }

    pub fn confirmed(&self) -> u32 {
        self.confirmed
    }

    pub fn base(&self) -> &(u32, Snapshot) {
        &self.base
    }

    pub fn first_logged(&self) -> u32 {
        self.first_logged
    }

    /// Before the first frame, nobody has one.
    pub fn last_inputs(&self) -> Inputs<I> {
        self.log.back().cloned().unwrap_or_else(|| Inputs::new([]))
    }

    pub fn confirmed_inputs_from(&self, frame: u32) -> Vec<Inputs<I>> {
        // A system that fails while confirmed frames are run again leaves the log short of them.
        let confirmed = self.log.iter().take((self.confirmed - self.first_logged) as usize);
        confirmed.skip((frame - self.first_logged) as usize).cloned().collect()
    }

    pub fn run(
        &mut self,
        world: &mut World,
        schedule: &mut Schedule,
        mut inputs: Inputs<I>,
    ) -> Result<(), Error> {
        let frame = self.frame();
        inputs::run(world, schedule, &mut inputs)?;
        self.log.push_back(inputs);
        if frame < self.confirmed {
            feed::follow(world, Step::RanAgain);
            return Ok(());
        }
        feed::follow(world, Step::Ran(frame));
        if (frame + 1).is_multiple_of(self.check_interval) {
            self.unconfirmed.push_back((frame + 1, world.snapshot()?));
        }
        Ok(())
    }

    pub fn rewind(&mut self, world: &mut World, frame: u32, state: &Snapshot) -> Result<(), Error> {
        world.restore(state)?;
        feed::follow(world, Step::Rewound(frame));
        self.log.truncate((frame - self.first_logged) as usize);
        self.unconfirmed.retain(|(later, _)| *later <= frame);
        Ok(())
    }

    /// Drops all prediction, and then runs those of another peer's confirmed inputs that are new.
    pub fn adopt(
        &mut self,
        world: &mut World,
        schedule: &mut Schedule,
        first: u32,
        theirs: Vec<Inputs<I>>,
    ) -> Result<(), Error> {
        let (frame, state) = self.base.clone();
        let mut inputs = self.confirmed_inputs_from(frame);
        if let Some(known) = self.confirmed.checked_sub(first) {
            inputs.extend(theirs.into_iter().skip(known as usize));
        }
        self.rewind(world, frame, &state)?;
        inputs.into_iter().try_for_each(|inputs| self.run(world, schedule, inputs))
    }

    /// Makes this many frames final, and gives the states at check intervals that thereby are.
    pub fn confirm(&mut self, world: &mut World, frames: u32) -> Vec<(u32, Snapshot)> {
        // What was confirmed until now stays logged, for spectators who have yet to be sent it.
        let expired = self.confirmed.saturating_sub(FRAMES_LOGGED).saturating_sub(self.first_logged);
        self.log.drain(..expired as usize);
        self.first_logged += expired;

        self.confirmed = frames.clamp(self.confirmed, self.frame());
        feed::follow(world, Step::Confirmed(self.confirmed));
        let count = self.unconfirmed.partition_point(|(frame, _)| *frame <= self.confirmed);
        let states: Vec<_> = self.unconfirmed.drain(..count).collect();
        if let Some(latest) = states.last() {
            self.base = latest.clone();
        }
        states
    }
}
