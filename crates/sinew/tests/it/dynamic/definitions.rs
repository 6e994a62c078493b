//! What may be defined, what values fit, and what each mistake says.

use super::*;
use crate::support::assert_mentions;

#[test]
fn every_kind_of_field_comes_back_as_it_was_given() {
    let mut world = World::new();
    let sheet = component(&mut world, "Sheet", SHEET[0]);
    let hero = spawn(&mut world, &[("Sheet", SHEET[1])]);
    assert_eq!(shown(&world, hero, "Sheet"), SHEET[1]);
    let declared = sheet.definition().unwrap().fields().to_string();
    assert_eq!(fields(&declared), fields(SHEET[0]));
    assert_eq!(StoredType::component::<Disabled>().definition(), None);
}

#[test]
fn a_mark_windows_line_ends_and_blank_lines_change_nothing() {
    assert_eq!(fields("\u{feff}\r\n{\r\n\r\n\"hp\": \"i32\"\r\n}\r\n"), fields(r#"{"hp": "i32"}"#));
}

#[test]
fn a_bad_declaration_names_its_field() {
    let deep =
        format!(r#"{{"nest": {}"u8"{}}}"#, "[".repeat(Fields::MAX_DEPTH), "]".repeat(Fields::MAX_DEPTH));
    let with_fields =
        |count| format!("{{{}}}", Vec::from_iter((0..count).map(|at| format!(r#""f{at}": "u8""#))).join(","));
    let long = format!(r#"{{"{}": "u8"}}"#, "n".repeat(Fields::MAX_NAME_LEN + 1));
    for (json, words) in [
        (r#"{"a": {"b": "float"}}"#, &["field a.b", r#""float" is not a type"#, "f32"][..]),
        (r#"{"a": "u8", "a": "u8"}"#, &["field a", "twice"]),
        (r#"{"a": ["u8", "u8"]}"#, &["field a", "one type"]),
        (r#"{"a": {"enum": []}}"#, &["field a", "at least one variant"]),
        (r#"{"a": {"enum": ["X", {"X": "u8"}]}}"#, &["field a.X", "twice"]),
        (r#"{"a": {"enum": [7]}}"#, &["field a", "7 is not a name"]),
        (r#"{"enum": ["X"]}"#, &["field enum"]),
        (r#"{"9lives": "u8"}"#, &["field 9lives", "digit"]),
        (r#"{"\u001b[2J": "u8"}"#, &[r"field \u{1b}[2J"]),
        (r#""f32""#, &["an object"]),
        ("{\n\"a\": }", &["line 2"]),
        (&deep, &["field nest", "16 levels"]),
        (&with_fields(Fields::MAX_FIELDS + 1), &["field f1024", "at most 1024"]),
        (&long, &["at most 64 bytes"]),
        (&" ".repeat(Fields::MAX_TEXT_LEN + 1), &["at most 262144 bytes"]),
    ] {
        assert_mentions(Fields::parse(json).unwrap_err(), words);
    }
    assert!(Fields::parse(&with_fields(Fields::MAX_FIELDS)).is_ok());
    assert!(Fields::parse(&deep.replacen('[', "", 1).replacen(']', "", 1)).is_ok());
}

#[test]
fn a_bad_name_or_option_defines_nothing() {
    let mut world = World::new();
    let known = world.stored_types().count();
    let new = |kind, name| Definition::new(kind, name, &Fields::default());
    for (definition, words) in [
        (new(Kind::Component, ""), &["a name is words"][..]),
        (new(Kind::Component, "two words"), &["two words"]),
        (new(Kind::Component, "sinew.Mine"), &["library's own"]),
        (new(Kind::Event, "Ping"), &["event Ping"]),
        (new(Kind::Component, "Tag").with("exclusive"), &[r#""exclusive" is not one of sparse"#]),
        (new(Kind::Component, "Tag").with("one_of=a").with("one_of=b"), &["both one_of=a and one_of=b"]),
        (
            new(Kind::Relation, "In").with("on_target_despawn=refuse").with("on_target_despawn=despawn"),
            &["both"],
        ),
    ] {
        assert_mentions(world.define(&definition).unwrap_err(), words);
    }
    assert_eq!(world.stored_types().count(), known);
}

#[test]
fn defining_again_alike_does_nothing_and_otherwise_fails() {
    #[derive(Component)]
    struct Armour;

    let mut world = World::new();
    world.spawn(Armour);
    let heat = component(&mut world, "Heat", r#"{"now": "f32"}"#);
    assert_eq!(component(&mut world, "Heat", r#"{ "now":"f32" }"#), heat);
    assert_eq!(world.stored_type(Kind::Component, "Heat"), Ok(heat));
    assert_mentions(
        world.define_component("Heat", &fields(r#"{"now": "f64"}"#)).unwrap_err(),
        &["Heat", "f32"],
    );
    assert!(world.define(&heat.definition().unwrap().with("sparse")).is_err());
    assert_mentions(world.define_component("Armour", &Fields::default()).unwrap_err(), &["::Armour"]);
    assert!(world.define_relation("Heat", &Fields::default()).is_ok());
}

#[test]
fn two_worlds_may_define_one_name_differently() {
    let [mut numeric, mut wordy, mut twin] = [(); 3].map(|()| World::new());
    component(&mut numeric, "Rank", r#"{"is": "u8"}"#);
    component(&mut wordy, "Rank", r#"{"is": "string"}"#);
    let first = spawn(&mut numeric, &[("Rank", r#"{"is": 3}"#)]);
    let second = spawn(&mut wordy, &[("Rank", r#"{"is": "major"}"#)]);

    let snapshot = numeric.snapshot().unwrap();
    assert_mentions(wordy.restore(&snapshot).unwrap_err(), &["Rank", "u8", "string"]);
    assert_eq!(shown(&wordy, second, "Rank"), r#"{"is": "major"}"#);
    twin.restore(&snapshot).unwrap();
    assert_eq!(shown(&twin, first, "Rank"), r#"{"is": 3}"#);
    assert!(twin.define_component("Rank", &fields(r#"{"is": "u8"}"#)).is_ok());

    let later = wordy.snapshot().unwrap();
    assert!(!snapshot.diff(&later).is_empty());
}

#[test]
fn a_bad_value_names_its_field_and_changes_nothing() {
    let mut world = World::new();
    component(&mut world, "Sheet", SHEET[0]);
    let hero = spawn(&mut world, &[("Sheet", SHEET[1])]);
    for (good, bad, words) in [
        (r#""a": 255"#, r#""a": 256"#, &[".a", "256", "u8"][..]),
        (r#""hp": 3"#, r#""hp": "lots""#, &[".stats.hp"]),
        (r#""x": 0.1"#, r#""x": 1e60"#, &[".x", "too large"]),
        (r#""n": 2"#, r#""n": -2"#, &[".bag[1].n"]),
        (r#""Angry""#, r#""Cross""#, &[".mood", "Cross", "Calm"]),
        (r#""loud": false, "#, "", &[".plan.Say", "missing field `loud`"]),
        (r#""on": true"#, r#""on": true, "off": true"#, &["unknown field `off`"]),
        (r#""on": true"#, r#""on": true, "on": true"#, &["duplicate field `on`"]),
        (r#""friend": "0v1""#, r#""friend": "Bob""#, &[".friend", "handle"]),
    ] {
        assert_mentions(world.insert_json(hero, "Sheet", &SHEET[1].replace(good, bad)).unwrap_err(), words);
        assert_eq!(shown(&world, hero, "Sheet"), SHEET[1]);
    }
}
