//! The traits of stored types, and what is known of each type once it is erased.
//!
//! Columns hold bytes, so something must say how large a value is and how to drop it. Each derive builds a
//! [`TypeInfo`] from the real type, and the traits here are `unsafe` because all storage believes it.

pub(crate) mod bundle;
pub(crate) mod descriptor;
pub(crate) mod generic;
pub(crate) mod info;
pub(crate) mod naming;
pub(crate) mod probe;
pub(crate) mod record;

use super::TypeIndex;
use info::TypeInfo;

/// Data that an entity can hold. Derive it.
///
/// | `#[component(...)]` | Effect |
/// |---|---|
/// | `sparse` | Kept in a sparse set: adding and removing it moves no row, and iterating it is slower. |
/// | `immutable` | Only `insert` changes it, so observers see every change. |
/// | `transient` | Sparse, left out of snapshots and saves, and dropped by `restore` and `load`. |
/// | `local` | Sparse, left out of snapshots and saves, and kept by `restore` and `load` while its entity lives. It can require and exclude only local components. See [`Schedule::local`](crate::Schedule::local). |
/// | `no_inherit` | Stays on a prefab: instances get no copy. |
/// | `no_copy` | Left out by `instantiate` and by `clone_entity`. |
/// | `remap` | `instantiate` and `clone_entity` point its handles within the tree at the copies. It needs serde. |
/// | `requires(A, B = value)` | Inserting it adds these where missing, from `Default` or the value; on a prefab, to its instances. A direct requirement's value wins, then the first found depth first. |
/// | `one_of = "set"` | Inserting it removes any other component of the same set. |
/// | `name = "..."` | The stable name in saves and in the order of tables. The default is the bare name. See [`stable_name`](crate::stable_name). |
/// | `version = 2` | The version of its saved form, from 1. |
/// | `clone`, `serde` | Demands these at compile time. Needed only on generic types, where they are not detected. |
/// | `crate = engine::sinew` | Where the library is, if another crate re-exports it. A renamed dependency is found without it. |
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component, Default, Debug, PartialEq)]
/// struct Health(i32);
/// #[derive(Component)]
/// #[component(requires(Health = Health(20)))]
/// struct Goblin;
///
/// let mut world = World::new();
/// let goblin = world.spawn(Goblin);
/// assert_eq!(world.get::<Health>(goblin), Some(&Health(20)));
/// ```
///
/// # Safety
/// Only the derive may implement it: the hidden items must describe `Self`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct that derives `Component`"
)]
pub unsafe trait Component: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const SPARSE: bool;
    #[doc(hidden)]
    fn info() -> &'static TypeInfo;
    /// One under which nothing is ever stored, until `info` has been called.
    #[doc(hidden)]
    fn type_index() -> TypeIndex;
}

/// A component that can be changed in place: any that is not `#[component(immutable)]`.
///
/// # Safety
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mutable component",
    note = "derive `Component` for it; if it is `#[component(immutable)]`, replace it with `insert`"
)]
pub unsafe trait Mutable: Component {}

/// A component that is `#[component(local)]`.
#[diagnostic::on_unimplemented(
    message = "a local component cannot require `{Self}`, which is part of the game",
    note = "mark `{Self}` with `#[component(local)]` too, or let it require the local one instead"
)]
pub trait LocalComponent {}

/// A link from one entity, the source, to another, the target. It may carry data. Derive it.
///
/// | `#[relation(...)]` | Effect |
/// |---|---|
/// | `exclusive` | A source has one target: relating again replaces it. |
/// | `acyclic` | A link that would close a cycle is refused. |
/// | `symmetric` | A link has no direction: each end is a source and a target of the other, with one value. The other options then hold at both ends. |
/// | `inherit` | An instance gets its prefab's links. It needs `Clone`. |
/// | `on_target_despawn = "unlink"` | The link goes with its target. This is the default. |
/// | `on_target_despawn = "despawn"` | The source is despawned with its target. |
/// | `on_target_despawn = "refuse"` | The target cannot be despawned while a surviving source links to it. |
/// | `name`, `version`, `clone`, `serde`, `crate` | As for a [`Component`]. |
///
/// # Safety
/// Only the derive may implement it: the hidden items must describe `Self`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "add `#[derive(Relation)]` to it"
)]
pub unsafe trait Relation: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const __SINEW_SYMMETRIC: bool;
    #[doc(hidden)]
    fn info() -> &'static TypeInfo;
    #[doc(hidden)]
    fn type_index() -> TypeIndex;
}

/// A relation whose links form trees: one that is both `exclusive` and `acyclic`.
///
/// # Safety
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not form trees",
    note = "derive `Relation` for it with `#[relation(exclusive, acyclic)]`"
)]
pub unsafe trait Hierarchy: Relation {}

/// A value of which a world holds at most one, such as a score. Derive it.
///
/// `#[resource(...)]` takes `transient`, `local`, `name`, `version`, `clone`, `serde` and `crate`, as a [`Component`] does.
///
/// # Safety
/// Only the derive may implement it: the hidden items must describe `Self`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to it"
)]
pub unsafe trait Resource: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    fn info() -> &'static TypeInfo;
    #[doc(hidden)]
    fn type_index() -> TypeIndex;
}

/// A message, sent to readers or aimed at an entity's observers. Derive it.
///
/// `#[event(...)]` takes `transient`, `name`, `version`, `clone`, `serde` and `crate`, as a [`Component`] does.
///
/// # Safety
/// Only the derive may implement it: the hidden items must describe `Self`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an event", note = "add `#[derive(Event)]` to it")]
pub unsafe trait Event: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    fn info() -> &'static TypeInfo;
    #[doc(hidden)]
    fn type_index() -> TypeIndex;
}

/// Calls a macro once for each tuple size, with a type name and a variable name per element.
/// Long tuples are slow to compile, so those that are seldom long stop at 8.
macro_rules! for_tuples {
    ($each:ident) => {
        $crate::raw::for_tuples!($each; [] A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
    };
    ($each:ident, up to 8) => {
        $crate::raw::for_tuples!($each; [] A a B b C c D d E e F f G g H h);
    };
    ($each:ident; [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident; [$($done:tt)*] $ty:ident $var:ident $($rest:tt)*) => {
        $each!($($done)*);
        $crate::raw::for_tuples!($each; [$($done)* $ty $var] $($rest)*);
    };
}
pub(crate) use for_tuples;
