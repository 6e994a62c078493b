//! The typed paths of spawn, insert and remove, which write components straight into their columns.
//!
//! Each `try_` method does the whole operation if its edge is plain, and otherwise changes nothing and leaves
//! the operation to the caller's slower path.

use super::edges::Edge;
use super::table::is_tag;
use super::{Approach, Departures, InsertPlan, SparseSet, Storage, Structure, Table};
use crate::entity::Entity;
use crate::raw::types::bundle::{Sink, Source, Visitor};
use crate::raw::{Bundle, ByType, Component, DynamicBundle, EntityIndex, Row, TableId, TypeInfo};
use std::mem::{ManuallyDrop, MaybeUninit};

/// The most components that these paths take in one bundle.
pub(crate) const MAX_TYPED: usize = 32;

/// Row 0 of each of a bundle's columns, in the bundle's order. Once inlined, it lives in registers.
///
/// They are all looked up before anything is written: a load that follows a store may have to wait for
/// that store's address, which would run the look-ups one after another.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    data: [MaybeUninit<*mut u8>; MAX_TYPED],
    next: usize,
}

impl Columns {
    /// `table` has a column for each of the bundle's types that needs one.
    #[inline(always)]
    pub fn of<B: Bundle>(table: &Table) -> Columns {
        struct Find<'a>(&'a Table, Columns);
        impl Visitor for Find<'_> {
            #[inline(always)]
            fn visit<T: Component>(&mut self) {
                if !T::SPARSE && !is_tag::<T>() {
                    let Find(table, columns) = self;
                    columns.data[columns.next]
                        .write(table.column(T::type_index()).expect("the edge's column").data());
                    columns.next += 1;
                }
            }
        }
        let mut find = Find(table, Columns { data: [MaybeUninit::uninit(); MAX_TYPED], next: 0 });
        B::visit(&mut find);
        Columns { next: 0, ..find.1 }
    }

    /// Writes a bundle to a row, without counting it as live. It runs no user code.
    ///
    /// # Safety
    /// These are the current columns of `B`, and `row` is spare room in them. If the bundle has sparse
    /// types, each has its set and the entity is alive.
    #[inline]
    pub unsafe fn write<B: Bundle>(
        self,
        bundle: B,
        row: usize,
        sparse: &mut ByType<SparseSet>,
        entity: EntityIndex,
    ) {
        struct Write<'a>(Columns, usize, &'a mut ByType<SparseSet>, EntityIndex);
        impl Sink for Write<'_> {
            #[inline]
            fn put<T: Component>(&mut self, value: T) {
                let Write(columns, row, sparse, entity) = self;
                // SAFETY: the set or the spare row is for `T`, since a bundle puts its types in the order
                // in which it visits them.
                unsafe {
                    if T::SPARSE {
                        // Only a new entity comes here, which has no old value to drop.
                        std::mem::forget(
                            sparse.get_mut(T::type_index()).unwrap_unchecked().insert(*entity, value),
                        );
                    } else if !is_tag::<T>() {
                        columns.data[columns.next].assume_init().cast::<T>().add(*row).write(value);
                        columns.next += 1;
                    }
                }
            }
        }
        bundle.put(&mut Write(self, row, sparse, entity));
    }
}

/// Sets components that need no row to move: sparse ones, and table ones that the entity has.
struct Overwrite<'a> {
    structure: &'a mut Structure,
    entity: EntityIndex,
}

impl Sink for Overwrite<'_> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        if T::SPARSE {
            let set = self.structure.sparse.get_mut(T::type_index()).expect("the edge made the set");
            // SAFETY: the set under `T`'s index holds `T`.
            return drop(unsafe { set.insert(self.entity, value) });
        }
        let at = self.structure.slots.location(self.entity);
        let table = &mut self.structure.tables[at.table];
        table.note_write_mut(T::type_index(), at.row);
        if let Some(column) = table.column(T::type_index()) {
            // SAFETY: the row is a live `T`. The old value drops once the new one is in place.
            drop(unsafe { column.data().cast::<T>().add(at.row.index()).replace(value) });
        }
    }
}

