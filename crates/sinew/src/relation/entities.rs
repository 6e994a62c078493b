//! What is known of entities beside their components: who is alive, their names and their families.
//!
//! A system may want these while others write components, so it cannot have the whole world. [`Entities`] borrows
//! only the parts that change between systems, and the world's own calls go through it too.

use super::{LinkStore, Names, spell_path};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{EntityIndex, Relation, Slots, Structure};
use crate::types::ChildOf;
#[cfg(doc)]
use crate::world::World;
use std::fmt;
use std::iter::successors;

/// A system's parameter for what is known of entities beside their components and links: who is alive,
/// their names and paths, their prefab families, and [joins](Self::join). It conflicts with nothing.
#[derive(Clone, Copy)]
pub struct Entities<'w> {
    pub(crate) structure: &'w Structure,
    slots: &'w Slots,
    pub(crate) links: &'w LinkStore,
    pub(crate) names: &'w Names,
}

impl fmt::Debug for Entities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entities").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<'w> Entities<'w> {
    #[inline]
    pub(crate) fn new(structure: &'w Structure, links: &'w LinkStore, names: &'w Names) -> Self {
        Entities { structure, slots: structure.slots(), links, names }
    }

    /// As [`World::contains`].
    pub fn contains(self, entity: Entity) -> bool {
        self.slots.locate(entity).is_some()
    }

    /// As [`World::len`].
    pub fn len(self) -> usize {
        self.slots.living()
    }

    /// As [`World::is_empty`].
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// As [`World::lookup`].
    pub fn lookup(self, path: &str) -> Option<Entity> {
        self.follow(None, path)
    }

    /// As [`World::lookup_in`].
    pub fn lookup_in(self, parent: Entity, path: &str) -> Option<Entity> {
        self.follow(Some(self.slots.index_of(parent)?), path)
    }

    fn follow(self, mut reached: Option<EntityIndex>, path: &str) -> Option<Entity> {
        for name in path.split('.') {
            reached = Some(match name.strip_prefix('#') {
                Some(handle) => self
                    .slots
                    .index_of(Entity::parse(handle)?)
                    .filter(|&child| self.links.parent(child) == reached)?,
                None => self.names.holder(reached, name)?,
            });
        }
        reached.map(|entity| self.slots.entity(entity))
    }

    /// As [`World::name`].
    pub fn name(self, entity: Entity) -> Option<&'w str> {
        Some(&self.names.get(self.slots.index_of(entity)?)?.text)
    }

    /// As [`World::path`].
    pub fn path(self, entity: Entity) -> Option<String> {
        let upwards = successors(Some(self.slots.index_of(entity)?), |&entity| self.links.parent(entity));
        Some(spell_path(upwards.map(|entity| self.slots.entity(entity)), |entity| self.name(entity)))
    }

    /// As [`World::is_a`].
    pub fn is_a(self, entity: Entity, base: Entity) -> bool {
        self.contains(entity)
            && self.contains(base)
            && self.links.lineage(entity.slot()).any(|up| up == base.slot())
    }

    /// As [`World::find_instance`].
    pub fn find_instance(self, instance: Entity, prefab_part: Entity) -> Option<Entity> {
        let root = self.slots.index_of(instance)?;
        let part = self.slots.index_of(prefab_part)?;
        let found = self.first_made_from(root, part).or_else(|| self.overrider_by_name(root, part));
        found.map(|entity| self.slots.entity(entity))
    }

    fn first_made_from(self, root: EntityIndex, part: EntityIndex) -> Option<EntityIndex> {
        let mut tree = std::iter::once(root).chain(self.links.descendants(ChildOf::type_index(), root));
        tree.find(|&entity| self.links.lineage(entity).any(|base| base == part))
    }

    /// Follows the part's path, from its nearest ancestor that has an instance under `root`.
    fn overrider_by_name(self, root: EntityIndex, mut part: EntityIndex) -> Option<EntityIndex> {
        let mut path = Vec::new();
        loop {
            let name = self.names.get(part)?;
            path.push(&name.text);
            part = name.parent?;
            if let Some(owner) = self.first_made_from(root, part) {
                return path
                    .iter()
                    .rev()
                    .try_fold(owner, |parent, name| self.names.holder(Some(parent), name));
            }
        }
    }

    /// Fails if another entity has the name under this parent.
    pub(super) fn check_name_free(
        self,
        entity: Entity,
        parent: Option<EntityIndex>,
        name: &str,
    ) -> Result<(), Error> {
        match self.names.holder(parent, name).filter(|&holder| holder != entity.slot()) {
            Some(holder) => {
                Err(Error::DuplicateName { name: name.to_owned(), entity, holder: self.slots.entity(holder) })
            }
            None => Ok(()),
        }
    }

    /// Fails if the entity's name is taken under this parent.
    pub(super) fn check_name_fits(self, entity: Entity, parent: Option<EntityIndex>) -> Result<(), Error> {
        self.name(entity).map_or(Ok(()), |name| self.check_name_free(entity, parent, name))
    }
}
