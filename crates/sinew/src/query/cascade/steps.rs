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
        let start = block.partition_point(|step| usize::from(step.turn) < turn);
        let old = block[start..].iter().take_while(|step| usize::from(step.turn) == turn).count();
        match (old, new) {
            (0, []) => return,
            (1, &[only]) => block[start] = only,
            _ => _ = block.splice(start..start + old, new.iter().copied()),
        }
        count_followers(block, start, start + new.len());
    }
}
