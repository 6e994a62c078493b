//! hecs. It has no scheduler, relations or sparse storage, and borrows its threads from rayon.

pub mod saves;
mod state;
mod swarm;

use hecs::{
    ChangeTracker, ColumnBatchType, CommandBuffer, Entity, EntityBuilderClone, PreparedQuery, Query, World,
};
use rayon::prelude::*;

use super::Registry;
use crate::clock::Clock;
use crate::scenario::drive::{self, Store, Toggle};
use crate::scenario::*;
use crate::workload::Workload::*;

pub fn register(registry: &mut Registry) {
    registry.add(Spawn, "spawn", drive::spawn::<World>);
    registry.add(SpawnBatch, "spawn_batch", spawn_batch);
    registry.add(SpawnColumns, "spawn_column_batch", spawn_columns);
    registry.add(Iterate10k, "for_each", |clock| for_each(clock, World::with_movers(SMALL).0));
    registry.add(Iterate10k, "columns", |clock| columns(clock, World::with_movers(SMALL).0));
    registry.add(Iterate1m, "for_each", |clock| for_each(clock, World::with_movers(HUGE).0));
    registry.add(Iterate1m, "columns", |clock| columns(clock, World::with_movers(HUGE).0));
    registry.add(Fragmented, "for_each", |clock| for_each(clock, fragments()));
    registry.add(Fragmented, "prepared", |clock| prepared(clock, fragments()));
    registry.add(AddRemoveTable, "insert_one", drive::add_remove::<World, Charges>);
    registry.add(AddRemoveSparse, "insert_one", drive::add_remove::<World, Charges>);
    registry.add(Get, "view", get);
    registry.add(GetWorld, "query_one_mut", get_world);
    registry.add(Despawn, "despawn", drive::despawn::<World>);
    registry.add(Changed, "ChangeTracker", changed);
    registry.add(CommandsSpawn, "CommandBuffer", commands_spawn);
    registry.add(CommandsInsert, "CommandBuffer", commands_insert);
    registry.add(Parallel, "iter_batched", parallel);
    registry.add(Memory, "spawn", drive::memory::<World>);
    registry.add(Instantiate, "EntityBuilderClone", instantiate::<false>);
    registry.add(InstantiateBatch, "EntityBuilderClone, reserved", instantiate::<true>);
    state::register(registry);
    swarm::register(registry);
}

impl Store for World {
    type Id = Entity;

    fn empty() -> Self {
        Self::new()
    }

    #[inline(always)]
    fn add_body(&mut self, body: Body) -> Entity {
        self.spawn(body)
    }

    fn add_mover(&mut self, mover: Mover) -> Entity {
        self.spawn(mover)
    }

    #[inline(always)]
    fn delete(&mut self, id: Entity) {
        self.despawn(id).unwrap();
    }

    fn bodies_checksum(&mut self) -> u64 {
        checksum(self.query_mut::<(&Transform, &Position, &Rotation, &Velocity)>())
    }

    fn movers_checksum(&mut self) -> u64 {
        checksum(self.query_mut::<(&Position, &Velocity)>())
    }
}

struct Charges;

impl Toggle<World> for Charges {
    fn add(world: &mut World, ids: &[Entity]) {
        ids.iter().for_each(|&id| world.insert_one(id, CHARGE).unwrap());
    }

    fn remove(world: &mut World, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = world.remove_one::<Charge>(id).unwrap());
    }

    fn checksum(world: &mut World) -> u64 {
        checksum(world.query_mut::<(&Position, &Charge)>())
    }
}

fn spawn_batch(clock: &mut Clock) -> u64 {
    drive::fill(clock, |world: &mut World| drop(world.spawn_batch((0..SMALL).map(body))))
}

