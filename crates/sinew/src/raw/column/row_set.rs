//! Some of the rows of one page, as bits or as a list.

use crate::raw::bits::ones;
use crate::raw::pages::PAGE;

pub(super) const WORDS: usize = PAGE / 64;

/// The most rows that are ever [listed](RowSet::list).
pub(crate) const FEW_ROWS: usize = 64;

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

    pub fn to_vec(self) -> Vec<u16> {
        let mut rows = Vec::with_capacity(self.len());
        self.for_each(|row| rows.push(row as u16));
        rows
    }

    /// Panics unless they are few. A loop over a list mispredicts once, and one over bits once for each word.
    #[inline]
    pub fn list(mut self, room: &mut [u16; FEW_ROWS]) -> &[u16] {
        let mut words_left = (0..WORDS).fold(0_u32, |all, at| all | u32::from(self.0[at] != 0) << at);
        let mut len = 0;
        while words_left != 0 {
            let at = words_left.trailing_zeros() as usize % WORDS;
            let word = &mut self.0[at];
            room[len] = (at * 64) as u16 + word.trailing_zeros() as u16;
            len += 1;
            *word &= *word - 1;
            words_left &= words_left - u32::from(*word == 0);
        }
        &room[..len]
    }
}
