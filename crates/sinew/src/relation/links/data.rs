//! A relation's links in a snapshot, and a view that reads those and live ones alike.

use super::{Around, End, Heads, Links, List, PooledLink};
use crate::error::Error;
use crate::raw::{
    Capture, EntityIndex, LinkId, Page, Pages, Pass, Restore, Sequence, TypeInfo, ValueList, ValueRef,
};

#[derive(Clone)]
pub(crate) struct LinksData {
    pub info: &'static TypeInfo,
    pub(super) heads: Pages<[Heads]>,
    pub(super) pool: Pages<[PooledLink]>,
    pub(super) values: Pages<Page>,
}

#[derive(Clone, Copy)]
pub(crate) struct LinksView<'a> {
    pub info: &'static TypeInfo,
    heads: &'a dyn Sequence<Heads>,
    pool: &'a dyn Sequence<PooledLink>,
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

    /// Links with these sources, targets and values. Each source's come together and in order, and `by_target` gives
    /// their positions so for the targets.
    #[cfg(feature = "serde")]
    pub fn new(
        ends: impl Iterator<Item = [EntityIndex; 2]>,
        by_target: &[u32],
        values: crate::raw::Column,
    ) -> LinksData {
        use super::{ByEnd, NO_LINKS};
        let unlisted = |ends| PooledLink { ends: ByEnd(ends), next: NO_LINKS, previous: NO_LINKS };
        let (mut pool, mut heads) =
            (Vec::from_iter(ends.map(unlisted)), crate::raw::ByEntity::<Heads>::default());
        for end in [End::Source, End::Target] {
            let mut list = None;
            for link in (0..pool.len()).map(|at| if end == End::Source { at } else { by_target[at] as usize })
            {
                let (entity, id) = (pool[link].ends[end], LinkId::new(link));
                let (first, last) = match list {
                    Some((owner, first, last)) if owner == entity => (first, last),
                    _ => {
                        heads.reach(entity.index())[end] = id;
                        (id, id)
                    }
                };
                (pool[last.index()].next[end], pool[first.index()].previous[end]) = (id, id);
                (pool[link].next[end], pool[link].previous[end]) = (first, last);
                list = Some((entity, first, id));
            }
        }
        let (heads, pool) = (heads.capture(), Pages::from_slice(&pool));
        LinksData { info: values.info(), heads, pool, values: values.into_pages() }
    }

    /// Every link, by the slot of this end and then in the order of its list.
    #[cfg(feature = "serde")]
    #[inline(always)]
    fn for_each_in_order(&self, end: End, mut visit: impl FnMut(LinkId, &PooledLink)) {
        let pool: Vec<&[PooledLink]> = self.pool.pages().collect();
        for page in self.heads.pages() {
            for first in page.iter().filter_map(|heads| heads[end].some()) {
                let mut at = first;
                loop {
                    let link = &pool[at.index() / crate::raw::PAGE][at.index() % crate::raw::PAGE];
                    visit(at, link);
                    at = link.next[end];
                    if at == first {
                        break;
                    }
                }
            }
        }
    }

    /// Every link and its ends, by the slot of its source and then in the order of that one's list.
    #[cfg(feature = "serde")]
    pub fn in_order(&self) -> (Vec<LinkId>, Vec<[EntityIndex; 2]>) {
        let mut lists = (vec![LinkId::NONE; self.pool.len()], vec![[EntityIndex::NONE; 2]; self.pool.len()]);
        let mut places = lists.0.iter_mut().zip(&mut lists.1);
        self.for_each_in_order(End::Source, |id, link| {
            let place = places.next().expect("each link is in one list");
            (*place.0, *place.1) = (id, link.ends.0);
        });
        lists
    }

    /// Each link's position in `order`, by the slot of its target and then in the order of that one's list.
    #[cfg(feature = "serde")]
    pub fn ranks_by_target(&self, order: &[LinkId]) -> Vec<u32> {
        let (mut positions, mut ranks) = (vec![0; order.len()], vec![0; order.len()]);
        (0..).zip(order).for_each(|(at, link)| positions[link.index()] = at);
        let mut places = ranks.iter_mut();
        self.for_each_in_order(End::Target, |link, _| {
            *places.next().expect("each link is in one list") = positions[link.index()];
        });
        ranks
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
        let has_caches = !self.is_exclusive || self.parents.get().is_some();
        let reindexes = restore.pass == Pass::Apply && has_caches;
        let mut replaced = Vec::new();
        if reindexes {
            self.pool.replaced_by(&data.pool, |link| link.ends).for_each(|at| replaced.push(at));
            replaced.extend(self.len()..data.pool.len());
        }
        let positions = |len| replaced.iter().copied().take_while(move |&at| at < len);
        let former_children = self.cached_children(positions(self.len()));
        if !self.is_exclusive {
            positions(self.len()).for_each(|at| _ = self.by_ends.remove(&self.pool[at].ends));
        }
        self.heads.restore(&data.heads, restore.pass);
        self.pool.restore(&data.pool, restore.pass);
        self.values.restore(&data.values, restore);
        if !self.is_exclusive {
            positions(self.len()).for_each(|at| _ = self.by_ends.insert(self.pool[at].ends, LinkId::new(at)));
        }
        for child in former_children.into_iter().chain(self.cached_children(positions(self.len()))) {
            self.note_parent(child, self.target(child).unwrap_or(EntityIndex::NONE));
        }
    }

    pub(super) fn shrink(&mut self) {
        self.heads.shrink();
        self.pool.shrink();
        self.by_ends.shrink_to_fit();
        self.parents.take();
        self.values.shrink();
    }
}
