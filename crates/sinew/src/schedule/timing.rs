//! Optional timings of each system.
//!
//! Reading the clock costs more than a small system does, so nothing is kept until the user asks. Each system
//! then has a running tally, which takes the same room however long the game runs.

use super::Schedule;
use super::balance::HAS_CLOCK;
use std::time::Duration;

/// How long a system took, with its run conditions and without applying its commands. It covers the
/// turns in which the system ran since timings were switched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The latest turn.
    pub last: Duration,
    /// The mean of all turns.
    pub mean: Duration,
    /// The slowest turn.
    pub max: Duration,
}

#[derive(Default)]
pub(super) struct Tally {
    last: Duration,
    total: Duration,
    max: Duration,
    turns: u64,
}

impl Tally {
    pub fn add(&mut self, time: Duration) {
        self.last = time;
        self.total += time;
        self.max = self.max.max(time);
        self.turns += 1;
    }

    pub fn timing(&self) -> Option<Timing> {
        let mean = self.total.as_nanos().checked_div(self.turns.into())?;
        Some(Timing { last: self.last, mean: Duration::from_nanos_u128(mean), max: self.max })
    }
}

impl Schedule {
    /// Switches on the timings that [`describe`](Self::describe) reports, or switches them off and
    /// forgets them.
    ///
    /// While they are on, systems do not overlap, and each costs two readings of the clock. Without the
    /// `parallel` feature, and on `wasm32-unknown-unknown`, the library has no clock and this does nothing.
    pub fn set_timing(&mut self, is_on: bool) {
        if is_on && HAS_CLOCK {
            self.tallies.get_or_insert_default().resize_with(self.systems.len(), Tally::default);
        } else {
            self.tallies = None;
        }
    }

    /// Whether timings are on.
    pub fn is_timing(&self) -> bool {
        self.tallies.is_some()
    }
}
