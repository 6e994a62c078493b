//! A set of rows whose size follows its members, however high they are.

use super::bits::{ones, word_of_range};
use super::pages::PAGE;

/// Rows in ascending order, as a bit for each in the words of 64 that have any.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct RowMask {
    /// Each word's number, which ascends, and its bits, which are not 0.
    words: Vec<(u32, u64)>,
    len: usize,
}

impl RowMask {
    /// The last word of 2^32 rows is left out, so that the end of the rows fits 32 bits.
    pub const MAX_WORDS: usize = (1 << 26) - 1;

    /// The rows below `len`.
    pub fn all(len: usize) -> RowMask {
        let mut all = RowMask::default();
        (0..len.div_ceil(64)).for_each(|word| all.push_word(word, word_of_range(word, &(0..len))));
        all
    }

    /// Panics unless these rows come after all that it has.
    #[inline]
    pub fn push_word(&mut self, word: usize, bits: u64) {
        if bits == 0 {
            return;
        }
        assert!(word < RowMask::MAX_WORDS && word * 64 + bits.trailing_zeros() as usize >= self.end());
        self.len += bits.count_ones() as usize;
        match self.words.last_mut() {
            Some((last, held)) if *last as usize == word => *held |= bits,
            _ => self.words.push((word as u32, bits)),
        }
    }

    #[inline]
    pub fn push(&mut self, row: usize) {
        self.push_word(row / 64, 1 << (row % 64));
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One past the last row.
    #[inline]
    pub fn end(&self) -> usize {
        self.words.last().map_or(0, |&(word, bits)| word as usize * 64 + bits.ilog2() as usize + 1)
    }

    pub fn words(&self) -> impl ExactSizeIterator<Item = (usize, u64)> {
        self.words.iter().map(|&(word, bits)| (word as usize, bits))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(word, bits)| ones(bits).map(move |bit| word * 64 + bit))
    }

    /// Each page that it reaches into, with its bits there.
    pub(super) fn pages(&self) -> impl Iterator<Item = (usize, [u64; PAGE / 64])> {
        let page_of = |&(word, _): &(u32, u64)| word as usize / (PAGE / 64);
        self.words.chunk_by(move |left, right| page_of(left) == page_of(right)).map(move |words| {
            let mut bits = [0; PAGE / 64];
            words.iter().for_each(|&(word, set)| bits[word as usize % (PAGE / 64)] = set);
            (page_of(&words[0]), bits)
        })
    }

    /// The pages that it reaches into, with repeats.
    pub(super) fn page_numbers(&self) -> impl Iterator<Item = usize> {
        self.words().map(|(word, _)| word / (PAGE / 64))
    }

    /// Whether writing these rows takes a sequence from `old_len` to `len`, with no gap and nothing beyond.
    pub fn fills(&self, old_len: usize, len: usize) -> bool {
        let late = self.words[self.words.partition_point(|word| (word.0 as usize) < old_len / 64)..].iter();
        let appended =
            late.map(|&(word, bits)| (bits & word_of_range(word as usize, &(old_len..len))).count_ones());
        self.end() <= len
            && appended.map(|count| count as usize).sum::<usize>() == len.saturating_sub(old_len)
    }

    /// Joins the two, word by word. `join` must give 0 for two zeros.
    pub fn merged(&self, other: &RowMask, join: impl Fn(u64, u64) -> u64) -> RowMask {
        let (mut own, mut others) = (self.words().peekable(), other.words().peekable());
        let mut merged = RowMask::default();
        while let Some(word) = own.peek().into_iter().chain(others.peek()).map(|next| next.0).min() {
            let bits = |next: Option<(usize, u64)>| next.map_or(0, |next| next.1);
            let is_here = |next: &(usize, u64)| next.0 == word;
            merged.push_word(word, join(bits(own.next_if(is_here)), bits(others.next_if(is_here))));
        }
        merged
    }
}

/// Panics unless the rows ascend.
impl FromIterator<usize> for RowMask {
    fn from_iter<I: IntoIterator<Item = usize>>(rows: I) -> RowMask {
        let mut mask = RowMask::default();
        mask.extend(rows);
        mask
    }
}

/// Panics unless the rows ascend from all that it has.
impl Extend<usize> for RowMask {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, rows: I) {
        let mut end = self.end();
        for row in rows {
            assert!(row >= end && row / 64 < RowMask::MAX_WORDS);
            match self.words.last_mut() {
                Some((last, held)) if *last as usize == row / 64 => *held |= 1 << (row % 64),
                _ => self.words.push(((row / 64) as u32, 1 << (row % 64))),
            }
            (end, self.len) = (row + 1, self.len + 1);
        }
    }
}
