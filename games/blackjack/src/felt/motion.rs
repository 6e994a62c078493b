//! The systems that give cards and chips their places, slide them there and turn cards over.

use sinew::prelude::*;
use sinew_term::prelude::*;

use super::components::*;
use super::layout::Layout;
use crate::art;
use crate::game::Holder;
use crate::rules::{Card, MAX_HANDS, Rank, Suit};

/// Works out the layout from the cards that are on the table.
pub fn measure(
    hands: Query<(Entity, &HandOf)>,
    ranks: Query<&Rank>,
    family: Relations<ChildOf>,
    window: Res<Window>,
    mut layout: ResMut<Layout>,
) {
    let held_by = |holder| {
        let (hand, _) = hands.iter().find(|(_, of)| of.0 == holder)?;
        Some(family.sources(hand).filter_map(|child| ranks.get(child).copied()).collect::<Vec<_>>())
    };
    let players: Vec<_> = (0..MAX_HANDS).map_while(|place| held_by(Holder::Player(place))).collect();
    *layout =
        Layout::new(Size::new(window.0, window.1), &held_by(Holder::Dealer).unwrap_or_default(), &players);
}

pub fn arrange(
    mut hands: Query<(Entity, &HandOf, &mut Position)>,
    mut things: Query<(Mut<Place>, &Sprite, Option<&Pile>)>,
    family: Relations<ChildOf>,
    layout: Res<Layout>,
) {
    for (hand, &HandOf(holder), position) in &mut hands {
        *position = cell(0, layout.row_of(holder));
        let Some(fan) = layout.fan_of(holder) else { continue };
        let mut columns = fan.columns.iter();
        for child in family.sources(hand) {
            let Some((mut place, sprite, pile)) = things.get_mut(child) else { continue };
            let wanted = match (pile, holder) {
                (None, _) => Place(*columns.next().unwrap_or(&fan.left), 0),
                (Some(_), Holder::Dealer) => {
                    Place(layout.tray_column(), layout.player_row - layout.dealer_row + 1)
                }
                (Some(_), Holder::Player(_)) => {
                    Place(centred_on(fan.centre, sprite), layout.card_height() + 1)
                }
            };
            if *place != wanted {
                *place = wanted;
            }
        }
    }
}

pub fn slide(moved: Query<(Entity, &Place), Changed<Place>>, mut commands: Commands) {
    for (entity, &Place(x, y)) in &moved {
        commands.insert(entity, Tween::to(x as f32, y as f32, SLIDE).eased(Easing::Out));
    }
}

/// Puts everything in its place at once.
pub fn finish_slides(world: &mut World) -> Result<(), Error> {
    let places: Vec<_> =
        world.query::<(Entity, &Place)>().into_iter().map(|(entity, &place)| (entity, place)).collect();
    for (entity, Place(x, y)) in places {
        world.remove::<Tween>(entity);
        world.insert(entity, beside_parent(x, y))?;
    }
    Ok(())
}

/// Flips a card that has been turned up, once it has nearly arrived, and redraws all cards when their size
/// changes.
pub fn paint(
    mut cards: Query<(Entity, &Rank, &Suit, &Facing, &mut Painted)>,
    sliding: Query<&Tween>,
    layout: Res<Layout>,
    mut commands: Commands,
) {
    let size = layout.cards;
    for (entity, &rank, &suit, &facing, painted) in &mut cards {
        let (card, before) = (Card::new(rank, suit), std::mem::replace(painted, Painted(size, facing)));
        if before == *painted {
            continue;
        }
        commands.remove::<Animation>(entity);
        match (before.1, facing) {
            (Facing::Up, Facing::Up) => commands.insert(entity, art::card_face(card, size)),
            (_, Facing::Down) => commands.insert(entity, art::card_back(size)),
            (Facing::Down, Facing::Up) => {
                let delay = if sliding.get(entity).is_some() { SLIDE - TICK } else { 0.0 };
                let flip = Animation::once(art::flip(card, size), TICK).after(delay);
                commands.insert(entity, (art::card_back(size), flip))
            }
        };
    }
}
