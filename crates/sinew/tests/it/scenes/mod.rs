//! Scene files, and the options that say how entities are copied.

mod copying;
mod export;
mod mistakes;
mod properties;
mod reload;
mod sample;
mod spawning;
mod symmetric;
mod tour;
mod variants;

use sample::*;
use sinew::SceneFile;
use sinew::prelude::*;
use std::collections::HashMap;

fn scene(entries: &str) -> SceneFile {
    SceneFile::parse(&text(entries)).unwrap()
}

fn text(entries: &str) -> String {
    format!(r#"{{"sinew_scene": 1, "versions": {{"components": {{"Speed": 2}}}}, "entities": [{entries}]}}"#)
}

#[track_caller]
fn at(world: &World, root: Entity, path: &str) -> Entity {
    world.lookup_in(root, path).unwrap()
}

fn children(world: &World, parent: Entity) -> Vec<Entity> {
    world.sources::<ChildOf>(parent).collect()
}

/// A line for each entity below the root. Handles appear as positions, as paths outside the tree, or as dead.
fn describe(world: &World, root: Entity) -> Vec<String> {
    let tree: Vec<_> = world.descendants::<ChildOf>(root).collect();
    let positions: HashMap<_, _> = tree.iter().zip(0..).collect();
    let show = |entity: Entity| match positions.get(&entity) {
        Some(position) => Some(format!("@{position}")),
        None => world.path(entity).filter(|path| !path.contains('#')),
    };
    let line = |&entity: &Entity| {
        let aim = world
            .get::<Aim>(entity)
            .map(|aim| (show(aim.at), Vec::from_iter(aim.spare.iter().map(|&it| show(it)))));
        let order = world.get::<Order>(entity).map(|order| match order {
            Order::Follow(leader) => format!("{:?}", show(*leader)),
            other => format!("{other:?}"),
        });
        let plain = (world.get::<Health>(entity), world.get::<Place>(entity), world.get::<Label>(entity));
        let values = (plain, world.get::<Pack>(entity), world.get::<Speed>(entity), aim, order);
        let debts =
            world.relations::<Owes>().links_from(entity).filter_map(|(to, sum)| Some((show(to)?, sum.0)));
        let mut allies: Vec<_> = world.targets::<Allied>(entity).filter_map(show).collect();
        allies.sort();
        let single =
            [world.target::<ChildOf>(entity), world.target::<IsA>(entity), world.target::<Serves>(entity)];
        let links = (single.map(|target| target.and_then(show)), Vec::from_iter(debts), allies);
        format!("{:?} {:?} {values:?} {links:?}", world.name(entity), world.components(entity))
    };
    tree.iter().map(line).collect()
}
