//! Copying an entity with its descendants.

use super::build::{NewLink, finish_tree};
use super::links::is_pairing;
use super::push_remapped;
use super::template::is_copied;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, Column, DynamicBundle, EntityIndex, Relation, ValueRef};
use crate::relation::End;
use crate::relation::edit::{adopt_into_scope, place};
use crate::types::ChildOf;
use crate::world::World;
use crate::world::requirements::requirements;
use rustc_hash::FxHashMap;

/// Clones of the values, in which those marked `remap` have their handles replaced.
pub(super) fn copies_of<'a>(
    values: impl Iterator<Item = ValueRef<'a>>,
    map: impl Fn(Entity) -> Option<Entity>,
) -> Result<DynamicBundle, Error> {
    let mut remapped = Vec::new();
    let plain = values.filter(|&value| {
        remapped.extend(value.info().options.remap.then_some(value));
        !value.info().options.remap
    });
    let mut bundle = DynamicBundle::of_clones(plain)?;
    for value in remapped {
        Capture::cloning().check(value.info())?;
        let mut column = Column::new(value.info());
        push_remapped(&mut column, value, &map)?;
        bundle.add_last(&mut column);
    }
    Ok(bundle)
}

pub(super) fn clone(world: &mut World, root: EntityIndex) -> Result<Entity, Error> {
    let tree: Vec<_> =
        std::iter::once(root).chain(world.links.descendants(ChildOf::type_index(), root)).collect();
    let slots = world.storage.slots();
    slots.check_room(tree.len());
    let copies: FxHashMap<_, _> =
        tree.iter().enumerate().map(|(at, &original)| (original, slots.upcoming(at))).collect();
    let links = links_of_copies(world, &tree, &copies)?;
    let mut bundles = Vec::with_capacity(tree.len());
    for &original in &tree {
        let values = world.storage.values(original).filter(|value| is_copied(value.info()));
        let copy_of = |handle| copies.get(&world.storage.slots().index_of(handle)?).copied();
        let mut bundle = copies_of(values, copy_of)?;
        // What is required but not copied starts afresh.
        if world.storage.types_of(original).any(|info| info.options.no_copy) {
            let required = requirements(&mut world.registry, &mut bundle.types().collect(), &[]);
            let left_out =
                required.iter().filter(|required| world.storage.holds(original, (required.info)()));
            left_out.for_each(|required| (required.add_to)(&mut bundle));
        }
        bundles.push(bundle);
    }
    world.operation(|world| {
        let mut made = Vec::with_capacity(tree.len());
        for (&original, bundle) in tree.iter().zip(&mut bundles) {
            let copy = world.storage.spawn_dynamic(bundle);
            let parent = world.links.parent(original);
            match parent.and_then(|parent| copies.get(&parent)) {
                Some(parent) => {
                    let name = world.names.get(original).map(|name| name.text.clone());
                    place(&mut world.links, &mut world.names, copy, Some(parent.slot()), name)
                }
                None if world.scopes.parent().is_some() => adopt_into_scope(world, copy),
                None => place(&mut world.links, &mut world.names, copy, parent, None),
            }
            made.push(copy);
        }
        finish_tree(world, &made, links)
    })
}

fn links_of_copies(
    world: &World,
    tree: &[EntityIndex],
    copies: &FxHashMap<EntityIndex, Entity>,
) -> Result<Vec<NewLink>, Error> {
    let mut new = Vec::new();
    for links in world.links.iter().filter(|links| links.info() != ChildOf::info()) {
        let relation = links.info();
        for &source in tree {
            for (link, target) in links.around(source, End::Source) {
                let copy = copies.get(&target).copied();
                // A symmetric link within the tree is met from both ends.
                let is_wanted =
                    if copy.is_some() { links.ends(link)[0] == source } else { !is_pairing(relation) };
                if is_wanted {
                    let ends = [copies[&source], copy.unwrap_or(world.storage.slots().entity(target))];
                    let value = DynamicBundle::of_clones([links.values.value(link.index())])?;
                    new.push(NewLink { relation, ends, leads_out: copy.is_none(), value });
                }
            }
        }
    }
    Ok(new)
}
