//! Who wrote each value.
//!
//! Lent inputs do not rewind, so a past frame cannot be run again to find out. Instead the world is snapshotted each
//! time that it changes hands, and what differs from the snapshot before is the work of whoever had it. A write that
//! leaves a value as it was is therefore nobody's.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::Serialize;
use sinew::reflect::{Actor, View};
use sinew::{Aspect, Entity, Error, Snapshot, World};

use super::changes::{self, Change, Sign};
use super::{field, text};

const KEPT_FOR_A_FIELD: usize = 8;
const KEPT_FOR_A_TYPE: usize = 256;
/// A component in which more fields change at once counts as written whole.
const MOST_FIELDS: usize = 64;
/// The dead are remembered for a while, since "who despawned this?" is asked as often.
const DEAD_KEPT: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The program's own code, outside any schedule.
    Program,
    Inspector,
    Schedule,
    System,
    Commands,
    Observer,
}

pub struct Writer {
    pub role: Role,
    /// A schedule's name, a system's path, or what an observer observes.
    pub name: String,
    /// Where in the source an observer was added.
    pub source: Option<String>,
    /// Who had the world when this one took it.
    pub within: Option<Arc<Writer>>,
}

impl Writer {
    pub fn bare(role: Role) -> Arc<Writer> {
        Arc::new(Writer { role, name: String::new(), source: None, within: None })
    }

    pub fn of(actor: Actor<'_>, within: Option<Arc<Writer>>) -> Arc<Writer> {
        let (role, name, source) = match actor {
            Actor::Schedule(name) => (Role::Schedule, name, None),
            Actor::System(path) => (Role::System, path, None),
            Actor::Commands(path) => (Role::Commands, path, None),
            Actor::Observer { subject, place, .. } => {
                (Role::Observer, subject, Some(format!("{}:{}", place.file(), place.line())))
            }
            _ => (Role::Program, "", None),
        };
        Arc::new(Writer { role, name: name.to_owned(), source, within })
    }

    /// Such as `a command of bury`.
    pub fn describe(&self) -> String {
        let name = text::type_name(&self.name);
        match self.role {
            Role::Program => "the program, outside any schedule".to_owned(),
            Role::Inspector => "the inspector".to_owned(),
            Role::Schedule => format!("the schedule {name}"),
            Role::System => name,
            Role::Commands => format!("a command of {name}"),
            Role::Observer => format!("an observer of {name}"),
        }
    }
}

/// In a frame, or between it and the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct When {
    pub frame: u64,
    pub is_after: bool,
}

impl When {
    pub fn during(frame: u64) -> When {
        When { frame, is_after: false }
    }

    pub fn after(frame: u64) -> When {
        When { frame, is_after: true }
    }

    /// The first recorded frame that shows what happened then.
    pub fn first_shown(self) -> u64 {
        self.frame + u64::from(self.is_after)
    }
}

pub struct Write {
    pub change: Change,
    pub writer: Arc<Writer>,
    pub when: When,
}

#[derive(Default)]
struct Record {
    /// Oldest first.
    writes: Vec<Write>,
    /// The frame up to which writes to a type may be missing, or with no type, to any.
    horizons: HashMap<Option<String>, u64>,
}

pub struct Blame {
    /// The frame after which it was armed.
    pub since: u64,
    /// The only entities that are followed, sorted. In a large world, comparing the rest costs far more than the snapshots.
    pub only: Option<Vec<Entity>>,
    last: Snapshot,
    /// By entity. The resources have none.
    records: HashMap<Option<Entity>, Record>,
    dead: VecDeque<Entity>,
}

impl Blame {
    pub fn arm(world: &mut World, since: u64, only: Option<Vec<Entity>>) -> Result<Blame, Error> {
        Ok(Blame { since, only, last: world.snapshot()?, records: HashMap::new(), dead: VecDeque::new() })
    }

    /// Follows other entities from after this frame.
    pub fn follow(&mut self, only: Option<Vec<Entity>>, frame: u64) {
        let Some(before) = std::mem::replace(&mut self.only, only) else { return };
        match &self.only {
            Some(now) => {
                now.iter().filter(|entity| before.binary_search(entity).is_err()).for_each(|&entity| {
                    self.records.entry(Some(entity)).or_default().horizons.insert(None, frame);
                })
            }
            None => self.since = frame,
        }
    }

    /// The frame after which no field of a place can have changed unnoticed.
    pub fn horizon(&self, owner: Option<Entity>, place: &[String]) -> u64 {
        let horizons = self.records.get(&owner).into_iter().flat_map(|record| &record.horizons);
        let own = horizons.filter(|(name, _)| name.is_none() || name.as_ref() == place.first());
        own.map(|(_, &frame)| frame).fold(self.since, u64::max)
    }

