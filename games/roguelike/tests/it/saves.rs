use serde_json::{Value, json};

use crate::Home;

const KEYS: &str = "ddsq wwaq dd";

#[test]
fn rewinding_and_resuming_reach_the_checksum_of_playing_straight_through() {
    let home = Home::new();
    let straight = home.state(&["--seed", "3"], KEYS);
    assert_eq!(home.state(&["--seed", "3"], &format!("qas uuuu{KEYS}wquu")), straight);
    assert_ne!(home.state(&["--seed", "3"], &format!("{KEYS} "))["checksum"], straight["checksum"]);

    let (before, after) = KEYS.split_at(4);
    for file in ["game.json", "game.sav"] {
        home.state(&["--seed", "3", "--save", file], before);
        // The save wins over the seed and the map, and U stops at the start of the sitting.
        let resumed = home.state(&["--seed", "9", "--map", "absent", "--save", file], &format!("uu{after}p"));
        assert_eq!(resumed, straight);
        assert_eq!(home.frame(&["--save", file], ""), home.frame(&["--seed", "3"], KEYS));
    }
}

#[test]
fn new_starts_over() {
    let home = Home::new();
    let old = home.state(&["--save", "game"], "dd");
    assert_eq!(
        home.state(&["--save", "game", "--new", "--seed", "5"], "d"),
        home.state(&["--seed", "5"], "d")
    );
    assert_eq!(home.state(&["--save", "game"], "")["turn"], 1);
    assert_eq!(home.state(&["--save", "game.bak"], ""), old);
}

#[test]
fn a_flag_that_the_save_overrules_is_named() {
    let home = Home::with_map("@..");
    let remark = |args: &[&str]| home.run(&[&["--save", "game", "--keys", "d"], args].concat(), 0).1;
    assert_eq!([remark(&["--map", "map", "--seed", "3"]), remark(&["--seed", "3"])], ["", ""]);
    assert!(remark(&["--map", "map", "--seed", "4"]).starts_with("Ignoring --map and --seed: "));
    assert_eq!(remark(&["--map", "map", "--seed", "4", "--new"]), "");
}

#[test]
fn new_keeps_a_copy_of_a_file_that_is_not_a_game() {
    let home = Home::new();
    home.write("notes", "a shopping list");
    home.state(&["--save", "notes", "--new"], "d");
    assert_eq!(home.read("notes.bak"), b"a shopping list");
}

#[test]
fn a_finished_game_stays_finished() {
    let home = Home::with_map("@xxxxxx.");
    let dead = home.state(&["--map", "map", "--save", "game"], "dddddd");
    assert_eq!(dead["status"], "dead");
    assert_eq!(home.state(&["--save", "game"], "ud"), dead);
}

#[test]
fn a_damaged_save_is_reported_and_left_untouched() {
    let home = Home::new();
    let mut damaged = vec![Vec::new(), b"a shopping list".to_vec(), b"{}".to_vec()];
    for file in ["whole.json", "whole.sav"] {
        home.state(&["--save", file], "d");
        let whole = home.read(file);
        damaged.push(whole[..whole.len() / 2].to_vec());
    }
    let mut not_a_game = Vec::new();
    sinew::World::new().write_to(&mut not_a_game, sinew::Format::Json).unwrap();
    damaged.push(not_a_game);
    // It can be drawn, but not played.
    let whole = String::from_utf8(home.read("whole.json")).unwrap();
    let mut lame: Value = serde_json::from_str(&whole).unwrap();
    let player = lame["entities"].as_array_mut().unwrap().iter_mut().find(|it| it["name"] == "player");
    player.unwrap()["components"].as_object_mut().unwrap().remove("Velocity").unwrap();
    damaged.push(lame.to_string().into_bytes());

    for file in damaged {
        home.write("game.json", &file);
        let message = home.refusal(&["--save", "game.json", "--keys", "dp"]);
        assert!(message.contains("cannot resume") && message.contains("game.json: "), "{message}");
        assert_eq!(home.read("game.json"), file);
    }
}

#[test]
fn another_program_s_save_is_named_as_such() {
    let home = Home::new();
    home.write("game", r#"{"sinew": 1, "resources": {"Career": 7}}"#);
    assert!(
        home.refusal(&["--save", "game", "--keys", ""]).ends_with("game: this is another program's save\n")
    );
}

/// Both fixtures are `--map maps/gauntlet.txt --seed 1 --keys 'ddddddqq'`. They must always load.
#[test]
fn saves_of_the_first_version_still_resume() {
    let fixtures: [&[u8]; 2] = [include_bytes!("../fixtures/v1.json"), include_bytes!("../fixtures/v1.sav")];
    for fixture in fixtures {
        let home = Home::new();
        home.write("game", fixture);
        let summary = |state: Value| json!([state["turn"], state["floor"], state["score"], state["player"]]);
        let state = home.state(&["--save", "game"], "");
        assert_eq!(state["things"][1], json!({"kind": "orc", "x": 21, "y": 1, "hp": 30}));
        assert_eq!(state["things"][5], json!({"kind": "arrow", "x": 7, "y": 1}));
        assert_eq!(summary(state), json!([8, 1, 10, {"x": 6, "y": 1, "hp": 74}]));

        let onward = home.state(&["--save", "game"], "dssd");
        assert_eq!(summary(onward), json!([12, 1, 25, {"x": 8, "y": 3, "hp": 94}]));
        assert_eq!(home.state(&["--save", "game"], &"d".repeat(30))["floor"], 2);
    }
}

/// The first release wrote the save, and then played these keys to the state in the second file.
#[test]
fn a_save_of_the_first_release_plays_on_as_it_did_there() {
    let home = Home::new();
    home.write("game", include_bytes!("../fixtures/v1-floor-2.sav"));
    let keys = "aaaadddqqqqwwwwsssssdddddddddwwwwwdddddddddddddddssssdddaaadddddqqqqwdaaaaaadddddqqqq";
    let mut state = home.state(&["--save", "game"], keys);
    assert_eq!(home.state(&["--save", "game"], ""), state);
    state.as_object_mut().unwrap().remove("checksum");
    assert_eq!(
        state,
        serde_json::from_str::<Value>(include_str!("../fixtures/v1-floor-2.later.json")).unwrap()
    );
}

#[test]
fn a_finished_game_of_the_first_release_is_summed_up_and_can_start_again() {
    let home = Home::new();
    home.write("game", include_str!("../fixtures/v1.json").replace("\"playing\"", "\"dead\""));
    let summary = home.frame(&["--save", "game"], "");
    assert!(summary.contains("since turn 8"), "{summary}");

    let fresh = home.state(&["--save", "game"], "n");
    assert_eq!(json!([fresh["status"], fresh["turn"], fresh["floor"]]), json!(["playing", 0, 1]));
    assert_ne!(fresh["things"], json!([]));
    assert_eq!(home.state(&["--save", "game"], " ")["turn"], 1);
}

#[test]
fn a_save_of_the_first_release_gets_todays_monsters_on_the_floors_ahead() {
    let home = Home::new();
    let on_floor_2 = include_str!("../fixtures/v1.json").replace("\"depth\": 1", "\"depth\": 2");
    home.write("game", on_floor_2);
    let state = home.state(&["--save", "game"], &format!("dssd{}", "d".repeat(30)));
    assert_eq!(state["floor"], 3);
    assert!(state["things"].as_array().unwrap().iter().any(|thing| thing["kind"] == "archer"), "{state}");
}
