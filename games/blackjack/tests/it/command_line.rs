use serde_json::json;

use crate::{assert_shows, refusal, state, text};

#[test]
fn each_option_changes_the_result_of_its_stacked_shoe() {
    for (option, shoe, keys, without, with) in [
        ("--h17", "KS 6H 8S AH 4D", "s", 1010, 990),
        ("--das", "8S 9H 8D 9D 3S KS KD", "xdss", 990, 1020),
        ("--surrender", "KS KH 6S 9H", "rs", 990, 995),
        ("--resplit-aces", "AS 9H AD 9D AH KS KD KC", "xx", 1000, 1030),
        ("--six-to-five", "AS 9H KD 9D", "", 1015, 1012),
    ] {
        let keys = format!("<enter>{keys}");
        for (options, bankroll) in [(&[][..], without), (&[option][..], with)] {
            let state = state(&[&["--shoe", shoe, "--keys", &keys], options].concat());
            assert_eq!((&state["bankroll"], &state["rounds"]), (&json!(bankroll), &json!(1)), "{options:?}");
        }
    }
}

#[test]
fn any_option_opens_a_practice_table_at_the_bet_prompt() {
    let screen = text(&["--decks", "6", "--keys", ""]);
    assert_shows(&screen, &["Practice table", "Bankroll 1,000", "● 10", "Enter deal", "312"]);
    assert_shows(&text(&["--decks", "2", "--keys", ""]), &["2 decks", "104"]);
}

#[test]
fn the_json_hides_the_hole_card_and_keeps_halves() {
    let play = |keys| state(&["--shoe", "ks,ah, TD 8c", "--keys", keys]);
    let asked = play("<left><enter>");
    assert_eq!(asked["dealer"], json!({ "cards": ["AH", "??"], "total": 11, "soft": true }));
    assert_eq!((&asked["bankroll"], &asked["rounds"]), (&json!(995), &json!(0)));
    let done = play("<left><enter>YS");
    assert_eq!((&done["bankroll"], &done["dealer"]["cards"]), (&json!(1002.5), &json!(["AH", "8C"])));
    let hand = json!({ "cards": ["KS", "10D"], "total": 20, "soft": false, "bet": 5, "outcome": "win", "payout": 10 });
    assert_eq!(done["hands"], json!([hand]));
}

#[test]
fn only_legal_actions_are_offered_and_other_keys_are_ignored() {
    let play = |keys| text(&["--shoe", "2S 9H 3S 8H 4D", "--keys", keys]);
    let (dealt, hit) = (play("<enter>"), play("<enter>h"));
    assert_shows(&dealt, &["H hit  S stand  D double  T hint"]);
    assert_shows(&hit, &["H hit  S stand  T hint"]);
    assert!(!dealt.contains("8♥"));
    assert_eq!(play("hsdxrynt<enter>xryn<enter><left><right><up>qcz9"), dealt);
    assert_eq!(play("<enter>hd"), hit);
}

#[test]
fn the_hint_and_the_strategy_score() {
    let play = |keys| text(&["--shoe", "5S 6H 6S KH 2D 9D", "--keys", keys]);
    assert_shows(&play("<enter>t"), &["Basic strategy: double"]);
    assert_shows(&play("<enter>th"), &["Better play: double", "Strategy 0%"]);
    assert_shows(&play("<enter>hs"), &["Strategy 50%", "Dealer busts! You win 10"]);
}

#[test]
fn four_split_hands_are_readable_at_80_by_24() {
    let shoe = "8S 6H 8H KD 8D 8C 2S 3S 4S 2H 3H 4H 2D 3D 4D 2C 10C";
    let screen = text(&["--shoe", shoe, "--keys", "<enter>xxxhhshhshhs"]);
    assert!(screen.lines().count() <= 24 && screen.lines().all(|line| line.chars().count() <= 80));
    let row = screen.lines().find(|line| line.contains("8♠")).unwrap();
    let marks: Vec<_> = row.split(['│', ' ']).filter(|mark| !mark.is_empty()).collect();
    assert_eq!(marks.join(" "), "8♠ 2♠ 3♠ 4♠ 8♣ 2♥ 3♥ 4♥ 8♦ 2♦ 3♦ 4♦ 8♥ 2♣");
    assert_shows(&screen, &["▲ 10 ▲"]);
}

#[test]
fn the_menus_lead_to_the_table_the_help_and_the_casinos() {
    let play = |keys| text(&["--keys", keys]);
    assert_shows(&play(""), &["> Play", "Harbour Lights"]);
    assert_shows(&play("<up><up><enter>"), &["How to play", "Harbour Lights: 6 decks"]);
    assert_shows(&play("<down><enter><down><enter>"), &["> The Riviera", "opens at 1,500", "opens at 4,000"]);
    assert_shows(&play("<enter><esc>"), &["Paused", "> Resume"]);
    assert_eq!(play("<enter>p<up><up><enter>"), play(""));
    assert_eq!(play("<enter>P<esc>"), play("<enter>"));
}

#[test]
fn a_seed_fixes_the_cards() {
    let deal = |seed| state(&["--seed", seed, "--keys", "<enter><enter>"])["hands"].clone();
    assert_eq!(deal("5"), deal("5"));
    assert_ne!(deal("5"), deal("6"));
}

#[test]
fn a_bad_shoe_or_option_is_named() {
    for (args, cause) in [
        (&["--shoe", "AS 1H"][..], "unknown card \"1H\""),
        (&["--shoe", "AS \u{1b}[2J"], "\\u{1b}[2J"),
        (&["--shoe", "AS KD as", "--decks", "1"], "2 copies of AS, but the shoe holds only 1"),
        (&["--shoe", "TC 10C TC TC TC TC TC"], "7 copies of 10C"),
        (&["--decks", "0"], "--decks"),
        (&["--decks", "9"], "1..=8"),
        (&["--decks", "-1"], "--decks"),
        (&["--h18"], "--h18"),
    ] {
        assert_shows(&refusal(&[args, &["--keys", ""]].concat()), &[cause]);
    }
}
