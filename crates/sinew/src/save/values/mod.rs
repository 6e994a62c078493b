//! The second stage: a save as checked values that need no types.
//!
//! Tools must open the saves of games whose code they do not have, and a game must refuse a bad save before
//! it changes anything. [`SaveFile`] serves both. It has a world's tables, links and queues, but with stable
//! names in place of types, and its values stay encoded. `layout` maps it to and from a file's tree, and
//! `check` makes sure that it describes a possible world.

mod check;
mod compare;
mod definitions;
mod gather;
mod io;
mod layout;
mod order;
mod relation;
mod table;
mod types;
mod why_different;

use std::fmt;
use std::sync::OnceLock;

pub(crate) use check::MAX_READERS;
pub(crate) use definitions::SavedDefinition;
pub(crate) use gather::{LooseTable, TablesBuilder};
pub use relation::SavedRelation;
pub(crate) use table::{SavedSet, SavedTable, SavedTables, TableLayout};
pub use types::SavedType;

use super::Format;
use crate::Entity;
use crate::codec::{EncodedValue, EncodedValues};
use crate::raw::{Change, EntityIndex};

/// Everything in a save, readable without the types that wrote it.
///
/// Opening checks the whole file, and values then stay encoded, so it takes little more memory than the
/// binary form does on disk. Writing it again, in either form, loses nothing. Names are raw text from
/// the file: pass them through [`printable`](crate::reflect::printable) before they reach a terminal.
///
/// A [`View`](crate::reflect::View) of it adds paths, text queries and a report of its tables and readers.
///
/// ```
/// use sinew::prelude::*;
/// use sinew::save::SaveFile;
///
/// let text = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Health": {"hp": 7}}}]}"#;
/// let file = SaveFile::from_bytes(text.as_bytes())?;
/// let hero = file.entities().next().unwrap();
/// assert_eq!(file.get(hero, "Health").unwrap().get("hp").unwrap().to::<u8>()?, 7);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct SaveFile {
    pub(crate) contents: Contents,
    types: Vec<SavedType>,
    slot_count: usize,
    /// By slot: the table and row of its entity, or a table past the end. Saving and loading need none.
    places: OnceLock<Vec<[u32; 2]>>,
    pub(crate) format: Option<Format>,
}

/// What a file lists. Checking it makes a [`SaveFile`], and sorts every list that has no order of its own.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    /// Versions and tags, with repeats. A type that is not listed has version 1 and is no tag.
    pub declared: Vec<SavedType>,
    /// By role and then by name.
    pub definitions: Vec<SavedDefinition>,
    pub tables: SavedTables,
    pub sparse_sets: Vec<SavedSet>,
    pub names: Vec<(Entity, String)>,
    pub relations: Vec<SavedRelation>,
    /// One value each.
    pub resources: Vec<(String, EncodedValues)>,
    /// The handles that spawns will reuse, the next one first.
    pub free: Vec<Entity>,
    /// The slots that ran out of generations.
    pub retired: Vec<u32>,
    /// For an entity that came back under an old handle: its slot's next generation.
    pub revived: Vec<(Entity, u32)>,
    pub events: Vec<SavedQueue>,
    /// By component; the values are handles.
    pub removals: Vec<SavedQueue>,
    pub changes: Vec<SavedChanges>,
}

/// Events or removals that some reader has yet to see.
#[derive(Clone, PartialEq)]
pub(crate) struct SavedQueue {
    pub name: String,
    pub held: EncodedValues,
    /// How many of `held` each reader has seen.
    pub readers: Vec<(String, usize)>,
    /// How many of `held` go at the end of this run if nobody reads them.
    pub expiring: usize,
}

impl SavedQueue {
    /// `None` if it says nothing, since a save leaves such a queue out.
    pub fn unless_blank(self) -> Option<SavedQueue> {
        (self.held.len() > 0 || !self.readers.is_empty() || self.expiring > 0).then_some(self)
    }
}

