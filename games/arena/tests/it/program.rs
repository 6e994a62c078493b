//! Processes on loopback.

use crate::relay::{Relay, loopback, until};
use std::io::{BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};

/// A headless process, which is killed if the test ends first.
struct Process {
    child: Child,
    errors: BufReader<ChildStderr>,
}

impl Process {
    fn start(folder: &Path, arguments: &str) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sinew-arena"));
        command.args(arguments.split_whitespace()).arg("--headless").current_dir(folder);
        command.env("CARGO_MANIFEST_DIR", folder);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Process { errors: BufReader::new(child.stderr.take().unwrap()), child }
    }

    fn next_message(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.errors.read_line(&mut line).unwrap(), 0, "it has ended");
        line.trim_end().to_owned()
    }

    /// Its output if it succeeds, and otherwise its messages.
    fn outcome(mut self) -> Result<String, String> {
        until(|| self.child.try_wait().unwrap().is_some());
        let output = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        let mut errors = String::new();
        self.errors.read_to_string(&mut errors).unwrap();
        match self.child.wait().unwrap().code() {
            Some(0) => Ok(output),
            Some(1) => Err(errors),
            _ => panic!("it crashed: {errors}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Two peers with these extra arguments, and a bad network between them for as long as `then` runs.
fn peers<T>(folder: &Path, extras: [&str; 2], then: impl FnOnce([Process; 2]) -> T) -> T {
    let reserved = [loopback(), loopback()];
    let ends: [SocketAddr; 2] = [reserved[0].1, reserved[1].1];
    let mut relay = Relay::new(ends, 0.1, 8, 1);
    drop(reserved);
    let (running, stopped) = std::sync::mpsc::channel::<()>();
    let arguments = |at: usize| {
        format!("peer --player {at} --bind {} --other {} {}", ends[at], relay.address, extras[at])
    };
    let processes = [0, 1].map(|at| Process::start(folder, &arguments(at)));
    std::thread::spawn(move || {
        while stopped
            .recv_timeout(std::time::Duration::from_millis(1))
            .is_err_and(|it| it == std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            relay.pump();
        }
    });
    let outcome = then(processes);
    drop(running);
    outcome
}

#[test]
fn two_peers_agree_after_3000_frames_through_a_bad_network() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] =
        peers(folder.path(), ["--frames 3000"; 2], |both| both.map(|it| it.outcome().unwrap()));
    assert!(
        first.starts_with("frame 3000,")
            && first
                .lines()
                .last()
                .unwrap()
                .strip_prefix("checksum ")
                .is_some_and(|number| number.parse::<u64>().is_ok()),
        "{first}"
    );
    assert_eq!(first, second);
}

#[test]
fn a_planted_desync_is_named_down_to_its_field() {
    let folder = tempfile::tempdir().unwrap();
    let extras = ["--frames 900", "--frames 900 --desync-at 50"];
    let [first, second] = peers(folder.path(), extras, |both| both.map(|it| it.outcome().unwrap_err()));
    assert!(first.contains("out of sync with player 1 at frame 50\n"), "{first}");
    assert!(first.contains("Health.now is 100 here and 99 there"), "{first}");
    assert!(second.contains("Health.now is 99 here and 100 there"), "{second}");
    for player in 0..2 {
        sinew::save::SaveFile::open(folder.path().join(format!("desyncs/frame-50-player-{player}.sav")))
            .unwrap();
    }
}

#[test]
fn killing_one_peer_leaves_the_other_a_clear_message() {
    let folder = tempfile::tempdir().unwrap();
    let messages = peers(folder.path(), [""; 2], |[mut survivor, victim]| {
        while survivor.next_message() != "everyone is here" {}
        drop(victim);
        survivor.outcome().unwrap_err()
    });
    assert!(messages.contains("player 1 has disconnected: nothing came from 127.0.0.1:"), "{messages}");
}

#[test]
fn peers_with_other_seeds_are_told_so() {
    let folder = tempfile::tempdir().unwrap();
    for messages in
        peers(folder.path(), ["--seed 1", "--seed 2"], |both| both.map(|it| it.outcome().unwrap_err()))
    {
        assert!(messages.contains("its world starts in another state"), "{messages}");
    }
}

#[test]
fn a_seed_decides_a_match_and_a_recording_holds_each_frame() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| Process::start(folder.path(), arguments).outcome();
    let (last, earlier) =
        (run("--frames 200 --seed 4 --record a.replay").unwrap(), run("--frames 160 --seed 4").unwrap());
    assert_ne!(run("--frames 160 --seed 5").unwrap(), earlier);
    assert_eq!(
        [run("replay a.replay").unwrap(), run("replay a.replay --frames 160").unwrap()],
        [last, earlier]
    );
    assert!(run("replay a.replay --frames 201").unwrap_err().contains("201"));
    assert!(run("replay missing.replay").unwrap_err().contains("missing.replay"));
}

#[test]
fn a_mirror_that_plays_and_one_that_watches_hold_the_states_that_the_server_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Process::start(folder.path(), "serve --bind 127.0.0.1:0 --record s.replay");
    let address = server.next_message().replace("listening on ", "");
    let mirrors = ["", "--watch"]
        .map(|flag| Process::start(folder.path(), &format!("join {address} --frames 60 {flag}")));
    let outputs = mirrors.map(|mirror| mirror.outcome().unwrap());
    for _ in 0..2 {
        while !server.next_message().contains("has left") {}
    }
    drop(server);
    for output in outputs {
        let frame = output.split([' ', ',']).nth(1).unwrap();
        assert_eq!(
            Process::start(folder.path(), &format!("replay s.replay --frames {frame}")).outcome(),
            Ok(output.clone())
        );
    }
}

#[test]
fn a_level_reloads_when_it_is_saved_and_a_mistake_is_only_told() {
    const FOUNDRY: &str = include_str!("../../levels/foundry.json");
    for (flag, file) in [("", "levels/foundry.json"), ("--level levels/mine.json", "levels/mine.json")] {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        // Each version has another length, so the file system's clock does not matter.
        let save = |mass| {
            std::fs::write(path("draft"), FOUNDRY.replace(r#""mass": 1.6"#, mass)).unwrap();
            std::fs::rename(path("draft"), path(file)).unwrap();
        };
        std::fs::create_dir(path("levels")).unwrap();
        save(r#""mass": 1.6"#);
        let mut game = Process::start(folder.path(), &format!("--frames 100000 --record a.replay {flag}"));
        // The recording is made once the level has been read.
        until(|| path("a.replay").exists());

        save(r#""mass": 0"#);
        assert!(game.next_message().contains(".json: line 4 column 5: Crate: its mass"));
        save(r#""mass": 17"#);
        assert_eq!(game.next_message(), "the level has been reloaded");
    }
}
