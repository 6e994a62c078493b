//! One page of a column in a snapshot.

use super::Column;
use super::block::Block;
use crate::raw::TypeInfo;
use crate::raw::bits::{low_bits, ones};
use crate::raw::pages::{PAGE, Pages};
use crate::raw::value::{ValueRef, move_value};
use std::mem::MaybeUninit;

use std::ptr;

pub(super) const WORDS: usize = PAGE / 64;

/// Some of the rows of one page.
#[derive(Clone, Copy, Default)]
pub(super) struct RowSet(pub [u64; WORDS]);

impl RowSet {
    pub fn len(&self) -> usize {
        self.count_below(PAGE)
    }

    pub fn has(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 != 0
    }

    fn count_below(&self, row: usize) -> usize {
        let whole: u32 = self.0[..row / 64].iter().map(|word| word.count_ones()).sum();
        (whole + self.0.get(row / 64).map_or(0, |word| (word & low_bits(row % 64)).count_ones())) as usize
    }

    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (at, &word) in self.0.iter().enumerate() {
            ones(word).for_each(|bit| visit(at * 64 + bit));
        }
    }
}

/// What a patch is stored in, and so the most that its values can be aligned to.
pub(super) type Cell = MaybeUninit<u128>;

/// Neighbouring rows of a frozen column, of which a patch may replace a few.
///
/// Patches make scattered writes cost their rows and not their pages. Only `Copy` values are patched, since
/// what lies under a patch is kept alive.
pub(crate) struct Page {
    pub(super) ground: Block,
    pub(super) patched: RowSet,
    /// The values of the patched rows, in order.
    pub(super) patch: Box<[Cell]>,
}

impl Page {
    pub(super) fn can_patch(info: &TypeInfo) -> bool {
        info.impls.copy && info.layout.size() > 0 && info.layout.align() <= align_of::<Cell>()
    }

    #[inline]
    pub(super) fn of(ground: Block) -> Page {
        assert!(ground.len() <= PAGE);
        Page { ground, patched: RowSet::default(), patch: Box::default() }
    }

    /// What is under this page's patch, with `rows` taken from the column's page that starts at `first`.
    pub(super) fn repatched(&self, rows: RowSet, column: &Column, first: usize) -> Page {
        assert!(
            Page::can_patch(self.info()) && column.info == self.info() && first + self.len() <= column.len
        );
        let (size, from) = (column.size, column.row_ptr(first));
        let mut patch = Box::new_uninit_slice((rows.len() * size).div_ceil(size_of::<Cell>()));
        let mut to = patch.as_mut_ptr().cast::<u8>();
        rows.for_each(|row| {
            assert!(row < self.len());
            // SAFETY: the row is live and `Copy`, and the patch has room for each of `rows`.
            unsafe { move_value(from.add(row * size), to, size) };
            to = to.wrapping_add(size);
        });
        Page { ground: self.ground.clone(), patched: rows, patch }
    }

    pub(super) fn len(&self) -> usize {
        self.ground.len()
    }

    pub(super) fn info(&self) -> &'static TypeInfo {
        self.ground.info()
    }

    /// Clones of the values of a type that is not `Copy`, and so has no patch.
    pub(super) fn cloned_values(&self) -> Column {
        self.ground.to_column()
    }

    pub(super) fn patched(&self) -> RowSet {
        self.patched
    }

    /// Whether the two have the same values under their patches.
    pub(super) fn shares_ground(&self, other: &Page) -> bool {
        self.ground.data() == other.ground.data()
            && self.len() == other.len()
            && self.info().layout.size() > 0
    }

    pub(super) fn value(&self, row: usize) -> ValueRef<'_> {
        assert!(row < self.len());
        let (first, at) = match self.patched.has(row) {
            true => (self.patch.as_ptr().cast(), self.patched.count_below(row)),
            false => (self.ground.data(), row),
        };
        // SAFETY: the value is in the patch or under it, and both last as long as the page.
        unsafe { ValueRef::new(self.info(), first.add(at * self.info().layout.size())) }
    }

    /// Copies the values' bytes. With `only`, the other rows at `to` already hold what is under the patch.
    ///
    /// # Safety
    /// `to` has room for the page's values, and `only` names none past them.
    pub(super) unsafe fn copy_to(&self, to: *mut u8, only: Option<RowSet>) {
        let (size, mut next) = (self.info().layout.size(), self.patch.as_ptr().cast::<u8>());
        // SAFETY: every row is within the page, and the patch has a value for each patched row.
        unsafe {
            match only {
                Some(rows) => rows
                    .for_each(|row| move_value(self.ground.data().add(row * size), to.add(row * size), size)),
                None => ptr::copy_nonoverlapping(self.ground.data(), to, self.len() * size),
            }
            if !self.patch.is_empty() {
                self.patched.for_each(|row| {
                    move_value(next, to.add(row * size), size);
                    next = next.add(size);
                });
            }
        }
    }

    /// Lends the values as one run, which for a patched page is a copy.
    #[cfg(feature = "serde")]
    pub fn with_values<R>(&self, read: impl FnOnce(super::ValueRun<'_>) -> R) -> R {
        let mut whole;
        let first = if self.patch.is_empty() {
            self.value(0)
        } else {
            whole = Column::aligned(self.info(), 1);
            whole.set_capacity(self.len());
            // SAFETY: there is room for the page, which fills it with `Copy` values.
            unsafe {
                self.copy_to(whole.data, None);
                whole.extend_to(self.len());
            }
            whole.value(0)
        };
        // SAFETY: the ground and the copy each hold the page's values side by side.
        read(unsafe { super::ValueRun::new(first, self.len()) })
    }

    /// How many values from `row` on lie side by side.
    fn run_at(&self, row: usize) -> usize {
        let mut end = if self.patch.is_empty() { self.len() } else { row + 1 };
        while end < self.len() && self.patched.has(end) == self.patched.has(row) {
            end += 1;
        }
        end - row
    }
}

impl Pages<Page> {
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
            let Some(twin) = other.page(at).filter(|twin| twin.shares_ground(page)) else {
                rows.extend(at * PAGE..at * PAGE + page.len());
                continue;
            };
            let mut either = page.patched;
            (0..WORDS).for_each(|word| either.0[word] |= twin.patched.0[word]);
            either.for_each(|row| rows.push(at * PAGE + row));
        }
        rows
    }
}
