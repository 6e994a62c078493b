//! Which part of an instance stands for a part of its prefab.
//!
//! A tank's handle to its turret should lead, in an instance, to that instance's turret. One prefab can be behind
//! several parts: a car has four wheels, and each wheel's handle to its hub must find its own. A handle to the wheel
//! prefab itself, held by the car, means no part at all.
//!
//! So each use of a prefab has an *anchor*: the highest part up to which the instance mirrors the prefab's own tree.
//! A hub is anchored at its wheel, and is the counterpart of the hub prefab only for parts at or below that wheel.

use super::Family;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hash::Hash;

struct PartPrefabs<Id> {
    parent: Option<usize>,
    /// For each prefab of its chain.
    anchors: SmallVec<[(Id, usize); 2]>,
}

/// Parts are numbered in the order of [`add`](Self::add).
pub(crate) struct Counterparts<Id> {
    parts: Vec<PartPrefabs<Id>>,
    /// By anchor and prefab: how far down its chain a part has that prefab, and the part.
    found: FxHashMap<(usize, Id), (usize, usize)>,
}

impl<Id> Default for Counterparts<Id> {
    fn default() -> Self {
        Counterparts { parts: Vec::new(), found: FxHashMap::default() }
    }
}

impl<Id: Copy + Eq + Hash> Counterparts<Id> {
    /// Adds a part after its parent. The root of an instance has none.
    pub fn add(&mut self, family: &impl Family<Id = Id>, parent: Option<usize>, chain: &[Id]) {
        let part = self.parts.len();
        let above = parent.map_or(&[][..], |parent| &self.parts[parent].anchors);
        let anchor = |prefab| {
            let parent = family.parent(prefab);
            above.iter().find(|above| Some(above.0) == parent).map_or(part, |above| above.1)
        };
        let anchors: SmallVec<_> = chain.iter().map(|&prefab| (prefab, anchor(prefab))).collect();
        for (distance, &(prefab, anchor)) in anchors.iter().enumerate() {
            let nearest = self.found.entry((anchor, prefab)).or_insert((distance, part));
            *nearest = (distance, part).min(*nearest);
        }
        self.parts.push(PartPrefabs { parent, anchors });
    }

    /// The part that stands for `prefab`, as seen from the part `from`. A miss costs the depth of `from`.
    pub fn find(&self, from: usize, prefab: Id) -> Option<usize> {
        let own = self.parts[from].anchors.iter().map(|anchor| anchor.1);
        let upwards = std::iter::successors(Some(from), |&part| self.parts[part].parent);
        own.chain(upwards).find_map(|anchor| Some(self.found.get(&(anchor, prefab))?.1))
    }
}
