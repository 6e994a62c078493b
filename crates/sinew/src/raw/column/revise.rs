//! Finding the values that differ between two frozen columns, and making one column from the other and those values.

use super::block::Block;
use super::page::{Cell, Page, RowSet, WORDS};
use super::paging::PATCH_SHARE;
use super::{Column, ValueRun};
use crate::codec::Digest;
use crate::codec::fault::Result;
use crate::raw::RowMask;
use crate::raw::bits::{low_bits, ones, word_of_range};
use crate::raw::pages::{PAGE, Pages};
use crate::raw::shared::Shared;
use crate::raw::value::{ValueRef, move_value};

impl RowSet {
    fn union(self, other: RowSet) -> RowSet {
        RowSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn lies_below(&self, len: usize) -> bool {
        (0..WORDS).all(|word| self.0[word] & !word_of_range(word, &(0..len)) == 0)
    }
}

impl Column {
    /// Panics if it is empty.
    fn run(&self) -> ValueRun<'_> {
        // SAFETY: a column's values lie side by side, and are borrowed through it.
        unsafe { ValueRun::new(self.value(0), self.len) }
    }
}

impl Page {
    /// Visits some rows in order, with their values. Panics on one past the end.
    #[inline]
    fn for_each_value<'a>(&'a self, rows: RowSet, mut visit: impl FnMut(ValueRef<'a>)) {
        assert!(rows.lies_below(self.len()));
        let (info, size) = (self.info(), self.info().layout.size());
        let (ground, mut patch) = (self.ground.data(), self.patch.as_ptr().cast::<u8>());
        for (word, (wanted, patched)) in rows.0.into_iter().zip(self.patched().0).enumerate() {
            for bit in ones(wanted | patched) {
                let is_patched = (patched >> bit & 1) as usize;
                let at = if is_patched == 1 { patch } else { ground.wrapping_add((word * 64 + bit) * size) };
                patch = patch.wrapping_add(is_patched * size);
                if wanted >> bit & 1 == 1 {
                    // SAFETY: the row is in the page, and the patch has the patched rows' values in order.
                    visit(unsafe { ValueRef::new(info, at) });
                }
            }
        }
    }

    /// Appends clones of some rows.
    fn clone_rows(&self, rows: RowSet, to: &mut Column) {
        if !self.info().impls.copy {
            return self.for_each_value(rows, |value| to.push_clone(value));
        }
        assert!(to.info == self.info());
        to.reserve(rows.len());
        let (size, mut next) = (to.size, to.row_ptr(to.len));
        self.for_each_value(rows, |value| {
            // SAFETY: the value is `Copy` and of the column's type, and there is room for each of `rows`.
            unsafe { move_value(value.ptr(), next, size) };
            next = next.wrapping_add(size);
        });
        to.len += rows.len();
    }

    /// This page with `rows`, which it has, taking the values from `first` on. It shares what is under the patch.
    fn patched_with(&self, rows: RowSet, values: &Column, first: usize) -> Page {
        assert!(Page::can_patch(values.info) && values.info == self.info());
        assert!(rows.lies_below(self.len()) && first + rows.len() <= values.len);
        let (size, all) = (values.size, rows.union(self.patched()));
        let mut patch = Box::<[u128]>::new_uninit_slice((all.len() * size).div_ceil(size_of::<Cell>()));
        let (mut old, mut new) = (self.patch.as_ptr().cast::<u8>(), values.row_ptr(first).cast_const());
        let mut to = patch.as_mut_ptr().cast::<u8>();
        for (given, patched) in rows.0.into_iter().zip(self.patched().0) {
            for bit in ones(given | patched) {
                let (is_given, was_patched) = ((given >> bit & 1) as usize, (patched >> bit & 1) as usize);
                // SAFETY: each side has a `Copy` value for each of its bits, and the new patch room for their union.
                unsafe { move_value(if is_given == 1 { new } else { old }, to, size) };
                (new, old) = (new.wrapping_add(is_given * size), old.wrapping_add(was_patched * size));
                to = to.wrapping_add(size);
            }
        }
        Page { ground: self.ground.clone(), patched: all, patch }
    }

