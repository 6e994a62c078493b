//! Whether a tree can be put back.
//!
//! Each check is of the world as it will be: members have the links of the snapshot, and everyone else keeps theirs.

use super::{Tree, others};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Policy, Relation, TypeInfo};
use crate::relation::End;
use crate::relation::prefab::find_cycle;
use crate::types::ChildOf;
use crate::world::World;

fn relations_that(world: &World, policy: Policy) -> impl Iterator<Item = &'static TypeInfo> {
    world.links.types().iter().copied().filter(move |info| info.options.on_target_despawn == policy)
}

impl Tree<'_> {
    /// Lists who is to be despawned. No member goes with them, since its links to them are broken first.
    pub(super) fn find_newcomers(&mut self, world: &World) {
        let living = self.members.iter().filter(|&&member| world.contains(member));
        let children = living.flat_map(|&member| others(world, ChildOf::info(), member, End::Target));
        self.to_despawn = children.filter(|&child| !self.snapshot.contains(child)).collect();
        self.is_going = self.to_despawn.iter().copied().collect();
        let mut next = 0;
        while let Some(&target) = self.to_despawn.get(next) {
            for relation in relations_that(world, Policy::DespawnSource) {
                let sources = others(world, relation, target, End::Target);
                self.to_despawn
                    .extend(sources.filter(|it| !self.is_member.contains(it) && self.is_going.insert(*it)));
            }
            next += 1;
        }
    }

    /// Whether a living entity stays as it is.
    fn is_outsider(&self, entity: Entity) -> bool {
        !self.is_member.contains(&entity) && !self.is_going.contains(&entity)
    }

    pub(super) fn check(&self, world: &World) -> Result<(), Error> {
        for &member in &self.members {
            self.check_slot(world, member)?;
            self.check_name(world, member)?;
        }
        for relation in relations_that(world, Policy::Refuse) {
            for &target in &self.to_despawn {
                if let Some(source) =
                    others(world, relation, target, End::Target).find(|&it| self.is_outsider(it))
                {
                    return Err(Error::TargetInUse { relation: relation.name, source, target });
                }
            }
        }
        let mut acyclic =
            self.snapshot.0.links.iter().map(|links| links.info).filter(|info| info.options.acyclic);
        acyclic.try_for_each(|relation| self.check_cycles(world, relation))
    }

    fn check_slot(&self, world: &World, entity: Entity) -> Result<(), Error> {
        match world.storage.slots().check_free(entity.slot()) {
            Err(Some(holder)) if holder == entity => Ok(()),
            // After its last generation, a slot is retired and not freed.
            Err(Some(holder)) if self.is_going.contains(&holder) && holder.generation() < u32::MAX => Ok(()),
            free => free.map_err(|holder| Error::SlotTaken { entity, holder }),
        }
    }

    fn check_name(&self, world: &World, entity: Entity) -> Result<(), Error> {
        let Some(name) = self.snapshot.name(entity) else { return Ok(()) };
        let parent = self.targets(world, ChildOf::info(), entity).pop();
        if parent.is_some_and(|parent| !world.contains(parent)) {
            return Ok(());
        }
        let holder =
            world.names.holder(parent.map(Entity::slot), name).map(|it| world.storage.slots().entity(it));
        match holder.filter(|&holder| self.is_outsider(holder)) {
            Some(holder) => Err(Error::DuplicateName { name: name.to_owned(), entity, holder }),
            None => Ok(()),
        }
    }

    /// A new cycle must pass through a member.
    fn check_cycles(&self, world: &World, relation: &'static TypeInfo) -> Result<(), Error> {
        let links_of = |&member: &Entity| {
            self.targets(world, relation, member).into_iter().map(move |target| [member, target])
        };
        let links: Vec<_> = self.members.iter().flat_map(links_of).collect();
        let staying = |_, source: Entity| match self.is_member.contains(&source) {
            true => Vec::new(),
            false => others(world, relation, source, End::Source)
                .filter(|it| !self.is_going.contains(it))
                .collect(),
        };
        match find_cycle(links.iter().map(|&ends| (relation, ends)), staying).map(|at| links[at]) {
            Some([source, target]) => Err(Error::Cycle { relation: relation.name, source, target }),
            None => Ok(()),
        }
    }
}
