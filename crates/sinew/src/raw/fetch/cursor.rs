//! Handing a query's rows out one at a time, for iterators.

use super::Invariant;
use super::data::QueryData;
use super::lease::{Lease, Scope};
use super::spans::{Span, Spans};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Gives each row of some checked spans once.
struct Rows<'w, D: QueryData> {
    scope: Scope<'w>,
    spans: Cow<'w, [Span]>,
    next_span: usize,
    /// Initialised whenever `rows` is not empty.
    fetch: MaybeUninit<D::Fetch<'w>>,
    rows: Range<usize>,
    data: Invariant<D>,
}

// SAFETY: it stands for references to components, which are `Send + Sync`.
unsafe impl<D: QueryData> Send for Rows<'_, D> {}
// SAFETY: `&Rows` gives nothing but a length.
unsafe impl<D: QueryData> Sync for Rows<'_, D> {}

impl<'w, D: QueryData> Rows<'w, D> {
    #[inline]
    fn new(lease: &Lease<'w, D>, spans: Spans<'w>) -> Self {
        lease.check(&spans);
        Rows {
            scope: lease.scope,
            spans: spans.list,
            next_span: 0,
            fetch: MaybeUninit::uninit(),
            rows: 0..0,
            data: PhantomData,
        }
    }

    #[inline]
    fn next(&mut self, mut enter: impl FnMut(&[Span])) -> Option<(D::Fetch<'w>, usize)> {
        loop {
            if let Some(row) = self.rows.next() {
                // SAFETY: `rows` was not empty.
                return Some((unsafe { self.fetch.assume_init() }, row));
            }
            let span = *self.spans.get(self.next_span)?;
            self.next_span += 1;
            enter(&[span]);
            // SAFETY: the span was checked for a lease of `D` with this scope.
            self.fetch.write(unsafe { self.scope.open::<D>(&self.scope.matched.records, span.table) });
            self.rows = span.rows(self.scope.structure);
        }
    }

    #[inline]
    fn fold<A>(
        self,
        mut state: A,
        enter: impl FnOnce(&[Span]),
        mut step: impl FnMut(A, D::Fetch<'w>, usize) -> A,
    ) -> A {
        let mut body =
            |state, fetch, rows: Range<usize>| rows.fold(state, |state, row| step(state, fetch, row));
        if !self.rows.is_empty() {
            // SAFETY: `rows` is not empty.
            state = body(state, unsafe { self.fetch.assume_init() }, self.rows);
        }
        let rest = &self.spans[self.next_span..];
        enter(rest);
        // SAFETY: the spans were checked for a lease of `D` with this scope.
        unsafe { self.scope.fold_spans::<D, A>(rest, state, body) }
    }

    fn len(&self) -> usize {
        let rest = self.spans[self.next_span..].iter().map(|span| span.rows(self.scope.structure).len());
        self.rows.len() + rest.sum::<usize>()
    }
}

/// Reads rows, while the lease is borrowed for `'q`.
pub(crate) struct Cursor<'w, 'q, D: QueryData>(Rows<'w, D>, PhantomData<&'q ()>);

/// Gives rows with the right to write. Its methods tell `enter` of each span before any of its rows.
pub(crate) struct CursorMut<'w, D: QueryData>(Rows<'w, D>);

impl<'w, D: QueryData> Lease<'w, D> {
    #[inline]
    pub fn cursor<'q>(&'q self, spans: Spans<'w>) -> Cursor<'w, 'q, D> {
        Cursor(Rows::new(self, spans), PhantomData)
    }

    #[inline]
    pub fn into_cursor(self, spans: Spans<'w>) -> CursorMut<'w, D> {
        CursorMut(Rows::new(&self, spans))
    }
}

impl<'w, 'q, D: QueryData> Cursor<'w, 'q, D> {
    #[inline]
    pub fn next(&mut self) -> Option<D::Shared<'w, 'q>> {
        // SAFETY: the lease has the right to the row, and is borrowed for `'q`.
        self.0.next(|_| {}).map(|(fetch, row)| unsafe { D::shared(fetch, row) })
    }

    #[inline]
    pub fn fold<A>(self, state: A, mut step: impl FnMut(A, D::Shared<'w, 'q>) -> A) -> A {
        // SAFETY: the lease has the right to the rows, and is borrowed for `'q`.
        self.0.fold(state, |_| {}, move |state, fetch, row| step(state, unsafe { D::shared(fetch, row) }))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl<'w, D: QueryData> CursorMut<'w, D> {
    #[inline]
    pub fn next(&mut self, enter: impl FnMut(&[Span])) -> Option<D::Item<'w>> {
        // SAFETY: the lease was used up for this cursor, and each row comes once.
        self.0.next(enter).map(|(fetch, row)| unsafe { D::item(fetch, row) })
    }

    #[inline]
    pub fn fold<A>(
        self,
        state: A,
        enter: impl FnOnce(&[Span]),
        mut step: impl FnMut(A, D::Item<'w>) -> A,
    ) -> A {
        // SAFETY: the lease was used up for this cursor, and each row comes once.
        self.0.fold(state, enter, move |state, fetch, row| step(state, unsafe { D::item(fetch, row) }))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
