//! The rows of a query whose terms go by entity: sparse components, links and ancestors.
//!
//! Such rows are scattered, so spans of them would be one row long, and each would cost a look-up to find and
//! another to fetch. A *selection* lists the rows themselves, in groups of one table, each beside what was found
//! for it. A loop over that asks nothing.
//!
//! It is made a window at a time, so an iterator that stops early pays only for what it took. It is kept for the next
//! loop, and if that finds it stale, its memory is. Its order follows from the world alone, kept or not.
//!
//! | File | Job |
//! |---|---|
//! | `listing` | cutting the candidates into windows, and keeping the list |
//! | `window` | from one window of candidates to rows |
//! | `holder_rows` | the rows that hold a rare sparse component |
//! | `words` | from words of bits to lists |
//! | `climb` | the nearest ancestors that hold a component |
//! | `walk` | handing the rows out one at a time |
//! | `loops` | the tuned loops |

mod climb;
mod holder_rows;
mod listing;
mod loops;
mod walk;
mod window;
mod words;

pub(crate) use climb::Climb;
pub(super) use listing::Listing;
pub(crate) use loops::ListedTasks;
pub(super) use walk::{GroupWalk, ListedRows};

use super::inputs::Stamps;
use super::spans::{Span, Spans, push, push_word};
use super::state::{MatchedTables, QueryState};
use crate::raw::{EntityIndex, Location, Places, Row, RowWord, Structure, TableId, TypeInfo};
use listing::Extent;
use std::ops::Range;
use std::sync::Arc;

/// How many entities are tested at once: a bit for each in one word.
const WORD: usize = 64;

/// Where the candidates for a selection come from, and in what order.
#[derive(Default)]
pub(crate) enum Driver {
    /// The rows of the matching tables.
    #[default]
    Tables,
    /// The holders of a sparse component.
    Holders(&'static TypeInfo),
    /// Living entities, in ascending order.
    Entities(Vec<EntityIndex>),
}

/// The caller's part in making a selection. A wrong answer gives too few rows, the wrong ancestor's value, or
/// with parents in a circle an endless climb, and nothing worse.
pub(crate) trait Sieve {
    fn driver(&self) -> Driver;
    /// `open` has a bit for each entity. This clears those that fail the terms other than the bounds and the look-ups.
    /// `table` is that of them all, if it is known.
    fn sift(&self, entities: &[EntityIndex], table: Option<TableId>, open: &mut [u64]);
    /// As [`Ancestry::parents`](super::Ancestry::parents).
    fn parents(&self, relation: &TypeInfo) -> Places<'_, EntityIndex>;
    /// Adds the stamps of the sparse sets and the links that these answers rest on.
    fn stamps(&self, stamps: &mut Stamps);
}

/// A term whose value is not in the row's own table.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub component: &'static TypeInfo,
    /// `None` for a sparse component of the entity itself.
    pub climb: Option<Climb>,
    /// Whether a row matches only if it is found.
    pub is_required: bool,
    pub writes: bool,
}

/// The answer to a `Lookup`: null for none, one more than a row of a sparse set, or else a value's address.
#[derive(Clone, Copy)]
pub struct Answer(pub(super) *mut u8);

// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Send for Answer {}
// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Sync for Answer {}

impl Answer {
    pub(super) const NOTHING: Answer = Answer(std::ptr::null_mut());

    /// `NONE` wraps to null, which spares a branch.
    #[inline]
    pub(super) fn in_set(row: Row) -> Answer {
        Answer(std::ptr::without_provenance_mut(Row::new(row.index().wrapping_add(1)).index()))
    }

