//! A type that is defined at run time works with each of the other features.

use super::*;
use crate::property::{check, sequence};
use crate::support::Log;
use serde::{Deserialize, Serialize};
use sinew::reflect::Moment;
use sinew::save::Value;

#[test]
fn text_queries_prefabs_and_clones_see_them() {
    let mut world = World::new();
    component(&mut world, "Loot", r#"{"gold": "u32", "kind": "string"}"#);
    component(&mut world, "Cursed", "{}");
    define(&mut world, Kind::Component, "Blueprint", "{}", &["no_inherit"]);
    let chest = world.spawn_prefab(());
    for (name, json) in
        [("Loot", r#"{"gold": 5, "kind": "coins"}"#), ("Cursed", "null"), ("Blueprint", "null")]
    {
        world.insert_json(chest, name, json).unwrap();
    }
    let [rich, plain] = [(); 2].map(|()| world.instantiate(chest).unwrap());
    world.patch_json(rich, "Loot", "/gold", "50").unwrap();
    assert!(world.remove_by_stable_name(plain, "Cursed"));
    let copy = world.clone_entity(rich).unwrap();

    let found = |query| View::from(&world).query(query).unwrap().entities;
    assert_eq!(found("Loot.gold > 10, Cursed"), [rich, copy]);
    assert_eq!(found(r#"Loot.kind == "coins", !Cursed"#), [plain]);
    assert_eq!(found("Blueprint"), []);
}

#[test]
fn a_relation_keeps_its_values_and_its_options() {
    let mut world = World::new();
    define(&mut world, Kind::Relation, "Owes", r#"{"why": "string"}"#, &[]);
    define(&mut world, Kind::Relation, "In", "{}", &["exclusive", "acyclic", "on_target_despawn=despawn"]);
    let [coin, purse, chest] = [(); 3].map(|()| world.spawn(()));
    let links = |world: &World, source| {
        Vec::from_iter(
            View::from(world).links(source).iter().map(|link| format!("{} {}", link.target, link.value)),
        )
    };

    world.relate_json(purse, "Owes", r#"{"why": "rent"}"#, chest).unwrap();
    let before = world.snapshot().unwrap();
    world.relate_json(purse, "Owes", r#"{"why": "dice"}"#, chest).unwrap();
    assert_eq!(links(&world, purse), [r#"2v1 {"why": "dice"}"#]);
    world.restore(&before).unwrap();
    assert_eq!(links(&world, purse), [r#"2v1 {"why": "rent"}"#]);
    assert_eq!(world.unrelate_by_stable_name(purse, "Owes", chest), Ok(true));
    assert_eq!(world.unrelate_by_stable_name(purse, "Owes", chest), Ok(false));

    world.relate_json(coin, "In", "null", chest).unwrap();
    world.relate_json(coin, "In", "null", purse).unwrap();
    assert_eq!(links(&world, coin), ["1v1 null"]);
    assert!(matches!(world.relate_json(purse, "In", "null", coin), Err(Error::Cycle { .. })));
    assert_eq!(View::from(&world).query("(In, #1v1)").unwrap().entities, [coin]);
    world.despawn(purse).unwrap();
    assert!(!world.contains(coin));
}

#[test]
fn members_of_a_set_replace_each_other_and_rust_ones() {
    #[derive(Component)]
    #[component(one_of = "stance")]
    struct Standing;

    let mut world = World::new();
    define(&mut world, Kind::Component, "Flying", "{}", &["one_of=stance"]);
    let bird = world.spawn(Standing);
    world.insert_json(bird, "Flying", "null").unwrap();
    assert!(!world.has::<Standing>(bird));
    world.insert(bird, Standing).unwrap();
    assert_eq!(shown(&world, bird, "Flying"), "");
}

#[test]
fn a_resource_is_set_patched_and_rewound() {
    let mut world = World::new();
    define(&mut world, Kind::Resource, "Weather", r#"{"rain": "u8"}"#, &[]);
    assert_eq!(
        world.patch_resource_value("Weather", "/rain", &Value::Int(2)),
        Err(Error::MissingResource("Weather"))
    );
    world.insert_resource_value("Weather", &Value::from_json(r#"{"rain": 1}"#).unwrap()).unwrap();
    let before = world.snapshot().unwrap();
    world.patch_resource_value("Weather", "/rain", &Value::Int(2)).unwrap();
    assert_eq!(View::from(&world).resources()[0].1.to_string(), r#"{"rain": 2}"#);
    world.restore(&before).unwrap();
    assert_eq!(View::from(&world).resources()[0].1.to_string(), r#"{"rain": 1}"#);
}

#[test]
fn observers_hear_of_components_and_links() {
    let mut world = World::new();
    let heat = component(&mut world, "Heat", r#"{"now": "u8"}"#);
    let near = world.define_relation("Near", &Fields::default()).unwrap();
    let log = Log::new();
    for (stored, moment) in [heat, near]
        .into_iter()
        .flat_map(|of| [Moment::Add, Moment::Overwrite, Moment::Remove].map(|at| (of, at)))
    {
        let log = log.clone();
        let observer = world.observe_dynamic(stored, moment, move |seen, _, _| {
            log.push(format!(
                "{moment:?} {} {:?} {:?} {}",
                seen.entity, seen.target, seen.old_value, seen.value
            ));
        });
        assert_eq!(observer.is_err(), (stored, moment) == (near, Moment::Overwrite));
    }
    let stove = spawn(&mut world, &[("Heat", r#"{"now": 1}"#)]);
    world.patch_json(stove, "Heat", "/now", "2").unwrap();
    world.relate_json(stove, "Near", "null", stove).unwrap();
    world.despawn(stove).unwrap();
    assert_eq!(
        log.take(),
        [
            r#"Add 0v1 None None {"now": 1}"#,
            r#"Overwrite 0v1 None Some({"now": 1}) {"now": 2}"#,
            "Add 0v1 Some(0v1) None null",
            r#"Remove 0v1 None None {"now": 2}"#,
            "Remove 0v1 Some(0v1) None null",
        ]
    );
}

#[test]
fn a_reader_hears_of_removals() {
    let mut world = World::new();
    let wet = component(&mut world, "Wet", "{}");
    let towel = spawn(&mut world, &[("Wet", "null")]);
    assert_eq!(world.reader("hud").removed_dynamic(wet).unwrap().len(), 0);
    world.remove_by_stable_name(towel, "Wet");
    assert!(world.reader("hud").removed_dynamic(wet).unwrap().eq([towel]));
    assert!(world.reader("hud").removed_dynamic(StoredType::relation::<IsA>()).is_err());
}

#[test]
fn joins_follow_their_links() {
    let mut world = World::new();
    let armed = component(&mut world, "Armed", "{}");
    let allied = define(&mut world, Kind::Relation, "Allied", "{}", &["symmetric"]);
    let [north, south] = [spawn(&mut world, &[("Armed", "null")]), world.spawn(())];
    world.relate_json(north, "Allied", "null", south).unwrap();
    let guarded =
        sinew::Join::new(|[weak, strong]| [weak.link_dynamic(allied, strong), strong.has_dynamic(armed)]);
    assert!(world.join(&guarded).eq([[south, north]]));
    assert_eq!(View::from(&world).query("(Allied, ?ally), Armed(?ally)").unwrap().entities, [south]);
}

#[test]
fn a_local_one_stays_out_of_the_game() {
    let mut world = World::new();
    define(&mut world, Kind::Component, "Glow", r#"{"level": "u8"}"#, &["local"]);
    let lamp = world.spawn(());
    let (before, checksum) = (world.snapshot().unwrap(), world.checksum());
    world.insert_json(lamp, "Glow", r#"{"level": 3}"#).unwrap();
    assert_eq!(world.checksum(), checksum);
    world.restore(&before).unwrap();
    assert_eq!(shown(&world, lamp, "Glow"), r#"{"level": 3}"#);
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Flat {
    n: u8,
    x: f32,
}
#[derive(Component, Clone, Serialize, Deserialize)]
struct Wordy {
    n: u8,
    words: Vec<String>,
}
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse)]
struct Rare {
    n: u8,
    who: Option<Entity>,
}
#[derive(Component, Clone)]
struct Mark;

/// One world has these as Rust types, and the other defines them. Nothing may tell the two apart.
#[test]
fn a_world_of_defined_types_runs_as_one_of_rust_types() {
    const NAMES: [&str; 4] = ["Flat", "Wordy", "Rare", "Mark"];
    check(24, sequence((0..9_u8, 0..4_usize, 0..12_usize, 0..=255_u8), 80), |steps| {
        let mut worlds = [World::new(), World::new()];
        let [typed, defined] = &mut worlds;
        let sample = typed.spawn((
            Flat { n: 0, x: 0.0 },
            Wordy { n: 0, words: vec![] },
            Rare { n: 0, who: None },
            Mark,
        ));
        typed.despawn(sample).unwrap();
        component(defined, "Flat", r#"{"n": "u8", "x": "f32"}"#);
        component(defined, "Wordy", r#"{"n": "u8", "words": ["string"]}"#);
        define(defined, Kind::Component, "Rare", r#"{"n": "u8", "who": "entity"}"#, &["sparse"]);
        component(defined, "Mark", "{}");
        let sample = defined.spawn(());
        defined.despawn(sample).unwrap();

        let [typed, defined] = worlds.map(|mut world| {
            let mut kept = world.snapshot().unwrap();
            let mut story = Vec::new();
            for &(op, name, pick, n) in &steps {
                let entity = View::from(&world).entities().nth(pick % world.len().max(1)).unwrap_or(sample);
                let rest = [r#""x": 0.5"#, r#""words": ["a", "b"]"#, r#""who": "1v1""#];
                let json =
                    rest.get(name).map_or("null".to_owned(), |rest| format!(r#"{{"n": {n}, {rest}}}"#));
                let is_done = match op {
                    0 => world.spawn(()) != sample,
                    1 | 2 => world.insert_json(entity, NAMES[name], &json).is_ok(),
                    3 => world.patch_json(entity, NAMES[name], "/n", &n.to_string()).is_ok(),
                    4 => world.remove_by_stable_name(entity, NAMES[name]),
                    5 => world.clone_entity(entity).is_ok(),
                    6 => n % 2 == 0 && world.despawn(entity).is_ok(),
                    7 => !std::mem::replace(&mut kept, world.snapshot().unwrap()).diff(&kept).is_empty(),
                    _ => n % 4 == 0 && world.restore(&kept).is_ok(),
                };
                story.push((is_done, world.checksum().unwrap(), shown(&world, entity, NAMES[name])));
            }
            story
        });
        assert_eq!(typed, defined);
    });
}
