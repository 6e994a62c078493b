//! The level, which is a scene file. Each round uses its common entries and one of its layouts.

use crate::MAX_SHIPS;
use crate::model::*;
use crate::round::Contest;
use sinew::{SceneFile, prelude::*};

const ROOT: &str = "level";
const MAX_LENGTH: f32 = 1000.0;

pub fn built_in() -> SceneFile {
    SceneFile::parse(include_str!("../levels/foundry.json")).expect("the built-in level is a scene")
}

pub(crate) fn spawn(world: &mut World, level: &SceneFile) -> Result<(), Error> {
    let root = world.spawn_scene(level)?;
    world.set_name(root, ROOT)?;
    check(world, level)
}

/// Applies a designer's changes to a running game. After an error the game is as it was.
pub fn reload(world: &mut World, old: &SceneFile, new: &SceneFile) -> Result<(), Error> {
    let root = world
        .lookup(ROOT)
        .ok_or_else(|| new.error_at("", "the level's root has been despawned or renamed"))?;
    let before = world.snapshot()?;
    world.reload_scene(root, old, new)?;
    let verdict = check(world, new);
    match verdict {
        Ok(()) => choose_layout(world)?,
        Err(_) => world.restore(&before)?,
    }
    verdict
}

fn layouts(world: &World) -> Vec<Entity> {
    let entries = world.lookup(ROOT).into_iter().flat_map(|root| world.sources::<ChildOf>(root));
    entries.filter(|&entry| world.has::<Layout>(entry)).collect()
}

pub(crate) fn choose_layout(world: &mut World) -> Result<(), Error> {
    let contest = world.resource::<Contest>()?;
    let turn = contest.seed.wrapping_add(contest.round.into());
    let count = layouts(world).len().max(1) as u64;
    enable_layout(world, (turn % count) as usize)
}

fn enable_layout(world: &mut World, chosen: usize) -> Result<(), Error> {
    for (at, layout) in layouts(world).into_iter().enumerate() {
        let mut entries = vec![layout];
        while let Some(entry) = entries.pop() {
            entries.extend(world.sources::<ChildOf>(entry));
            if at == chosen { world.enable(entry) } else { world.disable(entry) }?;
        }
    }
    Ok(())
}

/// The scene has checked the types. This checks the values, with each layout in turn.
fn check(world: &mut World, level: &SceneFile) -> Result<(), Error> {
    let refuse = |world: &World, entity, fault| Err(level.error_at(&path_in_scene(world, entity), fault));
    for entry in world.lookup(ROOT).into_iter().flat_map(|root| world.descendants::<ChildOf>(root)) {
        if world.has::<Ship>(entry) || world.has::<Shot>(entry) || world.has::<Blast>(entry) {
            return refuse(world, entry, "only the game makes a Ship, a Shot or a Blast");
        }
    }
    let is_size = |size: f32| (0.05..=MAX_LENGTH).contains(&size);
    for entity in world.entities() {
        let sizes = match world.get::<Shape>(entity) {
            Some(&Shape::Ball { radius }) => [radius; 2],
            Some(&Shape::Box { width, height }) => [width, height],
            None => [1.0; 2],
        };
        if !sizes.into_iter().all(is_size) {
            return refuse(world, entity, "its size is not from 0.05 to 1000");
        } else if world.get::<Body>(entity).is_some_and(|body| !is_size(body.mass) || !is_size(body.drag)) {
            return refuse(world, entity, "its mass or drag is not from 0.05 to 1000");
        } else if world
            .get::<Pose>(entity)
            .is_some_and(|it| !(it.at.length() <= MAX_LENGTH && it.angle.is_finite()))
        {
            return refuse(world, entity, "it is more than 1000 from the centre, or its angle is no number");
        } else if world.get::<Places>(entity).is_some_and(|places| !world.has::<Prefab>(places.0)) {
            return refuse(world, entity, "what it places is not a prefab");
        }
    }
    let layouts = layouts(world);
    for layout in 0..layouts.len().max(1) {
        enable_layout(world, layout)?;
        let starts = world.query::<&Pose>().filter::<With<Start>>().iter().count();
        if starts < MAX_SHIPS {
            let path = layouts.get(layout).map(|&layout| path_in_scene(world, layout)).unwrap_or_default();
            return Err(level.error_at(&path, format!("a round needs {MAX_SHIPS} starts, and has {starts}")));
        }
    }
    Ok(())
}

fn path_in_scene(world: &World, mut entity: Entity) -> String {
    let mut steps = Vec::new();
    while let Some(parent) = world.target::<ChildOf>(entity) {
        let earlier = world.sources::<ChildOf>(parent).take_while(|&sibling| sibling != entity);
        let number = earlier.filter(|&sibling| world.name(sibling).is_none()).count();
        steps.insert(0, world.name(entity).map_or(format!("#{number}"), str::to_owned));
        entity = parent;
    }
    steps.join(".")
}
