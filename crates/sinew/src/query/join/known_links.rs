//! Remembers which pairs are linked, for one constraint of one run.
//!
//! The rows of a join repeat their later variables: thousands of ships serve a few factions. Asking the relation costs
//! a hash look-up or two, with a branch that is hard to predict, and asking here costs one load.

use super::graph::{Adjacency, Candidate, keep_if};
use crate::raw::EntityIndex;

const LINES: usize = 1024;

/// Direct-mapped: each line has the last pair that fell on it, and the answer.
pub(super) struct KnownLinks(Box<[([EntityIndex; 2], bool); LINES]>);

impl KnownLinks {
    pub fn new() -> KnownLinks {
        KnownLinks(Box::new([([EntityIndex::NONE; 2], false); LINES]))
    }

    /// Keeps the candidates whose pair is linked, or unless `wanted`, is not. `pair` gets the row and the entity.
    #[inline(never)]
    pub fn keep(
        &mut self,
        candidates: &mut Vec<Candidate>,
        links: &impl Adjacency,
        wanted: bool,
        pair: impl Fn(usize, EntityIndex) -> [EntityIndex; 2],
    ) {
        let lines = &mut *self.0;
        keep_if(candidates, |Candidate { row, entity }| {
            let pair @ [source, target] = pair(row as usize, entity);
            // Neighbouring indexes on both sides fall on different lines.
            let line = &mut lines[(source.index().wrapping_mul(33)).wrapping_add(target.index()) % LINES];
            if line.0 != pair {
                std::hint::cold_path();
                *line = (pair, links.contains(source, target));
            }
            line.1 == wanted
        });
    }
}
