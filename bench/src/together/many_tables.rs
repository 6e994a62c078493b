//! Shuffled look-ups among entities that are spread over 256 tables.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

const TABLES: usize = 256;

/// A generic component.
#[derive(sinew::Component)]
#[cfg_attr(feature = "bevy_ecs", derive(bevy_ecs::component::Component))]
struct Previous<T: Send + Sync + 'static>(T);

fn parts(index: usize) -> (Position, Rotation, Velocity, Previous<Position>) {
    let (position, rotation, velocity) = spinner(index);
    (position, rotation, velocity, Previous(position))
}

#[inline(always)]
fn read_two(sum: u64, (position, velocity): (&Position, &Velocity)) -> u64 {
    read(sum, position) ^ u64::from(velocity.0.y.to_bits()) << 8
}

#[inline(always)]
fn read_three(sum: u64, (position, velocity, rotation): (&Position, &Velocity, &Rotation)) -> u64 {
    read_two(sum, (position, velocity)) ^ u64::from(rotation.0.z.to_bits()) << 16
}

type Two<'a> = (&'a Position, &'a Velocity);
type Three<'a> = (&'a Position, &'a Velocity, &'a Rotation);

fn look_up<World, Id>(
    clock: &mut Clock,
    (mut world, ids): (World, Vec<Id>),
    mut pass: impl FnMut(&mut World, &[Id]) -> u64,
) -> u64 {
    let (ids, mut sum) = (shuffled(ids), 0);
    clock.repeat(|| sum = mix(sum, pass(&mut world, &ids)));
    sum
}

/// A case that runs `$prepare` once in each pass, and folds `$step` over the handles.
macro_rules! case {
    ($registry:ident, $row:ident, $variant:literal, |$world:ident| { $($prepare:tt)* }, |$sum:ident, $id:ident| $step:expr) => {
        $registry.add(W::$row, $variant, |clock| {
            look_up(clock, build(), |$world, ids| {
                $($prepare)*
                let mut $sum = 0;
                for &$id in ids {
                    $sum = $step;
                }
                $sum
            })
        })
    };
}

pub fn register(registry: &mut Registry) {
    on_sinew(registry.library(SINEW));
    #[cfg(feature = "hecs")]
    on_hecs(registry.library("hecs"));
    #[cfg(feature = "bevy_ecs")]
    on_bevy(registry.library("bevy_ecs"));
}

fn on_sinew(registry: &mut Registry) {
    use sinew::{Entity, World};

    fn build() -> (World, Vec<Entity>) {
        let mut world = World::new();
        let ids = world.spawn_batch((0..LARGE).map(parts));
        for (index, &id) in ids.iter().enumerate() {
            for_each_tag!(index % TABLES, Tag => world.insert(id, Tag).unwrap());
        }
        (world, ids)
    }

    case!(
        registry,
        GetManyTables,
        "Query::get",
        |world| {
            let query = world.query::<&Position>();
        },
        |sum, id| read(sum, query.get(id).unwrap())
    );
    case!(
        registry,
        GetManyTables3,
        "Query::get",
        |world| {
            let query = world.query::<Three>();
        },
        |sum, id| read_three(sum, query.get(id).unwrap())
    );
    case!(registry, GetManyTablesWorld, "World::get", |world| {}, |sum, id| read(
        sum,
        world.get(id).unwrap()
    ));
    case!(registry, GetManyTablesWorld2, "query_one", |world| {}, |sum, id| read_two(
        sum,
        world.query_one::<Two>(id).unwrap()
    ));
    case!(registry, GetManyTablesGeneric, "World::get", |world| {}, |sum, id| read(
        sum,
        &world.get::<Previous<Position>>(id).unwrap().0
    ));
}

#[cfg(feature = "hecs")]
fn on_hecs(registry: &mut Registry) {
    use hecs::{Entity, World};

    fn build() -> (World, Vec<Entity>) {
        let mut world = World::new();
        let ids: Vec<Entity> = world.spawn_batch((0..LARGE).map(parts)).collect();
        for (index, &id) in ids.iter().enumerate() {
            for_each_tag!(index % TABLES, Tag => world.insert_one(id, Tag).unwrap());
        }
        (world, ids)
    }

    case!(
        registry,
        GetManyTables,
        "view",
        |world| {
            let view = world.view_mut::<&Position>();
        },
        |sum, id| read(sum, view.get(id).unwrap())
    );
    case!(
        registry,
        GetManyTables3,
        "view",
        |world| {
            let view = world.view_mut::<Three>();
        },
        |sum, id| read_three(sum, view.get(id).unwrap())
    );
    case!(registry, GetManyTablesWorld, "query_one_mut", |world| {}, |sum, id| read(
        sum,
        world.query_one_mut::<&Position>(id).unwrap()
    ));
    case!(registry, GetManyTablesWorld2, "query_one_mut", |world| {}, |sum, id| read_two(
        sum,
        world.query_one_mut::<Two>(id).unwrap()
    ));
    case!(registry, GetManyTablesGeneric, "query_one_mut", |world| {}, |sum, id| read(
        sum,
        &world.query_one_mut::<&Previous<Position>>(id).unwrap().0
    ));
}

#[cfg(feature = "bevy_ecs")]
fn on_bevy(registry: &mut Registry) {
    use bevy_ecs::prelude::{Entity, World};

    fn build() -> (World, Vec<Entity>) {
        let mut world = World::new();
        let ids: Vec<Entity> = world.spawn_batch((0..LARGE).map(parts)).collect();
        for (index, &id) in ids.iter().enumerate() {
            for_each_tag!(index % TABLES, Tag => world.entity_mut(id).insert(Tag));
        }
        (world, ids)
    }

    case!(
        registry,
        GetManyTables,
        "Query::get",
        |world| {
            let mut state = world.query::<&Position>();
            let query = state.query(world);
        },
        |sum, id| read(sum, query.get(id).unwrap())
    );
    case!(
        registry,
        GetManyTables3,
        "Query::get",
        |world| {
            let mut state = world.query::<Three>();
            let query = state.query(world);
        },
        |sum, id| read_three(sum, query.get(id).unwrap())
    );
    case!(registry, GetManyTablesWorld, "World::get", |world| {}, |sum, id| read(
        sum,
        world.get(id).unwrap()
    ));
    case!(registry, GetManyTablesWorld2, "components", |world| {}, |sum, id| read_two(
        sum,
        world.entity(id).components::<Two>()
    ));
    case!(registry, GetManyTablesGeneric, "World::get", |world| {}, |sum, id| read(
        sum,
        &world.get::<Previous<Position>>(id).unwrap().0
    ));
}
