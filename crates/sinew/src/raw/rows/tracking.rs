//! Giving each table the change bits that its readers need, and telling of the components that entities lose.

use super::change_bits::{ChangeBits, ChangeReader, Interest};
use super::{Storage, Structure, Table};
use crate::entity::Entity;
use crate::raw::{Bits, ByType, TableId, TypeIndex, TypeInfo, lock};
use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// Hears of lost components: of all that are [followed](Storage::follow_departures), and perhaps of others.
/// It is told before the value drops, and only while every invariant stands.
pub(crate) trait Departures {
    fn note(&mut self, entity: Entity, component: TypeIndex);
}

impl Table {
    /// Gives the table bits for each reader of its types, and no others.
    pub(super) fn track(&mut self, readers: &ByType<Vec<Arc<ChangeReader>>>, followed: &ByType<()>) {
        let wanted: Vec<_> =
            self.types().iter().filter_map(|info| readers.get(info.index)).flatten().collect();
        self.is_tracked =
            !wanted.is_empty() || self.types().iter().any(|info| followed.get(info.index).is_some());
        self.change_bits.retain(|bits| wanted.iter().any(|reader| Arc::ptr_eq(reader, &bits.owner)));
        for reader in wanted {
            if self.change_bits(reader.interest).is_none() {
                self.change_bits.push(ChangeBits::new(reader, self.capacity()));
            }
        }
    }
}

impl Structure {
    /// A table by id, where `NONE` stands for the component's sparse set.
    #[inline]
    pub(crate) fn holder(&self, component: TypeIndex, id: TableId) -> Option<&Table> {
        match id {
            TableId::NONE => self.sparse.get(component).map(|set| set.table()),
            _ => self.tables.get(id.index()),
        }
    }

    #[inline]
    pub(super) fn holder_mut(&mut self, component: TypeIndex, id: TableId) -> Option<&mut Table> {
        match id {
            TableId::NONE => self.sparse.get_mut(component).map(|set| &mut set.table),
            _ => self.tables.all_mut().get_mut(id.index()),
        }
    }

    /// Every table that can hold the component. It scans them all.
    pub(crate) fn holders(&self, component: TypeIndex) -> impl Iterator<Item = &Table> {
        let sparse = self.sparse.get(component).map(|set| set.table());
        self.tables.iter().chain(sparse).filter(move |table| table.has(component))
    }

    #[inline]
    pub(crate) fn has_change_readers(&self) -> bool {
        !self.change_readers.is_empty()
    }

    #[inline]
    pub(crate) fn is_watched(&self, component: TypeIndex) -> bool {
        self.change_readers.get(component).is_some_and(|readers| !readers.is_empty())
    }

    /// By the stable names of their types.
    pub(crate) fn interests(&self) -> impl Iterator<Item = Interest> {
        self.change_readers.iter().flatten().map(|reader| reader.interest)
    }

    #[inline]
    pub(crate) fn has_interest(&self, interest: Interest) -> bool {
        self.change_reader(interest).is_some()
    }

    #[inline]
    fn change_reader(&self, interest: Interest) -> Option<&Arc<ChangeReader>> {
        self.change_readers.get(interest.info.index)?.iter().find(|reader| reader.interest == interest)
    }

    fn bits_in(&self, id: TableId, interest: Interest) -> Option<(&Table, &ChangeBits)> {
        let table = self.holder(interest.info.index, id)?;
        Some((table, table.change_bits(interest)?))
    }

    /// The changes that a reader has yet to see, table by table in no fixed order.
    pub(crate) fn pending(&self, interest: Interest) -> Vec<(&Table, &Bits)> {
        let Some(reader) = self.change_reader(interest) else { return Vec::new() };
        let ids = lock(&reader.pending_in);
        ids.iter()
            .filter_map(|&id| self.bits_in(id, interest))
            .map(|(table, bits)| (table, &bits.pending))
            .collect()
    }