/// Copies components out of a row that has them all, and is about to forget them.
struct ReadRow<'a> {
    table: &'a Table,
    row: Row,
}

impl Source for ReadRow<'_> {
    #[inline]
    fn take<T: Component>(&mut self) -> Option<T> {
        // SAFETY: the edge found `T` in this table, and the row is live.
        Some(unsafe { self.table.first_value::<T>().unwrap_unchecked().add(self.row.index()).read() })
    }
}

/// The set of a bundle's only component.
struct LoneSparse<'a> {
    set: &'a mut SparseSet,
    entity: EntityIndex,
    /// Whether a reader, an index or a snapshot must learn of the change.
    is_recorded: bool,
}

impl Sink for LoneSparse<'_> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: the set was found under the index of the bundle's only component.
        unsafe {
            let left =
                if self.is_recorded { Err(value) } else { self.set.add_unrecorded(self.entity, value) };
            if let Err(value) = left {
                drop(self.set.insert(self.entity, value));
            }
        }
    }
}

impl Source for LoneSparse<'_> {
    #[inline]
    fn take<T: Component>(&mut self) -> Option<T> {
        // SAFETY: the set was found under the index of the bundle's only component.
        unsafe {
            match self.is_recorded || !self.set.rows.is_flat() {
                true => self.set.take(self.entity),
                false => self.set.take_unrecorded(self.entity),
            }
        }
    }
}

impl Structure {
    /// # Safety
    /// The table has exactly the bundle's table components, and the bundle's sparse sets exist.
    #[inline(always)]
    unsafe fn spawn_into<B: Bundle>(&mut self, id: TableId, bundle: B) -> Entity {
        self.slots.check_room(1);
        let table = self.tables.open_row(id);
        let columns = Columns::of::<B>(table);
        let row = table.len();
        // SAFETY: the row was opened, and the table's columns are the bundle's, so it fills them all.
        unsafe {
            let (entity, generation) = table.add_entity(&mut self.slots);
            columns.write(bundle, row, &mut self.sparse, entity);
            entity.with_generation(generation)
        }
    }

    /// Opens a row of the plan's table, and moves the required values that belong there into it.
    fn open_planned_row(&mut self, table: TableId, plan: &InsertPlan, required: &mut DynamicBundle) -> usize {
        assert!(plan.required_types().iter().all(|info| required.has(info)));
        let table = self.tables.open_row(table);
        table.unpack(plan.required_types(), required);
        table.len()
    }
}

impl Storage {
    #[inline]
    pub fn try_spawn<B: Bundle>(
        &mut self,
        bundle: B,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
    ) -> Result<Entity, B> {
        let this = &mut self.0;
        let Edge::Move(id) = this.adding_edge::<B>(TableId::NONE, rules) else { return Err(bundle) };
        // SAFETY: that is where the edge leads, and it made the sets.
        Ok(unsafe { this.spawn_into(id, bundle) })
    }

    /// Spawns a bundle, and asks no rules. The caller has registered the types. Panics if there are more than
    /// [`MAX_TYPED`] columns.
    #[inline]
    pub fn spawn_bare<B: Bundle>(&mut self, bundle: B) -> Entity {
        let id = self.0.table_with::<B>(TableId::NONE);
        // SAFETY: that is the table, and finding it made the sets.
        unsafe { self.0.spawn_into(id, bundle) }
    }

