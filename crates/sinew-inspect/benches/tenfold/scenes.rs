//! A level of instances, and scenes that put everything into one prefab or one entry.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sinew::SceneFile;
use sinew::prelude::*;

use crate::{Costs, Health};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(remap)]
struct Foe(Entity);
#[derive(Relation, Clone)]
#[relation(inherit)]
struct Guards;

fn new_world() -> World {
    let mut world = World::new();
    world.register::<Health>();
    world.register::<Foe>();
    world.register_relation::<Guards>();
    world
}

fn text(entries: impl IntoIterator<Item = Value>) -> String {
    json!({"sinew_scene": 1, "entities": Vec::from_iter(entries)}).to_string()
}

fn level(max: u32, tanks: impl Iterator<Item = usize>) -> String {
    let prefab = json!({"name": "Tank", "prefab": true, "components": {"Health": {"hp": 9, "max": max}}});
    let tank = |at| {
        json!({"name": format!("t{at}"), "is_a": "Tank", "links": [{"relation": "Guards", "target": "Base"}],
            "components": {"Health": {"hp": at % 9}, "Foe": {"$ref": format!("t{}", at / 4 * 2)}}})
    };
    text([prefab, json!({"name": "Base"})].into_iter().chain(tanks.map(tank)))
}

/// One prefab has all the parts and links to each, and its instance changes each.
fn fortress(parts: impl Iterator<Item = usize> + Clone) -> String {
    let part = |at, hp| json!({"name": format!("p{at}"), "components": {"Health": {"hp": hp, "max": 9}}});
    let with_hp = |hp| Vec::from_iter(parts.clone().map(|at| part(at, hp)));
    let links = parts.clone().map(|at| json!({"relation": "Guards", "target": format!("Fort.p{at}")}));
    text([
        json!({"name": "Fort", "prefab": true, "children": with_hp(9), "links": Vec::from_iter(links)}),
        json!({"name": "Ruin", "is_a": "Fort", "children": with_hp(1)}),
    ])
}

/// Each prefab has one instance, which has no name.
fn zoo(kinds: usize, max: u32) -> String {
    text((0..kinds).flat_map(|at| {
        let name = format!("k{at}");
        [
            json!({"name": name, "prefab": true, "components": {"Health": {"hp": 1, "max": max}}}),
            json!({"is_a": name}),
        ]
    }))
}

pub fn run(size: usize, costs: &mut Costs) -> Result<()> {
    let (mut world, source) = (new_world(), level(9, 0..size));
    let mut old = costs.of("parse", || SceneFile::parse(&source))?;
    let root = costs.of("spawn", || world.spawn_scene(&old))?;
    costs.of("export", || world.scene_of(world.sources::<ChildOf>(root)).map(|scene| scene.to_string()))?;
    for (step, source) in [
        ("reload a prefab's field", level(10, 0..size)),
        ("reload in reverse order", level(10, (0..size).rev())),
        ("reload without half", level(10, (0..size).step_by(2))),
        ("reload with them again", level(10, 0..size)),
    ] {
        let new = SceneFile::parse(&source)?;
        costs.of(step, || world.reload_scene(root, &old, &new))?;
        old = new;
    }

    let half = size / 2;
    for ([parse, spawn, export, reload], old, new) in [
        (
            ["one prefab: parse", "one prefab: spawn", "one prefab: export", "one prefab: reload"],
            fortress(0..half),
            fortress((half / 2..half * 3 / 2).rev()),
        ),
        (
            ["many prefabs: parse", "many prefabs: spawn", "many prefabs: export", "many prefabs: reload"],
            zoo(half, 9),
            zoo(half, 10),
        ),
    ] {
        let mut world = new_world();
        let (old, new) = (costs.of(parse, || SceneFile::parse(&old))?, SceneFile::parse(&new)?);
        let root = costs.of(spawn, || world.spawn_scene(&old))?;
        costs.of(export, || world.scene_of(world.sources::<ChildOf>(root)).map(|scene| scene.to_string()))?;
        costs.of(reload, || world.reload_scene(root, &old, &new))?;
    }
    Ok(())
}
