//! Numbering readers' names.
//!
//! A reader's place must survive a save, and no pointer or id does. So a reader is known by a name, which each
//! world numbers for speed. A number is given up when its reader is forgotten, and never used again.

use crate::raw::{ReaderId, unique_number};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;

pub(super) struct ReaderNames {
    names: FxHashMap<ReaderId, Arc<str>>,
    ids: FxHashMap<Arc<str>, ReaderId>,
    /// Apart, so that no name in a save can stand for a local reader.
    local_ids: FxHashMap<Arc<str>, ReaderId>,
    issued: u64,
    /// Unique in the process, and new whenever a number is given up.
    pub epoch: u64,
}

impl Default for ReaderNames {
    fn default() -> Self {
        let (names, ids, local_ids) = Default::default();
        ReaderNames { names, ids, local_ids, issued: 0, epoch: unique_number() }
    }
}

/// Takes an entry out, and gives the room back once most of it is spare.
pub(super) fn remove_and_shrink<K: Hash + Eq, V>(map: &mut FxHashMap<K, V>, key: &K) -> Option<V> {
    let value = map.remove(key);
    if map.len() < map.capacity() / 8 {
        map.shrink_to(map.len() * 2);
    }
    value
}

impl ReaderNames {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The game's readers, in no fixed order.
    pub fn ids(&self) -> impl Iterator<Item = ReaderId> {
        self.ids.values().copied()
    }

    pub fn find(&self, name: &str, is_local: bool) -> Option<ReaderId> {
        if is_local { &self.local_ids } else { &self.ids }.get(name).copied()
    }

    pub fn has_local(&self) -> bool {
        !self.local_ids.is_empty()
    }

    /// A reader of the game's.
    pub fn intern(&mut self, name: &str) -> ReaderId {
        self.intern_as(name, false)
    }

    pub fn intern_as(&mut self, name: &str, is_local: bool) -> ReaderId {
        self.find(name, is_local).unwrap_or_else(|| {
            let id = ReaderId::new(self.issued, is_local);
            let name: Arc<str> = name.into();
            self.issued += 1;
            self.names.insert(id, Arc::clone(&name));
            if is_local { &mut self.local_ids } else { &mut self.ids }.insert(name, id);
            id
        })
    }

    pub fn name(&self, id: ReaderId) -> &Arc<str> {
        &self.names[&id]
    }

    /// Gives up the number of a reader that has no place left.
    pub fn release(&mut self, id: ReaderId) {
        if let Some(name) = remove_and_shrink(&mut self.names, &id) {
            remove_and_shrink(if id.is_local() { &mut self.local_ids } else { &mut self.ids }, &name);
            self.epoch = unique_number();
        }
    }
}
