//! Acts out the script, an event at a time, by spawning and moving cards and chips.

use sinew::prelude::*;
use sinew_term::prelude::*;

use super::components::*;
use super::layout::Layout;
use super::script::RoundScript;
use crate::art;
use crate::game::{Holder, TableEvent};
use crate::rules::{Card, Chips, Outcome};

pub fn croupier(world: &mut World) -> Result<(), Error> {
    while let Some(&event) = world.resource::<RoundScript>()?.pending().first() {
        let idle = world.query::<Entity>().filter::<(With<Croupier>, Without<Timer>)>().into_iter().next();
        let Some(croupier) = idle else { break };
        if waits_for_cards(event) && cards_are_turning(world) {
            break;
        }
        world.resource_mut::<RoundScript>()?.shown += 1;
        let pause = perform(world, croupier, event)?;
        if pause > 0 {
            world.insert(croupier, Timer::ticks(pause))?;
        }
    }
    Ok(())
}

pub fn cards_are_turning(world: &World) -> bool {
    world.query::<Entity>().filter::<(With<Facing>, With<Animation>)>().into_iter().next().is_some()
}

/// Whether the event would give away a card that the player cannot read yet.
fn waits_for_cards(event: TableEvent) -> bool {
    matches!(
        event,
        TableEvent::HoleCardShown | TableEvent::InsuranceSettled { .. } | TableEvent::Settled { .. }
    )
}

/// Gives the ticks to wait before the next event.
fn perform(world: &mut World, croupier: Entity, event: TableEvent) -> Result<u32, Error> {
    let layout = world.resource::<Layout>()?.clone();
    Ok(match event {
        TableEvent::Shuffled => {
            world.spawn((Notice("Shuffling the shoe".into()), Lifetime::seconds(8.0 * TICK)));
            8
        }
        TableEvent::Staked { hand, amount } => {
            stake(world, &layout, Holder::Player(hand), amount)?;
            1
        }
        TableEvent::Insured { amount } => {
            stake(world, &layout, Holder::Dealer, amount)?;
            6
        }
        TableEvent::Dealt { to, card, face_up } => {
            let opening = world.query::<&Facing>().into_iter().count() < 4;
            deal(world, &layout, to, card, if face_up { Facing::Up } else { Facing::Down })?;
            if opening || to != Holder::Dealer { 2 } else { 6 }
        }
        TableEvent::Split { hand } => {
            split(world, &layout, hand)?;
            2
        }
        TableEvent::HoleCardShown => {
            for facing in world.query_mut::<&mut Facing>() {
                *facing = Facing::Up;
            }
            5
        }
        TableEvent::InsuranceSettled { payout } => {
            pay(world, &layout, Holder::Dealer, payout)?;
            let words =
                if payout > Chips::ZERO { "Insurance pays" } else { "No blackjack: insurance is lost" };
            world.spawn((Notice(words.into()), Lifetime::seconds(12.0 * TICK)));
            2
        }
        TableEvent::Settled { hand, outcome, payout } => {
            let stake = pay(world, &layout, Holder::Player(hand), payout)?;
            let hand = hand_of(world, &layout, Holder::Player(hand))?;
            world.insert(hand, Verdict { outcome, net: payout - stake })?;
            match outcome {
                Outcome::Bust => world.insert(croupier, ScreenShake::new(1, 0, 2.0 * TICK))?,
                Outcome::Blackjack => sparkle(world, &layout),
                _ => {}
            }
            2
        }
    })
}

/// Clears the table. Pictures of the cards slide to the tray, and the cards themselves go with their hands.
pub fn sweep(world: &mut World) -> Result<(), Error> {
    let layout = world.resource::<Layout>()?.clone();
    let hands: Vec<_> =
        world.query::<(Entity, &HandOf)>().into_iter().map(|(hand, of)| (hand, of.0)).collect();
    for (hand, holder) in hands {
        let cards = world.sources::<ChildOf>(hand).filter(|&child| world.has::<Facing>(child));
        let columns: Vec<_> =
            cards.filter_map(|card| world.get::<Place>(card)).map(|place| place.0).collect();
        for column in columns {
            let (from, tray) = ((column, layout.row_of(holder)), (layout.tray_column(), layout.dealer_row));
            fly(world, art::card_back(layout.cards), from, tray);
        }
        world.despawn(hand)?;
    }
    world.despawn_all::<With<Notice>>()?;
    Ok(())
}

/// The holder's hand, which is laid out empty if there is none yet.
fn hand_of(world: &mut World, layout: &Layout, holder: Holder) -> Result<Entity, Error> {
    let found = world.query::<(Entity, &HandOf)>().into_iter().find(|(_, of)| of.0 == holder);
    if let Some((hand, _)) = found {
        return Ok(hand);
    }
    let hand = world.spawn((HandOf(holder), cell(0, layout.row_of(holder))));
    for label in [Label::Total, Label::Verdict] {
        let label = world.spawn((label, beside_parent(0, 0), Sprite::new(""), LABEL_LAYER));
        world.relate(label, ChildOf, hand)?;
    }
    Ok(hand)
}

