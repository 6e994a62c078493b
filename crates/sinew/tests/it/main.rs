//! The library through its public API.
#![allow(clippy::type_complexity, reason = "queries and tables of closures read best in full")]

mod bubbling;
mod builders;
mod cascades;
mod changes;
mod commands;
mod conditions;
#[cfg(feature = "serde")]
mod delta;
mod derives;
mod determinism;
#[cfg(feature = "serde")]
mod dynamic;
mod events;
mod frame_rates;
mod groups;
mod heap;
mod hygiene;
mod indexes;
mod joins;
mod layout;
mod linear;
mod local;
mod loops;
mod marks;
mod masks;
mod model;
mod modules;
mod names;
mod observers;
mod overlap;
mod panics;
mod patches;
mod prefabs;
mod property;
mod queries;
mod readers;
mod reflect;
mod relations;
mod rules;
#[cfg(feature = "serde")]
mod save;
#[cfg(feature = "serde")]
mod scenes;
mod schedule;
mod selections;
mod snapshot_costs;
mod snapshots;
mod soundness;
mod stable_names;
mod states;
mod storage;
mod support;
mod symmetric;
mod systems;
mod time;
#[cfg(feature = "serde")]
mod together;
mod tour;
#[cfg(feature = "serde")]
mod tour_features;
mod tracking;
mod undo;
mod unwinding;
#[cfg(feature = "serde")]
mod whole_game;
mod world;
