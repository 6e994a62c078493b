//! The game as `--json` prints it.

use serde::Serialize;
use sinew::prelude::*;

use crate::components::{Floor, Health, Player, Score, Status, Turn};
use crate::grid::Position;
use crate::plan::Kind;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct State {
    pub turn: u32,
    pub floor: u32,
    pub score: u32,
    pub status: Status,
    /// In hexadecimal, since many JSON readers round a 64-bit number.
    pub checksum: String,
    pub player: PlayerState,
    /// In id order, seen or not.
    pub things: Vec<Thing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PlayerState {
    #[serde(flatten)]
    pub at: Position,
    pub hp: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Thing {
    pub kind: Kind,
    #[serde(flatten)]
    pub at: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hp: Option<i32>,
}

impl State {
    pub fn of(world: &World) -> Result<Self, Error> {
        Ok(Self {
            turn: world.resource::<Turn>()?.0,
            floor: world.query::<&Floor>().single()?.depth,
            score: world.resource::<Score>()?.0,
            status: *world.resource::<Status>()?,
            checksum: format!("{:016x}", world.checksum()?),
            player: player(world)?,
            things: things(world),
        })
    }
}

pub fn player(world: &World) -> Result<PlayerState, Error> {
    let (&at, health) = world.query::<(&Position, &Health)>().filter::<With<Player>>().single()?;
    Ok(PlayerState { at, hp: health.hp })
}

pub fn things(world: &World) -> Vec<Thing> {
    let things = world.query::<(&Kind, &Position, Option<&Health>)>().in_entity_order();
    things
        .iter()
        .map(|(kind, &at, health)| Thing { kind: kind.clone(), at, hp: health.map(|it| it.hp) })
        .collect()
}
