//! Queries as iterators.

use super::matcher::Matcher;
use super::select::Selector;
use super::{Query, QueryFilter};
use crate::raw::{Cursor, CursorMut, Lease, QueryData};
use std::fmt;
use std::iter::FusedIterator;

/// Reads a query's entities. Made by [`Query::iter`].
#[must_use = "iterators are lazy"]
pub struct Iter<'w, 'q, D: QueryData>(Cursor<'w, 'q, D>, Matcher<'w>);

/// Gives a query's entities with the right to write. Made by [`Query::iter_mut`].
#[must_use = "iterators are lazy"]
pub struct IterMut<'q, D: QueryData>(CursorMut<'q, D>, Matcher<'q>);

impl<'w, 'q, D: QueryData> Iterator for Iter<'w, 'q, D> {
    type Item = D::Shared<'w, 'q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next(&self.1)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.0.len(self.1);
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.0.len(self.1)
    }

    #[inline(always)]
    fn fold<A, S: FnMut(A, Self::Item) -> A>(self, state: A, step: S) -> A {
        self.0.fold(state, self.1, step)
    }
}

/// Rows count as written a stretch of one table at a time, as the loop enters it.
impl<'q, D: QueryData> Iterator for IterMut<'q, D> {
    type Item = D::Item<'q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next(&self.1)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.0.len(self.1);
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.0.len(self.1)
    }

    #[inline(always)]
    fn fold<A, S: FnMut(A, Self::Item) -> A>(self, state: A, step: S) -> A {
        self.0.fold(state, self.1, step)
    }
}

impl<D: QueryData> ExactSizeIterator for Iter<'_, '_, D> {}
impl<D: QueryData> ExactSizeIterator for IterMut<'_, D> {}
impl<D: QueryData> FusedIterator for Iter<'_, '_, D> {}
impl<D: QueryData> FusedIterator for IterMut<'_, D> {}

impl<D: QueryData> fmt::Debug for Iter<'_, '_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("len", &self.0.len(self.1)).finish_non_exhaustive()
    }
}

impl<D: QueryData> fmt::Debug for IterMut<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IterMut").field("len", &self.0.len(self.1)).finish_non_exhaustive()
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Reads each matching entity. `for item in &query` does the same.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, '_, D> {
        let matcher = self.selector.matcher;
        match Self::IS_LISTED {
            true => Iter(self.lease.listed_cursor(self.selector.unkept_selection(), matcher), matcher),
            false if Self::IS_MASKED => Iter(self.lease.masked_cursor(self.selector.masks()), matcher),
            false => Iter(self.lease.cursor(self.selector.spans()), matcher),
        }
    }

    /// Gives each matching entity with the right to write. `for item in &mut query` does the same.
    /// For arithmetic on many rows, [`for_each`](Self::for_each) is several times faster.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> IterMut<'_, D> {
        Self::iter_mut_of(self.lease.reborrow(), &self.selector)
    }

    #[inline(always)]
    fn iter_mut_of<'q>(lease: Lease<'q, D>, selector: &Selector<'q>) -> IterMut<'q, D> {
        let matcher = selector.matcher;
        match Self::IS_LISTED {
            true => IterMut(lease.into_listed_cursor(selector.unkept_selection(), matcher), matcher),
            false if Self::IS_MASKED => IterMut(lease.into_masked_cursor(selector.masks()), matcher),
            false => IterMut(lease.into_cursor(selector.spans()), matcher),
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = IterMut<'w, D>;

    #[inline(always)]
    fn into_iter(self) -> IterMut<'w, D> {
        Self::iter_mut_of(self.lease, &self.selector)
    }
}

impl<'w, 'q, D: QueryData, F: QueryFilter> IntoIterator for &'q Query<'w, D, F> {
    type Item = D::Shared<'w, 'q>;
    type IntoIter = Iter<'w, 'q, D>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'w, 'q, D> {
        self.iter()
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q mut Query<'_, D, F> {
    type Item = D::Item<'q>;
    type IntoIter = IterMut<'q, D>;

    #[inline(always)]
    fn into_iter(self) -> IterMut<'q, D> {
        self.iter_mut()
    }
}
