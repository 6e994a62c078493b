//! A map from a component's values to the entities that hold them.
//!
//! When a component is overwritten, its old value is gone before the index hears of it. So the index also keeps
//! each entity's filed value, by which it finds the entry to take out.

use super::holders::Holders;
use crate::raw::EntityIndex;
use fixedbitset::FixedBitSet;
use std::any::Any;
use std::collections::HashMap;
use std::hash::Hash;

/// Brought up to date when it is next asked, so that writes stay plain writes.
pub(crate) struct ValueIndex {
    /// By entity index: whether it is filed and not in `gone`.
    pub filed: FixedBitSet,
    /// Entities whose filed value is no longer theirs.
    pub gone: Vec<EntityIndex>,
    /// False at first, and after a panic in the key's `Hash`, `Eq`, `Clone` or `Drop`.
    pub intact: bool,
    /// A [`Keys`] of the component's type.
    pub keys: Box<dyn Any + Send + Sync>,
}

impl ValueIndex {
    pub fn new<T: Send + Sync + 'static>() -> ValueIndex {
        let keys = Box::new(Keys::<T> { by_entity: Vec::new(), holders: HashMap::default(), unheld: 0 });
        ValueIndex { filed: FixedBitSet::new(), gone: Vec::new(), intact: false, keys }
    }

    /// Notes that an entity lost the component. Runs no user code.
    pub fn retire(&mut self, entity: EntityIndex) {
        if self.filed.contains(entity.index()) {
            self.filed.remove(entity.index());
            self.gone.push(entity);
        }
    }
}

pub(super) struct Keys<T> {
    by_entity: Vec<Option<T>>,
    /// Values may come from a stranger's file, so the hash is seeded. No answer depends on the map's order.
    holders: HashMap<T, Holders, foldhash::fast::RandomState>,
    /// How many values nobody holds. They stay for a while, as a cell that was left is often entered again.
    unheld: usize,
}

impl<T: Hash + Eq + Clone> Keys<T> {
    #[inline]
    pub fn holders(&self, value: &T) -> Option<&Holders> {
        self.holders.get(value)
    }

    /// Says whether the entity had no value filed.
    #[inline]
    pub fn file(&mut self, entity: EntityIndex, value: &T) -> bool {
        let at = entity.index();
        if self.by_entity.len() <= at {
            self.by_entity.resize_with(at + 1, || None);
        }
        if self.by_entity[at].as_ref() == Some(value) {
            return false;
        }
        let old = self.by_entity[at].replace(value.clone());
        if let Some(old) = &old {
            self.leave(entity, old);
        }
        match self.holders.get_mut(value) {
            Some(holders) => {
                self.unheld -= usize::from(holders.is_empty());
                holders.insert(entity);
            }
            None => self.add_value(entity, value),
        }
        old.is_none()
    }

    #[inline(never)]
    fn add_value(&mut self, entity: EntityIndex, value: &T) {
        // Sweeping only in place of growing keeps the map within a few times the most values that were ever held.
        if self.holders.len() == self.holders.capacity() && self.unheld > self.holders.len() / 2 {
            self.holders.retain(|_, holders| !holders.is_empty());
            self.unheld = 0;
        }
        let mut holders = Holders::EMPTY;
        holders.insert(entity);
        self.holders.insert(value.clone(), holders);
    }

    #[inline]
    fn leave(&mut self, entity: EntityIndex, value: &T) {
        if let Some(holders) = self.holders.get_mut(value) {
            holders.remove(entity);
            self.unheld += usize::from(holders.is_empty());
        }
    }

    pub fn unfile(&mut self, entity: EntityIndex) {
        if let Some(value) = self.by_entity.get_mut(entity.index()).and_then(Option::take) {
            self.leave(entity, &value);
        }
    }
}
