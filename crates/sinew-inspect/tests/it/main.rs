//! The inspector as its users meet it: in a game, on the command line, and on a terminal.

mod command_line;
mod live;
mod replays;
mod support;
#[cfg(unix)]
mod terminal;
mod web;
