//! What each operation does to the model.

use super::op::{NUMBERS, Op, Sight, counted_up};
use super::oracle::{Fault, Model, Thing, Values};
use super::types::{Kind, Link};
use crate::support::sorted;
use sinew::prelude::*;

/// What an operation gives back.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Nothing,
    Numbers(Vec<i32>),
    Entities(Vec<Entity>),
}

impl Answer {
    pub fn number(number: Option<i32>) -> Answer {
        Answer::Numbers(number.into_iter().collect())
    }
}

/// The handles that the world issued, which the model does not predict.
type Made<'a> = &'a mut dyn Iterator<Item = Entity>;

impl Model {
    pub fn apply(&mut self, op: Op, made: Made<'_>) -> Result<Answer, Fault> {
        match op {
            Op::Spawn(kind, number) => self.spawn(&[kind], number, made),
            Op::SpawnBundle(shape, number) => self.spawn(shape.kinds(), number, made),
            Op::SpawnPrefab(shape, number) => {
                self.spawn(&[shape.kinds(), &[Kind::Prefab]].concat(), number, made)
            }
            Op::SpawnBatch(shape, count) => {
                (0..count).for_each(|at| self.spawn(shape.kinds(), at as i32 % NUMBERS, made));
            }
            Op::Insert(entity, kind, number) => self.insert(entity, &[kind], number)?,
            Op::InsertBundle(entity, shape, number) => self.insert(entity, shape.kinds(), number)?,
            Op::Remove(entity, kind) => return self.remove(entity, &[kind]),
            Op::RemoveBundle(entity, shape) => return self.remove(entity, shape.kinds()),
            Op::Take(entity, shape) => {
                let thing = self.thing(entity)?;
                let has_all = shape.kinds().iter().all(|&kind| thing.has(kind));
                return if has_all { self.remove(entity, shape.kinds()) } else { Ok(Answer::number(None)) };
            }
            Op::Despawn(entity) => self.thing(entity).map(drop).and_then(|()| self.despawn(vec![entity]))?,
            Op::DespawnTagged => self.despawn(self.visible(|_, thing| thing.has(Kind::Tag)))?,
            Op::Clear => self.despawn(self.things.keys().copied().collect())?,
            Op::SetTreeEnabled(root, enabled) => {
                self.thing(root)?;
                for entity in self.tree(root) {
                    match enabled {
                        true => _ = self.unset(entity, Kind::Disabled),
                        false => self.set(entity, Kind::Disabled, 0),
                    }
                }
            }
            Op::Write(entity, kind, number) => {
                let old = self.things.get(&entity).and_then(|thing| thing.get(kind));
                old.inspect(|_| self.set(entity, kind, number));
                return Ok(Answer::number(old));
            }
            Op::WriteUntagged(kind, _) => self.count_up(kind, |thing| !thing.has(Kind::Tag)),
            Op::WriteMarked(kind) => self.count_up(kind, |thing| thing.has(Kind::SparseTag)),
            Op::WriteEqual(kind, number) => self.count_up(kind, |thing| thing.get(kind) == Some(number)),
            Op::Cascade => self.cascade(),
            Op::Relate(source, link, number, target) => self.relate(source, link, number, target)?,
            Op::Unrelate(source, link, target) => {
                self.thing(source).and(self.thing(target))?;
                let old = self.targets(link, source).iter().find(|old| old.0 == target).map(|old| old.1);
                if old.is_some() && link == Link::ChildOf {
                    self.check_name(source, self.things[&source].name, None)?;
                }
                self.detach(source, link, target);
                return Ok(Answer::number(old));
            }
            Op::Reorder(source, link, target, position) => {
                self.thing(source).and(self.thing(target))?;
                let list = self.sources.entry((link, target)).or_default();
                list.remove(list.iter().position(|&other| other == source).ok_or(Fault::NotRelated)?);
                list.insert(position.min(list.len()), source);
            }
            Op::WriteLink(source, number, target) if self.is_linked(source, Link::Likes, target) => {
                self.relate(source, Link::Likes, number, target)?;
            }
            Op::WriteLink(..) | Op::Shrink => {}
            Op::Name(entity, name) => {
                self.thing(entity)?;
                self.check_name(entity, Some(name), self.parent(entity))?;
                self.name(entity, Some(name));
            }
            Op::Unname(entity) => self.name(entity, None),
            Op::Instantiate(prefab) => self.instantiate(prefab, 1, made)?,
            Op::InstantiateMany(prefab, count) => self.instantiate(prefab, count, made)?,
            Op::CloneEntity(original) => self.clone_tree(original, made)?,
            Op::Read(reader, kind, sight) => return Ok(Answer::Entities(self.read(reader, kind, sight))),
            Op::Forget(reader) => {
                self.unseen.retain(|key, _| key.0 != reader);
                self.removals.retain(|key, _| key.0 != reader);
            }
            Op::Find(kind, number) => {
                return Ok(Answer::Entities(self.visible(|_, thing| thing.get(kind) == Some(number))));
            }
            Op::Send(number) => self.events.push(number),
            Op::ReadEvents => return Ok(Answer::Numbers(std::mem::take(&mut self.events))),
            Op::SetScore(score) => return Ok(Answer::number(std::mem::replace(&mut self.score, score))),
        }
        Ok(Answer::Nothing)
    }

