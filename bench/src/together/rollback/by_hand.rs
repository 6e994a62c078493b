//! A peer's snapshot: each column's bytes in a buffer that is used again, hashed with xxh3.
//!
//! A restore copies the units and the scenery back in place, and spawns the bullets anew. It does not bring back their
//! ids or the free list, and the hash leaves NaNs and byte order as they are, all of which only saves the peers time.

use bytemuck::Pod;
use twox_hash::XxHash3_64;

use super::rules::Bullet;
use crate::scenario::mix;

/// Takes a world's columns, always in the same order.
pub trait Columns {
    fn add<T: Pod>(&mut self, column: &[T]);
}

/// Hashes columns where they lie.
#[derive(Default)]
pub struct Checksum(pub u64);

impl Columns for Checksum {
    fn add<T: Pod>(&mut self, column: &[T]) {
        self.0 = mix(self.0, XxHash3_64::oneshot(bytemuck::cast_slice(column)));
    }
}

#[derive(Default)]
pub struct Kept {
    columns: Vec<Vec<u32>>,
    next: usize,
    pub checksum: Checksum,
}

impl Kept {
    /// Goes back to the first column, to write or to read.
    pub fn rewind(&mut self) -> &mut Self {
        (self.next, self.checksum) = (0, Checksum::default());
        self
    }

    pub fn skip(&mut self, columns: usize) {
        self.next += columns;
    }

    pub fn copy_back<T: Pod>(&mut self, column: &mut [T]) {
        column.copy_from_slice(bytemuck::cast_slice(&self.columns[self.next]));
        self.next += 1;
    }

    /// The bullets, whose columns are the last.
    pub fn bullets(&self) -> impl ExactSizeIterator<Item = Bullet> {
        let [places, speeds, fuses] = self.columns.last_chunk().unwrap();
        let moving = bytemuck::cast_slice(places).iter().zip(bytemuck::cast_slice(speeds));
        moving.zip(bytemuck::cast_slice(fuses)).map(|((&place, &speed), &fuse)| (place, speed, fuse))
    }
}

impl Columns for Kept {
    fn add<T: Pod>(&mut self, column: &[T]) {
        if self.next == self.columns.len() {
            self.columns.push(Vec::new());
        }
        let buffer = &mut self.columns[self.next];
        buffer.clear();
        buffer.extend_from_slice(bytemuck::cast_slice(column));
        self.checksum.add(column);
        self.next += 1;
    }
}
