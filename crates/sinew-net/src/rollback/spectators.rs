//! Watching a game through one of its players.
//!
//! A spectator gets the latest confirmed state, and then the confirmed inputs. ggrs's own spectators are not used: the
//! game could not start without them, they could not join late, and their checksums would not be compared.

use super::desync::save_bytes;
use super::link::FLUSH_BYTES;
use super::remote::{Message, Standing};
use super::timeline::Timeline;
use super::{Input, Notice, Rollback};
use crate::Error;
use sinew::reflect::printable;
use sinew::{Schedule, World};

/// A player keeps each checked state until its spectators have compared it, so they may not lag without limit.
const MAX_FRAMES_BEHIND: u32 = 1200;
/// A spectator with more frames in hand than this runs several at a time.
const EASY_BACKLOG: usize = 8;
const MAX_FRAMES_PER_CALL: usize = 8;

impl<I: Input> Rollback<I> {
    pub(super) fn admit_spectator(&mut self, at: usize) -> Result<(), Error> {
        let (frame, state) = self.timeline.base().clone();
        let save = match save_bytes(&state) {
            Ok(save) => save,
            Err(error) => return self.dismiss_spectator(at, error.to_string()),
        };
        let remote = &mut self.remotes[at];
        remote.standing = Standing::Spectator;
        remote.frames_sent = frame;
        remote.compared = frame;
        // The game goes on while the state is on its way, and parts of that may have to be sent again.
        remote.max_lag = MAX_FRAMES_BEHIND + 2 * (save.len() / FLUSH_BYTES) as u32;
        let address = remote.link.address;
        self.notify(Notice::SpectatorJoined(address));
        self.send(at, &Message::Start { frame, save })?;
        self.update_spectators()
    }

    pub(super) fn dismiss_spectator(&mut self, at: usize, reason: String) -> Result<(), Error> {
        self.remotes[at].standing = Standing::Dismissed;
        self.send(at, &Message::Farewell(format!("it dropped this spectator: {reason}")))?;
        self.notify(Notice::SpectatorLeft { address: self.remotes[at].link.address, reason });
        Ok(())
    }

    pub(super) fn update_spectators(&mut self) -> Result<(), Error> {
        let confirmed = self.timeline.confirmed();
        for at in 0..self.remotes.len() {
            let remote = &mut self.remotes[at];
            if remote.standing != Standing::Spectator || remote.frames_sent == confirmed {
                continue;
            }
            if confirmed - remote.compared > remote.max_lag {
                let reason = format!("it is more than {} frames behind", remote.max_lag);
                self.dismiss_spectator(at, reason)?;
                continue;
            }
            let first = std::mem::replace(&mut remote.frames_sent, confirmed);
            self.send(at, &Message::Frames(self.timeline.confirmed_inputs_from(first)))?;
        }
        Ok(())
    }

    pub(super) fn hear_farewell(&mut self, at: usize, reason: &str) {
        let reason = printable(reason).into_owned();
        let remote = &mut self.remotes[at];
        if remote.only_watches {
            remote.standing = Standing::Dismissed;
            let address = remote.link.address;
            self.notify(Notice::SpectatorLeft { address, reason });
        } else {
            self.farewell = Some(reason);
        }
    }

    pub(super) fn start_watching(&mut self, world: &mut World, frame: u32, save: &[u8]) -> Result<(), Error> {
        world.read_from(save)?;
        self.timeline = Timeline::new(frame, world.snapshot()?, self.options.check_interval);
        self.start_running();
        self.announce_start();
        Ok(())
    }

    pub(super) fn run_backlog(&mut self, world: &mut World, schedule: &mut Schedule) -> Result<(), Error> {
        if let (Some(reason), true) = (&self.farewell, self.backlog.is_empty()) {
            let address = self.remotes[0].link.address;
            return Err(Error::Disconnected(format!(
                "the game at {address} can no longer be watched: {reason}"
            )));
        }
        for _ in 0..self.backlog.len().div_ceil(EASY_BACKLOG).min(MAX_FRAMES_PER_CALL) {
            let inputs = self.backlog.pop_front().expect("the backlog is at least that long");
            self.timeline.run(world, schedule, inputs)?;
        }
        self.confirm(world, self.frame())
    }
}
