//! The library through its public API.

mod changes;
mod commands;
mod conditions;
mod derives;
mod determinism;
#[cfg(feature = "serde")]
mod dynamic;
mod events;
mod frame_rates;
mod heap;
mod hygiene;
mod indexes;
mod joins;
mod layout;
mod linear;
mod loops;
mod marks;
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
mod schedule;
mod snapshots;
mod soundness;
mod stable_names;
mod states;
mod storage;
mod support;
mod symmetric;
mod systems;
mod time;
mod tour;
mod unwinding;
mod world;
