//! All the tables of a world, and the log from which queries keep up with them.
//!
//! A query keeps the addresses of its columns. To stay right without a look at every table, it replays a log of
//! the tables that have filled, emptied or moved since it last looked.

use super::Table;
use crate::raw::{TableId, TypeInfo, unique_number};
use rustc_hash::FxHashMap;
use std::ops::{Deref, Index, IndexMut};

const NONE: u32 = u32::MAX;

/// Queries that are further behind than this start afresh.
const LOG_LIMIT: usize = 1024;

/// A moment in the history of one world's tables. Equal versions mean that the same tables are
/// occupied and that no column has moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Version {
    /// Unique in the process, and new whenever tables are renumbered.
    pub lineage: u64,
    /// It only ever grows within a lineage.
    pub(in crate::raw) edits: u64,
}

pub(in crate::raw) struct Tables {
    list: Vec<Table>,
    version: Version,
    /// By [`fingerprint`]; where that is taken, by the next free number.
    by_print: FxHashMap<u64, TableId>,
    /// The tables with rows, in no fixed order, and each table's place in that list.
    occupied: Vec<TableId>,
    place: Vec<u32>,
    /// The tables that were filled, emptied or moved, up to `version`.
    log: Vec<TableId>,
}

impl Default for Tables {
    fn default() -> Self {
        Tables {
            list: Vec::new(),
            version: Version { lineage: unique_number(), edits: 0 },
            by_print: FxHashMap::default(),
            occupied: Vec::new(),
            place: Vec::new(),
            log: Vec::new(),
        }
    }
}

impl Deref for Tables {
    type Target = [Table];

    #[inline]
    fn deref(&self) -> &[Table] {
        &self.list
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.list[id.index()]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.list[id.index()]
    }
}

/// A hash that ignores the order, so that finding a table needs no sort.
fn fingerprint(types: &[&'static TypeInfo]) -> u64 {
    types.iter().fold(0, |sum, info| {
        let mixed = info.index.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        sum.wrapping_add((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93))
    })
}

impl Tables {
    #[inline]
    pub fn version(&self) -> Version {
        self.version
    }

    pub fn occupied(&self) -> &[TableId] {
        &self.occupied
    }

    /// Puts the list of occupied tables in the order of visits, where it mostly is already.
    pub(super) fn sort_occupied(&mut self) {
        let order =
            |left: &TableId, right: &TableId| self.list[left.index()].order(&self.list[right.index()]);
        if !self.occupied.is_sorted_by(|left, right| order(left, right).is_le()) {
            self.occupied.sort_unstable_by(order);
            (0..).zip(&self.occupied).for_each(|(place, id)| self.place[id.index()] = place);
        }
    }

    /// The tables to look at again, or `None` if the log does not reach back to `seen`.
    pub fn edited_since(&self, seen: Version) -> Option<&[TableId]> {
        let behind =
            self.version.edits.checked_sub(seen.edits).filter(|_| seen.lineage == self.version.lineage)?;
        Some(&self.log[self.log.len().checked_sub(usize::try_from(behind).ok()?)?..])
    }

    /// `types` all differ.
    pub fn find(&self, types: &[&'static TypeInfo]) -> Option<TableId> {
        let mut print = fingerprint(types);
        loop {
            let table = &self.list[self.by_print.get(&print)?.index()];
            if table.types().len() == types.len() && types.iter().all(|info| table.has(info.index)) {
                return Some(table.id);
            }
            print = print.wrapping_add(1);
        }
    }

    /// For changes that move no column.
    #[inline]
    pub(super) fn all_mut(&mut self) -> &mut [Table] {
        &mut self.list
    }

    pub(super) fn adopt(&mut self, mut table: Table) -> TableId {
        let id = TableId::new(self.list.len());
        assert!(id.index() < TableId::NONE.index() - 1);
        table.id = id;
        let mut print = fingerprint(table.types());
        while self.by_print.contains_key(&print) {
            print = print.wrapping_add(1);
        }
        self.by_print.insert(print, id);
        self.list.push(table);
        self.place.push(NONE);
        id
    }

    /// Gets a table ready for one more row. The caller adds it before anyone else sees the world.
    #[inline(always)]
    pub(super) fn open_row(&mut self, id: TableId) -> &mut Table {
        if !self.list[id.index()].is_open() {
            self.open_first_or_grow(id);
        }
        &mut self.list[id.index()]
    }

    #[cold]
    fn open_first_or_grow(&mut self, id: TableId) {
        self.reserve(id, 1);
        self.set_occupied(id, true);
    }

    pub(super) fn reserve(&mut self, id: TableId, additional: usize) {
        let table = &self.list[id.index()];
        if table.capacity() - table.len() < additional {
            // Logged first, since an overflow may panic after some columns have moved.
            self.note_edit(id);
            self.list[id.index()].reserve(additional);
        }
    }

    /// To be called after rows were taken from a table, or added in bulk.
    #[inline(never)]
    pub(super) fn update_occupancy(&mut self, id: TableId) {
        self.set_occupied(id, !self.list[id.index()].is_empty());
    }

    fn set_occupied(&mut self, id: TableId, occupied: bool) {
        let place = self.place[id.index()];
        if occupied == (place != NONE) {
            return;
        }
        if occupied {
            self.place[id.index()] = self.occupied.len() as u32;
            self.occupied.push(id);
        } else {
            self.occupied.swap_remove(place as usize);
            if let Some(&moved) = self.occupied.get(place as usize) {
                self.place[moved.index()] = place;
            }
            self.place[id.index()] = NONE;
        }
        self.note_edit(id);
    }

    pub(super) fn note_edit(&mut self, id: TableId) {
        if self.log.len() == 2 * LOG_LIMIT {
            self.log.drain(..LOG_LIMIT);
        }
        self.log.push(id);
        self.version.edits += 1;
    }

    pub(super) fn shrink_each(&mut self) {
        for id in 0..self.list.len() {
            self.note_edit(TableId::new(id));
            self.list[id].shrink();
        }
    }

    /// Renumbers the occupied tables under a new lineage, and returns the empty ones.
    pub(super) fn compact(&mut self) -> Vec<Table> {
        let old = std::mem::take(self);
        let (empty, occupied): (Vec<_>, Vec<_>) = old.list.into_iter().partition(Table::is_empty);
        for table in occupied {
            let id = self.adopt(table);
            self.set_occupied(id, true);
        }
        empty
    }
}
