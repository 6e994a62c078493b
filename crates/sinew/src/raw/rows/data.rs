//! The rows in a snapshot: freezing them into pages, and putting them back.
//!
//! A restore believes that the frozen slots, tables and sets agree with each other. So a [`StorageData`] cannot be
//! changed, and comes only from a live world, or from a builder or a revision that checks each part.

use super::slots::SlotsData;
use super::table::Archetype;
use super::{Slot, SparseSet, Storage, Table};
use crate::error::Error;
use crate::raw::{
    Capture, Column, EntityIndex, Page, Pages, Pass, Restore, Row, TableId, TypeInfo, page_rows,
    without_unwinding,
};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// Each list leaves out what is empty or transient.
#[derive(Default)]
pub(crate) struct StorageData {
    pub(super) slots: SlotsData,
    /// In the order in which queries visit them.
    pub(super) tables: Vec<TableData>,
    /// Most snapshots are never asked for these.
    positions: OnceLock<Vec<(TableId, usize)>>,
    /// By stable name.
    pub(super) sparse: Vec<SparseData>,
}

#[derive(Clone)]
pub(crate) struct TableData {
    /// The id that the snapshot's slots use.
    pub(super) id: TableId,
    pub(super) archetype: Archetype,
    pub(super) entities: Pages<[EntityIndex]>,
    /// One for each type that is not a tag, in their order.
    pub(super) columns: SmallVec<[Pages<Page>; 4]>,
    /// Keeps tags that cannot be cloned from outliving a borrow of the world, as windows do for other values.
    pub(super) guard: Option<Arc<()>>,
}

#[derive(Clone)]
pub(crate) struct SparseData {
    pub(super) rows: Pages<[Row]>,
    pub(super) table: TableData,
}

impl TableData {
    /// `NONE` in a sparse set.
    pub fn id(&self) -> TableId {
        self.id
    }

    pub fn types(&self) -> &[&'static TypeInfo] {
        &self.archetype.types
    }

    /// A hash of the types' stable names.
    #[cfg(feature = "serde")]
    pub fn key(&self) -> u64 {
        self.archetype.key
    }

    pub fn entities(&self) -> &Pages<[EntityIndex]> {
        &self.entities
    }

    /// Each type with its pages, which a tag lacks.
    pub fn columns(&self) -> impl Iterator<Item = (&'static TypeInfo, Option<&Pages<Page>>)> {
        let mut columns = self.columns.iter();
        self.types().iter().map(move |&info| (info, if info.is_tag() { None } else { columns.next() }))
    }

    pub fn column(&self, info: &TypeInfo) -> Option<&Pages<Page>> {
        self.columns().find(|(held, _)| *held == info)?.1
    }
}

impl SparseData {
    pub fn info(&self) -> &'static TypeInfo {
        self.table.types()[0]
    }

    /// By entity: its row, or `NONE`.
    pub fn rows(&self) -> &Pages<[Row]> {
        &self.rows
    }

    pub fn table(&self) -> &TableData {
        &self.table
    }
}

impl StorageData {
    pub(super) fn new(slots: SlotsData, mut tables: Vec<TableData>, sparse: Vec<SparseData>) -> StorageData {
        tables.sort_unstable_by(|left, right| left.archetype.order(&right.archetype));
        StorageData { slots, tables, positions: OnceLock::new(), sparse }
    }

    /// Each table's id and its position in `tables`, sorted by id.
    #[inline]
    pub(super) fn positions(&self) -> &[(TableId, usize)] {
        self.positions.get_or_init(|| {
            let mut positions: Vec<_> =
                self.tables.iter().enumerate().map(|(at, table)| (table.id, at)).collect();
            positions.sort_unstable_by_key(|position| position.0);
            positions
        })
    }

    /// Lets the restore [take](Restore::take_values) the values, after which none can be read here.
    #[cfg(feature = "serde")]
    pub fn give_values(&mut self, restore: &mut Restore) {
        let tables = self.tables.iter_mut().chain(self.sparse.iter_mut().map(|set| &mut set.table));
        tables.flat_map(|table| &mut table.columns).for_each(|pages| restore.take_values(pages));
    }

    pub fn slots(&self) -> &Pages<[Slot]> {
        &self.slots.slots
    }

    /// The last is reused first.
    pub fn free(&self) -> &Pages<[EntityIndex]> {
        &self.slots.free
    }

    pub fn retired(&self) -> usize {
        self.slots.retired
    }

    /// For each entity that was brought back under an old handle, the generation that its slot goes on from.
    pub fn resumptions(&self) -> &[(EntityIndex, u32)] {
        &self.slots.resume_at
    }

    pub fn tables(&self) -> &[TableData] {
        &self.tables
    }

    /// Where a table is in [`tables`](Self::tables), which is the same in every process.
    pub fn position(&self, id: TableId) -> Option<usize> {
        if self.tables.len() <= 16 {
            return self.tables.iter().position(|table| table.id == id);
        }
        let positions = self.positions();
        Some(positions[positions.binary_search_by_key(&id, |entry| entry.0).ok()?].1)
    }

