//! Immutable shared pages, and the dirty marks that tell which of them still equal the live data.
//!
//! A snapshot each frame cannot afford to copy the world. So a sequence freezes into pages that snapshots share,
//! and the live sequence remembers the pages that it last equalled, its *base*, and which it has written since.
//! Freezing again copies only those, and restoring copies only those and the ones in which the two snapshots differ.

use super::bits::{low_bits, ones_across, raise};
#[cfg(feature = "serde")]
use super::shared::Grain;
use super::shared::Shared;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Rows in a page. Smaller pages spend their time in the allocator; larger ones make a long history fat.
pub(crate) const PAGE: usize = 512;
/// Pages in a group: one word of dirty marks.
pub(super) const GROUP: usize = 64;

type PageGroup<P> = Shared<[Shared<P>]>;

/// A frozen sequence, as a tree of pages and groups of pages. Equal pointers mean equal contents.
pub(crate) struct Pages<P: ?Sized> {
    len: usize,
    root: Root<P>,
}

/// A tree has only the levels that it needs, since most tables are short and each level is an allocation.
enum Root<P: ?Sized> {
    Empty,
    /// The values were taken out by a restore, which finds them by this ticket. No page can be read.
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    Moved(usize),
    Page(Shared<P>),
    Group(PageGroup<P>),
    Groups(Shared<[PageGroup<P>]>),
}

impl<P: ?Sized> Default for Pages<P> {
    fn default() -> Self {
        Pages { len: 0, root: Root::Empty }
    }
}

impl<P: ?Sized> Clone for Pages<P> {
    #[inline]
    fn clone(&self) -> Self {
        match &self.root {
            Root::Empty | Root::Moved(_) => {}
            Root::Page(page) => std::mem::forget(page.clone()),
            Root::Group(group) => std::mem::forget(group.clone()),
            Root::Groups(groups) => std::mem::forget(groups.clone()),
        }
        // One wide copy, since the next move of a value that was put together from words would stall on them.
        // SAFETY: the copy takes the place of the holder that was just forgotten, which had the same bytes.
        unsafe { std::ptr::read(self) }
    }
}

/// The rows of a page in a sequence of `len`; empty past the end.
#[inline]
pub(crate) fn page_rows(page: usize, len: usize) -> Range<usize> {
    (page * PAGE).min(len)..((page + 1) * PAGE).min(len)
}

impl<P: ?Sized> Pages<P> {
    /// Builds `len` rows, asking `make` for each page in turn.
    pub(super) fn build(len: usize, make: &mut dyn FnMut(Range<usize>) -> Shared<P>) -> Self {
        DirtyPages::default().capture(len, make)
    }

    /// A sequence of `len` that shares these pages, but for the `changed` ones and any whose length differs.
    pub(super) fn revised(
        &self,
        len: usize,
        changed: impl Iterator<Item = usize>,
        make: &mut dyn FnMut(Range<usize>) -> Shared<P>,
    ) -> Self {
        assert!(self.ticket().is_none());
        let mut marks = DirtyPages::default();
        marks.rebase(self);
        changed.for_each(|page| marks.mark_mut(page * PAGE));
        marks.capture(len, make)
    }

    #[cfg(feature = "serde")]
    pub(super) fn moved(len: usize, ticket: usize) -> Self {
        Pages { len, root: Root::Moved(ticket) }
    }

