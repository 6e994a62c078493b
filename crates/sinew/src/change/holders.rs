//! The entities that hold one value of an indexed component, in order of index.
//!
//! A cell of a map has a holder or two, a bucket of a coarse grid a few dozen, and a team thousands. No one set is quick
//! at all of those, so a set changes its form as it grows.

use crate::raw::EntityIndex;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hint::select_unpredictable;

/// How many holders need no allocation.
pub(super) const FEW: usize = 4;
/// Rewriting this many with vector instructions is quicker than searching them and shifting some.
const BLOCK: usize = 32;
/// A sorted list is quickest until shifting it costs more than a tree.
const LONGEST_LIST: usize = 1024;

/// Sorted, and padded with `NONE`, which sorts last. An edit rewrites every place, and so needs no branch.
type Padded<const LEN: usize> = [EntityIndex; LEN];

pub(super) enum Holders {
    Inline(Padded<FEW>),
    /// With how many there are.
    Block(Box<Padded<BLOCK>>, usize),
    List(Vec<EntityIndex>),
    #[allow(clippy::box_collection, reason = "it keeps each entry of the map small")]
    Tree(Box<BTreeSet<EntityIndex>>),
}

/// The last place is free.
#[inline(always)]
fn insert_padded<const LEN: usize>(places: &mut Padded<LEN>, entity: EntityIndex) {
    let old = *places;
    places[0] = entity.min(old[0]);
    for at in 1..LEN {
        places[at] = entity.max(old[at - 1]).min(old[at]);
    }
}

#[inline(always)]
fn remove_padded<const LEN: usize>(places: &mut Padded<LEN>, entity: EntityIndex) {
    let kept = |own, next| select_unpredictable(own < entity, own, next);
    for at in 0..LEN - 1 {
        places[at] = kept(places[at], places[at + 1]);
    }
    places[LEN - 1] = kept(places[LEN - 1], EntityIndex::NONE);
}

impl Holders {
    pub const EMPTY: Holders = Holders::Inline([EntityIndex::NONE; FEW]);

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Holders::Inline([EntityIndex::NONE, ..]))
    }

    #[inline]
    pub fn listed(&self) -> Cow<'_, [EntityIndex]> {
        match self {
            Holders::Inline(few) => few[..few.partition_point(|&entity| entity != EntityIndex::NONE)].into(),
            Holders::Block(block, len) => block[..*len].into(),
            Holders::List(list) => list.into(),
            Holders::Tree(tree) => tree.iter().copied().collect(),
        }
    }

    /// The entity is not among them.
    #[inline]
    pub fn insert(&mut self, entity: EntityIndex) {
        match self {
            Holders::Inline(few @ [.., EntityIndex::NONE]) => insert_padded(few, entity),
            _ => self.insert_among_many(entity),
        }
    }

    fn insert_among_many(&mut self, entity: EntityIndex) {
        match self {
            Holders::Block(block, len) if *len < BLOCK => {
                *len += 1;
                return insert_padded(block, entity);
            }
            Holders::List(list) if list.len() < LONGEST_LIST => {
                return list.insert(list.partition_point(|&other| other < entity), entity);
            }
            Holders::Tree(tree) => {
                tree.insert(entity);
                return;
            }
            Holders::Inline(few) => {
                let mut block = Box::new([EntityIndex::NONE; BLOCK]);
                block[..FEW].copy_from_slice(few);
                *self = Holders::Block(block, FEW);
            }
            Holders::Block(block, _) => *self = Holders::List(block.to_vec()),
            Holders::List(list) => *self = Holders::Tree(Box::new(list.iter().copied().collect())),
        }
        self.insert_among_many(entity);
    }

    /// The entity is among them.
    #[inline]
    pub fn remove(&mut self, entity: EntityIndex) {
        match self {
            Holders::Inline(few) => remove_padded(few, entity),
            _ => self.remove_among_many(entity),
        }
    }

    fn remove_among_many(&mut self, entity: EntityIndex) {
        let is_empty = match self {
            Holders::Inline(_) => false,
            Holders::Block(block, len) => {
                remove_padded(block, entity);
                *len -= 1;
                *len == 0
            }
            Holders::List(list) => {
                _ = list.binary_search(&entity).map(|at| list.remove(at));
                list.is_empty()
            }
            Holders::Tree(tree) => tree.remove(&entity) && tree.is_empty(),
        };
        if is_empty {
            *self = Holders::EMPTY;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_agrees_with_a_sorted_set_as_it_fills_and_empties() {
        let mut random = fastrand::Rng::with_seed(1);
        for most in [FEW, FEW + 1, BLOCK, BLOCK + 1, LONGEST_LIST + 1] {
            let (mut holders, mut model) = (Holders::EMPTY, BTreeSet::new());
            // Both halves of the range, since a vector instruction compares with a sign.
            let mut entities =
                Vec::from_iter((0..most).map(|at| EntityIndex::new(at * (u32::MAX as usize / most))));
            for is_filling in [true, false, true] {
                random.shuffle(&mut entities);
                for &entity in &entities {
                    if is_filling {
                        holders.insert(entity);
                        model.insert(entity);
                    } else {
                        holders.remove(entity);
                        model.remove(&entity);
                    }
                    assert!(holders.listed().iter().eq(&model));
                    assert_eq!(holders.is_empty(), model.is_empty());
                }
            }
        }
    }
}
