//! Tests of the program as it is shipped.

mod command_line;
mod inspector;
mod manual;
mod mods;
mod saves;
#[cfg(unix)]
mod terminal;

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const GAME: &str = env!("CARGO_BIN_EXE_sinew-roguelike");

/// A folder that is the game's home and its working folder.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A home that holds `drawing` as the file `map`.
    fn with_map(drawing: &str) -> Self {
        let home = Self::new();
        home.write("map", drawing);
        home
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs the game, checks its exit code, and gives its output and its errors.
    #[track_caller]
    fn run(&self, args: &[&str], code: i32) -> (String, String) {
        let mut command = Command::new(GAME);
        command.args(args).current_dir(&self.0).stdin(Stdio::null());
        let output = command.env("HOME", self.0.path()).env_remove("XDG_DATA_HOME").output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{args:?}\n{out}\n{errors}");
        (out, errors)
    }

    #[track_caller]
    fn frame(&self, args: &[&str], keys: &str) -> String {
        self.run(&[args, &["--keys", keys]].concat(), 0).0
    }

    #[track_caller]
    fn state(&self, args: &[&str], keys: &str) -> Value {
        serde_json::from_str(&self.frame(&[args, &["--json"]].concat(), keys)).unwrap()
    }

    /// The message with which the game refuses to start.
    #[track_caller]
    fn refusal(&self, args: &[&str]) -> String {
        let (out, errors) = self.run(args, 2);
        assert_eq!(out, "");
        errors
    }
}
