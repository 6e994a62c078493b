//! Recording the rows that a loop hands out to be written.
//!
//! `&mut T` is a plain reference, so that loops vectorise, and cannot record anything itself. So a loop records its
//! rows before it visits them. `Mut<T>` does record its own writes, and its rows are only announced, so that the log
//! knows where to look.

use super::matcher::Matcher;
use super::{Expr, Plan, passes};
use crate::raw::{
    Change, EntityIndex, GroupRows, Interest, PATCH_ROWS, QueryState, ReaderId, Row, RowMarker, RowWord,
    Span, Structure, Table, TypeInfo, Use,
};

/// More rows than fit a patch count as a whole stretch if they are at least one in this many of it.
const CROWDED: usize = 4;

#[inline(never)]
pub(super) fn writes_tracked(structure: &Structure, state: &QueryState<Plan>) -> bool {
    state.terms().iter().any(|(info, how)| how.writes() && structure.is_tracked(info.index))
}

#[inline(never)]
fn reads_own_writes(structure: &Structure, state: &QueryState<Plan>, reader: ReaderId) -> bool {
    let reads = |info| structure.has_interest(Interest { info, reader, change: Change::Changed });
    state.terms().iter().any(|&(info, how)| how.writes() && reads(info))
}

impl RowMarker for Matcher<'_> {
    #[inline]
    fn enter_spans(&self, spans: &[Span]) {
        self.mark(spans);
    }

    #[inline]
    fn enter_words(&self, words: &[RowWord]) {
        if self.marks {
            Matcher { ..*self }.mark_words(words, 1);
        }
    }

    fn enter_group(&self, group: GroupRows<'_>) {
        match group {
            GroupRows::Run(span) => self.mark(&[span]),
            GroupRows::Words(words) => self.mark_masks(words),
            GroupRows::Scattered(table, rows) => self.mark_rows(self.structure.table(table), rows),
        }
    }
}

impl<'w> Matcher<'w> {
    /// Who to record writes as, if anyone needs them recorded. That matters only to a reader of what it writes.
    #[inline]
    pub fn writer(self) -> Option<ReaderId> {
        let matters =
            || self.reader != ReaderId::NOBODY && reads_own_writes(self.structure, self.state, self.reader);
        self.marks.then(|| if matters() { self.reader } else { ReaderId::NOBODY })
    }

    /// Records that these rows are about to be handed out.
    #[inline]
    pub fn mark(self, spans: &[Span]) {
        if self.marks {
            // A copy, so that only this branch lays a matcher out in memory.
            Matcher { ..self }.mark_spans(spans);
        }
    }

    /// The same for the rows of some words.
    #[inline]
    pub fn mark_masks(self, words: &[RowWord]) {
        if self.marks {
            Matcher { ..self }.mark_words(words, usize::MAX);
        }
    }

    /// The same for scattered rows of one table.
    #[inline]
    pub fn mark_rows(self, table: &Table, rows: &[Row]) {
        if self.marks {
            Matcher { ..self }.mark_scattered(table, rows);
        }
    }

    #[inline(never)]
    fn mark_spans(&self, spans: &[Span]) {
        let structure = self.structure;
        for (term, info, how) in self.marked_terms() {
            for spans in spans.chunk_by(|left, right| left.table == right.table) {
                let table = structure.table(spans[0].table);
                if !self.is_written_in_every_row(term, info, how, table) {
                    self.mark_entities(
                        term,
                        info,
                        table,
                        spans.iter().flat_map(|span| span.entities(structure)),
                    );
                } else if let ([only], Use::Write) = (spans, how) {
                    table.note_writes(info.index, only.rows(structure), self.reader, self.shares_tables);
                } else if let Some(recorder) = table.recorder(info.index, self.reader, self.shares_tables) {
                    let runs = spans.iter().map(|span| span.rows(structure));
                    match how {
                        Use::Write => runs.for_each(|rows| recorder.range(rows)),
                        _ => runs.for_each(|rows| recorder.announce(rows)),
                    }
                }
            }
        }
    }

    /// It stops after this many stretches of words that share a table.
    #[inline(never)]
    fn mark_words(&self, words: &[RowWord], stretches: usize) {
        for words in words.chunk_by(|left, right| left.table == right.table).take(stretches) {
            let masks = words.iter().map(|word| (word.word as usize, word.rows));
            self.mark_in(self.structure.table(words[0].table), masks, || {
                words.iter().flat_map(|word| word.rows())
            });
        }
    }

