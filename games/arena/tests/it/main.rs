//! The rules through the library, and the program as its users run it.

mod program;
#[path = "../../../../crates/sinew-net/tests/it/relay.rs"]
mod relay;
mod rules;
