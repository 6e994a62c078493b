//! The game on a real pseudo-terminal.

use sinew_testkit::{Leave, Program, Session, Signal};

use crate::{GAME, Home};

/// The game on `home`'s map, saving to its file `game`.
fn program(home: &Home) -> Program {
    let path = home.0.path();
    Program::new(GAME)
        .args(["--seed", "0", "--map"])
        .arg(path.join("map"))
        .arg("--save")
        .arg(path.join("game"))
}

/// A game in which one turn has been played.
fn started(home: &Home) -> Session {
    let mut game = program(home).spawn();
    game.wait_for("Turn 0");
    game.send("d");
    game.wait_for("Turn 1");
    game
}

/// A game whose first turn is saved, and in which a folder has then taken the save's place.
fn obstructed(home: &Home) -> Session {
    let mut game = started(home);
    let save = home.0.path().join("game");
    game.wait_until("the autosave", |_| save.exists());
    std::fs::remove_file(&save).unwrap();
    std::fs::create_dir(&save).unwrap();
    game
}

fn arena() -> Home {
    Home::with_map("#########\n#@$....g#\n#########")
}

#[track_caller]
fn assert_saved_after(home: &Home, keys: &str) {
    assert_eq!(home.state(&["--save", "game"], ""), home.state(&["--map", "map"], keys));
}

#[test]
fn plays_a_few_turns_and_quits() {
    let home = arena();
    let mut game = started(&home);
    game.send("Qz<right>");
    let expected = home.frame(&["--map", "map"], "dqd");
    game.wait_until("the frame that --keys prints", |screen| screen.trim_end() == expected.trim_end());
    game.send("u?");
    game.wait_for("Any key returns");
    game.send("<esc>");
    game.wait_for("Turn 2");
    game.assert_idle();

    game.send("p");
    assert_eq!(game.wait_exit(), 0);
    game.assert_handed_back();
    game.wait_for("Saved to");
    assert_saved_after(&home, "dq");
}

#[test]
fn the_inspector_opens_and_a_signal_there_still_saves() {
    let home = arena();
    let mut game = started(&home);
    game.send("`");
    game.wait_for("Entities");
    game.leave(Leave::Terminate);
    assert_saved_after(&home, "d");
}

#[test]
fn resumes_from_the_data_folder_by_default() {
    let home = Home::new();
    let program = Program::new(GAME).env("HOME", home.0.path());
    let mut game = program.spawn();
    game.wait_for("Turn 0");
    game.send("   p");
    assert_eq!(game.wait_exit(), 0);

    let mut game = program.spawn();
    game.wait_for("Turn 3");
    game.wait_for("Welcome back");
    game.send("u");
    game.wait_for("no turn to rewind");
}

#[test]
fn asks_for_room_and_goes_on_when_it_has_it() {
    let home = arena();
    let mut game = started(&home);
    game.resize(60, 20);
    game.wait_until("the size needed", |screen| {
        screen.contains("80") && screen.contains("24") && !screen.contains("HP")
    });
    game.resize(200, 60);
    let screen = game.wait_for("save and quit");
    let title = screen.lines().find(|line| line.contains("Floor 1")).unwrap();
    assert_eq!(title.find('╭'), Some(60), "the game is centred:\n{screen}");
    game.send(" ");
    game.wait_for("Turn 2");
}

#[test]
fn ctrl_c_signals_and_a_closed_terminal_all_save_the_game() {
    for way in Leave::ALL {
        let home = arena();
        started(&home).leave(way);
        assert_saved_after(&home, "d");
    }
}

#[test]
fn a_game_that_is_killed_resumes_at_its_last_turn() {
    let home = arena();
    let mut game = started(&home);
    // The help covers the game before it has been idle.
    game.send("qq?");
    game.wait_for("Any key returns");
    game.signal(Signal::KILL);
    drop(game);
    assert_saved_after(&home, "dqq");
    program(&home).spawn().wait_for("Ignoring --map: this is your saved game");
}

