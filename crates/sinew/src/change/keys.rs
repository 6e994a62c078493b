//! A map from a component's values to the entities that hold them.
//!
//! When a component is overwritten, its old value is gone before the index hears of it. So the index also keeps
//! each entity's filed value, by which it finds the entry to take out.

use crate::raw::EntityIndex;
use fixedbitset::FixedBitSet;
use std::any::Any;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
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
    pub keys: Box<dyn Any + Send>,
}

impl ValueIndex {
    pub fn new<T: Send + 'static>() -> ValueIndex {
        let keys = Box::new(Keys::<T> { by_entity: Vec::new(), holders: HashMap::new() });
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

enum Holders {
    One(EntityIndex),
    Many(BTreeSet<EntityIndex>),
}

pub(super) struct Keys<T> {
    by_entity: Vec<Option<T>>,
    holders: HashMap<T, Holders>,
}

impl<T: Hash + Eq + Clone> Keys<T> {
    /// In order of index.
    pub fn holders(&self, value: &T) -> impl Iterator<Item = EntityIndex> {
        let (one, many) = match self.holders.get(value) {
            None => (None, None),
            Some(Holders::One(entity)) => (Some(*entity), None),
            Some(Holders::Many(entities)) => (None, Some(entities)),
        };
        one.into_iter().chain(many.into_iter().flatten().copied())
    }

    pub fn file(&mut self, entity: EntityIndex, value: &T) {
        let at = entity.index();
        if self.by_entity.len() <= at {
            self.by_entity.resize_with(at + 1, || None);
        }
        if self.by_entity[at].as_ref() == Some(value) {
            return;
        }
        self.unfile(entity);
        self.by_entity[at] = Some(value.clone());
        match self.holders.entry(value.clone()) {
            Entry::Vacant(vacant) => drop(vacant.insert(Holders::One(entity))),
            Entry::Occupied(mut held) => match held.get_mut() {
                &mut Holders::One(other) => *held.into_mut() = Holders::Many([other, entity].into()),
                Holders::Many(entities) => drop(entities.insert(entity)),
            },
        }
    }

    pub fn unfile(&mut self, entity: EntityIndex) {
        let Some(value) = self.by_entity.get_mut(entity.index()).and_then(Option::take) else { return };
        let Entry::Occupied(mut held) = self.holders.entry(value) else { return };
        if let Holders::Many(entities) = held.get_mut() {
            entities.remove(&entity);
            if !entities.is_empty() {
                return;
            }
        }
        held.remove();
    }
}
