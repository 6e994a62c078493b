//! The pointer by which snapshots share a page, or a group of pages.
//!
//! A checksum should cost what changed. What is shared never changes, so its hashes are kept in front of it, by
//! whichever snapshot asks first. It is counted like an `Arc`, but its memory is [recycled](super::recycle), and its
//! last holder frees it with no locked instruction.

use super::recycle;
use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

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

struct SharedHead {
    holders: AtomicUsize,
    hashes: Hashes,
}

#[repr(C)]
struct Counted<P: ?Sized> {
    head: SharedHead,
    value: P,
}

pub(crate) struct Shared<P: ?Sized>(NonNull<Counted<P>>, PhantomData<Counted<P>>);

// SAFETY: holders on any thread read the value, and the last one drops it, as with an `Arc`.
unsafe impl<P: ?Sized + Send + Sync> Send for Shared<P> {}
// SAFETY: as above, since a reference can be cloned into a holder.
unsafe impl<P: ?Sized + Send + Sync> Sync for Shared<P> {}

/// Frees memory, even while a panic unwinds.
struct Allocation(NonNull<u8>, Layout);

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it is made only for memory from `allocate` that nobody else holds.
        unsafe { recycle::free(self.0, self.1) };
    }
}

impl<P: ?Sized> Clone for Shared<P> {
    #[inline]
    fn clone(&self) -> Self {
        if self.head().holders.fetch_add(1, Relaxed) > isize::MAX as usize {
            // Only leaked holders get so far, and the count must not wrap round.
            std::process::abort();
        }
        Shared(self.0, PhantomData)
    }
}

impl<P: ?Sized> Drop for Shared<P> {
    #[inline]
    fn drop(&mut self) {
        let holders = &self.head().holders;
        if holders.load(Acquire) == 1 || holders.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: only a holder can make another, so the last stays the last. Each of the others released its reads.
            unsafe { Shared::destroy(self.0) };
        }
    }
}

impl<P: ?Sized> Deref for Shared<P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        // SAFETY: the value lives as long as it has a holder.
        unsafe { &self.0.as_ref().value }
    }
}

impl<T> Shared<[T]> {
    /// # Safety
    /// `fill` writes `len` items, unless it panics.
    #[inline]
    unsafe fn of_slice(len: usize, fill: impl FnOnce(*mut T)) -> Self {
        let layout = Layout::array::<T>(len).expect("capacity overflow");
        let fill = |room: *mut u8| {
            fill(room.cast());
            ptr::slice_from_raw_parts_mut(room.cast(), len)
        };
        // SAFETY: the slice has this layout, and the caller fills it.
        unsafe { Shared::new(Hashes::default(), layout, fill) }
    }

    /// If `item` panics, those before are dropped.
    #[inline]
    pub fn from_fn(len: usize, mut item: impl FnMut(usize) -> T) -> Self {
        let fill = |first: *mut T| {
            // SAFETY: the guard counts the items that were written, which have no other owner yet.
            let mut made = scopeguard::guard(0, |made| unsafe {
                ptr::slice_from_raw_parts_mut(first, made).drop_in_place()
            });
            for at in 0..len {
                // SAFETY: there is room for `len` items.
                unsafe { first.add(at).write(item(at)) };
                *made += 1;
            }
            scopeguard::ScopeGuard::into_inner(made);
        };
        // SAFETY: the loop writes each item.
        unsafe { Shared::of_slice(len, fill) }
    }

    pub fn of(mut items: impl ExactSizeIterator<Item = T>) -> Self {
        Shared::from_fn(items.len(), |_| items.next().expect("as many items as were promised"))
    }
}

impl<T: Copy> Shared<[T]> {
    #[inline]
    pub fn copy_of(items: &[T]) -> Self {
        // SAFETY: the items are `Copy`, and the room is new and as long.
        unsafe {
            Shared::of_slice(items.len(), |to: *mut T| {
                to.copy_from_nonoverlapping(items.as_ptr(), items.len())
            })
        }
    }
}

