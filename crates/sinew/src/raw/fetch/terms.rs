//! The data terms that ask which components an entity has: `Has` and `Or`.

use super::data::{At, Cells, Describe, QueryData, ReadOnly, Use};
use super::selection::Answer;
use crate::raw::{Component, EntityIndex, for_tuples};
use std::marker::PhantomData;

/// A query term that gives whether the entity has the component, without borrowing it.
#[derive(Debug)]
pub struct Has<T>(PhantomData<fn() -> T>);

// SAFETY: it reads no value.
unsafe impl<T: Component> QueryData for Has<T> {
    type Item<'a> = bool;
    type Shared<'w, 'q> = bool;
    type Fetch<'a> = Cells<'a, T>;
    const COLUMNS: usize = 1;
    const LOOKUPS: usize = T::SPARSE as usize;

    fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
        terms.fetch(T::info(), Use::Presence);
        Listener::all(Vec::new())
    }

    #[inline]
    unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
        // SAFETY: `at` is at this term's entries of a current record.
        unsafe { Cells::open(at) }
    }

    #[inline]
    unsafe fn with_found<'a>(cells: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
        // SAFETY: `found` is at this term's answers.
        unsafe { cells.with_found(found) }
    }

    #[inline]
    unsafe fn look_up<'a>(cells: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
        cells.look_up(entity)
    }

    #[inline]
    unsafe fn matches(_: Self::Fetch<'_>, _: usize) -> bool {
        true
    }

    #[inline]
    unsafe fn item<'a>(cells: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
        cells.has(row)
    }

    #[inline]
    unsafe fn shared<'w, 'q>(cells: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
        cells.has(row)
    }

    #[inline]
    unsafe fn mark(_: Self::Fetch<'_>, _: At<'_>, _: usize) {}
}

// SAFETY: it writes nothing.
unsafe impl<T: Component> ReadOnly for Has<T> {}

/// Entities that match at least one of a tuple of filters, or of up to 8 data terms.
#[derive(Debug)]
pub struct Or<T>(PhantomData<fn() -> T>);

macro_rules! or_data {
    () => {};
    ($($ty:ident $var:ident)+) => {
        // SAFETY: it is a tuple of options, which matches fewer entities.
        unsafe impl<$($ty: QueryData),+> QueryData for Or<($($ty,)+)> {
            type Item<'a> = ($(Option<$ty::Item<'a>>,)+);
            type Shared<'w, 'q> = ($(Option<$ty::Shared<'w, 'q>>,)+);
            type Fetch<'a> = ($($ty::Fetch<'a>,)+);
            const COLUMNS: usize = 0 $(+ $ty::COLUMNS)+;
            const LOOKUPS: usize = 0 $(+ $ty::LOOKUPS)+;

            fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
                Listener::any(vec![$(terms.optional($ty::describe)),+])
            }

            #[inline]
            unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
                // SAFETY: `at` is at this term's entries of a current record.
                unsafe { <($($ty,)+)>::open(at) }
            }

            #[inline]
            unsafe fn with_found<'a>(fetch: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
                // SAFETY: `found` is at this term's answers.
                unsafe { <($($ty,)+)>::with_found(fetch, found) }
            }

            #[inline]
            unsafe fn look_up<'a>(fetch: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
                // SAFETY: the entity is alive, and in the table.
                unsafe { <($($ty,)+)>::look_up(fetch, entity) }
            }

            #[inline]
            unsafe fn matches(($($var,)+): Self::Fetch<'_>, row: usize) -> bool {
                // SAFETY: the row is in the table.
                unsafe { $($ty::matches($var, row))||+ }
            }

            #[inline]
            unsafe fn item<'a>(fetch: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
                // SAFETY: the caller has the right to the row, and gives it out once.
                unsafe { <($(Option<$ty>,)+)>::item(fetch, row) }
            }

            #[inline]
            unsafe fn shared<'w, 'q>(fetch: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
                // SAFETY: the row is in the table, and nobody writes it for `'q`.
                unsafe { <($(Option<$ty>,)+)>::shared(fetch, row) }
            }

            #[inline]
            unsafe fn mark(fetch: Self::Fetch<'_>, at: At<'_>, row: usize) {
                // SAFETY: the caller has the right to the row.
                unsafe { <($(Option<$ty>,)+)>::mark(fetch, at, row) }
            }
        }

        // SAFETY: every element only reads.
        unsafe impl<$($ty: ReadOnly),+> ReadOnly for Or<($($ty,)+)> {}
    };
}
for_tuples!(or_data, up to 8);
