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
//! | loop over them | [`Query`], [`QueryData`], [`QueryFilter`] |
//! | run systems | [`Schedule`], [`SystemParam`], [`Commands`] |
//! | rewind | [`World::snapshot`], [`History`], [`Snapshot::diff`] |
//! | debug | [`reflect`], [`Query::why_not`], [`Schedule::describe`], [`Schedule::step`] |

#![cfg_attr(not(feature = "serde"), allow(dead_code, reason = "the stores have parts that only saves use"))]

// The derives name the crate by its path, also from inside it.
extern crate self as sinew;

// Each group imports only from itself and the groups above it.
#[cfg(feature = "serde")]
mod codec;
mod component;
mod cpu;
mod entity;
mod error;
mod report;
mod sort;

mod storage;

mod world;

mod command;
mod event;
mod index;
mod lifecycle;
mod name;
mod observer;
mod query;
mod reader;
mod relation;

mod prefab;
mod schedule;
mod snapshot;

pub mod reflect;

#[cfg(feature = "serde")]
pub mod save;

pub use command::{CommandBuffer, Commands, EntityCommands, Pending, Target};
pub use component::bundle::Bundle;
pub use component::{Component, Event, Hierarchy, Mutable, Relation, Resource};
pub use cpu::InstructionSet;
pub use entity::{Entity, ParseEntityError};
pub use error::Error;
pub use event::{EventReader, EventWriter, Removed};
pub use index::{Found, Indexed, IndexedMut};
pub use lifecycle::stable_name;
pub use query::{
    Added, Allow, Changed, ChunkData, EntityChunk, Has, Iter, IterMut, Mut, Not, Or, Query, QueryData,
    QueryFilter, ReadOnly, Related, StaticFilter, Up, With, Without,
};
pub use reader::Reader;
pub use relation::Relations;
pub use report::{Failure, Report};
#[cfg(feature = "serde")]
pub use save::Format;
pub use schedule::{
    Ctx, CtxMut, Each, Entities, Executor, IntoCondition, IntoSystem, Lend, PhaseConfig, Res, ResMut,
    Schedule, SystemConfig, SystemOutput, SystemParam, Time, any, each, has_events, has_resource, par_each,
};
pub use sinew_derive::{Bundle, Component, Event, Relation, Resource};
pub use snapshot::{Aspect, Diff, Difference, Edit, EntitySnapshot, History, HoldsEntities, Snapshot};
pub use storage::builtin::{ChildOf, DependsOn, Disabled, IsA, Module, Prefab};
pub use storage::observers::ObserverId;
pub use world::World;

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
    pub use crate::component::bundle::{Sink, Source, Visitor};
    pub use crate::component::descriptor::{Descriptor, TypeCell, generic_info};
    pub use crate::component::info::{Kind, TypeInfo};
    pub use crate::component::probe::{Lacks, LacksEq, Probe, Serde, all_same, same};
}
