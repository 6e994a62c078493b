//! Saving and loading worlds of several shapes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

const TABLES: usize = 1024;
/// A parent and its children.
const HOUSEHOLD: usize = 10;

#[derive(Clone, Serialize, Deserialize, sinew::Component)]
struct Label(String);

#[derive(Clone, Serialize, Deserialize, sinew::Component)]
enum Order {
    Idle,
    Guard,
    Go(Vec3),
    Mine { vein: u32, turns: u8 },
}

#[derive(Clone, Serialize, Deserialize, sinew::Component)]
struct Bag {
    gold: i32,
    worn: Option<u16>,
    items: Vec<Item>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    kind: u16,
    count: u8,
}

fn mixed(index: usize) -> (Position, Label, Order, Bag) {
    let dice = mix(1, index as u64) >> 16;
    let order = match dice % 4 {
        0 => Order::Idle,
        1 => Order::Guard,
        2 => Order::Go(position(index).0),
        _ => Order::Mine { vein: index as u32, turns: dice as u8 },
    };
    let items = (0..(dice >> 8) % 5).map(|at| Item { kind: (dice >> at) as u16 % 500, count: at as u8 });
    let worn = (dice >> 12 & 1 == 1).then_some(index as u16);
    let bag = Bag { gold: (dice % 2000) as i32 - 100, worn, items: items.collect() };
    (position(index), Label(format!("Miner {index}")), order, bag)
}

#[derive(Clone, Serialize, Deserialize, sinew::Component)]
struct Ledger {
    skills: BTreeMap<String, f32>,
    stock: BTreeMap<u32, u16>,
}

fn maps(index: usize) -> (Position, Ledger) {
    let dice = mix(2, index as u64) >> 16;
    let skills = ["mining", "smithing", "cooking", "archery", "lore", "haggling"].into_iter().zip(0..);
    let skills = skills.filter(|(_, at)| dice >> at & 1 == 1).map(|(name, at)| (name.to_owned(), at as f32));
    let stock = (0..(dice >> 8) % 5).map(|at| ((dice >> at) as u32 % 5000, (dice >> 20 >> at) as u16 % 300));
    (position(index), Ledger { skills: skills.collect(), stock: stock.collect() })
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Tile {
    Floor,
    Wall,
    Water,
}

#[derive(Clone, Serialize, Deserialize, sinew::Component)]
struct Terrain(Vec<Tile>);

fn terrain() -> (Position, Terrain) {
    let tile =
        |index: usize| [Tile::Floor, Tile::Wall, Tile::Water][(mix(3, index as u64 / 8) >> 16) as usize % 3];
    (position(0), Terrain((0..LARGE).map(tile).collect()))
}

/// Three times over, has `replace` despawn a shuffled half of the entities and spawn as many.
fn age<Id: Copy>(mut ids: Vec<Id>, mut replace: impl FnMut(&[Id]) -> Vec<Id>) {
    for _ in 0..3 {
        ids = shuffled(ids);
        let new = replace(&ids.split_off(LARGE / 2));
        ids.extend(new);
    }
}

type Parts<'a> = (Option<(&'a Label, &'a Order, &'a Bag)>, Option<&'a Ledger>, Option<&'a Terrain>);

fn digest(position: &Position, parts: Parts<'_>, relatives: usize) -> u64 {
    let parts =
        if let (None, None, None) = parts { String::new() } else { serde_json::to_string(&parts).unwrap() };
    parts.bytes().map(u64::from).fold(position.digest(relatives as u64), mix)
}

trait Saved: Sized {
    fn plain() -> Self;
    /// Half of them are movers, and half are mixed.
    fn small() -> Self;
    fn mixed() -> Self;
    fn maps() -> Self;
    fn tables() -> Self;
    fn links() -> Self;
    fn aged() -> Self;
    fn terrain() -> Self;
    fn save(&self) -> Vec<u8>;
    fn load(bytes: &[u8]) -> Self;
    /// For a world whose ids do not ascend from table to table.
    fn load_unordered(bytes: &[u8]) -> Self {
        Self::load(bytes)
    }
    /// The sum of each entity's [`digest`].
    fn checksum(&self) -> u64;
}

