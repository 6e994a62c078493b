//! The connection to one other machine.
//!
//! ggrs carries only inputs. Greetings, checksums and states need to arrive whole and in order, so they go through a
//! renet channel on the same port. Each packet says which of the two it is for. It also holds a random number for
//! each end, so that a process which has started again at the same address is not taken for the old one.

use crate::clock::as_silence;
use crate::wire::{self, MAX_STATE_BYTES};
use renet::{Bytes, ChannelConfig, ConnectionConfig, RenetClient, SendType};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

const MAGIC: [u8; 4] = *b"Snw1";
const CHANNEL: u8 = 0;
/// Room for a state, and for the small messages around it.
const CHANNEL_BYTES: usize = MAX_STATE_BYTES + (1 << 20);
/// The most that one flush sends.
pub const FLUSH_BYTES: usize = 60_000;
const RESEND_AFTER: Duration = Duration::from_millis(80);
const KNOCK_AFTER: Duration = Duration::from_millis(50);
/// renet acknowledges on every flush, which a game that polls in a tight loop would turn into a flood.
const FLUSH_AFTER: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Lane {
    /// Only says that the sender is there.
    Knock,
    Reliable,
    /// For the ggrs session that runs without these players.
    Engine {
        gone: u16,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    magic: [u8; 4],
    from: u32,
    to: Option<u32>,
    pub lane: Lane,
}

impl Header {
    pub fn split(packet: &[u8]) -> Option<(Header, &[u8])> {
        wire::decode_header::<Header>(packet).filter(|(header, _)| header.magic == MAGIC)
    }
}

pub struct Link {
    pub address: SocketAddr,
    own_number: u32,
    their_number: Option<u32>,
    /// The number of the process that was here before, whose late packets must not bring it back.
    former_number: Option<u32>,
    channel: RenetClient,
    silence: Duration,
    since_flush: Duration,
}

fn new_channel() -> RenetClient {
    let send_type = SendType::ReliableOrdered { resend_time: RESEND_AFTER };
    let channels =
        vec![ChannelConfig { channel_id: CHANNEL, max_memory_usage_bytes: CHANNEL_BYTES, send_type }];
    let mut channel = RenetClient::new(ConnectionConfig {
        server_channels_config: channels.clone(),
        client_channels_config: channels,
        available_bytes_per_tick: FLUSH_BYTES as u64,
    });
    channel.set_connected();
    channel
}

impl Link {
    pub fn new(address: SocketAddr) -> Link {
        Link {
            address,
            own_number: RandomState::new().hash_one(address) as u32,
            their_number: None,
            former_number: None,
            channel: new_channel(),
            silence: Duration::ZERO,
            since_flush: KNOCK_AFTER,
        }
    }

    /// Forgets the process at the other end, and waits for a new one.
    pub fn reset(&mut self) {
        *self =
            Link { own_number: self.own_number, former_number: self.their_number, ..Link::new(self.address) };
    }

    /// Whether any packet has come.
    pub fn has_met(&self) -> bool {
        self.their_number.is_some()
    }

    /// Whether the packet is from a process that has taken the place of the known one.
    pub fn is_from_successor(&self, header: &Header) -> bool {
        let from = Some(header.from);
        self.their_number.is_some() && from != self.their_number && from != self.former_number
    }

    /// Takes in a packet, and says whether it belongs to this connection.
    pub fn accept(&mut self, header: &Header, payload: &[u8]) -> bool {
        if Some(header.from) == self.former_number
            || *self.their_number.get_or_insert(header.from) != header.from
            || header.to != Some(self.own_number)
        {
            return false;
        }
        self.silence = Duration::ZERO;
        if header.lane == Lane::Reliable {
            self.channel.process_packet(payload);
        }
        true
    }

    pub fn pass_time(&mut self, lap: Duration) {
        self.channel.update(lap);
        self.silence += as_silence(lap);
        self.since_flush += lap;
    }

    /// How long nothing has come. A channel that has overflowed or broken is silent for good.
    pub fn silence(&self) -> Duration {
        if self.channel.is_disconnected() { Duration::MAX } else { self.silence }
    }

    pub fn round_trip(&self) -> Duration {
        Duration::from_secs_f64(self.channel.rtt())
    }

    pub fn send(&mut self, message: Bytes) {
        self.channel.send_message(CHANNEL, message);
    }

    pub fn receive(&mut self) -> Option<Bytes> {
        self.channel.receive_message(CHANNEL)
    }

    /// Whether every message has been acknowledged.
    pub fn is_flushed(&self) -> bool {
        self.channel.channel_available_memory(CHANNEL) == CHANNEL_BYTES
    }

    pub fn flush(&mut self, socket: &UdpSocket) {
        if self.since_flush < FLUSH_AFTER {
            return;
        }
        let packets = if self.has_met() { self.channel.get_packets_to_send() } else { Vec::new() };
        if !packets.is_empty() {
            packets.iter().for_each(|packet| self.transmit(socket, Lane::Reliable, packet));
        } else if self.since_flush >= KNOCK_AFTER {
            self.transmit(socket, Lane::Knock, &[]);
        } else {
            return;
        }
        self.since_flush = Duration::ZERO;
    }

    pub fn transmit(&self, socket: &UdpSocket, lane: Lane, payload: &[u8]) {
        let header = Header { magic: MAGIC, from: self.own_number, to: self.their_number, lane };
        let mut packet = wire::encode(&header).expect("a header is plain data");
        packet.extend_from_slice(payload);
        // A packet that cannot leave is a lost one, and a lasting fault ends in a timeout.
        _ = socket.send_to(&packet, self.address);
    }
}
