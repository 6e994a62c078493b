//! The rules of blackjack, as plain functions. The game's systems and the simulator both call them.

mod card;
mod chips;
mod hand;
mod play;
mod shoe;
#[cfg(test)]
mod tests;

pub use card::{Card, Rank, Suit, parse_cards};
pub use chips::Chips;
pub use hand::Hand;
pub use play::{Action, Actions, Outcome, Phase, Spot};
pub use shoe::{Shoe, Shuffler};

use serde::{Deserialize, Serialize};
use sinew::Resource;

/// The most decks that a shoe holds.
pub const MAX_DECKS: u8 = 8;
/// The most hands that splitting can make.
pub const MAX_HANDS: usize = 4;

/// What the player may answer when the dealer shows an ace. Insurance costs half the stake.
pub fn insurance_choices(stake: Chips, bankroll: Chips) -> Actions {
    Actions::NONE.with(Action::Decline, true).with(Action::Insure, stake.half() <= bankroll)
}

/// What insurance pays under a natural: 2:1, and its cost back.
pub fn insurance_payout(cost: Chips) -> Chips {
    cost.fraction(3, 1)
}

/// What differs from one table to another.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    pub decks: u8,
    pub hit_soft_17: bool,
    pub double_after_split: bool,
    pub surrender: bool,
    pub resplit_aces: bool,
    pub six_to_five: bool,
}

impl Rules {
    pub const DEFAULT: Self = Self {
        decks: 6,
        hit_soft_17: false,
        double_after_split: false,
        surrender: false,
        resplit_aces: false,
        six_to_five: false,
    };

    /// What the player may do with `hand`, which is one of `hands`. It is nothing if the hand stands by itself.
    #[inline(always)]
    pub fn choices(&self, hand: &Hand, hands: usize, stake: Chips, bankroll: Chips) -> Actions {
        if hand.total() >= 21 {
            return Actions::NONE;
        }
        let was_split = hands > 1;
        let two_cards = hand.cards().len() == 2;
        let can_match = two_cards & (stake <= bankroll);
        let can_split =
            can_match & (hands < MAX_HANDS) & (hand.cards()[0].value() == hand.cards()[1].value());
        if was_split && hand.cards()[0].is_ace() {
            let resplit = can_split & self.resplit_aces;
            return Actions::NONE.with(Action::Split, resplit).with(Action::Stand, resplit);
        }
        Actions::NONE
            .with(Action::Hit, true)
            .with(Action::Stand, true)
            .with(Action::Double, can_match & (!was_split | self.double_after_split))
            .with(Action::Split, can_split)
            .with(Action::Surrender, two_cards & !was_split & self.surrender)
    }

    /// What goes back to the player, stake included.
    #[inline]
    pub fn payout(&self, outcome: Outcome, stake: Chips) -> Chips {
        // In the order of `Outcome`. A simulation would mispredict a `match`.
        static TENTHS_OF_STAKE: [i64; 6] = [0, 10, 20, 25, 0, 5];
        let is_cut = self.six_to_five & (outcome == Outcome::Blackjack);
        stake.fraction(if is_cut { 22 } else { TENTHS_OF_STAKE[outcome as usize] }, 10)
    }

    pub fn dealer_hits(&self, hand: &Hand) -> bool {
        hand.total() < 17 + u8::from(self.hit_soft_17 & hand.is_soft())
    }

    /// The rules in words, one phrase each.
    pub fn phrases(&self) -> Vec<String> {
        let mut phrases = vec![
            format!("{} deck{}", self.decks, if self.decks == 1 { "" } else { "s" }),
            format!("blackjack pays {}", if self.six_to_five { "6:5" } else { "3:2" }),
            format!("dealer {} soft 17", if self.hit_soft_17 { "hits" } else { "stands on" }),
        ];
        let extras = [
            (self.double_after_split, "double after split"),
            (self.surrender, "surrender"),
            (self.resplit_aces, "resplit aces"),
        ];
        phrases.extend(extras.into_iter().filter(|(on, _)| *on).map(|(_, phrase)| phrase.to_owned()));
        phrases
    }
}
