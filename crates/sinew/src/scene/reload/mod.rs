//! Bringing a scene that is in play up to date with its file.
//!
//! The game has changed the entities since they were spawned, and a designer has changed the file. Both changes should
//! survive. So both versions of the file are worked out in full, with the handles of the living entities, and only what
//! differs between them is carried over. All of that is listed before any of it is done.

mod carry;
mod components;
mod links;
mod matching;

use super::contents::SceneContents;
use super::document::Document;
use super::layout::Layout;
use super::spawn::{SpawnPlan, index_of};
use crate::entity::Entity;
use crate::error::Error;
use crate::types::{ChildOf, SceneIndex};
use crate::world::{World, despawn};
use components::EntityEdit;
use links::LinkChanges;
use matching::{Matching, Move};

struct ReloadPlan {
    links: LinkChanges,
    batch: SpawnPlan,
    edits: Vec<EntityEdit>,
    moves: Vec<Move>,
    index: Option<SceneIndex>,
    gone: Vec<Entity>,
}

pub(super) fn reload(world: &mut World, root: Entity, old: &Document, new: &Document) -> Result<(), Error> {
    world.living(root)?;
    let ReloadPlan { mut links, batch, edits, moves, index, gone } = changes(world, root, old, new)?;
    world.operation(|world| {
        // Links go before others come, so that there is no cycle on the way. Entities go last, since the handles of
        // the new ones were worked out with these alive.
        links.remove(world);
        batch.spawn(world, Vec::new())?;
        links.add(world)?;
        edits.into_iter().for_each(|edit| edit.apply(world));
        for Move { child, parent, before } in moves {
            match before {
                Some(sibling) => world.reorder_before::<ChildOf>(child, parent, sibling)?,
                None => world.reorder::<ChildOf>(child, parent, usize::MAX)?,
            }
        }
        index.into_iter().try_for_each(|index| world.insert(root, index))?;
        despawn::together(world, gone.into_iter().map(Entity::slot).collect())
    })
}

fn changes(world: &World, root: Entity, old: &Document, new: &Document) -> Result<ReloadPlan, Error> {
    let layouts = [Layout::of(old, world)?, Layout::of(new, world)?];
    let matching = Matching::of(&layouts, root)?;
    let contents = |at: usize| SceneContents::of(&layouts[at], matching.handles[at].clone(), Some(old));
    let contents = [contents(0)?, contents(1)?];
    let gone = matching.gone(world);

    let (links, links_of_new) = LinkChanges::of(&contents, &matching, &gone)?;
    let will_live = |entity| matching.will_live(world, entity);
    let batch =
        SpawnPlan::of(&contents[1], matching.new_nodes.iter().copied(), links_of_new.into_iter(), will_live)?;
    let edits = components::edits(&contents, &matching)?;
    let [before, after] = [0, 1].map(|at| index_of(&layouts[at], &matching.handles[at]));
    let index = after.filter(|after| before.as_ref() != Some(after));
    Ok(ReloadPlan { links, batch, edits, moves: matching.moves(&layouts[1]), index, gone })
}
