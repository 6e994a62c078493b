use std::ffi::{OsStr, OsString};

use portable_pty::CommandBuilder;

use crate::Session;

/// A program to start on a pseudo-terminal, with a fresh home folder that is also its working folder.
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    words: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    size: (u16, u16),
    piped_input: Option<String>,
}

impl Program {
    /// The program at `path`, in an 80×24 window.
    pub fn new(path: impl AsRef<OsStr>) -> Program {
        Program {
            words: vec![path.as_ref().into()],
            variables: Vec::new(),
            size: (80, 24),
            piped_input: None,
        }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Program {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Program {
        self.words.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Program {
        self.variables.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Sets the window's size.
    pub fn size(self, width: u16, height: u16) -> Program {
        Program { size: (width, height), ..self }
    }

    /// Makes standard input a pipe that holds `text`. Output still goes to the terminal.
    pub fn piped_input(self, text: &str) -> Program {
        Program { piped_input: Some(text.to_owned()), ..self }
    }

    /// Starts the program.
    pub fn spawn(&self) -> Session {
        let home = tempfile::tempdir().expect("a temporary folder");
        let mut words = self.words.clone();
        if let Some(text) = &self.piped_input {
            words.splice(..0, ["sh", "-c", r#"printf %s "$0" | "$@""#, text].map(OsString::from));
        }
        let mut command = CommandBuilder::from_argv(words);
        command.cwd(home.path());
        command.env("HOME", home.path());
        command.env("TERM", "xterm-256color");
        command.env("LANG", "C.UTF-8");
        for name in ["LC_ALL", "LC_CTYPE", "XDG_DATA_HOME", "NO_COLOR", "SINEW_LOG", "RUST_BACKTRACE"] {
            command.env_remove(name);
        }
        self.variables.iter().for_each(|(name, value)| command.env(name, value));
        Session::start(command, self.size, home)
    }
}
