//! Where every entity's components are, and the operations that move them.
//!
//! A loop is fastest over values that lie side by side. So entities with the same set of components, an
//! *archetype*, share a [`Table`] with a column for each type, and adding a component moves the entity's row to
//! another table. An entity's *slot* says which row is its own. A component that comes and goes often can live
//! in a *sparse set* instead, where it moves no row.
//!
//! Nothing here knows of observers, relations or `requires`. These always hold:
//!
//! - A living slot names a row, and that row names the slot.
//! - Each column of a table is as long as the table, and has at least the table's capacity, as its list of
//!   entities does.
//! - Whenever a table's column moves, or a table fills or empties, the tables' [`Version`] changes. A sparse set's
//!   column moves without that, so nothing keeps its address.
//! - Whenever a table's column moves, the table's stamp changes too.
//! - Once there is a snapshot, each write to a slot or to a table's list of entities marks its page. Until
//!   then, those have no base pages.

mod batch;
#[cfg(feature = "serde")]
mod builder;
mod change_bits;
mod data;
mod edges;
mod local;
mod mixed;
mod moves;
mod pending;
mod recipe;
mod recording;
mod renumber;
#[cfg(feature = "serde")]
mod revise;
mod slots;
mod sparse;
mod table;
mod tables;
mod track;
mod tracking;
mod typed;
mod view;
mod write_log;

#[cfg(feature = "serde")]
pub(crate) use builder::StorageBuilder;
pub(crate) use change_bits::{Change, Interest, ReaderId};
pub(crate) use data::{StorageData, TableData};
pub(crate) use edges::{Approach, InsertPlan};
pub(crate) use pending::PendingWords;
pub(crate) use recipe::RowRecipe;
pub(in crate::raw) use recording::TrackAddress;
pub(in crate::raw) use renumber::own_id;
#[cfg(feature = "serde")]
pub(crate) use revise::{ListEdit, Revision, TableRevision};
pub(crate) use slots::{Location, Slot, Slots};
pub(crate) use sparse::SparseSet;
pub(crate) use table::Table;
pub(in crate::raw) use tables::Tables;
pub(crate) use tables::Version;
pub(crate) use tracking::Departures;
pub(crate) use typed::MAX_TYPED;
pub(crate) use view::{StorageView, TableView};
pub(in crate::raw) use write_log::{Flag, Flags};

use super::recycle::Recycling;
use super::{
    ByType, Component, EntityIndex, InstructionSet, Mutable, Row, TableId, TypeIndex, TypeInfo, ValueRef,
};
use crate::entity::Entity;
use edges::Edges;
use std::ops::Deref;
use std::ptr::NonNull;
use tracking::Tracking;

/// Which entity has which components, and in which row. It gives no access to their values, so any code may
/// read it while systems write those.
pub struct Structure {
    slots: Slots,
    tables: Tables,
    sparse: ByType<SparseSet>,
    tracking: Tracking,
    edges: Edges,
    /// Whether pages are shared with a snapshot, so that writes must be marked.
    has_snapshot: bool,
    instruction_set: InstructionSet,
    recycling: Recycling,
}

/// The [`Structure`] with its values: `&Storage` may read them all, and `&mut Storage` may change anything.
pub(crate) struct Storage(Structure);

impl Deref for Storage {
    type Target = Structure;

    #[inline]
    fn deref(&self) -> &Structure {
        &self.0
    }
}

impl Default for Storage {
    fn default() -> Self {
        Storage(Structure {
            slots: Slots::default(),
            tables: Tables::default(),
            sparse: ByType::default(),
            tracking: Tracking::default(),
            edges: Edges::default(),
            has_snapshot: false,
            instruction_set: InstructionSet::detect(),
            recycling: Recycling,
        })
    }
}

impl Structure {
    /// Panics if another copy of the library made it. Each look-up by type checks that too, so this is for what
    /// goes by `TypeId`, which the copies may share, and for operations that must not be stopped halfway.
    #[inline]
    pub(crate) fn check_copy(&self) {
        self.sparse.numbering().check_is_running();
    }

