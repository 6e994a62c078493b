//! A client of a server.

use super::ClientId;
use super::messages::Outbox;
use super::protocol::{self, *};
use super::transport::ClientTransport;
use crate::clock::{Clock, as_silence};
use crate::identity::Identity;
use crate::{Error, feed, wire};
use renet::RenetClient;
use renetcode::{ClientAuthentication, ConnectToken, DisconnectReason, NetcodeClient, generate_random_bytes};
use serde::{Serialize, de::DeserializeOwned};
use sinew::reflect::printable;
use sinew::{Delta, Snapshot, World};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

/// Until the server has told its own.
const FIRST_TIMEOUT: Duration = Duration::from_secs(10);

/// Keeps a world equal to a [`Server`](super::Server)'s, and sends it messages of type `M`.
///
/// An update is a restore: local state is kept, local readers see what changed, and no observer runs. Anything else
/// that was done to the world in between is undone.
pub struct Mirror<M> {
    identity: Identity,
    server: SocketAddr,
    connection: RenetClient,
    outbox: Outbox,
    transport: ClientTransport,
    clock: Clock,
    silence: Duration,
    timeout: Duration,
    is_welcomed: bool,
    is_over: bool,
    /// The frames that the server may yet send a delta from. `None` is the empty world.
    states: BTreeMap<Option<u32>, Snapshot>,
    message: PhantomData<fn(M)>,
}