    #[inline(never)]
    fn mark_scattered(&self, table: &Table, rows: &[Row]) {
        let is_exact = |(_, info, how): (_, &TypeInfo, _)| {
            info.options.sparse || how == Use::Write && self.structure.is_tracked(info.index)
        };
        // A snapshot would copy most of such a stretch as whole pages, and only a reader needs to know the very rows.
        if let [first, .., last] = *rows
            && rows.len() > PATCH_ROWS
            && last.index().wrapping_sub(first.index()) < rows.len() * CROWDED
            && !self.marked_terms().any(is_exact)
            && rows.is_sorted()
        {
            return self.mark_spans(&[Span::new(table.id(), first.index()..last.index() + 1)]);
        }
        let rows = || rows.iter().map(|row| row.index());
        self.mark_in(table, rows().map(|row| (row / 64, 1 << (row % 64))), rows);
    }

    /// Some rows of one table, given both as masks of words and one by one.
    #[inline(always)]
    fn mark_in<R: Iterator<Item = usize>>(
        &self,
        table: &Table,
        masks: impl Iterator<Item = (usize, u64)> + Clone,
        rows: impl Fn() -> R,
    ) {
        for (term, info, how) in self.marked_terms() {
            if !self.is_written_in_every_row(term, info, how, table) {
                let entities = table.entities();
                self.mark_entities(term, info, table, rows().map(|row| &entities[row]));
            } else if let Some(recorder) = table.recorder(info.index, self.reader, self.shares_tables) {
                match how {
                    Use::Write => recorder.words(masks.clone()),
                    _ => recorder.announce_words(masks.clone().map(|(word, _)| word)),
                }
            }
        }
    }

    /// The terms that need a record, each with its position.
    ///
    /// A `Mut<T>` raises its flags even if only another term has readers, and a flag that is not announced would stay
    /// up until some later loop announced its row. A sparse one announces its own rows.
    #[inline]
    fn marked_terms(&self) -> impl Iterator<Item = (usize, &'static TypeInfo, Use)> {
        let terms = self.state.terms().iter().enumerate().map(|(term, &(info, how))| (term, info, how));
        terms.filter(|&(_, info, how)| match how {
            Use::Write => self.structure.has_snapshot() || self.structure.is_tracked(info.index),
            Use::WriteOnDemand => !info.options.sparse,
            Use::Read | Use::ReadAnywhere | Use::Presence => false,
        })
    }

    /// What a matching entity must also meet for the term to be handed out.
    #[inline]
    fn guards(&self, term: usize) -> impl Iterator<Item = &'w Expr> {
        self.plan().guards.iter().filter(move |guard| guard.0 == term).map(|guard| &guard.1)
    }

    /// To announce a row that is not handed out does no harm.
    #[inline]
    fn is_written_in_every_row(&self, term: usize, info: &TypeInfo, how: Use, table: &Table) -> bool {
        how == Use::WriteOnDemand
            || !info.options.sparse && self.guards(term).all(|guard| guard.on_table(table) == Some(true))
    }

    /// For entities of one table, of which the term may be handed out for only some.
    fn mark_entities<'e>(
        &self,
        term: usize,
        info: &TypeInfo,
        table: &Table,
        entities: impl Iterator<Item = &'e EntityIndex>,
    ) {
        let Matcher { structure, links, reader, .. } = *self;
        let is_guarded = self.guards(term).next().is_some();
        let handed_out = entities.copied().filter(|&entity| {
            !is_guarded
                || self.guards(term).all(|guard| guard.holds(|term| passes(structure, links, entity, term)))
        });
        if !info.options.sparse {
            if let Some(recorder) = table.recorder(info.index, reader, self.shares_tables) {
                recorder.rows(handed_out.map(|entity| structure.slots().location(entity).row));
            }
        } else if let Some(set) = structure.sparse_set(info.index)
            // Queries of different tables share a set.
            && let Some(recorder) = set.table().recorder(info.index, reader, true)
        {
            recorder.rows(handed_out.filter_map(|entity| set.row(entity)));
        }
    }
}
