//! How a rollback session is set up.

use crate::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

pub(super) const MAX_PLAYERS: usize = 16;
pub(super) const MAX_INPUT_BYTES: usize = 256;
// ggrs panics if it holds more than 128 inputs of a player, and it may hold twice the sum of these two.
const MAX_PREDICTION: usize = 32;
const MAX_INPUT_DELAY: usize = 16;
const MAX_CHECK_INTERVAL: usize = 120;

/// The settings of a [`Rollback`](super::Rollback) session. A value out of range is an error when it starts.
#[derive(Clone, Debug)]
#[must_use]
pub struct RollbackOptions {
    pub(super) game: String,
    pub(super) input_delay: usize,
    pub(super) max_prediction: usize,
    pub(super) sparse_saving: bool,
    pub(super) check_interval: u32,
    pub(super) frame_rate: usize,
    pub(super) timeout: Duration,
    pub(super) spectators: Vec<SocketAddr>,
    pub(super) desync_folder: PathBuf,
}

impl RollbackOptions {
    /// The defaults, for a game of this name and version. A peer that gives another is refused.
    pub fn new(game: impl Into<String>) -> RollbackOptions {
        RollbackOptions {
            game: game.into(),
            input_delay: 2,
            max_prediction: 8,
            sparse_saving: false,
            check_interval: 10,
            frame_rate: 60,
            timeout: Duration::from_secs(3),
            spectators: Vec::new(),
            desync_folder: PathBuf::from("desyncs"),
        }
    }

    /// How many frames pass before this player's input takes effect: 2 by default, and at most 16. More delay means
    /// fewer corrections on the other machines.
    pub fn input_delay(self, frames: usize) -> RollbackOptions {
        RollbackOptions { input_delay: frames, ..self }
    }

    /// How many frames the game may run ahead of the others' inputs before it waits: 8 by default, and at most 32.
    /// With 0 it runs in lockstep. All peers need the same.
    pub fn max_prediction(self, frames: usize) -> RollbackOptions {
        RollbackOptions { max_prediction: frames, ..self }
    }

    /// Whether to take fewer snapshots, and run more frames again. It is off by default.
    pub fn sparse_saving(self, sparse_saving: bool) -> RollbackOptions {
        RollbackOptions { sparse_saving, ..self }
    }

    /// How many frames apart checksums are compared: 10 by default, from 1 to 120. Each comparison costs a snapshot and
    /// a hash of what has changed. With 1, a desync is caught in the frame that causes it. All peers need the same.
    pub fn check_interval(self, frames: u32) -> RollbackOptions {
        RollbackOptions { check_interval: frames, ..self }
    }

    /// How often in a second the game calls `advance`: 60 by default. It serves to tell which peer is ahead.
    pub fn frame_rate(self, frame_rate: usize) -> RollbackOptions {
        RollbackOptions { frame_rate, ..self }
    }

    /// How long a machine may be silent before it is given up: 3 seconds by default.
    pub fn timeout(self, timeout: Duration) -> RollbackOptions {
        RollbackOptions { timeout, ..self }
    }

    /// Lets these addresses watch through this player. They may come and go at any time.
    pub fn spectators(self, addresses: impl IntoIterator<Item = SocketAddr>) -> RollbackOptions {
        RollbackOptions { spectators: addresses.into_iter().collect(), ..self }
    }

    /// Where both states are saved after a desync: `desyncs` by default. It is made when it is needed.
    pub fn desync_folder(self, folder: impl Into<PathBuf>) -> RollbackOptions {
        RollbackOptions { desync_folder: folder.into(), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_range("the input delay", self.input_delay, 0, MAX_INPUT_DELAY)?;
        Error::check_range("the prediction window", self.max_prediction, 0, MAX_PREDICTION)?;
        Error::check_range("the check interval", self.check_interval as usize, 1, MAX_CHECK_INTERVAL)?;
        Error::check_range("the frame rate", self.frame_rate, 1, 1000)
    }
}
