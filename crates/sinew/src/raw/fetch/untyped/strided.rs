//! One field of neighbouring rows, as a slice.
//!
//! A component's fields lie side by side in its column, so one field's values are a whole component apart. These are
//! slices with such a stride. Where the field is the whole component, they are also ordinary slices.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::{fmt, slice};

/// Where a field is in each row of a run.
pub struct StridedCells<T> {
    pub(super) first: *mut T,
    /// In bytes, and no less than the size of `T`.
    pub(super) stride: usize,
}

impl<T> Clone for StridedCells<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for StridedCells<T> {}

impl<T> StridedCells<T> {
    /// # Safety
    /// The row is in the run.
    #[inline]
    pub(super) unsafe fn at(self, row: usize) -> *mut T {
        // SAFETY: the rows of a run are in one allocation.
        unsafe { self.first.byte_add(row * self.stride) }
    }

    fn is_packed(self) -> bool {
        self.stride == size_of::<T>()
    }
}

macro_rules! strided {
    ($(#[$doc:meta])* $name:ident, $($mut:ident)?) => {
        $(#[$doc])*
        pub struct $name<'a, T> {
            cells: StridedCells<T>,
            len: usize,
            borrow: PhantomData<&'a $($mut)? T>,
        }

        impl<T> $name<'_, T> {
            /// # Safety
            /// The cells hold `len` values, which are borrowed in this way for its lifetime.
            #[inline]
            pub(super) unsafe fn new(cells: StridedCells<T>, len: usize) -> Self {
                $name { cells, len, borrow: PhantomData }
            }

            /// How many rows it has; at least one.
            #[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
            #[inline]
            pub fn len(&self) -> usize {
                self.len
            }

            /// The field of each row.
            #[inline]
            pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + DoubleEndedIterator {
                let cells = self.cells;
                // SAFETY: the rows are its own, and are borrowed through `self`.
                (0..self.len).map(move |row| unsafe { &*cells.at(row) })
            }

            /// An ordinary slice, if the field is the whole of its component.
            #[inline]
            pub fn as_slice(&self) -> Option<&[T]> {
                // SAFETY: its values are neighbours, and are borrowed through `self`.
                self.cells.is_packed().then(|| unsafe { slice::from_raw_parts(self.cells.first, self.len) })
            }
        }

        impl<T> Index<usize> for $name<'_, T> {
            type Output = T;

            #[inline]
            fn index(&self, row: usize) -> &T {
                check_row(row, self.len);
                // SAFETY: the row is its own, and is borrowed through `self`.
                unsafe { &*self.cells.at(row) }
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list().entries(self.iter()).finish()
            }
        }
    };
}

#[inline]
fn check_row(row: usize, len: usize) {
    assert!(row < len, "row {row} is not in a chunk of {len}");
}

strided! {
    /// One field of each row of a chunk, to read: like a `&[T]` whose items are a component apart.
    Strided,
}
strided! {
    /// One field of each row of a chunk, to write: like a `&mut [T]` whose items are a component apart.
    StridedMut, mut
}

impl<T> StridedMut<'_, T> {
    /// The field of each row.
    #[inline]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut T> + DoubleEndedIterator {
        let cells = self.cells;
        // SAFETY: the rows are its own and do not overlap, each comes once, and all are borrowed through `self`.
        (0..self.len).map(move |row| unsafe { &mut *cells.at(row) })
    }

    /// An ordinary slice, if the field is the whole of its component.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: its values are neighbours, and are borrowed through `self`.
        self.cells.is_packed().then(|| unsafe { slice::from_raw_parts_mut(self.cells.first, self.len) })
    }
}

impl<T> IndexMut<usize> for StridedMut<'_, T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut T {
        check_row(row, self.len);
        // SAFETY: the row is its own, and is borrowed through `self`.
        unsafe { &mut *self.cells.at(row) }
    }
}
