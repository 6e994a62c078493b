//! Frames with other kinds of component, and with many small tables.
//!
//! Each entity has a value that every frame writes, and a team that stays.

use std::hint::black_box;

use bytemuck::{Pod, Zeroable};
use serde::Serialize;

use super::WINDOW;
use super::rules::Team;
use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::{SMALL, mix};
use crate::workload::Workload::{self, *};

pub fn register(registry: &mut Registry) {
    add::<Body, SMALL, 1>(registry, RollbackWide);
    add::<Brain, SMALL, 1>(registry, RollbackMixed);
    add::<Bag, SMALL, 1>(registry, RollbackOwned);
    add::<Spot, { SMALL / 10 }, 50>(registry, RollbackTables);
}

fn add<K: Kind, const ENTITIES: usize, const TABLES: usize>(registry: &mut Registry, workload: Workload) {
    registry.library(SINEW).add(workload, "for_each", |clock| with_sinew::<K>(clock, ENTITIES, TABLES));
    #[cfg(feature = "hecs")]
    registry
        .library("hecs")
        .add(workload, "columns by hand", |clock| with_hecs::<K>(clock, ENTITIES, TABLES));
}

trait Kind: sinew::Mutable + sinew::Component + Clone {
    fn new(number: usize) -> Self;
    fn step(&mut self);
    fn score(&self) -> u64;

    /// A column's bytes for a hash by hand. `room` is there for a type that cannot be read as bytes.
    #[cfg_attr(not(feature = "hecs"), expect(dead_code))]
    fn bytes<'a>(column: &'a [Self], room: &'a mut Vec<u8>) -> &'a [u8];
}

macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Pod, Zeroable, Serialize, sinew::Component)]
        #[repr(C)]
        $item
    )*};
}

plain! {
    struct Spot { x: f32, y: f32, z: f32 }
    struct Fixed(i32);
    struct Body { at: Spot, turn: [f32; 4], speed: [Fixed; 3], mass: Fixed, layers: u16, shape: u8, asleep: u8, id: u64, age: u64 }
}

impl Kind for Spot {
    fn new(number: usize) -> Spot {
        Spot { x: number as f32, y: 1.0, z: 2.0 }
    }

    #[inline]
    fn step(&mut self) {
        *self = Spot { x: self.x + 1.0, y: self.y + 0.5, z: self.z + 0.25 };
    }

    fn score(&self) -> u64 {
        self.x.to_bits().into()
    }

    fn bytes<'a>(column: &'a [Spot], _: &'a mut Vec<u8>) -> &'a [u8] {
        bytemuck::cast_slice(column)
    }
}

impl Kind for Body {
    fn new(number: usize) -> Body {
        Body { at: Spot::new(number), id: number as u64, ..Body::zeroed() }
    }

    #[inline]
    fn step(&mut self) {
        self.at.step();
        self.age += 1;
    }

    fn score(&self) -> u64 {
        mix(self.at.score(), self.age)
    }

    fn bytes<'a>(column: &'a [Body], _: &'a mut Vec<u8>) -> &'a [u8] {
        bytemuck::cast_slice(column)
    }
}

#[derive(Clone, Copy, Serialize)]
enum Order {
    Idle,
    Go(Spot),
    Wait { frames: u16 },
}

#[derive(Clone, Copy, Serialize, sinew::Component)]
struct Brain {
    order: Order,
    target: Option<sinew::Entity>,
    is_alert: bool,
    timer: u16,
}

impl Kind for Brain {
    fn new(number: usize) -> Brain {
        let orders = [Order::Idle, Order::Go(Spot::new(number)), Order::Wait { frames: 9 }];
        let target = sinew::Entity::from_bits(1 << 32 | number as u64).filter(|_| number.is_multiple_of(5));
        Brain { order: orders[number / 7 % 3], target, is_alert: number.is_multiple_of(2), timer: 0 }
    }

    #[inline]
    fn step(&mut self) {
        self.timer = self.timer.wrapping_add(1);
    }

    fn score(&self) -> u64 {
        self.timer.into()
    }

    /// An enum has padding, so each value is packed into a row of one length.
    fn bytes<'a>(column: &'a [Brain], room: &'a mut Vec<u8>) -> &'a [u8] {
        room.resize(24 * column.len(), 0);
        for (brain, to) in column.iter().zip(room.as_chunks_mut::<24>().0) {
            let (tag, data): (u32, [u32; 3]) = match brain.order {
                Order::Idle => (0, [0; 3]),
                Order::Go(to) => (1, bytemuck::cast(to)),
                Order::Wait { frames } => (2, [frames.into(), 0, 0]),
            };
            let small = tag | u32::from(brain.is_alert) << 8 | u32::from(brain.timer) << 16;
            let target = brain.target.map_or(0, sinew::Entity::to_bits);
            *to = bytemuck::cast([small, data[0], data[1], data[2], target as u32, (target >> 32) as u32]);
        }
        room
    }
}

