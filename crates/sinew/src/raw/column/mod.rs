//! A growable array of one type that is known only at run time.
//!
//! Tables, links, resources and event queues all keep their values in a [`Column`]. Its safe methods check the
//! type and the row. The unsafe ones let `raw` move a row between tables without knowing what is in it.

mod block;
mod compare;
#[cfg(feature = "serde")]
mod fill;
mod marks;
mod page;
mod paging;
mod patch;
#[cfg(feature = "serde")]
mod revise;
mod row_set;
#[cfg(feature = "serde")]
mod run;

pub(crate) use page::Page;
pub(crate) use paging::{Capture, Pass, Restore};
#[cfg(feature = "serde")]
pub(crate) use revise::is_alike;
pub(crate) use row_set::FEW_ROWS as PATCH_ROWS;
#[cfg(feature = "serde")]
pub(crate) use run::ValueRun;

use super::value::{ValueRef, move_value, move_values};
use super::{Pages, TypeIndex, TypeInfo};
use marks::DirtyRows;
use std::alloc::{self, Layout};
use std::any::TypeId;
use std::ops::Range;
use std::{ptr, slice};

/// Live columns start on a cache line, which vector loops need to reach full speed.
const ALIGN: usize = 64;

/// Like a `Vec`, with its type erased. Rows `0..len` are initialised.
#[repr(C)]
pub struct Column {
    data: *mut u8,
    len: usize,
    size: usize,
    align: u32,
    pub(super) dirty: DirtyRows,
    capacity: usize,
    info: &'static TypeInfo,
    _padding: usize,
}

// A table then finds one by a shift.
const _: () = assert!(size_of::<usize>() != 8 || size_of::<Column>() == 128);

// SAFETY: a column owns its values, and every stored type is `Send + Sync`.
unsafe impl Send for Column {}
// SAFETY: `&Column` gives only shared references to its values.
unsafe impl Sync for Column {}

impl Column {
    pub(crate) fn new(info: &'static TypeInfo) -> Self {
        Column::aligned(info, ALIGN)
    }

    fn aligned(info: &'static TypeInfo, align: usize) -> Self {
        let (size, align) = (info.layout.size(), info.layout.align().max(align));
        Column {
            data: ptr::without_provenance_mut(align),
            len: 0,
            size,
            align: align as u32,
            dirty: DirtyRows::default(),
            capacity: if size == 0 { usize::MAX } else { 0 },
            info,
            _padding: 0,
        }
    }

