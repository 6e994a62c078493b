//! A save as the back end of a view.
//!
//! A save is read without the game's types, so its values stay encoded. Only its list of types tells a tag from
//! a value that happens to be null.

use super::{AnyTable, Backend, LinkIter, ReadKind, Type};
use crate::codec::EncodedValue;
use crate::component::info::Kind;
use crate::entity::Entity;
use crate::reflect::{Datum, ReaderReport, Storage};
use crate::save::{SaveFile, SavedTable};
use crate::storage::links::End;

impl AnyTable for SavedTable {
    fn len(&self) -> usize {
        self.entities.len()
    }

    fn bytes(&self) -> usize {
        self.columns.iter().map(|(_, values)| values.cursor().rest.len()).sum()
    }

    fn component(&self, at: usize) -> Option<&str> {
        Some(&self.columns.get(at)?.0)
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(u32)) {
        for entity in &self.entities {
            visit(entity.index());
        }
    }

    fn scan<'a>(&'a self, component: &str, visit: &mut dyn FnMut(u32, Datum<'a>) -> bool) -> bool {
        let Some(values) = self.values(component) else { return true };
        self.entities
            .iter()
            .zip(values.iter())
            .all(|(entity, value)| visit(entity.index(), Datum::saved(value)))
    }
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

    fn entity(&self, index: u32) -> Option<Entity> {
        self.occupant(index)
    }

    fn free_count(&self) -> usize {
        self.contents.free.len()
    }

    fn free(&self, at: usize) -> Option<Entity> {
        self.contents.free.get(at).copied()
    }

    fn list_types<'a>(&'a self, types: &mut Vec<Type<'a>>) {
        for saved in self.types() {
            let storage = match saved {
                _ if saved.is_sparse => Storage::Sparse,
                _ if saved.is_tag => Storage::Tag,
                _ => Storage::Table,
            };
            types.push(Type { kind: saved.kind, name: &saved.name, storage });
        }
    }

    fn tables(&self) -> Vec<&dyn AnyTable> {
        self.contents.tables.iter().map(|table| table as _).collect()
    }

    fn sparse_sets(&self) -> Vec<&dyn AnyTable> {
        self.contents.sparse_sets.iter().map(|set| set as _).collect()
    }

    fn place(&self, index: u32) -> Option<(&dyn AnyTable, usize)> {
        let (table, row) = SaveFile::place(self, index)?;
        Some((table, row))
    }

    fn components(&self, index: u32) -> Vec<(&str, Datum<'_>)> {
        let held = self.occupant(index).into_iter().flat_map(|entity| SaveFile::components(self, entity));
        held.map(|(name, value)| (name, datum(self, Kind::Component, name, value))).collect()
    }

    fn name(&self, index: u32) -> Option<&str> {
        SaveFile::name(self, self.occupant(index)?)
    }

    fn for_each_name<'a>(&'a self, visit: &mut dyn FnMut(u32, &'a str)) {
        for (entity, name) in &self.contents.names {
            visit(entity.index(), name);
        }
    }

    fn relations(&self) -> Vec<(&str, usize)> {
        SaveFile::relations(self).iter().map(|relation| (relation.name(), relation.len())).collect()
    }

    fn links(&self, relation: &str, index: u32, end: End) -> LinkIter<'_> {
        let (Some(links), Some(entity)) = (self.relation(relation), self.occupant(index)) else {
            return Box::new(std::iter::empty());
        };
        let (outgoing, incoming, others) = match end {
            End::Source => (links.links_from(entity), [].iter(), &links.targets),
            End::Target => (0..0, links.links_to(entity).iter(), &links.sources),
        };
        let tag =
            Some(datum(self, Kind::Relation, relation, EncodedValue::NULL)).filter(|null| null.is_tag());
        Box::new(outgoing.chain(incoming.map(|&link| link as usize)).map(move |link| {
            let value = links.value(link);
            (others[link].index(), tag.filter(|_| value.is_null()).unwrap_or(Datum::saved(value)))
        }))
    }

    fn target(&self, relation: &str, source: u32) -> Option<u32> {
        Some(self.relation(relation)?.first_target(self.occupant(source)?)?.index())
    }

    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([u32; 2])) {
        let Some(links) = self.relation(relation) else { return };
        for (source, target) in links.sources.iter().zip(&links.targets) {
            visit([source.index(), target.index()]);
        }
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        let resources =
            self.contents.resources.iter().map(|(name, value)| (&**name, EncodedValue(value.cursor())));
        resources.map(|(name, value)| (name, datum(self, Kind::Resource, name, value))).collect()
    }

    fn events(&self) -> Vec<(&str, usize)> {
        let queues = self.contents.events.iter().map(|queue| (&*queue.name, queue.held.len()));
        queues.filter(|&(_, held)| held > 0).collect()
    }

    fn readers(&self) -> Vec<ReaderReport<'_>> {
        let contents = &self.contents;
        let changes = contents.changes.iter().map(|each| {
            ReadKind::Changes(each.change).report(&each.reader, &each.component, each.unseen.len())
        });
        let events = contents.events.iter().map(|queue| (ReadKind::Events, queue));
        let removals = contents.removals.iter().map(|queue| (ReadKind::Removals, queue));
        let queued = events.chain(removals).flat_map(|(kind, queue)| {
            queue
                .readers
                .iter()
                .map(move |(reader, seen)| kind.report(reader, &queue.name, queue.held.len() - seen))
        });
        changes.chain(queued).collect()
    }
}
