//! Making a scene's entities.
//!
//! A [`SpawnPlan`] has all their values and links, and no hold on the world. Making one may fail; spawning it cannot.

use super::contents::SceneContents;
use super::document::{Document, PathStep, ROOT};
use super::layout::Layout;
use super::links::{LinkValue, SceneLink};
use crate::codec::Encoder;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, DynamicBundle, EntityIndex};
use crate::relation::edit::{adopt_into_scope, attach, place};
use crate::relation::prefab::{NewLink, finish_tree};
use crate::types::{IsA, SceneIndex};
use crate::world::World;
use rustc_hash::FxHashMap;
use std::sync::Arc;

struct NewEntity {
    shape: u32,
    parent: EntityIndex,
    base: Option<EntityIndex>,
    name: Option<Arc<str>>,
}

pub(super) struct SpawnPlan {
    entities: Vec<NewEntity>,
    /// For each shape that is used, a column for each of its slots.
    values: Vec<Option<Vec<Column>>>,
    links: Vec<NewLink>,
}

impl SpawnPlan {
    /// `nodes` have the next handles of the world, in order, and `links` are from those.
    pub fn of<'a>(
        contents: &SceneContents<'a>,
        nodes: impl ExactSizeIterator<Item = usize>,
        links: impl Iterator<Item = SceneLink<'a>>,
        will_live: impl Fn(Entity) -> bool,
    ) -> Result<SpawnPlan, Error> {
        let layout = contents.layout;
        let mut batch = SpawnPlan {
            entities: Vec::with_capacity(nodes.len()),
            values: contents.shapes.iter().map(|_| None).collect(),
            links: Vec::new(),
        };
        let (mut bases, mut room) = (vec![Vec::new(); contents.shapes.len()], Encoder::plain());
        for at in nodes {
            let (node, number) = (&layout.nodes[at], contents.shape_of[at]);
            let shape = &contents.shapes[number];
            let columns = batch.values[number].get_or_insert_with(|| {
                let mut columns: Vec<_> = shape.slots.iter().map(|slot| Column::new(slot.info)).collect();
                columns.iter_mut().for_each(|column| column.reserve(shape.count));
                bases[number] = shape.slots.iter().map(|&slot| contents.base_sample(slot)).collect();
                columns
            });
            for ((&slot, column), base) in shape.slots.iter().zip(columns).zip(&bases[number]) {
                if !base.as_ref().is_some_and(|base| contents.try_push(at, slot, base, &mut room, column)) {
                    contents.push(at, slot, column)?;
                }
            }
            let base =
                layout.base_of(node).map(|base| contents.handle_of(base)).filter(|&base| will_live(base));
            batch.entities.push(NewEntity {
                shape: number as u32,
                parent: contents.handles[node.parent].slot(),
                base: base.map(Entity::slot),
                name: node.step.name().cloned(),
            });
        }
        let mut rooms = FxHashMap::default();
        for link in links.filter(|link| !matches!(link.value, LinkValue::Base)) {
            let SceneLink { relation, ends, .. } = link;
            let room = rooms.entry(relation.index).or_insert_with(|| Column::new(relation));
            let mut value = DynamicBundle::default();
            contents.push_link(&link, room)?;
            value.add_last(room);
            batch.links.push(NewLink { relation, ends, leads_out: layout.world.contains(ends[1]), value });
        }
        Ok(batch)
    }

    /// Spawns them, and tells the observers of them and of `made`, which were spawned just before.
    pub fn spawn(self, world: &mut World, mut made: Vec<EntityIndex>) -> Result<(), Error> {
        let mut recipe_of = |mut columns: Vec<Column>| {
            columns.iter().for_each(|column| world.registry.add(column.info()));
            // A recipe takes the last value first.
            columns.iter_mut().for_each(Column::reverse);
            world.storage.recipe(columns, &[])
        };
        let mut recipes: Vec<_> =
            self.values.into_iter().map(|columns| columns.map(&mut recipe_of)).collect();
        let first = made.len();
        made.extend(self.entities.iter().map(|entity| {
            world.storage.spawn_by(recipes[entity.shape as usize].as_mut().expect("its shape is used")).slot()
        }));
        for (&entity, NewEntity { parent, base, name, .. }) in made[first..].iter().zip(self.entities) {
            place(&mut world.links, &mut world.names, entity, Some(parent), name);
            base.into_iter().for_each(|base| attach(&mut world.links, entity, IsA, base));
        }
        if made.is_empty() { Ok(()) } else { finish_tree(world, &made, self.links).map(drop) }
    }
}

/// What the root keeps for a reload, if anything.
pub(super) fn index_of(layout: &Layout<'_>, handles: &[Entity]) -> Option<SceneIndex> {
    let unnamed: Vec<_> = unnamed_nodes(layout).iter().flatten().map(|&node| handles[node]).collect();
    (!unnamed.is_empty()).then(|| SceneIndex { shape: shape_hash(layout.document), unnamed })
}

/// In the order of the index: the file's own entries, and then the parts, which a prefab in the world may gain or lose.
pub(super) fn unnamed_nodes(layout: &Layout<'_>) -> [Vec<usize>; 2] {
    let entries = layout.document.entries.iter().zip(&layout.node_of).skip(1);
    let own = entries.filter(|(entry, _)| matches!(entry.step, PathStep::Own(_))).map(|(_, &node)| node);
    let parts = (0..layout.nodes.len()).filter(|&node| matches!(layout.nodes[node].step, PathStep::Part(_)));
    [own.collect(), parts.collect()]
}

/// It is saved, so it must be the same on every platform and in every version.
pub(super) fn shape_hash(document: &Document) -> u32 {
    document.entries.iter().fold(0, |hash, entry| {
        let word = (entry.parent as u32) << 1 | u32::from(matches!(entry.step, PathStep::Own(_)));
        (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9).wrapping_add(1)
    })
}

pub(super) fn spawn(world: &mut World, document: &Document) -> Result<Entity, Error> {
    let layout = Layout::of(document, world)?;
    let slots = world.storage.slots();
    slots.check_room(layout.nodes.len());
    let contents =
        SceneContents::of(&layout, (0..layout.nodes.len()).map(|at| slots.upcoming(at)).collect(), None)?;
    let batch =
        SpawnPlan::of(&contents, ROOT + 1..layout.nodes.len(), contents.links(false)?.into_iter(), |_| true)?;
    let mut bundle = index_of(&layout, &contents.handles).map(DynamicBundle::of).unwrap_or_default();
    drop(contents);
    drop(layout);
    world.operation(|world| {
        let root = world.storage.spawn_dynamic(&mut bundle);
        adopt_into_scope(world, root);
        batch.spawn(world, vec![root]).map(|()| world.storage.slots().entity(root))
    })
}
