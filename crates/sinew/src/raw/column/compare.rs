//! Which rows of a live column a restore would write.

use super::{Column, Page};
use crate::raw::bits::ones;
use crate::raw::pages::{PAGE, Pages, page_rows};

impl Column {
    /// Visits the rows, here or in `target`, whose values the two are not known to share.
    pub(in crate::raw) fn for_each_unshared_row(&self, target: &Pages<Page>, mut visit: impl FnMut(usize)) {
        for page in self.differing(target) {
            let written = self.dirty.dirty_rows(page, page_rows(page, self.len).len());
            match written.zip(target.page(page)) {
                Some(((base, written), saved)) if base.shares_ground(saved) => {
                    for (at, (written, patched)) in written.0.into_iter().zip(saved.patched().0).enumerate() {
                        ones(written | patched).for_each(|bit| visit(page * PAGE + at * 64 + bit));
                    }
                }
                _ => page_rows(page, self.len.max(target.len())).for_each(&mut visit),
            }
        }
    }
}
