//! The rows that a loop is to visit.
//!
//! The typed loops only ever walk a list, of spans or else a [`Selection`](super::Selection). So whatever goes by
//! row, such as changes and sorting, costs them nothing, and is worked out by code that is compiled once. That code is safe, so a list
//! is checked as it is made: each row is in a table that the query matches, and none that it writes comes twice.

use super::state::{MatchedTables, QueryState, TableMatch};
use crate::raw::bits::{BLOCK, Bits, RowBuffer, low_bits, ones};
use crate::raw::{EntityIndex, InstructionSet, Location, Row, SparseSet, Structure, Table, TableId};
use fixedbitset::FixedBitSet;
use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::{Deref, Range};

/// Neighbouring rows of one table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub table: TableId,
    pub(super) start: Row,
    /// `NONE` stands for the table's current length.
    pub(super) end: Row,
}

impl Span {
    #[inline]
    pub(super) fn new(table: TableId, rows: Range<usize>) -> Span {
        Span { table, start: Row::new(rows.start), end: Row::new(rows.end) }
    }

    pub(super) fn whole(table: TableId) -> Span {
        Span { table, start: Row::new(0), end: Row::NONE }
    }

    #[inline]
    pub(super) fn one(at: Location) -> Span {
        Span::new(at.table, at.row.index()..at.row.index() + 1)
    }

    #[inline]
    pub fn rows(self, structure: &Structure) -> Range<usize> {
        self.rows_in(structure.tables())
    }

    #[inline]
    pub(super) fn rows_in(self, tables: &[Table]) -> Range<usize> {
        self.start.index()..self.end.some().map_or_else(|| tables[self.table.index()].len(), Row::index)
    }

    pub fn entities(self, structure: &Structure) -> &[EntityIndex] {
        &structure.table(self.table).entities()[self.rows(structure)]
    }
}

/// A checked list of spans, for one query while the structure is borrowed.
pub(crate) struct Spans<'w> {
    pub(super) list: Cow<'w, [Span]>,
    pub(super) of: &'w MatchedTables,
}

impl Deref for Spans<'_> {
    type Target = [Span];

    #[inline]
    fn deref(&self) -> &[Span] {
        &self.list
    }
}

/// Some of the tables that a query matches, in its order and each once.
pub(crate) struct TableList<'w> {
    pub(super) list: Cow<'w, [Span]>,
    pub(super) of: &'w MatchedTables,
}

impl TableList<'_> {
    pub fn ids(&self) -> impl Iterator<Item = TableId> {
        self.list.iter().map(|span| span.table)
    }
}

#[inline]
pub(super) fn push(list: &mut Vec<Span>, span: Span) {
    match list.last_mut() {
        Some(last) if last.end == span.start && last.table == span.table => last.end = span.end,
        _ => list.push(span),
    }
}

/// Adds the runs of one word of a table's rows. Bits past the table's end are ignored.
#[inline]
fn push_word(list: &mut Vec<Span>, table: &Table, word: usize, rows: u64) {
    let base = word * 64;
    let mut rows = rows & low_bits(table.len().saturating_sub(base));
    while rows != 0 {
        let first = rows.trailing_zeros() as usize;
        // Adding the lowest bit carries through its run, and clears it.
        let carried = rows.wrapping_add(1 << first);
        push(list, Span::new(table.id(), base + first..base + carried.trailing_zeros() as usize));
        rows &= carried;
    }
}

/// Adds the runs of set rows in one block of a table.
pub(super) fn push_runs(list: &mut Vec<Span>, table: &Table, set: &Bits, block: usize) {
    for word in ones(set.summary(block)).map(|bit| block * 64 + bit) {
        push_word(list, table, word, set.word(word));
    }
}

/// Some of the set rows of a table.
pub(super) enum SetRows<'a> {
    Scattered(&'a [u32]),
    /// A block that is better walked by runs.
    Crowded(usize),
}

/// The set rows in at least one block, taken off the front of `blocks`. They ascend, and are in the table.
#[inline(never)]
pub(super) fn next_set_rows<'a>(
    structure: &Structure,
    table: &Table,
    set: &Bits,
    blocks: &mut Range<usize>,
    buffer: &'a mut RowBuffer,
) -> SetRows<'a> {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "bmi1,bmi2,lzcnt,popcnt")]
    fn list_with_bmi(set: &Bits, blocks: &mut Range<usize>, buffer: &mut RowBuffer) -> usize {
        set.list(blocks, buffer)
    }
    let first = blocks.start;
    let found = match structure.instruction_set() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a structure only has this instruction set where it was detected.
        InstructionSet::Avx2 => unsafe { list_with_bmi(set, blocks, buffer) },
        #[cfg(not(target_arch = "x86_64"))]
        InstructionSet::Avx2 => set.list(blocks, buffer),
        InstructionSet::Portable => set.list(blocks, buffer),
    };
    if blocks.start == first {
        blocks.start += 1;
        return SetRows::Crowded(first);
    }
    // SAFETY: listing wrote that many rows.
    let rows = unsafe { buffer[..found].assume_init_ref() };
    let in_table = rows.iter().rposition(|&row| (row as usize) < table.len());
    SetRows::Scattered(&rows[..in_table.map_or(0, |last| last + 1)])
}

