//! What a server and a mirror say to each other, and on which channels.

use super::messages::CHANNEL_BYTES;
use crate::feed::SentEvents;
use crate::identity::Identity;
use crate::wire::MAX_STATE_BYTES;
use renet::{ChannelConfig, ConnectionConfig, SendType};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sinew::World;
use std::time::{Duration, SystemTime};

/// The same for every game, since netcode ignores a client with another and so could not tell it why.
pub const PROTOCOL_ID: u64 = u64::from_be_bytes(*b"SinewNet");
/// netcode's own timeout, for a client that has no token.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(15);
/// Twenty packets, all of which must arrive. It is also well within renet's budget for a tick, past which it would
/// drop the message without a word.
pub const MAX_UNRELIABLE_BYTES: usize = 24_000;
/// A mirror that is more frames behind than this is sent its delta reliably.
pub const MAX_UNRELIABLE_FRAMES: u32 = 32;

// To a mirror.
pub const CONTROL: u8 = 0;
pub const UNRELIABLE_UPDATES: u8 = 1;
pub const RELIABLE_UPDATES: u8 = 2;
// To the server.
/// An empty message to accept the welcome, and then the game's own.
pub const MESSAGES: u8 = 0;
pub const ACKNOWLEDGEMENTS: u8 = 1;

pub fn connection_config() -> ConnectionConfig {
    let reliable = |millis| SendType::ReliableOrdered { resend_time: Duration::from_millis(millis) };
    let channel = |channel_id, max_memory_usage_bytes, send_type| ChannelConfig {
        channel_id,
        max_memory_usage_bytes,
        send_type,
    };
    ConnectionConfig {
        server_channels_config: vec![
            channel(CONTROL, 8 << 20, reliable(100)),
            // renet keeps the parts of an incomplete message for three seconds.
            channel(UNRELIABLE_UPDATES, 8 << 20, SendType::Unreliable),
            // A mirror can acknowledge one update before renet has let go of it.
            channel(RELIABLE_UPDATES, 2 * MAX_STATE_BYTES, reliable(150)),
        ],
        client_channels_config: vec![
            channel(
                MESSAGES,
                CHANNEL_BYTES,
                SendType::ReliableUnordered { resend_time: Duration::from_millis(40) },
            ),
            channel(ACKNOWLEDGEMENTS, CHANNEL_BYTES, SendType::Unreliable),
        ],
        ..ConnectionConfig::default()
    }
}

#[derive(Serialize, Deserialize)]
pub enum Control {
    Welcome {
        identity: Identity,
        timeout: Duration,
    },
    /// The client is dropped, for this reason.
    Farewell(String),
}

/// The start of an update. The bytes of a delta follow.
#[derive(Serialize, Deserialize)]
pub struct Update<Events = Vec<SentEvents>> {
    pub frame: u32,
    /// The frame that the delta starts from, or none for the empty world.
    pub base: Option<u32>,
    /// Those of the frames after the base.
    pub events: Vec<(u32, Events)>,
}

pub fn identity<M: DeserializeOwned>(game: &str, world: &World) -> Identity {
    Identity::new(game, world, Vec::new()).with_type::<M>("message type")
}

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
