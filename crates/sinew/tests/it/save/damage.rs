//! A bad file gets a quick error that names the place, and the world is untouched.

use std::io::Read;

use sinew::prelude::*;
use sinew::save::{LoadOptions, SaveFile};

use super::refusal;
use super::sample::{self, BINARY, BINARY_V2, JSON, sealed, sealed_as};
use crate::support::assert_mentions;

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let mut world = sample::world().unwrap();
    assert_mentions(refusal(&mut world, ""), &["empty"]);
    for file in [JSON.trim_end().as_bytes(), BINARY, BINARY_V2] {
        (1..file.len())
            .for_each(|len| assert_mentions(world.read_from(&file[..len]).unwrap_err(), &["cut short"]));
    }
    assert_eq!(super::json(&world), JSON);
}

#[test]
fn the_binary_form_notices_any_changed_byte() {
    for (whole, at) in [BINARY, BINARY_V2].iter().flat_map(|file| (0..file.len()).map(move |at| (file, at))) {
        let mut file = whole.to_vec();
        file[at] ^= 1 << (at % 8);
        assert!(SaveFile::from_bytes(&file).is_err(), "byte {at}");
    }
    let mut world = World::new();
    assert_mentions(refusal(&mut world, [BINARY, b"\n"].concat()), &["should end at byte"]);

    world.spawn_batch((0..40_000).map(crate::support::A));
    let mut file = super::written(&world, Format::Binary);
    file[70_000] ^= 1;
    assert_mentions(world.read_from(&file[..]).unwrap_err(), &["bytes 65536 to 131071", "integrity"]);
}

