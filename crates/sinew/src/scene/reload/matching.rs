//! Which entity each node of the old and the new scene is.
//!
//! Nodes of the two scenes are the same if their paths are. A node with a name is the entity with that name. One
//! without is found in the root's index, since the game may have despawned its siblings. Where there is no index for the
//! old scene, as when that was exported, its position must do.

use crate::codec::fault::fault;
use crate::entity::Entity;
use crate::error::Error;
use crate::scene::document::ROOT;
use crate::scene::layout::Layout;
use crate::scene::paths::dead_handle;
use crate::scene::spawn::{shape_hash, unnamed_nodes};
use crate::types::{ChildOf, SceneIndex};
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, HashMap};

pub(super) struct Matching {
    /// By node, for the old scene and the new. Those that the game has done away with have handles that never live.
    pub handles: [Vec<Entity>; 2],
    /// For each node of the new scene, the same in the old.
    pub old_of: Vec<Option<usize>>,
    /// The nodes that are to be spawned, and their handles.
    pub new_nodes: Vec<usize>,
    new_handles: FxHashSet<Entity>,
}

/// Puts a child before a sibling, or last.
pub(super) struct Move {
    pub child: Entity,
    pub parent: Entity,
    pub before: Option<Entity>,
}

fn living_entities(layout: &Layout<'_>, root: Entity) -> Vec<Entity> {
    let world = layout.world;
    let index = world.get::<SceneIndex>(root).filter(|index| index.shape == shape_hash(layout.document));
    let (listed, [own, parts]) = (index.map_or(&[][..], |index| &index.unnamed[..]), unnamed_nodes(layout));
    // If a prefab in the world has gained or lost parts, the index still holds for the file's own entries.
    let parts = if listed.len() == own.len() + parts.len() { parts } else { Vec::new() };
    let indexed: FxHashMap<_, _> = own.into_iter().chain(parts).zip(listed.iter().copied()).collect();
    let is_indexed: FxHashSet<_> = indexed.values().copied().collect();
    let mut unclaimed = FxHashMap::default();
    let mut claimed = FxHashSet::default();
    let mut handles = vec![root];
    for (at, node) in layout.nodes.iter().enumerate().skip(1) {
        let parent = handles[node.parent];
        let found = match (node.step.name(), indexed.get(&at)) {
            (Some(name), _) => world.lookup_in(parent, name),
            (None, Some(&child)) => {
                Some(child).filter(|&child| world.target::<ChildOf>(child) == Some(parent))
            }
            (None, None) => {
                let children = unclaimed.entry(parent).or_insert_with(|| world.sources::<ChildOf>(parent));
                children.find(|&child| world.name(child).is_none() && !is_indexed.contains(&child))
            }
        };
        handles.push(found.filter(|&found| claimed.insert(found)).unwrap_or(dead_handle(at as u32)));
    }
    handles
}

impl Matching {
    pub fn of([old, new]: &[Layout<'_>; 2], root: Entity) -> Result<Matching, Error> {
        let world = old.world;
        let old_nodes = old.nodes.iter().enumerate().skip(1);
        let old_nodes: HashMap<_, _> = old_nodes.map(|(at, node)| ((node.parent, &node.step), at)).collect();
        world.storage.slots().check_room(new.nodes.len());
        let mut this = Matching {
            handles: [living_entities(old, root), vec![root]],
            old_of: vec![Some(ROOT)],
            new_nodes: Vec::new(),
            new_handles: FxHashSet::default(),
        };
        for (at, node) in new.nodes.iter().enumerate().skip(1) {
            let parent = this.handles[1][node.parent];
            let same =
                this.old_of[node.parent].and_then(|parent| old_nodes.get(&(parent, &node.step)).copied());
            let handle = if let Some(same) = same {
                this.handles[0][same]
            } else if !this.will_live(world, parent) {
                dead_handle((old.nodes.len() + at) as u32)
            } else if let Some(holder) = node.step.name().and_then(|name| world.lookup_in(parent, name)) {
                let fault =
                    fault!("the game has given the name {:?} to entity {holder}", node.step.to_string());
                return Err(new.document.mistake_in_entry(new.entry_around(at), fault));
            } else {
                let handle = world.storage.slots().upcoming(this.new_nodes.len());
                this.new_nodes.push(at);
                this.new_handles.insert(handle);
                handle
            };
            this.old_of.push(same);
            this.handles[1].push(handle);
        }
        Ok(this)
    }

    pub fn is_new(&self, entity: Entity) -> bool {
        self.new_handles.contains(&entity)
    }

    pub fn will_live(&self, world: &World, entity: Entity) -> bool {
        world.contains(entity) || self.is_new(entity)
    }

    /// The living entities that the new scene lacks.
    pub fn gone(&self, world: &World) -> Vec<Entity> {
        let kept: FxHashSet<_> = self.handles[1].iter().collect();
        self.handles[0].iter().filter(|&&old| !kept.contains(&old) && world.contains(old)).copied().collect()
    }

    /// What puts new children in their places, and old ones in the file's order if that has changed.
    pub fn moves(&self, new: &Layout<'_>) -> Vec<Move> {
        let (world, handles) = (new.world, &self.handles[1]);
        let mut families: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (at, node) in new.nodes.iter().enumerate().skip(1) {
            if world.contains(handles[node.parent]) && self.will_live(world, handles[at]) {
                families.entry(node.parent).or_default().push(at);
            }
        }
        let mut moves = Vec::new();
        for (parent, children) in families {
            let parent = handles[parent];
            let kept = || children.iter().filter(|&&child| self.old_of[child].is_some());
            if !kept().map(|&child| self.old_of[child]).is_sorted() {
                // The scene's children swap places, and the game's own stay where they are.
                let of_scene: FxHashSet<_> = kept().map(|&child| handles[child]).collect();
                let mut wanted = kept().map(|&child| handles[child]);
                moves.extend(world.sources::<ChildOf>(parent).filter_map(|child| {
                    let child = if of_scene.contains(&child) { wanted.next()? } else { child };
                    Some(Move { child, parent, before: None })
                }));
            } else if kept().count() == children.len() {
                continue;
            }
            let mut before = None;
            for child in children.iter().rev().map(|&child| handles[child]) {
                moves.extend(self.is_new(child).then_some(Move { child, parent, before }));
                before = Some(child);
            }
        }
        moves
    }
}
