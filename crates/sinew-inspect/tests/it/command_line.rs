//! The subcommands, on the roguelike's saves.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;

pub struct Ran {
    status: i32,
    pub out: String,
    err: String,
}

pub fn run(args: &[&dyn AsRef<OsStr>]) -> Ran {
    let output = Command::new(PROGRAM).args(args).stdin(Stdio::null()).output().unwrap();
    assert_harmless(&output.stdout);
    assert_harmless(&output.stderr);
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), out, err }
}

#[track_caller]
pub fn succeed(args: &[&dyn AsRef<OsStr>]) -> String {
    let ran = run(args);
    assert_eq!((ran.status, &*ran.err), (0, ""));
    ran.out
}

#[track_caller]
pub fn fail(args: &[&dyn AsRef<OsStr>]) -> String {
    let ran = run(args);
    assert_eq!((ran.status, &*ran.out), (2, ""));
    ran.err
}

fn matches(file: impl AsRef<OsStr>, query: &str) -> Vec<Value> {
    serde_json::from_str(&succeed(&[&"query", &file, &query, &"--json"])).unwrap()
}

/// What `diff` prints for two saves that are not equal, given as the members of their JSON objects.
#[track_caller]
fn difference(before: &str, after: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let save = |name, members| write(folder.path(), name, format!(r#"{{"sinew": 1, {members}}}"#));
    let ran = run(&[&"diff", &save("a.json", before), &save("b.json", after)]);
    assert_eq!((ran.status, &*ran.err), (1, ""));
    ran.out
}

#[test]
fn query_prints_a_line_for_each_match() {
    let printed = succeed(&[&"query", &fixture("later.sav"), &"Health.hp > 20, ?Orc"]);
    let expected = "0v1  game.player  Health {\"hp\": 74, \"max\": 100}\n\
                    14v1  Health {\"hp\": 30, \"max\": 30}  Orc\n";
    assert_eq!(printed, expected);
    assert_eq!(succeed(&[&"query", &fixture("later.sav"), &"Health.hp < 10"]), "");
}

#[test]
fn query_prints_a_json_list() {
    let ids = |query| {
        matches(fixture("later.sav"), query).iter().map(|item| item["id"].clone()).collect::<Vec<_>>()
    };
    for query in ["Health, !Player, ?Sprite", "Goblin || Orc", "(IsA, game.monsters.EnemyBase)"] {
        assert_eq!(ids(query), ["14v1", "15v1"], "{query}");
    }
    assert_eq!(ids("(ChildOf, game.floor)").len(), 8);
    assert!(ids("Health.hp < 10").is_empty());

    let player = &matches(fixture("later.sav"), "Player")[0];
    assert_eq!(player["path"], "game.player");
    assert_eq!(player["components"]["Health"], json!({"hp": 74, "max": 100}));
    assert_eq!(player["links"], json!([{"relation": "sinew.ChildOf", "target": "1v1", "value": null}]));
}

#[test]
fn a_mistake_in_a_query_is_pointed_at() {
    let complaint = fail(&[&"query", &fixture("start.json"), &"Player, Helth"]);
    assert_has(&complaint, ["column 9", "did you mean Health?", "\n  Player, Helth\n          ^"]);
    assert!(fail(&[&"query", &fixture("start.json"), &"(".repeat(50_000)]).len() < 200);
}

#[test]
fn diff_tells_what_the_turns_did() {
    let ran = run(&[&"diff", &fixture("start.json"), &fixture("later.sav")]);
    assert_eq!(ran.status, 1);
    assert_has(
        &ran.out,
        ["~ game.player 0v1\n", "    ~ Health.hp: 80 → 74\n", "- Goblin 19v1\n", "+ Arrow 19v2\n"],
    );
    assert_has(&ran.out, ["~ resource Turn: 0 → 8\n"]);
    assert_lacks(&ran.out, ["Health.max", "Seed"]);
}

#[test]
fn diff_names_each_kind_of_difference() {
    let first_line = |before: &str, after: &str| difference(before, after).lines().next().unwrap().to_owned();
    let one = |entity: &str| format!(r#""entities": [{{"id": "0v1", {entity}}}]"#);
    assert_has(&difference(&one(r#""name": "a""#), &one(r#""name": "b""#)), ["~ name: a → b"]);
    let holding = |components: &str| one(&format!(r#""components": {{{components}}}"#));
    let printed = difference(
        &holding(r#""Gone": null, "Bag": {"x": [1, 2], "y": 0}, "Mood": {"Sad": 1}"#),
        &holding(r#""New": 5, "Bag": {"x": [1], "z": 0}, "Mood": {"Glad": 1}"#),
    );
    assert_has(
        &printed,
        ["- Gone: null\n", "+ New: 5", "- Bag.x.1: 2", "- Bag.y: 0", "+ Bag.z: 0", "{Sad: 1} → {Glad: 1}"],
    );

    let (ordered, swapped) =
        (r#""entities": [{"id": "0v1"}, {"id": "1v1"}]"#, r#""entities": [{"id": "1v1"}, {"id": "0v1"}]"#);
    assert_eq!(first_line(ordered, swapped), "~ the order or storage of entities");
    assert_eq!(first_line(r#""free": ["0v2"]"#, r#""free": ["0v3"]"#), "~ free slots");
    let likes = |links: &[(u8, u8)]| {
        let link = |(target, value): &(u8, u8)| {
            format!(r#"{{"source": "0v1", "target": "{target}v1", "value": {value}}}"#)
        };
        format!(
            r#"{ordered}, "relations": {{"Likes": [{}]}}"#,
            links.iter().map(link).collect::<Vec<_>>().join(",")
        )
    };
    assert_has(
        &difference(&likes(&[(1, 5)]), &likes(&[(1, 6), (0, 1)])),
        ["~ (Likes, 1v1): 5 → 6", "+ (Likes, 0v1): 1"],
    );
    assert_has(
        &difference(&likes(&[(0, 1), (1, 1)]), &likes(&[(1, 1), (0, 1)])),
        ["~ the order of its links"],
    );
}

#[test]
fn convert_loses_nothing_either_way() {
    let folder = tempfile::tempdir().unwrap();
    let [binary, json] = ["there.bin", "back.JSON"].map(|name| folder.path().join(name));
    succeed(&[&"convert", &fixture("start.json"), &binary]);
    succeed(&[&"convert", &binary, &json]);
    assert_has(&succeed(&[&"stats", &binary]), [": binary"]);
    assert_eq!(succeed(&[&"diff", &binary, &fixture("start.json")]), "");
    let parsed = |path: &Path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(parsed(&json), parsed(fixture("start.json").as_ref()));
}

#[test]
fn a_failed_convert_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (damaged, output) =
        (write(folder.path(), "in.json", "{\"sinew\": 1,"), write(folder.path(), "out.bin", "old"));
    fail(&[&"convert", &damaged, &output]);
    assert_eq!(std::fs::read(output).unwrap(), b"old");
    assert_has(
        &fail(&[&"convert", &fixture("start.json"), &folder.path().join("no/such.bin")]),
        ["such.bin"],
    );
}

#[test]
fn stats_counts_what_is_there() {
    let printed = succeed(&[&"stats", &fixture("later.sav")]);
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(
        &words,
        ["binary", "22 entities", "recycled slots 2", "next ids: 20v2, 23v2, 24v1", "Health 5 "],
    );
    assert_has(&words, ["ChildOf 21", "IsA 11", "Tables", "Turn"]);
}

#[test]
fn every_command_exits_2_and_names_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    let whole = std::fs::read(fixture("later.sav")).unwrap();
    let bad = [("cut.sav", &whole[..whole.len() / 2]), ("empty.json", b""), ("notes.txt", b"hello")];
    let bad = bad.map(|(name, bytes)| write(folder.path(), name, bytes));
    for file in bad.iter().chain([&folder.path().join("missing.json"), &folder.path().to_owned()]) {
        let complaints = [
            fail(&[file]),
            fail(&[&"stats", file]),
            fail(&[&"query", file, &"Health"]),
            fail(&[&"diff", &fixture("start.json"), file]),
            fail(&[&"convert", file, &folder.path().join("out.json")]),
        ];
        for complaint in complaints {
            assert_eq!(complaint.matches(file.to_str().unwrap()).count(), 1, "{complaint}");
        }
    }
    fail(&[]);
    fail(&[&"query", &fixture("start.json")]);
    assert_has(&fail(&[&"stats", &fixture("start.json"), &"--max-bytes", &"100"]), ["100"]);
}

#[test]
fn a_save_from_a_windows_editor_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read_to_string(fixture("start.json")).unwrap().replace('\n', "\r\n");
    let edited = write(folder.path(), "edited.json", format!("\u{feff}{text}\r\n"));
    succeed(&[&"diff", &edited, &fixture("start.json")]);
}

#[test]
fn text_from_a_file_is_printed_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (hostile, empty) =
        (write(folder.path(), "a.json", hostile_save()), write(folder.path(), "b.json", r#"{"sinew": 1}"#));
    for ran in
        [run(&[&"stats", &hostile]), run(&[&"query", &hostile, &""]), run(&[&"diff", &empty, &hostile])]
    {
        assert_has(&ran.out, [r"Type\u{1b}]0;pwned"]);
    }
    assert_eq!(matches(&hostile, "")[0]["path"], "name\u{1b}]0;pwned\u{7}\u{9b}31m\u{202e}");
    fail(&[&"query", &hostile, &"Typ\u{1b}]0;pwned\u{7}"]);
    fail(&[&"stats", &"no\u{1b}]0;pwned\u{7}"]);
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_difference() {
    let (start, later) = (fixture("start.json"), fixture("later.sav"));
    for (args, status) in
        [(&["query", &start, ""][..], 0), (&["stats", &start], 0), (&["diff", &start, &later], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Command::new(PROGRAM).args(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(status), &b""[..]));
    }
}

/// Large enough to be searched on another thread.
#[test]
fn a_crowd_is_scrolled_and_queried() {
    let folder = tempfile::tempdir().unwrap();
    let entities: Vec<String> =
        (0..25_000).map(|n| format!(r#"{{"id": "{n}v1", "components": {{"Hp": {n}}}}}"#)).collect();
    let crowd = write(
        folder.path(),
        "crowd.json",
        format!(r#"{{"sinew": 1, "entities": [{}]}}"#, entities.join(",")),
    );
    assert_has(&succeed(&[&crowd, &"--keys", &"<end>"]), ["24999v1", "25,000 of 25,000"]);
    assert_has(&succeed(&[&crowd, &"--keys", &"/Hp >= 24000<enter><down>"]), ["1,000 matches", "╭ 24001v1"]);
    assert_has(&succeed(&[&crowd, &"--keys", &"/Hq"]), ["did you mean Hp"]);
}
