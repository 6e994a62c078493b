//! Typed inserts and removals of any mix of components: new and held, in tables and sparse.
//!
//! The plain paths in `typed` know from the edge alone what becomes of each value. These ask for each one, which is a
//! little slower, and still far cheaper than a trip through a [`DynamicBundle`].

use super::{Departures, Location, Storage, Structure};
use crate::raw::types::bundle::{Sink, Source, Visitor};
use crate::raw::{
    Bundle, Component, DynamicBundle, EntityIndex, TableId, TypeInfo, TypeList, without_unwinding,
};
use std::mem::needs_drop;

/// Where the values go that are overwritten or discarded, since none may drop until the row is whole again.
enum Displaced<'a> {
    /// Only those that need a drop, in a bundle that is made for the first.
    ToDrop(&'a mut Option<DynamicBundle>),
    All(&'a mut DynamicBundle),
}

impl Displaced<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        match self {
            Displaced::ToDrop(bundle) if needs_drop::<T>() => bundle.get_or_insert_default().put(value),
            Displaced::ToDrop(_) => {}
            Displaced::All(bundle) => bundle.put(value),
        }
    }
}

/// Puts each value where it belongs, before the entity's row moves to `to`. It runs no user code.
struct Distribute<'a, 'b> {
    structure: &'a mut Structure,
    entity: EntityIndex,
    from: Location,
    to: TableId,
    displaced: Displaced<'b>,
}

impl Sink for Distribute<'_, '_> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        let Distribute { structure: Structure { sparse, tables, .. }, entity, from, to, .. } = self;
        let old = if T::SPARSE {
            let set = sparse.get_mut(T::type_index()).expect("the edge made the set");
            // SAFETY: the set under `T`'s index holds `T`.
            unsafe { set.insert(*entity, value) }
        } else if let Some(first) = tables[from.table].first_value::<T>() {
            tables[from.table].note_write_mut(T::type_index(), from.row);
            // SAFETY: the entity's row is a live `T`.
            Some(unsafe { first.add(from.row.index()).replace(value) })
        } else {
            let first = tables[*to].first_value::<T>().expect("the edge's column");
            // SAFETY: the tables differ by `T`, so the row after the last of `to` was opened.
            unsafe { first.add(tables[*to].len()).write(value) };
            None
        };
        old.into_iter().for_each(|old| self.displaced.put(old));
    }
}

/// Takes sparse values out of their sets, and copies the others out of a row that is about to forget them.
struct Collect<'a> {
    structure: &'a mut Structure,
    entity: EntityIndex,
    from: Location,
    departures: &'a mut dyn Departures,
}

impl Source for Collect<'_> {
    #[inline]
    fn take<T: Component>(&mut self) -> Option<T> {
        if T::SPARSE {
            let set = self.structure.sparse.get_mut(T::type_index())?;
            // SAFETY: the set under `T`'s index holds `T`.
            let taken = unsafe { set.take(self.entity) }?;
            if set.table.is_tracked {
                self.departures.note(self.structure.slots.entity(self.entity), T::type_index());
            }
            return Some(taken);
        }
        let first = self.structure.tables[self.from.table].first_value::<T>()?;
        // SAFETY: the entity's row is a live `T`, which the caller takes out of the table.
        Some(unsafe { first.add(self.from.row.index()).read() })
    }
}

/// Collects those of a bundle's components that the entity has, and gives none of them out.
struct Discard<'a, 'b>(Collect<'a>, Displaced<'b>);

impl Visitor for Discard<'_, '_> {
    #[inline]
    fn visit<T: Component>(&mut self) {
        self.0.take::<T>().into_iter().for_each(|value| self.1.put(value));
    }
}

