//! A client's messages, on their way to the server.
//!
//! renet 2.0 splits a message of over 1,200 bytes into parts, and panics on a part whose index is out of range. It
//! first refuses any part on a channel that has no room for one. So that no client can send one, the server's channels
//! are smaller than that. Messages then cannot wait there for an earlier one, and are put in order here.

use super::protocol::MESSAGES;
use crate::{Error, wire};
use renet::{Bytes, RenetClient};
use std::collections::{BTreeMap, VecDeque};

pub const CHANNEL_BYTES: usize = 1199;
const MAX_MESSAGE_BYTES: usize = 1024;
const MAX_WAITING: usize = 2048;

#[derive(Default)]
pub struct Outbox {
    sent: u64,
    waiting: VecDeque<Bytes>,
}

impl Outbox {
    pub fn push(&mut self, message: &[u8]) -> Result<(), Error> {
        Error::check_size("a message", message.len(), MAX_MESSAGE_BYTES)?;
        if self.waiting.len() == MAX_WAITING {
            return Err(Error::Invalid(format!("{MAX_WAITING} messages are already waiting for the server")));
        }
        self.waiting.push_back([&wire::encode(&self.sent)?, message].concat().into());
        self.sent += 1;
        Ok(())
    }

    /// Whether the server has acknowledged all of the game's. The first message only accepts the welcome.
    pub fn is_delivered(&self, connection: &RenetClient) -> bool {
        self.sent <= 1
            || self.waiting.is_empty() && connection.channel_available_memory(MESSAGES) == CHANNEL_BYTES
    }

    /// Sends as many as the channel has room for.
    pub fn flush(&mut self, connection: &mut RenetClient) {
        while let Some(next) =
            self.waiting.pop_front_if(|next| connection.can_send_message(MESSAGES, next.len()))
        {
            connection.send_message(MESSAGES, next);
        }
    }
}

#[derive(Default)]
pub struct Inbox {
    taken: u64,
    waiting: BTreeMap<u64, Vec<u8>>,
}

impl Inbox {
    /// An error is the reason to drop the client.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), String> {
        let (number, message) = wire::decode_header(bytes).ok_or("it sent a damaged message")?;
        Error::check_size("a message", message.len(), MAX_MESSAGE_BYTES)
            .map_err(|error| error.to_string())?;
        if !(self.taken..self.taken + MAX_WAITING as u64).contains(&number) {
            return Err("its messages are too far out of order".to_owned());
        }
        self.waiting.insert(number, message.to_vec());
        Ok(())
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        self.waiting.remove(&self.taken).inspect(|_| self.taken += 1)
    }
}
