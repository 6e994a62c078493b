//! The server as its clients meet it: over HTTP, on loopback.

mod blame;
mod control;
mod edits;
mod guard;
mod reads;
mod spans;
mod support;
