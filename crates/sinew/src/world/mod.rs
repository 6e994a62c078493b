//! The world, and the raw operations on it that run no observer.

pub(crate) mod access;
pub(crate) mod batch;
mod copy;
mod memory;
mod resources;
mod rows;
mod tracking;

use crate::component::info::TypeInfo;
use crate::component::{Component, Relation};
use crate::cpu::InstructionSet;
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::builtin::{ChildOf, DependsOn, Disabled, IsA, Module, Prefab};
use crate::storage::by_type::ByType;
use crate::storage::column::Column;
use crate::storage::edges::Edges;
use crate::storage::index::ValueIndex;
use crate::storage::links::Links;
use crate::storage::matches::QueryCache;
use crate::storage::names::Names;
use crate::storage::observers::Observers;
use crate::storage::queue::Queue;
use crate::storage::registry::Registry;
use crate::storage::scopes::Scopes;
use crate::storage::slots::{Location, Slots};
use crate::storage::sparse::SparseSet;
use crate::storage::tables::Tables;
use crate::storage::watch::{ReaderNames, Watcher};
use std::fmt;
use std::sync::{Arc, Mutex};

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
pub struct World {
    pub(crate) slots: Slots,
    pub(crate) tables: Tables,
    pub(crate) sparse: ByType<SparseSet>,
    pub(crate) links: ByType<Links>,
    pub(crate) names: Names,
    /// Each column has one row, or none.
    pub(crate) resources: ByType<Column>,
    pub(crate) events: ByType<Queue>,
    pub(crate) removals: ByType<Queue>,
    pub(crate) watchers: ByType<Vec<Arc<Watcher>>>,

    // The rest is code or cache, and is not rewound.
    pub(crate) registry: Registry,
    #[cfg(feature = "serde")]
    #[cfg(feature = "serde")]
    pub(crate) migrations: crate::save::Migrations,
    pub(crate) readers: ReaderNames,
    pub(crate) observers: Observers,
    pub(crate) indexes: ByType<Mutex<ValueIndex>>,
    pub(crate) edges: Edges,
    pub(crate) queries: QueryCache,
    pub(crate) scope: Scopes,
    /// Whether any store shares pages with a snapshot, and so needs its writes marked.
    pub(crate) has_snapshot: bool,
    pub(crate) stray_errors: Vec<Error>,
    pub(crate) instruction_set: InstructionSet,
}

impl Default for World {
    fn default() -> Self {
        World::new()
    }
}

impl World {
    /// An empty world.
    pub fn new() -> World {
        let mut registry = Registry::default();
        let components = [Disabled::info(), Prefab::info(), Module::info()];
        let relations = [ChildOf::info(), IsA::info(), DependsOn::info()];
        components.into_iter().chain(relations).for_each(|info: &TypeInfo| registry.add(info));
        World {
            slots: Slots::default(),
            tables: Tables::default(),
            sparse: ByType::default(),
            links: ByType::default(),
            names: Names::default(),
            resources: ByType::default(),
            events: ByType::default(),
            removals: ByType::default(),
            watchers: ByType::default(),
            registry,
            #[cfg(feature = "serde")]
            #[cfg(feature = "serde")]
            migrations: Default::default(),
            readers: ReaderNames::default(),
            observers: Observers::default(),
            indexes: ByType::default(),
            edges: Edges::default(),
            queries: QueryCache::default(),
            scope: Scopes::default(),
            has_snapshot: false,
            stray_errors: Vec::new(),
            instruction_set: InstructionSet::detect(),
        }
    }

    /// How many entities are alive, with disabled ones, prefabs and modules.
    pub fn len(&self) -> usize {
        self.slots.living()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.slots.locate(entity).is_some()
    }

    /// Every living entity in order of index, with disabled ones, prefabs and modules.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.slots.entities()
    }

    /// The vector instructions that this world's loops run with.
    pub fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
    }

    /// Runs this world's loops as on a CPU without wide vectors. The results are the same.
    pub fn use_portable_loops(&mut self) {
        self.instruction_set = InstructionSet::Portable;
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location, Error> {
        match self.slots.locate(entity) {
            Some(at) => Ok(at),
            None => Err(Error::NoSuchEntity(entity)),
        }
    }

    /// The slot index of a living entity.
    #[inline(always)]
    pub(crate) fn index_of(&self, entity: Entity) -> Option<u32> {
        self.contains(entity).then_some(entity.index())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.tables.occupied().len();
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("tables", &tables)
            .finish_non_exhaustive()
    }
}
