//! The links of one relation, kept outside the tables and indexed from both ends.
//!
//! A link is a member of two circular lists: its source's and its target's. That gives an order at both ends, and
//! lets a link be added, moved or removed in constant time.

mod data;
#[cfg(feature = "serde")]
mod draft;
#[cfg(feature = "serde")]
mod hash;
mod parents;
#[cfg(feature = "serde")]
mod script;
mod splice;
mod store;
mod symmetric;
mod walk;

pub(crate) use data::{LinksData, LinksView};
#[cfg(feature = "serde")]
pub(crate) use draft::LinksDraft;
pub(crate) use parents::ParentsVersion;
#[cfg(feature = "serde")]
pub(crate) use script::LinkScript;
pub(crate) use store::LinkStore;
pub(crate) use symmetric::Around;
pub(crate) use walk::{Forest, List};

use crate::raw::{Blank, ByEntity, Column, EntityIndex, ItemsMut, LinkId, PagedVec, PlacesMut, TypeInfo};
use parents::Parents;
use rustc_hash::FxHashMap;
use splice::Lists;
use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

/// The role of an entity in a link. An entity has one list of links for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Source = 0,
    Target = 1,
}

impl End {
    #[inline]
    pub fn opposite(self) -> End {
        if self == End::Source { End::Target } else { End::Source }
    }
}

/// One of something for each [`End`]: the source's, then the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ByEnd<T>(pub [T; 2]);

impl<T> Index<End> for ByEnd<T> {
    type Output = T;

    #[inline]
    fn index(&self, end: End) -> &T {
        &self.0[end as usize]
    }
}

