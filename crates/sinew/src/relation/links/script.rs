//! What turns one snapshot's links into another's.
//!
//! A link's place in the pool is local, so a script knows it by its ends. Sending each list that changed would cost a
//! parent all its children for one more. So a script has only single steps, each of which leaves the lists sound,
//! whoever wrote it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ByEnd, End, LinksData, NO_LINKS, PooledLink};
use crate::codec::Digest;
use crate::codec::fault::Result;
use crate::raw::{EntityIndex, LinkId, ValueRef, is_alike};

/// A link's source and target.
pub(crate) type Ends = [EntityIndex; 2];

pub(super) const ENDS: [End; 2] = [End::Source, End::Target];

/// Steps, in the order of the fields. Each of `added` and then of `rewritten` comes with a value.
#[derive(Clone, Default)]
pub(crate) struct LinkScript {
    pub removed: Vec<Ends>,
    /// Each goes to the end of both its lists.
    pub added: Vec<Ends>,
    pub rewritten: Vec<Ends>,
    /// In the sources' lists, then in the targets': a link, and the far end of the one that it goes in front of.
    /// With `None` it goes last.
    pub moved: [Vec<(Ends, Option<EntityIndex>)>; 2],
}

impl LinkScript {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.value_count() == 0 && self.moved.iter().all(Vec::is_empty)
    }

    pub fn value_count(&self) -> usize {
        self.added.len() + self.rewritten.len()
    }
}

impl LinksData {
    fn link(&self, link: LinkId) -> &PooledLink {
        self.pool.get(link.index()).expect("a link of this relation")
    }

    fn head(&self, owner: EntityIndex, end: End) -> Option<LinkId> {
        self.heads.get(owner.index())?[end].some()
    }

    fn next(&self, link: LinkId, end: End) -> Option<LinkId> {
        let link = self.link(link);
        Some(link.next[end]).filter(|&next| Some(next) != self.head(link.ends[end], end))
    }

    /// A list from this link on.
    fn onwards(&self, first: Option<LinkId>, end: End) -> impl Iterator<Item = LinkId> {
        std::iter::successors(first, move |&link| self.next(link, end))
    }

    /// The script from `earlier` to these, and its values. `None` stands for no links. A link of a slot in `reborn`,
    /// which has another generation now, is a new one.
    ///
    /// It costs the pages that the two do not share, and the whole of any list in which old links have changed order.
    pub fn script<'a>(
        earlier: Option<&LinksData>,
        later: Option<&'a LinksData>,
        reborn: &FxHashSet<EntityIndex>,
        digest: &mut Digest,
    ) -> Result<(LinkScript, Vec<ValueRef<'a>>)> {
        let none = LinksData::empty(earlier.or(later).expect("one side has links").info);
        let sides = Sides::new(earlier.unwrap_or(&none), later.unwrap_or(&none), reborn);
        let (old, new) = (sides.old, sides.new);
        let sorted = |mut links: Vec<LinkId>| {
            links.sort_by_cached_key(|&link| new.link(link).ends.0);
            links
        };
        let added = sorted(
            sides.origins.iter().filter(|(_, origin)| origin.is_none()).map(|(&link, _)| link).collect(),
        );
        let rewritten = sorted(sides.rewritten(digest)?);
        let ends = |links: &[LinkId]| links.iter().map(|&link| new.link(link).ends.0).collect();
        let mut script = LinkScript {
            removed: sides.removed.iter().map(|&link| old.link(link).ends.0).collect(),
            added: ends(&added),
            rewritten: ends(&rewritten),
            moved: ENDS.map(|end| sides.moves(end, &added)),
        };
        script.removed.sort_unstable();
        let values = added.iter().chain(&rewritten).filter_map(|link| later?.values.value(link.index()));
        Ok((script, values.collect()))
    }
}

/// Two sets of links, with those of one matched to those of the other.
struct Sides<'a> {
    old: &'a LinksData,
    new: &'a LinksData,
    /// For each new link that is not at the same place in the old pool: its place there, if it has one.
    origins: FxHashMap<LinkId, Option<LinkId>>,
    removed: FxHashSet<LinkId>,
    /// The new links whose ends or neighbours may not be the old ones at their place.
    touched: Vec<LinkId>,
}

impl<'a> Sides<'a> {
    fn new(old: &'a LinksData, new: &'a LinksData, reborn: &FxHashSet<EntityIndex>) -> Self {
        let is_reborn =
            |link: &PooledLink| !reborn.is_empty() && link.ends.0.iter().any(|end| reborn.contains(end));
        let (mut gone, mut came, mut touched) = (FxHashMap::default(), Vec::new(), Vec::new());
        for at in new.pool.differing_rows(&old.pool) {
            let (link, was, is) = (LinkId::new(at), old.pool.get(at), new.pool.get(at));
            let stays = was.zip(is).is_some_and(|(was, is)| was.ends == is.ends && !is_reborn(is));
            if !stays {
                gone.extend(was.map(|was| (was.ends, link)));
                came.extend(is.map(|_| link));
            }
            touched.extend(is.filter(|_| !stays || was != is).map(|_| link));
        }
        let origin = |link: LinkId| {
            let is = new.link(link);
            (link, if is_reborn(is) { None } else { gone.remove(&is.ends) })
        };
        let origins = came.into_iter().map(origin).collect();
        Sides { old, new, origins, removed: gone.into_values().collect(), touched }
    }

