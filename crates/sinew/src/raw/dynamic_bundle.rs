//! A bundle whose types are known only at run time: components on their way into or out of an entity.

use super::types::bundle::{Sink, Source};
use super::value::{ValueRef, move_value};
use super::{Bundle, Capture, Column, Component, TypeInfo, finish_despite_panic};
use crate::error::Error;
use smallvec::SmallVec;
use std::alloc::{self, Layout};
use std::ptr;

const FIRST_BLOCK: Layout = match Layout::from_size_align(512, 16) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};

struct Entry {
    info: &'static TypeInfo,
    offset: usize,
}

/// Owns at most one value of each type, in the order they came until one is given up.
pub(crate) struct DynamicBundle {
    entries: SmallVec<[Entry; 8]>,
    data: *mut u8,
    /// Of `data`, which is unallocated while the size is 0.
    block: Layout,
    used: usize,
}

// SAFETY: a bundle owns its values, and every component is `Send + Sync`.
unsafe impl Send for DynamicBundle {}
// SAFETY: `&DynamicBundle` gives only shared references to its values.
unsafe impl Sync for DynamicBundle {}

impl Default for DynamicBundle {
    fn default() -> Self {
        DynamicBundle {
            entries: SmallVec::new(),
            data: ptr::dangling_mut(),
            block: Layout::new::<()>(),
            used: 0,
        }
    }
}

