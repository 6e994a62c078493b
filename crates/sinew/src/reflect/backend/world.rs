//! A live world as the back end of a view.

use super::{AnyTable, Backend, LinkIter, ReadKind, Type};
use crate::component::info::Kind;
use crate::entity::Entity;
use crate::reflect::{Datum, ReaderReport};
use crate::storage::NONE;
use crate::storage::links::{End, Links};
use crate::storage::table::Table;
use crate::storage::watch::{ReaderId, Watcher};
use crate::world::World;

impl AnyTable for Table {
    fn len(&self) -> usize {
        Table::len(self)
    }

    fn bytes(&self) -> usize {
        Table::bytes(self)
    }

    fn component(&self, at: usize) -> Option<&str> {
        Some(self.types.get(at)?.name)
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(u32)) {
        for &index in &self.rows[..] {
            visit(index);
        }
    }

    #[cfg(feature = "serde")]
    fn scan<'a>(&'a self, component: &str, visit: &mut dyn FnMut(u32, Datum<'a>) -> bool) -> bool {
        for info in &self.types[..] {
            if info.name != component {
                continue;
            }
            for row in 0..Table::len(self) {
                if let Some(value) = self.value(info, row)
                    && !visit(self.rows[row], Datum::typed(value))
                {
                    return false;
                }
            }
        }
        true
    }
}

fn relation<'w>(world: &'w World, name: &str) -> Option<&'w Links> {
    world.links.get(world.registry.find(Kind::Relation, name)?.slot)
}

fn backlog(world: &World, watcher: &Watcher) -> usize {
    let Watcher { info, reader, change, .. } = *watcher;
    let mut backlog = 0;
    for id in world.holder_ids(info) {
        let Some(watch) = world.holder(info, id).and_then(|table| table.watch(info.slot, reader, change))
        else {
            continue;
        };
        for (_, word) in watch.pending.words() {
            backlog += word.count_ones() as usize;
        }
    }
    backlog
}

impl Backend for World {
    fn len(&self) -> usize {
        World::len(self)
    }

    fn slot_count(&self) -> usize {
        self.slots.all().len()
    }

    fn entity(&self, index: u32) -> Option<Entity> {
        self.slots.all().get(index as usize)?.is_alive().then(|| self.slots.entity(index))
    }

    fn free_count(&self) -> usize {
        self.slots.free_list().len()
    }

    fn free(&self, at: usize) -> Option<Entity> {
        Some(self.slots.entity(self.slots.free_list()[self.free_count().checked_sub(at + 1)?]))
    }

    fn list_types<'a>(&'a self, types: &mut Vec<Type<'a>>) {
        for info in self.registry.iter() {
            types.push(Type::of(info));
        }
    }

    fn tables(&self) -> Vec<&dyn AnyTable> {
        let mut tables = Vec::new();
        for &id in self.tables.occupied() {
            if !self.tables[id as usize].is_empty() {
                tables.push(&self.tables[id as usize] as _);
            }
        }
        tables
    }

    fn sparse_sets(&self) -> Vec<&dyn AnyTable> {
        let mut sets = Vec::new();
        for set in self.sparse.iter() {
            if !set.table.is_empty() {
                sets.push(&set.table as _);
            }
        }
        sets
    }

    fn place(&self, index: u32) -> Option<(&dyn AnyTable, usize)> {
        Some((self.table_of(index), self.slots.location(index).row as usize))
    }

    fn components(&self, index: u32) -> Vec<(&str, Datum<'_>)> {
        let mut held = Vec::new();
        for value in self.values_of(index) {
            held.push((value.info().name, Datum::typed(value)));
        }
        held
    }

    fn name(&self, index: u32) -> Option<&str> {
        Some(&self.names.get(index)?.text)
    }

    fn child_named(&self, parent: Option<u32>, wanted: &str) -> Option<u32> {
        self.names.holder(parent.unwrap_or(NONE), wanted)
    }

    fn relations(&self) -> Vec<(&str, usize)> {
        let mut relations = Vec::new();
        for (info, links) in self.links.entries() {
            if links.len() > 0 {
                relations.push((info.name, links.len()));
            }
        }
        relations
    }

    fn links(&self, name: &str, index: u32, end: End) -> LinkIter<'_> {
        let Some(links) = relation(self, name) else { return Box::new(std::iter::empty()) };
        Box::new(
            links
                .list(index, end)
                .map(|(link, other)| (other, Datum::typed(links.data.value(link as usize)))),
        )
    }

    fn for_each_link(&self, name: &str, visit: &mut dyn FnMut([u32; 2])) {
        if let Some(links) = relation(self, name) {
            for link in 0..links.len() as u32 {
                visit(links.ends(link));
            }
        }
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        let mut resources = Vec::new();
        for (info, column) in self.resources.entries() {
            if column.len() > 0 {
                resources.push((info.name, Datum::typed(column.value(0))));
            }
        }
        resources
    }

    fn events(&self) -> Vec<(&str, usize)> {
        let mut events = Vec::new();
        for (info, queue) in self.events.entries() {
            if queue.values.len() > 0 {
                events.push((info.name, queue.values.len()));
            }
        }
        events
    }

    fn readers(&self) -> Vec<ReaderReport<'_>> {
        let mut reports = Vec::new();
        for of_type in self.watchers.iter() {
            for watcher in of_type {
                if watcher.reader != ReaderId::INDEX {
                    let (reading, name) =
                        (ReadKind::Changes(watcher.change), self.readers.name(watcher.reader));
                    reports.push(reading.report(name, watcher.info.name, backlog(self, watcher)));
                }
            }
        }
        for &(reading, queues) in &[(ReadKind::Events, &self.events), (ReadKind::Removals, &self.removals)] {
            for (info, queue) in queues.entries() {
                for &(reader, seen) in &queue.cursors {
                    reports.push(reading.report(
                        self.readers.name(reader),
                        info.name,
                        queue.values.len() - seen,
                    ));
                }
            }
        }
        reports
    }

    fn cached_queries(&self) -> Vec<String> {
        let mut texts = self.queries.texts();
        for text in &mut texts {
            *text = format!("Query{text}");
        }
        texts
    }
}
