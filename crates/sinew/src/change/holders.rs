//! The entities that hold one value of an indexed component, in order of index.
//!
//! A cell of a map has a holder or two, and a team has thousands. No one set is quick at both, so there are three.

use crate::raw::EntityIndex;
use std::collections::BTreeSet;

/// How many holders need no allocation.
pub(super) const FEW: usize = 4;
/// A sorted list is quickest until shifting it costs more than a tree.
const LONGEST_LIST: usize = 1024;

pub(super) enum Holders {
    /// Padded with `NONE`, which sorts last, so that no edit needs a branch.
    Inline([EntityIndex; FEW]),
    List(Vec<EntityIndex>),
    #[allow(clippy::box_collection, reason = "it keeps each entry of the map small")]
    Tree(Box<BTreeSet<EntityIndex>>),
}

impl Holders {
    pub const EMPTY: Holders = Holders::Inline([EntityIndex::NONE; FEW]);

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Holders::Inline([EntityIndex::NONE, ..]))
    }

    /// The entity is not among them.
    #[inline]
    pub fn insert(&mut self, entity: EntityIndex) {
        match self {
            Holders::Inline(few @ [.., EntityIndex::NONE]) => {
                let [a, b, c, _] = *few;
                *few = [entity.min(a), entity.max(a).min(b), entity.max(b).min(c), entity.max(c)];
            }
            _ => self.insert_among_many(entity),
        }
    }

    fn insert_among_many(&mut self, entity: EntityIndex) {
        match self {
            Holders::List(list) if list.len() < LONGEST_LIST => {
                return list.insert(list.partition_point(|&other| other < entity), entity);
            }
            Holders::Tree(tree) => {
                tree.insert(entity);
                return;
            }
            Holders::List(list) => *self = Holders::Tree(Box::new(list.iter().copied().collect())),
            Holders::Inline(few) => {
                let mut list = Vec::with_capacity(2 * FEW);
                list.extend_from_slice(few);
                *self = Holders::List(list);
            }
        }
        self.insert_among_many(entity);
    }

    #[inline]
    pub fn remove(&mut self, entity: EntityIndex) {
        let Holders::Inline(few) = self else { return self.remove_among_many(entity) };
        let [a, b, c, d] = *few;
        let kept = |own, next| std::hint::select_unpredictable(own < entity, own, next);
        *few = [kept(a, b), kept(b, c), kept(c, d), kept(d, EntityIndex::NONE)];
    }

    fn remove_among_many(&mut self, entity: EntityIndex) {
        let is_empty = match self {
            Holders::Inline(_) => false,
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
