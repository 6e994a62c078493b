//! A sparse set: a table of one type, with its own index from entity to row.
//!
//! Adding or removing a table component moves all of an entity's others. A sparse component touches only its own
//! set, and in return a loop must look each entity up.

use super::Table;
use super::table::Archetype;
use crate::raw::{Blank, ByEntity, DynamicBundle, EntityIndex, Places, Row, TypeInfo, word_of};

impl Blank for Row {
    const BLANK: &Row = &Row::NONE;
}

pub(crate) struct SparseSet {
    /// By entity: a row of `table`, or `NONE`.
    pub(super) rows: ByEntity<Row>,
    pub(super) table: Table,
    /// Whether the rules have said that adding a value is nothing more than that.
    pub(super) adds_plainly: bool,
    pub(super) removes_plainly: bool,
}

impl SparseSet {
    pub(super) fn new(info: &'static TypeInfo) -> Self {
        SparseSet {
            rows: ByEntity::default(),
            table: Table::new(Archetype::new(&[info])),
            adds_plainly: false,
            removes_plainly: false,
        }
    }

    pub fn info(&self) -> &'static TypeInfo {
        self.table.types()[0]
    }

    #[inline]
    pub fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub fn row(&self, entity: EntityIndex) -> Option<Row> {
        self.rows.get(entity.index())?.some()
    }

    /// Each entity's row, or `NONE`.
    #[inline]
    pub(in crate::raw) fn index(&self) -> Places<'_, Row> {
        self.rows.places()
    }

    /// A bit for each holder among the first 64 entities, with no branch on who is one.
    pub fn holders_among(&self, entities: &[EntityIndex]) -> u64 {
        let mut rows = [Row::NONE; 64];
        match entities.first_chunk::<64>() {
            // With its length known, the loop is unrolled.
            Some(entities) => self.index().gather(entities, &mut rows),
            None => self.index().gather(entities, &mut rows),
        }
        word_of(&rows, |row| row != Row::NONE)
    }

    /// Row 0 of the values, which for a tag is any aligned address.
    #[inline]
    pub(in crate::raw) fn data<T>(&self) -> *mut T {
        self.table.columns.first().map_or(std::ptr::dangling_mut(), |column| column.data().cast())
    }

    /// Makes room for one more row, and for the entity in the index.
    #[inline]
    fn make_room(&mut self, entity: EntityIndex) {
        if self.table.len() == self.table.capacity() {
            std::hint::cold_path();
            self.table.reserve(1);
        }
        self.rows.cover(entity.index());
    }

    /// Adds a row to all but the column, once there is room.
    #[inline]
    fn open_row(&mut self, entity: EntityIndex) {
        let row = self.table.len();
        let mut rows = self.rows.edit();
        self.table.entities.push(entity);
        *rows.at_mut(entity.index()) = Row::new(row);
        if self.table.is_tracked {
            self.table.note_born(row..row + 1);
        }
    }

    /// Takes a row out of all but the column.
    #[inline]
    pub(super) fn close_row(&mut self, entity: EntityIndex, row: Row) {
        let mut rows = self.rows.edit();
        if let Some(moved) = self.table.close_row(row) {
            *rows.at_mut(moved.index()) = row;
        }
        *rows.at_mut(entity.index()) = Row::NONE;
    }

    /// Returns the value that was there.
    ///
    /// # Safety
    /// `T` is the set's type.
    #[inline]
    pub(super) unsafe fn insert<T>(&mut self, entity: EntityIndex, value: T) -> Option<T> {
        if let Some(row) = self.row(entity) {
            self.table.note_write_mut(self.info().index, row);
            // SAFETY: the row is a live `T`.
            return Some(unsafe { self.data::<T>().add(row.index()).replace(value) });
        }
        self.make_room(entity);
        if let Some(column) = self.table.columns.first_mut() {
            // SAFETY: the column holds `T`, and has room.
            unsafe { column.push_unchecked(value) };
        }
        self.open_row(entity);
        None
    }

    /// # Safety
    /// `T` is the set's type.
    #[inline]
    pub(super) unsafe fn take<T>(&mut self, entity: EntityIndex) -> Option<T> {
        let row = self.row(entity)?;
        // SAFETY: the row is a live `T`; a tag is read from any aligned address.
        let value = unsafe {
            match self.table.columns.first_mut() {
                Some(column) => column.take_row(row.index()),
                None => std::ptr::dangling::<T>().read(),
            }
        };
        self.close_row(entity, row);
        Some(value)
    }

    /// Like `insert`, with nothing recorded, or gives the value back if that takes more than three stores.
    ///
    /// # Safety
    /// `T` is the set's type, and the world has no snapshot.
    #[inline]
    pub(super) unsafe fn add_unrecorded<T>(&mut self, entity: EntityIndex, value: T) -> Result<(), T> {
        let (row, capacity) = (self.table.len(), self.table.capacity());
        let Some(place @ &mut Row::NONE) =
            self.rows.near_unmarked().get_mut(entity.index()).filter(|_| row < capacity)
        else {
            return Err(value);
        };
        let (rows, column) = (self.table.entities.unmarked(), self.table.columns.first_mut());
        // SAFETY: `rows` and the column, which holds `T`, both have the table's capacity.
        unsafe {
            let new_row = rows.as_mut_ptr().add(row);
            if let Some(column) = column {
                column.push_unchecked(value);
            }
            new_row.write(entity);
            rows.set_len(row + 1);
        }
        *place = Row::new(row);
        Ok(())
    }

    /// Like `take`, with nothing recorded.
    ///
    /// # Safety
    /// `T` is the set's type, the world has no snapshot, and the index is flat.
    #[inline]
    pub(super) unsafe fn take_unrecorded<T>(&mut self, entity: EntityIndex) -> Option<T> {
        let index = self.rows.near_unmarked();
        let (row, rows) = (index.get(entity.index())?.some()?.index(), self.table.entities.unmarked());
        let (entities, last) = (rows.as_mut_ptr(), rows.len() - 1);
        // SAFETY: the index names live rows and covers their entities, and the column holds `T`.
        unsafe {
            let moved = entities.add(last).read();
            let value = match self.table.columns.first_mut() {
                Some(column) => column.take_row_unmarked(row),
                None => std::ptr::dangling::<T>().read(),
            };
            entities.add(row).write(moved);
            *index.get_unchecked_mut(moved.index()) = Row::new(row);
            index[entity.index()] = Row::NONE;
            rows.set_len(last);
            Some(value)
        }
    }

    /// Moves this type's value out of the bundle, to an entity that has none.
    pub(super) fn add_from(&mut self, entity: EntityIndex, bundle: &mut DynamicBundle) {
        assert!(bundle.has(self.info()) && self.row(entity).is_none());
        self.make_room(entity);
        self.open_row(entity);
        match self.table.columns.first_mut() {
            Some(column) => bundle.move_into(column),
            None => bundle.release_tag(self.info()),
        }
    }

    pub(super) fn remove_to(&mut self, entity: EntityIndex, bundle: &mut DynamicBundle) {
        let Some(row) = self.row(entity) else { return };
        match self.table.columns.first_mut() {
            // SAFETY: the row is live, and is forgotten as the bundle takes it.
            Some(column) => unsafe {
                bundle.add_row(column, row.index());
                column.forget_row(row.index());
            },
            // SAFETY: the entity has the tag, and loses it below.
            None => unsafe { bundle.add_tag(self.info()) },
        }
        self.close_row(entity, row);
    }

    /// Drops the value last, when the set is whole again.
    pub(super) fn remove(&mut self, entity: EntityIndex) {
        let Some(row) = self.row(entity) else { return };
        self.close_row(entity, row);
        if let Some(column) = self.table.columns.first_mut() {
            column.remove_row(row.index());
        }
    }

    pub(super) fn shrink(&mut self) {
        self.rows.shrink();
        self.table.shrink();
    }
}
