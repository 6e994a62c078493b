//! The change records that travel with a table's rows: for each reader, a bit per row that it has yet to see.
//!
//! Most libraries stamp each value with a tick, and a reader scans all the stamps. Bits let a reader pay only
//! for the changes, rewind with the world, and never wrap however rarely the reader runs.

use super::pending::PendingWords;
use super::write_log::WriteLog;
use crate::raw::{Bits, Row, TableId, TypeInfo, lock};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// A reader's name, as numbered by one world, which uses no number twice. It never reaches an order or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReaderId(NonZeroU64);

impl ReaderId {
    /// Whoever writes from outside a system: every reader sees those writes.
    pub(crate) const NOBODY: ReaderId = ReaderId(NonZeroU64::MAX);
    /// A value index, which follows writes as a reader does but is no part of the world's state.
    pub(crate) const INDEX: ReaderId = ReaderId(NonZeroU64::MIN);

    /// A world's reader number `serial`. Later ones sort last.
    pub(crate) fn new(serial: u64, is_local: bool) -> ReaderId {
        ReaderId(NonZeroU64::MIN.saturating_add(2 * (serial + 1) + u64::from(is_local)))
    }

    /// Whether it belongs to a local schedule, and so is neither saved nor rewound.
    #[inline]
    pub(crate) fn is_local(self) -> bool {
        self.0.get().is_multiple_of(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Added,
    /// Written, or added.
    Changed,
}

/// One reader's interest in one kind of change to one type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Interest {
    pub info: &'static TypeInfo,
    pub reader: ReaderId,
    pub change: Change,
}

impl Interest {
    /// Whether its record is no part of the game, so that snapshots leave it out and restores leave it alone.
    pub fn is_local(self) -> bool {
        self.reader.is_local() || self.info.options.local
    }

    /// Tells it from the other interests in its type, and sorts them.
    #[inline]
    pub fn key(self) -> (ReaderId, Change) {
        (self.reader, self.change)
    }
}

/// Where an interest has bits, so that its reader need not look in every table.
pub(super) struct ChangeReader {
    pub interest: Interest,
    /// The tables that may have `pending` bits, in no fixed order.
    pub pending_in: Mutex<Vec<TableId>>,
    /// Whether there may be any, for those who would not take the lock.
    pub has_pending: AtomicBool,
    /// The tables that may have `shown` bits.
    pub shown_in: Mutex<Vec<TableId>>,
    /// What was pending at the last snapshot or restore, for the next snapshot to share.
    pub frozen: Mutex<PendingWords>,
    /// Whether what is pending may differ from `frozen`.
    pub is_edited: AtomicBool,
}

impl ChangeReader {
    pub fn new(interest: Interest) -> ChangeReader {
        ChangeReader {
            interest,
            pending_in: Mutex::default(),
            has_pending: AtomicBool::new(false),
            shown_in: Mutex::default(),
            frozen: Mutex::default(),
            is_edited: AtomicBool::new(false),
        }
    }
}

/// One interest's bits for one table.
pub(crate) struct ChangeBits {
    /// Repeats the interest's, to spare a search the pointers.
    pub(super) key: (ReaderId, Change),
    /// Whether the table is in the owner's `pending_in`.
    is_listed: AtomicBool,
    /// Whether it is listed, and the owner knows that it has been edited.
    pub(super) is_edited: AtomicBool,
    /// What changed since the reader last looked, but for what is still in a log.
    pub(super) pending: Bits,
    /// What the reader is looking at. Valid only until the next structural change.
    pub shown: Bits,
    /// What the reader wrote, which is news to all but itself.
    pub(super) own_writes: OnceLock<Box<WriteLog>>,
    pub(super) owner: Arc<ChangeReader>,
}

impl ChangeBits {
    pub(super) fn new(owner: &Arc<ChangeReader>, capacity: usize) -> ChangeBits {
        ChangeBits {
            key: owner.interest.key(),
            is_listed: AtomicBool::new(false),
            is_edited: AtomicBool::new(false),
            pending: Bits::with_capacity(capacity),
            shown: Bits::with_capacity(capacity),
            own_writes: OnceLock::new(),
            owner: Arc::clone(owner),
        }
    }

    /// Its own writes have been collected.
    pub(super) fn resize(&mut self, capacity: usize) {
        self.pending.resize(capacity);
        self.shown.resize(capacity);
        self.own_writes.take();
    }

    #[inline]
    pub(super) fn sees_writes_of(&self, writer: ReaderId) -> bool {
        self.key.1 == Change::Changed && self.key.0 != writer
    }

    /// To be called whenever a pending bit changes.
    #[inline]
    pub(super) fn note_edit(&self, table: TableId) {
        if !self.is_edited.load(Relaxed) {
            self.note_first_edit(table);
        }
    }

    #[cold]
    fn note_first_edit(&self, table: TableId) {
        self.is_edited.store(true, Relaxed);
        self.owner.is_edited.store(true, Relaxed);
        if !self.is_listed.load(Relaxed) {
            self.is_listed.store(true, Relaxed);
            lock(&self.owner.pending_in).push(table);
            self.owner.has_pending.store(true, Relaxed);
        }
    }

    /// To be called when the table is taken out of `pending_in`. Says whether it was there.
    pub(super) fn unlist(&self) -> bool {
        let was_listed = self.is_listed.load(Relaxed);
        self.is_listed.store(false, Relaxed);
        self.is_edited.store(false, Relaxed);
        self.owner.is_edited.store(true, Relaxed);
        was_listed
    }

    #[inline]
    pub(super) fn flag(&mut self, table: TableId, row: Row) {
        self.pending.set_mut(row.index());
        self.note_edit(table);
    }

    /// Makes these words of rows pending.
    pub(super) fn flag_words(&self, table: TableId, words: impl Iterator<Item = (usize, u64)>) {
        for (at, rows) in words {
            self.pending.set_word(at, rows);
            self.note_edit(table);
        }
    }

    /// Shows the reader what was pending. `shown` must be clear.
    pub(super) fn show(&mut self) {
        std::mem::swap(&mut self.pending, &mut self.shown);
        self.unlist();
    }
}
