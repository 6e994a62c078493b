//! Following links: along one list, up to a root, or down a tree.

use super::{End, Heads, Links, PooledLink};
use crate::raw::{EntityIndex, LinkId, Places, Sequence, Stamp};

/// Walks one list in a live or frozen pool, giving each link and the entity at its other end.
pub(crate) struct List<'a, Pool: ?Sized = [PooledLink]> {
    pool: &'a Pool,
    end: End,
    front: LinkId,
    back: LinkId,
}

impl List<'_> {
    pub const EMPTY: List<'static> =
        List { pool: &[], end: End::Source, front: LinkId::NONE, back: LinkId::NONE };
}

impl<'a, Pool: Sequence<PooledLink> + ?Sized> List<'a, Pool> {
    #[inline]
    pub(super) fn new(heads: Option<&Heads>, pool: &'a Pool, end: End) -> Self {
        let front = heads.map_or(LinkId::NONE, |heads| heads[end]);
        List {
            pool,
            end,
            front,
            back: pool.at(front.index()).map_or(LinkId::NONE, |first| first.previous[end]),
        }
    }

    #[inline]
    fn step(&mut self, forwards: bool) -> Option<(LinkId, EntityIndex)> {
        let at = if forwards { self.front } else { self.back };
        let link = self.pool.at(at.index())?;
        if self.front == self.back {
            (self.front, self.back) = (LinkId::NONE, LinkId::NONE);
        } else if forwards {
            self.front = link.next[self.end];
        } else {
            self.back = link.previous[self.end];
        }
        Some((at, link.ends[self.end.opposite()]))
    }
}

impl<Pool: Sequence<PooledLink> + ?Sized> Iterator for List<'_, Pool> {
    type Item = (LinkId, EntityIndex);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.step(true)
    }
}

impl<Pool: Sequence<PooledLink> + ?Sized> DoubleEndedIterator for List<'_, Pool> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.step(false)
    }
}

/// The heads and the pool, for a loop that must not load their addresses anew at each step.
#[derive(Clone, Copy)]
pub(crate) struct Forest<'a> {
    heads: Places<'a, Heads>,
    pool: &'a [PooledLink],
}

impl Forest<'_> {
    pub const EMPTY: Forest<'static> = Forest { heads: Places::BLANK, pool: &[] };

    /// An entity's first target, and whether it has sources.
    #[inline]
    pub fn family(self, entity: EntityIndex) -> (Option<EntityIndex>, bool) {
        let Some(heads) = self.heads.get(entity.index()) else { return (None, false) };
        let target = self.pool.get(heads[End::Source].index()).map(|link| link.ends[End::Target]);
        (target, heads[End::Target] != LinkId::NONE)
    }
}

impl Links {
    #[inline]
    pub fn forest(&self) -> Forest<'_> {
        Forest { heads: self.heads.places(), pool: &self.pool }
    }

    /// Stands for who links to whom.
    pub fn stamp(&self) -> Stamp {
        self.pool.stamp()
    }

    /// Each entity that is a source, in ascending order. It costs the links.
    pub fn sources(&self) -> Vec<EntityIndex> {
        let mut sources: Vec<_> = self.pool.iter().map(|link| link.ends[End::Source]).collect();
        if self.is_symmetric {
            sources.extend(self.pool.iter().map(|link| link.ends[End::Target]));
        }
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// The first target, which in an exclusive relation is the only one.
    #[inline]
    pub fn target(&self, source: EntityIndex) -> Option<EntityIndex> {
        self.forest().family(source).0
    }

    /// The chain of first targets, nearest first.
    #[inline]
    pub fn ancestors(&self, entity: EntityIndex) -> impl Iterator<Item = EntityIndex> {
        std::iter::successors(self.target(entity), |&entity| self.target(entity))
    }

    /// The descendants in a relation that forms trees, depth first. It needs no memory.
    #[inline]
    pub fn descendants(&self, root: EntityIndex) -> impl Iterator<Item = EntityIndex> {
        std::iter::successors(self.after(root, root), move |&entity| self.after(entity, root))
    }

    /// Who follows `entity` in a depth-first walk below `root`.
    #[inline]
    fn after(&self, mut entity: EntityIndex, root: EntityIndex) -> Option<EntityIndex> {
        let source_of = |link| self.ends(link)[0];
        if let Some(first_child) = self.first(entity, End::Target) {
            return Some(source_of(first_child));
        }
        while entity != root {
            let link = &self.pool[self.first(entity, End::Source)?.index()];
            let parent = link.ends[End::Target];
            let sibling = link.next[End::Target];
            if Some(sibling) != self.first(parent, End::Target) {
                return Some(source_of(sibling));
            }
            entity = parent;
        }
        None
    }

    /// The links in which `entity` is this end, in order.
    #[inline]
    pub fn list(&self, entity: EntityIndex, end: End) -> List<'_> {
        List::new(self.heads.get(entity.index()), &self.pool[..], end)
    }
}
