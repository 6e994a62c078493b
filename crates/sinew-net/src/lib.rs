//! Multiplayer for the Sinew ECS.
//!
//! A game is a world and a schedule whose systems read [`Inputs`]. The same game runs in each of three ways:
//!
//! | To play | Use | Built on |
//! |---|---|---|
//! | alone | [`run_frame`] | |
//! | among peers, who all run the game and roll back | [`Rollback`] | ggrs |
//! | on a server, whose clients mirror its world | [`Server`], [`Mirror`] | renet |
//!
//! In all three, a [`Feed`] gives the game's events to sound and effects, each of them once.
//!
//! The features `rollback` and `server` are on by default. Without them the crate uses no socket and no clock.
#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "rollback", feature = "server")),
    allow(dead_code, reason = "the two models share modules, and each uses a part of them")
)]

mod error;
mod feed;
mod inputs;

#[cfg(any(feature = "rollback", feature = "server"))]
mod clock;
#[cfg(any(feature = "rollback", feature = "server"))]
mod identity;
mod wire;

#[cfg(feature = "rollback")]
mod rollback;
#[cfg(feature = "server")]
mod server;

pub use error::{Desync, Error};
pub use feed::{Feed, Heard};
pub use inputs::{Inputs, run_frame};
#[cfg(feature = "rollback")]
pub use rollback::{Input, Notice, Rollback, RollbackOptions};
#[cfg(feature = "server")]
pub use server::{Arrival, ClientId, Mirror, Published, Server, ServerOptions};
