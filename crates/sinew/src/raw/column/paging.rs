//! Freezing a column into pages, and putting it back.

use super::Column;
use super::block::Block;
use super::page::{Page, RowSet};
use crate::error::Error;
use crate::raw::pages::{GROUP, PAGE, Pages, page_rows};
use crate::raw::shared::Shared;
use crate::raw::{EntityIndex, TableId, TypeIndex, TypeInfo};
use std::any::Any;
use std::cell::LazyCell;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

/// A page is copied whole once more than one row in this many differs. Patches grow with each snapshot,
/// and at 1% of writes a frame this is where a history is smallest.
pub(super) const PATCH_SHARE: usize = 8;
/// A shorter column is copied faster than its rows are marked.
const SHORTEST_PATCHED: usize = 32;

/// How pages come by the values of columns that are borrowed for `'w`.
pub(crate) struct Capture<'w> {
    /// Set if pages are windows onto the live columns, which needs neither time nor `Clone`.
    windows: Option<BorrowGuard>,
    /// Whether a page that was not written since the last snapshot comes from that one.
    shares: bool,
    /// Invariant, so that a column cannot be borrowed for less.
    columns: PhantomData<fn(&'w ()) -> &'w ()>,
}

impl<'w> Capture<'w> {
    /// Pages hold clones.
    pub fn cloning() -> Self {
        Capture { windows: None, shares: true, columns: PhantomData }
    }

    /// Pages are windows onto the live columns. If one is still there when `read` ends, the process aborts.
    ///
    /// With `shares`, the unwritten pages of `Copy` types are the last snapshot's, which have their hashes. Any
    /// other type may have been written through `&T`, which leaves no mark.
    #[cfg(feature = "serde")]
    pub fn borrowing<R>(shares: bool, read: impl FnOnce(&Capture<'w>) -> R) -> R {
        read(&Capture { windows: Some(BorrowGuard::default()), shares, columns: PhantomData })
    }

    pub fn check(&self, info: &'static TypeInfo) -> Result<(), Error> {
        if self.windows.is_some() || info.impls.clone { Ok(()) } else { Err(Error::NotClone(info.name)) }
    }
}

/// Counts the windows onto live columns, each of which holds a clone of this.
#[derive(Default)]
struct BorrowGuard(Arc<()>);

impl Drop for BorrowGuard {
    fn drop(&mut self) {
        if Arc::get_mut(&mut self.0).is_none() {
            // A window is about to dangle, and unwinding could run code that reads it.
            std::process::abort();
        }
    }
}

/// One of the passes in which stores are brought into line with a snapshot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Restoring, first: makes every clone, so that a panic in one leaves the world untouched.
    Stage,
    /// Restoring, second: puts the data in place, and runs no user code.
    Apply,
    /// The snapshot was just taken from the live data, and only becomes its base.
    Adopt,
}

/// What the stores share from one pass to the next. Dropping it drops the values that were displaced.
pub(crate) struct Restore {
    pub pass: Pass,
    /// Each entity that had an indexed component in a page that `Apply` has replaced.
    pub reindexed: Vec<(TypeIndex, EntityIndex)>,
    /// For each of the snapshot's tables, its id there and in the world. Sorted.
    pub table_ids: Vec<(TableId, TableId)>,
    /// Pages cloned by `Stage`, in the order in which `Apply` asks for them.
    staged: VecDeque<Column>,
    displaced: Vec<Box<dyn Any>>,
}

impl Restore {
    pub fn new(pass: Pass) -> Self {
        Restore {
            pass,
            reindexed: Vec::new(),
            table_ids: Vec::new(),
            staged: VecDeque::new(),
            displaced: Vec::new(),
        }
    }

    /// Keeps values until the restore is complete, since dropping them runs the user's code.
    pub fn drop_later(&mut self, values: Column) {
        if values.info.drop.is_some() {
            self.displaced.push(Box::new(values));
        }
    }

    /// The world's id for one of the snapshot's tables. `NONE`, which stands for a sparse set, stays as it is.
    pub fn own_id(&self, saved: TableId) -> TableId {
        let at = self.table_ids.binary_search_by_key(&saved, |ids| ids.0);
        at.map_or(TableId::NONE, |at| self.table_ids[at].1)
    }
}

fn pages_of(block: &Block) -> Pages<Page> {
    Pages::build(block.len(), &mut |rows| Shared::new(Page::of(block.part(rows))))
}

impl Column {
    /// The page of the last snapshot or restore and the rows to patch it in, if they are few.
    #[inline]
    fn patch_for(&self, page: usize) -> Option<(&Page, RowSet)> {
        let len = page_rows(page, self.len).len();
        self.dirty.dirty_rows(page, len).filter(|(_, rows)| rows.len() <= len / PATCH_SHARE)
    }

    /// One copy of a group of pages, if none of them can be shared or patched.
    ///
    /// Any one page keeps that block alive, but a snapshot holds at most one for each group. So its
    /// values may be dropped late, and it is only for those that nobody can see dropped.
    fn clone_group(&self, group: usize) -> Option<Block> {
        let rows = group * GROUP * PAGE..((group + 1) * GROUP * PAGE).min(self.len);
        let (stale, pages) = (self.dirty.pages.stale(group, self.len), rows.len().div_ceil(PAGE));
        let is_rewritten = |at| stale >> at & 1 != 0 && self.patch_for(group * GROUP + at).is_none();
        (pages > 1 && self.info.drop.is_none() && (0..pages).all(is_rewritten))
            .then(|| Block::cloned(self, rows))
    }

