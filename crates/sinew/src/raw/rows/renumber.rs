//! Restoring the slots of a snapshot whose tables are numbered otherwise.
//!
//! Another world's snapshot, or one from before `shrink_to_fit`, knows the tables by other ids, and every slot names
//! one. So its pages of slots are translated. The translation is kept, and the next such restore shares every page of
//! it that the two snapshots share, as do the snapshots that the world takes in between.

use super::Slot;
use crate::raw::pages::PAGE;
use crate::raw::shared::Shared;
use crate::raw::{PagedVec, Pages, TableId};

/// The slots of the last such snapshot, as they are there and here.
#[derive(Default)]
pub(super) struct Renumbered {
    theirs: Pages<[Slot]>,
    ours: Pages<[Slot]>,
    /// Each table's id there and here, sorted.
    ids: Vec<(TableId, TableId)>,
}

/// `ids` has each table's id in a snapshot and in the world, sorted.
pub(in crate::raw) fn own_id(ids: &[(TableId, TableId)], saved: TableId) -> Option<TableId> {
    ids.binary_search_by_key(&saved, |ids| ids.0).ok().map(|at| ids[at].1)
}

fn translated(page: &Shared<[Slot]>, ids: &[(TableId, TableId)]) -> Shared<[Slot]> {
    let mut latest = (TableId::NONE, TableId::NONE);
    Shared::of(page.iter().map(|&(mut slot)| {
        if slot.at.table != latest.0 {
            latest = (slot.at.table, own_id(ids, slot.at.table).unwrap_or(TableId::NONE));
        }
        slot.at.table = latest.1;
        slot
    }))
}

impl Renumbered {
    /// The pages that differ on the way from `live` through the translation to `saved`, in order, if there is one.
    pub fn differing(&self, live: &PagedVec<Slot>, saved: &Pages<[Slot]>) -> Option<Vec<usize>> {
        (self.theirs.len() > 0).then(|| {
            let mut pages: Vec<_> = live.differing(&self.ours).chain(self.theirs.differing(saved)).collect();
            pages.sort_unstable();
            pages
        })
    }

    /// `theirs` with this world's table ids. `ids` is sorted, and has every table that the slots name.
    pub fn translate(&mut self, theirs: &Pages<[Slot]>, ids: &[(TableId, TableId)]) -> &Pages<[Slot]> {
        // A shared page names only tables that are in both lists.
        if ids.iter().any(|&(saved, own)| own_id(&self.ids, saved).is_some_and(|known| known != own)) {
            *self = Renumbered::default();
        }
        if !self.theirs.is(theirs) {
            self.ours = self.ours.revised(theirs.len(), theirs.differing(&self.theirs), &mut |rows| {
                translated(theirs.shared(rows.start / PAGE).expect("a page within the length"), ids)
            });
            self.theirs = theirs.clone();
            ids.clone_into(&mut self.ids);
        }
        &self.ours
    }
}
