//! Value indexes: which entities hold this value of a component?
//!
//! Keeping a map right on every write would slow all writes. So an index is one more reader of changes, and catches
//! up when it is next asked.

use super::Changes;
use super::keys::{Holders, Keys, ValueIndex};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, EntityIndex, Mutable, ReaderId, Values, ValuesMut};
use crate::types::Hidden;
#[cfg(doc)]
use crate::world::World;
use smallvec::SmallVec;
use std::fmt;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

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
    index: &'w RwLock<ValueIndex>,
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
    #[inline]
    pub(crate) fn index_of<T: Component>(&self) -> Result<&RwLock<ValueIndex>, Error> {
        self.indexes.get(T::type_index()).ok_or_else(|| Error::MissingIndex(T::info().name))
    }
}

impl<'w, T: Component> Indexed<'w, T> {
    #[inline]
    pub(crate) fn new(changes: &'w Changes, values: Values<'w, T>) -> Result<Self, Error> {
        Ok(Indexed { index: changes.index_of::<T>()?, values })
    }
}

impl<T: Component + Hash + Eq + Clone> Indexed<'_, T> {
    /// As [`World::find`].
    #[inline]
    pub fn find(&self, value: &T) -> Found {
        let structure = self.values.structure();
        let mut index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        if !index.intact || !index.gone.is_empty() || structure.may_have_unfiled_writes(T::type_index()) {
            drop(index);
            index = self.catch_up();
        }
        let mut found = SmallVec::new();
        let mut add = |&holder: &EntityIndex| {
            if !Hidden::in_table(structure.table_of(holder)).any() {
                found.push(structure.slots().entity(holder));
            }
        };
        match index.keys.downcast_ref::<Keys<T>>().expect("an index of this type").holders(value) {
            None => {}
            Some(Holders::Few(list)) => list.iter().for_each(&mut add),
            Some(Holders::Many(tree)) => tree.iter().for_each(&mut add),
        }
        Found(found.into_iter())
    }

    #[inline(never)]
    fn catch_up(&self) -> RwLockReadGuard<'_, ValueIndex> {
        let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
        let was_intact = std::mem::replace(&mut index.intact, false);
        if !was_intact {
            *index = ValueIndex::new::<T>();
        }
        let ValueIndex { filed, gone, keys, .. } = &mut *index;
        let keys = keys.downcast_mut::<Keys<T>>().expect("an index of this type");
        while let Some(gone) = gone.pop() {
            keys.unfile(gone);
        }
        let mut file = |holder: EntityIndex, value: &T| {
            keys.file(holder, value);
            filed.grow_and_insert(holder.index());
        };
        if was_intact {
            self.values.drain_changes(ReaderId::INDEX, &mut file);
        } else {
            self.values.drain_changes(ReaderId::INDEX, |_, _| {});
            self.values.for_each(&mut file);
        }
        index.intact = true;
        RwLockWriteGuard::downgrade(index)
    }
}

/// Like [`Indexed`], and it can write the component too. Each look-up sees the writes before it.
pub struct IndexedMut<'w, T: Mutable> {
    index: &'w RwLock<ValueIndex>,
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
