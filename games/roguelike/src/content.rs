//! The monsters and items that a game starts with: those of a scene file, and then those of any mods.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use sinew::prelude::*;
use sinew::{Module, SceneFile};

use crate::components::registered_world;
use crate::mods;
use crate::plan::Species;
use crate::prefabs::{self, Catalog};

pub(crate) static STANDARD: LazyLock<SceneFile> =
    LazyLock::new(|| include_str!("../content/standard.json").parse().expect("the file is built in"));

pub(crate) static STANDARD_SPECIES: LazyLock<Vec<Species>> =
    LazyLock::new(|| Content::standard().and_then(|it| it.species()).expect("the file is built in"));

/// A world that has the player and the prefabs, and no game yet.
pub struct Content {
    pub(crate) world: World,
    pub(crate) player: Entity,
}

impl Content {
    /// The game's own monsters and items.
    pub fn standard() -> Result<Self> {
        Self::spawn(&STANDARD)
    }

    /// Those of a game in play, with its mods, whose files may be long gone.
    pub(crate) fn copied_from(world: &World) -> Result<Self> {
        let modules = ["game.monsters", "game.items", "game.mods"].map(|path| world.lookup(path));
        Self::spawn(&world.scene_of(modules.into_iter().flatten())?)
    }

    fn spawn(scene: &SceneFile) -> Result<Self> {
        let mut world = registered_world();
        let player = prefabs::spawn_player(&mut world);
        let root = world.spawn_scene(scene)?;
        world.insert(root, Module)?;
        world.set_name(root, "game")?;
        Ok(Self { world, player })
    }

    /// Adds the prefabs of a scene file, as `game.mods.1`, `game.mods.2` and so on.
    pub fn with_mod(self, path: &Path) -> Result<Self> {
        self.with_scene(&SceneFile::open(path).context("bad mod")?).context("bad mod")
    }

    pub(crate) fn with_scene(mut self, scene: &SceneFile) -> Result<Self> {
        let world = &mut self.world;
        let all = world.module("game.mods")?;
        let root = world.scope(all, |world| world.spawn_scene(scene))??;
        world.set_name(root, &world.sources::<ChildOf>(all).count().to_string())?;
        mods::admit(world, root, scene)?;
        Ok(self)
    }

    /// Every kind of thing, for reading a map.
    pub fn species(&self) -> Result<Vec<Species>> {
        Catalog::of(&self.world)?.species(&self.world)
    }
}
