//! A save carries its definitions.

use super::*;
use crate::support::assert_mentions;
use serde::{Deserialize, Serialize};
use sinew::save::SaveFile;

fn saved(world: &World, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.write_to(&mut bytes, format).unwrap();
    bytes
}

#[test]
fn a_world_that_knows_nothing_loads_them_in_either_form() {
    let mut world = World::new();
    let sheet = component(&mut world, "Sheet", SHEET[0]);
    define(&mut world, Kind::Component, "Lit", "{}", &["sparse"]);
    define(
        &mut world,
        Kind::Relation,
        "In",
        r#"{"slot": "u8"}"#,
        &["exclusive", "on_target_despawn=despawn"],
    );
    define(&mut world, Kind::Resource, "Weather", r#"{"rain": "f32"}"#, &[]);
    component(&mut world, "Unused", "{}");
    let [hero, lamp] = [[("Sheet", SHEET[1])], [("Lit", "null")]].map(|held| spawn(&mut world, &held));
    world.relate_json(lamp, "In", r#"{"slot": 2}"#, hero).unwrap();
    world
        .insert_resource_value("Weather", &sinew::save::Value::from_json(r#"{"rain": 1}"#).unwrap())
        .unwrap();

    for format in [Format::Json, Format::Binary] {
        let bytes = saved(&world, format);
        let file = SaveFile::from_bytes(&bytes).unwrap();
        assert_eq!(
            Vec::from_iter(file.definitions().map(Definition::name)),
            ["Lit", "Sheet", "In", "Weather"]
        );
        assert!(file == SaveFile::of(&world.snapshot().unwrap()).unwrap());
        assert_eq!(View::from(&file).query("Sheet.stats.hp == 3").unwrap().entities, [hero]);

        let mut later = World::new();
        later.read_from(&bytes[..]).unwrap();
        assert_eq!((later.checksum(), saved(&later, format)), (world.checksum(), bytes));
        assert_eq!(shown(&later, hero, "Sheet"), SHEET[1]);
        assert_eq!(later.stored_type(Kind::Component, "Sheet"), Ok(sheet));
        later.despawn(hero).unwrap();
        assert!(!later.contains(lamp));
    }
}

#[test]
fn the_worlds_own_type_wins_and_takes_the_fields_that_it_knows() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Charm {
        power: u32,
    }

    let mut old = World::new();
    component(&mut old, "Charm", r#"{"power": "u8", "gone": "string", "runes": [{"id": "u8"}]}"#);
    let ring = spawn(&mut old, &[("Charm", r#"{"power": 7, "gone": "x", "runes": [{"id": 1}]}"#)]);
    for format in [Format::Json, Format::Binary] {
        let bytes = saved(&old, format);
        let [mut revised, mut compiled, mut clashing] = [(); 3].map(|()| World::new());
        let declared =
            r#"{"runes": [{"id": "u8", "lit": "bool"}], "power": "f32", "use": {"enum": [{"On": ["u8"]}]}}"#;
        component(&mut revised, "Charm", declared);
        revised.read_from(&bytes[..]).unwrap();
        let wanted = r#"{"runes": [{"id": 1, "lit": false}], "power": 7.0, "use": {"On": []}}"#;
        assert_eq!(shown(&revised, ring, "Charm"), wanted);

        compiled.register::<Charm>();
        compiled.read_from(&bytes[..]).unwrap();
        assert_eq!(compiled.get(ring), Some(&Charm { power: 7 }));

        component(&mut clashing, "Charm", r#"{"power": "string"}"#);
        assert_mentions(clashing.read_from(&bytes[..]).unwrap_err(), &["Charm", ".power"]);
        assert!(clashing.is_empty());
    }
}

#[test]
fn a_bad_definition_or_value_in_a_file_defines_nothing() {
    let good = r#"{"sinew": 2, "definitions": {"components": {"Relic": {"fields": {"age": "u8", "at": "f32"}}}},
        "entities": [{"id": "0v1", "components": {"Relic": {"age": 3, "at": 0}}}]}"#;
    let mut world = World::new();
    for (from, to, words) in [
        (r#""sinew": 2"#, r#""sinew": 1"#, &["definitions", "version 2"][..]),
        (r#""u8""#, r#""byte""#, &["definitions", "Relic", "field age"]),
        (r#"{"fields""#, r#"{"options": ["acyclic"], "fields""#, &["Relic", "acyclic"]),
        (r#"{"fields""#, r#"{"colour": 1, "fields""#, &["Relic", "only"]),
        (r#""Relic""#, r#""sinew.Relic""#, &["library's own"]),
        (r#""age": 3"#, r#""age": 300"#, &["Relic of entity 0v1", ".age"]),
        (r#", "at": 0"#, "", &["missing field `at`"]),
    ] {
        assert_mentions(world.read_from(good.replace(from, to).as_bytes()).unwrap_err(), words);
    }
    world.accept_definitions(false);
    assert!(matches!(world.read_from(good.as_bytes()), Err(Error::Unregistered { .. })));
    world.accept_definitions(true);
    assert!(world.is_empty() && world.stored_type(Kind::Component, "Relic").is_err());
    world.read_from(good.as_bytes()).unwrap();
    assert_eq!(View::from(&world).query("Relic.age == 3").unwrap().entities.len(), 1);
}

#[test]
fn a_type_that_is_no_longer_held_leaves_no_trace() {
    let [mut plain, mut modded] = [(); 2].map(|()| World::new());
    define(&mut modded, Kind::Component, "Mark", "{}", &["sparse"]);
    define(&mut modded, Kind::Relation, "Hunts", "{}", &[]);
    let wolf = plain.spawn(());
    spawn(&mut modded, &[("Mark", "null")]);
    modded.relate_json(wolf, "Hunts", "null", wolf).unwrap();
    modded.remove_by_stable_name(wolf, "Mark");
    modded.unrelate_by_stable_name(wolf, "Hunts", wolf).unwrap();
    for format in [Format::Json, Format::Binary] {
        assert_eq!(saved(&modded, format), saved(&plain, format));
    }

    let idle = r#"{"sinew": 2, "definitions": {"components": {"Mark": {"fields": {}}}}}"#;
    assert_eq!(SaveFile::from_bytes(idle.as_bytes()).unwrap().definitions().count(), 0);
}