    /// Visits what is pending, and counts it as seen. Nobody may be writing the component.
    pub(crate) fn drain_pending(&self, interest: Interest, mut visit: impl FnMut(&Table, &Bits)) {
        let Some(reader) = self.change_reader(interest) else { return };
        let mut ids = lock(&reader.pending_in);
        while let Some(id) = ids.pop() {
            if let Some((table, bits)) = self.bits_in(id, interest) {
                bits.is_listed.store(false, Relaxed);
                visit(table, &bits.pending);
                bits.pending.clear_shared();
            }
        }
    }

    /// Makes what the reader was last shown pending again. There has been no structural change since.
    pub(crate) fn unshow_changes(&self, interest: Interest) {
        let Some(reader) = self.change_reader(interest) else { return };
        for (table, bits) in lock(&reader.shown_in).iter().filter_map(|&id| self.bits_in(id, interest)) {
            for (at, rows) in bits.shown.words() {
                bits.pending.set_word(at, rows);
                bits.list(table.id());
            }
        }
    }

    fn track_holders(&mut self, component: TypeIndex) {
        let sparse = self.sparse.get_mut(component).map(|set| &mut set.table);
        for table in self.tables.all_mut().iter_mut().chain(sparse).filter(|table| table.has(component)) {
            table.track(&self.change_readers, &self.followed);
        }
    }

    /// To be called when the tables have been renumbered.
    pub(super) fn relist_pending_changes(&mut self) {
        for reader in
            self.change_readers.iter().flatten().filter(|reader| !reader.interest.info.options.sparse)
        {
            lock(&reader.pending_in).clear();
            lock(&reader.shown_in).clear();
        }
        for table in self.tables.all_mut() {
            for bits in &mut table.change_bits {
                bits.shown.clear();
                if mem::take(bits.is_listed.get_mut()) {
                    bits.list(table.id);
                }
            }
        }
    }

    /// Tells of the components that an entity lost by leaving a table for `to`, or for nowhere.
    pub(super) fn note_departures(
        &self,
        entity: Entity,
        from: TableId,
        to: Option<TableId>,
        departures: &mut dyn Departures,
    ) {
        for info in self.tables[from].types() {
            if to.is_none_or(|to| !self.tables[to].has(info.index)) {
                departures.note(entity, info.index);
            }
        }
    }
}

impl Storage {
    /// Starts to record changes, with none pending. Does nothing if they are recorded already.
    pub fn add_interest(&mut self, interest: Interest) {
        if !self.has_interest(interest) {
            let reader = ChangeReader { interest, pending_in: Mutex::default(), shown_in: Mutex::default() };
            self.0.change_readers.get_or_insert(interest.info, Vec::new).push(Arc::new(reader));
            self.0.track_holders(interest.info.index);
        }
    }

    pub fn remove_interest(&mut self, interest: Interest) {
        if let Some(readers) = self.0.change_readers.get_mut(interest.info.index) {
            readers.retain(|reader| reader.interest != interest);
            self.0.track_holders(interest.info.index);
        }
    }

    /// From now on, [`Departures`] hears whenever an entity loses this component.
    pub fn follow_departures(&mut self, info: &'static TypeInfo) {
        self.0.followed.get_or_insert(info, || ());
        self.0.track_holders(info.index);
    }

    /// Shows the reader what changed since the last call. Costs the tables that had changes.
    pub fn show_changes(&mut self, interest: Interest) {
        let Some(reader) = self.change_reader(interest).cloned() else { return };
        let mut shown_in = lock(&reader.shown_in);
        let mut pending_in = lock(&reader.pending_in);
        let mut for_each = |ids: &[TableId], act: fn(&mut ChangeBits)| {
            for &id in ids {
                self.0
                    .holder_mut(interest.info.index, id)
                    .and_then(|table| table.change_bits_mut(interest))
                    .map(act);
            }
        };
        for_each(&shown_in, |bits| bits.shown.clear());
        for_each(&pending_in, ChangeBits::show);
        shown_in.clear();
        mem::swap(&mut *shown_in, &mut *pending_in);
    }
}
