//! Everything that can be checked about a save without knowing its types.
//!
//! A well-formed file can still describe an impossible world, with two entities in one slot or a link to
//! nobody. [`Contents::arrange`] sorts the lists and checks the limits, which is enough for what came from a
//! real world. What came from a file must also pass [`SaveFile::check`].

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

use super::order::{sort_finding_repeat, sort_unique};
use super::types::position;
use super::{Contents, SaveFile, SavedQueue, SavedRelation, SavedSet, SavedTable};
use crate::codec::Token;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::kind::Kind;
use crate::raw::TypeInfo;
use crate::relation::fault_in_name;
use crate::types::built_in;
use crate::{ChildOf, Entity, Relation};

/// How many readers one queue may have, and how many change records a save.
pub(crate) const MAX_READERS: usize = 4096;

/// No slot or table has this number.
const NONE: u32 = u32::MAX;

impl Contents {
    /// Puts the lists in their standard order and checks the limits, which is all that the contents of a
    /// real world need.
    pub fn arrange(mut self) -> Result<SaveFile> {
        sort_unique(&mut self.sparse_sets, |set| &set.name).at("sparse sets")?;
        sort_unique(&mut self.relations, SavedRelation::name).at("relations")?;
        sort_unique(&mut self.resources, |resource| &resource.0).at("resources")?;
        sort_unique(&mut self.names, |named| &named.0).at("names")?;
        sort_unique(&mut self.revived, |revived| &revived.0).at("revived")?;
        self.retired.sort_unstable();
        sort_queues(&mut self.events, "events")?;
        sort_queues(&mut self.removals, "removals")?;
        self.sort_changes().at("changes")?;
        let types = self.types();
        // Which types a world has merely met depends on its past, and must not show in a save.
        self.definitions.retain(|saved| position(&types, saved.key().0, saved.key().1).is_some());
        let slot_count = self.slot_count();
        Ok(SaveFile { contents: self, types, slot_count, places: OnceLock::new(), format: None })
    }

    fn sort_changes(&mut self) -> Result<()> {
        let records = &mut self.changes;
        if records.len() > MAX_READERS {
            return Err(fault!("there are {} records, and the limit is {MAX_READERS}", records.len()));
        }
        let repeat = sort_finding_repeat(records, |a, b| {
            a.component.cmp(&b.component).then(a.reader.cmp(&b.reader)).then(a.change.cmp(&b.change))
        });
        if let Some([twice, _]) = repeat {
            return Err(fault!("{} is listed twice as a reader of {}", twice.reader, twice.component));
        }
        records.iter_mut().try_for_each(|changes| sort_unique(&mut changes.unseen, |entity| entity))
    }

    /// Every slot must be listed once, so the memory taken follows the size of the file, whatever
    /// numbers it claims.
    fn slot_count(&self) -> usize {
        self.tables.entities.len() + self.free.len() + self.retired.len()
    }

    /// By slot: the table and row of its entity.
    pub(super) fn places(&self) -> Vec<[u32; 2]> {
        let mut places = vec![[NONE; 2]; self.slot_count()];
        for (number, table) in (0..).zip(self.tables.iter()) {
            (0..)
                .zip(table.entities)
                .for_each(|(row, entity)| places[entity.index() as usize] = [number, row]);
        }
        places
    }

    /// Checks that each slot is listed once.
    fn living(&self) -> Result<Living> {
        let slots = self.slot_count();
        if slots >= NONE as usize {
            return Err(fault!("there are {slots} entity slots, and a world holds under 2^32"));
        }
        let mut generations = vec![0; slots];
        // The last index past the end. If there is one, some slot must be missing.
        let mut beyond = None;
        let mut claim = |index: u32, generation: u32| match generations.get_mut(index as usize) {
            Some(slot) => std::mem::replace(slot, generation) == 0,
            None => beyond.replace(index) != Some(index),
        };
        let living = &self.tables.entities;
        if let Some(entity) = living.iter().find(|entity| !claim(entity.index(), entity.generation())) {
            return Err(fault!("entity {entity}: its slot is listed twice"));
        }
        if let Some(entity) = self.free.iter().find(|entity| !claim(entity.index(), 1)) {
            return Err(fault!("free: the slot of {entity} is listed twice"));
        }
        if let Some(index) = self.retired.iter().find(|&&index| !claim(index, 1)) {
            return Err(fault!("retired: slot {index} is listed twice"));
        }
        let Some(beyond) = beyond else {
            let unused = self.free.iter().map(|entity| entity.index()).chain(self.retired.iter().copied());
            unused.for_each(|index| generations[index as usize] = 0);
            return Ok(Living(generations));
        };
        let missing = generations.iter().take_while(|&&generation| generation != 0).count();
        Err(fault!(
            "slot {beyond} is listed but slot {missing} is not; if you deleted its entity, add {missing} to \"retired\""
        ))
    }
}

/// By slot: the generation of its entity, or 0.
struct Living(Vec<u32>);

impl Living {
    fn check(&self, entities: &[Entity]) -> Result<()> {
        let dead =
            entities.iter().find(|entity| self.0.get(entity.index() as usize) != Some(&entity.generation()));
        dead.map_or(Ok(()), |entity| Err(fault!("{entity} is not among the entities")))
    }
}

fn sort_queues(queues: &mut [SavedQueue], section: &str) -> Result<()> {
    sort_unique(queues, |queue| &queue.name).at(section)?;
    for queue in queues {
        queue.check(section == "removals").at(format_args!("{section} of {}", queue.name))?;
    }
    Ok(())
}

