//! The registered observers, and the commands that they have queued.
//!
//! Callbacks take values of many types, and must run in one order. So each is kept in one list with its types
//! erased, beside the [`Trigger`] that says when it runs.

use crate::command::{CommandBuffer, Commands};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{Expr, Term};
use crate::raw::{TypeInfo, ValueRef};
use crate::relation::Caller;
use crate::world::World;
use std::any::Any;

/// Names an observer, for `World::remove_observer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(pub(super) u64);

/// What happens to a component, or to a link of a relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moment {
    /// Right after an entity gains the component, or a link is made.
    Add,
    /// Right after an insert replaces the component.
    Overwrite,
    /// Right before an entity loses the component, or a link is broken.
    Remove,
}

pub(super) enum Trigger {
    Value(Moment, &'static TypeInfo),
    Despawn,
    Enter(Expr),
    Exit(Expr),
    Event(&'static TypeInfo),
}

/// What happened. Each trigger fills in the fields that its callback takes.
#[derive(Clone, Copy)]
pub(super) struct Notice<'a> {
    pub entity: Entity,
    pub target: Option<Entity>,
    pub value: Option<ValueRef<'a>>,
    pub old_value: Option<ValueRef<'a>>,
    pub event: Option<&'a dyn Any>,
}

pub(super) type Callback = Box<dyn Fn(Notice<'_>, &World, &mut Commands<'_>) + Send + Sync>;

pub(super) struct Observer {
    pub id: ObserverId,
    pub trigger: Trigger,
    pub callback: Callback,
    /// Whether its trigger names a local component.
    pub is_local: bool,
}

#[derive(Default)]
pub(crate) struct Observers {
    /// In the order registered.
    pub(super) list: Vec<Observer>,
    /// Applied when the outermost operation ends.
    pub(super) queued: CommandBuffer,
    /// What local observers have queued. It is applied after `queued`, and cannot add to that.
    pub(super) queued_locally: CommandBuffer,
    /// Whether an operation that will apply `queued` is making its change.
    pub(super) changing: bool,
    /// The operation that is applying `queued`.
    pub(super) settling: Caller,
    /// What the latest observer ran for, to name in an error.
    pub(super) last_subject: &'static str,
    /// The errors that had no caller to go to.
    pub stray_errors: Vec<Error>,
}

impl Trigger {
    pub fn subject(&self) -> &'static str {
        match self {
            Trigger::Value(_, info) | Trigger::Event(info) => info.name,
            Trigger::Despawn => "a despawn",
            Trigger::Enter(_) | Trigger::Exit(_) => "a filter",
        }
    }

    pub fn is_local(&self) -> bool {
        match self {
            Trigger::Value(_, info) => info.options.local,
            Trigger::Enter(filter) | Trigger::Exit(filter) => filter.local_term().is_some(),
            Trigger::Despawn | Trigger::Event(_) => false,
        }
    }

    /// Whether adding, overwriting or removing this component, or linking by this relation, can set it off.
    pub fn concerns(&self, info: &TypeInfo) -> bool {
        match self {
            Trigger::Value(_, own) => *own == info,
            Trigger::Enter(filter) | Trigger::Exit(filter) => {
                filter.mentions(|term| matches!(term, Term::Has(own) | Term::Link(own, _) if *own == info))
            }
            Trigger::Despawn | Trigger::Event(_) => false,
        }
    }
}

impl Observers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether a filter such as `Without<T>` is observed, which entities enter with none of its types.
    pub fn see_any_birth(&self) -> bool {
        self.list
            .iter()
            .any(|observer| matches!(&observer.trigger, Trigger::Enter(filter) if filter.holds(|_| false)))
    }

    /// Whether an operation that will apply `queued` is under way.
    #[inline]
    pub(super) fn is_busy(&self) -> bool {
        self.changing || self.settling.is_under_way()
    }

    #[inline]
    pub fn concern(&self, info: &TypeInfo) -> bool {
        self.list.iter().any(|observer| observer.trigger.concerns(info))
    }
}
