//! Inserting a bundle of which part is new and part is held, or part is sparse.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload::{InsertMixedHeld, InsertMixedSparse};

#[derive(Clone, Copy, sinew::Component)]
#[component(sparse)]
struct Burning(f32);

pub fn register(registry: &mut Registry) {
    registry.library(SINEW).add(InsertMixedHeld, "insert", |clock| on_sinew(clock, held));
    registry.add(InsertMixedSparse, "insert", |clock| on_sinew(clock, |index| (charge(index), Burning(1.0))));
    #[cfg(feature = "hecs")]
    {
        registry.library("hecs").add(InsertMixedHeld, "insert", |clock| on_hecs(clock, held));
        registry
            .add(InsertMixedSparse, "tables", |clock| on_hecs(clock, |index| (charge(index), Burning(1.0))));
    }
    #[cfg(feature = "bevy_ecs")]
    {
        registry.library("bevy_ecs").add(InsertMixedHeld, "insert", |clock| bevy::insert(clock, held));
        registry.add(InsertMixedSparse, "insert", |clock| {
            bevy::insert(clock, |index| (charge(index), bevy::Burning(1.0)))
        });
    }
}

fn charge(index: usize) -> Charge {
    Charge(index as f32)
}

fn held(index: usize) -> (Position, Charge) {
    (position(index + 1), charge(index))
}

fn on_sinew<B: sinew::Bundle>(clock: &mut Clock, bundle: impl Fn(usize) -> B) -> u64 {
    let mut world = sinew::World::new();
    let ids = world.spawn_batch((0..SMALL).map(body));
    clock.time(|| ids.iter().enumerate().for_each(|(index, &id)| world.insert(id, bundle(index)).unwrap()));
    let burning = world.query::<&Burning>().iter().map(|burning| burning.0 as u64).sum();
    mix(checksum(world.query::<(&Position, &Charge)>()), burning)
}

#[cfg(feature = "hecs")]
fn on_hecs<B: hecs::Bundle + 'static>(clock: &mut Clock, bundle: impl Fn(usize) -> B) -> u64 {
    let mut world = hecs::World::new();
    let ids: Vec<_> = world.spawn_batch((0..SMALL).map(body)).collect();
    clock.time(|| ids.iter().enumerate().for_each(|(index, &id)| world.insert(id, bundle(index)).unwrap()));
    let burning = world.query_mut::<&Burning>().into_iter().map(|burning| burning.0 as u64).sum();
    mix(checksum(world.query_mut::<(&Position, &Charge)>()), burning)
}

#[cfg(feature = "bevy_ecs")]
mod bevy {
    use bevy_ecs::prelude::*;

    use crate::clock::Clock;
    use crate::scenario::*;

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    pub struct Burning(pub f32);

    pub fn insert<B: Bundle>(clock: &mut Clock, bundle: impl Fn(usize) -> B) -> u64 {
        let mut world = World::new();
        let ids: Vec<_> = world.spawn_batch((0..SMALL).map(body)).collect();
        clock.time(|| {
            ids.iter().enumerate().for_each(|(index, &id)| _ = world.entity_mut(id).insert(bundle(index)))
        });
        let burning = world.query::<&Burning>().iter(&world).map(|burning| burning.0 as u64).sum();
        mix(checksum(world.query::<(&Position, &Charge)>().iter(&world)), burning)
    }
}
