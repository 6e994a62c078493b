//! Playing or watching among peers.

use super::{GAME, Session, Status, Tick, bind};
use crate::program::cli::PeerArgs;
use anyhow::Result;
use sinew::prelude::*;
use sinew_arena::model::{Health, Ship};
use sinew_arena::round::Contest;
use sinew_arena::{Controls, Game};
use sinew_net::{Notice, Rollback, RollbackOptions};
use std::net::SocketAddr;

pub struct Peer {
    session: Rollback<Controls>,
    player: Option<u8>,
    /// Until the game starts, whom it waits for.
    awaited: Option<String>,
    /// What has yet to be said.
    messages: Vec<String>,
}

/// Every frame is checked, which also gives every frame to a recording.
fn options() -> RollbackOptions {
    RollbackOptions::new(GAME).check_interval(1).max_prediction(10)
}

/// All peers have this system, since they need the same schedule. It does nothing without `--desync-at`.
fn add_sabotage(game: &mut Game, frame: Option<u32>) {
    let sabotage = move |contest: Res<Contest>, mut ships: Query<&mut Health, With<Ship>>| {
        if frame == Some(contest.frame) {
            (&mut ships).into_iter().take(1).for_each(|health| health.now -= 1);
        }
    };
    game.schedule.add(sabotage).named("sabotage");
}

impl Peer {
    pub fn play(args: &PeerArgs, game: &mut Game) -> Result<Peer> {
        add_sabotage(game, args.desync_at);
        let options = options().input_delay(args.delay).spectators(args.spectator.clone());
        let session = Rollback::play(
            bind(args.bind)?,
            args.player,
            &args.other,
            options,
            &mut game.world,
            &game.schedule,
        )?;
        Ok(Peer::new(session, Some(args.player as u8), &args.other))
    }

    pub fn watch(address: SocketAddr, host: SocketAddr, game: &mut Game) -> Result<Peer> {
        add_sabotage(game, None);
        let session = Rollback::watch(bind(address)?, host, options(), &mut game.world, &game.schedule)?;
        Ok(Peer::new(session, None, &[host]))
    }

    fn new(session: Rollback<Controls>, player: Option<u8>, others: &[SocketAddr]) -> Peer {
        let others: Vec<_> = others.iter().map(SocketAddr::to_string).collect();
        let awaited = format!("waiting for {}", others.join(" and "));
        Peer { session, player, messages: vec![awaited.clone()], awaited: Some(awaited) }
    }
}

impl Session for Peer {
    fn tick(&mut self, game: &mut Game, controls: Controls) -> Result<Tick> {
        let has_moved = self.session.advance(&mut game.world, &mut game.schedule, controls)?;
        for notice in self.session.take_notices() {
            if notice == Notice::Started {
                self.awaited = None;
            }
            self.messages.push(notice.to_string());
        }
        Ok(Tick {
            has_moved,
            confirmed: self.session.confirmed_states().iter().map(|(_, state)| state.clone()).collect(),
            messages: std::mem::take(&mut self.messages),
            is_deserted: self.awaited.is_none() && self.session.other_players().next().is_none(),
        })
    }

    fn player(&self, _: &Game) -> Option<u8> {
        self.player
    }

    fn status(&self) -> Status {
        let predicted = self.session.frame() - self.session.confirmed_frame();
        let running =
            || Status::Running(format!("ping {} ms, {predicted} predicted", self.session.ping().as_millis()));
        self.awaited.clone().map_or_else(running, Status::Waiting)
    }

    fn finish(self: Box<Self>, _: &mut Game) -> Result<()> {
        self.session.leave();
        Ok(())
    }
}
