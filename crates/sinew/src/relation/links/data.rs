//! A relation's links in a snapshot, and a view that reads those and live ones alike.

use super::{Around, End, Heads, Link, Links, List};
use crate::error::Error;
use crate::raw::{
    Capture, EntityIndex, LinkId, Page, Pages, Pass, Restore, Sequence, TypeInfo, ValueList, ValueRef,
    page_rows,
};

#[derive(Clone)]
pub(crate) struct LinksData {
    pub info: &'static TypeInfo,
    pub(super) heads: Pages<[Heads]>,
    pub(super) pool: Pages<[Link]>,
    pub(super) values: Pages<Page>,
}

#[derive(Clone, Copy)]
pub(crate) struct LinksView<'a> {
    pub info: &'static TypeInfo,
    heads: &'a dyn Sequence<Heads>,
    pool: &'a dyn Sequence<Link>,
    values: &'a dyn ValueList,
}

impl<'a> LinksView<'a> {
    pub fn len(self) -> usize {
        self.pool.length()
    }

    /// The links in which `entity` is this end, in order, each with the entity at its other end.
    pub fn list(self, entity: EntityIndex, end: End) -> impl Iterator<Item = (LinkId, EntityIndex)> + 'a {
        List::new(self.heads.at(entity.index()), self.pool, end)
    }

    /// As [`Links::around`].
    pub fn around(self, entity: EntityIndex, end: End) -> impl Iterator<Item = (LinkId, EntityIndex)> + 'a {
        Around::new(entity, self.heads.at(entity.index()), self.pool, end, self.info.options.symmetric)
    }

    /// Like `list`, with each link's value.
    pub fn values(self, entity: EntityIndex, end: End) -> impl Iterator<Item = (EntityIndex, ValueRef<'a>)> {
        self.list(entity, end).map(move |(link, other)| (other, self.value(link)))
    }

    pub fn value(self, link: LinkId) -> ValueRef<'a> {
        self.values.value_at(link.index()).expect("a link of this relation")
    }

    /// Each link's source and target, in no fixed order.
    pub fn all_ends(self) -> impl Iterator<Item = [EntityIndex; 2]> {
        (0..).map_while(move |link| Some(self.pool.at(link)?.ends.0))
    }
}

impl LinksData {
    pub(super) fn empty(info: &'static TypeInfo) -> LinksData {
        LinksData { info, heads: Pages::default(), pool: Pages::default(), values: Pages::default() }
    }

    /// Links with these sources, targets and values. Each source's list is in that order, and each target's in the
    /// order in which `by_target` gives their positions.
    #[cfg(feature = "serde")]
    pub fn new(
        ends: impl Iterator<Item = [EntityIndex; 2]>,
        by_target: impl Iterator<Item = usize>,
        values: crate::raw::Column,
    ) -> LinksData {
        let mut links = Links::new(values.info());
        for ends in ends {
            ends.iter().for_each(|entity| links.heads.cover(entity.index()));
            links.pool.push(Link {
                ends: super::ByEnd(ends),
                next: super::NO_LINKS,
                previous: super::NO_LINKS,
            });
        }
        let mut lists = links.lists();
        for (link, end) in
            by_target.enumerate().flat_map(|(first, second)| [(first, End::Source), (second, End::Target)])
        {
            let (next, previous) = lists.append(LinkId::new(link), lists.pool.get(link).ends[end], end);
            let link = lists.pool.at_mut(link);
            (link.next[end], link.previous[end]) = (next, previous);
        }
        LinksData {
            info: values.info(),
            heads: links.heads.capture(),
            pool: links.pool.capture(),
            values: values.into_pages(),
        }
    }

    /// Every link with its source and target, by the slot of this end and then in the order of its list.
    #[cfg(feature = "serde")]
    pub fn for_each_in_order(&self, end: End, mut visit: impl FnMut(LinkId, [EntityIndex; 2])) {
        let pool: Vec<&[Link]> = self.pool.pages().collect();
        for first in self.heads.iter().filter_map(|heads| heads[end].some()) {
            let mut at = first;
            loop {
                let link = &pool[at.index() / crate::raw::PAGE][at.index() % crate::raw::PAGE];
                visit(at, link.ends.0);
                at = link.next[end];
                if at == first {
                    break;
                }
            }
        }
    }

    /// The entities whose list at this end may not be as it is in `other`, in order.
    pub fn ends_apart_from(&self, other: &LinksData, end: End) -> Vec<EntityIndex> {
        let positions = self.pool.differing_rows(&other.pool).chain(self.values.unshared_rows(&other.values));
        let links = positions.flat_map(|at| [other.pool.get(at), self.pool.get(at)]).flatten();
        let mut entities: Vec<_> = links.map(|link| link.ends[end]).collect();
        entities.sort_unstable();
        entities.dedup();
        entities
    }

    pub fn view(&self) -> LinksView<'_> {
        LinksView { info: self.info, heads: &self.heads, pool: &self.pool, values: &self.values }
    }
}

impl Links {
    pub fn view(&self) -> LinksView<'_> {
        LinksView { info: self.info(), heads: &self.heads, pool: &self.pool, values: &self.values }
    }

    pub(super) fn capture<'w>(&'w self, how: &Capture<'w>) -> Result<LinksData, Error> {
        let values = self.values.capture(how)?;
        Ok(LinksData { info: self.info(), heads: self.heads.capture(), pool: self.pool.capture(), values })
    }

    pub(super) fn restore(&mut self, data: &LinksData, restore: &mut Restore) {
        let reindexes = restore.pass == Pass::Apply && !self.is_exclusive;
        let replaced: Vec<usize> =
            if reindexes { self.pool.differing(&data.pool).collect() } else { Vec::new() };
        for at in replaced.iter().flat_map(|&page| page_rows(page, self.pool.len())) {
            self.by_ends.remove(&self.pool[at].ends);
        }
        self.heads.restore(&data.heads, restore.pass);
        self.pool.restore(&data.pool, restore.pass);
        self.values.restore(&data.values, restore);
        for at in replaced.iter().flat_map(|&page| page_rows(page, self.pool.len())) {
            self.by_ends.insert(self.pool[at].ends, LinkId::new(at));
        }
    }

    pub(super) fn shrink(&mut self) {
        self.heads.shrink();
        self.pool.shrink();
        self.by_ends.shrink_to_fit();
        self.values.shrink();
    }
}
