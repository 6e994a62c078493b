//! Relations: links between entities, and the names, scopes and prefabs that are built on them.
//!
//! Libraries that put a link's target into the archetype make a table for each parent. Here each relation keeps a
//! pool of links outside the tables, so 100,000 parents make no new table, and a link can be followed from both
//! ends in a fixed order. No walk recurses, so a tree may be of any depth.

mod cycle;
pub(crate) mod edit;
mod entities;
mod links;
mod names;
pub(crate) mod prefab;
mod reach;
mod relations;
mod scopes;
#[cfg(feature = "serde")]
pub(crate) mod untyped;
mod world;

pub(crate) use edit::{Leaving, adopt_into_scope, move_link, relate_to_value, unlink};
pub use entities::Entities;
pub(crate) use links::{End, Forest, LinkStore, Links, LinksData, LinksView, ParentsVersion};
#[cfg(feature = "serde")]
pub(crate) use links::{LinkScript, LinksDraft};
pub(crate) use names::{Name, Names, NamesData, check_path, fault_in_name, spell_path};
pub(crate) use reach::Reach;
pub use relations::Relations;
pub(crate) use scopes::{Call, Caller, Scopes};
