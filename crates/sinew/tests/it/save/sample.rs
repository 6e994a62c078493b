//! The world in the fixtures, which has something in every section of a save. The fuzzers use it too.
//!
//! Stored files depend on these types: do not change them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;

pub const JSON: &str = include_str!("../../fixtures/v1.json");
pub const BINARY: &[u8] = include_bytes!("../../fixtures/v1.sav");
pub const JSON_V2: &str = include_str!("../../fixtures/v2.json");
pub const BINARY_V2: &[u8] = include_bytes!("../../fixtures/v2.sav");

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(version = 2)]
#[serde(try_from = "i32")]
pub struct Health(pub i32);

impl TryFrom<i32> for Health {
    type Error = &'static str;

    fn try_from(points: i32) -> Result<Health, &'static str> {
        if points < 0 { Err("health cannot be negative") } else { Ok(Health(points)) }
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mind {
    Asleep,
    Hunting { prey: Entity, grudge: Entity },
}

#[derive(Component, Clone, Debug)]
#[component(one_of = "side")]
pub struct Hero;

#[derive(Component, Clone, Debug)]
#[component(sparse, one_of = "side")]
pub struct Traitor;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Poisoned(pub u8);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owes(pub u32);

#[derive(Relation, Clone, Debug)]
#[relation(exclusive, acyclic)]
pub struct Follows;

#[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shout(pub String);

/// What plain JSON would lose.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Oddities {
    floats: (f32, f32, f64, f64, f64),
    integers: (u64, i64, u128, i128),
    options: [Option<Option<u8>>; 3],
    grid: BTreeMap<(i8, i8), char>,
    lookalikes: BTreeMap<String, String>,
    bytes: std::ffi::CString,
}

pub fn oddities() -> Oddities {
    Oddities {
        floats: (f32::NAN, -0.0, f64::NEG_INFINITY, 0.1, 1.0 / 3.0),
        integers: (u64::MAX, i64::MIN, u128::MAX, i128::MIN),
        options: [None, Some(None), Some(Some(1))],
        grid: [((0, -1), 'é')].into(),
        lookalikes: [("$some".to_owned(), "3v1".to_owned())].into(),
        bytes: c"\xff\x01".into(),
    }
}

pub fn blank_world() -> World {
    let mut world = World::new();
    world.register::<Position>();
    world.register::<Health>().migrate(1, |tenths: i32| tenths / 10);
    world.register::<Mind>();
    world.register::<Hero>();
    world.register::<Traitor>();
    world.register::<Poisoned>();
    world.register_relation::<Owes>();
    world.register_relation::<Follows>();
    world.register_resource::<Oddities>();
    world.register_event::<Shout>();
    world
}

pub fn world() -> Result<World, Error> {
    let mut world = blank_world();
    // Wearing a slot out for real would take four billion spawns.
    world.read_from(&br#"{"sinew": 1, "free": ["0v4294967295"]}"#[..])?;
    let last = world.spawn(());
    world.despawn(last)?;

    let hero = world.spawn((Position { x: 1.5, y: 0.1 }, Health(9), Hero));
    let orc = world.spawn((Position { x: -4.0, y: 2.0 }, Health(3), Mind::Asleep));
    let ghost = world.spawn(Health(1));
    let wolf =
        world.spawn((Position { x: 0.0, y: 7.0 }, Health(5), Mind::Hunting { prey: hero, grudge: ghost }));
    let (sword, dust) = (world.spawn(()), world.spawn(()));

    let kept = world.snapshot_of(sword)?;
    world.despawn(sword)?;
    let between = world.spawn(());
    world.despawn(between)?;
    world.restore_entity(sword, &kept)?;

    world.set_name(hero, "Hero")?;
    world.set_name(sword, "Sting")?;
    world.relate(sword, ChildOf, hero)?;
    world.relate(wolf, Follows, orc)?;
    world.relate(wolf, Owes(7), hero)?;
    world.relate(orc, Owes(20), wolf)?;
    world.relate(orc, Owes(30), hero)?;
    world.insert(wolf, Poisoned(2))?;
    world.insert(orc, (Poisoned(1), Traitor))?;
    world.insert_resource(oddities());

    world.send(Shout("Halt!".to_owned()));
    world.reader("ears").events::<Shout>().count();
    world.send(Shout("Who goes there?".to_owned()));
    world.reader("hud").query::<Entity, Changed<Health>>();
    world.reader("hud").removed::<Health>().count();
    world.insert(orc, Health(2))?;
    world.despawn(ghost)?;
    world.despawn(dust)?;
    Ok(world)
}

/// Each form that a shape can have, but for those in the other types.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub is_open: bool,
    pub coins: u64,
    pub debt: Option<i32>,
    pub weight: f64,
    pub label: String,
    pub seal: std::ffi::CString,
    pub pockets: Vec<(u8, f32)>,
    pub secrets: Vec<u8>,
}

#[derive(Relation, Clone, Debug)]
#[relation(symmetric)]
pub struct Allied;

