//! The JSON Schema of a type, from its `Deserialize` alone.
#![allow(dead_code, reason = "no value of these types is ever made")]

use super::*;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

fn schema_of(stored: StoredType) -> Value {
    serde_json::from_str(&stored.json_schema().unwrap()).unwrap()
}

fn schema<T: Component>() -> Value {
    schema_of(StoredType::component::<T>())
}

fn byte() -> Value {
    json!({"type": "integer", "format": "uint8", "minimum": 0, "maximum": 255})
}

#[test]
fn a_struct_gives_its_fields_and_which_are_required() {
    #[derive(Component, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Unit {
        hit_points: u8,
        #[serde(default)]
        title: String,
        leader: Option<Entity>,
        spot: (bool, f64),
        stock: BTreeMap<String, Vec<u8>>,
    }
    let handle = json!({"type": "string", "format": "entity", "pattern": "^[0-9]+v[1-9][0-9]*$"});
    let pair = json!([{"type": "boolean"}, {"type": "number", "format": "double"}]);
    let wanted = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Unit",
        "type": "object",
        "properties": {
            "hitPoints": byte(),
            "title": {"type": "string"},
            "leader": {"anyOf": [handle, {"type": "null"}]},
            "spot": {"type": "array", "prefixItems": pair, "minItems": 2, "maxItems": 2},
            "stock": {
                "type": "object",
                "propertyNames": {"type": "string"},
                "additionalProperties": {"type": "array", "items": byte()},
            },
        },
        "required": ["hitPoints", "spot", "stock"],
    });
    assert_eq!(schema::<Unit>(), wanted);
}

#[test]
fn an_enum_gives_every_variant_and_a_type_may_hold_itself() {
    #[derive(Deserialize)]
    enum Test {
        Both(Box<Test>, Box<Test>),
        Over { limit: u8 },
        Always,
        Never,
    }
    #[derive(Component, Deserialize)]
    struct Rule {
        when: Test,
        then: Vec<Rule>,
    }
    let schema = schema::<Rule>();
    let test = json!({"$ref": "#/$defs/Test"});
    assert_eq!(
        schema["properties"],
        json!({"when": test, "then": {"type": "array", "items": {"$ref": "#"}}})
    );
    assert_eq!(schema["required"], json!(["when", "then"]));
    let variants = &schema["$defs"]["Test"]["oneOf"];
    assert_eq!(variants[0]["enum"], json!(["Always", "Never"]));
    assert_eq!(variants[1]["properties"]["Both"]["prefixItems"], json!([test, test]));
    assert_eq!(variants[2]["properties"]["Over"]["properties"]["limit"], byte());
    assert_eq!(schema["$defs"]["Test"]["$comment"], "declared as Both, Over, Always, Never");
}

#[test]
fn namesakes_stay_apart_and_a_choosy_field_hides_no_other() {
    #[derive(Deserialize)]
    struct Span<T> {
        from: T,
    }
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Nest(Vec<Nest>);
    #[derive(Component, Deserialize)]
    struct Host {
        address: std::net::Ipv4Addr,
        ports: Span<u8>,
        names: Span<String>,
        nest: Nest,
    }
    let schema = schema::<Host>();
    assert_eq!(schema["properties"]["address"], json!({"type": "string"}));
    assert_eq!(schema["$defs"]["Span"]["properties"]["from"], byte());
    assert_eq!(schema["properties"]["names"]["$ref"], "#/$defs/Span2");
    assert_eq!(schema["$defs"]["Span2"]["properties"]["from"]["type"], "string");
    assert_eq!(schema["properties"]["nest"]["items"]["type"], "array");
}

#[test]
fn shapes_that_serde_buffers_give_what_can_be_known() {
    #[derive(Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Sword,
        Bow { range: u8 },
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
        Text(String),
    }
    #[derive(Component, Deserialize)]
    struct Gear {
        tagged: Tagged,
        loose: Loose,
    }
    #[derive(Component, Deserialize)]
    struct Open {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    let gear = &schema::<Gear>()["properties"];
    assert_eq!(gear["tagged"]["properties"]["kind"]["enum"], json!(["Sword", "Bow"]));
    assert_eq!(gear["loose"], json!({}));
    assert_eq!(schema::<Open>()["properties"], json!({"id": byte()}));
}

#[test]
fn a_tag_is_null_and_a_type_without_serde_is_an_error() {
    #[derive(Component)]
    struct Opaque(u8);
    assert_eq!(schema::<Disabled>()["type"], "null");
    assert_eq!(StoredType::component::<Opaque>().json_schema(), Err(Error::NotSerde("Opaque")));
}

#[test]
fn a_defined_type_has_the_schema_of_its_rust_twin() {
    #[derive(Deserialize)]
    #[serde(rename = "aim")]
    enum Aim {
        Nowhere,
        At(Vec<i16>),
    }
    #[derive(Deserialize)]
    #[serde(rename = "stats", deny_unknown_fields)]
    struct Stats {
        power: f32,
    }
    #[derive(Component, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Turret {
        aim: Aim,
        stats: Stats,
        label: String,
    }
    let declared =
        r#"{"aim": {"enum": ["Nowhere", {"At": ["i16"]}]}, "stats": {"power": "f32"}, "label": "string"}"#;
    let defined = schema_of(component(&mut World::new(), "Turret", declared));
    assert_eq!(defined, schema::<Turret>());
    assert_eq!(defined["additionalProperties"], false);
}
