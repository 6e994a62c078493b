//! Rollback among peers.
//!
//! This file holds the session and its public calls. Its other methods are in `traffic`, `membership`, `spectators`
//! and `desync`.

mod desync;
mod engine;
mod link;
mod membership;
mod notice;
mod options;
mod remote;
mod spectators;
mod timeline;
mod traffic;

pub use notice::Notice;
pub use options::RollbackOptions;

use crate::clock::Clock;
use crate::feed::{self, Step};
use crate::identity::Identity;
use crate::{Error, Inputs};
use engine::Engine;
use options::{MAX_INPUT_BYTES, MAX_PLAYERS};
use remote::{Remote, Seat};
use serde::{Serialize, de::DeserializeOwned};
use sinew::{Schedule, Snapshot, World};
use std::collections::{BTreeMap, VecDeque};
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};
use timeline::Timeline;

/// How long last words are sent again, if they are not acknowledged.
const LINGER: Duration = Duration::from_secs(1);

/// What one player does in one frame, in at most 256 bytes. Any type with these traits is one.
///
/// Another player's input is predicted to stay as it was, so hold buttons in it and not presses, and round off what is
/// analogue. The default is used for the input delay's frames at the start.
pub trait Input: Copy + Default + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Copy + Default + Serialize + DeserializeOwned + Send + Sync + 'static> Input for T {}

/// A session among peers who all run the game. Each guesses the others' inputs, and rolls back when it was wrong.
///
/// Only the schedule may change the game's state. Between calls, read the world and run local schedules on it.
///
/// ```
/// use sinew::prelude::*;
/// use sinew_net::{Inputs, Rollback, RollbackOptions};
///
/// #[derive(Resource, Clone, serde::Serialize, serde::Deserialize)]
/// struct Rope(i32);
///
/// let mut world = World::new();
/// world.insert_resource(Rope(0));
/// let mut schedule = Schedule::new();
/// schedule.add(|inputs: Ctx<Inputs<i8>>, mut rope: ResMut<Rope>| {
///     rope.0 += inputs.iter().map(|(_, &pull)| i32::from(pull)).sum::<i32>();
/// });
///
/// let socket = std::net::UdpSocket::bind("127.0.0.1:0")?;
/// let others = []; // The other players' addresses.
/// let mut session = Rollback::<i8>::play(socket, 0, &others, RollbackOptions::new("rope 1"), &mut world, &schedule)?;
/// while session.confirmed_frame() < 10 {
///     session.advance(&mut world, &mut schedule, 1)?; // Sixty times a second.
/// }
/// assert_eq!(world.resource::<Rope>()?.0, 8); // Input is delayed by two frames.
/// # Ok::<(), sinew_net::Error>(())
/// ```
pub struct Rollback<I: Input> {
    options: RollbackOptions,
    identity: Identity,
    /// A spectator has none.
    seat: Option<Seat>,
    socket: UdpSocket,
    buffer: Vec<u8>,
    clock: Clock,
    remotes: Vec<Remote>,
    phase: Phase,
    has_started: bool,
    has_announced_start: bool,
    /// The players who have left, a bit for each.
    gone: u16,
    /// Those of them who said so.
    quit: u16,
    engine: Option<Engine<I>>,
    timeline: Timeline<I>,
    /// The confirmed states, with their checksums, that some machine has yet to be compared with.
    checked: BTreeMap<u32, (Snapshot, u64)>,
    /// For a spectator, the inputs that it has yet to run.
    backlog: VecDeque<Inputs<I>>,
    /// For a spectator, why no more inputs will come.
    farewell: Option<String>,
    newly_confirmed: Vec<(u32, Snapshot)>,
    notices: Vec<Notice>,
}

enum Phase {
    /// Waiting until all players are there and agree on who is gone.
    Gathering,
    Running,
    /// A checksum differed, and the states are being exchanged.
    Comparing {
        remote: usize,
        frame: u32,
    },
    /// The others are being told, and then the caller.
    Ending {
        error: Error,
        since: Instant,
    },
    Over,
}

