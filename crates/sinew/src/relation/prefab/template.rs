//! Works out what an instance of a prefab consists of.
//!
//! A prefab inherits children from its bases, and may override them, at any depth. That is resolved first into a
//! flat list of parts, so that a mistake is found before anything is spawned, and many instances share the work.

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{DynamicBundle, EntityIndex, Relation, ValueRef};
use crate::relation::End;
use crate::types::ChildOf;
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::HashMap;
use std::sync::Arc;

/// The prefabs that one entity inherits from, nearest first.
pub(super) type Chain = Vec<EntityIndex>;

/// One entity of an instance.
pub(super) struct Part {
    pub chain: Chain,
    /// The position of its parent among the parts.
    pub parent: Option<usize>,
    pub name: Option<Arc<str>>,
}

/// What has become of a child, while the children of one prefab of a chain are added.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It is from a farther prefab, and can be overridden.
    Open,
    New,
    Overridden,
    /// Its overrider took the place of another child.
    Dropped,
}

/// A living entity's components, except transient ones that cannot be cloned.
pub(super) fn values_to_copy(world: &World, entity: EntityIndex) -> impl Iterator<Item = ValueRef<'_>> {
    world.storage.values(entity).filter(|value| value.info().impls.clone || !value.info().options.transient)
}

/// Clones of the nearest value of each component that is inherited, and of each `one_of` set.
pub(super) fn inherited(world: &World, chain: &[EntityIndex]) -> Result<DynamicBundle, Error> {
    let mut nearest: Vec<ValueRef<'_>> = Vec::with_capacity(16);
    for &prefab in chain {
        let from_nearer = nearest.len();
        for value in values_to_copy(world, prefab) {
            let info = value.info();
            if !info.options.no_inherit
                && !nearest.iter().any(|near| near.info() == info || near.info().excludes(info))
            {
                nearest.push(value);
            }
        }
        // The order breaks ties among requirements, so it must not depend on which types are sparse.
        nearest[from_nearer..].sort_by_key(|value| value.info().name);
    }
    DynamicBundle::of_clones(nearest)
}

/// The parts of an instance, depth first, the root first.
pub(super) fn parts_of(world: &World, prefab: Entity) -> Result<Vec<Part>, Error> {
    let mut parts: Vec<Part> = Vec::new();
    let mut waiting =
        vec![Part { chain: world.links.lineage(prefab.slot()).collect(), parent: None, name: None }];
    // The parts from the root to the latest, and their prefabs: meeting one again would never end.
    let mut path: Vec<usize> = Vec::new();
    let mut on_path = FxHashSet::default();
    while let Some(part) = waiting.pop() {
        while let Some(left) = path.pop_if(|last| Some(*last) != part.parent) {
            on_path.remove(&parts[left].chain);
        }
        if !on_path.insert(part.chain.clone()) {
            return Err(Error::RecursivePrefab {
                prefab,
                child: world.storage.slots().entity(part.chain[0]),
            });
        }
        path.push(parts.len());
        waiting.extend(children_of(world, &part.chain, parts.len()).into_iter().rev());
        parts.push(part);
    }
    Ok(parts)
}

/// The children of every prefab in a chain, the base's first. An override takes its place in the order.
fn children_of(world: &World, chain: &[EntityIndex], parent: usize) -> Vec<Part> {
    let mut children: Vec<Part> = Vec::new();
    let mut fates: Vec<Fate> = Vec::new();
    let mut by_prefab: FxHashMap<EntityIndex, usize> = FxHashMap::default();
    let mut by_name: HashMap<Arc<str>, usize> = HashMap::new();
    for &prefab in chain.iter().rev() {
        for fate in &mut fates {
            if *fate != Fate::Dropped {
                *fate = Fate::Open;
            }
        }
        for (_, child) in world.links.list(ChildOf::type_index(), prefab, End::Target) {
            let name = world.names.get(child).map(|name| Arc::clone(&name.text));
            let mut part = Part { chain: world.links.lineage(child).collect(), parent: Some(parent), name };
            let position = |found: Option<&usize>, fate| found.copied().filter(|&at| fates[at] == fate);
            let same_name = part.name.as_ref().and_then(|name| by_name.get(name));
            if let Some(taken) = position(same_name, Fate::Overridden) {
                // A sibling took over the namesake, and would have inherited this name from it.
                children[taken].name = None;
            }
            let namesake = position(same_name, Fate::Open);
            let base = part.chain.iter().find_map(|base| position(by_prefab.get(base), Fate::Open));
            for replaced in [base, namesake] {
                let Some(replaced) = replaced.map(|at| &children[at]) else { continue };
                // Bases that the two share come after the replaced child, which may override them.
                part.chain.retain(|own| *own == child || !replaced.chain.contains(own));
                part.chain.extend(replaced.chain.iter().filter(|&&farther| farther != child));
                if let Some(name) = &replaced.name {
                    by_name.remove(name);
                    part.name.get_or_insert_with(|| Arc::clone(name));
                }
            }
            let at = base.or(namesake).unwrap_or(children.len());
            if let Some(namesake) = namesake {
                fates[namesake] = Fate::Dropped;
            }
            if let Some(name) = &part.name {
                by_name.insert(Arc::clone(name), at);
            }
            by_prefab.insert(child, at);
            if at < children.len() {
                (children[at], fates[at]) = (part, Fate::Overridden);
            } else {
                children.push(part);
                fates.push(Fate::New);
            }
        }
    }
    let mut fates = fates.iter();
    children.retain(|_| fates.next() != Some(&Fate::Dropped));
    children
}
