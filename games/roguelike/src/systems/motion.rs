//! The first half of the Simulation phase: who gets to move, and the stairs.

use anyhow::Result;
use sinew::prelude::*;

use crate::board::Board;
use crate::components::*;
use crate::dungeon::{self, LAST_FLOOR};
use crate::grid::Position;
use crate::plan::Tile;
use crate::prefabs::{self, Catalog};

type Mover<'a> = (&'a Position, &'a mut Velocity, &'a mut Contact);

pub fn facing(velocity: &Velocity, facing: &mut Facing) {
    facing.0 = velocity.0.unwrap_or(facing.0);
}

/// Stops each body whose way is blocked, judging by where bodies stood when the turn began.
pub fn body_collisions(mut board: CtxMut<Board>, bodies: Query<(Entity, Mover), With<Health>>) {
    // A query goes table by table unless told otherwise, and the rules say by id.
    for (body, (&at, velocity, contact)) in bodies.in_entity_order() {
        *contact = Contact::None;
        let Some(to) = velocity.0.map(|direction| at.step(direction)) else { continue };
        if board.tiles.is_wall(to) {
            *contact = Contact::Wall;
        } else if let Some(other) = board.occupancy[to] {
            *contact = Contact::Body(other);
        } else if let Some(winner) = board.claims[to] {
            *contact = Contact::LostClaim(winner);
        } else {
            board.claims[to] = Some(body);
            continue;
        }
        velocity.0 = None;
    }
}

/// Missiles claim nothing, so they block nobody and can follow each other.
pub fn arrow_collisions(
    board: Ctx<Board>,
    mut arrows: Query<(Mover, Has<Hostile>), With<Arrow>>,
    entities: Entities,
    catalog: Res<Catalog>,
) {
    for ((&from, velocity, contact), is_hostile) in &mut arrows {
        let Some(to) = velocity.0.map(|direction| from.step(direction)) else { continue };
        let in_the_way = [board.occupancy.get(to), board.claims.get(to), board.claims.get(from)];
        let is_target = |&body: &Entity| entities.is_a(body, catalog.enemy) != is_hostile;
        let hit = in_the_way.into_iter().filter_map(|cell| *cell?).find(is_target);
        *contact = match hit {
            Some(body) => Contact::Body(body),
            None if board.tiles.is_wall(to) => Contact::Wall,
            None => continue,
        };
        velocity.0 = None;
    }
}

pub fn movement(at: &mut Position, velocity: &Velocity) {
    if let Some(direction) = velocity.0 {
        *at = at.step(direction);
    }
}

/// Swaps one floor for the next. That touches nearly everything, so it takes the whole world.
pub fn stairs(world: &mut World, mut board: CtxMut<Board>) -> Result<()> {
    let (player, &at) = world.query::<(Entity, &Position)>().filter::<With<Player>>().single()?;
    if board.tiles.at(at) != Tile::Stairs {
        return Ok(());
    }
    // Descending cancels this turn's blows.
    world.query_mut::<&mut Contact>().for_each(|contact| *contact = Contact::None);

    let (floor, &Floor { depth, .. }) = world.query::<(Entity, &Floor)>().single()?;
    if depth >= LAST_FLOOR {
        world.insert_resource(Status::Escaped);
        world.resource_mut::<Log>()?.say(Tone::Story, "The last stairs open on daylight. You escape!");
        return Ok(());
    }

    // The floor's children go with it. The player is not one of them.
    world.despawn(floor)?;
    let depth = depth + 1;
    let species = world.resource::<Catalog>()?.species(world)?;
    let plan = dungeon::generate(&mut world.resource_mut::<Dice>()?.0, depth, &species);
    prefabs::enter_floor(world, player, &plan, depth)?;
    *board = Board::of(world)?;
    let news = format!("You descend to floor {depth}. The monsters here hit harder.");
    world.resource_mut::<Log>()?.say(Tone::Story, news);
    Ok(())
}
