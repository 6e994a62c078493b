//! Whether a tree can be put back.
//!
//! Each check is of the world as it will be: members have the links of the snapshot, and everyone else keeps theirs.

use super::{Tree, others};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Policy, Relation, TypeInfo};
use crate::relation::End;
use crate::types::ChildOf;
use crate::world::World;
use rustc_hash::FxHashMap;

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

    /// A search in depth from the members, since a new cycle must pass through one.
    fn check_cycles(&self, world: &World, relation: &'static TypeInfo) -> Result<(), Error> {
        let targets = |source: Entity| match self.is_member.contains(&source) {
            true => self.targets(world, relation, source),
            false => others(world, relation, source, End::Source)
                .filter(|it| !self.is_going.contains(it))
                .collect(),
        };
        let mut is_on_path = FxHashMap::default();
        for &start in &self.members {
            if is_on_path.contains_key(&start) {
                continue;
            }
            is_on_path.insert(start, true);
            let mut path = vec![(start, targets(start))];
            while let Some((source, rest)) = path.last_mut() {
                let source = *source;
                let Some(target) = rest.pop() else {
                    is_on_path.insert(source, false);
                    path.pop();
                    continue;
                };
                match is_on_path.get(&target) {
                    Some(true) => return Err(Error::Cycle { relation: relation.name, source, target }),
                    Some(false) => {}
                    None => {
                        is_on_path.insert(target, true);
                        path.push((target, targets(target)));
                    }
                }
            }
        }
        Ok(())
    }
}
