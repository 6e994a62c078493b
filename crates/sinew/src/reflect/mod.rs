//! Seeing inside a world, a snapshot, a save or a schedule, without their types.
//!
//! A tool such as an inspector is not compiled against a game's components, so it cannot use typed queries.
//! Here a type is known by its stable name, and a value by what a save would hold of it.
//!
//! | To | Use |
//! |---|---|
//! | read entities, tables and readers | [`View`], [`View::entity`], [`View::report`] |
//! | run a query written as text | [`View::query`] |
//! | learn why an entity does not match | [`View::why_not`], [`Query::why_not`](crate::Query::why_not) |
//! | learn a type's fields | `World::stored_type`, `StoredType::json_schema`, `json_schema_of` |
//! | change a value | `World::insert_json`, `World::patch_json` |
//! | define a type at run time, and loop over it | `Fields`, `Definition`, `DynamicQuery` |
//! | see a schedule | [`Schedule::describe`](crate::Schedule::describe), [`Schedule::to_dot`](crate::Schedule::to_dot) |
//! | learn who has the world, inside a run | [`Probe`] |
//! | run one system at a time | [`Schedule::step`](crate::Schedule::step) |
//!
//! ```
//! use sinew::prelude::*;
//! use sinew::reflect::View;
//!
//! #[derive(Component, Debug)]
//! struct Health(i32);
//! #[derive(Component)]
//! struct Player;
//!
//! let mut world = World::new();
//! let hero = world.spawn((Health(9), Player));
//! let orc = world.spawn(Health(3));
//!
//! let view = View::from(&world);
//! assert_eq!(view.query("Health, !Player")?.entities, [orc]);
//! println!("{}\n{}", view.entity(hero)?, view.report());
//! # Ok::<(), Error>(())
//! ```

mod backend;
mod datum;
#[cfg(feature = "serde")]
mod edit;
mod entity_set;
#[cfg(feature = "serde")]
mod observed;
#[cfg(feature = "serde")]
mod patch;
mod print;
mod report;
#[cfg(feature = "serde")]
mod schema;
mod text;
mod view;

pub use crate::error::{QueryError, printable};
pub use crate::kind::Kind;
use crate::nearest;
pub use crate::query::Mismatch;
pub use crate::schedule::{
    OrderReason, PhaseReport, ScheduleEntry, ScheduleReport, Step, SystemReport, Timing,
};
pub use crate::types::StoredType;
pub use crate::world::probe::{Actor, Probe};
#[cfg(feature = "serde")]
pub use crate::{
    observer::Moment,
    query::{DynamicChunk, DynamicQuery, DynamicRows},
    raw::{Field, FieldMut, FieldSet, Plain, Strided, StridedMut},
    schedule::{WithQueries, with_queries},
    types::defined::{Definition, Fields},
};
pub use datum::Datum;
#[cfg(feature = "serde")]
pub use observed::Observed;
#[cfg(feature = "serde")]
pub use schema::json_schema_of;

pub use report::{ComponentReport, EntityReport, Link, ReaderReport, Storage, TableReport, WorldReport};
pub use text::{MAX_JOIN_TERMS, MAX_QUERY_DEPTH, MAX_QUERY_LEN, MAX_QUERY_VARIABLES, Matches, TextJoinRows};
pub use view::View;
