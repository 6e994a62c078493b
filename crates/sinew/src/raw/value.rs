//! Single values whose type is known only at run time.

use super::TypeInfo;
use std::any::TypeId;
use std::marker::PhantomData;
use std::{fmt, ptr};

/// A shared reference to a stored value of any type.
#[derive(Clone, Copy)]
pub(crate) struct ValueRef<'a> {
    info: &'static TypeInfo,
    ptr: *const u8,
    borrow: PhantomData<&'a ()>,
}

impl<'a> ValueRef<'a> {
    /// # Safety
    /// `ptr` points to a value of `info`'s type that nobody writes or drops during `'a`.
    #[inline]
    pub(super) unsafe fn new(info: &'static TypeInfo, ptr: *const u8) -> Self {
        ValueRef { info, ptr, borrow: PhantomData }
    }

    /// The value of a tag, which an entity holds without storing it.
    ///
    /// # Safety
    /// Someone gave up a value of the type for this to stand for. A type without values must not get one.
    pub(super) unsafe fn tag(info: &'static TypeInfo) -> Self {
        assert!(info.is_tag());
        ValueRef { info, ptr: ptr::without_provenance(info.layout.align()), borrow: PhantomData }
    }

    /// The value that lies right after this one.
    ///
    /// # Safety
    /// The result is used only if there is such a value, borrowed for `'a`.
    #[inline]
    pub(super) unsafe fn neighbour(self) -> Self {
        ValueRef { ptr: self.ptr.wrapping_add(self.info.layout.size()), ..self }
    }

    #[inline]
    pub(super) fn ptr(self) -> *const u8 {
        self.ptr
    }

    pub fn info(self) -> &'static TypeInfo {
        self.info
    }

    #[inline]
    pub fn downcast<T: 'static>(self) -> Option<&'a T> {
        // SAFETY: the value is borrowed for `'a`, and has just been found to be a `T`.
        (self.info.type_id == TypeId::of::<T>()).then(|| unsafe { &*self.ptr.cast() })
    }

    /// Panics if it is not a `T`.
    #[inline]
    pub fn expect<T: 'static>(self) -> &'a T {
        self.downcast().expect("a value of this type")
    }

    /// Compares two values of one type field by field, with `PartialEq` or, if `by_text`, else by their `Debug` text.
    /// `None` where that cannot tell.
    pub fn same_as(self, other: ValueRef<'_>, by_text: bool) -> Option<bool> {
        self.info.functions.same(self, other, by_text)
    }

    /// Panics if the type is not `Clone`.
    ///
    /// # Safety
    /// `out` is aligned room for a value of this type.
    #[inline]
    pub(super) unsafe fn clone_to(self, out: *mut u8) {
        // SAFETY: the source is live, and a `Copy` value is cloned by copying its bytes.
        unsafe {
            if self.info.impls.copy {
                move_value(self.ptr, out, self.info.layout.size());
            } else {
                self.info
                    .clone
                    .as_ref()
                    .expect("the type was checked to be Clone")
                    .clone_to(self.ptr, out, 1);
            }
        }
    }

    /// Appends the value as a save holds it: a struct without fields is a null, whether or not it has serde.
    /// Panics on any other type that is not `Serialize`.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn encode(self, to: &mut crate::codec::Encoder) -> crate::codec::fault::Result<()> {
        if self.info.impls.fieldless {
            to.null();
            return Ok(());
        }
        self.info.functions.encode(self, to)
    }
}

/// The type's own `Debug`, or its name where it has none.
impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info.functions.debug(*self, f) {
            Some(result) => result,
            None if self.info.impls.fieldless => f.write_str(self.info.name),
            None => write!(f, "{}(..)", self.info.name),
        }
    }
}

/// Copies one value. Up to 64 bytes go as two overlapping blocks, since a call to `memcpy` would
/// cost more than the copy.
///
/// # Safety
/// Both pointers are valid for `size` bytes, and the ranges are the same or do not overlap.
#[inline]
pub(super) unsafe fn move_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the contract is the same.
    unsafe { move_values([(from, to)], size) }
}

/// Several [`move_value`]s in turn, which share the branches on the size.
///
/// # Safety
/// As there, for each pair.
#[inline(always)]
pub(super) unsafe fn move_values<const COUNT: usize>(moves: [(*const u8, *mut u8); COUNT], size: usize) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(moves: &[(*const u8, *mut u8)], size: usize) {
        for &(from, to) in moves {
            // SAFETY: `N <= size`, so both blocks are in range, and the first leaves the source as it was.
            unsafe {
                ptr::copy(from, to, N);
                ptr::copy(from.add(size - N), to.add(size - N), N);
            }
        }
    }
    // SAFETY: each arm's block is at most `size` and at least half of it.
    unsafe {
        if size <= 16 {
            if size >= 8 {
                both_ends::<8>(&moves, size);
            } else if size >= 4 {
                both_ends::<4>(&moves, size);
            } else if size >= 2 {
                both_ends::<2>(&moves, size);
            } else if size == 1 {
                both_ends::<1>(&moves, size);
            }
        } else if size <= 32 {
            both_ends::<16>(&moves, size);
        } else if size <= 64 {
            both_ends::<32>(&moves, size);
        } else {
            moves.into_iter().for_each(|(from, to)| ptr::copy(from, to, size));
        }
    }
}
