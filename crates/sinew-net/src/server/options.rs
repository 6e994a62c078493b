//! How a server is set up.

use super::ClientId;
use super::protocol::{MAX_TIMEOUT, PROTOCOL_ID, unix_time};
use crate::Error;
use renetcode::ConnectToken;
use std::net::SocketAddr;
use std::time::Duration;

const MAX_CLIENTS: usize = 1024;

/// The settings of a [`Server`](super::Server). A value out of range is an error when it starts.
#[derive(Clone)]
#[must_use]
pub struct ServerOptions {
    pub(super) game: String,
    pub(super) max_clients: usize,
    pub(super) message_rate: u32,
    pub(super) timeout: Duration,
    pub(super) secret: Option<([u8; 32], SocketAddr)>,
}

impl ServerOptions {
    /// The defaults, for a game of this name and version. A mirror that gives another is told so.
    pub fn new(game: impl Into<String>) -> ServerOptions {
        let timeout = Duration::from_secs(5);
        ServerOptions { game: game.into(), max_clients: 32, message_rate: 120, timeout, secret: None }
    }

    /// How many mirrors there may be at once: 32 by default, and at most 1,024.
    pub fn max_clients(self, max_clients: usize) -> ServerOptions {
        ServerOptions { max_clients, ..self }
    }

    /// How many messages a client may send in a second: 120 by default, and at most 10,000. Since a stalled network delivers them all at
    /// once, it may be ahead of that rate by one timeout's worth, and is dropped beyond that.
    pub fn message_rate(self, message_rate: u32) -> ServerOptions {
        ServerOptions { message_rate, ..self }
    }

    /// How long either side may be silent before the other gives it up: 5 seconds by default, and at most 15.
    pub fn timeout(self, timeout: Duration) -> ServerOptions {
        ServerOptions { timeout, ..self }
    }

    /// Admits only clients that hold a [`token`](Self::token) made with this key, for the address at which they reach the
    /// server. Without it anyone may join, and anyone on the path can read the traffic.
    pub fn private_key(self, key: [u8; 32], public_address: SocketAddr) -> ServerOptions {
        ServerOptions { secret: Some((key, public_address)), ..self }
    }

    /// A token for [`Mirror::join_with_token`](super::Mirror::join_with_token), good for this long. Hand it to the client
    /// over a secure connection, such as HTTPS.
    pub fn token(&self, client: ClientId, lifetime: Duration) -> Result<Vec<u8>, Error> {
        let (key, address) =
            self.secret.ok_or_else(|| Error::Invalid("a token needs a private key".to_owned()))?;
        let (lifetime, timeout) = (lifetime.as_secs().min(u32::MAX.into()), MAX_TIMEOUT.as_secs() as i32);
        let token = ConnectToken::generate(
            unix_time(),
            PROTOCOL_ID,
            lifetime,
            client.0,
            timeout,
            vec![address],
            None,
            &key,
        );
        let mut bytes = Vec::new();
        token.map_err(|error| Error::Invalid(format!("cannot make a token: {error}")))?.write(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_range("the number of clients", self.max_clients, 1, MAX_CLIENTS)?;
        Error::check_range("the message rate", self.message_rate as usize, 1, 10_000)?;
        if self.timeout > MAX_TIMEOUT {
            return Err(Error::Invalid(format!(
                "the timeout is {:?}, and at most {MAX_TIMEOUT:?}",
                self.timeout
            )));
        }
        Ok(())
    }

    pub(super) fn message_burst(&self) -> f64 {
        f64::from(self.message_rate) * self.timeout.as_secs_f64().max(1.0)
    }
}
