//! Saving and restoring one entity's components.
//!
//! An undo in an editor should put one entity back and leave the rest of the world as it is. So its components are
//! cloned out of a snapshot, and inserted by an ordinary edit.

use super::Snapshot;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, DynamicBundle, TypeInfo, TypeList};
use crate::world::{World, edit, local_requirements};
use std::fmt;
use std::sync::Arc;

/// One entity's components at one moment. Made by [`World::snapshot_of`].
#[derive(Clone)]
pub struct EntitySnapshot {
    pub(super) entity: Entity,
    pub(super) components: Arc<DynamicBundle>,
}

impl EntitySnapshot {
    /// Whose components these are.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// One of them.
    pub fn get<T: Component>(&self) -> Option<&T> {
        self.components.value(T::info())?.downcast()
    }
}

impl fmt::Debug for EntitySnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.entity)?;
        f.debug_list().entries(self.components.values()).finish()
    }
}

/// Clones of an entity's components.
pub struct Components(pub(super) DynamicBundle);

impl Components {
    /// Adds the local components that the entity will need and lack. The types are registered.
    pub(super) fn add_required(&mut self, world: &mut World, entity: Entity) {
        if !self.0.types().any(TypeInfo::requires_local) {
            return;
        }
        let held = world.living(entity).into_iter().flat_map(|entity| world.storage.types_of(entity));
        let kept: TypeList = held.filter(|info| info.options.local || self.0.has(info)).collect();
        let gained: TypeList = self.0.types().filter(|info| !kept.contains(info)).collect();
        for required in local_requirements(&mut world.registry, &gained, &kept) {
            (required.add_to)(&mut self.0);
        }
    }

    /// Makes these the entity's components, beside its transient ones, and is left with those that they replace.
    /// The entity is alive or its slot is free, and an operation is under way.
    pub(super) fn put_on(&mut self, world: &mut World, entity: Entity) {
        let bundle = &mut self.0;
        if world.contains(entity) {
            let is_unwanted = |info: &TypeInfo| {
                !bundle.has(info) && (!info.options.transient || bundle.types().any(|new| new.excludes(info)))
            };
            let removed: TypeList =
                world.storage.types_of(entity.slot()).filter(|info| is_unwanted(info)).collect();
            edit::between_observers(world, entity, bundle, &removed);
        } else {
            world.storage.revive(entity);
            world.storage.edit(entity.slot(), bundle, &[], &mut world.changes);
            world.announce_birth(entity);
        }
    }
}

/// What [`World::restore_entity`] takes an entity from: a [`Snapshot`] or an [`EntitySnapshot`].
/// It cannot be implemented outside the library.
pub trait HoldsEntities {
    #[doc(hidden)]
    fn clone_components(&self, entity: Entity) -> Result<Components, Error>;
}

impl HoldsEntities for Snapshot {
    fn clone_components(&self, entity: Entity) -> Result<Components, Error> {
        let values = self.contains(entity).then(|| self.0.storage.view().values(entity.slot()));
        DynamicBundle::of_clones(values.ok_or(Error::NotInSnapshot(entity))?).map(Components)
    }
}

impl HoldsEntities for EntitySnapshot {
    fn clone_components(&self, entity: Entity) -> Result<Components, Error> {
        let values = (self.entity == entity).then(|| self.components.values());
        DynamicBundle::of_clones(values.ok_or(Error::NotInSnapshot(entity))?).map(Components)
    }
}