    #[inline]
    pub(super) fn ticket(&self) -> Option<usize> {
        if let Root::Moved(ticket) = self.root { Some(ticket) } else { None }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Empty for a single page.
    #[inline]
    fn groups(&self) -> &[PageGroup<P>] {
        match &self.root {
            Root::Empty | Root::Moved(_) | Root::Page(_) => &[],
            Root::Group(group) => std::slice::from_ref(group),
            Root::Groups(groups) => groups,
        }
    }

    /// The pages of one group.
    #[inline]
    fn members(&self, group: usize) -> &[Shared<P>] {
        match &self.root {
            Root::Page(page) if group == 0 => std::slice::from_ref(page),
            _ => self.groups().get(group).map_or(&[], |group| group),
        }
    }

    #[inline]
    pub(super) fn shared(&self, page: usize) -> Option<&Shared<P>> {
        self.members(page / GROUP).get(page % GROUP)
    }

    #[inline]
    pub fn page(&self, page: usize) -> Option<&P> {
        self.shared(page).map(|page| &**page)
    }

    /// Whether the two are known to be equal, from their roots alone.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        match (&self.root, &other.root) {
            (Root::Empty, Root::Empty) => true,
            (Root::Page(mine), Root::Page(theirs)) => mine.is(theirs),
            (Root::Group(mine), Root::Group(theirs)) => mine.is(theirs),
            (Root::Groups(mine), Root::Groups(theirs)) => mine.is(theirs),
            _ => false,
        }
    }

    /// The sum of the pages' hashes, if it is known.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn kept_hash(&self, grain: Grain) -> Option<u64> {
        match &self.root {
            Root::Empty | Root::Moved(_) => Some(0),
            Root::Page(page) => page.kept_hash(grain),
            Root::Group(group) => group.kept_hash(grain),
            Root::Groups(groups) => groups.kept_hash(grain),
        }
    }

    /// The sum of the pages' hashes. Pages and groups keep theirs, and `work` is asked only for the missing ones,
    /// with each page's first row.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn hash<E>(&self, grain: Grain, mut work: impl FnMut(usize, &P) -> Result<u64, E>) -> Result<u64, E> {
        let groups = match &self.root {
            Root::Page(page) => return page.hash(grain, |page| work(0, page)),
            _ => self.groups(),
        };
        let mut of_groups = || {
            groups.iter().enumerate().try_fold(0_u64, |sum, (number, group)| {
                let of_group = group.hash(grain, |pages| {
                    pages.iter().zip(number * GROUP..).try_fold(0_u64, |sum, (page, at)| {
                        Ok(sum.wrapping_add(page.hash(grain, |page| work(at * PAGE, page))?))
                    })
                });
                Ok(sum.wrapping_add(of_group?))
            })
        };
        if let Root::Groups(all) = &self.root { all.hash(grain, |_| of_groups()) } else { of_groups() }
    }

    pub fn pages(&self) -> impl Iterator<Item = &P> {
        (0..).map_while(|page| self.page(page))
    }

    /// The pages of one group that the two do not share, as a mask.
    fn unshared(&self, other: &Self, group: usize) -> u64 {
        let (mine, theirs) = (self.members(group), other.members(group));
        if std::ptr::eq(mine, theirs) {
            return 0;
        }
        let mut mask = low_bits(mine.len().max(theirs.len()));
        for at in 0..mine.len().min(theirs.len()) {
            mask ^= u64::from(mine[at].is(&theirs[at])) << at;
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

    #[inline]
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

    /// Whether a page of the base was marked by itself.
    #[inline]
    pub fn is_marked(&self, page: usize) -> bool {
        self.dirty[page / GROUP].load(Relaxed) >> (page % GROUP) & 1 != 0
    }

    #[inline]
    pub fn mark_all(&self) {
        self.all_dirty.store(true, Relaxed);
    }

    #[inline]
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
    #[inline]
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
    #[inline]
    pub fn is_clean(&self, len: usize) -> bool {
        len == self.base.len
            && match &*self.dirty {
                [] => true,
                _ if self.is_all_dirty() => false,
                [only] => only.load(Relaxed) == 0,
                words => words.iter().all(|word| word.load(Relaxed) == 0),
            }
    }

    /// Whether live data of `len` rows is known to equal `target`.
    #[inline]
    pub fn equals(&self, len: usize, target: &Pages<P>) -> bool {
        len == target.len && self.base.is(target) && self.is_clean(len)
    }

    /// Freezes `len` live rows, calling `copy` only for pages that differ from the base.
    #[inline]
    pub fn capture(&self, len: usize, copy: &mut dyn FnMut(Range<usize>) -> Shared<P>) -> Pages<P> {
        if self.is_clean(len) { self.base.clone() } else { self.capture_written(len, copy) }
    }

    /// The same, for data that is not [clean](Self::is_clean).
    #[inline]
    pub fn capture_written(&self, len: usize, copy: &mut dyn FnMut(Range<usize>) -> Shared<P>) -> Pages<P> {
        let root = match len.div_ceil(PAGE) {
            0 => Root::Empty,
            1 => {
                let kept = self.base.shared(0).filter(|_| self.stale(0, len) & 1 == 0);
                Root::Page(kept.cloned().unwrap_or_else(|| copy(0..len)))
            }
            2..=GROUP => Root::Group(self.capture_group(0, len, copy)),
            _ => Root::Groups(self.capture_groups(len, copy)),
        };
        Pages { len, root }
    }

    fn capture_group(
        &self,
        group: usize,
        len: usize,
        copy: &mut dyn FnMut(Range<usize>) -> Shared<P>,
    ) -> PageGroup<P> {
        let stale = self.stale(group, len);
        if let Some(base) = self.base.groups().get(group).filter(|_| stale == 0) {
            return base.clone();
        }
        let base = self.base.members(group);
        Shared::from_fn(GROUP.min(len.div_ceil(PAGE) - group * GROUP), |at| match base.get(at) {
            Some(page) if stale >> at & 1 == 0 => page.clone(),
            _ => copy(page_rows(group * GROUP + at, len)),
        })
    }

    fn capture_groups(
        &self,
        len: usize,
        copy: &mut dyn FnMut(Range<usize>) -> Shared<P>,
    ) -> Shared<[PageGroup<P>]> {
        let mut blank: Option<PageGroup<P>> = None;
        Shared::from_fn(len.div_ceil(PAGE * GROUP), |number| {
            let group = self.capture_group(number, len, copy);
            // New groups that hold nothing but one blank page are shared too.
            let is_blank = self.stale(number, len) != 0
                && group.len() == GROUP
                && group.iter().all(|page| page.is(&group[0]));
            if is_blank { blank.get_or_insert(group).clone() } else { group }
        })
    }

    /// The pages in which `len` live rows may differ from `target`, in order.
    pub fn differing<'a>(&'a self, len: usize, target: &'a Pages<P>) -> impl Iterator<Item = usize> + 'a {
        pages_in(len.max(target.len), move |group| self.stale(group, len) | self.base.unshared(target, group))
    }

    /// Records that the live data now equals `pages`. Returns the previous base, if that was another.
    #[inline]
    pub fn rebase(&mut self, pages: &Pages<P>) -> Pages<P> {
        self.unmark(pages.len);
        if self.base.is(pages) { Pages::default() } else { std::mem::replace(&mut self.base, pages.clone()) }
    }

    /// The same for pages that were just captured, and whose values nobody sees dropped.
    #[inline]
    pub fn adopt(&mut self, pages: Pages<P>) {
        self.unmark(pages.len);
        self.base = pages;
    }

    /// Gives a sequence of `len` its marks, all clear.
    #[inline]
    fn unmark(&mut self, len: usize) {
        let groups = len.div_ceil(PAGE * GROUP);
        match &mut *self.dirty {
            // Spares most sequences a call.
            [only] if groups == 1 => *only.get_mut() = 0,
            words if words.len() == groups => words.iter_mut().for_each(|word| *word.get_mut() = 0),
            _ => self.dirty = cleared_words(groups),
        }
        *self.all_dirty.get_mut() = false;
    }
}

#[cold]
pub(super) fn cleared_words(count: usize) -> Box<[AtomicU64]> {
    (0..count).map(|_| AtomicU64::new(0)).collect()
}
