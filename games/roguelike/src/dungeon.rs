//! Generates floors of rooms and corridors.

use pathfinding::directed::astar::astar;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::grid::{Direction, Grid, Position};
use crate::paths::Paths;
use crate::plan::{Kind, Plan, Role, Species, Tile, Tiles};

/// The stairs of this floor win the game.
pub const LAST_FLOOR: u32 = 5;
/// With the HUD, a floor fills an 80×24 terminal.
pub const WIDTH: i32 = 56;
pub const HEIGHT: i32 = 17;

const MIN_ROOMS: usize = 7;
/// Corridors beyond those that join the rooms up, so that there are ways round a fight.
const SHORTCUTS: usize = 2;
/// No monster starts this close to the player.
const SAFE_DISTANCE: u32 = 10;

/// The open cells of a room; `right` and `bottom` are inclusive.
#[derive(Clone, Copy)]
struct Room {
    left: i32,
    top: i32,
    right: i32,
    bottom: i32,
}

impl Room {
    fn random(dice: &mut impl Rng) -> Self {
        let (width, height) = (dice.random_range(5..=11), dice.random_range(3..=5));
        let (left, top) = (dice.random_range(1..WIDTH - width), dice.random_range(1..HEIGHT - height));
        Self { left, top, right: left + width - 1, bottom: top + height - 1 }
    }

