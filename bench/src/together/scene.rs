//! Spawning a scene that has been parsed, against the same spawns in Rust.

use serde_json::json;
use sinew::SceneFile;
use sinew::prelude::*;

use crate::clock::Clock;
use crate::libraries::{BY_HAND, Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

pub fn register(registry: &mut Registry) {
    registry.library(SINEW).add(W::Scene, "spawn_scene", plain);
    registry.add(W::SceneNamed, "spawn_scene", named);
    registry.add(W::ScenePrefabs, "spawn_scene", instances);
    registry.library(BY_HAND).add(W::Scene, "spawn_child", plain_by_hand);
    registry.add(W::SceneNamed, "spawn_child", named_by_hand);
    registry.add(W::ScenePrefabs, "instantiate", instances_by_hand);
}

fn measure(clock: &mut Clock, spawn: impl FnOnce(&mut World)) -> u64 {
    let mut world = World::new();
    world.register::<Position>();
    world.register::<Rotation>();
    world.register::<Velocity>();
    clock.time(|| spawn(&mut world));
    checksum(world.query::<(&Position, &Velocity)>().filter::<Related<ChildOf>>())
}

/// Each round parses anew, so that this is the scene's first spawn.
fn spawn_scene(clock: &mut Clock, entries: impl Iterator<Item = serde_json::Value>) -> u64 {
    let text = json!({"sinew_scene": 1, "entities": Vec::from_iter(entries)}).to_string();
    let scene = SceneFile::parse(&text).unwrap();
    measure(clock, |world| _ = world.spawn_scene(&scene).unwrap())
}

fn components((position, rotation, velocity): Spinner) -> serde_json::Value {
    json!({"Position": position, "Rotation": rotation, "Velocity": velocity})
}

fn plain(clock: &mut Clock) -> u64 {
    spawn_scene(clock, (0..SMALL).map(|index| json!({"components": components(spinner(index))})))
}

fn plain_by_hand(clock: &mut Clock) -> u64 {
    measure(clock, |world| {
        let root = world.spawn(());
        (0..SMALL).for_each(|index| _ = world.spawn_child(root, spinner(index)).unwrap());
    })
}

fn names() -> Vec<String> {
    (0..SMALL).map(|index| format!("Rock{index}")).collect()
}

fn named(clock: &mut Clock) -> u64 {
    let entry = |(index, name)| json!({"name": name, "components": components(spinner(index))});
    spawn_scene(clock, names().into_iter().enumerate().map(entry))
}

fn named_by_hand(clock: &mut Clock) -> u64 {
    let names = names();
    measure(clock, |world| {
        let root = world.spawn(());
        for (index, name) in names.iter().enumerate() {
            let rock = world.spawn_child(root, spinner(index)).unwrap();
            world.set_name(rock, name).unwrap();
        }
    })
}

/// Instances of a prefab with one part, each of which gives one field of its own.
fn instances(clock: &mut Clock) -> u64 {
    let part = json!({"components": components(spinner(1))});
    let prefab =
        json!({"name": "Tank", "prefab": true, "components": components(spinner(0)), "children": [part]});
    let instance = |index| json!({"is_a": "Tank", "components": {"Position": {"x": index}}});
    spawn_scene(clock, std::iter::once(prefab).chain((0..SMALL / 2).map(instance)))
}

fn instances_by_hand(clock: &mut Clock) -> u64 {
    measure(clock, |world| {
        let root = world.spawn(());
        let tank = world.spawn_child(root, (spinner(0), Prefab)).unwrap();
        world.spawn_child(tank, (spinner(1), Prefab)).unwrap();
        let instantiate = |world: &mut World| {
            for index in 0..SMALL / 2 {
                let instance = world.instantiate(tank).unwrap();
                world.get_mut::<Position>(instance).unwrap().0.x = index as f32;
            }
        };
        world.scope(root, instantiate).unwrap();
    })
}
