//! Finding the values that differ between two frozen columns, and making one column from the other and those values.

use super::block::Block;
use super::page::Page;
use super::row_set::{FEW_ROWS, RowSet, WORDS};
use super::{Column, ValueRun};
use crate::codec::Digest;
use crate::codec::fault::Result;
use crate::raw::RowMask;
use crate::raw::bits::{low_bits, word_of_range};
use crate::raw::pages::{PAGE, Pages};
use crate::raw::shared::{Grain, Shared};
use crate::raw::value::{ValueRef, move_value};

static ALL_ROWS: [u16; PAGE] = {
    let (mut rows, mut row) = ([0; PAGE], 0);
    while row < PAGE {
        rows[row] = row as u16;
        row += 1;
    }
    rows
};

impl RowSet {
    fn lies_below(&self, len: usize) -> bool {
        len >= PAGE || (0..WORDS).all(|word| self.0[word] & !word_of_range(word, &(0..len)) == 0)
    }
}

impl Column {
    /// Panics if it is empty.
    #[inline]
    fn run(&self) -> ValueRun<'_> {
        // SAFETY: a column's values lie side by side, and are borrowed through it.
        unsafe { ValueRun::new(self.value(0), self.len) }
    }
}

impl Page {
    /// Appends clones of a few rows.
    #[inline]
    fn clone_listed(&self, rows: &[u16], to: &mut Column) {
        if !self.info().impls.copy {
            return rows.iter().for_each(|&row| to.push_clone(self.value(row.into())));
        }
        assert!(to.info == self.info());
        to.reserve(rows.len());
        let (size, mut next) = (to.size, to.row_ptr(to.len));
        match self.own_rows() {
            // SAFETY: the patch has a `Copy` value of the column's type for each of its rows, and there is room.
            (own, values) if own == rows => unsafe {
                std::ptr::copy_nonoverlapping(values, next, rows.len() * size)
            },
            _ => self.for_each_value(rows, |_, value| {
                // SAFETY: the value is `Copy` and of the column's type, and there is room for each of `rows`.
                unsafe { move_value(value, next, size) };
                next = next.wrapping_add(size);
            }),
        }
        to.len += rows.len();
    }

    /// Appends clones of some rows.
    #[inline]
    fn clone_rows(&self, rows: RowSet, to: &mut Column) {
        let count = rows.len();
        if count <= FEW_ROWS {
            return self.clone_listed(rows.list(&mut [0; FEW_ROWS]), to);
        } else if !self.info().impls.copy {
            return self.clone_listed(&rows.to_vec(), to);
        }
        assert!(to.info == self.info() && rows.lies_below(self.len()));
        to.reserve(count);
        self.with_values(|values| {
            let (from, size, mut next) = (values.first().ptr(), to.size, to.row_ptr(to.len));
            // SAFETY: the rows are in the page, its values are `Copy` and of the column's type, and there is room.
            unsafe {
                if count == self.len() {
                    return std::ptr::copy_nonoverlapping(from, next, count * size);
                }
                rows.for_each(|row| {
                    move_value(from.add(row * size), next, size);
                    next = next.add(size);
                });
            }
        });
        to.len += count;
    }

    /// A page of `len`, in which `rows` take the values from `next_value` on and the others are as in `old`.
    fn overwritten(
        old: Option<&Shared<Page>>,
        len: usize,
        rows: RowSet,
        values: &Column,
        next_value: &mut usize,
    ) -> Shared<Page> {
        let (first, count) = (*next_value, rows.len());
        *next_value += count;
        let old_len = old.map_or(0, |old| old.len());
        let is_covered = |word| word_of_range(word, &(old_len..len)) & !rows.0[word] == 0;
        assert!((len <= old_len || (0..WORDS).all(is_covered)) && rows.lies_below(len));
        assert!(first + count <= values.len && old.is_none_or(|old| old.info() == values.info));
        if count == len {
            return Page::cloned(values, first..first + len);
        }
        let old = old.expect("a page with rows that are not given has an earlier one");
        if len == old_len && Page::is_worth_patching(values.info, len, count) {
            // SAFETY: `values` is of the page's type, and has one for each of `rows`.
            return unsafe {
                Page::patched(old, rows.list(&mut [0; FEW_ROWS]), |rank, _| values.row_ptr(first + rank))
            };
        }
        if values.info.impls.copy {
            let (size, mut next) = (values.size, values.row_ptr(first));
            // SAFETY: the old rows that stay are copied, each row past those is among `rows`, and `values` has one for
            // each of these.
            return unsafe {
                Page::of_copies(values.info, len, None, |to| {
                    let kept = len.min(old_len) * size;
                    old.with_values(|old| std::ptr::copy_nonoverlapping(old.first().ptr(), to, kept));
                    rows.for_each(|row| {
                        move_value(next, to.add(row * size), size);
                        next = next.add(size);
                    });
                })
            };
        }
        let mut page = Column::aligned(values.info, 1);
        page.set_capacity(len);
        let mut given = (first..).map(|at| values.value(at));
        for row in 0..len {
            let value = if rows.has(row) { given.next() } else { None };
            page.push_clone(value.unwrap_or_else(|| old.value(row)));
        }
        Page::of(Block::of(page))
    }

