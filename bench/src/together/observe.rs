//! Adding, overwriting, removing and triggering with one observer each, beside 50 that watch other things.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload::{
    ObserveAddRemove, ObserveBatch, ObserveOverwrite, ObserveSparse, ObserveSpawn, ObserveTrigger,
};

pub fn register(registry: &mut Registry) {
    add::<sinew::World>(registry.library(SINEW));
    #[cfg(feature = "bevy_ecs")]
    add::<bevy_ecs::world::World>(registry.library("bevy_ecs"));
}

fn add<W: Observed>(registry: &mut Registry) {
    registry.add(ObserveAddRemove, "observers", add_remove::<W>);
    registry.add(ObserveSparse, "observers", add_remove_sparse::<W>);
    registry.add(ObserveOverwrite, "observers", overwrite::<W>);
    registry.add(ObserveSpawn, "observers", spawn_despawn::<W>);
    registry.add(ObserveBatch, "observers", batch_despawn::<W>);
    registry.add(ObserveTrigger, "observers", trigger::<W>);
}

/// What the observers have heard. Only one thread counts, so it needs no locked instruction.
#[derive(Clone, Default)]
struct Tally(Arc<AtomicU64>);

impl Tally {
    fn add(&self, amount: u64) {
        self.0.store(self.0.load(Relaxed) + amount, Relaxed);
    }
}

trait Observed {
    type Id: Copy;

    /// A world of bodies, whose observers add 1 for a `Charge` or a sparse `Stun` that comes, 2 for one that goes, and
    /// a hit's damage.
    fn new(tally: &Tally) -> (Self, Vec<Self::Id>)
    where
        Self: Sized;
    fn add(&mut self, id: Self::Id);
    fn remove(&mut self, id: Self::Id);
    fn add_sparse(&mut self, id: Self::Id);
    fn remove_sparse(&mut self, id: Self::Id);
    /// Adds an observer that adds 3 for a `Velocity` that is overwritten. It would slow bevy_ecs' other inserts.
    fn observe_overwrites(&mut self, tally: Tally);
    fn overwrite(&mut self, id: Self::Id, velocity: Velocity);
    fn spawn_charged(&mut self, index: usize) -> Self::Id;
    fn spawn_all_charged(&mut self, count: usize) -> Vec<Self::Id>;
    fn delete(&mut self, id: Self::Id);
    fn hit(&mut self, id: Self::Id, damage: u64);
}

fn measure<W: Observed>(clock: &mut Clock, mut pass: impl FnMut(&mut W, &mut [W::Id])) -> u64 {
    let tally = Tally::default();
    let (mut world, mut ids) = W::new(&tally);
    clock.repeat(|| pass(&mut world, &mut ids));
    tally.0.load(Relaxed)
}

fn add_remove<W: Observed>(clock: &mut Clock) -> u64 {
    measure(clock, |world: &mut W, ids| {
        ids.iter().for_each(|&id| world.add(id));
        ids.iter().for_each(|&id| world.remove(id));
    })
}

fn add_remove_sparse<W: Observed>(clock: &mut Clock) -> u64 {
    measure(clock, |world: &mut W, ids| {
        ids.iter().for_each(|&id| world.add_sparse(id));
        ids.iter().for_each(|&id| world.remove_sparse(id));
    })
}

fn overwrite<W: Observed>(clock: &mut Clock) -> u64 {
    let tally = Tally::default();
    let (mut world, ids) = W::new(&tally);
    world.observe_overwrites(tally.clone());
    clock.repeat(|| ids.iter().zip(0..).for_each(|(&id, index)| world.overwrite(id, mover(index).1)));
    tally.0.load(Relaxed)
}

fn batch_despawn<W: Observed>(clock: &mut Clock) -> u64 {
    measure(clock, |world: &mut W, ids| {
        world.spawn_all_charged(ids.len()).into_iter().for_each(|id| world.delete(id))
    })
}

fn spawn_despawn<W: Observed>(clock: &mut Clock) -> u64 {
    measure(clock, |world: &mut W, ids| {
        ids.iter_mut().enumerate().for_each(|(index, id)| *id = world.spawn_charged(index));
        ids.iter().for_each(|&id| world.delete(id));
    })
}

fn trigger<W: Observed>(clock: &mut Clock) -> u64 {
    measure(clock, |world: &mut W, ids| ids.iter().zip(0..).for_each(|(&id, damage)| world.hit(id, damage)))
}

#[derive(sinew::Event)]
struct Hit(u64);

#[derive(sinew::Component)]
#[component(sparse)]
struct Stun;

impl Observed for sinew::World {
    type Id = sinew::Entity;

