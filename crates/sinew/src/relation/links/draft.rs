//! Playing a [`LinkScript`] on frozen links.
//!
//! A world plays one on its last snapshot, and a replay without types plays many, from nothing. So a draft knows nothing
//! of values but where each link's comes from.

use crate::relation::cycle::way_into_cycle;
use std::collections::{BTreeMap, HashMap};

use super::script::{ENDS, Ends, LinkScript};
use super::splice::Lists;
use super::{ByEnd, End, Heads, Links, LinksData, List, NO_LINKS, PooledLink};
use crate::codec::fault::{Fault, Result, fault};
use crate::raw::{Column, Draft, EntityIndex, LinkId, Pages, RowMask};

/// Where a link's value is.
#[derive(Clone, Copy)]
enum Origin<V> {
    /// At this place in the links that the draft started from.
    Base(LinkId),
    Given(V),
}

pub(crate) struct LinksDraft<V> {
    lists: Lists<Draft<Heads>, Draft<PooledLink>>,
    /// The place of each link that has been added, moved in the pool or removed. The ends may be a stranger's, so
    /// they get the keyed hasher.
    places: HashMap<Ends, Option<LinkId>>,
    /// For each place that has another value than it had.
    origins: BTreeMap<LinkId, Origin<V>>,
}

const UNLINKED: PooledLink =
    PooledLink { ends: ByEnd([EntityIndex::NONE; 2]), next: NO_LINKS, previous: NO_LINKS };

fn about(ends: Ends, what: &str) -> Fault {
    fault!("the link from slot {} to slot {} {what}", ends[0].index(), ends[1].index())
}

impl<V: Copy> Default for LinksDraft<V> {
    fn default() -> Self {
        LinksDraft::new(&Pages::default(), &Pages::default())
    }
}

impl<V: Copy> LinksDraft<V> {
    fn new(heads: &Pages<[Heads]>, pool: &Pages<[PooledLink]>) -> Self {
        let lists = Lists { heads: Draft::new(heads, NO_LINKS), pool: Draft::new(pool, UNLINKED) };
        LinksDraft { lists, places: HashMap::new(), origins: BTreeMap::new() }
    }

    /// Only live links can be found by their ends. So this notes where they are not the `start` of the draft.
    fn note_differences(&mut self, start: &Pages<[PooledLink]>, live: Option<&Links>) {
        let live = live.map(|live| live.pool.capture()).unwrap_or_default();
        for at in start.differing_rows(&live) {
            let [was, is] = [start, &live].map(|pool| pool.get(at).map(|link| link.ends.0));
            if was != is {
                self.places.extend(was.map(|ends| (ends, Some(LinkId::new(at)))));
                is.into_iter().for_each(|ends| _ = self.places.entry(ends).or_insert(None));
            }
        }
    }

    /// `base` answers for the links that have no note in `places`.
    fn find(&self, ends: Ends, base: Option<&Links>) -> Option<LinkId> {
        self.places.get(&ends).copied().unwrap_or_else(|| base?.find_stored(ends[0], ends[1]))
    }

