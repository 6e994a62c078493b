//! Reading a snapshot.
//!
//! Restoring a snapshot only to look at it would disturb the world. So these calls answer as the world's do,
//! straight from the frozen pages.

use super::Snapshot;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, EntityIndex, Relation, Resource, StorageView};
use crate::relation::{End, LinksView};
use crate::store::Diff;
use std::fmt;

impl Snapshot {
    /// How many entities it holds, with disabled ones, prefabs and modules.
    pub fn len(&self) -> usize {
        self.rows().living()
    }

    /// Whether it holds no entity.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its entities, in order of index.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let living = self.0.storage.slots().iter().enumerate().filter(|(_, slot)| slot.is_alive());
        living.map(|(index, slot)| EntityIndex::new(index).with_generation(slot.generation))
    }

    /// Whether the entity was alive.
    pub fn contains(&self, entity: Entity) -> bool {
        self.rows().entity(entity.slot()) == Some(entity)
    }

    /// The index of an entity that was alive, or else one where nothing is stored.
    fn index(&self, entity: Entity) -> EntityIndex {
        if self.contains(entity) { entity.slot() } else { EntityIndex::NONE }
    }

    fn rows(&self) -> StorageView<'_> {
        self.0.storage.view()
    }

    fn links<R: Relation>(&self) -> Option<LinksView<'_>> {
        R::info().find_in(&self.0.links, |links| links.info).map(|links| links.view())
    }

    /// An entity's component.
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.rows().value(self.index(entity), T::info())?.downcast()
    }

    /// Whether the entity had the component.
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.get::<T>(entity).is_some()
    }

    /// The stable names of an entity's components, sorted.
    pub fn components(&self, entity: Entity) -> Vec<&'static str> {
        let mut names: Vec<_> =
            self.rows().values(self.index(entity)).map(|value| value.info().name).collect();
        names.sort_unstable();
        names
    }

    /// An entity's own name.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.0.names.get(self.index(entity))
    }

    /// A resource, or an error that names it.
    pub fn resource<R: Resource>(&self) -> Result<&R, Error> {
        let value = self.0.resources.get(R::info()).and_then(|pages| pages.value(0)?.downcast());
        value.ok_or(Error::MissingResource(R::info().name))
    }

    /// Whether it holds this resource.
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.resource::<R>().is_ok()
    }

    /// The value of the link from `source` to `target`. It costs the source's links.
    pub fn relation<R: Relation>(&self, source: Entity, target: Entity) -> Option<&R> {
        let links = self.links::<R>()?;
        let (link, _) =
            links.around(self.index(source), End::Source).find(|link| link.1 == self.index(target))?;
        links.value(link).downcast()
    }

    /// The first of `source`'s targets: for an exclusive relation, the only one.
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.targets::<R>(source).next()
    }

    /// Whom `source` linked to, in order.
    pub fn targets<R: Relation>(&self, source: Entity) -> impl Iterator<Item = Entity> {
        self.others::<R>(source, End::Source)
    }

    /// Who linked to `target`, in order.
    pub fn sources<R: Relation>(&self, target: Entity) -> impl Iterator<Item = Entity> {
        self.others::<R>(target, End::Target)
    }

    fn others<R: Relation>(&self, entity: Entity, end: End) -> impl Iterator<Item = Entity> {
        let list = self.links::<R>().map(|links| links.around(self.index(entity), end));
        list.into_iter().flatten().filter_map(|(_, other)| self.rows().entity(other))
    }

    /// What differs from this snapshot to a `later` one (which may as well be earlier, or of another
    /// world). It costs the pages that the two do not share.
    ///
    /// A value with `Serialize` differs if the checksum sees it differ, as from 0.0 to -0.0, or if a field's
    /// `PartialEq` says so (which one that holds a NaN both times cannot).
    /// Any other is compared field by field, with `PartialEq` or else by its `Debug` text; with
    /// a field that has neither, it may count as changed whenever its page was written.
    ///
    /// The order of rows and of siblings, free slots, events and what readers have seen are not compared.
    #[must_use]
    pub fn diff(&self, later: &Snapshot) -> Diff {
        self.0.diff(&later.0)
    }

    /// One entity on one line.
    fn write_entity(&self, f: &mut fmt::Formatter<'_>, entity: Entity) -> fmt::Result {
        let components = self.rows().values(entity.slot()).map(|value| format!("{value:?}"));
        let links = self.0.links.iter().flat_map(|links| links.view().values(entity.slot(), End::Source));
        let links = links.map(|(target, value)| format!("{value:?} -> {}", self.rows().handle(target)));
        let parts: Vec<String> = components.chain(links).collect();
        write!(f, "{entity}")?;
        self.name(entity).iter().try_for_each(|name| write!(f, " {name:?}"))?;
        write!(f, ": [{}]", parts.join(", "))
    }
}

/// `{:?}` gives a summary. `{:#?}` gives a line for each entity, resource and queue of events.
impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resources = self.0.resources.values();
        if !f.alternate() {
            return write!(f, "Snapshot {{ entities: {}, resources: {} }}", self.len(), resources.count());
        }
        writeln!(f, "Snapshot {{")?;
        for entity in self.entities() {
            f.write_str("    ")?;
            self.write_entity(f, entity)?;
            writeln!(f)?;
        }
        for value in resources {
            writeln!(f, "    resource: {value:?}")?;
        }
        for queue in self.0.changes.events.iter().filter(|queue| queue.values.len() > 0) {
            writeln!(f, "    events: {:?}", queue.values.values().collect::<Vec<_>>())?;
        }
        f.write_str("}")
    }
}