impl DynamicBundle {
    #[inline]
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.entries.iter().map(|entry| entry.info)
    }

    #[inline]
    pub fn has(&self, info: &TypeInfo) -> bool {
        self.types().any(|held| held == info)
    }

    pub fn values(&self) -> impl Iterator<Item = ValueRef<'_>> {
        // SAFETY: each entry is a live value, borrowed through `self`.
        self.entries.iter().map(|entry| unsafe { ValueRef::new(entry.info, self.data.add(entry.offset)) })
    }

    pub fn value(&self, info: &TypeInfo) -> Option<ValueRef<'_>> {
        self.values().find(|value| value.info() == info)
    }

    /// Adds the value that `write` puts into the room it is given.
    ///
    /// # Safety
    /// `write` writes a value of `info`'s type, or panics.
    #[inline]
    unsafe fn add(&mut self, info: &'static TypeInfo, write: impl FnOnce(*mut u8)) {
        assert!(!self.has(info), "a bundle holds {} twice; remove one of them", info.name);
        // `next_multiple_of` would divide.
        let offset = (self.used + (info.layout.align() - 1)) & !(info.layout.align() - 1);
        let end = offset + info.layout.size();
        if end > self.block.size() || info.layout.align() > self.block.align() {
            self.grow(end, info.layout.align());
        }
        write(self.data.wrapping_add(offset));
        self.used = end;
        self.entries.push(Entry { info, offset });
    }

    #[inline(never)]
    fn grow(&mut self, size: usize, align: usize) {
        let size = size.max(self.block.size() * 2).max(FIRST_BLOCK.size());
        let align = align.max(self.block.align()).max(FIRST_BLOCK.align());
        let block = Layout::from_size_align(size, align).expect("capacity overflow");
        // SAFETY: the new block is not empty, and at least as large and as aligned as the old one.
        unsafe {
            let data = alloc::alloc(block);
            if data.is_null() {
                alloc::handle_alloc_error(block);
            }
            ptr::copy_nonoverlapping(self.data, data, self.used);
            self.free_block();
            (self.data, self.block) = (data, block);
        }
    }

    #[inline]
    fn free_block(&mut self) {
        let block = std::mem::replace(&mut self.block, Layout::new::<()>());
        if block.size() > 0 {
            // SAFETY: `data` was allocated with this layout, which no longer claims it.
            unsafe { alloc::dealloc(self.data, block) };
        }
    }

    pub fn of<B: Bundle>(components: B) -> DynamicBundle {
        let mut bundle = DynamicBundle::default();
        bundle.add_all(components);
        bundle
    }

    /// Panics if it has one of the types already.
    #[inline(never)]
    pub fn add_all<B: Bundle>(&mut self, components: B) {
        components.put(self);
    }

    /// Fails if a type is not `Clone`.
    pub fn of_clones<'a>(values: impl IntoIterator<Item = ValueRef<'a>>) -> Result<DynamicBundle, Error> {
        let mut bundle = DynamicBundle::default();
        for value in values {
            Capture::cloning().check(value.info())?;
            // SAFETY: the room is for this value's type.
            unsafe { bundle.add(value.info(), |room| value.clone_to(room)) };
        }
        Ok(bundle)
    }

    /// Takes the last value of a column. Panics if it has none.
    pub fn add_last(&mut self, column: &mut Column) {
        let row = column.len().checked_sub(1).expect("a value to take");
        // SAFETY: the row is live, and is forgotten as the bundle takes it.
        unsafe {
            self.add_row(column, row);
            column.forget_row(row);
        }
    }

    /// # Safety
    /// An entity has just given up this tag, so the type has a value.
    pub(super) unsafe fn add_tag(&mut self, info: &'static TypeInfo) {
        assert!(info.is_tag());
        // SAFETY: a tag has no bytes to write.
        unsafe { self.add(info, |_| {}) }
    }

    /// Adds a copy of a row's bytes.
    ///
    /// # Safety
    /// The caller then takes the row out of the column without dropping it.
    pub(super) unsafe fn add_row(&mut self, column: &Column, row: usize) {
        let info = column.info();
        assert!(row < column.len());
        // SAFETY: the row is a live value of this type, which the caller gives up.
        unsafe { self.add(info, |room| move_value(column.row_ptr(row), room, info.layout.size())) }
    }

    /// Gives up the value of this type: the pointer is good until the bundle is next used.
    #[inline]
    fn release(&mut self, info: &TypeInfo) -> Option<*mut u8> {
        let at = self.entries.iter().position(|entry| entry.info == info)?;
        Some(self.data.wrapping_add(self.entries.swap_remove(at).offset))
    }

    /// Moves the value of the column's type to its end.
    #[inline]
    pub fn move_into(&mut self, column: &mut Column) {
        column.reserve(1);
        let value = self.release(column.info()).expect("a value for the column");
        // SAFETY: the value has the column's type and was given up, and room was made.
        unsafe { column.push_from(value) };
    }

    /// Gives up a tag, which an entity holds without storing it.
    pub(super) fn release_tag(&mut self, info: &TypeInfo) {
        assert!(info.is_tag());
        self.release(info).expect("a value for the tag");
    }

    /// Exchanges the value of the column's type with one of its rows.
    pub(super) fn swap_with(&mut self, column: &mut Column, row: usize) {
        let entry = self.entries.iter().find(|entry| entry.info == column.info()).expect("a value to swap");
        assert!(row < column.len());
        column.dirty.mark_mut(row);
        // SAFETY: both are live values of one type, in different allocations.
        unsafe {
            ptr::swap_nonoverlapping(
                self.data.add(entry.offset),
                column.row_ptr(row),
                entry.info.layout.size(),
            )
        };
    }
}

impl Sink for DynamicBundle {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: the room is for a `T`.
        unsafe { self.add(T::info(), |room| room.cast::<T>().write(value)) }
    }
}

impl Source for DynamicBundle {
    fn take<T: Component>(&mut self) -> Option<T> {
        // SAFETY: the value is a `T`, and was given up.
        self.release(T::info()).map(|value| unsafe { value.cast::<T>().read() })
    }
}

impl DynamicBundle {
    /// Drops the values and keeps the memory. It finishes even if a drop panics.
    #[inline]
    pub fn clear(&mut self) {
        if !self.entries.is_empty() {
            self.drop_values();
        }
        self.used = 0;
    }

    fn drop_values(&mut self) {
        if self.entries.iter().all(|entry| entry.info.drop.is_none()) {
            return self.entries.clear();
        }
        let mut entries = std::mem::take(&mut self.entries).into_iter();
        finish_despite_panic(|| {
            let Some(entry) = entries.next() else { return false };
            if let Some(drop) = entry.info.drop {
                // SAFETY: the entry is live, and is no longer listed.
                unsafe { drop(entry.info, self.data.add(entry.offset), 1) };
            }
            true
        });
    }
}

impl Drop for DynamicBundle {
    #[inline]
    fn drop(&mut self) {
        scopeguard::guard(self, DynamicBundle::free_block).clear();
    }
}
