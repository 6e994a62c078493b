//! A server that runs the game, and mirrors that hold copies of its world.
//!
//! Each mirror acknowledges the latest frame that it holds, and is sent the delta from there to the present. So a lost
//! packet needs no repair: the next delta covers it. Where that would be slow or large, one delta goes reliably, and
//! nothing more is made for that mirror until it has arrived.

mod authority;
mod messages;
mod mirror;
mod options;
mod protocol;
mod transport;

pub use authority::{Arrival, ClientId, Published, Server};
pub use mirror::Mirror;
pub use options::ServerOptions;
