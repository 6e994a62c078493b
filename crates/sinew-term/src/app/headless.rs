use std::any::Any;
use std::fmt;

use anyhow::{Context as _, ensure};
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::scene::Scene;
use super::stack::Stack;
use crate::stage::MOST_UPDATES;
use crate::terminal::STANDARD_SIZE;
use crate::{Input, Key, Mouse, MouseAction, Result, Script, text};

/// A game played by a script, with no terminal, standard input or clock. The window is 80×24, or the
/// app's [minimum](crate::App::min_size) if that is larger.
///
/// Keys that come after the game has quit are ignored. See [`App::headless`](crate::App::headless).
pub struct Headless<S = ()> {
    pub(super) stack: Stack<S>,
    picture: Buffer,
}

impl<S> fmt::Debug for Headless<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stack { window, running, .. } = &self.stack;
        f.debug_struct("Headless").field("size", window).field("is_running", running).finish_non_exhaustive()
    }
}

impl<S: 'static> Headless<S> {
    pub(super) fn new(mut stack: Stack<S>) -> Headless<S> {
        stack.session.headless = true;
        Headless { stack, picture: Buffer::default() }
    }

    pub(super) fn start(&mut self) -> Result {
        let Size { width, height } = self.stack.min_size;
        self.resize(width.max(STANDARD_SIZE.width), height.max(STANDARD_SIZE.height))?;
        self.stack.poll_debugger();
        Ok(())
    }

    /// [Gives](Headless::give) the game each input of a [`Script`], and returns the last frame.
    pub fn play(&mut self, keys: &str) -> Result<String> {
        keys.parse::<Script>()?.inputs().iter().try_for_each(|input| self.give(input.clone()))?;
        Ok(self.frame())
    }

    /// Presses a key. Unless the scene is turn-based, it is then updated once, and again for as long as
    /// it [is busy](Scene::is_busy). It is an error to be still busy after 100,000 updates.
    pub fn press(&mut self, key: Key) -> Result {
        self.give(key)
    }

    /// As [`press`](Headless::press), for the mouse or a paste too.
    pub fn give(&mut self, input: impl Into<Input>) -> Result {
        self.input(input.into())?;
        self.settle()
    }

    /// Clicks the first cell of the first `text` in the frame, and returns the frame that follows. It is an
    /// error if there is none.
    pub fn click_on(&mut self, text: &str) -> Result<String> {
        let frame = self.frame();
        let find = |(y, line): (u16, &str)| Some((line[..line.find(text)?].width() as u16, y));
        let cell = (0..=u16::MAX).zip(frame.lines()).find_map(find);
        let (x, y) = cell.with_context(|| format!("there is no {text:?} to click in:\n{frame}"))?;
        self.give(Mouse::new(MouseAction::Click, x, y))?;
        Ok(self.frame())
    }

    /// Presses a key and lets no time pass, so that what follows can be watched [tick](Headless::tick) by
    /// tick.
    pub fn send(&mut self, key: Key) -> Result {
        self.input(key.into())?;
        self.draw()
    }

    /// Lets the time of one update pass. A scene that would be asleep is not updated.
    pub fn tick(&mut self) -> Result {
        self.stack.poll_debugger();
        if self.stack.wants_updates() {
            self.stack.update()?;
        }
        self.draw()
    }

    /// Resizes the window.
    pub fn resize(&mut self, width: u16, height: u16) -> Result {
        self.stack.resize(Size::new(width, height))?;
        self.settle()
    }

    /// The frame as text: a line for each row, without trailing spaces.
    pub fn frame(&self) -> String {
        text::buffer_text(&self.picture)
    }

    /// The frame's cells, with their styles.
    pub fn buffer(&self) -> &Buffer {
        &self.picture
    }

    /// What `--json` would print: the topmost [`Scene::report`].
    pub fn report(&mut self) -> Result<Option<Value>> {
        self.stack.report()
    }

    /// What the scenes share.
    pub fn state(&self) -> &S {
        &self.stack.state
    }

    /// What the scenes share, to change.
    pub fn state_mut(&mut self) -> &mut S {
        &mut self.stack.state
    }

    /// The topmost scene of type `T` on the stack.
    pub fn scene<T: Scene<S>>(&self) -> Option<&T> {
        self.stack.scenes.iter().rev().find_map(|scene| (&**scene as &dyn Any).downcast_ref())
    }

    /// The topmost scene of type `T` on the stack, to change.
    pub fn scene_mut<T: Scene<S>>(&mut self) -> Option<&mut T> {
        self.stack.scenes.iter_mut().rev().find_map(|scene| (&mut **scene as &mut dyn Any).downcast_mut())
    }

    /// Whether the game has yet to quit.
    pub fn is_running(&self) -> bool {
        self.stack.running
    }

    /// [Ends](Scene::end) the scenes, as leaving the game does, and gives back what they shared. Merely
    /// dropping the runner ends none.
    pub fn finish(mut self) -> Result<S> {
        self.stack.finish(Ok(()))?;
        Ok(self.stack.state)
    }

    fn input(&mut self, input: Input) -> Result {
        match input {
            Input::Key(Key::Ctrl('c')) => self.stack.running = false,
            Input::Key(Key::Ctrl('z')) => {}
            input => self.stack.input(input)?,
        }
        Ok(())
    }

    fn settle(&mut self) -> Result {
        let mut updates = 0;
        while self.stack.is_unsettled() {
            ensure!(updates < MOST_UPDATES, "the scene is still busy after {MOST_UPDATES} updates");
            self.stack.update()?;
            updates += 1;
        }
        self.draw()
    }

    fn draw(&mut self) -> Result {
        let Size { width, height } = self.stack.window;
        let mut canvas = ratatui::Terminal::new(TestBackend::new(width, height))?;
        self.stack.draw(&mut canvas.get_frame());
        self.picture = std::mem::take(canvas.current_buffer_mut());
        text::finish_frame(&mut self.picture, self.stack.session.color);
        if self.stack.apply_requests()? { self.draw() } else { Ok(()) }
    }
}
