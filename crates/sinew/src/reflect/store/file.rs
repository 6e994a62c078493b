//! A save as a store.

use super::{NextLink, Reading, Rows, Store, Type};
use crate::codec::EncodedValue;
use crate::component::info::Kind;
use crate::entity::Entity;
use crate::reflect::{Datum, ReaderReport, Storage};
use crate::save::{SaveFile, SavedTable};
use crate::storage::links::End;

impl Rows for SavedTable {
    fn len(&self) -> usize {
        self.entities.len()
    }

    fn bytes(&self) -> usize {
        let mut bytes = 0;
        for (_, values) in &self.columns {
            bytes += values.cursor().rest.len();
        }
        bytes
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
        for (row, value) in values.iter().enumerate() {
            if !visit(self.entities[row].index(), Datum::saved(value)) {
                return false;
            }
        }
        true
    }
}

fn datum<'a>(file: &SaveFile, kind: Kind, name: &str, value: EncodedValue<'a>) -> Datum<'a> {
    let is_tag =
        value.is_null() && matches!(file.type_position(kind, name), Some(at) if file.types()[at].is_tag);
    if is_tag { Datum::SAVED_TAG } else { Datum::saved(value) }
}

fn as_rows(tables: &[SavedTable]) -> Vec<&dyn Rows> {
    let mut rows = Vec::new();
    for table in tables {
        rows.push(table as _);
    }
    rows
}

impl Store for SaveFile {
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

    fn tables(&self) -> Vec<&dyn Rows> {
        as_rows(&self.contents.tables)
    }

    fn sparse_sets(&self) -> Vec<&dyn Rows> {
        as_rows(&self.contents.sparse_sets)
    }

    fn place(&self, index: u32) -> Option<(&dyn Rows, usize)> {
        let (table, row) = SaveFile::place(self, index)?;
        Some((table, row))
    }

    fn components(&self, index: u32) -> Vec<(&str, Datum<'_>)> {
        let mut held = Vec::new();
        if let Some(entity) = self.occupant(index) {
            for (name, value) in SaveFile::components(self, entity) {
                held.push((name, datum(self, Kind::Component, name, value)));
            }
        }
        held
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
        let mut relations = Vec::new();
        for relation in SaveFile::relations(self) {
            relations.push((relation.name(), relation.len()));
        }
        relations
    }

    fn links(&self, relation: &str, index: u32, end: End) -> NextLink<'_> {
        let (Some(links), Some(entity)) = (self.relation(relation), self.occupant(index)) else {
            return Box::new(|| None);
        };
        let (mut outgoing, mut incoming, others) = match end {
            End::Source => (links.links_from(entity), [].iter(), &links.targets),
            End::Target => (0..0, links.links_to(entity).iter(), &links.sources),
        };
        let tag =
            Some(datum(self, Kind::Relation, relation, EncodedValue::NULL)).filter(|null| null.is_tag());
        Box::new(move || {
            let link = match outgoing.next() {
                Some(link) => link,
                None => *incoming.next()? as usize,
            };
            let value = match (links.value(link), tag) {
                (value, Some(tag)) if value.is_null() => tag,
                (value, _) => Datum::saved(value),
            };
            Some((others[link].index(), value))
        })
    }

    fn target(&self, relation: &str, source: u32) -> Option<u32> {
        Some(self.relation(relation)?.first_target(self.occupant(source)?)?.index())
    }

    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([u32; 2])) {
        let Some(links) = self.relation(relation) else { return };
        for link in 0..links.len() {
            visit([links.sources[link].index(), links.targets[link].index()]);
        }
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        let mut resources = Vec::new();
        for (name, value) in &self.contents.resources {
            resources.push((&**name, datum(self, Kind::Resource, name, EncodedValue(value.cursor()))));
        }
        resources
    }

    fn events(&self) -> Vec<(&str, usize)> {
        let mut events = Vec::new();
        for queue in &self.contents.events {
            if queue.held.len() > 0 {
                events.push((&*queue.name, queue.held.len()));
            }
        }
        events
    }

    fn readers(&self) -> Vec<ReaderReport<'_>> {
        let (contents, mut reports) = (&self.contents, Vec::new());
        for each in &contents.changes {
            reports.push(Reading::Changes(each.change).report(
                &each.reader,
                &each.component,
                each.unseen.len(),
            ));
        }
        for &(reading, queues) in
            &[(Reading::Events, &contents.events), (Reading::Removals, &contents.removals)]
        {
            for queue in queues {
                for (reader, seen) in &queue.readers {
                    reports.push(reading.report(reader, &queue.name, queue.held.len() - seen));
                }
            }
        }
        reports
    }
}
