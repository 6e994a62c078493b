//! The links of one relation type in a save.
//!
//! Links have an order at both ends, and are looked up from both. So they are kept sorted by source, with a
//! second list of their positions sorted by target.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::order::positions_by_handle;
use crate::Entity;
use crate::codec::fault::{Fault, Result, fault};
use crate::codec::{EncodedValue, EncodedValues, ValuesBuilder};

/// The links of one relation type in a [`SaveFile`](super::SaveFile).
#[derive(Clone, PartialEq)]
pub struct SavedRelation {
    pub(crate) name: String,
    /// Sorted; each source's links are in the order of its targets.
    pub(crate) sources: Vec<Entity>,
    pub(crate) targets: Vec<Entity>,
    pub(crate) values: EncodedValues,
    /// The links sorted by target; each target's are in the order of its sources.
    pub(crate) by_target: Vec<u32>,
}

impl SavedRelation {
    /// `None` if there are no links. They come in any order that keeps each source's own. A target's
    /// sources go by `ranks`, and where those are equal, by the order given.
    pub(crate) fn new(
        name: String,
        [sources, targets]: [Vec<Entity>; 2],
        values: EncodedValues,
        ranks: &[u32],
    ) -> Result<Option<SavedRelation>> {
        if sources.len() > u32::MAX as usize {
            return Err(fault!("there are too many links"));
        }
        let by_target = positions_by_handle(&targets, ranks);
        let mut relation = SavedRelation { name, sources, targets, values, by_target };
        if !relation.sources.is_sorted() {
            relation.sort_by_source()?;
        }
        Ok((relation.len() > 0).then_some(relation))
    }

    fn sort_by_source(&mut self) -> Result<()> {
        let order = positions_by_handle(&self.sources, &[]);
        let mut values = ValuesBuilder::new();
        let mut moved_to = vec![0; self.len()];
        for (new, &old) in (0..).zip(&order) {
            moved_to[old as usize] = new;
            values.copy(self.value(old as usize))?;
        }
        self.values = values.finish();
        self.sources = order.iter().map(|&old| self.sources[old as usize]).collect();
        self.targets = order.iter().map(|&old| self.targets[old as usize]).collect();
        self.by_target = self.by_target.iter().map(|&old| moved_to[old as usize]).collect();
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
        self.sources.partition_point(|&other| other < source)
            ..self.sources.partition_point(|&other| other <= source)
    }

    pub(crate) fn links_to(&self, target: Entity) -> &[u32] {
        let start = self.by_target.partition_point(|&link| self.targets[link as usize] < target);
        let end = self.by_target.partition_point(|&link| self.targets[link as usize] <= target);
        &self.by_target[start..end]
    }

    pub(crate) fn first_target(&self, source: Entity) -> Option<Entity> {
        Some(self.targets[self.links_from(source).next()?])
    }

    /// The links of each target in turn.
    pub(super) fn incoming(&self) -> impl Iterator<Item = &[u32]> {
        self.by_target.chunk_by(|&a, &b| self.targets[a as usize] == self.targets[b as usize])
    }

    pub(super) fn check_exclusive(&self) -> Result<()> {
        match self.sources.array_windows().find(|[source, next]| source == next) {
            Some([source, _]) => {
                Err(fault!("{source} has more than one target, but the relation is exclusive"))
            }
            None => Ok(()),
        }
    }

    /// No two links join the same entities, or if the relation is exclusive, share one.
    pub(super) fn check_symmetric(&self, is_exclusive: bool) -> Result<()> {
        let mut seen = HashSet::new();
        for (&source, &target) in self.sources.iter().zip(&self.targets) {
            if !is_exclusive && !seen.insert([source.min(target), source.max(target)]) {
                return Err(fault!(
                    "{source} and {target} link to each other twice, but the relation is symmetric"
                ));
            }
            for end in
                [source, target].into_iter().skip(usize::from(source == target)).filter(|_| is_exclusive)
            {
                if !seen.insert([end, end]) {
                    return Err(fault!(
                        "{end} has more than one link, but the relation is symmetric and exclusive"
                    ));
                }
            }
        }
        Ok(())
    }

    /// [`check_acyclic`](Self::check_acyclic) where each source has one link. Each climb stops at an earlier one's trail.
    pub(super) fn check_forest(&self, slots: usize) -> Result<()> {
        let mut links = vec![u32::MAX; slots];
        (0..).zip(&self.sources).for_each(|(link, source)| links[source.index() as usize] = link);
        let mut trails = vec![u32::MAX; self.len()];
        for climb in 0..self.len() as u32 {
            let mut link = climb as usize;
            while let Some(trail) = trails.get_mut(link) {
                match *trail {
                    u32::MAX => *trail = climb,
                    own if own == climb => return Err(in_cycle(self.sources[link])),
                    _ => break,
                }
                link = links[self.targets[link].index() as usize] as usize;
            }
        }
        Ok(())
    }

    /// A depth-first search that follows each link once, and does not recurse. Every end must be the
    /// living entity of one of `slots`.
    pub(super) fn check_acyclic(&self, slots: usize) -> Result<()> {
        // For each source, its first link that has not been followed.
        let mut next_link = vec![u32::MAX; slots];
        for (link, source) in self.sources.iter().enumerate().rev() {
            next_link[source.index() as usize] = link as u32;
        }
        let mut path = Vec::new();
        let mut is_on_path = FixedBitSet::with_capacity(slots);
        for &root in &self.sources {
            path.push(root);
            while let Some(&entity) = path.last() {
                let slot = entity.index() as usize;
                let link = next_link[slot] as usize;
                if self.sources.get(link) != Some(&entity) {
                    is_on_path.remove(slot);
                    path.pop();
                    continue;
                }
                is_on_path.insert(slot);
                next_link[slot] += 1;
                let target = self.targets[link];
                if is_on_path.contains(target.index() as usize) {
                    return Err(in_cycle(target));
                }
                path.push(target);
            }
        }
        Ok(())
    }
}

fn in_cycle(entity: Entity) -> Fault {
    fault!("{entity} is in a cycle, but the relation is acyclic")
}

impl fmt::Debug for SavedRelation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} links of {:?}", self.len(), self.name)
    }
}
