//! What run conditions remember from one turn to the next.
//!
//! "Has the state just become this?" and "is this the fifth run?" need a memory that rewinds and is saved, and that
//! no checksum counts, like any other reader's place. Held events are all of that. So the notes of all readers are one
//! event, which each of them has a place before and never reads, and which is therefore held while any of them exists.
//! The notes of local readers neither rewind nor are saved, so those are kept apart, in no queue.

use super::events::event_queue;
use super::{Changes, Reading};
use crate::raw::{Event, ReaderId, TypeInfo};
use crate::world::World;
use std::collections::BTreeMap;

/// By reader name. A note that is missing is 0, and 0 is never kept.
type Numbers = BTreeMap<String, f64>;

#[derive(sinew_derive::Event, Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[event(name = "sinew.Notes")]
pub(crate) struct Notes {
    lasting: Numbers,
    /// By the stable name of a resource.
    until_written: BTreeMap<String, Numbers>,
}

/// One reader's note: a number, which starts at 0.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub reader: ReaderId,
    /// A resource whose next write sets the note back to 0.
    pub until_written: Option<&'static TypeInfo>,
}

impl Notes {
    /// What a reader that keeps a note must declare.
    pub fn reading() -> Reading {
        Reading::Events(Notes::info())
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Numbers> {
        self.until_written.values_mut().chain([&mut self.lasting])
    }

    fn forget(&mut self, reader: &str) {
        self.all_mut().for_each(|numbers| _ = numbers.remove(reader));
        self.until_written.retain(|_, numbers| !numbers.is_empty());
    }
}

impl Note {
    pub fn get(self, changes: &Changes) -> f64 {
        let numbers = changes.notes_of(self.reader).and_then(|notes| match self.until_written {
            Some(resource) => notes.until_written.get(resource.name),
            None => Some(&notes.lasting),
        });
        numbers
            .and_then(|numbers| numbers.get(changes.reader_name(self.reader)))
            .map_or(0.0, |&number| number)
    }

    /// Setting the number that it has is no write, so snapshots go on sharing the notes.
    pub fn set(self, world: &mut World, number: f64) {
        if self.get(&world.changes) == number {
            return;
        }
        world.enrol(self.reader, Notes::reading());
        if world.changes.notes_of(self.reader).is_none() {
            event_queue(world, Notes::info()).values.push(Notes::default());
        }
        let reader = world.changes.reader_name(self.reader).to_owned();
        let notes = world.changes.notes_of_mut(self.reader).expect("they were just added");
        if number == 0.0 {
            return notes.forget(&reader);
        }
        let numbers = match self.until_written {
            Some(resource) => notes.until_written.entry(resource.name.to_owned()).or_default(),
            None => &mut notes.lasting,
        };
        numbers.insert(reader, number);
    }
}

impl Changes {
    #[inline]
    fn notes(&self) -> Option<&Notes> {
        if self.events.is_empty() {
            return None;
        }
        self.events.get(Notes::type_index())?.values.as_slice().first()
    }

    /// Counts as a write for the next snapshot.
    fn notes_mut(&mut self) -> Option<&mut Notes> {
        self.notes()?;
        Some(self.events.get_mut(Notes::type_index())?.values.get_mut(0))
    }

    fn notes_of(&self, reader: ReaderId) -> Option<&Notes> {
        if reader.is_local() { Some(&self.local_notes) } else { self.notes() }
    }

    fn notes_of_mut(&mut self, reader: ReaderId) -> Option<&mut Notes> {
        if reader.is_local() { Some(&mut self.local_notes) } else { self.notes_mut() }
    }

    /// The stable names of the resources for whose next write some local reader waits.
    pub fn locally_awaited(&self) -> impl Iterator<Item = &str> {
        self.local_notes.until_written.keys().map(String::as_str)
    }

    /// Tells only the local readers that resources have been written.
    pub fn written_for_local_readers(&mut self, is_written: impl Fn(&str) -> bool) {
        self.local_notes.until_written.retain(|name, _| !is_written(name));
    }

    /// To be called for each write of a resource, and when it is added or removed.
    #[inline]
    pub fn resource_written(&mut self, resource: impl Fn() -> &'static TypeInfo) {
        if self.notes().is_some() || !self.local_notes.until_written.is_empty() {
            self.drop_notes_until_written(|name| name == resource().name);
        }
    }

    /// For after a panic, when nobody knows which resources a system had written.
    pub fn any_resource_written(&mut self) {
        self.drop_notes_until_written(|_| true);
    }

    #[inline(never)]
    fn drop_notes_until_written(&mut self, is_written: impl Fn(&str) -> bool) {
        self.written_for_local_readers(&is_written);
        if self.notes().is_some_and(|notes| notes.until_written.keys().any(|name| is_written(name)))
            && let Some(notes) = self.notes_mut()
        {
            notes.until_written.retain(|name, _| !is_written(name));
        }
    }

    pub(super) fn copy_note(&mut self, from: ReaderId, to: ReaderId) {
        let [from, to] = [from, to].map(|reader| self.reader_name(reader).to_owned());
        for numbers in self.notes_mut().into_iter().flat_map(Notes::all_mut) {
            if let Some(&number) = numbers.get(&from) {
                numbers.insert(to.clone(), number);
            }
        }
    }

    pub(super) fn forget_note(&mut self, reader: ReaderId) {
        let name = self.reader_name(reader).to_owned();
        if let Some(notes) = self.notes_of_mut(reader) {
            notes.forget(&name);
        }
    }
}
