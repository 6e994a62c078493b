//! Telling a debugger who has the world.
//!
//! A frame is one call, so from outside nobody can tell which of its systems changed a value. A [`Probe`] is called as
//! the world passes from one writer to the next, and can look at it, time it or snapshot it there.

use super::World;
use std::panic::Location;

/// Who is about to have the world. They nest: a schedule holds its systems and their commands, and any of those may
/// hold observers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Actor<'a> {
    /// A run or a step of the schedule with this name. By itself it only moves time on.
    Schedule(&'a str),
    /// The turn of the system with this path, even if it is then skipped.
    System(&'a str),
    /// The commands that the system with this path has queued.
    Commands(&'a str),
    /// The commands that one call of an observer has queued.
    #[non_exhaustive]
    Observer {
        /// The stable name of what it observes, or words such as `a despawn`.
        subject: &'a str,
        /// Where it was added.
        place: &'static Location<'static>,
    },
}

/// Follows who has a world, for a debugger or a profiler. See [`World::set_probe`].
///
/// It gets `&mut World` so that it can take snapshots. Any other change is the game's, as if a system had made it.
pub trait Probe: Send + Sync + 'static {
    /// The actor is about to have the world.
    fn enter(&mut self, world: &mut World, actor: Actor<'_>);

    /// The latest actor to enter is done. One that panics does not leave.
    fn leave(&mut self, world: &mut World);
}

#[inline]
pub(crate) fn enter(world: &mut World, actor: Actor<'_>) {
    if world.probe.is_some() {
        call(world, Some(actor));
    }
}

#[inline]
pub(crate) fn leave(world: &mut World) {
    if world.probe.is_some() {
        call(world, None);
    }
}

#[cold]
fn call(world: &mut World, entering: Option<Actor<'_>>) {
    let Some(mut probe) = world.probe.take() else { return };
    match entering {
        Some(actor) => probe.enter(world, actor),
        None => probe.leave(world),
    }
    world.probe.get_or_insert(probe);
}
