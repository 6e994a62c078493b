//! Events and removals: sending them, and reading each once.
//!
//! A system should see each event once, whether it runs before the sender or after. So events stay in a queue in
//! the world, and a reader is that queue with a count of how many it has seen. A removal is an event that the world
//! sends.

use super::Changes;
use super::queue::{Departed, Queue};
use crate::entity::Entity;
use crate::raw::{Component, Event, ReaderId, TypeInfo};
use crate::world::World;
use std::fmt;
use std::marker::PhantomData;

/// A system's parameter for the events that it has yet to read. What it does not read stays for its next run.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Event)]
/// struct Scored(u32);
/// #[derive(Resource)]
/// struct Score(u32);
///
/// fn tally(mut scored: EventReader<Scored>, mut score: ResMut<Score>) {
///     score.0 += scored.read().map(|points| points.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::new();
/// schedule.add(tally);
/// world.insert_resource(Score(0));
/// world.send_all([Scored(2), Scored(3)]);
/// schedule.run(&mut world)?;
/// assert_eq!(world.resource::<Score>()?.0, 5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct EventReader<'a, E: Event> {
    /// The second part is only for a local reader.
    held: [&'a [E]; 2],
    seen: &'a mut usize,
}

impl<'a, E: Event> EventReader<'a, E> {
    /// For a reader that is enrolled, and has seen this many.
    pub(crate) fn new(changes: &'a Changes, reader: ReaderId, seen: &'a mut usize) -> Self {
        EventReader::of(changes.events.get(E::type_index()), reader, seen)
    }

    fn of(queue: Option<&'a Queue>, reader: ReaderId, seen: &'a mut usize) -> Self {
        EventReader { held: queue.expect("the reader is enrolled").held_for(reader), seen }
    }

    /// The unread events, oldest first. Each counts as read once it is yielded.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'a E> {
        let [first, second] = self.held;
        let unread = match first.get(*self.seen..) {
            Some(rest) => Unread(rest.iter(), second),
            None => Unread(second[*self.seen - first.len()..].iter(), &[]),
        };
        unread.inspect(|_| *self.seen += 1)
    }

    /// How many are unread.
    pub fn len(&self) -> usize {
        self.held[0].len() + self.held[1].len() - *self.seen
    }

    /// Whether none is unread.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Counts them all as read.
    pub fn clear(&mut self) {
        *self.seen += self.len();
    }
}

/// Two slices, one after the other. Unlike a `Chain`, it knows its length.
struct Unread<'a, E>(std::slice::Iter<'a, E>, &'a [E]);

impl<'a, E> Iterator for Unread<'a, E> {
    type Item = &'a E;

    #[inline]
    fn next(&mut self) -> Option<&'a E> {
        self.0.next().or_else(|| {
            std::hint::cold_path();
            self.0 = std::mem::take(&mut self.1).iter();
            self.0.next()
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.0.len() + self.1.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'a E) -> B>(self, start: B, step: F) -> B {
        self.0.chain(self.1).fold(start, step)
    }
}

impl<E> ExactSizeIterator for Unread<'_, E> {}

/// A system's parameter for sending events. Systems that come later in the run see them in that run.
#[derive(Debug)]
pub struct EventWriter<'a, E: Event>(pub(crate) &'a mut Vec<E>);

impl<E: Event> EventWriter<'_, E> {
    /// Sends one event.
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }

    /// Sends each of these, in order.
    pub fn send_all(&mut self, events: impl IntoIterator<Item = E>) {
        self.0.extend(events);
    }
}

impl<E: Event> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.send_all(events);
    }
}

/// A system's parameter for the entities that have lost a component, by removal or by despawn.
/// Removals are recorded from the first run of the system's schedule.
pub struct Removed<'a, T: Component> {
    departed: EventReader<'a, Departed>,
    component: PhantomData<fn() -> T>,
}

impl<T: Component> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Removed<{}>({} unread)", T::info().name, self.len())
    }
}

impl<'a, T: Component> Removed<'a, T> {
    /// For a reader that is enrolled, and has seen this many.
    pub(crate) fn new(changes: &'a Changes, reader: ReaderId, seen: &'a mut usize) -> Self {
        let departed = EventReader::of(changes.removals.get(T::type_index()), reader, seen);
        Removed { departed, component: PhantomData }
    }

    /// The unread removals, oldest first. Each counts as read once it is yielded.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        self.departed.read().map(|departed| departed.0)
    }

    /// How many are unread.
    pub fn len(&self) -> usize {
        self.departed.len()
    }

    /// Whether none is unread.
    pub fn is_empty(&self) -> bool {
        self.departed.is_empty()
    }

    /// Counts them all as read.
    pub fn clear(&mut self) {
        self.departed.clear();
    }
}

#[inline]
pub(super) fn event_queue<'w>(world: &'w mut World, info: &'static TypeInfo) -> &'w mut Queue {
    world.registry.add(info);
    world.changes.events.get_or_insert(info, || Queue::new(info))
}

/// The queue of this type's removals, which are recorded from now on while it has a reader.
pub(super) fn removal_queue<'w>(world: &'w mut World, info: &'static TypeInfo) -> &'w mut Queue {
    world.registry.add(info);
    world.changes.removals.get_or_insert(info, || {
        world.storage.follow_departures(info);
        Queue::new(Departed::info())
    })
}
