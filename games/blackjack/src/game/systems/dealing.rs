//! The opening of a round: the stake, four cards, insurance and the dealer's peek.

use sinew::prelude::*;

use super::cashier::Cashier;
use crate::career::{Decision, Insurance};
use crate::game::cards;
use crate::game::components::*;
use crate::game::hands::Hands;
use crate::rules::{Action, Chips, insurance_choices};

pub fn deal_cards(
    bet: Query<&Bet>,
    places: Res<Places>,
    mut round: ResMut<Round>,
    mut cashier: Cashier,
    mut commands: Commands,
) -> Result<(), Error> {
    round.bet = bet.single()?.0;
    cashier.stake(0, round.bet)?;
    // The hand has no id until the commands are applied, but later commands can already name it.
    let hand = commands.spawn(Stake(round.bet)).relate(ChildOf, places.player).id();
    for _ in 0..2 {
        commands.with_entity(hand, cards::deal);
        commands.with_entity(places.dealers_hand, cards::deal);
    }
    Ok(())
}

pub fn offer_insurance(
    staked: Query<(Entity, &Stake)>,
    bankroll: Query<&Bankroll>,
    hands: Hands,
    places: Res<Places>,
    mut state: ResMut<State>,
    mut commands: Commands,
) -> Result<(), Error> {
    if hands.score(places.dealers_hand).cards().first().is_some_and(|up_card| up_card.is_ace()) {
        let (hand, stake) = staked.single()?;
        let legal = insurance_choices(stake.0, bankroll.single()?.0);
        commands.insert(hand, Decision { legal, advice: Action::Decline });
        *state = State::Insurance;
    } else {
        *state = State::Peeking;
    }
    Ok(())
}

pub fn insure(
    mut insurance: Query<&mut Insurance>,
    round: Res<Round>,
    mut cashier: Cashier,
    mut state: ResMut<State>,
) -> Result<(), Error> {
    let cost = round.bet.half();
    insurance.single_mut()?.cost = cost;
    *state = State::Peeking;
    cashier.insure(cost)
}

pub fn decline(mut state: ResMut<State>) {
    *state = State::Peeking;
}

/// Only a ten or an ace can hide a natural, so looking under every card comes to the same.
pub fn peek(
    insurance: Query<&Insurance>,
    hands: Hands,
    places: Res<Places>,
    mut cashier: Cashier,
    mut state: ResMut<State>,
    mut commands: Commands,
) -> Result<(), Error> {
    if hands.score(places.dealers_hand).is_two_card_21() {
        hands.at(places.player).into_iter().for_each(|hand| commands.insert(hand, Finished));
    } else if insurance.single()?.cost > Chips::ZERO {
        cashier.settle_insurance(Chips::ZERO)?;
    }
    *state = State::Playing;
    Ok(())
}
