//! Making the entities of an instance or a clone.

use super::template::{Part, inherited, parts_of, values_to_copy};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{DynamicBundle, EntityIndex, Relation};
use crate::relation::edit::{adopt_into_scope, attach, links_of, place};
use crate::relation::{End, LinkStore, Scopes};
use crate::types::{ChildOf, IsA};
use crate::world::World;
use crate::world::edit::{Rules, complete};
use rustc_hash::FxHashMap;

/// The prefab and its bases, with `None` for one whose instances need a place in a tree.
#[inline]
fn childless_chain<'w>(
    links: &'w LinkStore,
    scopes: &Scopes,
    prefab: EntityIndex,
) -> impl Iterator<Item = Option<EntityIndex>> + use<'w> {
    let is_scoped = scopes.parent().is_some();
    let has_children =
        |base| links.get(ChildOf::type_index()).is_some_and(|links| links.first(base, End::Target).is_some());
    links.lineage(prefab).map(move |base| (!is_scoped && !has_children(base)).then_some(base))
}

/// A prefab of plain table components and no children is cloned column to column.
#[inline]
pub(super) fn instance(world: &mut World, prefab: Entity) -> Result<Entity, Error> {
    let chain = childless_chain(&world.links, &world.scopes, world.living(prefab)?);
    let rules = Rules::new(&mut world.registry, &world.observers);
    match world.storage.try_inherit(chain, move |_, types| rules.inheriting(types)) {
        Some(instance) => {
            attach(world, instance.slot(), IsA, prefab.slot());
            Ok(instance)
        }
        None => Ok(instances_of_parts(world, prefab, 1)?[0]),
    }
}

pub(super) fn instances(world: &mut World, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
    let chain = childless_chain(&world.links, &world.scopes, world.living(prefab)?);
    let rules = Rules::new(&mut world.registry, &world.observers);
    let Some(instances) = world.storage.try_inherit_many(chain, count, |_, types| rules.inheriting(types))
    else {
        return instances_of_parts(world, prefab, count);
    };
    let links = links_of(world, IsA::info());
    (0..count).for_each(|_| links.values.push(IsA));
    links.attach_all(instances.iter().map(|instance| instance.slot()), prefab.slot());
    Ok(instances)
}

#[inline(never)]
fn instances_of_parts(world: &mut World, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
    let parts = parts_of(world, prefab)?;
    world.storage.slots().check_room(count.saturating_mul(parts.len()));
    world.operation(|world| (0..count).map(|_| instance_of_parts(world, &parts)).collect())
}

/// Every value is cloned before the first entity is made, so that a failure changes nothing.
fn instance_of_parts(world: &mut World, parts: &[Part]) -> Result<Entity, Error> {
    let mut bundles =
        parts.iter().map(|part| inherited(world, &part.chain)).collect::<Result<Vec<_>, _>>()?;
    bundles.iter_mut().for_each(|bundle| complete(world, bundle, None));
    let mut made = Vec::with_capacity(parts.len());
    for (part, bundle) in parts.iter().zip(&mut bundles) {
        let entity = world.storage.spawn_dynamic(bundle);
        attach(world, entity, IsA, part.chain[0]);
        match part.parent {
            Some(parent) => place(world, entity, Some(made[parent]), part.name.clone()),
            None => adopt_into_scope(world, entity),
        }
        made.push(entity);
    }
    Ok(announce_tree(world, &made))
}

/// Tells the observers of each, once all are in place. Returns the first.
fn announce_tree(world: &mut World, made: &[EntityIndex]) -> Entity {
    made.iter().for_each(|&entity| world.announce_birth(world.storage.slots().entity(entity)));
    world.storage.slots().entity(made[0])
}

pub(super) fn clone(world: &mut World, root: EntityIndex) -> Result<Entity, Error> {
    let tree: Vec<_> =
        std::iter::once(root).chain(world.links.descendants(ChildOf::type_index(), root)).collect();
    let clones = tree.iter().map(|&entity| DynamicBundle::of_clones(values_to_copy(world, entity)));
    let mut bundles = clones.collect::<Result<Vec<_>, _>>()?;
    let mut links = Vec::new();
    for relation in world.links.iter().map(|links| links.view()).filter(|links| links.info != ChildOf::info())
    {
        for &source in &tree {
            for (target, value) in relation.values(source, End::Source) {
                links.push((relation.info, source, target, DynamicBundle::of_clones([value])?));
            }
        }
    }
    world.operation(|world| {
        let mut copies = FxHashMap::default();
        for (&original, bundle) in tree.iter().zip(&mut bundles) {
            let copy = world.storage.spawn_dynamic(bundle);
            let parent = world.links.parent(original);
            match parent.and_then(|parent| copies.get(&parent)) {
                Some(&parent) => {
                    place(world, copy, Some(parent), world.names.get(original).map(|name| name.text.clone()))
                }
                None if world.scopes.parent().is_some() => adopt_into_scope(world, copy),
                None => place(world, copy, parent, None),
            }
            copies.insert(original, copy);
        }
        for (info, source, target, mut value) in links {
            let store = world.links.of(info);
            value.move_into(&mut store.values);
            store.attach(copies[&source], copies.get(&target).copied().unwrap_or(target));
        }
        Ok(announce_tree(world, &tree.iter().map(|original| copies[original]).collect::<Vec<_>>()))
    })
}
