//! The parameters that fill or read a queue: commands, events and removals.
//!
//! The world's queues cannot change while systems overlap. So each of these works on state of its own, and settles
//! up with the world when its system has finished.

use super::{Contexts, Declaration, SystemParam, WorldCell};
use crate::change::{EventReader, EventWriter, Reading, Removed};
use crate::command::{CommandBuffer, Commands};
use crate::error::Error;
use crate::raw::{Component, Event, ReaderId};
use crate::world::World;

impl SystemParam for Commands<'_> {
    type State = CommandBuffer;
    type Item<'a> = Commands<'a>;

    fn declare(access: &mut Declaration) -> CommandBuffer {
        access.has_queue = true;
        CommandBuffer::new()
    }

    #[inline]
    fn get<'a>(buffer: &'a mut CommandBuffer, _: WorldCell<'a>, _: &mut Contexts<'a>) -> Commands<'a> {
        Commands::new(buffer)
    }

    fn queues(buffer: &mut CommandBuffer, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        visit(buffer);
    }
}

impl<E: Event> SystemParam for EventWriter<'_, E> {
    type State = Vec<E>;
    type Item<'a> = EventWriter<'a, E>;

    fn declare(access: &mut Declaration) -> Vec<E> {
        access.order_by(E::info(), true);
        Vec::new()
    }

    #[inline]
    fn get<'a>(sent: &'a mut Vec<E>, _: WorldCell<'a>, _: &mut Contexts<'a>) -> EventWriter<'a, E> {
        // Anything here was left by a run that panicked.
        sent.clear();
        EventWriter(sent)
    }

    #[inline]
    fn finish(sent: &mut Vec<E>, world: &mut World, _: ReaderId) {
        if !sent.is_empty() {
            world.send_all(sent.drain(..));
        }
    }
}

/// A copy of a reader's place in a queue.
pub struct QueuePlace {
    reading: Reading,
    seen: usize,
}

macro_rules! queue_reader {
    ($param:ident<$bound:ident>, $reading:ident, is_ordered: $is_ordered:literal) => {
        impl<T: $bound> SystemParam for $param<'_, T> {
            type State = QueuePlace;
            type Item<'a> = $param<'a, T>;

            fn declare(access: &mut Declaration) -> QueuePlace {
                if $is_ordered {
                    access.order_by(T::info(), false);
                }
                access.read(Reading::$reading(T::info()));
                QueuePlace { reading: Reading::$reading(T::info()), seen: 0 }
            }

            fn prepare(place: &mut QueuePlace, world: &mut World, reader: ReaderId) -> Result<(), Error> {
                place.seen = world.enrol(reader, place.reading).map_or(0, |seen| *seen);
                Ok(())
            }

            fn get<'a>(
                place: &'a mut QueuePlace,
                world: WorldCell<'a>,
                _: &mut Contexts<'a>,
            ) -> $param<'a, T> {
                $param::new(world.changes, world.reader, &mut place.seen)
            }

            fn finish(place: &mut QueuePlace, world: &mut World, reader: ReaderId) {
                if let Some(seen) = world.enrol(reader, place.reading) {
                    *seen = place.seen.max(*seen);
                }
            }
        }
    };
}

queue_reader!(EventReader<Event>, Events, is_ordered: true);
// Only commands remove, and no system overlaps those.
queue_reader!(Removed<Component>, Removals, is_ordered: false);
