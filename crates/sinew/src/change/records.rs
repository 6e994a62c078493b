//! Starting and rewinding the records behind `Added` and `Changed`.
//!
//! The bits of a record lie in the tables, under ids that mean nothing in another world. So a snapshot keeps only
//! the words that have bits set, under the reader's name, and a restore finds each table's new id.

use crate::raw::{Change, Interest, PendingWords, ReaderId, Restore, Structure, TypeInfo};
use crate::world::World;
use std::sync::Arc;

/// What one reader has yet to see of one kind of change to one type, in a snapshot.
#[derive(Clone)]
pub(crate) struct RecordData {
    pub info: &'static TypeInfo,
    pub reader: Arc<str>,
    pub change: Change,
    pub pending: PendingWords,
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
    world.storage.set_all_pending(interest);
}

/// Starts a record with what is pending in another of the same type.
pub(super) fn copy(world: &mut World, from: Interest, to: Interest) {
    let pending = world.storage.freeze_pending(from);
    world.storage.add_interest(to);
    world.storage.thaw_pending(to, &pending, |id| id);
}

/// A record that has changed since the last time costs a word for every 64 rows that have something pending.
pub(super) fn capture(world: &World) -> Vec<RecordData> {
    let record = |interest @ Interest { info, reader, change }| {
        let pending = if info.options.transient {
            PendingWords::default()
        } else {
            world.storage.freeze_pending(interest)
        };
        RecordData { info, reader: Arc::clone(world.changes.readers.name(reader)), change, pending }
    };
    let mut records: Vec<_> = of_readers(&world.storage).filter(|it| !it.is_local()).map(record).collect();
    records.sort_by(|a, b| (a.info.name, &a.reader, a.change).cmp(&(b.info.name, &b.reader, b.change)));
    records
}

/// The rows have been restored.
pub(super) fn restore(world: &mut World, records: &[RecordData], restore: &Restore) {
    let key = |interest: Interest| (interest.key(), interest.info.name);
    let mut wanted = Vec::with_capacity(records.len());
    for RecordData { info, reader, change, pending } in records {
        wanted.push((
            Interest { info, reader: world.changes.readers.intern(reader), change: *change },
            pending,
        ));
    }
    wanted.retain(|(interest, _)| !interest.is_local());
    // Tables keep their readers in this order, so removing backwards and adding forwards shifts the fewest.
    wanted.sort_unstable_by_key(|&(interest, _)| key(interest));
    let present: Vec<_> = of_readers(&world.storage).filter(|held| !held.is_local()).collect();
    for interest in present.into_iter().rev() {
        if wanted.binary_search_by_key(&key(interest), |&(interest, _)| key(interest)).is_err() {
            world.storage.remove_interest(interest);
        }
    }
    for (interest, pending) in wanted {
        world.storage.add_interest(interest);
        world.storage.thaw_pending(interest, pending, |id| restore.own_id(id));
    }
}
