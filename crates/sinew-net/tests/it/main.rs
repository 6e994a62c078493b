//! Sessions on loopback, through the public API.

mod game;
mod peers;
mod relay;
mod rollback;
mod server;
