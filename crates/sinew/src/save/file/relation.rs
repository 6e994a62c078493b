//! The links of one relation type in a save.

use std::fmt;
use std::ops::Range;

use super::order::{first_not, positions_by_handle};
use crate::Entity;
use crate::codec::fault::{Result, fault};
use crate::codec::{EncodedValue, Values, ValuesBuilder};

/// The links of one relation type in a [`SaveFile`](super::SaveFile).
#[derive(Clone, PartialEq)]
pub struct SavedRelation {
    name: String,
    /// Sorted; each source's links are in the order of its targets.
    pub(crate) sources: Vec<Entity>,
    pub(crate) targets: Vec<Entity>,
    pub(crate) values: Values,
    /// The links sorted by target; each target's are in the order of its sources.
    pub(crate) by_target: Vec<u32>,
}

impl SavedRelation {
    /// Adds a relation to `relations`, unless it has no links. They come in any order that keeps each
    /// source's own. A target's sources go by `ranks`, and where those are equal, by the order given.
    pub(crate) fn add_to(
        relations: &mut Vec<SavedRelation>,
        name: String,
        [sources, targets]: [Vec<Entity>; 2],
        values: Values,
        ranks: &[u32],
    ) -> Result<()> {
        if sources.len() > u32::MAX as usize {
            return Err(fault!("there are too many links"));
        }
        if !sources.is_empty() {
            let by_target = positions_by_handle(&targets, ranks);
            let relation = relations.push_mut(SavedRelation { name, sources, targets, values, by_target });
            for link in 1..relation.len() {
                if relation.sources[link - 1] > relation.sources[link] {
                    return relation.sort_by_source();
                }
            }
        }
        Ok(())
    }

    fn sort_by_source(&mut self) -> Result<()> {
        let (mut sources, mut targets, mut values) = (Vec::new(), Vec::new(), ValuesBuilder::new());
        let mut moved_to = vec![0; self.len()];
        for &old in &positions_by_handle(&self.sources, &[]) {
            moved_to[old as usize] = sources.len() as u32;
            sources.push(self.sources[old as usize]);
            targets.push(self.targets[old as usize]);
            values.copy(self.value(old as usize))?;
        }
        for link in &mut self.by_target {
            *link = moved_to[*link as usize];
        }
        (self.sources, self.targets, self.values) = (sources, targets, values.finish());
        Ok(())
    }

    /// The relation type's stable name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many links there are.
    #[expect(clippy::len_without_is_empty, reason = "a save lists only relations that have links")]
    pub fn len(&self) -> usize {
        self.sources.len()
    }

    /// Each link's source, target and value, by source.
    pub fn links(&self) -> impl ExactSizeIterator<Item = (Entity, Entity, EncodedValue<'_>)> {
        self.values.iter().enumerate().map(|(link, value)| (self.sources[link], self.targets[link], value))
    }

    /// The targets of `source` in order, each with the link's value. Finding them takes logarithmic time.
    pub fn targets(&self, source: Entity) -> impl ExactSizeIterator<Item = (Entity, EncodedValue<'_>)> {
        self.links_from(source).map(|link| (self.targets[link], self.value(link)))
    }

    /// The sources of `target` in order, each with the link's value. Finding them takes logarithmic time.
    pub fn sources(&self, target: Entity) -> impl ExactSizeIterator<Item = (Entity, EncodedValue<'_>)> {
        self.links_to(target).iter().map(|&link| (self.sources[link as usize], self.value(link as usize)))
    }

    pub(crate) fn value(&self, link: usize) -> EncodedValue<'_> {
        self.values.get(link).unwrap_or(EncodedValue::NULL)
    }

    pub(crate) fn links_from(&self, source: Entity) -> Range<usize> {
        first_not(self.len(), &|at| self.sources[at] < source)..first_not(self.len(), &|at| {
            self.sources[at] <= source
        })
    }

    pub(crate) fn links_to(&self, target: Entity) -> &[u32] {
        let at = |at: usize| self.targets[self.by_target[at] as usize];
        &self.by_target
            [first_not(self.len(), &|n| at(n) < target)..first_not(self.len(), &|n| at(n) <= target)]
    }

    pub(crate) fn first_target(&self, source: Entity) -> Option<Entity> {
        Some(self.targets[self.links_from(source).next()?])
    }

    /// Visits the links of each target in turn.
    pub(crate) fn for_each_incoming(&self, visit: &mut dyn FnMut(&[u32])) {
        let (target, mut start) = (|at: usize| self.targets[self.by_target[at] as usize], 0);
        for end in 1..self.len() + 1 {
            if end == self.len() || target(end) != target(start) {
                visit(&self.by_target[start..end]);
                start = end;
            }
        }
    }

    pub(crate) fn check_exclusive(&self) -> Result<()> {
        for link in 1..self.len() {
            if self.sources[link - 1] == self.sources[link] {
                return Err(fault!(
                    "{} has more than one target, but the relation is exclusive",
                    self.sources[link]
                ));
            }
        }
        Ok(())
    }

    /// Every end must be the living entity of one of `slots`.
    pub(crate) fn check_acyclic(&self, slots: usize) -> Result<()> {
        const DONE: u8 = 0;
        const DUE: u8 = 1;
        const ON_PATH: u8 = 2;
        let (mut state, mut next_link) = (vec![DONE; slots], vec![0u32; slots]);
        for link in 0..self.len() {
            let source = self.sources[link].index() as usize;
            if state[source] == DONE {
                (state[source], next_link[source]) = (DUE, link as u32);
            }
        }
        let mut path = Vec::new();
        for &root in &self.sources {
            if state[root.index() as usize] == DUE {
                path.push(root);
            }
            while let [.., entity] = path[..] {
                let at = entity.index() as usize;
                let link = next_link[at] as usize;
                if link == self.len() || self.sources[link] != entity {
                    state[at] = DONE;
                    path.truncate(path.len() - 1);
                    continue;
                }
                let target = self.targets[link];
                (state[at], next_link[at]) = (ON_PATH, link as u32 + 1);
                match state[target.index() as usize] {
                    ON_PATH => return Err(fault!("{target} is in a cycle, but the relation is acyclic")),
                    DUE => path.push(target),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for SavedRelation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} links of {:?}", self.len(), self.name)
    }
}
