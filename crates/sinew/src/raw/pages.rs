//! Immutable shared pages, and the dirty marks that tell which of them still equal the live data.
//!
//! A snapshot each frame cannot afford to copy the world. So a sequence freezes into pages that snapshots share,
//! and the live sequence remembers the pages that it last equalled, its *base*, and which it has written since.
//! Freezing again copies only those, and restoring copies only those and the ones in which the two snapshots differ.

use super::bits::{low_bits, ones_across, raise};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Rows in a page. Smaller pages spend their time in the allocator; larger ones make a long history fat.
pub(super) const PAGE: usize = 512;
/// Pages in a group: one word of dirty marks.
pub(super) const GROUP: usize = 64;

type Group<P> = Arc<[Arc<P>]>;

/// A frozen sequence, as a two-level tree of pages. Equal pointers mean equal contents.
pub(crate) struct Pages<P: ?Sized> {
    len: usize,
    groups: Option<Arc<[Group<P>]>>,
}

impl<P: ?Sized> Default for Pages<P> {
    fn default() -> Self {
        Pages { len: 0, groups: None }
    }
}

impl<P: ?Sized> Clone for Pages<P> {
    fn clone(&self) -> Self {
        Pages { len: self.len, groups: self.groups.clone() }
    }
}

/// The rows of a page in a sequence of `len`; empty past the end.
pub(crate) fn page_rows(page: usize, len: usize) -> Range<usize> {
    (page * PAGE).min(len)..((page + 1) * PAGE).min(len)
}

impl<P: ?Sized> Pages<P> {
    /// Builds `len` rows, asking `make` for each page in turn.
    pub(super) fn build(len: usize, make: &mut dyn FnMut(Range<usize>) -> Arc<P>) -> Self {
        DirtyPages::default().capture(len, make)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn groups(&self) -> &[Group<P>] {
        self.groups.as_deref().unwrap_or_default()
    }

    pub fn page(&self, page: usize) -> Option<&P> {
        self.groups().get(page / GROUP)?.get(page % GROUP).map(|page| &**page)
    }

    pub fn pages(&self) -> impl Iterator<Item = &P> {
        (0..).map_while(|page| self.page(page))
    }

    /// The pages of one group that the two do not share, as a mask.
    fn unshared(&self, other: &Self, group: usize) -> u64 {
        let mine: &[Arc<P>] = self.groups().get(group).map_or(&[], |group| group);
        let theirs: &[Arc<P>] = other.groups().get(group).map_or(&[], |group| group);
        if std::ptr::eq(mine, theirs) {
            return 0;
        }
        let mut mask = low_bits(mine.len().max(theirs.len()));
        for at in 0..mine.len().min(theirs.len()) {
            mask ^= u64::from(Arc::ptr_eq(&mine[at], &theirs[at])) << at;
        }
        mask
    }

    /// The pages that the two do not share, in order.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        pages_in(self.len.max(other.len), |group| self.unshared(other, group))
    }
}

impl<T> Pages<[T]> {
    pub fn from_slice(items: &[T]) -> Self
    where
        T: Clone,
    {
        Pages::build(items.len(), &mut |rows| items[rows].into())
    }

    pub fn get(&self, at: usize) -> Option<&T> {
        self.page(at / PAGE)?.get(at % PAGE)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages().flatten()
    }

    /// The positions in all pages that the two do not share.
    pub fn differing_rows<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.differing(other).flat_map(|page| page_rows(page, self.len.max(other.len)))
    }
}

/// A sequence that is live or frozen, for code that reads both alike.
pub(crate) trait Sequence<T>: Sync {
    fn length(&self) -> usize;
    fn at(&self, index: usize) -> Option<&T>;
}

impl<T: Sync> Sequence<T> for [T] {
    #[inline]
    fn length(&self) -> usize {
        self.len()
    }

    #[inline]
    fn at(&self, index: usize) -> Option<&T> {
        self.get(index)
    }
}

impl<T: Send + Sync> Sequence<T> for Pages<[T]> {
    fn length(&self) -> usize {
        self.len
    }

    fn at(&self, index: usize) -> Option<&T> {
        self.get(index)
    }
}

/// Those pages of a sequence of `len` whose bit is set in their group's mask.
fn pages_in(len: usize, mask_of: impl Fn(usize) -> u64) -> impl Iterator<Item = usize> {
    let pages = len.div_ceil(PAGE);
    ones_across(pages.div_ceil(GROUP), mask_of).take_while(move |&page| page < pages)
}

/// The pages that live data was last snapshotted as or restored from, and which were written since.
///
/// Marks exist only for those pages, so without a snapshot marking is one failed bounds check.
/// Appending needs no mark, as the length gives it away; shortening does.
pub(super) struct DirtyPages<P: ?Sized> {
    dirty: Box<[AtomicU64]>,
    all_dirty: AtomicBool,
    base: Pages<P>,
}