    /// Whether the world holds a value that no snapshot does, or one that cannot be compared.
    pub fn is_blind_to(&self, world: &World, owner: Option<Entity>, name: &str) -> bool {
        field::held(View::from(world), owner, name).is_some_and(|datum| {
            let is_opaque = datum.to_value().is_none() && datum.to_string().ends_with("(..)");
            is_opaque || field::held(View::from(&self.last), owner, name).is_none()
        })
    }

    /// Notes whatever differs from the last call as this writer's.
    pub fn settle(&mut self, world: &mut World, writer: &Arc<Writer>, when: When) -> Result<(), Error> {
        let now = world.snapshot()?;
        let last = std::mem::replace(&mut self.last, now.clone());
        let (before, after) = (View::from(&last), View::from(&now));
        let mut found = Vec::new();
        if let Some(only) = &self.only {
            for &entity in only {
                found.push((
                    Some(entity),
                    match (before.contains(entity), after.contains(entity)) {
                        (true, true) => changes::of_entity(before, after, entity),
                        (false, true) => life(Sign::Added),
                        (true, false) => life(Sign::Removed),
                        (false, false) => Vec::new(),
                    },
                ));
            }
        } else {
            let diff = last.diff(&now);
            found.extend(diff.spawned().map(|entity| (Some(entity), life(Sign::Added))));
            found.extend(diff.despawned().map(|entity| (Some(entity), life(Sign::Removed))));
            for entity in diff.changed() {
                let components = diff.components(entity);
                found.extend(
                    components.map(|name| (Some(entity), changes::of_component(before, after, entity, name))),
                );
                if diff
                    .differences(entity)
                    .any(|difference| !matches!(difference.aspect, Aspect::Component(_)))
                {
                    found.push((Some(entity), changes::of_name(before, after, entity)));
                    found.push((Some(entity), changes::of_links(before, after, entity)));
                }
            }
            for difference in diff.resources() {
                if let Aspect::Resource(name) = difference.aspect {
                    found.push((None, changes::of_resource(before, after, name)));
                }
            }
        }
        for (owner, changes) in found {
            for same_type in changes.chunk_by(|left, right| left.place.first() == right.place.first()) {
                match same_type {
                    [first, ..] if same_type.len() > MOST_FIELDS => {
                        self.note(owner, Write { change: first.whole(), writer: writer.clone(), when });
                    }
                    _ => same_type.iter().cloned().for_each(|change| {
                        self.note(owner, Write { change, writer: writer.clone(), when });
                    }),
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, owner: Option<Entity>, write: Write) {
        if let (Some(entity), [], Sign::Removed) = (owner, &write.change.place[..], write.change.sign) {
            self.dead.push_back(entity);
        }
        let Record { writes, horizons } = self.records.entry(owner).or_default();
        let (place, newest_first) = (&write.change.place, (0..writes.len()).rev());
        let mut same_field = newest_first.clone().filter(|&at| writes[at].change.place == *place);
        let mut same_type = newest_first.filter(|&at| writes[at].change.place.first() == place.first());
        if let Some(oldest) = same_field.nth(KEPT_FOR_A_FIELD - 1) {
            writes.remove(oldest);
        } else if let Some(oldest) = same_type.nth(KEPT_FOR_A_TYPE - 1) {
            horizons.insert(place.first().cloned(), writes.remove(oldest).when.first_shown());
        }
        writes.push(write);
        if self.dead.len() > DEAD_KEPT
            && let Some(forgotten) = self.dead.pop_front().filter(|&entity| !self.last.contains(entity))
        {
            self.records.remove(&Some(forgotten));
        }
    }

    /// Forgets what was written after this frame, to which the world has been put back.
    pub fn rewind(&mut self, world: &mut World, frame: u64) -> Result<(), Error> {
        self.last = world.snapshot()?;
        self.since = self.since.min(frame);
        for record in self.records.values_mut() {
            record.writes.retain(|write| write.when.first_shown() <= frame);
            record.horizons.values_mut().for_each(|horizon| *horizon = frame.min(*horizon));
        }
        Ok(())
    }

    /// The writes to a place, to its parts and to what holds it, newest first. A place is a type's stable name and then
    /// the steps to a field; an empty one is the whole owner.
    pub fn writes<'a>(
        &'a self,
        owner: Option<Entity>,
        place: &'a [String],
    ) -> impl Iterator<Item = &'a Write> {
        let overlaps =
            move |write: &&Write| write.change.place.iter().zip(place).all(|(own, asked)| own == asked);
        self.records.get(&owner).into_iter().flat_map(|record| &record.writes).rev().filter(overlaps)
    }
}

fn life(sign: Sign) -> Vec<Change> {
    let what = if sign == Sign::Added { "spawned" } else { "despawned" };
    vec![Change { sign, ..Change::remark(what.to_owned()) }]
}
