//! The pointer by which snapshots share a page, or a group of pages.
//!
//! A checksum should cost what changed. What is shared never changes, so its hashes are kept in front of it, by
//! whichever snapshot asks first.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use triomphe::{Arc, HeaderSlice};

/// Stands for a hash that is not known yet. A real one with this value is only worked out again.
const UNKNOWN: u64 = u64::MAX;

/// The two ways to hash a page of values.
#[cfg(feature = "serde")]
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    /// In one piece, which is the quickest for a page that is all new.
    Page,
    /// As a sum over its rows, which a patch changes at the cost of its own.
    Row,
}

/// One for each grain.
pub(super) struct Hashes([AtomicU64; 2]);

impl Default for Hashes {
    #[inline]
    fn default() -> Hashes {
        Hashes([const { AtomicU64::new(UNKNOWN) }; 2])
    }
}

impl Clone for Hashes {
    fn clone(&self) -> Hashes {
        Hashes(self.0.each_ref().map(|hash| AtomicU64::new(hash.load(Relaxed))))
    }
}

pub(crate) struct Shared<P: ?Sized>(pub(super) Arc<HeaderSlice<Hashes, P>>);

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

impl<T> Shared<[T]> {
    /// If `items` panics, those before are leaked, so it should run none of the user's code.
    pub fn of(items: impl ExactSizeIterator<Item = T>) -> Self {
        Shared(Arc::from_header_and_iter(Hashes::default(), items))
    }
}

impl<T: Copy> Shared<[T]> {
    pub fn copy_of(items: &[T]) -> Self {
        Shared(Arc::from_header_and_slice(Hashes::default(), items))
    }
}

/// A page that is still being written.
#[cfg(feature = "serde")]
pub(super) struct Unshared<T>(triomphe::UniqueArc<HeaderSlice<Hashes, [T]>>);

#[cfg(feature = "serde")]
impl<T: Copy> Unshared<T> {
    pub fn copy_of(items: &[T]) -> Self {
        Unshared(Arc::try_unique(Shared::copy_of(items).0).ok().expect("the page is new"))
    }

    #[inline]
    pub fn items(&mut self) -> &mut [T] {
        &mut self.0.slice
    }

    pub fn share(self) -> Shared<[T]> {
        Shared(self.0.shareable())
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

    #[cfg(feature = "serde")]
    #[inline]
    pub fn kept_hash(&self, grain: Grain) -> Option<u64> {
        Some(self.0.header.0[grain as usize].load(Relaxed)).filter(|&hash| hash != UNKNOWN)
    }

    /// The kept hash, or else `work`'s. Threads that race here store the same number.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn hash<E>(&self, grain: Grain, work: impl FnOnce(&P) -> Result<u64, E>) -> Result<u64, E> {
        match self.kept_hash(grain) {
            Some(hash) => Ok(hash),
            None => work(self).inspect(|&hash| self.0.header.0[grain as usize].store(hash, Relaxed)),
        }
    }
}
