//! How a program ends, and what it says on the way.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context as _;

use crate::{Result, ascii, printable};

/// Why a game ended, when no error ended it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// A scene quit, or the last one was popped.
    Quit,
    /// Piped input or a script ran out.
    InputEnded,
    /// Ctrl-C or `SIGINT`.
    Interrupted,
    /// `SIGTERM` or `SIGQUIT`.
    Terminated,
    /// `SIGHUP`, or the terminal was closed.
    HungUp,
}

impl Exit {
    /// The exit status that shells expect: 0, or 128 plus the signal's number.
    pub fn code(self) -> u8 {
        match self {
            Exit::Quit | Exit::InputEnded => 0,
            Exit::HungUp => 129,
            Exit::Interrupted => 130,
            Exit::Terminated => 143,
        }
    }
}

/// Runs the body of a `main` function, and gives its exit status.
///
/// An error is written to standard error with its causes, as text only, and gives status 2.
pub fn main(body: impl FnOnce() -> Result<Exit>) -> ExitCode {
    match body() {
        Ok(exit) => ExitCode::from(exit.code()),
        Err(error) => {
            let program = std::env::args_os().next().unwrap_or_default();
            let program = Path::new(&program).file_stem().unwrap_or_default();
            say(&format!("{}: {error:#}", program.display()));
            ExitCode::from(2)
        }
    }
}

/// Writes `text` and a line end to standard output. Unlike `println!`, it takes a closed pipe calmly.
/// On a terminal outside UTF-8, lines, arrows and the like are written in ASCII.
pub fn print(text: impl AsRef<str>) -> Result {
    let mut out = io::stdout().lock();
    let converted = (out.is_terminal() && ascii::is_needed()).then(|| ascii::convert_text(text.as_ref()));
    match writeln!(out, "{}", converted.as_deref().unwrap_or(text.as_ref())).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a message for the player to standard error, whose terminal may be gone.
pub(crate) fn say(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}