    /// Panics unless the entity is alive.
    #[inline]
    pub fn try_insert<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        bundle: B,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
    ) -> Result<(), B> {
        let this = &mut self.0;
        let from = this.slots.location(entity);
        assert!(from.table != TableId::NONE);
        if let Some(set) =
            B::lone_sparse().and_then(|index| this.sparse.get_mut(index)).filter(|set| set.adds_plainly)
        {
            bundle.put(&mut LoneSparse {
                is_recorded: this.has_snapshot | set.table.is_tracked,
                set,
                entity,
            });
            return Ok(());
        }
        match this.adding_edge::<B>(from.table, rules) {
            Edge::Stay => bundle.put(&mut Overwrite { structure: this, entity }),
            Edge::Move(to) if B::lone_sparse().is_none() => {
                let table = this.tables.open_row(to);
                // SAFETY: the row was opened, and `to` has the columns of `from` and the bundle's.
                unsafe {
                    Columns::of::<B>(table).write(bundle, table.len(), &mut this.sparse, entity);
                    this.move_row(entity, from, to);
                }
            }
            // SAFETY: the edge leads to the table with the bundle's components, and made its sets.
            Edge::Mixed(to) if B::lone_sparse().is_none() => unsafe { this.insert_mixed(entity, to, bundle) },
            _ => return Err(bundle),
        }
        Ok(())
    }

    /// Within `Some`, the bundle if the entity had all of it. Panics unless the entity is alive.
    #[inline]
    pub fn try_remove<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
        departures: &mut dyn Departures,
    ) -> Option<Option<B>> {
        let this = &mut self.0;
        let from = this.slots.location(entity);
        if let Some(component) = B::lone_sparse() {
            let Some(set) = this.sparse.get_mut(component) else { return Some(None) };
            if set.removes_plainly {
                let is_tracked = set.table.is_tracked;
                let taken =
                    B::take(&mut LoneSparse { set, entity, is_recorded: this.has_snapshot | is_tracked });
                if is_tracked && taken.is_some() {
                    departures.note(this.slots.entity(entity), component);
                }
                return Some(taken);
            }
        }
        match this.removing_edge::<B>(from.table, rules) {
            Edge::Stay => Some(None),
            Edge::Move(to) if B::lone_sparse().is_none() => {
                this.tables.open_row(to);
                // Until the row has moved, the table owns these values too.
                let taken = ManuallyDrop::new(B::take(&mut ReadRow {
                    table: &this.tables[from.table],
                    row: from.row,
                }));
                // SAFETY: the row was opened, and `to` lacks exactly the columns that were just read.
                if unsafe { this.move_row(entity, from, to) } {
                    this.note_departures(this.slots.entity(entity), from.table, Some(to), departures);
                }
                Some(ManuallyDrop::into_inner(taken))
            }
            _ => None,
        }
    }

    /// Spawns a bundle with the values of what it requires. Panics if the plan is for anything else.
    pub fn spawn_planned<B: Bundle>(
        &mut self,
        plan: &InsertPlan,
        bundle: B,
        required: &mut DynamicBundle,
    ) -> EntityIndex {
        let this = &mut self.0;
        let to = plan.target::<B>(this, TableId::NONE);
        this.slots.check_room(1);
        let row = this.open_planned_row(to, plan, required);
        let table = &mut this.tables[to];
        // SAFETY: the row was opened, and the columns that were not just filled are the bundle's.
        let entity = unsafe {
            let (entity, _) = table.add_entity(&mut this.slots);
            Columns::of::<B>(table).write(bundle, row, &mut this.sparse, entity);
            entity
        };
        this.unpack_sparse(entity, plan.required_types(), required);
        entity
    }

    /// Like `spawn_planned`, for a living entity.
    pub fn insert_planned<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        plan: &InsertPlan,
        bundle: B,
        required: &mut DynamicBundle,
    ) {
        let this = &mut self.0;
        let from = this.slots.location(entity);
        let to = plan.target::<B>(this, this.tables[from.table].id());
        let row = this.open_planned_row(to, plan, required);
        // SAFETY: the row was opened, and `to` has the columns of `from`, those just filled and the bundle's.
        // A plan for an existing entity adds at least one type, and none that is sparse.
        unsafe {
            Columns::of::<B>(&this.tables[to]).write(bundle, row, &mut this.sparse, entity);
            this.move_row(entity, from, to);
        }
    }
}
