//! A round with no entities in it, for playing millions a second. The game plays the same round with
//! systems, and a test holds the two to the same payouts.

use arrayvec::ArrayVec;

use crate::rules::{
    Action, Actions, Chips, Hand, MAX_HANDS, Outcome, Rules, Shoe, Spot, insurance_choices, insurance_payout,
};
use crate::strategy::Strategy;

/// One player against the dealer. Each call runs on to the player's next decision.
pub struct Table {
    /// The player's chips, less what is staked.
    pub bankroll: Chips,
    pub shoe: Shoe,
    pub dealer: Hand,
    pub spots: ArrayVec<Spot, MAX_HANDS>,
    /// What the player may do. It is nothing between rounds.
    pub legal: Actions,
    rules: Rules,
    active: usize,
}

impl Table {
    pub fn new(rules: Rules, shoe: Shoe, bankroll: Chips) -> Self {
        let (dealer, spots) = (Hand::default(), ArrayVec::new());
        Self { bankroll, shoe, dealer, spots, legal: Actions::NONE, rules, active: 0 }
    }

    /// The play for the hand that is waiting. `None` between rounds.
    #[inline]
    pub fn advice(&self, strategy: &Strategy) -> Option<Action> {
        if self.legal == Actions::NONE {
            return None;
        }
        strategy.advise(&self.spots[self.active].hand, self.dealer.cards()[0], self.legal)
    }

    /// Starts a round, with a whole number of chips that the player has.
    #[inline]
    pub fn deal(&mut self, bet: Chips) {
        self.shoe.start_round();
        self.dealer = Hand::default();
        self.spots.clear();
        self.spots.push(Spot::default());
        self.active = 0;
        self.stake(0, bet);
        for _ in 0..2 {
            self.deal_to_player();
            self.dealer.push(self.shoe.draw());
        }
        if self.dealer.cards()[0].is_ace() {
            self.legal = insurance_choices(bet, self.bankroll);
        } else {
            self.peek();
            self.play_on();
        }
    }

    /// Plays an action. Does nothing and gives `false` if it is not legal.
    #[inline(always)]
    pub fn act(&mut self, action: Action) -> bool {
        if !self.legal.contains(action) {
            return false;
        }
        match action {
            Action::Stand => self.active += 1,
            Action::Hit => self.deal_to_player(),
            Action::Double => {
                self.stake(self.active, self.spots[self.active].stake);
                self.deal_to_player();
                self.active += 1;
            }
            Action::Split => self.split(),
            Action::Surrender => {
                self.settle(0, Outcome::Surrender);
                self.active += 1;
            }
            Action::Insure => {
                let cost = self.spots[0].stake.half();
                self.bankroll -= cost;
                if self.dealer.is_two_card_21() {
                    self.bankroll += insurance_payout(cost);
                }
                self.peek();
            }
            Action::Decline => self.peek(),
        }
        self.play_on();
        true
    }

    #[inline]
    fn peek(&mut self) {
        self.active += usize::from(self.dealer.is_two_card_21());
    }

    /// Moves on to the first hand that needs a decision, or else ends the round.
    #[inline(always)]
    fn play_on(&mut self) {
        while self.active < self.spots.len() {
            if self.spots[self.active].hand.cards().len() == 1 {
                self.deal_to_player();
            }
            let Spot { hand, stake, .. } = &self.spots[self.active];
            self.legal = self.rules.choices(hand, self.spots.len(), *stake, self.bankroll);
            if self.legal != Actions::NONE {
                return;
            }
            self.active += 1;
        }
        self.finish_round();
    }

    fn split(&mut self) {
        let spot = &mut self.spots[self.active];
        let (kept, moved, stake) = (spot.hand.cards()[0], spot.hand.cards()[1], spot.stake);
        spot.hand = Hand::from_iter([kept]);
        self.spots.insert(self.active + 1, Spot { hand: Hand::from_iter([moved]), ..Spot::default() });
        self.stake(self.active + 1, stake);
    }

    #[inline(always)]
    fn finish_round(&mut self) {
        self.legal = Actions::NONE;
        let was_split = self.spots.len() > 1;
        if self.spots.iter().any(|spot| spot.outcome.is_none() & spot.hand.is_live(was_split)) {
            while self.rules.dealer_hits(&self.dealer) {
                self.dealer.push(self.shoe.draw());
            }
        }
        for place in 0..self.spots.len() {
            if let Spot { hand, outcome: None, .. } = &self.spots[place] {
                self.settle(place, hand.against(&self.dealer, was_split));
            }
        }
    }

    #[inline]
    fn settle(&mut self, place: usize, outcome: Outcome) {
        let spot = &mut self.spots[place];
        (spot.outcome, spot.payout) = (Some(outcome), self.rules.payout(outcome, spot.stake));
        self.bankroll += spot.payout;
    }

    #[inline]
    fn stake(&mut self, place: usize, amount: Chips) {
        self.bankroll -= amount;
        self.spots[place].stake += amount;
    }

    #[inline(always)]
    fn deal_to_player(&mut self) {
        self.spots[self.active].hand.push(self.shoe.draw());
    }
}
