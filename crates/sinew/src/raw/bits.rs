//! A set of rows that is scanned in time proportional to its members.
//!
//! A plain bit set costs a word for every 64 rows however few are set. This one has a second level, with a bit for
//! each word, so a scan passes over 4,096 empty rows at a time.

use super::{EntityIndex, TableId};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The positions of the set bits, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The positions of the set bits in `words` words, lowest first.
pub(crate) fn ones_across(words: usize, word_at: impl Fn(usize) -> u64) -> impl Iterator<Item = usize> {
    let (mut next, mut rest) = (0, 0_u64);
    std::iter::from_fn(move || {
        while rest == 0 && next < words {
            (rest, next) = (word_at(next), next + 1);
        }
        let bit = (rest != 0).then(|| (next - 1) * 64 + rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        bit
    })
}

/// A word with a bit for each of at most 64 items that passes.
#[inline]
pub(crate) fn word_of<T: Copy>(items: &[T], passes: impl Fn(T) -> bool) -> u64 {
    // A byte for each first, since that vectorises.
    let mut flags = [0; 64];
    flags.iter_mut().zip(items).for_each(|(flag, &item)| *flag = RAISED * u8::from(passes(item)));
    pack(&flags)
}

/// A flag is a byte that is this or 0. Vector instructions give these for a comparison, and pack their top bits.
pub(super) const RAISED: u8 = 0xff;

#[cfg(any(test, not(target_arch = "x86_64")))]
fn pack_portably(flags: &[u8; 64]) -> u64 {
    let top_bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight) & 0x8080_8080_8080_8080;
    // The product has the top bit of each byte in its own top byte.
    let pack_eight = |eight| top_bits(eight).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    flags.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | pack_eight(eight))
}

/// A bit for each raised flag.
#[inline(always)]
pub(super) fn pack(flags: &[u8; 64]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    return flags.as_chunks::<16>().0.iter().rfold(0, |word, sixteen| {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
        // SAFETY: every x86-64 has SSE2, and the load is of these 16 bytes.
        word << 16 | unsafe { _mm_movemask_epi8(_mm_loadu_si128(sixteen.as_ptr().cast())) } as u64
    });
    #[cfg(not(target_arch = "x86_64"))]
    pack_portably(flags)
}

/// A bit for each of the first 64 places at which two lists differ.
#[inline]
pub(crate) fn word_of_differences(left: &[EntityIndex], right: &[EntityIndex]) -> u64 {
    let mut flags = [0; 64];
    flags
        .iter_mut()
        .zip(left.iter().zip(right))
        .for_each(|(flag, (left, right))| *flag = RAISED * u8::from(left != right));
    pack(&flags)
}

/// A word with the lowest `count` bits set, or all of them.
#[inline]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { !0 } else { (1 << count) - 1 }
}

/// The part of `rows` that is in the word at `at`.
#[inline]
pub(crate) fn word_of_range(at: usize, rows: &Range<usize>) -> u64 {
    low_bits(rows.end.saturating_sub(at * 64)) & !low_bits(rows.start.saturating_sub(at * 64))
}

/// A bit for each of 64 neighbouring rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RowWord {
    /// `NONE` for a sparse set.
    pub table: TableId,
    pub word: u32,
    pub rows: u64,
}

impl RowWord {
    #[inline]
    pub fn new(table: TableId, word: usize, rows: u64) -> RowWord {
        RowWord { table, word: word as u32, rows }
    }

    /// The row of its lowest bit, set or not.
    #[inline]
    pub fn base(self) -> usize {
        self.word as usize * 64
    }

    #[inline]
    pub fn rows(self) -> impl Iterator<Item = usize> {
        ones(self.rows).map(move |bit| self.base() + bit)
    }
}

/// Rows under one word of the summary.
pub(crate) const BLOCK: usize = 64 * 64;
/// A block with more members than this is better walked by runs than by rows.
pub(super) const FEW_ROWS: usize = 192;
/// Blocks are listed until they have this many rows, as each loop over a list ends in a mispredicted branch.
const LISTED_ROWS: usize = 512;
/// Room for that many, and one more block's and word's.
pub(crate) type RowBuffer = [MaybeUninit<u32>; LISTED_ROWS + FEW_ROWS + 64];

/// A bit per row, under a summary bit per word. A summary bit may be set over an empty word.
///
/// The words are atomic so that it can be edited through `&self`. Unless a method says that it locks, one thread edits
/// at a time, or bits may be lost.
#[derive(Default)]
pub(crate) struct Bits {
    words: Vec<AtomicU64>,
    summary: Vec<AtomicU64>,
}

