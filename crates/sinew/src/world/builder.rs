//! Components that are chosen at run time, to spawn or to change an entity in one move.
//!
//! A bundle's types are fixed when it is compiled, and each `insert` or `remove` moves the entity's row. A builder
//! gathers any number of those, so that the row moves once and observers see no state in between.

use super::{World, edit};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::types::bundle::{Sink, Source, Visitor};
use crate::raw::{Bundle, Component, DynamicBundle, TypeList};
use std::{fmt, mem};

/// Components to insert and to remove, for [`World::spawn_built`] or [`World::edit`].
///
/// Of two calls about one type, the later counts. Using a builder empties it and keeps its memory.
///
/// ```
/// # use sinew::{EntityBuilder, prelude::*};
/// #[derive(Component)]
/// struct Egg;
/// #[derive(Component)]
/// struct Chick;
/// #[derive(Component)]
/// struct Golden;
///
/// let (mut world, mut builder, is_lucky) = (World::new(), EntityBuilder::new(), true);
/// builder.insert(Egg);
/// if is_lucky {
///     builder.insert(Golden);
/// }
/// let bird = world.spawn_built(&mut builder);
/// world.edit(bird, builder.remove::<Egg>().insert(Chick))?;
/// assert_eq!(world.components(bird), ["Chick", "Golden"]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct EntityBuilder {
    inserted: DynamicBundle,
    removed: TypeList,
}

struct Inserting<'a>(&'a mut EntityBuilder);

impl Sink for Inserting<'_> {
    fn put<T: Component>(&mut self, value: T) {
        let _earlier = self.0.inserted.take::<T>();
        self.0.removed.retain(|info| *info != T::info());
        self.0.inserted.put(value);
    }
}

struct RemovalList<'a>(&'a mut EntityBuilder);

impl Visitor for RemovalList<'_> {
    fn visit<T: Component>(&mut self) {
        let _earlier = self.0.inserted.take::<T>();
        if !self.0.removed.contains(&T::info()) {
            self.0.removed.push(T::info());
        }
    }
}

impl EntityBuilder {
    /// One that inserts and removes nothing.
    pub fn new() -> EntityBuilder {
        EntityBuilder::default()
    }

    /// Adds components, which replace those that the entity has.
    pub fn insert(&mut self, bundle: impl Bundle) -> &mut EntityBuilder {
        bundle.put(&mut Inserting(self));
        self
    }

    /// Has the entity lose these components, if it has them.
    pub fn remove<B: Bundle>(&mut self) -> &mut EntityBuilder {
        B::visit(&mut RemovalList(self));
        self
    }

    /// Whether it will insert the component.
    pub fn has<T: Component>(&self) -> bool {
        self.inserted.has(T::info())
    }

    pub(crate) fn types(&self) -> TypeList {
        self.inserted.types().chain(self.removed.iter().copied()).collect()
    }

    pub(super) fn spawn(&mut self, world: &mut World) -> Entity {
        self.empty_into(|inserted, _| edit::spawn_dynamic(world, inserted))
    }

    pub(super) fn apply(&mut self, world: &mut World, entity: Entity) -> Result<(), Error> {
        world.living(entity)?;
        self.empty_into(|inserted, removed| edit::exchange(world, entity, inserted, removed))
    }

    /// The parts are taken, so that a panic leaves none of the entity's old values behind as new ones.
    fn empty_into<T>(&mut self, work: impl FnOnce(&mut DynamicBundle, TypeList) -> T) -> T {
        let EntityBuilder { mut inserted, removed } = mem::take(self);
        let result = work(&mut inserted, removed);
        inserted.clear();
        self.inserted = inserted;
        result
    }
}

impl fmt::Debug for EntityBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inserted: TypeList = self.inserted.types().collect();
        f.debug_struct("EntityBuilder").field("insert", &inserted).field("remove", &self.removed).finish()
    }
}
