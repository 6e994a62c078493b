//! Run conditions.
//!
//! A condition is a small system that only reads. One that reads changes or events is a reader of its own, so asking
//! it takes nothing from the system that it guards.

use super::context::Lent;
use super::memory::Memory;
use super::node::Unit;
use super::resource::Res;
use super::system::{Built, OfParams, Outcome, SystemFn};
use crate::change::{EventReader, Note, Reading};
use crate::query::{Query, QueryFilter};
use crate::raw::{Event, Interest, Resource};
use crate::world::World;
use std::any::type_name;

/// What `run_if` and `run_unless` take: a function of [`SystemParam`](trait@crate::SystemParam)s that only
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
    memory: Option<Memory>,
    /// What its note was before it was last asked.
    noted: f64,
}

impl RunCondition {
    #[track_caller]
    pub fn new(built: Built, wanted: bool) -> RunCondition {
        let name = built.rust_name;
        assert!(
            !built.access.writes_anything(),
            "the run condition {name} writes; a condition may only read"
        );
        RunCondition { memory: built.memory, noted: 0.0, unit: Unit::new(built), wanted, cursors: Vec::new() }
    }

    fn note(&mut self, world: &mut World) -> Note {
        Note { reader: self.unit.reader(world), until_written: self.memory.and_then(Memory::resource) }
    }

    pub fn reads_state(&self) -> bool {
        self.memory.is_some_and(Memory::is_of_state)
    }

    /// If it is `entered` or `exited`, lets it see the state without being asked.
    pub fn look_at_state(&mut self, world: &mut World) {
        if let Some(memory) = self.memory.filter(|memory| memory.is_of_state())
            && let Ok(holds) = self.unit.run_alone(world, &mut Lent::default())
            && let Some(number) = memory.glimpse(holds)
        {
            self.note(world).set(world, number);
        }
    }

    fn is_met(&mut self, world: &mut World, lent: &mut Lent<'_>) -> Outcome {
        let reader = self.unit.reader(world);
        self.cursors.clear();
        let readings = self.unit.access.readings.iter();
        self.cursors.extend(readings.map(|&reading| world.enrol(reader, reading).map_or(0, |seen| *seen)));
        let holds = self.unit.run_alone(world, lent)?;
        let Some(memory) = self.memory else { return Ok(holds == self.wanted) };
        let note = self.note(world);
        self.noted = note.get(&world.changes);
        let (holds, next) = memory.answer(holds, self.noted, world);
        note.set(world, next);
        Ok(holds == self.wanted)
    }

    /// Counts what it has just been shown as unseen.
    fn put_back(&mut self, world: &mut World) {
        // One that `run_unless` was given has met nothing that could wait, and its count must go on.
        if self.memory.is_some() && self.wanted {
            self.note(world).set(world, self.noted);
        }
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
        if let Some(Memory::Changed(_)) = self.memory {
            let is_there = matches!(self.unit.run_alone(world, &mut Lent::default()), Ok(true));
            self.note(world).set(world, is_there.into());
        }
        let reader = self.unit.reader(world);
        for (info, change) in self.unit.access.tracked() {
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
