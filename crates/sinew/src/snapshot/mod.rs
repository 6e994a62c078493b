//! Snapshots: the whole state of a world as an immutable value.
//!
//! A rollback game takes one each frame and restores several a second, so both must cost what changed and not the
//! world. Every store freezes into pages that snapshots share, and pages are compared by identity.
//!
//! A restore first makes every clone, then swaps the data in without running any of the user's code, and drops
//! what it displaced last. So a panic in `Clone` leaves the world as it was, and one in `Drop` leaves it restored.

mod entity;
#[cfg(feature = "serde")]
mod hash;
mod history;
mod local;
mod stores;
mod tree;
mod view;
#[cfg(feature = "serde")]
mod why_different;
mod world;

pub use entity::{EntitySnapshot, HoldsEntities};
pub use history::History;
pub(crate) use stores::SnapshotData;

use std::sync::Arc;

/// A world at one moment: its entities, components, relations, names, resources, every order, unread
/// events and what each reader has yet to see. Made by [`World::snapshot`](crate::World::snapshot).
///
/// It shares unchanged pages of 512 rows with the snapshots before it, and cloning it is free. It can be
/// restored any number of times, into any world. `{:#?}` prints all of it.
#[derive(Clone)]
pub struct Snapshot(pub(crate) Arc<SnapshotData>);
