//! Making and breaking links, with the checks, names and observers that go with that.
//!
//! A link does more than join two entities: it may replace another, move a name to a new parent, or set off
//! observers. So everything that can fail is checked first, and the rest is done in the order that observers are
//! promised.

use super::cycle::would_close_cycle;
use super::{End, LinkStore, Links, Name, Names};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, EntityIndex, LinkId, Relation, TypeInfo};
use crate::types::ChildOf;
use crate::world::World;
use std::sync::Arc;

pub(crate) fn links_of<'w>(world: &'w mut World, info: &'static TypeInfo) -> &'w mut Links {
    world.registry.add(info);
    world.links.of(info)
}

#[inline(never)]
pub(super) fn relate<R: Relation>(
    world: &mut World,
    source: Entity,
    relation: R,
    target: Entity,
) -> Result<(), Error> {
    let (from, to) = (world.living(source)?, world.living(target)?);
    // This is the one way in which a relation's first link can fail, and a failure must not register it.
    if from == to && R::info().options.acyclic {
        return Err(Error::Cycle { relation: R::info().name, source, target });
    }
    let links = links_of(world, R::info());
    if let Some(link) = links.find(from, to) {
        drop(std::mem::replace(links.values.get_mut(link.index()), relation));
        return Ok(());
    }
    let mut relation = Some(relation);
    link(world, R::info(), source, target, &mut |values| values.push(relation.take().expect("one link")))
}

/// Makes a link that does not exist yet between living entities. `push` supplies its value.
pub(crate) fn link(
    world: &mut World,
    info: &'static TypeInfo,
    source: Entity,
    target: Entity,
    push: &mut dyn FnMut(&mut Column),
) -> Result<(), Error> {
    let (from, to) = (source.slot(), target.slot());
    let links = world.links.of(info);
    if info.options.acyclic && would_close_cycle(links, from, to) {
        return Err(Error::Cycle { relation: info.name, source, target });
    }
    let previous = links.first_target(from);
    // In a symmetric relation the target becomes a source too.
    let other_previous = (info.options.symmetric && from != to).then(|| links.first_target(to));
    let is_parent = info == ChildOf::info();
    if is_parent {
        world.directory().check_name_fits(source, Some(to))?;
    }
    let is_observed = world.observers.concern(info);
    let gained: &[_] = if previous.is_none() { &[info] } else { &[] };
    let other_gains = is_observed && other_previous == Some(None);
    world.operation(|world| {
        if is_observed {
            world.announce_coming(source, gained, &[]);
        }
        if other_gains {
            world.announce_coming(target, &[info], &[]);
        }
        if info.options.exclusive {
            for (staying, previous) in [(from, previous), (to, other_previous.flatten())] {
                if let Some(previous) = previous {
                    unlink(world, info, [staying, previous], Leaving::Second, Column::remove_row);
                }
            }
        }
        let links = world.links.of(info);
        let link = LinkId::new(links.len());
        push(&mut links.values);
        links.attach(from, to);
        if is_parent {
            world.names.reparent(from, Some(to));
        }
        if is_observed {
            world.announce_link(source, info, link, true, gained);
        }
        if other_gains {
            world.announce_done(target, &[info], &[], None);
        }
        Ok(())
    })
}

/// Which ends of a broken link are left without it. One that is not gets another link at once, or is being
/// despawned, so filters do not see it come or go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leaving {
    Both,
    First,
    Second,
}

/// Breaks the link from the first of `ends` to the second, between its observers. `take` swap-removes its value.
pub(crate) fn unlink<T>(
    world: &mut World,
    info: &'static TypeInfo,
    ends: [EntityIndex; 2],
    leaving: Leaving,
    take: fn(&mut Column, usize) -> T,
) -> Option<T> {
    let links = world.links.get(info.index)?;
    let link = links.find(ends[0], ends[1])?;
    let [source, target] = ends.map(|end| world.storage.slots().entity(end));
    let is_observed = world.observers.concern(info);
    let is_only_link = |end| is_observed && links.around(end, End::Source).nth(1).is_none();
    let lost: &[_] = if leaving != Leaving::Second && is_only_link(ends[0]) { &[info] } else { &[] };
    let other_loses =
        info.options.symmetric && leaving != Leaving::First && source != target && is_only_link(ends[1]);
    if is_observed {
        world.announce_link(source, info, link, false, lost);
    }
    if other_loses {
        world.announce_coming(target, &[], &[info]);
    }
    if leaving != Leaving::Second && info == ChildOf::info() {
        world.names.reparent(ends[0], None);
    }
    let links = world.links.of(info);
    links.detach(link);
    let value = take(&mut links.values, link.index());
    if is_observed {
        world.announce_done(source, &[], lost, None);
    }
    if other_loses {
        world.announce_done(target, &[], &[info], None);
    }
    Some(value)
}

/// The link that is to be moved in its target's list.
pub(super) fn movable_link<R: Relation>(
    world: &World,
    source: Entity,
    target: Entity,
) -> Result<LinkId, Error> {
    world.living(source).and(world.living(target))?;
    if R::info().options.symmetric {
        return Err(Error::SymmetricOrder { relation: R::info().name });
    }
    let link = world.links.find(R::type_index(), world.storage.slots(), source, target);
    link.ok_or(Error::NotRelated { relation: R::info().name, source, target })
}

/// Links a new entity by a built-in relation, with no checks and no observers.
#[inline(always)]
pub(crate) fn attach<R: Relation>(
    store: &mut LinkStore,
    source: EntityIndex,
    relation: R,
    target: EntityIndex,
) {
    let links = match store.get_mut(R::type_index()) {
        Some(links) => links,
        None => store.of(R::info()),
    };
    links.values.push(relation);
    links.attach(source, target);
}

/// Gives a new entity its parent and its name, with no checks and no observers.
#[inline(always)]
pub(crate) fn place(
    links: &mut LinkStore,
    names: &mut Names,
    entity: EntityIndex,
    parent: Option<EntityIndex>,
    name: Option<Arc<str>>,
) {
    if let Some(parent) = parent {
        attach(links, entity, ChildOf, parent);
    }
    if let Some(text) = name {
        names.set(entity, Name { parent, text });
    }
}

/// Makes a new, nameless root a child of the scope, if there is one and it is still alive.
pub(crate) fn adopt_into_scope(world: &mut World, entity: EntityIndex) {
    let parent = world.scopes.parent().and_then(|scope| world.storage.slots().index_of(scope));
    // After a restore, the scope's handle can be issued again, and to this very entity.
    place(&mut world.links, &mut world.names, entity, parent.filter(|&parent| parent != entity), None);
}

/// [`relate`] for a relation that is known only at run time. `push` appends the link's value to a column.
pub(crate) fn relate_to_value(
    world: &mut World,
    info: &'static TypeInfo,
    [source, target]: [Entity; 2],
    push: &mut dyn FnMut(&mut Column),
) -> Result<(), Error> {
    let links = links_of(world, info);
    let Some(existing) = links.find(source.slot(), target.slot()) else {
        return link(world, info, source, target, push);
    };
    // The new value takes the old one's row.
    push(&mut links.values);
    links.values.remove_row(existing.index());
    Ok(())
}

/// Moves a link to just before `next` among its target's, or to the end.
pub(crate) fn move_link(world: &mut World, info: &'static TypeInfo, link: LinkId, next: Option<LinkId>) {
    world.links.of(info).reorder(link, next);
}
