//! Beginning and ending a run.
//!
//! A mistake must be an `Err` before any system runs, so a run first makes its plan if there is none, and checks
//! that it has been given all that its systems need. Only then does it touch the world: it enrols the readers,
//! moves time on, and hands over to a [`Runner`].

use super::balance::HAS_CLOCK;
use super::context::Lent;
use super::pace::Pace;
use super::plan::{RunPlan, Stage};
use super::run::Runner;
use super::span::span;
use super::{Executor, Schedule, Time};
use crate::error::Error;
use crate::report::{Report, Warning};
use crate::world::World;
use crate::world::probe::{self, Actor};

/// While nothing overlaps, systems are timed in one run of this many, to notice when they have grown.
const RUNS_PER_MEASUREMENT: u64 = 128;
/// The first runs are all timed, since the very first is slowed by cold caches.
const MEASURED_AT_FIRST: u64 = 3;

impl Schedule {
    /// Runs every phase, or only the one given.
    pub(super) fn execute(
        &mut self,
        world: &mut World,
        lent: &mut Lent<'_>,
        only: Option<usize>,
    ) -> Result<Report, Error> {
        if self.paused.is_some() && only.is_none() {
            return self.go_on(world, lent, true).map(|step| step.report);
        }
        span!("schedule", self.name);
        probe::enter(world, Actor::Schedule(&self.name));
        let result = self.with_plan(|schedule, plan| {
            let warnings = schedule.begin_run(plan, world, lent, only)?;
            let mut runner = schedule.runner(plan, world, lent);
            runner.report.warnings = warnings;
            runner.pace.is_timeless = only.is_some();
            runner.guarded(|runner| runner.run(plan.stages_of(only)));
            let Runner { report, found_overlap, .. } = runner;
            schedule.overlaps = found_overlap;
            schedule.end_run(world);
            Ok(report)
        });
        probe::leave(world);
        result
    }

    /// Takes the plan out while `work` runs, so that it may change the rest of the schedule.
    pub(super) fn with_plan<T>(
        &mut self,
        work: impl FnOnce(&mut Schedule, &RunPlan) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.numbering.check_is_running();
        let plan = self.plan.take().map_or_else(|| self.make_plan().map(Box::new), Ok)?;
        let result = work(self, &plan);
        self.plan = Some(plan);
        result
    }

    /// Changes nothing if it fails.
    #[inline(always)]
    pub(super) fn begin_run(
        &mut self,
        plan: &RunPlan,
        world: &mut World,
        lent: &Lent<'_>,
        only: Option<usize>,
    ) -> Result<Vec<Warning>, Error> {
        world.storage.check_copy();
        for stage in plan.stages_of(only).iter().filter(|stage| self.is_enabled(stage)) {
            if stage.fixed_step.is_some() {
                world.resource::<Time>()?;
            }
            self.check_lent(stage, lent)?;
        }
        let warnings = self.enrol_readers(plan, world);
        if self.is_local {
            return Ok(warnings);
        }
        world.begin_event_run();
        if only.is_none() && world.has_resource::<Time>() {
            world.resource_mut::<Time>()?.begin_frame();
        }
        Ok(warnings)
    }

    pub(super) fn end_run(&mut self, world: &mut World) {
        if self.is_local {
            world.changes.end_local_run()
        } else {
            world.end_event_run()
        }
        self.runs += 1;
    }

    pub(super) fn runner<'a, 'lent>(
        &'a mut self,
        plan: &'a RunPlan,
        world: &'a mut World,
        lent: &'a mut Lent<'lent>,
    ) -> Runner<'a, 'lent> {
        let is_time_to_measure =
            self.runs < MEASURED_AT_FIRST || self.runs.is_multiple_of(RUNS_PER_MEASUREMENT);
        let measures = match self.executor {
            Executor::Serial => false,
            Executor::Overlapping => true,
            Executor::Auto => HAS_CLOCK && (self.overlaps || is_time_to_measure),
        };
        Runner {
            systems: &mut self.systems,
            phases: &mut self.phases,
            tallies: self.tallies.as_deref_mut(),
            state_readers: &plan.state_readers,
            world,
            lent,
            report: Report::default(),
            executor: self.executor,
            is_local: self.is_local,
            measures,
            found_overlap: false,
            pace: Pace::default(),
            outer: None,
        }
    }

    pub(super) fn is_enabled(&self, stage: &Stage) -> bool {
        stage.phase.is_none_or(|at| self.phases[at].header.enabled)
    }

    #[inline]
    pub(super) fn check_lent(&self, stage: &Stage, lent: &Lent<'_>) -> Result<(), Error> {
        for &(id, context, node) in &stage.contexts {
            if !lent.has(id) && self.header(node).enabled {
                return Err(Error::MissingContext { system: self.header(node).path.clone(), context });
            }
        }
        Ok(())
    }
}
