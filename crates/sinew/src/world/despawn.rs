//! Despawning, with what each relation does when its target goes.
//!
//! One despawn can take a whole tree with it, or be refused by a link far down that tree. So the entities are
//! listed and checked first, then their observers run while all can still be read, and only then does any go.

use super::World;
use crate::error::Error;
use crate::raw::{Column, EntityIndex, Policy, finish_despite_panic};
use crate::relation::{End, Leaving, Links, unlink};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// Living entities, each after the target that it goes with.
pub(crate) type DespawnList = SmallVec<[EntityIndex; 32]>;

/// Whether the entity has no name and no link.
#[inline(never)]
pub(super) fn is_loose(world: &World, entity: EntityIndex) -> bool {
    world.names.get(entity).is_none() && !world.links.iter().any(|links| links.involves(entity))
}

#[inline(never)]
pub(super) fn one(world: &mut World, entity: EntityIndex) -> Result<(), Error> {
    if world.observers.is_empty() && world.links.iter().all(|links| !links.is_end(entity, End::Target)) {
        erase(world, &[entity]);
        return Ok(());
    }
    if !is_loose(world, entity) {
        return together(world, DespawnList::from_slice(&[entity]));
    }
    world.sure_operation(|world| {
        world.announce_death(world.storage.slots().entity(entity), &|other| other == entity);
        world.storage.despawn(entity, &mut world.changes);
    })
}

pub(crate) fn together(world: &mut World, mut to_despawn: DespawnList) -> Result<(), Error> {
    add_dependents(world, &mut to_despawn);
    check_refusals(world, &to_despawn)?;
    world.sure_operation(|world| {
        if is_observed(world, &to_despawn) {
            let going = OnceCell::new();
            let is_going = |entity| going.get_or_init(|| set_of(&to_despawn)).contains(&entity);
            for entity in parents_first(world, &to_despawn).into_iter().rev() {
                world.announce_death(world.storage.slots().entity(entity), &is_going);
            }
            unlink_survivors(world, &to_despawn);
        }
        erase(world, &to_despawn);
    })
}

/// Whether an observer could hear of any of these going, or of their links.
#[inline]
fn is_observed(World { observers, storage, links, .. }: &World, to_despawn: &[EntityIndex]) -> bool {
    !observers.is_empty()
        && (links.types().iter().any(|relation| observers.concern(relation))
            || to_despawn.iter().any(|&entity| observers.see_death_of(storage, entity)))
}

/// Removes all of these, the last first: names, links, components and slots. It finishes even if a drop panics.
pub(super) fn erase(world: &mut World, to_despawn: &[EntityIndex]) {
    if !world.names.is_empty() {
        to_despawn.iter().for_each(|&entity| world.names.remove(entity));
    }
    let mut rows = Some(to_despawn);
    finish_despite_panic(|| {
        world.links.for_each_mut(|_, links| links.isolate(to_despawn));
        match rows.take() {
            Some(&[only]) => world.storage.despawn(only, &mut world.changes),
            Some(rows) => world.storage.despawn_all(rows, &mut world.changes),
            None => {}
        }
        false
    });
}

/// The same entities, with each ancestor moved ahead of its descendants: a filter finds them in any order.
fn parents_first(world: &World, to_despawn: &[EntityIndex]) -> DespawnList {
    if to_despawn.len() == 1 {
        return DespawnList::from_slice(to_despawn);
    }
    let mut waiting = set_of(to_despawn);
    let mut order = DespawnList::new();
    for &entity in to_despawn {
        let start = order.len();
        let upwards = std::iter::successors(Some(entity), |&entity| world.links.parent(entity));
        order.extend(upwards.take_while(|entity| waiting.remove(entity)));
        order[start..].reverse();
    }
    order
}

fn relations_that(world: &World, policy: Policy) -> impl Iterator<Item = &Links> {
    world
        .links
        .iter()
        .filter(move |links| links.info().options.on_target_despawn == policy && links.len() > 0)
}

fn add_dependents(world: &World, to_despawn: &mut DespawnList) {
    let cascading: SmallVec<[&Links; 4]> = relations_that(world, Policy::DespawnSource).collect();
    let forms_trees = |links: &Links| links.info().options.exclusive && links.info().options.acyclic;
    match cascading[..] {
        [] => {}
        // Below one root of one tree, nobody can be reached twice.
        [only] if to_despawn.len() == 1 && forms_trees(only) => spread(to_despawn, |target, found| {
            only.list(target, End::Target).for_each(|(_, source)| found.push(source));
        }),
        _ => {
            let mut seen = set_of(to_despawn);
            spread(to_despawn, |target, found| {
                let sources = cascading.iter().flat_map(|links| links.around(target, End::Target));
                sources.filter(|&(_, source)| seen.insert(source)).for_each(|(_, source)| found.push(source));
            });
        }
    }
}

/// Has each entity of a list add others to it, and those too in their turn.
#[inline]
fn spread(entities: &mut DespawnList, mut add: impl FnMut(EntityIndex, &mut DespawnList)) {
    let mut next = 0;
    while let Some(&entity) = entities.get(next) {
        add(entity, entities);
        next += 1;
    }
}

fn check_refusals(world: &World, to_despawn: &[EntityIndex]) -> Result<(), Error> {
    let mut going = None;
    for links in relations_that(world, Policy::Refuse) {
        for &target in to_despawn {
            for (_, source) in links.around(target, End::Target) {
                if !going.get_or_insert_with(|| set_of(to_despawn)).contains(&source) {
                    let [source, target] =
                        [source, target].map(|entity| world.storage.slots().entity(entity));
                    return Err(Error::TargetInUse { relation: links.info().name, source, target });
                }
            }
        }
    }
    Ok(())
}

/// Breaks the links from survivors one by one, so that their observers run.
fn unlink_survivors(world: &mut World, to_despawn: &[EntityIndex]) {
    let observed: Vec<_> =
        world.links.types().iter().copied().filter(|info| world.observers.concern(info)).collect();
    if observed.is_empty() {
        return;
    }
    let going = set_of(to_despawn);
    for info in observed {
        for &target in to_despawn {
            let sources = world.links.around(info.index, target, End::Target).map(|(_, source)| source);
            for source in sources.filter(|source| !going.contains(source)).collect::<Vec<_>>() {
                unlink(world, info, [source, target], Leaving::First, Column::remove_row);
            }
        }
    }
}

fn set_of(entities: &[EntityIndex]) -> FxHashSet<EntityIndex> {
    entities.iter().copied().collect()
}
