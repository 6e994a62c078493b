//! A five-floor terminal roguelike, and a worked example of the Sinew ECS.
//!
//! This library serves the package's own program and benchmark. It has no public API, and any of it may
//! change in any release.
//!
//! Read the source in this order:
//!
//! | File | Shows |
//! |---|---|
//! | `components.rs` | components, tags, resources and an event |
//! | `content.rs`, `mods.rs` | prefabs from a scene file, and from a player's |
//! | `prefabs.rs` | prefab families, a prefab's child, and a floor that owns what is on it |
//! | `board.rs` | dense grids that stay out of the world, and are lent to each run |
//! | `systems/` | phases, queries, commands and change detection: the rules of a turn |
//! | `game.rs` | rewinding by snapshots, and resuming by saves |
//! | `upgrade.rs` | a migration, and a reload that brings an old save's prefabs up to date |
//! | `view/`, `play.rs` | drawing by a local schedule, and the scene that takes keys |
//!
//! `dungeon.rs`, `map.rs`, `paths.rs` and `sight.rs` are plain Rust, and know nothing of the world.
#![forbid(unsafe_code)]

mod board;
#[cfg(test)]
mod bot;
mod components;
mod content;
mod dungeon;
mod game;
mod grid;
mod map;
mod mods;
mod paths;
mod plan;
mod play;
mod prefabs;
mod sight;
mod smoke;
mod state;
mod systems;
mod upgrade;
mod view;
mod walk;

#[doc(hidden)]
pub use self::{
    content::Content, game::Game, map::MapError, plan::Plan, plan::Species, play::Play, smoke::smoke,
};
