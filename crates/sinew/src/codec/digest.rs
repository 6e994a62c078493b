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
/// The least room that a value or a batch is given.
const ROOM: usize = 4096;
/// A buffer up to this size is kept for the thread's next digest, which then need not allocate and clear one.
const LARGEST_KEPT: usize = 256 << 10;
/// The shape of a sequence is a polynomial in this odd number, with a term for each value's.
const SHAPE_BASE: u64 = 0x5851_f42d;

thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

/// The values that have been written since the last [`take`](Digest::take).
pub struct Digest {
    /// It is in use from `start` to `end`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// See [`FieldWriter::shape`].
    shape: u64,
}

impl Digest {
    #[inline]
    pub(crate) fn new() -> Digest {
        let mut digest =
            Digest { buffer: SPARE.try_with(Cell::take).unwrap_or_default(), start: 0, end: 0, shape: 0 };
        digest.clear();
        digest
    }

    /// Starts again on a cache line, so that no vector lies across two.
    #[inline]
    fn clear(&mut self) {
        let start = (self.buffer.as_ptr().addr().wrapping_neg() % 64).min(self.buffer.len());
        (self.start, self.end, self.shape) = (start, start, 0);
    }

    /// How a sequence is cut into calls makes no difference. After an error, [`take`](Digest::take) starts afresh.
    #[inline]
    pub(crate) fn write<T: Serialize>(&mut self, mut values: &[T]) -> Result<()> {
        while !values.is_empty() {
            let room = &mut self.buffer[self.end..];
            values = &values[T::fill_singly(values, room, &mut self.end, &mut self.shape)?..];
            if !values.is_empty() {
                self.grow();
            }
        }
        Ok(())
    }

    /// The same, and quicker for values that own no memory. `fill` is [`fill_batches`], compiled as the caller sees fit.
    #[inline]
    pub(crate) fn write_in_batches<T: Serialize>(
        &mut self,
        mut values: &[T],
        fill: impl Fn(&[[T; BATCH]], &mut [u8], &mut usize, &mut u64) -> usize,
    ) -> Result<()> {
        while values.len() >= BATCH {
            let done =
                fill(values.as_chunks().0, &mut self.buffer[self.end..], &mut self.end, &mut self.shape);
            values = &values[done * BATCH..];
            if let Some((stubborn, rest)) = values.split_at_checked(BATCH) {
                // This makes more room, or finds the error.
                self.write(stubborn)?;
                values = rest;
            }
        }
        self.write(values)
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(2 * self.buffer.len().max(ROOM), 0);
    }

    /// The hash of a number for each item, in room that stays free.
    #[inline]
    pub(crate) fn of_numbers<T>(&mut self, items: &[T], number: impl Fn(&T) -> u32) -> u64 {
        while self.buffer.len() - self.end < 4 * items.len() {
            self.grow();
        }
        let numbers = &mut self.buffer[self.end..].as_chunks_mut().0[..items.len()];
        numbers.iter_mut().zip(items).for_each(|(to, item)| *to = number(item).to_le_bytes());
        hash_bytes(numbers.as_flattened())
    }

    /// The hash of what has been written, which is then forgotten.
    #[inline]
    pub(crate) fn take(&mut self) -> u64 {
        let hash = hash_bytes(&self.buffer[self.start..self.end]) ^ self.shape;
        self.clear();
        hash
    }
}

impl Drop for Digest {
    #[inline]
    fn drop(&mut self) {
        if self.buffer.len() <= LARGEST_KEPT {
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.buffer)));
        }
    }
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`, and so can inline that
/// without link-time optimisation.
trait FillSingly: Sized {
    /// Writes as many values as fit, and gives their number. It adds their bytes to `end`, and their shapes to `shape`.
    fn fill_singly(values: &[Self], room: &mut [u8], end: &mut usize, shape: &mut u64) -> Result<usize>;
}

impl<T: Serialize> FillSingly for T {
    // Its arguments tell the compiler that `room` overlaps no value.
    #[inline(never)]
    fn fill_singly(values: &[T], mut room: &mut [u8], end: &mut usize, shape: &mut u64) -> Result<usize> {
        for (done, value) in values.iter().enumerate() {
            let before = room.len();
            if before < ROOM {
                return Ok(done);
            }
            let mut writer = FieldWriter::<_, [T; 1]>::new(room, 0);
            let written = value.serialize(&mut writer);
            if writer.is_full {
                return Ok(done);
            }
            written.map_err(|_| reason(std::slice::from_ref(value)))?;
            room = writer.sink;
            *end += before - room.len();
            *shape = shape.wrapping_mul(SHAPE_BASE).wrapping_add(writer.shape);
        }
        Ok(values.len())
    }
}

/// Like [`FillSingly::fill_singly`], but it stops without a word at a batch that fails or is unusually long.
#[inline(always)]
pub(crate) fn fill_batches<T: Serialize>(
    batches: &[[T; BATCH]],
    mut room: &mut [u8],
    end: &mut usize,
    shape: &mut u64,
) -> usize {
    // With room of a known size, the compiler drops every bounds check of plain fields.
    let allowed = const { ROOM + size_of::<[T; BATCH]>() };
    let (whole_room, mut all_shapes, mut done) = (room.len(), *shape, 0);
    'batches: for batch in batches {
        let Some(window) = room.get_mut(..allowed) else { break };
        let mut writer = FieldWriter::<_, [T; BATCH]>::new(window, 0);
        // Each value's shape and each batch's start from nothing, so that none waits for the one before.
        let mut shapes = 0_u64;
        for value in batch {
            writer.shape = 0;
            if value.serialize(&mut writer).is_err() {
                break 'batches;
            }
            shapes = shapes.wrapping_mul(SHAPE_BASE).wrapping_add(writer.shape);
        }
        if writer.is_full {
            break;
        }
        let used = allowed - writer.sink.len();
        room = &mut room[used..];
        all_shapes =
            all_shapes.wrapping_mul(const { SHAPE_BASE.wrapping_pow(BATCH as u32) }).wrapping_add(shapes);
        done += 1;
    }
    (*end, *shape) = (*end + whole_room - room.len(), all_shapes);
    done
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
