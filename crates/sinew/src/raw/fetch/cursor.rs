//! Handing a query's rows out one at a time, for iterators.

use super::Invariant;
use super::data::QueryData;
use super::lease::{Lease, Scope};
use super::masks::Masks;
use super::selection::{GroupRows, GroupWalk, ListedRows, Selection, Sieve};
use super::spans::{Span, Spans};
use crate::raw::RowWord;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;

/// Is told of the rows that an iterator is about to hand out to be written.
pub(crate) trait RowMarker {
    fn enter_spans(&self, spans: &[Span]);
    /// Only the words at the front that share a table.
    fn enter_words(&self, words: &[RowWord]);
    fn enter_group(&self, group: GroupRows<'_>);
}

/// What a cursor owns.
enum Backing {
    Spans(#[expect(dead_code, reason = "it is read through the cursor's slice")] Vec<Span>),
    Masks(#[expect(dead_code, reason = "it is read through the cursor's slice")] Vec<RowWord>),
    Walk(GroupWalk),
}

#[derive(Clone, Copy, PartialEq)]
enum ListKind {
    Spans,
    Masks,
    Selection,
}

/// All that a cursor has to drop. Dropping it is so short that it is inlined even where a panic unwinds. Otherwise
/// the cursor's address would be passed on, and each turn of a loop would go through memory.
struct Owned(Option<ManuallyDrop<Box<Backing>>>);

impl Drop for Owned {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(backing: Box<Backing>) {
            drop(backing);
        }
        if let Some(backing) = self.0.take() {
            release(ManuallyDrop::into_inner(backing));
        }
    }
}

/// Gives each row of a checked list once.
struct Rows<'w, D: QueryData> {
    scope: Scope<'w>,
    /// The query's types decide this, so wherever the loop is inlined, the code for the other kinds goes away.
    kind: ListKind,
    owned: Owned,
    /// Borrowed from the query's state, or from `owned`.
    spans: *const [Span],
    /// Borrowed from `owned`.
    words: *const [RowWord],
    /// How many spans or words it has entered.
    entered: usize,
    /// That of the table of the last of those, if there is one.
    fetch: MaybeUninit<D::Fetch<'w>>,
    /// What is left of it: a run, or else the rows of `mask`, counted from the start of the empty run.
    rows: Range<usize>,
    mask: u64,
    listed: ListedRows<'w, D>,
    data: Invariant<D>,
}

// SAFETY: it stands for references to components, which are `Send + Sync`.
unsafe impl<D: QueryData> Send for Rows<'_, D> {}
// SAFETY: `&Rows` gives nothing but a length.
unsafe impl<D: QueryData> Sync for Rows<'_, D> {}

impl<'w, D: QueryData> Rows<'w, D> {
    #[inline(always)]
    fn of(scope: Scope<'w>, kind: ListKind, backing: Option<Box<Backing>>, spans: *const [Span]) -> Self {
        Rows {
            scope,
            kind,
            owned: Owned(backing.map(ManuallyDrop::new)),
            spans,
            words: &[],
            entered: 0,
            fetch: MaybeUninit::uninit(),
            rows: 0..0,
            mask: 0,
            listed: ListedRows::new(),
            data: PhantomData,
        }
    }

    #[inline(always)]
    fn new(lease: &Lease<'w, D>, spans: Spans<'w>) -> Self {
        lease.check(&spans);
        let slice: *const [Span] = &*spans.list;
        let backing = match spans.list {
            Cow::Borrowed(_) => None,
            Cow::Owned(list) => Some(Box::new(Backing::Spans(list))),
        };
        Rows::of(lease.scope, ListKind::Spans, backing, slice)
    }

    #[inline(always)]
    fn masked(lease: &Lease<'w, D>, masks: Masks<'w>) -> Self {
        lease.check_masks(&masks);
        let words: *const [RowWord] = &*masks.list;
        let backing = (!masks.is_empty()).then(|| Box::new(Backing::Masks(masks.list)));
        Rows { words, ..Rows::of(lease.scope, ListKind::Masks, backing, &[]) }
    }

    #[inline(always)]
    fn listed(lease: &Lease<'w, D>, given: Option<Selection<'w>>, sieve: impl Sieve) -> Self {
        let walk = GroupWalk::new(&{ lease.scope }, D::LOOKUPS, given, &sieve);
        Rows::of(lease.scope, ListKind::Selection, Some(Box::new(Backing::Walk(walk))), &[])
    }