    pub(crate) fn capture<'w>(&'w self, how: &Capture<'w>) -> Result<Pages<Page>, Error> {
        if self.len > 0 {
            how.check(self.info)?;
        }
        if let Some(guard) = &how.windows {
            // SAFETY: the guard outlives its windows, and drops within `borrowing`, which `'w` outlasts.
            let window = LazyCell::new(|| unsafe { Block::window(self, Arc::clone(&guard.0)) });
            let page = &mut |rows| Shared::new(Page::of(window.part(rows)));
            return Ok(if how.shares && self.info.impls.copy {
                self.dirty.pages.capture(self.len, page)
            } else {
                Pages::build(self.len, page)
            });
        }
        let mut whole_group = (usize::MAX, None);
        Ok(self.dirty.pages.capture(self.len, &mut |rows| {
            let (group, offset) = (rows.start / (GROUP * PAGE), rows.start % (GROUP * PAGE));
            if whole_group.0 != group {
                whole_group = (group, self.clone_group(group));
            }
            if let Some(block) = &whole_group.1 {
                Shared::new(Page::of(block.part(offset..offset + rows.len())))
            } else if let Some((base, patched)) = self.patch_for(rows.start / PAGE) {
                Shared::new(base.repatched(patched, self, rows.start))
            } else {
                Shared::new(Page::of(Block::cloned(self, rows)))
            }
        }))
    }

    /// Moves the values into pages, without cloning them.
    #[cfg(feature = "serde")]
    pub(crate) fn into_pages(mut self) -> Pages<Page> {
        if self.info.impls.copy {
            self.set_capacity(0);
            return pages_of(&Block::of(self));
        }
        let len = std::mem::take(&mut self.len);
        Pages::build(len, &mut |rows| {
            let mut block = Column::aligned(self.info, 1);
            // SAFETY: each row goes to one page, and `self` no longer counts it.
            unsafe { block.append_bytes(self.row_ptr(rows.start), rows.len()) };
            Shared::new(Page::of(Block::of(block)))
        })
    }

    /// The pages that restoring `target` would replace.
    pub(in crate::raw) fn differing<'a>(
        &'a self,
        target: &'a Pages<Page>,
    ) -> impl Iterator<Item = usize> + 'a {
        self.dirty.pages.differing(self.len, target)
    }

    pub(crate) fn restore(&mut self, target: &Pages<Page>, restore: &mut Restore) {
        match restore.pass {
            Pass::Stage if self.info.impls.copy => return,
            Pass::Stage => return self.stage(target, restore),
            Pass::Apply => self.overwrite(target, restore),
            Pass::Adopt => {}
        }
        let old_base =
            self.dirty.rebase(target, target.len() >= SHORTEST_PATCHED && Page::can_patch(self.info));
        if self.info.drop.is_some() && old_base.len() > 0 {
            restore.displaced.push(Box::new(old_base));
        }
    }

    fn stage(&self, target: &Pages<Page>, restore: &mut Restore) {
        for page in self.differing(target) {
            let Some(saved) = target.page(page) else { break };
            restore.staged.push_back(saved.cloned_values());
        }
    }

    fn overwrite(&mut self, target: &Pages<Page>, restore: &mut Restore) {
        self.reserve(target.len().saturating_sub(self.len));
        let mut displaced = Column::aligned(self.info, 1);
        // Until the last page is in, rows are missing or doubled; a failed assertion must only leak them.
        let len = std::mem::take(&mut self.len);
        for page in self.dirty.pages.differing(len, target) {
            let old = page_rows(page, len);
            if self.info.drop.is_some() {
                // SAFETY: the rows are live, and are overwritten below or end up past the new length.
                unsafe { displaced.append_bytes(self.row_ptr(old.start), old.len()) };
            }
            let Some(saved) = target.page(page) else { continue };
            assert!(saved.info() == self.info && saved.len() == page_rows(page, target.len()).len());
            let to = self.row_ptr(page * PAGE);
            if self.info.impls.copy {
                let dirty_rows = self.dirty.dirty_rows(page, old.len());
                let few = dirty_rows
                    .filter(|(base, rows)| base.shares_ground(saved) && rows.len() <= PAGE / PATCH_SHARE);
                // SAFETY: the page has this type and fits, its values are `Copy`, and it is as long as `base`.
                unsafe { saved.copy_to(to, few.map(|(_, rows)| rows)) };
            } else {
                let mut clones = restore.staged.pop_front().expect("a staged page");
                assert!(clones.info == self.info && clones.len == saved.len());
                // SAFETY: the clones have this type and fit, and are given up.
                unsafe {
                    ptr::copy_nonoverlapping(clones.data, to, std::mem::take(&mut clones.len) * self.size)
                };
            }
        }
        self.len = target.len();
        if displaced.len > 0 {
            restore.displaced.push(Box::new(displaced));
        }
    }
}
