use std::fs;

use serde_json::json;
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
    for (content, cause) in [
        (String::new(), "empty"),
        ("my diary".into(), "not a"),
        (VERSION_1[..VERSION_1.len() / 2].into(), "line"),
        (VERSION_1.replacen("AS", "ZZ", 1), "unknown card \"ZZ\""),
        (VERSION_1.replacen("AS", "KS", 1), "copies of KS"),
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
