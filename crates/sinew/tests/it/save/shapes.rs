//! A value of any serde shape comes back from a save, or is refused by it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;

use proptest::collection::{btree_map, vec};
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::{option, sample::select};
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use sinew::prelude::*;
use sinew::save::Value;

use super::{FORMATS, written};
use crate::property::check;
use crate::support::assert_mentions;

macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, Serialize, Deserialize)]
        $item
    )*};
}

macro_rules! keys {
    ($($item:item)*) => { data! { $(#[derive(PartialEq, Eq, PartialOrd, Ord)] $item)* } };
}

keys! {
    struct Id(u64);
    struct Target(Option<Entity>);
    struct Blob(CString);
    #[serde(untagged)]
    enum HandleFirst { Handle(Entity), Number(u64), Text(String) }
    #[serde(untagged)]
    enum HandleLast { Number(Id), Text(String), Handle(Target) }
    #[serde(untagged)]
    enum BytesFirst { Bytes(Blob), Handle(Entity) }
    enum Key { Unit, Pair(i8, bool), Maybe(Option<Option<()>>), Handle(Entity) }
}

data! {
    enum Any {
        Unit,
        Empty(),
        Wide(i128, u128),
        Floats(f32, f64),
        Text(char, String),
        Handles(HandleFirst, HandleLast, BytesFirst),
        Typeless(Value),
        Maybe(Option<Option<Box<Any>>>),
        List(Vec<Any>),
        ByHandle(BTreeMap<HandleFirst, Any>),
        ByKey(BTreeMap<Key, Any>),
        Internal(Box<Internal>),
        Adjacent(Box<Adjacent>),
        Untagged(Box<Untagged>),
        Flat(Box<Flat<HandleFirst>>),
        FlatByKey(Box<Flat<Key>>),
    }
    #[serde(tag = "is")]
    enum Internal { Unit, Fields { who: Entity, any: Any }, Wraps(Inner) }
    #[serde(tag = "is", content = "of")]
    enum Adjacent { Unit, Wraps(Any), Tuple(Entity, Any), Fields { any: Any } }
    #[serde(untagged)]
    enum Untagged { Fields(Inner), Tuple(Entity, Any), Other(Value) }
    struct Inner { inner: Any }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Flat<K: Ord> {
    #[serde(flatten)]
    inner: Inner,
    #[serde(flatten)]
    rest: BTreeMap<K, u64>,
}

fn handle() -> impl Strategy<Value = Entity> + Clone {
    select(vec!["0v1".parse().unwrap(), "7v3".parse().unwrap(), Entity::PLACEHOLDER])
}

fn number() -> impl Strategy<Value = u64> {
    prop_oneof![0..30u64, handle().prop_map(Entity::to_bits), any::<u64>()]
}

fn text() -> impl Strategy<Value = String> {
    select(vec!["", "0v1", "7V3", "07v3", "4294967296", "$some", "$$", "é\n\u{202e}"]).prop_map(String::from)
}

fn handle_first() -> impl Strategy<Value = HandleFirst> {
    use HandleFirst::*;
    prop_oneof![handle().prop_map(Handle), number().prop_map(Number), text().prop_map(Text)]
}

fn key() -> impl Strategy<Value = Key> {
    prop_oneof![
        Just(Key::Unit),
        any::<(i8, bool)>().prop_map(|(number, flag)| Key::Pair(number, flag)),
        any::<Option<Option<()>>>().prop_map(Key::Maybe),
        handle().prop_map(Key::Handle),
    ]
}

fn leaf() -> impl Strategy<Value = Any> {
    let last = prop_oneof![
        number().prop_map(|number| HandleLast::Number(Id(number))),
        text().prop_map(HandleLast::Text),
        option::of(handle()).prop_map(|entity| HandleLast::Handle(Target(entity))),
    ];
    let bytes = prop_oneof![
        vec(1..=255u8, 0..12).prop_map(|bytes| BytesFirst::Bytes(Blob(CString::new(bytes).unwrap()))),
        handle().prop_map(BytesFirst::Handle),
    ];
    let typeless = prop_oneof![
        handle().prop_map(Value::Entity),
        number().prop_map(|number| Value::Int(number.into())),
        text().prop_map(Value::Text),
        Just(Value::Bytes(vec![255, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0])),
    ];
    prop_oneof![
        1 => select(vec![Any::Unit, Any::Empty(), Any::Wide(-1, 1), Any::Wide(i128::MIN, u128::MAX)]),
        1 => (proptest::num::f32::ANY, proptest::num::f64::ANY).prop_map(|(short, long)| Any::Floats(short, long)),
        1 => (any::<char>(), text()).prop_map(|(letter, text)| Any::Text(letter, text)),
        3 => (handle_first(), last, bytes).prop_map(|(first, last, bytes)| Any::Handles(first, last, bytes)),
        1 => typeless.prop_map(Any::Typeless),
    ]
}

fn anything() -> impl Strategy<Value = Any> {
    leaf().prop_recursive(4, 16, 2, |any| {
        let inner = any.clone().prop_map(|inner| Inner { inner });
        let wrapped = (0..9, handle(), any.clone()).prop_map(|(form, who, any)| match form {
            0 => Any::Internal(Internal::Unit.into()),
            1 => Any::Internal(Internal::Fields { who, any }.into()),
            2 => Any::Internal(Internal::Wraps(Inner { inner: any }).into()),
            3 => Any::Adjacent(Adjacent::Unit.into()),
            4 => Any::Adjacent(Adjacent::Wraps(any).into()),
            5 => Any::Adjacent(Adjacent::Tuple(who, any).into()),
            6 => Any::Adjacent(Adjacent::Fields { any }.into()),
            7 => Any::Untagged(Untagged::Fields(Inner { inner: any }).into()),
            _ => Any::Untagged(Untagged::Tuple(who, any).into()),
        });
        prop_oneof![
            6 => wrapped,
            1 => option::of(option::of(any.clone().prop_map(Box::new))).prop_map(Any::Maybe),
            1 => vec(any.clone(), 0..3).prop_map(Any::List),
            1 => btree_map(handle_first(), any.clone(), 0..3).prop_map(Any::ByHandle),
            1 => btree_map(key(), any, 0..3).prop_map(Any::ByKey),
            2 => (inner.clone(), btree_map(handle_first(), number(), 0..3))
                .prop_map(|(inner, rest)| Any::Flat(Flat { inner, rest }.into())),
            1 => (inner, btree_map(key(), number(), 0..2))
                .prop_map(|(inner, rest)| Any::FlatByKey(Flat { inner, rest }.into())),
        ]
    })
}

#[test]
fn any_value_comes_back_or_is_refused() {
    #[derive(Component, Clone, Debug, Serialize, Deserialize)]
    #[component(name = "Any", version = 3)]
    struct Later(Any);

    check(400, vec(anything(), 1..4), |values| {
        let mut world = World::from_iter(values.clone());
        let expected = format!("{values:?}");
        if let Err(refusal) = world.write_to(std::io::sink(), Format::Binary) {
            let has = |part| expected.contains(part);
            let is_buffered = expected.matches("Flat(").count() > 1 || has("Internal(") || has("Untagged(");
            assert!(
                has("FlatByKey")
                    || (has("Wide") && has("Flat("))
                    || (is_buffered && (has("Wide") || has("Flat("))),
                "{refusal}"
            );
            return assert_mentions(refusal, &["Any of entity", "would not load"]);
        }
        let mut later = World::new();
        later.register::<Later>().migrate(1, |typeless: Value| typeless).migrate(2, Later);
        let held = |world: &mut World| format!("{:?}", Vec::from_iter(world.query::<&Any>()));
        for file in FORMATS.map(|format| written(&world, format)) {
            world.read_from(&file[..]).unwrap();
            assert_eq!(held(&mut world), expected);
            later.read_from(&file[..]).unwrap();
            let migrated: Vec<_> = later.query::<&Later>().into_iter().map(|later| &later.0).collect();
            assert_eq!(format!("{migrated:?}"), expected);
        }
        let typed = Vec::from_iter(world.entities())
            .into_iter()
            .zip(values.iter().map(|any| Value::of(any).unwrap()));
        for (entity, value) in typed.clone() {
            world.insert_value(entity, "Any", &value).unwrap();
        }
        assert_eq!(held(&mut world), expected);
        for (entity, value) in typed {
            world.insert_json(entity, "Any", &value.to_string()).unwrap();
        }
        assert_eq!(held(&mut world), expected);
    });
}

#[test]
fn what_would_not_load_leaves_the_old_file() {
    #[track_caller]
    fn refused<T: Component>(good: Vec<T>, bad: T, cause: &str) {
        let (folder, mut world) = (tempfile::tempdir().unwrap(), World::from_iter(good));
        let path = folder.path().join("game.sav");
        world.save(&path).unwrap();
        let old = std::fs::read(&path).unwrap();
        let entity = world.spawn(bad).to_string();
        assert_mentions(world.save(&path).unwrap_err(), &[&entity, cause]);
        assert_eq!(std::fs::read(&path).unwrap(), old);
    }
    data! {
        struct Seed { seed: u128 }
        struct Lost { #[serde(flatten)] seed: Option<Seed> }
        struct Clash { hp: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }
        struct Skips { #[serde(skip_serializing_if = "Vec::is_empty")] items: Vec<u8> }
        struct Omits { #[serde(skip_serializing)] _cache: u8, text: String }
        enum OneWay { Fine, #[serde(skip_deserializing)] Gone }
        struct Link(Option<Box<Link>>);
    }
    let tagged = |any| Internal::Wraps(Inner { inner: any });
    refused(vec![tagged(Any::Unit)], tagged(Any::Wide(1, 1)), "i128");
    refused(vec![Lost { seed: None }], Lost { seed: Some(Seed { seed: 1 }) }, "u128");
    let clash = |key: &str| Clash { hp: 1, rest: BTreeMap::from([(key.into(), 2)]) };
    refused(vec![clash("mp")], clash("hp"), "duplicate field `hp`");
    refused(vec![Skips { items: vec![1] }], Skips { items: vec![] }, "missing field `items`");
    refused(vec![], Omits { _cache: 1, text: "long".repeat(1000) }, "missing field `_cache`");
    refused(vec![OneWay::Fine], OneWay::Gone, "unknown variant `Gone`");
    let chain = |len| (0..len).fold(Link(None), |next, _| Link(Some(next.into())));
    refused(vec![chain(128)], chain(2000), "128 levels");
}

#[test]
fn a_save_decodes_one_plain_value_of_each_component_and_resource() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static DECODED: AtomicUsize = AtomicUsize::new(0);
    fn counted<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Entity>, D::Error> {
        DECODED.fetch_add(1, Ordering::Relaxed);
        Vec::deserialize(from)
    }
    #[derive(Component, Resource, Clone, Serialize, Deserialize)]
    struct Plain(#[serde(deserialize_with = "counted")] Vec<Entity>, Key);

    let plain = |len| Plain(vec![Entity::PLACEHOLDER; len], Key::Unit);
    let mut world = World::from_iter((0..100).map(plain));
    world.spawn((plain(1), Id(1)));
    world.insert_resource(plain(1000));
    written(&world, Format::Binary);
    assert_eq!(DECODED.load(Ordering::Relaxed), 2);
}

#[test]
fn a_number_is_a_handle_only_where_nothing_else_could_be_meant() -> Result<(), Error> {
    let mut world = World::new();
    let who = world.spawn((Target(None), Internal::Unit, BytesFirst::Handle(Entity::PLACEHOLDER)));
    let foreign = serde_json::to_string(&Internal::Fields { who, any: Any::Unit }).unwrap();
    world.insert_json(who, "Internal", &foreign)?;
    assert!(matches!(world.get(who), Some(&Internal::Fields { who: found, .. }) if found == who));
    world.insert_json(who, "Target", "4294967296")?;
    assert_eq!(world.get(who), Some(&Target(Some(who))));
    assert!(world.insert_json(who, "BytesFirst", "4294967296").is_err());
    assert!(Value::Entity(who).to::<Id>().is_err());
    Ok(())
}

#[test]
fn serde_json_reads_the_handles_that_it_writes() {
    #[track_caller]
    fn spelled<T: Serialize + serde::de::DeserializeOwned + Debug>(value: T, json: &str) {
        assert_eq!(serde_json::to_string(&value).unwrap(), json);
        let tree = serde_json::to_value(&value).unwrap();
        let reads: [Result<T, _>; 3] = [
            serde_json::from_str(json),
            serde_json::from_reader(json.as_bytes()),
            serde_json::from_value(tree),
        ];
        reads.into_iter().for_each(|read| assert_eq!(format!("{:?}", read.unwrap()), format!("{value:?}")));
    }
    data! {
        #[serde(tag = "is")]
        enum Threat { By { who: BTreeMap<Entity, Entity> } }
    }
    let entity: Entity = "0v1".parse().unwrap();
    let map = BTreeMap::from([(entity, entity)]);
    spelled(map.clone(), r#"{"4294967296":4294967296}"#);
    spelled(Threat::By { who: map }, r#"{"is":"By","who":{"4294967296":4294967296}}"#);
    spelled(HandleFirst::Handle(entity), "4294967296");
    spelled(HandleFirst::Text("4294967296".into()), r#""4294967296""#);
    assert_eq!(serde_json::from_str::<Entity>(r#""0v1""#).unwrap(), entity);
}

/// A type's values lie together in a file, so a load must share them out, also after the quick way has given up.
#[test]
fn values_return_to_their_own_tables() -> Result<(), Error> {
    use super::sample::{self, Health, Hero, Position};

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Purse {
        coins: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gem: Option<u8>,
    }
    let mut world = sample::blank_world();
    for number in 0..400 {
        let id = world.spawn(Purse { coins: number, gem: (number != 202).then_some(1) });
        if number & 1 != 0 {
            world.insert(id, Hero)?;
        }
        if number & 2 != 0 {
            world.insert(id, Position { x: number as f32, y: 0.5 })?;
        }
        if number % 97 == 0 {
            world.insert(id, Health(number as i32))?;
        }
    }
    let (binary, json) = (super::written(&world, Format::Binary), super::json(&world));
    assert_eq!(super::converted(json.as_bytes(), Format::Binary), binary);
    assert_eq!(super::converted(&binary, Format::Json), json.as_bytes());
    let file = sinew::save::SaveFile::from_bytes(&binary)?;
    let report = sinew::reflect::View::from(&file).report();
    let size = |names: &[&str]| report.tables.iter().find(|table| table.components == names).unwrap().bytes;
    assert_eq!(size(&["Health", "Hero", "Position", "Purse"]), 2 + 1 + 8 + 4);

    let checksum = world.checksum()?;
    world.clear();
    world.read_from(&binary[..])?;
    assert_eq!(world.checksum()?, checksum);
    Ok(())
}

#[test]
#[expect(unreachable_patterns, reason = "serde's derive notices the doubled key")]
fn a_large_value_is_refused_for_the_same_mistakes_as_a_small_one() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Sound(Vec<u8>);
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Skips {
        tiles: Vec<u8>,
        #[serde(skip_serializing)]
        _seed: u8,
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Doubled {
        tiles: Vec<u8>,
        #[serde(rename = "tiles")]
        more: Vec<u8>,
    }

    let save = |world: World| world.write_to(std::io::sink(), Format::Binary);
    for tiles in [vec![7; 10], vec![7; 10_000]] {
        save(World::from_iter([Sound(tiles.clone())])).unwrap();
        let skips = save(World::from_iter([Skips { tiles: tiles.clone(), _seed: 1 }]));
        assert_mentions(skips.unwrap_err(), &["would not load", "_seed"]);
        let doubled = save(World::from_iter([Doubled { tiles: tiles.clone(), more: tiles }]));
        assert_mentions(doubled.unwrap_err(), &["would not load", "tiles"]);
    }
}

#[test]
fn a_mistake_is_found_in_a_part_whose_names_were_all_seen_in_another() {
    data! {
        enum Mode { Off, On(u8) }
        struct Named { x: u8, #[serde(skip_serializing)] _lost: u8 }
        struct Unnamed(u8, u8, #[serde(skip_serializing)] u8);
        struct Skipped { #[serde(skip_serializing_if = "Vec::is_empty")] x: Vec<u8> }
        enum Renamed {
            Sound,
            #[serde(rename(serialize = "Off"))]
            Unit,
            #[serde(rename(serialize = "On"))]
            Newtype(u8),
        }
        struct On { x: u8, #[serde(skip_serializing)] _lost: u8 }
        #[serde(tag = "kind", content = "data", rename_all = "lowercase")]
        enum Adjacent { Text(u8), #[serde(skip_deserializing)] Data(u8) }
        #[serde(tag = "kind")]
        enum Tagged {
            Long { x: u8, y: u8 },
            Short { x: u8, #[serde(skip_serializing)] _lost: u8 },
            Other { y: u8, #[serde(rename(serialize = "modes"))] z: u8 },
        }
    }
    macro_rules! assert_refused {
        ($part:ty: $($inner:expr),*) => {{
            data! {
                struct Outer {
                    #[serde(default, skip_serializing_if = "Option::is_none")]
                    x: Option<u8>,
                    modes: [Mode; 2],
                    inner: Option<$part>,
                }
            }
            let rows = [(None, None), (Some(1), None), $((Some(1), Some($inner))),*];
            let world = World::from_iter(rows.map(|(x, inner)| Outer { x, modes: [Mode::Off, Mode::On(1)], inner }));
            for format in FORMATS {
                assert_mentions(world.write_to(std::io::sink(), format).unwrap_err(), &["would not load"]);
            }
        }};
    }

    assert_refused!(Named: Named { x: 1, _lost: 2 });
    assert_refused!(Unnamed: Unnamed(1, 2, 3));
    assert_refused!(Skipped: Skipped { x: vec![1] }, Skipped { x: vec![] });
    assert_refused!(Renamed: Renamed::Sound, Renamed::Unit);
    assert_refused!(Renamed: Renamed::Sound, Renamed::Newtype(1));
    assert_refused!(Adjacent: Adjacent::Text(1), Adjacent::Data(2));
    assert_refused!(On: On { x: 1, _lost: 2 });
    assert_refused!(Tagged: Tagged::Long { x: 1, y: 2 }, Tagged::Short { x: 1, _lost: 2 });
    assert_refused!(Tagged: Tagged::Long { x: 1, y: 2 }, Tagged::Other { y: 1, z: 2 });
}

#[test]
fn a_struct_that_is_read_only_as_a_list_is_refused_unless_its_values_are_large() -> Result<(), Error> {
    #[derive(Component, Clone, Serialize)]
    struct Map {
        tiles: Vec<u8>,
    }
    struct AsList;
    impl<'de> Visitor<'de> for AsList {
        type Value = Map;
        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a list")
        }
        fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Map, A::Error> {
            Ok(Map { tiles: fields.next_element()?.unwrap() })
        }
    }
    impl<'de> Deserialize<'de> for Map {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Map, D::Error> {
            from.deserialize_struct("Map", &["tiles"], AsList)
        }
    }

    let maps = |len| World::from_iter(vec![Map { tiles: vec![7; len] }; 3]);
    let small = maps(2000).write_to(std::io::sink(), Format::Binary);
    assert_mentions(small.unwrap_err(), &["would not load"]);

    let (mut large, mut bytes) = (maps(10_000), Vec::new());
    large.write_to(&mut bytes, Format::Binary)?;
    let checksum = large.checksum()?;
    large.clear();
    large.read_from(&bytes[..])?;
    assert_eq!(large.checksum()?, checksum);
    Ok(())
}
