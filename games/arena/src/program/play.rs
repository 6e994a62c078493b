//! A game under way, in any kind of session, with its recording.

use super::cli::{Cli, Command};
use super::session::{Alone, Client, Host, Peer, Session, Tick};
use anyhow::{Result, bail};
use sinew::Recorder;
use sinew_arena::{Controls, Game, Setup};

pub struct Play {
    pub game: Game,
    pub session: Box<dyn Session>,
    pub is_alone: bool,
    recorder: Option<Recorder>,
    #[cfg(feature = "inspect")]
    inspector: Option<sinew_remote::Remote>,
}

impl Play {
    pub fn start(cli: &Cli, setup: &Setup) -> Result<Play> {
        let mut game = Game::new(setup)?;
        let session: Box<dyn Session> = match &cli.command {
            None => Box::new(Alone::new(cli.level_file(), setup.level.clone())),
            Some(Command::Peer(args)) => Box::new(Peer::play(args, &mut game)?),
            Some(Command::Watch { host, bind }) => Box::new(Peer::watch(*bind, *host, &mut game)?),
            Some(Command::Serve { bind }) => Box::new(Host::listen(*bind, &game)?),
            Some(Command::Join { server, watch }) => Box::new(Client::join(*server, *watch, &game)?),
            Some(Command::Replay { .. }) => bail!("a recording is not played in"),
        };
        let mut recorder = cli.record.as_ref().map(Recorder::create).transpose()?;
        if let (Some(recorder), true) = (&mut recorder, starts_here(cli)) {
            recorder.record(&game.world.snapshot()?)?;
        }
        let is_alone = cli.command.is_none();
        Ok(Play {
            game,
            session,
            is_alone,
            recorder,
            #[cfg(feature = "inspect")]
            inspector: cli
                .inspect
                .map(|port| sinew_remote::RemoteOptions::new().read_only(!is_alone).port(port).start())
                .transpose()?,
        })
    }

    pub fn tick(&mut self, controls: Controls) -> Result<Tick> {
        #[cfg(feature = "inspect")]
        if let Some(inspector) = &mut self.inspector
            && !inspector.poll_program(&mut super::inspected::Inspected { game: &mut self.game, controls })
        {
            return Ok(Tick::default());
        }
        let tick = self.session.tick(&mut self.game, controls)?;
        if let Some(recorder) = &mut self.recorder {
            tick.confirmed.iter().try_for_each(|state| recorder.record(state))?;
        }
        Ok(tick)
    }

    pub fn finish(mut self) -> Result<()> {
        self.session.finish(&mut self.game)
    }
}

/// Whether the game begins with this machine's own world, and not with one that it is sent.
pub fn starts_here(cli: &Cli) -> bool {
    !matches!(cli.command, Some(Command::Watch { .. } | Command::Join { .. }))
}
