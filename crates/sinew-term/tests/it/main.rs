//! The engine, as a game sees it.

mod drawing;
mod effects;
mod flags;
mod input;
mod mouse;
#[cfg(unix)]
mod pty;
#[cfg(unix)]
mod pty_game;
#[cfg(unix)]
mod pty_input;
mod saving;
mod scenes;
mod stage;
mod stored;
