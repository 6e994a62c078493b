//! Pages that are a few rows laid over an earlier page.
//!
//! Scattered writes touch every page, and should still cost only their rows. So a *patch* holds just the rows that
//! were written, and the page under it, which may be a patch too. The chain ends on a page with all its values, the
//! *ground*. Whatever compares two pages walks down to where their chains meet, and looks at the rows on the way.
//!
//! Only `Copy` values are patched, since what lies under a patch is kept alive.

use super::page::{Page, PageBody, PageHead, padding};
use super::row_set::{FEW_ROWS, RowSet};
use crate::raw::pages::PAGE;
use crate::raw::shared::{Hashes, Shared};
use crate::raw::value::move_value;
use crate::raw::{TypeInfo, unique_number};
use std::borrow::Cow;

/// A page is copied whole once more than one row in this many differs.
const PATCH_SHARE: usize = PAGE / FEW_ROWS;
/// A page with fewer bytes, and few rows, is copied faster than it is patched.
const SHORTEST_PATCHED: usize = 2048;
/// Over a page that a checksum has met, the rows of a chain weigh at most one part in this many.
#[cfg(feature = "serde")]
const HASHED_SHARE: usize = 8;
/// A look-up may walk this many patches.
const MAX_DEPTH: u8 = 16;

/// Its page's tail has its rows, which ascend, and then their values.
pub(super) struct Patch {
    under: Shared<Page>,
    ground: *const u8,
    count: u16,
    /// The number of patches down to the ground, and their bytes.
    depth: u8,
    weight: usize,
    /// The rows of all of those.
    covered: RowSet,
}

// SAFETY: `ground` is only read, and points to values that `under` shares, which are `Send + Sync`.
unsafe impl Send for Patch {}
// SAFETY: as above.
unsafe impl Sync for Patch {}

impl Patch {
    #[inline]
    pub fn ground(&self) -> *const u8 {
        self.ground
    }

    #[inline]
    pub fn covers(&self, row: usize) -> bool {
        self.covered.has(row)
    }
}

/// The memory of a patch.
#[inline]
fn weight(info: &TypeInfo, rows: usize) -> usize {
    size_of::<PageHead>() + rows * (info.layout.size() + size_of::<u16>())
}

impl Page {
    /// Whether so many rows of a page of `len` are better patched than the page copied.
    #[inline]
    pub(super) fn is_worth_patching(info: &TypeInfo, len: usize, rows: usize) -> bool {
        let bytes = len * info.layout.size();
        let is_long = len >= PAGE / 2 || bytes >= SHORTEST_PATCHED;
        is_long && info.impls.copy && rows <= len / PATCH_SHARE && 2 * weight(info, rows) <= bytes
    }

    /// The same, for these rows over this page of a snapshot.
    #[inline]
    pub(super) fn takes_patch(page: &Shared<Page>, rows: &RowSet) -> bool {
        let (info, count) = (page.info(), rows.len());
        // The next checksum would put the whole page together from its chain.
        #[cfg(feature = "serde")]
        if let Some(top) =
            page.patch().filter(|_| count > 0 && page.kept_hash(crate::raw::Grain::Page).is_some())
        {
            let own = page.own_rows().0;
            let replaces_top = own.len() == count && own.iter().all(|&row| rows.has(row.into()));
            let heads = (usize::from(top.depth) + 1) * size_of::<PageHead>();
            let row_bytes = top.weight + weight(info, count) - heads;
            if !replaces_top && row_bytes * HASHED_SHARE > page.len() * info.layout.size() {
                return false;
            }
        }
        Page::is_worth_patching(info, page.len(), count)
    }

    #[inline]
    pub(super) fn patch(&self) -> Option<&Patch> {
        if let PageBody::Patch(patch) = &self.head.body { Some(patch) } else { None }
    }

