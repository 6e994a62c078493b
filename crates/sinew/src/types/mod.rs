//! The types that a world stores, by name.
//!
//! A Rust type has no identity that lasts from one run to the next, but a save, a checksum and the order of tables
//! all need one. So each stored type has a *stable name*, and each world keeps a [`Registry`] of the types behind
//! the names that it has met.
//!
//! The traits and the description of each type are in `raw::types`, since memory safety rests on them.

mod builtin;
#[cfg(feature = "serde")]
pub(crate) mod defined;
#[cfg(feature = "serde")]
pub(crate) mod fieldless;
mod handle;
#[cfg(feature = "serde")]
pub(crate) mod pointer;
mod registry;
#[cfg(feature = "serde")]
pub(crate) mod value;

#[cfg(feature = "serde")]
pub(crate) use builtin::SceneIndex;
pub use builtin::{ChildOf, DependsOn, Disabled, IsA, Module, Prefab};
pub(crate) use builtin::{Hidden, built_in};
pub use handle::StoredType;
pub(crate) use registry::{Registry, clash};

use crate::error::Error;
use crate::raw::{Component, give_name};
use std::any::{TypeId, type_name};

/// The stable name of a component: its bare name, or the one given in its attribute or by [`set_stable_name`].
///
/// A generic type's name ends in its arguments, as in `Previous<audio.Source>`. An argument that its bounds make a
/// component, relation, resource or event stands there by its stable name, and any other by its bare Rust name.
/// Last arguments that are their defaults are left out. Saves and look-ups also accept the name with Rust names
/// alone, such as `Previous<Source>`, unless a type has that name now or several fit it.
pub fn stable_name<T: Component>() -> &'static str {
    T::info().name
}

/// Gives a component, relation, resource or event another stable name, in every world and in each of its roles.
///
/// It is for types whose attribute cannot help: another crate's, or one instance of a generic type. Saves and
/// look-ups also accept the name that the type would have had, unless a type has that name now or several fit it.
///
/// Call it first thing in `main`. It fails if the type has been used or given another name, if the name is empty,
/// and for Sinew's own types. Repeating a call does nothing.
///
/// ```
/// # use sinew::prelude::*;
/// # mod physics { #[derive(sinew::Component)] pub struct Timer; }
/// # mod sound { #[derive(sinew::Component)] pub struct Timer; }
/// sinew::set_stable_name::<physics::Timer>("physics.Timer")?;
/// sinew::set_stable_name::<sound::Timer>("sound.Timer")?;
/// World::new().spawn((physics::Timer, sound::Timer));
/// # Ok::<(), Error>(())
/// ```
pub fn set_stable_name<T: 'static>(name: &'static str) -> Result<(), Error> {
    let rust_name = type_name::<T>();
    let reason = if name.trim().is_empty() {
        "a name cannot be empty"
    } else if rust_name.starts_with("sinew::") {
        "the library's own types keep their names"
    } else if give_name(TypeId::of::<T>(), name) {
        return Ok(());
    } else {
        "it has already been used or named; call `set_stable_name` before its first use, at the start of `main`"
    };
    Err(Error::CannotName { rust_name, name, reason })
}
