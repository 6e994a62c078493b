//! Who a command is aimed at, and the state of a queue while it is applied.
//!
//! A queued spawn has no id yet, but later commands must be able to name it. So it is known by its number in its
//! queue, and applying the queue notes which entity each number became.

use crate::entity::Entity;
use crate::error::Error;

/// An entity that a queue will spawn. Later commands in the same queue accept it, until that is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pending {
    pub(super) queue: u64,
    pub(super) ordinal: u32,
}

/// What a command is aimed at. An [`Entity`] or a [`Pending`] converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An entity that exists already.
    Entity(Entity),
    /// An entity that the same queue spawns.
    Pending(Pending),
}

impl From<Entity> for Target {
    #[inline]
    fn from(entity: Entity) -> Target {
        Target::Entity(entity)
    }
}

impl From<Pending> for Target {
    #[inline]
    fn from(pending: Pending) -> Target {
        Target::Pending(pending)
    }
}

#[derive(Default)]
pub(super) struct Flush {
    /// What each spawn so far has made.
    pub(super) spawned: Vec<Option<Entity>>,
    /// Sorted by the time that it is applied. For each queue that was merged into this one:
    /// its token, and the spawns before its first.
    pub(super) origins: Vec<(u64, u32)>,
    pub(super) skipped: Vec<Error>,
    /// Whether the commands come from a local schedule or observer.
    pub(super) only_local: bool,
}

impl Flush {
    #[inline]
    pub(super) fn resolve(&self, target: Target) -> Result<Entity, Error> {
        match target {
            Target::Entity(entity) => Ok(entity),
            Target::Pending(pending) => self.spawned_for(pending).ok_or(Error::UnresolvedPending),
        }
    }

    fn spawned_for(&self, pending: Pending) -> Option<Entity> {
        let origin = self.origins.binary_search_by_key(&pending.queue, |origin| origin.0).ok()?;
        *self.spawned.get(self.origins[origin].1 as usize + pending.ordinal as usize)?
    }

    #[inline]
    pub(super) fn check<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.skipped.push(error)).ok()
    }
}
