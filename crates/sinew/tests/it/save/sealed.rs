//! A `#[non_exhaustive]` struct without fields is for its own crate to make.

use super::{FORMATS, json, refusal, written};
use crate::support::assert_mentions;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::save::Value;

#[derive(Component, Resource, Clone)]
#[non_exhaustive]
struct Admin;

#[derive(Component, Clone, Serialize, Deserialize)]
#[non_exhaustive]
struct Guest {}

/// Its serde takes only this word, and so that of `Banned`, which writes another, takes nothing.
#[derive(Serialize, Deserialize)]
enum Password {
    Swordfish,
    #[serde(skip_deserializing)]
    Revoked,
}

macro_rules! guarded {
    ($($name:ident writes $word:ident;)*) => {$(
        #[derive(Component, Clone, Serialize, Deserialize)]
        #[serde(from = "Password", into = "Password")]
        #[non_exhaustive]
        struct $name;
        impl From<Password> for $name {
            fn from(_: Password) -> $name {
                $name
            }
        }
        impl From<$name> for Password {
            fn from(_: $name) -> Password {
                Password::$word
            }
        }
    )*};
}
guarded! {
    Member writes Swordfish;
    Banned writes Revoked;
}

#[test]
fn an_edit_makes_one_only_through_its_deserialize() -> Result<(), Error> {
    let mut world = World::from_iter([(Admin, Guest {}, Member)]);
    world.register_resource::<Admin>();
    let entity = world.spawn(());
    assert_mentions(world.insert_json(entity, "Admin", "null").unwrap_err(), &["Admin", "non_exhaustive"]);
    assert!(world.insert_resource_value("Admin", &Value::Null).is_err());
    assert!(world.insert_json(entity, "Member", "null").is_err());
    assert!(!world.has::<Admin>(entity) && !world.has::<Member>(entity) && !world.has_resource::<Admin>());

    world.insert_json(entity, "Guest", "null")?;
    world.insert_json(entity, "Member", r#""Swordfish""#)?;
    assert!(world.has::<Guest>(entity) && world.has::<Member>(entity));
    Ok(())
}

#[test]
fn a_save_holds_one_unless_its_deserialize_refuses() -> Result<(), Error> {
    let mut world = World::from_iter([(Admin, Guest {}, Member)]);
    let before = json(&world);
    for format in FORMATS {
        let file = written(&world, format);
        world.clear();
        world.read_from(&file[..])?;
        assert_eq!(json(&world), before);
    }
    world.register::<Banned>();
    let forged = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Banned": null}}]}"#;
    assert_mentions(refusal(&mut world, forged), &["Banned"]);
    world.spawn(Banned);
    assert_mentions(world.write_to(Vec::new(), Format::Binary).unwrap_err(), &["Banned", "would not load"]);
    Ok(())
}

#[test]
fn no_entity_gives_up_an_empty_bundle_that_is_one() {
    #[derive(Bundle)]
    #[non_exhaustive]
    struct Proof;

    let mut world = World::new();
    let entity = world.spawn(Proof);
    assert!(world.remove::<Proof>(entity).is_none());
}
