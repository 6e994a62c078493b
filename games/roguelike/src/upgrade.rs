//! Brings a save of the first release up to date. It had six prefabs, no phases and no tally.

use anyhow::{Context as _, Result};
use serde::Deserialize;
use sinew::SceneFile;
use sinew::prelude::*;

use crate::components::{Tally, Turn};
use crate::content::STANDARD;
use crate::prefabs::Catalog;
use crate::systems;

/// Its prefabs, which it made in code.
const FIRST_RELEASE: &str = include_str!("../content/first_release.json");

/// Version 1 had a field for each prefab.
#[derive(Deserialize)]
pub struct FirstCatalog {
    enemy: Entity,
}

/// An empty list marks the world as one to [`upgrade`].
pub fn migrate_catalog(old: FirstCatalog) -> Catalog {
    Catalog { enemy: old.enemy, prefabs: Vec::new() }
}

/// Does nothing to a world that is up to date.
pub fn upgrade(world: &mut World) -> Result<()> {
    if !world.resource::<Catalog>()?.prefabs.is_empty() {
        return Ok(());
    }
    // Bodies move in id order, so the ids that are waiting to be used again are held for them.
    let mut held: Vec<Entity> = Vec::new();
    while held.last().is_none_or(|last| last.generation() > 1) {
        held.push(world.spawn(()));
    }
    held.pop().into_iter().try_for_each(|unused| world.despawn(unused))?;

    // A reload adds what is new, and keeps any edits that the player made in the inspector.
    let game = world.lookup("game").context("it has no prefabs")?;
    world.reload_scene(game, &SceneFile::parse(FIRST_RELEASE)?, &STANDARD)?;
    systems::spawn_phases(world)?;
    held.into_iter().rev().try_for_each(|entity| world.despawn(entity))?;

    world.insert_resource(Catalog::of(world)?);
    world.insert_resource(Tally { since: world.resource::<Turn>()?.0, ..Tally::default() });
    Ok(())
}