impl<P: ?Sized> Default for DirtyPages<P> {
    fn default() -> Self {
        DirtyPages { dirty: Box::default(), all_dirty: AtomicBool::new(false), base: Pages::default() }
    }
}

/// The dirty marks, borrowed for several writes.
pub(super) struct Marks<'a>(&'a mut [AtomicU64]);

impl Marks<'_> {
    #[inline]
    pub fn mark(&mut self, row: usize) {
        if !self.0.is_empty()
            && let Some(word) = self.0.get_mut(row / (PAGE * GROUP))
        {
            *word.get_mut() |= 1 << (row / PAGE % GROUP);
        }
    }
}

impl<P: ?Sized> DirtyPages<P> {
    #[inline]
    pub fn mark_mut(&mut self, row: usize) {
        self.marks().mark(row);
    }

    #[inline]
    pub fn marks(&mut self) -> Marks<'_> {
        Marks(&mut self.dirty)
    }

    /// Marks both rows that a swap-removal touches.
    #[inline]
    pub fn mark_swap(&mut self, row: usize, last: usize) {
        if !self.dirty.is_empty() {
            self.mark_mut(row);
            self.mark_mut(last);
        }
    }

    #[inline]
    pub fn mark(&self, row: usize) {
        if let Some(word) = self.dirty.get(row / (PAGE * GROUP)) {
            raise(word, 1 << (row / PAGE % GROUP));
        }
    }

    pub fn mark_rows(&self, rows: Range<usize>) {
        if rows.start == 0 && rows.end >= self.base.len {
            self.mark_all();
        } else if !rows.is_empty() {
            (rows.start / PAGE..=(rows.end - 1) / PAGE).for_each(|page| self.mark(page * PAGE));
        }
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        self.dirty.is_empty()
    }

    pub fn mark_all(&self) {
        self.all_dirty.store(true, Relaxed);
    }

    pub fn is_all_dirty(&self) -> bool {
        self.all_dirty.load(Relaxed)
    }

    pub fn base(&self) -> &Pages<P> {
        &self.base
    }

    /// The pages of the base that were marked one by one.
    pub fn marked(&self) -> impl Iterator<Item = usize> {
        pages_in(self.base.len, |group| self.dirty[group].load(Relaxed))
    }

    /// The pages of one group in which live data of `len` rows may differ from the base.
    pub fn stale(&self, group: usize, len: usize) -> u64 {
        if self.is_all_dirty() {
            return !0;
        }
        let written = self.dirty.get(group).map_or(!0, |word| word.load(Relaxed));
        if len == self.base.len {
            return written;
        }
        let first_resized = (len.min(self.base.len) / PAGE).saturating_sub(group * GROUP);
        written | if first_resized < GROUP { !0 << first_resized } else { 0 }
    }

    /// Whether live data of `len` rows is known to equal the base.
    pub fn is_clean(&self, len: usize) -> bool {
        len == self.base.len && (0..self.dirty.len()).all(|group| self.stale(group, len) == 0)
    }

    /// Freezes `len` live rows, calling `copy` only for pages that differ from the base.
    pub fn capture(&self, len: usize, copy: &mut dyn FnMut(Range<usize>) -> Arc<P>) -> Pages<P> {
        let pages = len.div_ceil(PAGE);
        let groups = 0..pages.div_ceil(GROUP);
        if self.is_clean(len) {
            return self.base.clone();
        }
        let mut frozen = Vec::with_capacity(groups.len());
        for group in groups {
            let (stale, base) = (self.stale(group, len), self.base.groups().get(group));
            if let Some(base) = base.filter(|_| stale == 0) {
                frozen.push(Arc::clone(base));
                continue;
            }
            let count = GROUP.min(pages - group * GROUP);
            let mut members = Vec::with_capacity(count);
            for at in 0..count {
                members.push(match base.and_then(|base| base.get(at)) {
                    Some(page) if stale >> at & 1 == 0 => Arc::clone(page),
                    _ => copy(page_rows(group * GROUP + at, len)),
                });
            }
            frozen.push(members.into());
        }
        Pages { len, groups: Some(frozen.into()) }
    }

    /// The pages in which `len` live rows may differ from `target`, in order.
    pub fn differing<'a>(&'a self, len: usize, target: &'a Pages<P>) -> impl Iterator<Item = usize> + 'a {
        pages_in(len.max(target.len), move |group| self.stale(group, len) | self.base.unshared(target, group))
    }

    /// Records that the live data now equals `pages`. Returns the previous base.
    pub fn rebase(&mut self, pages: &Pages<P>) -> Pages<P> {
        if self.dirty.len() == pages.groups().len() {
            self.dirty.iter_mut().for_each(|word| *word.get_mut() = 0);
        } else {
            self.dirty = pages.groups().iter().map(|_| AtomicU64::new(0)).collect();
        }
        *self.all_dirty.get_mut() = false;
        std::mem::replace(&mut self.base, pages.clone())
    }
}