    /// The spans that it has yet to enter.
    #[inline]
    fn rest(&self) -> &[Span] {
        // SAFETY: they are the state's, which is borrowed for `'w`, or in a list that `owned` keeps and never touches.
        unsafe { &*self.spans }.get(self.entered..).unwrap_or_default()
    }

    #[inline]
    fn words(&self) -> &[RowWord] {
        // SAFETY: there are none, or they are in a list that `owned` keeps and never touches.
        unsafe { &*self.words }
    }

    #[inline(always)]
    fn next_masked(
        &mut self,
        marker: &(impl RowMarker + Copy),
        marks: bool,
    ) -> Option<(D::Fetch<'w>, usize)> {
        let row = loop {
            if let Some(row) = self.rows.next() {
                break row;
            }
            if self.mask != 0 {
                let bit = self.mask.trailing_zeros() as usize;
                self.mask &= self.mask - 1;
                break self.rows.end + bit;
            }
            let (before, rest) = self.words().split_at_checked(self.entered)?;
            let word = *rest.first()?;
            if before.last().is_none_or(|last| last.table != word.table) {
                if marks {
                    { *marker }.enter_words(rest);
                }
                // SAFETY: the word was checked for a lease of `D` with this scope.
                self.fetch.write(unsafe { self.scope.open::<D>(&self.scope.matched.records, word.table) });
            }
            self.entered += 1;
            // A step along a run does not wait for the one before, as a step along a mask does.
            let run = if word.rows & word.rows.wrapping_add(1) == 0 { word.rows.trailing_ones() } else { 0 };
            self.rows = word.base()..word.base() + run as usize;
            self.mask = if run == 0 { word.rows } else { 0 };
        };
        // SAFETY: a word has been entered.
        Some((unsafe { self.fetch.assume_init() }, row))
    }

    #[inline(always)]
    fn next_listed(
        &mut self,
        sieve: &(impl Sieve + RowMarker + Copy),
        marks: bool,
    ) -> Option<(D::Fetch<'w>, usize)> {
        if self.listed.is_empty() {
            std::hint::cold_path();
            let Backing::Walk(walk) = &mut ***self.owned.0.as_mut()? else { return None };
            // SAFETY: the walk was made for this scope, which is that of a lease of `D`.
            unsafe { self.listed.enter_next(walk, self.scope, *sieve, marks)? };
        }
        // SAFETY: a group is never empty, and the walk has not been touched since it was entered.
        Some(unsafe { self.listed.next() })
    }

    /// The sieve is copied only where it is used. A copy for each call would be made on each turn of a loop.
    #[inline(always)]
    fn next(
        &mut self,
        sieve: &(impl Sieve + RowMarker + Copy),
        marks: bool,
    ) -> Option<(D::Fetch<'w>, usize)> {
        match self.kind {
            ListKind::Spans => {}
            ListKind::Masks => return self.next_masked(sieve, marks),
            ListKind::Selection => return self.next_listed(sieve, marks),
        }
        while self.rows.is_empty() {
            // The compiler would take this inner loop for the hot one, and lay the caller's out badly.
            std::hint::cold_path();
            let span = *self.rest().first()?;
            self.entered += 1;
            if marks {
                { *sieve }.enter_spans(&[span]);
            }
            // SAFETY: the span was checked for a lease of `D` with this scope.
            self.fetch.write(unsafe { self.scope.open::<D>(&self.scope.matched.records, span.table) });
            self.rows = span.rows(self.scope.structure);
        }
        self.rows.start += 1;
        // SAFETY: `rows` was not empty.
        Some((unsafe { self.fetch.assume_init() }, self.rows.start - 1))
    }

