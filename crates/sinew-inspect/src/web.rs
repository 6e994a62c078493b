//! The web inspector, for a terminal game.

use sinew::reflect::Step;
use sinew::{History, Schedule, World};
use sinew_remote::{Program, Refusal, Remote, RemoteOptions};
use sinew_term::Debugger;
use sinew_term::prelude::*;

use crate::Inspector;

// The comment on the field is the text of `--help`.
/// The flag `--inspect`, which serves a terminal game to a browser. Add it beside [`PlayArgs`] with `#[command(flatten)]`.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct InspectArgs {
    /// Serve the web inspector, on this port (by default 15702 if it is free; 0 picks one)
    #[arg(long, value_name = "PORT", conflicts_with = "keys")]
    pub inspect: Option<Option<u16>>,
}

impl InspectArgs {
    /// With the flag, starts the server and gives it the stage of the topmost scene that has one. The address is
    /// printed, and stays on the screen until it is opened. The game is asked about edits as by the [`Inspector`].
    pub fn attach<S: 'static>(&self, app: App<S>) -> Result<App<S>> {
        let Some(port) = self.inspect else { return Ok(app) };
        let remote = RemoteOptions::new().port(port).record(true).on_request(sinew_term::wake).start()?;
        Ok(app.debugger(Web { remote, stage: None, nothing: World::new() }))
    }
}

struct Web {
    remote: Remote,
    /// Where the stage is, to notice another. A scene is boxed, so its stage stays put.
    stage: Option<usize>,
    /// Shown while no scene has a stage.
    nothing: World,
}

impl<S: 'static> Debugger<S> for Web {
    fn poll(&mut self, cx: &mut Context<'_, S>) -> bool {
        let stage = cx.beneath().map(|stage| std::ptr::from_mut(stage).addr());
        if std::mem::replace(&mut self.stage, stage) != stage {
            self.remote.reset();
        }
        self.remote.poll_program(&mut Game { cx, nothing: &mut self.nothing })
    }

    fn notice(&self) -> Option<String> {
        match self.remote.is_paused() {
            true => {
                Some("Paused by the web inspector. Resume it there, or press Ctrl-C to leave.".to_owned())
            }
            false => (!self.remote.has_been_asked()).then(|| format!("Inspector: {}", self.remote.url())),
        }
    }

    /// The game must not save half a frame.
    fn end(&mut self, cx: &mut Context<'_, S>) -> Result {
        if !self.remote.is_paused() || cx.has_beneath::<Inspector>() {
            return Ok(());
        }
        while cx.beneath().is_some_and(|stage| stage.schedule.is_mid_run()) {
            if cx.step_beneath()?.ends_run {
                cx.refresh_beneath()?;
            }
        }
        Ok(())
    }
}

struct Game<'a, 'cx, S> {
    cx: &'a mut Context<'cx, S>,
    nothing: &'a mut World,
}

/// With its causes, which a boxed error would not print.
fn refusal(error: anyhow::Error) -> Refusal {
    format!("{error:#}").into()
}

impl<S: 'static> Program for Game<'_, '_, S> {
    fn world(&mut self) -> &mut World {
        self.cx.beneath().map_or(self.nothing, |stage| &mut stage.world)
    }

    fn schedule(&mut self) -> Option<&mut Schedule> {
        Some(&mut self.cx.beneath()?.schedule)
    }

    fn history(&mut self) -> Option<&mut History> {
        Some(&mut self.cx.beneath()?.history)
    }

    fn step(&mut self) -> Result<Step, Refusal> {
        self.cx.step_beneath().map_err(refusal)
    }

    fn runs_by_itself(&self) -> bool {
        false
    }

    fn allow_change(&mut self) -> Result<(), Refusal> {
        if self.cx.has_beneath::<Inspector>() {
            return Err("the inspector in the terminal is open; close it first".into());
        }
        self.cx.beneath().map(drop).ok_or_else(|| "this screen of the game has no world".into())
    }

    fn accept_change(&mut self) -> Result<(), Refusal> {
        self.cx.refresh_beneath().map_err(refusal)
    }
}
