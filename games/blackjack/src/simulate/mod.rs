//! Plays basic strategy for many rounds, to measure the house edge.

mod table;

pub use table::Table;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, thread};

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::rules::{Chips, Rules, Shoe};
use crate::strategy::Strategy;

/// Rounds are played in batches, each with its own shoe and seed, and the sums are integers. So it makes
/// no difference which thread plays which batch. One batch is thousands of shoes, so that cutting its
/// last one short does not show in the result.
const BATCH: u64 = 250_000;
const BET: Chips = Chips::whole(1);
/// Enough to split and double as often as the rules allow.
const PURSE: Chips = Chips::whole(100);

/// Sums over the rounds played, with money in tenths of the bet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub rounds: u64,
    naturals: u64,
    won: i64,
    won_squared: u64,
}

impl Tally {
    /// The player's mean loss, as a share of the first bet.
    pub fn house_edge_percent(&self) -> f64 {
        -self.won as f64 / self.rounds as f64 * 100.0 / BET.tenths() as f64
    }

    pub fn standard_error_percent(&self) -> f64 {
        let rounds = self.rounds as f64;
        let squared_deviations = self.won_squared as f64 - (self.won as f64).powi(2) / rounds;
        let variance = squared_deviations.max(0.0) / (rounds - 1.0).max(1.0);
        (variance / rounds).sqrt() * 100.0 / BET.tenths() as f64
    }

    pub fn natural_percent(&self) -> f64 {
        self.naturals as f64 / self.rounds as f64 * 100.0
    }

    fn plus(self, other: Self) -> Self {
        Self {
            rounds: self.rounds + other.rounds,
            naturals: self.naturals + other.naturals,
            won: self.won + other.won,
            won_squared: self.won_squared + other.won_squared,
        }
    }
}

/// Plays `rounds` rounds, telling `progress` the size of each batch as it ends.
pub fn simulate(
    rules: Rules,
    rounds: u64,
    seed: u64,
    threads: NonZeroUsize,
    progress: impl Fn(u64) + Sync,
) -> io::Result<Tally> {
    let strategy = Strategy::new(&rules);
    // Scrambled, so that neighbouring seeds share no batch.
    let first_seed = SplitMix64::seed_from_u64(seed).next_u64();
    let (batches, next_batch) = (rounds.div_ceil(BATCH), AtomicU64::new(0));
    let work = || {
        std::iter::repeat_with(|| next_batch.fetch_add(1, Ordering::Relaxed))
            .take_while(|&batch| batch < batches)
            .map(|batch| {
                let shoe = Shoe::new(rules.decks, first_seed.wrapping_add(batch));
                play_batch(Table::new(rules, shoe, PURSE), &strategy, BATCH.min(rounds - batch * BATCH))
            })
            .inspect(|tally| progress(tally.rounds))
            .fold(Tally::default(), Tally::plus)
    };
    thread::scope(|scope| {
        let helpers = (1..batches.min(threads.get() as u64))
            .map(|_| thread::Builder::new().spawn_scoped(scope, work))
            .collect::<io::Result<Vec<_>>>()
            .inspect_err(|_| next_batch.store(batches, Ordering::Relaxed))?;
        let own = work();
        Ok(helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Tally::plus))
    })
}

fn play_batch(mut table: Table, strategy: &Strategy, rounds: u64) -> Tally {
    let mut tally = Tally { rounds, ..Tally::default() };
    for _ in 0..rounds {
        table.bankroll = PURSE;
        table.deal(BET);
        tally.naturals += u64::from(table.spots[0].hand.is_two_card_21());
        while let Some(action) = table.advice(strategy) {
            table.act(action);
        }
        let won = (table.bankroll - PURSE).tenths();
        tally.won += won;
        tally.won_squared += (won * won) as u64;
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_of_a_known_tally() {
        // A natural, two losses and a push: +1.5, -1, -1 and 0 bets.
        let tally = Tally { rounds: 4, naturals: 1, won: -5, won_squared: 425 };
        assert_eq!((tally.house_edge_percent(), tally.natural_percent()), (12.5, 25.0));
        assert!((tally.standard_error_percent() - 59.072).abs() < 0.001);
    }

    #[test]
    fn six_to_five_costs_three_tenths_of_each_paid_natural() {
        let run = |rules| simulate(rules, 20_000, 3, NonZeroUsize::MIN, |_| ()).unwrap();
        let (fair, mean) = (run(Rules::DEFAULT), run(Rules { six_to_five: true, ..Rules::DEFAULT }));
        let cost = fair.won - mean.won;
        assert_eq!((cost % 3, fair.naturals), (0, mean.naturals));
        // About one natural in 22 is pushed by the dealer's.
        assert!((0.92..0.98).contains(&(cost as f64 / 3.0 / fair.naturals as f64)));
    }
}
