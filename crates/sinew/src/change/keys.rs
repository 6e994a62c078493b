//! A map from a component's values to the entities that hold them.
//!
//! When a component is overwritten, its old value is gone before the index hears of it. So the index also keeps
//! each entity's filed value, by which it finds the entry to take out.

use crate::raw::EntityIndex;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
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
    pub keys: Box<dyn Any + Send + Sync>,
}

impl ValueIndex {
    pub fn new<T: Send + Sync + 'static>() -> ValueIndex {
        let keys = Box::new(Keys::<T> { by_entity: Vec::new(), holders: HashMap::default() });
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

/// A sorted list is quickest until shifting it costs more than a tree.
const LONGEST_LIST: usize = 1024;

/// Those that hold one value, in order of index.
pub(super) enum Holders {
    Few(SmallVec<[EntityIndex; 4]>),
    #[allow(clippy::box_collection, reason = "it keeps each entry of the map small")]
    Many(Box<BTreeSet<EntityIndex>>),
}

impl Holders {
    #[inline]
    fn insert(&mut self, entity: EntityIndex) {
        match self {
            Holders::Few(list) if list.len() < LONGEST_LIST => {
                // Most lists are too short to repay a search and a call to shift them.
                list.push(entity);
                let list = &mut list[..];
                let mut at = list.len() - 1;
                while at > 0 && list[at - 1] > entity {
                    list[at] = list[at - 1];
                    at -= 1;
                }
                list[at] = entity;
            }
            _ => self.insert_among_many(entity),
        }
    }

    #[inline(never)]
    fn insert_among_many(&mut self, entity: EntityIndex) {
        match self {
            Holders::Few(list) => {
                *self = Holders::Many(Box::new(list.iter().copied().chain([entity]).collect()))
            }
            Holders::Many(tree) => _ = tree.insert(entity),
        }
    }

    /// Says whether none is left.
    #[inline]
    fn remove(&mut self, entity: EntityIndex) -> bool {
        match self {
            Holders::Few(list) => {
                let all = &mut list[..];
                for at in 1..all.len() {
                    // Without a branch on where it is.
                    all[at - 1] = if all[at - 1] < entity { all[at - 1] } else { all[at] };
                }
                list.pop();
                list.is_empty()
            }
            Holders::Many(tree) => {
                tree.remove(&entity);
                tree.is_empty()
            }
        }
    }
}

pub(super) struct Keys<T> {
    by_entity: Vec<Option<T>>,
    /// Values may come from a stranger's file, so the hash is seeded. No answer depends on the map's order.
    holders: HashMap<T, Holders, foldhash::fast::RandomState>,
}

impl<T: Hash + Eq + Clone> Keys<T> {
    #[inline]
    pub fn holders(&self, value: &T) -> Option<&Holders> {
        self.holders.get(value)
    }

    #[inline]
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
        self.holders.entry(value.clone()).or_insert_with(|| Holders::Few(SmallVec::new())).insert(entity);
    }

    #[inline]
    pub fn unfile(&mut self, entity: EntityIndex) {
        if let Some(value) = self.by_entity.get_mut(entity.index()).and_then(Option::take)
            && let Entry::Occupied(mut held) = self.holders.entry(value)
            && held.get_mut().remove(entity)
        {
            held.remove();
        }
    }
}
