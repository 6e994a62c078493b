//! Keeps the [watches](super::watch) of joins in step with the world, and runs their observers.

use super::announce::about;
use super::registered::{Notice, Observers, Trigger};
use super::watch::{JoinRow, Watch, Watched};
use crate::entity::Entity;
use crate::raw::{LinkId, TypeInfo};
use crate::relation::{End, Entities};
use crate::world::World;

/// Visits the watches among these observers, or with `None` all of them.
#[inline(never)]
fn each(
    world: &mut World,
    positions: Option<&[u32]>,
    mut visit: impl FnMut(&mut Watched, &Watch, Entities<'_>),
) {
    let entities = Entities::new(&world.storage, &world.links, &world.names);
    let Observers { list, watched, are_rows_in_doubt, .. } = &mut world.observers;
    for (position, watched) in watched {
        if let Trigger::Rows(watch) = &list[*position as usize].trigger
            && positions.is_none_or(|positions| positions.contains(position))
        {
            *are_rows_in_doubt = true;
            visit(watched, watch, entities);
        }
    }
}

#[inline]
pub(super) fn doubt_entity(world: &mut World, positions: &[u32], entity: Entity) {
    if !world.observers.watched.is_empty() {
        each(world, Some(positions), |watched, watch, _| watched.doubt_entity(watch, entity));
    }
}

/// A dying entity may be in a row as a mere target, with none of a watch's types. Its links with survivors are told
/// of as they are broken.
#[inline]
pub(super) fn doubt_dying(world: &mut World, entity: Entity) {
    if !world.observers.watched.is_empty() {
        each(world, None, |watched, watch, _| watched.doubt_entity(watch, entity));
    }
}

/// Its links were made without a word.
#[inline]
pub(super) fn doubt_newborn(world: &mut World, positions: &[u32], entity: Entity) {
    if !world.observers.watched.is_empty() {
        each(world, Some(positions), |watched, watch, world| {
            watched.doubt_entity(watch, entity);
            for relation in world.links.iter() {
                for (link, _) in relation.around(entity.slot(), End::Source) {
                    watched.doubt_link(watch, world, relation.info(), relation.ends(link));
                }
            }
        });
    }
}

#[inline]
pub(super) fn doubt_link(world: &mut World, positions: &[u32], relation: &TypeInfo, link: LinkId) {
    if !world.observers.watched.is_empty() {
        each(world, Some(positions), |watched, watch, world| {
            let ends = world.links.get(relation.index).expect("the link's relation").ends(link);
            watched.doubt_link(watch, world, relation, ends);
        });
    }
}

/// Finds every watch's rows anew, and tells nobody.
#[cold]
pub(super) fn find_anew(world: &mut World) {
    each(world, None, |watched, watch, world| *watched = Watched::new(watch, world));
    world.observers.are_rows_stale = false;
}

/// Tells each watch's observer of the rows that have come or gone.
#[inline(never)]
pub(super) fn settle(world: &mut World) {
    if world.observers.are_rows_stale {
        find_anew(world);
    }
    let mut news = Vec::new();
    each(world, None, |watched, watch, world| news.push(watched.settle(watch, world)));
    world.observers.are_rows_in_doubt = false;
    for (at, rows) in news.into_iter().enumerate() {
        tell(world, world.observers.watched[at].0, &rows);
    }
}

pub(super) fn tell(world: &mut World, position: u32, rows: &[JoinRow]) {
    world.offer(&[position], |_, _, listener| {
        rows.iter().for_each(|row| listener.tell(&Notice { row, ..about(Entity::PLACEHOLDER) }));
    });
}
