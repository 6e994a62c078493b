//! A small terminal game engine for the Sinew ECS. It draws through [ratatui], so any ratatui widget can
//! stand beside a game's entities.
//!
//! A game is an [`App`] with a stack of [`Scene`]s. A scene keeps its entities on a [`Stage`], and those
//! that have a [`Position`], a [`Glyph`] or a [`Sprite`], and a [`Layer`] are drawn.
//!
//! ```
//! use sinew_term::prelude::*;
//!
//! struct Range(Stage);
//!
//! impl Scene for Range {
//!     fn stage(&mut self) -> Option<&mut Stage> {
//!         Some(&mut self.0)
//!     }
//!
//!     fn input(&mut self, key: Key, cx: &mut Context) -> Result {
//!         match key {
//!             Key::Esc => cx.quit(),
//!             _ => {
//!                 let flight = Tween::to(5.0, 0.0, 0.5);
//!                 self.0.world.spawn((Position::new(0.0, 0.0), Glyph::from('*'), Layer(0), flight));
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let app = App::new(Range(Stage::with_effects()));
//! // `app.run()` would play it on the terminal.
//! assert!(app.headless()?.play("f")?.starts_with("     *"));
//! # sinew_term::anyhow::Ok(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | a program's `main` | [`main`], [`parse_args`], [`PlayArgs`], [`SaveSlot`] |
//! | the loop | [`App`], [`Scene`], [`Context`], [`Pace`], [`Stage`] |
//! | drawing | [`Position`], [`Glyph`], [`Sprite`], [`Layer`], [`DisplayList`], [`why_not_drawn`] |
//! | effects | [`Velocity`], [`Tween`], [`Animation`], [`Lifetime`], [`Timer`], [`ScreenShake`], [`RemoveComponents`] |
//! | input | [`Key`], [`KeyMap`], [`Mouse`], [`Menu`] |
//! | tests | [`Headless`], [`Script`] |
//!
//! The crates whose types appear in this API are re-exported: [`ratatui`], [`anyhow`], [`clap`] and
//! [`serde_json`].
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod app;
mod args;
mod ascii;
mod draw;
mod effects;
mod exit;
mod input;
pub mod logging;
mod save;
mod stage;
mod terminal;
mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use app::{App, Context, Debugger, Headless, Pace, Scene, wake};
pub use args::{PlayArgs, parse_args, warn_ignored_flags};
pub use draw::{
    Anchor, DisplayList, DrawCommand, Glyph, Hidden, Layer, Look, NotDrawn, Origin, Position, Sprite,
    why_not_drawn,
};
pub use effects::{
    Animation, EFFECTS, Easing, Lifetime, RemoveComponents, ScreenShake, Timer, Tween, Velocity,
};
pub use exit::{Exit, main, print};
pub use input::{Chord, Input, Key, KeyMap, Menu, Modifiers, Mouse, MouseAction, Script, ScriptError};
pub use save::SaveSlot;
pub use stage::{Stage, register};
pub use text::{SELECTED, centered, printable};
pub use {anyhow, clap, ratatui, serde_json};

/// What a scene's methods return. The error is [`anyhow`]'s, so `?` works on any other. With both
/// parameters it is the standard `Result`, which the [`prelude`] can therefore shadow.
pub type Result<T = (), E = anyhow::Error> = std::result::Result<T, E>;

/// Locks whatever a panic has left, since the terminal must be handed back most of all then.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What most games use, to be imported beside `sinew::prelude`.
pub mod prelude {
    pub use ratatui::Frame;
    pub use ratatui::layout::{Rect, Size};
    pub use ratatui::style::{Color, Modifier, Style, Stylize};

    pub use crate::{
        Anchor, Animation, App, Context, DisplayList, DrawCommand, EFFECTS, Easing, Exit, Glyph, Headless,
        Hidden, Key, KeyMap, Layer, Lifetime, Look, Menu, NotDrawn, Origin, Pace, PlayArgs, Position,
        RemoveComponents, Result, SELECTED, SaveSlot, Scene, ScreenShake, Script, Sprite, Stage, Timer,
        Tween, Velocity, centered, printable, why_not_drawn,
    };
}