    pub fn table(&self, id: TableId) -> Option<&TableData> {
        Some(&self.tables[self.position(id)?])
    }

    /// The table with the same archetype as one of another snapshot.
    pub fn table_like(&self, other: &TableData) -> Option<&TableData> {
        let at = self.tables.binary_search_by(|own| own.archetype.order(&other.archetype)).ok()?;
        Some(&self.tables[at])
    }

    pub fn sparse_sets(&self) -> &[SparseData] {
        &self.sparse
    }

    pub fn sparse_set(&self, info: &TypeInfo) -> Option<&SparseData> {
        info.find_in(&self.sparse, SparseData::info)
    }
}

impl Table {
    /// Its data with no columns yet, which are [added](Self::capture_columns) where it is to lie.
    #[inline(always)]
    fn capture_rows(&self) -> TableData {
        let (entities, archetype) = (self.entities.capture(), self.archetype.clone());
        TableData { id: self.id, archetype, entities, columns: SmallVec::new(), guard: None }
    }

    #[inline]
    fn capture_columns<'w>(&'w self, how: &Capture<'w>, to: &mut TableData) -> Result<(), Error> {
        if !self.is_copy {
            self.types().iter().try_for_each(|info| how.check(info))?;
            to.guard = how.guard();
        }
        if self.columns.len() > to.columns.inline_size() {
            to.columns.reserve_exact(self.columns.len());
        }
        for column in &self.columns {
            to.columns.push(column.capture_checked(how));
        }
        Ok(())
    }

    #[inline]
    fn freeze(&mut self) {
        self.entities.freeze();
        self.columns.iter_mut().for_each(Column::freeze_copies);
    }

    /// `saved` has the table's archetype, and `None` empties it. To `Apply` it, the table has room for its rows,
    /// unless whole columns move in.
    fn restore(&mut self, saved: Option<&TableData>, restore: &mut Restore) {
        let no_entities = Pages::default();
        let no_values = Pages::default();
        let entities = saved.map_or(&no_entities, |saved| &saved.entities);
        let values = |at: usize| saved.map_or(&no_values, |saved| &saved.columns[at]);
        let mut reindexed = Vec::new();
        if restore.pass == Pass::Apply {
            for interest in self.indexed() {
                let at = self.position(interest.info.index);
                let of_values =
                    self.columns.get(at).into_iter().flat_map(|column| column.differing(values(at)));
                let pages: Vec<usize> = self.entities.differing(entities).chain(of_values).collect();
                // Whoever keeps their row only counts as written, which is far cheaper to file again.
                let leavers =
                    self.entities.replaced_by(entities, |&entity| entity).map(|row| self.entities[row]);
                restore.reindexed.extend(leavers.map(|entity| (interest.info.index, entity)));
                reindexed.push((interest, pages));
            }
            self.entities.restore(entities, Pass::Apply);
        }
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.restore(values(at), restore);
        }
        if restore.pass == Pass::Apply {
            // Columns that moved in brought their own room, and the tracks now catch up.
            self.reserve(0);
        }
        let (id, len) = (self.id, self.len());
        for (interest, pages) in reindexed {
            let Some(bits) = self.change_bits_mut(interest) else { continue };
            // Bits past the new end would otherwise follow rows that are yet to come.
            bits.pending.clear_from(len);
            pages.into_iter().for_each(|page| bits.pending.set_rows(page_rows(page, len)));
            bits.note_edit(id);
        }
    }
}

impl SparseSet {
    fn restore(&mut self, saved: Option<&SparseData>, restore: &mut Restore) {
        if restore.pass == Pass::Apply {
            self.table.reserve(
                saved.map_or(0, |saved| saved.table.entities.len()).saturating_sub(self.table.len()),
            );
            self.rows.restore(saved.map_or(&Pages::default(), |saved| &saved.rows), Pass::Apply);
        }
        self.table.restore(saved.map(|saved| &saved.table), restore);
    }
}

impl Storage {
    /// Makes the slots, each table's list of entities and its `Copy` values the base of the next capture, and starts
    /// to mark writes. It runs none of the user's code.
    ///
    /// Other values [adopt](Pass::Adopt) their pages afterwards, so that a snapshot that fails keeps no clone. Slots
    /// and lists could not, since pages that were not really theirs would let a restore leave a slot without its row.
    pub fn freeze(&mut self) {
        self.collect_writes();
        let this = &mut self.0;
        this.has_snapshot = true;
        this.slots.slots.freeze();
        this.slots.free.freeze();
        this.tables.sort_occupied();
        for at in 0..this.tables.occupied().len() {
            let id = this.tables.occupied()[at];
            this.tables[id].freeze();
        }
        this.sparse.for_each_mut(|info, set| {
            if !info.options.transient && !set.table.is_empty() {
                set.rows.freeze();
                set.table.freeze();
            }
        });
    }

