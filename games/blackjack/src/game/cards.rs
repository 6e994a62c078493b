//! Moves cards between the shoe, the hands and the tray. Relating a card to a new parent takes it from the old
//! one, so no card can be made or lost on the way.

use sinew::prelude::*;

use super::components::*;
use super::events::{Holder, TableCleared, TableEvent};
use super::hands::Hands;
use crate::career::Insurance;
use crate::rules::{Card, Shoe, Shuffler};

/// Replaces every card with those of `shoe`. Any that it has in play go back on top, to be dealt again.
pub fn load_shoe(world: &mut World, shoe: &Shoe) -> Result<(), Error> {
    let places = *world.resource::<Places>()?;
    world.despawn_all::<With<Card>>()?;
    for &card in shoe.in_play().iter().chain(shoe.undealt()) {
        world.spawn_child(places.shoe, card)?;
    }
    for &card in shoe.discards() {
        world.spawn_child(places.tray, card)?;
    }
    world.remove::<Refilled>(places.shoe);
    if shoe.refilled {
        world.insert(places.shoe, Refilled)?;
    }
    world.insert(places.shoe, shoe.shuffler.clone())
}

/// Gives `hand` the shoe's top card. It is face up, unless it is the dealer's second.
pub fn deal(world: &mut World, hand: Entity) -> Result<(), Error> {
    let places = *world.resource::<Places>()?;
    if world.sources::<ChildOf>(places.shoe).next().is_none() {
        shuffle_tray_into_shoe(world)?;
        world.insert(places.shoe, Refilled)?;
    }
    let top = world.sources::<ChildOf>(places.shoe).next();
    let top = top.and_then(|top| Some((top, *world.get::<Card>(top)?)));
    // Five hands hold at most 146 points and one deck has 340, so there were discards to refill it with.
    let (top, card) = top.expect("the shoe holds a card");

    let to = if hand == places.dealers_hand {
        Holder::Dealer
    } else {
        Holder::Player(Hands::of(world).place_of(hand))
    };
    let is_hole_card = to == Holder::Dealer && world.sources::<ChildOf>(hand).count() == 1;
    if is_hole_card {
        world.insert(top, FaceDown)?;
    }
    world.relate(top, ChildOf, hand)?;
    world.resource_mut::<Round>()?.cards.push(top);
    world.send(TableEvent::Dealt { to, card, face_up: !is_hole_card });
    Ok(())
}

/// Discards the last round's cards, and takes away the player's hands.
pub fn clear_table(world: &mut World) -> Result<(), Error> {
    let places = *world.resource::<Places>()?;
    let last_round = std::mem::take(world.resource_mut::<Round>()?);
    for card in last_round.cards {
        world.relate(card, ChildOf, places.tray)?;
    }
    world.despawn_all::<With<Stake>>()?;
    world.insert(places.player, Insurance::default())?;
    world.send(TableCleared);
    Ok(())
}

/// Shuffles the discards together with what is left in the shoe.
pub fn reshuffle(world: &mut World) -> Result<(), Error> {
    let places = *world.resource::<Places>()?;
    for card in Vec::from_iter(world.sources::<ChildOf>(places.shoe)) {
        world.relate(card, ChildOf, places.tray)?;
    }
    shuffle_tray_into_shoe(world)?;
    world.remove::<Refilled>(places.shoe);
    world.send(TableEvent::Shuffled);
    Ok(())
}

fn shuffle_tray_into_shoe(world: &mut World) -> Result<(), Error> {
    let places = *world.resource::<Places>()?;
    let mut cards = Vec::from_iter(world.sources::<ChildOf>(places.tray));
    world.query_mut::<&mut Shuffler>().single_mut()?.shuffle(&mut cards);
    cards.into_iter().try_for_each(|card| world.relate(card, ChildOf, places.shoe))
}
