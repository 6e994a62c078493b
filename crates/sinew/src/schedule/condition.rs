//! Run conditions.
//!
//! A condition is a small system that only reads. One that reads changes or events is a reader of its own, so asking
//! it takes nothing from the system that it guards.

use super::context::Lent;
use super::node::Unit;
use super::resource::Res;
use super::system::{Built, OfParams, Outcome, SystemFn};
use crate::change::{EventReader, Reading};
use crate::query::{Query, QueryFilter};
use crate::raw::{Event, Interest, Resource};
use crate::world::World;
use std::any::type_name;

/// What `run_if` and `run_unless` take: a function of [`SystemParam`](crate::SystemParam)s that only
/// reads, and returns `bool`. It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "use a function of system parameters that returns `bool`, or `any::<With<T>>()`"
)]
pub trait IntoCondition<Marker> {
    #[doc(hidden)]
    #[track_caller]
    fn build(self) -> Built;
}

#[diagnostic::do_not_recommend]
impl<Marker, Func: SystemFn<Marker, Out = bool>> IntoCondition<(OfParams, Marker)> for Func {
    fn build(self) -> Built {
        Built::function::<Func::Params>(type_name::<Func>(), move |params| Ok(self.call(params)))
    }
}

#[diagnostic::do_not_recommend]
impl IntoCondition<()> for Built {
    fn build(self) -> Built {
        self
    }
}

/// A run condition that holds while some entity matches the filter, which may use `Added` and `Changed`.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn any<F: QueryFilter>() -> impl IntoCondition<()> {
    Built::function::<Query<'static, (), F>>("any", |matching| Ok(!matching.is_empty()))
}

/// A run condition that holds while the world has the resource.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn has_resource<R: Resource>() -> impl IntoCondition<()> {
    Built::function::<Option<Res<'static, R>>>("has_resource", |resource| Ok(resource.is_some()))
}

/// A run condition that holds if such events have come since it last held. It keeps a place of its own,
/// so the system still reads them all.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn has_events<E: Event>() -> impl IntoCondition<()> {
    Built::function::<EventReader<'static, E>>("has_events", |mut events| {
        let has_any = !events.is_empty();
        events.clear();
        Ok(has_any)
    })
}

pub(super) struct RunCondition {
    pub unit: Unit,
    /// The answer that lets the system or phase run.
    wanted: bool,
    /// For each of its readings, where its cursor stood before it was last asked.
    cursors: Vec<usize>,
}

impl RunCondition {
    #[track_caller]
    pub fn new(built: Built, wanted: bool) -> RunCondition {
        let name = built.rust_name;
        assert!(
            !built.access.writes_anything(),
            "the run condition {name} writes; a condition may only read"
        );
        RunCondition { unit: Unit::new(built), wanted, cursors: Vec::new() }
    }

    fn is_met(&mut self, world: &mut World, lent: &mut Lent<'_>) -> Outcome {
        let reader = self.unit.reader(world);
        self.cursors.clear();
        let readings = self.unit.access.readings.iter();
        self.cursors.extend(readings.map(|&reading| world.enrol(reader, reading).map_or(0, |seen| *seen)));
        Ok(self.unit.run_alone(world, lent)? == self.wanted)
    }

    /// Counts what it has just been shown as unseen.
    fn put_back(&mut self, world: &mut World) {
        let reader = self.unit.reader(world);
        for (&reading, &before) in self.unit.access.readings.iter().zip(&self.cursors) {
            if let Reading::Changes(info, change) = reading {
                world.storage.unshow_changes(Interest { info, reader, change });
            } else if let Some(seen) = world.enrol(reader, reading) {
                *seen = before;
            }
        }
    }

    /// Counts the changes since it last looked as seen.
    #[inline(never)]
    pub fn pass_over_changes(&mut self, world: &mut World) {
        let reader = self.unit.reader(world);
        for (info, change) in self.unit.access.watched() {
            world.show_changes(Interest { info, reader, change });
        }
    }
}

/// Asks them in order, up to the first that is not met. What met the earlier ones then waits for another turn.
#[inline(never)]
pub(super) fn are_met(conditions: &mut [RunCondition], world: &mut World, lent: &mut Lent<'_>) -> Outcome {
    for at in 0..conditions.len() {
        let outcome = conditions[at].is_met(world, lent);
        if !matches!(outcome, Ok(true)) {
            for earlier in &mut conditions[..at] {
                earlier.put_back(world);
            }
            return outcome;
        }
    }
    Ok(true)
}
