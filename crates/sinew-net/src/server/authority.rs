//! The server.

use super::ServerOptions;
use super::messages::Inbox;
use super::protocol::{self, *};
use super::transport::ServerTransport;
use crate::Error;
use crate::clock::{Clock, as_silence};
use crate::feed::{self, SentEvents, Subscription};
use crate::wire::{self, MAX_STATE_BYTES};
use renet::{Bytes, RenetServer, ServerEvent};
use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sinew::{Snapshot, World};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::{Duration, Instant};

const FRAMES_KEPT: usize = 2 * MAX_UNRELIABLE_FRAMES as usize;
/// How long a dropped client has to learn why.
const LINGER: Duration = Duration::from_secs(1);

/// One mirror of a server. A mirror knows its own, so a world can hold it to say who plays what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {:x}", self.0)
    }
}

/// News from a client. Each is `Joined`, then its messages in order, and then `Left`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Arrival<M> {
    /// It has the same game and the types, and will be sent the world.
    Joined(ClientId),
    /// It has sent this. The type is right, and the game must judge the rest.
    Message(ClientId, M),
    /// It is gone, for this reason.
    Left(ClientId, String),
}

/// What one [`Server::publish`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Published {
    /// The frame's number, from 0.
    pub frame: u32,
    /// How many deltas were made. Mirrors that hold the same frame share one.
    pub deltas: usize,
    /// The bytes of the updates for all mirrors, without packets' headers and what is sent again.
    pub bytes: usize,
}

/// Sends a world to its [`Mirror`](super::Mirror)s, and takes messages of type `M` from them.
///
/// Each frame, call [`receive`](Self::receive), run the game, and [`publish`](Self::publish). It keeps 64 snapshots,
/// and for each mirror at most two more and one delta, however far behind that is.
pub struct Server<M> {
    options: ServerOptions,
    welcome: Bytes,
    connections: RenetServer,
    transport: ServerTransport,
    clock: Clock,
    clients: BTreeMap<ClientId, Client>,
    empty: Snapshot,
    history: VecDeque<(Frame, Vec<SentEvents>)>,
    subscription: Arc<Subscription>,
    arrivals: Vec<Arrival<M>>,
}

#[derive(Clone)]
struct Frame {
    number: u32,
    state: Snapshot,
}

#[derive(Default)]
struct Client {
    stage: Stage,
    inbox: Inbox,
    /// The latest frame that it has acknowledged.
    holds: Option<Frame>,
    /// A frame that is on its way reliably.
    awaits: Option<Frame>,
    /// How many more messages it may send.
    allowance: f64,
    /// Since it last acknowledged anything, or since it was dropped.
    silence: Duration,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Welcomed,
    Joined,
    Dropped,
}

impl<M: DeserializeOwned> Server<M> {
    /// Starts to take clients on a socket. The world must have all its types registered, so that a mirror which lacks
    /// one is told at once. It may be a former mirror's, which can take over exactly where it is.
    pub fn listen(socket: UdpSocket, options: ServerOptions, world: &World) -> Result<Server<M>, Error> {
        options.check()?;
        let (authentication, address) = match options.secret {
            Some((private_key, address)) => (ServerAuthentication::Secure { private_key }, address),
            None => (ServerAuthentication::Unsecure, socket.local_addr()?),
        };
        let config = ServerConfig {
            current_time: unix_time(),
            max_clients: options.max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses: vec![address],
            authentication,
        };
        let identity = protocol::identity::<M>(&options.game, world);
        Ok(Server {
            welcome: wire::encode(&Control::Welcome { identity, timeout: options.timeout })?.into(),
            options,
            connections: RenetServer::new(connection_config()),
            transport: ServerTransport::new(socket, NetcodeServer::new(config))?,
            clock: Clock::start(),
            clients: BTreeMap::new(),
            empty: World::new().snapshot()?,
            history: VecDeque::new(),
            subscription: Arc::new(Subscription),
            arrivals: Vec::new(),
        })
    }