impl<M: Serialize + DeserializeOwned> Mirror<M> {
    /// Starts to connect to a server of this game. The world must have each of the server's types registered.
    pub fn join(
        socket: UdpSocket,
        server: SocketAddr,
        game: &str,
        world: &World,
    ) -> Result<Mirror<M>, Error> {
        let client_id = u64::from_le_bytes(generate_random_bytes());
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id,
            server_addr: server,
            user_data: None,
        };
        Mirror::new(socket, server, authentication, game, world)
    }

    /// The same, with a token from [`ServerOptions::token`](super::ServerOptions::token), which holds the address.
    pub fn join_with_token(
        socket: UdpSocket,
        mut token: &[u8],
        game: &str,
        world: &World,
    ) -> Result<Mirror<M>, Error> {
        let damaged = || Error::Invalid("the token is damaged".to_owned());
        let connect_token = ConnectToken::read(&mut token).map_err(|_| damaged())?;
        let server = connect_token.server_addresses[0].ok_or_else(damaged)?;
        Mirror::new(socket, server, ClientAuthentication::Secure { connect_token }, game, world)
    }

    fn new(
        socket: UdpSocket,
        server: SocketAddr,
        authentication: ClientAuthentication,
        game: &str,
        world: &World,
    ) -> Result<Mirror<M>, Error> {
        let netcode = NetcodeClient::new(unix_time(), authentication)
            .map_err(|error| Error::Invalid(format!("cannot connect to {server}: {error}")))?;
        let mut outbox = Outbox::default();
        // It leaves only once the welcome has been accepted, and the game's messages wait behind it.
        outbox.push(&[])?;
        Ok(Mirror {
            identity: protocol::identity::<M>(game, world),
            server,
            connection: RenetClient::new(connection_config()),
            outbox,
            transport: ClientTransport::new(socket, netcode)?,
            clock: Clock::start(),
            silence: Duration::ZERO,
            timeout: FIRST_TIMEOUT,
            is_welcomed: false,
            is_over: false,
            states: BTreeMap::from([(None, World::new().snapshot()?)]),
            message: PhantomData,
        })
    }

    /// Queues a message of at most 1,024 bytes, which leaves with the next `update`. Messages arrive once and in order;
    /// to be sure of the last ones, end with [`leave`](Self::leave).
    ///
    /// They are encoded by bincode, so serde's `untagged`, `tag` and `flatten` do not work in them.
    pub fn send(&mut self, message: &M) -> Result<(), Error> {
        self.outbox.push(&wire::encode(message)?)
    }

    /// Brings the world to the latest frame that has come, and says whether there was a new one. Call it every frame. It
    /// never blocks. After an error the connection is over, and the world is as the last update left it.
    pub fn update(&mut self, world: &mut World) -> Result<bool, Error> {
        if self.is_over {
            return Err(Error::already_over());
        }
        self.exchange(world).inspect_err(|_| {
            self.is_over = true;
            self.transport.disconnect();
        })
    }

    /// Waits until the server has every message, and then disconnects. It fails if the connection ends first, or if that
    /// takes longer than the server's timeout. A mirror that is only dropped disconnects at once.
    ///
    /// `Ok` means that they have arrived. The server still discards those that are past its limits.
    pub fn leave(mut self) -> Result<(), Error> {
        let since = Instant::now();
        while !self.outbox.is_delivered(&self.connection) {
            if self.is_over {
                return Err(Error::already_over());
            } else if since.elapsed() > self.timeout {
                return Err(self.lost(format!("it had not taken all messages after {:?}", self.timeout)));
            }
            self.speak()?;
            std::thread::sleep(Duration::from_millis(5));
            self.listen()?;
        }
        Ok(())
    }

    fn exchange(&mut self, world: &mut World) -> Result<bool, Error> {
        self.listen()?;
        let is_new = self.is_welcomed && self.read_updates(world)?;
        self.speak().map(|()| is_new)
    }

    fn listen(&mut self) -> Result<(), Error> {
        let lap = self.clock.lap();
        self.connection.update(lap);
        self.transport.update(lap, &mut self.connection)?;
        let has_heard = !self.connection.is_connecting()
            && self.transport.netcode.time_since_last_received_packet() <= lap;
        self.silence = if has_heard { Duration::ZERO } else { self.silence + as_silence(lap) };
        self.read_control()?;
        if let Some(reason) = self.why_disconnected() {
            return Err(self.lost(reason));
        }
        if self.silence > self.timeout {
            return Err(self.lost(format!("nothing came from it for {:?}", self.timeout)));
        }
        Ok(())
    }

    fn speak(&mut self) -> Result<(), Error> {
        if self.is_welcomed {
            self.outbox.flush(&mut self.connection);
            self.connection.send_message(ACKNOWLEDGEMENTS, wire::encode(&self.frame())?);
            self.transport.send_packets(&mut self.connection);
        }
        Ok(())
    }

    fn read_control(&mut self) -> Result<(), Error> {
        while let Some(bytes) = self.connection.receive_message(CONTROL) {
            let differences = match wire::decode(&bytes) {
                Some(Control::Welcome { identity, timeout }) => {
                    self.timeout = timeout;
                    self.identity.differences_from_server(&identity)
                }
                Some(Control::Farewell(reason)) => {
                    return Err(
                        self.lost(format!("it dropped this client, saying \"{}\"", printable(&reason)))
                    );
                }
                None => vec!["it speaks another version of the protocol".to_owned()],
            };
            if !differences.is_empty() {
                return Err(Error::Incompatible { address: self.server, differences });
            }
            self.is_welcomed = true;
        }
        Ok(())
    }

    fn read_updates(&mut self, world: &mut World) -> Result<bool, Error> {
        let mut messages = Vec::new();
        for channel in [RELIABLE_UPDATES, UNRELIABLE_UPDATES] {
            messages.extend(std::iter::from_fn(|| self.connection.receive_message(channel)));
        }
        let updates: Option<Vec<(Update, &[u8])>> =
            messages.iter().map(|bytes| wire::decode_header(bytes)).collect();
        let updates = updates.ok_or_else(|| self.lost("it sent a damaged update".to_owned()))?;

        // Each starts from a frame that was acknowledged, so the newest makes the others needless.
        let held = self.frame();
        let usable = updates
            .iter()
            .filter(|(update, _)| Some(update.frame) > held && self.states.contains_key(&update.base));
        let Some((update, delta)) = usable.max_by_key(|(update, _)| update.frame) else { return Ok(false) };
        let state = world.snapshot_after(&self.states[&update.base], &Delta::from_bytes(delta)?)?;
        world.restore(&state)?;
        self.states.retain(|&frame, _| frame >= update.base);
        self.states.insert(Some(update.frame), state);

        let unheard = update.events.iter().filter(|(frame, _)| Some(*frame) > held);
        for events in unheard.flat_map(|(_, events)| events) {
            feed::hear_sent(world, events)
                .ok_or_else(|| self.lost("its events cannot be decoded".to_owned()))?;
        }
        Ok(true)
    }

    fn why_disconnected(&self) -> Option<String> {
        Some(match self.transport.netcode.disconnect_reason() {
            Some(DisconnectReason::ConnectionDenied) => "it is full".to_owned(),
            Some(DisconnectReason::DisconnectedByServer) => "it closed the connection".to_owned(),
            Some(reason) => reason.to_string(),
            None => self.connection.disconnect_reason()?.to_string(),
        })
    }

    fn lost(&self, reason: String) -> Error {
        let verb = if self.is_welcomed { "disconnected from" } else { "cannot join" };
        Error::Disconnected(format!("{verb} the server at {}: {reason}", self.server))
    }

    /// How the server knows this mirror.
    pub fn id(&self) -> ClientId {
        ClientId(self.transport.netcode.client_id())
    }

    /// The server's frame that the world holds, once one has come.
    pub fn frame(&self) -> Option<u32> {
        *self.states.last_key_value()?.0
    }

    /// The round trip to the server.
    pub fn ping(&self) -> Duration {
        Duration::from_secs_f64(self.connection.rtt())
    }
}

impl<M> Drop for Mirror<M> {
    fn drop(&mut self) {
        self.transport.disconnect();
    }
}
