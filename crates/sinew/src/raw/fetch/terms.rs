//! The data terms that are types of the library's own: `Has`, `Up` and `Or`.

use super::data::{Ancestry, At, Cells, Describe, QueryData, ReadOnly, Use};
use super::values::Values;
use crate::ChildOf;
use crate::entity::Entity;
use crate::raw::{Component, EntityIndex, Hierarchy, for_tuples};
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

/// A query term that gives `&T` from the nearest ancestor that has it, never from the entity itself.
///
/// Each entity costs a walk up to that ancestor. The same system cannot also write `T`: for values that
/// flow down a tree, use [`Query::cascade`](crate::Query::cascade).
#[derive(Debug)]
pub struct Up<T, R = ChildOf>(PhantomData<fn() -> (T, R)>);

/// The components above the rows of one table.
pub struct Above<'a, T> {
    values: Values<'a, T>,
    ancestry: &'a dyn Ancestry,
    entities: &'a [EntityIndex],
}

impl<T> Clone for Above<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Above<'_, T> {}

impl<T: Component> Above<'_, T> {
    fn holder<R: Hierarchy>(self, row: usize) -> Option<Entity> {
        self.ancestry.holder_above(self.values.structure(), self.entities[row], R::type_index(), T::info())
    }
}

// SAFETY: it declares that it reads `T` on any entity, and touches only that.
unsafe impl<T: Component, R: Hierarchy> QueryData for Up<T, R> {
    type Item<'a> = &'a T;
    type Shared<'w, 'q> = &'w T;
    type Fetch<'a> = Above<'a, T>;
    const COLUMNS: usize = 1;

    fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
        terms.fetch(T::info(), Use::ReadAnywhere);
        Listener::above(R::info(), T::info())
    }

    #[inline]
    unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
        // SAFETY: a query with this term has the right to read `T` anywhere.
        let values = unsafe { Values::new(at.structure) };
        Above { values, ancestry: at.ancestry, entities: at.table().entities() }
    }

    #[inline]
    unsafe fn matches(above: Self::Fetch<'_>, row: usize) -> bool {
        above.holder::<R>(row).is_some()
    }

    #[inline]
    unsafe fn item<'a>(above: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
        above.holder::<R>(row).and_then(|holder| above.values.get(holder)).expect("a matching row")
    }

    #[inline]
    unsafe fn shared<'w, 'q>(fetch: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
        // SAFETY: it only reads.
        unsafe { Self::item(fetch, row) }
    }

    #[inline]
    unsafe fn mark(_: Self::Fetch<'_>, _: At<'_>, _: usize) {}
}

// SAFETY: it only reads.
unsafe impl<T: Component, R: Hierarchy> ReadOnly for Up<T, R> {}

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

            fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
                Listener::any(vec![$(terms.optional($ty::describe)),+])
            }

            #[inline]
            unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
                // SAFETY: `at` is at this term's entries of a current record.
                unsafe { <($($ty,)+)>::open(at) }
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