    /// Takes what has come from clients. It never blocks. One that breaks a limit is dropped, and is no error.
    pub fn receive(&mut self) -> Result<Vec<Arrival<M>>, Error> {
        let lap = self.clock.lap();
        self.connections.update(lap);
        let earned = lap.as_secs_f64() * f64::from(self.options.message_rate);
        for client in self.clients.values_mut() {
            client.allowance = (client.allowance + earned).min(self.options.message_burst());
        }
        let mut last_messages = self.transport.update(lap, &mut self.connections)?;
        while let Some(event) = self.connections.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => self.welcome(ClientId(client_id)),
                ServerEvent::ClientDisconnected { client_id, reason } => {
                    let id = ClientId(client_id);
                    if let Err(reason) =
                        self.take_messages(id, last_messages.remove(&client_id).unwrap_or_default())
                    {
                        self.disconnect(id, &reason);
                    }
                    if self.clients.remove(&id).is_some_and(|client| client.stage == Stage::Joined) {
                        self.arrivals.push(Arrival::Left(
                            id,
                            match reason {
                                renet::DisconnectReason::Transport => "it disconnected".to_owned(),
                                reason => reason.to_string(),
                            },
                        ));
                    }
                }
            }
        }
        for id in self.clients.keys().copied().collect::<Vec<_>>() {
            if let Err(reason) = self.read_client(id, lap) {
                self.disconnect(id, &reason);
            }
        }
        Ok(std::mem::take(&mut self.arrivals))
    }

    fn welcome(&mut self, id: ClientId) {
        self.clients.insert(id, Client { allowance: self.options.message_burst(), ..Client::default() });
        self.connections.send_message(id.0, CONTROL, self.welcome.clone());
    }

    /// An error is the reason to drop the client.
    fn take_messages(&mut self, id: ClientId, messages: Vec<Bytes>) -> Result<(), String> {
        let Some(client) = self.clients.get_mut(&id).filter(|client| client.stage != Stage::Dropped) else {
            return Ok(());
        };
        for bytes in messages {
            client.allowance -= 1.0;
            if client.allowance < 0.0 {
                return Err(format!("it sent more than {} messages a second", self.options.message_rate));
            }
            client.inbox.push(&bytes)?;
        }
        while let Some(bytes) = client.inbox.pop() {
            self.arrivals.push(match std::mem::replace(&mut client.stage, Stage::Joined) {
                Stage::Welcomed => Arrival::Joined(id),
                _ => Arrival::Message(
                    id,
                    wire::decode(&bytes).ok_or("it sent a message that is not of the game's type")?,
                ),
            });
        }
        Ok(())
    }

    /// An error is the reason to drop it.
    fn read_client(&mut self, id: ClientId, lap: Duration) -> Result<(), String> {
        // Even a dropped client's are taken: a full channel would end the connection before the farewell has arrived.
        let messages = std::iter::from_fn(|| self.connections.receive_message(id.0, MESSAGES)).collect();
        self.take_messages(id, messages)?;

        let client = self.clients.get_mut(&id).expect("it was just listed");
        client.silence += as_silence(lap);
        if client.stage == Stage::Dropped {
            if client.silence > LINGER {
                self.connections.disconnect(id.0);
            }
            return Ok(());
        }

        while let Some(bytes) = self.connections.receive_message(id.0, ACKNOWLEDGEMENTS) {
            let held: Option<u32> = wire::decode(&bytes).ok_or("it sent a damaged acknowledgement")?;
            client.silence = Duration::ZERO;
            if held > client.holds.as_ref().map(|frame| frame.number) {
                let is_held = |frame: &Frame| Some(frame.number) == held;
                let recent = || {
                    self.history.iter().rev().map(|(frame, _)| frame).find(|frame| is_held(frame)).cloned()
                };
                if let Some(frame) = client.awaits.take_if(|frame| is_held(frame)).or_else(recent) {
                    client.holds = Some(frame);
                }
            }
        }
        if client.silence > self.options.timeout {
            return Err(format!("nothing came from it for {:?}", self.options.timeout));
        }
        Ok(())
    }

    /// Drops a client, and tells it why. The next `receive` has its `Left`.
    pub fn disconnect(&mut self, id: ClientId, reason: &str) {
        let Some(client) = self.clients.get_mut(&id).filter(|client| client.stage != Stage::Dropped) else {
            return;
        };
        if client.stage == Stage::Joined {
            self.arrivals.push(Arrival::Left(id, reason.to_owned()));
        }
        *client = Client { stage: Stage::Dropped, ..Client::default() };
        let farewell = wire::encode(&Control::Farewell(reason.to_owned())).expect("text can be encoded");
        self.connections.send_message(id.0, CONTROL, farewell);
    }

    /// Sends the world as it is now, with the events that its [`Feed`](crate::Feed)s have had since the last call. It
    /// costs a snapshot, and a delta for each frame that some mirror holds. A mirror whose update is over
    /// 64 MiB is dropped.
    pub fn publish(&mut self, world: &mut World) -> Result<Published, Error> {
        let events = feed::take_unsent(world, &self.subscription)?;
        let number = self.history.back().map_or(0, |(frame, _)| frame.number + 1);
        let now = Frame { number, state: world.snapshot()? };
        if self.history.len() == FRAMES_KEPT {
            self.history.pop_front();
        }
        self.history.push_back((now.clone(), events));

        let mut updates = BTreeMap::new();
        let mut bytes = 0;
        let mut refused = Vec::new();
        for (id, client) in &mut self.clients {
            if client.stage != Stage::Joined || client.awaits.is_some() {
                continue;
            }
            let base = client.holds.as_ref().map(|frame| frame.number);
            let update = match updates.entry(base) {
                Entry::Occupied(made) => made.into_mut(),
                Entry::Vacant(place) => {
                    let before = client.holds.as_ref().map_or(&self.empty, |frame| &frame.state);
                    place.insert(encode_update(base, before, &now, &self.history)?)
                }
            };
            if let Err(error) = Error::check_size("an update", update.len(), MAX_STATE_BYTES) {
                refused.push((*id, error.to_string()));
                continue;
            }
            bytes += update.len();
            if base.is_some_and(|base| number - base <= MAX_UNRELIABLE_FRAMES)
                && update.len() <= MAX_UNRELIABLE_BYTES
            {
                self.connections.send_message(id.0, UNRELIABLE_UPDATES, update.clone());
            } else {
                self.connections.send_message(id.0, RELIABLE_UPDATES, update.clone());
                client.awaits = Some(now.clone());
            }
        }
        refused.iter().for_each(|(id, reason)| self.disconnect(*id, reason));
        self.transport.send_packets(&mut self.connections);
        Ok(Published { frame: number, deltas: updates.len(), bytes })
    }

    /// Publishes the world until every mirror has it, for at most three seconds, and then disconnects them. A server that
    /// is only dropped disconnects them at once.
    pub fn close(mut self, world: &mut World) -> Result<(), Error> {
        let (last, since) = (Some(self.publish(world)?.frame), Instant::now());
        while self.clients().any(|id| self.acknowledged_frame(id) < last) && since.elapsed() < 3 * LINGER {
            std::thread::sleep(Duration::from_millis(16));
            self.receive()?;
            self.publish(world)?;
        }
        Ok(())
    }

    /// The clients that have joined.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.clients.iter().filter(|(_, client)| client.stage == Stage::Joined).map(|(id, _)| *id)
    }

    /// The latest frame that a client is known to hold.
    pub fn acknowledged_frame(&self, id: ClientId) -> Option<u32> {
        Some(self.clients.get(&id)?.holds.as_ref()?.number)
    }
}

fn encode_update(
    base: Option<u32>,
    before: &Snapshot,
    now: &Frame,
    history: &VecDeque<(Frame, Vec<SentEvents>)>,
) -> Result<Bytes, Error> {
    // One who joins late does not hear what came before.
    let events = history
        .iter()
        .filter(|(frame, events)| base.is_some_and(|base| frame.number > base) && !events.is_empty());
    let events = events.map(|(frame, events)| (frame.number, events)).collect();
    let mut update = wire::encode(&Update { frame: now.number, base, events })?;
    update.extend(before.delta(&now.state)?.to_bytes());

    Ok(update.into())
}

impl<M> Drop for Server<M> {
    fn drop(&mut self) {
        self.transport.disconnect_all(&mut self.connections);
    }
}
