//! What a system touches, and whether two may overlap.
//!
//! `raw` keeps systems from aliasing, but that is not enough for two to overlap: their order must not show either.
//! A system that sends an event borrows nothing from one that reads it, and must still come first. So an [`Access`]
//! holds a system's borrows, and beside them all else that orders it.

use crate::change::Reading;
use crate::query::Plan;
use crate::raw::{Borrows, Change, CheckedBorrows, QueryState, TypeInfo};
use std::any::{TypeId, type_name};
use std::collections::VecDeque;

pub(crate) struct ContextUse {
    pub id: TypeId,
    pub name: &'static str,
    pub writes: bool,
}

/// Everything that a system's parameters declare. Its borrows are checked once they are complete.
#[derive(Default)]
pub struct Access<B = CheckedBorrows> {
    pub(super) borrows: B,
    /// The queries from `with_queries` that no parameter has taken yet.
    pub(super) supplied: VecDeque<QueryState<Plan>>,
    /// Types that are not borrowed but keep systems in order, and whether each counts as written.
    ordered_by: Vec<(&'static TypeInfo, bool)>,
    pub(super) readings: Vec<Reading>,
    pub(super) contexts: Vec<ContextUse>,
    /// It takes `&World`.
    pub(super) reads_all: bool,
    /// It takes `&mut World`.
    pub(super) exclusive: bool,
    pub(super) has_queue: bool,
    /// It must run on the thread that runs the schedule: it takes a context, or has been pinned there.
    pub(super) is_pinned: bool,
    /// Each query as it was typed, for reports.
    pub(super) queries: Vec<String>,
    /// A local component that one of its queries names, perhaps only to filter by.
    pub(super) local_term: Option<&'static TypeInfo>,
}

/// An `Access` while parameters add to it.
pub type Declaration = Access<Borrows>;

impl Declaration {
    pub(super) fn order_by(&mut self, info: &'static TypeInfo, writes: bool) {
        self.ordered_by.push((info, writes));
    }

    pub(super) fn context<T: 'static>(&mut self, writes: bool) {
        self.contexts.push(ContextUse { id: TypeId::of::<T>(), name: type_name::<T>(), writes });
        self.is_pinned = true;
    }

    pub(super) fn read(&mut self, reading: Reading) {
        if !self.readings.contains(&reading) {
            self.readings.push(reading);
        }
    }

    /// Panics if two parameters of the system could alias.
    #[track_caller]
    pub(super) fn check(self, system: &str) -> Access {
        let Access {
            borrows,
            supplied,
            ordered_by,
            readings,
            contexts,
            reads_all,
            exclusive,
            has_queue,
            is_pinned,
            queries,
            local_term,
        } = self;
        assert!(
            supplied.is_empty(),
            "the system {system} was given more queries than it takes `DynamicRows`"
        );
        let borrows = match borrows.check() {
            Ok(borrows) => borrows,
            Err(TypeInfo { name, .. }) => panic!(
                "the system {system} borrows {name} in two parameters, one of them mutably; merge the two, or keep \
                 two queries apart with `With<T>` on one and `Without<T>` on the other (for `Indexed`, take `IndexedMut`)"
            ),
        };
        if let Some((TypeInfo { name, .. }, _)) = borrows.uses().find(|&(_, writes)| writes && reads_all) {
            panic!(
                "the system {system} takes `&World` and also writes {name}; take queries in place of the world"
            );
        }
        for (at, &ContextUse { id, name, writes }) in contexts.iter().enumerate() {
            assert!(
                !contexts[..at].iter().any(|other| other.id == id && (other.writes || writes)),
                "the system {system} takes the context {name} twice; take one `CtxMut`"
            );
        }
        Access {
            borrows,
            supplied,
            ordered_by,
            readings,
            contexts,
            reads_all,
            exclusive,
            has_queue,
            is_pinned,
            queries,
            local_term,
        }
    }
}

impl Access {
    /// Each type that it borrows or is ordered by, and whether it is written.
    pub(super) fn uses(&self) -> impl Iterator<Item = (&'static TypeInfo, bool)> {
        self.borrows.uses().chain(self.ordered_by.iter().copied())
    }

    fn writes_a_type(&self) -> bool {
        self.uses().any(|(_, writes)| writes)
    }

    pub(super) fn writes_anything(&self) -> bool {
        self.exclusive
            || self.has_queue
            || self.writes_a_type()
            || self.contexts.iter().any(|context| context.writes)
    }

    /// Whether the order of the two could show.
    pub(super) fn conflicts(&self, other: &Access) -> bool {
        self.borrows.clashes(&other.borrows)
            || self.is_ordered_against(other)
            || other.is_ordered_against(self)
            || self.is_pinned && other.is_pinned
    }

    fn is_ordered_against(&self, other: &Access) -> bool {
        let meets = |&(info, writes): &(&TypeInfo, bool)| {
            other.uses().any(|theirs| theirs.0 == info && (writes || theirs.1))
        };
        self.exclusive || self.reads_all && other.writes_a_type() || self.ordered_by.iter().any(meets)
    }

    /// The changes that it is shown before each run.
    #[inline]
    pub(super) fn tracked(&self) -> impl Iterator<Item = (&'static TypeInfo, Change)> {
        self.readings.iter().filter_map(|reading| {
            if let Reading::Changes(info, change) = *reading { Some((info, change)) } else { None }
        })
    }
}