/// Takes the matching rows of one table, in ascending order.
pub(crate) struct RowSink<'a> {
    list: &'a mut Vec<Span>,
    structure: &'a Structure,
    table: &'a Table,
    /// The first word that may still be given.
    next_word: usize,
}

impl RowSink<'_> {
    /// Panics unless the word comes after those given before.
    #[inline]
    pub fn push_word(&mut self, word: usize, rows: u64) {
        assert!((self.next_word..self.table.len().div_ceil(64)).contains(&word));
        self.next_word = word + 1;
        push_word(self.list, self.table, word, rows);
    }

    /// Takes all the table's rows at once.
    pub fn push_set(self, set: &Bits) {
        assert!(self.next_word == 0);
        let mut buffer = [MaybeUninit::uninit(); _];
        let mut blocks = 0..self.table.len().div_ceil(BLOCK);
        let one = |&row: &u32| Span::one(Location { table: self.table.id(), row: Row::new(row as usize) });
        while !blocks.is_empty() {
            match next_set_rows(self.structure, self.table, set, &mut blocks, &mut buffer) {
                SetRows::Scattered(rows) => self.list.extend(rows.iter().map(one)),
                SetRows::Crowded(block) => push_runs(self.list, self.table, set, block),
            }
        }
    }
}

/// It costs the entities, and not the world's `slots`.
fn all_differ(entities: &[EntityIndex], slots: usize) -> bool {
    if entities.len() * 512 >= slots {
        let mut seen = FixedBitSet::with_capacity(slots);
        return entities.iter().all(|entity| !seen.put(entity.index()));
    }
    let mut sorted = entities.to_vec();
    sorted.sort_unstable();
    sorted.is_sorted_by(|left, right| left < right)
}

/// Each of these that takes a structure panics unless the state is current for it.
impl<P> QueryState<P> {
    /// Every row of every matching table, unless the query goes by row.
    #[inline]
    pub fn whole_tables(&self) -> Option<Spans<'_>> {
        (!self.tables.goes_by_row)
            .then(|| Spans { list: Cow::Borrowed(&self.tables.spans), of: &self.tables })
    }

    #[inline]
    pub fn all_tables(&self) -> TableList<'_> {
        TableList { list: Cow::Borrowed(&self.tables.spans), of: &self.tables }
    }

    /// Those of these tables that it matches.
    pub fn tables_among<'w>(&'w self, structure: &'w Structure, mut ids: Vec<TableId>) -> TableList<'w> {
        assert!(self.tables.is_current(structure));
        ids.retain(|&id| self.table_match(id) != TableMatch::Nothing);
        ids.sort_unstable();
        ids.dedup();
        ids.sort_by(|&left, &right| structure.table(left).order(structure.table(right)));
        TableList { list: ids.into_iter().map(Span::whole).collect(), of: &self.tables }
    }

    /// Those of the tables that match whole, and what `scan` finds in each of the others.
    pub fn select_by_table<'w>(
        &'w self,
        structure: &'w Structure,
        tables: &TableList<'_>,
        mut scan: impl FnMut(&'w Table, RowSink<'_>),
    ) -> Spans<'w> {
        assert!(self.tables.is_current(structure) && std::ptr::eq(tables.of, &self.tables));
        let mut list = Vec::new();
        for &span in tables.list.iter() {
            let table = structure.table(span.table);
            match self.table_match(span.table) {
                TableMatch::SomeRows => {
                    scan(table, RowSink { list: &mut list, structure, table, next_word: 0 })
                }
                _ => list.push(span),
            }
        }
        Spans { list: list.into(), of: &self.tables }
    }

    /// The holders of a sparse component that `keep` admits, in the set's order: all, or those in `only`.
    pub fn select_holders<'w>(
        &'w self,
        structure: &'w Structure,
        set: &SparseSet,
        only: Option<&Bits>,
        keep: impl Fn(EntityIndex, Location) -> bool,
    ) -> Spans<'w> {
        let holders = set.table().entities();
        match only {
            Some(rows) => {
                self.locate_all(structure, rows.rows().filter_map(|row| holders.get(row).copied()), keep)
            }
            None => self.locate_all(structure, holders.iter().copied(), keep),
        }
    }

    /// The living entities that `keep` admits, in this order. If the query writes, it panics on one that comes twice.
    pub fn select_entities<'w>(
        &'w self,
        structure: &'w Structure,
        entities: impl Iterator<Item = EntityIndex>,
        keep: impl Fn(EntityIndex, Location) -> bool,
    ) -> Spans<'w> {
        let entities: Vec<EntityIndex> = entities.collect();
        assert!(
            !self.tables.writes || all_differ(&entities, structure.slots().all().len()),
            "a query would write an entity twice"
        );
        self.locate_all(structure, entities.into_iter(), keep)
    }

    fn locate_all<'w>(
        &'w self,
        structure: &'w Structure,
        entities: impl Iterator<Item = EntityIndex>,
        keep: impl Fn(EntityIndex, Location) -> bool,
    ) -> Spans<'w> {
        assert!(self.tables.is_current(structure));
        let mut list = Vec::new();
        for entity in entities {
            let at = structure.slots().location(entity);
            if self.table_match(at.table) != TableMatch::Nothing && keep(entity, at) {
                push(&mut list, Span::one(at));
            }
        }
        Spans { list: list.into(), of: &self.tables }
    }
}