    fn new(tally: &Tally) -> (Self, Vec<Self::Id>) {
        let mut world = Self::new();
        for _ in 0..5 {
            for_each_tag!(FRAGMENTS - 1, Tag => world.on_add(|_, _: &Tag, _, _| unreachable!()));
        }
        let [added, removed, hit] = [(); 3].map(|()| tally.clone());
        world.on_add(move |_, _: &Charge, _, _| added.add(1));
        world.on_remove(move |_, _: &Charge, _, _| removed.add(2));
        world.on_event(move |_, event: &Hit, _, _| hit.add(event.0));
        let [added, removed] = [(); 2].map(|()| tally.clone());
        world.on_add(move |_, _: &Stun, _, _| added.add(1));
        world.on_remove(move |_, _: &Stun, _, _| removed.add(2));
        let ids = world.spawn_batch((0..SMALL).map(body));
        (world, ids)
    }

    fn add(&mut self, id: Self::Id) {
        self.insert(id, Charge(1.0)).unwrap();
    }

    fn remove(&mut self, id: Self::Id) {
        self.remove::<Charge>(id);
    }

    fn spawn_charged(&mut self, index: usize) -> Self::Id {
        self.spawn((position(index), Charge(1.0)))
    }

    fn add_sparse(&mut self, id: Self::Id) {
        self.insert(id, Stun).unwrap();
    }

    fn remove_sparse(&mut self, id: Self::Id) {
        self.remove::<Stun>(id);
    }

    fn observe_overwrites(&mut self, tally: Tally) {
        self.on_overwrite(move |_, _: &Velocity, _, _, _| tally.add(3));
    }

    fn overwrite(&mut self, id: Self::Id, velocity: Velocity) {
        self.insert(id, velocity).unwrap();
    }

    fn spawn_all_charged(&mut self, count: usize) -> Vec<Self::Id> {
        self.spawn_batch((0..count).map(|index| (position(index), Charge(1.0))))
    }

    fn delete(&mut self, id: Self::Id) {
        self.despawn(id).unwrap();
    }

    fn hit(&mut self, id: Self::Id, damage: u64) {
        self.trigger(id, Hit(damage)).unwrap();
    }
}

#[cfg(feature = "bevy_ecs")]
mod bevy {
    use bevy_ecs::prelude::*;

    use super::{Observed, Tally};
    use crate::scenario::*;

    #[derive(EntityEvent)]
    struct Hit {
        entity: Entity,
        damage: u64,
    }

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Stun;

    impl Observed for World {
        type Id = Entity;

        fn new(tally: &Tally) -> (Self, Vec<Entity>) {
            let mut world = Self::new();
            for _ in 0..5 {
                for_each_tag!(FRAGMENTS - 1, Tag => world.add_observer(|_: On<Add<Tag>>| -> () { unreachable!() }));
            }
            let [added, removed, hit] = [(); 3].map(|()| tally.clone());
            world.add_observer(move |_: On<Add<Charge>>| added.add(1));
            world.add_observer(move |_: On<Remove<Charge>>| removed.add(2));
            world.add_observer(move |event: On<Hit>| hit.add(event.damage));
            let ids = world.spawn_batch((0..SMALL).map(body)).collect();
            let [added, removed] = [(); 2].map(|()| tally.clone());
            world.add_observer(move |_: On<Add<Stun>>| added.add(1));
            world.add_observer(move |_: On<Remove<Stun>>| removed.add(2));
            (world, ids)
        }

        fn add(&mut self, id: Entity) {
            self.entity_mut(id).insert(Charge(1.0));
        }

        fn remove(&mut self, id: Entity) {
            self.entity_mut(id).remove::<Charge>();
        }

        fn spawn_charged(&mut self, index: usize) -> Entity {
            self.spawn((position(index), Charge(1.0))).id()
        }

        fn add_sparse(&mut self, id: Entity) {
            self.entity_mut(id).insert(Stun);
        }

        fn remove_sparse(&mut self, id: Entity) {
            self.entity_mut(id).remove::<Stun>();
        }

        fn observe_overwrites(&mut self, tally: Tally) {
            self.add_observer(move |_: On<Insert<Velocity>>| tally.add(3));
        }

        fn overwrite(&mut self, id: Entity, velocity: Velocity) {
            self.entity_mut(id).insert(velocity);
        }

        fn spawn_all_charged(&mut self, count: usize) -> Vec<Entity> {
            self.spawn_batch((0..count).map(|index| (position(index), Charge(1.0)))).collect()
        }

        fn delete(&mut self, id: Entity) {
            self.despawn(id);
        }

        fn hit(&mut self, entity: Entity, damage: u64) {
            self.trigger(Hit { entity, damage });
        }
    }
}
