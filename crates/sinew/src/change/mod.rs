//! What has happened since someone last looked: changes, removals, events, and the indexes that follow them.
//!
//! Each of these must reach each reader exactly once, however rarely it runs, and again after a rewind. So a
//! *reader* is only a name, and its place lives in the world: as a bit for each row that it has yet to see, and as
//! a cursor into each queue. A system is a reader named `schedule/system`.

mod claims;
mod events;
#[cfg(feature = "serde")]
mod hash;
mod holders;
mod index;
mod keys;
mod local_log;
mod names;
mod notes;
mod places;
mod queue;
mod reader;
mod records;
mod world;

#[cfg(feature = "serde")]
pub(crate) use crate::raw::RowWord;
pub(crate) use claims::Claimant;
pub use events::{EventReader, EventWriter, Removed};
pub use index::{Found, Indexed, IndexedMut};
pub(crate) use notes::{Note, Notes};
pub(crate) use places::Place;
pub(crate) use queue::{Departed, QueueData};
pub use reader::Reader;
pub(crate) use records::RecordData;

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{
    ByType, Capture, Change, Departures, EntityIndex, Pass, Restore, Storage, TypeIndex, TypeInfo,
};
#[cfg(feature = "serde")]
use crate::store::Hasher;
use crate::store::{Comparison, Store};
use crate::world::World;
use claims::Claims;
use keys::ValueIndex;
use names::ReaderNames;
use queue::Queue;
use std::sync::{PoisonError, RwLock};

/// All but the bits for each row, which travel with the rows.
#[derive(Default)]
pub(crate) struct Changes {
    readers: ReaderNames,
    pub claims: Claims,
    events: ByType<Queue>,
    removals: ByType<Queue>,
    local_notes: Notes,
    /// An index is worked out from the rows, so it is in no snapshot.
    indexes: ByType<RwLock<ValueIndex>>,
}

/// Each list is sorted by stable name, and the records then by reader and kind of change.
#[derive(Default)]
pub(crate) struct ChangesData {
    pub events: Vec<QueueData>,
    pub removals: Vec<QueueData>,
    pub records: Vec<RecordData>,
}

/// Something in which a reader keeps a place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading<Type = &'static TypeInfo> {
    Changes(Type, Change),
    Events(Type),
    Removals(Type),
}

/// A reader's name, what it reads by stable name, and how much of that waits for it.
pub(crate) type Backlog<'a> = (&'a str, Reading<&'a str>, usize);

impl Changes {
    /// Each type of event, and how many are held.
    pub fn held_events(&self) -> impl Iterator<Item = (&str, usize)> {
        self.events.entries().map(|(info, queue)| (info.name, queue.values.len()))
    }

    pub fn backlogs<'a>(&'a self, storage: &Storage) -> Vec<Backlog<'a>> {
        let name = |reader| &**self.readers.name(reader);
        let changes = records::of_readers(storage).map(|interest| {
            let waiting = storage.pending(interest).into_iter().map(|(_, bits)| bits.rows().count()).sum();
            (name(interest.reader), Reading::Changes(interest.info.name, interest.change), waiting)
        });
        let events = self.events.entries().map(|(info, queue)| (Reading::Events(info.name), queue));
        let removals = self.removals.entries().map(|(info, queue)| (Reading::Removals(info.name), queue));
        let queued = events.chain(removals).flat_map(|(reading, queue)| {
            queue.backlogs().map(move |(reader, waiting)| (name(reader), reading, waiting))
        });
        changes.chain(queued).collect()
    }

    /// Whether any reader is known, be it local or the game's.
    #[inline]
    pub fn has_readers(&self) -> bool {
        self.readers.len() > 0 || self.readers.has_local()
    }

    pub fn has_local_readers(&self) -> bool {
        self.readers.has_local()
    }

    /// The components whose removals some local reader follows.
    pub fn locally_followed(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.removals.entries().filter(|(_, queue)| queue.local.is_some()).map(|(info, _)| info)
    }

    /// Tells the local readers that the restore which has just been applied took a component away.
    pub fn note_rewound_removal(&mut self, entity: Entity, component: TypeIndex) {
        if let Some(log) = self.removals.get_mut(component).and_then(|queue| queue.local.as_mut()) {
            log.passed.push(Departed(entity));
        }
    }

    /// Drops the events and removals that were kept for local readers alone, and that they have seen.
    pub fn end_local_run(&mut self) {
        for queues in [&mut self.events, &mut self.removals] {
            queues.for_each_mut(|_, queue| queue.local.iter_mut().for_each(|log| log.trim()));
        }
    }

    /// Tells the component's index, if it has one, that what it has filed for the entity may be gone.
    fn retire(&mut self, entity: EntityIndex, component: TypeIndex) {
        if let Some(index) = self.indexes.get_mut(component) {
            index.get_mut().unwrap_or_else(PoisonError::into_inner).retire(entity);
        }
    }
}

