//! Which phase runs next.
//!
//! An ordinary phase runs once. A fixed-step phase runs once for each step that is due, and what a step sees must
//! not depend on how many others share its frame. So each step has its own time and asks the phase's conditions
//! anew, and fixed phases that follow one another take their steps in the order of time, as short frames would.

use super::Time;
use super::plan::Stage;
use super::run::{Runner, record};
use super::time::{RunMoment, StepTime};
use smallvec::SmallVec;
use std::sync::Arc;

/// How a phase steps.
#[derive(Clone)]
pub(super) struct FixedStep {
    pub path: Arc<str>,
    pub seconds: f32,
    pub max_steps: u32,
}

/// The steps that a phase has yet to take in this run.
struct Due {
    stage: usize,
    phase: usize,
    fixed: FixedStep,
    left: u32,
    /// When the last of them ends, in steps since time began.
    last: f64,
    /// Whether its conditions refused its latest step.
    is_held: bool,
    has_run: bool,
}

impl Due {
    /// When its next step ends, in steps since time began.
    fn next(&self) -> f64 {
        self.last - f64::from(self.left) + 1.0
    }

    fn step(&self) -> f64 {
        self.fixed.seconds.into()
    }

    /// Whether its next step ends first, by more than the rounding of the two steps' lengths explains.
    fn is_before(&self, other: &Due) -> bool {
        let end = self.next() * self.step();
        let rounding = (end * f64::from(f32::EPSILON)).min(self.step().min(other.step()) / 4.0);
        end + rounding < other.next() * other.step()
    }

    /// How far into its next step it is at this time.
    fn alpha_at(&self, seconds: f64) -> f64 {
        if self.is_held { 1.0 } else { seconds / self.step() - (self.next() - 1.0) }
    }
}

/// How far a run has come through its stages.
#[derive(Default)]
pub(super) struct Pace {
    /// The first stage that has not been entered.
    next_stage: usize,
    /// The fixed phases that are taking turns.
    due: SmallVec<[Due; 2]>,
    /// Whether one phase runs alone, so that no time passes.
    pub is_timeless: bool,
}

impl Pace {
    /// Those of a run's stages that may yet have a turn.
    pub fn ahead<'a>(&self, stages: &'a [Stage]) -> impl Iterator<Item = &'a Stage> {
        let stepping = self.due.iter().filter(|due| due.left > 0).map(|due| &stages[due.stage]);
        stepping.chain(&stages[self.next_stage..])
    }

    /// Takes the step that ends first, or of several that of the earliest phase. Gives its place in `due`.
    fn take_step(&mut self) -> Option<(usize, RunMoment)> {
        let waiting = self.due.iter().enumerate().filter(|(_, due)| due.left > 0);
        let (at, due) =
            waiting.reduce(|first, other| if other.1.is_before(first.1) { other } else { first })?;
        let elapsed = due.next() * due.step();
        let alpha = |other: &Due| if other.stage == due.stage { 0.0 } else { other.alpha_at(elapsed) };
        let step = (!self.is_timeless).then(|| StepTime {
            number: due.next().ceil() as u64,
            elapsed,
            alphas: self.due.iter().map(|other| (Arc::clone(&other.fixed.path), alpha(other))).collect(),
        });
        let moment = RunMoment { dt: due.fixed.seconds, step };
        self.due[at].left -= 1;
        Some((at, moment))
    }
}

impl Runner<'_, '_> {
    /// Gives phases their turns until one is to run its systems once. Says which of the stages that is.
    #[inline]
    pub fn next_pass(&mut self, stages: &[Stage]) -> Option<usize> {
        loop {
            if !self.pace.due.is_empty()
                && let Some(stage) = self.next_fixed_step()
            {
                return Some(stage);
            }
            let first = self.pace.next_stage;
            let stage = stages.get(first)?;
            if stage.fixed_step.is_none() {
                self.pace.next_stage += 1;
                if stage.phase.is_none_or(|phase| self.is_phase_due(phase)) {
                    return Some(first);
                }
                continue;
            }
            self.begin_fixed_phases(stages);
        }
    }

    /// Ends the fixed step under way, and begins the next that its conditions allow. Gives its stage.
    #[inline(never)]
    fn next_fixed_step(&mut self) -> Option<usize> {
        loop {
            self.leave_fixed_step();
            let (at, moment) = self.pace.take_step()?;
            self.outer = self.swap_moment(moment);
            if self.is_step_allowed(at) {
                return Some(self.pace.due[at].stage);
            }
        }
    }

    /// Counts the steps of the neighbouring fixed phases that come next.
    #[inline(never)]
    fn begin_fixed_phases(&mut self, stages: &[Stage]) {
        self.pace.due.clear();
        while let Some(Stage { phase: Some(phase), fixed_step: Some(fixed), .. }) =
            stages.get(self.pace.next_stage)
        {
            self.count_steps(self.pace.next_stage, *phase, fixed);
            self.pace.next_stage += 1;
        }
    }

    fn is_phase_due(&mut self, phase: usize) -> bool {
        let header = &mut self.phases[phase].header;
        let is_due = header.is_due(self.world, self.lent);
        record(header, is_due, &mut self.report)
    }

    /// Lets the run's time pass for a fixed phase, unless it is disabled.
    fn count_steps(&mut self, stage: usize, phase: usize, fixed: &FixedStep) {
        let header = &mut self.phases[phase].header;
        if !header.enabled {
            header.skips += 1;
            return;
        }
        let time = match self.world.resource_mut::<Time>() {
            Ok(time) => time,
            Err(missing) => {
                record(header, Err(Box::new(missing.into())), &mut self.report);
                return;
            }
        };
        let is_held = time.is_held(&fixed.path);
        let (steps, last) = time.take_steps(&fixed.path, fixed.seconds);
        // With no conditions to ask, it counts as due whether or not it takes a step.
        let has_run = header.conditions.is_empty();
        header.runs += u64::from(has_run);
        let left = steps.min(fixed.max_steps);
        self.pace.due.push(Due { stage, phase, fixed: fixed.clone(), left, last, is_held, has_run });
    }

    /// Asks the phase's conditions for one step. However many it takes, a phase is counted once in a run.
    fn is_step_allowed(&mut self, at: usize) -> bool {
        let due = &mut self.pace.due[at];
        let header = &mut self.phases[due.phase].header;
        let outcome = header.is_due(self.world, self.lent);
        let is_allowed = matches!(outcome, Ok(true));
        if !matches!(outcome, Ok(false)) {
            header.runs += u64::from(!due.has_run);
            due.has_run = true;
        }
        header.skips += u64::from(due.left == 0 && !due.has_run);
        if let Err(error) = outcome {
            self.report.add_failed(&header.path, *error);
        }
        if due.is_held == is_allowed
            && let Ok(time) = self.world.resource_mut::<Time>()
        {
            due.is_held = !is_allowed;
            time.set_held(&header.path, due.is_held);
        }
        is_allowed
    }

    /// Shows systems another moment, and gives the one that they saw. `None` if a system has removed the time.
    pub fn swap_moment(&mut self, moment: RunMoment) -> Option<RunMoment> {
        Some(self.world.resource_mut::<Time>().ok()?.swap_moment(moment))
    }

    /// Puts the run's own time back, and gives the step's.
    pub fn leave_fixed_step(&mut self) -> Option<RunMoment> {
        let outer = self.outer.take()?;
        self.swap_moment(outer)
    }
}
