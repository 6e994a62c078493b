//! Checking a set of links before any of them is made.
//!
//! `relate` checks one link against those that exist. An instance or a scene must be refused whole, while its entities
//! do not exist yet, so its links are checked against each other here.

use crate::entity::Entity;
use crate::raw::{EntityIndex, TypeIndex, TypeInfo, ValueRef};
use crate::relation::End;
use crate::relation::cycle::way_into_cycle;
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};

/// The links that a prefab passes on, each with its target.
pub(crate) fn links_to_inherit(
    world: &World,
    prefab: EntityIndex,
) -> impl Iterator<Item = (EntityIndex, ValueRef<'_>)> {
    world.links.iter().filter(|links| links.info().options.inherit).flat_map(move |links| {
        links.around(prefab, End::Source).map(|(link, target)| (target, links.values.value(link.index())))
    })
}

/// Whether a link of this relation takes its target from whoever had it. An instance does not inherit such a link to
/// an entity outside itself.
pub(crate) fn is_pairing(relation: &TypeInfo) -> bool {
    relation.options.symmetric && relation.options.exclusive
}

/// The links that have been admitted so far.
#[derive(Default)]
pub(crate) struct LinkSet {
    pairs: FxHashSet<(TypeIndex, [Entity; 2])>,
    /// The entities that have used up an exclusive relation.
    taken: FxHashSet<(TypeIndex, Entity)>,
}

/// A link's ends, in an order that does not depend on which end made a symmetric one.
pub(crate) fn ordered(relation: &TypeInfo, [source, target]: [Entity; 2]) -> [Entity; 2] {
    if relation.options.symmetric && target < source { [target, source] } else { [source, target] }
}

impl LinkSet {
    pub fn contains(&self, relation: &TypeInfo, ends: [Entity; 2]) -> bool {
        self.pairs.contains(&(relation.index, ordered(relation, ends)))
    }

    /// Adds the link, unless it repeats another or an exclusive relation forbids it.
    pub fn admit(&mut self, relation: &TypeInfo, ends: [Entity; 2]) -> bool {
        let used_up = &ends[..usize::from(relation.options.exclusive) + usize::from(is_pairing(relation))];
        let is_new = !used_up.iter().any(|&end| self.taken.contains(&(relation.index, end)))
            && self.pairs.insert((relation.index, ordered(relation, ends)));
        if is_new {
            self.taken.extend(used_up.iter().map(|&end| (relation.index, end)));
        }
        is_new
    }
}

/// The position of a new link that is in a cycle of an acyclic relation. `existing` gives the targets that an entity
/// has besides, among which there is no cycle. It costs the links that can be reached from the new ones.
pub(crate) fn find_cycle(
    new: impl Iterator<Item = (&'static TypeInfo, [Entity; 2])>,
    existing: impl Fn(&'static TypeInfo, Entity) -> Vec<Entity>,
) -> Option<usize> {
    let (mut starts, mut relations) = (Vec::new(), FxHashMap::default());
    let mut new_targets: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (at, (relation, [source, target])) in new.enumerate().filter(|(_, link)| link.0.options.acyclic) {
        new_targets.entry((relation.index, source)).or_default().push((target, Some(at)));
        starts.push((relation.index, source));
        relations.insert(relation.index, relation);
    }
    let way = way_into_cycle(starts, |(relation, source)| {
        let old = existing(relations[&relation], source).into_iter().map(|target| (target, None));
        let all = new_targets.remove(&(relation, source)).into_iter().flatten().chain(old);
        all.rev().map(move |(target, link)| ((relation, target), link))
    });
    way?.into_iter().flatten().last()
}
