//! Scenes, and the loops that run them.

mod clock;
mod context;
mod debugger;
mod headless;
mod scene;
mod stack;

use std::any::TypeId;
use std::fmt;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use ratatui::layout::Size;

use crate::stage::DEFAULT_RATE;
use crate::terminal::inbox::{self, Listener, Message};
use crate::terminal::{Event, Terminal};
use crate::{Exit, Input, Key, PlayArgs, Result, Script, exit, logging};
use clock::Clock;
pub use context::Context;
use context::{Request, Session};
pub use debugger::{Debugger, wake};
pub use headless::Headless;
pub use scene::{Pace, Scene};
use stack::{Shortcut, Stack};

/// How long a burst of keys may be handled without drawing a frame.
const LONGEST_BURST: Duration = Duration::from_millis(15);
/// How long a game that is never idle goes between autosaves.
const AUTOSAVE_PERIOD: Duration = Duration::from_secs(5);

/// A game: its first scene, what its scenes share, and its settings.
#[must_use = "an app does nothing until it is played"]
pub struct App<S = ()> {
    stack: Stack<S>,
    period: Duration,
}

impl<S> fmt::Debug for App<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let min_size = &self.stack.min_size;
        f.debug_struct("App")
            .field("period", &self.period)
            .field("min_size", min_size)
            .finish_non_exhaustive()
    }
}

impl App {
    /// A game whose scenes share nothing.
    pub fn new(scene: impl Scene) -> App {
        App::with_state((), scene)
    }
}