/// The entities that one reader has yet to see as added, or as changed.
#[derive(Clone, PartialEq)]
pub(crate) struct SavedChanges {
    pub component: String,
    pub reader: String,
    pub change: Change,
    pub unseen: Vec<Entity>,
}

impl SaveFile {
    /// The form in which it was read; `None` if it was made from a snapshot.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// How many entities are alive.
    pub fn len(&self) -> usize {
        self.slot_count - self.contents.free.len() - self.contents.retired.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many slots were ever used: living, free and retired.
    pub(crate) fn slot_count(&self) -> usize {
        self.slot_count
    }

    /// The living entities, table by table: in the order in which queries visit them.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.contents.tables.entities.iter().copied()
    }

    /// Whether the entity is alive. Constant time.
    pub fn contains(&self, entity: Entity) -> bool {
        self.place_of(entity).is_some()
    }

    /// The entity's table and row, if it is alive.
    #[inline]
    fn place_of(&self, entity: Entity) -> Option<(SavedTable<'_>, usize)> {
        self.place(entity.slot()).filter(|(table, row)| table.entities[*row] == entity)
    }

    /// The table and row of whoever lives in a slot.
    #[inline]
    pub(crate) fn place(&self, index: EntityIndex) -> Option<(SavedTable<'_>, usize)> {
        let places = self.places.get_or_init(|| self.contents.places());
        let &[table, row] = places.get(index.index())?;
        Some((self.contents.tables.get(table as usize)?, row as usize))
    }

    /// Whoever lives in a slot.
    #[inline]
    pub(crate) fn occupant(&self, index: EntityIndex) -> Option<Entity> {
        let (table, row) = self.place(index)?;
        Some(table.entities[row])
    }

    /// The entity's own name. Logarithmic time.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        Some(&order::find(&self.contents.names, &entity, |named| &named.0)?.1)
    }

    /// One component of an entity, by its stable name. A tag's value is null. Logarithmic time.
    pub fn get(&self, entity: Entity, component: &str) -> Option<EncodedValue<'_>> {
        let (table, row) = self.place_of(entity)?;
        let set = || order::find(&self.contents.sparse_sets, component, |set| &set.name);
        table.value(component, row).or_else(|| Some(set()?.entry(entity)?.1))
    }

    /// An entity's components: those in its table by name, then the sparse ones by name. It costs a
    /// search in each sparse set.
    pub fn components(&self, entity: Entity) -> impl Iterator<Item = (&str, EncodedValue<'_>)> {
        let sparse = self.contents.sparse_sets.iter().filter_map(move |set| set.entry(entity));
        self.place_of(entity).into_iter().flat_map(|(table, row)| table.row(row)).chain(sparse)
    }

    /// Every type that the save mentions, by name.
    pub fn types(&self) -> &[SavedType] {
        &self.types
    }

    /// The relation types that have links, by name.
    pub fn relations(&self) -> &[SavedRelation] {
        &self.contents.relations
    }

    /// The links of one relation type, such as `sinew.ChildOf`; `None` if it has none.
    pub fn relation(&self, name: &str) -> Option<&SavedRelation> {
        order::find(self.relations(), name, SavedRelation::name)
    }

    /// The resources, by name.
    pub fn resources(&self) -> impl Iterator<Item = (&str, EncodedValue<'_>)> {
        self.contents.resources.iter().map(|(name, value)| (&**name, EncodedValue(value.cursor())))
    }

    /// Each event type by name, with the events still held, oldest first.
    pub fn events(&self) -> impl Iterator<Item = (&str, impl ExactSizeIterator<Item = EncodedValue<'_>>)> {
        self.contents.events.iter().map(|queue| (&*queue.name, queue.held.iter()))
    }
}

impl fmt::Debug for SaveFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SaveFile")
            .field("entities", &self.len())
            .field("types", &self.types)
            .finish_non_exhaustive()
    }
}
