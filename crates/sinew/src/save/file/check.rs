//! Everything that can be checked about a save without knowing its types.

use std::sync::OnceLock;

use super::order::{sort_by_entity, sort_by_name, sort_finding_repeat};
use super::{Contents, SaveFile, SavedQueue, SavedRelation, SavedTable};
use crate::codec::Token;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::component::info::TypeInfo;
use crate::name::fault_in_name;
use crate::storage::NONE;
use crate::{ChildOf, DependsOn, Entity, IsA, Relation};

/// How many readers one queue may have, and how many change records a save.
const MAX_READERS: usize = 4096;

impl Contents {
    /// Puts the lists in their standard order and checks the limits, which is all that the contents of a
    /// real world need.
    pub fn arrange(mut self) -> Result<SaveFile> {
        sort_tables(&mut self.tables).at(format_args!("tables"))?;
        sort_tables(&mut self.sparse_sets).at(format_args!("sparse sets"))?;
        sort_by_name(&mut self.relations, SavedRelation::name).at(format_args!("relations"))?;
        sort_by_name(&mut self.resources, |resource| &resource.0).at(format_args!("resources"))?;
        sort_by_entity(&mut self.names, |named| named.0).at(format_args!("names"))?;
        sort_by_entity(&mut self.revived, |revived| revived.0).at(format_args!("revived"))?;
        crate::sort::sort(&mut self.retired);
        sort_queues(&mut self.events, "events")?;
        sort_queues(&mut self.removals, "removals")?;
        self.sort_changes().at(format_args!("changes"))?;
        let (types, slot_count) = (self.types(), self.slot_count());
        Ok(SaveFile { contents: self, types, slot_count, places: OnceLock::new(), format: None })
    }

    fn sort_changes(&mut self) -> Result<()> {
        let records = &mut self.changes;
        if records.len() > MAX_READERS {
            return Err(fault!("there are {} records, and the limit is {MAX_READERS}", records.len()));
        }
        let repeat = sort_finding_repeat(records, &|a, b| {
            a.component.cmp(&b.component).then(a.reader.cmp(&b.reader)).then(a.change.cmp(&b.change))
        });
        if let Some(at) = repeat {
            return Err(fault!(
                "{} is listed twice as a reader of {}",
                records[at].reader,
                records[at].component
            ));
        }
        for changes in records {
            sort_by_entity(&mut changes.unseen, |entity| *entity)?;
        }
        Ok(())
    }

    /// Every slot must be listed once, so the memory taken follows the size of the file, whatever
    /// numbers it claims.
    fn slot_count(&self) -> usize {
        let mut slots = self.free.len() + self.retired.len();
        for table in &self.tables {
            slots += table.entities.len();
        }
        slots
    }

    pub(super) fn places(&self) -> Result<Vec<[u32; 2]>> {
        const UNLISTED: [u32; 2] = [NONE; 2];
        let slots = self.slot_count();
        if slots >= NONE as usize {
            return Err(fault!("there are {slots} entity slots, and a world holds under 2^32"));
        }
        let (mut places, mut beyond) = (vec![UNLISTED; slots], None);
        let mut claim = |index: u32, place| match places.get_mut(index as usize) {
            Some(slot) => std::mem::replace(slot, place) == UNLISTED,
            None => beyond.replace(index) != Some(index),
        };
        for number in 0..self.tables.len() {
            for (row, entity) in self.tables[number].entities.iter().enumerate() {
                if !claim(entity.index(), [number as u32, row as u32]) {
                    return Err(fault!("entity {entity}: its slot is listed twice"));
                }
            }
        }
        for entity in &self.free {
            if !claim(entity.index(), [NONE, 0]) {
                return Err(fault!("free: the slot of {entity} is listed twice"));
            }
        }
        for &index in &self.retired {
            if !claim(index, [NONE, 0]) {
                return Err(fault!("retired: slot {index} is listed twice"));
            }
        }
        let Some(beyond) = beyond else { return Ok(places) };
        let mut missing = 0;
        while places[missing] != UNLISTED {
            missing += 1;
        }
        Err(fault!(
            "slot {beyond} is listed but slot {missing} is not; if you deleted its entity, add {missing} to \"retired\""
        ))
    }
}

fn sort_tables(tables: &mut [SavedTable]) -> Result<()> {
    match sort_finding_repeat(tables, &SavedTable::by_components) {
        Some(at) => Err(fault!("{:?} is listed twice", tables[at].components())),
        None => Ok(()),
    }
}

fn sort_queues(queues: &mut [SavedQueue], section: &str) -> Result<()> {
    sort_by_name(queues, |queue| &queue.name).at(format_args!("{section}"))?;
    for queue in queues {
        let checked = queue.check(section == "removals");
        checked.at(format_args!("{section} of {}", queue.name))?;
    }
    Ok(())
}

