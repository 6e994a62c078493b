//! Rollback netcode with the `ggrs` crate: `cargo run --release --example rollback`.
//!
//! All that joins the two libraries is [`Peer::obey`]. Two bots play, first in ggrs's sync test, which
//! rolls back on every frame, and then as two peers on a bad network.

mod game;
mod network;

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

use game::{Game, Input, Tally};
use ggrs::{DesyncDetection, GgrsEvent, GgrsRequest, InputStatus, PlayerType, SessionBuilder, SessionState};
use network::{Network, Socket};
use sinew::Snapshot;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Debug)]
struct Duel;

impl ggrs::Config for Duel {
    type Input = Input;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

struct Peer {
    game: Game,
    /// The checksum at the start of each frame so far, with the current one. It is kept as frames are played,
    /// since under sparse saving ggrs saves few of them, and not the same ones on each peer.
    checksums: Vec<u64>,
    rollbacks: usize,
}

impl Peer {
    fn new() -> Result<Peer> {
        let game = Game::new();
        Ok(Peer { checksums: vec![game.world.checksum()?], game, rollbacks: 0 })
    }

    fn obey(&mut self, requests: Vec<GgrsRequest<Duel>>) -> Result<()> {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.checksums[frame as usize];
                    cell.save(frame, Some(self.game.world.snapshot()?), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.game.world.restore(&cell.load().ok_or("ggrs asked for a frame it never saved")?)?;
                    self.checksums.truncate(frame as usize + 1);
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    // For a player who has left, ggrs makes up a default input.
                    let real = |(input, status)| (status != InputStatus::Disconnected).then_some(input);
                    self.game.advance([inputs[0], inputs[1]].map(real))?;
                    self.checksums.push(self.game.world.checksum()?);
                }
            }
        }
        Ok(())
    }
}

fn scramble(number: u64) -> u64 {
    let mixed = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 16
}

/// A player who changes their mind every few frames, so that predictions often fail.
fn bot(player: usize, frame: i32) -> Input {
    let mood = scramble(frame as u64 / 5 * 2 + player as u64);
    Input { step: (mood % 3) as i8 - 1, fire: !(mood / 3).is_multiple_of(4) }
}

/// On every frame, ggrs goes back seven and plays them again. It fails if a checksum comes out otherwise.
fn sync_test(mut peer: Peer, frames: i32) -> Result<Peer> {
    let mut session = SessionBuilder::<Duel>::new().with_check_distance(7).start_synctest_session()?;
    for frame in 0..frames {
        (0..2).try_for_each(|player| session.add_local_input(player, bot(player, frame)))?;
        peer.obey(session.advance_frame()?)?;
    }
    Ok(peer)
}

/// Plays until both peers have every input of the first `frames`, and keeps the checksums of those.
fn two_peers(frames: i32, saves_sparsely: bool, network: &Rc<RefCell<Network>>) -> Result<[Peer; 2]> {
    let connect = |me: usize| {
        SessionBuilder::<Duel>::new()
            .with_sparse_saving_mode(saves_sparsely)
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, me)?
            .add_player(PlayerType::Remote(1 - me), 1 - me)?
            .start_p2p_session(Socket { address: me, network: Rc::clone(network) })
    };
    let (mut sessions, mut peers) = ([connect(0)?, connect(1)?], [Peer::new()?, Peer::new()?]);
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        network.borrow_mut().tick += 1;
        sessions.iter_mut().for_each(|session| session.poll_remote_clients());
    }
    network.borrow_mut().is_lossy = true;

    while sessions.iter().any(|session| session.confirmed_frame() <= frames) {
        network.borrow_mut().tick += 1;
        for (player, (session, peer)) in sessions.iter_mut().zip(&mut peers).enumerate() {
            session.add_local_input(player, bot(player, session.current_frame()))?;
            peer.obey(session.advance_frame()?)?;
            if let Some(desync) =
                session.events().find(|event| matches!(event, GgrsEvent::DesyncDetected { .. }))
            {
                return Err(format!("{desync:?}").into());
            }
        }
    }
    peers.iter_mut().for_each(|peer| peer.checksums.truncate(frames as usize));
    Ok(peers)
}

fn main() -> Result<()> {
    let peer = sync_test(Peer::new()?, 10_000)?;
    let tally = peer.game.world.resource::<Tally>()?;
    _ = writeln!(
        std::io::stdout(),
        "Sync test: 10000 frames and {} rollbacks, all alike. {tally:?}",
        peer.rollbacks
    );

    let network = Rc::default();
    let [left, right] = two_peers(2000, false, &network)?;
    if left.checksums != right.checksums {
        return Err("the peers disagree".into());
    }
    let (Network { sent, lost, .. }, rollbacks) = (&*network.borrow(), left.rollbacks + right.rollbacks);
    _ = writeln!(
        std::io::stdout(),
        "Two peers: 2000 frames agree, with {lost} of {sent} packets lost and {rollbacks} rollbacks."
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    /// The checksum at the start of each frame of a game that never rolls back.
    fn straight(frames: i32) -> Vec<u64> {
        let mut game = Game::new();
        let play = |frame| {
            let checksum = game.world.checksum().unwrap();
            game.advance([0, 1].map(|player| Some(bot(player, frame)))).unwrap();
            checksum
        };
        (0..frames).map(play).collect()
    }

    #[test]
    fn the_sync_test_passes_ten_thousand_frames() {
        let peer = sync_test(Peer::new().unwrap(), 10_000).unwrap();
        let tally = peer.game.world.resource::<Tally>().unwrap();
        assert!(
            peer.rollbacks > 9900 && tally.hits > 100 && tally.wins.iter().all(|&wins| wins > 10),
            "{tally:?}"
        );
        assert!(peer.checksums == straight(10_001));
    }

    #[test]
    fn the_sync_test_catches_state_that_is_not_rewound() {
        let (mut peer, outside) = (Peer::new().unwrap(), AtomicU32::new(0));
        peer.game.world.on_despawn(move |_, _, commands| {
            commands.insert_resource(Tally {
                shots: outside.fetch_add(1, Ordering::Relaxed),
                ..Tally::default()
            });
        });
        let error = sync_test(peer, 100).err().unwrap();
        assert!(matches!(error.downcast_ref(), Some(ggrs::GgrsError::MismatchedChecksum { .. })));
    }

    #[test]
    fn two_peers_agree_despite_delay_and_loss_however_often_they_save() {
        for saves_sparsely in [false, true] {
            let network = Rc::default();
            for peer in two_peers(1000, saves_sparsely, &network).unwrap() {
                assert!(peer.rollbacks > 50 && peer.checksums == straight(1000));
            }
            assert!(network.borrow().lost > 100);
        }
    }

    fn advance(peer: &mut Peer, second: InputStatus) -> Result<()> {
        let inputs = vec![(Input::default(), InputStatus::Confirmed), (Input::default(), second)];
        peer.obey(vec![GgrsRequest::AdvanceFrame { inputs }])
    }

    #[test]
    fn a_player_who_has_left_is_not_played_as_standing_still() {
        let mut peer = Peer::new().unwrap();
        for (status, ships) in [(InputStatus::Predicted, 2), (InputStatus::Disconnected, 1)] {
            advance(&mut peer, status).unwrap();
            assert_eq!(peer.game.world.len(), ships);
        }
    }

    #[test]
    fn a_failed_system_stops_the_game() {
        let mut peer = Peer::new().unwrap();
        peer.game.world.remove_resource::<Tally>();
        assert!(advance(&mut peer, InputStatus::Confirmed).unwrap_err().to_string().contains("Tally"));
    }
}
