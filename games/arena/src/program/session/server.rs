//! A server, and its clients. A client takes a free ship by sending its first controls.

use super::{GAME, Session, Status, Tick, bind};
use anyhow::Result;
use sinew_arena::round::Contest;
use sinew_arena::{Controls, Game};
use sinew_net::{Arrival, ClientId, Mirror, Server, ServerOptions};
use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub struct Host {
    server: Server<Controls>,
    /// Of the clients that want to play, in the order in which they came.
    queue: Vec<ClientId>,
    latest: BTreeMap<ClientId, Controls>,
}

impl Host {
    pub fn listen(address: SocketAddr, game: &Game) -> Result<Host> {
        let socket = bind(address)?;
        eprintln!("listening on {}", socket.local_addr()?);
        let server = Server::listen(socket, ServerOptions::new(GAME), &game.world)?;
        Ok(Host { server, queue: Vec::new(), latest: BTreeMap::new() })
    }

    fn seat_clients(&self, contest: &mut Contest) {
        for pilot in &mut contest.pilots {
            pilot.client.take_if(|client| !self.latest.contains_key(&ClientId(*client)));
        }
        for client in &self.queue {
            if !contest.pilots.iter().any(|pilot| pilot.client == Some(client.0))
                && let Some(pilot) = contest.pilots.iter_mut().find(|pilot| pilot.client.is_none())
            {
                pilot.client = Some(client.0);
            }
        }
    }
}

impl Session for Host {
    fn tick(&mut self, game: &mut Game, _: Controls) -> Result<Tick> {
        let mut messages = Vec::new();
        // Several controls may come within one frame, and a tap among them must not be lost.
        let mut taps: BTreeMap<ClientId, (bool, bool)> = BTreeMap::new();
        for arrival in self.server.receive()? {
            match arrival {
                Arrival::Joined(client) => messages.push(format!("{client} has joined")),
                Arrival::Message(client, controls) => {
                    if self.latest.insert(client, controls).is_none() {
                        self.queue.push(client);
                    }
                    let (fire, dash) = taps.entry(client).or_default();
                    (*fire, *dash) = (*fire || controls.fire, *dash || controls.dash);
                }
                Arrival::Left(client, reason) => {
                    self.latest.remove(&client);
                    self.queue.retain(|other| *other != client);
                    messages.push(format!("{client} has left: {reason}"));
                }
                _ => {}
            }
        }
        let contest = game.world.resource_mut::<Contest>()?;
        self.seat_clients(contest);
        let controls_of = |client| {
            let latest = self.latest[&client];
            taps.get(&client).map_or(latest, |&(fire, dash)| Controls { fire, dash, ..latest })
        };
        let controls: Vec<_> =
            contest.pilots.iter().map(|pilot| pilot.client.map(ClientId).map(controls_of)).collect();
        game.run_frame(controls)?;
        self.server.publish(&mut game.world)?;
        Tick::certain(game, messages)
    }

    fn player(&self, _: &Game) -> Option<u8> {
        None
    }

    fn status(&self) -> Status {
        Status::Running(String::new())
    }

    fn finish(self: Box<Self>, game: &mut Game) -> Result<()> {
        Ok(self.server.close(&mut game.world)?)
    }
}

pub struct Client {
    mirror: Mirror<Controls>,
    server: SocketAddr,
    only_watches: bool,
    sent: Option<Controls>,
}

impl Client {
    pub fn join(server: SocketAddr, only_watches: bool, game: &Game) -> Result<Client> {
        let own = match server.ip() {
            loopback if loopback.is_loopback() => loopback,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let mirror = Mirror::join(bind((own, 0).into())?, server, GAME, &game.world)?;
        Ok(Client { mirror, server, only_watches, sent: None })
    }
}

impl Session for Client {
    fn tick(&mut self, game: &mut Game, controls: Controls) -> Result<Tick> {
        if !self.only_watches
            && self.mirror.frame().is_some()
            && self.sent.replace(controls) != Some(controls)
        {
            self.mirror.send(&controls)?;
        }
        if !self.mirror.update(&mut game.world)? {
            return Ok(Tick::default());
        }
        anyhow::ensure!(game.world.has_resource::<Contest>(), "the server's world is not an arena");
        Tick::certain(game, Vec::new())
    }

    fn player(&self, game: &Game) -> Option<u8> {
        let seat = game.contest().pilots.iter().position(|pilot| pilot.client == Some(self.mirror.id().0));
        seat.map(|seat| seat as u8)
    }

    fn status(&self) -> Status {
        match self.mirror.frame() {
            Some(_) => Status::Running(format!("ping {} ms", self.mirror.ping().as_millis())),
            None => Status::Waiting(format!("joining {}", self.server)),
        }
    }
}