#[derive(Serialize, sinew::Component)]
struct Bag {
    owner: String,
    items: Vec<u32>,
}

/// A derive would leave out `clone_from`, by which a snapshot by hand reuses its memory.
impl Clone for Bag {
    fn clone(&self) -> Bag {
        Bag { owner: self.owner.clone(), items: self.items.clone() }
    }

    fn clone_from(&mut self, source: &Bag) {
        self.owner.clone_from(&source.owner);
        self.items.clone_from(&source.items);
    }
}

impl Kind for Bag {
    fn new(number: usize) -> Bag {
        Bag { owner: format!("unit {number}"), items: vec![0; 1 + number % 6] }
    }

    #[inline]
    fn step(&mut self) {
        self.items[0] += 1;
    }

    fn score(&self) -> u64 {
        self.items[0].into()
    }

    fn bytes<'a>(column: &'a [Bag], room: &'a mut Vec<u8>) -> &'a [u8] {
        room.clear();
        for part in column.iter().flat_map(|bag| [bag.owner.as_bytes(), bytemuck::cast_slice(&bag.items)]) {
            room.extend_from_slice(&(part.len() as u32).to_le_bytes());
            room.extend_from_slice(part);
        }
        room
    }
}

/// Gives an entity the tags that spell its table's number.
macro_rules! tag {
    ($table:expr, |$tag:ident| $insert:expr) => {
        tag!($table, |$tag| $insert; 0 Tag0 1 Tag1 2 Tag2 3 Tag3 4 Tag4 5 Tag5)
    };
    ($table:expr, |$tag:ident| $insert:expr; $($bit:literal $type:ident)*) => {$(
        if $table & 1 << $bit != 0 {
            #[derive(Clone, Copy, sinew::Component)]
            struct $type;
            let $tag = $type;
            $insert.unwrap();
        }
    )*};
}

/// Fills every place, and then times frames.
fn run(clock: &mut Clock, mut frame: impl FnMut(usize) -> u64) {
    (0..=WINDOW).for_each(|place| _ = frame(place));
    let mut place = WINDOW;
    clock.repeat(|| {
        place = (place + 1) % (WINDOW + 1);
        black_box(frame(place));
    });
}

fn with_sinew<K: Kind>(clock: &mut Clock, entities: usize, tables: usize) -> u64 {
    let mut world = sinew::World::new();
    for number in 0..entities {
        let entity = world.spawn((K::new(number), Team::zeroed()));
        tag!(number % tables, |tag| world.insert(entity, tag));
    }
    let mut kept: [Option<sinew::Snapshot>; WINDOW + 1] = Default::default();
    run(clock, |place| {
        world.query_mut::<&mut K>().for_each(K::step);
        kept[place] = None;
        kept[place].insert(world.snapshot().unwrap()).checksum().unwrap()
    });
    world.query::<&K>().iter().map(K::score).fold(0, u64::wrapping_add)
}

#[cfg(feature = "hecs")]
fn with_hecs<K: Kind>(clock: &mut Clock, entities: usize, tables: usize) -> u64 {
    use super::by_hand::{Columns, Kept};

    let mut world = hecs::World::new();
    for number in 0..entities {
        let entity = world.spawn((K::new(number), Team::zeroed()));
        tag!(number % tables, |tag| world.insert_one(entity, tag));
    }
    let mut kept: [(Kept, Vec<Vec<K>>); WINDOW + 1] =
        std::array::from_fn(|_| (Kept::default(), vec![Vec::new(); tables]));
    let mut room = Vec::new();
    run(clock, |place| {
        let (kept, clones) = &mut kept[place];
        kept.rewind();
        for (table, clones) in world.archetypes().filter(|table| !table.is_empty()).zip(clones) {
            let mut values = table.get::<&mut K>().unwrap();
            values.iter_mut().for_each(K::step);
            values.clone_into(clones);
            kept.checksum.add(K::bytes(&values, &mut room));
            kept.add(table.ids());
            kept.add(&table.get::<&Team>().unwrap());
        }
        kept.checksum.0
    });
    world.query_mut::<&K>().into_iter().map(K::score).fold(0, u64::wrapping_add)
}
