//! The inspector on a real round.

use tempfile::TempDir;

use crate::{assert_shows, state, text};

const TABLE: [&str; 2] = ["--shoe", "KS 6H 9D KC 9S 5S 7H 6D 8C"];

fn frame(keys: &str) -> String {
    text(&[&TABLE[..], &["--keys", keys]].concat())
}

fn after(keys: &str) -> serde_json::Value {
    state(&[&TABLE[..], &["--keys", keys]].concat())
}

#[test]
fn it_shows_the_seats_and_the_cards_and_looking_changes_nothing() {
    assert_shows(&frame("<enter>`"), &["▾ dealer", "Card \"6H\"", "▾ player", "Card \"9D\"", "▸ shoe"]);
    assert_shows(&frame("<enter>`/Card, FaceDown"), &["1 match", "KC"]);
    assert_shows(&frame("<enter>`/Decision"), &["1 match", "{legal: [\"double\", \"hit\""]);
    assert_eq!(frame("<enter>``"), frame("<enter>"));
}

#[test]
fn steps_play_basic_strategy_a_system_at_a_time() {
    let systems =
        ["note_decision", "stand", "next_decision", "turn_hole_card", "draw_to_17", "pay_insurance"];
    for (steps, system) in (1..).zip(systems) {
        let frame = frame(&format!("<enter>`5{}", "s".repeat(steps)));
        let told = frame.lines().find(|line| line.starts_with(" Ran ")).unwrap_or_default();
        assert!(told.ends_with(&format!(".{system}.")), "{frame}");
    }
    // Closing it finishes the move.
    assert_eq!(frame("<enter>`5ss`"), frame("<enter>s"));
    assert_eq!(frame("`5s`"), frame("<enter>"));
}

#[test]
fn a_rewind_takes_moves_back_and_the_same_cards_come_again() {
    assert_eq!(frame("<enter>s<enter>`,,ry`"), frame("<enter>"));
    assert_eq!(after("<enter>s<enter>`<ry`<enter>s<enter>"), after("<enter>s<enter>"));
}

#[test]
fn an_edit_that_the_shoe_rules_out_is_refused_and_any_other_is_saved() {
    let forged = "<enter>`/Card, FaceDown<enter><enter>e2S<enter>";
    assert_shows(&frame(forged), &["The game refuses that", "7 copies of 2S"]);
    assert_eq!(after(&format!("{forged}<esc>`s")), after("<enter>s"));

    let folder = TempDir::new().unwrap();
    let save = folder.path().join("career.json");
    let save = save.to_str().unwrap();
    text(&["--save", save, "--keys", "<enter>`/Bankroll<enter><enter>e5000<enter>"]);
    assert_eq!(state(&["--save", save, "--keys", ""])["bankroll"], 500);
}

#[test]
fn a_move_is_taken_back_while_a_system_that_it_needs_is_off() {
    let toggle_the_last = "`5<end> `";
    assert_shows(&frame(&format!("<enter>{toggle_the_last}s")), &["Taken back", "S stand", "Bankroll 990"]);
    assert_eq!(frame(&format!("<enter>{toggle_the_last}s{toggle_the_last}s")), frame("<enter>s"));
}
