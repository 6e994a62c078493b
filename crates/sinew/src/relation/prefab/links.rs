//! Checking a set of links before any of them is made.
//!
//! `relate` checks one link against those that exist. An instance or a scene must be refused whole, while its entities
//! do not exist yet, so its links are checked against each other here.

use crate::entity::Entity;
use crate::raw::{EntityIndex, TypeIndex, TypeInfo, ValueRef};
use crate::relation::End;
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
    let mut starts = Vec::new();
    let mut new_targets: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (at, (relation, [source, target])) in new.enumerate().filter(|(_, link)| link.0.options.acyclic) {
        new_targets.entry((relation.index, source)).or_default().push((target, Some(at)));
        starts.push((relation, source));
    }
    // Of each entity that has been reached, whether it is on the way being followed.
    let mut is_open = FxHashMap::default();
    for (relation, start) in starts {
        // Each entity on the way, the new link that led to it, and the links yet to follow from it.
        let mut way = vec![(None, None, vec![(start, None)])];
        while let Some((entity, _, left)) = way.last_mut() {
            let Some((target, link)) = left.pop() else {
                is_open.extend(entity.map(|entity| ((relation.index, entity), false)));
                way.pop();
                continue;
            };
            match is_open.get(&(relation.index, target)) {
                Some(true) => return link.or_else(|| way.iter().rev().find_map(|step| step.1)),
                Some(false) => continue,
                None => is_open.insert((relation.index, target), true),
            };
            let mut onward = new_targets.remove(&(relation.index, target)).unwrap_or_default();
            onward.extend(existing(relation, target).into_iter().map(|target| (target, None)));
            way.push((Some(target), link, onward));
        }
    }
    None
}