    #[inline]
    pub(crate) fn info(&self) -> &'static TypeInfo {
        self.info
    }

    #[inline]
    pub(super) fn type_index(&self) -> TypeIndex {
        self.info.index
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.capacity * self.size
    }

    /// Row 0. It moves when the capacity changes, and when a load moves values in.
    #[inline]
    pub(super) fn data(&self) -> *mut u8 {
        self.data
    }

    #[inline]
    pub(super) fn row_ptr(&self, row: usize) -> *mut u8 {
        self.data.wrapping_add(row * self.size)
    }

    fn layout(&self, capacity: usize) -> Layout {
        let bytes = capacity.checked_mul(self.size);
        bytes
            .and_then(|bytes| Layout::from_size_align(bytes, self.align as usize).ok())
            .expect("capacity overflow")
    }

    /// Grows or shrinks to exactly `capacity`, but not below `len`.
    pub(super) fn set_capacity(&mut self, capacity: usize) {
        let capacity = capacity.max(self.len);
        if self.size == 0 || capacity == self.capacity {
            return;
        }
        let (old, new) = (self.layout(self.capacity), self.layout(capacity));
        // SAFETY: `data` was allocated with `old` unless the capacity is 0, and no size passed is 0.
        let data = unsafe {
            if self.capacity == 0 {
                alloc::alloc(new)
            } else if capacity == 0 {
                alloc::dealloc(self.data, old);
                ptr::without_provenance_mut(new.align())
            } else {
                alloc::realloc(self.data, old, new.size())
            }
        };
        if data.is_null() {
            alloc::handle_alloc_error(new);
        }
        (self.data, self.capacity) = (data, capacity);
    }

    #[inline]
    pub(crate) fn reserve(&mut self, additional: usize) {
        if self.capacity - self.len < additional {
            self.grow(additional);
        }
    }

    #[cold]
    fn grow(&mut self, additional: usize) {
        let needed = self.len.checked_add(additional).expect("capacity overflow");
        self.set_capacity(needed.max(self.capacity.saturating_mul(2)));
    }

    #[inline]
    pub(super) fn check_type<T: 'static>(&self) {
        assert!(self.info.type_id == TypeId::of::<T>());
    }

    #[inline]
    pub(crate) fn as_slice<T: 'static>(&self) -> &[T] {
        self.check_type::<T>();
        // SAFETY: the first `len` rows are live values of `T`.
        unsafe { slice::from_raw_parts(self.data.cast(), self.len) }
    }

    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self, row: usize) -> &mut T {
        self.check_type::<T>();
        assert!(row < self.len);
        self.dirty.mark_mut(row);
        // SAFETY: the row is a live `T`, borrowed through `self`.
        unsafe { &mut *self.data.cast::<T>().add(row) }
    }

    #[inline]
    pub(crate) fn value(&self, row: usize) -> ValueRef<'_> {
        assert!(row < self.len);
        // SAFETY: the row is live, and borrowed through `self`.
        unsafe { ValueRef::new(self.info, self.row_ptr(row)) }
    }

    #[inline(always)]
    pub(crate) fn push<T: 'static>(&mut self, value: T) {
        self.check_type::<T>();
        self.reserve(1);
        // SAFETY: the type was checked and room was made.
        unsafe { self.push_unchecked(value) }
    }

    /// # Safety
    /// `T` is the column's type and there is room for another row.
    #[inline]
    pub(super) unsafe fn push_unchecked<T>(&mut self, value: T) {
        debug_assert!(self.len < self.capacity);
        let len = self.len;
        self.len = len + 1;
        // SAFETY: the caller vouches for the type and the room.
        unsafe { self.data.cast::<T>().add(len).write(value) };
    }

    pub(crate) fn pop<T: 'static>(&mut self) -> Option<T> {
        self.len.checked_sub(1).map(|last| self.swap_remove(last))
    }

    pub(crate) fn swap_remove<T: 'static>(&mut self, row: usize) -> T {
        self.check_type::<T>();
        assert!(row < self.len);
        // SAFETY: the type and the row were checked.
        unsafe { self.take_row(row) }
    }

    /// Changes how many rows count as live, dropping none.
    ///
    /// # Safety
    /// `len` does not shrink, and the rows below it are written before the column is next used.
    #[inline]
    pub(super) unsafe fn extend_to(&mut self, len: usize) {
        debug_assert!(self.len <= len && len <= self.capacity);
        self.len = len;
    }

    /// Fills spare rows with clones of a value, without counting them as live. If a clone panics, those
    /// before it are dropped.
    ///
    /// # Safety
    /// The rows are past the live ones and within the capacity, and `value` is of the column's type.
    pub(super) unsafe fn fill_spare(&self, rows: Range<usize>, value: ValueRef<'_>) {
        struct Filled<'a>(&'a Column, Range<usize>);
        impl Drop for Filled<'_> {
            fn drop(&mut self) {
                // SAFETY: these rows were written, and nothing else knows of them.
                unsafe { self.0.drop_spare(self.1.clone()) };
            }
        }
        let mut filled = Filled(self, rows.start..rows.start);
        while filled.1.end < rows.end {
            // Copies double what is there, up to a size that stays in the cache.
            let copies =
                if self.info.impls.copy { filled.1.len().min(rows.end - filled.1.end).min(256) } else { 0 };
            let (first, to) = (self.row_ptr(rows.start), self.row_ptr(filled.1.end));
            // SAFETY: the rows written are spare room, and those read were written before.
            unsafe {
                match copies {
                    0 => value.clone_to(to),
                    _ => ptr::copy_nonoverlapping(first, to, copies * self.size),
                }
            }
            filled.1.end += copies.max(1);
        }
        std::mem::forget(filled);
    }

    /// # Safety
    /// The rows were written, and do not count as live.
    pub(super) unsafe fn drop_spare(&self, rows: Range<usize>) {
        if let Some(drop) = self.info.drop {
            // SAFETY: the rows hold values that nothing else will drop.
            unsafe { drop(self.info, self.row_ptr(rows.start), rows.len()) };
        }
    }

    /// Moves a value in.
    ///
    /// # Safety
    /// `value` is of the column's type, the caller gives it up, and there is room for another row.
    #[inline]
    pub(super) unsafe fn push_from(&mut self, value: *const u8) {
        debug_assert!(self.len < self.capacity);
        let (to, size) = (self.row_ptr(self.len), self.size);
        self.len += 1;
        // SAFETY: the row was spare room, and the value that fills it has no other owner.
        unsafe { move_value(value, to, size) };
    }

    /// Puts the rows in the opposite order.
    pub(crate) fn reverse(&mut self) {
        self.dirty.mark_all();
        for row in 0..self.len / 2 {
            // SAFETY: the rows are live, and one lies in each half.
            unsafe {
                ptr::swap_nonoverlapping(self.row_ptr(row), self.row_ptr(self.len - 1 - row), self.size)
            };
        }
    }

    /// Panics if the type is not `Clone`.
    pub(crate) fn push_clone(&mut self, value: ValueRef<'_>) {
        assert!(value.info() == self.info);
        self.reserve(1);
        // SAFETY: the row is spare room of the same type, and counts as live only once written.
        unsafe { value.clone_to(self.row_ptr(self.len)) };
        self.len += 1;
    }

    /// Fills `row` with the last row, without dropping what was there.
    ///
    /// # Safety
    /// `row < len`.
    #[inline]
    pub(super) unsafe fn forget_row(&mut self, row: usize) {
        self.dirty.mark_swap(row, self.len - 1);
        // SAFETY: the row is live.
        unsafe { self.forget_row_unmarked(row) }
    }

    /// `forget_row`, in a world without a snapshot.
    ///
    /// # Safety
    /// `row < len`.
    #[inline]
    pub(super) unsafe fn forget_row_unmarked(&mut self, row: usize) {
        debug_assert!(row < self.len);
        let (data, size, last) = (self.data, self.size, self.len - 1);
        self.len = last;

        // SAFETY: both rows were live, and are the same or disjoint.
        unsafe { move_value(data.add(last * size), data.add(row * size), size) };
    }

    /// Copies a row to another column, and then forgets it.
    ///
    /// # Safety
    /// `row < len`, and `to` is another column of this type with room for `to_row`.
    #[inline(always)]
    pub(super) unsafe fn give_row(&mut self, row: usize, to: &Column, to_row: usize) {
        let (data, size, last) = (self.data, self.size, self.len - 1);
        // SAFETY: both of this column's rows were live, and are the same or disjoint. The other's is within its capacity.
        unsafe {
            let (given, room) = (data.add(row * size), to.data.add(to_row * size));
            self.len = last;
            self.dirty.mark_swap(row, last);
            move_values([(given, room), (data.add(last * size), given)], size);
        }
    }

    /// Like `forget_row`, for a caller that knows the type and keeps the value.
    ///
    /// # Safety
    /// `T` is the column's type and `row < len`.
    #[inline]
    pub(super) unsafe fn take_row<T>(&mut self, row: usize) -> T {
        self.dirty.mark_swap(row, self.len - 1);
        // SAFETY: the contract is the same.
        unsafe { self.take_row_unmarked(row) }
    }

    /// `take_row`, in a world without a snapshot.
    ///
    /// # Safety
    /// `T` is the column's type and `row < len`.
    #[inline]
    pub(super) unsafe fn take_row_unmarked<T>(&mut self, row: usize) -> T {
        debug_assert!(row < self.len);
        let (data, last) = (self.data.cast::<T>(), self.len - 1);
        self.len = last;
        // SAFETY: both rows were live; the last no longer counts, so no value is held twice.
        unsafe {
            let value = data.add(row).read();
            ptr::copy(data.add(last), data.add(row), 1);
            value
        }
    }

    /// Fills `row` with the last row, and parks its value just past the end for `drop_parked`.
    pub(super) fn park_row(&mut self, row: usize) {
        assert!(row < self.len);
        self.len -= 1;
        self.dirty.mark_swap(row, self.len);
        if row != self.len {
            // SAFETY: the rows were live and are distinct.
            unsafe { ptr::swap_nonoverlapping(self.row_ptr(row), self.row_ptr(self.len), self.size) };
        }
    }

    /// # Safety
    /// The last thing done to this column was `park_row`.
    pub(super) unsafe fn drop_parked(&mut self) {
        // SAFETY: the parked value is past `len`, so nothing else will drop it.
        unsafe { self.drop_spare(self.len..self.len + 1) };
    }

    /// Fills `row` with the last row, then drops its value.
    #[inline]
    pub(crate) fn remove_row(&mut self, row: usize) {
        if self.info.drop.is_some() {
            self.park_row(row);
            // SAFETY: it was just parked.
            unsafe { self.drop_parked() };
        } else {
            assert!(row < self.len);
            // SAFETY: the row was checked.
            unsafe { self.forget_row(row) };
        }
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        let Some(dropped) = self.len.checked_sub(len) else { return };
        self.dirty.mark_rows(len..self.len);
        self.len = len;
        // SAFETY: these rows were live and no longer count, even if one of them panics.
        unsafe { self.drop_spare(len..len + dropped) };
    }

    /// Moves the first `count` rows out, keeping the order of the rest.
    pub(crate) fn split_front(&mut self, count: usize) -> Column {
        assert!(count <= self.len);
        let mut front = Column::aligned(self.info, 1);
        self.dirty.mark_all();
        // SAFETY: the rows are live, and are overwritten or left past `len` straight after.
        unsafe {
            front.append_bytes(self.data, count);
            self.len -= count;
            ptr::copy(self.row_ptr(count), self.data, self.len * self.size);
        }
        front
    }

    /// Moves all of another column's rows to the end of this one. Panics if its type is another.
    pub(crate) fn append(&mut self, other: &mut Column) {
        assert!(self.info == other.info);
        self.reserve(other.len);
        other.dirty.mark_all();
        // SAFETY: the rows are live and of this type, and `other` no longer counts them.
        unsafe { self.append_bytes(other.data, std::mem::take(&mut other.len)) };
    }

    /// Moves a row to the end of another column of its type, and fills it with the last row.
    #[inline]
    pub(super) fn move_row_to(&mut self, row: usize, other: &mut Column) {
        assert!(self.info == other.info && row < self.len);
        other.reserve(1);
        // SAFETY: the row is live and of the other's type, room was made, and it is forgotten once that has it.
        unsafe {
            other.push_from(self.row_ptr(row));
            self.forget_row(row);
        }
    }

    /// Moves another column's last value to the end of this one. Panics unless it has one, of this type.
    #[inline]
    pub(crate) fn push_last_of(&mut self, other: &mut Column) {
        other.move_row_to(other.len.wrapping_sub(1), self);
    }

    /// # Safety
    /// `from` holds `count` values of this type, outside this column, which the caller gives up or are `Copy`.
    unsafe fn append_bytes(&mut self, from: *const u8, count: usize) {
        self.reserve(count);
        // SAFETY: room was made, and `from` is outside this column.
        unsafe { ptr::copy_nonoverlapping(from, self.row_ptr(self.len), count * self.size) };
        self.len += count;
    }

    /// Gives back spare room, and the hold on the last snapshot.
    pub(crate) fn shrink(&mut self) {
        self.set_capacity(0);
        drop(std::mem::take(&mut self.dirty));
    }
}

/// A column that is live or frozen, for code that reads both alike.
pub(crate) trait ValueList: Sync {
    fn value_at(&self, row: usize) -> Option<ValueRef<'_>>;
}

impl ValueList for Column {
    fn value_at(&self, row: usize) -> Option<ValueRef<'_>> {
        (row < self.len).then(|| self.value(row))
    }
}

impl ValueList for Pages<Page> {
    fn value_at(&self, row: usize) -> Option<ValueRef<'_>> {
        self.value(row)
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        struct Free<'a>(&'a mut Column);
        impl Drop for Free<'_> {
            fn drop(&mut self) {
                self.0.set_capacity(0);
            }
        }
        Free(self).0.truncate(0);
    }
}
