//! The rows of a query about changes, a word of 64 at a time.
//!
//! Changes are recorded as bits, and may be as scattered as every other row. A span for each run would then cost more than
//! the loop, so such a list keeps the bits. It is checked as it is made, as a list of spans is.

use super::spans::{Span, Spans, TableList, push_word};
use super::state::{MatchedTables, QueryState, TableMatch};
use crate::raw::bits::{Bits, RowWord, low_bits, ones, word_of_range};
use crate::raw::{EntityIndex, Location, SparseSet, Structure, Table, TableId};
use std::ops::Deref;

/// A checked list for one query, while the structure is borrowed. Each word has a row, and all its rows are in its table.
pub(crate) struct Masks<'w> {
    pub(super) list: Vec<RowWord>,
    pub(super) of: &'w MatchedTables,
}

impl Deref for Masks<'_> {
    type Target = [RowWord];

    #[inline]
    fn deref(&self) -> &[RowWord] {
        &self.list
    }
}

impl<'w> Masks<'w> {
    /// The same rows in the same order.
    pub fn spans(&self) -> Spans<'w> {
        let mut list = Vec::with_capacity(self.list.len());
        self.list.iter().for_each(|&word| push_word(&mut list, word));
        Spans { list: list.into(), of: self.of }
    }
}

fn push_span(list: &mut Vec<RowWord>, structure: &Structure, span: Span) {
    let rows = span.rows(structure);
    let words = (rows.start / 64..rows.end.div_ceil(64))
        .map(|at| RowWord::new(span.table, at, word_of_range(at, &rows)));
    list.extend(words.filter(|word| word.rows != 0));
}

impl<'w> Spans<'w> {
    /// The same rows in the same order. Panics unless the query's state is current for the structure.
    pub fn masks(&self, structure: &'w Structure) -> Masks<'w> {
        assert!(self.of.is_current(structure));
        let mut list = Vec::with_capacity(self.len());
        self.iter().for_each(|&span| push_span(&mut list, structure, span));
        Masks { list, of: self.of }
    }
}

/// Takes the matching rows of one table, in ascending order.
pub(crate) struct RowSink<'a> {
    list: &'a mut Vec<RowWord>,
    table: &'a Table,
    /// The first word that may still be given.
    next_word: usize,
}

impl RowSink<'_> {
    /// Ignores rows past the table's end. Panics unless the word comes after those given before.
    #[inline]
    pub fn push_word(&mut self, word: usize, rows: u64) {
        assert!(word >= self.next_word);
        self.next_word = word.saturating_add(1);
        let rows = rows & low_bits(self.table.len().saturating_sub(word.saturating_mul(64)));
        if rows != 0 {
            self.list.push(RowWord::new(self.table.id(), word, rows));
        }
    }
}

/// Each of these that takes a structure panics unless the state is current for it.
impl<P> QueryState<P> {
    pub fn no_rows(&self) -> Masks<'_> {
        Masks { list: Vec::new(), of: &self.tables }
    }

    /// Those of the tables that match whole, and what `scan` finds in each of the others.
    pub fn select_by_table<'w>(
        &'w self,
        structure: &'w Structure,
        tables: &TableList<'_>,
        mut scan: impl FnMut(&'w Table, RowSink<'_>),
    ) -> Masks<'w> {
        assert!(self.tables.is_current(structure) && std::ptr::eq(tables.of, &self.tables));
        let mut list = Vec::new();
        for &span in tables.list.iter() {
            let table = structure.table(span.table);
            match self.table_match(span.table) {
                TableMatch::SomeRows => scan(table, RowSink { list: &mut list, table, next_word: 0 }),
                _ => push_span(&mut list, structure, span),
            }
        }
        Masks { list, of: &self.tables }
    }

    /// The holders of a sparse component that `keep` admits, in the set's order: all, or those in `only`.
    pub fn select_holders<'w>(
        &'w self,
        structure: &'w Structure,
        set: &SparseSet,
        only: Option<&Bits>,
        keep: impl Fn(EntityIndex, Location) -> bool,
    ) -> Masks<'w> {
        assert!(self.tables.is_current(structure));
        let (slots, holders) = (structure.slots().all(), set.table().entities());
        let mut list = Vec::<RowWord>::new();
        // Neighbours mostly share a table. A dead slot's does not match.
        let (mut table, mut is_match) = (TableId::NONE, false);
        let mut add = |entities: &[EntityIndex], rows: u64| {
            // The last word is gathered in registers.
            let mut last = list.pop().unwrap_or(RowWord::new(TableId::NONE, 0, 0));
            for &entity in ones(rows).map_while(|row| entities.get(row)) {
                let at = slots[entity.index()].at;
                if at.table != table {
                    (table, is_match) = (at.table, self.table_match(at.table) != TableMatch::Nothing);
                }
                if is_match && keep(entity, at) {
                    let new = RowWord::new(table, at.row.index() / 64, 1 << (at.row.index() % 64));
                    if (last.table, last.word) == (table, new.word) && last.rows < new.rows {
                        last.rows |= new.rows;
                    } else {
                        list.extend(Some(std::mem::replace(&mut last, new)).filter(|full| full.rows != 0));
                    }
                }
            }
            list.extend(Some(last).filter(|last| last.rows != 0));
        };
        match only {
            Some(only) => {
                only.words().for_each(|(at, rows)| add(holders.get(at * 64..).unwrap_or_default(), rows))
            }
            None => holders.chunks(64).for_each(|entities| add(entities, !0)),
        }
        Masks { list, of: &self.tables }
    }
}
