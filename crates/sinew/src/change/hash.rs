//! Hashing events and readers' places, which a checksum leaves out and a delta must reproduce.

use super::{ChangesData, QueueData, RecordData};
use crate::codec::hash_pair;
use crate::error::Error;
use crate::raw::{Change, StorageData};
use crate::store::Hasher;

impl ChangesData {
    /// `rows` is of the same snapshot.
    pub fn hash(&self, rows: &StorageData, hasher: &mut Hasher) -> Result<(), Error> {
        // Each part is named, so that a new one does not compile until it is hashed.
        let ChangesData { events, removals, records } = self;
        for queues in [events, removals] {
            hasher.count(queues.len());
            queues.iter().try_for_each(|queue| hash_queue(queue, hasher))?;
        }
        hasher.count(records.len());
        records.iter().for_each(|record| hash_record(record, rows, hasher));
        Ok(())
    }
}

fn hash_queue(
    QueueData { info, values, cursors, expiring }: &QueueData,
    hasher: &mut Hasher,
) -> Result<(), Error> {
    hasher.text(info.name);
    hasher.count(values.len());
    if let Some(first) = values.value(0) {
        hasher.start_type(first.info())?;
        hasher.column(values)?;
    }
    hasher.count(*expiring);
    hasher.count(cursors.len());
    for (reader, seen) in cursors {
        hasher.text(reader);
        hasher.count(*seen);
    }
    Ok(())
}

fn hash_record(
    RecordData { info, reader, change, pending }: &RecordData,
    rows: &StorageData,
    hasher: &mut Hasher,
) {
    hasher.text(info.name);
    hasher.text(reader);
    hasher.number(u32::from(*change == Change::Added));
    let blocks = pending.hashes(|words| {
        words.iter().map(|word| hash_pair(word.word.into(), word.rows)).fold(0, u64::wrapping_add)
    });
    // A table's id is local, and its position in the snapshot is not.
    let placed =
        blocks.map(|(table, hash)| hash_pair(rows.position(table).map_or(u64::MAX, |at| at as u64), hash));
    hasher.word(placed.fold(0, u64::wrapping_add));
}
