//! The types that a world stores, by name.
//!
//! A Rust type has no identity that lasts from one run to the next, but a save, a checksum and the order of tables
//! all need one. So each stored type has a *stable name*, and each world keeps a [`Registry`] of the types behind
//! the names that it has met.
//!
//! The traits and the description of each type are in `raw::types`, since memory safety rests on them.

mod builtin;
mod registry;

pub use builtin::{ChildOf, DependsOn, Disabled, IsA, Module, Prefab};
pub(crate) use builtin::{Hidden, built_in};
pub(crate) use registry::Registry;

use crate::raw::Component;

/// The stable name of a component: its bare name, or the one given in its attribute.
pub fn stable_name<T: Component>() -> &'static str {
    T::info().name
}
