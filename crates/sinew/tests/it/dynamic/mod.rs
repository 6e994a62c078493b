//! Types that are defined at run time, and reflection on any type.

mod definitions;
mod everywhere;
mod patching;
mod queries;
mod saves;
mod schemas;

use sinew::prelude::*;
use sinew::reflect::{Definition, Fields, Kind, StoredType, View};

fn fields(json: &str) -> Fields {
    Fields::parse(json).unwrap()
}

fn define(world: &mut World, kind: Kind, name: &str, json: &str, options: &[&str]) -> StoredType {
    let definition = Definition::new(kind, name, &fields(json));
    world.define(&options.iter().fold(definition, |definition, option| definition.with(option))).unwrap()
}

fn component(world: &mut World, name: &str, json: &str) -> StoredType {
    define(world, Kind::Component, name, json, &[])
}

fn spawn(world: &mut World, components: &[(&str, &str)]) -> Entity {
    let entity = world.spawn(());
    components.iter().for_each(|(name, json)| world.insert_json(entity, name, json).unwrap());
    entity
}

/// A component as JSON, or nothing if the entity lacks it.
fn shown<'a>(view: impl Into<View<'a>>, entity: Entity, name: &str) -> String {
    view.into().get(entity, name).map(|value| value.to_string()).unwrap_or_default()
}

/// Every kind of field, and a value of it as it prints.
const SHEET: [&str; 2] = [
    r#"{"on": "bool", "a": "u8", "b": "i16", "c": "u32", "d": "i64", "e": "u64", "f": "i8", "g": "u16", "h": "i32",
        "x": "f32", "y": "f64", "title": "string", "friend": "entity", "mood": {"enum": ["Calm", "Angry"]},
        "stats": {"hp": "i32", "notes": ["string"]}, "grid": [["u8"]], "bag": [{"id": "entity", "n": "u8", "tag": "string"}],
        "plan": {"enum": ["Idle", {"Chase": "entity"}, {"Say": {"loud": "bool", "words": "string"}}]}}"#,
    concat!(
        r#"{"on": true, "a": 255, "b": -32768, "c": 4294967295, "d": -9223372036854775808, "#,
        r#""e": 18446744073709551615, "f": -1, "g": 65535, "h": -7, "x": 0.1, "y": -2.5, "title": "héros", "#,
        r#""friend": "0v1", "mood": "Angry", "stats": {"hp": 3, "notes": ["a", ""]}, "grid": [[1, 2], []], "#,
        r#""bag": [{"id": null, "n": 1, "tag": "p"}, {"id": "0v1", "n": 2, "tag": "q"}], "#,
        r#""plan": {"Say": {"loud": false, "words": "hi"}}}"#
    ),
];
