//! The tags and relations that the library gives a meaning.
//!
//! Hiding an entity, or giving it a parent, needs no storage of its own. Each is an ordinary tag or relation, so it
//! is queried, observed, rewound and saved like any other.

use crate::raw::{Component, Relation, Table, TypeInfo};
use sinew_derive::{Component, Relation};

/// Hides an entity from queries, and keeps its data. Queries that name it, as in `With<Disabled>`
/// or `Allow<Disabled>`, still see the entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sinew.Disabled")]
pub struct Disabled;

/// Marks a template for `World::instantiate`. Queries skip prefabs unless they name this tag,
/// and so do `on_enter` and `on_exit`. Observers of components, links and despawns never run for them.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sinew.Prefab", no_inherit)]
pub struct Prefab;

/// Marks an entity made by `World::module` to hold names.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sinew.Module", no_inherit)]
pub struct Module;

/// Links a child to its one parent. Children are ordered, and are despawned with their parent.
#[derive(Relation, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[relation(name = "sinew.ChildOf", exclusive, acyclic, on_target_despawn = "despawn")]
pub struct ChildOf;

/// Links an instance to its prefab, or a prefab to its base.
#[derive(Relation, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[relation(name = "sinew.IsA", exclusive, acyclic)]
pub struct IsA;

/// Links an entity to those that must come before it. It refuses cycles. [`Schedule::add_phases`](crate::Schedule::add_phases)
/// orders phases by it.
#[derive(Relation, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[relation(name = "sinew.DependsOn", acyclic)]
pub struct DependsOn;

/// On the root of a scene that has entities without names: which they are, so that a reload still finds them after
/// the game has despawned or added some.
#[cfg(feature = "serde")]
#[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[component(name = "sinew.SceneIndex", remap)]
pub(crate) struct SceneIndex {
    /// A hash of the shape of the tree that the list is for.
    pub shape: u32,
    pub unnamed: Vec<crate::entity::Entity>,
}

/// Every world and every view knows these.
pub(crate) fn built_in() -> [&'static TypeInfo; 6] {
    [Disabled::info(), Prefab::info(), Module::info(), ChildOf::info(), IsA::info(), DependsOn::info()]
}

/// A set of the tags that hide an entity from queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Hidden {
    pub disabled: bool,
    pub prefab: bool,
}

impl Hidden {
    /// The tags that hide a table's entities.
    #[inline]
    pub fn in_table(table: &Table) -> Hidden {
        Hidden { disabled: table.has(Disabled::type_index()), prefab: table.has(Prefab::type_index()) }
    }

    #[inline]
    pub fn any(self) -> bool {
        self.disabled || self.prefab
    }
}