/// Sets bits in a word that threads share, and spares them the write if the bits are set.
#[inline]
pub(crate) fn raise(word: &AtomicU64, mask: u64) {
    if word.load(Relaxed) & mask != mask {
        word.fetch_or(mask, Relaxed);
    }
}

#[inline]
pub(super) fn raise_unlocked(word: &AtomicU64, mask: u64) {
    word.store(word.load(Relaxed) | mask, Relaxed);
}

/// Sets a run of bits. Only the words at its ends can need a lock.
#[inline]
fn fill(words: &[AtomicU64], run: Range<usize>, locks: bool) {
    if run.is_empty() {
        return;
    }
    let edge = |word, mask| if locks { raise(word, mask) } else { raise_unlocked(word, mask) };
    let (head, tail) = (!0 << (run.start % 64), !0 >> (63 - (run.end - 1) % 64));
    match &words[run.start / 64..=(run.end - 1) / 64] {
        [first, whole @ .., last] => {
            edge(first, head);
            whole.iter().for_each(|word| word.store(!0, Relaxed));
            edge(last, tail);
        }
        only => edge(&only[0], head & tail),
    }
}

/// Some of the rows under one word of a summary.
pub(super) struct BlockRows<'a> {
    pub at: usize,
    /// Which of `words` count. None of those is empty.
    pub present: u64,
    pub words: &'a [u64; BLOCK / 64],
}

impl BlockRows<'_> {
    /// Sets its rows in a plain bit set, as far as that reaches.
    #[inline]
    pub fn add_to(&self, set: &[AtomicU64]) {
        let set = set.get(self.at * 64..).unwrap_or_default();
        if self.present == !0 {
            set.iter().zip(self.words).for_each(|(word, &rows)| raise_unlocked(word, rows));
        } else {
            ones(self.present & low_bits(set.len()))
                .for_each(|bit| raise_unlocked(&set[bit], self.words[bit]));
        }
    }
}

impl Bits {
    pub fn with_capacity(rows: usize) -> Bits {
        let mut bits = Bits::default();
        bits.resize(rows);
        bits
    }

    /// How many words the summary has.
    pub fn blocks(&self) -> usize {
        self.summary.len()
    }

    /// Makes room for exactly `rows`.
    pub fn resize(&mut self, rows: usize) {
        for (words, len) in
            [(&mut self.words, rows.div_ceil(64)), (&mut self.summary, rows.div_ceil(64 * 64))]
        {
            words.resize_with(len, AtomicU64::default);
            words.shrink_to_fit();
        }
    }

    #[inline]
    pub fn word(&self, at: usize) -> u64 {
        self.words.get(at).map_or(0, |word| word.load(Relaxed))
    }

    /// Which of the words `64 * block..` may have a bit set.
    #[inline]
    pub fn summary(&self, block: usize) -> u64 {
        self.summary.get(block).map_or(0, |word| word.load(Relaxed))
    }

    #[inline]
    pub fn get(&self, row: usize) -> bool {
        self.word(row / 64) >> (row % 64) & 1 != 0
    }

    #[inline]
    pub fn set_word(&self, at: usize, mask: u64) {
        raise_unlocked(&self.words[at], mask);
        raise_unlocked(&self.summary[at / 64], 1 << (at % 64));
    }

    #[inline]
    pub fn set_word_locked(&self, at: usize, mask: u64) {
        raise(&self.words[at], mask);
        raise(&self.summary[at / 64], 1 << (at % 64));
    }

    /// Sets summary bits alone.
    #[inline]
    pub(super) fn set_summary(&self, block: usize, words: u64, locks: bool) {
        if locks { raise(&self.summary[block], words) } else { raise_unlocked(&self.summary[block], words) }
    }

    #[inline]
    pub fn set_mut(&mut self, row: usize) {
        *self.words[row / 64].get_mut() |= 1 << (row % 64);
        *self.summary[row / (64 * 64)].get_mut() |= 1 << (row / 64 % 64);
    }

    #[inline]
    pub fn set_rows(&self, rows: Range<usize>) {
        self.fill_words(rows.clone(), false);
        self.fill_summary(rows, false);
    }

    /// Sets the rows, and leaves the summary to the caller.
    #[inline]
    pub(super) fn fill_words(&self, rows: Range<usize>, locks: bool) {
        fill(&self.words, rows, locks);
    }

    /// Sets the summary bits over the rows.
    #[inline]
    pub(super) fn fill_summary(&self, rows: Range<usize>, locks: bool) {
        if !rows.is_empty() {
            fill(&self.summary, rows.start / 64..rows.end.div_ceil(64), locks);
        }
    }

