//! Keeping a game between runs: the file that it goes in, and whether it can go there and come back.

mod check;
mod slot;

pub use slot::SaveSlot;
