//! One page of a column in a snapshot.

use super::Column;
use super::block::{Block, alignment_of_copy};
use super::patch::Patch;
use crate::raw::TypeInfo;
use crate::raw::pages::{PAGE, Pages};
use crate::raw::shared::{Hashes, Shared};
use crate::raw::value::ValueRef;
use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

/// Neighbouring rows of a frozen column. A page that has `Copy` values to itself keeps them in its own allocation.
#[repr(C)]
pub(crate) struct Page {
    pub(super) head: PageHead,
    pub(super) tail: [MaybeUninit<u8>],
}

pub(super) struct PageHead {
    pub info: &'static TypeInfo,
    pub len: usize,
    /// What the values in the tail are aligned to.
    pub align: usize,
    /// Pages with the same edition have the same values, unless it is 0.
    pub edition: u64,
    /// How many patches led to it.
    pub age: u64,
    pub body: PageBody,
}

pub(super) enum PageBody {
    /// The tail has all the values.
    Copies,
    Part(Block),
    Patch(Patch),
}

/// How many bytes lie between an address and the next that is aligned so.
#[inline]
pub(super) fn padding(address: *const u8, align: usize) -> usize {
    address.addr().wrapping_neg() & (align - 1)
}

impl Page {
    /// The head is made once there is room for it, which spares two copies.
    ///
    /// # Safety
    /// `fill` leaves in the `bytes` of the tail what the head says is there, and the head's length is at most a page's.
    #[inline(always)]
    pub(super) unsafe fn new(
        hashes: Hashes,
        head: impl FnOnce() -> PageHead,
        bytes: usize,
        fill: impl FnOnce(*mut u8),
    ) -> Shared<Page> {
        let layout = Layout::array::<u8>(bytes).and_then(|tail| Layout::new::<PageHead>().extend(tail));
        let (layout, tail) = layout.expect("capacity overflow");
        // SAFETY: a page is `repr(C)`, so it has this layout, and its length is that of its tail.
        unsafe {
            Shared::new(
                hashes,
                layout,
                #[inline(always)]
                move |page| {
                    fill(page.add(tail));
                    page.cast::<PageHead>().write(head());
                    ptr::slice_from_raw_parts_mut(page, bytes) as *mut Page
                },
            )
        }
    }

    #[inline]
    pub(super) fn of(block: Block) -> Shared<Page> {
        let (info, len) = (block.info(), block.len());
        assert!(len <= PAGE);
        let head = move || PageHead { info, len, align: 1, edition: 0, age: 0, body: PageBody::Part(block) };
        // SAFETY: a part of a block has nothing in its tail.
        unsafe { Page::new(Hashes::default(), head, 0, |_| {}) }
    }

    /// A page of `Copy` values. With `twin`, it is known to have the same ones as that.
    ///
    /// # Safety
    /// `fill` writes `len` values of the type.
    #[inline]
    pub(super) unsafe fn of_copies(
        info: &'static TypeInfo,
        len: usize,
        twin: Option<&Shared<Page>>,
        fill: impl FnOnce(*mut u8),
    ) -> Shared<Page> {
        assert!(info.impls.copy && len <= PAGE);
        let (bytes, align) = (len * info.layout.size(), alignment_of_copy(info, len));
        let (edition, age) = twin.map_or((0, 0), |twin| (twin.head.edition, twin.head.age));
        let hashes = twin.map_or_else(Hashes::default, |twin| twin.hashes().clone());
        let head = move || PageHead { info, len, align, edition, age, body: PageBody::Copies };
        // SAFETY: there is room for the values after any padding.
        unsafe {
            Page::new(hashes, head, bytes + align - 1, move |tail| fill(tail.add(padding(tail, align))))
        }
    }

    /// Clones of some rows. Panics if the type is not `Clone`.
    #[inline]
    pub(super) fn cloned(column: &Column, rows: Range<usize>) -> Shared<Page> {
        if !column.info.impls.copy {
            return Page::of(Block::cloned(column, rows));
        }
        assert!(rows.start <= rows.end && rows.end <= column.len);
        let (from, bytes) = (column.row_ptr(rows.start), rows.len() * column.size);
        // SAFETY: the rows are live and `Copy`.
        unsafe {
            Page::of_copies(column.info, rows.len(), None, move |to| {
                ptr::copy_nonoverlapping(from, to, bytes)
            })
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.head.len
    }

    #[inline]
    pub(super) fn info(&self) -> &'static TypeInfo {
        self.head.info
    }

