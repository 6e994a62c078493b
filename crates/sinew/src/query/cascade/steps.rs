//! The steps of a cascade, in blocks that are short enough to edit.

use crate::raw::{CascadeStep, EntityIndex, Location};

/// How many seats' turns a block holds.
const BLOCK: usize = 128;

#[derive(Default)]
pub(super) struct Steps(Vec<Vec<CascadeStep>>);

/// A step that is taken in this seat's turn.
#[inline]
pub(super) fn step(turn: u32, written: Location, above: EntityIndex) -> CascadeStep {
    CascadeStep { written, above, followers: 0, turn: (turn as usize % BLOCK) as u16 }
}

/// Counts the followers of the steps before `end`. Those before `start` had the right counts for the steps that were
/// after them.
fn count_followers(steps: &mut [CascadeStep], start: usize, end: usize) {
    let mut next = steps.get(end).copied();
    for (at, step) in steps[..end].iter_mut().enumerate().rev() {
        let followers = next.map_or(0, |next| {
            let follows = (next.above == step.above)
                & (next.written.table == step.written.table)
                & (next.written.row.index() == step.written.row.index() + 1);
            next.followers.saturating_add(1) * u16::from(follows)
        });
        if at < start && followers == step.followers {
            return;
        }
        step.followers = followers;
        next = Some(*step);
    }
}

impl Steps {
    #[inline]
    pub fn blocks(&self) -> &[Vec<CascadeStep>] {
        &self.0
    }

    /// Starts afresh, and has `add` push the steps of each seat's turn.
    #[inline]
    pub fn fill(&mut self, seats: usize, mut add: impl FnMut(u32, &mut Vec<CascadeStep>)) {
        self.0.resize_with(seats.div_ceil(BLOCK), Vec::new);
        for (block, first) in self.0.iter_mut().zip((0..seats).step_by(BLOCK)) {
            let turns = first..seats.min(first + BLOCK);
            block.clear();
            block.reserve(turns.len());
            turns.for_each(|turn| add(turn as u32, block));
            block.shrink_to(2 * block.len().max(BLOCK));
            let end = block.len();
            count_followers(block, 0, end);
        }
    }

    /// Replaces the steps of one seat's turn.
    pub fn replace(&mut self, turn: u32, new: &[CascadeStep]) {
        let (block, turn) = (&mut self.0[turn as usize / BLOCK], turn as usize % BLOCK);
        // Most turns have one step, so a search from a guess misses the cache less than a binary one.
        let guess = turn * block.len() / BLOCK;
        let is_earlier = |step: &&CascadeStep| usize::from(step.turn) < turn;
        let start = guess + block[guess..].iter().take_while(is_earlier).count()
            - block[..guess].iter().rev().take_while(|step| !is_earlier(step)).count();
        let old = block[start..].iter().take_while(|step| usize::from(step.turn) == turn).count();
        match (old, new) {
            (0, []) => return,
            (1, &[only]) => block[start] = only,
            _ => _ = block.splice(start..start + old, new.iter().copied()),
        }
        count_followers(block, start, start + new.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;
    use crate::raw::Row;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    #[derive(Component)]
    struct Depth(u32);
    #[derive(Component)]
    struct Marked;

    #[test]
    fn a_step_that_would_alias_or_leave_the_querys_rows_panics_before_it_is_taken() {
        for has_second_table in [false, true] {
            let mut world = World::new();
            let crowd = world.spawn_batch((0..8).map(Depth));
            let (stranger, dead) = (world.spawn(Marked), world.spawn(Marked));
            if has_second_table {
                world.spawn((Depth(0), Marked));
            }
            world.despawn(dead).unwrap();
            let [first, elsewhere] =
                [crowd[0], stranger].map(|entity| world.storage.slots().location(entity.slot()));
            let row = |row| Location { row: Row::new(row), ..first };
            let mut visits = |written, above: Entity, followers| {
                let blocks = [vec![CascadeStep { followers, ..step(0, written, above.slot()) }]];
                let (mut query, mut visits) = (world.query_mut::<&mut Depth>(), 0);
                let outcome =
                    catch_unwind(AssertUnwindSafe(|| query.lease.descend(&blocks, |_, _| visits += 1)));
                (outcome.is_ok(), visits)
            };
            assert_eq!([visits(row(1), crowd[0], 0), visits(row(1), crowd[0], 6)], [(true, 1), (true, 7)]);
            for (written, above, followers) in [
                (row(1), crowd[1], 0),
                (row(1), crowd[6], 5),
                (row(1), crowd[0], 7),
                (row(8), crowd[0], 0),
                (elsewhere, crowd[0], 0),
                (row(1), stranger, 0),
                (row(1), dead, 0),
            ] {
                assert_eq!(visits(written, above, followers), (false, 0));
            }
        }
    }
}
