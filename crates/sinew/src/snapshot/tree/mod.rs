//! Putting one tree back from a snapshot, while the rest of the world goes on.
//!
//! The world has moved on around the tree: slots and names may be taken, and an old link may now close a cycle. An edit
//! that failed halfway would leave neither state. So the [`Tree`] is read out and checked against the world as it will
//! be, and only then is anything changed.

mod check;

use super::Snapshot;
use super::entity::{Components, HoldsEntities};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, DynamicBundle, EntityIndex, TypeInfo};
use crate::relation::{End, Leaving, LinksView, move_link, relate_to_value, unlink};
use crate::types::ChildOf;
use crate::world::{World, despawn};
use rustc_hash::FxHashSet;

/// A tree in a snapshot, and who has to make way for it.
struct Tree<'a> {
    snapshot: &'a Snapshot,
    /// Breadth first.
    members: Vec<Entity>,
    is_member: FxHashSet<Entity>,
    /// The children that are newer than the snapshot, and whatever goes with them.
    to_despawn: Vec<Entity>,
    is_going: FxHashSet<Entity>,
}

/// The relation, the source and target, and a clone of the value.
type KeptLink = (&'static TypeInfo, [Entity; 2], DynamicBundle);

pub(super) fn restore(world: &mut World, root: Entity, snapshot: &Snapshot) -> Result<(), Error> {
    let tree = Tree::read(world, root, snapshot)?;
    tree.check(world)?;
    let components = tree.members.iter().map(|&member| snapshot.clone_components(member));
    let mut components = components.collect::<Result<Vec<Components>, _>>()?;
    let mut links = tree.clone_links(world)?;
    let types = components.iter().flat_map(|components| components.0.types());
    world.registry.try_add_all(types.chain(links.iter().map(|link| link.0)))?;
    components.iter_mut().zip(&tree.members).for_each(|(components, &it)| components.add_required(world, it));
    world.operation(|world| {
        tree.members.iter().for_each(|&member| tree.cut_loose(world, member));
        despawn::together(world, tree.to_despawn.iter().map(|entity| entity.slot()).collect())?;
        components.iter_mut().zip(&tree.members).for_each(|(components, &it)| components.put_on(world, it));
        tree.link(world, &mut links)?;
        let mut named = tree.members.iter().filter_map(|&member| Some((member, snapshot.name(member)?)));
        named.try_for_each(|(member, name)| world.set_name(member, name))
    })
}

/// Whom a living entity links to, or is linked from.
fn others(world: &World, relation: &TypeInfo, entity: Entity, end: End) -> impl Iterator<Item = Entity> {
    world
        .links
        .around(relation.index, entity.slot(), end)
        .map(|(_, other)| world.storage.slots().entity(other))
}

/// The ends at which a stored link is an entity's own. A symmetric link belongs to both.
fn owned_ends(relation: &TypeInfo) -> &'static [End] {
    if relation.options.symmetric { &[End::Source, End::Target] } else { &[End::Source] }
}

impl<'a> Tree<'a> {
    fn read(world: &World, root: Entity, snapshot: &'a Snapshot) -> Result<Tree<'a>, Error> {
        if !snapshot.contains(root) {
            return Err(Error::NotInSnapshot(root));
        }
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            members.extend(snapshot.sources::<ChildOf>(parent));
            next += 1;
        }
        let is_member = members.iter().copied().collect();
        let mut tree =
            Tree { snapshot, members, is_member, to_despawn: Vec::new(), is_going: FxHashSet::default() };
        tree.find_newcomers(world);
        Ok(tree)
    }

