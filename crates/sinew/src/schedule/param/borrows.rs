//! The parameters that borrow from the world, or from what is lent.

use super::{Contexts, Declaration, SystemParam, WorldCell};
use crate::change::{Indexed, IndexedMut, Reading};
use crate::error::Error;
use crate::query::{Plan, Query, QueryFilter, state_of};
use crate::raw::{
    Component, Grant, Mutable, QueryData, QueryGrant, QueryState, ReadComponent, ReadResource, ReaderId,
    Relation, Resource, WriteComponent, WriteResource,
};
use crate::relation::{Entities, Relations};
use crate::schedule::{Ctx, CtxMut, Res, ResMut};
use crate::world::World;

/// Implements a parameter. `require` is a `Result` whose error skips the system.
macro_rules! param {
    (
        [$($generics:tt)*] $param:ty => $item:ty, $state:ty;
        declare($access:pat_param) $declare:block
        $(require($world:ident) $require:block)?
        get($held:pat_param, $cell:pat_param, $lent:pat_param) $get:block
        $(finish($kept:pat_param, $after:ident) $finish:block)?
    ) => {
        impl<$($generics)*> SystemParam for $param {
            type State = $state;
            type Item<'a> = $item;

            fn declare($access: &mut Declaration) -> $state $declare

            $(const CAN_BE_MISSING: bool = true;

            #[inline]
            fn prepare(_: &mut $state, $world: &mut World, _: ReaderId) -> Result<(), Error> {
                $require.map(drop)
            })?

            #[inline]
            fn get<'a>($held: &'a mut $state, $cell: WorldCell<'a>, $lent: &mut Contexts<'a>) -> $item $get

            $(#[inline]
            fn finish($kept: &mut $state, $after: &mut World, _: ReaderId) $finish)?
        }
    };
}

pub(in crate::schedule) fn declare_query<D: QueryData>(
    access: &mut Declaration,
    state: QueryState<Plan>,
) -> QueryGrant<D, Plan> {
    access.queries.push(state.plan().text.clone());
    access.local_term = access.local_term.or(state.plan().local_term);
    for &(info, change) in &state.plan().tracked {
        // Looking counts changes as seen on every entity, so no writer anywhere may overlap.
        access.order_by(info, false);
        access.read(Reading::Changes(info, change));
    }
    access.borrows.query(state)
}

param! {
    [D: QueryData + 'static, F: QueryFilter] Query<'_, D, F> => Query<'a, D, F>, QueryGrant<D, Plan>;
    declare(access) { declare_query(access, state_of::<D, F>(None)) }
    get(grant, world, _) {
        let (rights, state) = world.storage.query(grant);
        Query::new(rights, state, world.links, world.queries, world.reader, true)
    }
}

param! {
    [R: Resource] Option<Res<'_, R>> => Option<Res<'a, R>>, Grant<ReadResource<R>>;
    declare(access) { access.borrows.read_resource() }
    get(grant, world, _) { world.storage.resource(grant).map(Res) }
}

param! {
    [R: Resource] Res<'_, R> => Res<'a, R>, Grant<ReadResource<R>>;
    declare(access) { access.borrows.read_resource() }
    require(world) { world.resource::<R>() }
    get(grant, world, _) { Res(world.storage.resource(grant).expect("it was there just now")) }
}

/// The right to write a resource, and whether this turn has used it.
pub struct ResourceWriter<R> {
    grant: Grant<WriteResource<R>>,
    is_written: bool,
}

impl<R: Resource> ResourceWriter<R> {
    fn new(access: &mut Declaration) -> Self {
        ResourceWriter { grant: access.borrows.write_resource(), is_written: false }
    }

    #[inline]
    fn get<'a>(&'a mut self, world: WorldCell<'a>) -> Option<ResMut<'a, R>> {
        self.is_written = false;
        Some(ResMut {
            resource: world.storage.resource_mut(&mut self.grant)?,
            is_written: &mut self.is_written,
        })
    }

    #[inline]
    fn finish(&self, world: &mut World) {
        if self.is_written {
            world.changes.resource_written(R::info);
        }
    }
}

param! {
    [R: Resource] Option<ResMut<'_, R>> => Option<ResMut<'a, R>>, ResourceWriter<R>;
    declare(access) { ResourceWriter::new(access) }
    get(writer, world, _) { writer.get(world) }
    finish(writer, world) { writer.finish(world) }
}

param! {
    [R: Resource] ResMut<'_, R> => ResMut<'a, R>, ResourceWriter<R>;
    declare(access) { ResourceWriter::new(access) }
    require(world) { world.resource::<R>() }
    get(writer, world, _) { writer.get(world).expect("it was there just now") }
    finish(writer, world) { writer.finish(world) }
}

param! {
    [T: 'static] Ctx<'_, T> => Ctx<'a, T>, ();
    declare(access) { access.context::<T>(false) }
    get(_, _, lent) { Ctx(lent.share()) }
}

param! {
    [T: 'static] CtxMut<'_, T> => CtxMut<'a, T>, ();
    declare(access) { access.context::<T>(true) }
    get(_, _, lent) { CtxMut(lent.take()) }
}

param! {
    [] &World => &'a World, ();
    declare(access) { access.reads_all = true }
    get(_, world, _) { world.whole.expect("no system beside this one writes") }
}

param! {
    [] Entities<'_> => Entities<'a>, ();
    declare(_) {}
    get(_, world, _) { Entities::new(world.storage.structure(), world.links, world.names) }
}

param! {
    [R: Relation] Relations<'_, R> => Relations<'a, R>, ();
    declare(access) { access.order_by(R::info(), false) }
    get(_, world, _) { Relations::new(world.storage.structure().slots(), world.links) }
}

param! {
    [T: Component] Indexed<'_, T> => Indexed<'a, T>, Grant<ReadComponent<T>>;
    declare(access) { access.borrows.read_component() }
    require(world) { world.changes.index_of::<T>() }
    get(grant, world, _) { Indexed::new(world.changes, world.storage.values(grant)).expect("it was there just now") }
}

param! {
    [T: Mutable] IndexedMut<'_, T> => IndexedMut<'a, T>, Grant<WriteComponent<T>>;
    declare(access) { access.borrows.write_component() }
    require(world) { world.changes.index_of::<T>() }
    get(grant, world, _) {
        IndexedMut::new(world.changes, world.storage.values_mut(grant), world.reader).expect("it was there just now")
    }
}
