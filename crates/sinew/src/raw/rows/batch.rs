//! Making rows in bulk: from an iterator of bundles, or as clones of other rows.
//!
//! Values are written past the end of a table first, where a panic in an iterator or a `Clone` harms nothing,
//! and become entities together afterwards.

use super::edges::{AskRules, Edge};
use super::typed::Columns;
use super::{Approach, Location, Storage, Structure, Table};
use crate::entity::Entity;
use crate::raw::{Bundle, Column, EntityIndex, Row, TableId, TypeInfo, types_of};
use std::ops::Range;

/// The longest chain of prefabs that can be copied column to column.
const MAX_SOURCES: usize = 6;

/// Rows that become entities on `commit`, or after a panic when the batch drops.
struct Batch<'s> {
    structure: &'s mut Structure,
    table: TableId,
    /// How many rows past the end are written in every column.
    complete: usize,
}

impl Batch<'_> {
    /// Makes room for this many rows beyond the complete ones. Growing keeps what is in spare rows.
    #[inline]
    fn reserve(&mut self, additional: usize) {
        let rows = self.complete.saturating_add(additional);
        self.structure.slots.check_room(rows);
        self.structure.tables.reserve(self.table, rows);
    }

    #[inline]
    fn commit(&mut self) -> Vec<Entity> {
        // SAFETY: `complete` counts only reserved rows that this file has written in full.
        unsafe { self.structure.adopt_rows(self.table, std::mem::take(&mut self.complete)) }
    }
}

impl Drop for Batch<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.complete > 0 {
            self.commit();
        }
    }
}

/// Columns whose spare rows hold clones, which are dropped if a later clone panics.
struct Filled<'a>(&'a [Column], Range<usize>);

impl Drop for Filled<'_> {
    fn drop(&mut self) {
        // SAFETY: these rows were written, and never came to count as live.
        self.0.iter().for_each(|column| unsafe { column.drop_spare(self.1.clone()) });
    }
}

/// The first of these rows that has a value for the column.
#[inline(never)]
fn source_of<'a>(column: &Column, tables: &'a [Table], sources: &[Location]) -> (&'a Column, usize) {
    let holding =
        |at: &Location| Some((tables[at.table.index()].column(column.type_index())?, at.row.index()));
    sources.iter().find_map(holding).expect("the table was made from the sources' types")
}

impl Structure {
    /// # Safety
    /// `count` rows past the end of the table are written in every column, and there are slots for them.
    unsafe fn adopt_rows(&mut self, id: TableId, count: usize) -> Vec<Entity> {
        let table = &mut self.tables[id];
        let rows = table.len()..table.len() + count;
        let recycled = self.slots.allocate_rows(id, &mut table.entities, count);
        // SAFETY: the caller has written the rows.
        table.columns.iter_mut().for_each(|column| unsafe { column.extend_to(rows.end) });
        if count > 0 {
            table.note_born(rows.clone());
            self.tables.update_occupancy(id);
        }
        let (recycled, new) = self.tables[id].entities[rows].split_at(recycled);
        let mut entities = Vec::with_capacity(count);
        entities.extend(recycled.iter().map(|&entity| self.slots.entity(entity)));
        entities.extend(new.iter().map(|entity| entity.with_generation(1)));
        entities
    }

    /// The table for what an instance inherits from these living prefabs, and their rows.
    #[inline]
    fn inherited_table<'s>(
        &mut self,
        prefabs: impl Iterator<Item = Option<EntityIndex>>,
        sources: &'s mut [Location; MAX_SOURCES],
        mut rules: impl AskRules,
    ) -> Option<(TableId, &'s [Location])> {
        let mut table = TableId::NONE;
        let mut depth = 0;
        for prefab in prefabs {
            let source = self.slots.location(prefab.filter(|&prefab| !self.has_sparse_components(prefab))?);
            let Edge::Move(next) = self.inheriting_edge(table, source.table, &mut rules) else { return None };
            *sources.get_mut(depth)? = source;
            depth += 1;
            table = next;
        }
        Some((table.some()?, &sources[..depth]))
    }

    /// The table is the one that these live rows were found to lead to.
    #[inline(never)]
    fn clone_rows(&mut self, id: TableId, sources: &[Location], count: usize) -> Vec<Entity> {
        let mut batch = Batch { structure: self, table: id, complete: 0 };
        batch.reserve(count);
        let tables = &batch.structure.tables;
        let table = &tables[id];
        let mut filled = Filled(&[], table.len()..table.len() + count);
        for (at, column) in table.columns.iter().enumerate() {
            let (from, from_row) = source_of(column, tables, sources);
            // SAFETY: the rows were reserved, and columns under one index have one type.
            unsafe { column.fill_spare(filled.1.clone(), from.value(from_row)) };
            filled.0 = &table.columns[..=at];
        }
        std::mem::forget(filled);
        batch.complete = count;
        batch.commit()
    }
}

const NOWHERE: Location = Location { table: TableId::NONE, row: Row::NONE };

impl Storage {
    /// Spawns an entity for each bundle if that is plain, and takes none from the iterator otherwise.
    #[inline]
    pub fn try_spawn_batch<B: Bundle>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
    ) -> Option<Vec<Entity>> {
        let has_sparse = types_of(B::visit).iter().any(|info| info.options.sparse);
        let (Edge::Move(id), false) = (self.0.adding_edge::<B>(TableId::NONE, rules), has_sparse) else {
            return None;
        };
        let first = self.table(id).len();
        let mut batch = Batch { structure: &mut self.0, table: id, complete: 0 };
        let mut next = bundles.next();
        while next.is_some() {
            let room = bundles.size_hint().0.saturating_add(1).max(batch.complete);
            batch.reserve(room);
            let columns = Columns::of::<B>(&batch.structure.tables[id]);
            for _ in 0..room {
                let Some(bundle) = next else { break };
                // SAFETY: the row is reserved, the table's columns are the bundle's, and it has no sparse type.
                unsafe {
                    columns.write(
                        bundle,
                        first + batch.complete,
                        &mut batch.structure.sparse,
                        EntityIndex::NONE,
                    )
                };
                batch.complete += 1;
                next = bundles.next();
            }
        }
        Some(batch.commit())
    }

    /// Makes entities with a clone of each component that they inherit, from the first of `prefabs` that has it.
    /// `None` unless that is plain, none is sparse, and the chain is short and has no `None` in it.
    pub fn try_inherit_many(
        &mut self,
        prefabs: impl Iterator<Item = Option<EntityIndex>>,
        count: usize,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
    ) -> Option<Vec<Entity>> {
        let sources = &mut [NOWHERE; _];
        let (id, sources) = self.0.inherited_table(prefabs, sources, rules)?;
        Some(self.0.clone_rows(id, sources, count))
    }
}
