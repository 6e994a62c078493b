//! The scene for a running game, and all that it may do to that game.

use std::fmt;

use anyhow::{Context as _, ensure};
use sinew::Snapshot;
use sinew::save::Value;
use sinew_term::prelude::*;
use sinew_term::{Input, Mouse};

use crate::edit;
use crate::panel::{Panel, Place, Request};
use crate::subject::Subject;
use crate::widgets::draw_remark;

/// A scene that shows the [`Stage`] of the scene beneath it: entities and their values, resources,
/// storage, systems, and what changed in each frame of the history.
///
/// Add it with ``app.shortcut('`', Inspector::new)``, or push it yourself. The game is paused meanwhile, and
/// looking changes nothing. The user can also edit values, rewind, and step or disable systems.
///
/// After each edit and rewind the game's [`Scene::resume`] is called, and then its [`Scene::pause`]. A game
/// rebuilds there what it caches from its world, or returns an `Err`, which is shown and takes the change
/// back. A game that lends its systems a context implements [`Scene::step`] to have them stepped.
#[derive(Default)]
pub struct Inspector {
    /// `None` if no scene beneath has a stage.
    panel: Option<Panel>,
    /// The world as it is, to compare with its history.
    now: Option<Snapshot>,
    /// What each edit replaced: the whole component or resource.
    undo: Vec<(Place, Value)>,
    /// Steps that the game has yet to accept.
    stepping: Option<Stepping>,
}

/// How things stood before the first step.
struct Stepping {
    world: Option<Snapshot>,
    /// The number of the first checkpoint that the steps made.
    frame: u64,
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("edits", &self.undo.len()).finish_non_exhaustive()
    }
}

impl Inspector {
    /// An inspector that has yet to be pushed.
    pub fn new() -> Inspector {
        Inspector::default()
    }

    fn handle<S: 'static>(&mut self, input: Input, cx: &mut Context<'_, S>) {
        let (Some(panel), Some(stage)) = (&mut self.panel, cx.beneath()) else {
            if matches!(input, Input::Key(key) if key != Key::Ctrl('l')) {
                cx.pop();
            }
            return;
        };
        match panel.input(input, Subject::Game { stage, now: self.now.as_ref() }) {
            None => {}
            Some(Request::Close) => match self.finish_steps(cx) {
                Ok(()) => cx.pop(),
                Err(error) => self.answer(Err(error), cx),
            },
            Some(request) => {
                let outcome = self.carry_out(request, cx);
                self.answer(outcome, cx);
            }
        }
    }

    /// Gives what to tell the user.
    fn carry_out<S: 'static>(&mut self, request: Request, cx: &mut Context<'_, S>) -> Result<String> {
        let game = stage(cx)?;
        Ok(match request {
            Request::Close => String::new(),
            Request::Set(place, typed) => {
                ensure!(!game.schedule.is_mid_run(), "A run is half done. Step to its end before editing.");
                let old = edit::set(&mut game.world, &place, &typed)?;
                self.offer(cx, |game| edit::write(&mut game.world, &place, &old))?;
                let news = format!("{} is set. Press u to undo.", place.label);
                self.undo.push((place, old));
                news
            }
            Request::Undo => {
                let (place, old) = self.undo.pop().context("There is no edit to undo.")?;
                edit::write(&mut game.world, &place, &old)?;
                cx.refresh_beneath()?;
                format!("{} is as it was.", place.label)
            }
            Request::Rewind(frame) => self.rewind(frame, cx)?,
            Request::Step => self.step(cx)?,
            Request::Enable(path, true) => game.schedule.enable(&path).map(|()| format!("{path} is on."))?,
            Request::Enable(path, false) => {
                game.schedule.disable(&path).map(|()| format!("{path} is off."))?
            }
            Request::ToggleTiming => {
                let is_timing = !game.schedule.is_timing();
                game.schedule.set_timing(is_timing);
                format!("Timing is {}.", if is_timing { "on" } else { "off" })
            }
        })
    }

    /// Shows the game a change at once, so that it never saves or resumes a world that it would refuse.
    fn offer<S: 'static>(
        &mut self,
        cx: &mut Context<'_, S>,
        take_back: impl FnOnce(&mut Stage) -> Result,
    ) -> Result {
        let Err(refusal) = cx.refresh_beneath() else {
            self.stepping = None;
            return Ok(());
        };
        take_back(stage(cx)?)?;
        cx.refresh_beneath()?;
        Err(refusal.context("The game refuses that"))
    }

    fn rewind<S: 'static>(&mut self, frame: usize, cx: &mut Context<'_, S>) -> Result<String> {
        let game = stage(cx)?;
        let label = Subject::Game { stage: game, now: None }.label(frame);
        let history = game.history.clone();
        let later_frames = history.len() - frame - 1;
        game.history.rewind(&mut game.world, later_frames)?;
        game.history.pop();
        // Half a run cannot be returned to once it is dropped.
        let was_mid_run = game.schedule.is_mid_run();
        game.schedule.abandon_run();
        let stepping = self.stepping.take_if(|_| was_mid_run);
        let now = self.now.clone();
        self.offer(cx, |game| {
            game.history = history;
            match (stepping, now) {
                (Some(stepping), _) => stepping.take_back(game),
                (None, now) => Ok(game.world.restore(&now.context("the present was not kept")?)?),
            }
        })?;
        self.undo.clear();
        Ok(format!("The game is back at {label}."))
    }

    fn step<S: 'static>(&mut self, cx: &mut Context<'_, S>) -> Result<String> {
        let frame = stage(cx)?.history.numbers().end;
        self.stepping.get_or_insert_with(|| Stepping { world: self.now.clone(), frame });
        self.undo.clear();
        let step = cx.step_beneath().context("The step failed")?;
        let system = step.system.as_deref().unwrap_or("no system");
        let end = if step.ends_run { " That ends the run." } else { "" };
        Ok(format!("{} {system}.{end}", if step.ran { "Ran" } else { "Skipped" }))
    }

    /// Finishes a stepped run, so that the game never meets, or saves, half a frame. If that fails, or the
    /// game refuses what came of it, the steps are taken back.
    fn finish_steps<S: 'static>(&mut self, cx: &mut Context<'_, S>) -> Result {
        let Some(stepping) = self.stepping.take() else { return Ok(()) };
        let mut finish = || {
            while stage(cx)?.schedule.is_mid_run() {
                cx.step_beneath()?;
            }
            cx.refresh_beneath()
        };
        let Err(failure) = finish() else { return Ok(()) };
        stepping.take_back(stage(cx)?).with_context(|| format!("{failure:#}"))?;
        cx.refresh_beneath()?;
        Err(failure.context("The steps are taken back"))
    }

    fn answer<S: 'static>(&mut self, outcome: Result<String>, cx: &mut Context<'_, S>) {
        if let (Some(panel), Some(stage)) = (&mut self.panel, cx.beneath()) {
            self.now = stage.world.snapshot().ok();
            let outcome = outcome.map_err(|error| format!("{error:#}"));
            panel.answer(Subject::Game { stage, now: self.now.as_ref() }, outcome);
        }
    }
}