impl Shared<[MaybeUninit<u8>]> {
    /// So many bytes, of which `fill` may write any.
    #[inline]
    pub(super) fn of_bytes(len: usize, fill: impl FnOnce(*mut u8)) -> Self {
        // SAFETY: these items need no writing.
        unsafe { Shared::of_slice(len, |room: *mut MaybeUninit<u8>| fill(room.cast())) }
    }
}

/// A page that is still being written.
#[cfg(feature = "serde")]
pub(super) struct Unshared<T>(Shared<[T]>);

#[cfg(feature = "serde")]
impl<T: Copy> Unshared<T> {
    pub fn copy_of(items: &[T]) -> Self {
        Unshared(Shared::copy_of(items))
    }

    #[inline]
    pub fn items(&mut self) -> &mut [T] {
        // SAFETY: this is the only holder, until it is shared.
        unsafe { &mut self.0.0.as_mut().value }
    }

    pub fn share(self) -> Shared<[T]> {
        self.0
    }
}

impl<T: Clone> From<&[T]> for Shared<[T]> {
    fn from(items: &[T]) -> Self {
        Shared::from_fn(items.len(), |at| items[at].clone())
    }
}

impl<P: ?Sized> Shared<P> {
    /// # Safety
    /// `fill` writes a value at the address that it is given, and gives a pointer to it that is made from that address.
    /// The value has this layout, once that is padded to its alignment.
    #[inline(always)]
    pub(super) unsafe fn new(hashes: Hashes, layout: Layout, fill: impl FnOnce(*mut u8) -> *mut P) -> Self {
        let (whole, offset) = Layout::new::<SharedHead>().extend(layout).expect("capacity overflow");
        let whole = whole.pad_to_align();
        let memory = Allocation(recycle::allocate(whole), whole);
        // SAFETY: the head and the value lie as `repr(C)` puts them, and a `Counted` has the length of its last field.
        let counted = unsafe {
            memory.0.cast().write(SharedHead { holders: AtomicUsize::new(1), hashes });
            let value = fill(memory.0.as_ptr().add(offset));
            NonNull::new_unchecked(value.byte_sub(offset) as *mut Counted<P>)
        };
        std::mem::forget(memory);
        // SAFETY: it has just been filled.
        debug_assert_eq!(Layout::for_value(unsafe { counted.as_ref() }), whole);
        Shared(counted, PhantomData)
    }

    /// # Safety
    /// It has no holder left.
    #[inline(never)]
    unsafe fn destroy(counted: NonNull<Counted<P>>) {
        // SAFETY: nobody else can reach the value, and `new` allocated it with its own layout.
        unsafe {
            let _memory = Allocation(counted.cast(), Layout::for_value(counted.as_ref()));
            counted.drop_in_place();
        }
    }

    #[inline]
    fn head(&self) -> &SharedHead {
        // SAFETY: the head comes first, and lives as long as there is a holder.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline]
    pub(super) fn hashes(&self) -> &Hashes {
        &self.head().hashes
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        ptr::addr_eq(self.0.as_ptr(), other.0.as_ptr())
    }

    #[cfg(feature = "serde")]
    #[inline]
    pub fn kept_hash(&self, grain: Grain) -> Option<u64> {
        Some(self.hashes().0[grain as usize].load(Relaxed)).filter(|&hash| hash != UNKNOWN)
    }

    /// The kept hash, or else `work`'s. Threads that race here store the same number.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn hash<E>(&self, grain: Grain, work: impl FnOnce(&P) -> Result<u64, E>) -> Result<u64, E> {
        match self.kept_hash(grain) {
            Some(hash) => Ok(hash),
            None => work(self).inspect(|&hash| self.hashes().0[grain as usize].store(hash, Relaxed)),
        }
    }
}
