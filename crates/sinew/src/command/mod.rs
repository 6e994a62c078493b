//! Commands: changes that are queued while the world is borrowed, and applied later in order.
//!
//! A loop cannot spawn or despawn while it walks the tables, and two threads cannot both pick the next id. So
//! such changes wait in a queue, and a spawn gets its id only when it is applied.

mod builder;
mod changes;
mod flush;
mod local;
mod parallel;

pub use builder::EntityCommands;
pub use flush::{Pending, Target};

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{ClosureQueue, unique_number};
use crate::report::Report;
use crate::world::World;
use flush::Flush;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A queue of changes to a world.
///
/// Each method does what its namesake on [`World`] does, when the queue is applied. A command that
/// fails then, as on an entity that has died, is skipped and reported, and the rest still run.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// world.spawn(Health(0));
/// let mut commands = CommandBuffer::new();
/// for (entity, health) in world.query::<(Entity, &Health)>() {
///     if health.0 <= 0 {
///         commands.despawn(entity);
///     }
/// }
/// assert!(commands.apply(&mut world).is_clean() && world.is_empty());
/// ```
#[derive(Default)]
pub struct CommandBuffer {
    closures: ClosureQueue<World, Flush>,
    /// Tells this filling of the queue from every other; 0 until it spawns.
    token: u64,
    spawns: u32,
    flush: Flush,
}

/// The queue of a system, an observer or a parallel loop. It has every method of [`CommandBuffer`].
///
/// A schedule applies all its systems' queues, in its order: at the end of a phase, before a system
/// that runs `after` one with a queue, and before a system that takes `&mut World`.
#[derive(Debug)]
pub struct Commands<'a>(&'a mut CommandBuffer);

impl<'a> Commands<'a> {
    /// Lends a buffer to code that is written for `Commands`.
    #[inline]
    pub fn new(buffer: &'a mut CommandBuffer) -> Commands<'a> {
        Commands(buffer)
    }

    /// The same queue for a shorter time, to pass it on by value and still have it afterwards.
    #[inline]
    pub fn reborrow(&mut self) -> Commands<'_> {
        Commands(self.0)
    }
}

impl Deref for Commands<'_> {
    type Target = CommandBuffer;

    #[inline]
    fn deref(&self) -> &CommandBuffer {
        self.0
    }
}

impl DerefMut for Commands<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut CommandBuffer {
        self.0
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl CommandBuffer {
    /// An empty queue. It keeps its memory when applied, so reuse it.
    pub fn new() -> CommandBuffer {
        CommandBuffer::default()
    }

    /// How many commands are queued.
    #[inline]
    pub fn len(&self) -> usize {
        self.closures.len()
    }

    /// Whether nothing is queued.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops the queued commands without running them.
    pub fn clear(&mut self) {
        (self.token, self.spawns) = (0, 0);
        self.flush.origins.clear();
        self.closures.drain(None);
    }

    /// Moves another queue's commands to the end of this one, which then accepts its [`Pending`] handles.
    pub fn append(&mut self, other: &mut CommandBuffer) {
        for &(token, before) in &other.flush.origins {
            self.flush.origins.push((token, before + self.spawns));
        }
        self.spawns += other.spawns;
        self.closures.append(&mut other.closures);
        other.clear();
    }

    /// Runs the commands in order and empties the queue. If one panics, the rest are dropped.
    pub fn apply(&mut self, world: &mut World) -> Report {
        let mut report = Report::default();
        report.add_skipped(None, self.flush(world));
        report.add_skipped(None, world.take_errors());
        report
    }

    pub(crate) fn flush(&mut self, world: &mut World) -> Vec<Error> {
        self.flush_as(world, false)
    }

    pub(crate) fn flush_as(&mut self, world: &mut World, only_local: bool) -> Vec<Error> {
        world.storage.check_copy();
        (self.token, self.spawns) = (0, 0);
        // Taken, so that a panic leaves none of it behind.
        let mut flush = std::mem::take(&mut self.flush);
        flush.only_local = only_local;
        flush.origins.sort_unstable();
        self.closures.drain(Some((world, &mut flush)));
        flush.origins.clear();
        flush.spawned.clear();
        self.flush = flush;
        std::mem::take(&mut self.flush.skipped)
    }

    /// Queues a command that makes one entity.
    #[inline]
    fn make(
        &mut self,
        make: impl FnOnce(&mut World, &Flush) -> Result<Entity, Error> + Send + 'static,
    ) -> EntityCommands<'_> {
        if self.token == 0 {
            self.take_token();
        }
        let pending = Pending { queue: self.token, ordinal: self.spawns };
        self.spawns += 1;
        self.closures.push(move |world, flush| {
            let made = flush.allow_any().and_then(|()| make(world, flush));
            let made = flush.check(made);
            flush.spawned.push(made);
        });
        EntityCommands { buffer: self, id: pending }
    }

    /// [`make`](Self::make), for other folders.
    pub(crate) fn make_entity(
        &mut self,
        make: impl FnOnce(&mut World) -> Result<Entity, Error> + Send + 'static,
    ) -> EntityCommands<'_> {
        self.make(move |world, _| make(world))
    }

    #[cold]
    fn take_token(&mut self) {
        self.token = unique_number();
        self.flush.origins.push((self.token, 0));
    }

    #[inline]
    fn attempt(&mut self, command: impl FnOnce(&mut World, &Flush) -> Result<(), Error> + Send + 'static) {
        self.attempt_unchecked(move |world, flush| flush.allow_any().and_then(|()| command(world, flush)));
    }

    /// For a command that itself checks whether it is local enough.
    #[inline]
    fn attempt_unchecked(
        &mut self,
        command: impl FnOnce(&mut World, &Flush) -> Result<(), Error> + Send + 'static,
    ) {
        self.closures.push(move |world, flush| {
            let result = command(world, flush);
            flush.check(result);
        });
    }

    /// Queues a call that changes nothing, and so is allowed in any queue.
    pub(crate) fn mark(&mut self, call: impl FnOnce(&mut World) + Send + 'static) {
        self.closures.push(move |world, _| call(world));
    }
}
