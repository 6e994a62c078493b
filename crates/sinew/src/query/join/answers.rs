//! Remembers which pairs are linked, for one constraint of one run.
//!
//! The rows of a join repeat their later variables: thousands of ships serve a few factions. Asking the relation costs
//! a hash look-up or two, with a branch that is hard to predict, and asking here costs one load.

use super::graph::Adjacency;
use crate::raw::EntityIndex;

const LINES: usize = 1024;

/// Direct-mapped: each line has the last pair that fell on it, and the answer.
pub(super) struct KnownLinks(Box<[([EntityIndex; 2], bool); LINES]>);

impl KnownLinks {
    pub fn new() -> KnownLinks {
        KnownLinks(Box::new([([EntityIndex::NONE; 2], false); LINES]))
    }

    #[inline]
    pub fn is_linked(&mut self, pair @ [source, target]: [EntityIndex; 2], links: &impl Adjacency) -> bool {
        // Neighbouring indexes on both sides fall on different lines.
        let line = &mut self.0[(source.index().wrapping_mul(33)).wrapping_add(target.index()) % LINES];
        if line.0 != pair {
            *line = (pair, links.contains(source, target));
        }
        line.1
    }
}
