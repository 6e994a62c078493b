//! Writing each row while another, its parent's, is read.
//!
//! The steps come from safe code, which keeps them from loop to loop and mends them. So none is trusted: each is
//! checked as it is taken. No item outlives its call, so a row may even come twice.

use super::data::QueryData;
use super::lease::Lease;
use super::state::MatchedTables;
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
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let (scope, records) = (self.scope, self.records);
        let (slots, tables): (_, &[Table]) = (scope.structure.slots().all(), scope.structure.tables());
        if self.checks_rows() {
            check_bounds(scope.structure, scope.matched, blocks);
        }
        assert!(scope.matched.terms().len() == D::COLUMNS);
        let open = |table: TableId| {
            assert!(!records[table.index().saturating_mul(D::COLUMNS + 1)].0.is_null());
            // SAFETY: the table is one of the structure's, and its record says that it matches.
            unsafe { scope.open::<D>(records, table) }
        };
        for block in blocks {
            let mut steps = block.iter();
            while let Some(&CascadeStep { written, above, followers, .. }) = steps.next() {
                let (own, row) = (open(written.table), written.row.index());
                // SAFETY: a table that matches is one of the structure's.
                let len = unsafe { tables.get_unchecked(written.table.index()) }.len();
                assert!(row < len);
                let read = slots.get(above.index()).map(|slot| slot.at);
                let above = read.map(|read| (open(read.table), read.row.index()));
                // SAFETY: the lease has the right to the rows and is borrowed mutably, the one that is read differs
                // from those that are written, and no item outlives its call.
                unsafe {
                    if usize::from(followers) < LONG_RUN {
                        assert!(read.is_none_or(|read| number(read) != number(written)));
                        visit(D::item(own, row), above.map(|(other, read)| D::shared(other, read)));
                        continue;
                    }
                    let is_apart = |read| number(read).wrapping_sub(number(written)) > u64::from(followers);
                    assert!(usize::from(followers) < len - row && read.is_none_or(is_apart));
                    for row in row..row + 1 + usize::from(followers) {
                        visit(D::item(own, row), above.map(|(other, read)| D::shared(other, read)));
                    }
                }
                steps = steps.as_slice()[usize::from(followers)..].iter();
            }
        }
    }
}

/// Neighbouring rows have neighbouring numbers. Comparing those takes no branch on whether the tables are the same.
#[inline]
fn number(at: Location) -> u64 {
    (at.table.index() as u64) << 32 | at.row.index() as u64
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
