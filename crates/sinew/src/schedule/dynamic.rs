//! Systems whose queries are built at run time.
//!
//! A parameter declares what it borrows from its type alone, and the type [`DynamicRows`] says nothing. So the queries
//! are handed to the declaration beforehand, and each such parameter takes the next one. From there on the system is
//! like any other: it overlaps those that it shares nothing with, and is a reader of the changes that it asks about.

use super::access::Declaration;
use super::cell::WorldCell;
use super::context::Contexts;
use super::param::{SystemParam, declare_query};
use super::system::{Built, IntoSystem, SystemFn, SystemOutput};
use crate::error::Error;
use crate::query::{DynamicQuery, DynamicRows, Plan, Query};
use crate::raw::{QueryGrant, ReaderId, TypeInfo, Untyped};
use crate::world::World;
use std::any::type_name;
use std::fmt;

/// A system with the queries for its [`DynamicRows`] parameters, from [`with_queries`].
pub struct WithQueries<Func> {
    queries: Vec<DynamicQuery>,
    function: Func,
}

/// Makes a system of a function that takes a [`DynamicRows`] for each of these queries, in order, among any other
/// parameters.
///
/// ```
/// use sinew::prelude::*;
/// use sinew::reflect::{DynamicQuery, DynamicRows, Fields, with_queries};
///
/// let mut world = World::new();
/// let fuse = world.define_component("Fuse", &Fields::parse(r#"{"turns": "i32"}"#)?)?;
/// let mut lit = DynamicQuery::new();
/// let turns = lit.write::<i32>(fuse, "/turns")?;
///
/// let mut schedule = Schedule::new();
/// schedule.add(with_queries([lit], move |mut lit: DynamicRows| lit.for_each(turns, |turns| *turns -= 1)));
/// schedule.run(&mut world)?;
/// # Ok::<(), Error>(())
/// ```
///
/// # Panics
/// Adding it panics if the numbers of queries and of such parameters differ, or if two parameters could alias.
pub fn with_queries<Func>(
    queries: impl IntoIterator<Item = DynamicQuery>,
    function: Func,
) -> WithQueries<Func> {
    WithQueries { queries: queries.into_iter().collect(), function }
}

impl<Func> fmt::Debug for WithQueries<Func> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with_queries({:?}, {})", self.queries, type_name::<Func>())
    }
}

#[diagnostic::do_not_recommend]
impl<Marker, Func: SystemFn<Marker, Out: SystemOutput>> IntoSystem<(WithQueries<()>, Marker)>
    for WithQueries<Func>
{
    fn build(self) -> Built {
        let WithQueries { queries, function } = self;
        let mut declaration = Declaration::default();
        declaration.supplied = queries.iter().map(DynamicQuery::new_state).collect();
        Built::declared::<Func::Params>(declaration, type_name::<Func>(), move |params| {
            function.call(params).into_outcome()
        })
    }
}

/// What a [`DynamicRows`] parameter keeps.
pub struct DynamicState {
    grant: QueryGrant<Untyped, Plan>,
    types: Vec<&'static TypeInfo>,
}

impl SystemParam for DynamicRows<'_> {
    type State = DynamicState;
    type Item<'a> = DynamicRows<'a>;
    const CAN_BE_MISSING: bool = true;

    fn declare(access: &mut Declaration) -> DynamicState {
        let state = access
            .supplied
            .pop_front()
            .expect("each `DynamicRows` of a system needs a query, from `with_queries`");
        DynamicState { types: state.plan().types(), grant: declare_query(access, state) }
    }

    #[inline]
    fn prepare(state: &mut DynamicState, world: &mut World, _: ReaderId) -> Result<(), Error> {
        world.registry.try_add_all(state.types.iter().copied())
    }

    #[inline]
    fn get<'a>(state: &'a mut DynamicState, world: WorldCell<'a>, _: &mut Contexts<'a>) -> DynamicRows<'a> {
        let (rights, state) = world.storage.query(&mut state.grant);
        DynamicRows(Query::new(rights, state, world.links, world.queries, world.reader, true))
    }
}