impl SavedQueue {
    fn check(&mut self, holds_handles: bool) -> Result<()> {
        let held = self.held.len();
        if self.readers.len() > MAX_READERS {
            return Err(fault!("there are {} readers, and the limit is {MAX_READERS}", self.readers.len()));
        }
        sort_unique(&mut self.readers, |reader| &reader.0)?;
        if let Some((reader, seen)) = self.readers.iter().find(|(_, seen)| *seen > held) {
            return Err(fault!("{reader} has seen {seen}, but only {held} are held"));
        }
        if self.expiring > held {
            return Err(fault!("{} are expiring, but only {held} are held", self.expiring));
        }
        if holds_handles
            && let Some(value) = self.held.iter().find(|value| !matches!(value.token(), Token::Entity(_)))
        {
            return Err(fault!("{value} is not an entity handle"));
        }
        Ok(())
    }
}

/// The first of some living entities that comes twice. `seen` has a bit for each slot, and is empty before
/// and after. A file may have any number of lists, so clearing it must cost no more than the list does.
fn first_repeat(entities: &[Entity], seen: &mut FixedBitSet) -> Option<Entity> {
    let repeat = entities.iter().copied().find(|entity| seen.put(entity.index() as usize));
    entities.iter().for_each(|entity| seen.remove(entity.index() as usize));
    repeat
}

impl SaveFile {
    /// Checks that contents from outside describe a possible world.
    pub(in crate::save) fn check(&self) -> Result<()> {
        let living = self.contents.living()?;
        let mut seen = FixedBitSet::with_capacity(self.slot_count);
        for set in &self.contents.sparse_sets {
            (living.check(&set.entities))
                .and_then(|()| self.check_sparse_set(set, &mut seen))
                .at(format_args!("sparse set {}", set.name))?;
        }
        for relation in self.relations() {
            self.check_relation(relation, &living, &mut seen)
                .at(format_args!("relation {}", relation.name()))?;
        }
        self.check_names(&living).at("names")?;
        for &(entity, next) in &self.contents.revived {
            living.check(&[entity]).at("revived")?;
            if next <= entity.generation() {
                return Err(fault!("revived: the generation after {entity} cannot be {next}"));
            }
        }
        for changes in &self.contents.changes {
            living
                .check(&changes.unseen)
                .at(format_args!("changes of {} for {}", changes.component, changes.reader))?;
        }
        Ok(())
    }

    fn check_sparse_set(&self, set: &SavedSet, seen: &mut FixedBitSet) -> Result<()> {
        if let Some(entity) = first_repeat(&set.entities, seen) {
            return Err(fault!("{entity} is listed twice"));
        }
        let Some(at) = self.contents.tables.position(&set.name) else { return Ok(()) };
        let has_it = |(table, _): (SavedTable<'_>, usize)| table.positions.binary_search(&at).is_ok();
        let twice = set.entities.iter().find(|entity| self.place(entity.slot()).is_some_and(has_it));
        twice.map_or(Ok(()), |entity| Err(fault!("{entity} also has it among its other components")))
    }

    fn check_relation(
        &self,
        relation: &SavedRelation,
        living: &Living,
        seen: &mut FixedBitSet,
    ) -> Result<()> {
        let SavedRelation { sources, targets, .. } = relation;
        living.check(sources)?;
        living.check(targets)?;
        let mut rest = &targets[..];
        for links in sources.chunk_by(Entity::eq) {
            let own;
            (own, rest) = rest.split_at(links.len());
            if own.len() > 1
                && let Some(target) = first_repeat(own, seen)
            {
                return Err(fault!("the link from {} to {target} is listed twice", links[0]));
            }
        }
        if self.type_position(Kind::Relation, relation.name()).is_some_and(|at| self.types()[at].is_symmetric)
        {
            relation.check_symmetric(false)?;
        }
        // Tools walk these as trees, and must be able to rely on that.
        let known = built_in().into_iter().find(|info| info.name == relation.name());
        known.map_or(Ok(()), |info| self.check_options(relation, info))
    }

    pub(crate) fn check_options(&self, relation: &SavedRelation, info: &TypeInfo) -> Result<()> {
        if info.options.exclusive {
            relation.check_exclusive()?;
        }
        if info.options.symmetric {
            relation.check_symmetric(info.options.exclusive)?;
        }
        match (info.options.acyclic, info.options.exclusive) {
            (true, true) => relation.check_forest(self.slot_count),
            (true, false) => relation.check_acyclic(self.slot_count),
            _ => Ok(()),
        }
    }

    fn check_names(&self, living: &Living) -> Result<()> {
        let family = self.relation(ChildOf::info().name);
        let mut siblings = Vec::with_capacity(self.contents.names.len());
        for &(entity, ref name) in &self.contents.names {
            living.check(&[entity])?;
            if let Some(reason) = fault_in_name(name) {
                return Err(fault!("entity {entity} cannot be called {name:?}: {reason}"));
            }
            let parent = family.and_then(|family| family.first_target(entity));
            siblings.push(((parent.map(Entity::index), name), entity));
        }
        match sort_finding_repeat(&mut siblings, |a, b| a.0.cmp(&b.0)) {
            Some([((_, name), first), (_, second)]) => {
                Err(fault!("the siblings {first} and {second} are both called {name:?}"))
            }
            None => Ok(()),
        }
    }
}
