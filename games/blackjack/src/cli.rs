//! The command line.

use std::num::NonZeroUsize;

use clap::{Args, Parser, Subcommand, value_parser};
use sinew_inspect::InspectArgs;
use sinew_term::PlayArgs;

use crate::rules::{MAX_DECKS, Rules};

/// A day's work for one core, and well within what the simulator's sums can hold.
const MAX_ROUNDS: u64 = 1_000_000_000_000;

/// Blackjack in the terminal: a career of three casinos, a practice table and an odds simulator.
#[derive(Debug, Parser)]
#[command(name = "sinew-blackjack", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub play: PlayArgs,
    #[command(flatten)]
    pub web: InspectArgs,
    #[command(flatten, next_help_heading = "Practice table (1,000 chips, never saved)")]
    pub rules: RuleArgs,
    /// Move these cards to the top of the shoe, as in 'AS 10H KD 7C'
    #[arg(long, value_name = "CARDS")]
    pub shoe: Option<String>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Play basic strategy for many rounds and measure the house edge
    Simulate(SimulateArgs),
}

#[derive(Debug, Args)]
pub struct SimulateArgs {
    /// How many rounds to play
    #[arg(long, value_name = "N", value_parser = parse_rounds)]
    pub rounds: u64,
    /// The same seed gives the same result, on any number of threads
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Rules")]
    pub rules: RuleArgs,
}

impl SimulateArgs {
    pub fn threads(&self) -> NonZeroUsize {
        let asked = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        asked.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct RuleArgs {
    /// Decks in the shoe, 1 to 8 [default: 6]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u8).range(1..=i64::from(MAX_DECKS)))]
    decks: Option<u8>,
    /// The dealer hits soft 17
    #[arg(long)]
    h17: bool,
    /// Allow a double after a split, aces aside
    #[arg(long)]
    das: bool,
    /// Allow surrender, after the dealer's peek
    #[arg(long)]
    surrender: bool,
    /// Allow split aces to be split again
    #[arg(long)]
    resplit_aces: bool,
    /// A natural pays 6:5 instead of 3:2
    #[arg(long)]
    six_to_five: bool,
}

impl RuleArgs {
    pub fn any_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn rules(&self) -> Rules {
        Rules {
            decks: self.decks.unwrap_or(Rules::DEFAULT.decks),
            hit_soft_17: self.h17,
            double_after_split: self.das,
            surrender: self.surrender,
            resplit_aces: self.resplit_aces,
            six_to_five: self.six_to_five,
        }
    }
}

/// Nine zeros are hard to count, so digits may be grouped.
fn parse_rounds(text: &str) -> Result<u64, String> {
    let rounds = text.replace(['_', ','], "").parse().ok().filter(|rounds| (1..=MAX_ROUNDS).contains(rounds));
    rounds.ok_or_else(|| format!("expected a whole number from 1 to {MAX_ROUNDS}"))
}