impl<T> IndexMut<End> for ByEnd<T> {
    #[inline]
    fn index_mut(&mut self, end: End) -> &mut T {
        &mut self.0[end as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PooledLink {
    ends: ByEnd<EntityIndex>,
    next: ByEnd<LinkId>,
    previous: ByEnd<LinkId>,
}

/// The first link of each of an entity's lists.
type Heads = ByEnd<LinkId>;

const NO_LINKS: Heads = ByEnd([LinkId::NONE; 2]);

impl Blank for Heads {
    const BLANK: &Heads = &NO_LINKS;
}

pub(crate) struct Links {
    heads: ByEntity<Heads>,
    pool: PagedVec<PooledLink>,
    /// Each link's value, at its position in the pool.
    pub values: Column,
    /// Not needed, and empty, for an exclusive relation.
    by_ends: FxHashMap<ByEnd<EntityIndex>, LinkId>,
    parents: OnceLock<Box<Parents>>,
    is_exclusive: bool,
    is_symmetric: bool,
}

impl Links {
    fn new(info: &'static TypeInfo) -> Links {
        Links {
            heads: ByEntity::default(),
            pool: PagedVec::default(),
            values: Column::new(info),
            by_ends: FxHashMap::default(),
            parents: OnceLock::new(),
            is_exclusive: info.options.exclusive,
            is_symmetric: info.options.symmetric,
        }
    }

    #[inline]
    pub fn info(&self) -> &'static TypeInfo {
        self.values.info()
    }

    pub fn len(&self) -> usize {
        self.pool.len()
    }

    /// The source, then the target.
    #[inline]
    pub fn ends(&self, link: LinkId) -> [EntityIndex; 2] {
        self.pool[link.index()].ends.0
    }

    /// Each link's source and target, in no fixed order.
    #[inline]
    pub fn all_ends(&self) -> impl Iterator<Item = [EntityIndex; 2]> {
        self.pool.iter().map(|link| link.ends.0)
    }

    #[inline]
    pub fn first(&self, entity: EntityIndex, end: End) -> Option<LinkId> {
        self.heads.get(entity.index())?[end].some()
    }

    #[inline]
    pub fn involves(&self, entity: EntityIndex) -> bool {
        self.heads.get(entity.index()).is_some_and(|heads| *heads != NO_LINKS)
    }

    /// Whether a link between the two would be the first for whichever becomes a source.
    #[inline(always)]
    pub fn is_free_for(&self, source: EntityIndex, target: EntityIndex) -> bool {
        !self.involves(source) && source != target && !(self.is_symmetric && self.involves(target))
    }

    /// The link from `source` to `target`, which in a symmetric relation may be stored the other way round.
    #[inline]
    pub fn find(&self, source: EntityIndex, target: EntityIndex) -> Option<LinkId> {
        let reversed = || if self.is_symmetric { self.find_stored(target, source) } else { None };
        self.find_stored(source, target).or_else(reversed)
    }

    #[inline]
    fn find_stored(&self, source: EntityIndex, target: EntityIndex) -> Option<LinkId> {
        if self.is_exclusive {
            self.first(source, End::Source).filter(|&link| self.ends(link)[1] == target)
        } else {
            self.by_ends.get(&ByEnd([source, target])).copied()
        }
    }

    #[inline]
    fn lists(&mut self) -> Lists<PlacesMut<'_, Heads>, ItemsMut<'_, PooledLink>> {
        Lists { heads: self.heads.edit(), pool: self.pool.edit() }
    }

    /// The same as slices, which is quicker, where no head is far and no snapshot needs to know of writes.
    #[inline(always)]
    fn plain_lists(&mut self) -> Option<Lists<&mut [Heads], &mut [PooledLink]>> {
        Some(Lists { heads: self.heads.plain()?, pool: self.pool.plain()? })
    }

    /// Makes room for this many more links.
    pub(super) fn reserve(&mut self, additional: usize) {
        self.pool.reserve(additional);
        self.values.reserve(additional);
    }

    /// Adds a link at the end of both lists. The caller has just pushed its value.
    #[inline(always)]
    pub(crate) fn attach(&mut self, source: EntityIndex, target: EntityIndex) {
        let link = LinkId::new(self.pool.len());
        let ends = ByEnd([source, target]);
        assert!(link != LinkId::NONE && self.values.len() == self.pool.len() + 1);
        let covers_both = |heads: &[Heads]| source.max(target).index() < heads.len();
        match self.plain_lists().filter(|lists| covers_both(lists.heads)) {
            Some(mut lists) => {
                let new = lists.append_at_both_ends(link, ends);
                self.pool.push(new);
            }
            None => self.attach_with_marks(link, ends),
        }
        if !self.is_exclusive {
            self.index_pair(ends, Some(link));
        }
        self.note_parent(source, target);
    }

    #[inline(never)]
    fn attach_with_marks(&mut self, link: LinkId, ends: ByEnd<EntityIndex>) {
        ends.0.into_iter().for_each(|entity| self.heads.cover(entity.index()));
        let new = self.lists().append_at_both_ends(link, ends);
        self.pool.push(new);
    }

    /// Like `attach` for each of `sources` in turn, which have no links yet, in an exclusive relation.
    pub(super) fn attach_all(
        &mut self,
        sources: impl ExactSizeIterator<Item = EntityIndex> + Clone,
        target: EntityIndex,
    ) {
        if sources.len() == 0 {
            return;
        }
        let new = self.pool.len()..self.values.len();
        assert!(self.is_exclusive && new.len() == sources.len() && new.end < LinkId::NONE.index());
        sources.clone().chain([target]).for_each(|entity| self.heads.cover(entity.index()));
        self.pool.extend(sources.clone().zip(new.clone()).map(|(source, link)| PooledLink {
            ends: ByEnd([source, target]),
            next: ByEnd([link, link + 1].map(LinkId::new)),
            previous: ByEnd([link, link.wrapping_sub(1)].map(LinkId::new)),
        }));
        if self.parents.get_mut().is_some() {
            sources.clone().for_each(|source| self.note_parent(source, target));
        }
        let [first, last] = [new.start, new.end - 1].map(LinkId::new);
        let mut lists = self.lists();
        sources.zip(new).for_each(|(source, link)| *lists.head_mut(source, End::Source) = LinkId::new(link));
        let (front, back) = match lists.head(target, End::Target).some() {
            None => (first, last),
            Some(front) => (front, lists.link(front).previous[End::Target]),
        };
        *lists.head_mut(target, End::Target) = front;
        lists.join(back, first, End::Target);
        lists.join(last, front, End::Target);
    }

    #[inline(never)]
    fn index_pair(&mut self, ends: ByEnd<EntityIndex>, link: Option<LinkId>) {
        match link {
            Some(link) => self.by_ends.insert(ends, link),
            None => self.by_ends.remove(&ends),
        };
    }

    /// Moves a link within its target's list, to just before `next` or else to the end.
    pub(super) fn reorder(&mut self, at: LinkId, next: Option<LinkId>) {
        self.lists().reorder(at, next, End::Target);
    }

    /// Removes a link in constant time. The caller then swap-removes the same row of `values`.
    #[inline(always)]
    pub(super) fn detach(&mut self, at: LinkId) {
        let last = LinkId::new(self.pool.len() - 1);
        let gone = match self.plain_lists() {
            Some(mut lists) => lists.replace_with_last(at, last),
            None => self.replace_with_marks(at, last),
        };
        self.pool.pop();
        self.note_parent(gone[End::Source], EntityIndex::NONE);
        if !self.is_exclusive {
            self.index_pair(gone, None);
            if at != last {
                self.index_pair(self.pool[at.index()].ends, Some(at));
            }
        }
    }

    #[inline(never)]
    fn replace_with_marks(&mut self, at: LinkId, last: LinkId) -> ByEnd<EntityIndex> {
        self.lists().replace_with_last(at, last)
    }

    /// Removes every link from or to these entities, the last entity first. Each value drops once its link is gone.
    pub fn isolate(&mut self, entities: &[EntityIndex]) {
        for &entity in entities.iter().rev() {
            while let Some(heads) = self.heads.get(entity.index())
                && let Some(link) = heads[End::Source].some().or(heads[End::Target].some())
            {
                self.detach(link);
                self.values.remove_row(link.index());
            }
        }
    }
}
