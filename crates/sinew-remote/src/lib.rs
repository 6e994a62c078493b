//! A web inspector for any program that uses [Sinew](sinew), and the JSON-RPC protocol under it.
//!
//! Start a [`Remote`], poll it between frames, and open the address that it prints.
//!
//! ```no_run
//! use sinew::prelude::*;
//!
//! let (mut world, mut schedule) = (World::new(), Schedule::new());
//! let mut remote = sinew_remote::Remote::start()?;
//! loop {
//!     if remote.poll(&mut world, &mut schedule) {
//!         schedule.run(&mut world)?;
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A thread of its own talks to clients, and hands over only whole, checked requests. Those are answered inside
//! [`poll`](Remote::poll), so nothing touches the world in the middle of a run. The `world.*` methods are those of the
//! Bevy Remote Protocol, and `rpc.discover` lists them with Sinew's own.
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod frames;
mod http;
mod json;
mod methods;
#[doc(hidden)]
#[allow(missing_docs, missing_debug_implementations, reason = "only `sinew-inspect` uses it")]
pub mod model;
mod offline;
mod options;
mod program;
mod remote;
mod rpc;
mod session;
mod track;
mod undo;

#[doc(hidden)]
pub use frames::Archive;
#[doc(hidden)]
pub use offline::Offline;
pub use options::RemoteOptions;
pub use program::{Program, Refusal};
pub use remote::Remote;

/// The most bytes in the body of a request.
const MAX_REQUEST_BYTES: usize = 1 << 20;

/// The most calls in one batch.
const MAX_BATCH: usize = 64;

/// The most names in one list of them.
const MAX_NAMES: usize = 1024;

/// The most bytes in a field's path.
const MAX_PATH_BYTES: usize = 1024;

/// The most rows in one page of a listing.
const MAX_PAGE: usize = 10_000;
