//! Multiplayer for the Sinew ECS.
//!
//! A game is a world and a schedule whose systems read [`Inputs`]. The same game runs in each of three ways:
//!
//! | To play | Use | Built on |
//! |---|---|---|
//! | alone | [`run_frame`] | |
//! | among peers, who all run the game and roll back | [`Rollback`] | ggrs |
//!
//! In all three, a [`Feed`] gives the game's events to sound and effects, each of them once.
//!
//! The features `rollback` and `server` are on by default. Without them the crate uses no socket and no clock.
#![forbid(unsafe_code)]
#![allow(dead_code, reason = "the server will share these modules")]

mod error;
mod feed;
mod inputs;

#[cfg(feature = "rollback")]
mod clock;
#[cfg(feature = "rollback")]
mod identity;
mod wire;

#[cfg(feature = "rollback")]
mod rollback;

pub use error::{Desync, Error};
pub use feed::{Feed, Heard};
pub use inputs::{Inputs, run_frame};
#[cfg(feature = "rollback")]
pub use rollback::{Input, Notice, Rollback, RollbackOptions};
