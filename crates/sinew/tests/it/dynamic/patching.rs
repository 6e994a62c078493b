//! Setting one field of a Rust type by its pointer.

use super::*;
use crate::support::assert_mentions;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::num::NonZeroU8;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hero {
    level: NonZeroU8,
    bag: Vec<(String, u8)>,
    #[serde(rename = "a/b~")]
    odd: Option<f32>,
    floors: BTreeMap<u8, bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pet: Option<Entity>,
}

fn hero() -> Hero {
    Hero {
        level: NonZeroU8::MIN,
        bag: vec![("rope".into(), 1)],
        odd: None,
        floors: [(1, false)].into(),
        pet: None,
    }
}

#[test]
fn a_pointer_reaches_fields_items_keys_and_what_serde_leaves_out() {
    let mut world = World::new();
    let entity = world.spawn(hero());
    for (pointer, json) in [
        ("/pet", "null"),
        ("/level", "9"),
        ("/bag/0/1", "2"),
        ("/bag/-", r#"["lamp", 3]"#),
        ("/a~1b~0", "0.1"),
        ("/floors/1", "true"),
        ("/floors/2", "false"),
        ("/pet", r#""0v1""#),
    ] {
        world.patch_json(entity, "Hero", pointer, json).unwrap();
    }
    let wanted = Hero {
        level: NonZeroU8::new(9).unwrap(),
        bag: vec![("rope".into(), 2), ("lamp".into(), 3)],
        odd: Some(0.1),
        floors: [(1, true), (2, false)].into(),
        pet: Some(entity),
    };
    assert_eq!(world.get(entity), Some(&wanted));
    world.patch_json(entity, "Hero", "", &sinew::save::Value::of(&hero()).unwrap().to_string()).unwrap();
    assert_eq!(world.get(entity), Some(&hero()));
}

#[test]
fn a_bad_patch_names_the_field_and_changes_nothing() {
    let mut world = World::new();
    let [entity, bare] = [world.spawn(hero()), world.spawn(())];
    world.reader("hud").query::<Entity, Changed<Hero>>();
    for (pointer, json, words) in [
        ("/level", "0", &[".level", "nonzero"][..]),
        ("/levle", "2", &[r#"no "levle""#, r#"did you mean "level""#]),
        ("/bag/1/0", "2", &["/bag/1/0", "1 items"]),
        ("/bag/00", "2", &["/bag/00"]),
        ("/level/x", "2", &[r#"no "x""#]),
        ("level", "2", &["JSON Pointer"]),
        ("/level", "{", &["line 1"]),
    ] {
        assert_mentions(world.patch_json(entity, "Hero", pointer, json).unwrap_err(), words);
    }
    assert!(matches!(world.patch_json(bare, "Hero", "/level", "2"), Err(Error::MissingComponent { .. })));
    assert!(world.reader("hud").query::<Entity, Changed<Hero>>().is_empty());
    assert_eq!(world.get(entity), Some(&hero()));
}
