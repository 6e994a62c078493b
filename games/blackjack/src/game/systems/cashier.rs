//! Chips pass between the bankroll and the table only here, so each payment is also announced.

use sinew::SystemParam;
use sinew::prelude::*;

use crate::game::components::{Bankroll, Settled};
use crate::game::events::TableEvent;
use crate::rules::{Chips, Outcome, Rules};

#[derive(SystemParam)]
pub struct Cashier<'a> {
    bankroll: Query<'a, &'static mut Bankroll>,
    rules: Res<'a, Rules>,
    pub events: EventWriter<'a, TableEvent>,
}

impl Cashier<'_> {
    /// Takes `amount` for the hand at this place.
    pub fn stake(&mut self, place: usize, amount: Chips) -> Result<(), Error> {
        self.bankroll.single_mut()?.0 -= amount;
        self.events.send(TableEvent::Staked { hand: place, amount });
        Ok(())
    }

    /// Pays the hand at this place, and gives the component that records it.
    pub fn settle(&mut self, place: usize, stake: Chips, outcome: Outcome) -> Result<Settled, Error> {
        let payout = self.rules.payout(outcome, stake);
        self.bankroll.single_mut()?.0 += payout;
        self.events.send(TableEvent::Settled { hand: place, outcome, payout });
        Ok(Settled { outcome, payout })
    }

    pub fn insure(&mut self, amount: Chips) -> Result<(), Error> {
        self.bankroll.single_mut()?.0 -= amount;
        self.events.send(TableEvent::Insured { amount });
        Ok(())
    }

    pub fn settle_insurance(&mut self, payout: Chips) -> Result<(), Error> {
        self.bankroll.single_mut()?.0 += payout;
        self.events.send(TableEvent::InsuranceSettled { payout });
        Ok(())
    }
}
