//! The stack of scenes, which the terminal loop and the headless runner drive alike.

use std::any::{Any, TypeId};

use ratatui::Frame;
use ratatui::layout::{Rect, Size};
use ratatui::style::Stylize;
use ratatui::widgets::{Clear, Paragraph, Wrap};
use serde_json::Value;

use super::context::{Context, Request, Session};
use super::debugger::Debugger;
use super::scene::{Pace, Scene};
use crate::{Input, Key, Mouse, Result, centered};

pub(super) struct Shortcut<S> {
    pub(super) key: Key,
    pub(super) scene_type: TypeId,
    pub(super) open: Box<dyn FnMut() -> Box<dyn Scene<S>>>,
}

pub(super) struct Stack<S> {
    pub(super) state: S,
    pub(super) scenes: Vec<Box<dyn Scene<S>>>,
    pub(super) session: Session<S>,
    pub(super) shortcuts: Vec<Shortcut<S>>,
    pub(super) min_size: Size,
    pub(super) window: Size,
    /// Scenes outlive this, so that the last frame and the report can still be had from them.
    pub(super) running: bool,
    /// Something has happened to the top scene that it has had no update since.
    pub(super) update_owed: bool,
    /// There has been input or an update since the last autosave.
    pub(super) unsaved: bool,
    /// Why the last autosave failed, so that the same warning is not given every turn.
    pub(super) autosave_error: Option<String>,
    pub(super) debugger: Option<Box<dyn Debugger<S>>>,
    /// The debugger has stopped the game.
    pub(super) is_held: bool,
}

