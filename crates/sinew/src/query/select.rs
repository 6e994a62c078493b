//! Lists the rows that a query matches, where whole tables will not do.
//!
//! Most such queries have a selection, which `sieve` guides. One about changes differs at each run, and `changes` lists
//! its rows. `narrow` has the last word on either.

use super::matcher::Matcher;
use super::narrow::Narrowing;
use crate::raw::{EntityIndex, Location, Masks, RowFilter, RowMarker, Selection, Span, Spans};

/// A query's own terms, with whatever has narrowed or sorted it since.
#[derive(Clone)]
pub(super) struct Selector<'w> {
    pub matcher: Matcher<'w>,
    pub narrowing: Option<Box<Narrowing>>,
}

/// The filter for a look-up.
pub(super) struct Admission<'a, 'w> {
    pub selector: &'a Selector<'w>,
    /// The query's types decide these, so that a query has code only for its own kind.
    pub goes_by_table: bool,
    pub goes_by_entity: bool,
    pub needs_change: bool,
}

impl RowFilter for Admission<'_, '_> {
    #[inline(always)]
    fn goes_by_table(&self) -> bool {
        self.goes_by_table && self.selector.narrowing.is_none()
    }

    #[inline(always)]
    fn goes_by_entity(&self) -> bool {
        self.goes_by_entity
    }

    #[inline(always)]
    fn leaves_it_to_bounds(&self) -> bool {
        let Selector { matcher, narrowing } = self.selector;
        narrowing.is_none() && matcher.plan().sifted.is_empty()
    }

    #[inline(always)]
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
        let Selector { matcher, narrowing } = self.selector;
        if self.needs_change
            && narrowing.is_none()
            && let Some((info, change)) = matcher.plan().only_change
        {
            return matcher.is_shown(at, info, change);
        }
        std::hint::cold_path();
        // It gets a copy, so that the query itself need not lie in memory.
        admits(Matcher { ..*matcher }, narrowing.as_deref(), entity, at)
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

    /// The same for a query about changes, whose rows are quicker to record as masks.
    pub fn marked_changes(&self) -> Spans<'w> {
        if self.narrowing.is_some() {
            return self.marked_spans();
        }
        let masks = self.masks();
        self.matcher.mark_masks(&masks);
        masks.spans()
    }

    /// The matching rows, each once.
    #[inline]
    pub fn masks(&self) -> Masks<'w> {
        select_masks(self.matcher, self.narrowing.as_deref())
    }

    #[inline]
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
            None if self.narrowing.is_some() => self.count(&self.spans()),
            None => self.masks().iter().map(|word| word.rows.count_ones() as usize).sum(),
        }
    }

    /// Stops at the first match.
    pub fn is_empty(&self) -> bool {
        match self.whole_tables() {
            Some(tables) => tables.is_empty(),
            None if self.is_kept() => {
                self.matcher.state.selects_nothing(self.matcher.structure, &self.matcher)
            }
            None if self.narrowing.is_some() => self.spans().is_empty(),
            None => self.masks().is_empty(),
        }
    }
}

#[inline(never)]
fn select<'w>(matcher: Matcher<'w>, narrowing: Option<&Narrowing>) -> Spans<'w> {
    narrowing.map_or_else(|| matcher.spans(), |narrowing| narrowing.select(matcher))
}

#[inline(never)]
fn select_masks<'w>(matcher: Matcher<'w>, narrowing: Option<&Narrowing>) -> Masks<'w> {
    match narrowing.is_none() && !matcher.plan().tracked.is_empty() {
        true => matcher.select_changes(),
        false => select(matcher, narrowing).masks(matcher.structure),
    }
}

impl<'w> Matcher<'w> {
    /// The rows that meet the query's own terms, in its own order.
    pub fn spans(self) -> Spans<'w> {
        match self.state.whole_tables() {
            Some(tables) if !self.state.has_lookups() => tables,
            _ if self.plan().tracked.is_empty() => self.state.selection(self.structure, &self).spans(),
            _ => self.select_changes().spans(),
        }
    }
}
