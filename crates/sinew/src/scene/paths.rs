//! What the paths of a scene lead to: an entity of the scene if there is one, and else one of the world.

use super::document::{Document, PathStep, ROOT, ScenePath, spell};
use super::layout::{Layout, PrefabRef};
use crate::codec::fault::{Fault, fault};
use crate::codec::hash_bytes;
use crate::entity::Entity;
use crate::error::{Error, affixed};
use crate::nearest::nearest;
use crate::raw::EntityIndex;
use crate::world::World;
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

fn in_world(world: &World, from: Option<EntityIndex>, steps: &[PathStep]) -> Option<EntityIndex> {
    steps.iter().try_fold(from, |parent, step| world.names.holder(parent, step.name()?).map(Some))?
}

/// By path, the prefabs that are named in an `is_a`. They are needed to lay the scene out, so they cannot be parts.
pub(super) fn bases(document: &Document, world: &World) -> Result<Vec<Option<PrefabRef>>, Error> {
    let mut bases = vec![None; document.paths.len()];
    for reference in document.entries.iter().filter_map(|entry| entry.base) {
        let at = document.references[reference].path;
        let path = &document.paths[at];
        if bases[at].is_none() {
            let base = path
                .entry
                .map(PrefabRef::Entry)
                .or_else(|| in_world(world, None, &path.steps).map(PrefabRef::World));
            let tree = || document.entries.iter().map(|entry| (entry.parent, &entry.step)).collect();
            let unknown = || document.mistake_in_reference(reference, unknown_path(path, tree(), world));
            bases[at] = Some(base.ok_or_else(unknown)?);
        }
    }
    Ok(bases)
}

/// By path, the entity that it leads to. `handles` has those of the nodes. A path that leads nowhere is a mistake,
/// unless `earlier` has it too: then it once led to an entity, which is dead.
pub(super) fn targets(
    layout: &Layout<'_>,
    handles: &[Entity],
    earlier: Option<&Document>,
) -> Result<Vec<Entity>, Error> {
    let Layout { document, world, nodes, node_of, .. } = layout;
    let index = LazyCell::new(|| {
        let steps = nodes.iter().enumerate().skip(1).map(|(at, node)| ((node.parent, &node.step), at));
        steps.collect::<HashMap<_, _>>()
    });
    let known_before = LazyCell::new(|| {
        earlier.iter().flat_map(|earlier| &earlier.paths).map(|path| &path.text).collect::<HashSet<_>>()
    });
    let handle = |entity| world.storage.slots().entity(entity);
    let in_scene = |steps: &[PathStep]| {
        let mut node = ROOT;
        for (at, step) in steps.iter().enumerate() {
            // A prefab's children include those of its bases.
            let bases = if layout.is_prefab(&nodes[node]) { layout.sources(nodes[node].chain) } else { &[] };
            let entries = bases.iter().filter_map(|&base| match base {
                PrefabRef::Entry(entry) => Some(node_of[entry]),
                PrefabRef::World(_) => None,
            });
            match std::iter::once(node).chain(entries).find_map(|parent| index.get(&(parent, step))) {
                Some(&child) => node = child,
                None => {
                    return bases.iter().find_map(|&base| match base {
                        PrefabRef::World(base) => in_world(world, Some(base), &steps[at..]).map(handle),
                        PrefabRef::Entry(_) => None,
                    });
                }
            }
        }
        Some(handles[node])
    };
    let target = |(at, path): (usize, &ScenePath)| {
        (path.entry.map(|entry| handles[node_of[entry]]))
            .or_else(|| if path.is_outside { None } else { in_scene(&path.steps) })
            .or_else(|| in_world(world, None, &path.steps).map(handle))
            .or_else(|| known_before.contains(&path.text).then(|| dead_target(&path.text)))
            .ok_or_else(|| {
                let reference = document.references.iter().position(|reference| reference.path == at);
                let tree = nodes.iter().map(|node| (node.parent, &node.step)).collect();
                document.mistake_in_reference(reference.unwrap_or(0), unknown_path(path, tree, world))
            })
    };
    document.paths.iter().enumerate().map(target).collect()
}

/// A handle that is never alive, and tells one dead entity from another.
pub(super) fn dead_handle(number: u32) -> Entity {
    Entity::new(u32::MAX, number.saturating_add(1))
}

/// The same for one path in both files of a reload.
fn dead_target(path: &str) -> Entity {
    dead_handle(hash_bytes(path.as_bytes()) as u32 | 1 << 31)
}

/// Says that a path leads nowhere, and which near one does. `tree` has the parent and step of all in the scene.
#[cold]
fn unknown_path(path: &ScenePath, tree: Vec<(usize, &PathStep)>, world: &World) -> Fault {
    let in_scene = |parent: Option<usize>| {
        let children = tree.iter().enumerate().skip(1).filter(|(_, child)| child.0 == parent.unwrap_or(ROOT));
        children.filter_map(|(at, child)| Some((&**child.1.name()?, at))).collect()
    };
    let in_world = |parent| {
        let named =
            world.entities().filter_map(|entity| Some((world.names.get(entity.slot())?, entity.slot())));
        named.filter(|(name, _)| name.parent == parent).map(|(name, entity)| (&*name.text, entity)).collect()
    };
    let near =
        [mend(path, in_scene).filter(|_| !path.is_outside), mend(path, in_world)].into_iter().flatten().min();
    // People often give only the last name of a path.
    let namesake = || {
        let found =
            tree.iter().rposition(|(_, step)| step.name().is_some() && Some(*step) == path.steps.last())?;
        let upwards = std::iter::successors(Some(found), |&at| Some(tree[at].0));
        Some(spell(upwards.take_while(|&at| at != ROOT).map(|at| tree[at].1)))
    };
    let near = near.map(|near| near.1).or_else(namesake).map(|near| format!("{near:?}"));
    fault!(
        "there is no entity {:?} in the scene or the world{}",
        path.text,
        affixed("; did you mean ", near, "?")
    )
}

/// Follows the nearest name at each step, and gives the number of slips with the path taken.
fn mend<'a, Id: Copy>(
    path: &ScenePath,
    children: impl Fn(Option<Id>) -> HashMap<&'a str, Id>,
) -> Option<(usize, String)> {
    // Each step looks at every entity, and comparing two names costs the product of their lengths.
    if path.steps.len() > 16 || path.text.len() > 200 {
        return None;
    }
    let (mut reached, mut slips, mut names) = (None, 0, Vec::new());
    for step in &path.steps {
        let children = children(reached);
        let (distance, name) = match children.get_key_value(&**step.name()?) {
            Some((&name, _)) => (0, name),
            None => nearest(step.name()?, &Vec::from_iter(children.keys().copied()))?,
        };
        (reached, slips) = (Some(children[name]), slips + distance);
        names.push(name);
    }
    Some((slips, names.join(".")))
}
