//! Creating, moving and deleting rows, with the values in a [`DynamicBundle`] or dropped.

use super::sparse::SparseSet;
use super::table::Archetype;
use super::{Departures, Location, Slots, Storage, Structure, Table};
use crate::entity::Entity;
use crate::raw::{
    Column, DynamicBundle, EntityIndex, Row, TableId, TypeInfo, TypeList, finish_despite_panic,
    without_unwinding,
};

impl Table {
    /// Counts every column's row after the last as live.
    ///
    /// # Safety
    /// The row was opened, and each column's value is written before anything can panic.
    #[inline(always)]
    unsafe fn add_row(&mut self, entity: EntityIndex) {
        let row = self.len();
        self.entities.push(entity);
        for column in self.columns.iter_mut() {
            // SAFETY: an opened row is within the capacity, and the caller writes it.
            unsafe { column.extend_to(row + 1) };
        }
    }

    /// Adds a row for a new entity, and gives its slot and generation.
    ///
    /// # Safety
    /// As for `add_row`, and there is room for a slot.
    #[inline(always)]
    pub(super) unsafe fn add_entity(&mut self, slots: &mut Slots) -> (EntityIndex, u32) {
        let row = self.len();
        let (entity, generation) = slots.allocate(Location { table: self.id, row: Row::new(row) });
        // SAFETY: the caller opened the row, and writes it.
        unsafe { self.add_row(entity) };
        if self.is_tracked {
            self.note_born(row..row + 1);
        }
        (entity, generation)
    }

