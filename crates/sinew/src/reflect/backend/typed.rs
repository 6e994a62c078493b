//! A world or a snapshot as the back end of a view.
//!
//! Both hold the same stores, one live and one frozen, and each store can be viewed alike in either state. So
//! [`TypedStores`] only says where the rows and links are, and one `Backend` serves both.

use super::{AnyTable, Backend, Inventory, LinkIter, TableRef, Type};
use crate::change::Backlog;
use crate::entity::Entity;
use crate::raw::{EntityIndex, StorageView, TableView, ValueRef};
use crate::reflect::{Datum, TableReport};
use crate::relation::{End, LinksView};
use crate::snapshot::SnapshotData;
use crate::world::World;

pub(in crate::reflect) trait TypedStores: Inventory {
    fn rows(&self) -> StorageView<'_>;
    /// By stable name, perhaps with some that are empty.
    fn all_links(&self) -> impl Iterator<Item = LinksView<'_>>;
}

impl TypedStores for World {
    fn rows(&self) -> StorageView<'_> {
        StorageView::Live(&self.storage)
    }

    fn all_links(&self) -> impl Iterator<Item = LinksView<'_>> {
        self.links.iter().map(|links| links.view())
    }
}

impl TypedStores for SnapshotData {
    fn rows(&self) -> StorageView<'_> {
        self.storage.view()
    }

    fn all_links(&self) -> impl Iterator<Item = LinksView<'_>> {
        self.links.iter().map(|links| links.view())
    }
}

impl Inventory for World {
    fn types(&self) -> Vec<Type<'_>> {
        self.registry.iter().map(Type::of).collect()
    }

    fn name(&self, index: EntityIndex) -> Option<&str> {
        Some(&self.names.get(index)?.text)
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        self.resources.values().map(named).collect()
    }

    fn events(&self) -> Vec<(&str, usize)> {
        self.changes.held_events().collect()
    }

    fn backlogs(&self) -> Vec<Backlog<'_>> {
        self.changes.backlogs(&self.storage)
    }

    fn live(&self) -> Option<&World> {
        Some(self)
    }
}

impl Inventory for SnapshotData {
    fn types(&self) -> Vec<Type<'_>> {
        SnapshotData::types(self).map(Type::of).collect()
    }

    fn name(&self, index: EntityIndex) -> Option<&str> {
        self.names.get(index)
    }

    fn resources(&self) -> Vec<(&str, Datum<'_>)> {
        self.resources.values().map(named).collect()
    }

    fn events(&self) -> Vec<(&str, usize)> {
        self.changes.events.iter().map(|queue| (queue.info.name, queue.values.len())).collect()
    }

    fn backlogs(&self) -> Vec<Backlog<'_>> {
        self.changes.backlogs()
    }
}

impl<'a> AnyTable<'a> for TableView<'a> {
    fn report(&self) -> TableReport<'a> {
        let components = self.types().iter().map(|info| info.name).collect();
        TableReport { components, rows: self.entities().length(), bytes: self.bytes() }
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(EntityIndex)) {
        (0..).map_while(|row| self.entities().at(row)).for_each(|&entity| visit(entity));
    }

    #[cfg(feature = "serde")]
    fn scan(&self, component: &str, visit: &mut dyn FnMut(EntityIndex, Datum<'a>) -> bool) -> bool {
        let Some(info) = self.types().iter().find(|info| info.name == component) else { return true };
        let row = |row| Some((*self.entities().at(row)?, self.value(info, crate::raw::Row::new(row))?));
        (0..).map_while(row).all(|(entity, value)| visit(entity, Datum::typed(value)))
    }
}

fn boxed(tables: Vec<TableView<'_>>) -> Vec<TableRef<'_>> {
    tables.into_iter().map(|table| Box::new(table) as _).collect()
}

fn named(value: ValueRef<'_>) -> (&str, Datum<'_>) {
    (value.info().name, Datum::typed(value))
}

impl<T: TypedStores> Backend for T {
    fn len(&self) -> usize {
        self.rows().living()
    }

    fn slot_count(&self) -> usize {
        self.rows().slots().length()
    }

    fn entity(&self, index: EntityIndex) -> Option<Entity> {
        self.rows().entity(index)
    }

    fn free(&self) -> Box<dyn ExactSizeIterator<Item = Entity> + '_> {
        let rows = self.rows();
        let handle = move |at| rows.handle(*rows.free().at(at).expect("a place in the list"));
        Box::new((0..rows.free().length()).rev().map(handle))
    }

    fn tables(&self) -> Vec<TableRef<'_>> {
        boxed(self.rows().tables())
    }

    fn sparse_sets(&self) -> Vec<TableRef<'_>> {
        boxed(self.rows().sparse_sets())
    }

    fn place(&self, index: EntityIndex) -> Option<(TableRef<'_>, usize)> {
        let at = self.rows().location(index)?;
        Some((Box::new(self.rows().table(at.table)?), at.row.index()))
    }

    fn components(&self, index: EntityIndex) -> Vec<(&str, Datum<'_>)> {
        self.rows().values(index).map(named).collect()
    }

    fn relations(&self) -> Vec<(&str, usize)> {
        self.all_links()
            .map(|links| (links.info.name, links.len()))
            .filter(|relation| relation.1 > 0)
            .collect()
    }

    fn links(&self, relation: &str, index: EntityIndex, end: End) -> LinkIter<'_> {
        let links = self.all_links().find(|links| links.info.name == relation);
        Box::new(links.into_iter().flat_map(move |links| {
            links.around(index, end).map(move |(link, other)| (other, Datum::typed(links.value(link))))
        }))
    }

    fn is_symmetric(&self, relation: &str) -> bool {
        self.all_links().any(|links| links.info.name == relation && links.info.options.symmetric)
    }

    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([EntityIndex; 2])) {
        self.all_links()
            .filter(|links| links.info.name == relation)
            .flat_map(LinksView::all_ends)
            .for_each(visit);
    }
}
