//! Who is in the game: greetings at the start, and going on without a player.
//!
//! When a player is lost, the others may each have confirmed a different number of frames. So each stops, and tells
//! the rest who is gone and which inputs it has confirmed. When all name the same players, all have run the longest of
//! those lists, and they start a new engine from there. No confirmed frame is ever taken back.

use super::engine::Engine;
use super::remote::{Departures, Message, Seat, Standing};
use super::{Input, Notice, Phase, Rollback};
use crate::identity::Identity;
use crate::{Error, Inputs, wire};
use sinew::{Schedule, World};
use std::time::Duration;

const INTERRUPTED_AFTER: Duration = Duration::from_millis(500);

impl<I: Input> Rollback<I> {
    pub(super) fn greet(&mut self, remote: usize) -> Result<(), Error> {
        self.send(remote, &Message::Hello { identity: self.identity.clone(), seat: self.seat })
    }

    pub(super) fn admit(&mut self, at: usize, identity: &Identity, seat: Option<Seat>) -> Result<(), Error> {
        let mut differences = self.identity.differences_from_peer(identity);
        differences.extend(self.seat_conflict(self.remotes[at].only_watches, seat));
        // Other types make another checksum, which would add nothing.
        if let (Some(own), Some(seat), true) = (self.seat, seat, differences.is_empty())
            && own.checksum != seat.checksum
        {
            differences.push("its world starts in another state, as from another seed or level".to_owned());
        }
        match seat {
            _ if !differences.is_empty() => return self.refuse(at, differences),
            None => return self.admit_spectator(at),
            Some(Seat { player, .. }) if self.seat.is_some() && self.is_gone(player) => {
                self.remotes[at].standing = Standing::Dismissed;
            }
            Some(Seat { player, .. }) => self.remotes[at].standing = Standing::Player(player),
        }
        Ok(())
    }

    fn seat_conflict(&self, only_watches: bool, theirs: Option<Seat>) -> Option<String> {
        match (self.seat, theirs) {
            (_, None) if !only_watches => Some("it came to watch, and is expected to play".to_owned()),
            (_, Some(_)) if only_watches => Some("it came to play, and is expected to watch".to_owned()),
            (Some(own), Some(Seat { players, .. })) if own.players != players => {
                Some(format!("there are {} players here and {players} there", own.players))
            }
            (Some(own), Some(Seat { player, .. })) => {
                let is_taken = player == own.player || self.other_players().any(|other| other == player);
                (is_taken || player >= own.players)
                    .then(|| format!("it is player {player}, and that seat is not free"))
            }
            _ => None,
        }
    }

    /// Ends the session, unless it is only a spectator that does not fit.
    pub(super) fn refuse(&mut self, at: usize, differences: Vec<String>) -> Result<(), Error> {
        if self.remotes[at].only_watches {
            return self.dismiss_spectator(at, differences.join("; "));
        }
        Err(Error::Incompatible { address: self.remotes[at].link.address, differences })
    }

    fn is_gone(&self, player: usize) -> bool {
        self.gone & (1 << player) != 0
    }

    pub(super) fn start_if_gathered(&mut self) -> Result<(), Error> {
        let (Phase::Gathering, Some(seat)) = (&self.phase, self.seat) else { return Ok(()) };
        let present: Vec<usize> = (0..seat.players).filter(|&player| !self.is_gone(player)).collect();
        let agreeing =
            self.remotes.iter().filter(|remote| remote.player().is_some() && remote.gone == self.gone);
        if agreeing.count() + 1 == present.len() {
            self.engine = Some(Engine::new(&self.options, &present, seat.player, &self.timeline)?);
            self.start_running();
        }
        Ok(())
    }

    pub(super) fn start_running(&mut self) {
        self.phase = Phase::Running;
        self.has_started = true;
    }

    pub(super) fn announce_start(&mut self) {
        if !std::mem::replace(&mut self.has_announced_start, true) {
            self.notify(Notice::Started);
        }
    }

