//! A column's dirty marks: by page, and for `Copy` values also by row.

use super::page::Page;
use super::row_set::{RowSet, WORDS};
use crate::raw::bits::{BLOCK, BlockRows, low_bits, raise, word_of_range};
use crate::raw::pages::{DirtyPages, PAGE, cleared_words};
use crate::raw::shared::Shared;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// [`DirtyPages`] that also know which rows of a dirty page were written. So each write must mark its own row.
#[derive(Default)]
pub(in crate::raw) struct DirtyRows {
    pub(super) pages: DirtyPages<Page>,
    /// A bit for each row of the base's pages, set only under a page's mark. Empty where pages are never patched.
    rows: Box<[AtomicU64]>,
}

impl DirtyRows {
    /// Whether no write needs a mark.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.pages.is_blank()
    }

    #[inline]
    pub fn mark_mut(&mut self, row: usize) {
        if !self.pages.is_blank() {
            if let Some(word) = self.rows.get_mut(row / 64) {
                *word.get_mut() |= 1 << (row % 64);
            }
            self.pages.mark_mut(row);
        }
    }

    /// Marks both rows that a swap-removal touches.
    #[inline]
    pub fn mark_swap(&mut self, row: usize, last: usize) {
        if !self.pages.is_blank() && !self.pages.is_all_dirty() {
            self.mark_both(row, last);
        }
    }

    #[inline(never)]
    fn mark_both(&mut self, row: usize, last: usize) {
        self.mark_mut(row);
        self.mark_mut(last);
    }

    /// Nobody else is marking rows.
    #[inline]
    pub(in crate::raw) fn mark_block(&self, block: &BlockRows<'_>) {
        if self.pages.is_blank() || self.pages.is_all_dirty() {
            return;
        }
        block.add_to(&self.rows);
        for page in (0..BLOCK / PAGE).filter(|page| block.present >> (page * WORDS) & low_bits(WORDS) != 0) {
            self.pages.mark(block.at * BLOCK + page * PAGE);
        }
    }

    pub fn mark_rows(&self, rows: Range<usize>) {
        self.pages.mark_rows(rows.clone());
        if !self.pages.is_all_dirty() {
            for at in rows.start / 64..rows.end.div_ceil(64).min(self.rows.len()) {
                raise(&self.rows[at], word_of_range(at, &rows));
            }
        }
    }

    #[inline]
    pub fn mark_all(&self) {
        self.pages.mark_all();
    }

    /// Whether the marks of rows are kept, and have not been passed over.
    #[inline]
    pub(super) fn knows_rows(&self) -> bool {
        !self.rows.is_empty() && !self.pages.is_all_dirty()
    }

    /// A page of the base, and the rows in which the live page of `len` rows may differ from it. `None` if that may
    /// be any row.
    #[inline]
    pub(super) fn dirty_rows(&self, page: usize, len: usize) -> Option<(&Shared<Page>, RowSet)> {
        let written =
            self.rows.get(page * WORDS..(page + 1) * WORDS).filter(|_| !self.pages.is_all_dirty())?;
        let base = self.pages.base().shared(page).filter(|base| base.len() == len)?;
        if !self.pages.is_marked(page) {
            return Some((base, RowSet::default()));
        }
        let mut rows = RowSet(std::array::from_fn(|at| written[at].load(Relaxed)));
        if len < PAGE {
            (0..WORDS).for_each(|at| rows.0[at] &= word_of_range(at, &(0..len)));
        }
        Some((base, rows))
    }

    /// The only rows in which the live page of `len` rows may differ from `saved`, if those are known.
    #[inline]
    pub(super) fn rows_apart<'a>(
        &'a self,
        page: usize,
        len: usize,
        saved: &'a Page,
    ) -> Option<Cow<'a, [u16]>> {
        let (base, mut written) = self.dirty_rows(page, len)?;
        let apart = base.rows_apart(saved)?;
        if written.is_empty() {
            return Some(apart);
        }
        written.add(&apart);
        Some(written.to_vec().into())
    }

    /// Clears the marks of rows, for a base that is about to become one of `len`.
    #[inline]
    pub(super) fn unmark_rows(&mut self, len: usize, by_row: bool) {
        let words = if by_row { len.div_ceil(PAGE) * WORDS } else { 0 };
        if self.rows.len() != words {
            self.rows = cleared_words(words);
        } else if by_row {
            for page in self.pages.marked() {
                self.rows[page * WORDS..][..WORDS].iter_mut().for_each(|word| *word.get_mut() = 0);
            }
        }
    }
}
