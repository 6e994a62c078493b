//! The library through its public API.

mod changes;
mod commands;
mod conditions;
mod derives;
mod determinism;
mod events;
mod floors;
mod heap;
mod hygiene;
mod indexes;
mod linear;
mod loops;
mod marks;
mod model;
mod names;
mod observers;
mod overlap;
mod panics;
mod patches;
mod prefabs;
mod property;
mod queries;
mod reflect;
mod relations;
mod rules;
#[cfg(feature = "serde")]
mod save;
mod schedule;
mod snapshots;
mod soundness;
mod storage;
mod support;
mod systems;
mod time;
mod tour;
mod world;
