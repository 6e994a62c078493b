//! Snapshots as worlds cloned through column batches, and saves as columns in postcard.

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Component, Entity, World};

use crate::libraries::Registry;
use crate::scenario::drive::{self, Persist};
use crate::scenario::rewind::{self, Rewind};
use crate::scenario::*;
use crate::workload::Workload::*;

pub fn register(registry: &mut Registry) {
    rewind::register::<Timeline>(registry, "column batches");
    registry.add(Save, "columns in postcard", drive::save::<World>);
    registry.add(Load, "columns in postcard", drive::load::<World>);
}

pub fn fill<T: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = T>) {
    let mut writer = batch.writer::<T>().unwrap();
    values.for_each(|value| _ = writer.push(value));
}

fn duplicate(world: &World) -> World {
    fn copy_column<T: Component + Copy>(table: &Archetype, batch: &ColumnBatchBuilder) {
        fill(batch, table.get::<&T>().unwrap().iter().copied());
    }
    let mut copy = World::new();
    // A query meets entities in the order of the tables and their rows.
    let ids: Vec<Entity> = world.query::<Entity>().iter().collect();
    let mut ids = ids.as_slice();
    for table in world.archetypes().filter(|table| !table.is_empty()) {
        let mut layout = ColumnBatchType::new();
        layout.add_bundle::<Spinner>();
        let batch = layout.into_batch(table.len());
        copy_column::<Position>(table, &batch);
        copy_column::<Rotation>(table, &batch);
        copy_column::<Velocity>(table, &batch);
        copy.spawn_column_batch_at(ids.split_off(..table.len() as usize).unwrap(), batch.build().unwrap());
    }
    copy.set_freelist(&world.freelist().collect::<Vec<_>>());
    copy
}

struct Timeline {
    world: World,
    ids: Vec<Entity>,
}

impl Rewind for Timeline {
    type Snapshot = World;

    fn new() -> Self {
        let mut world = World::new();
        let ids = world.spawn_batch((0..LARGE).map(spinner)).collect();
        Self { world, ids }
    }

    fn snapshot(&mut self) -> World {
        duplicate(&self.world)
    }

    fn restore(&mut self, snapshot: &World) {
        self.world = duplicate(snapshot);
    }

    fn write_all(&mut self) {
        for (p, r, v) in self.world.query_mut::<(&mut Position, &mut Rotation, &mut Velocity)>() {
            [&mut p.0, &mut r.0, &mut v.0].into_iter().for_each(nudge);
        }
    }

    fn write(&mut self, indices: &[usize]) {
        let mut positions = self.world.view_mut::<&mut Position>();
        indices.iter().for_each(|&index| nudge(&mut positions.get_mut(self.ids[index]).unwrap().0));
    }

    fn read(&mut self, index: usize) -> Spinner {
        let (p, r, v) =
            self.world.query_one_mut::<(&Position, &Rotation, &Velocity)>(self.ids[index]).unwrap();
        (*p, *r, *v)
    }
}

super::saves::saves!(movers: Position Velocity);

impl Persist for World {
    fn save(&mut self) -> Vec<u8> {
        movers::save(self)
    }

    fn load(bytes: &[u8]) -> Self {
        movers::load(bytes)
    }
}
