//! The rows of a query whose terms go by entity: sparse components, links and ancestors.
//!
//! Such rows are scattered, so spans of them would be one row long, and each would cost a look-up to find and
//! another to fetch. A *selection* lists the rows themselves, in groups of one table, each beside what was found
//! for it. A loop over that asks nothing.
//!
//! It is made a window at a time, so an iterator that stops early pays only for what it took. A whole one is kept
//! for the next loop. Its order follows from the world alone, and is the same whether it was kept or not.
//!
//! | File | Job |
//! |---|---|
//! | `build` | from candidates to rows |
//! | `words` | between lists and words of bits |
//! | `climb` | the nearest ancestors that hold a component |
//! | `walk` | handing the rows out one at a time |
//! | `loops` | the tuned loops |

mod build;
mod climb;
mod loops;
mod walk;
mod words;

pub(crate) use climb::Climb;
pub(crate) use loops::ListedTasks;
pub(super) use walk::{ListedRows, Walk};

use super::kept::{Inputs, Stamps};
use super::spans::{Span, Spans, push};
use super::state::{MatchedTables, QueryState};
use crate::raw::{EntityIndex, Location, Row, Structure, TableId, TypeInfo};
use build::Builder;
use std::ops::Range;
use std::sync::Arc;

/// How many entities are tested at once: a bit for each in one word.
pub(crate) const WORD: usize = 64;

/// Where the candidates for a selection come from, and in what order.
pub(crate) enum Source {
    /// The rows of the matching tables.
    Tables,
    /// The holders of a sparse component.
    Holders(&'static TypeInfo),
    /// Living entities, in ascending order.
    Entities(Vec<EntityIndex>),
}

/// The caller's part in making a selection. A wrong answer gives too few rows or the wrong ancestor's value, and
/// nothing worse.
pub(crate) trait Sieve {
    fn source(&self) -> Source;
    /// Those of the `open` entities, a bit for each, that pass the terms other than the bounds and the look-ups.
    fn keep(&self, entities: &[EntityIndex], open: u64) -> u64;
    /// A root, or a dead slot, becomes `NONE`.
    fn replace_by_parents(&self, relation: &TypeInfo, entities: &mut [EntityIndex]);
    /// Adds the stamps of the sparse sets and the links that these answers rest on.
    fn stamps(&self, stamps: &mut Stamps);
    /// These are told of rows that an iterator is about to hand out to be written.
    fn enter_spans(&self, spans: &[Span]);
    fn enter_group(&self, group: GroupRows<'_>);
}

/// A term whose value is not in the row's own table.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub component: &'static TypeInfo,
    /// `None` for a sparse component of the entity itself.
    pub climb: Option<Climb>,
    /// Whether a row matches only if it is found.
    pub is_required: bool,
}

/// The answer to a `Lookup`: null for none, one more than a row of a sparse set, or else a value's address.
#[derive(Clone, Copy)]
pub struct Found(pub(super) *mut u8);

// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Send for Found {}
// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Sync for Found {}

impl Found {
    pub(super) const NOTHING: Found = Found(std::ptr::null_mut());

    #[inline]
    pub(super) fn in_set(row: Option<Row>) -> Found {
        // `NONE` wraps to null, which spares a branch.
        let after = Row::new(row.unwrap_or(Row::NONE).index().wrapping_add(1));
        Found(std::ptr::without_provenance_mut(after.index()))
    }

    /// An address this many bytes on. Nothing stays nothing.
    #[inline]
    fn offset(self, bytes: usize) -> Found {
        if self.is_something() { Found(self.0.wrapping_add(bytes)) } else { self }
    }

    #[inline]
    pub(super) fn is_something(self) -> bool {
        !self.0.is_null()
    }

    #[inline]
    pub(super) fn position(self) -> Option<usize> {
        self.0.addr().checked_sub(1)
    }
}

/// Some of a selection's rows, all in one table. There is at least one.
#[derive(Clone, Copy)]
struct Group {
    table: TableId,
    start: u32,
    end: u32,
    /// Whether each row is the one after the last.
    is_run: bool,
}

impl Group {
    fn new(table: TableId, places: Range<usize>, is_run: bool) -> Group {
        Group { table, start: places.start as u32, end: places.end as u32, is_run }
    }

