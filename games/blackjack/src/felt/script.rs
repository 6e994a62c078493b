//! What the felt has to act out, and how it learns of that from the game's world.

use sinew::prelude::*;

use crate::career::Career;
use crate::game::{Holder, TableCleared, TableEvent};
use crate::rules::{Chips, Phase, Rules};

/// The round as the game played it, and how much of that the player has been shown.
#[derive(Resource, Clone, Debug)]
pub struct RoundScript {
    pub events: Vec<TableEvent>,
    pub shown: usize,
    /// What the events shown have won or cost, so that the bankroll does not give away the rest.
    pub net: Chips,
    pub ending: Ending,
}

/// How things stand once all has been shown.
#[derive(Clone, Debug)]
pub struct Ending {
    pub rules: Rules,
    pub active_hand: Option<usize>,
    pub offers_insurance: bool,
    pub undealt: usize,
    pub discards: usize,
    pub bankroll_before_round: Chips,
}

impl RoundScript {
    pub fn new(career: &Career, events: Vec<TableEvent>) -> Self {
        Self { events, shown: 0, net: Chips::ZERO, ending: Ending::of(career) }
    }

    pub fn pending(&self) -> &[TableEvent] {
        &self.events[self.shown..]
    }
}

impl Ending {
    pub fn of(career: &Career) -> Self {
        Self {
            rules: career.rules,
            active_hand: career.active_hand(),
            offers_insurance: career.phase == Phase::Insurance,
            undealt: career.shoe.undealt().len(),
            discards: career.shoe.discards().len(),
            bankroll_before_round: career.bankroll_before_round(),
        }
    }
}

/// What the game has announced since the felt last listened.
#[derive(Default)]
pub struct News {
    pub table_was_cleared: bool,
    pub events: Vec<TableEvent>,
}

/// It runs on the game's world. A local schedule cannot change that, so the career is the same whether or not
/// anyone watches.
pub fn listener() -> Schedule {
    let mut schedule = Schedule::local("felt");
    schedule.add(listen);
    schedule
}

fn listen(
    mut cleared: EventReader<TableCleared>,
    mut events: EventReader<TableEvent>,
    mut news: CtxMut<News>,
) {
    news.table_was_cleared = cleared.read().count() > 0;
    news.events.extend(events.read());
}

/// Events that lay out the table as it stands, for a round that the felt did not see played.
pub fn recap(career: &Career) -> Vec<TableEvent> {
    let mut events = Vec::new();
    for (hand, spot) in career.spots.iter().enumerate() {
        let dealt = |&card| TableEvent::Dealt { to: Holder::Player(hand), card, face_up: true };
        events.push(TableEvent::Staked { hand, amount: spot.stake });
        events.extend(spot.hand.cards().iter().map(dealt));
    }
    for (place, &card) in career.dealer.cards().iter().enumerate() {
        let is_hidden = place == 1 && career.in_round();
        events.push(TableEvent::Dealt { to: Holder::Dealer, card, face_up: !is_hidden });
    }
    if career.insurance.cost > Chips::ZERO {
        events.push(TableEvent::Insured { amount: career.insurance.cost });
        events.push(TableEvent::InsuranceSettled { payout: career.insurance.payout });
    }
    for (hand, spot) in career.spots.iter().enumerate() {
        events.extend(spot.outcome.map(|outcome| TableEvent::Settled { hand, outcome, payout: spot.payout }));
    }
    events
}