    #[inline]
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    #[inline]
    pub(in crate::raw) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline]
    pub(crate) fn version(&self) -> Version {
        self.tables.version()
    }

    #[inline]
    pub(crate) fn has_snapshot(&self) -> bool {
        self.has_snapshot
    }

    #[inline]
    pub(crate) fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
    }

    #[inline]
    pub(crate) fn table(&self, id: TableId) -> &Table {
        &self.tables[id]
    }

    /// The tables with rows, in no fixed order.
    pub(crate) fn occupied_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.occupied().iter().map(|&id| &self.tables[id]).filter(|table| !table.is_empty())
    }

    /// Panics unless the entity is alive, as do the others that take an index.
    #[inline]
    pub(crate) fn table_of(&self, entity: EntityIndex) -> &Table {
        self.table(self.slots.location(entity).table)
    }

    #[inline]
    pub(crate) fn sparse_set(&self, component: TypeIndex) -> Option<&SparseSet> {
        self.sparse.get(component)
    }

    /// Those that have a set, by name.
    #[inline]
    pub(crate) fn sparse_types(&self) -> &[&'static TypeInfo] {
        self.sparse.types()
    }

    #[inline]
    pub(crate) fn has_sparse_components(&self, entity: EntityIndex) -> bool {
        !self.sparse.is_empty() && self.sparse_types_of(entity).next().is_some()
    }

    /// The table, or the sparse set's, and the row that hold this component of the entity.
    #[inline(always)]
    pub(crate) fn place_of(&self, entity: EntityIndex, info: &TypeInfo) -> Option<(&Table, Row)> {
        if info.options.sparse {
            let set = self.sparse.get(info.index)?;
            return Some((set.table(), set.row(entity)?));
        }
        let at = self.slots.location(entity);
        Some((self.table(at.table), at.row)).filter(|(table, _)| table.has(info.index))
    }

    #[inline]
    pub(crate) fn holds(&self, entity: EntityIndex, info: &TypeInfo) -> bool {
        match info.options.sparse {
            true => self.sparse.get(info.index).is_some_and(|set| set.row(entity).is_some()),
            false => self.table_of(entity).has(info.index),
        }
    }

    /// The types of an entity's components: those in its table, then the sparse ones, each by name.
    pub(crate) fn types_of(&self, entity: EntityIndex) -> impl Iterator<Item = &'static TypeInfo> {
        self.table_of(entity).types().iter().copied().chain(self.sparse_types_of(entity))
    }

    /// The types of an entity's sparse components, by name.
    #[inline]
    pub(crate) fn sparse_types_of(&self, entity: EntityIndex) -> impl Iterator<Item = &'static TypeInfo> {
        self.sparse.iter().filter(move |set| set.row(entity).is_some()).map(SparseSet::info)
    }

    /// The address of a component, with its table and row. `None` if the entity has none or is dead.
    #[inline]
    pub(in crate::raw) fn find<T: Component>(&self, entity: Entity) -> Option<(*mut T, &Table, Row)> {
        let at = self.slots.locate(entity)?;
        let (table, row) = if T::SPARSE {
            let set = self.sparse.get(T::type_index())?;
            (set.table(), set.row(entity.slot())?)
        } else {
            (self.table(at.table), at.row)
        };
        Some((table.first_value::<T>()?.wrapping_add(row.index()), table, row))
    }

    #[inline]
    pub(crate) fn has<T: Component>(&self, entity: Entity) -> bool {
        self.find::<T>(entity).is_some()
    }
}

impl Storage {
    pub fn use_portable_loops(&mut self) {
        self.0.instruction_set = InstructionSet::Portable;
    }

    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // SAFETY: a living entity's row holds a live `T`, and `self` is borrowed.
        self.find::<T>(entity).map(|(value, ..)| unsafe { &*value })
    }

    /// It counts as a write.
    #[inline]
    pub fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Option<&mut T> {
        let at = self.slots.locate(entity)?;
        let (table, row) = if T::SPARSE {
            let set = self.0.sparse.get_mut(T::type_index())?;
            let row = set.row(entity.slot())?;
            (&mut set.table, row)
        } else {
            (&mut self.0.tables[at.table], at.row)
        };
        let position = table.position(T::type_index());
        let first = table.first_value_at::<T>(position)?;
        table.note_write_at(position, row);
        // SAFETY: a living entity's row holds a live `T`, and `self` is borrowed mutably.
        Some(unsafe { NonNull::new_unchecked(first).add(row.index()).as_mut() })
    }

    #[inline(always)]
    pub fn value(&self, entity: EntityIndex, info: &'static TypeInfo) -> Option<ValueRef<'_>> {
        let (table, row) = self.place_of(entity, info)?;
        table.value(info, row)
    }

    /// In the order of [`types_of`](Structure::types_of).
    pub fn values(&self, entity: EntityIndex) -> impl Iterator<Item = ValueRef<'_>> {
        self.types_of(entity).filter_map(move |info| self.value(entity, info))
    }

    /// Gives back empty tables, spare rows and the hold on the last snapshot. It renumbers the tables.
    pub fn shrink(&mut self) {
        self.collect_writes();
        let this = &mut self.0;
        this.recycling.stop();
        this.slots.shrink();
        this.edges = Edges::default();
        let unmoved = this.tables.iter().take_while(|table| !table.is_empty()).count();
        let empty_tables = if unmoved < this.tables.len() { this.tables.compact() } else { Vec::new() };
        for table in this.tables.iter().skip(unmoved) {
            for (row, &entity) in table.entities().iter().enumerate() {
                this.slots.relocate(entity, Location { table: table.id(), row: Row::new(row) });
            }
        }
        this.relist_pending_changes();
        // From here on a snapshot's pages may drop, and so user code may panic.
        drop(empty_tables);
        this.tables.shrink_each();
        this.sparse.for_each_mut(|_, set| set.shrink());
        this.has_snapshot = false;
    }
}
