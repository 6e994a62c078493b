//! Freezing a column into pages, and putting it back.

use super::Column;
use super::block::Block;
use super::page::Page;
use super::row_set::{FEW_ROWS, RowSet};
use crate::error::Error;
use crate::raw::pages::{GROUP, PAGE, Pages, page_rows};
use crate::raw::rows::own_id;
use crate::raw::shared::Shared;
use crate::raw::{EntityIndex, TableId, TypeIndex, TypeInfo};
use std::any::Any;
use std::cell::LazyCell;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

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

    #[inline]
    pub fn check(&self, info: &'static TypeInfo) -> Result<(), Error> {
        if self.windows.is_some() || info.impls.clone { Ok(()) } else { Err(Error::NotClone(info.name)) }
    }

    /// What a borrower must hold if it has no window, as for a tag.
    #[inline]
    pub(in crate::raw) fn guard(&self) -> Option<Arc<()>> {
        self.windows.as_ref().map(|guard| Arc::clone(&guard.0))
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
    /// Each entity that had an indexed component in a row that `Apply` has taken from it.
    pub reindexed: Vec<(TypeIndex, EntityIndex)>,
    /// For each of the snapshot's tables, its id there and in the world. Sorted.
    pub table_ids: Vec<(TableId, TableId)>,
    /// Pages cloned by `Stage`, in the order in which `Apply` asks for them.
    staged: VecDeque<Column>,
    /// Whole columns that were taken out of the snapshot, by the tickets that it has in their places.
    moved: Vec<Option<Column>>,
    displaced: Vec<Box<dyn Any>>,
}

impl Restore {
    #[inline]
    pub fn new(pass: Pass) -> Self {
        Restore {
            pass,
            reindexed: Vec::new(),
            table_ids: Vec::new(),
            staged: VecDeque::new(),
            moved: Vec::new(),
            displaced: Vec::new(),
        }
    }

    /// Keeps values until the restore is complete, since dropping them runs the user's code.
    pub fn drop_later(&mut self, values: Column) {
        if values.info.drop.is_some() {
            self.displaced.push(Box::new(values));
        }
    }

    /// Takes the values out of pages that own a whole column, so that this restore moves them into the world. Any
    /// other pages stay as they are.
    #[cfg(feature = "serde")]
    pub fn take_values(&mut self, pages: &mut Pages<Page>) {
        let Some(super::page::PageBody::Part(block)) = pages.page(0).map(|page| &page.head.body) else {
            return;
        };
        let Some(column) = block.column().filter(|column| column.len == pages.len()).cloned() else { return };
        let is_its_part =
            |(at, page): (usize, &Page)| page.patch().is_none() && page.ground() == column.row_ptr(at * PAGE);
        if pages.pages().enumerate().all(is_its_part) {
            *pages = Pages::moved(column.len, self.moved.len());
            match Arc::try_unwrap(column) {
                Ok(column) => self.moved.push(Some(column)),
                Err(shared) => *pages = pages_of(&Block::of_shared(shared)),
            }
        }
    }

    /// Whether it may give a column another address without growing it.
    pub(in crate::raw) fn moves_columns(&self) -> bool {
        !self.moved.is_empty()
    }

    /// The world's id for one of the snapshot's tables. `NONE`, which stands for a sparse set, stays as it is.
    pub fn own_id(&self, saved: TableId) -> TableId {
        own_id(&self.table_ids, saved).unwrap_or(TableId::NONE)
    }
}

fn pages_of(block: &Block) -> Pages<Page> {
    Pages::build(block.len(), &mut |rows| Page::of(block.part(rows)))
}

impl Column {
    /// The page of the last snapshot or restore and the rows to patch it in, if they are few.
    #[inline]
    fn patch_for(&self, page: usize) -> Option<(&Shared<Page>, RowSet)> {
        let len = page_rows(page, self.len).len();
        self.dirty.dirty_rows(page, len).filter(|(base, rows)| Page::takes_patch(base, rows))
    }

    /// One copy of a group of pages, if none of them can be shared or patched.
    ///
    /// Any one page keeps that block alive, but a snapshot holds at most one for each group. So its
    /// values may be dropped late, and it is only for those that nobody can see dropped.
    fn clone_group(&self, group: usize) -> Option<Block> {
        let rows = group * GROUP * PAGE..((group + 1) * GROUP * PAGE).min(self.len);
        let (stale, pages) = (self.dirty.pages.stale(group, self.len), rows.len().div_ceil(PAGE));
        let is_rewritten = |at| stale >> at & 1 != 0 && self.patch_for(group * GROUP + at).is_none();
        (pages > 2 && self.info.drop.is_none() && (0..pages).all(is_rewritten))
            .then(|| Block::cloned(self, rows))
    }

