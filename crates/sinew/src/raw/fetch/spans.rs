//! The rows that a loop is to visit.
//!
//! The typed loops only ever walk a list, of spans, of masks or else a [`Selection`](super::Selection). So whatever goes by
//! row, such as changes and sorting, costs them nothing, and is worked out by code that is compiled once. That code is safe, so a list
//! is checked as it is made: each row is in a table that the query matches, and none that it writes comes twice.

use super::state::{MatchedTables, QueryState, TableMatch};
use crate::raw::bits::{Bits, FEW_ROWS, RowBuffer, RowWord, low_bits, ones};
use crate::raw::{EntityIndex, InstructionSet, Location, Row, Structure, Table, TableId};
use fixedbitset::FixedBitSet;
use std::borrow::Cow;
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
    pub fn new(table: TableId, rows: Range<usize>) -> Span {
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

/// Adds the runs of one word's rows.
#[inline]
pub(super) fn push_word(list: &mut Vec<Span>, word: RowWord) {
    let (RowWord { table, rows, .. }, base) = (word, word.base());
    if rows == 0 {
        return;
    }
    let (mut firsts, mut lasts) = (rows & !(rows << 1), rows & !(rows >> 1));
    let count = firsts.count_ones();
    let mut next_run = move || {
        let run = base + firsts.trailing_zeros() as usize..base + lasts.trailing_zeros() as usize + 1;
        (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
        Span::new(table, run)
    };
    // Only the first can continue a run of the word before.
    push(list, next_run());
    list.extend((1..count).map(move |_| next_run()));
}

/// Adds the runs of set rows in one block of a table.
pub(super) fn push_runs(list: &mut Vec<Span>, table: &Table, set: &Bits, block: usize) {
    for word in ones(set.summary(block)).map(|bit| block * 64 + bit) {
        let rows = set.word(word) & low_bits(table.len().saturating_sub(word * 64));
        push_word(list, RowWord::new(table.id(), word, rows));
    }
}

/// Such a table would hardly count as crowded even with all its rows set, so it always goes by runs.
const SMALL_TABLE: usize = FEW_ROWS + 64;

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
        _ if table.len() <= SMALL_TABLE => 0,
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

/// So few are compared in pairs, and get room for a span each.
const FEW_ENTITIES: usize = 16;

/// It costs the entities, and not the world's `slots`.
fn all_differ(entities: &[EntityIndex], slots: usize) -> bool {
    if entities.len() <= FEW_ENTITIES {
        return entities.iter().enumerate().all(|(at, entity)| !entities[..at].contains(entity));
    }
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

    /// The living entities that `keep` admits, in this order. If the query writes, it panics on one that comes twice.
    pub fn select_entities<'w>(
        &'w self,
        structure: &'w Structure,
        entities: &[EntityIndex],
        keep: impl Fn(EntityIndex, Location) -> bool,
    ) -> Spans<'w> {
        assert!(
            !self.tables.writes || all_differ(entities, structure.slots().all().len()),
            "a query would write an entity twice"
        );
        assert!(self.tables.is_current(structure));
        let mut list = Vec::with_capacity(entities.len().min(FEW_ENTITIES));
        for &entity in entities {
            let at = structure.slots().location(entity);
            if self.table_match(at.table) != TableMatch::Nothing && keep(entity, at) {
                push(&mut list, Span::one(at));
            }
        }
        Spans { list: list.into(), of: &self.tables }
    }
}
