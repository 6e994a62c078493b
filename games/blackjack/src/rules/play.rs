//! The words of a round: what the player may do, and how a hand ends.

use serde::{Deserialize, Serialize};

use super::{Chips, Hand};

/// In order of preference: basic strategy takes the first that it wants and that is legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Decline,
    Insure,
    Surrender,
    Split,
    Double,
    Hit,
    Stand,
}

impl Action {
    pub const ALL: [Self; 7] =
        [Self::Decline, Self::Insure, Self::Surrender, Self::Split, Self::Double, Self::Hit, Self::Stand];

    pub fn name(self) -> &'static str {
        ["no insurance", "insure", "surrender", "split", "double", "hit", "stand"][self as usize]
    }
}

/// A set of actions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Action>", into = "Vec<Action>")]
pub struct Actions(u8);

impl Actions {
    pub const NONE: Self = Self(0);

    /// Adds `action` if `condition` holds.
    pub fn with(self, action: Action, condition: bool) -> Self {
        Self(self.0 | u8::from(condition) << action as u8)
    }

    pub fn contains(self, action: Action) -> bool {
        self.0 >> action as u8 & 1 == 1
    }

    /// The most preferred action that is in both sets.
    pub fn first_shared(self, other: Self) -> Option<Action> {
        Action::ALL.get((self.0 & other.0).trailing_zeros() as usize).copied()
    }
}

impl From<Vec<Action>> for Actions {
    fn from(list: Vec<Action>) -> Self {
        list.into_iter().fold(Self::NONE, |set, action| set.with(action, true))
    }
}

impl From<Actions> for Vec<Action> {
    fn from(set: Actions) -> Self {
        Action::ALL.into_iter().filter(|&action| set.contains(action)).collect()
    }
}

/// What the table is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Between rounds. The last round's cards are still on the table.
    Betting,
    Insurance,
    Playing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Lose,
    Push,
    Win,
    Blackjack,
    Bust,
    Surrender,
}

/// One of the player's hands, with its money.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spot {
    pub hand: Hand,
    pub stake: Chips,
    pub outcome: Option<Outcome>,
    /// What went back to the player, stake included.
    pub payout: Chips,
}
