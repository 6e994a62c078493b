//! What a join asks, and what it asks it of.
//!
//! A typed join runs on a live world, and a text query on any view. Both become a list of [`Constraint`]s over
//! numbered variables, and both answer as a [`Graph`], so that one planner and one loop serve them.

use crate::raw::EntityIndex;
use crate::relation::End;

/// A term about two variables. What concerns only one is that variable's filter, which the graph knows.
#[derive(Clone, Copy)]
pub(crate) struct Constraint<R> {
    /// The source's variable, then the target's. They may be the same.
    pub ends: [usize; 2],
    pub test: Test<R>,
    /// Whether the test must pass, or must fail.
    pub wanted: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Test<R> {
    Link(R),
    /// One or more links.
    Reach(R),
    Same,
}

impl<R> Constraint<R> {
    pub fn relation(&self) -> Option<&R> {
        match &self.test {
            Test::Link(relation) | Test::Reach(relation) => Some(relation),
            Test::Same => None,
        }
    }

    /// The same constraint, with its relation looked up.
    pub fn map<S>(self, look_up: impl FnOnce(R) -> S) -> Constraint<S> {
        let test = match self.test {
            Test::Link(relation) => Test::Link(look_up(relation)),
            Test::Reach(relation) => Test::Reach(look_up(relation)),
            Test::Same => Test::Same,
        };
        Constraint { ends: self.ends, test, wanted: self.wanted }
    }
}

/// One relation's links.
pub(crate) trait Adjacency: Clone {
    /// A symmetric link counts from both ends.
    fn len(&self) -> usize;
    /// Whether no source has two targets.
    fn is_exclusive(&self) -> bool;
    /// The far ends of the links in which the entity is this end, each once, in an order that a save keeps.
    fn others(&self, entity: EntityIndex, end: End) -> impl Iterator<Item = EntityIndex>;
    /// Gives the first of a source's `others`.
    fn first_targets(&self) -> impl Fn(EntityIndex) -> Option<EntityIndex> {
        |source| self.others(source, End::Source).next()
    }
    fn contains(&self, source: EntityIndex, target: EntityIndex) -> bool;
    /// Adds whoever is this end of a link, in any order and perhaps more than once.
    fn list_ends(&self, end: End, list: &mut Vec<EntityIndex>);
}

/// A possible value of a variable, with the row of earlier variables that it would extend.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub row: u32,
    pub entity: EntityIndex,
}

/// The entities that each variable may stand for. Every answer depends only on state that rewinds, since the plan,
/// and so the order of rows, follows from them.
pub(crate) trait Graph {
    /// The one entity that the variable stands for, if it is given. A dead one is `NONE`.
    fn fixed(&self, variable: usize) -> Option<EntityIndex>;
    /// No fewer than pass the variable's filter.
    fn at_most(&self, variable: usize) -> usize;
    /// Adds all who pass the filter and perhaps others, in any order: about [`at_most`](Self::at_most) of them.
    fn list(&self, variable: usize, list: &mut Vec<EntityIndex>);
    /// Keeps the candidates that pass the filter.
    fn keep(&mut self, variable: usize, candidates: &mut Vec<Candidate>);
}

/// Like `Vec::retain`. In a join the answers are hard to predict and slow to come, so 64 of them are gathered before
/// anything moves: then neither a branch nor a store's address waits for one.
#[inline]
pub(crate) fn keep_if(candidates: &mut Vec<Candidate>, mut wanted: impl FnMut(Candidate) -> bool) {
    let (mut kept, all) = (0, &mut candidates[..]);
    for start in (0..all.len()).step_by(64) {
        let run = &all[start..all.len().min(start + 64)];
        let mut answers =
            (0..).zip(run).fold(0_u64, |bits, (at, &each)| bits | u64::from(wanted(each)) << at);
        if kept == start && answers.count_ones() as usize == run.len() {
            kept += run.len();
            continue;
        }
        while answers != 0 {
            all[kept] = all[start + answers.trailing_zeros() as usize];
            (kept, answers) = (kept + 1, answers & (answers - 1));
        }
    }
    candidates.truncate(kept);
}
