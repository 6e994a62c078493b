//! The world: the struct that holds every store, and the calls for entities and resources.
//!
//! Each concept keeps its data and its calls in a folder of its own, and adds those calls to [`World`] there. So
//! this is the one folder that all the others may import, and through which they reach each other.

mod builder;
pub(crate) mod despawn;
pub(crate) mod edit;
mod entities;
pub(crate) mod probe;
pub(crate) mod requirements;
mod resources;

pub(crate) use requirements::local_requirements;
pub(crate) use resources::{Resources, ResourcesData};

pub use builder::EntityBuilder;

use crate::change::Changes;
use crate::entity::Entity;
use crate::error::Error;
use crate::observer::Observers;
use crate::query::Queries;
use crate::raw::{EntityIndex, InstructionSet, Storage};
use crate::relation::{LinkStore, Names, Scopes};
use crate::types::Registry;
use std::fmt;

/// Entities with their components, relations and names, and the resources and events beside them.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component, Debug, PartialEq)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Velocity(f32);
///
/// let mut world = World::new();
/// let ball = world.spawn((Position(0.0), Velocity(2.0)));
/// for (position, velocity) in world.query_mut::<(&mut Position, &Velocity)>() {
///     position.0 += velocity.0;
/// }
/// assert_eq!(world.get::<Position>(ball), Some(&Position(2.0)));
/// ```
#[derive(Default)]
pub struct World {
    // `snapshot/stores.rs` says of each field whether it rewinds.
    pub(crate) storage: Storage,
    pub(crate) links: LinkStore,
    pub(crate) names: Names,
    pub(crate) resources: Resources,
    pub(crate) changes: Changes,
    pub(crate) registry: Registry,
    #[cfg(feature = "serde")]
    pub(crate) migrations: crate::save::Migrations,
    pub(crate) observers: Observers,
    pub(crate) queries: Queries,
    pub(crate) scopes: Scopes,
    pub(crate) prefab_plans: crate::relation::prefab::Plans,
    /// The memory of the last bundle that a slower edit needed, for the next.
    pub(crate) spare_bundle: Option<Box<crate::raw::DynamicBundle>>,
    pub(crate) probe: Option<Box<dyn probe::Probe>>,
}

impl World {
    /// An empty world.
    pub fn new() -> World {
        World::default()
    }

    /// How many entities are alive, with disabled ones, prefabs and modules.
    pub fn len(&self) -> usize {
        self.storage.slots().living()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage.slots().locate(entity).is_some()
    }

    /// Every living entity in order of index, with disabled ones, prefabs and modules.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.storage.slots().entities()
    }

    /// The vector instructions that this world's loops run with.
    pub fn instruction_set(&self) -> InstructionSet {
        self.storage.instruction_set()
    }

    /// Runs this world's loops as on a CPU without wide vectors. The results are the same.
    pub fn use_portable_loops(&mut self) {
        self.storage.use_portable_loops();
    }

    /// Has the probe told of each schedule, system, queue of commands and observer as it takes the world and gives it
    /// back, and returns the probe that it replaces. It lasts through `restore`, `load` and `clear`.
    ///
    /// While there is one, systems do not overlap. The results are the same.
    pub fn set_probe(&mut self, probe: Option<Box<dyn probe::Probe>>) -> Option<Box<dyn probe::Probe>> {
        std::mem::replace(&mut self.probe, probe)
    }

    /// The slot of an entity, or the error that it is dead.
    #[inline]
    pub(crate) fn living(&self, entity: Entity) -> Result<EntityIndex, Error> {
        match self.storage.slots().index_of(entity) {
            Some(index) => Ok(index),
            None => Err(Error::NoSuchEntity(entity)),
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.storage.occupied_tables().count();
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("tables", &tables)
            .finish_non_exhaustive()
    }
}
