//! A save as the back end of a view.
//!
//! A save is read without the game's types, so its values stay encoded. Only its list of types tells a tag from
//! a value that happens to be null.

use super::{AnyTable, Backend, Inventory, LinkIter, TableRef, Type};
use crate::change::{Backlog, Reading};
use crate::codec::{EncodedValue, ValuesIter};
use crate::entity::Entity;
use crate::kind::Kind;
use crate::raw::EntityIndex;
use crate::reflect::{Datum, Storage, TableReport};
use crate::relation::End;
use crate::save::{SaveFile, SavedSet, SavedTable, SavedType};

impl<'a> AnyTable<'a> for SavedTable<'a> {
    fn report(&self) -> TableReport<'a> {
        TableReport {
            components: self.components().collect(),
            rows: self.entities.len(),
            bytes: self.stored_size(),
        }
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(EntityIndex)) {
        self.entities.iter().for_each(|entity| visit(entity.slot()));
    }

    fn scan(&self, component: &str, visit: &mut dyn FnMut(EntityIndex, Datum<'a>) -> bool) -> bool {
        self.values(component).is_none_or(|values| scan(self.entities, values, visit))
    }
}

impl<'a> AnyTable<'a> for &'a SavedSet {
    fn report(&self) -> TableReport<'a> {
        TableReport {
            components: vec![&self.name],
            rows: self.entities.len(),
            bytes: self.values.stored_size(),
        }
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(EntityIndex)) {
        self.entities.iter().for_each(|entity| visit(entity.slot()));
    }

    fn scan(&self, component: &str, visit: &mut dyn FnMut(EntityIndex, Datum<'a>) -> bool) -> bool {
        component != self.name || scan(&self.entities, self.values.iter(), visit)
    }
}

fn scan<'a>(
    entities: &[Entity],
    values: ValuesIter<'a>,
    visit: &mut dyn FnMut(EntityIndex, Datum<'a>) -> bool,
) -> bool {
    entities.iter().zip(values).all(|(entity, value)| visit(entity.slot(), Datum::saved(value)))
}

fn datum<'a>(file: &SaveFile, kind: Kind, name: &str, value: EncodedValue<'a>) -> Datum<'a> {
    let is_tag =
        value.is_null() && matches!(file.type_position(kind, name), Some(at) if file.types()[at].is_tag);
    if is_tag { Datum::SAVED_TAG } else { Datum::saved(value) }
}

impl Backend for SaveFile {
    fn len(&self) -> usize {
        SaveFile::len(self)
    }

    fn slot_count(&self) -> usize {
        SaveFile::slot_count(self)
    }

    fn entity(&self, index: EntityIndex) -> Option<Entity> {
        self.occupant(index)
    }

    fn free(&self) -> Box<dyn ExactSizeIterator<Item = Entity> + '_> {
        Box::new(self.contents.free.iter().copied())
    }

    fn tables(&self) -> Vec<TableRef<'_>> {
        self.contents.tables.iter().map(|table| Box::new(table) as _).collect()
    }

    fn sparse_sets(&self) -> Vec<TableRef<'_>> {
        self.contents.sparse_sets.iter().map(|set| Box::new(set) as _).collect()
    }

    fn place(&self, index: EntityIndex) -> Option<(TableRef<'_>, usize)> {
        let (table, row) = SaveFile::place(self, index)?;
        Some((Box::new(table), row))
    }

    fn components(&self, index: EntityIndex) -> Vec<(&str, Datum<'_>)> {
        let held = self.occupant(index).into_iter().flat_map(|entity| SaveFile::components(self, entity));
        held.map(|(name, value)| (name, datum(self, Kind::Component, name, value))).collect()
    }

    fn for_each_name<'a>(&'a self, visit: &mut dyn FnMut(EntityIndex, &'a str)) {
        for (entity, name) in &self.contents.names {
            visit(entity.slot(), name);
        }
    }

    fn relations(&self) -> Vec<(&str, usize)> {
        SaveFile::relations(self).iter().map(|relation| (relation.name(), relation.len())).collect()
    }

    fn links(&self, relation: &str, index: EntityIndex, end: End) -> LinkIter<'_> {
        let (Some(links), Some(entity)) = (self.relation(relation), self.occupant(index)) else {
            return Box::new(std::iter::empty());
        };
        let is_symmetric = self.is_symmetric(relation);
        let outgoing = if is_symmetric || end == End::Source { links.links_from(entity) } else { 0..0 };
        let incoming = if is_symmetric || end == End::Target { links.links_to(entity) } else { &[] };
        let incoming = incoming.iter().map(|&link| (link as usize, links.sources[link as usize]));
        let incoming = incoming.filter(move |&(_, source)| !(is_symmetric && source == entity));
        let tag =
            Some(datum(self, Kind::Relation, relation, EncodedValue::NULL)).filter(|null| null.is_tag());
        Box::new(outgoing.map(|link| (link, links.targets[link])).chain(incoming).map(
            move |(link, other)| {
                let value = links.value(link);
                (other.slot(), tag.filter(|_| value.is_null()).unwrap_or(Datum::saved(value)))
            },
        ))
    }

    fn target(&self, relation: &str, source: EntityIndex) -> Option<EntityIndex> {
        Some(self.relation(relation)?.first_target(self.occupant(source)?)?.slot())
    }

    fn is_symmetric(&self, relation: &str) -> bool {
        self.type_position(Kind::Relation, relation).is_some_and(|at| self.types()[at].is_symmetric)
    }

    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([EntityIndex; 2])) {
        let Some(links) = self.relation(relation) else { return };
        for (source, target) in links.sources.iter().zip(&links.targets) {
            visit([source.slot(), target.slot()]);
        }
    }
}

impl Inventory for SaveFile {
    fn types(&self) -> Vec<Type<'_>> {
        let storage = |saved: &SavedType| match saved {
            _ if saved.is_sparse => Storage::Sparse,
            _ if saved.is_tag => Storage::Tag,
            _ => Storage::Table,
        };
        let types = SaveFile::types(self).iter();
        types
            .map(|saved| Type {
                kind: saved.kind,
                name: &saved.name,
                former_names: &[],
                storage: storage(saved),
            })
            .collect()
    }

    fn name(&self, index: EntityIndex) -> Option<&str> {
        SaveFile::name(self, self.occupant(index)?)
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        let resources = SaveFile::resources(self);
        resources.map(|(name, value)| (name, datum(self, Kind::Resource, name, value))).collect()
    }

    fn events(&self) -> Vec<(&str, usize)> {
        SaveFile::events(self).map(|(name, held)| (name, held.len())).collect()
    }

    fn backlogs(&self) -> Vec<Backlog<'_>> {
        let changes =
            self.contents.changes.iter().map(|each| {
                (&*each.reader, Reading::Changes(&*each.component, each.change), each.unseen.len())
            });
        let events = self.contents.events.iter().map(|queue| (Reading::Events(&*queue.name), queue));
        let removals = self.contents.removals.iter().map(|queue| (Reading::Removals(&*queue.name), queue));
        let queued = events.chain(removals).flat_map(|(reading, queue)| {
            queue.readers.iter().map(move |(reader, seen)| (&**reader, reading, queue.held.len() - seen))
        });
        changes.chain(queued).collect()
    }
}
