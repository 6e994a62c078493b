//! What one table records of one of its types: a log of writes, and each reader's bits.
//!
//! Writers add to the log, and put the track in an *inbox*. Whoever needs the readers' bits or the column's dirty
//! marks first empties that inbox, which *collects* each log in it. So a write costs the same however many read it.
//!
//! Nobody sees their own writes. So a reader that writes what it reads has a log of its own, which goes to all others.

use super::change_bits::{Change, ChangeBits, ChangeReader, Interest, ReaderId};
use super::write_log::{Flags, WriteLog};
use crate::raw::bits::{Bits, BlockRows};
use crate::raw::{Column, Row, TableId, TypeIndex, lock};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A scan of this many is quicker than a binary search.
const FEW_READERS: usize = 8;

/// The tracks whose logs may hold writes.
#[derive(Default)]
pub(super) struct Inbox {
    /// Its lock is held while they are collected.
    pub tracks: Mutex<Vec<(TableId, TypeIndex)>>,
    /// Spares an empty one the lock. It is cleared only once a collection is complete.
    pub is_filled: AtomicBool,
}

pub(super) struct Track {
    log: WriteLog,
    /// Sorted by [`Interest::key`], so that all tables list a type's readers alike.
    pub readers: Vec<ChangeBits>,
    /// Whether it is in its inbox.
    pub is_listed: AtomicBool,
    pub component: TypeIndex,
    /// `None` only until the table joins a world.
    pub inbox: Option<Arc<Inbox>>,
}

impl Track {
    pub fn new(component: TypeIndex) -> Track {
        let is_listed = AtomicBool::new(false);
        Track { log: WriteLog::default(), readers: Vec::new(), is_listed, component, inbox: None }
    }

    #[inline]
    fn position(&self, key: (ReaderId, Change)) -> Option<usize> {
        match self.readers.len() <= FEW_READERS {
            true => self.readers.iter().position(|bits| bits.key == key),
            false => self.readers.binary_search_by_key(&key, |bits| bits.key).ok(),
        }
    }

    #[inline]
    pub fn bits(&self, interest: Interest) -> Option<&ChangeBits> {
        Some(&self.readers[self.position(interest.key())?])
    }

    #[inline]
    pub fn bits_mut(&mut self, interest: Interest) -> Option<&mut ChangeBits> {
        self.position(interest.key()).map(|at| &mut self.readers[at])
    }

    pub fn add_reader(&mut self, at: usize, reader: &Arc<ChangeReader>) {
        self.readers.insert(at, ChangeBits::new(reader, self.log.capacity()));
    }

    #[inline]
    fn list(&self, table: TableId) {
        if !self.is_listed.load(Relaxed) {
            self.list_now(table);
        }
    }

    #[cold]
    fn list_now(&self, table: TableId) {
        let inbox = self.inbox.as_ref().expect("the table is in a world");
        let mut tracks = lock(&inbox.tracks);
        if !self.is_listed.load(Relaxed) {
            self.is_listed.store(true, Relaxed);
            tracks.push((table, self.component));
            inbox.is_filled.store(true, Relaxed);
        }
    }

    /// The log for this writer, which is now due to be collected.
    #[inline]
    fn open_log(&self, table: TableId, writer: ReaderId) -> &WriteLog {
        self.list(table);
        if writer != ReaderId::NOBODY
            && let Some(at) = self.position((writer, Change::Changed))
        {
            return self.readers[at].own_writes.get_or_init(|| Box::new(WriteLog::new(self.log.capacity())));
        }
        &self.log
    }

