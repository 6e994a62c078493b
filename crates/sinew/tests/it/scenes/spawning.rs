//! What a scene makes.

use super::*;
use serde::{Deserialize, Serialize};
use sinew::reflect::{Fields, View};
use std::sync::{Arc, Mutex};

#[test]
fn the_fixture_means_what_it_always_has() -> Result<(), Error> {
    let mut world = used_world();
    let root = world.spawn_scene(&SceneFile::parse(FIXTURE)?)?;
    let [camp, wagon, war_wagon, lead, last] = children(&world, root)[..] else { panic!() };
    assert_eq!((world.name(root), world.target::<ChildOf>(root)), (None, None));
    assert_eq!((world.get(camp), world.get(camp)), (Some(&Place(4.0, -2.5)), Some(&Label("3v1".into()))));
    assert!(!world.is_enabled(camp) && world.has::<Prefab>(at(&world, wagon, "Bow")));
    assert_eq!(world.components(war_wagon), ["Health", "sinew.Prefab"]);
    assert_eq!(children(&world, war_wagon).len(), 1);

    let [bow, lamp, flag, driver] = children(&world, lead)[..] else { panic!() };
    assert_eq!(
        (world.get(lead), world.get(bow)),
        (Some(&Health { now: 9, max: 20 }), Some(&Health { now: 2, max: 5 }))
    );
    assert_eq!(world.get(lead), Some(&Speed { walk: 3, run: 6 }));
    assert_eq!(world.get(lead), Some(&Aim { at: bow, spare: vec![] }));
    assert_eq!(world.get(lead), Some(&Pack([("gold".into(), 7)].into())));
    assert_eq!([lamp, flag].map(|part| &*world.get::<Label>(part).unwrap().0), ["lamp", "banner"]);
    assert_eq!((world.name(driver), world.target::<Serves>(lead)), (Some("Driver"), Some(camp)));
    assert!(world.is_a(lead, wagon) && !world.has::<Prefab>(bow));

    let [own_bow, _] = children(&world, last)[..] else { panic!() };
    let spare = vec![bow, Entity::PLACEHOLDER, world.lookup("Town").unwrap()];
    assert_eq!(world.get(last), Some(&Aim { at: own_bow, spare }));
    assert!(!world.has::<Speed>(last) && world.target::<Serves>(last).is_none());
    assert_eq!(world.relation(last, lead), Some(&Owes(12)));
    Ok(())
}

#[test]
fn an_entry_gets_what_instantiate_would_give() -> Result<(), Error> {
    let mut world = used_world();
    let library = world.spawn_scene(&SceneFile::parse(FIXTURE)?)?;
    world.set_name(library, "library")?;
    let from_file = world.spawn_scene(&scene(r#"{"is_a": "library.WarWagon"}"#))?;
    let by_hand = world.spawn(());
    world.scope(by_hand, |world| world.instantiate(at(world, library, "WarWagon")))??;
    assert_eq!(describe(&world, from_file).len(), 4);
    assert_eq!(describe(&world, from_file), describe(&world, by_hand));
    Ok(())
}

#[test]
fn spelling_does_not_count() -> Result<(), Error> {
    let checksum = |bytes: &[u8]| {
        let mut world = used_world();
        world.spawn_scene(&SceneFile::from_bytes(bytes).unwrap()).and_then(|_| world.checksum()).unwrap()
    };
    fn backwards(json: &serde_json::Value) -> String {
        let joined = |items: Vec<String>| items.join(",\n\n");
        match json {
            serde_json::Value::Array(items) => format!("[{}]", joined(items.iter().map(backwards).collect())),
            serde_json::Value::Object(map) => {
                let entries = map.iter().rev().map(|(key, value)| format!("{key:?}: {}", backwards(value)));
                format!("{{{}}}", joined(entries.collect()))
            }
            other => other.to_string(),
        }
    }
    let json: serde_json::Value = serde_json::from_str(FIXTURE).unwrap();
    let windows = format!("\u{feff}\r\n{}", FIXTURE.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &wide, json.to_string().as_bytes(), backwards(&json).as_bytes()] {
        assert_eq!(checksum(bytes), checksum(FIXTURE.as_bytes()));
    }
    SceneFile::parse(&windows).map(drop)
}

#[test]
fn fields_merge_at_any_depth_and_variants_replace() -> Result<(), Error> {
    let mut world = used_world();
    let root = world.spawn_scene(&scene(
        r#"{"name": "Scout", "prefab": true,
            "components": {"Order": {"March": {"x": 1, "y": 2}}, "Pack": {"rope": 1}, "Foe": null}},
           {"name": "A", "is_a": "Scout", "components": {"Order": {"March": {"y": 5}}, "Pack": {"salt": 2}}},
           {"name": "B", "is_a": "Scout", "components": {"Order": {"Follow": {"$ref": "A"}}, "Friend": {}}}"#,
    ))?;
    let [a, b] = ["A", "B"].map(|name| at(&world, root, name));
    assert_eq!((world.get(a), world.get(b)), (Some(&Order::March { x: 1, y: 5 }), Some(&Order::Follow(a))));
    assert_eq!(world.get::<Pack>(a).unwrap().0.len(), 2);
    assert_eq!(world.components(b), ["Friend", "Health", "Order", "Pack"]);
    Ok(())
}

#[test]
fn a_map_of_any_size_merges_by_key() -> Result<(), Error> {
    for size in [0, 3, 40] {
        let mut expected: std::collections::BTreeMap<_, _> =
            (0..size).map(|at| (format!("k{at}"), at)).collect();
        let mut world = used_world();
        let root = world.spawn_scene(&scene(&format!(
            r#"{{"name": "Mule", "prefab": true, "components": {{"Pack": {expected:?}}}}},
               {{"name": "A", "is_a": "Mule", "components": {{"Pack": {{"new": 7, "k2": 8, "k0": 9}}}}}}"#
        )))?;
        expected.extend([("new".into(), 7), ("k2".into(), 8), ("k0".into(), 9)]);
        assert_eq!(world.get(at(&world, root, "A")), Some(&Pack(expected)));
    }
    Ok(())
}

#[test]
fn old_fields_are_merged_before_they_are_migrated() -> Result<(), Error> {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(version = 2)]
    struct Wounds(i32);

    let mut world = World::new();
    world.register::<Wounds>().renamed_from("Life").migrate(1, |old: Health| Wounds(old.max - old.now));
    let root = world.spawn_scene(&SceneFile::parse(
        r#"{"sinew_scene": 1, "entities": [
            {"name": "Orc", "prefab": true, "components": {"Life": {"now": 4, "max": 9}}},
            {"name": "Chief", "is_a": "Orc", "components": {"Life": {"max": 30}}}]}"#,
    )?)?;
    assert_eq!(world.get(at(&world, root, "Chief")), Some(&Wounds(26)));
    Ok(())
}

