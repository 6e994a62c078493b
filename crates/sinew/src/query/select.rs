//! Lists the rows that a query matches, where whole tables will not do.
//!
//! Most such queries have a selection, which `sieve` guides. One about changes differs at each run, so its rows are
//! listed here. It starts from whichever is smallest: the changes to a sparse component, the holders of one, or the rows of the
//! matching tables, which it tests 64 at a time.

use super::matcher::Matcher;
use super::narrow::Narrowing;
use super::{Expr, Term};
use crate::raw::{
    EntityIndex, Location, RowFilter, RowSink, Selection, Sieve, Span, Spans, SparseSet, Table, low_bits,
    ones,
};

/// A query's own terms, with whatever has narrowed or sorted it since.
#[derive(Clone)]
pub(super) struct Selector<'w> {
    pub matcher: Matcher<'w>,
    pub narrowing: Option<Box<Narrowing>>,
}

impl RowFilter for Selector<'_> {
    #[inline]
    fn admits(&self, entity: EntityIndex, at: Location) -> bool {
        #[inline(never)]
        fn admits(
            matcher: Matcher<'_>,
            narrowing: Option<&Narrowing>,
            entity: EntityIndex,
            at: Location,
        ) -> bool {
            matcher.admits(entity, at) && narrowing.is_none_or(|narrowing| narrowing.admits(matcher, entity))
        }
        // It gets a copy, so that the query itself need not lie in memory.
        admits(Matcher { ..self.matcher }, self.narrowing.as_deref(), entity, at)
    }
}

impl<'w> Selector<'w> {
    /// The matching rows, each once.
    #[inline]
    pub fn spans(&self) -> Spans<'w> {
        match self.matcher.state.whole_tables() {
            Some(tables) if self.narrowing.is_none() && !self.matcher.state.has_lookups() => tables,
            _ => select(self.matcher, self.narrowing.as_deref()),
        }
    }

    /// The matching rows, recorded as written.
    #[inline]
    pub fn marked_spans(&self) -> Spans<'w> {
        let spans = self.spans();
        self.matcher.mark(&spans);
        spans
    }

    pub fn count(&self, spans: &[Span]) -> usize {
        spans.iter().map(|span| span.rows(self.matcher.structure).len()).sum()
    }

    /// Whether its rows depend on nothing but its tables, sparse sets and links, so that a list of them can be kept.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.narrowing.is_none() && self.matcher.plan().tracked.is_empty()
    }

    /// The matching rows, unless the query's own selection has them.
    #[inline]
    pub fn unkept_selection(&self) -> Option<Selection<'w>> {
        let matcher = self.matcher;
        (!self.is_kept()).then(|| matcher.state.selection_of(matcher.structure, &self.spans(), &matcher))
    }

    /// The matching rows, recorded as written.
    #[inline(never)]
    pub fn marked_selection(&self) -> Selection<'w> {
        let matcher @ Matcher { structure, state, .. } = self.matcher;
        let selection = self.unkept_selection().unwrap_or_else(|| state.selection(structure, &matcher));
        if matcher.marks {
            match self.whole_tables() {
                Some(tables) => matcher.mark(&tables),
                None => selection.groups().for_each(|group| matcher.enter_group(group)),
            }
        }
        selection
    }

    /// The matching rows if they are whole tables, though perhaps not in the query's order.
    #[inline]
    fn whole_tables(&self) -> Option<Spans<'w>> {
        self.matcher.state.whole_tables().filter(|_| self.narrowing.is_none())
    }

    pub fn len(&self) -> usize {
        match self.whole_tables() {
            Some(tables) => self.count(&tables),
            None if self.is_kept() => {
                self.matcher.state.selection(self.matcher.structure, &self.matcher).len()
            }
            None => self.count(&self.spans()),
        }
    }

    /// Stops at the first match.
    pub fn is_empty(&self) -> bool {
        match self.whole_tables() {
            Some(tables) => tables.is_empty(),
            None if self.is_kept() => {
                self.matcher.state.selects_nothing(self.matcher.structure, &self.matcher)
            }
            None => self.spans().is_empty(),
        }
    }
}

#[inline(never)]
fn select<'w>(matcher: Matcher<'w>, narrowing: Option<&Narrowing>) -> Spans<'w> {
    narrowing.map_or_else(|| matcher.spans(), |narrowing| narrowing.select(matcher))
}

