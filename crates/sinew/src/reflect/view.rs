//! One way to read a world, a snapshot or a save.
//!
//! A tool should work on all three without being written three times. A [`View`] borrows any of them as a
//! [`Backend`], checks the handles that it is given, and builds its answers from the back end's few calls.

use super::backend::{Backend, CHILD_OF, Inventory, TableRef, Type};
use super::entity_set::EntitySet;
use super::{Datum, Link};
use crate::entity::Entity;
use crate::kind::Kind;
use crate::query::Candidates;
use crate::raw::EntityIndex;
use crate::relation::{End, spell_path};
use crate::snapshot::Snapshot;
use crate::types::built_in;
use crate::world::World;
use std::fmt;
use std::iter::successors;

/// A read-only look at a [`World`], a [`Snapshot`] or a `SaveFile`, by the names of types. Make one with
/// `View::from`, which costs nothing.
///
/// A world, its snapshot and its save give the same answers, except that only the world holds what is
/// `transient` and knows the types that nothing uses. A dead entity has nothing: no name, parent or
/// component. Names come back as they are stored; pass them through [`printable`](super::printable)
/// on their way to a terminal.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) backend: &'a dyn Backend,
    more_types: Option<&'a World>,
}

impl<'a> From<&'a World> for View<'a> {
    fn from(world: &'a World) -> View<'a> {
        View { backend: world, more_types: None }
    }
}

impl<'a> From<&'a Snapshot> for View<'a> {
    fn from(snapshot: &'a Snapshot) -> View<'a> {
        View { backend: &*snapshot.0, more_types: None }
    }
}

#[cfg(feature = "serde")]
impl<'a> From<&'a crate::save::SaveFile> for View<'a> {
    fn from(file: &'a crate::save::SaveFile) -> View<'a> {
        View { backend: file, more_types: None }
    }
}

impl<'a> View<'a> {
    /// Also knows every type that `world` does, so that a query on an old snapshot may name a component
    /// that nobody held then.
    #[must_use]
    pub fn with_types_of(self, world: &'a World) -> View<'a> {
        View { more_types: Some(world), ..self }
    }

    /// How many entities are alive, with disabled ones, prefabs and modules.
    pub fn len(self) -> usize {
        self.backend.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive.
    pub fn contains(self, entity: Entity) -> bool {
        self.backend.entity(entity.slot()) == Some(entity)
    }

    /// Every living entity, in order of index.
    pub fn entities(self) -> impl Iterator<Item = Entity> {
        (0..self.backend.slot_count())
            .map(EntityIndex::new)
            .filter_map(move |index| self.backend.entity(index))
    }

    /// The entity's own name.
    pub fn name(self, entity: Entity) -> Option<&'a str> {
        self.backend.name(self.index(entity)?)
    }

    /// The entity's path, as [`World::path`] spells it.
    pub fn path(self, entity: Entity) -> Option<String> {
        let upwards = successors(Some(entity), |&entity| self.parent(entity));
        self.contains(entity).then(|| spell_path(upwards, |entity| self.name(entity)))
    }

    /// The entity at a path, as in [`World::lookup`]; a path may also start at any handle, as in `#3v1`.
    /// In a snapshot or a save, each step scans the names.
    pub fn lookup(self, path: &str) -> Option<Entity> {
        let found = path.split('.').try_fold(None, |parent, step| self.follow(parent, step).map(Some))?;
        self.backend.entity(found?)
    }

    /// The entity's `ChildOf` target.
    pub fn parent(self, entity: Entity) -> Option<Entity> {
        self.backend.entity(self.backend.target(CHILD_OF, self.index(entity)?)?)
    }

    /// The entities without a parent, in order of index. It costs a pass over all entities.
    pub fn roots(self) -> impl Iterator<Item = Entity> {
        self.handles(self.everyone().without(&self.linked(CHILD_OF, End::Source)))
    }

    /// The entity's children, in order.
    pub fn children(self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.linking_to(CHILD_OF, parent)
    }

    /// Who links to `target`, in order, by the relation with this stable name.
    pub fn sources(self, relation: &str, target: Entity) -> impl Iterator<Item = Entity> + use<'a> {
        let is_linked = self.backend.relations().iter().any(|linked| linked.0 == relation);
        let heir = if is_linked { None } else { self.heir(Kind::Relation, relation) };
        self.linking_to(heir.unwrap_or(relation), target)
    }

