//! Putting a snapshot's rows together from a save.
//!
//! The save was validated when it was read, with errors that name the place. The checks here are only a second
//! line, which keeps a fault in that reader from reaching memory, so they panic.

use super::data::{SparseData, StorageData, TableData};
use super::slots::SlotsData;
use super::table::Archetype;
use super::{Location, Slot};
use crate::entity::Entity;

use crate::raw::pages::PAGE;
use crate::raw::shared::{Shared, Unshared};
use crate::raw::{ByEntity, Column, EntityIndex, Pages, Row, TableId, page_rows};
use smallvec::SmallVec;
use std::sync::Arc;

/// Each method takes the builder, so that a panic leaves none that is half changed.
pub(crate) struct StorageBuilder {
    /// A slot that nothing fills is retired.
    slots: Vec<Unshared<Slot>>,
    slot_count: usize,
    unfilled: usize,
    free: Vec<EntityIndex>,
    tables: Vec<TableData>,
    sparse: Vec<SparseData>,
}

const UNFILLED: Slot = Slot::free(0);
static UNFILLED_PAGE: [Slot; PAGE] = [UNFILLED; PAGE];

fn slots_of(handles: &[Entity]) -> Pages<[EntityIndex]> {
    Pages::build(handles.len(), &mut |rows| Shared::of(handles[rows].iter().map(|handle| handle.slot())))
}

/// A column of a tag still has a value for each row, which shows that the type has values.
fn table_data(id: TableId, entities: Pages<[EntityIndex]>, mut columns: Vec<Column>) -> TableData {
    assert!(entities.len() > 0 && columns.iter().all(|column| column.len() == entities.len()));
    let archetype = Archetype::new(&columns.iter().map(Column::info).collect::<SmallVec<[_; 16]>>());
    columns.retain(|column| !column.info().is_tag());
    columns.sort_by_key(|column| (column.info().name, column.info().index));
    let columns = columns.into_iter().map(Column::into_pages).collect();
    TableData { id, archetype, entities, columns, guard: None }
}

impl StorageBuilder {
    pub fn new(slot_count: usize) -> StorageBuilder {
        assert!(slot_count <= EntityIndex::NONE.index());
        let page = |page| Unshared::copy_of(&UNFILLED_PAGE[..page_rows(page, slot_count).len()]);
        StorageBuilder {
            slots: (0..slot_count.div_ceil(PAGE)).map(page).collect(),
            slot_count,
            unfilled: slot_count,
            free: Vec::new(),
            tables: Vec::new(),
            sparse: Vec::new(),
        }
    }

    /// Gives each handle its slot, which must be unfilled, with the location for its position. Returns the slots.
    fn fill(&mut self, handles: &[Entity], location: impl Fn(usize) -> Location) -> Pages<[EntityIndex]> {
        let pages = &mut self.slots[..];
        for (at, handle) in handles.iter().enumerate() {
            let (index, generation) = (handle.slot().index(), handle.generation());
            let slot = &mut pages[index / PAGE].items()[index % PAGE];
            assert!(slot.generation == 0 && generation != 0, "a slot is filled once");
            *slot = Slot { generation, at: location(at) };
        }
        self.unfilled -= handles.len();
        slots_of(handles)
    }

    /// Sets the handles that spawns will get, the next one first.
    pub fn free(mut self, handles: &[Entity]) -> Self {
        let free = self.fill(handles, |_| UNFILLED.at);
        self.free.extend(free.iter());
        self.free.reverse();
        self
    }

    /// Adds a table, with a column for each of its types, tags too.
    pub fn table(mut self, entities: &[Entity], columns: Vec<Column>) -> Self {
        assert!(columns.iter().all(|column| !column.info().options.sparse));
        let table = TableId::new(self.tables.len());
        let entities = self.fill(entities, |row| Location { table, row: Row::new(row) });
        self.tables.push(table_data(table, entities, columns));
        self
    }

    /// Adds a sparse set of entities that are in tables already.
    pub fn sparse_set(mut self, entities: &[Entity], column: Column) -> Self {
        assert!(column.info().options.sparse && self.sparse.iter().all(|set| set.info() != column.info()));
        let entities = slots_of(entities);
        let mut rows = ByEntity::default();
        for (row, entity) in entities.iter().map(|entity| entity.index()).enumerate() {
            assert!(self.slots[entity / PAGE].items()[entity % PAGE].is_alive());
            assert!(std::mem::replace(rows.reach(entity), Row::new(row)) == Row::NONE);
        }
        let table = table_data(TableId::NONE, entities, vec![column]);
        self.sparse.push(SparseData { rows: rows.capture(), table });
        self
    }

    /// `resumptions` are as [`StorageData::resumptions`] gives them, in any order.
    pub fn finish(mut self, mut resumptions: Vec<(EntityIndex, u32)>) -> StorageData {
        resumptions.sort_unstable();
        self.sparse.sort_by_key(|set| set.info().name);
        let mut pages = self.slots.into_iter().map(Unshared::share);
        let slots = SlotsData {
            slots: Pages::build(self.slot_count, &mut |_| pages.next().expect("a page for every slot")),
            free: Pages::from_slice(&self.free),
            retired: self.unfilled,
            resume_at: Arc::new(resumptions),
        };
        StorageData::new(slots, self.tables, self.sparse)
    }
}
