//! Value indexes: which entities hold this value of a component?
//!
//! Keeping a map right on every write would slow all writes. So an index is one more reader of changes, and catches
//! up when it is next asked.

use super::Changes;
use super::holders::{FEW, Holders};
use super::keys::{Keys, ValueIndex};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, EntityIndex, Mutable, ReaderId, Structure, Values, ValuesMut};
use crate::types::Hidden;
#[cfg(doc)]
use crate::world::World;
use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// The entities that hold a value, in entity order. It is a copy, so the world can change meanwhile.
#[derive(Clone)]
#[must_use = "a look-up changes nothing"]
pub struct Found {
    few: [Entity; FEW],
    /// Used instead, unless it is empty.
    many: Vec<Entity>,
    left: Range<usize>,
}

/// There is at least one holder.
#[inline(never)]
fn visible_handles(structure: &Structure, holders: &Holders) -> Vec<Entity> {
    let holders = holders.listed();
    let (slots, table) = (structure.slots().all(), structure.table_of(holders[0]));
    let (mut handles, mut share_a_table) = (vec![Entity::PLACEHOLDER; holders.len()], true);
    // No branch waits for a slot here, so many are loaded at once.
    for (handle, holder) in handles.iter_mut().zip(&*holders) {
        let slot = slots[holder.index()];
        share_a_table &= slot.at.table == table.id();
        *handle = holder.with_generation(slot.generation);
    }
    if !share_a_table || Hidden::in_table(table).any() {
        handles.retain(|handle| !Hidden::in_table(structure.table_of(handle.slot())).any());
    }
    handles
}

impl Found {
    /// The holders that are not hidden. A few need no allocation.
    #[inline(always)]
    fn among(structure: &Structure, holders: &Holders) -> Found {
        let Holders::Inline(inline) = holders else { return Found::among_many(structure, holders) };
        let (mut few, mut count) = ([Entity::PLACEHOLDER; FEW], 0);
        for (found, &holder) in few.iter_mut().zip(inline) {
            let Some(slot) = structure.slots().all().get(holder.index()) else { break };
            if Hidden::in_table(structure.table(slot.at.table)).any() {
                return Found::among_many(structure, holders);
            }
            *found = holder.with_generation(slot.generation);
            count += 1;
        }
        Found { few, many: Vec::new(), left: 0..count }
    }

    #[inline(always)]
    fn among_many(structure: &Structure, holders: &Holders) -> Found {
        let many = visible_handles(structure, holders);
        Found { few: [Entity::PLACEHOLDER; FEW], left: 0..many.len(), many }
    }

    #[inline]
    fn entities(&self) -> &[Entity] {
        if self.many.is_empty() { &self.few } else { &self.many }
    }
}

impl fmt::Debug for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Found").field(&&self.entities()[self.left.clone()]).finish()
    }
}

impl Iterator for Found {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.left.next().map(|at| self.entities()[at])
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }

    #[inline]
    fn fold<A, S: FnMut(A, Entity) -> A>(self, state: A, step: S) -> A {
        self.entities()[self.left.clone()].iter().copied().fold(state, step)
    }
}

impl DoubleEndedIterator for Found {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.left.next_back().map(|at| self.entities()[at])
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
        let keys = index.keys.downcast_ref::<Keys<T>>().expect("an index of this type");
        Found::among(structure, keys.holders(value).unwrap_or(&Holders::EMPTY))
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
            if keys.file(holder, value) {
                filed.grow_and_insert(holder.index());
            }
        };
        if !was_intact {
            self.values.for_each(&mut file);
        }
        self.values.drain_changes(ReaderId::INDEX, file);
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
