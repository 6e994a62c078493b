use std::any::Any;

use anyhow::Context as _;
use ratatui::Frame;
use serde_json::Value;
use sinew::reflect::Step;

use super::context::Context;
use crate::{Key, Mouse, Result, Stage};

/// One screen of a game, such as a menu or a level. Every method has a default.
///
/// Scenes form a stack. Only the top one gets input and updates; those beneath are paused. A scene with
/// entities owns a [`Stage`], so they end with it. What scenes share is the app's state, `S`.
///
/// An `Err` from any method but [`autosave`](Scene::autosave) ends the game, and is returned once the
/// terminal has been handed back.
#[allow(unused_variables)]
pub trait Scene<S = ()>: Any {
    /// The scene's entities and systems. The defaults below update and draw it.
    fn stage(&mut self) -> Option<&mut Stage> {
        None
    }

    /// The stage that the scenes above, such as the inspector, reach through [`Context::beneath`]. By default
    /// it is [`stage`](Scene::stage). A scene whose own stage is only a picture gives the game's, which may be
    /// in the app's `state`.
    fn shared_stage<'a>(&'a mut self, state: &'a mut S) -> Option<&'a mut Stage> {
        self.stage()
    }

    /// When [`update`](Scene::update) is called. The answer may change at any time.
    fn pace(&self) -> Pace {
        Pace::RealTime
    }

    /// Whether something is under way that will finish by itself. The headless runner updates the scene
    /// until nothing is. By default, [`Stage::is_busy`].
    fn is_busy(&mut self) -> bool {
        self.stage().is_some_and(|stage| stage.is_busy())
    }

    /// Whether the scene beneath is drawn first and shows through, as behind a pause menu.
    fn is_transparent(&self) -> bool {
        false
    }

    /// The scene has been put on the stack. If this fails, [`end`](Scene::end) is not called.
    fn start(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// Another scene is about to be pushed on top.
    fn pause(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// The scene above has been popped. It may have changed this scene's stage, so this is the place to
    /// rebuild whatever is cached from the world.
    ///
    /// [`Context::refresh_beneath`] calls this too, and then [`pause`](Scene::pause), as the inspector does
    /// after each edit. There an `Err` refuses the edit, and does not end the game.
    fn resume(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// [`Context::size`] has changed. Paused scenes are told too.
    fn resize(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// A key has just been pressed.
    fn input(&mut self, key: Key, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// Whether [`mouse`](Scene::mouse) is called while this scene is on top. The answer may change at any
    /// time. While it is `true`, most terminals need Shift held to select text.
    fn wants_mouse(&self) -> bool {
        false
    }

    /// The mouse has been used, other than to click a [button](Context::button). The scene has been drawn since
    /// it last changed, so areas noted in [`draw`](Scene::draw) are up to date.
    fn mouse(&mut self, mouse: Mouse, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// Text has been pasted, for a scene with a text field. It never comes as keys. Its lines end in `\n`, and
    /// it may hold any other control character.
    fn paste(&mut self, text: &str, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// Advances the scene by one tick or one turn. By default, [`Stage::tick`].
    fn update(&mut self, cx: &mut Context<'_, S>) -> Result {
        let Some(stage) = self.stage() else {
            cx.session.nothing_to_update = true;
            return Ok(());
        };
        stage.tick(cx.dt())
    }

    /// Runs the next system of the [shared stage](Scene::shared_stage), for a debugger. By default,
    /// [`Stage::step`]. A scene that lends its systems a context calls [`Stage::step_with`] instead.
    fn step(&mut self, cx: &mut Context<'_, S>) -> Result<Step> {
        self.shared_stage(cx.state).context("the scene has no stage")?.step()
    }

    /// Draws the scene, after anything that may have changed it. By default, [`Stage::draw`].
    fn draw(&mut self, frame: &mut Frame<'_>, cx: &mut Context<'_, S>) {
        if let Some(stage) = self.stage() {
            stage.draw(frame, frame.area());
        }
    }

    /// A moment to save, so that a crash or `kill -9` loses little. Once the top scene has had input or an
    /// update, it comes when the game is next idle, before another scene covers this one, and otherwise
    /// every five seconds. It does not come in a scripted game.
    ///
    /// An `Err` is logged as a warning, and the game goes on.
    fn autosave(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// The scene is being popped or replaced, or the game is ending for any reason but a panic, after
    /// which its state cannot be trusted. This is the place to save.
    fn end(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }

    /// The game's state, as `--json` prints it. The topmost scene that gives one answers for the game.
    fn report(&mut self, cx: &mut Context<'_, S>) -> Result<Option<Value>> {
        Ok(None)
    }
}

/// When a scene is updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// At the app's fixed [rate](crate::App::rate).
    RealTime,
    /// At the fixed rate while the scene [is busy](Scene::is_busy) or its stage
    /// [is animating](Stage::is_animating), and once after each input. Otherwise the game sleeps.
    WhileAnimating,
    /// Once after each input for which [`Context::take_turn`] was called. Otherwise the game sleeps.
    TurnBased,
}