#[test]
fn a_path_leads_into_the_scene_before_the_world() -> Result<(), Error> {
    let mut world = used_world();
    let root = world.spawn_scene(&scene(
        r##"{"name": "Town"}, {}, {}, {"name": "Sign", "components": {"Aim":
            {"at": {"$ref": "Town"}, "spare": [{"$ref": ".Town"}, {"$ref": "#1"}]}}}"##,
    ))?;
    let [town, _, second, sign] = children(&world, root)[..] else { panic!() };
    assert_eq!(world.get(sign), Some(&Aim { at: town, spare: vec![world.lookup("Town").unwrap(), second] }));
    Ok(())
}

#[test]
fn both_ends_may_give_a_symmetric_link() -> Result<(), Error> {
    let mut world = used_world();
    let root = world.spawn_scene(&scene(
        r#"{"name": "A", "links": [{"relation": "Allied", "target": "B"}]},
           {"name": "B", "links": [{"relation": "Allied", "target": "A"}, {"relation": "Allied", "target": "Town"}]}"#,
    ))?;
    let [a, b] = ["A", "B"].map(|name| at(&world, root, name));
    assert!(
        world.targets::<Allied>(a).eq([b]) && world.targets::<Allied>(world.lookup("Town").unwrap()).eq([b])
    );
    assert_eq!(world.scene_of([a, b])?.to_string().matches("Allied").count(), 2);
    Ok(())
}

#[test]
fn it_is_an_ordinary_edit() -> Result<(), Error> {
    let (mut world, level) = (used_world(), SceneFile::parse(FIXTURE)?);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let notes = Arc::clone(&seen);
    world.on_add::<Aim>(move |entity, aim, world, _| {
        notes.lock().unwrap().push(world.target::<ChildOf>(aim.at) == Some(entity));
    });
    let (town, start) = (world.lookup("Town").unwrap(), world.snapshot()?);
    let root = world.scope(town, |world| world.spawn_scene(&level))??;
    assert_eq!((world.target::<ChildOf>(root), &seen.lock().unwrap()[..]), (Some(town), &[true, true][..]));

    let checksum = world.checksum()?;
    world.restore(&start)?;
    let mut commands = CommandBuffer::new();
    let pending = commands.spawn_scene(&level).id();
    commands.relate(pending, ChildOf, town);
    assert!(commands.apply(&mut world).is_clean());
    assert_eq!(world.checksum()?, checksum);
    commands.spawn_scene(&scene(r#"{"is_a": "Nobody"}"#));
    assert!(!commands.apply(&mut world).is_clean());
    Ok(())
}

#[test]
fn components_defined_at_run_time_are_like_any_other() -> Result<(), Error> {
    let mut world = World::new();
    world.define_component("Mana", &Fields::parse(r#"{"now": "f32", "school": "string"}"#)?)?;
    let entries = r#"{"name": "Mage", "prefab": true, "components": {"Mana": {"now": 4, "school": "fire"}}},
        {"name": "Elder", "is_a": "Mage", "components": {"Mana": {"now": 40}}}"#;
    let parse =
        |entries: &str| SceneFile::parse(&format!(r#"{{"sinew_scene": 1, "entities": [{entries}]}}"#));
    let root = world.spawn_scene(&parse(entries)?)?;
    world.reload_scene(root, &parse(entries)?, &parse(&entries.replace("fire", "frost"))?)?;
    world.spawn_scene(&world.scene_of([root])?)?;
    assert_eq!(View::from(&world).query(r#"Mana.now == 40, Mana.school == "frost""#)?.entities.len(), 2);
    let error = world.spawn_scene(&parse(&entries.replace("school", "schol"))?).unwrap_err().to_string();
    assert!(error.contains("schol") && error.contains("school"), "{error}");
    Ok(())
}
