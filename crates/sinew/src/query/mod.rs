//! Queries: the entities that have some components, and those components.
//!
//! A query should cost no more than a loop over slices, and still be able to ask about changes, links and sparse
//! components. So the work is in two halves. Untyped code, compiled once, decides *which rows* match and lists
//! them. Then a typed loop in `raw` walks that list and asks nothing.
//!
//! | File | Job |
//! |---|---|
//! | `expr` | the one expression behind typed filters, text queries and observers |
//! | `filters`, `plan` | from a query's types to its expression |
//! | `matcher`, `select`, `sieve`, `changes`, `narrow` | which rows match |
//! | `iter`, `loops`, `cascade`, `links` | the ways to visit them |
//! | `marks` | recording the rows that a loop may write |
//! | `dynamic` | a query that is built at run time |
//! | `explain` | why one does not match |
//! | `join` | several entities at once |

mod cascade;
mod changes;
#[cfg(feature = "serde")]
mod dynamic;
mod explain;
mod expr;
mod filters;
mod iter;
pub(crate) mod join;
mod links;
mod loops;
mod marks;
mod matcher;
mod narrow;
mod plan;
mod select;
mod sieve;
mod world;

#[cfg(feature = "serde")]
pub use dynamic::{DynamicChunk, DynamicQuery, DynamicRows};
pub use explain::Mismatch;
pub(crate) use explain::{Verdict, Wording};
pub(crate) use expr::{Candidates, Expr, Term};
pub use filters::{Added, Allow, Changed, Not, QueryFilter, Related, StaticFilter, With, Without};
pub use iter::{Iter, IterMut};
pub use join::{Join, JoinRows, JoinTerm, Variable};
pub(crate) use matcher::passes;
pub(crate) use plan::{Plan, filter_of, state_of};
pub(crate) use world::Queries;

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Lease, QueryData, QueryState, ReadOnly, ReaderId, Rights, Spans};
use crate::relation::LinkStore;
#[cfg(doc)]
use crate::world::World;
use matcher::Matcher;
use select::{Admission, Selector};
use std::fmt;
use std::marker::PhantomData;