    /// Where a new link was in the old pool.
    fn origin(&self, link: LinkId) -> Option<LinkId> {
        self.origins.get(&link).copied().unwrap_or(Some(link))
    }

    fn rewritten(&self, digest: &mut Digest) -> Result<Vec<LinkId>> {
        if self.new.info.impls.fieldless {
            return Ok(Vec::new());
        }
        let in_place = self.new.values.changed_since(&self.old.values, digest)?;
        let mut links: Vec<_> =
            in_place.iter().map(LinkId::new).filter(|link| !self.origins.contains_key(link)).collect();
        for (&link, origin) in &self.origins {
            if let Some(origin) = *origin
                && !is_alike(self.old.view().value(origin), self.new.view().value(link), digest)?
            {
                links.push(link);
            }
        }
        Ok(links)
    }

    /// Whether the first link that both sides have is the same from these two places on.
    fn go_on_alike(&self, old: Option<LinkId>, new: Option<LinkId>, end: End) -> bool {
        self.old.onwards(old, end).find(|link| !self.removed.contains(link))
            == self.new.onwards(new, end).find_map(|link| self.origin(link))
    }

    /// The entities in whose list the links that both sides have are in another order.
    fn reordered(&self, end: End) -> FxHashSet<EntityIndex> {
        let (old, new) = (self.old, self.new);
        let mut suspects: Vec<_> =
            self.touched.iter().flat_map(|&link| [link, new.link(link).previous[end]]).collect();
        suspects.sort_unstable();
        suspects.dedup();
        let head = |heads: Option<&ByEnd<LinkId>>| heads.unwrap_or(&NO_LINKS)[end];
        let has_other_head = |&at: &usize| head(old.heads.get(at)) != head(new.heads.get(at));
        let with_other_heads =
            new.heads.differing_rows(&old.heads).filter(has_other_head).map(EntityIndex::new);
        let mut owners: FxHashSet<_> =
            suspects.iter().map(|&link| new.link(link).ends[end]).chain(with_other_heads).collect();
        owners.retain(|&owner| !self.go_on_alike(old.head(owner, end), new.head(owner, end), end));
        for link in suspects {
            if self
                .origin(link)
                .is_some_and(|was| !self.go_on_alike(old.next(was, end), new.next(link, end), end))
            {
                owners.insert(new.link(link).ends[end]);
            }
        }
        owners
    }

    /// The moves that put the lists at one end in order, once `added` have been appended in theirs.
    fn moves(&self, end: End, added: &[LinkId]) -> Vec<(Ends, Option<EntityIndex>)> {
        let (old, new) = (self.old, self.new);
        let mut displaced: FxHashSet<_> = added.iter().copied().collect();
        if old.pool.len() > 0 {
            for owner in self.reordered(end) {
                let ranks: FxHashMap<_, _> = old.onwards(old.head(owner, end), end).zip(0..).collect();
                let kept = new.onwards(new.head(owner, end), end);
                let kept: Vec<_> = kept.filter_map(|link| Some((link, ranks[&self.origin(link)?]))).collect();
                displaced.extend(out_of_order(&kept));
            }
        }
        let starts_run = |&link: &LinkId| {
            let PooledLink { ends, previous, .. } = new.link(link);
            new.head(ends[end], end) == Some(link) || !displaced.contains(&previous[end])
        };
        let mut starts: Vec<_> = displaced.iter().copied().filter(starts_run).collect();
        starts.sort_by_cached_key(|&link| new.link(link).ends.0);
        let mut moves = Vec::new();
        for start in starts {
            let run = || new.onwards(Some(start), end).take_while(|link| displaced.contains(link));
            let ends = || run().map(|link| new.link(link).ends.0);
            let follower = run().last().and_then(|last| new.next(last, end));
            let is_in_place =
                follower.is_none() && run().all(|link| self.origin(link).is_none()) && ends().is_sorted();
            if !is_in_place {
                let follower = follower.map(|link| new.link(link).ends[end.opposite()]);
                moves.extend(ends().map(|ends| (ends, follower)));
            }
        }
        moves
    }
}

/// The fewest links without which the ranks ascend: all but a longest increasing subsequence.
fn out_of_order(ranked: &[(LinkId, u32)]) -> impl Iterator<Item = LinkId> {
    // For each length, the lowest rank in which a subsequence so long ends.
    let mut lowest_ends: Vec<u32> = Vec::new();
    let mut lengths = Vec::with_capacity(ranked.len());
    for &(_, rank) in ranked {
        let length = lowest_ends.partition_point(|&end| end < rank);
        lowest_ends.resize(lowest_ends.len().max(length + 1), 0);
        lowest_ends[length] = rank;
        lengths.push(length + 1);
    }
    let mut wanted = lowest_ends.len();
    ranked.iter().zip(lengths).rev().filter_map(move |(&(link, _), length)| {
        let is_kept = length == wanted;
        wanted -= usize::from(is_kept);
        (!is_kept).then_some(link)
    })
}
