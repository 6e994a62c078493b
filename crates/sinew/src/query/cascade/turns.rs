//! The order of a cascade, as a matter of seats alone.
//!
//! Each match has a *seat*, which is its place in the query's order. Its *turn* is the lowest seat among itself and its
//! descendants. So those who share a turn form one line of descent, which ends at that seat, and the order is turn by
//! turn, each line from the top.
//!
//! When some seats get another above them, the turns are mended in three stages:
//!
//! 1. Those who had their turn through such a seat fall back to their own.
//! 2. Seats *offer* their turns to their ancestors, who take any that is lower.
//! 3. The steps of each turn that anyone left or joined are written again.

use super::seating::Seating;
use super::steps::Steps;
use crate::raw::{CascadeStep, Structure, ones};

/// What is above a seat that nobody has.
pub(super) const VACANT: u32 = u32::MAX;
/// What is above a seat with no matching ancestor.
pub(super) const ROOT: u32 = u32::MAX - 1;

#[derive(Default)]
pub(super) struct Turns {
    /// By seat: that of its nearest matching ancestor.
    pub above: Vec<u32>,
    /// By seat, and meaningless for a vacant one. One more at the end is 0, and stands for nobody's.
    turns: Vec<u32>,
    /// A bit for each turn whose steps are out of date.
    stale: Vec<u64>,
    /// How many more offers may be taken before starting afresh is quicker.
    budget: usize,
}

#[inline]
fn outdate(stale: &mut [u64], turn: u32) {
    stale[turn as usize / 64] |= 1 << (turn % 64);
}

impl Turns {
    /// Works out every turn and step from `above`.
    #[inline(never)]
    pub fn build(&mut self, structure: &Structure, seating: &Seating, steps: &mut Steps) {
        super::count_work(self.above.len());
        self.turns.clear();
        self.turns.resize(self.above.len(), u32::MAX);
        self.turns.push(0);
        self.stale.clear();
        self.stale.resize(self.above.len().div_ceil(64), 0);
        steps.fill(self.above.len(), |turn, steps| self.add_line(structure, seating, turn, steps));
    }

    /// Gives the turn to its seat and that one's ancestors, as far as they have no earlier one, and adds their steps.
    #[inline(always)]
    fn add_line(
        &mut self,
        structure: &Structure,
        seating: &Seating,
        turn: u32,
        steps: &mut Vec<CascadeStep>,
    ) {
        let (mut seat, first) = (turn as usize, steps.len());
        if self.turns[seat] < turn || self.above[seat] == VACANT {
            return;
        }
        let mut written = seating.place(structure, seat).expect("a seat");
        loop {
            self.turns[seat] = turn;
            seat = self.above[seat] as usize;
            let read = seating.place(structure, seat);
            steps.push(CascadeStep { written, read: read.unwrap_or(CascadeStep::NOWHERE) });
            match read {
                Some(read) if self.turns[seat] >= turn => written = read,
                _ => break,
            }
        }
        if steps.len() > first + 1 {
            steps[first..].reverse();
        }
    }

    /// Takes each seat with what is now above it, and lists those that fall back to their own turn.
    pub fn regraft(&mut self, grafts: &[(u32, u32)], fallen: &mut Vec<u32>) {
        self.budget = self.above.len();
        for &(seat, _) in grafts {
            let mut above = self.above[seat as usize];
            if above == VACANT {
                self.turns[seat as usize] = seat;
            }
            let turn = self.turns[seat as usize];
            outdate(&mut self.stale, turn);
            while above < ROOT && self.turns[above as usize] == turn {
                self.turns[above as usize] = above;
                outdate(&mut self.stale, above);
                fallen.push(above);
                above = self.above[above as usize];
            }
        }
        grafts.iter().for_each(|&(seat, above)| self.above[seat as usize] = above);
    }

    /// After `None`, the turns have to be built again.
    #[inline]
    pub fn offer(&mut self, seat: u32) -> Option<()> {
        let (turn, mut above) = (self.turns[seat as usize], self.above[seat as usize]);
        while above < ROOT && self.turns[above as usize] > turn {
            super::count_work(1);
            self.budget = self.budget.checked_sub(1)?;
            outdate(&mut self.stale, std::mem::replace(&mut self.turns[above as usize], turn));
            outdate(&mut self.stale, turn);
            above = self.above[above as usize];
        }
        Some(())
    }

    /// Has every seat make its offer.
    #[inline(never)]
    pub fn offer_all(&mut self) -> Option<()> {
        super::count_work(self.above.len());
        let mut next = 0;
        loop {
            let (turns, nobody) = (&self.turns[..], self.turns.len() - 1);
            let mut rest = self.above[next..].iter().zip(&turns[next..]);
            let Some(skipped) = rest.position(|(&above, &turn)| turns[nobody.min(above as usize)] > turn)
            else {
                return Some(());
            };
            self.offer((next + skipped) as u32)?;
            next += skipped + 1;
        }
    }

    /// Every offer has been made.
    #[inline(never)]
    pub fn rewrite(&mut self, structure: &Structure, seating: &Seating, steps: &mut Steps) {
        for word in 0..self.stale.len() {
            for turn in ones(std::mem::take(&mut self.stale[word])).map(|bit| (word * 64 + bit) as u32) {
                super::count_work(1);
                steps.replace(turn, |steps| self.add_line(structure, seating, turn, steps));
            }
        }
    }
}
