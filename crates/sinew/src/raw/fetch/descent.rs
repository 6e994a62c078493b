//! Writing each row while another, its parent's, is read.
//!
//! The steps come from safe code, which keeps them from loop to loop and mends them. So none is trusted: each is
//! checked as it is taken. No item outlives its call, so a row may even come twice.

use super::data::QueryData;
use super::lease::Lease;
use super::state::MatchedTables;
use crate::raw::rows::Slot;
use crate::raw::{EntityIndex, Location, Structure, Table, TableId};

/// One row's turn in a cascade.
#[derive(Clone, Copy)]
pub(crate) struct CascadeStep {
    pub written: Location,
    /// The entity that is read meanwhile, or `NONE`.
    pub above: EntityIndex,
    /// How many of the next steps write the next rows, and read the same entity.
    pub followers: u16,
    /// For the caller's own use.
    pub turn: u16,
}

/// Fewer followers than this are taken one by one, since the end of a short loop is often mispredicted.
const LONG_RUN: usize = 4;

impl<D: QueryData> Lease<'_, D> {
    /// Panics on a step to whose rows the lease has no right, or that reads a row which it writes.
    #[inline(never)]
    pub fn descend(
        &mut self,
        blocks: &[Vec<CascadeStep>],
        visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let (scope, records) = (self.scope, self.records);
        let (slots, tables): (_, &[Table]) = (scope.structure.slots().all(), scope.structure.tables());
        if self.checks_rows() {
            check_bounds(scope.structure, scope.matched, blocks);
        }
        assert!(scope.matched.terms().len() == D::COLUMNS);
        let open = move |table: TableId| {
            assert!(!records[table.index().saturating_mul(D::COLUMNS + 1)].0.is_null());
            // SAFETY: its record says that the table matches, so it is one of the structure's.
            unsafe { (scope.open::<D>(records, table), tables.get_unchecked(table.index()).len()) }
        };
        // SAFETY: the lease has the right to the rows within its bounds, and is borrowed mutably.
        unsafe {
            let [only] = scope.matched.spans[..] else { return take_steps::<D>(blocks, slots, open, visit) };
            // With one table, its columns stay in registers.
            let opened = open(only.table);
            let open = move |table| {
                assert!(table == only.table);
                opened
            };
            take_steps::<D>(blocks, slots, open, visit);
        }
    }
}

/// # Safety
/// `open` gives the columns and the length of a matching table, and panics on any other. The caller has the sole right
/// to those rows of them that the steps name. The slots are those of the same structure.
#[inline(always)]
unsafe fn take_steps<'w, D: QueryData>(
    blocks: &[Vec<CascadeStep>],
    slots: &[Slot],
    open: impl Fn(TableId) -> (D::Fetch<'w>, usize),
    mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
) {
    for block in blocks {
        let mut steps = block.iter();
        while let Some(&CascadeStep { written, above, followers, .. }) = steps.next() {
            let ((own, len), row) = (open(written.table), written.row.index());
            assert!(row < len);
            let read = slots.get(above.index()).map(|slot| slot.at);
            let above = read.map(|read| (open(read.table).0, read.row.index()));
            // SAFETY: the rows exist, the one that is read differs from those that are written, and no item outlives
            // its call.
            unsafe {
                if usize::from(followers) < LONG_RUN {
                    // The rows first, since a branch on whether the tables are the same would be a guess.
                    if read.is_some_and(|read| read.row == written.row) {
                        std::hint::cold_path();
                        check_apart(read, written, 0);
                    }
                    visit(D::item(own, row), above.map(|(other, read)| D::shared(other, read)));
                    continue;
                }
                assert!(usize::from(followers) < len - row);
                check_apart(read, written, followers);
                for row in row..row + 1 + usize::from(followers) {
                    visit(D::item(own, row), above.map(|(other, read)| D::shared(other, read)));
                }
            }
            steps.nth(usize::from(followers) - 1);
        }
    }
}

/// Panics if the row that is read is the written one or among its followers.
#[inline(always)]
fn check_apart(read: Option<Location>, written: Location, followers: u16) {
    let number = |at: Location| (at.table.index() as u64) << 32 | at.row.index() as u64;
    assert!(read.is_none_or(|read| number(read).wrapping_sub(number(written)) > u64::from(followers)));
}

/// Panics unless every entity that the steps may touch is within the sparse bounds.
#[inline(never)]
fn check_bounds(structure: &Structure, matched: &MatchedTables, blocks: &[Vec<CascadeStep>]) {
    for &(info, is_held) in &matched.sparse_bounds {
        let set = structure.sparse_set(info.index);
        let is_within = |entity| set.and_then(|set| set.row(entity)).is_some() == is_held;
        for block in blocks {
            let mut steps = &block[..];
            while let [step, rest @ ..] = steps {
                let followers =
                    Some(usize::from(step.followers)).filter(|&count| count >= LONG_RUN).unwrap_or(0);
                let written = &structure.table(step.written.table).entities()[step.written.row.index()..];
                assert!(written[..=followers].iter().copied().chain(step.above.some()).all(is_within));
                steps = &rest[followers..];
            }
        }
    }
}
