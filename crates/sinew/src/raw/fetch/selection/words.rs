//! Turning up to 64 items into a word of bits, and a word of bits into items, with no branch for each.

use super::WORD;
use crate::raw::Row;

/// A word with a bit for each item that passes.
#[inline]
pub(super) fn word_of<T: Copy>(items: &[T], passes: impl Fn(T) -> bool) -> u64 {
    let bits = |items: &[T]| items.iter().rev().fold(0, |word, &item| word << 1 | u64::from(passes(item)));
    // A byte at a time, so that the shifts of one need not wait for those of the last.
    let (bytes, rest) = items.as_chunks::<8>();
    bytes.iter().rev().fold(bits(rest), |word, byte| word << 8 | bits(byte))
}

/// Appends an item for each set bit, lowest first.
#[inline]
pub(super) fn extend_by_bits<T>(items: &mut Vec<T>, mut word: u64, item: impl Fn(usize) -> T) {
    if word == !0 {
        return items.extend((0..WORD).map(item));
    }
    items.extend((0..word.count_ones()).map(|_| {
        let bit = word.trailing_zeros() as usize % WORD;
        word &= word.wrapping_sub(1);
        item(bit)
    }));
}

/// For each byte, the positions of its set bits, and how many those are.
static POSITIONS: [([u32; 8], usize); 256] = {
    let mut table = [([0; 8], 0); 256];
    let mut at = 0;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 != 0 {
            table[byte].0[table[byte].1] = bit as u32;
            table[byte].1 += 1;
        }
        at += 1;
    }
    table
};

/// Appends the row `first + bit` for each set bit, lowest first.
#[inline]
pub(super) fn extend_rows(rows: &mut Vec<Row>, word: u64, first: usize) {
    if word == !0 {
        return rows.extend((first..first + WORD).map(Row::new));
    }
    // Each byte writes eight rows, and the next overwrites those that were not set.
    let entries = word.to_le_bytes().map(|byte| &POSITIONS[usize::from(byte)]);
    let counts = entries.map(|entry| entry.1);
    rows.reserve(WORD);
    let mut len = rows.len();
    for (byte, (entry, count)) in entries.into_iter().zip(counts).enumerate() {
        let eight = entry.0.map(|bit| Row::new(first + byte * 8 + bit as usize));
        // SAFETY: there is room for a word of rows, and each byte before this one took at most eight.
        unsafe { rows.as_mut_ptr().add(len).cast::<[Row; 8]>().write(eight) };
        len += count;
    }
    // SAFETY: every row up to there has been written.
    unsafe { rows.set_len(len) };
}
