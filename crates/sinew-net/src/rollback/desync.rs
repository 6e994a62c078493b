//! Comparing checksums, and explaining one that differs.
//!
//! ggrs can compare checksums too, but only of the frames that both peers happened to save, and it may lose a report.
//! Here each is sent reliably and in order, so the first that differs is found, and its state is still at hand.

use super::remote::{Message, Remote};
use super::{Input, Phase, Rollback};
use crate::wire::MAX_STATE_BYTES;
use crate::{Desync, Error};
use sinew::{Format, Snapshot, World};
use std::path::Path;

pub fn save_bytes(state: &Snapshot) -> Result<Vec<u8>, Error> {
    let mut save = Vec::new();
    state.write_to(&mut save, Format::Binary)?;
    Error::check_size("the world", save.len(), MAX_STATE_BYTES)?;
    Ok(save)
}

/// Loads a save with this world's types, and puts the world back.
fn read_state(world: &mut World, save: &[u8]) -> Result<Snapshot, sinew::Error> {
    let present = world.snapshot()?;
    world.read_from(save)?;
    let state = world.snapshot();
    world.restore(&present)?;
    state
}

impl Desync {
    fn keep(&mut self, folder: &Path, whose: &str, save: &[u8]) {
        let path = folder.join(format!("frame-{}-{whose}.sav", self.frame));
        match std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, save)) {
            Ok(()) => self.files.push(path),
            Err(error) => self.problems.push(format!("cannot write {path:?}: {error}")),
        }
    }
}

impl<I: Input> Rollback<I> {
    pub(super) fn send_checksum(&mut self, frame: u32, state: &Snapshot) -> Result<(), Error> {
        let checksum = state.checksum()?;
        self.checked.insert(frame, (state.clone(), checksum));
        self.send_to_each(Remote::takes_part, &Message::Checksum { frame, checksum })
    }

    pub(super) fn compare_checksums(&mut self) -> Result<(), Error> {
        for at in 0..self.remotes.len() {
            let Some(frame) = self.first_difference(at) else { continue };
            // A state that is too large is not sent, and the report says so.
            let save = save_bytes(&self.checked[&frame].0).unwrap_or_default();
            let evidence = Message::Evidence { frame, save };
            if self.remotes[at].only_watches {
                self.send(at, &evidence)?;
                self.dismiss_spectator(at, format!("it is out of sync at frame {frame}"))?;
                continue;
            }
            self.phase = Phase::Comparing { remote: at, frame };
            if self.seat.is_some() {
                // Every other player differs from at least one of the two, and will want that one's state.
                self.send_to_each(|remote| remote.player().is_some(), &evidence)?;
            }
            return Ok(());
        }
        let compared =
            self.remotes.iter().filter(|remote| remote.takes_part()).map(|remote| remote.compared).min();
        self.checked.retain(|&frame, _| compared.is_some_and(|compared| frame > compared));
        Ok(())
    }

    fn first_difference(&mut self, at: usize) -> Option<u32> {
        let remote = &mut self.remotes[at];
        while remote.takes_part()
            && let Some(&(frame, theirs)) = remote.checksums.front()
            && frame <= self.timeline.confirmed()
        {
            if self.checked.get(&frame).is_some_and(|(_, ours)| *ours != theirs) {
                return Some(frame);
            }
            remote.compared = frame;
            remote.checksums.pop_front();
        }
        None
    }

    /// Gives the report as an error, once each player has sent its state or fallen silent.
    pub(super) fn report_desync(&mut self, world: &mut World, at: usize, frame: u32) -> Result<(), Error> {
        let is_awaited = |remote: &Remote| {
            remote.player().is_some()
                && remote.evidence.is_none()
                && remote.link.silence() <= self.options.timeout
        };
        if self.remotes.iter().any(is_awaited) {
            return Ok(());
        }
        let (remote, folder) = (&self.remotes[at], &self.options.desync_folder);
        let player = remote.player().expect("no player is dismissed while states are compared");
        let mut desync =
            Desync { frame, player, causes: Vec::new(), files: Vec::new(), problems: Vec::new() };

        let ours = &self.checked[&frame].0;
        let own_name = self.seat.map_or("spectator".to_owned(), |seat| format!("player-{}", seat.player));
        let mut save = Vec::new();
        match ours.write_to(&mut save, Format::Binary) {
            Ok(()) => desync.keep(folder, &own_name, &save),
            Err(error) => desync.problems.push(format!("this machine's state cannot be saved: {error}")),
        }
        match &remote.evidence {
            Some((theirs, save)) if *theirs == frame && !save.is_empty() => {
                desync.keep(folder, &format!("player-{player}"), save);
                match read_state(world, save).and_then(|theirs| ours.why_different(&theirs)) {
                    Ok(causes) => desync.causes = causes,
                    Err(error) => desync.problems.push(format!("the states cannot be compared: {error}")),
                }
            }
            _ => desync.problems.push("that player's state did not come".to_owned()),
        }
        Err(Error::Desync(Box::new(desync)))
    }
}
