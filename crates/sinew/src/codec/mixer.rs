//! Hashes one small value, in registers.
//!
//! xxh3 is quickest on kilobytes that lie in a buffer. A row or a map's entry is a few words, and each needs a hash of
//! its own, so that the hashes can be summed in any order. Here each field takes one multiplication.

use serde::Serialize;

use super::fault::Result;
use super::hash_bytes;
use super::positional::{FieldSink, FieldWriter, reason};

/// The fractions of the square roots of 2, 3, 5 and 7, made odd. Each kind of step has its own.
const SEED: u64 = 0x6a09_e667_f3bc_c909;
const WORD: u64 = 0xbb67_ae85_84ca_a73b;
const BREAK: u64 = 0x3c6e_f372_fe94_f82b;
const LAST: u64 = 0xa54f_f53a_5f1d_36f1;

/// Both halves of the whole product, so that each bit of the result rests on every bit of `word`.
#[inline(always)]
fn fold(word: u64, by: u64) -> u64 {
    let product = u128::from(word) * u128::from(by);
    product as u64 ^ (product >> 64) as u64
}

#[derive(Default)]
pub(super) struct Mixer(u64);

impl Mixer {
    #[inline(always)]
    pub fn new(seed: u64) -> Mixer {
        Mixer(seed.wrapping_add(1).wrapping_mul(SEED))
    }

    /// Takes in a number in a way that no field is, so that it cannot be taken for one.
    #[inline(always)]
    fn mark(&mut self, number: u64) {
        self.0 = fold(self.0 ^ number, BREAK);
    }
}

impl FieldSink for Mixer {
    type Length = ();

    #[inline(always)]
    fn has_room(&self, _: usize) -> bool {
        true
    }

    #[inline(always)]
    fn put<const LEN: usize>(&mut self, bytes: [u8; LEN]) {
        let mut wide = [0; 16];
        wide[..LEN].copy_from_slice(&bytes);
        let wide = u128::from_le_bytes(wide);
        self.0 = fold(self.0 ^ wide as u64, WORD);
        if LEN > 8 {
            self.0 = fold(self.0 ^ (wide >> 64) as u64, WORD);
        }
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) {
        self.mark(hash_bytes(bytes));
    }

    #[inline(always)]
    fn open_list(&mut self) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    fn close_list(&mut self, (): (), count: u32) {
        self.mark(count.into());
    }
}

impl<V> FieldWriter<Mixer, V> {
    #[inline(always)]
    pub fn finish(&self) -> u64 {
        fold(self.sink.0 ^ self.shape, LAST)
    }
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`.
pub(crate) trait HashRows: Sized {
    /// The sum of a hash for each value, which rests on its row too. That is `first` plus its entry in `rows`.
    fn hash_rows(values: &[Self], first: usize, rows: &[u16]) -> Result<u64>;
}

impl<T: Serialize> HashRows for T {
    #[inline(never)]
    fn hash_rows(values: &[T], first: usize, rows: &[u16]) -> Result<u64> {
        let mut sum = 0_u64;
        for (value, &row) in values.iter().zip(rows) {
            let mut writer = FieldWriter::<_, T>::new(Mixer::new(first as u64 + u64::from(row)), 0);
            value.serialize(&mut writer).map_err(|_| reason(std::slice::from_ref(value)))?;
            sum = sum.wrapping_add(writer.finish());
        }
        Ok(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sum of weak hashes would let two edits make up for two others.
    #[test]
    fn small_edits_to_two_rows_give_sums_that_are_as_good_as_random() {
        fn check<T: Serialize + Copy>(value: T, edited: T) {
            let hash = |value, row| T::hash_rows(&[value], 0, &[row]).unwrap();
            let steps: Vec<_> =
                (0..512).map(|row| hash(edited, row).wrapping_sub(hash(value, row))).collect();
            let pairs = (0..512).flat_map(|first| (0..first).map(move |second| (first, second)));
            let sums: Vec<_> =
                pairs.map(|(first, second)| steps[first].wrapping_add(steps[second])).collect();
            // Among so many random numbers, about two pairs agree in either half.
            for shift in [0, 32] {
                let mut halves: Vec<_> = sums.iter().map(|sum| (sum >> shift) as u32).collect();
                halves.sort_unstable();
                let repeats = halves.windows(2).filter(|pair| pair[0] == pair[1]).count();
                assert!(repeats < 12, "{repeats}");
            }
        }
        check(0_u8, 1);
        check(0.0_f64, -0.0);
        check((1.0_f32, 2.0_f32, 3.0_f32), (2.0, 2.0, 3.0));
        check([0_u32; 3], [0, 0, 1]);
    }
}
