//! Prefabs: templates in families, and the copies made of them.
//!
//! A prefab is an ordinary entity that queries skip. An instance gets its own clone of each component, so loops over
//! instances are as fast as any, and keeps an `IsA` link to say where it came from.

mod build;
mod clone;
mod counterparts;
mod family;
mod links;
mod plan;
mod remap;
mod template;

pub(crate) use build::{NewLink, finish_tree};
pub(crate) use counterparts::Counterparts;
pub(crate) use family::{Child, Family, Live, children_of};
pub(crate) use links::{LinkSet, find_cycle, is_pairing, links_to_inherit, ordered};
pub(crate) use plan::Plans;
pub(crate) use remap::push_remapped;
pub(crate) use template::nearest_holders;

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::Bundle;
use crate::types::Prefab;
use crate::world::{World, edit};

impl World {
    /// Spawns a template: an entity tagged [`Prefab`], which queries skip. Give it a base with
    /// `relate(prefab, IsA, base)`, and children with `relate(child, ChildOf, prefab)`.
    pub fn spawn_prefab<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.spawn((bundle, Prefab))
    }

    /// Makes an entity with a clone of the nearest value of each component along the prefab's `IsA`
    /// chain, except those marked `no_inherit` or `no_copy`. Later changes to the prefab do not reach it.
    ///
    /// The children of every prefab in the chain are instantiated with it, to any depth and under their
    /// names. A child of a nearer prefab replaces a farther one that it `IsA` or shares a name with, and
    /// inherits from it. Each instance `IsA` its prefab. The root takes neither the prefab's name nor its
    /// parent. Other links are copied only if their relation is marked `inherit`. Such a link, and a handle in a
    /// component marked `remap`, leads to the instance's own part where it led to a part of the prefab.
    ///
    /// The first call works out a plan, which serves until the prefab's types, bases or children change.
    ///
    /// Fails, and changes nothing, if the prefab contains itself or a component is not `Clone`. A
    /// `transient` one that is not `Clone` is left out.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, Debug, PartialEq)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let goblin = world.spawn_prefab(Health(5));
    /// let first = world.instantiate(goblin)?;
    /// assert!(world.is_a(first, goblin) && world.get(first) == Some(&Health(5)));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn instantiate(&mut self, prefab: Entity) -> Result<Entity, Error> {
        build::instance(self, prefab)
    }

    /// [`instantiate`](Self::instantiate) `count` times, faster. Returns the roots.
    pub fn instantiate_many(&mut self, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
        build::instances(self, prefab, count)
    }

    /// Copies an entity with its descendants: their components, their names below the root, and the
    /// links that they are the source of. A link within the tree points at the copy, and so does a handle in a
    /// component marked `remap`. One marked `no_copy` is left out. The root keeps its parent, unless a
    /// [`scope`](Self::scope) gives it another.
    ///
    /// Fails, and changes nothing, if a component or relation is not `Clone`. A `transient` component
    /// that is not `Clone` is left out.
    pub fn clone_entity(&mut self, original: Entity) -> Result<Entity, Error> {
        clone::clone(self, self.living(original)?)
    }

    /// Inserts on an existing entity the components that an instance of the prefab would get. It makes
    /// no children and no `IsA` link.
    pub fn apply_prefab(&mut self, entity: Entity, prefab: Entity) -> Result<(), Error> {
        self.living(entity)?;
        let chain: Vec<_> = self.links.lineage(self.living(prefab)?).collect();
        let values = template::inherited(self, &chain).map(|(_, value)| value);
        let is_prefab = |handle| self.living(handle).is_ok_and(|handle| chain.contains(&handle));
        let bundle = clone::copies_of(values, |handle| is_prefab(handle).then_some(entity))?;
        edit::insert_dynamic(self, entity, bundle)
    }

    /// Whether `entity` is `base`, or `IsA` it at any depth. False if either is dead.
    pub fn is_a(&self, entity: Entity, base: Entity) -> bool {
        self.directory().is_a(entity, base)
    }

    /// The part of an instance that was made from this part of its prefab, or from one that overrides it.
    /// It searches the instance and its descendants, depth first.
    pub fn find_instance(&self, instance: Entity, prefab_part: Entity) -> Option<Entity> {
        self.directory().find_instance(instance, prefab_part)
    }
}
