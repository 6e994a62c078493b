//! Making many of one small tree: a tank with two tracks, a turret and a flag.
//!
//! Sinew instantiates a prefab. The peers call a function that spawns the five entities and links them both ways.

use sinew::prelude::*;

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

const TREES: usize = SMALL / 5;
const NAMES: [&str; 4] = ["Left", "Right", "Turret", "Flag"];

pub fn register(registry: &mut Registry) {
    registry.library(SINEW).add(W::PrefabTree, "instantiate", one_by_one::<false>);
    registry.add(W::PrefabTreeBatch, "instantiate_many", all_at_once);
    registry.add(W::PrefabTreeNamed, "instantiate", one_by_one::<true>);
    #[cfg(feature = "hecs")]
    {
        registry.library("hecs").add(W::PrefabTree, "function", in_hecs::plain);
        registry.add(W::PrefabTreeBatch, "function", in_hecs::plain);
    }
    #[cfg(feature = "bevy_ecs")]
    {
        registry.library("bevy_ecs").add(W::PrefabTree, "function", bevy::plain);
        registry.add(W::PrefabTreeBatch, "function", bevy::plain);
        registry.add(W::PrefabTreeNamed, "function", bevy::named);
    }
}

fn parts() -> (Mover, Mover, Spinner, Position) {
    (mover(1), mover(2), spinner(3), position(4))
}

fn with_tank(clock: &mut Clock, is_named: bool, instantiate: impl FnOnce(&mut World, Entity)) -> u64 {
    let mut world = World::new();
    let (tank, (left, right, turret, flag)) = (world.spawn_prefab(prefab()), parts());
    let parts = [
        world.spawn_prefab(left),
        world.spawn_prefab(right),
        world.spawn_prefab(turret),
        world.spawn_prefab(flag),
    ];
    for (part, name) in parts.into_iter().zip(NAMES) {
        world.relate(part, ChildOf, tank).unwrap();
        if is_named {
            world.set_name(part, name).unwrap();
        }
    }
    clock.time(|| instantiate(&mut world, tank));
    checksum(world.query::<(&Position, Up<Position>)>())
}

fn one_by_one<const NAMED: bool>(clock: &mut Clock) -> u64 {
    with_tank(clock, NAMED, |world, tank| (0..TREES).for_each(|_| _ = world.instantiate(tank).unwrap()))
}

fn all_at_once(clock: &mut Clock) -> u64 {
    with_tank(clock, false, |world, tank| _ = world.instantiate_many(tank, TREES).unwrap())
}

#[cfg(feature = "hecs")]
mod in_hecs {
    use hecs::{Entity, World};

    use super::{Clock, Position, TREES, checksum, parts, prefab};

    struct Parent(Entity);
    struct Children([Entity; 4]);

    fn spawn_tank(world: &mut World) {
        let (a, b, c, d) = prefab();
        let tank = world.spawn((a, b, c, d, Children([Entity::DANGLING; 4])));
        let (left, right, turret, flag) = parts();
        let children = [
            world.spawn((left.0, left.1, Parent(tank))),
            world.spawn((right.0, right.1, Parent(tank))),
            world.spawn((turret.0, turret.1, turret.2, Parent(tank))),
            world.spawn((flag, Parent(tank))),
        ];
        world.query_one_mut::<&mut Children>(tank).unwrap().0 = children;
    }

    pub fn plain(clock: &mut Clock) -> u64 {
        let mut world = World::new();
        clock.time(|| (0..TREES).for_each(|_| spawn_tank(&mut world)));
        let mut children = world.query::<(&Position, &Parent)>();
        checksum(children.iter().map(|(own, parent)| (*own, *world.get::<&Position>(parent.0).unwrap())))
    }
}

#[cfg(feature = "bevy_ecs")]
mod bevy {
    use bevy_ecs::prelude::*;

    use super::{Clock, NAMES, Position, TREES, checksum, parts, prefab};

    fn tanks<B: Bundle>(clock: &mut Clock, label: impl Fn(usize) -> B) -> u64 {
        let mut world = World::new();
        clock.time(|| {
            for _ in 0..TREES {
                let tank = world.spawn((prefab(), Children::with_capacity(4))).id();
                let (left, right, turret, flag) = parts();
                world.spawn((left, label(0), ChildOf(tank)));
                world.spawn((right, label(1), ChildOf(tank)));
                world.spawn((turret, label(2), ChildOf(tank)));
                world.spawn((flag, label(3), ChildOf(tank)));
            }
        });
        let mut children = world.query::<(&Position, &ChildOf)>();
        checksum(
            children.iter(&world).map(|(own, link)| (own, world.get::<Position>(link.parent()).unwrap())),
        )
    }

    pub fn plain(clock: &mut Clock) -> u64 {
        tanks(clock, |_| ())
    }

    pub fn named(clock: &mut Clock) -> u64 {
        tanks(clock, |part| Name::new(NAMES[part]))
    }
}
