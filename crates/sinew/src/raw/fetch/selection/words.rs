//! Turning words of bits into lists, with no branch for each bit.

use super::WORD;
use crate::raw::{Row, low_bits, ones};

/// The positions of the clear bits among the first `count`.
#[inline]
pub(super) fn gaps(words: &[u64], count: usize) -> impl Iterator<Item = usize> {
    let words = words.iter().zip((0..count).step_by(WORD));
    words.flat_map(move |(&word, first)| ones(!word & low_bits(count - first)).map(move |bit| first + bit))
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
    if word == 0 {
        return;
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
