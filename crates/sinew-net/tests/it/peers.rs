//! Machines in a rollback session, each pair with a relay between them.

use crate::game::{Leapt, new_game, news};
use crate::relay::{Relay, loopback, until};
use sinew::prelude::*;
use sinew_net::{Error, Heard, Input, Notice, Rollback, RollbackOptions};
use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

/// A timeout that no test reaches, however busy the machine is.
pub const NEVER: Duration = Duration::from_secs(3600);

pub fn options() -> RollbackOptions {
    RollbackOptions::new("runners 1").check_interval(1).timeout(NEVER)
}

pub struct Peer {
    pub world: World,
    schedule: Schedule,
    pub session: Option<Rollback<u8>>,
    random: fastrand::Rng,
    input: u8,
    /// An input to give in place of random ones.
    pub holds: Option<u8>,
    pub confirmed: BTreeMap<u32, Snapshot>,
    pub heard: Vec<Heard<Leapt>>,
    pub notices: Vec<Notice>,
    pub error: Option<Error>,
}

impl Peer {
    pub fn play(
        socket: UdpSocket,
        player: usize,
        others: &[SocketAddr],
        options: RollbackOptions,
        (mut world, schedule): (World, Schedule),
    ) -> Peer {
        let session = Rollback::play(socket, player, others, options, &mut world, &schedule).unwrap();
        Peer::new(world, schedule, session, player as u64)
    }

    pub fn watch(socket: UdpSocket, host: SocketAddr, options: RollbackOptions) -> Peer {
        let (mut world, schedule) = new_game(0);
        let session = Rollback::watch(socket, host, options, &mut world, &schedule).unwrap();
        Peer::new(world, schedule, session, 0)
    }

    fn new(world: World, schedule: Schedule, session: Rollback<u8>, seed: u64) -> Peer {
        Peer {
            world,
            schedule,
            session: Some(session),
            random: fastrand::Rng::with_seed(seed),
            input: 0,
            holds: None,
            confirmed: BTreeMap::new(),
            heard: Vec::new(),
            notices: Vec::new(),
            error: None,
        }
    }

    pub fn step(&mut self) {
        let Some(session) = &mut self.session else { return };
        if self.random.u8(..4) == 0 {
            self.input = self.random.u8(..4);
        }
        let result = session.advance(&mut self.world, &mut self.schedule, self.holds.unwrap_or(self.input));
        for (frame, state) in session.confirmed_states() {
            assert!(
                self.confirmed.insert(*frame, state.clone()).is_none(),
                "frame {frame} was confirmed twice"
            );
        }
        self.notices.extend(session.take_notices());
        self.heard.extend(news(&mut self.world));
        if let Err(error) = result {
            self.error = Some(error);
            self.session = None;
        }
    }

    pub fn last_confirmed(&self) -> u32 {
        self.confirmed.last_key_value().map_or(0, |(frame, _)| *frame)
    }

    pub fn message(&self) -> String {
        self.error.as_ref().expect("an error").to_string()
    }
}

pub struct Table {
    pub peers: Vec<Peer>,
    /// By the two players, the lower first.
    pub relays: BTreeMap<(usize, usize), Relay>,
    pub addresses: Vec<SocketAddr>,
}

impl Table {
    pub fn new(players: usize, loss: f32, delay: u32, options: impl Fn(usize) -> RollbackOptions) -> Table {
        Table::of(players, loss, delay, |player| (player, options(player), new_game(players)))
    }

    pub fn of(
        players: usize,
        loss: f32,
        delay: u32,
        set_up: impl Fn(usize) -> (usize, RollbackOptions, (World, Schedule)),
    ) -> Table {
        let (sockets, addresses): (Vec<_>, Vec<_>) = (0..players).map(|_| loopback()).unzip();
        let pairs = (0..players).flat_map(|high| (0..high).map(move |low| (low, high)));
        let relays: BTreeMap<_, _> = pairs
            .map(|(low, high)| {
                ((low, high), Relay::new([addresses[low], addresses[high]], loss, delay, high as u64))
            })
            .collect();
        let peers = sockets.into_iter().enumerate().map(|(at, socket)| {
            let own = relays.iter().filter(|((low, high), _)| *low == at || *high == at);
            let others: Vec<_> = own.rev().map(|(_, relay)| relay.address).collect();
            let (player, options, game) = set_up(at);
            Peer::play(socket, player, &others, options, game)
        });
        Table { peers: peers.collect(), relays, addresses }
    }

    pub fn step(&mut self) {
        self.peers.iter_mut().for_each(Peer::step);
        self.relays.values_mut().for_each(Relay::pump);
    }

    /// Runs until each peer that is still there has confirmed the frame.
    #[track_caller]
    pub fn run_to(&mut self, frame: u32) {
        until(|| {
            self.step();
            self.peers.iter().for_each(|peer| assert!(peer.error.is_none(), "{}", peer.message()));
            self.peers.iter().all(|peer| peer.session.is_none() || peer.last_confirmed() >= frame)
        });
    }

    #[track_caller]
    pub fn run_to_errors(&mut self) {
        until(|| {
            self.step();
            self.peers.iter().all(|peer| peer.session.is_none())
        });
    }

    /// Holds the peers to the same state, apart from the session's own comparison.
    #[track_caller]
    pub fn assert_agree(&self, peers: &[usize], frame: u32) {
        let checksum = |peer: usize| self.peers[peer].confirmed[&frame].checksum().unwrap();
        peers.iter().for_each(|&peer| assert_eq!(checksum(peer), checksum(peers[0]), "peer {peer}"));
    }
}

/// Two peers of any game, whom a test advances one at a time.
pub struct Pair<I: Input> {
    pub peers: [(Rollback<I>, World, Schedule); 2],
    pub relay: Relay,
}

impl<I: Input> Pair<I> {
    /// Both are at frame 40.
    pub fn new(input_delay: usize, build: fn(&mut World, &mut Schedule)) -> Pair<I> {
        let ((first, first_address), (second, second_address)) = (loopback(), loopback());
        let relay = Relay::new([first_address, second_address], 0.0, 0, 1);
        let peers = [(first, 0), (second, 1)].map(|(socket, player)| {
            let (mut world, mut schedule) = (World::new(), Schedule::new());
            build(&mut world, &mut schedule);
            let options = options().input_delay(input_delay).max_prediction(32);
            let session = Rollback::play(socket, player, &[relay.address], options, &mut world, &schedule);
            (session.unwrap(), world, schedule)
        });
        let mut pair = Pair { peers, relay };
        pair.run(40, [I::default(); 2]);
        pair
    }

    /// Says whether the player is at that frame.
    pub fn advance_toward(&mut self, frame: u32, player: usize, input: I) -> bool {
        let (session, world, schedule) = &mut self.peers[player];
        if session.frame() < frame {
            session.advance(world, schedule, input).unwrap();
        }
        self.relay.pump();
        session.frame() >= frame
    }

    pub fn run(&mut self, frame: u32, inputs: [I; 2]) {
        until(|| [0, 1].map(|player| self.advance_toward(frame, player, inputs[player])) == [true; 2]);
    }
}
