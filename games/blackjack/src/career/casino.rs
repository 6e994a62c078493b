//! The places to play, and the bets that they take.

use serde::{Deserialize, Serialize};
use sinew::Resource;

use crate::rules::{Chips, Rules};

#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Casino {
    /// Outside the career: any rules, and never saved.
    Practice,
    Harbour,
    Riviera,
    Crown,
}

/// The bets that left and right step through.
const STEPS: [i64; 22] =
    [5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000];

impl Casino {
    /// In the order that they open.
    pub const CAREER: [Self; 3] = [Self::Harbour, Self::Riviera, Self::Crown];

    pub fn name(self) -> &'static str {
        match self {
            Self::Practice => "Practice table",
            Self::Harbour => "Harbour Lights",
            Self::Riviera => "The Riviera",
            Self::Crown => "The Crown Room",
        }
    }

    pub fn rules(self) -> Rules {
        let base = Rules::DEFAULT;
        match self {
            Self::Practice | Self::Harbour => base,
            Self::Riviera => {
                Rules { decks: 4, hit_soft_17: true, double_after_split: true, surrender: true, ..base }
            }
            Self::Crown => {
                Rules { decks: 2, double_after_split: true, surrender: true, resplit_aces: true, ..base }
            }
        }
    }

    /// The bankroll that opens it, for the rest of the career.
    pub fn opens_at(self) -> Chips {
        Chips::whole(match self {
            Self::Practice | Self::Harbour => 0,
            Self::Riviera => 1_500,
            Self::Crown => 4_000,
        })
    }

    /// The least and the most that a round may start with.
    pub fn limits(self) -> (Chips, Chips) {
        let (least, most) = match self {
            Self::Practice => (5, 1_000),
            Self::Harbour => (5, 200),
            Self::Riviera => (25, 1_000),
            Self::Crown => (100, 5_000),
        };
        (Chips::whole(least), Chips::whole(most))
    }

    /// `bet`, brought within the limits and the player's means.
    pub fn fit(self, bet: Chips, bankroll: Chips) -> Chips {
        let (least, most) = self.limits();
        bet.min(most).min(bankroll.floor()).max(least)
    }

    /// The bets open to `bankroll`, rising. The last is the limit, or all the whole chips that it has.
    pub fn bets(self, bankroll: Chips) -> impl DoubleEndedIterator<Item = Chips> {
        let (least, most) = self.limits();
        let most = most.min(bankroll.floor());
        let steps = STEPS.into_iter().map(Chips::whole).filter(move |&bet| bet < most);
        steps.chain([most]).filter(move |&bet| bet >= least)
    }
}