    fn saved_links(&self, relation: &TypeInfo) -> Option<LinksView<'a>> {
        relation.find_in(&self.snapshot.0.links, |links| links.info).map(|links| links.view())
    }

    /// The handle of an entity of the snapshot, if it will be alive.
    fn survivor(&self, world: &World, index: EntityIndex) -> Option<Entity> {
        let entity = self.snapshot.0.storage.view().handle(index);
        (self.is_member.contains(&entity) || world.contains(entity) && !self.is_going.contains(&entity))
            .then_some(entity)
    }

    /// The other ends of the links that a member will be stored as this end of.
    fn partners(&self, world: &World, relation: &TypeInfo, member: Entity, end: End) -> Vec<Entity> {
        let saved = self.saved_links(relation).into_iter().flat_map(|links| links.list(member.slot(), end));
        saved.filter_map(|(_, other)| self.survivor(world, other)).collect()
    }

    /// Whom a member will link to.
    fn targets(&self, world: &World, relation: &TypeInfo, member: Entity) -> Vec<Entity> {
        self.partners(world, relation, member, End::Source)
    }

    fn clone_links(&self, world: &World) -> Result<Vec<KeptLink>, Error> {
        let mut cloned = Vec::new();
        for links in self.snapshot.0.links.iter().map(|links| links.view()) {
            for &end in owned_ends(links.info) {
                for &member in &self.members {
                    for (other, value) in links.values(member.slot(), end) {
                        let ends = match (end, self.survivor(world, other)) {
                            (End::Source, Some(target)) => [member, target],
                            (End::Target, Some(source)) if !self.is_member.contains(&source) => {
                                [source, member]
                            }
                            _ => continue,
                        };
                        cloned.push((links.info, ends, DynamicBundle::of_clones([value])?));
                    }
                }
            }
        }
        Ok(cloned)
    }

    /// Takes away a member's name, and its links from the first that is not as it will be.
    fn cut_loose(&self, world: &mut World, member: Entity) {
        if !world.contains(member) {
            return;
        }
        world.remove_name(member);
        for relation in world.links.types().to_vec() {
            for &end in owned_ends(relation) {
                let held = world.links.list(relation.index, member.slot(), end);
                let held: Vec<_> = held.map(|(_, other)| world.storage.slots().entity(other)).collect();
                let wanted = self.partners(world, relation, member, end);
                let alike = held.iter().zip(&wanted).take_while(|(held, wanted)| held == wanted).count();
                for other in &held[alike..] {
                    unlink(world, relation, [member.slot(), other.slot()], Leaving::Both, Column::remove_row);
                }
            }
        }
    }

    /// Makes the links, and gives them their old places among their targets'.
    fn link(&self, world: &mut World, links: &mut [KeptLink]) -> Result<(), Error> {
        for links in links.chunk_by_mut(|left, right| left.0 == right.0) {
            let relation = links[0].0;
            let mut targets = Vec::new();
            for (_, ends @ [source, target], value) in
                links.iter_mut().map(|link| (link.0, link.1, &mut link.2))
            {
                // An outside target may have very many sources, so it is left alone unless it gains one.
                let is_new =
                    world.links.find(relation.index, world.storage.slots(), source, target).is_none();
                targets.extend((is_new || self.is_member.contains(&target)).then_some(target));
                relate_to_value(world, relation, ends, &mut |values| value.move_into(values))?;
            }
            targets.retain(|_| !relation.options.symmetric);
            targets.sort_unstable();
            targets.dedup();
            targets.into_iter().for_each(|target| self.reorder(world, relation, target));
        }
        Ok(())
    }

    /// Puts each member's link before the one that used to follow it.
    fn reorder(&self, world: &mut World, relation: &'static TypeInfo, target: Entity) {
        let saved =
            self.saved_links(relation).into_iter().flat_map(|links| links.list(target.slot(), End::Target));
        let sources: Vec<_> = saved.filter_map(|(_, source)| self.survivor(world, source)).collect();
        let mut next = None;
        for source in sources.into_iter().rev() {
            if let Some(link) = world.links.find(relation.index, world.storage.slots(), source, target) {
                if self.is_member.contains(&source) {
                    move_link(world, relation, link, next);
                }
                next = Some(link);
            }
        }
    }
}
