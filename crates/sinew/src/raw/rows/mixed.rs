//! Typed inserts and removals of any mix of components: new and held, in tables and sparse.
//!
//! The plain paths in `typed` know from the edge alone what becomes of each value. These ask for each one, which is a
//! little slower, and still far cheaper than a trip through a [`DynamicBundle`].

use super::{Departures, Location, Storage, Structure};
use crate::raw::types::bundle::{Sink, Source, Visitor};
use crate::raw::{Bundle, Component, DynamicBundle, EntityIndex, TableId, without_unwinding};
use std::mem::{ManuallyDrop, needs_drop};

/// Puts each value where it belongs, before the entity's row moves to `to`. It runs no user code.
struct Distribute<'a> {
    structure: &'a mut Structure,
    entity: EntityIndex,
    from: Location,
    to: TableId,
    /// The overwritten values that must be dropped, once the row is whole again.
    displaced: &'a mut Option<DynamicBundle>,
}

impl Sink for Distribute<'_> {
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
        if let Some(old) = old.filter(|_| needs_drop::<T>()) {
            self.displaced.get_or_insert_default().put(old);
        }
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
            self.departures.note(self.structure.slots.entity(self.entity), T::type_index());
            // SAFETY: the set under `T`'s index holds `T`.
            return unsafe { self.structure.sparse.get_mut(T::type_index())?.take(self.entity) };
        }
        let first = self.structure.tables[self.from.table].first_value::<T>()?;
        // SAFETY: the entity's row is a live `T`, which the caller takes out of the table.
        Some(unsafe { first.add(self.from.row.index()).read() })
    }
}

impl Structure {
    /// Whether a living entity has any of the bundle's components, and whether it has all.
    #[inline]
    pub(crate) fn holds_of<B: Bundle>(&self, entity: EntityIndex) -> (bool, bool) {
        struct Ask<'a>(&'a Structure, EntityIndex, (bool, bool));
        impl Visitor for Ask<'_> {
            #[inline]
            fn visit<T: Component>(&mut self) {
                let Ask(structure, entity, (any, all)) = self;
                let has = match T::SPARSE {
                    true => {
                        structure.sparse.get(T::type_index()).is_some_and(|set| set.row(*entity).is_some())
                    }
                    false => structure.table_of(*entity).has(T::type_index()),
                };
                (*any, *all) = (*any | has, *all & has);
            }
        }
        let mut ask = Ask(self, entity, (false, true));
        B::visit(&mut ask);
        ask.2
    }

    /// # Safety
    /// `to` is the living entity's table with the bundle's table components, and the bundle's sparse sets exist.
    #[inline(never)]
    pub(super) unsafe fn insert_mixed<B: Bundle>(&mut self, entity: EntityIndex, to: TableId, bundle: B) {
        let (from, mut displaced) = (self.slots.location(entity), None);
        if to != from.table {
            self.tables.open_row(to);
        }
        without_unwinding(|| {
            bundle.put(&mut Distribute { structure: self, entity, from, to, displaced: &mut displaced });
            if to != from.table {
                // SAFETY: the row was opened, and each column that `from` lacks was just written.
                unsafe { self.move_row(entity, from, to) };
            }
        });
    }
}

impl Storage {
    /// Inserts on a living entity, and asks no rules. The caller has registered the types.
    #[inline]
    pub fn insert_bare<B: Bundle>(&mut self, entity: EntityIndex, bundle: B) {
        let from = self.table_of(entity).id();
        let to = self.0.table_with::<B>(from);
        // SAFETY: that is the table, and finding it made the sets.
        unsafe { self.0.insert_mixed(entity, to, bundle) };
    }

    /// Takes a bundle from a living entity if it has all of it, and asks no rules.
    #[inline]
    pub fn take_bare<B: Bundle>(
        &mut self,
        entity: EntityIndex,
        departures: &mut dyn Departures,
    ) -> Option<B> {
        let this = &mut self.0;
        let (from, table) = (this.slots.location(entity), this.table_of(entity).id());
        let (_, true) = this.holds_of::<B>(entity) else { return None };
        let to = this.table_without::<B>(table);
        if to != from.table {
            this.tables.open_row(to);
        }
        let mut taken = ManuallyDrop::new(None);
        without_unwinding(|| {
            *taken = B::take(&mut Collect { structure: this, entity, from, departures });
            // SAFETY: the row was opened, and `to` lacks exactly the columns that were just read: the entity had all
            // of the bundle, and finding `to` checked that no type comes twice.
            if to != from.table && unsafe { this.move_row(entity, from, to) } {
                this.note_departures(this.slots.entity(entity), from.table, Some(to), departures);
            }
        });
        ManuallyDrop::into_inner(taken)
    }
}