impl<S: 'static> Stack<S> {
    fn call<T>(&mut self, index: usize, hook: impl FnOnce(&mut dyn Scene<S>, &mut Context<'_, S>) -> T) -> T {
        let (beneath, rest) = self.scenes.split_at_mut(index);
        hook(&mut *rest[0], &mut Context { state: &mut self.state, beneath, session: &mut self.session })
    }

    fn call_top(&mut self, hook: impl FnOnce(&mut dyn Scene<S>, &mut Context<'_, S>) -> Result) -> Result {
        self.scenes.len().checked_sub(1).map_or(Ok(()), |top| self.call(top, hook))
    }

    fn call_debugger<T>(
        &mut self,
        hook: impl FnOnce(&mut dyn Debugger<S>, &mut Context<'_, S>) -> T,
    ) -> Option<T> {
        let debugger = self.debugger.as_deref_mut()?;
        self.session.is_debugger_asking = true;
        let mut cx =
            Context { state: &mut self.state, beneath: &mut self.scenes, session: &mut self.session };
        let result = hook(debugger, &mut cx);
        self.session.is_debugger_asking = false;
        Some(result)
    }

    pub(super) fn poll_debugger(&mut self) {
        self.is_held = self.call_debugger(|debugger, cx| debugger.poll(cx)) == Some(false);
    }

    fn start_scene(&mut self, scene: Box<dyn Scene<S>>) -> Result {
        self.scenes.push(scene);
        // A scene that could not load its save must not get to write over it.
        self.call_top(|scene, cx| scene.start(cx)).inspect_err(|_| drop(self.scenes.pop()))
    }

    fn end_scene(&mut self) -> Result {
        let ended = self.call_top(|scene, cx| scene.end(cx));
        self.scenes.pop();
        ended
    }

    fn wake(&mut self) {
        (self.update_owed, self.session.nothing_to_update) = (true, false);
    }

    /// Carries out what the scenes have asked for, and says whether there was anything.
    pub(super) fn apply_requests(&mut self) -> Result<bool> {
        let mut any = false;
        while self.running
            && let Some(request) = self.session.requests.pop_front()
        {
            match request {
                Request::Push(scene) => {
                    if !self.session.headless {
                        self.autosave();
                    }
                    self.call_top(|scene, cx| scene.pause(cx))?;
                    self.start_scene(scene)?;
                }
                Request::Replace(scene) => {
                    self.end_scene()?;
                    self.start_scene(scene)?;
                }
                Request::Pop if self.scenes.len() > 1 || !self.session.requests.is_empty() => {
                    self.end_scene()?;
                    self.call_top(|scene, cx| scene.resume(cx))?;
                }
                Request::Pop | Request::Quit => self.running = false,
            }
            self.wake();
            any = true;
        }
        Ok(any)
    }

    /// Tells the scenes the window's size. The first call starts the first scene.
    pub(super) fn resize(&mut self, window: Size) -> Result {
        self.window = window;
        let size = Size::new(window.width.max(self.min_size.width), window.height.max(self.min_size.height));
        if std::mem::replace(&mut self.session.size, size) != size {
            self.wake();
            (0..self.scenes.len()).try_for_each(|index| self.call(index, |scene, cx| scene.resize(cx)))?;
        }
        self.apply_requests().map(drop)
    }

    fn fits(&self) -> bool {
        self.window == self.session.size
    }

    /// The top scene's pace, unless the game is over or held by a small window or a debugger.
    fn pace(&self) -> Option<Pace> {
        self.scenes.last().filter(|_| self.running && self.fits() && !self.is_held).map(|scene| scene.pace())
    }

    fn wants_mouse(&self) -> bool {
        self.scenes.last().is_some_and(|scene| scene.wants_mouse())
    }

    fn button_under(&self, mouse: Mouse) -> Option<Key> {
        self.session.buttons.iter().rev().find(|&&(area, _)| mouse.is_click_in(area)).map(|&(_, key)| key)
    }

    pub(super) fn input(&mut self, input: Input) -> Result {
        let Some(pace) = self.pace() else { return Ok(()) };
        let input = match input {
            Input::Mouse(mouse) => match self.button_under(mouse) {
                Some(key) => Input::Key(key),
                None if self.wants_mouse() => input,
                None => return Ok(()),
            },
            input => input,
        };
        self.wake();
        self.unsaved = true;
        self.session.turn_taken = false;
        match input {
            Input::Key(key) => self.press(key)?,
            Input::Mouse(mouse) => self.call_top(|scene, cx| scene.mouse(mouse, cx))?,
            Input::Paste(text) => self.call_top(|scene, cx| scene.paste(&text, cx))?,
        }
        if self.session.turn_taken && pace == Pace::TurnBased {
            return self.update();
        }
        self.apply_requests().map(|_| self.poll_debugger())
    }

    fn press(&mut self, key: Key) -> Result {
        let is_open =
            |wanted: TypeId| self.scenes.iter().any(|scene| (&**scene as &dyn Any).type_id() == wanted);
        let opens =
            |shortcut: &&mut Shortcut<S>| shortcut.key == key.to_lowercase() && !is_open(shortcut.scene_type);
        if let Some(shortcut) = self.shortcuts.iter_mut().find(opens) {
            self.session.requests.push_back(Request::Push((shortcut.open)()));
            return Ok(());
        }
        self.call_top(|scene, cx| scene.input(key, cx))
    }

    pub(super) fn update(&mut self) -> Result {
        self.update_owed = false;
        self.unsaved = true;
        self.call_top(|scene, cx| scene.update(cx))?;
        self.apply_requests().map(|_| self.poll_debugger())
    }

    pub(super) fn autosave(&mut self) {
        if self.is_held || !std::mem::take(&mut self.unsaved) {
            return;
        }
        let error = self.call_top(|scene, cx| scene.autosave(cx)).err().map(|error| format!("{error:#}"));
        if let Some(error) = error.as_ref().filter(|_| error != self.autosave_error) {
            log::warn!("cannot autosave: {error}");
        }
        self.autosave_error = error;
    }

    /// Whether the clock should be running.
    pub(super) fn wants_updates(&mut self) -> bool {
        match self.pace() {
            Some(Pace::RealTime) => !self.session.nothing_to_update,
            Some(Pace::WhileAnimating) => self.is_unsettled() || self.is_animating(),
            Some(Pace::TurnBased) | None => false,
        }
    }

    pub(super) fn is_animating(&mut self) -> bool {
        self.scenes.last_mut().and_then(|scene| scene.stage()).is_some_and(|stage| stage.is_animating())
    }

    /// Whether the consequences of the last input are still playing out.
    pub(super) fn is_unsettled(&mut self) -> bool {
        matches!(self.pace(), Some(Pace::RealTime | Pace::WhileAnimating))
            && (self.update_owed || self.scenes.last_mut().is_some_and(|scene| scene.is_busy()))
    }

    /// Says whether the frame has a use for the mouse.
    pub(super) fn draw(&mut self, frame: &mut Frame<'_>) -> bool {
        if !self.fits() {
            draw_size_needed(frame, self.min_size);
            return false;
        }
        let lowest = self.scenes.iter().rposition(|scene| !scene.is_transparent()).unwrap_or(0);
        for index in lowest..self.scenes.len() {
            self.session.buttons.clear();
            self.call(index, |scene, cx| scene.draw(frame, cx));
        }
        if let Some(notice) = self.debugger.as_ref().and_then(|debugger| debugger.notice()) {
            let bottom = frame.area().rows().next_back().unwrap_or_default();
            frame.render_widget(Clear, bottom);
            frame.render_widget(Paragraph::new(format!(" {notice}")).reversed(), bottom);
        }
        self.wants_mouse() || !self.session.buttons.is_empty()
    }

    pub(super) fn report(&mut self) -> Result<Option<Value>> {
        let mut top_down = (0..self.scenes.len()).rev();
        top_down.find_map(|index| self.call(index, |scene, cx| scene.report(cx)).transpose()).transpose()
    }

    /// Ends every scene, even after one has failed to. An earlier error outranks theirs, which are logged.
    pub(super) fn finish<T>(&mut self, mut outcome: Result<T>) -> Result<T> {
        self.running = false;
        if let Some(Err(error)) = self.call_debugger(|debugger, cx| debugger.end(cx)) {
            log::error!("{error:#}");
        }
        while !self.scenes.is_empty() {
            match (self.end_scene(), &outcome) {
                (Ok(()), _) => {}
                (Err(error), Ok(_)) => outcome = Err(error),
                (Err(error), Err(_)) => log::error!("{error:#}"),
            }
        }
        outcome
    }
}

fn draw_size_needed(frame: &mut Frame<'_>, needed: Size) {
    let area = frame.area();
    // The size comes first, so that the smallest window still shows it.
    let message = format!(
        "Needs {}x{}\nThis window is too small ({}x{}).\nEnlarge it, or press Ctrl-C to leave.",
        needed.width, needed.height, area.width, area.height
    );
    let top = centered(area, area.width, 3).y;
    let paragraph = Paragraph::new(message).centered().wrap(Wrap { trim: true });
    frame.render_widget(paragraph, Rect { y: top, height: area.height - top, ..area });
}
