//! The end of a round: the dealer's turn, and the payouts.

use sinew::prelude::*;

use super::cashier::Cashier;
use crate::career::{Casino, Insurance, Record};
use crate::game::cards;
use crate::game::components::*;
use crate::game::events::TableEvent;
use crate::game::hands::Hands;
use crate::rules::{Chips, Rules, insurance_payout};

pub fn turn_hole_card(
    hole_card: Query<Entity, With<FaceDown>>,
    mut events: EventWriter<TableEvent>,
    mut commands: Commands,
) -> Result<(), Error> {
    commands.remove::<FaceDown>(hole_card.single()?);
    events.send(TableEvent::HoleCardShown);
    Ok(())
}

/// The dealer draws nothing unless some hand is still to be beaten.
pub fn draw_to_17(world: &mut World) -> Result<(), Error> {
    let hand = world.resource::<Places>()?.dealers_hand;
    let rules = *world.resource::<Rules>()?;
    if any_hand_is_live(world)? {
        while rules.dealer_hits(&Hands::of(world).score(hand)) {
            cards::deal(world, hand)?;
        }
    }
    world.insert_resource(State::Settling);
    Ok(())
}

fn any_hand_is_live(world: &World) -> Result<bool, Error> {
    let hands = Hands::of(world);
    let players_hands = hands.at(world.resource::<Places>()?.player);
    let was_split = players_hands.len() > 1;
    Ok(players_hands
        .into_iter()
        .any(|hand| !world.has::<Settled>(hand) && hands.score(hand).is_live(was_split)))
}

pub fn pay_insurance(
    mut insurance: Query<&mut Insurance>,
    hands: Hands,
    places: Res<Places>,
    mut cashier: Cashier,
) -> Result<(), Error> {
    let insurance = insurance.single_mut()?;
    if insurance.cost > Chips::ZERO && hands.score(places.dealers_hand).is_two_card_21() {
        insurance.payout = insurance_payout(insurance.cost);
        cashier.settle_insurance(insurance.payout)?;
    }
    Ok(())
}

pub fn pay_hands(
    unsettled: Query<&Stake, Without<Settled>>,
    hands: Hands,
    places: Res<Places>,
    mut cashier: Cashier,
    mut commands: Commands,
) -> Result<(), Error> {
    let (dealer, players_hands) = (hands.score(places.dealers_hand), hands.at(places.player));
    let was_split = players_hands.len() > 1;
    for (place, hand) in players_hands.into_iter().enumerate() {
        if let Some(&Stake(stake)) = unsettled.get(hand) {
            let outcome = hands.score(hand).against(&dealer, was_split);
            commands.insert(hand, cashier.settle(place, stake, outcome)?);
        }
    }
    Ok(())
}

pub fn close_round(
    mut player: Query<(&Bankroll, &mut Bet, &mut Record)>,
    casino: Res<Casino>,
    mut state: ResMut<State>,
) -> Result<(), Error> {
    let (&Bankroll(bankroll), bet, record) = player.single_mut()?;
    record.rounds += 1;
    record.peak = record.peak.max(bankroll);
    record.best = record.best.max(bankroll);
    bet.0 = casino.fit(bet.0, bankroll);
    *state = State::Betting;
    Ok(())
}
