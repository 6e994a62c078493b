//! Who uses each reader.
//!
//! A reader is only a name, so nothing stops two systems from sharing one, and a save may hold readers whose system
//! is gone. To notice either, a world notes which systems have run under each name. Like observers, these claims are
//! about the program, so they are neither saved nor rewound. A claim ends when its schedule is dropped.

use super::Reading;
use super::names::remove_and_shrink;
use crate::raw::ReaderId;
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::sync::{Arc, Weak};

/// A system or condition that reads. Its schedule holds it, and worlds only point to it.
pub(crate) struct Claimant {
    /// Tells one function from another.
    pub code: TypeId,
    pub rust_name: &'static str,
    pub readings: Vec<Reading>,
}

impl Claimant {
    /// Whether one could hide something from the other. A reader also misses the changes made under its name.
    fn competes_with(&self, other: &Claimant) -> bool {
        let mut all = self.readings.iter().chain(&other.readings);
        all.any(|reading| matches!(reading, Reading::Changes(..)))
            || self.readings.iter().any(|reading| other.readings.contains(reading))
    }
}

struct ReaderClaim {
    by: Weak<Claimant>,
    /// A copy of the claimant's. Each run asks for them, and upgrading `by` would cost two atomic writes.
    readings: Vec<Reading>,
    /// Whether it has run since the last restore.
    is_current: bool,
}

#[derive(Default)]
struct Users {
    /// Whether `World::reader` has been asked for it.
    is_manual: bool,
    /// The latest to run is last.
    systems: Vec<ReaderClaim>,
}

#[derive(Default)]
pub(crate) struct Claims {
    users: FxHashMap<ReaderId, Users>,
    /// The schedules that have run.
    schedules: Vec<Weak<()>>,
}

impl Claims {
    fn users_mut(&mut self, reader: ReaderId) -> &mut Users {
        self.users.entry(reader).or_default()
    }

    pub(super) fn is_manual(&self, reader: ReaderId) -> bool {
        self.users.get(&reader).is_some_and(|users| users.is_manual)
    }

    /// Forgets who has used the reader, unless one is a living system. Says whether it did.
    pub(super) fn release(&mut self, reader: ReaderId) -> bool {
        let mut systems = self.users.get(&reader).into_iter().flat_map(|users| &users.systems);
        let is_free = systems.all(|claim| claim.by.strong_count() == 0);
        if is_free {
            remove_and_shrink(&mut self.users, &reader);
        }
        is_free
    }

    pub(super) fn claim_manually(&mut self, reader: ReaderId) {
        self.users_mut(reader).is_manual = true;
    }

    /// Notes that a system runs as this reader. Gives the rival that it takes the reader over from, if any.
    ///
    /// The same function in a new schedule is a successor, and a rival only once the two take turns.
    pub fn claim(&mut self, reader: ReaderId, claimant: &Arc<Claimant>) -> Option<Arc<Claimant>> {
        let systems = &mut self.users_mut(reader).systems;
        let is_own = |claim: &ReaderClaim| claim.by.as_ptr() == Arc::as_ptr(claimant);
        if let Some(latest) = systems.last_mut().filter(|latest| is_own(latest)) {
            latest.is_current = true;
            return None;
        }
        let is_back = systems.iter().any(|claim| is_own(claim) && claim.is_current);
        systems.retain(|claim| !is_own(claim) && claim.by.strong_count() > 0);
        let mut others = systems.iter().filter_map(|claim| claim.by.upgrade());
        let rival =
            others.rfind(|other| other.competes_with(claimant) && (is_back || other.code != claimant.code));
        systems.push(ReaderClaim {
            by: Arc::downgrade(claimant),
            readings: claimant.readings.clone(),
            is_current: true,
        });
        rival
    }

    /// Whether anyone is known to read this under the reader's name.
    pub fn covers(&self, reader: ReaderId, reading: Reading) -> bool {
        let reads = |claim: &ReaderClaim| claim.by.strong_count() > 0 && claim.readings.contains(&reading);
        self.users.get(&reader).is_some_and(|users| users.is_manual || users.systems.iter().any(reads))
    }

    /// Notes that a schedule runs, and says whether it has run before.
    #[inline]
    pub fn note_run(&mut self, schedule: &Arc<()>) -> bool {
        let is_known = self.schedules.iter().any(|known| known.as_ptr() == Arc::as_ptr(schedule));
        if !is_known {
            self.note_first_run(schedule);
        }
        is_known
    }

    #[cold]
    fn note_first_run(&mut self, schedule: &Arc<()>) {
        self.schedules.retain(|known| known.strong_count() > 0);
        self.schedules.push(Arc::downgrade(schedule));
    }

    /// After a restore, whoever ran before it has taken nothing from anyone.
    pub(super) fn rewind(&mut self) {
        self.users
            .values_mut()
            .flat_map(|users| &mut users.systems)
            .for_each(|claim| claim.is_current = false);
    }
}
