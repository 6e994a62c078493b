//! Sessions on loopback, through the public API.

mod feeds;
mod game;
mod limits;
mod peers;
mod relay;
mod rollback;
mod server;