/// The entities that match the data `D` and the filter `F`. Take one as a system's parameter, or make
/// one with [`World::query`] or [`World::query_mut`].
///
/// [`QueryData`] and [`QueryFilter`] list the terms. Prefabs and disabled entities match only if a term
/// names their tag. The order of iteration depends only on the operations applied to the world.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
/// #[derive(Component)]
/// struct Undead;
///
/// let mut world = World::new();
/// let (hero, _) = (world.spawn(Health(5)), world.spawn((Health(5), Undead)));
/// let mut living = world.query_mut::<&mut Health>().filter::<Without<Undead>>();
/// living.for_each(|health| health.0 += 1);
/// assert_eq!((living.len(), living.get(hero).unwrap().0), (1, 6));
/// ```
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    lease: Lease<'w, D>,
    selector: Selector<'w>,
    /// Where a query with a further filter finds its state.
    queries: &'w Queries,
    /// Whether a further filter must never bring in hidden entities: others may be using the rest of the world, or
    /// the query has been sorted.
    is_confined: bool,
    /// Invariant, so that `F` stays the type that the plan was made for.
    filter: PhantomData<fn(F) -> F>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Whether its loops go over a selection. Each query is compiled only for its own kind of list.
    const IS_LISTED: bool = (D::LOOKUPS > 0 || F::GOES_BY_ENTITY) && !F::NEEDS_CHANGE;
    /// Whether it asks about changes instead, so that its rows come as masks.
    const IS_MASKED: bool = !Self::IS_LISTED && !F::GOES_BY_TABLE;

    /// `state` was planned for `D` and `F`.
    #[inline(always)]
    pub(crate) fn new(
        rights: Rights<'w, D>,
        state: &'w QueryState<Plan>,
        links: &'w LinkStore,
        queries: &'w Queries,
        reader: ReaderId,
        is_confined: bool,
    ) -> Self {
        let mut matcher = Matcher::new(rights.structure(), links, state, reader);
        matcher.shares_tables = rights.shares_tables();
        Query {
            lease: rights.lease(state, links, matcher.writer()),
            selector: Selector { matcher, narrowing: None },
            queries,
            is_confined,
            filter: PhantomData,
        }
    }

    /// Adds a filter. On a system's query or a sorted one, it never brings in hidden entities.
    #[inline]
    pub fn filter<G: StaticFilter>(self) -> Query<'w, D, (F, G)> {
        let Query { lease, selector: Selector { matcher, narrowing }, queries, is_confined, .. } = self;
        let state =
            queries.state::<D, (F, G)>(matcher.structure, is_confined.then_some(matcher.plan().allowed));
        let mut query =
            Query::new(lease.into_rights(), state, matcher.links, queries, matcher.reader, is_confined);
        if let Some(narrowing) = narrowing {
            *query.narrowing() = *narrowing;
        }
        query
    }

    /// The same query for a shorter time, to narrow it and still have the original afterwards.
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        Query {
            lease: self.lease.reborrow(),
            selector: self.selector.clone(),
            queries: self.queries,
            is_confined: self.is_confined,
            filter: PhantomData,
        }
    }

    /// How many entities match. It costs the tables, or for a filter that goes by row, a scan.
    pub fn len(&self) -> usize {
        self.selector.len()
    }

    /// Whether no entity matches.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.selector.is_empty()
    }

    /// False if no entity matches; true if one may.
    #[inline]
    pub(crate) fn has_tables(&self) -> bool {
        !self.selector.matcher.state.tables().is_empty()
    }

    #[inline(always)]
    fn admission<'a>(selector: &'a Selector<'w>) -> Admission<'a, 'w> {
        let goes_by_table = D::LOOKUPS == 0 && F::GOES_BY_TABLE;
        Admission { selector, goes_by_table, goes_by_entity: Self::IS_LISTED, needs_change: F::NEEDS_CHANGE }
    }

    /// Whether the entity matches.
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        self.lease.contains(entity, &Self::admission(&self.selector))
    }

    /// Reads one entity, or gives `None` if it is dead or does not match. A few array look-ups.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<D::Shared<'w, '_>> {
        self.lease.get(entity, &Self::admission(&self.selector))
    }

    /// Like [`get`](Self::get), with the right to write.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        self.lease.get_mut(entity, &Self::admission(&self.selector))
    }

    #[inline(always)]
    fn into_one(self, entity: Entity) -> Option<D::Item<'w>> {
        self.lease.into_item(entity, &Self::admission(&self.selector))
    }

    /// Several entities at once, or an error naming one that is dead, does not match or comes twice.
    #[inline]
    pub fn get_many_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N], Error> {
        let matcher = self.selector.matcher;
        let items = self.lease.get_many_mut(entities, &Self::admission(&self.selector));
        items.map_err(|position| {
            why_refused(Matcher { ..matcher }, entities[position], &{ entities }[..position])
        })
    }

    /// The only entity that can match, if that shows at a glance. Looking it up is quicker than starting a loop.
    #[inline]
    fn only_candidate(&self) -> Option<Entity> {
        Self::IS_LISTED.then(|| self.selector.matcher.sole_holder()).flatten()
    }

    /// The row of the one entity that matches.
    #[inline]
    fn only_row(&self) -> Result<Spans<'w>, Error> {
        let spans = self.selector.spans();
        match self.selector.count(&spans) {
            1 => Ok(spans),
            found => Err(not_single(self.selector.matcher.plan(), found)),
        }
    }

    /// Reads the one entity that matches, or gives an error if there are none or several.
    #[inline]
    pub fn single(&self) -> Result<D::Shared<'w, '_>, Error> {
        if let Some(entity) = self.only_candidate() {
            return self.get(entity).ok_or_else(|| not_single(self.selector.matcher.plan(), 0));
        }
        Ok(self.lease.cursor(self.only_row()?).next(&self.selector.matcher).expect("one row"))
    }

    /// Like [`single`](Self::single), with the right to write.
    #[inline]
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.reborrow().into_single()
    }

    /// Like [`single_mut`](Self::single_mut), for an item that outlives the query, as in
    /// `let health = world.query_mut::<&mut Health>().into_single()?`.
    #[inline]
    pub fn into_single(self) -> Result<D::Item<'w>, Error> {
        if let Some(entity) = self.only_candidate() {
            let plan = self.selector.matcher.plan();
            return self.into_one(entity).ok_or_else(|| not_single(plan, 0));
        }
        let row = self.only_row()?;
        Ok(self.lease.into_cursor(row).next(&self.selector.matcher).expect("one row"))
    }

    /// Reads each unordered pair of matching entities once.
    pub fn pairs(&self) -> impl Iterator<Item = [D::Shared<'w, '_>; 2]> {
        self.lease.pairs(&self.selector.spans())
    }

    /// Visits each unordered pair of matching entities once, with the right to write both.
    pub fn for_each_pair(&mut self, visit: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        let spans = self.selector.spans();
        if self.selector.count(&spans) > 1 {
            self.selector.matcher.mark(&spans);
            self.lease.for_each_pair(&spans, visit);
        }
    }
}

/// Why an entity that was asked for after `earlier` cannot be handed out.
#[cold]
fn why_refused(matcher: Matcher<'_>, entity: Entity, earlier: &[Entity]) -> Error {
    match matcher.structure.slots().locate(entity) {
        _ if earlier.contains(&entity) => Error::DuplicateEntity(entity),
        None => Error::NoSuchEntity(entity),
        Some(_) => Error::NoMatch { entity, query: matcher.plan().text.clone() },
    }
}

#[cold]
fn not_single(plan: &Plan, found: usize) -> Error {
    Error::NotSingle { query: plan.text.clone(), found }
}

/// A query that only reads can be copied, and so narrowed without `reborrow`.
impl<D: ReadOnly, F: QueryFilter> Clone for Query<'_, D, F> {
    fn clone(&self) -> Self {
        Query { lease: self.lease.clone(), selector: self.selector.clone(), ..*self }
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query{}", self.selector.matcher.plan().text)
    }
}
