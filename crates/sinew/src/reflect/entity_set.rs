//! A set of entities, by their indexes.
//!
//! A text query combines its terms over whole sets, and these may hold most of a world. With a bit for each
//! slot, that takes one operation for many entities, and the result comes out in order of index.

use fixedbitset::FixedBitSet;

#[derive(Clone)]
pub(super) struct EntitySet(FixedBitSet);

impl EntitySet {
    pub fn with_room(slots: usize) -> EntitySet {
        EntitySet(FixedBitSet::with_capacity(slots))
    }

    pub fn insert(&mut self, index: u32) {
        self.0.insert(index as usize);
    }

    pub fn contains(&self, index: u32) -> bool {
        self.0.contains(index as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn within(mut self, other: &EntitySet) -> EntitySet {
        self.0.intersect_with(&other.0);
        self
    }

    pub fn without(mut self, other: &EntitySet) -> EntitySet {
        self.0.difference_with(&other.0);
        self
    }

    /// From the lowest up.
    pub fn into_indexes(self) -> impl Iterator<Item = u32> {
        self.0.into_ones().map(|index| index as u32)
    }
}
