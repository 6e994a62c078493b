//! Which observers a change can concern.
//!
//! A game has many observers, and a change concerns few. So each is listed under the types that it names, and only
//! those lists are visited.

use super::registered::{Observer, Trigger};
use crate::raw::{ByType, TypeInfo};
use smallvec::SmallVec;

/// Positions among the observers, in the order registered.
pub(super) type Positions = SmallVec<[u32; 8]>;

#[derive(Default)]
pub(super) struct Index {
    by_type: ByType<Vec<u32>>,
    /// Those that can hear of a new entity which has none of their types, as with `Without<T>`.
    pub at_any_birth: Vec<u32>,
    pub at_any_death: Vec<u32>,
}

impl Index {
    /// `position` is past every one so far.
    pub fn add(&mut self, position: usize, observer: &Observer) {
        let position = position as u32;
        for info in observer.trigger.types() {
            self.by_type.get_or_insert(info, Vec::new).push(position);
        }
        let (birth, death) = match &observer.trigger {
            Trigger::Enter(filter) => (filter.holds(|_| false), false),
            Trigger::Exit(filter) => (false, filter.holds(|_| false)),
            Trigger::Despawn => (false, true),
            Trigger::Rows(watch) => (watch.takes_bare_entities(), watch.takes_bare_entities()),
            Trigger::Value(..) | Trigger::Event(_) => (false, false),
        };
        self.at_any_birth.extend(birth.then_some(position));
        self.at_any_death.extend(death.then_some(position));
    }

    #[inline]
    pub fn of(&self, info: &TypeInfo) -> &[u32] {
        self.by_type.get(info.index).map_or(&[], |positions| positions)
    }

    /// Those of `first`, and those that name one of the types.
    #[inline]
    pub fn of_any<'a>(&self, first: &[u32], types: impl IntoIterator<Item = &'a TypeInfo>) -> Positions {
        let mut all = Positions::new();
        first.iter().for_each(|&position| all.push(position));
        types.into_iter().for_each(|info| self.of(info).iter().for_each(|&position| all.push(position)));
        if all.len() > 1 {
            all.sort_unstable();
            all.dedup();
        }
        all
    }
}