    /// The table's id is read only if the log has to be opened.
    #[inline(always)]
    pub fn flags(&self, table: &TableId, writer: ReaderId) -> Flags<'_> {
        match self.log.flags() {
            Some(flags) if writer == ReaderId::NOBODY => flags,
            _ => self.open_flags(*table, writer),
        }
    }

    #[cold]
    fn open_flags(&self, table: TableId, writer: ReaderId) -> Flags<'_> {
        self.open_log(table, writer).open_flags()
    }

    #[inline]
    pub fn recorder(&self, table: TableId, writer: ReaderId, is_shared: bool) -> RowRecorder<'_> {
        RowRecorder { bits: self.open_log(table, writer).bits(), is_shared }
    }

    /// Records a write from outside any system, if the log is in use.
    #[inline(always)]
    pub fn try_log_write(&mut self, row: Row) -> bool {
        self.log.raise_if_open(row.index())
    }

    /// Records one in any case.
    #[inline]
    pub fn note_write(&mut self, table: TableId, column: Option<&mut Column>, row: Row) {
        let marks = column.map(|column| &mut column.dirty).filter(|marks| !marks.is_blank());
        // For one listener, a log would only add a step.
        match (&mut self.readers[..], marks) {
            ([], marks) => marks.into_iter().for_each(|marks| marks.mark_mut(row.index())),
            ([only], None) if only.key.1 == Change::Changed => only.flag(table, row),
            _ => {
                self.open_flags(table, ReaderId::NOBODY);
                self.try_log_write(row);
            }
        }
    }

    /// Hands what the logs hold to the readers and to the column's dirty marks.
    ///
    /// # Safety
    /// Nobody has the right to write the component, and nobody else is collecting this track.
    pub unsafe fn collect(&self, table: TableId, column: Option<&Column>) {
        let hand_over = |block: &BlockRows<'_>, writer: ReaderId| {
            if let Some(column) = column {
                column.dirty.mark_block(block);
            }
            for bits in self.readers.iter().filter(|bits| bits.sees_writes_of(writer)) {
                bits.pending.set_block(block);
                bits.note_edit(table);
            }
        };
        let own = self.readers.iter().filter_map(|bits| Some((&**bits.own_writes.get()?, bits.key.0)));
        for (log, writer) in own.chain([(&self.log, ReaderId::NOBODY)]) {
            // SAFETY: the caller rules out writers and other collectors.
            unsafe { log.collect(|block| hand_over(block, writer)) };
        }
    }

    /// Hands the readers what the logs hold of one row, which is about to move. The move marks it dirty.
    #[inline(always)]
    pub fn settle(&mut self, table: TableId, row: Row) {
        if *self.is_listed.get_mut() {
            self.settle_logs(table, row);
        }
    }

    #[inline(never)]
    fn settle_logs(&mut self, table: TableId, row: Row) {
        if self.log.take_row(row.index()) {
            self.flag_readers(table, row, ReaderId::NOBODY);
        }
        for at in 0..self.readers.len() {
            let bits = &mut self.readers[at];
            if bits.own_writes.get_mut().is_some_and(|log| log.take_row(row.index())) {
                let writer = bits.key.0;
                self.flag_readers(table, row, writer);
            }
        }
    }

    fn flag_readers(&mut self, table: TableId, row: Row, writer: ReaderId) {
        self.readers
            .iter_mut()
            .filter(|bits| bits.sees_writes_of(writer))
            .for_each(|bits| bits.flag(table, row));
    }

    /// Makes room for this many rows.
    pub fn resize(&mut self, table: TableId, column: Option<&Column>, capacity: usize) {
        if *self.is_listed.get_mut() {
            // SAFETY: writers and collectors borrow the track, and it is borrowed mutably.
            unsafe { self.collect(table, column) };
        }
        self.log = WriteLog::new(capacity);
        self.readers.iter_mut().for_each(|bits| bits.resize(self.log.capacity()));
    }
}

/// Adds rows to a log, from outside the typed loops.
#[derive(Clone, Copy)]
pub(crate) struct RowRecorder<'a> {
    bits: &'a Bits,
    /// Whether another thread may be adding to the same log, so that locked instructions are needed.
    is_shared: bool,
}

/// The word that has this bit, and its mask.
#[inline]
fn place_of_bit(bit: usize) -> (usize, u64) {
    (bit / 64, 1 << (bit % 64))
}

/// Gathers neighbouring masks for one word in a register, and stores them together.
#[inline(always)]
fn gather(masks: impl Iterator<Item = (usize, u64)>, store: impl Fn(usize, u64)) {
    let (at, gathered) = masks.fold((0, 0), |(at, gathered), (word, mask)| {
        if word == at {
            return (at, gathered | mask);
        }
        if gathered != 0 {
            store(at, gathered);
        }
        (word, mask)
    });
    if gathered != 0 {
        store(at, gathered);
    }
}

impl RowRecorder<'_> {
    #[inline]
    fn word(self, at: usize, rows: u64) {
        if self.is_shared { self.bits.set_word_locked(at, rows) } else { self.bits.set_word(at, rows) }
    }

    #[inline]
    pub fn row(self, row: Row) {
        self.word(row.index() / 64, 1 << (row.index() % 64));
    }

    #[inline]
    pub fn rows(self, rows: impl Iterator<Item = Row>) {
        self.words(rows.map(|row| place_of_bit(row.index())));
    }

    /// Takes the rows under each word's mask.
    #[inline]
    pub fn words(self, words: impl Iterator<Item = (usize, u64)>) {
        gather(words, |at, rows| self.word(at, rows));
    }

    /// [`announce`](Self::announce) for whole words.
    #[inline]
    pub fn announce_words(self, words: impl Iterator<Item = usize>) {
        gather(words.map(place_of_bit), |block, words| self.bits.set_summary(block, words, self.is_shared));
    }

    #[inline]
    pub fn range(self, rows: Range<usize>) {
        self.bits.fill_words(rows.clone(), self.is_shared);
        self.announce(rows);
    }

    /// Has the next collection look at the flags of these rows.
    #[inline]
    pub fn announce(self, rows: Range<usize>) {
        self.bits.fill_summary(rows, self.is_shared);
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;

    #[derive(Component)]
    struct Gold(u32);

    #[test]
    fn a_write_touches_no_reader_until_one_asks() {
        let mut world = World::new();
        let all = world.spawn_batch((0..200).map(Gold));
        let ask = |world: &mut World, name| world.reader(name).query::<(), Changed<Gold>>().len();
        assert_eq!(["a", "b", "c"].map(|name| ask(&mut world, name)), [200; 3]);

        world.query_mut::<Mut<Gold>>().iter_mut().take(10).for_each(|mut gold| gold.0 += 1);
        world.query_mut::<&mut Gold>().get_mut(all[70]).unwrap().0 += 1;
        world.query_mut::<&mut Gold>().is_a(all[140]).for_each(|gold| gold.0 += 1);
        world.get_mut::<Gold>(all[199]).unwrap().0 += 1;
        let readers = &world.storage.table_of(all[0].slot()).tracks[0].readers;
        assert_eq!(readers.iter().map(|bits| bits.pending.rows().count()).collect::<Vec<_>>(), [0; 3]);
        assert_eq!(["a", "b", "c"].map(|name| ask(&mut world, name)), [13; 3]);
    }
}
