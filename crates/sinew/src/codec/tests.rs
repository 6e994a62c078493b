use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::*;
use crate::entity::Entity;

fn handle(text: &str) -> Entity {
    parse_handle(text).unwrap()
}

/// Checks the spelling of `value`, and that it survives being packed, printed, parsed and unpacked.
#[track_caller]
fn survives<T: Serialize + DeserializeOwned + Debug>(value: T, json: &str) {
    let mut packed = Encoder::new();
    value.serialize(&mut packed).unwrap();
    let view = EncodedValue(packed.cursor());
    assert_eq!(view.to_string(), json);
    serde_json::from_str::<serde::de::IgnoredAny>(json).unwrap();

    let parsed = parse_json(json, MAX_DEPTH, &mut |_| {}).unwrap();
    let (mut copied, mut unpacked, mut again) = (Encoder::new(), Encoder::new(), Encoder::new());
    copied.copy(&mut parsed.cursor()).unwrap();
    view.to_value().serialize(&mut unpacked).unwrap();
    let back: T = view.read().unwrap();
    back.serialize(&mut again).unwrap();
    assert_eq!(format!("{back:?}"), format!("{value:?}"));
    for other in [parsed, copied, unpacked, again] {
        assert_eq!((&other.bytes, &other.keys), (&packed.bytes, &packed.keys));
    }
}

