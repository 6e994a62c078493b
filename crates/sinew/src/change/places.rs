//! Listing, copying and dropping readers' places.
//!
//! A reader has a place in each thing that it reads: bits in the tables for changes, and a cursor for a queue.
//! Renaming a reader or tidying up after one must treat the two alike.

use super::queue::Queue;
use super::{Changes, Notes, Reading, records};
use crate::raw::{Interest, ReaderId};
use crate::world::World;
use rustc_hash::FxHashSet;

/// One reader's place in one thing that it reads.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub reader: ReaderId,
    pub reading: Reading,
    /// How many events or removals are held for it.
    pub held: usize,
}

impl Changes {
    pub fn find_reader(&self, name: &str, is_local: bool) -> Option<ReaderId> {
        self.readers.find(name, is_local)
    }

    pub fn reader_id(&mut self, name: &str, is_local: bool) -> ReaderId {
        self.readers.intern_as(name, is_local)
    }

    /// While this stays the same, so does the id of every name.
    #[inline]
    pub fn reader_epoch(&self) -> u64 {
        self.readers.epoch
    }

    /// Gives up the id of a reader that has no place left, unless a living system runs under it.
    pub(super) fn release_reader(&mut self, reader: ReaderId) {
        if self.claims.release(reader) {
            self.readers.release(reader);
        }
    }

    pub fn reader_name(&self, reader: ReaderId) -> &str {
        self.readers.name(reader)
    }

    fn queue_mut(&mut self, reading: Reading) -> Option<&mut Queue> {
        match reading {
            Reading::Changes(..) => None,
            Reading::Events(info) => self.events.get_mut(info.index),
            Reading::Removals(info) => self.removals.get_mut(info.index),
        }
    }
}

/// Gives up the ids of the readers that have no place, and that nobody has asked for by name.
pub(super) fn release_idle_readers(world: &mut World) {
    let placed: FxHashSet<_> = Place::all(world).map(|place| place.reader).collect();
    let changes = &mut world.changes;
    let is_idle = |reader: &ReaderId| !placed.contains(reader) && !changes.claims.is_manual(*reader);
    for reader in changes.readers.ids().filter(is_idle).collect::<Vec<_>>() {
        changes.release_reader(reader);
    }
}

impl Place {
    /// Every place in the world, in no fixed order.
    pub fn all(world: &World) -> impl Iterator<Item = Place> {
        let changes = records::of_readers(&world.storage).map(|Interest { info, reader, change }| Place {
            reader,
            reading: Reading::Changes(info, change),
            held: 0,
        });
        let events = world.changes.events.entries().map(|(info, queue)| (Reading::Events(info), queue));
        let removals = world.changes.removals.entries().map(|(info, queue)| (Reading::Removals(info), queue));
        changes.chain(events.chain(removals).flat_map(|(reading, queue)| {
            queue.backlogs().map(move |(reader, held)| Place { reader, reading, held })
        }))
    }

    /// Those that nobody is known to read from, among the local readers or among the game's.
    pub fn unclaimed(world: &World, is_local: bool) -> impl Iterator<Item = Place> {
        Place::all(world).filter(move |place| {
            place.reader.is_local() == is_local && !world.changes.claims.covers(place.reader, place.reading)
        })
    }

    pub fn find(world: &World, reader: ReaderId, reading: Reading) -> Option<Place> {
        if let Reading::Changes(info, change) = reading {
            let is_there = world.storage.has_interest(Interest { info, reader, change });
            return is_there.then_some(Place { reader, reading, held: 0 });
        }
        Place::all(world).find(|place| place.reader == reader && place.reading == reading)
    }

    /// Gives the same place to a reader that has none there.
    pub fn copy_to(self, world: &mut World, heir: ReaderId) {
        if self.reading == Notes::reading() {
            world.changes.copy_note(self.reader, heir);
        }
        if let Reading::Changes(info, change) = self.reading {
            let [old, new] = [self.reader, heir].map(|reader| Interest { info, reader, change });
            records::copy(world, old, new);
        } else if let Some(queue) = world.changes.queue_mut(self.reading) {
            *queue.cursor(heir, 0) = *queue.cursor(self.reader, 0);
        }
    }

    /// Drops the place, and whatever was held for it alone.
    pub fn forget(self, world: &mut World) {
        if self.reading == Notes::reading() {
            world.changes.forget_note(self.reader);
        }
        if let Reading::Changes(info, change) = self.reading {
            world.storage.remove_interest(Interest { info, reader: self.reader, change });
        } else if let Some(queue) = world.changes.queue_mut(self.reading) {
            queue.forget(self.reader);
            if self.reader.is_local() {
                return;
            }
            // Events with no reader expire by themselves.
            queue.trim(if matches!(self.reading, Reading::Events(_)) { 0 } else { queue.values.len() });
        }
    }
}
