//! The model: a world as plain maps, with no thought for speed.

use super::op::Sight;
use super::types::{Kind, Link};
use sinew::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// Why an operation fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Dead,
    Cycle,
    NotRelated,
    InUse,
    NameTaken,
}

pub type Values = [Option<i32>; Kind::ALL.len()];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thing {
    pub values: Values,
    pub name: Option<&'static str>,
}

impl Thing {
    pub fn get(&self, kind: Kind) -> Option<i32> {
        self.values[kind as usize]
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.get(kind).is_some()
    }

    pub fn is_visible(&self) -> bool {
        !self.has(Kind::Disabled) && !self.has(Kind::Prefab)
    }
}

/// One entity of an instance: its prefab, and its parent's position among the parts.
pub type Part = (Entity, Option<usize>);

#[derive(Clone, Default)]
pub struct Model {
    pub things: BTreeMap<Entity, Thing>,
    /// Every handle of this timeline, oldest first.
    pub issued: Vec<Entity>,
    pub dead: BTreeSet<Entity>,
    pub targets: BTreeMap<(Link, Entity), Vec<(Entity, i32)>>,
    pub sources: BTreeMap<(Link, Entity), Vec<Entity>>,
    /// By reader: who has yet to be seen as added or changed.
    pub unseen: BTreeMap<(&'static str, Kind, Sight), BTreeSet<Entity>>,
    pub removals: BTreeMap<(&'static str, Kind), Vec<Entity>>,
    pub events: Vec<i32>,
    pub score: Option<i32>,
}

impl Model {
    pub fn thing(&self, entity: Entity) -> Result<&Thing, Fault> {
        self.things.get(&entity).ok_or(Fault::Dead)
    }

    /// Those whom a query sees and who pass the test, in entity order.
    pub fn visible(&self, test: impl Fn(Entity, &Thing) -> bool) -> Vec<Entity> {
        let matching =
            self.things.iter().filter(|(entity, thing)| thing.is_visible() && test(**entity, thing));
        matching.map(|(&entity, _)| entity).collect()
    }

    pub fn targets(&self, link: Link, source: Entity) -> &[(Entity, i32)] {
        self.targets.get(&(link, source)).map_or(&[], Vec::as_slice)
    }

    pub fn sources(&self, link: Link, target: Entity) -> &[Entity] {
        self.sources.get(&(link, target)).map_or(&[], Vec::as_slice)
    }

    pub fn is_linked(&self, source: Entity, link: Link, target: Entity) -> bool {
        self.targets(link, source).iter().any(|other| other.0 == target)
    }

    /// The entity, its target, that one's and so on.
    pub fn chain(&self, link: Link, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), move |&entity| Some(self.targets(link, entity).first()?.0))
    }

    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.chain(Link::ChildOf, entity).nth(1)
    }

    /// The entity and its descendants, depth first.
    pub fn tree(&self, root: Entity) -> Vec<Entity> {
        let below = self.sources(Link::ChildOf, root).iter().flat_map(|&child| self.tree(child));
        [root].into_iter().chain(below).collect()
    }

    pub fn birth(&mut self, entity: Entity, values: Values) {
        assert!(!self.dead.contains(&entity), "{entity} was issued again");
        assert!(self.things.insert(entity, Thing::default()).is_none(), "{entity} is alive already");
        self.issued.push(entity);
        self.assign(entity, values);
    }

    /// Sets each of these values and removes the others.
    pub fn assign(&mut self, entity: Entity, values: Values) {
        for kind in Kind::ALL {
            match values[kind as usize] {
                Some(number) => self.set(entity, kind, number),
                None => _ = self.unset(entity, kind),
            }
        }
    }

    pub fn set(&mut self, entity: Entity, kind: Kind, number: i32) {
        let old = self.things.get_mut(&entity).unwrap().values[kind as usize].replace(kind.stored(number));
        for (&(_, tracked, sight), unseen) in &mut self.unseen {
            if tracked == kind && (sight == Sight::Changed || old.is_none()) {
                unseen.insert(entity);
            }
        }
    }

    pub fn unset(&mut self, entity: Entity, kind: Kind) -> Option<i32> {
        let old = self.things.get_mut(&entity)?.values[kind as usize].take()?;
        self.unseen.iter_mut().filter(|(key, _)| key.1 == kind).for_each(|(_, set)| _ = set.remove(&entity));
        self.removals.iter_mut().filter(|(key, _)| key.1 == kind).for_each(|(_, list)| list.push(entity));
        Some(old)
    }

    pub fn attach(&mut self, source: Entity, link: Link, number: i32, target: Entity) {
        self.targets.entry((link, source)).or_default().push((target, link.stored(number)));
        self.sources.entry((link, target)).or_default().push(source);
    }

    pub fn detach(&mut self, source: Entity, link: Link, target: Entity) {
        self.targets.entry((link, source)).or_default().retain(|other| other.0 != target);
        self.sources.entry((link, target)).or_default().retain(|&other| other != source);
    }

    pub fn reaches(&self, from: Entity, link: Link, to: Entity) -> bool {
        from == to || self.targets(link, from).iter().any(|next| self.reaches(next.0, link, to))
    }

    pub fn check_name(
        &self,
        entity: Entity,
        name: Option<&str>,
        parent: Option<Entity>,
    ) -> Result<(), Fault> {
        let is_holder = |(&other, thing): (&Entity, &Thing)| {
            thing.name == name && other != entity && self.parent(other) == parent
        };
        if name.is_some() && self.things.iter().any(is_holder) { Err(Fault::NameTaken) } else { Ok(()) }
    }

    pub fn despawn(&mut self, mut open: Vec<Entity>) -> Result<(), Fault> {
        let mut doomed = BTreeSet::new();
        while let Some(entity) = open.pop() {
            if doomed.insert(entity) {
                open.extend([Link::ChildOf, Link::Needs].iter().flat_map(|&link| self.sources(link, entity)));
            }
        }
        if doomed.iter().flat_map(|&held| self.sources(Link::Holds, held)).any(|by| !doomed.contains(by)) {
            return Err(Fault::InUse);
        }
        let (mut sources, mut targets) = (BTreeSet::new(), BTreeSet::new());
        for &entity in &doomed {
            self.assign(entity, Values::default());
            self.things.remove(&entity);
            self.dead.insert(entity);
            for link in Link::ALL {
                sources
                    .extend(self.sources.remove(&(link, entity)).into_iter().flatten().map(|to| (link, to)));
                targets.extend(
                    self.targets.remove(&(link, entity)).into_iter().flatten().map(|to| (link, to.0)),
                );
            }
        }
        for key in sources {
            self.targets.entry(key).and_modify(|list| list.retain(|target| !doomed.contains(&target.0)));
        }
        for key in targets {
            self.sources.entry(key).and_modify(|list| list.retain(|source| !doomed.contains(source)));
        }
        Ok(())
    }

    /// The parts of an instance, depth first. `None` if there are many, or one child may override another,
    /// which the model leaves to the tests of prefabs.
    pub fn plan(&self, prefab: Entity) -> Option<Vec<Part>> {
        let (mut parts, mut open) = (Vec::new(), vec![(prefab, None)]);
        while let Some(part) = open.pop() {
            let chain: Vec<Entity> = self.chain(Link::IsA, part.0).collect();
            let children: Vec<Entity> =
                chain.iter().rev().flat_map(|&base| self.sources(Link::ChildOf, base)).copied().collect();
            let overrides = |near: Entity, far: Entity| {
                let name = self.things[&near].name;
                self.reaches(near, Link::IsA, far) || name.is_some() && name == self.things[&far].name
            };
            if parts.len() + children.len() > 20
                || (0..children.len())
                    .any(|at| children[..at].iter().any(|&far| overrides(children[at], far)))
            {
                return None;
            }
            open.extend(children.into_iter().rev().map(|child| (child, Some(parts.len()))));
            parts.push(part);
        }
        Some(parts)
    }
}
