//! The world's calls for events, readers and indexes.

use super::events::{event_queue, removal_queue};
use super::keys::ValueIndex;
use super::{Found, Indexed, Notes, Place, Reader, Reading, records};
use crate::error::Error;
use crate::raw::{Change, Component, Event, Interest, ReaderId, Values};
use crate::world::World;
use std::hash::Hash;
use std::sync::RwLock;

impl World {
    /// Sends an event. It is held until every reader has read it, or with no reader until the end of
    /// the next run of a schedule.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Event)]
    /// struct Scored(u32);
    ///
    /// let mut world = World::new();
    /// world.send(Scored(2));
    /// assert_eq!(world.reader("hud").events::<Scored>().count(), 1);
    /// assert_eq!(world.reader("hud").events::<Scored>().count(), 0);
    /// ```
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        match self.changes.events.get_mut(E::type_index()) {
            Some(queue) => queue.values.push(event),
            None => event_queue(self, E::info()).values.push(event),
        }
    }

    /// Sends each of these, in order.
    pub fn send_all<E: Event>(&mut self, events: impl IntoIterator<Item = E>) {
        let queue = &mut event_queue(self, E::info()).values;
        events.into_iter().for_each(|event| queue.push(event));
    }

    /// The reader of this name. A system's reader is named `schedule/system`.
    pub fn reader(&mut self, name: &str) -> Reader<'_> {
        let id = self.changes.reader_id(name, false);
        self.changes.claims.claim_manually(id);
        Reader { id, world: self }
    }

    /// Drops a reader, so that nothing more is recorded or held for it. Says whether there was one.
    pub fn forget_reader(&mut self, name: &str) -> bool {
        let readers = [false, true].map(|is_local| self.changes.readers.find(name, is_local));
        let places: Vec<_> = Place::all(self).filter(|place| readers.contains(&Some(place.reader))).collect();
        places.iter().for_each(|place| place.forget(self));
        // A local reader has no place for its note.
        readers[1].into_iter().for_each(|local| self.changes.forget_note(local));
        readers.into_iter().flatten().for_each(|reader| self.changes.release_reader(reader));
        !places.is_empty()
    }

    /// Lets [`find`](Self::find) look entities up by the value of this component. The index outlives
    /// `restore`, `load` and `clear`. It keeps a clone of each entity's value, and one for each distinct value.
    pub fn add_index<T: Component + Hash + Eq + Clone>(&mut self) {
        self.registry.add(T::info());
        self.storage.add_interest(Interest {
            info: T::info(),
            reader: ReaderId::INDEX,
            change: Change::Changed,
        });
        self.changes.indexes.get_or_insert(T::info(), || RwLock::new(ValueIndex::new::<T>()));
    }

    /// The entities whose component equals `value`, in entity order, without prefabs and disabled ones.
    ///
    /// It is right after any kind of write. It costs a hash look-up and the entities found, after one
    /// update for each value written since the last call.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// struct Cell(i32, i32);
    ///
    /// let mut world = World::new();
    /// world.add_index::<Cell>();
    /// let orc = world.spawn(Cell(3, 4));
    /// assert!(world.find(&Cell(3, 4))?.eq([orc]));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn find<T: Component + Hash + Eq + Clone>(&self, value: &T) -> Result<Found, Error> {
        Ok(Indexed::new(&self.changes, Values::of(&self.storage))?.find(value))
    }

    /// Makes sure that the world records this for the reader, and gives its place if that is in a queue.
    ///
    /// To a new reader every row has changed and every event still held is new, but no earlier removal is.
    #[inline]
    pub(crate) fn enrol(&mut self, reader: ReaderId, reading: Reading) -> Option<&mut usize> {
        match reading {
            Reading::Changes(info, change) => {
                let interest = Interest { info, reader, change };
                if !self.storage.has_interest(interest) {
                    records::start(self, interest);
                }
                None
            }
            _ if reader.is_local() && reading == Notes::reading() => None,
            Reading::Events(info) => Some(event_queue(self, info).cursor(reader, 0)),
            Reading::Removals(info) => {
                let queue = removal_queue(self, info);
                Some(queue.cursor(reader, queue.values.len()))
            }
        }
    }

    /// Shows the reader what changed since the last call. Costs the tables that had changes.
    pub(crate) fn show_changes(&mut self, interest: Interest) {
        self.enrol(interest.reader, Reading::Changes(interest.info, interest.change));
        self.storage.show_changes(interest);
    }

    pub(crate) fn begin_event_run(&mut self) {
        self.changes.events.for_each_mut(|_, queue| queue.expiring = queue.values.len());
    }

    pub(crate) fn end_event_run(&mut self) {
        self.changes.events.for_each_mut(|_, queue| queue.trim(queue.expiring));
        self.changes.removals.for_each_mut(|_, queue| queue.trim(queue.values.len()));
    }
}
