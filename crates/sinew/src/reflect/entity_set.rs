//! A set of entities, by their indexes.
//!
//! A text query combines its terms over whole sets, and these may hold most of a world. With a bit for each
//! slot, that takes one operation for many entities, and the result comes out in order of index.

use crate::query::Candidates;
use crate::raw::EntityIndex;
use fixedbitset::FixedBitSet;

#[derive(Clone)]
pub(super) struct EntitySet(FixedBitSet);

impl EntitySet {
    pub fn with_room(slots: usize) -> EntitySet {
        EntitySet(FixedBitSet::with_capacity(slots))
    }

    pub fn insert(&mut self, index: EntityIndex) {
        self.0.insert(index.index());
    }

    pub fn contains(&self, index: EntityIndex) -> bool {
        self.0.contains(index.index())
    }

    pub fn within(mut self, other: &EntitySet) -> EntitySet {
        self.0.intersect_with(&other.0);
        self
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn indexes(&self) -> impl Iterator<Item = EntityIndex> {
        self.0.ones().map(EntityIndex::new)
    }

    /// From the lowest up.
    pub fn into_indexes(self) -> impl Iterator<Item = EntityIndex> {
        self.0.into_ones().map(EntityIndex::new)
    }
}

impl Candidates for EntitySet {
    fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    fn without(mut self, others: &EntitySet) -> EntitySet {
        self.0.difference_with(&others.0);
        self
    }
}