    fn list(&self, owner: EntityIndex, end: End) -> List<'_, Draft<PooledLink>> {
        List::new(Some(self.lists.heads.get(owner.index())), &self.lists.pool, end)
    }

    /// `value` gives each of the script's values by its number. After an error the draft is of no use.
    pub fn play(
        &mut self,
        script: &LinkScript,
        base: Option<&Links>,
        is_alive: impl Fn(EntityIndex) -> bool,
        value: impl Fn(usize) -> V,
    ) -> Result<()> {
        let find = |this: &Self, ends| this.find(ends, base).ok_or_else(|| about(ends, "does not exist"));
        for &ends in &script.removed {
            self.remove(find(self, ends)?);
        }
        for (number, &ends) in script.added.iter().enumerate() {
            if !ends.into_iter().all(&is_alive) || self.find(ends, base).is_some() {
                return Err(about(ends, "is there already, or one of its ends is not alive"));
            }
            self.add(ends, value(number));
        }
        for (&ends, number) in script.rewritten.iter().zip(script.added.len()..) {
            self.origins.insert(find(self, ends)?, Origin::Given(value(number)));
        }
        for (moves, end) in script.moved.iter().zip(ENDS) {
            for &(ends, far_end) in moves {
                let beside =
                    |far_end| if end == End::Source { [ends[0], far_end] } else { [far_end, ends[1]] };
                let follower = far_end.map(|far_end| find(self, beside(far_end))).transpose()?;
                let link = find(self, ends)?;
                self.lists.reorder(link, follower, end);
            }
        }
        Ok(())
    }

    fn add(&mut self, ends: Ends, value: V) {
        let (place, mut link) =
            (LinkId::new(self.lists.pool.len()), PooledLink { ends: ByEnd(ends), ..UNLINKED });
        for end in ENDS {
            self.lists.heads.cover(link.ends[end].index());
            (link.next[end], link.previous[end]) = self.lists.append(place, link.ends[end], end);
        }
        self.lists.pool.push(link);
        self.places.insert(ends, Some(place));
        self.origins.insert(place, Origin::Given(value));
    }

    /// The last link fills the gap, as in a world.
    fn remove(&mut self, place: LinkId) {
        let (link, last) = (self.lists.link(place), LinkId::new(self.lists.pool.len() - 1));
        ENDS.into_iter().for_each(|end| self.lists.splice_out(place, link, end));
        self.places.insert(link.ends.0, None);
        let origin = self.origins.remove(&last).unwrap_or(Origin::Base(last));
        if place != last {
            self.places.insert(self.lists.relocate(last, place).0, Some(place));
            self.origins.insert(place, origin);
        }
        self.lists.pool.resize(last.index());
    }

    /// For a draft that started from nothing: its links, with those of each entity at this end together and in order.
    pub fn in_order(&self, end: End) -> impl Iterator<Item = (LinkId, Ends, V)> {
        let owners = (0..self.lists.pool.len()).map(LinkId::new).filter_map(move |link| {
            Some(self.lists.link(link).ends[end]).filter(|&owner| self.lists.head(owner, end) == link)
        });
        owners.flat_map(move |owner| self.list(owner, end)).map(|(link, _)| match self.origins[&link] {
            Origin::Given(value) => (link, self.lists.link(link).ends.0, value),
            Origin::Base(_) => unreachable!("every link of the draft was added to it"),
        })
    }

    /// Whether following targets from these links leads round in a circle. It costs the links that can be reached.
    fn has_cycle(&self, added: &[Ends]) -> bool {
        let targets = |source| self.list(source, End::Source).map(|(_, target)| (target, ()));
        way_into_cycle(added.iter().map(|ends| ends[0]), targets).is_some()
    }
}

impl LinksData {
    /// The links of `earlier` after a script with these values; `None` if none are left. `live` is the relation in
    /// a world, and the less that differs from `earlier`, the less this costs.
    pub fn after_script(
        earlier: Option<&LinksData>,
        live: Option<&Links>,
        script: &LinkScript,
        given: &Column,
        is_alive: impl Fn(EntityIndex) -> bool,
    ) -> Result<Option<LinksData>> {
        let (info, none) = (given.info(), LinksData::empty(given.info()));
        let (base, live) = (earlier.unwrap_or(&none), earlier.and(live));
        let mut draft = LinksDraft::new(&base.heads, &base.pool);
        draft.note_differences(&base.pool, live);
        draft.play(script, live, is_alive, |number| number)?;
        for &ends @ [source, target] in &script.added {
            let others =
                |entity, end| draft.list(entity, end).any(|(link, _)| draft.lists.link(link).ends.0 != ends);
            let is_crowded = match info.options.symmetric {
                true => ends.into_iter().any(|entity| ENDS.into_iter().any(|end| others(entity, end))),
                false => others(source, End::Source),
            };
            if info.options.exclusive && is_crowded {
                return Err(about(ends, "is not the only one, but the relation is exclusive"));
            }
            if info.options.symmetric && source != target && draft.find([target, source], live).is_some() {
                return Err(about(ends, "is also there the other way round, but the relation is symmetric"));
            }
        }
        if info.options.acyclic && draft.has_cycle(&script.added) {
            return Err(fault!("the links make a cycle, but the relation is acyclic"));
        }

        let mut values = Column::new(info);
        for origin in draft.origins.values() {
            values.push_clone(match *origin {
                Origin::Base(link) => base.view().value(link),
                Origin::Given(number) => given.value(number),
            });
        }
        let rows: RowMask = draft.origins.keys().map(|link| link.index()).collect();
        let Lists { heads, pool } = draft.lists;
        Ok((pool.len() > 0).then(|| LinksData {
            info,
            values: base.values.replaced(pool.len(), &rows, &values, 0),
            heads: heads.finish(),
            pool: pool.finish(),
        }))
    }
}