fn save<S: Saved>(clock: &mut Clock, world: S) -> u64 {
    let last = clock.frames().map(|_| clock.time(|| world.save())).fold(Vec::new(), |_, bytes| bytes);
    S::load_unordered(&last).checksum()
}

fn load<S: Saved>(clock: &mut Clock, world: S, load: fn(&[u8]) -> S) -> u64 {
    let bytes = world.save();
    clock.frames().map(|_| clock.time(|| load(&bytes))).fold(world, |_, loaded| loaded).checksum()
}

fn add<S: Saved>(registry: &mut Registry, variant: &'static str) {
    registry.add(W::SavePlain, variant, |clock| save(clock, S::plain()));
    registry.add(W::LoadPlain, variant, |clock| load(clock, S::plain(), S::load));
    registry.add(W::SaveMixed, variant, |clock| save(clock, S::mixed()));
    registry.add(W::LoadMixed, variant, |clock| load(clock, S::mixed(), S::load));
    registry.add(W::SaveMaps, variant, |clock| save(clock, S::maps()));
    registry.add(W::LoadMaps, variant, |clock| load(clock, S::maps(), S::load));
    registry.add(W::SaveSmall, variant, |clock| save(clock, S::small()));
    registry.add(W::LoadSmall, variant, |clock| load(clock, S::small(), S::load));
    registry.add(W::SaveTables, variant, |clock| save(clock, S::tables()));
    registry.add(W::LoadTables, variant, |clock| load(clock, S::tables(), S::load_unordered));
    registry.add(W::SaveLinks, variant, |clock| save(clock, S::links()));
    registry.add(W::LoadLinks, variant, |clock| load(clock, S::links(), S::load_unordered));
    registry.add(W::SaveAged, variant, |clock| save(clock, S::aged()));
    registry.add(W::LoadAged, variant, |clock| load(clock, S::aged(), S::load_unordered));
    registry.add(W::SaveTerrain, variant, |clock| save(clock, S::terrain()));
    registry.add(W::LoadTerrain, variant, |clock| load(clock, S::terrain(), S::load));
}

pub fn register(registry: &mut Registry) {
    add::<sinew::World>(registry.library(SINEW), "binary");
    #[cfg(feature = "hecs")]
    add::<hecs::World>(registry.library("hecs"), "columns in postcard");
}

impl Saved for sinew::World {
    fn plain() -> Self {
        (0..LARGE).map(mover).collect()
    }

    fn mixed() -> Self {
        let mut world = Self::new();
        world.spawn_batch((0..LARGE).map(mixed));
        world
    }

    fn maps() -> Self {
        (0..LARGE).map(maps).collect()
    }

    fn small() -> Self {
        let mut world: Self = (0..VILLAGE / 2).map(mover).collect();
        world.spawn_batch((0..VILLAGE / 2).map(mixed));
        world
    }

    fn tables() -> Self {
        let mut world = Self::new();
        for (index, id) in world.spawn_batch((0..LARGE).map(mover)).into_iter().enumerate() {
            for_each_tag!(index % TABLES, Tag => world.insert(id, Tag).unwrap());
        }
        world
    }

    fn links() -> Self {
        let mut world = Self::new();
        for family in world.spawn_batch((0..LARGE).map(mover)).chunks(HOUSEHOLD) {
            family[1..].iter().for_each(|&child| world.relate(child, sinew::ChildOf, family[0]).unwrap());
        }
        world
    }

    fn aged() -> Self {
        let mut world = Self::new();
        age(world.spawn_batch((0..LARGE).map(mover)), |old| {
            old.iter().for_each(|&id| world.despawn(id).unwrap());
            (0..old.len()).map(|index| world.spawn(mover(index))).collect()
        });
        world
    }