    /// A page of `len`, in which `rows` take the values from `first` on and the others are as in `old`.
    fn overwritten(old: Option<&Page>, len: usize, rows: RowSet, values: &Column, first: usize) -> Page {
        let old_len = old.map_or(0, Page::len);
        let is_covered = (0..WORDS).all(|word| word_of_range(word, &(old_len..len)) & !rows.0[word] == 0);
        assert!(is_covered && rows.lies_below(len) && first + rows.len() <= values.len);
        assert!(old.is_none_or(|old| old.info() == values.info));
        if rows.len() == len {
            return Page::of(Block::cloned(values, first..first + len));
        }
        let old = old.expect("a page with rows that are not given has an earlier one");
        if len == old_len
            && Page::can_patch(values.info)
            && rows.union(old.patched()).len() <= len / PATCH_SHARE
        {
            return old.patched_with(rows, values, first);
        }
        let mut page = Column::aligned(values.info, 1);
        page.set_capacity(len.max(old_len));
        if values.info.impls.copy {
            let (size, mut next) = (values.size, values.row_ptr(first));
            // SAFETY: there is room for the old page, which holds `Copy` values of this type.
            unsafe { old.copy_to(page.data, None) };
            rows.for_each(|row| {
                // SAFETY: the row is under `len`, and `values` has one for each of `rows`.
                unsafe { move_value(next, page.data.add(row * size), size) };
                next = next.wrapping_add(size);
            });
            // Each row past the old page is among `rows`, so all are written.
            page.len = len;
        } else {
            let mut given = (first..).map(|at| values.value(at));
            for row in 0..len {
                let value = if rows.has(row) { given.next() } else { None };
                page.push_clone(value.unwrap_or_else(|| old.value(row)));
            }
        }
        Page::of(Block::of(page))
    }
}

/// Whether two values of a type that is `Serialize` look alike to a checksum.
pub(crate) fn is_alike(old: ValueRef<'_>, new: ValueRef<'_>, digest: &mut Digest) -> Result<bool> {
    let mut differs = [0];
    new.info().functions.compare(old.into(), new.into(), digest, &mut differs)?;
    Ok(differs == [0])
}

impl Pages<Page> {
    /// The rows that `earlier` lacks, or in which a checksum would see another value. It costs the rows that the two do
    /// not share. The type is `Serialize`, or has no fields.
    pub fn changed_since(&self, earlier: &Self, digest: &mut Digest) -> Result<RowMask> {
        let mut changed = RowMask::default();
        let mut gathered = None;
        for at in self.differing(earlier) {
            let Some(page) = self.page(at) else { break };
            let (info, twin) = (page.info(), earlier.page(at));
            let mut differs = [0; WORDS];
            match twin {
                Some(twin) if twin.shares_ground(page) => {
                    let suspects = twin.patched().union(page.patched());
                    let [old, new] = gathered.get_or_insert_with(|| [info; 2].map(Column::new));
                    for (from, to) in [(twin, &mut *old), (page, &mut *new)] {
                        to.truncate(0);
                        from.clone_rows(suspects, to);
                    }
                    let mut by_rank = [0; WORDS];
                    if new.len > 0 {
                        info.functions.compare(old.run(), new.run(), digest, &mut by_rank)?;
                    }
                    let mut rank = 0;
                    suspects.for_each(|row| {
                        differs[row / 64] |= (by_rank[rank / 64] >> (rank % 64) & 1) << (row % 64);
                        rank += 1;
                    });
                }
                Some(twin) if !info.impls.fieldless => twin.with_values(|old| {
                    page.with_values(|new| info.functions.compare(old, new, digest, &mut differs))
                })?,
                _ => {}
            }
            let appended = twin.map_or(0, Page::len)..page.len();
            for (word, bits) in differs.into_iter().enumerate() {
                let within = low_bits(page.len().saturating_sub(word * 64));
                changed.push_word(at * WORDS + word, (bits | word_of_range(word, &appended)) & within);
            }
        }
        Ok(changed)
    }

    /// Appends clones of some rows. Panics unless it has them all, and `to` is of its type.
    pub fn clone_rows(&self, rows: &RowMask, to: &mut Column) {
        to.reserve(rows.len());
        for (page, rows) in rows.pages() {
            self.page(page).expect("a row of this column").clone_rows(RowSet(rows), to);
        }
    }

    /// A column of `len`, in which `rows` take clones of `values` from `first` on. It shares all else with this one.
    /// Panics unless the rows [fill](RowMask::fills) it, and the values are enough and of its type.
    pub fn replaced(&self, len: usize, rows: &RowMask, values: &Column, mut first: usize) -> Pages<Page> {
        assert!(rows.fills(self.len(), len) && self.page(0).is_none_or(|page| page.info() == values.info));
        let mut given = rows.pages().peekable();
        self.revised(len, rows.pages().map(|(page, _)| page), &mut |place| {
            let at = place.start / PAGE;
            let rows =
                given.next_if(|(page, _)| *page == at).map_or_else(RowSet::default, |(_, bits)| RowSet(bits));
            let page = Page::overwritten(self.page(at), place.len(), rows, values, first);
            first += rows.len();
            Shared::new(page)
        })
    }
}