    #[inline]
    pub(crate) fn capture<'w>(&'w self, how: &Capture<'w>) -> Result<Pages<Page>, Error> {
        if self.len > 0 {
            how.check(self.info)?;
        }
        Ok(self.capture_checked(how))
    }

    /// Panics unless `how` takes the type.
    #[inline(always)]
    pub(in crate::raw) fn capture_checked<'w>(&'w self, how: &Capture<'w>) -> Pages<Page> {
        match &how.windows {
            Some(guard) => self.windows(how, guard),
            None if self.dirty.pages.is_clean(self.len) => self.dirty.pages.base().clone(),
            None => self.clone_written(),
        }
    }

    /// `guard` is that of `how`.
    #[inline(never)]
    fn windows<'w>(&'w self, how: &Capture<'w>, guard: &BorrowGuard) -> Pages<Page> {
        // SAFETY: the guard outlives its windows, and drops within `borrowing`, which `'w` outlasts.
        let window = LazyCell::new(|| unsafe { Block::window(self, Arc::clone(&guard.0)) });
        let page = &mut |rows| Page::of(window.part(rows));
        if how.shares && self.info.impls.copy {
            self.dirty.pages.capture(self.len, page)
        } else {
            Pages::build(self.len, page)
        }
    }

    #[inline(never)]
    fn clone_written(&self) -> Pages<Page> {
        // Two pages are copied as quickly one by one.
        if self.len <= 2 * PAGE {
            return self.dirty.pages.capture_written(self.len, &mut |rows| self.clone_page(rows));
        }
        let mut whole_group = (usize::MAX, None);
        self.dirty.pages.capture_written(self.len, &mut |rows| {
            let (group, offset) = (rows.start / (GROUP * PAGE), rows.start % (GROUP * PAGE));
            if whole_group.0 != group {
                whole_group = (group, self.clone_group(group));
            }
            match &whole_group.1 {
                Some(block) => Page::of(block.part(offset..offset + rows.len())),
                None => self.clone_page(rows),
            }
        })
    }

    /// A patch or a clone of the page with these rows.
    #[inline]
    fn clone_page(&self, rows: Range<usize>) -> Shared<Page> {
        self.dirty
            .knows_rows()
            .then(|| self.patch(rows.start / PAGE))
            .flatten()
            .unwrap_or_else(|| Page::cloned(self, rows))
    }

    #[inline(never)]
    fn patch(&self, page: usize) -> Option<Shared<Page>> {
        let (base, written) = self.patch_for(page)?;
        assert!(base.info() == self.info);
        let value = |_, row| self.row_ptr(page * PAGE + row).cast_const();
        // SAFETY: the base is as long as the live page, so each of its rows is live here.
        Some(unsafe { Page::patched(base, written.list(&mut [0; FEW_ROWS]), value) })
    }

    /// If the values are `Copy`, freezes them and makes that the base, so that capturing them next copies nothing.
    #[inline]
    pub(in crate::raw) fn freeze_copies(&mut self) {
        if !self.dirty.pages.is_clean(self.len) && self.info.impls.copy {
            let pages = self.clone_written();
            self.unmark_rows(pages.len());
            self.dirty.pages.adopt(pages);
        }
    }

    #[inline]
    fn unmark_rows(&mut self, len: usize) {
        self.dirty.unmark_rows(len, Page::is_worth_patching(self.info, len.min(PAGE), 1));
    }

    /// Moves the values into pages, without cloning them. Each page keeps all of them alive.
    #[cfg(feature = "serde")]
    pub(crate) fn into_pages(mut self) -> Pages<Page> {
        self.set_capacity(0);
        pages_of(&Block::of(self))
    }

    /// The pages that restoring `target` would replace.
    pub(in crate::raw) fn differing<'a>(
        &'a self,
        target: &'a Pages<Page>,
    ) -> impl Iterator<Item = usize> + 'a {
        self.dirty.pages.differing(self.len, target)
    }

    pub(crate) fn restore(&mut self, target: &Pages<Page>, restore: &mut Restore) {
        if let Some(ticket) = target.ticket() {
            return self.move_in(ticket, target.len(), restore);
        }
        match restore.pass {
            Pass::Stage if self.info.impls.copy => return,
            Pass::Stage if self.dirty.pages.equals(self.len, target) => return,
            Pass::Stage => return self.stage(target, restore),
            Pass::Apply if self.dirty.pages.equals(self.len, target) => {}
            Pass::Apply => self.overwrite(target, restore),
            Pass::Adopt => {}
        }
        self.unmark_rows(target.len());
        let old_base = self.dirty.pages.rebase(target);
        if self.info.drop.is_some() && old_base.len() > 0 {
            restore.displaced.push(Box::new(old_base));
        }
    }

    /// The column is left with no base, and at least the capacity that it had.
    #[cold]
    fn move_in(&mut self, ticket: usize, len: usize, restore: &mut Restore) {
        let place = &mut restore.moved[ticket];
        assert!(place.as_ref().is_some_and(|values| values.info == self.info && values.len == len));
        let Some(mut values) = place.take_if(|_| restore.pass == Pass::Apply) else { return };
        if values.capacity != self.capacity.max(len) || values.align != self.align {
            let mut roomy = Column::new(self.info);
            roomy.set_capacity(self.capacity.max(len));
            roomy.append(&mut values);
            values = roomy;
        }
        values.dirty = Default::default();
        let old = std::mem::replace(self, values);
        if old.len > 0 || old.dirty.pages.base().len() > 0 {
            restore.drop_later(old);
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
                let apart = self.dirty.rows_apart(page, old.len(), saved);
                match apart.filter(|rows| rows.len() <= FEW_ROWS && old.len() == saved.len()) {
                    // SAFETY: the page has this type and fits, its values are `Copy`, and the other rows are live.
                    Some(rows) => unsafe { saved.copy_rows_to(&rows, to) },
                    // SAFETY: the page has this type and fits, and its values are `Copy`.
                    None => unsafe { saved.copy_to(to) },
                }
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
