//! Copies the world into a [`Career`]. A save or the inspector may have put anything there, so this trusts
//! nothing.

use anyhow::{Context, Result, bail, ensure};
use sinew::prelude::*;

use super::components::*;
use crate::career::{Career, Casino, Decision, Insurance, Record};
use crate::rules::{Card, Chips, Hand, MAX_HANDS, Phase, Rules, Shoe, Shuffler, Spot};

pub fn career(world: &World) -> Result<Career> {
    let places = world.resource::<Places>()?;
    // An empty tray or hand reads as no cards whatever its handle is, and would fail only at a later deal.
    for (path, place) in [
        ("dealer.hand", places.dealers_hand),
        ("player", places.player),
        ("shoe", places.shoe),
        ("tray", places.tray),
    ] {
        ensure!(world.lookup(path) == Some(place), "{path} is missing, or is not the one in Places");
    }
    let (player, bankroll, bet, &insurance, &record) =
        world.query::<(Entity, &Bankroll, &Bet, &Insurance, &Record)>().single()?;
    ensure!(player == places.player, "the player is not in their seat");
    let phase = match world.resource::<State>()? {
        State::Betting => Phase::Betting,
        State::Insurance => Phase::Insurance,
        State::Playing => Phase::Playing,
        state => bail!("the round has stopped at {state:?}, in the middle of a move"),
    };
    let hands = Vec::from_iter(world.sources::<ChildOf>(player));
    ensure!(hands.len() <= MAX_HANDS, "the player has {} hands", hands.len());
    let decision = |(place, &hand)| Some((place, *world.get::<Decision>(hand)?));
    Ok(Career {
        seed: world.resource::<Seed>()?.0,
        casino: *world.resource::<Casino>()?,
        rules: *world.resource::<Rules>()?,
        record,
        bankroll: bankroll.0,
        bet: bet.0,
        shoe: shoe(world, places)?,
        phase,
        dealer: hand(world, places.dealers_hand)?,
        spots: hands.iter().map(|&hand| spot(world, hand)).collect::<Result<_>>()?,
        insurance,
        decision: hands.iter().enumerate().find_map(decision),
    })
}

fn shoe(world: &World, places: &Places) -> Result<Shoe> {
    let (holder, shuffler) = world.query::<(Entity, &Shuffler)>().single()?;
    ensure!(holder == places.shoe, "the shoe has no shuffler");
    let piles = [
        cards(world, world.sources::<ChildOf>(places.tray))?,
        cards(world, world.resource::<Round>()?.cards.iter().copied())?,
        cards(world, world.sources::<ChildOf>(places.shoe))?,
    ];
    Ok(Shoe::from_piles(piles, world.has::<Refilled>(places.shoe), shuffler.clone())?)
}

fn spot(world: &World, entity: Entity) -> Result<Spot> {
    let (stake, settled) = world
        .query::<(&Stake, Option<&Settled>)>()
        .get(entity)
        .with_context(|| format!("the hand {entity} has no stake"))?;
    Ok(Spot {
        hand: hand(world, entity)?,
        stake: stake.0,
        outcome: settled.map(|settled| settled.outcome),
        payout: settled.map_or(Chips::ZERO, |settled| settled.payout),
    })
}

fn hand(world: &World, entity: Entity) -> Result<Hand> {
    ensure!(world.contains(entity), "the hand {entity} does not exist");
    let cards = cards(world, world.sources::<ChildOf>(entity))?;
    ensure!(cards.len() <= Hand::MAX_CARDS, "the hand {entity} has {} cards", cards.len());
    Ok(Hand::from_iter(cards))
}

fn cards(world: &World, entities: impl Iterator<Item = Entity>) -> Result<Vec<Card>> {
    let cards = world.query::<&Card>();
    entities
        .map(|entity| cards.get(entity).copied().with_context(|| format!("{entity} is not a card")))
        .collect()
}
