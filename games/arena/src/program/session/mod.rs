//! The ways to run the rules.

mod alone;
mod peer;
mod recording;
mod server;

pub use alone::Alone;
pub use peer::Peer;
pub use recording::Recording;
pub use server::{Client, Host};

use anyhow::{Context, Result};
use sinew::Snapshot;
use sinew_arena::{Controls, Game};
use std::net::{SocketAddr, UdpSocket};

/// Machines that give another name cannot play together.
const GAME: &str = concat!("sinew-arena ", env!("CARGO_PKG_VERSION"));

pub trait Session {
    /// Does one frame's work.
    fn tick(&mut self, game: &mut Game, controls: Controls) -> Result<Tick>;

    /// Whose ship this machine flies.
    fn player(&self, game: &Game) -> Option<u8>;

    fn status(&self) -> Status;

    /// Says goodbye to the other machines.
    fn finish(self: Box<Self>, _game: &mut Game) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub struct Tick {
    pub has_moved: bool,
    /// The states that have just become final.
    pub confirmed: Vec<Snapshot>,
    /// For the person who plays.
    pub messages: Vec<String>,
    /// Whether all other peers have left.
    pub is_deserted: bool,
}

impl Tick {
    /// Of a frame that is final at once.
    fn certain(game: &mut Game, messages: Vec<String>) -> Result<Tick> {
        Ok(Tick { has_moved: true, confirmed: vec![game.world.snapshot()?], messages, is_deserted: false })
    }
}

pub enum Status {
    /// There is no game to show yet, for this reason.
    Waiting(String),
    /// With a few words on the connection.
    Running(String),
}

fn bind(address: SocketAddr) -> Result<UdpSocket> {
    UdpSocket::bind(address).with_context(|| format!("cannot listen on {address}"))
}
