//! Observers: callbacks that run as the world changes.
//!
//! Some code must see every add or removal at once, with the value at hand. Offering each change to callbacks would
//! slow all changes, so only the types that someone observes leave the plain path.

mod announce;
mod operation;
mod registered;
pub(crate) mod untyped;

pub(crate) use operation::keep_error;
pub(crate) use registered::Observers;
pub use registered::{Moment, ObserverId};

use crate::command::Commands;
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{StaticFilter, filter_of};
use crate::raw::{Component, Event, Relation, ValueRef, unique_number};
use crate::world::World;
use registered::{Notice, Observer, Trigger};
use std::mem;

fn typed<T: 'static>(value: Option<ValueRef<'_>>) -> &T {
    value.and_then(ValueRef::downcast).expect("the trigger's value")
}

/// Observers run in the order registered: right after an add or overwrite, and right before a removal.
/// They read the world and queue commands, which apply when the outermost operation ends. They do not
/// run on `restore`, `load` or `clear`, all of which they outlive. For a prefab, only `on_event` runs, and
/// `on_enter` and `on_exit` with a filter that names [`Prefab`](crate::Prefab), such as `Allow<Prefab>`.
///
/// An observer of a `local` component, or of a filter that names one, obeys the rules of a
/// [local schedule](crate::Schedule::local): any command that could change the game is skipped and reported.
///
/// A change to an observed type takes a slower, untyped path, and a step for each observer in the world.
/// Other types are not slowed.
impl World {
    /// Runs after an entity gains the component, also by being spawned or instantiated.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Poisoned;
    /// #[derive(Component)]
    /// struct Slow;
    ///
    /// let mut world = World::new();
    /// world.on_add(|entity, _: &Poisoned, _, commands| commands.insert(entity, Slow));
    /// let hero = world.spawn(Poisoned);
    /// assert!(world.has::<Slow>(hero));
    /// ```
    pub fn on_add<T: Component>(
        &mut self,
        observer: impl Fn(Entity, &T, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(Moment::Add, T::info()), move |seen, world, commands| {
            observer(seen.entity, typed(seen.value), world, commands);
        })
    }

    /// Runs after `insert` replaces the component, with the old value and then the new one. Writes
    /// through `&mut T` are not seen: make the component `immutable` to rule those out.
    pub fn on_overwrite<T: Component>(
        &mut self,
        observer: impl Fn(Entity, &T, &T, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(Moment::Overwrite, T::info()), move |seen, world, commands| {
            observer(seen.entity, typed(seen.old_value), typed(seen.value), world, commands);
        })
    }

    /// Runs before an entity loses the component, also by being despawned.
    pub fn on_remove<T: Component>(
        &mut self,
        observer: impl Fn(Entity, &T, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(Moment::Remove, T::info()), move |seen, world, commands| {
            observer(seen.entity, typed(seen.value), world, commands);
        })
    }

    /// Runs before an entity is despawned. In a tree, children come first, and all can still be read.
    pub fn on_despawn(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Despawn, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs after an entity starts to match the filter, as a query would see it.
    pub fn on_enter<F: StaticFilter>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let trigger = Trigger::Enter(filter_of::<F>());
        self.observe(trigger, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs before an entity stops matching the filter, also by being disabled or despawned.
    pub fn on_exit<F: StaticFilter>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let trigger = Trigger::Exit(filter_of::<F>());
        self.observe(trigger, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs after a link is made, with its source, target and value.
    pub fn on_relate<R: Relation>(
        &mut self,
        observer: impl Fn(Entity, Entity, &R, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_link(Moment::Add, observer)
    }

    /// Runs before a link is broken: by `unrelate`, by being replaced, or by either end's despawn.
    pub fn on_unrelate<R: Relation>(
        &mut self,
        observer: impl Fn(Entity, Entity, &R, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_link(Moment::Remove, observer)
    }

    /// Runs when [`trigger`](Self::trigger) aims this event at an entity.
    pub fn on_event<E: Event>(
        &mut self,
        observer: impl Fn(Entity, &E, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Event(E::info()), move |seen, world, commands| {
            let event = seen.event.and_then(|event| event.downcast_ref()).expect("the trigger's event");
            observer(seen.entity, event, world, commands);
        })
    }

    /// Runs the observers of this event for a living entity, at once. The event is not stored.
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) -> Result<(), Error> {
        self.living(entity)?;
        self.operation(|world| {
            world.announce_event(entity, E::info(), &event);
            Ok(())
        })
    }

    /// Removes an observer, and says whether this world had it.
    pub fn remove_observer(&mut self, id: ObserverId) -> bool {
        let Some(at) = self.observers.list.iter().position(|observer| observer.id == id) else {
            return false;
        };
        let _removed = self.observers.list.remove(at);
        self.storage.forget_edges();
        true
    }

    fn observe_link<R: Relation>(
        &mut self,
        moment: Moment,
        observer: impl Fn(Entity, Entity, &R, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(moment, R::info()), move |seen, world, commands| {
            let target = seen.target.expect("the link's target");
            observer(seen.entity, target, typed(seen.value), world, commands);
        })
    }

    fn observe(
        &mut self,
        trigger: Trigger,
        callback: impl Fn(Notice<'_>, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.storage.check_copy();
        let id = ObserverId(unique_number());
        self.observers.list.push(Observer {
            id,
            is_local: trigger.is_local(),
            trigger,
            callback: Box::new(callback),
        });
        self.storage.forget_edges();
        id
    }

    /// Runs a change that observers may see.
    #[inline]
    pub(crate) fn operation<R>(
        &mut self,
        change: impl FnOnce(&mut World) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (result, settled) = operation::run_and_settle(self, change);
        result.and_then(|value| settled.map(|()| value))
    }

    /// Like `operation`, for a caller that has no way to return an error.
    #[inline]
    pub(crate) fn quiet_operation<R>(&mut self, change: impl FnOnce(&mut World) -> R) -> R {
        let (result, settled) = operation::run_and_settle(self, change);
        if let Err(error) = settled {
            operation::keep_error(self, error);
        }
        result
    }

    /// The errors that had no caller to go to: commands of observers that were skipped, and endless
    /// chains set off by `spawn` or `remove`. A schedule moves them into its `Report`. The world keeps
    /// the first 1,024.
    pub fn take_errors(&mut self) -> Vec<Error> {
        mem::take(&mut self.observers.stray_errors)
    }
}
