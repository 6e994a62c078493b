//! The Input phase: what everyone means to do, and where they stand.

use anyhow::Result;
use sinew::prelude::*;

use crate::board::{Board, Intent};
use crate::components::*;
use crate::grid::Position;
use crate::plan::Kind;
use crate::prefabs::Catalog;

/// Monsters notice the player from this Manhattan distance, through walls too.
const NOTICE_DISTANCE: u32 = 10;

pub fn begin_turn(
    mut turn: ResMut<Turn>,
    mut log: ResMut<Log>,
    wounded: Query<Entity, With<Wounded>>,
    mut commands: Commands,
) {
    turn.0 = turn.0.saturating_add(1);
    // A snapshot shares a resource that was not written, and most turns have no message.
    if log.fresh > 0 {
        log.fresh = 0;
    }
    for body in &wounded {
        commands.remove::<Wounded>(body);
    }
}

pub fn player_intent(
    board: Ctx<Board>,
    mut player: Query<(&Position, &Facing, &mut Velocity), With<Player>>,
    floor: Query<Entity, With<Floor>>,
    catalog: Res<Catalog>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) -> Result<()> {
    let (&at, facing, velocity) = player.single_mut()?;
    velocity.0 = None;
    match board.intent {
        Intent::Move(direction) => velocity.0 = Some(direction),
        Intent::Wait => {}
        // Commands apply when the phase ends, so the arrow flies in this turn's Simulation.
        Intent::Shoot => {
            let flight = (at, Velocity(Some(facing.0)));
            commands
                .instantiate(catalog.prefab(Kind::ARROW)?)
                .insert(flight)
                .relate(ChildOf, floor.single()?);
            tally.arrows = tally.arrows.saturating_add(1);
        }
    }
    Ok(())
}

/// An attack is the last step of the path: the one into the player's cell.
pub fn monster_intent(
    board: Ctx<Board>,
    player: Query<&Position, With<Player>>,
    movers: Query<(&Position, &mut Velocity), Without<Post>>,
    catalog: Res<Catalog>,
) -> Result<(), Error> {
    let &prey = player.single()?;
    for (&at, velocity) in movers.is_a(catalog.enemy) {
        let noticed = at.distance(prey) <= NOTICE_DISTANCE;
        velocity.0 = if noticed { board.paths.first_step(at, prey) } else { None };
    }
    Ok(())
}

pub fn occupancy(mut board: CtxMut<Board>, bodies: Query<(Entity, &Position), With<Health>>) {
    board.occupancy.fill(None);
    board.claims.fill(None);
    for (body, &at) in &bodies {
        board.occupancy.set(at, Some(body));
    }
}
