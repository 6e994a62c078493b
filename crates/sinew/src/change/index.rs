//! Value indexes: which entities hold this value of a component?
//!
//! Keeping a map right on every write would slow all writes. So an index is one more reader of changes, and catches
//! up when it is next asked.

use super::Changes;
use super::keys::{Keys, ValueIndex};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, Mutable, ReaderId, Table, Values, ValuesMut, lock};
use crate::types::Hidden;
#[cfg(doc)]
use crate::world::World;
use smallvec::SmallVec;
use std::fmt;
use std::hash::Hash;
use std::sync::Mutex;

/// The entities that hold a value, in entity order. It is a copy, so the world can change meanwhile.
#[derive(Clone, Debug)]
#[must_use = "a look-up changes nothing"]
pub struct Found(smallvec::IntoIter<[Entity; 4]>);

impl Iterator for Found {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Found {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.0.next_back()
    }
}

impl ExactSizeIterator for Found {}
impl std::iter::FusedIterator for Found {}

/// A system's parameter for looking entities up by value. The world needs [`World::add_index`] first.
/// To write the component in the same system, take [`IndexedMut`] instead.
pub struct Indexed<'w, T: Component> {
    index: &'w Mutex<ValueIndex>,
    values: Values<'w, T>,
}

impl<T: Component> Clone for Indexed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Component> Copy for Indexed<'_, T> {}

impl<T: Component> fmt::Debug for Indexed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Indexed<{}>", T::info().name)
    }
}

impl Changes {
    pub(crate) fn index_of<T: Component>(&self) -> Result<&Mutex<ValueIndex>, Error> {
        self.indexes.get(T::type_index()).ok_or_else(|| Error::MissingIndex(T::info().name))
    }
}

impl<'w, T: Component> Indexed<'w, T> {
    pub(crate) fn new(changes: &'w Changes, values: Values<'w, T>) -> Result<Self, Error> {
        Ok(Indexed { index: changes.index_of::<T>()?, values })
    }
}

fn keys<T: 'static>(erased: &mut Box<dyn std::any::Any + Send>) -> &mut Keys<T> {
    erased.downcast_mut().expect("an index of this type")
}

impl<T: Component + Hash + Eq + Clone> Indexed<'_, T> {
    /// As [`World::find`].
    pub fn find(&self, value: &T) -> Found {
        let structure = self.values.structure();
        let mut index = lock(self.index);
        self.catch_up(&mut index);
        let holders = keys::<T>(&mut index.keys).holders(value);
        let visible = holders.filter(|&holder| !Hidden::in_table(structure.table_of(holder)).any());
        Found(visible.map(|holder| structure.slots().entity(holder)).collect::<SmallVec<_>>().into_iter())
    }

    fn catch_up(&self, index: &mut ValueIndex) {
        let structure = self.values.structure();
        if !std::mem::replace(&mut index.intact, false) {
            *index = ValueIndex::new::<T>();
            structure.holders(T::type_index()).for_each(|table| self.file(index, table, 0..table.len()));
        }
        while let Some(gone) = index.gone.pop() {
            keys::<T>(&mut index.keys).unfile(gone);
        }
        self.values.drain_changes(ReaderId::INDEX, |table, written| self.file(index, table, written.rows()));
        index.intact = true;
    }

    fn file(&self, index: &mut ValueIndex, table: &Table, rows: impl Iterator<Item = usize>) {
        let keys = keys::<T>(&mut index.keys);
        for &holder in rows.map_while(|row| table.entities().get(row)) {
            if let Some(value) = self.values.get(self.values.structure().slots().entity(holder)) {
                keys.file(holder, value);
                index.filed.grow_and_insert(holder.index());
            }
        }
    }
}

/// Like [`Indexed`], and it can write the component too. Each look-up sees the writes before it.
pub struct IndexedMut<'w, T: Mutable> {
    index: &'w Mutex<ValueIndex>,
    values: ValuesMut<'w, T>,
    writer: ReaderId,
}

impl<T: Mutable> fmt::Debug for IndexedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IndexedMut<{}>", T::info().name)
    }
}

impl<'w, T: Mutable> IndexedMut<'w, T> {
    pub(crate) fn new(
        changes: &'w Changes,
        values: ValuesMut<'w, T>,
        writer: ReaderId,
    ) -> Result<Self, Error> {
        Ok(IndexedMut { index: changes.index_of::<T>()?, values, writer })
    }
}

impl<T: Mutable + Hash + Eq + Clone> IndexedMut<'_, T> {
    /// As [`World::find`].
    pub fn find(&self, value: &T) -> Found {
        Indexed { index: self.index, values: self.values.as_values() }.find(value)
    }

    /// As [`World::get`].
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.values.as_values().get(entity)
    }

    /// As [`World::get_mut`].
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.values.get_mut(entity, self.writer)
    }
}
