//! What a delta holds.
//!
//! It knows an entity by its slot, and gives the slots' generations apart. A value that is not sent stays with its slot,
//! whatever row or table that moves to. Types are known by their place in [`Edits::types`].

use crate::Entity;
use crate::codec::EncodedValues;
use crate::raw::{Change, EntityIndex, ListEdit, RowMask};
use crate::relation::LinkScript;
use crate::save::values::{SavedDefinition, SavedType};

/// Each list has only what changes. But for `tables`, it is sorted by type and then by name, with no repeats.
pub(in crate::save) struct Edits {
    pub start: u64,
    pub end: u64,
    /// By role and then by name.
    pub types: Vec<TypeEdit>,
    /// One for each slot; 0 for a retired one.
    pub generations: ListEdit<u32>,
    /// The last is reused first.
    pub free: ListEdit,
    /// The whole list, if it changes.
    pub revived: Option<Vec<(EntityIndex, u32)>>,
    /// Tables and sparse sets.
    pub tables: Vec<TableEdit>,
    pub relations: Vec<(usize, LinkScript)>,
    /// By slot. An empty text takes the name away.
    pub names: Vec<(EntityIndex, String)>,
    /// An event's own queue, and a component's queue of removals.
    pub queues: Vec<QueueEdit>,
    pub records: Vec<RecordEdit>,
}

pub(in crate::save) struct TypeEdit {
    pub saved: SavedType,
    /// For a type that was defined at run time, unless the earlier state has it.
    pub definition: Option<SavedDefinition>,
    /// All that are sent, in the order in which the edits use them. A resource has its new value, or none if it goes.
    pub values: EncodedValues,
}

pub(in crate::save) struct TableEdit {
    /// They ascend.
    pub types: Vec<usize>,
    pub entities: ListEdit,
    /// For each type, the rows whose values are sent. A struct without fields has none.
    pub columns: Vec<RowMask>,
}

/// A queue that is left with no values and no readers goes.
pub(in crate::save) struct QueueEdit {
    pub of: usize,
    pub len: usize,
    pub rows: RowMask,
    /// The values of `rows`, if they are removals.
    pub departed: Vec<Entity>,
    pub expiring: usize,
    /// How many values each reader has seen; `None` if it is forgotten.
    pub cursors: Vec<(String, Option<usize>)>,
}

/// What one reader has yet to see of one kind of change to one component. Rows that a table loses drop out unsaid.
pub(in crate::save) struct RecordEdit {
    pub of: usize,
    pub reader: String,
    pub change: Change,
    /// For some of [`Edits::tables`], which ascend, the rows that become pending or cease to be. `None` ends the record.
    pub toggles: Option<Vec<(usize, RowMask)>>,
}

impl RecordEdit {
    pub fn key(&self) -> (usize, &str, Change) {
        (self.of, &self.reader, self.change)
    }
}