    /// The values under all patches, side by side. They last as long as the page.
    #[inline]
    pub(super) fn ground(&self) -> *const u8 {
        let tail = self.tail.as_ptr().cast::<u8>();
        match &self.head.body {
            PageBody::Copies => tail.wrapping_add(padding(tail, self.head.align)),
            PageBody::Part(block) => block.data(),
            PageBody::Patch(patch) => patch.ground(),
        }
    }

    /// Panics unless the page is part of a block, as those of a type that is not `Copy` are.
    pub(super) fn cloned_values(&self) -> Column {
        let PageBody::Part(block) = &self.head.body else { panic!("the values are in a block") };
        block.to_column()
    }

    #[inline]
    pub(super) fn value(&self, row: usize) -> ValueRef<'_> {
        assert!(row < self.len());
        let on_ground = || self.ground().wrapping_add(row * self.info().layout.size());
        // SAFETY: the value is in a patch or on the ground, and both last as long as the page.
        unsafe { ValueRef::new(self.info(), self.patched_value(row).unwrap_or_else(on_ground)) }
    }

    /// Copies the values' bytes.
    ///
    /// # Safety
    /// `to` has room for the page's values.
    #[inline]
    pub(super) unsafe fn copy_to(&self, to: *mut u8) {
        // SAFETY: the ground has as many values as the page.
        unsafe {
            ptr::copy_nonoverlapping(self.ground(), to, self.len() * self.info().layout.size());
            if self.patch().is_some() {
                self.copy_patches_to(to);
            }
        }
    }

    /// Lends the values as one run, which for a patched page is a copy.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn with_values<R>(&self, read: impl FnOnce(super::ValueRun<'_>) -> R) -> R {
        let mut whole;
        let first = if self.patch().is_none() {
            self.value(0)
        } else {
            whole = Column::aligned(self.info(), 1);
            whole.set_capacity(self.len());
            // SAFETY: there is room for the page, which fills it with `Copy` values.
            unsafe {
                self.copy_to(whole.data);
                whole.extend_to(self.len());
            }
            whole.value(0)
        };
        // SAFETY: the ground and the copy each hold the page's values side by side.
        read(unsafe { super::ValueRun::new(first, self.len()) })
    }

    /// How many values from `row` on are known to lie side by side.
    fn run_at(&self, row: usize) -> usize {
        let on_ground = |patch: &Patch| (row..self.len()).take_while(|&row| !patch.covers(row)).count();
        self.patch().map_or(self.len() - row, |patch| on_ground(patch).max(1))
    }
}

impl Pages<Page> {
    #[inline]
    pub fn value(&self, row: usize) -> Option<ValueRef<'_>> {
        self.page(row / PAGE).filter(|page| row % PAGE < page.len()).map(|page| page.value(row % PAGE))
    }

    /// The values in order. It looks one up only where a run of them that lie side by side begins.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = ValueRef<'_>> {
        let (mut row, mut run_end, mut next) = (0, 0, None);
        std::iter::from_fn(move || {
            if row == run_end {
                next = Some(self.value(row)?);
                run_end += self.page(row / PAGE)?.run_at(row % PAGE);
            }
            row += 1;
            let value = next?;
            // SAFETY: the neighbour is handed out only if it is still in the run.
            next = Some(unsafe { value.neighbour() });
            Some(value)
        })
    }

    /// The rows whose values are not shared with `other`, in order.
    pub fn unshared_rows(&self, other: &Self) -> Vec<usize> {
        let mut rows = Vec::new();
        for at in self.differing(other) {
            let Some(page) = self.page(at) else { break };
            match other.page(at).and_then(|twin| twin.rows_apart(page)) {
                Some(apart) => rows.extend(apart.iter().map(|&row| at * PAGE + usize::from(row))),
                None => rows.extend(at * PAGE..at * PAGE + page.len()),
            }
        }
        rows
    }
}
