//! Finding entities by the cell that they are in, while they move.

use crate::clock::Clock;
use crate::libraries::{BY_HAND, Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;
use rustc_hash::FxHashMap;
use sinew::prelude::*;
use smallvec::SmallVec;

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
struct Cell(u32, u32);

/// An entity moves in the frames whose number ends in its digit, or in all.
#[derive(Component, Clone, Copy)]
struct Turn(usize);

/// A square of cells that wraps around.
#[derive(Clone, Copy)]
struct Field {
    side: u32,
    all_move: bool,
}

impl Field {
    fn new(per_cell: usize, all_move: bool) -> Field {
        Field { side: (LARGE / per_cell).isqrt() as u32, all_move }
    }

    fn random_cell(self, seed: u64, index: usize) -> Cell {
        let random = mix(mix(seed, index as u64), 1);
        Cell(random as u32 % self.side, (random >> 32) as u32 % self.side)
    }

    fn world(self) -> World {
        (0..LARGE)
            .map(|index| (self.random_cell(1, index), Turn(mix(2, index as u64) as usize % 10)))
            .collect()
    }

    /// Where an entity goes in this frame, if anywhere.
    #[inline(always)]
    fn step(self, frame: usize, from: Cell, turn: &Turn) -> Option<Cell> {
        let next = |at: u32| if at + 1 == self.side { 0 } else { at + 1 };
        let moves = self.all_move || turn.0 == frame;
        moves.then(|| {
            if turn.0.is_multiple_of(2) { Cell(next(from.0), from.1) } else { Cell(from.0, next(from.1)) }
        })
    }

    fn asked(self, count: usize) -> Vec<Cell> {
        (0..count).map(|index| self.random_cell(3, index)).collect()
    }

    /// Times frames of moves and then [`SMALL`] look-ups, after one that builds whatever is built lazily.
    fn frames(self, clock: &mut Clock, mut frame: impl FnMut(usize, &[Cell]) -> u64) -> u64 {
        let asked = self.asked(SMALL);
        let first = frame(9, &asked);
        clock.frames().fold(first, |sum, at| mix(sum, clock.time(|| frame(at % 10, &asked))))
    }
}

#[inline(always)]
fn count(sum: u64, found: Entity) -> u64 {
    sum + u64::from(found.index())
}

fn with_index(mut world: World) -> World {
    world.add_index::<Cell>();
    world
}

fn indexed(clock: &mut Clock, field: Field) -> u64 {
    let mut world = with_index(field.world());
    field.frames(clock, |frame, asked| {
        world.query_mut::<(Mut<Cell>, &Turn)>().for_each(|(mut cell, turn)| {
            if let Some(to) = field.step(frame, *cell, turn) {
                *cell = to;
            }
        });
        find_all(&world, asked)
    })
}

#[inline]
fn find_all(world: &World, asked: &[Cell]) -> u64 {
    asked.iter().fold(0, |sum, cell| world.find(cell).unwrap().fold(sum, count))
}

type CellMap = FxHashMap<Cell, SmallVec<[Entity; 2]>>;

fn map_of(world: &World) -> CellMap {
    let mut map = CellMap::default();
    world.query::<(Entity, &Cell)>().for_each(|(entity, &cell)| map.entry(cell).or_default().push(entity));
    map
}

#[inline]
fn get_all(map: &CellMap, asked: &[Cell]) -> u64 {
    asked.iter().filter_map(|cell| map.get(cell)).flatten().copied().fold(0, count)
}

/// Times the look-ups alone, in what `prepare` makes of the world. They are too many for the CPU to learn their branches.
fn still<T>(clock: &mut Clock, prepare: impl Fn(World) -> T, look_up: impl Fn(&T, &[Cell]) -> u64) -> u64 {
    let field = Field::new(1, false);
    let (prepared, asked, mut sum) = (prepare(field.world()), field.asked(LARGE), 0);
    clock.repeat(|| sum = mix(sum, look_up(&prepared, &asked)));
    sum
}

/// The map is edited at each move, and keeps no order.
fn by_hand(clock: &mut Clock, field: Field) -> u64 {
    let mut world = field.world();
    let mut map = map_of(&world);
    field.frames(clock, |frame, asked| {
        world.query_mut::<(Entity, &mut Cell, &Turn)>().for_each(|(entity, cell, turn)| {
            if let Some(to) = field.step(frame, *cell, turn) {
                let left = map.get_mut(cell).unwrap();
                left.swap_remove(left.iter().position(|&other| other == entity).unwrap());
                map.entry(to).or_default().push(entity);
                *cell = to;
            }
        });
        get_all(&map, asked)
    })
}

pub fn register(registry: &mut Registry) {
    macro_rules! add {
        ($($row:ident $per_cell:literal $all_move:literal),*) => {$(
            registry.library(SINEW).add(W::$row, "find", |clock| indexed(clock, Field::new($per_cell, $all_move)));
            registry.library(BY_HAND).add(W::$row, "FxHashMap", |clock| by_hand(clock, Field::new($per_cell, $all_move)));
        )*};
    }
    add!(Index 1 false, IndexAll 1 true, IndexCrowded 16 false);
    registry.library(SINEW).add(W::IndexStill, "find", |clock| still(clock, with_index, find_all));
    registry
        .library(BY_HAND)
        .add(W::IndexStill, "FxHashMap", |clock| still(clock, |world| map_of(&world), get_all));
}
