//! Drawing. A local schedule turns the world into a [`Picture`] and a [`Hud`]. They are local resources, so they are
//! in no snapshot, save or checksum, and Sinew refuses a system here that could write anything else. `screen.rs` lays
//! them out for a terminal of any size, so a resize needs no run of the schedule.

mod ending;
mod help;
mod look;
mod page;
mod palette;
mod screen;
mod sidebar;

use sinew::prelude::*;

pub use self::page::Page;
pub use self::screen::{MIN_SIZE, Overlay, draw};
use crate::board::Board;
use crate::components::*;
use crate::grid::{Direction, Grid, Position};
use crate::plan::{Kind, Tile};
use crate::prefabs::{Catalog, Packs};

#[derive(Resource, Debug, Default)]
#[resource(local)]
pub struct Picture(Grid<Cell>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    tile: Tile,
    sprite: Option<Sprite>,
    wounded: bool,
    light: Light,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Light {
    #[default]
    Unseen,
    Remembered,
    Visible,
}

#[derive(Resource, Debug, Default)]
#[resource(local)]
pub struct Hud {
    floor: u32,
    seed: u64,
    turn: u32,
    score: u32,
    status: Status,
    at: Position,
    facing: Direction,
    health: Health,
    /// Living enemies on the floor, seen or not.
    enemies: usize,
    /// Nearest first.
    in_sight: Vec<Sighting>,
}

#[derive(Debug)]
struct Sighting {
    monster: Entity,
    kind: Kind,
    sprite: Sprite,
    at: Position,
    health: Health,
    bonus: i32,
}

/// Gives the world its local resources, and returns the schedule that fills them.
pub fn set_up(world: &mut World) -> Schedule {
    world.insert_resource(Picture::default());
    world.insert_resource(Hud::default());
    let mut schedule = Schedule::local("draw");
    schedule.add(terrain);
    schedule.add(sprites);
    schedule.add(hud);
    schedule.add(census);
    schedule
}

fn terrain(board: Ctx<Board>, floor: Query<&Explored>, mut picture: ResMut<Picture>) -> Result<(), Error> {
    let explored = floor.single()?;
    let mut cells = Grid::like(&board.tiles, Cell::default());
    for (ordinal, (cell, &tile)) in cells.values_mut().iter_mut().zip(board.tiles.values()).enumerate() {
        cell.tile = tile;
        cell.light = if explored.contains(ordinal) { Light::Remembered } else { Light::Unseen };
    }
    board.sight.cells().iter().for_each(|&at| cells[at].light = Light::Visible);
    picture.0 = cells;
    Ok(())
}

fn sprites(drawn: Query<(&Position, &Sprite, Has<Wounded>)>, mut picture: ResMut<Picture>) {
    for (&at, &sprite, wounded) in &drawn {
        let Some(&cell) = picture.0.get(at) else { continue };
        if cell.sprite.is_none_or(|beneath| beneath.layer <= sprite.layer) {
            picture.0[at] = Cell { sprite: Some(sprite), wounded, ..cell };
        }
    }
}

fn hud(
    player: Query<(&Position, &Facing, &Health), With<Player>>,
    floor: Query<&Floor>,
    (seed, turn, score): (Res<Seed>, Res<Turn>, Res<Score>),
    status: Res<Status>,
    mut hud: ResMut<Hud>,
) -> Result<(), Error> {
    let (&at, &Facing(facing), &health) = player.single()?;
    *hud = Hud {
        floor: floor.single()?.depth,
        seed: seed.0,
        turn: turn.0,
        score: score.0,
        status: *status,
        at,
        facing,
        health,
        ..Hud::default()
    };
    Ok(())
}

/// Counts the enemies, and lists those in sight. A new kind of `EnemyBase` needs no change here.
fn census(
    board: Ctx<Board>,
    bodies: Query<(Entity, &Kind, &Sprite, &Position, &Health)>,
    catalog: Res<Catalog>,
    packs: Packs,
    mut hud: ResMut<Hud>,
) {
    for (monster, kind, &sprite, &at, &health) in &bodies.is_a(catalog.enemy) {
        hud.enemies += 1;
        if board.sight.sees(at) {
            let (kind, bonus) = (kind.clone(), packs.bonus(monster));
            hud.in_sight.push(Sighting { monster, kind, sprite, at, health, bonus });
        }
    }
    hud.in_sight.sort_by_key(|monster| board.sight.rank(monster.at));
}

fn capitalised(kind: &Kind) -> String {
    let mut letters = kind.name().chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// As in "1 turn" and "2 turns".
fn count(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
