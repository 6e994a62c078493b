//! A ggrs session: it exchanges inputs, predicts, and says when to roll back.
//!
//! ggrs's own handling of a lost player is not used. If two survivors have received different amounts of that player's
//! input, it takes back confirmed frames, and can panic. So one engine lasts for one set of players, and the
//! survivors agree on a frame and start another.

use super::Input;
use super::options::RollbackOptions;
use super::timeline::Timeline;
use crate::{Error, Inputs};
use ggrs::{
    GgrsError, GgrsEvent, GgrsRequest, Message, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use serde::{Deserialize, Serialize};
use sinew::{Schedule, Snapshot, World};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

const NEVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// A peer that is ahead waits for one frame in this many, which is hard to notice.
const WAIT_EVERY: u32 = 4;

/// An input as ggrs carries it. ggrs fills the first frames of the input delay with the default, which is not given.
///
/// ggrs rolls back when an input is not equal to its prediction. 0.0 and -0.0 are equal, and yet may lead to different
/// states, so inputs are compared as they are sent.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Exact<I> {
    input: I,
    is_given: bool,
}

impl<I: Serialize> PartialEq for Exact<I> {
    fn eq(&self, other: &Exact<I>) -> bool {
        bincode::serialize(self).ok() == bincode::serialize(other).ok()
    }
}

struct Types<I>(PhantomData<I>);

impl<I: Input> ggrs::Config for Types<I> {
    type Input = Exact<I>;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    /// A player's number.
    type Address = usize;
}

#[derive(Default)]
pub struct Mail {
    pub incoming: Vec<(usize, Message)>,
    pub outgoing: Vec<(usize, Message)>,
}

/// Stands in for ggrs's socket, since the real one is shared.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<Mail>>);

impl Mailbox {
    fn open(&self) -> MutexGuard<'_, Mail> {
        self.0.lock().expect("nothing panics while it holds the mail")
    }
}

impl ggrs::NonBlockingSocket<usize> for Mailbox {
    fn send_to(&mut self, message: &Message, player: &usize) {
        self.open().outgoing.push((*player, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        std::mem::take(&mut self.open().incoming)
    }
}

pub struct Engine<I: Input> {
    session: P2PSession<Types<I>>,
    mailbox: Mailbox,
    /// For each player, their handle in the session, if they are in it.
    handles: Vec<Option<usize>>,
    own_handle: usize,
    /// Those of the frame before its first. They are held until each player's next is given.
    held: Inputs<I>,
    /// The game's frame that is the session's frame 0.
    first_frame: u32,
    /// For how many more calls it slows down.
    slow_calls: u32,
}

fn refused(error: GgrsError) -> Error {
    Error::Invalid(format!("ggrs: {error}"))
}

impl<I: Input> Engine<I> {
    pub fn new(
        options: &RollbackOptions,
        present: &[usize],
        own: usize,
        timeline: &Timeline<I>,
    ) -> Result<Self, Error> {
        let mut builder = SessionBuilder::<Types<I>>::new()
            .with_input_delay(options.input_delay)
            .with_max_prediction_window(options.max_prediction)
            .with_sparse_saving_mode(options.sparse_saving)
            .with_disconnect_timeout(NEVER)
            .with_disconnect_notify_delay(NEVER)
            .with_fps(options.frame_rate)
            .and_then(|builder| builder.with_num_players(present.len()))
            .map_err(refused)?;
        let mut handles = Vec::new();
        for (handle, &player) in present.iter().enumerate() {
            let kind = if player == own { PlayerType::Local } else { PlayerType::Remote(player) };
            builder = builder.add_player(kind, handle).map_err(refused)?;
            handles.resize(player, None);
            handles.push(Some(handle));
        }
        let mailbox = Mailbox::default();
        let session = builder.start_p2p_session(mailbox.clone()).map_err(refused)?;
        let own_handle = handles[own].expect("the local player is present");
        let (first_frame, held) = (timeline.frame(), timeline.last_inputs());
        Ok(Engine { session, mailbox, handles, own_handle, held, first_frame, slow_calls: 0 })
    }

    pub fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mailbox.open()
    }

    /// Whether it has found all the other players' engines.
    pub fn is_running(&self) -> bool {
        self.session.current_state() == SessionState::Running
    }

    /// Reads the mail, and sends again what has not been acknowledged.
    pub fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    /// Corrects the past and runs a frame, unless it must wait. Gives how many frames are final.
    pub fn advance(
        &mut self,
        timeline: &mut Timeline<I>,
        world: &mut World,
        schedule: &mut Schedule,
        input: I,
    ) -> Result<u32, Error> {
        self.poll();
        for event in self.session.events() {
            if let GgrsEvent::WaitRecommendation { skip_frames } = event {
                self.slow_calls = skip_frames * WAIT_EVERY;
            }
        }
        self.slow_calls = self.slow_calls.saturating_sub(1);
        if !self.is_running() || self.slow_calls % WAIT_EVERY == 1 {
            return Ok(timeline.confirmed());
        }

        self.session.add_local_input(self.own_handle, Exact { input, is_given: true }).map_err(refused)?;
        for request in self.session.advance_frame().map_err(refused)? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(world.snapshot()?), None),
                GgrsRequest::LoadGameState { cell, frame } => {
                    let state = cell.load().expect("ggrs loads only what it had saved");
                    timeline.rewind(world, self.first_frame + frame as u32, &state)?;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let by_player = self.handles.iter().enumerate().map(|(player, &handle)| {
                        let Exact { input, is_given } = inputs[handle?].0;
                        Some(if is_given {
                            input
                        } else {
                            self.held.get(player).copied().unwrap_or_default()
                        })
                    });
                    timeline.run(world, schedule, Inputs::new(by_player))?;
                }
            }
        }
        Ok(self.first_frame + (self.session.confirmed_frame() + 1) as u32)
    }
}
