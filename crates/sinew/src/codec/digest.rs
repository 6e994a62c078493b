//! Hashes values alike on every platform, at nearly the speed of hashing their memory.
//!
//! Values in memory differ between machines in their padding, pointers and byte order, and in the bits of their NaNs.
//! So a [`Digest`] lays their fields end to end in a buffer, in the form that `positional` gives them, and hashes that
//! in one piece.

use std::cell::Cell;

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::fault::Result;
use super::positional::{FieldWriter, reason};

/// Values are written this many at a time, so that the compiler can unroll their fields into vector instructions.
pub(crate) const BATCH: usize = 8;
/// The least room that a batch is given. Knowing it, the compiler drops the bounds checks of plain fields.
const ROOM: usize = 4096;
/// A buffer up to this size is kept for the thread's next digest, which then need not allocate and clear one.
const LARGEST_KEPT: usize = 256 << 10;

thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

/// The values that have been written since the last [`take`](Digest::take).
pub struct Digest {
    /// Its first `len` bytes are in use.
    buffer: Vec<u8>,
    len: usize,
    /// See [`FieldWriter::shape`].
    shape: u64,
}

impl Digest {
    pub(crate) fn new() -> Digest {
        Digest { buffer: SPARE.try_with(Cell::take).unwrap_or_default(), len: 0, shape: 0 }
    }

    /// How a sequence is cut into calls makes no difference. After an error, [`take`](Digest::take) starts afresh.
    #[inline]
    pub(crate) fn write<T: Serialize>(&mut self, values: &[T]) -> Result<()> {
        self.write_batches(values.as_chunks::<1>().0, T::fill_singly)
    }

    /// `fill` is [`fill`], compiled as the caller sees fit.
    #[inline]
    pub(crate) fn write_batches<T, const N: usize>(
        &mut self,
        mut batches: &[[T; N]],
        fill: impl Fn(&[[T; N]], &mut [u8], u64) -> Result<FillProgress>,
    ) -> Result<()> {
        while !batches.is_empty() {
            let done = fill(batches, &mut self.buffer[self.len..], self.shape)?;
            (batches, self.len, self.shape) =
                (&batches[done.batches..], self.buffer.len() - done.room, done.shape);
            if !batches.is_empty() {
                self.grow();
            }
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(2 * self.buffer.len().max(ROOM), 0);
    }

    /// The hash of a number for each item, in room that stays free.
    #[inline]
    pub(crate) fn of_numbers<T>(&mut self, items: &[T], number: impl Fn(&T) -> u32) -> u64 {
        while self.buffer.len() - self.len < 4 * items.len() {
            self.grow();
        }
        let numbers = &mut self.buffer[self.len..].as_chunks_mut().0[..items.len()];
        numbers.iter_mut().zip(items).for_each(|(to, item)| *to = number(item).to_le_bytes());
        hash_bytes(numbers.as_flattened())
    }

    /// The hash of what has been written, which is then forgotten.
    pub(crate) fn take(&mut self) -> u64 {
        let bytes = &self.buffer[..std::mem::take(&mut self.len)];
        hash_bytes(bytes) ^ std::mem::take(&mut self.shape)
    }
}

impl Drop for Digest {
    fn drop(&mut self) {
        if self.buffer.len() <= LARGEST_KEPT {
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.buffer)));
        }
    }
}

/// How far [`fill`] got, and how much room is left.
pub(crate) struct FillProgress {
    batches: usize,
    room: usize,
    shape: u64,
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`, and so can inline that
/// without link-time optimisation.
trait FillSingly: Sized {
    fn fill_singly(values: &[[Self; 1]], room: &mut [u8], shape: u64) -> Result<FillProgress>;
}

impl<T: Serialize> FillSingly for T {
    // Its arguments tell the compiler that `room` overlaps no value.
    #[inline(never)]
    fn fill_singly(values: &[[T; 1]], room: &mut [u8], shape: u64) -> Result<FillProgress> {
        fill(values, room, shape)
    }
}

/// Writes as many batches as fit.
#[inline(always)]
pub(crate) fn fill<T: Serialize, const N: usize>(
    batches: &[[T; N]],
    mut room: &mut [u8],
    shape: u64,
) -> Result<FillProgress> {
    let mut done = FillProgress { batches: 0, room: room.len(), shape };
    for batch in batches {
        if room.len() < ROOM {
            break;
        }
        let mut writer = FieldWriter::<_, [T; N]>::new(room, done.shape);
        let written = writer.write_all(batch);
        if writer.is_full {
            break;
        }
        written.map_err(|_| reason(batch))?;
        room = writer.sink;
        done = FillProgress { batches: done.batches + 1, room: room.len(), shape: writer.shape };
    }
    Ok(done)
}

pub(crate) fn hash_bytes(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// A hash of two numbers, in which their order counts.
#[inline(always)]
pub(crate) fn hash_pair(first: u64, second: u64) -> u64 {
    // Called directly, so that the length picks its few instructions as it is compiled.
    XxHash3_64::oneshot(&(u128::from(second) << 64 | u128::from(first)).to_le_bytes())
}
