//! The change records that travel with a table's rows: for each reader, a bit per row that it has yet to see.
//!
//! Most libraries stamp each value with a tick, and a reader scans all the stamps. Bits let a reader pay only
//! for the changes, rewind with the world, and never wrap however rarely the reader runs.

use crate::raw::{Bits, Row, TableId, TypeIndex, TypeInfo, lock};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A reader's name, as numbered by one world. It never reaches an order or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReaderId(u32);

impl ReaderId {
    /// Whoever writes from outside a system: every reader sees those writes.
    pub(crate) const NOBODY: ReaderId = ReaderId(u32::MAX);
    /// A value index, which follows writes as a reader does but is no part of the world's state.
    pub(crate) const INDEX: ReaderId = ReaderId(u32::MAX - 1);
    const LOCAL: u32 = 1 << 30;

    /// The reader whose name is at this place in a world's list.
    pub(crate) fn new(index: usize, is_local: bool) -> ReaderId {
        assert!(index < ReaderId::LOCAL as usize, "a world has under 2^30 readers");
        ReaderId(index as u32 | if is_local { ReaderId::LOCAL } else { 0 })
    }

    pub(crate) fn index(self) -> usize {
        (self.0 & !ReaderId::LOCAL) as usize
    }

    /// Whether it belongs to a local schedule, and so is neither saved nor rewound.
    #[inline]
    pub(crate) fn is_local(self) -> bool {
        self.0 / ReaderId::LOCAL == 1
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
}

/// Where an interest has bits, so that its reader need not look in every table.
pub(super) struct ChangeReader {
    pub interest: Interest,
    /// The tables that may have `pending` bits, in no fixed order.
    pub pending_in: Mutex<Vec<TableId>>,
    /// The tables that may have `shown` bits.
    pub shown_in: Mutex<Vec<TableId>>,
}

/// One interest's bits for one table.
pub(crate) struct ChangeBits {
    /// These three repeat the interest, to spare each write a pointer to follow.
    component: TypeIndex,
    reader: ReaderId,
    change: Change,
    /// Whether the table is in the owner's `pending_in`.
    pub(super) is_listed: AtomicBool,
    /// What changed since the reader last looked.
    pub pending: Bits,
    /// What the reader is looking at. Valid only until the next structural change.
    pub shown: Bits,
    pub(super) owner: Arc<ChangeReader>,
}

impl ChangeBits {
    pub(super) fn new(owner: &Arc<ChangeReader>, capacity: usize) -> ChangeBits {
        let mut bits = ChangeBits {
            component: owner.interest.info.index,
            reader: owner.interest.reader,
            change: owner.interest.change,
            is_listed: AtomicBool::new(false),
            pending: Bits::default(),
            shown: Bits::default(),
            owner: Arc::clone(owner),
        };
        bits.resize(capacity);
        bits
    }

    pub(super) fn resize(&mut self, capacity: usize) {
        self.pending.resize(capacity);
        self.shown.resize(capacity);
    }

    #[inline]
    pub(super) fn serves(&self, interest: Interest) -> bool {
        self.component == interest.info.index
            && self.reader == interest.reader
            && self.change == interest.change
    }

    /// Whether it records a write of `component` by `writer`. Nobody sees their own writes.
    #[inline]
    pub(super) fn sees_write(&self, component: TypeIndex, writer: ReaderId) -> bool {
        self.component == component && self.change == Change::Changed && self.reader != writer
    }

    /// To be called whenever a pending bit is set.
    #[inline]
    pub fn list(&self, table: TableId) {
        if !self.is_listed.load(Relaxed) {
            self.list_now(table);
        }
    }

    #[cold]
    fn list_now(&self, table: TableId) {
        if !self.is_listed.swap(true, Relaxed) {
            lock(&self.owner.pending_in).push(table);
        }
    }

    #[inline]
    pub(super) fn flag(&mut self, table: TableId, row: Row) {
        self.pending.set_mut(row.index());
        self.list(table);
    }

    /// Shows the reader what was pending. `shown` must be clear.
    pub(super) fn show(&mut self) {
        std::mem::swap(&mut self.pending, &mut self.shown);
        *self.is_listed.get_mut() = false;
    }
}