    #[inline]
    pub(super) fn set_block(&self, block: &BlockRows<'_>) {
        block.add_to(&self.words);
        raise_unlocked(&self.summary[block.at], block.present);
    }

    /// Clears a word of the summary and returns what it was. The caller takes the words under it.
    #[inline]
    pub(super) fn take_summary(&self, block: usize) -> u64 {
        let summary = self.summary[block].load(Relaxed);
        self.summary[block].store(0, Relaxed);
        summary
    }

    #[inline]
    pub(super) fn take_word(&self, at: usize) -> u64 {
        let word = self.words[at].load(Relaxed);
        self.words[at].store(0, Relaxed);
        word
    }

    /// Clears a bit and returns what it was.
    #[inline]
    pub fn take(&mut self, row: usize) -> bool {
        let (word, bit) = (self.words[row / 64].get_mut(), 1 << (row % 64));
        let was_set = *word & bit != 0;
        *word &= !bit;
        was_set
    }

    /// The non-empty words and their positions.
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let marked = ones_across(self.summary.len(), |block| self.summary(block));
        marked.map(|at| (at, self.word(at))).filter(|&(_, word)| word != 0)
    }

    /// The same for one block.
    pub fn words_in(&self, block: usize) -> impl Iterator<Item = (usize, u64)> {
        let marked = ones(self.summary(block)).map(move |bit| block * 64 + bit);
        marked.map(|at| (at, self.word(at))).filter(|&(_, word)| word != 0)
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(at, word)| ones(word).map(move |bit| at * 64 + bit))
    }

    /// Takes blocks off the front of `blocks` and lists their rows, until `rows` is full or a block is crowded.
    /// Returns how many it listed, and that many at the front of `rows` are written.
    ///
    /// A plain loop over scattered bits mispredicts about once for each. This decodes a word's first two
    /// and last whether or not they are there, and counts only those that are.
    #[inline(always)] // So that it takes on the instructions of its caller.
    pub(super) fn list(&self, blocks: &mut Range<usize>, rows: &mut RowBuffer) -> usize {
        let mut found = 0;
        for block in blocks.clone() {
            if found > LISTED_ROWS {
                break;
            }
            let (before, words) = (found, self.words.get(block * 64..).unwrap_or_default());
            for bit in ones(self.summary(block)) {
                let Some(word) = words.get(bit) else { break };
                let (base, word) = ((block * BLOCK + bit * 64) as u32, word.load(Relaxed));
                let Some(room) = rows.get_mut(found..found + 64) else { return before };
                let count = word.count_ones() as usize;
                found += count;
                room[0].write(base + word.trailing_zeros());
                room[1].write(base + (word & word.wrapping_sub(1)).trailing_zeros());
                room[2].write((base + 63).wrapping_sub(word.leading_zeros()));
                if count > 3 {
                    if found - before > FEW_ROWS {
                        return before;
                    }
                    room.iter_mut().zip(ones(word)).for_each(|(row, bit)| _ = row.write(base + bit as u32));
                }
            }
            blocks.start += 1;
        }
        found
    }

    /// Clears the set while nobody else writes to it.
    pub fn clear_shared(&self) {
        for (block, summary) in self.summary.iter().enumerate() {
            let touched = summary.load(Relaxed);
            if touched != 0 {
                summary.store(0, Relaxed);
                ones(touched)
                    .filter_map(|bit| self.words.get(block * 64 + bit))
                    .for_each(|w| w.store(0, Relaxed));
            }
        }
    }

    /// Clears whole blocks, which is quicker than finding many words.
    pub fn clear(&mut self) {
        for (summary, words) in self.summary.iter_mut().zip(self.words.chunks_mut(64)) {
            if std::mem::take(summary.get_mut()) != 0 {
                words.iter_mut().for_each(|word| *word.get_mut() = 0);
            }
        }
    }

    /// Clears the rows from `first` on.
    pub fn clear_from(&mut self, first: usize) {
        for block in first / BLOCK..self.summary.len() {
            for bit in ones(self.summary(block)) {
                if let Some(word) = self.words.get_mut(block * 64 + bit) {
                    *word.get_mut() &= word_of_range(block * 64 + bit, &(0..first));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_pack_into_the_bits_of_their_rows() {
        let patterns = [0, !0, 0x0123_4567_89ab_cdef, 0xaaaa_5555_ff00_00ff];
        for word in (0..64).flat_map(|bit| [1_u64 << bit, !(1 << bit)]).chain(patterns) {
            let flags = std::array::from_fn(|row| if word >> row & 1 == 1 { RAISED } else { 0 });
            assert_eq!((pack(&flags), pack_portably(&flags)), (word, word));
        }
    }
}
