//! Starting and rewinding the records behind `Added` and `Changed`.
//!
//! The bits of a record lie in the tables, under ids that mean nothing in another world. So a snapshot keeps only
//! the words that have bits set, under the reader's name, and a restore finds each table's new id.

use crate::raw::{Change, Interest, ReaderId, Restore, Structure, TableId, TypeInfo};
use crate::world::World;
use std::sync::Arc;

/// What one reader has yet to see of one kind of change to one type, in a snapshot.
pub(crate) struct RecordData {
    pub info: &'static TypeInfo,
    pub reader: Arc<str>,
    pub change: Change,
    /// The words of one table are together, and the tables in no fixed order.
    pub pending: Vec<PendingWord>,
}

/// A bit for each of 64 neighbouring rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PendingWord {
    /// `NONE` for the sparse set.
    pub table: TableId,
    pub word: u32,
    pub rows: u64,
}

/// All interests but those of indexes.
pub(super) fn of_readers(structure: &Structure) -> impl Iterator<Item = Interest> {
    structure.interests().filter(|interest| interest.reader != ReaderId::INDEX)
}

/// Starts a record in which everything is pending.
#[cold]
pub(super) fn start(world: &mut World, interest: Interest) {
    world.registry.add(interest.info);
    world.storage.add_interest(interest);
    for table in world.storage.holders(interest.info.index).filter(|table| !table.is_empty()) {
        if let Some(bits) = table.change_bits(interest) {
            bits.pending.set_rows(0..table.len());
            bits.list(table.id());
        }
    }
}

/// Starts a record with what is pending in another of the same type.
pub(super) fn copy(world: &mut World, from: Interest, to: Interest) {
    world.storage.add_interest(to);
    for (table, pending) in world.storage.pending(from) {
        if let Some(bits) = table.change_bits(to) {
            pending.words().for_each(|(word, rows)| bits.pending.set_word(word, rows));
            bits.list(table.id());
        }
    }
}

/// Costs a word for every 64 rows that have something pending.
pub(super) fn capture(world: &World) -> Vec<RecordData> {
    let record = |interest @ Interest { info, reader, change }| {
        let tables = if info.options.transient { Vec::new() } else { world.storage.pending(interest) };
        let pending = tables.into_iter().flat_map(|(table, bits)| {
            bits.words().map(|(word, rows)| PendingWord { table: table.id(), word: word as u32, rows })
        });
        let reader = Arc::clone(world.changes.readers.name(reader));
        RecordData { info, reader, change, pending: pending.collect() }
    };
    let mut records: Vec<_> = of_readers(&world.storage).filter(|it| !it.is_local()).map(record).collect();
    records.sort_by(|a, b| (a.info.name, &a.reader, a.change).cmp(&(b.info.name, &b.reader, b.change)));
    records
}

/// The rows have been restored.
pub(super) fn restore(world: &mut World, records: &[RecordData], restore: &Restore) {
    let interest_of = |record: &RecordData| Interest {
        info: record.info,
        reader: world.changes.readers.intern(&record.reader),
        change: record.change,
    };
    let wanted: Vec<_> = records.iter().map(interest_of).collect();
    for interest in of_readers(&world.storage).filter(|it| !it.is_local()).collect::<Vec<_>>() {
        if wanted.contains(&interest) {
            world.storage.drain_pending(interest, |_, _| {});
        } else {
            world.storage.remove_interest(interest);
        }
    }
    for (record, interest) in records.iter().zip(wanted).filter(|(_, it)| !it.is_local()) {
        world.storage.add_interest(interest);
        for words in record.pending.chunk_by(|left, right| left.table == right.table) {
            let id = restore.own_id(words[0].table);
            if let Some(bits) =
                world.storage.holder(record.info.index, id).and_then(|table| table.change_bits(interest))
            {
                words.iter().for_each(|pending| bits.pending.set_word(pending.word as usize, pending.rows));
                bits.list(id);
            }
        }
    }
}