fn pile_of(world: &World, hand: Entity) -> Option<(Entity, Chips)> {
    world.sources::<ChildOf>(hand).find_map(|child| Some((child, world.get::<Pile>(child)?.0)))
}

/// Puts a card on the shoe, face down. Other systems see to its slide and its flip.
fn deal(world: &mut World, layout: &Layout, to: Holder, card: Card, facing: Facing) -> Result<(), Error> {
    let hand = hand_of(world, layout, to)?;
    let layer = Layer(CARD_LAYER.0 + world.query::<&Facing>().into_iter().count() as u16);
    let on_shoe = beside_parent(layout.shoe_column(), layout.dealer_row - layout.row_of(to));
    let look = (art::card_back(layout.cards), Painted(layout.cards, Facing::Down), layer);
    let card = world.spawn((card.rank(), card.suit(), facing, on_shoe, Place::default(), look));
    match to {
        Holder::Dealer => world.insert(card, DealerCard)?,
        Holder::Player(_) => world.insert(card, PlayerCard)?,
    }
    world.relate(card, ChildOf, hand)?;
    Ok(())
}

fn split(world: &mut World, layout: &Layout, place: usize) -> Result<(), Error> {
    for HandOf(holder) in world.query_mut::<&mut HandOf>() {
        if let Holder::Player(later) = holder
            && *later > place
        {
            *later += 1;
        }
    }
    let old = hand_of(world, layout, Holder::Player(place))?;
    let new = hand_of(world, layout, Holder::Player(place + 1))?;
    let second = world.sources::<ChildOf>(old).filter(|&child| world.has::<Facing>(child)).nth(1);
    if let Some(card) = second {
        world.relate(card, ChildOf, new)?;
    }
    Ok(())
}

/// Slides chips from the player's rack to a hand.
fn stake(world: &mut World, layout: &Layout, holder: Holder, amount: Chips) -> Result<(), Error> {
    world.resource_mut::<RoundScript>()?.net -= amount;
    let hand = hand_of(world, layout, holder)?;
    if let Some((pile, staked)) = pile_of(world, hand) {
        let Place(x, y) = world.get::<Place>(pile).copied().unwrap_or_default();
        fly(world, Sprite::new(art::pile(amount)), layout.rack(), (x, layout.row_of(holder) + y));
        return world.insert(pile, (Pile(staked + amount), Sprite::new(art::pile(staked + amount))));
    }
    let mut line = art::pile(amount);
    if holder == Holder::Dealer {
        line.spans.insert(0, "Insured ".fg(art::WHITE));
    }
    let in_rack = beside_parent(layout.rack().0, layout.rack().1 - layout.row_of(holder));
    let pile = world.spawn((Pile(amount), in_rack, Place::default(), Sprite::new(line), FLYING_LAYER));
    world.relate(pile, ChildOf, hand)?;
    Ok(())
}

/// Slides a hand's chips to whoever gets them, and gives what was at stake.
fn pay(world: &mut World, layout: &Layout, holder: Holder, payout: Chips) -> Result<Chips, Error> {
    world.resource_mut::<RoundScript>()?.net += payout;
    let hand = hand_of(world, layout, holder)?;
    let Some((pile, stake)) = pile_of(world, hand) else { return Ok(Chips::ZERO) };
    let Place(x, y) = world.get::<Place>(pile).copied().unwrap_or_default();
    world.despawn(pile)?;

    let (spot, dealer) = ((x, layout.row_of(holder) + y), (layout.width / 2, 0));
    let returned = payout.min(stake);
    let moves = [
        (returned, spot, layout.rack()),
        (stake - returned, spot, dealer),
        (payout - returned, dealer, layout.rack()),
    ];
    for (amount, from, to) in moves.into_iter().filter(|(amount, ..)| *amount > Chips::ZERO) {
        fly(world, Sprite::new(art::pile(amount)), from, to);
    }
    Ok(stake)
}

/// A picture that crosses the table and is gone.
fn fly(world: &mut World, sprite: Sprite, from: (i32, i32), to: (i32, i32)) {
    let flight = (Tween::to(to.0 as f32, to.1 as f32, SLIDE), Lifetime::seconds(SLIDE + TICK));
    world.spawn((sprite, cell(from.0, from.1), FLYING_LAYER, flight));
}

fn sparkle(world: &mut World, layout: &Layout) {
    const SPARKS: u8 = 24;
    let middle = cell(layout.width / 2, layout.player_row + layout.card_height() / 2);
    let twinkle = ['*', '+', '·'].map(|symbol| Glyph::new(symbol, Style::new().fg(art::GOLD).bold()));
    for spark in 0..SPARKS {
        let (down, across) = (f32::from(spark) * std::f32::consts::TAU / f32::from(SPARKS)).sin_cos();
        let speed = f32::from(8 + 3 * (spark % 3));
        // A cell is about twice as high as it is wide.
        let flight = (Velocity::new(2.5 * speed * across, speed * down), Lifetime::seconds(8.0 * TICK));
        world.spawn((middle, twinkle[0], Animation::once(twinkle, 3.0 * TICK), CLOTH_LAYER, flight));
    }
}
