//! Through a real pseudo-terminal.

use std::io::{Read, Write};
use std::net::TcpStream;

use sinew_testkit::{Leave, Program, Signal};
use tempfile::TempDir;

use crate::{PROGRAM, assert_shows, refusal};

fn card_top(width: usize) -> String {
    format!("╭{}╮", "─".repeat(width - 2))
}

#[test]
fn a_round_is_played_paused_and_resized() {
    let mut game = Program::new(PROGRAM).args(["--shoe", "5S 6H 4D KC QH 9S"]).spawn();
    game.wait_for("Enter deal");
    game.send("<right><enter>");
    assert_shows(&game.wait_for("D double"), &["5♠", "4♦", "6♥", "Bankroll 985", &card_top(7)]);

    game.send("p");
    game.wait_for("Paused");
    game.send("h");
    game.resize(120, 40);
    game.wait_until("large cards", |screen| screen.contains("Paused") && screen.contains(&card_top(10)));
    game.send("<esc>");
    game.wait_until("the same hand", |screen| !screen.contains("Paused") && screen.contains("D double"));

    game.resize(30, 10);
    game.wait_for("64x20");
    game.resize(64, 20);
    game.wait_until("small cards", |screen| screen.contains(&card_top(5)) && screen.contains("D double"));
    game.send("hs");
    game.wait_for("Dealer busts! You win 15");
    assert_shows(&game.wait_for("Enter deal"), &["Q♥", "K♣", "9♠", "Bankroll 1,015"]);
    game.assert_idle();

    game.send("pq");
    assert_eq!(game.wait_exit(), 0);
    game.assert_handed_back();
    assert_eq!(std::fs::read_dir(game.home()).unwrap().count(), 0, "a practice table saves nothing");
}

#[test]
fn the_web_inspector_wakes_the_sleeping_game_and_holds_it() {
    let mut game = Program::new(PROGRAM).args(["--shoe", "5S 6H 4D KC", "--inspect", "0"]).spawn();
    let screen = game.wait_until("the address", |screen| {
        screen.split_once("token=").is_some_and(|(_, rest)| rest.trim().len() >= 32)
    });
    let (host, token) = screen.split_once("http://").unwrap().1.trim().split_once("/?").unwrap();
    let call = |method: &str| {
        let (body, mut answer) = (format!(r#"{{"id": 1, "method": "{method}"}}"#), String::new());
        let mut stream = TcpStream::connect(host).unwrap();
        let head = format!("Host: {host}\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(stream, "POST /?{token} HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert_shows(&answer, &["\"result\""]);
    };
    game.assert_idle();
    call("sinew.step_frame");
    assert_shows(&game.wait_for("Paused by the web inspector"), &["5♠", "4♦"]);
    game.assert_idle();
    call("sinew.resume");
    game.wait_for("D double");
    game.send("pq");
    assert_eq!(game.wait_exit(), 0);
}

#[test]
fn killing_the_game_in_mid_hand_and_starting_again_resumes_that_hand() {
    let folder = TempDir::new().unwrap();
    let save = folder.path().join("career.json");
    let save = save.to_str().unwrap();
    let mut game = Program::new(PROGRAM).args(["--seed", "3", "--save", save]).spawn();
    game.wait_for("> Play");
    game.send("<enter><enter>");
    game.wait_for("D double");
    game.send("h");
    game.wait_for("S stand  T hint");
    game.assert_idle();
    let before = game.screen();
    assert_shows(&refusal(&["--save", save, "--keys", "s"]), &["another game"]);
    game.signal(Signal::KILL);
    drop(game);

    let mut game = Program::new(PROGRAM).args(["--save", save]).spawn();
    game.wait_until("the same table", |screen| screen == before);
    game.send("s");
    game.wait_for("Enter deal");

    // Out to the main menu, back to the table and away.
    game.send("p<up><up><enter><enter>pq");
    assert_eq!(game.wait_exit(), 0);
    assert_eq!(game.screen().matches("Your career is saved").count(), 1);
}

#[test]
fn the_career_is_kept_in_the_data_folder_however_the_game_is_left() {
    for way in Leave::ALL {
        let data = TempDir::new().unwrap();
        let program = Program::new(PROGRAM).args(["--seed", "3"]);
        let program = program.env("HOME", data.path()).env("XDG_DATA_HOME", data.path());
        let mut game = program.spawn();
        game.wait_for("> Play");
        game.send("<enter><enter>");
        game.wait_for("Bankroll 990");
        game.leave(way);
        assert_shows(&program.spawn().wait_for("H hit"), &["Bankroll 990"]);
    }
}

#[test]
fn a_paste_and_a_broken_arrow_cost_nothing_and_a_click_plays() {
    let mut game = Program::new(PROGRAM).args(["--shoe", "KS 6H 9D KC 9S"]).spawn();
    game.wait_for("Enter deal");
    game.paste("had\nsome\ndrinks\nthere\n");
    game.click_on("Enter deal");
    game.wait_for("D double");
    game.send_pieces(&["\x1b[", "D", "\x1b]11;rgb:", "1d1d/2a2a/3d3d\x1b\\"]);
    game.click_on("S stand");
    assert_shows(&game.wait_for("Enter deal"), &["Round 1", "Bankroll 1,010"]);
    game.leave(Leave::CtrlC);
}

#[test]
fn outside_utf_8_the_suits_are_letters() {
    let mut game = Program::new(PROGRAM).args(["--shoe", "5S 6H 4D KC"]).env("LC_ALL", "C").spawn();
    game.wait_for("< bet >");
    game.send("<enter>");
    assert_shows(&game.wait_for("D double"), &["|5S", "|4D", "|6H"]);
    assert!(game.output().is_ascii());
}

#[test]
fn the_simulator_shows_its_progress() {
    let mut run = Program::new(PROGRAM).args(["simulate", "--rounds", "300000", "--threads", "1"]).spawn();
    assert_eq!(run.wait_exit(), 0);
    assert_shows(&String::from_utf8_lossy(run.output()), &["250,000 rounds", "House edge"]);
}
