use serde_json::json;

use crate::Home;

const MAP: &[&str] = &["--map", "map"];

#[test]
fn the_smoke_scenarios_pass() {
    let (report, _) = Home::new().run(&["--smoke"], 0);
    assert!(report.starts_with("ok      walls and melee\n"), "{report}");
    assert!(report.ends_with("31 of 31 scenarios passed\n"), "{report}");
}

#[test]
fn json_lists_everything_on_the_floor() {
    let mut state = Home::with_map("@..#g\n#####\n!x$#O").state(MAP, "q");
    let checksum = state.as_object_mut().unwrap().remove("checksum").unwrap();
    assert_eq!(checksum.as_str().unwrap().len(), 16);
    let things = json!([
        {"kind": "goblin", "x": 4, "y": 0, "hp": 20},
        {"kind": "potion", "x": 0, "y": 2},
        {"kind": "poison", "x": 1, "y": 2},
        {"kind": "gold", "x": 2, "y": 2},
        {"kind": "orc", "x": 4, "y": 2, "hp": 30},
        {"kind": "arrow", "x": 1, "y": 0},
    ]);
    let player = json!({"x": 0, "y": 0, "hp": 80});
    let expected =
        json!({"turn": 1, "floor": 1, "score": 0, "status": "playing", "player": player, "things": things});
    assert_eq!(state, expected);
}

#[test]
fn the_seed_decides_the_game_and_is_shown() {
    let home = Home::new();
    assert_eq!(home.state(&[], "dsq"), home.state(&["--seed", "0"], "DSQ"));
    assert_eq!(home.state(&[], "wasd"), home.state(&[], "<up><left><down><right>"));
    assert_ne!(home.state(&[], "")["things"], home.state(&["--seed", "1"], "")["things"]);
    assert!(home.frame(&["--seed", "18446744073709551615"], "").contains("Seed 18446744073709551615"));
    assert_eq!(std::fs::read_dir(&home.0).unwrap().count(), 0, "--keys saves nothing by default");
}

#[test]
fn frames_are_plain_text_of_at_most_80_by_24() {
    let home = Home::with_map(&format!("@{}", format!("{}\n", "g".repeat(120)).repeat(40)));
    for frame in
        [home.frame(&[], "dd"), home.frame(&[], "?"), home.frame(MAP, " "), home.frame(MAP, &" ".repeat(20))]
    {
        assert!(frame.lines().count() <= 24, "{frame}");
        assert!(
            frame.lines().all(|line| line.chars().count() <= 80 && !line.contains(char::is_control)),
            "{frame}"
        );
    }
}

#[test]
fn the_hud_counts_all_enemies_and_lists_those_in_sight() {
    let frame = Home::with_map("O...@$..g#g").frame(MAP, "d");
    for text in
        ["Floor 1 of 5", "HP 80/100", "Score 15", "Enemies 3", "Goblin +2    20/20", "Orc          30/30"]
    {
        assert_eq!(frame.matches(text).count(), 1, "{text}\n{frame}");
    }
    assert!(frame.contains("You pocket the gold: 15 points."), "{frame}");

    let crowd = Home::with_map("ggggggg\nggg@ggg\nggggggg").frame(MAP, "");
    assert!(crowd.matches("Goblin").count() == 10 && crowd.contains("and 10 more"), "{crowd}");
}

#[test]
fn the_view_follows_the_player_across_a_large_map() {
    let home = Home::with_map(&format!("@{}$", ".".repeat(100)));
    assert!(home.frame(MAP, &"d".repeat(98)).contains("..@..$"));
}

#[test]
fn help_costs_no_turn_and_any_key_closes_it() {
    let home = Home::new();
    assert!(home.frame(&[], "?").contains("Any key returns"));
    assert_eq!(home.frame(&[], "d?s"), home.frame(&[], "d"));
    assert_eq!(home.state(&[], "d?"), home.state(&[], "d"));
}

#[test]
fn keys_after_p_are_not_played() {
    let home = Home::new();
    assert_eq!(home.state(&[], "dpdd"), home.state(&[], "d"));
    assert_eq!(home.frame(&[], "dPdd"), home.frame(&[], "d"));
}

#[test]
fn a_bad_map_or_flag_is_named() {
    let home = Home::with_map("###\r\n#@Z\r\n");
    let cases: [(&[&str], &str); 6] = [
        (&["--map", "map", "--keys", ""], "map map: line 2, column 3: unknown glyph 'Z'"),
        (&["--map", "absent", "--keys", ""], "map absent: "),
        (&["--seed", "many"], "--seed"),
        (&["--json"], "--keys"),
        (&["--colour"], "--colour"),
        (&["--save", ".", "--keys", ""], "it is a folder"),
    ];
    for (args, cause) in cases {
        let message = home.refusal(args);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_map_past_the_limit_is_refused() {
    let home = Home::with_map(&format!("@{}", "\n".repeat(2 << 20)));
    assert!(home.refusal(&["--map", "map", "--keys", ""]).contains("1 MiB"));
}

#[test]
fn exploring_and_travelling_stop_when_the_player_is_hurt() {
    for (map, key) in [("@.....a.............", "e"), ("@.....a>", "t")] {
        // The archer is dead by then, and its second bolt is on its way.
        let home = Home::with_map(map);
        assert_eq!(home.state(MAP, "q     ")["things"], json!([{"kind": "bolt", "x": 3, "y": 0}]));
        assert_eq!(home.state(MAP, &format!("q     {key}"))["player"], json!({"x": 2, "y": 0, "hp": 74}));
        assert!(home.state(MAP, &format!("q     {key}{key}"))["turn"].as_u64() > Some(12));
    }
}

#[test]
fn exploring_pauses_after_300_steps() {
    let home = Home::with_map(&format!("@{}\n{}.\n{}", ".".repeat(199), "#".repeat(199), ".".repeat(200)));
    let frame = home.frame(MAP, "e");
    assert!(frame.contains("Turn 300 ") && frame.contains("You pause for breath"), "{frame}");
}
