//! The command line.

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand, ValueEnum};
use sinew::SceneFile;
use sinew_arena::round::Skill;
use sinew_arena::{MAX_SHIPS, Setup, level};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

const SERVER: &str = "127.0.0.1:7777";

/// A top-down shooter for two to four players. With no command, you play against bots.
///
/// An address is HOST:PORT, or only a port on this machine's loopback.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Decides the layouts, the items and the bots' whims. Peers need the same [default: 1, or a new one from the menu]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// How many ships there are. Bots fly those without a player [default: 4, or among peers one for each]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=MAX_SHIPS as i64))]
    pub ships: Option<u8>,
    /// How well the bots fly
    #[arg(long, global = true, value_enum, default_value = "normal")]
    pub bots: Bots,
    /// A scene file to play in. While you play alone, it reloads when it is saved [default: levels/foundry.json of the
    /// game's source if you play alone, and otherwise the copy that is built in]
    #[arg(long, global = true, value_name = "FILE")]
    pub level: Option<PathBuf>,
    /// Records the game, for `replay` and for sinew-inspect
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Serves the web inspector on loopback once a match starts. In a networked game it can only look
    #[cfg(feature = "inspect")]
    #[arg(long, global = true, value_name = "PORT")]
    pub inspect: Option<Option<u16>>,
    /// Opens no window, and lets a bot play
    #[arg(long, global = true)]
    pub headless: bool,
    /// Without a window: stops once this frame is confirmed, and prints its checksum
    #[arg(long, global = true, value_name = "N")]
    pub frames: Option<u32>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Plays among peers, with rollback over UDP
    Peer(PeerArgs),
    /// Watches a game among peers, through one who has named this address with --spectator
    Watch {
        /// That peer
        #[arg(value_name = "ADDR", value_parser = address)]
        host: SocketAddr,
        /// This machine's address
        #[arg(long, value_name = "ADDR", value_parser = address)]
        bind: SocketAddr,
    },
    /// Runs a server, with no window. Bots fly the ships that nobody has joined
    Serve {
        /// Where to listen. Give 0.0.0.0:PORT to let other machines join
        #[arg(long, value_name = "ADDR", value_parser = address, default_value = SERVER)]
        bind: SocketAddr,
    },
    /// Joins a server. You play if a ship is free, and otherwise watch
    Join {
        /// The server
        #[arg(value_name = "ADDR", value_parser = address, default_value = SERVER)]
        server: SocketAddr,
        /// Only watches
        #[arg(long)]
        watch: bool,
    },
    /// Plays and scrubs a recording
    Replay {
        /// What --record wrote
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct PeerArgs {
    /// This player's number, from 0
    #[arg(long, value_name = "N")]
    pub player: usize,
    /// This machine's address. Give 0.0.0.0:PORT to play with other machines
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub bind: SocketAddr,
    /// The other players' addresses, in any order
    #[arg(long, value_name = "ADDR", value_parser = address, required = true, num_args = 1..)]
    pub other: Vec<SocketAddr>,
    /// Addresses that may watch through this player
    #[arg(long, value_name = "ADDR", value_parser = address, num_args = 1..)]
    pub spectator: Vec<SocketAddr>,
    /// How many frames pass before your input takes effect
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub delay: usize,
    /// Wounds a ship in this frame on this machine alone, to show how a desync is reported
    #[arg(long, value_name = "FRAME")]
    pub desync_at: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Bots {
    Easy,
    Normal,
    Hard,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write HOST:PORT, or a port"))?;
    // Two peers who name the same host must come to the same kind of address.
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that host has no address".to_owned())
}

impl Cli {
    /// Refuses flags that would have no effect.
    pub fn check(&self) -> Result<()> {
        ensure!(self.frames.is_none() || !self.has_window(), "--frames needs --headless");
        if let Some(Command::Replay { .. }) = self.command {
            ensure!(self.record.is_none(), "a replay cannot be recorded");
            #[cfg(feature = "inspect")]
            ensure!(self.inspect.is_none(), "to inspect a recording, open it with sinew-inspect");
        }
        Ok(())
    }

    pub fn has_window(&self) -> bool {
        !self.headless && !matches!(self.command, Some(Command::Serve { .. }))
    }

    /// `None` for the level that is built in. Machines that play together use that, so that they agree.
    pub fn level_file(&self) -> Option<PathBuf> {
        // `cargo run` says where the source is now. Without it, that is where the game was built.
        let source = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
        let own = Path::new(&source).join("levels/foundry.json");
        self.level.clone().or((self.command.is_none() && own.is_file()).then_some(own))
    }

    pub fn setup(&self) -> Result<Setup> {
        let peers = match &self.command {
            Some(Command::Peer(args)) => Some(args.other.len() + 1),
            _ => None,
        };
        let ships = self.ships.map(usize::from).or(peers).unwrap_or(MAX_SHIPS).min(MAX_SHIPS);
        if let Some(peers) = peers.filter(|&peers| peers > ships) {
            anyhow::bail!("there are {peers} players, and only {ships} ships");
        }
        Ok(Setup {
            level: self.level_file().map(SceneFile::open).transpose()?.unwrap_or_else(level::built_in),
            seed: self.seed.unwrap_or(1),
            ships,
            skill: match self.bots {
                Bots::Easy => Skill::Easy,
                Bots::Normal => Skill::Normal,
                Bots::Hard => Skill::Hard,
            },
        })
    }
}
