//! Packets in and out of a session's socket, and the messages that they carry.

use super::link::{Header, Lane};
use super::remote::{Message, Remote, Standing};
use super::{Input, LINGER, Phase, Rollback};
use crate::{Error, wire};
use renet::Bytes;
use sinew::{Schedule, World};
use std::collections::HashSet;
use std::io::ErrorKind;
use std::net::SocketAddr;

/// So that a flood cannot hold up a frame for ever.
const MAX_PACKETS_PER_CALL: usize = 4096;

pub fn check_addresses<'a>(
    own: SocketAddr,
    others: impl Iterator<Item = &'a SocketAddr>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for &address in others {
        let fault = if address == own {
            "is this machine's own address"
        } else if address.ip().is_unspecified() || address.port() == 0 {
            "is no address that packets can come from"
        } else if address.is_ipv4() != own.is_ipv4() {
            "is of another IP version than the socket"
        } else if !seen.insert(address) {
            "is given twice"
        } else {
            continue;
        };
        return Err(Error::Invalid(format!("{address} {fault}")));
    }
    Ok(())
}

impl<I: Input> Rollback<I> {
    pub(super) fn receive(&mut self) -> Result<(), Error> {
        let lap = self.clock.lap();
        self.remotes.iter_mut().for_each(|remote| remote.link.pass_time(lap));
        for _ in 0..MAX_PACKETS_PER_CALL {
            match self.socket.recv_from(&mut self.buffer) {
                Ok((len, address)) => self.sort_packet(len, address)?,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Windows reports here that an earlier packet found nobody.
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::Interrupted) => {
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn sort_packet(&mut self, len: usize, address: SocketAddr) -> Result<(), Error> {
        let Some(at) = self.remotes.iter().position(|remote| remote.link.address == address) else {
            return Ok(());
        };
        let Some((header, payload)) = Header::split(&self.buffer[..len]) else { return Ok(()) };
        let remote = &mut self.remotes[at];
        let is_seat_open = !self.has_started && self.gone == 0;
        if remote.link.is_from_successor(&header) && (remote.only_watches || is_seat_open) {
            remote.reset();
            return self.greet(at);
        }
        if remote.link.accept(&header, payload)
            && header.lane == (Lane::Engine { gone: self.gone })
            && let (Some(engine), Some(player)) = (&self.engine, remote.player())
            && let Some(message) = wire::decode(payload)
        {
            engine.mail().incoming.push((player, message));
        }
        Ok(())
    }

    pub(super) fn read_messages(&mut self, world: &mut World, schedule: &mut Schedule) -> Result<(), Error> {
        for at in 0..self.remotes.len() {
            while let Some(bytes) = self.remotes[at].link.receive() {
                let is_comparing = matches!(self.phase, Phase::Comparing { .. });
                let remote = &mut self.remotes[at];
                let (is_player, is_host) = (remote.player().is_some(), self.seat.is_none());
                match wire::decode::<Message<I>>(&bytes) {
                    _ if remote.standing == Standing::Dismissed => {}
                    Some(Message::Hello { identity, seat }) if remote.standing == Standing::Awaited => {
                        self.admit(at, &identity, seat)?;
                    }
                    Some(Message::Checksum { frame, checksum }) => {
                        remote.checksums.push_back((frame, checksum))
                    }
                    Some(Message::Evidence { frame, save }) if is_player => {
                        remote.evidence = Some((frame, save))
                    }
                    Some(Message::Regroup { .. }) if is_comparing => {
                        // It has stopped short of the frame that differs, so no state will come from it.
                        remote.evidence.get_or_insert_default();
                    }
                    Some(_) if is_comparing => {}
                    Some(Message::Regroup { departures, first, inputs }) if is_player && !is_host => {
                        self.hear_regroup(at, departures, first, inputs, world, schedule)?;
                    }
                    Some(Message::Start { frame, save }) if is_host => {
                        self.start_watching(world, frame, &save)?
                    }
                    Some(Message::Frames(inputs)) if is_host => self.backlog.extend(inputs),
                    Some(Message::Farewell(reason)) => self.hear_farewell(at, &reason),
                    _ => self.refuse(at, vec!["it speaks another version of the protocol".to_owned()])?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn send(&mut self, remote: usize, message: &Message<I>) -> Result<(), Error> {
        self.remotes[remote].link.send(wire::encode(message)?.into());
        Ok(())
    }

    pub(super) fn send_to_each(
        &mut self,
        is_for: fn(&Remote) -> bool,
        message: &Message<I>,
    ) -> Result<(), Error> {
        let bytes = Bytes::from(wire::encode(message)?);
        self.remotes
            .iter_mut()
            .filter(|remote| is_for(remote))
            .for_each(|remote| remote.link.send(bytes.clone()));
        Ok(())
    }

    pub(super) fn flush(&mut self) {
        let outgoing = self.engine.as_ref().map(|engine| std::mem::take(&mut engine.mail().outgoing));
        for (player, message) in outgoing.into_iter().flatten() {
            if let Some(remote) = self.remotes.iter().find(|remote| remote.player() == Some(player)) {
                let bytes = wire::encode(&message).expect("a message of ggrs is plain data");
                remote.link.transmit(&self.socket, Lane::Engine { gone: self.gone }, &bytes);
            }
        }
        for remote in &mut self.remotes {
            // A player who was dropped but still runs must come to hear silence. One who quit needs an answer.
            let is_owed_answer = remote.has_quit && remote.link.silence() < LINGER;
            if remote.standing != Standing::Dismissed || remote.only_watches || is_owed_answer {
                remote.link.flush(&self.socket);
            }
        }
    }

    /// Whether all who should have heard this machine's last words have.
    pub(super) fn is_flushed(&self) -> bool {
        self.remotes.iter().all(|remote| match remote.standing {
            Standing::Awaited if remote.only_watches || !remote.link.has_met() => true,
            Standing::Dismissed => true,
            _ => remote.link.is_flushed() || remote.link.silence() > self.options.timeout,
        })
    }
}
