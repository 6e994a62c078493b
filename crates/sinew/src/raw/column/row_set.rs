//! Some of the rows of one page, as bits or as a list.

use crate::raw::bits::ones;
use crate::raw::pages::PAGE;
use smallvec::SmallVec;

pub(super) const WORDS: usize = PAGE / 64;

/// Rows in ascending order. A loop over a few of them mispredicts once, and one over bits once for each word.
pub(super) type RowList = SmallVec<[u16; 64]>;

#[derive(Clone, Copy, Default)]
pub(super) struct RowSet(pub [u64; WORDS]);

impl RowSet {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 != 0
    }

    #[inline]
    pub fn add(&mut self, rows: &[u16]) {
        rows.iter().for_each(|&row| self.0[usize::from(row) / 64] |= 1 << (row % 64));
    }

    /// For many rows.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (at, &word) in self.0.iter().enumerate() {
            ones(word).for_each(|bit| visit(at * 64 + bit));
        }
    }

    /// For a few rows.
    #[inline]
    pub fn list(mut self) -> RowList {
        let mut list = RowList::new();
        let mut words_left = (0..WORDS).fold(0_u32, |all, at| all | u32::from(self.0[at] != 0) << at);
        while words_left != 0 {
            let at = words_left.trailing_zeros() as usize % WORDS;
            let word = &mut self.0[at];
            list.push((at * 64) as u16 + word.trailing_zeros() as u16);
            *word &= *word - 1;
            words_left &= words_left - u32::from(*word == 0);
        }
        list
    }
}
