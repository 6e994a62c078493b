//! The world's calls for scenes, and their commands.

use super::{SceneFile, export, reload, spawn};
use crate::command::{CommandBuffer, EntityCommands, Target};
use crate::entity::Entity;
use crate::error::Error;
use crate::world::World;

impl World {
    /// Makes an unnamed root, with the scene's entries as its children. Despawning the root takes them all.
    ///
    /// It is an ordinary edit: a [`scope`](Self::scope) applies to the root, and observers hear of each entity once
    /// all are in place. The world must have stored or [registered](Self::register) the scene's types. A path leads to
    /// an entity of the scene if there is one, and else to one of the world.
    ///
    /// It costs the entities made, and decodes each value that the file gives. After an error nothing has changed.
    pub fn spawn_scene(&mut self, scene: &SceneFile) -> Result<Entity, Error> {
        spawn::spawn(self, &scene.0)
    }

    /// A scene of these entities and their descendants, with only what differs from their prefabs. Spawning it, here
    /// or in another world, makes an equal tree.
    ///
    /// Handles and links among them lead to the copies. One to another entity is written as a path, if that and all its
    /// ancestors have names. Otherwise such a handle is dead on arrival, and such a link is left out. So are
    /// `transient` and `local` components.
    ///
    /// Fails if an entity is dead, two of them have one name, a name is over 1,024 bytes, or a type has no serde.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let (mut port, mut sea) = (World::new(), World::new());
    /// let ship = port.spawn(());
    /// let mast = port.spawn_child(ship, ())?;
    /// port.set_name(ship, "Ship").and(port.set_name(mast, "Mast"))?;
    ///
    /// let arrivals = sea.spawn_scene(&port.scene_of([ship])?)?;
    /// assert!(sea.lookup_in(arrivals, "Ship.Mast").is_some());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scene_of(&self, entities: impl IntoIterator<Item = Entity>) -> Result<SceneFile, Error> {
        SceneFile::parse(&export::text_of(self, &Vec::from_iter(entities))?)
    }

    /// Applies what differs between two versions of a scene to the tree that was spawned from the first, and leaves
    /// the rest as the game has it. Entries are matched by path, or by position where they have no name.
    ///
    /// A field that an entry changes is set. A field that a prefab changes reaches each instance that still holds the
    /// old value, also those that the game made. What the game has despawned, moved or renamed is left alone.
    ///
    /// It costs both scenes and the instances of changed prefabs. After an error nothing has changed.
    pub fn reload_scene(&mut self, root: Entity, old: &SceneFile, new: &SceneFile) -> Result<(), Error> {
        reload::reload(self, root, &old.0, &new.0)
    }
}

impl CommandBuffer {
    /// Queues [`World::spawn_scene`]. Further commands can be chained onto the root.
    pub fn spawn_scene(&mut self, scene: &SceneFile) -> EntityCommands<'_> {
        let scene = scene.clone();
        self.make_entity(move |world| world.spawn_scene(&scene))
    }

    /// Queues [`World::reload_scene`].
    pub fn reload_scene(&mut self, root: impl Into<Target>, old: &SceneFile, new: &SceneFile) {
        let (old, new) = (old.clone(), new.clone());
        self.with_entity(root, move |world, root| world.reload_scene(root, &old, &new));
    }
}
