//! The pointer by which snapshots share a page, or a group of pages.
//!
//! A checksum should cost what changed. What is shared never changes, so its hash is kept in front of it, by whichever
//! snapshot asks first.

use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use triomphe::{Arc, HeaderSlice};

/// Stands for a hash that is not known yet. A real one with this value is only worked out again.
const UNKNOWN: u64 = u64::MAX;

pub(crate) struct Shared<P: ?Sized>(Arc<HeaderSlice<AtomicU64, P>>);

impl<P: ?Sized> Clone for Shared<P> {
    #[inline]
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<P: ?Sized> Deref for Shared<P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        &self.0.slice
    }
}

impl<P> Shared<P> {
    #[inline]
    pub fn new(page: P) -> Self {
        Shared(Arc::new(HeaderSlice { header: AtomicU64::new(UNKNOWN), slice: page }))
    }
}

impl<T> Shared<[T]> {
    /// If `items` panics, those before are leaked, so it should run none of the user's code.
    pub fn of(items: impl ExactSizeIterator<Item = T>) -> Self {
        Shared(Arc::from_header_and_iter(AtomicU64::new(UNKNOWN), items))
    }
}

impl<T: Copy> Shared<[T]> {
    pub fn copy_of(items: &[T]) -> Self {
        Shared(Arc::from_header_and_slice(AtomicU64::new(UNKNOWN), items))
    }
}

impl<T: Clone> From<&[T]> for Shared<[T]> {
    fn from(items: &[T]) -> Self {
        Shared::of(items.iter().cloned())
    }
}

impl<P: ?Sized> Shared<P> {
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// `None` once it is shared.
    #[cfg(feature = "serde")]
    pub fn get_mut(&mut self) -> Option<&mut P> {
        let HeaderSlice { header, slice } = Arc::get_mut(&mut self.0)?;
        *header.get_mut() = UNKNOWN;
        Some(slice)
    }

    /// The kept hash, or else `work`'s. Threads that race here store the same number.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn hash<E>(&self, work: impl FnOnce(&P) -> Result<u64, E>) -> Result<u64, E> {
        use std::sync::atomic::Ordering::Relaxed;
        match self.0.header.load(Relaxed) {
            UNKNOWN => work(self).inspect(|&hash| self.0.header.store(hash, Relaxed)),
            hash => Ok(hash),
        }
    }
}
