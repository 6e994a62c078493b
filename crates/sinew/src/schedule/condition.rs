//! Run conditions.

use super::access::Reading;
use super::context::Lent;
use super::node::Unit;
use super::system::{Built, OfParams, Outcome, SystemFn};
use super::views::Res;
use crate::component::{Event, Resource};
use crate::event::EventReader;
use crate::query::{Query, QueryFilter};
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
        let me = self.unit.identity(world);
        self.cursors.clear();
        for reading in &self.unit.access.readings {
            self.cursors.push(reading.cursor(world, me.0).copied().unwrap_or(0));
        }
        Ok(self.unit.runnable.run_alone(world, lent, me)? == self.wanted)
    }

    /// Counts what it has just been shown as unseen.
    fn put_back(&mut self, world: &mut World) {
        let me = self.unit.identity(world);
        for at in 0..self.cursors.len() {
            let reading = self.unit.access.readings[at];
            if let Reading::Changes(info, change) = reading {
                world.unshow_changes(info, me.0, change);
            } else if let Some(cursor) = reading.cursor(world, me.0) {
                *cursor = self.cursors[at];
            }
        }
    }

    /// Counts the changes since it last looked as seen.
    #[inline(never)]
    pub fn pass_over_changes(&mut self, world: &mut World) {
        let me = self.unit.identity(world);
        for reading in &self.unit.access.readings {
            if let Reading::Changes(info, change) = *reading {
                world.show_changes(info, me.0, change);
            }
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