#[test]
fn numbers_come_back_exactly() {
    survives((u64::MAX, i64::MIN, -1i8), "[18446744073709551615, -9223372036854775808, -1]");
    survives(u128::MAX, r#"{"$int": "340282366920938463463374607431768211455"}"#);
    survives(i128::MIN, r#"{"$int": "-170141183460469231731687303715884105728"}"#);
    survives((i128::from(i64::MIN) - 1, 5u128), r#"[{"$int": "-9223372036854775809"}, 5]"#);
    survives(
        (0.1f32, 0.1f64, f64::from(0.1f32), -0.0f32, -0.0f64),
        "[0.1, 0.1, 0.10000000149011612, -0.0, -0.0]",
    );
    survives((5e-324, 2.2250738585072014e-308, 3.0f32), "[5e-324, 2.2250738585072014e-308, 3.0]");
    survives((f32::INFINITY, f64::NEG_INFINITY), r#"[{"$float": "inf"}, {"$float": "-inf"}]"#);
    survives((f32::NAN, -f64::NAN), r#"[{"$float": "NaN"}, {"$float": "-NaN"}]"#);
    survives(f32::from_bits(0x7f80_0001), r#"{"$float": "0x7ff0000020000000"}"#);
    survives(f64::from_bits(0x7ff8_0000_0000_0001), r#"{"$float": "0x7ff8000000000001"}"#);
}

#[test]
fn options_keep_their_depth() {
    survives([None, Some(None), Some(Some(1))], r#"[null, {"$some": null}, 1]"#);
    survives(Some(Some(())), r#"{"$some": {"$some": null}}"#);
}

#[test]
fn text_is_never_mistaken_for_a_handle_or_a_mark() {
    survives((handle("3v1"), "3v1".to_owned(), "03v1".to_owned()), r#"["3v1", {"$text": "3v1"}, "03v1"]"#);
    survives(('é', "\"\\\n\u{1b}\u{9b}\u{202e}".to_owned()), r#"["é", "\"\\\n\u001b\u009b\u202e"]"#);
    survives(BTreeMap::from([(handle("3v1"), 1)]), r#"{"3v1": 1}"#);
    survives(BTreeMap::from([("3v1".to_owned(), 1)]), r#"{"$map": [[{"$text": "3v1"}, 1]]}"#);
    survives(BTreeMap::from([("$some".to_owned(), 1)]), r#"{"$$some": 1}"#);
    survives(BTreeMap::from([((1, -2), 'a')]), r#"{"$map": [[[1, -2], "a"]]}"#);
    survives(std::ffi::CString::new([1, 0xfe]).unwrap(), r#"{"$bytes": "01fe"}"#);
    assert_eq!(Value::from_json(r#""1v1""#).unwrap().to::<String>().unwrap(), "1v1");
}

#[test]
fn every_shape_of_enum_and_struct_survives() {
    #[derive(Serialize, Deserialize, Debug)]
    enum Plain {
        Unit,
        Wraps(Option<()>),
        Tuple(u8, bool),
        Fields { x: f32 },
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(untagged)]
    enum Untagged {
        Number(u64),
        Text(String),
        Handle(Entity),
        Nested { maybe: Option<Option<f32>>, plain: Plain },
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(tag = "type")]
    enum Tagged {
        Hit { who: Entity, by: BTreeMap<(u8, u8), f64> },
    }
    #[derive(Serialize, Deserialize, Debug)]
    struct Flat {
        #[serde(skip_serializing_if = "Option::is_none")]
        absent: Option<u8>,
        #[serde(flatten)]
        tagged: Tagged,
    }
    survives(
        [Plain::Unit, Plain::Wraps(Some(())), Plain::Tuple(1, true), Plain::Fields { x: 0.3 }],
        r#"["Unit", {"Wraps": {"$some": null}}, {"Tuple": [1, true]}, {"Fields": {"x": 0.3}}]"#,
    );
    survives(
        [Untagged::Number(1 << 32), Untagged::Text("0v1".into()), Untagged::Handle(handle("0v1"))],
        r#"[4294967296, {"$text": "0v1"}, "0v1"]"#,
    );
    survives(
        Untagged::Nested { maybe: Some(None), plain: Plain::Fields { x: 7.038531e-26 } },
        &format!(
            r#"{{"maybe": {{"$some": null}}, "plain": {{"Fields": {{"x": {:e}}}}}}}"#,
            float::widen(7.038531e-26)
        ),
    );
    survives(
        Flat {
            absent: None,
            tagged: Tagged::Hit { who: handle("9v2"), by: BTreeMap::from([((1, 2), 0.1)]) },
        },
        r#"{"type": "Hit", "who": "9v2", "by": {"$map": [[[1, 2], 0.1]]}}"#,
    );
    survives(std::net::Ipv4Addr::new(1, 2, 3, 4), r#""1.2.3.4""#);
}

#[test]
fn maps_may_have_more_keys_than_can_be_abbreviated() {
    let map: BTreeMap<String, usize> = (0..300).map(|n| (format!("{}{n}", "k".repeat(n % 80)), n)).collect();
    survives(map.clone(), &serde_json::to_string(&map).unwrap().replace(',', ", ").replace(':', ": "));
}

#[test]
fn equality_ignores_the_order_of_maps_and_the_bits_of_nans() {
    let map = || Value::of(&(0..50).map(|n| (n, n)).collect::<HashMap<_, _>>()).unwrap();
    assert_eq!(map(), map());
    assert_eq!(Value::Float(f64::NAN), Value::Float(-f64::NAN));
    assert_ne!(Value::Float(0.0), Value::Float(-0.0));
    assert_ne!(Value::Float(1.0), Value::Int(1));
}

#[test]
fn errors_name_the_field() {
    #[derive(Deserialize, Debug)]
    #[expect(dead_code)]
    struct Bag {
        items: Vec<(u8, f32)>,
    }
    let error = |json| Value::from_json(json).and_then(|value| value.to::<Bag>()).unwrap_err().to_string();
    for (json, expected) in [
        (r#"{"items": [[1, 1], [300, 1]]}"#, "at .items[1][0]: invalid value: integer `300`, expected u8"),
        (r#"{"items": [[1, 1, 1]]}"#, "at .items[0]: expected 2 items, found 3"),
        (r#"{"items": [[1, 1e40]]}"#, "at .items[0][1]: 1e40 is too large for an f32"),
        (r#"{"item": []}"#, "missing field `items`"),
        (r#"{"items": {"$float": "x"}}"#, r#""$float" must be followed by"#),
        ("{\n\"items\": [,", "line 2 column 11"),
    ] {
        assert!(error(json).contains(expected), "{}", error(json));
    }
}

#[test]
fn a_syntax_error_gives_its_place_and_its_cure() {
    for (json, place, cure) in [
        ("[\"é\", 1,]", "line 1 column 9", "trailing comma"),
        ("[\n007]", "line 2 column 2", "leading zero"),
        (r#"["C:\data"]"#, "line 1 column 6", r"a backslash is written \\"),
        ("[\"a\nb\"]", "line 1 column 4", r"a line break is written \n"),
        ("[1,\n\"a", "line 2 column 3", "cut short"),
        ("[tru", "line 1 column 5", "cut short"),
        ("north", "line 1 column 2", "expected a value"),
        ("1 2", "line 1 column 3", "trailing characters"),
    ] {
        let message = Value::from_json(json).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{place}: ")) && message.contains(cure), "{json}: {message}");
    }
}

#[test]
fn what_can_be_written_can_be_read_and_no_more() {
    let wrappers: [fn(Value) -> Value; 3] = [
        |inner| Value::List(vec![inner]),
        |inner| Value::Map(vec![(Value::Int(0), inner)]),
        |inner| Value::Some(Box::new(inner)),
    ];
    for (wrap, open) in wrappers.into_iter().zip(["[", r#"{"$map": [[0, "#, r#"{"$some": "#]) {
        let deepest = (0..MAX_DEPTH).fold(Value::Null, |inner, _| wrap(inner));
        assert_eq!(Value::from_json(&deepest.to_string()).unwrap(), Value::of(&deepest).unwrap());
        assert!(Value::of(&wrap(deepest)).unwrap_err().to_string().contains("128 levels"));
        assert!(Value::from_json(&open.repeat(100_000)).unwrap_err().to_string().contains("128 levels"));
    }
    let lists = std::sync::Arc::new(vec![0x81; 100_000]);
    assert!(EncodedValues::from_spelled(1, vec![], SharedBytes::new(lists.to_vec())).is_err());
}

#[test]
fn a_type_that_wraps_only_itself_does_not_overflow_the_stack() {
    #[derive(Deserialize, Debug)]
    #[expect(dead_code)]
    struct Link(Option<Box<Link>>);
    assert!(Value::Int(1).to::<Link>().is_err());
}

#[test]
fn the_parser_agrees_with_serde_json_on_what_is_json() {
    let seeds = [
        r#" {"a": [1, -2, 3.5e-3, 0, -0, 1E+2, 0.25], "b": {}, "c": [[], null, true, false]} "#,
        r#"["\"\\\/\b\f\n\r\t", "\u00e9\ud83d\ude00é", 18446744073709551615, -9223372036854775809, 1e308]"#,
    ];
    for seed in seeds {
        for (at, old) in seed.char_indices() {
            let (before, after) = (&seed[..at], &seed[at + old.len_utf8()..]);
            let edits = "\"\\,:[]{}0 9-+.eud\n\u{1}é".chars().map(|new| format!("{before}{new}{after}"));
            for text in edits.chain([before.to_owned(), format!("{before}{after}")]) {
                // To ten digits, since serde_json rounds some decimals a step off.
                let rough = |value: Value| serde_json::to_value(value).map(|json| roughly(&json)).unwrap();
                let expected = serde_json::from_str::<Value>(&text).ok().map(rough);
                assert_eq!(Value::from_json(&text).ok().map(rough), expected, "{text}");
            }
        }
    }
}

fn roughly(json: &serde_json::Value) -> String {
    match json {
        serde_json::Value::Array(items) => format!("{:?}", items.iter().map(roughly).collect::<Vec<_>>()),
        serde_json::Value::Number(number) if number.is_f64() => format!("{:.9e}", number.as_f64().unwrap()),
        _ => json.to_string(),
    }
}

#[test]
fn a_type_that_leaves_its_value_half_read_does_not_disturb_the_next() {
    let packed = parse_json(r#"[[1, "x", [3]], [4, 5]]"#, MAX_DEPTH, &mut |_| {}).unwrap();
    let mut decoder = Decoder::new(EncodedValue(packed.cursor()).get("0").unwrap().0);
    assert!(Vec::<u8>::deserialize(&mut decoder).is_err());
    decoder.advance().unwrap();
    assert_eq!(Vec::<u8>::deserialize(&mut decoder).unwrap(), [4, 5]);
}