    #[inline]
    fn places(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The rows of one group.
pub(crate) enum GroupRows<'a> {
    Run(Span),
    Scattered(TableId, &'a [Row]),
}

/// Each row is in a matching table and within the query's bounds, and none that it writes comes twice.
#[derive(Default)]
pub(super) struct List {
    groups: Vec<Group>,
    /// One more than the groups cover, so that a loop can always read ahead.
    rows: Vec<Row>,
    /// For each row, the answer to each look-up.
    found: Vec<Found>,
}

impl List {
    fn len(&self) -> usize {
        self.groups.last().map_or(0, |last| last.end as usize)
    }

    #[inline]
    fn rows_of(&self, group: Group) -> GroupRows<'_> {
        let rows = &self.rows[group.places()];
        match group.is_run {
            true => GroupRows::Run(Span::new(group.table, rows[0].index()..rows[0].index() + rows.len())),
            false => GroupRows::Scattered(group.table, rows),
        }
    }
}

/// A whole selection, for one query while the structure is borrowed.
pub(crate) struct Selection<'w> {
    list: Arc<List>,
    of: &'w MatchedTables,
}

impl<'w> Selection<'w> {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn groups(&self) -> impl Iterator<Item = GroupRows<'_>> {
        self.list.groups.iter().map(|&group| self.list.rows_of(group))
    }

    /// The same rows in the same order.
    pub fn spans(&self) -> Spans<'w> {
        let mut list = Vec::new();
        for group in self.groups() {
            match group {
                GroupRows::Run(span) => push(&mut list, span),
                GroupRows::Scattered(table, rows) => {
                    rows.iter().for_each(|&row| push(&mut list, Span::one(Location { table, row })));
                }
            }
        }
        Spans { list: list.into(), of: self.of }
    }
}

impl MatchedTables {
    /// The kept list if it still holds, or else the start of a new one. Panics unless the state is current.
    fn kept_or_begun(&self, structure: &Structure, sieve: &dyn Sieve) -> Result<Arc<List>, Box<Builder>> {
        let climbs = self.lookups.iter().any(|lookup| lookup.climb.is_some());
        let mut inputs =
            if climbs { Inputs::of_world(self, structure) } else { Inputs::of_tables(self, structure) };
        let sparse = self.lookups.iter().map(|lookup| lookup.component).filter(|info| info.options.sparse);
        let sets = sparse.chain(self.sparse_bounds.iter().map(|limit| limit.0));
        inputs.stamps.extend(sets.map(|info| structure.sparse_stamp(info.index)));
        sieve.stamps(&mut inputs.stamps);
        self.selection
            .get(&inputs)
            .map_err(|spare| Builder::new(self, structure, sieve.source(), spare, inputs))
    }

    fn whole_list(&self, structure: &Structure, sieve: &dyn Sieve) -> Arc<List> {
        self.kept_or_begun(structure, sieve).unwrap_or_else(|mut builder| {
            while !builder.add_window(self, structure, sieve) {}
            builder.finish(self)
        })
    }
}

/// Each of these panics unless the state is current for the structure.
impl<P> QueryState<P> {
    /// Whether its data has a term that is not in the row's own table.
    #[inline]
    pub fn has_lookups(&self) -> bool {
        !self.tables.lookups.is_empty()
    }

    pub fn selection<'w>(&'w self, structure: &'w Structure, sieve: &dyn Sieve) -> Selection<'w> {
        Selection { list: self.tables.whole_list(structure, sieve), of: &self.tables }
    }

    /// Stops at the first window with a match.
    pub fn selects_nothing(&self, structure: &Structure, sieve: &dyn Sieve) -> bool {
        Walk::lazy(&self.tables, structure, sieve).next_group(&self.tables, structure, sieve).is_none()
    }

    /// The rows of some spans, in their order. The sieve is only asked for parents.
    pub fn selection_of<'w>(
        &'w self,
        structure: &'w Structure,
        spans: &Spans<'_>,
        sieve: &dyn Sieve,
    ) -> Selection<'w> {
        assert!(std::ptr::eq(spans.of, &self.tables) && self.tables.is_current(structure));
        Selection {
            list: Arc::new(build::list_spans(&self.tables, structure, spans, sieve)),
            of: &self.tables,
        }
    }
}
