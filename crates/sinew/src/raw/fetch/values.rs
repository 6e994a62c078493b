//! The right to one component on every entity.

use super::Invariant;
use crate::entity::Entity;
use crate::raw::{
    Change, Component, EntityIndex, Interest, Mutable, ReaderId, Storage, Structure, Table, Unique, ones,
};
use std::marker::PhantomData;

/// Reads `T` anywhere.
pub struct Values<'w, T> {
    structure: &'w Structure,
    component: Invariant<T>,
}

impl<T> Clone for Values<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Values<'_, T> {}

impl<'w, T: Component> Values<'w, T> {
    pub(crate) fn of(storage: &'w Storage) -> Self {
        // SAFETY: the whole storage is borrowed.
        unsafe { Values::new(storage) }
    }

    /// # Safety
    /// Nobody writes a `T` of this structure during `'w`.
    #[inline]
    pub(in crate::raw) unsafe fn new(structure: &'w Structure) -> Self {
        Values { structure, component: PhantomData }
    }

    #[inline]
    pub(crate) fn structure(self) -> &'w Structure {
        self.structure
    }

    #[inline]
    pub(crate) fn get(self, entity: Entity) -> Option<&'w T> {
        // SAFETY: a living entity's row holds a live `T`, which nobody writes.
        self.structure.find::<T>(entity).map(|(value, ..)| unsafe { &*value })
    }

    /// The values of one of the structure's tables.
    fn column(self, table: &Table) -> &'w [T] {
        // SAFETY: each row of a table with the type holds a live `T`, which nobody writes.
        table
            .first_value::<T>()
            .map_or(&[], |first| unsafe { std::slice::from_raw_parts(first, table.len()) })
    }

    pub(crate) fn for_each(self, mut visit: impl FnMut(EntityIndex, &'w T)) {
        for table in self.structure.holders(T::type_index()) {
            table.entities().iter().zip(self.column(table)).for_each(|(&entity, value)| visit(entity, value));
        }
    }

    /// Visits the values that the reader has yet to see written, and counts them as seen.
    pub(crate) fn drain_changes(self, reader: ReaderId, mut visit: impl FnMut(EntityIndex, &'w T)) {
        // SAFETY: nobody writes a `T`.
        unsafe { self.structure.collect_component(T::type_index()) };
        let interest = Interest { info: T::info(), reader, change: Change::Changed };
        self.structure.drain_pending(interest, |table, written| {
            let (entities, values) = (table.entities(), self.column(table));
            for (word, rows) in written.words() {
                for row in ones(rows).map(|bit| word * 64 + bit).take_while(|&row| row < values.len()) {
                    visit(entities[row], &values[row]);
                }
            }
        });
    }
}

/// Writes `T` anywhere.
pub(crate) struct ValuesMut<'w, T>(Values<'w, T>, Unique<T>);

impl<'w, T: Mutable> ValuesMut<'w, T> {
    /// # Safety
    /// Nobody else uses a `T` of this structure during `'w`.
    pub(in crate::raw) unsafe fn new(structure: &'w Structure) -> Self {
        ValuesMut(Values { structure, component: PhantomData }, Unique::new())
    }

    #[inline]
    pub fn as_values(&self) -> Values<'_, T> {
        self.0
    }

    /// It counts as a write by this reader.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity, writer: ReaderId) -> Option<&mut T> {
        let (value, table, row) = self.0.structure.find::<T>(entity)?;
        table.recorder(T::type_index(), writer, false)?.row(row);
        // SAFETY: a living entity's row holds a live `T`, and the sole right to it is borrowed mutably.
        Some(unsafe { &mut *value })
    }
}
