//! A game on a real pseudo-terminal: playing, resizing, and every way of leaving.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use sinew_testkit::{Leave, Program, Session, Signal, vt100};

use crate::pty_game::{FLAGS, TEST_ARGS};

pub fn program(flags: &str) -> Program {
    Program::new(std::env::current_exe().unwrap()).args(TEST_ARGS).env(FLAGS, format!("--save saved {flags}"))
}

/// The game, started by a shell script in which `"$@"` runs it.
fn in_shell(script: &str) -> Program {
    let shell = Program::new("sh").args(["-c", script, "sh"]);
    shell.arg(std::env::current_exe().unwrap()).args(TEST_ARGS).env(FLAGS, "--save saved")
}

/// A game in which `ab` has been played.
pub fn play(program: Program) -> Session {
    let mut game = program.spawn();
    game.wait_for("keys []");
    game.send("ab");
    game.wait_for("keys [ab]");
    game
}

fn saved(game: &Session) -> Option<String> {
    std::fs::read_to_string(game.home().join("saved")).ok()
}

pub fn wrote(game: &Session, text: &str) -> bool {
    String::from_utf8_lossy(game.output()).contains(text)
}

#[test]
fn quitting_hands_back_the_terminal_and_says_farewell() {
    let mut game = play(program(""));
    assert!(game.is_raw());
    game.send("q");
    assert_eq!(game.wait_exit(), 0);
    game.assert_handed_back();
    assert!(game.screen().contains("Farewell") && !game.screen().contains("keys"));
    assert_eq!(saved(&game).unwrap(), "abq");
}

#[test]
fn every_way_of_leaving_hands_back_the_terminal_and_ends_the_scene() {
    for flags in ["", "--rate 50"] {
        for way in Leave::ALL {
            let mut game = play(program(flags));
            game.leave(way);
            assert_eq!(saved(&game).as_deref(), Some("ab"), "{way:?} {flags}");
        }
    }
}

#[test]
fn sigquit_is_taken_as_sigterm() {
    let mut game = play(program(""));
    game.signal(Signal::QUIT);
    assert_eq!(game.wait_exit(), 143);
    game.assert_handed_back();
}

#[test]
fn keys_typed_before_ctrl_c_are_played() {
    let mut game = play(program(""));
    game.send("xyz<ctrl-c>n");
    assert_eq!(game.wait_exit(), 130);
    assert_eq!(saved(&game).unwrap(), "abxyz");
}

