//! The run conditions that depend on earlier turns: states, changed resources and intervals.
//!
//! A condition has no state of its own, which would escape a rewind. So each of these is a plain question about the
//! world, and a [`Memory`] that turns its answer and a note in the world into the real answer and the next note.

use super::Time;
use super::condition::IntoCondition;
use super::directory::NodeId;
use super::resource::Res;
use super::run::Runner;
use super::system::Built;
use crate::change::Notes;
use crate::raw::{Resource, TypeInfo};
use crate::world::World;

/// What a condition's note means.
#[derive(Clone, Copy)]
pub(super) enum Memory {
    /// 1 if the state has had the value ever since it was last asked.
    Entered,
    /// 1 if the state has had the value at any time since it was last asked.
    Exited,
    /// 1 if this resource has not been written since it was last asked.
    Changed(&'static TypeInfo),
    /// How often it has been asked since it last held.
    Runs(u32),
    /// The seconds that have passed since it was last due.
    Seconds(f32),
}

impl Memory {
    /// The answer and the next note, given the plain answer and the present note.
    pub fn answer(self, holds: bool, note: f64, world: &World) -> (bool, f64) {
        match self {
            Memory::Entered | Memory::Changed(_) => (holds && note == 0.0, holds.into()),
            Memory::Exited => (!holds && note != 0.0, holds.into()),
            Memory::Runs(runs) if note + 1.0 < runs.into() => (false, note + 1.0),
            Memory::Runs(_) => (true, 0.0),
            Memory::Seconds(seconds) => {
                let period = f64::from(seconds);
                let passed = note + world.resource().map_or(0.0, Time::usable_dt);
                // Both lengths were rounded to `f32`, so that ten runs of 0.01 would otherwise fall short of 0.1.
                let periods = (passed / period * (1.0 + 2.0 * f64::from(f32::EPSILON))).floor();
                (periods >= 1.0, (passed - periods * period).max(0.0))
            }
        }
    }

    /// The note after the state has been seen to have the value or not, between two turns. `None` if it stays.
    pub fn glimpse(self, holds: bool) -> Option<f64> {
        matches!((self, holds), (Memory::Entered, false) | (Memory::Exited, true)).then_some(holds.into())
    }

    pub fn is_of_state(self) -> bool {
        matches!(self, Memory::Entered | Memory::Exited)
    }

    pub fn resource(self) -> Option<&'static TypeInfo> {
        if let Memory::Changed(resource) = self { Some(resource) } else { None }
    }

    fn over(self, mut question: Built) -> Built {
        question.access.readings.push(Notes::reading());
        Built { memory: Some(self), ..question }
    }
}

fn is_state<R: Resource + PartialEq>(name: &'static str, value: R) -> Built {
    Built::function::<Option<Res<'static, R>>>(name, move |state| {
        Ok(state.is_some_and(|state| *state == value))
    })
}

/// A run condition that holds while the resource equals `value`, and not while it is missing.
///
/// ```
/// use sinew::prelude::*;
/// use sinew::{entered, in_state};
///
/// #[derive(Resource, PartialEq)]
/// enum Mode {
///     Menu,
///     Playing,
/// }
///
/// fn spawn_wave(mut commands: Commands) {
///     commands.spawn(());
/// }
///
/// let mut schedule = Schedule::new();
/// schedule.add(|mut mode: ResMut<Mode>| *mode = Mode::Playing).run_if(in_state(Mode::Menu));
/// schedule.add(spawn_wave).run_if(entered(Mode::Playing));
///
/// let mut world = World::new();
/// world.insert_resource(Mode::Menu);
/// schedule.run(&mut world)?;
/// schedule.run(&mut world)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn in_state<R: Resource + PartialEq>(value: R) -> impl IntoCondition<()> {
    is_state("in_state", value)
}

/// A run condition that holds if the resource equals `value`, and has been anything else or missing since the
/// condition was last asked. Starting with that value counts as entering it, and writing it again does not.
///
/// The schedule looks at the state as a run starts and after whatever may have written it, also while this
/// condition is not asked. It is a reader: it rewinds, is saved, and its system needs a name.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn entered<R: Resource + PartialEq>(value: R) -> impl IntoCondition<()> {
    Memory::Entered.over(is_state("entered", value))
}

/// A run condition that holds if the resource is missing or does not equal `value`, and has equalled it since the
/// condition was last asked. It is a reader, as [`entered`] is.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn exited<R: Resource + PartialEq>(value: R) -> impl IntoCondition<()> {
    Memory::Exited.over(is_state("exited", value))
}

/// A run condition that holds if the world has the resource, and it has been inserted or written since the
/// condition was last asked. To a first run it has.
///
/// A [`ResMut`](crate::ResMut) writes only when it is dereferenced mutably. [`World::resource_mut`] and the other
/// calls that give a plain `&mut` always do. It is a reader: it rewinds, is saved, and its system needs a name.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub fn resource_changed<R: Resource>() -> impl IntoCondition<()> {
    let is_there = Built::function::<Option<Res<'static, R>>>("resource_changed", |held| Ok(held.is_some()));
    Memory::Changed(R::info()).over(is_there)
}

/// A run condition that holds each `runs`th time that it is asked, which in a fixed-step phase is once a step.
/// It is a reader: its count rewinds and is saved, and its system needs a name.
///
/// # Panics
/// If `runs` is 0.
#[must_use = "a condition does nothing until it is given to `run_if`"]
#[track_caller]
pub fn every_runs(runs: u32) -> impl IntoCondition<()> {
    assert!(runs > 0, "`every_runs` needs at least 1 run");
    Memory::Runs(runs).over(Built::function::<()>("every_runs", |()| Ok(true)))
}

/// A run condition that adds up [`Time::dt`] whenever it is asked, and holds each time that makes another `seconds`.
/// It is a reader, as [`every_runs`] is.
///
/// What is left over counts towards the next time, so it does not drift. It holds once in a run that spans several
/// periods: to catch up on each, use a [fixed step](crate::PhaseConfig::fixed_step).
///
/// # Panics
/// Unless `seconds` is positive and finite.
#[must_use = "a condition does nothing until it is given to `run_if`"]
#[track_caller]
pub fn every_seconds(seconds: f32) -> impl IntoCondition<()> {
    assert!(seconds > 0.0 && seconds.is_finite(), "`every_seconds` needs a positive time, not {seconds}");
    Memory::Seconds(seconds).over(Built::function::<Res<'static, Time>>("every_seconds", |_| Ok(true)))
}

impl Runner<'_, '_> {
    /// Shows each `entered` and `exited` its state. Otherwise one that is asked only in some states, such as inside a
    /// phase with `in_state`, would never see the others. Looking twice changes nothing.
    #[inline]
    pub fn look_at_states(&mut self) {
        for &node in self.state_readers {
            let header = match node {
                NodeId::System(at) => &mut self.systems[at].header,
                NodeId::Phase(at) => &mut self.phases[at].header,
            };
            header.conditions.iter_mut().for_each(|condition| condition.look_at_state(self.world));
        }
    }

    /// To be called after each system's turn.
    #[inline]
    pub fn look_at_states_after(&mut self, system: usize) {
        if self.systems[system].writes_state {
            self.look_at_states();
        }
    }
}
