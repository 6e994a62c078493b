//! The parents in a relation that forms trees, as queries want them: one load away, with a log of whose have changed.
//!
//! It is only a cache, which the first such query makes. Until then a link costs nothing more.

use super::{End, Links};
use crate::raw::{ByEntity, EntityIndex, Places, unique_number};

/// The log reaches back at least this far, and one entry more for this many links.
const SHORTEST_LOG: usize = 64;
const LINKS_PER_ENTRY: usize = 8;

/// A moment in the history of one relation's parents. The default is a moment of none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ParentsVersion {
    lineage: u64,
    edits: u64,
}

pub(crate) struct Parents {
    by_child: ByEntity<EntityIndex>,
    /// The entities that gained or lost a parent, up to `version`.
    log: Vec<EntityIndex>,
    version: ParentsVersion,
}

impl Parents {
    /// By slot, with `NONE` for a root.
    #[inline]
    pub fn places(&self) -> Places<'_, EntityIndex> {
        self.by_child.places()
    }

    pub fn version(&self) -> ParentsVersion {
        self.version
    }

    /// Those whose parent may be another now, or `None` if the log does not reach back to `seen`.
    pub fn changed_since(&self, seen: ParentsVersion) -> Option<&[EntityIndex]> {
        let behind =
            self.version.edits.checked_sub(seen.edits).filter(|_| seen.lineage == self.version.lineage)?;
        Some(&self.log[self.log.len().checked_sub(usize::try_from(behind).ok()?)?..])
    }

    #[inline]
    fn set(&mut self, child: EntityIndex, parent: EntityIndex, links: usize) {
        if std::mem::replace(self.by_child.reach_unmarked(child.index()), parent) == parent {
            return;
        }
        let kept = SHORTEST_LOG + links / LINKS_PER_ENTRY;
        if self.log.len() >= 2 * kept {
            self.log.drain(..self.log.len() - kept);
        }
        self.log.push(child);
        self.version.edits += 1;
    }
}

impl Links {
    /// For an exclusive relation. The first call costs the links.
    #[inline]
    pub fn parents(&self) -> &Parents {
        self.parents.get_or_init(|| {
            let mut by_child = ByEntity::default();
            self.all_ends().for_each(|[child, parent]| *by_child.reach_unmarked(child.index()) = parent);
            let version = ParentsVersion { lineage: unique_number(), edits: 0 };
            Box::new(Parents { by_child, log: Vec::new(), version })
        })
    }

    #[inline(always)]
    pub(super) fn note_parent(&mut self, child: EntityIndex, parent: EntityIndex) {
        if self.parents.get().is_some() {
            self.set_cached_parent(child, parent);
        }
    }

    #[inline(never)]
    fn set_cached_parent(&mut self, child: EntityIndex, parent: EntityIndex) {
        if let Some(parents) = self.parents.get_mut() {
            parents.set(child, parent, self.pool.len());
        }
    }

    /// The sources of the links at these positions, if their parents are cached.
    pub(super) fn cached_children(&self, positions: impl Iterator<Item = usize>) -> Vec<EntityIndex> {
        match self.parents.get() {
            Some(_) => positions.map(|at| self.pool[at].ends[End::Source]).collect(),
            None => Vec::new(),
        }
    }
}