/// Maps of each kind: with keys that stay, with keys that vary, and with keys that are no texts.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Ledger {
    pub stats: BTreeMap<String, u8>,
    pub skills: BTreeMap<String, f32>,
    pub debts: BTreeMap<Entity, i32>,
    pub nothing: BTreeMap<u8, u8>,
}

pub fn ledgers() -> [Ledger; 2] {
    [("lore", vec![]), ("mining", vec![("3v1".parse().unwrap(), -5)])].map(|(skill, debts)| Ledger {
        stats: [("luck".to_owned(), 2), ("wit".to_owned(), 9)].into(),
        skills: [(skill.to_owned(), 0.5), ("sword".to_owned(), 2.0)].into(),
        debts: debts.into_iter().collect(),
        nothing: BTreeMap::new(),
    })
}

/// Spelled out, with keys that take one byte, two, and their full text.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Census(pub BTreeMap<String, u128>);

pub fn census() -> Census {
    Census((0..66).map(|key| (key.to_string(), if key == 0 { u128::MAX } else { key })).collect())
}

pub fn packs() -> [Pack; 2] {
    let first = Pack {
        is_open: true,
        coins: u64::MAX,
        debt: Some(-300),
        weight: 1.0 / 3.0,
        label: "A label too long to be a word of the shape".to_owned(),
        seal: c"\xff".into(),
        pockets: vec![(1, 0.5), (200, -0.0)],
        secrets: vec![],
    };
    [first.clone(), Pack { is_open: false, coins: 3, debt: None, pockets: vec![], ..first }]
}

pub fn blank_world_v2() -> World {
    let mut world = blank_world();
    world.register::<Pack>();
    world.register::<Ledger>();
    world.register_relation::<Allied>();
    world.register_resource::<Census>();
    world
}

/// [`world`], with packed values, a symmetric link and a type that is defined at run time.
pub fn world_v2() -> Result<World, Error> {
    let mut world = world()?;
    for (id, pack) in ["1v1", "2v1"].into_iter().zip(packs()) {
        world.insert(id.parse().unwrap(), pack)?;
    }
    world.relate("4v1".parse().unwrap(), Allied, "2v1".parse().unwrap())?;
    let fields = sinew::reflect::Fields::parse(r#"{"power": "u8", "runes": ["string"]}"#)?;
    world.define_component("mod.Charm", &fields)?;
    world.insert_json("4v1".parse().unwrap(), "mod.Charm", r#"{"power": 3, "runes": ["ash"]}"#)?;
    Ok(world)
}

/// What the fixtures of version 2 hold: [`world_v2`], and the rest of what the format has.
pub fn whole_world_v2() -> Result<World, Error> {
    use sinew::reflect::{Definition, Fields, Kind};

    let mut world = world_v2()?;
    let [hero, orc, wolf] = ["1v1", "2v1", "4v1"].map(|id| id.parse::<Entity>().unwrap());
    world.reader("map").query::<Entity, Added<Ledger>>();
    for (id, ledger) in [orc, hero].into_iter().zip(ledgers()) {
        world.insert(id, ledger)?;
    }
    world.insert_resource(census());
    let mood = Fields::parse(r#"{"mood": {"enum": ["Calm", {"Wary": "entity"}]}, "at": {"x": "f64"}}"#)?;
    world.define(&Definition::new(Kind::Relation, "mod.Fears", &mood).with("exclusive"))?;
    world.relate_json(orc, "mod.Fears", r#"{"mood": {"Wary": "1v1"}, "at": {"x": 0.1}}"#, wolf)?;
    world.define(&Definition::new(Kind::Resource, "mod.Tide", &Fields::parse(r#"{"height": "i16"}"#)?))?;
    world.insert_resource_value("mod.Tide", &sinew::save::Value::from_json(r#"{"height": -2}"#)?)?;
    world.define(&Definition::new(Kind::Component, "mod.Cursed", &Fields::default()).with("sparse"))?;
    world.insert_json(wolf, "mod.Cursed", "null")?;

    // Events expire only while a schedule runs.
    let mut text = Vec::new();
    world.write_to(&mut text, Format::Json)?;
    let text = String::from_utf8_lossy(&text).replacen(r#""seen": {"#, r#""expiring": 1, "seen": {"#, 1);
    world.read_from(text.as_bytes()).map(|()| world)
}

/// A binary save of version 1 around any CBOR, with a true length and hash.
pub fn sealed(tree: &[u8]) -> Vec<u8> {
    sealed_as(1, tree)
}

pub fn sealed_as(version: u32, tree: &[u8]) -> Vec<u8> {
    let len = 20 + tree.len() as u64;
    let mut file = [&BINARY[..8], &version.to_le_bytes(), &len.to_le_bytes(), tree].concat();
    let hashes =
        file.chunks(1 << 16).zip(0..).map(|(block, seed)| xxhash_rust::xxh3::xxh3_64_with_seed(block, seed));
    file.extend(hashes.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
    file
}