    fn grown(self, by: i32) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    fn overlaps(self, other: Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    fn centre(self) -> Position {
        Position::new((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    fn cells(self) -> impl Iterator<Item = Position> {
        (self.top..=self.bottom).flat_map(move |y| (self.left..=self.right).map(move |x| Position::new(x, y)))
    }
}

/// Makes floor `depth`, counted from 1. Every open cell can reach every other.
pub fn generate(dice: &mut impl Rng, depth: u32, species: &[Species]) -> Plan {
    let rooms = scatter_rooms(dice);
    let mut tiles = Tiles::new(WIDTH, HEIGHT, Tile::Wall);
    for &room in &rooms {
        room.cells().for_each(|at| tiles[at] = Tile::Ground);
        raise_pillars(&mut tiles, room);
    }
    join_rooms(&mut tiles, &rooms, dice);

    let start = rooms[0].centre();
    let paths = Paths::new(&tiles);
    debug_assert!(paths.is_connected());
    let walk = |&to: &Position| paths.find(start, to).map(|path| path.len());
    let stairs = rooms.iter().map(|room| room.centre()).max_by_key(walk).expect("there are rooms");
    tiles[stairs] = Tile::Stairs;

    let floor = depth.clamp(1, LAST_FLOOR) as usize - 1;
    let wanted =
        species.iter().flat_map(|it| std::iter::repeat_n((it.role, it.kind.clone()), it.stock[floor].into()));
    let things = stock(&tiles, &rooms[1..], [start, stairs], wanted, dice);
    Plan { tiles, start, things }
}

fn scatter_rooms(dice: &mut impl Rng) -> Vec<Room> {
    loop {
        let mut rooms: Vec<Room> = Vec::new();
        for _ in 0..120 {
            let room = Room::random(dice);
            if !rooms.iter().any(|other| other.overlaps(room.grown(2))) {
                rooms.push(room);
            }
        }
        if rooms.len() >= MIN_ROOMS {
            return rooms;
        }
    }
}

/// Gives a large hall four pillars, with a walkway all round them.
fn raise_pillars(tiles: &mut Tiles, room: Room) {
    if room.right - room.left >= 7 && room.bottom - room.top >= 4 {
        for x in [room.left + 2, room.right - 2] {
            for y in [room.top + 1, room.bottom - 1] {
                tiles[Position::new(x, y)] = Tile::Wall;
            }
        }
    }
}

/// Joins the nearest room that is still cut off until none is, then digs the shortcuts.
fn join_rooms(tiles: &mut Tiles, rooms: &[Room], dice: &mut impl Rng) {
    // Digging along a room's wall would tear it open, so corridors pay dearly to touch one.
    let mut hardness = Grid::like(tiles, 3);
    rooms.iter().flat_map(|room| room.grown(1).cells()).for_each(|at| hardness[at] = 12);

    let mut cut_off: Vec<Position> = rooms.iter().map(|room| room.centre()).collect();
    let mut joined = vec![cut_off.remove(0)];
    while let Some((from, to)) = nearest_pair(&joined, &cut_off) {
        dig(tiles, &hardness, from, to);
        cut_off.retain(|&centre| centre != to);
        joined.push(to);
    }
    joined.shuffle(dice);
    for pair in joined.chunks_exact(2).take(SHORTCUTS) {
        dig(tiles, &hardness, pair[0], pair[1]);
    }
}

fn nearest_pair(these: &[Position], those: &[Position]) -> Option<(Position, Position)> {
    let pairs = these.iter().flat_map(|&from| those.iter().map(move |&to| (from, to)));
    pairs.min_by_key(|&(from, to)| from.distance(to))
}

/// Opens the cheapest corridor: one that seldom bends, and follows what is already open.
fn dig(tiles: &mut Tiles, hardness: &Grid<u32>, from: Position, to: Position) {
    const WALK: u32 = 2;
    const BEND: u32 = 2;
    let steps = |&(at, heading): &(Position, Option<Direction>)| {
        let step = |way| {
            let next = at.step(way);
            let inside = (1..WIDTH - 1).contains(&next.x) && (1..HEIGHT - 1).contains(&next.y);
            let effort = if tiles.is_wall(next) { hardness[next] } else { WALK };
            inside.then(|| ((next, Some(way)), effort + BEND * u32::from(heading != Some(way))))
        };
        Direction::ALL.map(step).into_iter().flatten()
    };
    let found = astar(&(from, None), steps, |(at, _)| WALK * at.distance(to), |&(at, _)| at == to);
    let (corridor, _cost) = found.expect("all rock can be dug");
    corridor.into_iter().for_each(|(at, _)| tiles[at] = Tile::Ground);
}

/// Places things on distinct cells of `rooms`, as far as there is room, and the first guard on the stairs.
fn stock(
    tiles: &Tiles,
    rooms: &[Room],
    [start, stairs]: [Position; 2],
    wanted: impl Iterator<Item = (Role, Kind)>,
    dice: &mut impl Rng,
) -> Vec<(Kind, Position)> {
    let mut free: Vec<Position> = rooms.iter().flat_map(|room| room.cells()).collect();
    free.retain(|&at| tiles[at] == Tile::Ground);
    free.shuffle(dice);

    let (mut things, mut hazards, mut post) = (Vec::new(), Vec::new(), Some(stairs));
    for (role, kind) in wanted {
        let suits = |&at: &Position| match role {
            Role::Monster | Role::Guard => at.distance(start) > SAFE_DISTANCE,
            // With nothing else on the eight cells around it, a hazard can always be walked round.
            Role::Hazard => Room { left: at.x, top: at.y, right: at.x, bottom: at.y }
                .grown(1)
                .cells()
                .all(|near| tiles[near] == Tile::Ground && !hazards.contains(&near)),
            Role::Item | Role::Missile => true,
        };
        let found = post.take_if(|_| role == Role::Guard);
        let Some(at) = found.or_else(|| free.iter().position(suits).map(|found| free.swap_remove(found)))
        else {
            continue;
        };
        hazards.extend((role == Role::Hazard).then_some(at));
        things.push((kind, at));
    }
    things
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::SeedableRng;
    use rand_pcg::Pcg32;

    use super::*;
    use crate::content::STANDARD_SPECIES;

    fn floor(seed: u64) -> Plan {
        generate(&mut Pcg32::seed_from_u64(seed), 1 + seed as u32 % LAST_FLOOR, &STANDARD_SPECIES)
    }

    #[test]
    fn the_seed_decides_the_floor() {
        assert_eq!(floor(7), floor(7));
        assert_ne!(floor(7).tiles, floor(12).tiles);
    }

    #[test]
    fn floors_three_to_five_each_bring_a_monster() {
        let kinds = |seed| HashSet::<String>::from_iter(floor(seed).things.iter().map(|it| it.0.to_string()));
        for (seed, new) in [(2, "archer"), (3, "slime"), (4, "guardian")] {
            assert_eq!(Vec::from_iter(kinds(seed).difference(&kinds(seed - 1))), [new]);
        }
    }

    #[test]
    fn floors_are_walled_in_and_can_be_walked_without_touching_poison() {
        for seed in 0..100 {
            let Plan { mut tiles, start, things } = floor(seed);
            let on_rim = |at: &Position| at.x % (WIDTH - 1) == 0 || at.y % (HEIGHT - 1) == 0;
            assert!(tiles.positions().filter(on_rim).all(|at| tiles.is_wall(at)), "seed {seed}");
            assert_eq!(tiles.positions().filter(|&at| tiles[at] == Tile::Stairs).count(), 1, "seed {seed}");

            let mut taken = HashSet::from([start]);
            for (kind, at) in things {
                let beneath = if kind.name() == "guardian" { Tile::Stairs } else { Tile::Ground };
                assert!(tiles[at] == beneath && taken.insert(at), "seed {seed}: {kind} at {at:?}");
                match kind.name() {
                    "poison" => tiles[at] = Tile::Wall,
                    "guardian" | "potion" | "gold" => {}
                    _ => assert!(at.distance(start) > SAFE_DISTANCE, "seed {seed}"),
                }
            }
            assert!(!tiles.is_wall(start) && Paths::new(&tiles).is_connected(), "seed {seed}");
        }
    }
}