#[test]
fn a_closed_terminal_ends_a_game_that_gets_no_signal() {
    // The shell leads the session, so the hang-up goes to it alone.
    let mut game = play(in_shell(r#"trap : HUP; "$@"; exit $?"#));
    game.leave(Leave::CloseTerminal);
    assert_eq!(saved(&game).unwrap(), "ab");
}

#[test]
fn an_error_is_readable_and_stays_text() {
    let mut game = play(program(""));
    game.send("e");
    assert_eq!(game.wait_exit(), 2);
    game.assert_handed_back();
    assert!(game.screen().contains(r"the \u{1b}[31mdungeon collapsed"), "{}", game.screen());
    assert_eq!(saved(&game).unwrap(), "ab");
}

#[test]
fn a_panic_is_readable_and_saves_nothing() {
    let mut game = play(program(""));
    game.send("p");
    assert_eq!(game.wait_exit(), 101);
    game.assert_handed_back();
    assert!(game.screen().lines().any(|line| line == "the dragon woke"), "{}", game.screen());
    assert_eq!(saved(&game), None);
}

#[test]
fn play_goes_on_after_a_panic_that_is_caught() {
    let mut game = play(program(""));
    game.send("c");
    assert!(game.wait_for("keys [abc]").contains("size 80x24") && game.is_raw());
    game.leave(Leave::CtrlC);
}

#[test]
fn ctrl_c_ends_a_game_that_hangs_however_much_the_wheel_was_turned() {
    let mut game = play(program(""));
    game.send("mh");
    game.send_bytes(&b"\x1b[<65;1;1M".repeat(1_100));
    game.leave(Leave::CtrlC);
}

#[test]
fn the_end_of_piped_input_exits() {
    for (input, keys) in [("ab\u{1b}[A\r\n", "ab<up><enter>"), ("", "")] {
        let mut game = program("--rate 8").piped_input(input).spawn();
        assert_eq!(game.wait_exit(), 0);
        game.assert_handed_back();
        assert_eq!(saved(&game).unwrap(), keys);
    }
}

#[test]
fn ctrl_z_suspends_and_resuming_redraws() {
    let mut game = play(program(""));
    game.suspend_and_resume();
    game.suspend_and_resume();
    game.signal(Signal::TSTP);
    game.wait_stopped();
    game.assert_handed_back();
    game.resize(60, 12);
    game.signal(Signal::CONT);
    game.wait_for("size 60x12");
    game.send("x");
    game.wait_for("keys [abx]");
    game.leave(Leave::CtrlC);
}

#[test]
fn a_shell_can_suspend_and_resume_a_game_that_a_script_started() {
    let mut game = play(in_shell(r#"set -m; sh -c '"$@"; exit $?' sh "$@"; echo prompt; read line; fg"#));
    game.send("<ctrl-z>");
    game.wait_for("prompt");
    game.assert_handed_back();
    game.send("<enter>");
    game.wait_for("keys [ab]");
    game.send("q");
    assert_eq!(game.wait_exit(), 0);
}

#[test]
fn a_suspended_game_that_is_killed_still_saves() {
    for meanwhile in [":", "bg; sleep 1"] {
        let script = format!(r#"set -m; "$@"; {meanwhile}; kill -TERM %1; kill -CONT %1; read line"#);
        let mut game = play(in_shell(&script));
        game.send("<ctrl-z>");
        game.wait_for("Farewell");
        game.assert_handed_back();
        assert_eq!(saved(&game).unwrap(), "ab");
    }
}

#[test]
fn after_the_game_input_and_signals_belong_to_the_program_again() {
    let mut game = play(in_shell(r#"trap : INT; "$@"; exit $?"#).env(FLAGS, "--linger"));
    game.send("q");
    game.wait_for("Farewell");
    game.send("hello<enter>");
    game.wait_for("heard hello");
    game.send("<ctrl-c>");
    assert_eq!(game.wait_exit(), 130);
}

#[test]
fn resizing_redraws_and_a_small_window_holds_the_game() {
    let mut game = play(program(""));
    game.resize(120, 40);
    game.wait_until("the new corner", |screen| screen.contains("size 120x40") && screen.ends_with('+'));
    assert_eq!((game.cell(119, 39).contents(), game.screen().matches('+').count()), ("+", 1));

    game.resize(39, 10);
    assert!(game.wait_for("too small (39x10)").contains("Needs 40x10"));
    game.send("x");
    game.assert_idle();
    game.resize(6, 2);
    game.wait_until("the size alone", |screen| screen.split_whitespace().eq(["Needs", "40x10"]));
    game.resize(40, 10);
    game.wait_for("size 40x10");
    game.send("y");
    game.wait_for("keys [aby]");
}

#[test]
fn a_window_that_is_too_small_from_the_start_can_be_left() {
    let mut game = program("--rate 50").size(20, 5).spawn();
    game.wait_for("40x10");
    game.assert_idle();
    game.leave(Leave::CtrlC);
}

#[test]
fn an_idle_game_is_never_woken() {
    let mut game = play(program(""));
    game.assert_idle();
    assert!(game.screen().contains("updates 2."));
}

#[test]
fn a_real_time_game_is_updated_without_keys() {
    let updates = |screen: &str| screen.split_once("updates ")?.1.split_once('.')?.0.parse::<u32>().ok();
    program("--rate 50").spawn().wait_until("ten updates", |screen| updates(screen) >= Some(10));
}

#[test]
fn escape_arrows_and_releases_are_told_apart() {
    let mut game = play(program(""));
    game.send_bytes(b"\x1b");
    game.wait_for("keys [ab<esc>]");
    game.send_bytes("\x1b[D\x1b[120;1:1u\x1b[120;1:3ué".as_bytes());
    game.wait_for("keys [ab<esc><left>xé]");
}

#[test]
fn a_long_burst_loses_no_key() {
    let mut game = play(program(""));
    game.send(&"x".repeat(3000));
    game.wait_for("updates 3002.");
}

#[test]
fn wide_glyphs_take_two_cells_and_controls_are_not_sent() {
    let game = play(program(""));
    assert_eq!([0, 2, 4].map(|x| game.cell(x, 3).contents().to_owned()), ["世", "界", "|"]);
    assert_eq!(game.cell(0, 6).contents(), "␛");
    assert!(!wrote(&game, "title"));
}

#[test]
fn without_colour_the_selection_is_still_visible() {
    let colored = |game: &Session| {
        let cells = [game.cell(0, 0), game.cell(2, 4)];
        cells.iter().any(|cell| [cell.fgcolor(), cell.bgcolor()] != [vt100::Color::Default; 2])
    };
    assert!(colored(&play(program("").env("NO_COLOR", ""))));
    for program in [program("--no-color"), program("").env("NO_COLOR", "1")] {
        let game = play(program);
        assert!(!colored(&game) && game.screen().contains("> One"));
        assert!(game.cell(2, 4).inverse() && !game.cell(2, 5).inverse());
    }
}

#[test]
fn a_terminal_that_cannot_draw_is_refused_in_one_line() {
    let mut game = program("").env("TERM", "dumb").spawn();
    assert_eq!(game.wait_exit(), 2);
    assert!(wrote(&game, "this terminal cannot draw a screen (TERM=dumb)\r\n") && !wrote(&game, "\u{1b}"));
    assert_eq!(saved(&game), None);
}

#[test]
fn outside_utf_8_the_screen_is_ascii() {
    for (name, value) in [("LC_ALL", "C"), ("LC_CTYPE", "de_DE.ISO-8859-1"), ("LANG", "")] {
        let game = play(program("").env(name, value));
        assert!(game.output().is_ascii(), "{name}={value}");
        assert!(game.screen().contains("????|") && game.screen().contains("+-SHDC ?"), "{}", game.screen());
    }
    let game = play(program("").env("LC_ALL", "").env("LANG", "sr_RS.utf8@latin"));
    assert!(game.screen().contains("╭─♠♥♦♣ é"));
}

#[test]
fn ctrl_l_clears_away_stray_output() {
    let mut game = play(program(""));
    game.send("S");
    game.wait_until("the stray word", |screen| screen.contains("stray") && screen.contains("keys [abS]"));
    game.send("<ctrl-l>");
    game.wait_until("a clean screen", |screen| !screen.contains("stray") && screen.contains("[abS<ctrl-l>]"));
}

#[test]
fn process_exit_hands_back_the_terminal() {
    let mut game = play(program(""));
    game.send("m");
    game.wait_for("keys [abm]");
    game.send("X");
    assert_eq!(game.wait_exit(), 7);
    game.assert_handed_back();
}

#[test]
fn a_game_is_autosaved_when_idle_and_also_if_it_never_is() {
    for flags in ["", "--rate 8"] {
        let mut game = play(program(flags));
        let file = game.home().join("autosaved");
        game.wait_until("the autosave", |_| std::fs::read(&file).is_ok_and(|keys| keys == b"ab"));
    }
}

#[test]
fn an_autosave_that_fails_is_one_warning_and_play_goes_on() {
    let mut game = program("").spawn();
    std::fs::create_dir(game.home().join("autosaved")).unwrap();
    game.wait_for("keys []");
    for keys in ["a", "aa"] {
        game.send("a");
        game.wait_for(&format!("keys [{keys}]"));
    }
    game.leave(Leave::CtrlC);
    assert_eq!(game.screen().matches("cannot autosave").count(), 1, "{}", game.screen());
}

#[test]
fn logging_leaves_the_screen_alone() {
    let mut game = play(program("").env("SINEW_LOG", "log"));
    game.send("wi");
    game.wait_for("keys [abwi]");
    assert!(!wrote(&game, "torch"));
    game.leave(Leave::CtrlC);
    assert!(game.screen().contains("the torch is low") && !wrote(&game, "creaks"));
    let log = std::fs::read_to_string(game.home().join("log")).unwrap();
    assert_eq!(log, "WARN it::pty_game: the torch is low\nINFO it::pty_game: a door creaks\n");
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_save_is_in_the_data_folder() {
    let mut game = play(program("").env(FLAGS, ""));
    game.leave(Leave::Terminate);
    let path = game.home().join(".local/share/test-game/keys.txt");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "ab");
}

#[test]
fn output_that_is_no_terminal_is_refused() {
    let mut game = in_shell(r#""$@" > out; exit $?"#).spawn();
    assert_eq!(game.wait_exit(), 2);
    assert!(game.screen().contains("not a terminal") && saved(&game).is_none());
}

fn command(flags: &str, folder: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(TEST_ARGS).env(FLAGS, format!("--save saved {flags}")).current_dir(folder);
    command
}

/// Runs the game with pipes for both input and output, and gives what it printed.
fn without_terminal(flags: &str, input: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (keys, mut typist) = std::io::pipe().unwrap();
    typist.write_all(input.as_bytes()).unwrap();
    drop(typist);
    let output = command(flags, folder.path()).stdin(keys).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success() && folder.path().join("saved").exists());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_script_prints_the_last_frame_or_the_report_and_reads_no_input() {
    let frame = without_terminal("--keys a<left>qz", "b");
    assert!(frame.contains("size 80x24\nkeys [a<left>q]\nupdates 2.\n世界|\n") && !frame.contains('\u{1b}'));
    assert!(without_terminal("--keys abq --json", "").ends_with("{\n  \"updates\": 2\n}\n"));
}

#[test]
fn keys_piped_with_no_terminal_at_all_are_played_headless() {
    assert!(without_terminal("", "ab\n").contains("keys [ab<enter>]"));
}

#[test]
fn a_closed_output_pipe_is_no_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = command("", folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // The test harness speaks first, and would itself mind a closed pipe.
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("running")));
    drop(lines);
    assert!(child.wait().unwrap().success());
}