    /// Pushes the table components among `types` to their columns, ahead of the row that will hold them.
    #[inline]
    pub(super) fn unpack(&mut self, types: &[&'static TypeInfo], bundle: &mut DynamicBundle) {
        for info in types.iter().filter(|info| !info.options.sparse) {
            match self.column_mut(info.index) {
                Some(column) => bundle.move_into(column),
                None => bundle.release_tag(info),
            }
        }
    }

    /// Finishes taking out a row that the columns have lost. Says whether the table is now empty or is tracked.
    #[inline]
    fn give_up_row(&mut self, row: Row, slots: &mut Slots) -> bool {
        if let Some(moved) = self.close_row(row) {
            slots.set_row(moved, row);
        }
        self.is_tracked || self.is_empty()
    }

    /// Has each column of `source` forget a row, once those that the two tables share have copied it to `row`.
    ///
    /// # Safety
    /// `row` is spare room, and `source_row` is live.
    #[inline]
    unsafe fn take_shared(&self, row: usize, source: &mut Table, source_row: usize) {
        let mut rest = &self.columns[..];
        for from in &mut source.columns {
            // Both lists are sorted by name, so a branch finds the column sooner than a look-up.
            let is_next =
                |rest: &[Column]| rest.first().is_some_and(|to| std::ptr::eq(to.info(), from.info()));
            if !is_next(rest) {
                match self.columns.get(self.position(from.type_index())..) {
                    Some(found @ [_, ..]) => rest = found,
                    _ => {
                        // SAFETY: the row is live.
                        unsafe { from.forget_row(source_row) };
                        continue;
                    }
                }
            }
            // SAFETY: columns with one description or index have one type, and both rows are within the capacities.
            unsafe { from.give_row(source_row, &rest[0], row) };
            rest = &rest[1..];
        }
    }
}

impl Structure {
    /// The table for these types, which all differ and are not sparse.
    pub(super) fn table_for(&mut self, types: &[&'static TypeInfo]) -> TableId {
        self.tables.find(types).unwrap_or_else(|| self.make_table(Archetype::new(types)))
    }

    /// No table has this archetype yet.
    pub(super) fn make_table(&mut self, archetype: Archetype) -> TableId {
        let mut table = Table::new(archetype);
        self.tracking.enrol(&mut table);
        self.tables.adopt(table)
    }

    /// The table that differs from `from` (or from none) by these types. Sparse ones are ignored.
    pub(super) fn table_after(
        &mut self,
        from: TableId,
        added: &[&'static TypeInfo],
        removed: &[&'static TypeInfo],
    ) -> TableId {
        let before = self.tables.get(from.index()).map_or(&[][..], Table::types);
        let kept = before.iter().filter(|info| !removed.contains(info));
        let new = added.iter().filter(|info| !info.options.sparse && !before.contains(info));
        let mut types = TypeList::new();
        // `collect` takes several times as long over a chain.
        kept.chain(new).for_each(|&info| types.push(info));
        self.table_for(&types)
    }

    pub(super) fn make_sparse_set(&mut self, info: &'static TypeInfo) -> &mut SparseSet {
        self.sparse.get_or_insert(info, || {
            let mut set = SparseSet::new(info);
            self.tracking.enrol(&mut set.table);
            set
        })
    }

    /// Moves the sparse components among `types` to an entity that has none of them.
    pub(super) fn unpack_sparse(
        &mut self,
        entity: EntityIndex,
        types: &[&'static TypeInfo],
        bundle: &mut DynamicBundle,
    ) {
        for info in types.iter().filter(|info| info.options.sparse) {
            self.make_sparse_set(info).add_from(entity, bundle);
        }
    }

    /// Moves an entity to the end of another table. Says whether its old table is tracked.
    ///
    /// # Safety
    /// `from` is the entity's location, and `to` is another table with an opened row. The caller has
    /// taken the values that `to` has no column for, and written those that `from` lacks.
    #[inline]
    pub(super) unsafe fn move_row(&mut self, entity: EntityIndex, from: Location, to: TableId) -> bool {
        // SAFETY: both tables exist, and they differ.
        let [source, target] =
            unsafe { self.tables.all_mut().get_disjoint_unchecked_mut([from.table.index(), to.index()]) };
        let row = Row::new(target.len());
        // SAFETY: the values that both tables have move, so each has one owner and each new cell a value.
        unsafe {
            target.take_shared(row.index(), source, from.row.index());
            target.add_row(entity);
        }
        if target.is_tracked {
            target.note_moved_in(row, source, from.row);
        }
        self.slots.relocate(entity, Location { table: to, row });
        source.give_up_row(from.row, &mut self.slots) && self.after_departure(from.table)
    }

    /// Says whether the table is tracked.
    #[inline(never)]
    fn after_departure(&mut self, from: TableId) -> bool {
        self.tables.update_occupancy(from);
        self.tables[from].is_tracked
    }

    /// Frees a living entity's row and slot, and drops its table components last.
    #[inline]
    fn delete_row(&mut self, entity: EntityIndex, departures: &mut dyn Departures) {
        let slot = self.slots.all()[entity.index()];
        let table = &mut self.tables[slot.at.table];
        if table.needs_drop | table.is_tracked | self.has_snapshot || table.len() < 2 {
            return self.delete_recorded_row(entity, departures);
        }
        let entities = table.entities.unmarked();
        let moved = entities[entities.len() - 1];
        entities.swap_remove(slot.at.row.index());
        self.slots.release_unmarked(entity, slot.generation, moved, slot.at.row);
        for column in table.columns.iter_mut() {
            // SAFETY: the row was in the table, and every column was as long.
            unsafe { column.forget_row_unmarked(slot.at.row.index()) };
        }
    }

    #[inline(never)]
    fn delete_recorded_row(&mut self, entity: EntityIndex, departures: &mut dyn Departures) {
        let handle = self.slots.entity(entity);
        let at = self.slots.location(entity);
        let table = &mut self.tables[at.table];
        let needs_drop = table.needs_drop;
        for column in table.columns.iter_mut() {
            if needs_drop {
                column.park_row(at.row.index());
            } else {
                // SAFETY: a living entity's row is in every column of its table.
                unsafe { column.forget_row(at.row.index()) };
            }
        }
        let is_tracked = table.give_up_row(at.row, &mut self.slots) && self.after_departure(at.table);
        self.slots.release(entity);
        if is_tracked {
            self.note_departures(handle, at.table, None, departures);
        }
        if needs_drop {
            let mut columns = self.tables[at.table].columns.iter_mut();
            // SAFETY: each column was parked above, and has not been touched since.
            finish_despite_panic(|| columns.next().map(|column| unsafe { column.drop_parked() }).is_some());
        }
    }
}

impl Storage {
    /// Makes an entity with the bundle's components.
    pub fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) -> EntityIndex {
        let this = &mut self.0;
        let types: TypeList = bundle.types().collect();
        let id = this.table_after(TableId::NONE, &types, &[]);
        this.slots.check_room(1);
        let table = this.tables.open_row(id);
        table.unpack(&types, bundle);
        // SAFETY: the row was opened, and the table's columns are the bundle's, which were just filled.
        let (entity, _) = unsafe { table.add_entity(&mut this.slots) };
        this.unpack_sparse(entity, &types, bundle);
        entity
    }

    /// Brings back a dead entity, with no components. Panics unless its slot is free.
    pub fn revive(&mut self, entity: Entity) {
        let this = &mut self.0;
        let (entity, generation) = (entity.slot(), entity.generation());
        let id = this.table_for(&[]);
        this.slots.revive(entity, generation, Location { table: id, row: Row::new(this.tables[id].len()) });
        this.tables.open_row(id).entities.push(entity);
    }

    /// Gives a living entity the bundle's components and takes away `removed`, which it has and the bundle
    /// lacks. The bundle is left with the values that were overwritten or removed.
    pub fn edit(
        &mut self,
        entity: EntityIndex,
        bundle: &mut DynamicBundle,
        removed: &[&'static TypeInfo],
        departures: &mut dyn Departures,
    ) {
        let this = &mut self.0;
        let handle = this.slots.entity(entity);
        let from = this.slots.location(entity);
        let is_sound =
            |(at, info)| this.holds(entity, info) && !bundle.has(info) && !removed[..at].contains(&info);
        assert!(from.table != TableId::NONE && removed.iter().copied().enumerate().all(is_sound));

        let mut added = TypeList::new();
        for info in bundle.types().collect::<TypeList>() {
            let place = this.place_of(entity, info).map(|(table, row)| (table.id, row));
            match place.and_then(|(id, row)| Some((this.holder_mut(info.index, id)?, row))) {
                Some((table, row)) => {
                    table.note_write_mut(info.index, row);
                    table
                        .column_mut(info.index)
                        .into_iter()
                        .for_each(|column| bundle.swap_with(column, row.index()));
                }
                None => added.push(info),
            }
        }
        for info in removed.iter().filter(|info| info.options.sparse) {
            this.make_sparse_set(info).remove_to(entity, bundle);
        }
        if added.iter().chain(removed).any(|info| !info.options.sparse) {
            let to = this.table_after(from.table, &added, removed);
            this.tables.open_row(to);
            // SAFETY: the row was opened, the columns that `from` lacks are filled first, and the bundle takes
            // each value that `to` has no column for. The tables differ by those types.
            without_unwinding(|| unsafe {
                this.tables[to].unpack(&added, bundle);
                for info in removed.iter().filter(|info| !info.options.sparse) {
                    match this.tables[from.table].column(info.index) {
                        Some(column) => bundle.add_row(column, from.row.index()),
                        None => bundle.add_tag(info),
                    }
                }
                this.move_row(entity, from, to);
            });
        }
        this.unpack_sparse(entity, &added, bundle);
        removed.iter().for_each(|info| departures.note(handle, info.index));
    }

    /// Removes a living entity with its components.
    #[inline]
    pub fn despawn(&mut self, entity: EntityIndex, departures: &mut dyn Departures) {
        if self.has_sparse_components(entity) {
            self.despawn_all(&[entity], departures);
        } else {
            self.0.delete_row(entity, departures);
        }
    }

    /// Removes all of these living entities, the last first. It finishes even if a drop panics.
    #[inline(never)]
    pub fn despawn_all(&mut self, entities: &[EntityIndex], departures: &mut dyn Departures) {
        let this = &mut self.0;
        let mut sets_done = 0;
        let mut rest = entities.iter().rev();
        // Each step can be taken up again after a panic, without repeating a drop.
        finish_despite_panic(|| {
            while let Some(&info) = this.sparse.types().get(sets_done) {
                let set = this.sparse.get_mut(info.index).expect("a listed set");
                for &entity in entities.iter().rev() {
                    if set.row(entity).is_some() {
                        departures.note(this.slots.entity(entity), info.index);
                        set.remove(entity);
                    }
                }
                sets_done += 1;
            }
            rest.by_ref().for_each(|&entity| this.delete_row(entity, departures));
            false
        });
    }
}