impl<'w> Matcher<'w> {
    /// The rows that meet the query's own terms, in its own order.
    pub fn spans(self) -> Spans<'w> {
        match self.state.whole_tables() {
            Some(tables) if !self.state.has_lookups() => tables,
            _ if self.plan().tracked.is_empty() => self.state.selection(self.structure, &self).spans(),
            _ => self.select(),
        }
    }

    fn select(self) -> Spans<'w> {
        let Matcher { structure, state, .. } = self;
        let admits = |entity, at| self.admits(entity, at);
        let sparse_changes = self.required_terms().find_map(|term| {
            let Term::Saw(info, change) = *term else { return None };
            let set = structure.sparse_set(info.index)?;
            Some((set, self.shown(set.table(), info, change)?))
        });
        if let Some((set, changed)) = sparse_changes {
            return state.select_holders(structure, set, Some(changed), admits);
        }
        match self.smallest_set() {
            Some(Some(set)) => state.select_holders(structure, set, None, admits),
            Some(None) => state.select_entities(structure, std::iter::empty(), admits),
            None => state.select_by_table(structure, |table, rows| self.scan(table, rows)),
        }
    }

    fn required_terms(self) -> impl Iterator<Item = &'w Term> {
        self.plan()
            .expr
            .conjuncts()
            .iter()
            .filter_map(|part| if let Expr::Term(term) = part { Some(term) } else { None })
    }

    /// The rarest sparse component that every match must have, if its holders are far fewer than the rows of the
    /// matching tables. Within that, `None` if nobody has ever held it.
    fn smallest_set(self) -> Option<Option<&'w SparseSet>> {
        let sets = self.required_terms().filter_map(|term| match term {
            Term::Has(info) | Term::Saw(info, _) if info.options.sparse => {
                Some(self.structure.sparse_set(info.index))
            }
            _ => None,
        });
        let holders = |set: &Option<&SparseSet>| set.map_or(0, |set| set.table().len());
        let smallest = sets.min_by_key(holders)?;
        let rows: usize = self.state.tables().iter().map(|span| span.rows(self.structure).len()).sum();
        (holders(&smallest) * 4 <= rows).then_some(smallest)
    }

    fn scan(self, table: &'w Table, mut rows: RowSink<'_>) {
        let plan = self.plan();
        if let Some(changed) = plan.only_change.and_then(|(info, change)| self.shown(table, info, change)) {
            return rows.push_set(changed);
        }
        let words = table.len().div_ceil(64);
        for block in 0..words.div_ceil(64) {
            let possible = self.possible_words(&plan.expr, table, block) & low_bits(words - block * 64);
            for word in ones(possible).map(|bit| block * 64 + bit) {
                let all = low_bits(table.len() - word * 64);
                rows.push_word(word, plan.expr.select(all, &|term, open| self.keep(term, table, word, open)));
            }
        }
    }

    /// The words of a block of 64 that the change records do not rule out.
    fn possible_words(self, expr: &Expr, table: &'w Table, block: usize) -> u64 {
        let of = |part| self.possible_words(part, table, block);
        match *expr {
            Expr::Term(Term::Saw(info, change)) if !info.options.sparse => {
                self.shown(table, info, change).map_or(0, |changed| changed.summary(block))
            }
            Expr::All(ref parts) => parts.iter().fold(!0, |words, part| words & of(part)),
            Expr::Any(ref parts) => parts.iter().fold(0, |words, part| words | of(part)),
            _ if expr.on_table(table) == Some(false) => 0,
            _ => !0,
        }
    }

    /// Those of `rows`, a mask within one word, that pass the term.
    fn keep(self, term: &Term, table: &'w Table, word: usize, rows: u64) -> u64 {
        fn those(entities: &[EntityIndex], rows: u64, passes: impl Fn(EntityIndex) -> bool) -> u64 {
            ones(rows).fold(0, |kept, bit| kept | u64::from(passes(entities[bit])) << bit)
        }
        let entities = &table.entities()[word * 64..];
        match *term {
            Term::Has(info) => match self.structure.sparse_set(info.index) {
                Some(set) => those(entities, rows, |entity| set.row(entity).is_some()),
                None if table.has(info.index) => rows,
                None => 0,
            },
            Term::Saw(info, change) if !info.options.sparse => {
                rows & self.shown(table, info, change).map_or(0, |changed| changed.word(word))
            }
            _ => those(entities, rows, |entity| self.passes(entity, term)),
        }
    }
}
