//! The rows of one column that have been written, before anyone has asked.
//!
//! A write is in the innermost loop, and those who want to hear of it may be many: every reader, an index, the next
//! snapshot. So a write is noted once, here, and handed to all of them 64 rows at a time when one of them asks.
//!
//! A log has two halves. Code that knows many rows at once sets *bits*. A single row cannot do that cheaply: a
//! [`Mut`](crate::Mut) may outlive its loop and be sent to another thread, so its bit would need a locked
//! instruction. It sets a *flag* instead, a byte that comes with the right to the row. That is one plain store, which
//! vectorises. Collecting packs 64 flags into a word.

use crate::raw::bits::{BLOCK, Bits, BlockRows, RAISED, ones, pack};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8};

/// The flags of 64 rows, or of 64 such lines.
#[repr(align(64))]
struct Line(UnsafeCell<[u8; 64]>);

// SAFETY: a row's flag is only used with the sole right to the row, and a line's flag is stored atomically. Lines are
// read only while nobody has such a right.
unsafe impl Sync for Line {}

impl Line {
    /// Lowers the flags, and gives those that were raised.
    ///
    /// # Safety
    /// Nobody else is using the line.
    #[inline]
    unsafe fn take(&self) -> u64 {
        // SAFETY: nobody else is using the line.
        let flags = unsafe { &mut *self.0.get() };
        let raised = pack(flags);
        *flags = [0; 64];
        raised
    }
}

/// One row's flag.
pub(in crate::raw) struct Flag<'a>(&'a mut u8);

impl Flag<'_> {
    #[inline]
    pub fn raise(&mut self) {
        *self.0 = RAISED;
    }
}

/// The flags of an open log. A raised one is found only if its row was announced, here or in the summary of the bits.
#[derive(Clone, Copy)]
pub struct Flags<'a> {
    /// A flag for each row, and after `row_lines` lines of those, a flag for each line.
    first: NonNull<u8>,
    row_lines: usize,
    log: PhantomData<&'a WriteLog>,
}

impl<'a> Flags<'a> {
    /// # Safety
    /// The row is in the table, and the caller has the sole right to write it for `'a`.
    #[inline]
    pub(in crate::raw) unsafe fn of(self, row: usize) -> Flag<'a> {
        // SAFETY: there is a flag for each row of the table's capacity, and it goes with the right to the row.
        Flag(unsafe { self.first.add(row).as_mut() })
    }

    /// Has the next collection look at the row's flag.
    ///
    /// # Safety
    /// As for `of`.
    #[inline]
    pub(in crate::raw) unsafe fn announce(self, row: usize) {
        // SAFETY: there is a flag for each line. While a row may be written, all who use that flag do so atomically.
        unsafe { AtomicU8::from_ptr(self.first.add(self.row_lines * 64 + row / 64).as_ptr()) }
            .store(RAISED, Relaxed);
    }
}

/// Each half takes memory only once it is used.
#[derive(Default)]
pub(super) struct WriteLog {
    /// The start of `lines` if they have been handed out since the last collection, and otherwise null.
    open: AtomicPtr<u8>,
    /// The table's capacity, in 64s.
    row_lines: usize,
    lines: OnceLock<Box<[Line]>>,
    bits: OnceLock<Bits>,
}

impl WriteLog {
    pub fn new(capacity: usize) -> WriteLog {
        WriteLog { row_lines: capacity.div_ceil(64), ..WriteLog::default() }
    }

    pub fn capacity(&self) -> usize {
        self.row_lines * 64
    }

    #[inline]
    pub fn bits(&self) -> &Bits {
        self.bits.get_or_init(|| Bits::with_capacity(self.capacity()))
    }

    #[inline]
    fn flags_at(&self, first: NonNull<u8>) -> Flags<'_> {
        Flags { first, row_lines: self.row_lines, log: PhantomData }
    }

    /// `None` unless they have been opened since the last collection.
    #[inline]
    pub fn flags(&self) -> Option<Flags<'_>> {
        NonNull::new(self.open.load(Acquire)).map(|first| self.flags_at(first))
    }

    pub fn open_flags(&self) -> Flags<'_> {
        let count = self.row_lines + self.row_lines.div_ceil(64);
        let lines = self.lines.get_or_init(|| (0..count).map(|_| Line(UnsafeCell::new([0; 64]))).collect());
        let first = NonNull::from(&**lines).cast();
        self.open.store(first.as_ptr(), Release);
        self.flags_at(first)
    }

    /// Raises and announces a row's flag, unless they have not been opened since the last collection.
    #[inline(always)]
    pub fn raise_if_open(&mut self, row: usize) -> bool {
        let Some(first) = NonNull::new(*self.open.get_mut()) else { return false };
        assert!(row / 64 < self.row_lines);
        let flags = self.flags_at(first);
        // SAFETY: the row has a flag, and the log is borrowed mutably.
        unsafe {
            flags.of(row).raise();
            flags.announce(row);
        }
        true
    }

    /// Takes one row out of the log, and says whether it was there.
    #[inline]
    pub fn take_row(&mut self, row: usize) -> bool {
        let is_flagged = !self.open.get_mut().is_null()
            && self.lines.get().is_some_and(|lines| {
                // SAFETY: the log is borrowed mutably, so nobody else is using a flag.
                std::mem::take(unsafe { &mut (*lines[row / 64].0.get())[row % 64] }) != 0
            });
        is_flagged | self.bits.get_mut().is_some_and(|bits| bits.take(row))
    }

    /// Empties the log, and shows `visit` each block that has a written row.
    ///
    /// # Safety
    /// Nobody has the right to write a row, and nobody else is collecting.
    #[inline]
    pub unsafe fn collect(&self, mut visit: impl FnMut(&BlockRows<'_>)) {
        let lines = self.lines.get().filter(|_| !self.open.load(Relaxed).is_null());
        let lines = lines.map(|lines| lines.split_at(self.row_lines));
        let bits = self.bits.get();
        self.open.store(ptr::null_mut(), Relaxed);
        if lines.is_none() && bits.is_none() {
            return;
        }
        let mut words = [0; BLOCK / 64];
        for block in 0..self.row_lines.div_ceil(64) {
            // SAFETY: only a writer or a collector uses a line, and there is no other.
            let announced = lines.map_or(0, |(_, summary)| unsafe { summary[block].take() });
            let mut present = 0;
            for bit in ones(announced | bits.map_or(0, |bits| bits.take_summary(block))) {
                let at = block * 64 + bit;
                // SAFETY: only a writer or a collector uses a line, and there is no other.
                let flagged = lines.map_or(0, |(rows, _)| unsafe { rows[at].take() });
                words[bit] = flagged | bits.map_or(0, |bits| bits.take_word(at));
                present |= u64::from(words[bit] != 0) << bit;
            }
            if present != 0 {
                visit(&BlockRows { at: block, present, words: &words });
            }
        }
    }
}