    fn terrain() -> Self {
        Self::from_iter([terrain()])
    }

    fn save(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes, sinew::save::Format::Binary).unwrap();
        bytes
    }

    fn load(bytes: &[u8]) -> Self {
        let mut world = Self::new();
        world.register::<Position>();
        world.register::<Velocity>();
        world.register::<Label>();
        world.register::<Order>();
        world.register::<Bag>();
        world.register::<Ledger>();
        world.register::<Terrain>();
        for_each_tag!(TABLES - 1, Tag => world.register::<Tag>());
        world.read_from(bytes).unwrap();
        world
    }

    fn checksum(&self) -> u64 {
        let of = |id| {
            let parts = || Some((self.get(id)?, self.get(id)?, self.get(id)?));
            let relatives =
                self.sources::<sinew::ChildOf>(id).count() + self.targets::<sinew::ChildOf>(id).count();
            digest(self.get(id).unwrap(), (parts(), self.get(id), self.get(id)), relatives)
        };
        self.entities().map(of).fold(0, u64::wrapping_add)
    }
}

#[cfg(feature = "hecs")]
mod on_hecs {
    use hecs::{Entity, World};

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Parent(Entity);

    #[derive(Serialize, Deserialize)]
    struct Children(Vec<Entity>);

    crate::libraries::hecs::saves::saves!(
        columns: Position Velocity Label Order Bag Ledger Terrain Parent Children Tag0 Tag1 Tag2 Tag3 Tag4 Tag5 Tag6 Tag7 Tag8 Tag9
    );

    impl Saved for World {
        fn plain() -> Self {
            (0..LARGE).map(mover).collect()
        }

        fn mixed() -> Self {
            (0..LARGE).map(mixed).collect()
        }

        fn maps() -> Self {
            (0..LARGE).map(maps).collect()
        }

        fn small() -> Self {
            let mut world: World = (0..VILLAGE / 2).map(mover).collect();
            world.extend((0..VILLAGE / 2).map(mixed));
            world
        }

        fn tables() -> Self {
            let mut world = World::new();
            for index in 0..LARGE {
                let id = world.spawn(mover(index));
                for_each_tag!(index % TABLES, Tag => world.insert_one(id, Tag).unwrap());
            }
            world
        }

        fn links() -> Self {
            let mut world = World::new();
            let ids: Vec<Entity> = world.spawn_batch((0..LARGE).map(mover)).collect();
            for family in ids.chunks(HOUSEHOLD) {
                world.insert_one(family[0], Children(family[1..].to_vec())).unwrap();
                family[1..].iter().for_each(|&child| world.insert_one(child, Parent(family[0])).unwrap());
            }
            world
        }

        fn aged() -> Self {
            let mut world = Self::new();
            age(world.spawn_batch((0..LARGE).map(mover)).collect(), |old| {
                old.iter().for_each(|&id| world.despawn(id).unwrap());
                (0..old.len()).map(|index| world.spawn(mover(index))).collect()
            });
            world
        }

        fn terrain() -> Self {
            Self::from_iter([terrain()])
        }

        fn save(&self) -> Vec<u8> {
            columns::save(self)
        }

        fn load(bytes: &[u8]) -> Self {
            columns::load(bytes)
        }

        fn load_unordered(bytes: &[u8]) -> Self {
            columns::load_unordered(bytes)
        }

        fn checksum(&self) -> u64 {
            let mut all = self.query::<(&Position, Parts<'_>, Option<&Parent>, Option<&Children>)>();
            let digests = all.iter().map(|(position, parts, parent, children)| {
                digest(position, parts, usize::from(parent.is_some()) + children.map_or(0, |all| all.0.len()))
            });
            digests.fold(0, u64::wrapping_add)
        }
    }
}