impl<I: Input> Rollback<I> {
    /// Starts to look for the other players, whose addresses may be in any order. Players count from 0, and there are at
    /// most 16. Each must have the same world, with every type registered, and the same schedule.
    pub fn play(
        socket: UdpSocket,
        player: usize,
        others: &[SocketAddr],
        options: RollbackOptions,
        world: &mut World,
        schedule: &Schedule,
    ) -> Result<Rollback<I>, Error> {
        let players = others.len() + 1;
        Error::check_range("the number of players", players, 1, MAX_PLAYERS)?;
        Error::check_range("the player's number", player, 0, others.len())?;
        let seat = Seat { player, players, checksum: world.checksum()? };
        Rollback::new(socket, Some(seat), others, options, world, schedule)
    }

    /// Starts to watch through a player who has this socket's address among its
    /// [`spectators`](RollbackOptions::spectators). The game may be under way: the world is replaced by the player's.
    pub fn watch(
        socket: UdpSocket,
        host: SocketAddr,
        options: RollbackOptions,
        world: &mut World,
        schedule: &Schedule,
    ) -> Result<Rollback<I>, Error> {
        Rollback::new(socket, None, &[host], options.spectators([]), world, schedule)
    }

    fn new(
        socket: UdpSocket,
        seat: Option<Seat>,
        others: &[SocketAddr],
        options: RollbackOptions,
        world: &mut World,
        schedule: &Schedule,
    ) -> Result<Rollback<I>, Error> {
        options.check()?;
        let input_size = check_input(&I::default())?;
        traffic::check_addresses(socket.local_addr()?, others.iter().chain(&options.spectators))?;
        socket.set_nonblocking(true)?;
        feed::follow(world, Step::Ended);
        let players = others.iter().map(|&address| Remote::new(address, false));
        let spectators = options.spectators.iter().map(|&address| Remote::new(address, true));
        let mut session = Rollback {
            identity: Identity::new(&options.game, world, schedule.order()?)
                .with_type::<I>("input type")
                // A schema describes the readable form, which may hide a difference in the bytes.
                .with("the size of an input", input_size)
                .with("the prediction window", options.max_prediction)
                .with("the check interval", options.check_interval),
            seat,
            socket,
            buffer: vec![0; 1 << 16],
            clock: Clock::start(),
            remotes: players.chain(spectators).collect(),
            phase: Phase::Gathering,
            has_started: false,
            has_announced_start: false,
            gone: 0,
            quit: 0,
            engine: None,
            timeline: Timeline::new(0, world.snapshot()?, options.check_interval),
            checked: BTreeMap::new(),
            backlog: VecDeque::new(),
            farewell: None,
            newly_confirmed: Vec::new(),
            notices: Vec::new(),
            options,
        };
        (0..session.remotes.len()).try_for_each(|remote| session.greet(remote))?;
        Ok(session)
    }

    /// Does one frame's work: hears the others, corrects the past, and runs the schedule with this input, which a
    /// spectator ignores. Call it at the game's frame rate. It never blocks.
    ///
    /// It says whether the game has moved on. It does not while it waits for others, and the input may then be dropped.
    /// After an error the session is over.
    pub fn advance(&mut self, world: &mut World, schedule: &mut Schedule, input: I) -> Result<bool, Error> {
        let before = self.frame();
        self.newly_confirmed.clear();
        if let Phase::Over = self.phase {
            return Err(Error::already_over());
        }
        if let Err(error) = self.work(world, schedule, input) {
            self.end(error);
        }
        self.flush();
        match std::mem::replace(&mut self.phase, Phase::Over) {
            Phase::Ending { error, since } if self.is_flushed() || since.elapsed() > LINGER => {
                feed::follow(world, Step::Ended);
                return Err(error);
            }
            phase => self.phase = phase,
        }
        Ok(self.frame() > before)
    }

