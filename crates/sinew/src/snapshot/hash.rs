//! The two hashes of a snapshot.
//!
//! Peers may have different readers, so a checksum leaves out events and readers. A delta carries those too, and must
//! know that it is applied to the very state that it was made from.
//!
//! They also differ in what they are quick at. A rollback game writes most of its rows each frame, and a delta should
//! cost its rows however they are scattered.

use super::SnapshotData;
use crate::error::Error;
use crate::raw::Grain;
use crate::store::Hasher;

impl SnapshotData {
    pub fn checksum(&self) -> Result<u64, Error> {
        let mut hasher = Hasher::new(Grain::Page);
        self.hash(&mut hasher).map(|()| hasher.finish())
    }

    /// All that the checksum counts, with events, removals and every reader's place. It too is the same in every
    /// process. It also fails on a held event that is not `Serialize`.
    pub fn state_hash(&self) -> Result<u64, Error> {
        let mut hasher = Hasher::new(Grain::Row);
        self.hash(&mut hasher)?;
        self.changes.hash(&self.storage, &mut hasher)?;
        Ok(hasher.finish())
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use serde::{Deserialize, Serialize};
    use std::collections::BTreeSet;

    #[derive(Component, Event, Clone, Copy, Serialize, Deserialize)]
    struct Number(u8);
    #[derive(Component, Clone)]
    struct Marked;

    fn hashes_after(edit: fn(&mut World, Entity)) -> (u64, u64) {
        let mut world = World::new();
        let passing = world.spawn(Marked);
        world.despawn(passing).unwrap();
        let entity = world.spawn(Number(0));
        world.spawn((Number(0), Marked));
        world.reader("hud").query::<(), Changed<Number>>();
        world.reader("hud").removed::<Number>().count();
        edit(&mut world, entity);
        let state = world.with_shared_data(|data| data.state_hash()).unwrap();
        assert_eq!(world.snapshot().unwrap().0.state_hash(), Ok(state));

        // There the tables have other ids.
        let (mut loaded, mut bytes) = (World::from_iter([(Number(0), Marked)]), Vec::new());
        loaded.register_event::<Number>();
        world.write_to(&mut bytes, Format::Binary).unwrap();
        loaded.read_from(&bytes[..]).unwrap();
        assert_eq!(loaded.snapshot().unwrap().0.state_hash(), Ok(state));
        (world.checksum().unwrap(), state)
    }

    #[test]
    fn events_and_readers_count_and_table_ids_do_not() {
        let edits: [fn(&mut World, Entity); 9] = [
            |_, _| {},
            |world, _| world.send(Number(1)),
            |world, _| world.send(Number(2)),
            |world, _| _ = (world.send(Number(1)), world.reader("hud").events::<Number>().count()),
            |world, _| _ = world.forget_reader("hud"),
            |world, _| _ = world.reader("map").query::<(), Changed<Number>>(),
            |world, entity| _ = world.get_mut::<Number>(entity),
            |world, _| world.query_mut::<(&mut Number, &Marked)>().for_each(drop),
            |world, entity| _ = world.remove::<Number>(entity).map(|same| world.insert(entity, same)),
        ];
        let (checksums, states): (BTreeSet<_>, BTreeSet<_>) = edits.map(hashes_after).into_iter().unzip();
        assert_eq!((checksums.len(), states.len()), (1, edits.len()));
    }
}