    pub fn capture<'w>(&'w self, how: &Capture<'w>) -> Result<StorageData, Error> {
        self.collect_writes();
        // Sorted while they are small. After `freeze` they are in order already.
        let mut occupied = SmallVec::<[_; 64]>::new();
        self.occupied_tables().for_each(|table| occupied.push(table));
        occupied.sort_unstable_by(|left, right| left.order(right));
        let mut tables: Vec<_> = occupied.iter().map(|table| table.capture_rows()).collect();
        for (table, saved) in occupied.iter().zip(&mut tables) {
            table.capture_columns(how, saved)?;
        }
        let mut sparse = Vec::new();
        for set in self.sparse.iter().filter(|set| !set.table.is_empty() && !set.info().options.transient) {
            let saved =
                sparse.push_mut(SparseData { rows: set.rows.capture(), table: set.table.capture_rows() });
            set.table.capture_columns(how, &mut saved.table)?;
        }
        Ok(StorageData { slots: self.slots.capture(), tables, positions: OnceLock::new(), sparse })
    }

    /// One pass towards the snapshot. `Apply` must follow `Stage` with no change in between: otherwise values
    /// may be wrong, or the process may abort.
    pub fn restore(&mut self, data: &StorageData, restore: &mut Restore) {
        self.collect_writes();
        if restore.pass == Pass::Adopt {
            return self.adopt(data, restore);
        }
        let tables = self.pair_tables(data, restore);
        let this = &mut self.0;
        this.has_snapshot |= restore.pass != Pass::Stage;
        let mut walk = |restore: &mut Restore| {
            let applies = restore.pass == Pass::Apply;
            if applies {
                this.evict_local_values(data, restore);
            }
            for &(id, saved) in &tables {
                if applies && restore.moves_columns() {
                    this.tables.note_edit(id);
                } else if applies {
                    let rows = saved.map_or(0, |saved| saved.entities.len());
                    this.tables.reserve(id, rows.saturating_sub(this.tables[id].len()));
                } else if this.tables[id].is_copy && !restore.moves_columns() {
                    // There is nothing to clone.
                    continue;
                }
                this.tables[id].restore(saved, restore);
                this.tables.update_occupancy(id);
            }
            if applies {
                this.slots.restore(&data.slots, &restore.table_ids);
            }
            this.sparse.for_each_mut(|info, set| match data.sparse_set(info) {
                None if set.table.is_empty() || info.options.local => {}
                saved => set.restore(saved, restore),
            });
        };
        if restore.pass == Pass::Apply { without_unwinding(|| walk(restore)) } else { walk(restore) }
    }

    /// Makes pages that were just captured the base of the columns that were not [frozen](Self::freeze).
    fn adopt(&mut self, data: &StorageData, restore: &mut Restore) {
        let this = &mut self.0;
        this.has_snapshot = true;
        let mut adopt = |table: &mut Table, saved: &TableData| {
            if !table.is_copy {
                assert!(Arc::ptr_eq(&table.archetype.types, &saved.archetype.types));
                let columns = table.columns.iter_mut().zip(&saved.columns);
                columns.for_each(|(column, pages)| column.restore(pages, restore));
            }
        };
        data.tables.iter().for_each(|saved| adopt(&mut this.tables[saved.id], saved));
        data.sparse
            .iter()
            .for_each(|saved| adopt(&mut this.make_sparse_set(saved.info()).table, &saved.table));
        this.recycling.after_snapshot();
    }

    /// Makes the tables and sets that the snapshot needs. Gives each table that is occupied there or here, with
    /// what it is to hold.
    fn pair_tables<'d>(
        &mut self,
        data: &'d StorageData,
        restore: &mut Restore,
    ) -> SmallVec<[(TableId, Option<&'d TableData>); 16]> {
        let this = &mut self.0;
        // Data that was borrowed, built or revised may hold such a type, and a restore would make more of its tags.
        let is_clone = |table: &TableData| table.types().iter().all(|info| info.impls.clone);
        assert!(data.tables.iter().all(is_clone) && data.sparse.iter().all(|set| is_clone(&set.table)));
        for set in &data.sparse {
            this.make_sparse_set(set.info());
        }
        restore.table_ids.clear();
        restore.table_ids.reserve(data.tables.len());
        let mut pairs = SmallVec::from_elem((TableId::NONE, None), data.tables.len());
        // In the order of their ids, so that a new world has a chance of numbering them alike.
        for &(saved_id, at) in data.positions() {
            let saved = &data.tables[at];
            let twin = this.tables.get(saved_id.index());
            let is_same = twin.is_some_and(|own| Arc::ptr_eq(&own.archetype.types, &saved.archetype.types));
            let found = if is_same { Some(saved_id) } else { this.tables.find(saved.types()) };
            let id = found.unwrap_or_else(|| this.make_table(saved.archetype.clone()));
            restore.table_ids.push((saved_id, id));
            pairs[at] = (id, Some(saved));
        }
        let mut kept: SmallVec<[TableId; 16]> = restore.table_ids.iter().map(|ids| ids.1).collect();
        kept.sort_unstable();
        assert!(kept.is_sorted_by(|left, right| left < right), "a snapshot has two tables of one archetype");
        let emptied = this.tables.occupied().iter().filter(|id| kept.binary_search(id).is_err());
        emptied.for_each(|&id| pairs.push((id, None)));
        pairs
    }
}