impl SavedQueue {
    fn check(&mut self, holds_handles: bool) -> Result<()> {
        let held = self.held.len();
        if self.readers.len() > MAX_READERS {
            return Err(fault!("there are {} readers, and the limit is {MAX_READERS}", self.readers.len()));
        }
        sort_by_name(&mut self.readers, |reader| &reader.0)?;
        for (reader, seen) in &self.readers {
            if *seen > held {
                return Err(fault!("{reader} has seen {seen}, but only {held} are held"));
            }
        }
        if self.expiring > held {
            return Err(fault!("{} are expiring, but only {held} are held", self.expiring));
        }
        if holds_handles {
            for value in self.held.iter() {
                if !matches!(value.token(), Token::Entity(_)) {
                    return Err(fault!("{value} is not an entity handle"));
                }
            }
        }
        Ok(())
    }
}

/// A set of slots that is emptied in constant time, as a file may have any number of lists to check.
struct Seen {
    stamps: Vec<usize>,
    now: usize,
}

impl Seen {
    fn clear(&mut self) {
        self.now += 1;
    }

    fn is_repeat(&mut self, entity: Entity) -> bool {
        std::mem::replace(&mut self.stamps[entity.index() as usize], self.now) == self.now
    }
}

impl SaveFile {
    /// Checks that contents from outside describe a possible world.
    pub(crate) fn check(&mut self) -> Result<()> {
        self.places = OnceLock::from(self.contents.places()?);
        let mut seen = Seen { stamps: vec![0; self.slot_count], now: 0 };
        for set in &self.contents.sparse_sets {
            self.check_sparse_set(set, &mut seen).at(format_args!("sparse set {}", set.columns[0].0))?;
        }
        for relation in self.relations() {
            self.check_relation(relation, &mut seen).at(format_args!("relation {}", relation.name()))?;
        }
        self.check_names().at(format_args!("names"))?;
        for &(entity, next) in &self.contents.revived {
            self.check_alive(&[entity]).at(format_args!("revived"))?;
            if next <= entity.generation() {
                return Err(fault!("revived: the generation after {entity} cannot be {next}"));
            }
        }
        for changes in &self.contents.changes {
            self.check_alive(&changes.unseen)
                .at(format_args!("changes of {} for {}", changes.component, changes.reader))?;
        }
        Ok(())
    }

    fn check_alive(&self, entities: &[Entity]) -> Result<()> {
        for &entity in entities {
            if !self.contains(entity) {
                return Err(fault!("{entity} is not among the entities"));
            }
        }
        Ok(())
    }

    fn check_sparse_set(&self, set: &SavedTable, seen: &mut Seen) -> Result<()> {
        self.check_alive(&set.entities)?;
        seen.clear();
        for &entity in &set.entities {
            if seen.is_repeat(entity) {
                return Err(fault!("{entity} is listed twice"));
            }
            if matches!(self.place(entity.index()), Some((table, _)) if table.values(&set.columns[0].0).is_some())
            {
                return Err(fault!("{entity} also has it among its other components"));
            }
        }
        Ok(())
    }

    fn check_relation(&self, relation: &SavedRelation, seen: &mut Seen) -> Result<()> {
        let SavedRelation { sources, targets, .. } = relation;
        self.check_alive(sources)?;
        self.check_alive(targets)?;
        for link in 0..sources.len() {
            if link == 0 || sources[link - 1] != sources[link] {
                seen.clear();
            }
            if seen.is_repeat(targets[link]) {
                return Err(fault!("the link from {} to {} is listed twice", sources[link], targets[link]));
            }
        }
        // Tools walk these as trees, and must be able to rely on that.
        for info in &[ChildOf::info(), IsA::info(), DependsOn::info()] {
            if info.name == relation.name() {
                self.check_traits(relation, info)?;
            }
        }
        Ok(())
    }

    pub(crate) fn check_traits(&self, relation: &SavedRelation, info: &TypeInfo) -> Result<()> {
        if info.traits.exclusive {
            relation.check_exclusive()?;
        }
        if info.traits.acyclic { relation.check_acyclic(self.slot_count) } else { Ok(()) }
    }

    fn check_names(&self) -> Result<()> {
        let (names, family) = (&self.contents.names, self.relation(ChildOf::info().name));
        // Each name's parent and position.
        let mut siblings: Vec<[u32; 2]> = Vec::with_capacity(names.len());
        for &(entity, ref name) in names {
            self.check_alive(&[entity])?;
            if let Some(reason) = fault_in_name(name) {
                return Err(fault!("entity {entity} cannot be called {name:?}: {reason}"));
            }
            let parent = family.and_then(|family| family.first_target(entity));
            siblings.push([parent.map_or(NONE, Entity::index), siblings.len() as u32]);
        }
        let named = |[_, at]: [u32; 2]| &names[at as usize];
        match sort_finding_repeat(&mut siblings, &|&a, &b| a[0].cmp(&b[0]).then(named(a).1.cmp(&named(b).1)))
        {
            Some(at) => {
                let ((first, name), (second, _)) = (named(siblings[at]), named(siblings[at + 1]));
                Err(fault!("the siblings {first} and {second} are both called {name:?}"))
            }
            None => Ok(()),
        }
    }
}
