//! Which rows of a live column a restore would write.

use super::{Column, Page};
use crate::raw::pages::{PAGE, Pages, page_rows};

impl Column {
    /// Visits the rows, here or in `target`, whose values the two are not known to share.
    pub(in crate::raw) fn for_each_unshared_row(&self, target: &Pages<Page>, mut visit: impl FnMut(usize)) {
        for page in self.differing(target) {
            let len = page_rows(page, self.len).len();
            match target.page(page).and_then(|saved| self.dirty.rows_apart(page, len, saved)) {
                Some(rows) => rows.iter().for_each(|&row| visit(page * PAGE + usize::from(row))),
                None => page_rows(page, self.len.max(target.len())).for_each(&mut visit),
            }
        }
    }
}
