//! Which observers a change can concern.
//!
//! A game has many observers, and a change concerns few. So each is listed under the types that it names, with the
//! occasions on which it can run, and only those entries are visited.

use super::registered::{Moment, Observer, Trigger};
use crate::raw::{ByType, TypeInfo};
use smallvec::SmallVec;

/// Positions among the observers.
pub(super) type Positions = SmallVec<[u32; 8]>;

/// When an entity's observers are told about one of its types.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    BeforeGain,
    BeforeLoss,
    /// Also an event.
    AfterGain,
    AfterLoss,
    AfterOverwrite,
}

#[derive(Default)]
pub(super) struct Index {
    /// The positions for each occasion.
    by_type: ByType<[Vec<u32>; 5]>,
    /// Those that can hear of a new entity which has none of their types, as with `Without<T>`.
    pub at_any_birth: Vec<u32>,
    pub at_any_death: Vec<u32>,
}

fn occasions(trigger: &Trigger) -> &'static [Occasion] {
    use Occasion::*;
    match trigger {
        Trigger::Value(Moment::Add, _) | Trigger::Event(_) => &[AfterGain],
        Trigger::Value(Moment::Overwrite, _) => &[AfterOverwrite],
        Trigger::Value(Moment::Remove, _) | Trigger::Despawn => &[BeforeLoss],
        Trigger::Enter(_) => &[AfterGain, AfterLoss],
        Trigger::Exit(_) => &[BeforeGain, BeforeLoss],
        // A link is told of before it is broken, while its ends are still known.
        Trigger::Rows(_) => &[AfterGain, BeforeLoss, AfterLoss],
    }
}

impl Index {
    /// `position` is past every one so far.
    pub fn add(&mut self, position: usize, observer: &Observer) {
        let (position, occasions) = (position as u32, occasions(&observer.trigger));
        for info in observer.trigger.types() {
            let lists = self.by_type.get_or_insert(info, Default::default);
            occasions.iter().for_each(|&occasion| lists[occasion as usize].push(position));
        }
        let (birth, death) = match &observer.trigger {
            Trigger::Enter(filter) => (filter.holds(|_| false), false),
            Trigger::Exit(filter) => (false, filter.holds(|_| false)),
            Trigger::Despawn => (false, true),
            Trigger::Rows(watch) => [watch.question.takes_bare_entities(); 2].into(),
            Trigger::Value(..) | Trigger::Event(_) => (false, false),
        };
        self.at_any_birth.extend(birth.then_some(position));
        self.at_any_death.extend(death.then_some(position));
    }

    #[inline]
    pub fn names(&self, info: &TypeInfo) -> bool {
        self.by_type.get(info.index).is_some()
    }

    /// Those that name the type, and can run on this occasion.
    #[inline(always)]
    pub fn listening(&self, occasion: Occasion, info: &TypeInfo) -> &[u32] {
        self.by_type.get(info.index).map_or(&[], |lists| &lists[occasion as usize])
    }

    #[inline(always)]
    pub fn hears(&self, occasion: Occasion, types: &[&'static TypeInfo]) -> bool {
        types.iter().any(|info| !self.listening(occasion, info).is_empty())
    }

    /// Adds those that name one of the types, and can run on this occasion.
    #[inline(always)]
    pub fn gather(&self, occasion: Occasion, types: &[&'static TypeInfo], into: &mut Positions) {
        for info in types {
            self.listening(occasion, info).iter().for_each(|&position| into.push(position));
        }
    }
}

/// Puts what was gathered in the order registered, each once.
#[inline]
pub(super) fn in_order(positions: &mut Positions) -> &[u32] {
    if positions.len() > 1 {
        positions.sort_unstable();
        positions.dedup();
    }
    positions
}
