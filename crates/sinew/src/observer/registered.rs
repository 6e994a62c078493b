//! The registered observers, and the commands that they have queued.
//!
//! Callbacks take values of many types, and must run in one order. So each is kept in one list with its types
//! erased, beside the [`Trigger`] that says when it runs.

use super::index::{Index, Occasion};
use super::watch::{Watch, Watched};
use crate::command::{CommandBuffer, Commands};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{Expr, Term};
use crate::raw::{EntityIndex, Structure, TypeInfo, ValueRef};
use crate::relation::Caller;
use crate::world::World;
use crate::world::probe::{self, Actor};
use std::any::Any;
use std::cell::Cell;
use std::panic::Location;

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
    Rows(Watch),
}

/// What happened. Each trigger fills in the fields that its callback takes.
#[derive(Clone, Copy)]
pub(super) struct Notice<'a> {
    pub entity: Entity,
    /// A link's target, or the entity at which an event was first aimed.
    pub target: Option<Entity>,
    pub value: Option<ValueRef<'a>>,
    pub old_value: Option<ValueRef<'a>>,
    /// With the flag that stops it from bubbling further.
    pub event: Option<(&'a dyn Any, &'a Cell<bool>)>,
    pub row: &'a [Entity],
}

pub(super) type Callback = Box<dyn Fn(&Notice<'_>, &World, &mut Commands<'_>) + Send + Sync>;

pub(super) struct Observer {
    pub id: ObserverId,
    pub trigger: Trigger,
    pub callback: Callback,
    /// Where it was added.
    pub place: &'static Location<'static>,
    /// Whether its trigger names a local component.
    pub is_local: bool,
}

#[derive(Default)]
pub(crate) struct Observers {
    /// In the order registered.
    pub(super) list: Vec<Observer>,
    pub(super) index: Index,
    /// How often the list has changed.
    pub edition: u64,
    /// For each observer of a join, its position and its rows.
    pub(super) watched: Vec<(u32, Watched)>,
    /// Whether the world has been replaced since those were found.
    pub(super) are_rows_stale: bool,
    /// Whether a change may have made some of them wrong.
    pub(super) are_rows_in_doubt: bool,
    /// What observers have queued, and what local ones have. They are applied in that order when the outermost
    /// operation ends. Each is lent to whoever uses it, since that one also has the world.
    pub(super) queues: [Option<Box<CommandBuffer>>; 2],
    /// False only if both are empty.
    pub(super) has_queued: bool,
    /// Whether an operation that will apply `queues` is making its change.
    pub(super) changing: bool,
    /// The operation that is applying `queues`.
    pub(super) settling: Caller,
    /// What the latest observer to queue a command ran for, to name in an error.
    pub(super) last_subject: &'static str,
    /// The errors that had no caller to go to.
    pub stray_errors: Vec<Error>,
}

impl Observer {
    /// Calls it, and has the world's probe told when the commands that it queues begin and end.
    #[cold]
    pub fn call_probed(&self, notice: &Notice<'_>, world: &World, queue: &mut CommandBuffer) {
        let mut own = CommandBuffer::new();
        (self.callback)(notice, world, &mut Commands::new(&mut own));
        if !own.is_empty() {
            let actor = Actor::Observer { subject: self.trigger.subject(), place: self.place };
            queue.mark(move |world| probe::enter(world, actor));
            queue.append(&mut own);
            queue.mark(probe::leave);
        }
    }
}

impl Trigger {
    pub fn subject(&self) -> &'static str {
        match self {
            Trigger::Value(_, info) | Trigger::Event(info) => info.name,
            Trigger::Despawn => "a despawn",
            Trigger::Enter(_) | Trigger::Exit(_) => "a filter",
            Trigger::Rows(_) => "a join",
        }
    }

    /// The types that can set it off, each once.
    pub fn types(&self) -> Vec<&'static TypeInfo> {
        match self {
            Trigger::Value(_, info) | Trigger::Event(info) => vec![info],
            Trigger::Enter(filter) | Trigger::Exit(filter) => filter.collect(Term::named_type),
            Trigger::Rows(watch) => {
                Expr::All(watch.question.types().map(Expr::has).collect()).collect(Term::named_type)
            }
            Trigger::Despawn => Vec::new(),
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
        !self.index.at_any_birth.is_empty()
    }

    #[inline]
    pub fn see_overwrite_of(&self, types: &[&'static TypeInfo]) -> bool {
        self.index.hears(Occasion::AfterOverwrite, types)
    }

    /// Whether despawning an entity that has no links could set one off.
    #[inline(never)]
    pub fn see_death_of(&self, structure: &Structure, entity: EntityIndex) -> bool {
        !self.index.at_any_death.is_empty() || structure.types_of(entity).any(|info| self.concern(info))
    }

    /// To be called when entities come or go without a word to the observers.
    pub fn forget_rows(&mut self) {
        self.are_rows_stale = !self.watched.is_empty();
    }

    /// Whether an operation that will apply `queues` is under way.
    #[inline]
    pub(super) fn is_busy(&self) -> bool {
        self.changing || self.settling.is_under_way()
    }

    /// Whether adding, overwriting or removing this component, or linking by this relation, can set one off.
    #[inline]
    pub fn concern(&self, info: &TypeInfo) -> bool {
        self.index.names(info)
    }

    #[inline]
    pub(super) fn lend_queue(&mut self, is_local: bool) -> Box<CommandBuffer> {
        self.queues[usize::from(is_local)].take().unwrap_or_default()
    }

    #[inline]
    pub(super) fn queued(&self, is_local: bool) -> usize {
        self.queues[usize::from(is_local)].as_ref().map_or(0, |queue| queue.len())
    }

    pub(super) fn add(&mut self, observer: Observer) {
        self.index.add(self.list.len(), &observer);
        self.list.push(observer);
        self.edition += 1;
    }

    pub(super) fn remove(&mut self, position: usize) -> Observer {
        let removed = self.list.remove(position);
        self.edition += 1;
        self.index = Index::default();
        self.list.iter().enumerate().for_each(|(position, observer)| self.index.add(position, observer));
        self.watched.retain(|(own, _)| *own as usize != position);
        self.watched.iter_mut().for_each(|(own, _)| *own -= u32::from(*own as usize > position));
        removed
    }
}