    fn linking_to(self, relation: &str, target: Entity) -> impl Iterator<Item = Entity> + use<'a> {
        let links = self.index(target).map(|index| self.backend.links(relation, index, End::Target));
        links.into_iter().flatten().filter_map(move |(source, _)| self.backend.entity(source))
    }

    /// The links from the entity: by the relation's name, then in their own order.
    pub fn links(self, source: Entity) -> Vec<Link<'a>> {
        let Some(index) = self.index(source) else { return Vec::new() };
        let links_of = |(relation, _)| {
            self.backend.links(relation, index, End::Source).map(move |(target, value)| {
                let target = self.backend.entity(target).expect("links join the living");
                Link { relation, target, value }
            })
        };
        self.backend.relations().into_iter().flat_map(links_of).collect()
    }

    /// The entity's components, sorted by their stable names.
    pub fn components(self, entity: Entity) -> Vec<(&'a str, Datum<'a>)> {
        let Some(index) = self.index(entity) else { return Vec::new() };
        let mut components = self.backend.components(index);
        components.sort_by_key(|&(name, _)| name);
        components
    }

    /// The entity's component with this stable name. It costs a visit to each that the entity has.
    pub fn get(self, entity: Entity, component: &str) -> Option<Datum<'a>> {
        let components = self.backend.components(self.index(entity)?);
        let is_meant = |name, value: Datum<'_>| {
            name == component
                || value.former_names().contains(&component)
                    && self.heir(Kind::Component, component) == Some(name)
        };
        components.into_iter().find_map(|(name, value)| is_meant(name, value).then_some(value))
    }

    /// The present name of the only type that has or had this one.
    fn heir(self, kind: Kind, name: &str) -> Option<&'a str> {
        let mut types = self.types();
        types.retain(|each| each.kind == kind && (each.name == name || each.former_names.contains(&name)));
        if let [only] = types[..] { Some(only.name) } else { None }
    }

    /// The resources, sorted by their stable names.
    pub fn resources(self) -> Vec<(&'a str, Datum<'a>)> {
        self.backend.resources()
    }

    pub(super) fn index(self, entity: Entity) -> Option<EntityIndex> {
        self.contains(entity).then_some(entity.slot())
    }

    /// In order of index.
    pub(super) fn handles(self, set: EntitySet) -> impl Iterator<Item = Entity> {
        set.into_indexes().filter_map(move |index| self.backend.entity(index))
    }

    /// One step of a path, from the roots if there is no parent.
    pub(super) fn follow(self, parent: Option<EntityIndex>, step: &str) -> Option<EntityIndex> {
        let parent_of = |child| self.backend.target(CHILD_OF, child);
        if let Some(handle) = step.strip_prefix('#') {
            let child = self.index(Entity::parse(handle)?)?;
            return (parent.is_none() || parent_of(child) == parent).then_some(child);
        } else if let Some(world) = self.backend.live() {
            return world.names.holder(parent, step);
        }
        let mut found = None;
        self.backend.for_each_name(&mut |child, name| {
            if name == step && parent_of(child) == parent {
                found = Some(child);
            }
        });
        found
    }

    /// By kind and then name, each once. The library's own are always among them.
    pub(super) fn types(self) -> Vec<Type<'a>> {
        let mut types: Vec<Type<'a>> = built_in().map(Type::of).into();
        types.extend(self.backend.types());
        types.extend(self.more_types.into_iter().flat_map(Inventory::types));
        types.sort_by_key(|each| (each.kind, each.name));
        types.dedup_by(|later, first| {
            let is_same = (later.kind, later.name) == (first.kind, first.name);
            if is_same && first.former_names.is_empty() {
                first.former_names = later.former_names;
            }
            is_same
        });
        types
    }

    /// The tables, or the one sparse set, with the component.
    pub(super) fn holding(self, component: &str) -> Vec<TableRef<'a>> {
        self.tables_and_sets().filter(|table| table.report().components.contains(&component)).collect()
    }

    pub(super) fn tables_and_sets(self) -> impl Iterator<Item = TableRef<'a>> {
        self.backend.tables().into_iter().chain(self.backend.sparse_sets())
    }

    pub(super) fn nobody(self) -> EntitySet {
        EntitySet::with_room(self.backend.slot_count())
    }

    pub(super) fn everyone(self) -> EntitySet {
        self.members(&self.backend.tables())
    }

    pub(super) fn members(self, tables: &[TableRef<'_>]) -> EntitySet {
        let mut set = self.nobody();
        for rows in tables {
            rows.for_each_entity(&mut |index| set.insert(index));
        }
        set
    }

    /// Whoever is this end of some link.
    pub(super) fn linked(self, relation: &str, end: End) -> EntitySet {
        let mut set = self.nobody();
        let other = if self.backend.is_symmetric(relation) { end.opposite() } else { end };
        self.backend.for_each_link(relation, &mut |ends| {
            set.insert(ends[end as usize]);
            set.insert(ends[other as usize]);
        });
        set
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("entities", &self.len()).finish_non_exhaustive()
    }
}
