//! A part of a buffer that several columns share, so that opening a file copies none of them.

use std::ops::{Deref, Range};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct SharedBytes {
    buffer: Arc<Vec<u8>>,
    place: Range<usize>,
}

impl SharedBytes {
    pub fn new(mut bytes: Vec<u8>) -> SharedBytes {
        bytes.shrink_to_fit();
        SharedBytes { place: 0..bytes.len(), buffer: Arc::new(bytes) }
    }

    /// A share of `bytes`, which were borrowed from this.
    pub fn part(&self, bytes: &[u8]) -> SharedBytes {
        let start = bytes.as_ptr().addr() - self.buffer.as_ptr().addr();
        SharedBytes { buffer: Arc::clone(&self.buffer), place: start..start + bytes.len() }
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.buffer[self.place.clone()]
    }
}
