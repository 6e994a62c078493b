//! A fast, deterministic entity-component-system library that rewinds exactly.
//!
//! ```
//! use sinew::prelude::*;
//!
//! #[derive(Component, Clone, Debug, PartialEq)]
//! struct Position(f32);
//! #[derive(Component, Clone)]
//! struct Velocity(f32);
//!
//! let mut world = World::new();
//! let ball = world.spawn((Position(0.0), Velocity(2.0)));
//!
//! let mut schedule = Schedule::new();
//! schedule.add(each(|position: &mut Position, velocity: &Velocity| position.0 += velocity.0));
//!
//! let start = world.snapshot()?;
//! schedule.run(&mut world)?;
//! assert_eq!(world.get::<Position>(ball), Some(&Position(2.0)));
//! world.restore(&start)?;
//! assert_eq!(world.get::<Position>(ball), Some(&Position(0.0)));
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | hold entities, relations, prefabs and resources | [`World`], [`Component`](trait@Component), [`Relation`](trait@Relation) |
//! | loop over them | [`Query`], [`QueryData`](trait@QueryData), [`QueryFilter`] |
//! | run systems | [`Schedule`], [`SystemParam`](trait@SystemParam), [`Commands`] |
//! | rewind | [`World::snapshot`], [`History`], [`Snapshot::diff`] |
//! | draw a game that rewinds | [`Schedule::local`] |
//! | ask about several linked entities at once | [`Join`] |
//! | save, send or record a world | the module `save` |
//! | load levels and prefabs from files | `SceneFile` |
//! | debug | [`reflect`], [`Query::why_not`], [`Schedule::describe`], [`Schedule::step`] |

#![cfg_attr(
    not(feature = "serde"),
    allow(dead_code, unused_imports, reason = "the stores have parts that only saves use")
)]

// The derives name the crate by its path, also from inside it.
extern crate self as sinew;

// Each module imports only those above it, and `world`. The architecture page has the picture.
mod entity;
mod kind;
mod nearest;

mod error;
mod report;

#[cfg(feature = "serde")]
mod codec;
#[allow(unsafe_code, reason = "this is the one place for it")]
mod raw;

mod pool;
mod store;
mod types;

mod relation;

mod query;

mod change;
mod command;

mod observer;

mod schedule;
mod snapshot;

mod world;

pub mod reflect;

#[cfg(feature = "serde")]
pub mod save;

#[cfg(feature = "serde")]
mod scene;

pub use change::{EventReader, EventWriter, Found, Indexed, IndexedMut, Reader, Removed};
pub use command::{CommandBuffer, Commands, EntityCommands, Pending, Target};
pub use entity::{Entity, ParseEntityError};
pub use error::Error;
pub use observer::ObserverId;
pub use query::{
    Added, Allow, Changed, Iter, IterMut, Not, Query, QueryFilter, Related, StaticFilter, With, Without,
};
pub use query::{Join, JoinRows, JoinTerm, Variable};
pub use raw::{
    Bundle, ChunkData, Component, EntityChunk, Event, Has, Hierarchy, InstructionSet, Mut, Mutable, Nearest,
    Or, QueryData, ReadOnly, Relation, Resource, Up,
};
pub use relation::{Entities, Relations};
pub use report::{Failure, Report, Warning};
#[cfg(feature = "serde")]
pub use save::{Delta, Format, Recorder, Replay};
#[cfg(feature = "serde")]
pub use scene::SceneFile;
pub use schedule::{
    Ctx, CtxMut, Each, Executor, IntoCondition, IntoSystem, Lend, PhaseConfig, Res, ResMut, Schedule,
    SystemConfig, SystemOutput, SystemParam, Time, any, each, has_events, has_resource, par_each,
};
pub use schedule::{entered, every_runs, every_seconds, exited, in_state, resource_changed};
pub use sinew_derive::{Bundle, Component, Event, QueryData, Relation, Resource, SystemParam};
pub use snapshot::{EntitySnapshot, History, HoldsEntities, Snapshot};
#[cfg(feature = "serde")]
pub use store::Divergence;
pub use store::{Aspect, Diff, Difference, Edit};
pub use types::{ChildOf, DependsOn, Disabled, IsA, Module, Prefab, set_stable_name, stable_name};
pub use world::{EntityBuilder, World};

/// What most programs need: `use sinew::prelude::*`.
pub mod prelude {
    #[cfg(feature = "serde")]
    pub use crate::Format;
    pub use crate::{
        Added, Allow, Bundle, Changed, ChildOf, CommandBuffer, Commands, Component, Ctx, CtxMut, DependsOn,
        Disabled, Entities, Entity, Error, Event, EventReader, EventWriter, Has, History, Indexed,
        IndexedMut, IsA, Mut, Not, Or, Prefab, Query, Related, Relation, Relations, Removed, Res, ResMut,
        Resource, Schedule, Snapshot, Time, Up, With, Without, World, any, each, has_events, has_resource,
        par_each,
    };
}

/// What the derives expand to. No part of the public API.
#[doc(hidden)]
pub mod __derive {
    pub use crate::kind::Kind;
    pub use crate::raw::TypeIndex;
    pub use crate::raw::derived::*;
    pub use crate::raw::types::LocalComponent;
    pub use crate::raw::types::bundle::{Sink, Source, Visitor};
    pub use crate::raw::types::descriptor::{Descriptor, TypeCell};
    pub use crate::raw::types::generic::generic_info;
    pub use crate::raw::types::info::TypeInfo;
    pub use crate::raw::types::probe::{ImplProbe, Lacks, LacksEq, LacksRole, Serde, all_same, same};
    pub use crate::schedule::derived::*;
}