fn spawn_columns(clock: &mut Clock) -> u64 {
    drive::fill(clock, |world: &mut World| {
        let mut layout = ColumnBatchType::new();
        layout.add_bundle::<Body>();
        let batch = layout.into_batch(SMALL as u32);
        state::fill(&batch, (0..SMALL).map(|index| body(index).0));
        state::fill(&batch, (0..SMALL).map(|index| body(index).1));
        state::fill(&batch, (0..SMALL).map(|index| body(index).2));
        state::fill(&batch, (0..SMALL).map(|index| body(index).3));
        world.spawn_column_batch(batch.build().unwrap());
    })
}

fn fragments() -> World {
    drive::fragments(
        |world: &mut World, id, tags| for_each_tag!(tags, Tag => world.insert_one(id, Tag).unwrap()),
    )
}

fn for_each(clock: &mut Clock, world: World) -> u64 {
    drive::iterate(clock, world, |world| {
        world.query_mut::<(&mut Position, &Velocity)>().into_iter().for_each(|(p, v)| advance(p, v));
    })
}

fn prepared(clock: &mut Clock, world: World) -> u64 {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    drive::iterate(clock, world, |world| query.query_mut(world).for_each(|(p, v)| advance(p, v)))
}

fn columns(clock: &mut Clock, world: World) -> u64 {
    drive::iterate(clock, world, |world| {
        for table in world.archetypes() {
            if let (Some(mut positions), Some(velocities)) =
                (table.get::<&mut Position>(), table.get::<&Velocity>())
            {
                advance_all(&mut positions, &velocities);
            }
        }
    })
}

fn get(clock: &mut Clock) -> u64 {
    drive::get(clock, |world: &mut World, ids| {
        let view = world.view_mut::<&Position>();
        ids.iter().fold(0, |sum, &id| read(sum, view.get(id).unwrap()))
    })
}

fn get_world(clock: &mut Clock) -> u64 {
    drive::get(clock, |world: &mut World, ids| {
        ids.iter().fold(0, |sum, &id| read(sum, world.query_one_mut::<&Position>(id).unwrap()))
    })
}

fn changed(clock: &mut Clock) -> u64 {
    let (world, ids) = World::with_movers(LARGE);
    let mut tracker = ChangeTracker::<Position>::new();
    drive::changed(
        clock,
        world,
        |world, index| nudge(&mut world.query_one_mut::<&mut Position>(ids[index]).unwrap().0),
        |world| tracker.track(world).changed().fold(0, |sum, (_, _, position)| notice(sum, position)),
    )
}

fn commands_spawn(clock: &mut Clock) -> u64 {
    let mut commands = CommandBuffer::new();
    let frame = |world: &mut World| {
        (0..SMALL).for_each(|index| commands.spawn(body(index)));
        commands.run_on(world);
    };
    drive::commands_spawn(clock, World::new(), frame, World::clear)
}

fn commands_insert(clock: &mut Clock) -> u64 {
    let mut commands = CommandBuffer::new();
    drive::commands_insert::<World, Charges>(clock, |world, ids| {
        ids.iter().for_each(|&id| commands.insert_one(id, CHARGE));
        commands.run_on(world);
    })
}

/// Hands batches of `rows` entities to rayon.
fn par_for_each<Q: Query>(world: &World, rows: u32, body: impl Fn(Q::Item<'_>) + Sync)
where
    for<'a> Q::Item<'a>: Send,
{
    let mut query = world.query::<Q>();
    let batches: Vec<_> = query.iter_batched(rows).collect();
    batches.into_par_iter().for_each(|batch| batch.for_each(&body));
}

fn parallel(clock: &mut Clock) -> u64 {
    drive::parallel(clock, |world: &mut World| {
        par_for_each::<(&mut Position, &Transform)>(world, 128, |(position, transform)| {
            churn(position, transform)
        });
    })
}

fn instantiate<const RESERVE: bool>(clock: &mut Clock) -> u64 {
    let mut builder = EntityBuilderClone::new();
    builder.add_bundle(prefab());
    let prefab = builder.build();
    drive::fill(clock, |world: &mut World| {
        if RESERVE {
            world.reserve::<Body>(SMALL as u32);
        }
        (0..SMALL).for_each(|_| _ = world.spawn(&prefab));
    })
}
