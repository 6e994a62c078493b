//! Values that lie side by side, so that typed code can take a whole page in one call.

use crate::raw::{TypeInfo, ValueRef};

/// Like a slice, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct ValueRun<'a> {
    first: ValueRef<'a>,
    len: usize,
}

impl<'a> ValueRun<'a> {
    /// # Safety
    /// `first` is followed by `len - 1` more values of its type, within one allocation and borrowed for `'a`.
    pub(super) unsafe fn new(first: ValueRef<'a>, len: usize) -> Self {
        ValueRun { first, len }
    }

    pub fn first(self) -> ValueRef<'a> {
        self.first
    }

    pub fn info(self) -> &'static TypeInfo {
        self.first.info()
    }

    /// Panics if they are not `T`s.
    #[inline]
    pub fn expect<T: 'static>(self) -> &'a [T] {
        self.first.expect::<T>();
        // SAFETY: the run holds `len` values, which have just been found to be `T`s.
        unsafe { std::slice::from_raw_parts(self.first.ptr().cast(), self.len) }
    }

    pub fn iter(self) -> impl Iterator<Item = ValueRef<'a>> {
        // SAFETY: only the first `len` are handed out.
        std::iter::successors(Some(self.first), |value| Some(unsafe { value.neighbour() })).take(self.len)
    }
}

impl<'a> From<ValueRef<'a>> for ValueRun<'a> {
    fn from(first: ValueRef<'a>) -> Self {
        ValueRun { first, len: 1 }
    }
}
