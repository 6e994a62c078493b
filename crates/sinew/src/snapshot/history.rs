//! The last few snapshots.
//!
//! Rollback and undo both need the recent past, and must not keep all of it. A history is a bounded queue of
//! snapshots, whose numbers stay the same as older ones are dropped. The frames that a rewind steps back over are set
//! aside for a redo, until a new frame starts another timeline.

use super::Snapshot;
use crate::error::Error;
use crate::world::World;
use std::collections::VecDeque;

/// Keeps the last N frames of a world. They share their unchanged pages, so it costs what changed.
///
/// ```
/// use sinew::prelude::*;
///
/// let mut world = World::new();
/// let mut history = History::new(600);
/// for _ in 0..3 {
///     world.spawn(());
///     history.record(&mut world)?;
/// }
/// history.rewind(&mut world, 2)?;
/// assert_eq!((world.len(), history.len()), (1, 1));
/// history.redo(&mut world, 1)?;
/// assert_eq!((world.len(), history.len()), (2, 2));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct History {
    frames: VecDeque<Snapshot>,
    /// The frames that `redo` can bring back, the next one last.
    undone: Vec<Snapshot>,
    capacity: usize,
    /// How many frames were dropped from the front.
    forgotten: u64,
}

impl History {
    /// An empty history of at most `capacity` frames. `usize::MAX` keeps them all.
    pub fn new(capacity: usize) -> History {
        History { frames: VecDeque::new(), undone: Vec::new(), capacity, forgotten: 0 }
    }

    /// Takes a snapshot as the latest frame, and drops the oldest if the history is full. What was rewound can no
    /// longer be redone.
    pub fn record(&mut self, world: &mut World) -> Result<(), Error> {
        self.push(world.snapshot()?);
        Ok(())
    }

    /// Like [`record`](Self::record), with a snapshot already taken.
    pub fn push(&mut self, snapshot: Snapshot) {
        self.frames.push_back(snapshot);
        if self.frames.len() > self.capacity {
            self.forgotten += 1;
            self.frames.pop_front();
        }
        self.undone.clear();
    }

    /// Restores the frame that is `frames` before the latest, which makes it the latest. 0 restores the latest.
    /// Those after it leave the history, and only [`redo`](Self::redo) can bring them back.
    pub fn rewind(&mut self, world: &mut World, frames: usize) -> Result<(), Error> {
        world
            .restore(self.back(frames).ok_or(Error::HistoryTooShort { wanted: frames, held: self.len() })?)?;
        self.undone.extend(self.frames.drain(self.frames.len() - frames..).rev());
        Ok(())
    }

    /// Takes back a [`rewind`](Self::rewind): restores the frame that was `frames` after the latest, and holds those
    /// up to it again. 0 restores the latest.
    pub fn redo(&mut self, world: &mut World, frames: usize) -> Result<(), Error> {
        let held = self.undone.len();
        let rest = held.checked_sub(frames).ok_or(Error::NothingToRedo { wanted: frames, held })?;
        if frames == 0 {
            return self.rewind(world, 0);
        }
        world.restore(&self.undone[rest])?;
        self.frames.extend(self.undone.drain(rest..).rev());
        Ok(())
    }

    /// How many frames [`redo`](Self::redo) can go forward.
    pub fn redo_len(&self) -> usize {
        self.undone.len()
    }

    /// Takes the latest frame out: restoring it is an undo. What was rewound can no longer be redone.
    pub fn pop(&mut self) -> Option<Snapshot> {
        self.undone.clear();
        self.frames.pop_back()
    }

    /// The frame that is `frames` before the latest.
    pub fn back(&self, frames: usize) -> Option<&Snapshot> {
        self.frames.iter().nth_back(frames)
    }

    /// The frame with this number. The first ever recorded is 0.
    pub fn get(&self, number: u64) -> Option<&Snapshot> {
        self.frames.get(usize::try_from(number.checked_sub(self.forgotten)?).ok()?)
    }

    /// The numbers of the frames held.
    pub fn numbers(&self) -> std::ops::Range<u64> {
        self.forgotten..self.forgotten + self.frames.len() as u64
    }

    /// The frames held, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Snapshot> + ExactSizeIterator {
        self.frames.iter()
    }

    /// How many frames it holds.
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// How many frames it holds at most.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Forgets every frame, and numbers the next one 0.
    pub fn clear(&mut self) {
        self.forgotten = 0;
        self.frames.clear();
        self.undone.clear();
    }
}
