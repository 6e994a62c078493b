//! What a restore does to the rows that do not rewind, and where it will change those that do.
//!
//! A local component stays through a restore, unless its entity does not. A local reader wants to know what the
//! restore changes. Both are worked out from the pages that the world and the snapshot do not share.

use super::{Slot, StorageData, Structure, Table, TableData};
use crate::raw::{Column, EntityIndex, Pages, Restore, TypeInfo, page_rows};

impl Table {
    /// Adds those, here or in `saved`, whose row or whose value of this type the two may not share.
    fn unshared(&self, saved: Option<&TableData>, info: &TypeInfo, found: &mut Vec<EntityIndex>) {
        let no_entities = Pages::default();
        let entities = saved.map_or(&no_entities, TableData::entities);
        for page in self.entities.differing(entities) {
            for row in page_rows(page, self.len().max(entities.len())) {
                let (live, saved) = (self.entities.get(row), entities.get(row));
                if live != saved {
                    found.extend(live.into_iter().chain(saved));
                }
            }
        }
        if let Some((column, values)) =
            self.column(info.index).zip(saved.and_then(|saved| saved.column(info)))
        {
            column.for_each_unshared_row(values, |row| found.extend(self.entities.get(row)));
        }
    }
}

impl Structure {
    /// The slots whose occupant, or lack of one, differs in the snapshot.
    pub(crate) fn turnover(&self, data: &StorageData) -> Vec<EntityIndex> {
        let (live, saved) = (&self.slots.slots, data.slots());
        let occupant = |slot: Option<&Slot>| slot.filter(|slot| slot.is_alive()).map(|slot| slot.generation);
        let slots = self.slots.differing(saved).flat_map(|page| page_rows(page, live.len().max(saved.len())));
        slots.filter(|&at| occupant(live.get(at)) != occupant(saved.get(at))).map(EntityIndex::new).collect()
    }

    /// Takes the local components from those whom the snapshot lacks. Runs no user code.
    pub(super) fn evict_local_values(&mut self, data: &StorageData, restore: &mut Restore) {
        if !self.sparse.types().iter().any(|info| info.options.local) {
            return;
        }
        let turnover = self.turnover(data);
        self.sparse.for_each_mut(|info, set| {
            let mut evicted = Column::new(info);
            for &entity in turnover.iter().filter(|_| info.options.local) {
                if let Some(row) = set.row(entity) {
                    set.close_row(entity, row);
                    set.table
                        .columns
                        .iter_mut()
                        .for_each(|column| column.move_row_to(row.index(), &mut evicted));
                }
            }
            if evicted.len() > 0 {
                restore.drop_later(evicted);
            }
        });
    }

    /// The slots in which restoring the snapshot may add, remove, move or change this component, with repeats. A new
    /// occupant of a slot may take the very row of the old one: those are only in the [`turnover`](Self::turnover).
    pub(crate) fn unshared_holders(&self, info: &TypeInfo, data: &StorageData) -> Vec<EntityIndex> {
        let mut found = Vec::new();
        let (live, saved): (Vec<&Table>, Vec<&TableData>) = if info.options.sparse {
            let live = self.sparse.get(info.index).map(|set| set.table());
            (Vec::from_iter(live), Vec::from_iter(data.sparse_set(info).map(|set| set.table())))
        } else {
            let live = self.occupied_tables().filter(|table| table.has(info.index));
            (live.collect(), data.tables.iter().filter(|table| table.types().contains(&info)).collect())
        };
        let mut is_paired = vec![false; saved.len()];
        for table in live {
            let twin = saved.binary_search_by(|saved| saved.archetype.order(&table.archetype)).ok();
            twin.into_iter().for_each(|at| is_paired[at] = true);
            table.unshared(twin.map(|at| saved[at]), info, &mut found);
        }
        for (table, _) in saved.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
            found.extend(table.entities.iter());
        }
        found
    }
}
