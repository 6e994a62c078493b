//! A `Vec` of the library's own data that snapshots at the cost of what changed.

use super::pages::{DirtyPages, Marks, Pages, Sequence, page_rows};
use super::shared::Shared;
use super::{Pass, grown, unique_number};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Reads go through the slice; every write goes through a method that marks its page.
pub(crate) struct PagedVec<T> {
    items: Vec<T>,
    dirty: DirtyPages<[T]>,
    /// What its [`Stamp`]s are numbered, or 0 until one is asked for. Each edit but an append resets it.
    edition: AtomicU64,
}

/// Stands for a [`PagedVec`]'s content: equal stamps mean the same items. It is for caches, and depends on history.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Stamp {
    edition: u64,
    len: usize,
}

impl<T> PagedVec<T> {
    #[inline]
    pub fn stamp(&self) -> Stamp {
        if self.edition.load(Relaxed) == 0 {
            // If another thread has just numbered it, that number stays.
            _ = self.edition.compare_exchange(0, unique_number(), Relaxed, Relaxed);
        }
        Stamp { edition: self.edition.load(Relaxed), len: self.items.len() }
    }

    /// No later stamp equals an earlier one.
    #[inline]
    pub(super) fn outdate_stamps(&mut self) {
        *self.edition.get_mut() = 0;
    }

    /// Whatever changes or removes an item calls this first.
    #[inline]
    fn edited(&mut self) -> &mut Vec<T> {
        self.outdate_stamps();
        &mut self.items
    }
}

impl<T> Default for PagedVec<T> {
    fn default() -> Self {
        PagedVec { items: Vec::new(), dirty: DirtyPages::default(), edition: AtomicU64::new(0) }
    }
}

impl<T> Deref for PagedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Send + Sync> Sequence<T> for PagedVec<T> {
    #[inline]
    fn length(&self) -> usize {
        self.items.len()
    }

    #[inline]
    fn at(&self, index: usize) -> Option<&T> {
        self.items.get(index)
    }
}

/// The items, borrowed for several writes, so that their address is not loaded again after each.
pub(crate) struct ItemsMut<'a, T> {
    items: &'a mut [T],
    marks: Marks<'a>,
}

impl<T: Copy> ItemsMut<'_, T> {
    #[inline]
    pub fn get(&self, at: usize) -> T {
        self.items[at]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, at: usize) -> &mut T {
        self.marks.mark(at);
        &mut self.items[at]
    }
}

impl<T: Copy> PagedVec<T> {
    #[inline]
    pub fn edit(&mut self) -> ItemsMut<'_, T> {
        self.edited();
        ItemsMut { items: &mut self.items, marks: self.dirty.marks() }
    }

    #[inline]
    pub fn at_mut(&mut self, at: usize) -> &mut T {
        self.dirty.mark_mut(at);
        &mut self.edited()[at]
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.items.len() == self.items.capacity() {
            self.grow();
        }
        self.items.push(item);
    }

    #[cold]
    fn grow(&mut self) {
        self.reserve_total(grown(self.items.capacity(), self.bytes()));
    }

    #[inline]
    pub fn extend(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let item = self.edited().pop()?;
        self.dirty.mark_mut(self.items.len());
        Some(item)
    }

    #[inline]
    pub fn swap_remove(&mut self, at: usize) -> T {
        let item = self.edited().swap_remove(at);
        self.dirty.mark_swap(at, self.items.len());
        item
    }

    /// The items, unless a snapshot needs to know of writes.
    #[inline]
    pub fn plain(&mut self) -> Option<&mut [T]> {
        self.dirty.is_blank().then(|| &mut self.edited()[..])
    }

    /// For writes that need no marks, as there is no snapshot to tell.
    #[inline]
    pub(super) fn unmarked(&mut self) -> &mut Vec<T> {
        debug_assert!(self.dirty.is_blank());
        self.edited()
    }

    /// Keeps the order of the rest.
    pub fn remove(&mut self, at: usize) {
        self.dirty.mark_rows(at..self.items.len());
        self.edited().remove(at);
    }

    /// Drops spare room, and the hold on the last snapshot.
    pub fn shrink(&mut self) {
        self.dirty = DirtyPages::default();
        self.items.shrink_to_fit();
    }

    pub fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional);
    }

    pub fn reserve_total(&mut self, capacity: usize) {
        self.items.reserve_exact(capacity.saturating_sub(self.items.len()));
    }

    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>()
    }

    #[inline]
    pub fn capture(&self) -> Pages<[T]> {
        self.dirty.capture(self.items.len(), &mut |rows| Shared::copy_of(&self.items[rows]))
    }

    /// Freezes the items and makes that the base, so that capturing them next copies nothing.
    #[inline]
    pub(super) fn freeze(&mut self) {
        if !self.dirty.is_clean(self.items.len()) {
            self.freeze_written();
        }
    }

    #[inline(never)]
    fn freeze_written(&mut self) {
        let copy = &mut |rows| Shared::copy_of(&self.items[rows]);
        self.dirty.adopt(self.dirty.capture_written(self.items.len(), copy));
    }

    /// The pages that restoring `target` would replace.
    pub fn differing<'a>(&'a self, target: &'a Pages<[T]>) -> impl Iterator<Item = usize> + 'a {
        self.dirty.differing(self.items.len(), target)
    }

    /// The positions at which restoring `target` would leave no item, or one with another key.
    pub fn replaced_by<'a, Key: PartialEq>(
        &'a self,
        target: &'a Pages<[T]>,
        key: impl Fn(&T) -> Key + Copy + 'a,
    ) -> impl Iterator<Item = usize> + 'a {
        self.differing(target).flat_map(move |page| {
            let (rows, saved) = (page_rows(page, self.items.len()), target.page(page).unwrap_or_default());
            let own = &self.items[rows.clone()];
            let differs = move |&at: &usize| saved.get(at).map(key) != Some(key(&own[at]));
            (0..own.len()).filter(differs).map(move |at| rows.start + at)
        })
    }

    pub fn restore(&mut self, target: &Pages<[T]>, pass: Pass) {
        if pass == Pass::Apply {
            let len = self.items.len();
            self.edited().truncate(target.len());
            if self.dirty.equals(len, target) {
                return;
            }
            self.items.reserve(target.len().saturating_sub(len));
            for page in self.dirty.differing(len, target) {
                let Some(saved) = target.page(page) else { break };
                let present = page_rows(page, self.items.len());
                let (overwritten, appended) = saved.split_at(present.len());
                self.items[present].copy_from_slice(overwritten);
                self.items.extend_from_slice(appended);
            }
        }
        if pass != Pass::Stage {
            self.dirty.rebase(target);
        }
    }
}
