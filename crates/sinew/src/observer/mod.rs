//! Observers: callbacks that run as the world changes.
//!
//! Some code must see every add or removal at once, with the value at hand. Offering each change to callbacks would
//! slow all changes, so only the types that someone observes leave the plain path.

mod announce;
mod index;
mod operation;
mod registered;
mod rows;
pub(crate) mod untyped;
mod watch;

pub(crate) use operation::keep_error;
pub(crate) use registered::Observers;
pub use registered::{Moment, ObserverId};

use crate::command::Commands;
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{Join, StaticFilter, filter_of};
use crate::raw::{Component, Event, Relation, ValueRef, unique_number};
use crate::relation::{End, Reach};
use crate::world::World;
use registered::{Notice, Observer, Trigger};
use std::mem;
use std::ops::ControlFlow;
use std::panic::Location;
use watch::{Watch, Watched};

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
/// A change costs a step for each observer of its types. Other types are not slowed.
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
    #[track_caller]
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
    #[track_caller]
    pub fn on_overwrite<T: Component>(
        &mut self,
        observer: impl Fn(Entity, &T, &T, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(Moment::Overwrite, T::info()), move |seen, world, commands| {
            observer(seen.entity, typed(seen.old_value), typed(seen.value), world, commands);
        })
    }

    /// Runs before an entity loses the component, also by being despawned.
    #[track_caller]
    pub fn on_remove<T: Component>(
        &mut self,
        observer: impl Fn(Entity, &T, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Value(Moment::Remove, T::info()), move |seen, world, commands| {
            observer(seen.entity, typed(seen.value), world, commands);
        })
    }

    /// Runs before an entity is despawned. In a tree, children come first, and all can still be read.
    #[track_caller]
    pub fn on_despawn(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Despawn, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs after an entity starts to match the filter, as a query would see it.
    #[track_caller]
    pub fn on_enter<F: StaticFilter>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let trigger = Trigger::Enter(filter_of::<F>());
        self.observe(trigger, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs before an entity stops matching the filter, also by being disabled or despawned.
    #[track_caller]
    pub fn on_exit<F: StaticFilter>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let trigger = Trigger::Exit(filter_of::<F>());
        self.observe(trigger, move |seen, world, commands| observer(seen.entity, world, commands))
    }

    /// Runs after a link is made, with its source, target and value.
    #[track_caller]
    pub fn on_relate<R: Relation>(
        &mut self,
        observer: impl Fn(Entity, Entity, &R, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_link(Moment::Add, observer)
    }

    /// Runs before a link is broken: by `unrelate`, by being replaced, or by either end's despawn.
    #[track_caller]
    pub fn on_unrelate<R: Relation>(
        &mut self,
        observer: impl Fn(Entity, Entity, &R, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_link(Moment::Remove, observer)
    }

    /// Runs when [`trigger`](Self::trigger) aims this event at an entity.
    #[track_caller]
    pub fn on_event<E: Event>(
        &mut self,
        observer: impl Fn(Entity, &E, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.on_bubble(move |entity, _, event, world, commands| {
            observer(entity, event, world, commands);
            ControlFlow::Continue(())
        })
    }

    /// Like [`on_event`](Self::on_event), with the entity that the event has reached and then the one that it was
    /// aimed at. After `Break`, the other observers still hear it there, and it goes no further.
    #[track_caller]
    pub fn on_bubble<E: Event>(
        &mut self,
        observer: impl Fn(Entity, Entity, &E, &World, &mut Commands<'_>) -> ControlFlow<()>
        + Send
        + Sync
        + 'static,
    ) -> ObserverId {
        self.observe(Trigger::Event(E::info()), move |seen, world, commands| {
            let ((event, is_stopped), origin) = seen.event.zip(seen.target).expect("the trigger's event");
            let event = event.downcast_ref().expect("an event of this type");
            if observer(seen.entity, origin, event, world, commands).is_break() {
                is_stopped.set(true);
            }
        })
    }

    /// Runs the observers of this event for a living entity, at once. The event is not stored.
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) -> Result<(), Error> {
        self.living(entity)?;
        self.sure_operation(|world| _ = world.announce_event([entity; 2], E::info(), &event))
    }

    /// Like [`trigger`](Self::trigger), and then for the entity's target along `R`, that one's target and so on, until
    /// an [`on_bubble`](Self::on_bubble) observer stops it. Where links fork or form a cycle, each entity hears it
    /// once, the nearest first. The observers' commands apply at the end.
    pub fn trigger_up<R: Relation>(&mut self, entity: Entity, event: impl Event) -> Result<(), Error> {
        fn kind_of<E: Event>(_: &E) -> &'static crate::raw::TypeInfo {
            E::info()
        }
        let start = self.living(entity)?;
        let is_chain = R::info().options.exclusive && R::info().options.acyclic;
        self.operation(|world| {
            let (mut reach, mut next) = (Reach::default(), Some(start));
            if !is_chain {
                reach.start_at(start);
            }
            while let Some(reached) = next
                && !world.announce_event(
                    [world.storage.slots().entity(reached), entity],
                    kind_of(&event),
                    &event,
                )
            {
                let targets =
                    |source| world.links.around(R::type_index(), source, End::Source).map(|link| link.1);
                next = match is_chain {
                    true => targets(reached).next(),
                    false => std::iter::from_fn(|| reach.next(targets)).find(|&other| other != start),
                };
            }
            Ok(())
        })
    }

    /// Runs for each row that the [`Join`] gains, once the operation that made it is complete.
    ///
    /// The world keeps the join's rows. A change costs those that it could affect, and the first after a restore or a
    /// load costs the whole join.
    #[track_caller]
    pub fn on_match<const N: usize>(
        &mut self,
        join: &Join<N>,
        observer: impl Fn([Entity; N], &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_rows(join, true, observer)
    }

    /// Like [`on_match`](Self::on_match), for each row that it has lost. The row's entities may be dead by then.
    #[track_caller]
    pub fn on_unmatch<const N: usize>(
        &mut self,
        join: &Join<N>,
        observer: impl Fn([Entity; N], &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe_rows(join, false, observer)
    }

    /// Runs an observer once for each component, link, filter's match or join's row that it watches and that is there
    /// now, in the order of their handles. It costs a pass over the entities.
    ///
    /// Nothing is there for an observer of overwrites, despawns or events, or for one that this world does not have.
    pub fn run_observer(&mut self, id: ObserverId) -> Result<(), Error> {
        let Some(position) = self.observers.list.iter().position(|observer| observer.id == id) else {
            return Ok(());
        };
        self.operation(|world| {
            match world.observers.watched.iter().find(|(own, _)| *own as usize == position) {
                Some((_, watched)) => {
                    let all: Vec<_> = watched.all().cloned().collect();
                    rows::tell(world, position as u32, &all);
                }
                None => {
                    let all: Vec<_> = world.entities().collect();
                    all.into_iter().for_each(|entity| world.announce_existing(entity, position as u32));
                }
            }
            Ok(())
        })
    }

    /// Removes an observer, and says whether this world had it.
    pub fn remove_observer(&mut self, id: ObserverId) -> bool {
        let Some(at) = self.observers.list.iter().position(|observer| observer.id == id) else {
            return false;
        };
        let _removed = self.observers.remove(at);
        self.storage.forget_edges();
        true
    }

    #[track_caller]
    fn observe_rows<const N: usize>(
        &mut self,
        join: &Join<N>,
        tells_new: bool,
        observer: impl Fn([Entity; N], &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        const { assert!(N > 0, "a join that is observed needs a variable") };
        let watch = Watch { question: join.0.clone(), tells_new };
        let watched = (self.observers.list.len() as u32, Watched::new(&watch, self.directory()));
        let id = self.observe(Trigger::Rows(watch), move |seen, world, commands| {
            observer(seen.row.try_into().expect("a row of this join"), world, commands);
        });
        self.observers.watched.push(watched);
        id
    }

    #[track_caller]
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

    #[track_caller]
    fn observe(
        &mut self,
        trigger: Trigger,
        callback: impl Fn(&Notice<'_>, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.storage.check_copy();
        let id = ObserverId(unique_number());
        let is_local = trigger.types().iter().any(|info| info.options.local);
        self.observers.add(Observer {
            id,
            is_local,
            trigger,
            place: Location::caller(),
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
        match settled {
            Some(error) if result.is_ok() => Err(*error),
            _ => result,
        }
    }

    /// Like `operation`, for a change that cannot fail.
    #[inline]
    pub(crate) fn sure_operation(&mut self, change: impl FnOnce(&mut World)) -> Result<(), Error> {
        operation::run_and_settle(self, change).1.map_or(Ok(()), |error| Err(*error))
    }

    /// Like `operation`, for a caller that has no way to return an error.
    #[inline]
    pub(crate) fn quiet_operation<R>(&mut self, change: impl FnOnce(&mut World) -> R) -> R {
        let (result, settled) = operation::run_and_settle(self, change);
        if let Some(error) = settled {
            operation::keep_error(self, *error);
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
