//! The tuned loops: by entity or by chunk, on one thread or on several.

use super::select::Selector;
use super::{Query, QueryFilter};
use crate::pool::{map_tasks, run_tasks};
use crate::raw::{ChunkData, ListedTasks, QueryData, Spans, Tasks};
use std::marker::PhantomData;

/// A query's rows, cut into parts that threads can take. Only the field that its types call for is filled.
pub(crate) struct Parts<'q, D, F> {
    of_spans: Option<Tasks<'q, D>>,
    listed: Option<ListedTasks<'q, D>>,
    filter: PhantomData<fn() -> F>,
}

impl<'q, D: QueryData, F: QueryFilter> Parts<'q, D, F> {
    pub fn len(&self) -> usize {
        self.of_spans.as_ref().map_or(0, Tasks::len) + self.listed.as_ref().map_or(0, ListedTasks::len)
    }

    /// Panics if the part has been taken before.
    #[inline]
    fn fold<A>(&self, part: usize, state: A, step: impl FnMut(A, D::Item<'q>) -> A) -> A {
        if Query::<D, F>::IS_LISTED {
            self.listed.as_ref().expect("a selection").take(part).fold(state, step)
        } else {
            self.of_spans.as_ref().expect("spans").take(part).fold(state, step)
        }
    }

    #[inline]
    pub fn for_each(&self, part: usize, mut visit: impl FnMut(D::Item<'q>)) {
        self.fold(
            part,
            (),
            #[inline(always)]
            move |(), item| visit(item),
        );
    }
}

/// These loops run with the widest vector instructions that the CPU has, with the closure inlined.
///
/// The `par_` forms use the current rayon pool, and run on one thread without the `parallel` feature.
/// A hand-off costs some microseconds, so they pay on large or heavy loops.
impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Visits each matching entity.
    #[inline(always)]
    pub fn for_each<'q>(&'q mut self, mut visit: impl FnMut(D::Item<'q>)) {
        if Self::IS_LISTED {
            return self.lease.listed_part(&self.selector.marked_selection()).fold(
                (),
                #[inline(always)]
                move |(), item| visit(item),
            );
        }
        let matcher = self.selector.matcher;
        // Scattered changes are visited as they are decoded, which saves making a span of each.
        if F::NEEDS_CHANGE
            && !matcher.marks
            && self.selector.narrowing.is_none()
            && let Some((info, change)) = matcher.plan().only_change
        {
            let shown = move |table| matcher.shown(table, info, change);
            return self.lease.for_each_set(&matcher.tables_with_changes(&[]), shown, visit);
        }
        self.lease.part(&Self::marked_spans(&self.selector)).for_each(visit);
    }

    /// Visits runs of neighbouring rows as slices: whole tables, unless a filter goes by row.
    #[inline]
    pub fn for_each_chunk<'q>(&'q mut self, visit: impl FnMut(D::Chunk<'q>))
    where
        D: ChunkData,
    {
        if const { Self::IS_LISTED && !D::CONTIGUOUS } {
            return self.lease.listed_part(&self.selector.marked_selection()).for_each_chunk(visit);
        }
        self.lease.part(&Self::marked_spans(&self.selector)).for_each_chunk(visit);
    }

    #[inline(always)]
    fn marked_spans<'w>(selector: &Selector<'w>) -> Spans<'w> {
        if Self::IS_MASKED { selector.marked_changes() } else { selector.marked_spans() }
    }

    pub(crate) fn tasks(&mut self) -> Tasks<'_, D> {
        self.lease.tasks(&Self::marked_spans(&self.selector))
    }

    pub(crate) fn parts(&mut self) -> Parts<'_, D, F> {
        let (of_spans, listed) = match Self::IS_LISTED {
            true => (None, Some(self.lease.listed_tasks(self.selector.marked_selection()))),
            false => (Some(self.tasks()), None),
        };
        Parts { of_spans, listed, filter: PhantomData }
    }

    /// [`for_each`](Self::for_each) on several threads.
    pub fn par_for_each<'q>(&'q mut self, visit: impl Fn(D::Item<'q>) + Sync) {
        let parts = self.parts();
        run_tasks(parts.len(), &|at| parts.for_each(at, &visit));
    }

    /// [`for_each_chunk`](Self::for_each_chunk) on several threads, with large tables cut up.
    pub fn par_for_each_chunk<'q>(&'q mut self, visit: impl Fn(D::Chunk<'q>) + Sync)
    where
        D: ChunkData,
    {
        let tasks = self.tasks();
        run_tasks(tasks.len(), &|at| tasks.take(at).for_each_chunk(&visit));
    }

    /// Folds parts of the query on several threads, each from `identity()`, and combines the parts from
    /// left to right. The parts depend only on the rows, so even a sum of floats is the same on any
    /// number of threads.
    pub fn par_fold<'q, A: Send>(
        &'q mut self,
        identity: impl Fn() -> A + Sync,
        fold: impl Fn(A, D::Item<'q>) -> A + Sync,
        combine: impl FnMut(A, A) -> A,
    ) -> A {
        let parts = self.parts();
        let folded = map_tasks(parts.len(), &|at| parts.fold(at, identity(), &fold));
        folded.reduce(combine).unwrap_or_else(identity)
    }
}
