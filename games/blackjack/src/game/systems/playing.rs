//! The player's turn: a system for each action, and one that finds the next hand to ask.

use sinew::prelude::*;

use super::cashier::Cashier;
use crate::career::{Decision, Move, Record};
use crate::game::cards;
use crate::game::components::*;
use crate::game::events::TableEvent;
use crate::game::hands::Hands;
use crate::rules::{Outcome, Rules};
use crate::strategy::Strategy;

/// The one hand that the table is waiting for.
type Deciding<'a> = Query<'a, (Entity, &'static mut Stake), With<Decision>>;

pub fn note_decision(
    chosen: Ctx<Move>,
    decision: Query<&Decision>,
    mut record: Query<&mut Record>,
    mut round: ResMut<Round>,
) -> Result<(), Error> {
    if let Move::Act(action) = *chosen {
        let record = record.single_mut()?;
        record.decisions += 1;
        record.by_the_book += u64::from(action == decision.single()?.advice);
        round.actions.push(action);
    }
    Ok(())
}

pub fn hit(deciding: Deciding, mut commands: Commands) -> Result<(), Error> {
    let (hand, _) = deciding.single()?;
    commands.with_entity(hand, cards::deal);
    Ok(())
}

pub fn stand(deciding: Deciding, mut commands: Commands) -> Result<(), Error> {
    let (hand, _) = deciding.single()?;
    commands.insert(hand, Finished);
    Ok(())
}

pub fn double(
    deciding: Deciding,
    hands: Hands,
    mut cashier: Cashier,
    mut commands: Commands,
) -> Result<(), Error> {
    let (hand, Stake(stake)) = deciding.into_single()?;
    cashier.stake(hands.place_of(hand), *stake)?;
    *stake = *stake + *stake;
    commands.with_entity(hand, cards::deal);
    commands.insert(hand, Finished);
    Ok(())
}

/// The hand's second card starts a new hand on its right.
pub fn split(
    deciding: Deciding,
    hands: Hands,
    family: Relations<ChildOf>,
    places: Res<Places>,
    mut cashier: Cashier,
    mut commands: Commands,
) -> Result<(), Error> {
    let (hand, &stake) = deciding.single()?;
    let place = hands.place_of(hand);
    let new_hand = commands.spawn(stake).relate(ChildOf, places.player).id();
    commands.reorder::<ChildOf>(new_hand, places.player, place + 1);
    if let Some(second_card) = family.sources(hand).nth(1) {
        commands.relate(second_card, ChildOf, new_hand);
    }
    cashier.events.send(TableEvent::Split { hand: place });
    cashier.stake(place + 1, stake.0)
}

pub fn surrender(deciding: Deciding, mut cashier: Cashier, mut commands: Commands) -> Result<(), Error> {
    let (hand, stake) = deciding.single()?;
    let settled = cashier.settle(0, stake.0, Outcome::Surrender)?;
    commands.insert(hand, (Finished, settled));
    Ok(())
}

/// Puts a `Decision` on the first hand that has a choice. If none has, it is the dealer's turn.
pub fn next_decision(world: &mut World) -> Result<(), Error> {
    let players_hands = Hands::of(world).at(world.resource::<Places>()?.player);
    for &hand in &players_hands {
        world.remove::<Decision>(hand);
        if world.has::<Finished>(hand) {
            continue;
        }
        // A split hand gets its second card only when its turn comes.
        if world.sources::<ChildOf>(hand).count() == 1 {
            cards::deal(world, hand)?;
        }
        match decision_for(world, hand, players_hands.len())? {
            Some(decision) => return world.insert(hand, decision),
            None => world.insert(hand, Finished)?,
        }
    }
    world.insert_resource(State::DealersTurn);
    Ok(())
}

/// `None` if the hand, which is one of `hand_count`, stands by itself.
fn decision_for(world: &World, hand: Entity, hand_count: usize) -> Result<Option<Decision>, Error> {
    let Some(&Stake(stake)) = world.get(hand) else { return Ok(None) };
    let &Bankroll(bankroll) = world.query::<&Bankroll>().single()?;
    let rules = world.resource::<Rules>()?;
    let hands = Hands::of(world);
    let held = hands.score(hand);
    let up_card = hands.score(world.resource::<Places>()?.dealers_hand).cards()[0];

    let legal = rules.choices(&held, hand_count, stake, bankroll);
    Ok(Strategy::look_up(rules, &held, up_card, legal).map(|advice| Decision { legal, advice }))
}