impl ChangesData {
    pub fn backlogs(&self) -> Vec<Backlog<'_>> {
        let changes = self.records.iter().map(|record| {
            let waiting = record.pending.iter().map(|word| word.rows.count_ones() as usize).sum();
            (&*record.reader, Reading::Changes(record.info.name, record.change), waiting)
        });
        let events = self.events.iter().map(|queue| (Reading::Events(queue.info.name), queue));
        let removals = self.removals.iter().map(|queue| (Reading::Removals(queue.info.name), queue));
        let queued = events.chain(removals).flat_map(|(reading, queue)| {
            queue.cursors.iter().map(move |(reader, seen)| (&**reader, reading, queue.values.len() - seen))
        });
        changes.chain(queued).collect()
    }
}

impl Departures for Changes {
    fn note(&mut self, entity: Entity, component: TypeIndex) {
        if let Some(queue) = self.removals.get_mut(component) {
            queue.push_removal(Departed(entity));
        }
        self.retire(entity.slot(), component);
    }
}

impl Store for Changes {
    type Data = ChangesData;

    fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<ChangesData, Error> {
        let Changes { readers, events, removals, local_notes: _, claims: _, indexes: _ } = &world.changes;
        let capture = |queues: &'w ByType<Queue>| -> Result<Vec<QueueData>, Error> {
            queues
                .entries()
                .filter(|(info, _)| !info.options.local)
                .filter_map(|(info, queue)| queue.capture(info, readers, how).transpose())
                .collect()
        };
        Ok(ChangesData {
            events: capture(events)?,
            removals: capture(removals)?,
            records: records::capture(world),
        })
    }

    fn restore(world: &mut World, data: &ChangesData, restore: &mut Restore) {
        if restore.pass == Pass::Stage {
            data.events.iter().for_each(|queue| _ = events::event_queue(world, queue.info));
            data.removals.iter().for_each(|queue| _ = events::removal_queue(world, queue.info));
        }
        let known = world.changes.readers.len();
        let Changes { readers, events, removals, local_notes: _, claims: _, indexes: _ } = &mut world.changes;
        for (queues, saved) in [(events, &data.events), (removals, &data.removals)] {
            queues.for_each_mut(|info, queue| {
                if !info.options.local {
                    queue.restore(info.find_in(saved, |queue| queue.info), readers, restore);
                }
            });
        }
        if restore.pass == Pass::Apply {
            restore.reindexed.iter().for_each(|&(component, entity)| world.changes.retire(entity, component));
            records::restore(world, &data.records, restore);
            world.changes.claims.rewind();
            // Each save may bring readers of its own, whose names must not pile up.
            if world.changes.readers.len() > known {
                places::release_idle_readers(world);
            }
        }
    }

    fn shrink(world: &mut World) {
        world.changes.events.for_each_mut(|_, queue| queue.values.shrink());
        world.changes.removals.for_each_mut(|_, queue| queue.values.shrink());
    }

    fn types(data: &ChangesData) -> impl Iterator<Item = &'static TypeInfo> {
        let queued = data.events.iter().chain(&data.removals).map(|queue| queue.info);
        queued.chain(data.records.iter().map(|record| record.info))
    }

    /// Peers may have different readers, such as one that only draws, so none of this counts.
    #[cfg(feature = "serde")]
    fn hash(_: &ChangesData, _: &mut Hasher) -> Result<(), Error> {
        Ok(())
    }

    /// A diff is about what a checksum counts.
    fn compare(_: &ChangesData, _: &ChangesData, _: &mut Comparison<'_>) {}
}
