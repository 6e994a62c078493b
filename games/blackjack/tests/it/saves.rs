use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sinew::reflect::View;
use sinew::save::SaveFile;
use tempfile::TempDir;

use crate::{assert_shows, refusal, run, state, text};

/// Saved in the middle of a split. Every later version has to resume it.
const VERSION_1: &str = include_str!("../fixtures/career-v1.json");

fn place(name: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name).to_str().unwrap().to_owned();
    (folder, path)
}

#[test]
fn the_first_format_still_resumes() {
    let windows = format!("\u{feff}{}\r\n", VERSION_1.replace('\n', "\r\n"));
    for content in [VERSION_1, &windows] {
        let (_folder, path) = place("career.json");
        fs::write(&path, content).unwrap();
        let resumed = state(&["--save", &path, "--seed", "99", "--keys", ""]);
        let cards = |hand: usize| &resumed["hands"][hand]["cards"];
        assert_eq!((cards(0), cards(1)), (&json!(["9S", "5H"]), &json!(["9D", "7H"])));
        assert_eq!(
            (&resumed["bankroll"], &resumed["rounds"], &resumed["active_hand"]),
            (&json!(805), &json!(15), &json!(1))
        );
        assert_eq!(resumed["strategy"], json!({ "decisions": 17, "followed": 11 }));
        let next = state(&["--save", &path, "--keys", "s<enter>"]);
        assert_eq!((&next["bankroll"], &next["hands"][0]["cards"]), (&json!(790), &json!(["AS", "4S"])));
    }
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// The first release, commit 464929d, wrote the two `release-` saves. It also printed `release-states.json`: each
/// as it opens, and after eight more rounds, which take it past a shuffle. `career-v2.json` is the first of them
/// as a world of entities.
#[test]
fn a_career_of_any_release_opens_with_the_same_cards_to_come() {
    let states: Value = serde_json::from_slice(&fixture("release-states.json")).unwrap();
    for (name, saved_as) in [
        ("release-mid-hand.json", "release-mid-hand.json"),
        ("release-between-rounds.sav", "release-between-rounds.sav"),
        ("career-v2.json", "release-mid-hand.json"),
    ] {
        let (_folder, path) = place(name);
        fs::write(&path, fixture(name)).unwrap();
        let after = |keys: &str| state(&["--save", &path, "--keys", keys]);
        assert_eq!(after(""), states[saved_as]["opened"], "{name}");
        assert_eq!(fs::read(&path).unwrap(), fixture(name), "only a move rewrites it");
        assert_eq!(after(&"nhs<enter>".repeat(8)), states[saved_as]["played_on"], "{name}");
        assert_eq!(after(""), states[saved_as]["played_on"], "{name}");
    }
}

#[test]
fn the_save_holds_the_round_as_entities() {
    let (_folder, path) = place("career.json");
    fs::write(&path, VERSION_1).unwrap();
    text(&["--save", &path, "--keys", "s<enter>"]);
    let file = SaveFile::open(&path).unwrap();
    let count = |query| View::from(&file).query(query).unwrap().entities.len();
    assert_eq!(["Card", "Card, (ChildOf, tray)", "Stake", "Seat"].map(count), [312, 83, 1, 2]);
    assert_eq!(file.entities().count(), 312 + 6, "nothing of the felt is saved");
}

#[test]
fn stopping_after_every_key_plays_the_same_game() {
    let keys = ["<right>", "<enter>", "n", "h", "s", "<enter>", "n", "d", "<enter>", "n", "s", "<enter>"];
    for name in ["career.json", "career.sav"] {
        let (_folder, path) = place(name);
        let mut last = state(&["--save", &path, "--seed", "3", "--keys", ""]);
        for key in keys {
            // Between rounds the game opens at the main menu.
            let menu = if last["phase"] == "betting" { "<enter>" } else { "" };
            last = state(&["--save", &path, "--keys", &format!("{menu}{key}")]);
        }
        assert_eq!(last, state(&["--seed", "3", "--keys", &format!("<enter>{}", keys.concat())]));
        assert!(last["rounds"].as_u64() >= Some(3));
    }
}

#[test]
fn a_damaged_save_is_named_and_left_untouched() {
    let (_folder, path) = place("career.json");
    let mut no_career = Vec::new();
    sinew::World::new().write_to(&mut no_career, sinew::save::Format::Json).unwrap();
    let version_2 = String::from_utf8(fixture("career-v2.json")).unwrap();
    let rng = "9345133528874848289, 1084190356990582559, 6367502409755161705, 366564452128721063";
    for (content, cause) in [
        (String::new(), "empty"),
        ("my diary".into(), "not a"),
        (VERSION_1[..VERSION_1.len() / 2].into(), "line"),
        (VERSION_1.replacen("AS", "ZZ", 1), "unknown card \"ZZ\""),
        (VERSION_1.replacen("AS", "KS", 1), "copies of KS"),
        (VERSION_1.replace("8050", "50"), "the bankroll is 5, but the round leaves 805"),
        (VERSION_1.replace("8050", "-10"), "bankroll is out of range"),
        (VERSION_1.replace("150, \"actions", "15, \"actions"), "bet of 1.5"),
        (VERSION_1.replace("\"by_the_book\": 11", "\"by_the_book\": 99"), "strategy score"),
        (VERSION_1.replace("\"stand\"", "\"double\""), "\"double\" is not legal"),
        (VERSION_1.replace(", \"stand\"", ""), "do not match"),
        (VERSION_1.replace(rng, "0, 0, 0, 0"), "all zeros"),
        (version_2.replacen("\"AS\"", "\"KS\"", 1), "7 copies of KS"),
        (version_2.replace("[\"insure\", \"hit\"]", "[\"insure\"]"), "do not match"),
        (version_2.replace("\"tray\": \"4v1\"", "\"tray\": \"4v9\""), "tray is missing"),
        (VERSION_1.replace("blackjack.Career", "Dungeon"), "another program's save"),
        (String::from_utf8(no_career).unwrap(), "no blackjack career"),
    ] {
        fs::write(&path, &content).unwrap();
        assert_shows(&refusal(&["--save", &path, "--keys", "<enter><enter>"]), &[&path, cause, "--new"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
    }
}

#[test]
fn starting_over_keeps_the_old_career() {
    let from_the_menu = ["--keys", "p<up><up><enter><down><enter><down><enter>"];
    for args in [&["--new", "--keys", ""][..], &from_the_menu] {
        let (_folder, path) = place("career.json");
        fs::write(&path, VERSION_1).unwrap();
        let old = state(&["--save", &path, "--keys", ""]);
        text(&[&["--save", &path], args].concat());
        let new = state(&["--save", &path, "--keys", ""]);
        assert_eq!((&new["bankroll"], &new["rounds"]), (&json!(1000), &json!(0)));
        assert_eq!(state(&["--save", &format!("{path}.bak"), "--keys", ""]), old);
    }
}

#[test]
fn practice_and_mistakes_leave_the_career_alone() {
    let (folder, path) = place("career.json");
    fs::write(&path, VERSION_1).unwrap();
    assert_eq!(state(&["--save", &path, "--new", "--h17", "--keys", "<enter>ns"])["rounds"], 1);
    refusal(&["--save", &path, "--new", "--shoe", "ZZ", "--keys", ""]);
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
    assert_shows(&refusal(&["--save", folder.path().to_str().unwrap(), "--keys", ""]), &["folder"]);
}

#[test]
fn a_flag_that_has_no_effect_is_named() {
    let (_folder, path) = place("career.json");
    let remark = |args: &[&str]| {
        String::from_utf8(run(&[&["--save", &path, "--keys", ""], args].concat()).stderr).unwrap()
    };
    assert_eq!([remark(&["--seed", "3"]), remark(&["--seed", "3"])], ["", ""]);
    assert_shows(&remark(&["--seed", "4"]), &["Ignoring --seed", "--new"]);
    assert_shows(&remark(&["--h17", "--new"]), &["Ignoring --save and --new", "practice"]);
}

/// The fixture with other money, in tenths. Standing loses both hands of 15.
fn with_money(bankroll: u32, peak: u32) -> String {
    VERSION_1
        .replace("\"bankroll\": 8050", &format!("\"bankroll\": {bankroll}"))
        .replace("\"bankroll\": 8350", &format!("\"bankroll\": {}", bankroll + 300))
        .replace("\"peak\": 10000", &format!("\"peak\": {peak}"))
}

#[test]
fn a_new_casino_is_announced_and_can_be_moved_to() {
    let (_folder, path) = place("career.json");
    fs::write(&path, with_money(15_000, 14_000)).unwrap();
    assert_shows(&text(&["--save", &path, "--keys", "cs"]), &["The Riviera is open!", "C casinos"]);
    let moved = text(&["--save", &path, "--keys", "<enter>c<enter>"]);
    assert_shows(
        &moved,
        &["The Riviera  25–1,000", "dealer hits soft 17", "● 25", "The Crown Room at 4,000"],
    );
    assert_eq!(state(&["--save", &path, "--keys", ""])["casino"], "riviera");
}

#[test]
fn a_broke_player_is_offered_a_fresh_start() {
    let (_folder, path) = place("career.json");
    fs::write(&path, with_money(25, 10_000)).unwrap();
    let broke = text(&["--save", &path, "--keys", "s<right>"]);
    assert_shows(&broke, &["Bankroll 2.5", "You are broke", "Enter fresh start with 1,000"]);
    assert_shows(
        &text(&["--save", &path, "--keys", "<enter><enter>"]),
        &["Bankroll 1,000", "Place your bet"],
    );
}
