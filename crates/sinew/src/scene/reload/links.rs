//! The links that a reload makes, breaks and changes.
//!
//! They must suit the links that the game has made: no cycle may close, and no entity that goes may be one that a link
//! protects. So both are checked against the links as they will be.

use super::carry::{Carried, are_same, carry_samples, tree};
use super::matching::Matching;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, Policy, Relation, TypeIndex, TypeInfo};
use crate::relation::prefab::{find_cycle, is_pairing, ordered};
use crate::relation::{End, Leaving, relate_to_value, unlink};
use crate::scene::contents::SceneContents;
use crate::scene::links::SceneLink;
use crate::types::ChildOf;
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};

type LinkEnds = [Entity; 2];

#[derive(Default)]
pub(super) struct LinkChanges {
    removed: Vec<(&'static TypeInfo, LinkEnds)>,
    is_removed: FxHashSet<(TypeIndex, LinkEnds)>,
    /// From entities that are there already. Each column has the value, for a new link or one that stays.
    set: Vec<(LinkEnds, Column)>,
}

fn key(link: &SceneLink<'_>) -> (TypeIndex, LinkEnds) {
    (link.relation.index, ordered(link.relation, link.ends))
}

impl LinkChanges {
    /// Gives also the links of the entities that are to be spawned.
    pub fn of<'a>(
        contents: &[SceneContents<'a>; 2],
        matching: &Matching,
        gone: &[Entity],
    ) -> Result<(LinkChanges, Vec<SceneLink<'a>>), Error> {
        let world = contents[0].layout.world;
        let (old, new) = (contents[0].links(true)?, contents[1].links(true)?);
        let live = |link: &SceneLink<'_>| {
            let found =
                world.links.find(link.relation.index, world.storage.slots(), link.ends[0], link.ends[1])?;
            Some(world.links.get(link.relation.index)?.values.value(found.index()))
        };
        let mut changes = LinkChanges::default();
        let wanted: FxHashSet<_> = new.iter().map(key).collect();
        for link in old.iter().filter(|link| !wanted.contains(&key(link)) && live(link).is_some()) {
            changes.note_removal(link.relation, link.ends);
        }
        let old: FxHashMap<_, _> = old.iter().map(|link| (key(link), link)).collect();
        let mut added = Vec::new();
        for link in new {
            let sample = contents[1].link_sample(&link)?;
            if let Some(&before) = old.get(&key(&link)) {
                let samples = [contents[0].link_sample(before)?, sample];
                if !are_same(&samples[0], &samples[1]) {
                    let is_own = !(link.is_inherited && before.is_inherited);
                    let inherited = samples.each_ref().map(|sample| tree(sample).filter(|_| !is_own));
                    let inherited = inherited.each_ref().map(Option::as_ref);
                    if let Carried::Set(value) =
                        carry_samples(live(&link), samples.map(Some), inherited, is_own)
                    {
                        changes.set.push((link.ends, value));
                    }
                }
            } else if live(&link).is_some() {
                changes.set.extend((!link.is_inherited).then_some((link.ends, sample.column)));
            } else if link.ends.iter().all(|&end| matching.will_live(world, end))
                && changes.make_way(world, &link)
            {
                added.push(link);
                changes.set.extend((!matching.is_new(link.ends[0])).then_some((link.ends, sample.column)));
            }
        }
        let staying = |relation, source| changes.staying(world, relation, source, End::Source);
        if let Some(at) = find_cycle(added.iter().map(|link| (link.relation, link.ends)), staying) {
            return Err(contents[1].cycle_at(&added[at]));
        }
        let (nodes, handles) = (&contents[1].layout.nodes, &matching.handles[1]);
        let parents =
            matching.new_nodes.iter().map(|&at| (ChildOf::info(), [handles[at], handles[nodes[at].parent]]));
        changes.check_despawn(
            world,
            gone,
            added.iter().map(|link| (link.relation, link.ends)).chain(parents),
        )?;
        added.retain(|link| matching.is_new(link.ends[0]));
        Ok((changes, added))
    }

    fn note_removal(&mut self, relation: &'static TypeInfo, ends: LinkEnds) {
        if self.is_removed.insert((relation.index, ordered(relation, ends))) {
            self.removed.push((relation, ends));
        }
    }

    /// The other ends of an entity's links that are not removed.
    fn staying(&self, world: &World, relation: &TypeInfo, entity: Entity, end: End) -> Vec<Entity> {
        let Ok(index) = world.living(entity) else { return Vec::new() };
        let others =
            world.links.around(relation.index, index, end).map(|it| world.storage.slots().entity(it.1));
        let ends =
            |other| ordered(relation, if end == End::Source { [entity, other] } else { [other, entity] });
        others.filter(|&other| !self.is_removed.contains(&(relation.index, ends(other)))).collect()
    }

    /// Removes the game's links that a new exclusive one replaces. An inherited one gives way, and this says so.
    fn make_way(&mut self, world: &World, link: &SceneLink<'_>) -> bool {
        let relation = link.relation;
        for &end in &link.ends[..usize::from(relation.options.exclusive) + usize::from(is_pairing(relation))]
        {
            for other in self.staying(world, relation, end, End::Source) {
                if link.is_inherited {
                    return false;
                }
                self.note_removal(relation, [end, other]);
            }
        }
        true
    }

    /// Fails if despawning these would.
    fn check_despawn(
        &self,
        world: &World,
        gone: &[Entity],
        added: impl Iterator<Item = (&'static TypeInfo, LinkEnds)>,
    ) -> Result<(), Error> {
        let mut new_sources: FxHashMap<Entity, Vec<_>> = FxHashMap::default();
        for (relation, [source, target]) in added {
            new_sources.entry(target).or_default().push((relation, source));
            new_sources
                .entry(source)
                .or_default()
                .extend(relation.options.symmetric.then_some((relation, target)));
        }
        let (mut waiting, mut going) = (gone.to_vec(), FxHashSet::from_iter(gone.iter().copied()));
        let mut protected = Vec::new();
        while let Some(target) = waiting.pop() {
            let old_sources = world.links.types().iter().flat_map(|&relation| {
                self.staying(world, relation, target, End::Target)
                    .into_iter()
                    .map(move |source| (relation, source))
            });
            for (relation, source) in old_sources.chain(new_sources.remove(&target).unwrap_or_default()) {
                match relation.options.on_target_despawn {
                    Policy::DespawnSource if going.insert(source) => waiting.push(source),
                    Policy::Refuse => protected.push((relation.name, source, target)),
                    _ => {}
                }
            }
        }
        match protected.into_iter().find(|(_, source, _)| !going.contains(source)) {
            Some((relation, source, target)) => Err(Error::TargetInUse { relation, source, target }),
            None => Ok(()),
        }
    }

    pub fn remove(&self, world: &mut World) {
        for &(relation, ends) in &self.removed {
            unlink(world, relation, ends.map(Entity::slot), Leaving::Both, Column::remove_row);
        }
    }

    pub fn add(&mut self, world: &mut World) -> Result<(), Error> {
        self.set.iter_mut().try_for_each(|(ends, value)| {
            relate_to_value(world, value.info(), *ends, &mut |values| values.push_last_of(value))
        })
    }
}