#[test]
fn a_paste_is_no_turn_and_the_keys_on_screen_can_be_clicked() {
    let home = arena();
    let mut game = started(&home);
    game.paste("sad days\n");
    game.click_on("Q shoot");
    game.click_on("P save");
    assert_eq!(game.wait_exit(), 0);
    game.assert_handed_back();
    assert_saved_after(&home, "dq");
}

#[test]
fn exploring_and_a_new_game_are_saved_at_once() {
    let home = Home::with_map("@$xxxxxx");
    let mut game = program(&home).spawn();
    game.wait_for("Turn 0");
    game.click_on("E explore");
    game.wait_for("Score 15");
    game.send("dddddd");
    game.wait_for("Killed by the poison");
    game.click_on("N new game");
    game.wait_for("Turn 0");
    game.send("m");
    game.wait_for("Messages");
    game.signal(Signal::KILL);
    drop(game);
    assert_saved_after(&home, "eddddddn");
}

#[test]
fn the_end_of_piped_input_saves_and_leaves() {
    let home = arena();
    let mut game = program(&home).piped_input("dq").spawn();
    assert_eq!(game.wait_exit(), 0);
    game.assert_handed_back();
    assert_saved_after(&home, "dq");
}

#[test]
fn ctrl_z_suspends_and_resuming_redraws() {
    let home = arena();
    let mut game = started(&home);
    game.suspend_and_resume();
    game.send(" ");
    game.wait_for("Turn 2");
}

#[test]
fn a_save_that_fails_can_be_tried_again() {
    let home = arena();
    let mut game = obstructed(&home);
    let obstacle = home.0.path().join("game");
    game.send("p");
    game.wait_for("P tries again");
    std::fs::remove_dir(&obstacle).unwrap();
    game.send("p");
    assert_eq!(game.wait_exit(), 0);
    assert_saved_after(&home, "d");
}

#[test]
fn an_error_is_readable_on_the_terminal_that_is_handed_back() {
    let home = arena();
    let mut game = obstructed(&home);
    game.repeat_until("a", "Autosave failed");
    game.send("<ctrl-c>");
    assert_eq!(game.wait_exit(), 2);
    game.assert_handed_back();
    game.wait_for("the game was not saved");
}

#[test]
fn has_colour_unless_it_is_turned_off() {
    let home = arena();
    let cases = [
        (program(&home), true),
        (program(&home).arg("--no-color"), false),
        (program(&home).env("NO_COLOR", "1"), false),
    ];
    for (program, colour) in cases {
        let mut game = program.spawn();
        game.wait_for("save and quit");
        let mut cells = (0..24).flat_map(|y| (0..80).map(move |x| (x, y))).map(|(x, y)| game.cell(x, y));
        assert_eq!(cells.any(|cell| (cell.fgcolor(), cell.bgcolor()) != Default::default()), colour);
    }
}

#[test]
fn a_bad_flag_is_echoed_as_text() {
    for args in [&["--seed", "@"][..], &["--@"], &["@"], &["--keys", "<jump>@"]] {
        let args = args.iter().map(|arg| arg.replace('@', "\u{1b}]0;title\u{7}\u{9b}"));
        let mut game = Program::new(GAME).args(args).spawn();
        assert_eq!(game.wait_exit(), 2);
        let output = String::from_utf8_lossy(game.output());
        assert!(output.contains(r"\u{1b}]0;title") && !output.contains(['\u{7}', '\u{9b}']), "{output:?}");
    }
}

#[test]
fn each_new_game_has_a_seed_of_its_own() {
    let seed = || {
        let screen = Program::new(GAME).spawn().wait_for("save and quit");
        screen.split("Seed ").nth(1).unwrap().split(' ').next().unwrap().to_owned()
    };
    assert_ne!(seed(), seed());
}