impl Structure {
    /// Shows `see` each of a bundle's types, and whether a living entity has it.
    #[inline(always)]
    fn ask_about<B: Bundle>(&self, entity: EntityIndex, see: impl FnMut(&'static TypeInfo, bool)) {
        struct Ask<'a, F>(&'a Structure, EntityIndex, F);
        impl<F: FnMut(&'static TypeInfo, bool)> Visitor for Ask<'_, F> {
            #[inline(always)]
            fn visit<T: Component>(&mut self) {
                let Ask(structure, entity, see) = self;
                let has = match T::SPARSE {
                    true => {
                        structure.sparse.get(T::type_index()).is_some_and(|set| set.row(*entity).is_some())
                    }
                    false => structure.table_of(*entity).has(T::type_index()),
                };
                see(T::info(), has);
            }
        }
        B::visit(&mut Ask(self, entity, see));
    }

    /// Adds each of a bundle's types to one of the lists, by whether a living entity has it.
    #[inline(always)]
    pub(crate) fn sort_types<B: Bundle>(
        &self,
        entity: EntityIndex,
        held: &mut TypeList,
        lacked: &mut TypeList,
    ) {
        self.ask_about::<B>(entity, |info, has| if has { held.push(info) } else { lacked.push(info) });
    }

    /// # Safety
    /// `to` is the living entity's table with the bundle's table components, and the bundle's sparse sets exist.
    #[inline(never)]
    pub(super) unsafe fn insert_mixed<B: Bundle>(&mut self, entity: EntityIndex, to: TableId, bundle: B) {
        // SAFETY: the caller vouches for the table and the sets.
        unsafe { self.distribute(entity, to, bundle, Displaced::ToDrop(&mut None)) };
    }

    /// # Safety
    /// As for `insert_mixed`.
    #[inline(always)]
    unsafe fn distribute<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        to: TableId,
        bundle: B,
        displaced: Displaced<'_>,
    ) {
        let from = self.slots.location(entity);
        if to != from.table {
            self.tables.open_row(to);
        }
        without_unwinding(|| {
            bundle.put(&mut Distribute { structure: self, entity, from, to, displaced });
            if to != from.table {
                // SAFETY: the row was opened, and each column that `from` lacks was just written.
                unsafe { self.move_row(entity, from, to) };
            }
        });
    }

    /// Moves a living entity to the table without the bundle's components, once `collect` has taken their values.
    ///
    /// # Safety
    /// `collect` takes each of the bundle's components that the entity has, once, and no other. It runs no user code.
    #[inline(always)]
    unsafe fn collect<B: Bundle, R>(
        &mut self,
        entity: EntityIndex,
        departures: &mut dyn Departures,
        collect: impl FnOnce(Collect<'_>) -> R,
    ) -> R {
        self.check_copy();
        let (from, table) = (self.slots.location(entity), self.table_of(entity).id());
        // Finding the table also checks that no type comes twice.
        let to = if B::lone_sparse().is_some() { table } else { self.table_without::<B>(table) };
        if to != table {
            self.tables.open_row(to);
        }
        without_unwinding(|| {
            let taken = collect(Collect { structure: self, entity, from, departures });
            // SAFETY: the row was opened, and `to` lacks exactly the columns that were just read.
            if to != table && unsafe { self.move_row(entity, from, to) } {
                self.note_departures(self.slots.entity(entity), table, Some(to), departures);
            }
            taken
        })
    }
}

/// These are for a living entity, and ask no rules. The caller has registered the types.
impl Storage {
    #[inline]
    pub fn insert_bare<B: Bundle>(&mut self, entity: EntityIndex, bundle: B) {
        let from = self.table_of(entity).id();
        let has_set = B::lone_sparse().is_some_and(|component| self.sparse.get(component).is_some());
        let to = if has_set { from } else { self.0.table_with::<B>(from) };
        // SAFETY: that is the table. The only set is there, or finding the table made them.
        unsafe { self.0.insert_mixed(entity, to, bundle) };
    }

    /// The same, and `old` gets the values that were overwritten. Panics unless it is empty.
    #[inline]
    pub fn replace_bare<B: Bundle>(&mut self, entity: EntityIndex, bundle: B, old: &mut DynamicBundle) {
        assert!(old.types().next().is_none());
        let from = self.table_of(entity).id();
        let to = self.0.table_with::<B>(from);
        // SAFETY: that is the table, and finding it made the sets.
        unsafe { self.0.distribute(entity, to, bundle, Displaced::All(old)) };
    }

    /// Takes a bundle if the entity has all of it.
    #[inline]
    pub fn take_bare<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        departures: &mut dyn Departures,
    ) -> Option<B> {
        let mut has_all = true;
        self.ask_about::<B>(entity, |_, has| has_all &= has);
        if !has_all {
            return None;
        }
        // SAFETY: the entity has all of the bundle, so it takes each component.
        unsafe { self.0.collect::<B, _>(entity, departures, |mut source| B::take(&mut source)) }
    }

    /// Removes those of a bundle's components that the entity has. `to_drop` gets the values that need a drop.
    /// Panics unless it is `None`.
    #[inline]
    pub fn discard_bare<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        departures: &mut dyn Departures,
        to_drop: &mut Option<DynamicBundle>,
    ) {
        assert!(to_drop.is_none());
        // SAFETY: a bundle visits each of its types once, and no value drops that has code to run.
        unsafe {
            self.0.collect::<B, _>(entity, departures, |source| {
                B::visit(&mut Discard(source, Displaced::ToDrop(to_drop)))
            })
        };
    }
}