    /// An address this many bytes on. Nothing stays nothing.
    #[inline]
    fn offset(self, bytes: usize) -> Answer {
        if self.is_something() { Answer(self.0.wrapping_add(bytes)) } else { self }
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

/// Where a list's answers are all nothing. The rows of a group that has found nothing share them.
const BLANK_ANSWERS: usize = 0;

/// Some of a selection's rows, all in one table. There is at least one.
#[derive(Clone, Copy)]
struct RowGroup {
    table: TableId,
    /// Whether each row is the one after the last.
    is_run: bool,
    /// Its places among the list's rows.
    start: usize,
    end: usize,
    /// The place of its first row's answers.
    answers: usize,
    /// Its places among the list's words, if the same rows are there.
    words: (u32, u32),
}

impl RowGroup {
    #[inline]
    fn places(self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    fn len(self) -> usize {
        self.end - self.start
    }

    /// How many places lie between one row's answers and the next's.
    #[inline]
    fn answers_step(self) -> usize {
        usize::from(self.answers != BLANK_ANSWERS)
    }

    /// Some of its rows, counted from its first.
    #[inline]
    fn piece(self, rows: Range<usize>) -> RowGroup {
        let answers = self.answers + rows.start * self.answers_step();
        RowGroup {
            start: self.start + rows.start,
            end: self.start + rows.end,
            answers,
            words: (0, 0),
            ..self
        }
    }
}

/// The rows of one group.
pub(crate) enum GroupRows<'a> {
    Run(Span),
    Scattered(TableId, &'a [Row]),
    Words(&'a [RowWord]),
}

/// Each row of a group is in a matching table and within the query's bounds, and none that it writes comes twice.
#[derive(Default)]
struct RowList {
    groups: Vec<RowGroup>,
    /// How many rows the groups have.
    len: usize,
    /// There is one more after the last group's, so that a loop can always read ahead.
    rows: Vec<Row>,
    /// For each place, the answer to each look-up.
    found: Vec<Answer>,
    /// The rows of some groups again, in the form in which writes are recorded.
    words: Vec<RowWord>,
}

impl RowList {
    /// The group's rows and answers have been written.
    #[inline]
    fn add_group(&mut self, group: RowGroup) {
        if group.len() > 0 {
            self.groups.push(group);
            self.len += group.len();
        }
    }

    #[inline]
    fn rows_of(&self, group: RowGroup) -> GroupRows<'_> {
        let rows = &self.rows[group.places()];
        match group.words {
            _ if group.is_run => {
                GroupRows::Run(Span::new(group.table, rows[0].index()..rows[0].index() + rows.len()))
            }
            (start, end) if start < end => GroupRows::Words(&self.words[start as usize..end as usize]),
            _ => GroupRows::Scattered(group.table, rows),
        }
    }
}

/// A whole selection, for one query while the structure is borrowed.
pub(crate) struct Selection<'w> {
    listing: Arc<Listing>,
    of: &'w MatchedTables,
}

impl<'w> Selection<'w> {
    pub fn len(&self) -> usize {
        self.listing.list.len
    }

    pub fn groups(&self) -> impl Iterator<Item = GroupRows<'_>> {
        let list = &self.listing.list;
        list.groups.iter().map(|&group| list.rows_of(group))
    }

    /// The same rows in the same order.
    pub fn spans(&self) -> Spans<'w> {
        let mut list = Vec::new();
        for group in self.groups() {
            match group {
                GroupRows::Run(span) => push(&mut list, span),
                GroupRows::Words(words) => words.iter().for_each(|&word| push_word(&mut list, word)),
                GroupRows::Scattered(table, rows) => {
                    rows.iter().for_each(|&row| push(&mut list, Span::one(Location { table, row })));
                }
            }
        }
        Spans { list: list.into(), of: self.of }
    }
}

/// Each of these panics unless the state is current for the structure.
impl<P> QueryState<P> {
    /// Whether its data has a term that is not in the row's own table.
    #[inline]
    pub fn has_lookups(&self) -> bool {
        !self.tables.lookups.is_empty()
    }

    #[inline]
    pub fn selection<'w>(&'w self, structure: &'w Structure, sieve: &dyn Sieve) -> Selection<'w> {
        Selection { listing: self.tables.listing(structure, sieve, Extent::Whole), of: &self.tables }
    }

    /// Stops at the first window with a match.
    pub fn selects_nothing(&self, structure: &Structure, sieve: &dyn Sieve) -> bool {
        let listing = self.tables.listing(structure, sieve, Extent::FirstMatch);
        let is_empty = listing.list.len == 0;
        self.tables.keep(listing);
        is_empty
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
            listing: Arc::new(Listing::of_spans(&self.tables, structure, spans, sieve)),
            of: &self.tables,
        }
    }
}
