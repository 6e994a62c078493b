//! The world's calls for making queries, and the cache behind them.
//!
//! Finding a query's tables costs a look at each of them, which is too much for every call. So the world keeps each
//! query's state under its types, and only brings it up to date.

use super::{Join, JoinRows, Plan, Query, QueryFilter, state_of};
use crate::entity::Entity;
use crate::raw::{Interest, QueryCache, QueryData, QueryState, ReadOnly, ReaderId, Rights, Structure};
use crate::relation::LinkStore;
use crate::types::Hidden;
use crate::world::World;
use smallvec::SmallVec;
use std::any::TypeId;

/// The queries that were made straight on a world, by their types and the hidden entities that they may at most see.
/// Systems keep their own.
#[derive(Default)]
pub(crate) struct Queries(QueryCache<(TypeId, Option<Hidden>), Plan>);

impl Queries {
    #[inline]
    pub(super) fn state<'w, D: QueryData, F: QueryFilter>(
        &'w self,
        structure: &'w Structure,
        at_most: Option<Hidden>,
    ) -> &'w QueryState<Plan> {
        // Lifetimes are left out: in a system's `Query<&T>`, the borrow is not `'static`.
        self.0.get((typeid::of::<(D, F)>(), at_most), |(_, at_most)| state_of::<D, F>(at_most), structure)
    }

    #[inline(always)]
    fn open<'w, D: QueryData, F: QueryFilter>(
        &'w self,
        rights: Rights<'w, D>,
        links: &'w LinkStore,
        reader: ReaderId,
    ) -> Query<'w, D, F> {
        let state = self.state::<D, F>(rights.structure(), None);
        Query::new(rights, state, links, self, reader, false)
    }

    /// Each as it was typed, sorted.
    pub fn texts(&self) -> Vec<String> {
        let mut texts = self.0.map_plans(|plan| format!("Query{}", plan.text));
        texts.sort_unstable();
        texts
    }
}

impl World {
    /// A query that reads. It is cached, so asking again costs a few loads.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// let world = World::from_iter([Gold(2), Gold(3)]);
    /// assert_eq!(world.query::<&Gold>().iter().map(|gold| gold.0).sum::<u32>(), 5);
    /// ```
    #[inline(always)]
    pub fn query<D: ReadOnly>(&self) -> Query<'_, D> {
        self.queries.open(Rights::reading(&self.storage), &self.links, ReaderId::NOBODY)
    }

    /// A query that may write.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::from_iter([Gold(2)]);
    /// world.query_mut::<&mut Gold>().for_each(|gold| gold.0 *= 2);
    /// assert_eq!(world.query::<&Gold>().single()?.0, 4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If `D` borrows a component mutably and a second time.
    #[inline(always)]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        self.queries.open(Rights::writing(&mut self.storage), &self.links, ReaderId::NOBODY)
    }

    /// Reads several components of one entity, or gives `None` if a query of `D` would not match it.
    /// For many entities, make one query and use [`Query::get`].
    #[inline]
    pub fn query_one<D: ReadOnly>(&self, entity: Entity) -> Option<D::Item<'_>> {
        self.query::<D>().into_one(entity)
    }

    /// Like [`query_one`](Self::query_one), with the right to write, as in
    /// `world.query_one_mut::<(&mut Position, &Velocity)>(ball)`.
    ///
    /// # Panics
    /// If `D` borrows a component mutably and a second time.
    #[inline]
    pub fn query_one_mut<D: QueryData>(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        self.query_mut::<D>().into_one(entity)
    }

    /// Each way to give the [`Join`]'s variables an entity so that all its terms hold.
    ///
    /// It is planned on each call, from the world's counts. It then costs the entities of its most selective term
    /// and the links that it follows from those. Variables that no link ties together multiply.
    pub fn join<'w, const N: usize>(&'w self, join: &'w Join<N>) -> JoinRows<'w, N> {
        self.directory().join(join)
    }

    /// A query that is shown what has changed since this reader last looked.
    pub(crate) fn query_as<D: QueryData, F: QueryFilter>(&mut self, reader: ReaderId) -> Query<'_, D, F> {
        let tracked =
            SmallVec::<[_; 4]>::from_slice(&self.queries.state::<D, F>(&self.storage, None).plan().tracked);
        tracked.into_iter().for_each(|(info, change)| self.show_changes(Interest { info, reader, change }));
        self.queries.open(Rights::writing(&mut self.storage), &self.links, reader)
    }
}
