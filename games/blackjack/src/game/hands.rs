//! The step from entities to the plain functions of `rules`.

use sinew::SystemParam;
use sinew::prelude::*;

use crate::rules::{Card, Hand};

/// Reads hands. A system takes it as one parameter, and code that has the world calls [`Hands::of`].
#[derive(SystemParam)]
pub struct Hands<'a> {
    family: Relations<'a, ChildOf>,
    cards: Query<'a, &'static Card>,
}

impl<'a> Hands<'a> {
    pub fn of(world: &'a World) -> Self {
        Self { family: world.relations(), cards: world.query() }
    }

    /// A seat's hands, from the left.
    pub fn at(&self, seat: Entity) -> Vec<Entity> {
        self.family.sources(seat).collect()
    }

    /// How many hands lie to the left of this one.
    pub fn place_of(&self, hand: Entity) -> usize {
        let seat = self.family.target(hand);
        seat.map_or(0, |seat| self.family.sources(seat).take_while(|&other| other != hand).count())
    }

    /// The cards that a hand holds, with their total.
    pub fn score(&self, hand: Entity) -> Hand {
        self.family.sources(hand).filter_map(|card| self.cards.get(card).copied()).collect()
    }
}
