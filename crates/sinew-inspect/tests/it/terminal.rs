//! The program on a pseudo-terminal, with the roguelike's saves.

use std::io::Write;

use sinew_testkit::{Leave, Program, Session};

use crate::support::*;

fn browse(files: &[&str]) -> Session {
    let mut session = Program::new(PROGRAM).args(files.iter().map(|name| fixture(name))).spawn();
    session.wait_for("q quit");
    session
}

/// Presses the keys, and waits until all the texts are on the screen.
#[track_caller]
fn expect<const N: usize>(session: &mut Session, keys: &str, texts: [&str; N]) {
    session.send(keys);
    session.wait_until(&format!("{texts:?}"), |screen| texts.iter().all(|text| screen.contains(text)));
}

#[test]
fn browses_a_save_and_quits() {
    let mut session = browse(&["later.sav"]);
    expect(&mut session, "", ["later.sav", "22 entities", "▾ game", "▸ monsters", "▸ floor"]);
    expect(&mut session, "<down>", ["game.player 0v1", "{hp: 74, max: 100}"]);
    expect(&mut session, "<enter>e", ["A save is read-only"]);
    expect(&mut session, "<left><end><right><down><down>", ["╭ Orc 14v1", "IsA → game.monsters.Orc"]);
    expect(&mut session, "2", ["Score", "\"playing\""]);
    expect(&mut session, "<tab>", ["recycled slots", "BattleStats"]);
    expect(&mut session, "?", ["Goblin || Orc"]);
    session.assert_idle();
    session.send("qq");
    assert_eq!(session.wait_exit(), 0);
    session.assert_handed_back();
}

#[test]
fn queries_a_save() {
    let mut session = browse(&["later.sav"]);
    expect(&mut session, "/Goblin || Ork", ["column 11", "did you mean Orc?"]);
    expect(&mut session, "<tab>", ["2 matches of 22", "Goblin 15v1"]);
    expect(
        &mut session,
        "<ctrl-u>(ChildOf, game.floor), Health.hp <lt> 25<enter>",
        ["1 match of 22", "╭ Goblin 15v1"],
    );
    expect(&mut session, "w<up>", ["╭ Orc 14v1", "Does not match"]);
}

#[test]
fn several_saves_make_a_timeline() {
    let mut session = browse(&["start.json", "later.sav"]);
    expect(&mut session, "<down>", ["save 2 of 2", "hp: 74"]);
    expect(&mut session, ",", ["save 1 of 2", "hp: 80"]);
    expect(&mut session, ".4", ["From start.json to later.sav", "Health.hp  80 → 74"]);
}

#[test]
fn follows_the_window_and_survives_suspending() {
    let mut session = browse(&["start.json"]);
    session.resize(140, 40);
    session.wait_until("a taller screen", |screen| {
        screen.lines().nth(39).is_some_and(|line| line.contains("q quit"))
    });
    session.suspend_and_resume();
    session.resize(20, 5);
    session.wait_for("Needs 40x10");
}

#[test]
fn hands_the_terminal_back_on_every_way_out() {
    for way in Leave::ALL {
        browse(&["start.json"]).leave(way);
    }
}

#[test]
fn text_from_a_file_never_reaches_the_terminal_as_codes() {
    let folder = tempfile::tempdir().unwrap();
    let empty = write(folder.path(), "empty.json", r#"{"sinew": 1}"#);
    let hostile = write(folder.path(), "\u{1b}]0;pwned\u{7}.json", hostile_save());
    let mut session = Program::new(PROGRAM).args([empty, hostile]).size(200, 40).spawn();
    expect(&mut session, "", [r"name\u{1b}]0;pwned", r"Type\u{1b}", r"Rel\u{1b}", r"link\u001b"]);
    expect(&mut session, "<enter><enter><down><enter><down><enter>", ["Esc close", r"value\u001b"]);
    expect(&mut session, "x2", [r"Res\u{1b}", r"key\u{1b}"]);
    expect(&mut session, "3", ["holders", r"Tag\u{1b}"]);
    expect(&mut session, "4", ["From empty.json", r"resource Res\u{1b}"]);
    assert_harmless(session.output());
}

/// The save comes through a named pipe, so it takes as long to open as the test wants.
fn open_slowly() -> (Session, std::fs::File, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slow.json");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut session = Program::new(PROGRAM).arg(&path).spawn();
    session.wait_for("Opening slow.json");
    session.wait_for("0%");
    (session, std::fs::File::options().write(true).open(path).unwrap(), folder)
}

#[test]
fn shows_progress_until_a_slow_file_is_open() {
    let (mut session, mut pipe, _folder) = open_slowly();
    pipe.write_all(&std::fs::read(fixture("start.json")).unwrap()).unwrap();
    drop(pipe);
    session.wait_for("▾ game");
}

#[test]
fn a_slow_file_can_be_given_up_on() {
    let (mut session, _pipe, _folder) = open_slowly();
    session.send("q");
    assert_eq!(session.wait_exit(), 0);
    session.assert_handed_back();
}

#[test]
fn a_late_error_is_told_after_the_terminal_is_handed_back() {
    let (mut session, mut pipe, _folder) = open_slowly();
    pipe.write_all(br#"{"sinew": 1, "entities": ["#).unwrap();
    drop(pipe);
    assert_eq!(session.wait_exit(), 2);
    session.wait_for("sinew-inspect: ");
    session.assert_handed_back();
}

#[test]
fn is_worked_by_the_mouse_and_takes_a_paste() {
    let mut session = browse(&["later.sav"]);
    session.click_on("▸ floor");
    session.click_on("Orc 14v1");
    session.wait_for("╭ Orc 14v1");
    session.click_on("Query");
    session.paste("Goblin ||\nOrc\n");
    session.wait_for("2 matches of 22");
    session.click_on("Enter to the matches");
    session.click_on("q quit");
    assert_eq!(session.wait_exit(), 0);
    session.assert_handed_back();
}

#[test]
fn outside_utf_8_a_diff_is_printed_in_ascii() {
    let program = Program::new(PROGRAM).args(["diff", &fixture("start.json"), &fixture("later.sav")]);
    let mut session = program.env("LC_ALL", "C").spawn();
    assert_eq!(session.wait_exit(), 1);
    assert_has(&String::from_utf8_lossy(session.output()), ["Health.hp: 80 -> 74"]);
    assert!(session.output().is_ascii());
}
