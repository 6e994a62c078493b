//! Links as users read them.
//!
//! A symmetric link has no direction, but is stored like any other, from the entity that made it. So snapshots,
//! checksums and saves need nothing new, and only reading differs: an entity's two lists are read as one.

use super::{End, Heads, Links, List, PooledLink};
use crate::raw::{EntityIndex, LinkId, Relation, Sequence};

/// An entity's links, each with the entity at its other end. In a symmetric relation those that it made come
/// first, and then those that others made to it.
pub(crate) struct Around<'a, Pool: ?Sized = [PooledLink]> {
    entity: EntityIndex,
    first: List<'a, Pool>,
    /// A link from the entity to itself is in both lists, and is skipped in this one.
    second: Option<List<'a, Pool>>,
}

impl Around<'_> {
    pub const EMPTY: Around<'static> = Around { entity: EntityIndex::NONE, first: List::EMPTY, second: None };
}

impl<'a, Pool: Sequence<PooledLink> + ?Sized> Around<'a, Pool> {
    #[inline]
    pub(super) fn new(
        entity: EntityIndex,
        heads: Option<&Heads>,
        pool: &'a Pool,
        end: End,
        is_symmetric: bool,
    ) -> Self {
        Around {
            entity,
            first: List::new(heads, pool, if is_symmetric { End::Source } else { end }),
            second: is_symmetric.then(|| List::new(heads, pool, End::Target)),
        }
    }
}

impl<Pool: Sequence<PooledLink> + ?Sized> Iterator for Around<'_, Pool> {
    type Item = (LinkId, EntityIndex);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.first.next().or_else(|| self.second.as_mut()?.find(|&(_, other)| other != self.entity))
    }

    #[inline]
    fn fold<A, S: FnMut(A, Self::Item) -> A>(self, state: A, mut step: S) -> A {
        let state = self.first.fold(state, &mut step);
        self.second.into_iter().flatten().filter(|&(_, other)| other != self.entity).fold(state, step)
    }
}

impl<Pool: Sequence<PooledLink> + ?Sized> DoubleEndedIterator for Around<'_, Pool> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let last = self.second.as_mut().and_then(|second| second.rfind(|&(_, other)| other != self.entity));
        last.or_else(|| self.first.next_back())
    }
}

impl Links {
    /// The links in which `entity` is this end, or in a symmetric relation either end.
    #[inline]
    pub fn around(&self, entity: EntityIndex, end: End) -> Around<'_> {
        Around::new(entity, self.heads.get(entity.index()), &self.pool[..], end, self.is_symmetric)
    }

    /// The same for a caller that knows the relation, and so pays nothing for symmetry unless it has it.
    #[inline]
    pub fn around_in<R: Relation>(&self, entity: EntityIndex, end: End) -> Around<'_> {
        Around::new(entity, self.heads.get(entity.index()), &self.pool[..], end, R::__SINEW_SYMMETRIC)
    }

    /// Whether [`around`](Self::around) would give a link.
    #[inline]
    pub fn is_end(&self, entity: EntityIndex, end: End) -> bool {
        if self.is_symmetric { self.involves(entity) } else { self.first(entity, end).is_some() }
    }

    /// The first of the entity's targets that [`around`](Self::around) would give.
    #[inline]
    pub fn first_target(&self, entity: EntityIndex) -> Option<EntityIndex> {
        let made_to_it = || self.first(entity, End::Target).map(|link| self.ends(link)[0]);
        self.target(entity).or_else(|| if self.is_symmetric { made_to_it() } else { None })
    }
}