    fn work(&mut self, world: &mut World, schedule: &mut Schedule, input: I) -> Result<(), Error> {
        self.receive()?;
        if let Phase::Ending { .. } = self.phase {
            self.hear_last_words();
            return Ok(());
        }
        self.read_messages(world, schedule)?;
        if let Phase::Comparing { remote, frame } = self.phase {
            // Others may need this player's last inputs to reach that frame.
            self.engine.iter_mut().for_each(Engine::poll);
            return self.report_desync(world, remote, frame);
        }
        self.drop_the_silent(world, schedule)?;
        self.start_if_gathered()?;
        if let Some(engine) = &mut self.engine {
            check_input(&input)?;
            let confirmed = engine.advance(&mut self.timeline, world, schedule, input)?;
            if engine.is_running() {
                self.announce_start();
            }
            self.confirm(world, confirmed)?;
        } else if self.seat.is_none() {
            self.run_backlog(world, schedule)?;
        }
        self.compare_checksums()
    }

    fn confirm(&mut self, world: &mut World, frames: u32) -> Result<(), Error> {
        let states = self.timeline.confirm(world, frames);
        self.update_spectators()?;
        states.iter().try_for_each(|(frame, state)| self.send_checksum(*frame, state))?;
        self.newly_confirmed.extend(states);
        Ok(())
    }

    fn end(&mut self, error: Error) {
        // Peers find these out for themselves, and must not play on as if this one had merely left.
        let is_shared = matches!(error, Error::Desync(_) | Error::Incompatible { .. });
        if !matches!(self.phase, Phase::Ending { .. }) {
            self.say_goodbye(error.to_string().lines().next().unwrap_or_default(), !is_shared);
            self.phase = Phase::Ending { error, since: Instant::now() };
        }
    }

    /// Tells the others that this machine is leaving, and waits for up to a second until they have heard. They will reach
    /// every frame that it has confirmed. A session that is only dropped costs them its timeout.
    ///
    /// The world stays at its last predicted frame. Events that are still predicted are cancelled by the next session.
    pub fn leave(mut self) {
        if let Phase::Over = self.phase {
            return;
        }
        self.end(Error::Disconnected("it quit".to_owned()));
        let since = Instant::now();
        while self.receive().is_ok() && since.elapsed() < LINGER {
            self.hear_last_words();
            std::thread::sleep(Duration::from_millis(5));
            self.flush();
            if self.is_flushed() {
                break;
            }
        }
    }

    /// How many frames the world has run, with the predicted ones.
    pub fn frame(&self) -> u32 {
        self.timeline.frame()
    }

    /// How many of those will never be rolled back.
    pub fn confirmed_frame(&self) -> u32 {
        self.timeline.confirmed()
    }

    /// The states that the last `advance` made final, each after that many frames: one for each
    /// [`check_interval`](RollbackOptions::check_interval). These are what a replay records.
    pub fn confirmed_states(&self) -> &[(u32, Snapshot)] {
        &self.newly_confirmed
    }

    /// Takes what has happened to the session since the last call.
    pub fn take_notices(&mut self) -> impl Iterator<Item = Notice> {
        self.notices.drain(..)
    }

    /// The other players who are in the game.
    pub fn other_players(&self) -> impl Iterator<Item = usize> {
        self.remotes.iter().filter_map(Remote::player)
    }

    /// The longest round trip to another player. It includes the wait for each side's next `advance`.
    pub fn ping(&self) -> Duration {
        let players = self.remotes.iter().filter(|remote| remote.player().is_some());
        players.map(|remote| remote.link.round_trip()).max().unwrap_or_default()
    }

    fn notify(&mut self, notice: Notice) {
        const MAX_UNREAD: usize = 256;
        if self.notices.len() == MAX_UNREAD {
            self.notices.remove(0);
        }
        self.notices.push(notice);
    }
}

/// Holds the bytes that ggrs will make of an input to the limit.
fn check_input(input: &impl Serialize) -> Result<usize, Error> {
    let size = bincode::serialized_size(input);
    let size = size.map_err(|error| Error::Invalid(format!("cannot encode an input: {error}")))? as usize;
    Error::check_size("an input", size, MAX_INPUT_BYTES).map(|()| size)
}