    #[inline(always)]
    fn fold<A>(
        mut self,
        mut state: A,
        sieve: impl Sieve + RowMarker + Copy,
        marks: bool,
        mut step: impl FnMut(A, D::Fetch<'w>, usize) -> A,
    ) -> A {
        if self.kind != ListKind::Spans {
            while let Some((fetch, row)) = self.next(&sieve, marks) {
                state = step(state, fetch, row);
            }
            return state;
        }
        let mut body =
            |state, fetch, rows: Range<usize>| rows.fold(state, |state, row| step(state, fetch, row));
        if !self.rows.is_empty() {
            // SAFETY: `rows` is not empty.
            state = body(state, unsafe { self.fetch.assume_init() }, self.rows.clone());
        }
        if marks {
            sieve.enter_spans(self.rest());
        }
        // SAFETY: the spans were checked for a lease of `D` with this scope.
        unsafe { self.scope.fold_spans::<D, A>(self.rest(), state, body) }
    }

    #[inline(always)]
    fn len(&self, sieve: impl Sieve) -> usize {
        if let Some(Backing::Walk(walk)) = self.owned.0.as_ref().map(|backing| &***backing) {
            return self.listed.len() + walk.len(&{ self.scope }, &sieve);
        }
        if self.kind == ListKind::Masks {
            let masks = self.words()[self.entered..].iter().map(|word| word.rows).chain([self.mask]);
            return self.rows.len() + masks.map(|mask| mask.count_ones() as usize).sum::<usize>();
        }
        let structure = self.scope.structure;
        self.rows.len() + self.rest().iter().map(|span| span.rows(structure).len()).sum::<usize>()
    }
}

/// Reads rows, while the lease is borrowed for `'q`.
pub(crate) struct Cursor<'w, 'q, D: QueryData>(Rows<'w, D>, PhantomData<&'q ()>);

/// Gives rows with the right to write. Its methods tell the marker of rows before they hand them out.
pub(crate) struct CursorMut<'w, D: QueryData>(Rows<'w, D>);

impl<'w, D: QueryData> Lease<'w, D> {
    #[inline(always)]
    pub fn cursor<'q>(&'q self, spans: Spans<'w>) -> Cursor<'w, 'q, D> {
        Cursor(Rows::new(self, spans), PhantomData)
    }

    #[inline(always)]
    pub fn into_cursor(self, spans: Spans<'w>) -> CursorMut<'w, D> {
        CursorMut(Rows::new(&self, spans))
    }

    #[inline(always)]
    pub fn masked_cursor<'q>(&'q self, masks: Masks<'w>) -> Cursor<'w, 'q, D> {
        Cursor(Rows::masked(self, masks), PhantomData)
    }

    #[inline(always)]
    pub fn into_masked_cursor(self, masks: Masks<'w>) -> CursorMut<'w, D> {
        CursorMut(Rows::masked(&self, masks))
    }

    /// Over the given selection, or else over the query's own, which is made only as far as it is needed.
    #[inline(always)]
    pub fn listed_cursor<'q>(&'q self, given: Option<Selection<'w>>, sieve: impl Sieve) -> Cursor<'w, 'q, D> {
        Cursor(Rows::listed(self, given, sieve), PhantomData)
    }

    #[inline(always)]
    pub fn into_listed_cursor(self, given: Option<Selection<'w>>, sieve: impl Sieve) -> CursorMut<'w, D> {
        CursorMut(Rows::listed(&self, given, sieve))
    }
}

impl<'w, 'q, D: QueryData> Cursor<'w, 'q, D> {
    #[inline(always)]
    pub fn next(&mut self, sieve: &(impl Sieve + RowMarker + Copy)) -> Option<D::Shared<'w, 'q>> {
        let (fetch, row) = self.0.next(sieve, false)?;
        // SAFETY: the lease has the right to the row, and is borrowed for `'q`.
        Some(unsafe { D::shared(fetch, row) })
    }

    #[inline(always)]
    pub fn fold<A>(
        self,
        state: A,
        sieve: impl Sieve + RowMarker + Copy,
        mut step: impl FnMut(A, D::Shared<'w, 'q>) -> A,
    ) -> A {
        // SAFETY: the lease has the right to the rows, and is borrowed for `'q`.
        self.0
            .fold(state, sieve, false, move |state, fetch, row| step(state, unsafe { D::shared(fetch, row) }))
    }

    #[inline]
    pub fn len(&self, sieve: impl Sieve) -> usize {
        self.0.len(sieve)
    }
}

impl<'w, D: QueryData> CursorMut<'w, D> {
    #[inline(always)]
    pub fn next(&mut self, sieve: &(impl Sieve + RowMarker + Copy)) -> Option<D::Item<'w>> {
        let (fetch, row) = self.0.next(sieve, true)?;
        // SAFETY: the lease was used up for this cursor, and each row comes once.
        Some(unsafe { D::item(fetch, row) })
    }

    #[inline(always)]
    pub fn fold<A>(
        self,
        state: A,
        sieve: impl Sieve + RowMarker + Copy,
        mut step: impl FnMut(A, D::Item<'w>) -> A,
    ) -> A {
        // SAFETY: the lease was used up for this cursor, and each row comes once.
        self.0.fold(state, sieve, true, move |state, fetch, row| step(state, unsafe { D::item(fetch, row) }))
    }

    #[inline]
    pub fn len(&self, sieve: impl Sieve) -> usize {
        self.0.len(sieve)
    }
}
