//! The data terms that read a component of an ancestor: `Up` and `Nearest`.
//!
//! A loop gets each value's place from its selection or its cascade's steps, which have climbed once for all. A look-up of
//! one entity climbs here, and so does each item of a pair.

use super::data::{Ancestry, At, Describe, QueryData, ReadOnly};
use super::selection::{Answer, Climb};
use super::values::Values;
use crate::ChildOf;
use crate::raw::{Component, EntityIndex, Hierarchy, SparseSet};
use std::marker::PhantomData;

/// A query term that gives `&T` from the nearest ancestor that has it, never from the entity itself.
///
/// A loop takes time linear in the entities, at any depth, and climbs again only after entities or links have
/// changed. A look-up, or a loop over pairs, climbs for each item. The same system cannot also write `T`:
/// for values that flow down a tree, use
/// [`Query::cascade`](crate::Query::cascade).
#[derive(Debug)]
pub struct Up<T, R = ChildOf>(PhantomData<fn() -> (T, R)>);

/// A query term that gives the entity's own `&T`, or else that of its nearest ancestor that has one.
///
/// Along [`IsA`](crate::IsA), instances share a `no_inherit` component of their prefab until they get their own.
/// It costs about as much as [`Up`], and likewise the same system cannot also write `T`.
///
/// ```
/// use sinew::Nearest;
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// #[component(no_inherit)]
/// struct Sprite(char);
///
/// let mut world = World::new();
/// let rat = world.spawn_prefab(Sprite('r'));
/// let (common, king) = (world.instantiate(rat)?, world.instantiate(rat)?);
/// world.insert(king, Sprite('R'))?;
///
/// let sprites = world.query::<Nearest<Sprite, IsA>>();
/// assert_eq!([common, king].map(|rat| sprites.get(rat).unwrap().0), ['r', 'R']);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Nearest<T, R = ChildOf>(PhantomData<fn() -> (T, R)>);

/// The components above the rows of one table.
pub struct Above<'a, T> {
    values: Values<'a, T>,
    ancestry: &'a dyn Ancestry,
    entities: &'a [EntityIndex],
    /// For a sparse component, row 0 of its set.
    sparse_data: *mut T,
    /// The answer for the one row that this is used for, if it is known.
    found: Option<Answer>,
}

impl<T> Clone for Above<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Above<'_, T> {}

impl<'a, T: Component> Above<'a, T> {
    #[inline]
    fn climb<R: Hierarchy>(self, entity: EntityIndex, with_self: bool) -> Answer {
        let structure = self.values.structure();
        let (slots, parents) = (structure.slots().all(), self.ancestry.parents(R::type_index()));
        let mut next = if with_self { entity } else { parents.value(entity.index()) };
        while let Some(slot) = slots.get(next.index()) {
            if let Some((value, _, row)) = structure.find::<T>(next.with_generation(slot.generation)) {
                return if T::SPARSE { Answer::in_set(row) } else { Answer(value.cast()) };
            }
            next = parents.value(next.index());
        }
        Answer::NOTHING
    }

    /// Out of line, so that a loop which has its answers stays small.
    #[inline(never)]
    fn climb_from_row<R: Hierarchy>(self, row: usize, with_self: bool) -> Answer {
        self.climb::<R>(self.entities[row], with_self)
    }

    #[inline(always)]
    fn value<R: Hierarchy>(self, row: usize, with_self: bool) -> Option<&'a T> {
        let found = match self.found {
            Some(found) => found,
            None => self.climb_from_row::<R>(row, with_self),
        };
        let value = if T::SPARSE { self.sparse_data.wrapping_add(found.position()?) } else { found.0.cast() };
        // SAFETY: an answer is nothing or a live `T`, and `values` is the right to read any.
        unsafe { value.as_ref() }
    }
}

macro_rules! climbing_term {
    ($term:ident, $with_self:literal) => {
        // SAFETY: it declares that it reads `T` on any entity, and touches only that.
        unsafe impl<T: Component, R: Hierarchy> QueryData for $term<T, R> {
            type Item<'a> = &'a T;
            type Shared<'w, 'q> = &'w T;
            type Fetch<'a> = Above<'a, T>;
            const COLUMNS: usize = 1;
            const LOOKUPS: usize = 1;

            fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
                terms.fetch_above(T::info(), Climb { relation: R::info(), with_self: $with_self })
            }

            #[inline]
            unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
                let set = T::SPARSE.then(|| at.structure.sparse_set(T::type_index())).flatten();
                Above {
                    // SAFETY: a query with this term has the right to read `T` anywhere.
                    values: unsafe { Values::new(at.structure) },
                    ancestry: at.ancestry,
                    entities: at.table().entities(),
                    sparse_data: set.map_or(std::ptr::null_mut(), SparseSet::data),
                    found: None,
                }
            }

            #[inline]
            unsafe fn with_found<'a>(above: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
                // SAFETY: `found` is at this term's answer.
                Above { found: Some(unsafe { found.read() }), ..above }
            }

            #[inline]
            unsafe fn look_up<'a>(above: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
                Above { found: Some(above.climb::<R>(entity, $with_self)), ..above }
            }

            #[inline]
            unsafe fn matches(above: Self::Fetch<'_>, row: usize) -> bool {
                above.value::<R>(row, $with_self).is_some()
            }

            #[inline]
            unsafe fn item<'a>(above: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
                above.value::<R>(row, $with_self).expect("a matching row")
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
        unsafe impl<T: Component, R: Hierarchy> ReadOnly for $term<T, R> {}
    };
}
climbing_term!(Up, false);
climbing_term!(Nearest, true);
