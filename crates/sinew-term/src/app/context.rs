use std::any::Any;
use std::collections::VecDeque;
use std::fmt;

use anyhow::Context as _;
use ratatui::layout::{Rect, Size};
use sinew::reflect::Step;

use super::scene::Scene;
use crate::{Key, Result, Stage};

pub(super) enum Request<S> {
    Push(Box<dyn Scene<S>>),
    Pop,
    Replace(Box<dyn Scene<S>>),
    Quit,
}

/// What the stack and its scenes tell each other.
pub(super) struct Session<S> {
    pub(super) requests: VecDeque<Request<S>>,
    pub(super) farewells: Vec<String>,
    /// Those of the top scene, as it was last drawn.
    pub(super) buttons: Vec<(Rect, Key)>,
    pub(super) size: Size,
    pub(super) dt: f32,
    pub(super) color: bool,
    pub(super) headless: bool,
    pub(super) turn_taken: bool,
    /// The last update was the default one, on a scene with no stage.
    pub(super) nothing_to_update: bool,
    /// The context is a debugger's, so the top scene is beneath it without being paused.
    pub(super) is_debugger_asking: bool,
}

/// A scene's view of the app.
///
/// Changes to the stack are queued, and happen in order once the scene's method has returned.
pub struct Context<'a, S = ()> {
    /// What all the scenes share.
    pub state: &'a mut S,
    pub(super) beneath: &'a mut [Box<dyn Scene<S>>],
    pub(super) session: &'a mut Session<S>,
}

impl<S> fmt::Debug for Context<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("size", &self.size()).field("dt", &self.dt()).finish_non_exhaustive()
    }
}

impl<S> Context<'_, S> {
    /// Pauses the top scene and starts another above it.
    pub fn push(&mut self, scene: impl Scene<S>) {
        self.session.requests.push_back(Request::Push(Box::new(scene)));
    }

    /// Ends the top scene and resumes the one beneath. Popping the last scene quits.
    pub fn pop(&mut self) {
        self.session.requests.push_back(Request::Pop);
    }

    /// Ends the top scene and starts another in its place.
    pub fn replace(&mut self, scene: impl Scene<S>) {
        self.session.requests.push_back(Request::Replace(Box::new(scene)));
    }

    /// Ends every scene, from the top down, and the game with them.
    pub fn quit(&mut self) {
        self.session.requests.push_back(Request::Quit);
    }

    /// Accepts the input being handled as a command, so that a [turn-based](crate::Pace::TurnBased) scene is
    /// updated once.
    pub fn take_turn(&mut self) {
        self.session.turn_taken = true;
    }

    /// Makes a click in `area` press `key`, until the next frame. Call it in [`Scene::draw`], with no need for
    /// [`Scene::wants_mouse`]. Only the top scene's buttons work, and of two that overlap, the later.
    pub fn button(&mut self, area: Rect, key: impl Into<Key>) {
        self.session.buttons.push((area, key.into()));
    }

    /// Leaves a line for the player to read once the terminal has been handed back. A headless game
    /// drops it. The same line left again, as by a scene that ends more than once, is printed once.
    pub fn farewell(&mut self, message: impl Into<String>) {
        let message = message.into();
        if !self.session.farewells.contains(&message) {
            self.session.farewells.push(message);
        }
    }

    /// The seconds that one update stands for.
    pub fn dt(&self) -> f32 {
        self.session.dt
    }

    /// The size of the frame, which is never below the app's [minimum](crate::App::min_size).
    pub fn size(&self) -> Size {
        self.session.size
    }

    /// Whether colours are shown. The engine strips them itself when they are not.
    pub fn has_color(&self) -> bool {
        self.session.color
    }

    /// Whether the keys come from a script, with no terminal.
    pub fn is_headless(&self) -> bool {
        self.session.headless
    }
}

/// For a scene that works on the game beneath it, as an inventory or a debugger does.
impl<S: 'static> Context<'_, S> {
    /// The [shared stage](Scene::shared_stage) of the nearest scene beneath this one that has any.
    pub fn beneath(&mut self) -> Option<&mut Stage> {
        let owner = self.owner_beneath()?;
        self.beneath[owner].shared_stage(self.state)
    }

    fn owner_beneath(&mut self) -> Option<usize> {
        self.beneath.iter_mut().rposition(|scene| scene.shared_stage(self.state).is_some())
    }

    /// Whether a scene of this type is beneath this one.
    pub fn has_beneath<T: Any>(&self) -> bool {
        self.beneath.iter().any(|scene| (&**scene as &dyn Any).is::<T>())
    }

    /// [Resumes](Scene::resume) the owner of that stage and [pauses](Scene::pause) it again, so that it
    /// catches up with a change. An `Err` is its refusal: take the change back, and call this again.
    ///
    /// The scene stays covered, so any change to the stack that it asks for is dropped. The top scene, which only
    /// a [`Debugger`](crate::Debugger) has beneath it, is paused first and then resumed.
    pub fn refresh_beneath(&mut self) -> Result {
        if self.session.is_debugger_asking && self.owner_beneath() == self.beneath.len().checked_sub(1) {
            return self.call_beneath(|scene, cx| scene.pause(cx).and_then(|()| scene.resume(cx)));
        }
        self.call_beneath(|scene, cx| scene.resume(cx).and_then(|()| scene.pause(cx)))
    }

    /// Has the owner of that stage run its next system, through [`Scene::step`]. Any change to the stack
    /// that it asks for is dropped.
    pub fn step_beneath(&mut self) -> Result<Step> {
        self.call_beneath(|scene, cx| scene.step(cx))
    }

    fn call_beneath<T>(
        &mut self,
        hook: impl FnOnce(&mut dyn Scene<S>, &mut Context<'_, S>) -> Result<T>,
    ) -> Result<T> {
        let owner = self.owner_beneath();
        let (beneath, rest) = self.beneath.split_at_mut(owner.context("no scene beneath has a stage")?);
        let asked = self.session.requests.len();
        let outcome = hook(&mut *rest[0], &mut Context { state: self.state, beneath, session: self.session });
        self.session.requests.truncate(asked);
        outcome
    }
}