    fn spawn(&mut self, kinds: &[Kind], number: i32, made: Made<'_>) {
        self.birth(made.next().unwrap(), Kind::ALL.map(|kind| kinds.contains(&kind).then_some(number)));
    }

    fn insert(&mut self, entity: Entity, kinds: &[Kind], number: i32) -> Result<(), Fault> {
        self.thing(entity)?;
        kinds.iter().for_each(|&kind| self.set(entity, kind, number));
        Ok(())
    }

    fn remove(&mut self, entity: Entity, kinds: &[Kind]) -> Result<Answer, Fault> {
        self.thing(entity)?;
        let old: Vec<Option<i32>> = kinds.iter().map(|&kind| self.unset(entity, kind)).collect();
        Ok(Answer::number(old[0].filter(|_| !old.contains(&None))))
    }

    fn name(&mut self, entity: Entity, name: Option<&'static str>) {
        self.things.entry(entity).and_modify(|thing| thing.name = name);
    }

    fn count_up(&mut self, kind: Kind, test: impl Fn(&Thing) -> bool) {
        for entity in self.visible(|_, thing| thing.has(kind) && test(thing)) {
            self.set(entity, kind, counted_up(self.things[&entity].get(kind).unwrap()));
        }
    }

    fn cascade(&mut self) {
        let value =
            |entity: Entity| Some(&self.things[&entity]).filter(|thing| thing.is_visible())?.get(Kind::A);
        let after = |entity| {
            let values: Vec<i32> = self.chain(Link::ChildOf, entity).filter_map(value).collect();
            (entity, values.into_iter().rev().reduce(|above, _| counted_up(above)).unwrap())
        };
        let values: Vec<_> = self.visible(|_, thing| thing.has(Kind::A)).into_iter().map(after).collect();
        values.into_iter().for_each(|(entity, number)| self.set(entity, Kind::A, number));
    }

    fn relate(&mut self, source: Entity, link: Link, number: i32, target: Entity) -> Result<(), Fault> {
        self.thing(source).and(self.thing(target))?;
        if let Some(old) =
            self.targets.entry((link, source)).or_default().iter_mut().find(|old| old.0 == target)
        {
            old.1 = link.stored(number);
            return Ok(());
        }
        if link.is_acyclic() && self.reaches(target, link, source) {
            return Err(Fault::Cycle);
        }
        if link == Link::ChildOf {
            self.check_name(source, self.things[&source].name, Some(target))?;
        }
        if let Some(&(old, _)) = self.targets(link, source).first().filter(|_| link.is_exclusive()) {
            self.detach(source, link, old);
        }
        self.attach(source, link, number, target);
        Ok(())
    }

    fn instantiate(&mut self, prefab: Entity, count: usize, made: Made<'_>) -> Result<(), Fault> {
        self.thing(prefab)?;
        let parts = self.plan(prefab).unwrap();
        for _ in 0..count {
            let instances: Vec<Entity> = made.take(parts.len()).collect();
            for (&instance, &(prefab, parent)) in instances.iter().zip(&parts) {
                let nearest =
                    |kind| self.chain(Link::IsA, prefab).find_map(|base| self.things[&base].get(kind));
                let values: Values = Kind::ALL.map(|kind| nearest(kind).filter(|_| kind != Kind::Prefab));
                self.birth(instance, values);
                self.attach(instance, Link::IsA, 0, prefab);
                if let Some(parent) = parent {
                    self.attach(instance, Link::ChildOf, 0, instances[parent]);
                    self.name(instance, self.things[&prefab].name);
                }
            }
        }
        Ok(())
    }

    fn clone_tree(&mut self, root: Entity, made: Made<'_>) -> Result<(), Fault> {
        self.thing(root)?;
        let pairs: Vec<(Entity, Entity)> = self.tree(root).into_iter().zip(made).collect();
        let copy_of = |entity| pairs.iter().find(|pair| pair.0 == entity).map_or(entity, |pair| pair.1);
        for &(original, copy) in &pairs {
            self.birth(copy, self.things[&original].values);
            self.name(copy, self.things[&original].name.filter(|_| original != root));
            for link in Link::ALL {
                for (target, number) in self.targets(link, original).to_vec() {
                    self.attach(copy, link, number, copy_of(target));
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, reader: &'static str, kind: Kind, sight: Sight) -> Vec<Entity> {
        if sight == Sight::Removed {
            return sorted(self.removals.insert((reader, kind), Vec::new()).unwrap_or_default());
        }
        match self.unseen.insert((reader, kind, sight), Default::default()) {
            Some(unseen) => unseen.into_iter().filter(|entity| self.things[entity].is_visible()).collect(),
            None => self.visible(|_, thing| thing.has(kind)),
        }
    }
}