    /// The rows of its own patch, and the first of their values.
    #[inline]
    pub(super) fn own_rows(&self) -> (&[u16], *const u8) {
        let (rows, count) =
            (self.tail.as_ptr().cast::<u16>(), self.patch().map_or(0, |patch| patch.count.into()));
        let end = rows.wrapping_add(count).cast::<u8>();
        // SAFETY: a patch's tail starts with its rows, and is aligned as the head is.
        (unsafe { std::slice::from_raw_parts(rows, count) }, end.wrapping_add(padding(end, self.head.align)))
    }

    /// A page that is `under` but for `rows`, which ascend. `value` is given each one's rank and the row.
    ///
    /// # Safety
    /// `value` points to a live value of the page's type.
    #[inline]
    pub(super) unsafe fn patched(
        mut under: &Shared<Page>,
        rows: &[u16],
        value: impl Fn(usize, usize) -> *const u8,
    ) -> Shared<Page> {
        let (info, len, size) = (under.info(), under.len(), under.info().layout.size());
        assert!(info.impls.copy && rows.len() <= PAGE && rows.iter().all(|&row| usize::from(row) < len));
        if rows.is_empty() {
            return under.clone();
        }
        // The same few rows, written each frame, make no chain.
        if let Some(hidden) = under.patch().filter(|_| under.own_rows().0.iter().eq(rows)) {
            under = &hidden.under;
        }
        let own_weight = weight(info, rows.len());
        // No chain weighs more than its ground.
        let is_full = |below: &Patch| below.depth == MAX_DEPTH || below.weight + own_weight > len * size;
        let under = if under.patch().is_some_and(is_full) { Page::flattened(under) } else { under.clone() };

        let (depth, weight, mut covered) = under
            .patch()
            .map_or((0, 0, RowSet::default()), |below| (below.depth, below.weight, below.covered));
        covered.add(rows);
        let (ground, age, align) = (under.ground(), under.head.age + 1, info.layout.align());
        // Its hash will need the values that it hides, which nothing else has brought into the cache.
        #[cfg(all(feature = "serde", target_arch = "x86_64"))]
        if under.kept_hash(crate::raw::Grain::Row).is_some() {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            for &row in rows {
                // SAFETY: every x86-64 has the instruction, and it reads nothing.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(ground.wrapping_add(usize::from(row) * size).cast()) };
            }
        }
        let head = move || {
            let (count, depth, weight) = (rows.len() as u16, depth + 1, weight + own_weight);
            let body = PageBody::Patch(Patch { under, ground, count, depth, weight, covered });
            PageHead { info, len, align, edition: unique_number(), age, body }
        };
        let bytes = size_of_val(rows) + align - 1 + rows.len() * size;
        // SAFETY: the tail has room for the rows, any padding, and a value for each row, which the caller vouches for.
        unsafe {
            Page::new(Hashes::default(), head, bytes, |tail| {
                let end = tail.add(size_of_val(rows));
                let values = end.add(padding(end, align));
                for (rank, &row) in rows.iter().enumerate() {
                    tail.cast::<u16>().add(rank).write(row);
                    move_value(value(rank, row.into()), values.add(rank * size), size);
                }
            })
        }
    }

    /// The same values with no patch. It keeps the edition and the hashes, so a new ground makes no other work.
    #[inline(never)]
    fn flattened(page: &Shared<Page>) -> Shared<Page> {
        // SAFETY: the new page has room for as many values.
        unsafe { Page::of_copies(page.info(), page.len(), Some(page), |to| page.copy_to(to)) }
    }

    /// `None` if the row's value is on the ground.
    #[inline]
    pub(super) fn patched_value(&self, row: usize) -> Option<*const u8> {
        let mut page = self;
        loop {
            let patch = page.patch().filter(|patch| patch.covers(row))?;
            let (rows, values) = page.own_rows();
            if let Ok(rank) = rows.binary_search(&(row as u16)) {
                return Some(values.wrapping_add(rank * self.info().layout.size()));
            }
            page = &patch.under;
        }
    }

