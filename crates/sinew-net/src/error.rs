//! What ends a session, or keeps one from starting.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

/// What went wrong. Text from another machine is printed without control codes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The world could not be run, snapshotted, hashed or restored.
    #[error(transparent)]
    World(#[from] sinew::Error),
    /// A system of the game failed. No checksum would show that, if it fails on every machine.
    #[error("a system failed: {0}")]
    System(sinew::Failure),
    /// The socket failed.
    #[error("the socket failed: {0}")]
    Io(#[from] std::io::Error),
    /// An option or an argument is out of range.
    #[error("{0}")]
    Invalid(String),
    /// An input, a message or a state is past its limit.
    #[error("{what} takes {bytes} bytes, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was to be sent.
        what: &'static str,
        /// Its encoded size.
        bytes: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// The other machine runs another game, version or set of types.
    #[error("cannot play with {address}: {}", differences.join("; "))]
    #[non_exhaustive]
    Incompatible {
        /// Where it is.
        address: SocketAddr,
        /// Each thing that differs.
        differences: Vec<String>,
    },
    /// Two machines ran the same inputs and came to different states.
    #[error("{0}")]
    Desync(Box<Desync>),
    /// The connection is over, for this reason.
    #[error("{0}")]
    Disconnected(String),
}

impl Error {
    pub(crate) fn already_over() -> Error {
        Error::Disconnected("the session has ended".to_owned())
    }

    pub(crate) fn check_range(name: &str, value: usize, least: usize, most: usize) -> Result<(), Error> {
        if (least..=most).contains(&value) {
            return Ok(());
        }
        Err(Error::Invalid(format!("{name} is {value}, and must be from {least} to {most}")))
    }

    pub(crate) fn check_size(what: &'static str, bytes: usize, limit: usize) -> Result<(), Error> {
        if bytes > limit { Err(Error::TooLarge { what, bytes, limit }) } else { Ok(()) }
    }
}

/// Where and how two machines' states differ. It prints as a few lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Desync {
    /// The first compared frame that differs: the state after this many runs of the schedule.
    pub frame: u32,
    /// The player whose state differs from this machine's.
    pub player: usize,
    /// Each difference, from [`Snapshot::why_different`](sinew::Snapshot::why_different). "Here" is this machine.
    pub causes: Vec<sinew::Divergence>,
    /// This machine's state and then the other's, as saves.
    pub files: Vec<PathBuf>,
    /// What kept a cause from being found, or a file from being written.
    pub problems: Vec<String>,
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CAUSES_SHOWN: usize = 10;
        write!(f, "out of sync with player {} at frame {}", self.player, self.frame)?;
        self.causes.iter().take(CAUSES_SHOWN).try_for_each(|cause| write!(f, "\n  {cause}"))?;
        if self.causes.len() > CAUSES_SHOWN {
            write!(f, "\n  and {} more", self.causes.len() - CAUSES_SHOWN)?;
        }
        self.problems.iter().try_for_each(|problem| write!(f, "\n  {problem}"))?;
        match &self.files[..] {
            [here, there] => write!(f, "\nto see both: sinew-inspect diff {here:?} {there:?}"),
            files => files.iter().try_for_each(|file| write!(f, "\nsaved {file:?}")),
        }
    }
}