    pub(super) fn drop_the_silent(
        &mut self,
        world: &mut World,
        schedule: &mut Schedule,
    ) -> Result<(), Error> {
        for at in 0..self.remotes.len() {
            let remote = &mut self.remotes[at];
            let (silence, timeout) = (remote.link.silence(), self.options.timeout);
            let address = remote.link.address;
            let reason = || format!("nothing came from {address} for {timeout:?}");
            match remote.standing {
                Standing::Spectator if silence > timeout => self.dismiss_spectator(at, reason())?,
                Standing::Dismissed if silence > timeout && remote.only_watches => {
                    remote.reset();
                    self.greet(at)?;
                }
                // Until the game starts, a player may quit and come back.
                Standing::Player(_) if self.seat.is_some() && !self.has_started && self.gone == 0 => {}
                Standing::Player(player) if silence > timeout => match self.seat {
                    Some(_) => {
                        let lost = Departures { gone: 1 << player, quit: 0 };
                        self.regroup(lost, &reason(), (0, Vec::new()), world, schedule)?
                    }
                    None => _ = self.farewell.get_or_insert_with(reason),
                },
                Standing::Player(player) if remote.is_interrupted != (silence > INTERRUPTED_AFTER) => {
                    remote.is_interrupted = !remote.is_interrupted;
                    let notice = if remote.is_interrupted { Notice::Interrupted } else { Notice::Resumed };
                    self.notify(notice(player));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn hear_regroup(
        &mut self,
        at: usize,
        Departures { gone, quit }: Departures,
        first: u32,
        inputs: Vec<Inputs<I>>,
        world: &mut World,
        schedule: &mut Schedule,
    ) -> Result<(), Error> {
        let remote = &mut self.remotes[at];
        let (Some(sender), Some(own)) = (remote.player(), self.seat) else { return Ok(()) };
        remote.gone = gone;
        let departures = Departures { gone: gone & !(1 << own.player), quit };
        let reason = format!("player {sender} says that they are gone");
        self.regroup(departures, &reason, (first, inputs), world, schedule)
    }

    /// While this machine is leaving, others may leave too, and then its last words need not reach them.
    pub(super) fn hear_last_words(&mut self) {
        for remote in &mut self.remotes {
            while let Some(bytes) = remote.link.receive() {
                let is_leaving = match wire::decode::<Message<I>>(&bytes) {
                    Some(Message::Regroup { departures, .. }) => {
                        remote.player().is_some_and(|player| departures.quit & (1 << player) != 0)
                    }
                    message => matches!(message, Some(Message::Farewell(_))),
                };
                if is_leaving {
                    (remote.standing, remote.has_quit) = (Standing::Dismissed, true);
                }
            }
        }
    }

    /// `reason` is for those who did not quit.
    fn regroup(
        &mut self,
        Departures { gone, quit }: Departures,
        reason: &str,
        (first, inputs): (u32, Vec<Inputs<I>>),
        world: &mut World,
        schedule: &mut Schedule,
    ) -> Result<(), Error> {
        self.engine = None;
        self.phase = Phase::Gathering;
        self.timeline.adopt(world, schedule, first, inputs)?;
        self.confirm(world, self.frame())?;

        let newly_gone = gone & !self.gone;
        if newly_gone == 0 {
            return Ok(());
        }
        self.gone |= newly_gone;
        self.quit |= quit & newly_gone;
        for player in (0..u16::BITS as usize).filter(|player| newly_gone & (1 << player) != 0) {
            let has_quit = quit & (1 << player) != 0;
            self.notify(Notice::Left {
                player,
                reason: if has_quit { "they quit" } else { reason }.to_owned(),
            });
            let seated = self.remotes.iter_mut().filter(|remote| remote.player() == Some(player));
            seated.for_each(|remote| (remote.standing, remote.has_quit) = (Standing::Dismissed, has_quit));
        }
        self.send_regroup(Departures { gone: self.gone, quit: self.quit })
    }

    fn send_regroup(&mut self, departures: Departures) -> Result<(), Error> {
        let first = self.timeline.first_logged();
        let message =
            Message::Regroup { departures, first, inputs: self.timeline.confirmed_inputs_from(first) };
        self.send_to_each(|remote| !remote.only_watches && remote.standing != Standing::Dismissed, &message)
    }

    /// Queues this machine's last words. If they cannot be encoded, the others find out by their timeouts.
    pub(super) fn say_goodbye(&mut self, reason: &str, others_play_on: bool) {
        let farewell = Message::Farewell(reason.to_owned());
        match self.seat {
            None => _ = self.send(0, &farewell),
            Some(seat) => {
                _ = self.send_to_each(|remote| remote.standing == Standing::Spectator, &farewell);
                if others_play_on && self.has_started {
                    _ = self.send_regroup(Departures::by_quitting(seat.player));
                }
            }
        }
    }
}