    /// Copies the values of the patches to their rows, the oldest first.
    ///
    /// # Safety
    /// `to` has room for the page's values.
    pub(super) unsafe fn copy_patches_to(&self, to: *mut u8) {
        let Some(patch) = self.patch() else { return };
        // SAFETY: the page under it is as long, and its own rows are within the page.
        unsafe {
            patch.under.copy_patches_to(to);
            self.copy_own_rows_to(to);
        }
    }

    /// # Safety
    /// `to` has room for the page's values.
    #[inline]
    unsafe fn copy_own_rows_to(&self, to: *mut u8) {
        let ((rows, values), size) = (self.own_rows(), self.info().layout.size());
        for (rank, &row) in rows.iter().enumerate() {
            // SAFETY: the patch has a value for each of its rows, which are within the page.
            unsafe { move_value(values.add(rank * size), to.add(usize::from(row) * size), size) };
        }
    }

    /// Copies some rows' bytes to the same rows at `to`.
    ///
    /// # Safety
    /// `to` has room for the page's values.
    #[inline]
    pub(super) unsafe fn copy_rows_to(&self, rows: &[u16], to: *mut u8) {
        let size = self.info().layout.size();
        // SAFETY: only rows within the page are visited.
        self.for_each_value(rows, |row, value| unsafe { move_value(value, to.add(row * size), size) });
    }

    /// Visits some rows, with the addresses of their values. Panics on one past the end.
    #[inline]
    pub(super) fn for_each_value(&self, rows: &[u16], mut visit: impl FnMut(usize, *const u8)) {
        let ((own_rows, own_values), size) = (self.own_rows(), self.info().layout.size());
        let (ground, mut rank) = (self.ground(), 0);
        for &row in rows {
            assert!(usize::from(row) < self.len());
            // Mostly the rows are those of the latest patch, or in none.
            let value = if own_rows.get(rank) == Some(&row) {
                rank += 1;
                own_values.wrapping_add((rank - 1) * size)
            } else {
                self.patched_value(row.into()).unwrap_or(ground.wrapping_add(usize::from(row) * size))
            };
            visit(row.into(), value);
        }
    }

    /// Whether the two are known to have the same values.
    #[inline]
    fn is_twin_of(&self, other: &Page) -> bool {
        match self.head.edition {
            0 if other.head.edition == 0 => {
                self.ground() == other.ground() && self.len() == other.len() && self.info().layout.size() > 0
            }
            edition => edition == other.head.edition,
        }
    }

    /// The only rows in which the two may differ, in order, if their chains meet. They are then of one type and length.
    #[inline]
    pub(super) fn rows_apart<'a>(&'a self, other: &'a Page) -> Option<Cow<'a, [u16]>> {
        let (mut younger, mut older) = (self, other);
        let mut first = None;
        let mut all = None;
        while !younger.is_twin_of(older) {
            // A ground may be as old as the patch that it was flattened from.
            if (younger.head.age, younger.patch().is_some()) < (older.head.age, older.patch().is_some()) {
                (younger, older) = (older, younger);
            }
            let (under, rows) = (&younger.patch()?.under, younger.own_rows().0);
            match first {
                None => first = Some(rows),
                Some(_) => all.get_or_insert_with(RowSet::default).add(rows),
            }
            younger = under;
        }
        let first = first.unwrap_or_default();
        Some(match all {
            None => first.into(),
            Some(mut all) => {
                all.add(first);
                all.to_vec().into()
            }
        })
    }

    /// The pages under it, nearest first.
    #[cfg(feature = "serde")]
    pub(super) fn pages_under(&self) -> impl Iterator<Item = &Shared<Page>> {
        fn under(page: &Page) -> Option<&Shared<Page>> {
            page.patch().map(|patch| &patch.under)
        }
        std::iter::successors(under(self), |&page| under(page))
    }
}
