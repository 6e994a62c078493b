//! Reading the rows of a world or of a snapshot alike, without their types.

use super::{Location, Slot, Storage, StorageData, Table, TableData};
use crate::entity::Entity;
use crate::raw::{EntityIndex, Row, Sequence, TableId, TypeInfo, ValueRef};

#[derive(Clone, Copy)]
pub(crate) enum StorageView<'a> {
    Live(&'a Storage),
    Frozen(&'a StorageData),
}

/// A table, or a sparse set as a table of one component, with the right to read its values.
#[derive(Clone, Copy)]
pub(crate) struct TableView<'a>(ViewSource<'a>);

#[derive(Clone, Copy)]
enum ViewSource<'a> {
    Live(&'a Table),
    Frozen(&'a TableData),
}

impl TableData {
    pub fn view(&self) -> TableView<'_> {
        TableView(ViewSource::Frozen(self))
    }

    /// The value of one of its tags, which is the same for every row.
    #[cfg(feature = "serde")]
    pub fn tag(&self, info: &'static TypeInfo) -> ValueRef<'_> {
        self.view().value(info, Row::new(0)).expect("a type of this table")
    }
}

impl StorageData {
    pub fn view(&self) -> StorageView<'_> {
        StorageView::Frozen(self)
    }
}

impl<'a> TableView<'a> {
    /// Sorted by stable name.
    pub fn types(self) -> &'a [&'static TypeInfo] {
        match self.0 {
            ViewSource::Live(table) => table.types(),
            ViewSource::Frozen(table) => table.types(),
        }
    }

    pub fn entities(self) -> &'a dyn Sequence<EntityIndex> {
        match self.0 {
            ViewSource::Live(table) => &table.entities,
            ViewSource::Frozen(table) => &table.entities,
        }
    }

    /// The memory of its rows; in a world, with their spare room.
    pub fn bytes(self) -> usize {
        let values: usize = self.types().iter().map(|info| info.layout.size()).sum();
        match self.0 {
            ViewSource::Live(table) => table.bytes(),
            ViewSource::Frozen(table) => table.entities.len() * (size_of::<EntityIndex>() + values),
        }
    }

    pub fn value(self, info: &'static TypeInfo, row: Row) -> Option<ValueRef<'a>> {
        match self.0 {
            ViewSource::Live(table) => table.value(info, row),
            ViewSource::Frozen(table) => match table.columns().find(|(held, _)| *held == info)?.1 {
                Some(pages) => pages.value(row.index()),
                // SAFETY: a frozen table has rows, for each of which someone gave a value of each tag.
                None => Some(unsafe { ValueRef::tag(info) }),
            },
        }
    }
}

impl<'a> StorageView<'a> {
    pub fn slots(self) -> &'a dyn Sequence<Slot> {
        match self {
            StorageView::Live(storage) => &storage.slots.slots,
            StorageView::Frozen(data) => data.slots(),
        }
    }

    /// The last is reused first.
    pub fn free(self) -> &'a dyn Sequence<EntityIndex> {
        match self {
            StorageView::Live(storage) => &storage.slots.free,
            StorageView::Frozen(data) => data.free(),
        }
    }

    pub fn living(self) -> usize {
        match self {
            StorageView::Live(storage) => storage.slots.living(),
            StorageView::Frozen(data) => data.slots().len() - data.free().len() - data.retired(),
        }
    }

    /// Those with rows, in no fixed order.
    pub fn tables(self) -> Vec<TableView<'a>> {
        match self {
            StorageView::Live(storage) => {
                storage.occupied_tables().map(ViewSource::Live).map(TableView).collect()
            }
            StorageView::Frozen(data) => data.tables.iter().map(TableData::view).collect(),
        }
    }

    /// Those with rows, by stable name.
    pub fn sparse_sets(self) -> Vec<TableView<'a>> {
        match self {
            StorageView::Live(storage) => {
                let tables = storage.sparse.iter().map(|set| set.table());
                tables.filter(|table| !table.is_empty()).map(ViewSource::Live).map(TableView).collect()
            }
            StorageView::Frozen(data) => data.sparse.iter().map(|set| set.table.view()).collect(),
        }
    }

    /// The handle that a slot has now, or will give out next.
    #[inline]
    pub fn handle(self, entity: EntityIndex) -> Entity {
        entity.with_generation(self.slots().at(entity.index()).expect("a slot of this world").generation)
    }

    /// Whoever lives in a slot.
    #[inline]
    pub fn entity(self, entity: EntityIndex) -> Option<Entity> {
        self.location(entity).map(|_| self.handle(entity))
    }

    #[inline]
    pub fn location(self, entity: EntityIndex) -> Option<Location> {
        self.slots().at(entity.index()).filter(|slot| slot.is_alive()).map(|slot| slot.at)
    }

    pub fn table(self, id: TableId) -> Option<TableView<'a>> {
        match self {
            StorageView::Live(storage) => storage.tables.get(id.index()).map(ViewSource::Live).map(TableView),
            StorageView::Frozen(data) => data.table(id).map(TableData::view),
        }
    }

    /// The archetype of whoever lives in a slot.
    pub fn types_in_table(self, entity: EntityIndex) -> Option<&'a [&'static TypeInfo]> {
        Some(self.table(self.location(entity)?.table)?.types())
    }

    /// A component of whoever lives in a slot.
    pub fn value(self, entity: EntityIndex, info: &'static TypeInfo) -> Option<ValueRef<'a>> {
        let at = self.location(entity)?;
        match self {
            StorageView::Live(storage) => storage.value(entity, info),
            StorageView::Frozen(data) if info.options.sparse => {
                let set = data.sparse_set(info)?;
                set.table.view().value(info, set.rows.get(entity.index())?.some()?)
            }
            StorageView::Frozen(_) => self.table(at.table)?.value(info, at.row),
        }
    }

    /// The components of whoever lives in a slot: those in its table, then the sparse ones, each by name.
    pub fn values(self, entity: EntityIndex) -> impl Iterator<Item = ValueRef<'a>> {
        let (live, frozen) = match self {
            StorageView::Live(storage) => (storage.sparse.types(), &[][..]),
            StorageView::Frozen(data) => (&[][..], &data.sparse[..]),
        };
        let sparse = live.iter().copied().chain(frozen.iter().map(|set| set.info()));
        let types = self.types_in_table(entity).unwrap_or_default().iter().copied().chain(sparse);
        types.filter_map(move |info| self.value(entity, info))
    }
}
