//! The steps of a cascade, by the turn in which they are taken.

use crate::raw::{CascadeStep, CascadeSteps};

/// How many seats' turns a block holds.
const BLOCK: usize = 128;

#[derive(Default)]
pub(super) struct Steps {
    pub blocks: CascadeSteps,
    /// For each turn, where its steps end in its block.
    ends: Vec<u32>,
    added: Vec<CascadeStep>,
}

impl Steps {
    /// Starts afresh, and has `add` push the steps of each seat's turn.
    #[inline]
    pub fn fill(&mut self, seats: usize, mut add: impl FnMut(u32, &mut Vec<CascadeStep>)) {
        self.blocks.clear(seats.div_ceil(BLOCK));
        self.ends.resize(seats, 0);
        for (block, ends) in self.ends.chunks_mut(BLOCK).enumerate() {
            self.added.clear();
            for (end, turn) in ends.iter_mut().zip((block * BLOCK) as u32..) {
                add(turn, &mut self.added);
                *end = self.added.len() as u32;
            }
            self.blocks.replace(block, 0..0, &self.added);
        }
    }

    /// Replaces the steps of one seat's turn with those that `add` pushes.
    #[inline]
    pub fn replace(&mut self, turn: u32, add: impl FnOnce(&mut Vec<CascadeStep>)) {
        self.added.clear();
        add(&mut self.added);
        let (block, turn) = (turn as usize / BLOCK, turn as usize % BLOCK);
        let ends = self.ends.chunks_mut(BLOCK).nth(block).expect("a seat");
        let old = turn.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[turn] as usize;
        let growth = self.added.len().wrapping_sub(old.len()) as u32;
        if growth != 0 {
            ends[turn..].iter_mut().for_each(|end| *end = end.wrapping_add(growth));
        } else if old.is_empty() {
            return;
        }
        self.blocks.replace(block, old, &self.added);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;
    use crate::raw::{Location, Row};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    #[derive(Component)]
    struct Depth(u32);
    #[derive(Component)]
    struct Marked;

    #[test]
    fn a_step_that_would_alias_or_leave_the_querys_rows_is_not_taken() {
        for has_second_table in [false, true] {
            let mut world = World::new();
            let crowd = world.spawn_batch((0..40).map(Depth));
            let stranger = world.spawn(Marked);
            if has_second_table {
                world.spawn((Depth(0), Marked));
            }
            let [first, elsewhere] =
                [crowd[0], stranger].map(|entity| world.storage.slots().location(entity.slot()));
            let row = |row| Location { row: Row::new(row), ..first };
            // Whether it ended well, how many rows it wrote, and how many it read.
            let mut visits = |written: Location, count, read| {
                let rows = (written.row.index()..).take(count).map(Row::new);
                let run: Vec<_> =
                    rows.map(|row| CascadeStep { written: Location { row, ..written }, read }).collect();
                let (mut query, mut writes, mut reads) = (world.query_mut::<&mut Depth>(), 0, 0);
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    let mut steps = CascadeSteps::default();
                    steps.clear(1);
                    steps.replace(0, 0..0, &run);
                    // This loop finds no runs, and the next does.
                    _ = catch_unwind(AssertUnwindSafe(|| {
                        query.lease.descend(&mut steps, &query.selector.matcher, true, |_, _| {})
                    }));
                    query.lease.descend(&mut steps, &query.selector.matcher, true, |_, above| {
                        (writes, reads) = (writes + 1, reads + usize::from(above.is_some()));
                    });
                }));
                (outcome.is_ok(), writes, reads)
            };
            for count in [1, 39] {
                assert_eq!(visits(row(1), count, row(0)), (true, count, count));
                assert_eq!(visits(row(1), count, row(40)), (true, count, 0));
                assert_eq!(visits(row(1), count, elsewhere), (true, count, 0));
                assert_eq!(visits(row(1), count, row(count)), (false, 0, 0));
                assert_eq!(visits(row(41 - count), count, row(0)), (false, 0, 0));
                assert_eq!(visits(elsewhere, count, row(0)), (false, 0, 0));
            }
        }
    }
}
