//! Finds the values that differ between two runs, as a checksum would see them.
//!
//! A loop over `&mut T` counts as writing every row, so a delta must compare values to stay small. `PartialEq` may be
//! missing, and takes -0.0 for 0.0. So both values are written as for a checksum, which for plain fields the compiler
//! turns into a comparison of those fields.

use serde::Serialize;

use super::Digest;
use super::fault::Result;
use super::positional::FieldWriter;

/// A value that needs more room is compared by its hash.
const ROOM: usize = 512;

impl Digest {
    /// Sets a bit in `differs` for each pair that is not alike, as far as both runs go.
    #[inline]
    pub(crate) fn compare<T: Serialize>(&mut self, old: &[T], new: &[T], differs: &mut [u64]) -> Result<()> {
        T::compare_all(old, new, self, differs)
    }

    #[inline(never)]
    pub(crate) fn hashes_differ<T: Serialize>(&mut self, old: &T, new: &T) -> Result<bool> {
        let mut hash = |value| {
            let written = self.write(std::slice::from_ref(value));
            let hash = self.take();
            written.map(|()| hash)
        };
        Ok(hash(old)? != hash(new)?)
    }
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`.
trait CompareAll: Sized {
    fn compare_all(old: &[Self], new: &[Self], digest: &mut Digest, differs: &mut [u64]) -> Result<()>;
}

impl<T: Serialize> CompareAll for T {
    #[inline(never)]
    fn compare_all(old: &[T], new: &[T], digest: &mut Digest, differs: &mut [u64]) -> Result<()> {
        let (mut old_room, mut new_room) = ([0; ROOM], [0; ROOM]);
        let len = old.len().min(new.len());
        for (at, word) in differs.iter_mut().enumerate().take(len.div_ceil(64)) {
            let rows = at * 64..len.min(at * 64 + 64);
            let mut bits = 0;
            for (bit, (old, new)) in old[rows.clone()].iter().zip(&new[rows]).enumerate() {
                let is_different = match (written(old, &mut old_room), written(new, &mut new_room)) {
                    (Some(old), Some(new)) => old != new,
                    _ => digest.hashes_differ(old, new)?,
                };
                bits |= u64::from(is_different) << bit;
            }
            *word = bits;
        }
        Ok(())
    }
}

/// The value's calls and bytes, unless it fails or does not fit.
#[inline(always)]
fn written<'a, T: Serialize>(value: &T, room: &'a mut [u8; ROOM]) -> Option<(u64, &'a [u8])> {
    let mut writer = FieldWriter::<_, T>::new(&mut room[..], 0);
    let is_whole = value.serialize(&mut writer).is_ok() && !writer.is_full;
    let (shape, len) = (writer.shape, ROOM - writer.sink.len());
    is_whole.then(|| (shape, &room[..len]))
}