impl<S: 'static> App<S> {
    /// A game whose scenes share `state`, as [`Context::state`].
    pub fn with_state(state: S, scene: impl Scene<S>) -> App<S> {
        logging::install();
        let session = Session {
            requests: [Request::Push(Box::new(scene))].into(),
            farewells: Vec::new(),
            buttons: Vec::new(),
            size: Size::ZERO,
            dt: 0.0,
            color: true,
            headless: false,
            turn_taken: false,
            nothing_to_update: false,
            is_debugger_asking: false,
        };
        let stack = Stack {
            state,
            scenes: Vec::new(),
            session,
            shortcuts: Vec::new(),
            min_size: Size::ZERO,
            window: Size::ZERO,
            running: true,
            update_owed: false,
            unsaved: false,
            autosave_error: None,
            debugger: None,
            is_held: false,
        };
        App { stack, period: Duration::ZERO }.rate(DEFAULT_RATE)
    }

    /// Sets the updates in a second, 8 by default. A game that falls behind runs up to 5 in a row.
    ///
    /// # Panics
    /// If `updates_per_second` is 0.
    #[track_caller]
    pub fn rate(mut self, updates_per_second: u32) -> App<S> {
        assert!(updates_per_second > 0, "the rate must be above 0; for no clock, use `Pace::TurnBased`");
        self.period = Duration::from_secs(1) / updates_per_second;
        self.stack.session.dt = 1.0 / updates_per_second as f32;
        self
    }

    /// Sets the smallest window that can be played in. A smaller one shows the size needed, ignores keys
    /// and stops the clock until it grows.
    pub fn min_size(mut self, width: u16, height: u16) -> App<S> {
        self.stack.min_size = Size::new(width, height);
        self
    }

    /// With `false`, strips the colours from every frame, as `NO_COLOR` and `--no-color` do.
    pub fn color(mut self, color: bool) -> App<S> {
        self.stack.session.color = color;
        self
    }

    /// Makes `key` push the scene that `open` gives, from any other. While a scene of that type is on the
    /// stack, the key goes to the top scene like any other.
    pub fn shortcut<T: Scene<S>>(
        mut self,
        key: impl Into<Key>,
        mut open: impl FnMut() -> T + 'static,
    ) -> App<S> {
        self.stack.shortcuts.push(Shortcut {
            key: key.into().to_lowercase(),
            scene_type: TypeId::of::<T>(),
            open: Box::new(move || Box::new(open())),
        });
        self
    }

    /// Has a [`Debugger`] look at the game between frames.
    pub fn debugger(mut self, debugger: impl Debugger<S>) -> App<S> {
        self.stack.debugger = Some(Box::new(debugger));
        self
    }

    /// Plays as the flags ask: on the terminal, or with `--keys` headless, printing the last frame or
    /// the `--json` report.
    pub fn play(mut self, args: &PlayArgs) -> Result<Exit> {
        self.stack.session.color &= !args.no_color;
        match &args.keys {
            Some(script) => self.run_script(script, args.json),
            None => self.run(),
        }
    }

    /// Plays on the terminal until the game quits or has to leave, and ends its scenes either way.
    ///
    /// If neither standard input nor standard output is a terminal, the keys piped in are played
    /// headless and the last frame is printed.
    pub fn run(mut self) -> Result<Exit> {
        if !io::stdin().is_terminal() && !io::stdout().is_terminal() {
            return self.run_piped();
        }
        let mut terminal = Terminal::open().context("cannot play")?;
        self.stack.session.color &= terminal.color();
        terminal.set_color(self.stack.session.color);
        let outcome = self.drive(&mut terminal);
        // The terminal is still catching signals, so a second one cannot cut a save short.
        let outcome = self.stack.finish(outcome);
        drop(terminal);
        self.stack.session.farewells.iter().for_each(|message| exit::say(message));
        outcome
    }

    /// Starts the game with no terminal, for a test or a bot.
    pub fn headless(self) -> Result<Headless<S>> {
        let mut game = Headless::new(self.stack);
        game.start().or_else(|error| game.stack.finish(Err(error)))?;
        Ok(game)
    }

    fn run_script(self, script: &Script, json: bool) -> Result<Exit> {
        let mut game = self.headless()?;
        let played = script.inputs().iter().try_for_each(|input| game.give(input.clone()));
        let output = played.and_then(|()| match json {
            true => Ok(format!("{:#}", game.report()?.context("this game has no state to print as JSON")?)),
            false => Ok(game.frame()),
        });
        let exit = if game.is_running() { Exit::InputEnded } else { Exit::Quit };
        exit::print(game.stack.finish(output)?)?;
        Ok(exit)
    }

    fn run_piped(self) -> Result<Exit> {
        let listener = Listener::start()?;
        let mut game = self.headless()?;
        let mut play = || {
            while game.is_running() {
                game.stack.poll_debugger();
                if inbox::is_empty() {
                    game.stack.autosave();
                }
                match listener.next(None) {
                    Some(Message::Input(input)) => game.give(input)?,
                    Some(Message::Leave(exit)) => return Ok(exit),
                    _ => {}
                }
            }
            Ok(Exit::Quit)
        };
        let outcome = play();
        let exit = game.stack.finish(outcome)?;
        exit::print(game.frame())?;
        Ok(exit)
    }

    fn drive(&mut self, terminal: &mut Terminal) -> Result<Exit> {
        let stack = &mut self.stack;
        stack.resize(terminal.size())?;
        let mut clock = Clock::new(self.period, Instant::now());
        let mut last_autosave = Instant::now();
        while stack.running {
            stack.poll_debugger();
            terminal.draw(|frame| stack.draw(frame))?;
            // After the frame, so that the player does not wait for the disk.
            if (inbox::is_empty() && !stack.wants_updates()) || last_autosave.elapsed() >= AUTOSAVE_PERIOD {
                stack.autosave();
                last_autosave = Instant::now();
            }
            if stack.apply_requests()? {
                continue;
            }
            let mut timeout = stack.wants_updates().then(|| clock.until_next(Instant::now()));
            let (mut slept, mut burst) = (timeout.is_none(), None);
            while let Some(event) = terminal.next_event(timeout)? {
                match event {
                    Event::Input(input) => {
                        // The pointer is on what the earlier input has left, which only drawing lays out.
                        if burst.is_some() && matches!(input, Input::Mouse(_)) {
                            terminal.draw(|frame| stack.draw(frame))?;
                        }
                        stack.input(input)?;
                    }
                    Event::Redraw => {
                        stack.resize(terminal.size())?;
                        slept = true;
                    }
                    Event::Wake => break,
                    Event::Leave(exit) => return Ok(exit),
                }
                if !stack.running || burst.get_or_insert_with(Instant::now).elapsed() > LONGEST_BURST {
                    break;
                }
                timeout = Some(Duration::ZERO);
            }
            if slept {
                clock.wake(Instant::now(), stack.is_animating());
            }
            let mut due = if stack.wants_updates() { clock.take_due(Instant::now()) } else { 0 };
            if due > 0 && burst.is_some() {
                // What the keys did is shown before time changes it.
                terminal.draw(|frame| stack.draw(frame))?;
            }
            while due > 0 && stack.wants_updates() {
                stack.update()?;
                due -= 1;
            }
        }
        Ok(Exit::Quit)
    }
}
