//! Works out what an instance of a prefab consists of.
//!
//! A prefab inherits children from its bases, and may override them, at any depth. That is resolved first into a
//! flat list of parts, so that a mistake is found before anything is spawned, and many instances share the work.

use super::family::{Child, Family, Live, children_of};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{EntityIndex, TypeInfo, ValueRef};
use crate::world::World;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// One entity of an instance.
pub(super) struct PrefabPart {
    /// The prefabs that it inherits from, nearest first.
    pub chain: Vec<EntityIndex>,
    /// The position of its parent among the parts.
    pub parent: Option<usize>,
    pub name: Option<Arc<str>>,
}

/// Whether a copy of an entity gets this component. A transient one that cannot be cloned is left out.
pub(crate) fn is_copied(info: &TypeInfo) -> bool {
    !info.options.no_copy && (info.impls.clone || !info.options.transient)
}

/// Each component that is inherited along a chain, with the nearest prefab that has it or a rival of it.
pub(crate) fn nearest_holders<Id: Copy, Types: IntoIterator<Item = &'static TypeInfo>>(
    chain: &[Id],
    types_of: impl Fn(Id) -> Types,
) -> Vec<(Id, &'static TypeInfo)> {
    let mut nearest: Vec<(Id, &TypeInfo)> = Vec::new();
    for &prefab in chain {
        let from_nearer = nearest.len();
        for info in types_of(prefab).into_iter().filter(|info| is_copied(info) && !info.options.no_inherit) {
            if !nearest.iter().any(|&(_, near)| near == info || near.excludes(info)) {
                nearest.push((prefab, info));
            }
        }
        // The order breaks ties among requirements, so it must not depend on which types are sparse.
        nearest[from_nearer..].sort_by_key(|(_, info)| info.name);
    }
    nearest
}

/// The values that are inherited along a chain of living prefabs, each with its holder.
pub(super) fn inherited<'w>(
    world: &'w World,
    chain: &[EntityIndex],
) -> impl Iterator<Item = (EntityIndex, ValueRef<'w>)> + use<'w> {
    let holders = nearest_holders(chain, |prefab| world.storage.types_of(prefab));
    holders.into_iter().filter_map(|(holder, info)| Some((holder, world.storage.value(holder, info)?)))
}

/// The parts of an instance, depth first, the root first.
pub(super) fn parts_of(world: &World, prefab: Entity) -> Result<Vec<PrefabPart>, Error> {
    let family = Live(world);
    let mut parts: Vec<PrefabPart> = Vec::new();
    let mut waiting =
        vec![PrefabPart { chain: family.lineage(prefab.slot()).collect(), parent: None, name: None }];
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
        let children = children_of(&family, &part.chain).into_iter().rev();
        waiting.extend(children.map(|Child { chain, name }| PrefabPart {
            chain,
            name,
            parent: Some(parts.len()),
        }));
        parts.push(part);
    }
    Ok(parts)
}
