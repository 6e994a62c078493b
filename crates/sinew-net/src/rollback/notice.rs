//! What a session has to tell the person at the screen.

use std::fmt;
use std::net::SocketAddr;

/// Something that happened to a session, and that does not end it. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// Everyone is there, and agrees on the game.
    Started,
    /// Nothing has come from this player for half a second.
    Interrupted(usize),
    /// This player is heard again.
    Resumed(usize),
    /// A player is gone. The rest play on, and from a frame that they agree on, that player has no input.
    #[non_exhaustive]
    Left {
        /// Who.
        player: usize,
        /// Why, in words.
        reason: String,
    },
    /// A spectator has begun to watch.
    SpectatorJoined(SocketAddr),
    /// A spectator is gone, or was refused.
    #[non_exhaustive]
    SpectatorLeft {
        /// Who.
        address: SocketAddr,
        /// Why, in words.
        reason: String,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::Started => write!(f, "everyone is here"),
            Notice::Interrupted(player) => write!(f, "waiting for player {player}"),
            Notice::Resumed(player) => write!(f, "player {player} is back"),
            Notice::Left { player, reason } => write!(f, "player {player} has disconnected: {reason}"),
            Notice::SpectatorJoined(address) => write!(f, "{address} is watching"),
            Notice::SpectatorLeft { address, reason } => write!(f, "{address} is not watching: {reason}"),
        }
    }
}
