//! A snapshot as the back end of a view.

use super::{AnyTable, Backend, LinkIter, ReadKind, Type};
use crate::entity::Entity;
use crate::reflect::{Datum, ReaderReport};
use crate::snapshot::image::Image;
use crate::storage::links::{End, LinksImage};
use crate::storage::table::TableImage;

impl AnyTable for TableImage {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn bytes(&self) -> usize {
        let mut row = size_of::<u32>();
        for info in &self.types[..] {
            row += info.layout.size();
        }
        self.rows.len() * row
    }

    fn component(&self, at: usize) -> Option<&str> {
        Some(self.types.get(at)?.name)
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(u32)) {
        for &index in self.rows.iter() {
            visit(index);
        }
    }

    #[cfg(feature = "serde")]
    fn scan<'a>(&'a self, component: &str, visit: &mut dyn FnMut(u32, Datum<'a>) -> bool) -> bool {
        use crate::storage::value::ValueRef;
        for (info, pages) in self.typed_columns() {
            if info.name != component {
                continue;
            }
            for (row, &index) in self.rows.iter().enumerate() {
                let value = pages.and_then(|pages| pages.value(row)).unwrap_or_else(|| ValueRef::tag(info));
                if !visit(index, Datum::typed(value)) {
                    return false;
                }
            }
        }
        true
    }
}

fn relation<'a>(image: &'a Image, name: &str) -> Option<&'a LinksImage> {
    image.links.iter().find(|links| links.info.name == name)
}

impl Backend for Image {
    fn len(&self) -> usize {
        self.slots.slots.len() - self.slots.free.len() - self.slots.retired
    }

    fn slot_count(&self) -> usize {
        self.slots.slots.len()
    }

    fn entity(&self, index: u32) -> Option<Entity> {
        Image::entity(self, index)
    }

    fn free_count(&self) -> usize {
        self.slots.free.len()
    }

    fn free(&self, at: usize) -> Option<Entity> {
        let index = *self.slots.free.get(self.free_count().checked_sub(at + 1)?)?;
        Some(Entity::new(index, self.slots.slots.get(index as usize)?.generation))
    }

    fn list_types<'a>(&'a self, types: &mut Vec<Type<'a>>) {
        for info in self.types() {
            types.push(Type::of(info));
        }
    }

    fn tables(&self) -> Vec<&dyn AnyTable> {
        let mut tables = Vec::new();
        for table in &self.tables {
            tables.push(table as _);
        }
        tables
    }

    fn sparse_sets(&self) -> Vec<&dyn AnyTable> {
        let mut sets = Vec::new();
        for set in &self.sparse {
            sets.push(&set.table as _);
        }
        sets
    }

    fn place(&self, index: u32) -> Option<(&dyn AnyTable, usize)> {
        let slot = self.living(index)?;
        Some((self.table(slot.table)?, slot.row as usize))
    }

    fn components(&self, index: u32) -> Vec<(&str, Datum<'_>)> {
        let mut held = Vec::new();
        for value in self.values(index) {
            held.push((value.info().name, Datum::typed(value)));
        }
        held
    }

    fn name(&self, index: u32) -> Option<&str> {
        Image::name(self, index)
    }

    fn relations(&self) -> Vec<(&str, usize)> {
        let mut relations = Vec::new();
        for links in &self.links {
            relations.push((links.info.name, links.pool.len()));
        }
        relations
    }

    fn links(&self, name: &str, index: u32, end: End) -> LinkIter<'_> {
        let Some(links) = relation(self, name) else { return Box::new(std::iter::empty()) };
        Box::new(links.list(index, end).map(|(other, value)| (other, Datum::typed(value))))
    }

    fn for_each_link(&self, name: &str, visit: &mut dyn FnMut([u32; 2])) {
        let Some(links) = relation(self, name) else { return };
        for at in 0..links.pool.len() {
            visit(links.pool.get(at).expect("a link of this relation").ends);
        }
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        let mut resources = Vec::new();
        for (info, pages) in &self.resources {
            if let Some(value) = pages.value(0) {
                resources.push((info.name, Datum::typed(value)));
            }
        }
        resources
    }

    fn events(&self) -> Vec<(&str, usize)> {
        let mut events = Vec::new();
        for queue in &self.events {
            if queue.values.len() > 0 {
                events.push((queue.info.name, queue.values.len()));
            }
        }
        events
    }

    fn readers(&self) -> Vec<ReaderReport<'_>> {
        let mut reports = Vec::new();
        for watcher in &self.watchers {
            let mut backlog = 0;
            for (_, _, word) in &watcher.pending {
                backlog += word.count_ones() as usize;
            }
            reports.push(ReadKind::Changes(watcher.change).report(
                &watcher.reader,
                watcher.info.name,
                backlog,
            ));
        }
        for &(reading, queues) in &[(ReadKind::Events, &self.events), (ReadKind::Removals, &self.removals)] {
            for queue in queues {
                for (reader, seen) in &queue.cursors {
                    reports.push(reading.report(reader, queue.info.name, queue.values.len() - seen));
                }
            }
        }
        reports
    }
}
