//! Keeping a list of rows from one loop to the next.
//!
//! Most frames change values, and not who holds what or links to whom. So a list that took look-ups to make is kept
//! with the stamps of all that it was made from, and serves for as long as those are the same.

use super::state::MatchedTables;
use crate::raw::{Stamp, Structure, TypeIndex, Version, lock};
use smallvec::SmallVec;
use std::sync::{Arc, Mutex};

pub(crate) type Stamps = SmallVec<[Stamp; 8]>;

/// A query with more tables than this goes by the slots, so that checking takes constant time.
const STAMPED_TABLES: usize = 32;

/// What a list was made from. Making one panics unless the state is current for the structure.
#[derive(PartialEq)]
pub(super) struct Inputs {
    lineage: u64,
    /// Where the list has addresses in columns.
    version: Option<Version>,
    /// How many of the stamps are those of tables.
    tables: usize,
    pub stamps: Stamps,
}

impl Inputs {
    /// While these are the same, so are the matching tables, and the entity in each of their rows.
    pub fn of_tables(matched: &MatchedTables, structure: &Structure) -> Inputs {
        if matched.spans.len() > STAMPED_TABLES {
            return Inputs::of_world(matched, structure);
        }
        assert!(matched.is_current(structure));
        Inputs {
            lineage: structure.version().lineage,
            version: None,
            tables: matched.spans.len(),
            stamps: matched.spans.iter().map(|span| structure.table(span.table).stamp()).collect(),
        }
    }

    /// While these are the same, so is the address of every entity's every table component.
    pub fn of_world(matched: &MatchedTables, structure: &Structure) -> Inputs {
        assert!(matched.is_current(structure));
        let version = structure.version();
        let stamps = std::iter::once(structure.slots().stamp()).collect();
        Inputs { lineage: version.lineage, version: Some(version), tables: 0, stamps }
    }
}

impl Structure {
    /// Stands for who holds a sparse component, and in which row.
    pub(crate) fn sparse_stamp(&self, component: TypeIndex) -> Stamp {
        self.sparse_set(component).map(|set| set.table().stamp()).unwrap_or_default()
    }
}

/// The last list of one query. Threads that read a world share its queries, hence the lock.
pub(super) struct Kept<List>(Mutex<Option<(Inputs, Arc<List>)>>);

impl<List> Default for Kept<List> {
    fn default() -> Self {
        Kept(Mutex::new(None))
    }
}

impl<List: Default> Kept<List> {
    /// The list for these inputs, or else one whose memory can be used again.
    pub fn get(&self, inputs: &Inputs) -> Result<Arc<List>, List> {
        let mut kept = lock(&self.0);
        match &*kept {
            Some((made_from, list)) if made_from == inputs => Ok(Arc::clone(list)),
            _ => Err(kept.take().and_then(|(_, stale)| Arc::into_inner(stale)).unwrap_or_default()),
        }
    }

    pub fn put(&self, inputs: Inputs, list: List) -> Arc<List> {
        let list = Arc::new(list);
        *lock(&self.0) = Some((inputs, Arc::clone(&list)));
        list
    }
}

/// Gives back the room that a much longer list left behind.
pub(super) fn trim<T>(items: &mut Vec<T>) {
    if items.capacity() > 4 * items.len() + 4096 {
        items.shrink_to(2 * items.len());
    }
}
