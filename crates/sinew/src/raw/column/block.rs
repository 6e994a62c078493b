//! The frozen values that the pages of a snapshot point into.

use super::page::padding;
use super::{ALIGN, Column};
use crate::raw::TypeInfo;
use crate::raw::shared::Shared;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

#[derive(Clone)]
#[allow(dead_code, reason = "it is held only to keep the memory")]
enum Owner {
    Bytes(Shared<[MaybeUninit<u8>]>),
    Column(Arc<Column>),
    /// The values are a live column's, and this counts towards the guard of its borrow.
    Window(Arc<()>),
}

/// `len` values at `data`, which nobody writes or drops while a clone of the block is in use.
#[derive(Clone)]
pub(super) struct Block {
    info: &'static TypeInfo,
    data: *const u8,
    len: usize,
    owner: Owner,
}

// SAFETY: a block only reads its values, and every stored type is `Send + Sync`.
unsafe impl Send for Block {}
// SAFETY: `&Block` gives only shared references to its values.
unsafe impl Sync for Block {}

/// Panics if the type is not `Clone`.
///
/// # Safety
/// `values` has `count` live values of the type.
unsafe fn clones(info: &'static TypeInfo, values: *const u8, count: usize) -> Column {
    let mut clones = Column::aligned(info, 1);
    clones.set_capacity(count);
    // SAFETY: there is room for the clones, which count as live only once they are all made.
    unsafe {
        info.clone.as_ref().expect("the type was checked to be Clone").clone_to(values, clones.data, count)
    };
    clones.len = count;
    clones
}

/// A long copy is a fifth faster between addresses that are aligned alike. The allocator is not asked for that, since
/// it would not reuse the memory of the last snapshot, which is still in the cache.
#[inline]
pub(super) fn alignment_of_copy(info: &TypeInfo, len: usize) -> usize {
    info.layout.align().max(if len * info.layout.size() > 1024 { ALIGN } else { 1 })
}

impl Block {
    pub fn of(column: Column) -> Block {
        Block::of_shared(Arc::new(column))
    }

    pub fn of_shared(column: Arc<Column>) -> Block {
        Block { info: column.info, data: column.data, len: column.len, owner: Owner::Column(column) }
    }

    /// # Safety
    /// No clone of the block is used after the column is next written or dropped.
    pub unsafe fn window(column: &Column, guard: Arc<()>) -> Block {
        Block { info: column.info, data: column.data, len: column.len, owner: Owner::Window(guard) }
    }

    /// Clones of some rows. Panics if the type is not `Clone`.
    pub fn cloned(column: &Column, rows: Range<usize>) -> Block {
        assert!(rows.start <= rows.end && rows.end <= column.len);
        if !column.info.impls.copy {
            // SAFETY: the rows are live, and borrowed through the column.
            return Block::of(unsafe { clones(column.info, column.row_ptr(rows.start), rows.len()) });
        }
        let (size, align) = (rows.len() * column.size, alignment_of_copy(column.info, rows.len()));
        // SAFETY: the rows are live and `Copy`, and there is room for them after any padding.
        let bytes = Shared::of_bytes(size + align - 1, |room| unsafe {
            ptr::copy_nonoverlapping(column.row_ptr(rows.start), room.add(padding(room, align)), size);
        });
        let room = bytes.as_ptr().cast::<u8>();
        let data = room.wrapping_add(padding(room, align));
        Block { info: column.info, data, len: rows.len(), owner: Owner::Bytes(bytes) }
    }

    /// The column that it is a part of, if it shares in owning one.
    #[cfg(feature = "serde")]
    pub fn column(&self) -> Option<&Arc<Column>> {
        if let Owner::Column(column) = &self.owner { Some(column) } else { None }
    }

    /// Panics if the type is not `Clone`.
    pub fn to_column(&self) -> Column {
        // SAFETY: the block holds its values.
        unsafe { clones(self.info, self.data, self.len) }
    }

    /// Some of its rows, which keep all of them alive.
    #[inline]
    pub fn part(&self, rows: Range<usize>) -> Block {
        assert!(rows.start <= rows.end && rows.end <= self.len);
        let data = self.data.wrapping_add(rows.start * self.info.layout.size());
        Block { info: self.info, data, len: rows.len(), owner: self.owner.clone() }
    }

    #[inline]
    pub fn info(&self) -> &'static TypeInfo {
        self.info
    }

    #[inline]
    pub fn data(&self) -> *const u8 {
        self.data
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }
}
