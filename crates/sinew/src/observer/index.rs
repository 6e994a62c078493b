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
    /// Each position, with a bit for each of its occasions.
    by_type: ByType<Vec<(u32, u8)>>,
    /// The bits of all observers.
    occasions: u8,
    /// Those that can hear of a new entity which has none of their types, as with `Without<T>`.
    pub at_any_birth: Vec<u32>,
    pub at_any_death: Vec<u32>,
}

fn occasions(trigger: &Trigger) -> u8 {
    use Occasion::*;
    let occasions: &[Occasion] = match trigger {
        Trigger::Value(Moment::Add, _) | Trigger::Event(_) => &[AfterGain],
        Trigger::Value(Moment::Overwrite, _) => &[AfterOverwrite],
        Trigger::Value(Moment::Remove, _) | Trigger::Despawn => &[BeforeLoss],
        Trigger::Enter(_) => &[AfterGain, AfterLoss],
        Trigger::Exit(_) => &[BeforeGain, BeforeLoss],
        // A link is told of before it is broken, while its ends are still known.
        Trigger::Rows(_) => &[AfterGain, BeforeLoss, AfterLoss],
    };
    occasions.iter().fold(0, |bits, &occasion| bits | 1 << occasion as u8)
}

impl Index {
    /// `position` is past every one so far.
    pub fn add(&mut self, position: usize, observer: &Observer) {
        let (position, occasions) = (position as u32, occasions(&observer.trigger));
        self.occasions |= occasions;
        for info in observer.trigger.types() {
            self.by_type.get_or_insert(info, Vec::new).push((position, occasions));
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

    /// Adds those that name one of the types, and can run on this occasion.
    #[inline]
    pub fn gather<'a>(
        &self,
        occasion: Occasion,
        types: impl IntoIterator<Item = &'a TypeInfo>,
        into: &mut Positions,
    ) {
        let bit = 1 << occasion as u8;
        if self.occasions & bit == 0 {
            return;
        }
        for info in types {
            for &(position, occasions) in self.by_type.get(info.index).map_or(&[][..], Vec::as_slice) {
                if occasions & bit != 0 {
                    into.push(position);
                }
            }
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
