//! See inside a running [Sinew](sinew) world, and step through its history.
//!
//! [`Inspector`] is a scene that any [`sinew_term`] game adds with one line. The program `sinew-inspect`,
//! in the same package, shows save files in the same way, and queries, compares and converts them. [`InspectArgs`]
//! gives a game the flag `--inspect`, for the same in a browser.
//!
//! ```
//! use sinew_inspect::Inspector;
//! use sinew_term::prelude::*;
//!
//! struct Level(Stage);
//!
//! impl Scene for Level {
//!     fn stage(&mut self) -> Option<&mut Stage> {
//!         Some(&mut self.0)
//!     }
//! }
//!
//! let mut stage = Stage::new();
//! let hero = stage.world.spawn(Position::new(3.0, 4.0));
//! stage.world.set_name(hero, "hero")?;
//!
//! let app = App::new(Level(stage)).shortcut('`', Inspector::new);
//! assert!(app.headless()?.play("`")?.contains("hero"));
//! # sinew_term::anyhow::Ok(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod edit;
mod inspector;
mod panel;
mod program;
mod reel;
mod subject;
mod summary;
mod web;
mod widgets;

use sinew_remote::model::{changes, field, search, text, tree};

pub use inspector::Inspector;
#[doc(hidden)]
pub use program::run_program;
pub use web::InspectArgs;
