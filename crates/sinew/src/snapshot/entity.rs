//! Saving and restoring one entity's components.
//!
//! An undo in an editor should put one entity back and leave the rest of the world as it is. So its components are
//! cloned out of a snapshot, and inserted by an ordinary edit.

use super::Snapshot;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, DynamicBundle};
#[cfg(doc)]
use crate::world::World;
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
