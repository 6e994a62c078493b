//! A run taken one system at a time.
//!
//! A debugger wants to stop between systems, but an ordinary run keeps its position in nested loops. A stepped
//! run keeps it in a [`Pause`] instead, and moves that on through the same turns and flushes.

use super::context::{Lend, Lent};
use super::pace::Pace;
use super::plan::RunPlan;
use super::run::{Runner, drop_commands};
use super::time::RunMoment;
use super::{Schedule, lent};
use crate::error::Error;
use crate::report::Report;
use crate::world::World;
use crate::world::probe::{self, Actor};
use std::{iter, mem};

/// What one [`Schedule::step`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step {
    /// The path of the system whose turn it was; `None` if no system had a turn in the whole run.
    pub system: Option<String>,
    /// Whether it ran or failed, and was not skipped.
    pub ran: bool,
    /// Whether the run is over, so that the next step begins another.
    pub ends_run: bool,
    /// What failed in this step. A run's warnings come with its first step.
    pub report: Report,
}

/// The next turn of a run, as positions in its plan.
#[derive(Clone, Copy)]
struct NextTurn {
    stage: usize,
    segment: usize,
    turn: usize,
}

/// A run between two steps.
pub(super) struct Pause {
    next: NextTurn,
    pace: Pace,
    /// The time of a fixed step. The world has its own back meanwhile, so that a run can be abandoned or saved there.
    inner: Option<RunMoment>,
}

impl NextTurn {
    fn system(self, plan: &RunPlan) -> usize {
        plan.stages[self.stage].segments[self.segment].systems[self.turn]
    }
}

impl Runner<'_, '_> {
    /// Goes on to the next pass over a stage in which a system has a turn.
    fn seek(&mut self, plan: &RunPlan) -> Option<NextTurn> {
        let mut passes = iter::from_fn(|| self.next_pass(&plan.stages));
        let stage = passes.find(|&stage| !plan.stages[stage].segments.is_empty())?;
        Some(NextTurn { stage, segment: 0, turn: 0 })
    }

    /// Does everything that lies between the turn at `place` and the next one.
    fn advance(&mut self, plan: &RunPlan, place: NextTurn) -> Option<NextTurn> {
        let segments = &plan.stages[place.stage].segments;
        if place.turn + 1 < segments[place.segment].systems.len() {
            return Some(NextTurn { turn: place.turn + 1, ..place });
        }
        self.flush(&segments[place.segment]);
        if place.segment + 1 < segments.len() {
            return Some(NextTurn { segment: place.segment + 1, turn: 0, ..place });
        }
        self.seek(plan)
    }

    /// Takes one turn or all that are left. Gives the last one's system, whether it ran, and where to go on.
    fn take_turns(
        &mut self,
        plan: &RunPlan,
        paused: Option<Pause>,
        to_the_end: bool,
    ) -> (Option<(usize, bool)>, Option<Pause>) {
        self.look_at_states();
        let mut next = match paused {
            None => self.seek(plan),
            Some(Pause { next, pace, inner }) => {
                self.pace = pace;
                self.outer = inner.and_then(|inner| self.swap_moment(inner));
                Some(next)
            }
        };
        let mut last = None;
        while let Some(place) = next.filter(|_| to_the_end || last.is_none()) {
            let system = place.system(plan);
            last = Some((system, self.take_turn(system)));
            next = self.advance(plan, place);
        }
        let inner = self.leave_fixed_step();
        (last, next.map(|next| Pause { next, pace: mem::take(&mut self.pace), inner }))
    }
}

impl Schedule {
    /// Gives the next system its turn, beginning a run if none is under way. Stepping until
    /// [`ends_run`](Step::ends_run) equals one [`run`](Self::run), which also finishes a stepped run.
    ///
    /// Commands apply at the same places as in any run, so they may stay queued for some steps. The step
    /// that ends a phase also asks the next phase's conditions. Adding a system or configuring a phase
    /// [abandons](Self::abandon_run) the run.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(i32);
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add(each(|health: &mut Health| health.0 -= 1)).named("poison");
    /// schedule.add(each(|health: &mut Health| health.0 *= 2)).named("bless");
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(5));
    /// assert_eq!(schedule.step(&mut world)?.system.as_deref(), Some("poison"));
    /// assert_eq!(world.get::<Health>(hero).unwrap().0, 4);
    /// assert_eq!(schedule.next_step(), Some("bless"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn step(&mut self, world: &mut World) -> Result<Step, Error> {
        self.step_with(world, ())
    }

    /// [`step`](Self::step), with a context as in [`run_with`](Self::run_with).
    pub fn step_with<'a>(&mut self, world: &mut World, context: impl Lend<'a>) -> Result<Step, Error> {
        self.go_on(world, &mut lent(context), false)
    }

    /// Whether a run has been begun by [`step`](Self::step) and is not over.
    pub fn is_mid_run(&self) -> bool {
        self.paused.is_some()
    }

    /// In the middle of a run, the path of the system whose turn is next.
    pub fn next_step(&self) -> Option<&str> {
        Some(&self.systems[self.paused.as_ref()?.next.system(self.plan.as_ref()?)].header.path)
    }

    /// Drops the rest of a stepped run, and the commands that it has queued. Call it after restoring or
    /// loading the world in the middle of one.
    pub fn abandon_run(&mut self) {
        if self.paused.take().is_some() {
            drop_commands(&mut self.systems);
        }
    }

    /// Takes the next turn, or all that are left.
    pub(super) fn go_on(
        &mut self,
        world: &mut World,
        lent: &mut Lent<'_>,
        to_the_end: bool,
    ) -> Result<Step, Error> {
        probe::enter(world, Actor::Schedule(&self.name));
        let result = self.with_plan(|schedule, plan| {
            let warnings = match &schedule.paused {
                None => schedule.begin_run(plan, world, lent, None)?,
                Some(pause) => schedule.check_rest_lent(plan, pause, lent).map(|()| Vec::new())?,
            };
            // Taken, so that a panic ends the run.
            let paused = schedule.paused.take();
            let mut run = schedule.runner(plan, world, lent);
            run.report.warnings = warnings;
            let (last, next) = run.guarded(|run| run.take_turns(plan, paused, to_the_end));
            let step = Step {
                system: last.map(|(system, _)| run.systems[system].header.path.clone()),
                ran: last.is_some_and(|(_, ran)| ran),
                ends_run: next.is_none(),
                report: run.report,
            };
            schedule.paused = next;
            if step.ends_run {
                schedule.end_run(world);
            }
            Ok(step)
        });
        probe::leave(world);
        result
    }

    /// The phase or fixed step under way goes on even if it has been disabled since it began.
    fn check_rest_lent(&self, plan: &RunPlan, pause: &Pause, lent: &Lent<'_>) -> Result<(), Error> {
        self.check_lent(&plan.stages[pause.next.stage], lent)?;
        let mut ahead = pause.pace.ahead(&plan.stages).filter(|stage| self.is_enabled(stage));
        ahead.try_for_each(|stage| self.check_lent(stage, lent))
    }
}
