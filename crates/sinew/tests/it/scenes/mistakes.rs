//! What is refused, and how.

use super::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Trap {
    Pit {
        #[serde(default)]
        depth: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cover: Option<String>,
    },
}

/// The message, after checking that nothing changed.
#[track_caller]
fn refusal(text: &str) -> String {
    let mut world = used_world();
    world.register::<Trap>();
    let before = world.checksum().unwrap();
    let error = SceneFile::parse(text).and_then(|scene| world.spawn_scene(&scene)).unwrap_err();
    assert_eq!(world.checksum().unwrap(), before);
    error.to_string()
}

#[test]
fn a_mistake_names_its_line_its_entry_and_the_nearest_name() {
    for (right, wrong, place, cause) in [
        (r#""Place""#, r#""Plase""#, "line 7 column 22: Camp: ", r#"did you mean "Place"?"#),
        ("sinew.Disabled", "Disabled", "line 7 ", r#"did you mean "sinew.Disabled"?"#),
        (
            r#"{"max": 20}"#,
            "{\n\"mx\": 20}",
            "line 30 column 7: WarWagon: Health: ",
            r#"did you mean "max"?"#,
        ),
        (r#"{"max": 20}"#, r#"{"max": 20, "max": 21}"#, "line 29 ", "duplicate field `max`"),
        (r#""now": 2"#, r#""nwo": 2"#, "line 20 column 58: Wagon.Bow: ", r#"did you mean "now"?"#),
        ("-2.5", "\ntrue", "line 8 column 1: Camp: Place: at [1]", "expected f32"),
        (
            r#""is_a": "WarWagon""#,
            r#""is_a": "Warwagon""#,
            "line 34 column 15: Lead: ",
            r#"mean "WarWagon"?"#,
        ),
        (r#""is_a": "WarWagon""#, r#""isa": "WarWagon""#, "line 34 column 7: Lead: ", r#"mean "is_a"?"#),
        ("Lead.Bow", "Lead.Bwo", "line 41 column 49: #0: ", r#"did you mean "Lead.Bow"?"#),
        ("Lead.Bow", "Driver", "line 41 ", r#"did you mean "Lead.Driver"?"#),
        (".Town", ".Twon", "line 41 ", r#"did you mean "Town"?"#),
        (r#"{"$ref": null}"#, r#""2v1""#, "line 41 ", "expected a reference"),
        (r#""relation": "Serves""#, r#""relation": "Serve""#, "line 18 ", r#"did you mean "Serves"?"#),
        (r##"["#part0"]"##, r#"["Bwo"]"#, "line 40 ", r#"did you mean "Bow"?"#),
        ("#part1", "#part7", "line 36 ", "no instance with a part #part7"),
        (r#""name": "Lead""#, r#""name": "Camp""#, "line 32 ", "the same name"),
        (r#""name": "Lead""#, r#""name": "Le.ad""#, "line 33 ", "cannot contain a dot"),
        (r#""value": 12"#, r#""value": 12,"#, "line 42 ", "trailing comma"),
        ("{", "// A level\n{", "line 1 ", "comment"),
        (r#""Speed": 1"#, r#""Speed": 1.5"#, "line 3 ", "a whole number"),
        (r#""Speed": 1"#, r#""Speed": 3.0"#, "line 3 ", "reads only up to 2"),
        (r#""sinew_scene": 1"#, r#""sinew_scene": 2"#, "line 2 ", "reads only up to 1"),
        (r#""sinew_scene": 1,"#, "", "line ", r#""sinew_scene" is missing"#),
    ] {
        let message = refusal(&FIXTURE.replacen(right, wrong, 1));
        assert!(message.starts_with(place) && message.contains(cause), "{wrong}: {message}");
    }
}

#[test]
fn what_a_world_could_not_hold_is_refused() {
    let link =
        |relation: &str, target: &str| format!(r#"{{"relation": "{relation}", "target": "{target}"}}"#);
    let linked =
        |links: &[String]| format!(r#"{{"name": "A", "links": [{}]}}, {{"name": "B"}}"#, links.join(","));
    for (entries, cause) in [
        (r#"{"components": {"Friend": null, "Foe": null}}"#, "exclude each other"),
        (r#"{"components": {"Foe": null, "Foe": null}}"#, "given twice"),
        (r#"{"components": {"Foe": 1}}"#, "no fields"),
        (r#"{"components": {"Health": {"max": 1}}}"#, "missing field `now`"),
        (r#"{"components": {"Order": "Wiat"}}"#, r#"did you mean "Wait"?"#),
        (
            r#"{"components": {"Trap": {"kind": "Pit", "cover": null, "dpeth": 2}}}"#,
            r#"did you mean "depth"?"#,
        ),
        (r#"{"components": {"Health": {"now": {"$whole": 1}}}}"#, "goes around all"),
        (r#"{"components": {"\u001b[2J": 1}}"#, r"\u{1b}[2J"),
        (r#"{"name": "A", "is_a": "B"}, {"name": "B", "is_a": "A"}"#, "cycle"),
        (r#"{"name": "A", "prefab": true, "children": [{"is_a": "A"}]}, {"is_a": "A"}"#, "contain itself"),
        (r#"{"prefab": true, "without": {}}"#, "cannot have"),
        (&linked(&[link("Serves", "A"), link("Serves", "B")]), "exclusive"),
        (&linked(&[link("Holds", "B"), link("Holds", "B")]), "given twice"),
        (&linked(&[link("sinew.DependsOn", "A")]), "cycle"),
        (&linked(&[link("sinew.ChildOf", "B")]), "children"),
    ] {
        let message = refusal(&text(entries));
        assert!(message.contains(cause), "{entries}: {message}");
    }
    let mut world = used_world();
    world.register::<Trap>();
    world.spawn_scene(&scene(r#"{"components": {"Trap": {"kind": "Pit", "cover": null}}}"#)).unwrap();
}

#[test]
fn a_file_is_named_whenever_its_mistake_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.json");
    let start = format!("{}: ", path.display());
    assert!(matches!(SceneFile::open(&path), Err(Error::Io { message, .. }) if message.starts_with(&start)));
    for bytes in [&b"{,"[..], b"", b"{\xff", text(r#"{"is_a": "Nobody"}"#).as_bytes()] {
        std::fs::write(&path, bytes).unwrap();
        let error = SceneFile::open(&path).and_then(|scene| used_world().spawn_scene(&scene)).unwrap_err();
        assert!(error.to_string().starts_with(&format!("{start}line 1 ")), "{error}");
    }
    std::fs::File::create(&path).unwrap().set_len((256 << 20) + 1).unwrap();
    assert!(SceneFile::open(&path).unwrap_err().to_string().contains("limit of 256 MiB"));
}

#[test]
fn a_games_own_rule_is_reported_at_its_entry() {
    let scene = SceneFile::parse(FIXTURE).unwrap();
    let message = |path| scene.error_at(path, "too\tstrong").to_string();
    assert_eq!(message("Wagon.Bow"), r"line 20 column 9: Wagon.Bow: too\tstrong");
    assert_eq!(message("Lead.Bow"), message("Lead"));
}

fn nested(depth: usize) -> String {
    text(&(r#"{"children": ["#.repeat(depth) + &"]}".repeat(depth)))
}

/// Prefabs `P0` to `P{levels}`, each with `width` children of the one before, and an instance of the last.
fn prefabs_in_prefabs(levels: usize, width: usize, first: &str) -> String {
    let prefabs = (0..levels).map(|level| {
        let children = vec![format!(r#"{{"is_a": "P{level}"}}"#); width].join(",");
        format!(r#"{{"name": "P{}", "prefab": true, "children": [{children}]}},"#, level + 1)
    });
    text(&format!(
        r#"{{"name": "P0", "prefab": true{first}}}, {} {{"is_a": "P{levels}"}}"#,
        String::from_iter(prefabs)
    ))
}

#[test]
fn past_a_limit_a_scene_is_refused_without_being_expanded() {
    let bases = (0..200).map(|at| format!(r#"{{"name": "P{}", "is_a": "P{at}"}},"#, at + 1));
    let label = format!(r#", "components": {{"Label": "{}"}}"#, "x".repeat(200_000));
    for (text, cause) in [
        (nested(1025), "limit of 1024 levels"),
        (nested(100_000), "limit of 1024 levels"),
        (text(&format!(r#"{{"components": {{"Label": {}"#, "[".repeat(100_000))), "128 levels"),
        (text(&(String::from_iter(bases) + r#"{"name": "P0"}"#)), "limit of 128 bases"),
        (prefabs_in_prefabs(60, 10, ""), "limit of 2000000 entities"),
        (prefabs_in_prefabs(1100, 1, ""), "limit of 1024 levels"),
        (prefabs_in_prefabs(4, 10, &label), "limit of 1024 MiB"),
    ] {
        let message = refusal(&text);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn what_each_part_would_multiply_is_limited() {
    let named = |len| text(&format!(r#"{{"name": "{}"}}"#, "x".repeat(len)));
    assert!(SceneFile::parse(&named(1024)).is_ok() && refusal(&named(1025)).contains("limit of 1024 bytes"));

    // A million parts, each with a long line of bases.
    let bases = (0..120).map(|at| format!(r#"{{"name": "B{at}", "prefab": true, "is_a": "B{}"}},"#, at + 1));
    let bases = format!(r#""entities": [{} {{"name": "B120", "prefab": true}},"#, String::from_iter(bases));
    let message =
        refusal(&prefabs_in_prefabs(6, 10, r#", "is_a": "B0""#).replace(r#""entities": ["#, &bases));
    assert!(message.contains("limit of 16000000 prefabs in all"), "{message}");
}

#[test]
fn a_scene_at_the_limit_of_depth_spawns_and_exports() -> Result<(), Error> {
    let mut world = used_world();
    let root = world.spawn_scene(&SceneFile::parse(&nested(1024))?)?;
    let copy = world.spawn_scene(&world.scene_of(children(&world, root))?)?;
    assert_eq!(world.descendants::<ChildOf>(copy).count(), 1024);
    assert!(world.scene_of([root]).unwrap_err().to_string().contains("limit of 1024 levels"));
    Ok(())
}

#[test]
fn a_large_value_is_counted_before_a_line_of_prefabs_copies_it() {
    const BYTES: usize = 9 << 20;
    let heirs = (0..127).map(|at| {
        format!(r#"{{"name": "P{}", "prefab": true, "is_a": "P{at}", "components": {{"Trap": {{"depth": 1}}}}}},"#, at + 1)
    });
    let first = format!(r#""components": {{"Trap": {{"kind": "Pit", "cover": "{}"}}}}"#, "x".repeat(BYTES));
    let scene = scene(&format!(
        r#"{{"is_a": "P127"}}, {} {{"name": "P0", "prefab": true, {first}}}"#,
        String::from_iter(heirs)
    ));
    let mut world = used_world();
    world.register::<Trap>();
    let before = crate::heap::allocated_bytes();
    let message = world.spawn_scene(&scene).unwrap_err().to_string();
    assert!(message.contains("prefabs take more than the limit of 1024 MiB"), "{message}");
    assert!(crate::heap::allocated_bytes() - before < BYTES);
}

#[test]
fn a_name_that_is_too_long_for_a_scene_is_refused_by_its_entity() -> Result<(), Error> {
    let mut world = World::new();
    let parent = world.spawn(());
    let child = world.spawn_child(parent, ())?;
    world.set_name(child, "x".repeat(1024).as_str())?;
    world.scene_of([parent])?;
    world.set_name(child, "x".repeat(1025).as_str())?;
    let message = world.scene_of([parent]).unwrap_err().to_string();
    assert!(message.ends_with("the name of 1v1 has 1025 bytes, and a scene's limit is 1024"), "{message}");
    Ok(())
}