impl Stepping {
    fn take_back(self, game: &mut Stage) -> Result {
        game.schedule.abandon_run();
        game.world.restore(&self.world.context("the steps cannot be taken back")?)?;
        while game.history.numbers().end > self.frame && game.history.pop().is_some() {}
        Ok(())
    }
}

fn stage<'a, S: 'static>(cx: &'a mut Context<'_, S>) -> Result<&'a mut Stage> {
    cx.beneath().context("The game has put its stage away.")
}

impl<S: 'static> Scene<S> for Inspector {
    fn pace(&self) -> Pace {
        Pace::TurnBased
    }

    fn start(&mut self, cx: &mut Context<'_, S>) -> Result {
        if let Some(stage) = cx.beneath() {
            self.now = stage.world.snapshot().ok();
            self.panel = Some(Panel::new(Subject::Game { stage, now: self.now.as_ref() }));
        }
        Ok(())
    }

    fn input(&mut self, key: Key, cx: &mut Context<'_, S>) -> Result {
        self.handle(key.into(), cx);
        Ok(())
    }

    fn wants_mouse(&self) -> bool {
        self.panel.is_some()
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Context<'_, S>) -> Result {
        self.handle(mouse.into(), cx);
        Ok(())
    }

    fn paste(&mut self, text: &str, cx: &mut Context<'_, S>) -> Result {
        self.handle(Input::Paste(text.to_owned()), cx);
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame<'_>, cx: &mut Context<'_, S>) {
        match (&mut self.panel, cx.beneath()) {
            (Some(panel), Some(stage)) => panel.draw(frame, Subject::Game { stage, now: self.now.as_ref() }),
            _ => draw_remark(frame, frame.area(), "This screen has no world to inspect. Any key goes back."),
        }
    }

    /// For a game that ends while the inspector is open.
    fn end(&mut self, cx: &mut Context<'_, S>) -> Result {
        self.finish_steps(cx)
    }
}
