//! What a real terminal sends besides whole keys: pastes, the mouse, replies, and all of them in pieces.

use sinew_testkit::{Leave, Signal};

use crate::pty::{play, program, wrote};

#[test]
fn a_paste_is_one_event_however_it_arrives() {
    let mut game = play(program(""));
    game.paste("q\ne");
    game.wait_for(r"keys [ab<paste>q\ne</paste>]");
    game.send_pieces(&["\x1b[2", "00~q", "p\x1b", "[201", "~x"]);
    let screen = game.wait_for("</paste><paste>qp</paste>x]");
    assert!(screen.contains("updates 3."), "{screen}");
}

#[test]
fn ctrl_c_leaves_a_paste_that_never_ends() {
    let mut game = play(program(""));
    game.send("<paste>x");
    // It counts only after a pause, and a busy machine may read two pieces as one.
    game.repeat_until("<ctrl-c>", "Farewell");
}

#[test]
fn sequences_in_pieces_are_whole_or_dropped() {
    let mut game = play(program(""));
    game.send_pieces(&[
        "\x1b[",
        "D",
        "\x1b[1;",
        "5C",
        "\x1b]11;rgb:1d1d",
        "/2a2a/3d3d\x1b",
        "\\",
        "\x1b_Gq",
        "\x1b\\",
    ]);
    game.send_pieces(&["\x1b\x7f", "\x1b\x1b[D", "\x1b[>0;276;0c", "x"]);
    game.wait_for("keys [ab<left><ctrl-right><alt-backspace><alt-left>x]");
}

#[test]
fn a_key_that_opens_a_sequence_does_not_swallow_the_next() {
    let mut game = play(program(""));
    game.send_bytes(b"\x1b]");
    game.wait_for("keys [ab<alt-]>]");
    game.send_bytes(b"x\x1bP1");
    game.wait_for("keys [ab<alt-]>x]");
    game.leave(Leave::CtrlC);
}

#[test]
fn the_mouse_is_captured_only_while_a_scene_wants_it() {
    let mut game = play(program(""));
    assert!(!game.reports_mouse());
    game.send("m");
    game.click(60, 9);
    game.send_pieces(&["\x1b[<0;Na", "N;NaNM", "\x1b[<64;", "2;3", "M"]);
    game.wait_for("keys [abm<click-60-9><release-60-9><wheelup-1-2>]");
    game.send("m");
    game.wait_for("m]");
    assert!(!game.reports_mouse());
}

#[test]
fn a_click_meets_what_the_keys_before_it_have_put_on_screen() {
    let mut game = play(program(""));
    game.send_bytes(b"m\x1b[<0;3;6M");
    game.wait_for("keys [abm2]");
}

#[test]
fn pastes_and_the_mouse_are_asked_for_again_after_a_stop() {
    let mut game = play(program(""));
    game.send("m");
    game.wait_for("keys [abm]");
    game.suspend_and_resume();
    assert!(game.reports_mouse());

    game.signal(Signal::STOP);
    game.wait_stopped();
    // As a shell does when it runs a command.
    game.disturb(b"\x1b[?2004l\x1b[?1002l\x1b[2J");
    game.signal(Signal::CONT);
    game.wait_for("keys [abm]");
    assert!(game.reports_mouse());
    game.paste("q");
    game.wait_for("keys [abm<paste>q</paste>]");
    game.leave(Leave::Terminate);
}

#[test]
fn a_terminal_that_is_not_read_is_asked_for_nothing() {
    let mut game = program("").piped_input("m").spawn();
    assert_eq!(game.wait_exit(), 0);
    assert!(!wrote(&game, "?2004h") && !wrote(&game, "?1002h"));
}
