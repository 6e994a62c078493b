//! A player's progress: the table they sit at, their record, and the moves that are open to them.

mod casino;

pub use casino::Casino;

use serde::{Deserialize, Serialize};
use sinew::Component;

use crate::rules::{Action, Actions, Chips, Hand, Phase, Rules, Shoe, Spot};

pub const STARTING_BANKROLL: Chips = Chips::whole(1_000);
pub const FIRST_BET: Chips = Chips::whole(10);

/// Everything that a player can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Bet(Chips),
    Deal,
    Act(Action),
    GoTo(Casino),
    FreshStart,
}

/// A plain copy of what the game's world holds, for the screens to read. It is made afresh after each move.
#[derive(Clone, Debug, PartialEq)]
pub struct Career {
    pub seed: u64,
    pub casino: Casino,
    pub rules: Rules,
    pub record: Record,
    /// The player's chips, less what is staked.
    pub bankroll: Chips,
    /// The next round's bet.
    pub bet: Chips,
    pub shoe: Shoe,
    pub phase: Phase,
    /// In the current or last round. The up-card comes first and the hole card second.
    pub dealer: Hand,
    pub spots: Vec<Spot>,
    pub insurance: Insurance,
    /// The place in `spots` of the hand that is waiting, and what it may do.
    pub decision: Option<(usize, Decision)>,
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Rounds settled.
    pub rounds: u64,
    pub decisions: u64,
    /// Decisions that followed basic strategy.
    pub by_the_book: u64,
    /// The highest bankroll since the last fresh start. It is what opens casinos.
    pub peak: Chips,
    /// The highest bankroll ever.
    pub best: Chips,
    pub fresh_starts: u64,
}

impl Record {
    /// How often the player chose the basic-strategy play, rounded down so that 100 means always.
    pub fn strategy_percent(&self) -> Option<u64> {
        (self.by_the_book * 100).checked_div(self.decisions)
    }
}

/// The player's side bet that the dealer has a natural.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Insurance {
    pub cost: Chips,
    pub payout: Chips,
}

/// On the hand that the table is waiting for. It moves on every turn, so it is sparse.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Decision {
    pub legal: Actions,
    /// What basic strategy would do.
    pub advice: Action,
}

impl Career {
    pub fn in_round(&self) -> bool {
        self.phase != Phase::Betting
    }

    /// Which round is on the table, from 1.
    pub fn round_number(&self) -> u64 {
        self.record.rounds + u64::from(self.in_round())
    }

    /// The bankroll before the current or last round's bet.
    pub fn bankroll_before_round(&self) -> Chips {
        let won_by_hands: Chips = self.spots.iter().map(|spot| spot.payout - spot.stake).sum();
        self.bankroll - won_by_hands - (self.insurance.payout - self.insurance.cost)
    }

    pub fn active_hand(&self) -> Option<usize> {
        self.decision.map(|(place, _)| place)
    }

    pub fn legal(&self) -> Actions {
        self.decision.map_or(Actions::NONE, |(_, decision)| decision.legal)
    }

    pub fn advice(&self) -> Option<Action> {
        self.decision.map(|(_, decision)| decision.advice)
    }

    pub fn is_open(&self, casino: Casino) -> bool {
        self.record.peak >= casino.opens_at()
    }

    /// The casino that the player is working towards.
    pub fn goal(&self) -> Option<Casino> {
        Casino::CAREER.into_iter().find(|&casino| self.casino != Casino::Practice && !self.is_open(casino))
    }

    pub fn can_sit_at(&self, casino: Casino) -> bool {
        !self.in_round()
            && self.casino != Casino::Practice
            && casino != Casino::Practice
            && self.is_open(casino)
            && self.bankroll >= casino.limits().0
    }

    pub fn higher_bet(&self) -> Option<Move> {
        self.casino.bets(self.bankroll).find(|&bet| bet > self.bet).map(Move::Bet)
    }

    pub fn lower_bet(&self) -> Option<Move> {
        self.casino.bets(self.bankroll).rfind(|&bet| bet < self.bet).map(Move::Bet)
    }

    /// What Enter does between rounds: deal, or else go to a table whose minimum the player can meet.
    pub fn next(&self) -> Option<Move> {
        if self.in_round() {
            return None;
        }
        if self.bankroll >= self.casino.limits().0 {
            return Some(Move::Deal);
        }
        let cheaper = Casino::CAREER.into_iter().rfind(|&casino| self.can_sit_at(casino));
        Some(cheaper.map_or(Move::FreshStart, Move::GoTo))
    }

    pub fn allows(&self, chosen: Move) -> bool {
        match chosen {
            Move::Bet(bet) => !self.in_round() && self.casino.bets(self.bankroll).any(|open| open == bet),
            Move::Deal | Move::FreshStart => self.next() == Some(chosen),
            Move::Act(action) => self.legal().contains(action),
            Move::GoTo(casino) => casino != self.casino && self.can_sit_at(casino),
        }
    }
}