    /// The sum of its rows' hashes. `first` is the number of its first row in the column.
    fn hash_each_row(&self, first: usize) -> Result<u64> {
        self.with_values(|values| self.info().functions.hash_rows(values, first, &ALL_ROWS))
    }

    /// The same, from the hash of a page under it and the rows in between.
    fn hash_by_rows(&self, first: usize, gathered: &mut Option<Column>) -> Result<u64> {
        let hashed = self.pages_under().find(|under| under.kept_hash(Grain::Row).is_some());
        let Some(under) = hashed.or_else(|| self.pages_under().next()) else {
            return self.hash_each_row(first);
        };
        let sum = under.hash(Grain::Row, |under| under.hash_each_row(first))?;
        let rows = self.rows_apart(under).expect("it is a patch over that page");
        let gathered = gathered.get_or_insert_with(|| Column::aligned(self.info(), 1));
        let mut hash = |page: &Page| {
            // Patched values are `Copy`.
            gathered.len = 0;
            page.clone_listed(&rows, gathered);
            self.info().functions.hash_rows(gathered.run(), first, &rows)
        };
        Ok(sum.wrapping_sub(hash(under)?).wrapping_add(hash(self)?))
    }
}

/// Whether two values of a type that is `Serialize` look alike to a checksum.
pub(crate) fn is_alike(old: ValueRef<'_>, new: ValueRef<'_>, digest: &mut Digest) -> Result<bool> {
    let mut differs = [0];
    new.info().functions.compare(old.into(), new.into(), digest, &mut differs)?;
    Ok(differs == [0])
}

/// Rows that may differ, gathered from several pages so that they are compared in one loop.
#[derive(Default)]
struct Suspects {
    rows: Vec<usize>,
    /// The old values and the new.
    values: Option<[Column; 2]>,
}

impl Suspects {
    fn add(&mut self, pages: [&Page; 2], first: usize, rows: &[u16]) {
        let values = self.values.get_or_insert_with(|| pages.map(|page| Column::aligned(page.info(), 1)));
        pages.into_iter().zip(values).for_each(|(page, to)| page.clone_listed(rows, to));
        self.rows.extend(rows.iter().map(|&row| first + usize::from(row)));
    }

    /// Moves the rows that do differ to `changed`.
    fn settle(&mut self, digest: &mut Digest, changed: &mut RowMask) -> Result<()> {
        let Some([old, new]) = self.values.as_mut().filter(|_| !self.rows.is_empty()) else { return Ok(()) };
        let mut differs = vec![0; self.rows.len().div_ceil(64)];
        new.info.functions.compare(old.run(), new.run(), digest, &mut differs)?;
        let ranked = self.rows.drain(..).enumerate();
        changed.extend(
            ranked.filter(|(rank, _)| differs[rank / 64] >> (rank % 64) & 1 == 1).map(|(_, row)| row),
        );
        [old, new].into_iter().for_each(|values| values.truncate(0));
        Ok(())
    }
}

impl Pages<Page> {
    /// The sum of a hash for each row and its value. It costs the rows of new patches, and other new pages whole.
    /// The type is `Serialize`.
    pub fn hash_by_rows(&self) -> Result<u64> {
        let mut gathered = None;
        self.hash(Grain::Row, |first, page| {
            // A value that a patch hides may refuse to be hashed, and is no part of this state.
            page.hash_by_rows(first, &mut gathered).or_else(|_| page.hash_each_row(first))
        })
    }

    /// The rows that `earlier` lacks, or in which a checksum would see another value. It costs the rows that the two do
    /// not share. The type is `Serialize`, or has no fields.
    pub fn changed_since(&self, earlier: &Self, digest: &mut Digest) -> Result<RowMask> {
        let (mut changed, mut suspects) = (RowMask::default(), Suspects::default());
        for at in self.differing(earlier) {
            let Some(page) = self.page(at) else { break };
            let (info, twin) = (page.info(), earlier.page(at));
            if let Some((twin, rows)) = twin.and_then(|twin| Some((twin, twin.rows_apart(page)?))) {
                suspects.add([twin, page], at * PAGE, &rows);
                if suspects.rows.len() >= PAGE {
                    suspects.settle(digest, &mut changed)?;
                }
                continue;
            }
            suspects.settle(digest, &mut changed)?;
            let mut differs = [0; WORDS];
            if let Some(twin) = twin.filter(|_| !info.impls.fieldless) {
                twin.with_values(|old| {
                    page.with_values(|new| info.functions.compare(old, new, digest, &mut differs))
                })?;
            }
            let appended = twin.map_or(0, Page::len)..page.len();
            for (word, bits) in differs.into_iter().enumerate() {
                let within = low_bits(page.len().saturating_sub(word * 64));
                changed.push_word(at * WORDS + word, (bits | word_of_range(word, &appended)) & within);
            }
        }
        suspects.settle(digest, &mut changed).map(|()| changed)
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
        assert!(rows.is_empty() || values.len.checked_sub(first).is_some_and(|left| rows.len() <= left));
        let mut given = rows.pages().peekable();
        self.revised(len, rows.page_numbers(), &mut |place| {
            let at = place.start / PAGE;
            let rows =
                given.next_if(|(page, _)| *page == at).map_or_else(RowSet::default, |(_, bits)| RowSet(bits));
            Page::overwritten(self.shared(at), place.len(), rows, values, &mut first)
        })
    }
}
