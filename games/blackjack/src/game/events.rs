//! What the systems announce, for the felt to act out. The game never reads these, so they are not saved.

use sinew::prelude::*;

use crate::rules::{Card, Chips, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Dealer,
    /// The player's hand at this place, from the left.
    Player(usize),
}

/// The last round's cards have been taken away.
#[derive(Event, Clone, Copy, Debug)]
#[event(transient)]
pub struct TableCleared;

/// Something that a person at the table would see. A `hand` is a place from the left, and a payout includes
/// the stake.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(transient)]
pub enum TableEvent {
    Shuffled,
    Staked {
        hand: usize,
        amount: Chips,
    },
    Dealt {
        to: Holder,
        card: Card,
        face_up: bool,
    },
    Insured {
        amount: Chips,
    },
    InsuranceSettled {
        payout: Chips,
    },
    /// The hand's second card starts a new hand on its right.
    Split {
        hand: usize,
    },
    HoleCardShown,
    Settled {
        hand: usize,
        outcome: Outcome,
        payout: Chips,
    },
}