#[test]
fn an_inconsistent_file_is_refused_with_its_place() {
    let mut world = sample::world().unwrap();
    let cases: &[(&str, &str, &[&str])] = &[
        (r#""sinew": 1"#, r#""sinew": 3, "novelty": 0"#, &["format version 3", "up to 2"]),
        (r#""sinew": 1"#, r#""sinew": 1, "shapes": []"#, &["shapes", "needs format version 2"]),
        (r#""sinew": 1"#, r#""sinew": 2, "shapes": []"#, &["shapes", "only the binary form"]),
        (r#""sinew": 1,"#, "", &["not a Sinew save"]),
        ("\"Health\": 2,\n", "\"Health\": 3,\n", &["component Health", "version 3", "up to 2"]),
        (r#""id": "4v1", "comp"#, r#""id": "2v1", "comp"#, &["entity 2v1", "twice"]),
        (r#""id": "4v1", "comp"#, r#""id": "2v7", "comp"#, &["entity 2v7", "twice"]),
        (r#""id": "4v1", "comp"#, r#""id": "4v0", "comp"#, &["entities: item", "id", "4v0"]),
        (r#""6v2""#, r#""4000000000v2""#, &["slot 4000000000", "slot 6"]),
        (r#""6v2""#, r#""1v2""#, &["free", "1v2", "twice"]),
        (r#""retired": [0]"#, r#""retired": [0, 0]"#, &["retired", "twice"]),
        (r#""next": 3"#, r#""next": 1"#, &["revived", "5v1"]),
        (r#""Health": 9"#, r#""Health": 9, "Health": 8"#, &["entity 1v1", "Health", "twice"]),
        (r#""Health": 9"#, r#""Health": -9"#, &["Health of entity 1v1", "health cannot be negative"]),
        (r#""y": 7.0"#, r#""y": "7""#, &["Position of entity 4v1", "at .y", "f32"]),
        (r#""Health": 9"#, r#""Health": 9.5"#, &["Health of entity 1v1", "9.5"]),
        (r#""y": 7.0"#, r#""y": -Infinity"#, &["line 48", "$float"]),
        (r#""y": 7.0"#, r#""y": NaN"#, &["line 48", "$float"]),
        (r#""sinew": 1,"#, r#""sinew": 1, // edited"#, &["line 2", "no comments"]),
        ("{\n  \"sinew\"", "// My save\n{\"sinew\"", &["line 1 column 1", "no comments"]),
        ("{\n  \"sinew\"", "\n/* My save */ {\"sinew\"", &["line 2 column 1", "no comments"]),
        (r#""y": 7.0"#, r#""y": 7.0,"#, &["line 48", "trailing comma"]),
        (r#""y": 7.0"#, "'y': 7.0", &["line 48", "double quotes"]),
        ("\"Traitor\"\n", "\"Hero\"\n", &["tags", "Hero", "twice"]),
        (r#""Asleep""#, r#""Awake""#, &["Mind of entity 2v1", "Awake"]),
        (r#""Hero": null"#, r#""Hero": 1"#, &["Hero of entity 1v1", "no fields"]),
        (r#""Hero": null"#, r#""Hero": null, "Traitor": null"#, &["entity 1v1", "Hero", "Traitor", "side"]),
        (r#""Health": 5"#, r#""Health": 5, "Poisoned": 1"#, &["sparse set Poisoned", "4v1"]),
        (r#""name": "Hero""#, r#""nmae": "Hero""#, &["entities: item", "nmae"]),
        (r#""name": "Hero""#, r#""name": "a.b""#, &["entity 1v1", "dot"]),
        (r#""id": "4v1", "comp"#, r#""id": "4v1", "name": "Hero", "comp"#, &["1v1", "4v1", "Hero"]),
        (r#""id": "4v1", "value""#, r#""id": "3v1", "value""#, &["sparse set Poisoned", "3v1"]),
        (r#""id": "4v1", "value""#, r#""id": "2v1", "value""#, &["sparse set Poisoned", "2v1", "twice"]),
        (r#""target": "2v1""#, r#""target": "3v1""#, &["relation Follows", "3v1"]),
        (r#""target": "2v1""#, r#""target": "4v1""#, &["relation Follows", "4v1", "cycle"]),
        (
            r#""target": "2v1"}"#,
            r#""target": "2v1"}, {"source": "4v1", "target": "1v1"}"#,
            &["Follows", "exclusive"],
        ),
        (
            r#""target": "1v1"}"#,
            r#""target": "1v1"}, {"source": "1v1", "target": "5v1"}"#,
            &["ChildOf", "cycle"],
        ),
        (r#""target": "4v1""#, r#""target": "1v1""#, &["relation Owes", "2v1 to 1v1", "twice"]),
        (r#""value": 20"#, r#""value": 2e40"#, &["Owes from 2v1 to 4v1"]),
        (r#""ears": 1"#, r#""ears": 4000000000"#, &["events of Shout", "ears"]),
        (r#""Halt!""#, "5", &["event Shout number 0"]),
        (r#""held": ["3v1"]"#, r#""held": [3]"#, &["removals of Health", "handle"]),
        (r#""unseen": ["2v1"]"#, r#""unseen": ["3v1"]"#, &["changes of Health for hud", "3v1"]),
        (r#""Hero": null"#, r#""\u001b[2J": null"#, &["not registered", r"component \u{1b}[2J"]),
        ("{\n  \"sinew\"", "// My save\n{\"sinew\"", &["line 1 column 1", "no comments"]),
        ("{\n  \"sinew\"", "\n/* My save */ {\"sinew\"", &["line 2 column 1", "no comments"]),
        (r#""y": 7.0"#, r#""y": 7.0,"#, &["line 48", "trailing comma"]),
        (r#""y": 7.0"#, "'y': 7.0", &["line 48", "double quotes"]),
        ("\"Traitor\"\n", "\"Hero\"\n", &["tags", "Hero", "twice"]),
        (r#""Asleep""#, r#""\u001b[2J""#, &[r"\u{1b}[2J"]),
    ];
    for (old, new, words) in cases {
        assert_eq!(JSON.matches(old).count(), 1, "{old}");
        assert_mentions(refusal(&mut world, JSON.replace(old, new)), words);
    }
}

/// Each file fails at another stage, after the types, tables and readers before it were understood.
#[test]
fn a_failed_load_leaves_no_trace() {
    let answers = |file: Option<String>| {
        let mut world = sample::blank_world();
        let entity = world.spawn(sample::Health(1));
        world.reader("own").query::<Entity, Changed<sample::Health>>();
        world.insert(entity, sample::Health(2)).unwrap();
        if let Some(file) = file {
            let timed = file.replace(r#""resources": {"#, r#""resources": {"sinew.Time": {}, "#);
            assert!(timed != file && world.read_from(timed.as_bytes()).is_err());
        }
        let report = format!("{:?}", sinew::reflect::View::from(&world).report());
        let time = world.insert_resource_value("sinew.Time", &sinew::save::Value::Map(vec![]));
        world.send(sample::Shout("Who?".into()));
        let changed = world.reader("own").query::<Entity, Changed<sample::Health>>().into_iter().count();
        (report, time, changed, world.spawn(()), super::json(&world))
    };
    let untouched = answers(None);
    for (old, new) in [
        (r#""y": 7.0"#, r#""y": 7.0,"#),
        (r#""target": "2v1""#, r#""target": "3v1""#),
        (r#""Hero": null"#, r#""Stranger": null"#),
        (r#""Health": 5"#, r#""Health": -5"#),
        (r#""Hero": null"#, r#""Hero": null, "Traitor": null"#),
        (r#""target": "2v1""#, r#""target": "4v1""#),
        (r#""Halt!""#, "5"),
    ] {
        assert_eq!(answers(Some(JSON.replace(old, new))), untouched, "{new}");
    }
}

#[test]
fn claims_of_four_billion_cost_nothing() {
    let mut world = sample::world().unwrap();
    world.read_from(&sealed(b"\xa1\x65sinew\x01")[..]).unwrap();
    let cases: [(&[u8], &str); 4] = [
        (b"\x66tables\x9a\xff\xff\xff\xff", "4294967295 items are claimed"),
        (b"\x67retired\x83\x1a\xff\xff\xff\xff\x80\x41\x00", "4294967295 values are claimed"),
        (b"\x66tables\x81\xa1\x63ids\x46\x1a\xff\xff\xff\xfe\x01", "slot 4294967294"),
        (b"\x66tables\x81\xa1\x63ids\x44\x00\x01\x00\x01", "entity 0v1: its slot is listed twice"),
    ];
    for (section, words) in cases {
        assert_mentions(refusal(&mut world, sealed(&[b"\xa2\x65sinew\x01", section].concat())), &[words]);
    }
    for (header, tree) in [(1, 2), (2, 1)] {
        let file = sealed_as(header, &[b"\xa1\x65sinew", &[tree][..]].concat());
        assert_mentions(refusal(&mut world, file), &["the header has format version"]);
    }
    // A record of one byte, under a key of 90 letters.
    let shape = [&b"\x58\x5e"[..], &[14, 1, 90], &[b'k'; 90], &[3]].concat();
    let shapes = [&b"\xa2\x65sinew\x02\x66shapes\x99\xff\xff"[..], &shape.repeat(0xffff)].concat();
    assert_mentions(refusal(&mut world, sealed_as(2, &shapes)), &["shapes", "limit of 4194304 bytes"]);
    let endless = [&BINARY[..12], &u64::MAX.to_le_bytes()].concat();
    assert_mentions(refusal(&mut world, endless), &["limit of 1073741824 bytes"]);
    assert_mentions(refusal(&mut world, [&BINARY[..8], &[3], &BINARY[9..]].concat()), &["format version 3"]);
}

/// A load checks packed values as it decodes them, and opening checks them without types. Both must refuse.
#[test]
fn packed_values_that_do_not_fit_their_shape_are_refused() {
    let file = |name: &str, shape: &[u8], column: &[u8]| {
        let text = |text: &str| [&[0x60 + text.len() as u8], text.as_bytes()].concat();
        let start = b"\xa3\x66layout\x43\x01\x01\x00\x63ids\x41\x00\x6acomponents\xa1";
        let table = [start, &*text(name), b"\x83", column].concat();
        let shapes = [&[0x81, 0x40 + shape.len() as u8], shape].concat();
        sealed_as(2, &[b"\xa3\x65sinew\x02\x66tables", &*table, b"\x66shapes", &shapes].concat())
    };
    let mut world = sample::world().unwrap();
    world.read_from(&file("Health", b"\x03", b"\x01\x00\x41\x46")[..]).unwrap();
    assert_eq!(world.query::<&sample::Health>().single().unwrap().0, 7);

    let point = b"\x0e\x02\x01x\x06\x01y\x06";
    let cases: [(&str, &[u8], &[u8], &str); 8] = [
        ("Position", point, b"\x01\x00\x47\0\0\0\0\0\0\0", "value 0 is cut short"),
        ("Position", point, b"\x01\x00\x49\0\0\0\0\0\0\0\0\0", "more than the 1 values"),
        ("Position", point, b"\x1a\xff\xff\xff\xff\x00\x41\0", "4294967295 values are claimed"),
        ("Position", point, b"\x01\x01\x41\0", "no shape 1"),
        ("Position", b"\x11", b"\x01\x00\x41\0", "shapes: item 0"),
        ("Hero", b"\x0f\x01\x01", b"\x01\x00\x41\x01", "Hero: value 0"),
        ("Health", b"\x0c\x03", b"\x01\x00\x45\xff\xff\xff\xff\x0f", "Health: value 0"),
        ("Poisoned", b"\x08", b"\x01\x00\x42\x01\xff", "Poisoned: value 0"),
    ];
    for (name, shape, column, words) in cases {
        let file = file(name, shape, column);
        assert_mentions(refusal(&mut world, &file), &[words]);
        assert_mentions(SaveFile::from_bytes(&file).unwrap_err(), &[words]);
    }
}

#[test]
fn a_layout_that_does_not_fit_the_ids_and_components_is_refused() {
    let file = |layout: &[u8]| {
        let start = b"\xa3\x65sinew\x02\x66shapes\x81\x41\x03\x66tables\xa3\x63ids\x42\0\0\x6acomponents\xa2";
        let components = b"\x68Poisoned\x83\x01\x00\x41\x05\x66Health\x83\x02\x00\x42\x0a\x14";
        let head = [0x40 + layout.len() as u8];
        sealed_as(2, &[&start[..], components, b"\x66layout", &head, layout].concat())
    };
    let mut world = sample::world().unwrap();
    world.read_from(&file(&[1, 1, 0, 1, 2, 0, 1])[..]).unwrap();
    let second = "1v1".parse().unwrap();
    assert_eq!(
        (world.get(second), world.get(second)),
        (Some(&sample::Health(2)), Some(&sample::Poisoned(5)))
    );

    let cases: [(&[u8], &str); 10] = [
        (&[1, 1, 0, 1, 2, 0], "layout: it is cut short"),
        (&[1, 0xff, 0xff, 0xff, 0xff, 0x0f], "layout: it is cut short"),
        (&[0xff, 0xff, 0xff, 0xff, 0x0f, 0], "2 ids for 4294967295 rows"),
        (&[0, 0, 2, 1, 0], "table 0 has no rows"),
        (&[1, 2, 0, 1, 1, 1, 0], "table 1 or one of its components is repeated or out of order"),
        (&[1, 1, 0, 1, 1, 0], "table 1 or one"),
        (&[1, 1, 0, 1, 2, 1, 0], "table 1 or one"),
        (&[1, 1, 0, 1, 2, 0, 2], "no component 2"),
        (&[2, 1, 0], "Poisoned is in no table"),
        (&[2, 2, 0, 1], "Poisoned has 1 values for 2 entities"),
    ];
    for (layout, words) in cases {
        assert_mentions(refusal(&mut world, file(layout)), &["tables", words]);
    }
}

/// The hashes are put right after each change, as a stranger could do.
#[test]
fn a_changed_byte_under_true_hashes_is_refused_or_loads_as_its_json_does() {
    let tree = &BINARY_V2[20..BINARY_V2.len() - 8];
    let mut loaded = 0;
    for at in 0..tree.len() {
        let mut tree = tree.to_vec();
        tree[at] ^= 1 << (at % 3);
        let file = sealed_as(2, &tree);
        let [mut direct, mut by_json] = [(); 2].map(|()| sample::blank_world_v2());
        let opens = SaveFile::from_bytes(&file).is_ok();
        let loads = opens && by_json.read_from(&super::converted(&file, Format::Json)[..]).is_ok();
        assert_eq!(direct.read_from(&file[..]).is_ok(), loads, "byte {at}");
        assert_eq!(direct.checksum().unwrap(), by_json.checksum().unwrap(), "byte {at}");
        loaded += usize::from(loads);
    }
    assert!(loaded > 50, "{loaded}");
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut world = World::new();
    let limit = |bytes| LoadOptions::new().skip_unregistered(true).max_bytes(bytes);
    assert!(world.read_from_with(JSON.as_bytes(), &limit(JSON.len() as u64)).is_ok());
    assert_mentions(
        world.read_from_with(JSON.as_bytes(), &limit(JSON.len() as u64 - 1)).unwrap_err(),
        &["limit"],
    );
    let endless = b"{".chain(std::io::repeat(b' '));
    assert_mentions(world.read_from_with(endless, &limit(100_000)).unwrap_err(), &["limit of 100000"]);
    assert_mentions(world.read_from(std::io::repeat(0)).unwrap_err(), &["not a Sinew save"]);

    let nested = |depth| {
        format!(r#"{{"sinew": 1, "resources": {{"Deep": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth))
    };
    assert!(SaveFile::from_bytes(&super::converted(nested(128).as_bytes(), Format::Binary)).is_ok());
    for file in [nested(129).into_bytes(), nested(100_000).into_bytes(), sealed(&[0x81; 100_000])] {
        assert_mentions(refusal(&mut world, file), &["128 levels"]);
    }

    let reader = |n| format!(r#"{{"component": "sinew.Disabled", "reader": "r{n}", "change": "added"}}"#);
    let readers = (0..4097).map(reader).collect::<Vec<_>>().join(",");
    assert_mentions(
        refusal(&mut world, format!(r#"{{"sinew": 1, "changes": [{readers}]}}"#)),
        &["limit is 4096"],
    );
    assert!(refusal(&mut world, format!(r#"{{"sinew": "{}"}}"#, "long".repeat(100_000))).len() < 2100);
}

#[test]
fn a_panic_in_deserialize_leaves_the_world_untouched() {
    let mut world = sample::world().unwrap();
    world.register::<sample::Health>().migrate(1, |_: i32| -> i32 { panic!("a planned panic") });
    let old = JSON.replace("\"Health\": 2,\n", "\"Health\": 1,\n");
    assert_mentions(crate::support::panic_message(|| world.read_from(old.as_bytes())), &["planned"]);
    assert_eq!(super::json(&world), JSON);
}
