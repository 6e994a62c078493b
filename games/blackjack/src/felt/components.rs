//! What the entities on the felt are made of.

use sinew::prelude::*;
use sinew_term::prelude::*;

use crate::art::CardSize;
use crate::game::Holder;
use crate::rules::{Chips, Outcome};

pub const CLOTH_LAYER: Layer = Layer(0);
pub const LABEL_LAYER: Layer = Layer(1);
/// The first card of a round. Each later one lies above it.
pub const CARD_LAYER: Layer = Layer(10);
pub const FLYING_LAYER: Layer = Layer(500);

/// One update, in seconds.
pub const TICK: f32 = 0.125;
pub const SLIDE: f32 = 3.0 * TICK;

/// A hand. It stands at the left end of its row, and its cards, chips and labels are its children.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct HandOf(pub Holder);

/// How a hand ended, and what that won or lost.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub net: Chips,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Facing {
    Up,
    Down,
}

#[derive(Component, Clone, Copy, Debug)]
pub struct DealerCard;

#[derive(Component, Clone, Copy, Debug)]
pub struct PlayerCard;

/// What a card's sprite shows, or will once its flip is over.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Painted(pub CardSize, pub Facing);

/// Chips at stake. The pile that belongs to the dealer's hand is the insurance.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Pile(pub Chips);

/// Where a card or a pile belongs, relative to its hand. It slides there whenever this changes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Place(pub i32, pub i32);

/// Text that goes with a hand.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Label {
    Total,
    Verdict,
}

/// The things that are always on the table.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Furniture {
    Shoe,
    Tray,
    /// The table's rules and the outlines of cards, seen until the first deal.
    Placard,
}

/// The line between the dealer and the player.
#[derive(Component, Clone, Copy, Debug)]
pub struct Call;

/// Something that the dealer says, for as long as this entity lives.
#[derive(Component, Clone, Debug)]
pub struct Notice(pub String);

/// Acts out the script. A `Timer` on this entity is the pause between two events.
#[derive(Component, Clone, Copy, Debug)]
pub struct Croupier;

#[derive(Resource, Clone, Copy, Debug)]
pub struct Window(pub u16, pub u16);

pub fn cell(x: i32, y: i32) -> Position {
    Position::new(x as f32, y as f32)
}

pub fn beside_parent(x: i32, y: i32) -> Position {
    Position::from_parent(x as f32, y as f32)
}

/// The left edge that centres `sprite` on `column`.
pub fn centred_on(column: i32, sprite: &Sprite) -> i32 {
    column - i32::from(sprite.width()) / 2
}
