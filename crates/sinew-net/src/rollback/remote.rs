//! Another machine in a session: what is said to it, and what is known of it.

use super::link::Link;
use crate::Inputs;
use crate::identity::Identity;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::net::SocketAddr;

#[derive(Serialize, Deserialize)]
pub enum Message<I> {
    /// The first message. A spectator has no seat.
    Hello { identity: Identity, seat: Option<Seat> },
    /// Of a confirmed state. They come in order, one for each check interval.
    Checksum { frame: u32, checksum: u64 },
    /// The state whose checksum differed, as a save.
    Evidence { frame: u32, save: Vec<u8> },
    /// Players are gone, and the sender has confirmed these inputs. A player who leaves names itself.
    Regroup { departures: Departures, first: u32, inputs: Vec<Inputs<I>> },
    /// To a spectator: where it starts.
    Start { frame: u32, save: Vec<u8> },
    /// To a spectator: the next confirmed inputs.
    Frames(Vec<Inputs<I>>),
    /// To or from a spectator: nothing more will come, for this reason.
    Farewell(String),
}

/// Players, a bit for each.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Departures {
    pub gone: u16,
    /// Those of them who said so, and may be waiting for an answer.
    pub quit: u16,
}

impl Departures {
    pub fn by_quitting(player: usize) -> Departures {
        Departures { gone: 1 << player, quit: 1 << player }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Seat {
    pub player: usize,
    pub players: usize,
    /// Of the world before the first frame.
    pub checksum: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Its greeting has not come.
    Awaited,
    Player(usize),
    Spectator,
    /// It is out of the session, though last words may still be on their way.
    Dismissed,
}

pub struct Remote {
    pub link: Link,
    /// Whether its address was given as a spectator's.
    pub only_watches: bool,
    pub standing: Standing,
    pub is_interrupted: bool,
    pub has_quit: bool,
    /// The players that it has last said are gone, a bit for each.
    pub gone: u16,
    /// Those that have yet to be compared.
    pub checksums: VecDeque<(u32, u64)>,
    /// The latest frame that needs no more comparing.
    pub compared: u32,
    pub evidence: Option<(u32, Vec<u8>)>,
    /// For a spectator, how many frames it has been sent.
    pub frames_sent: u32,
    /// For a spectator, how many frames it may be behind.
    pub max_lag: u32,
}

impl Remote {
    pub fn new(address: SocketAddr, only_watches: bool) -> Remote {
        Remote {
            link: Link::new(address),
            only_watches,
            standing: Standing::Awaited,
            is_interrupted: false,
            has_quit: false,
            gone: 0,
            checksums: VecDeque::new(),
            compared: 0,
            evidence: None,
            frames_sent: 0,
            max_lag: 0,
        }
    }

    /// Waits for a new process at its address.
    pub fn reset(&mut self) {
        let former = std::mem::replace(self, Remote::new(self.link.address, self.only_watches));
        self.link = former.link;
        self.link.reset();
    }

    pub fn player(&self) -> Option<usize> {
        match self.standing {
            Standing::Player(player) => Some(player),
            _ => None,
        }
    }

    pub fn takes_part(&self) -> bool {
        matches!(self.standing, Standing::Player(_) | Standing::Spectator)
    }
}
