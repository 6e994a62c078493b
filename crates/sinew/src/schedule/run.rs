//! A run under way: the turns of phases and systems, and the flushes between them.
//!
//! Most systems are so small that any bookkeeping around them would show. So a segment normally runs as a
//! plain loop over its systems, and takes a slower way only while it is timed, is probed or may overlap. A system's
//! failure goes into the report and the run goes on; a panic ends the run, and leaves no command queued.

use super::Executor;
use super::balance::timed;
use super::context::Lent;
use super::directory::NodeId;
use super::node::{Header, PhaseNode, SystemNode};
use super::pace::Pace;
use super::plan::{Segment, Stage};
use super::span::span;
use super::system::Outcome;
use super::time::RunMoment;
use super::timing::Tally;
use crate::raw::finish_despite_panic;
use crate::report::Report;
use crate::world::World;
use crate::world::probe::{self, Actor};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The parts of a schedule that a run changes, with the world that it runs on.
pub(super) struct Runner<'a, 'lent> {
    pub systems: &'a mut [SystemNode],
    pub phases: &'a mut [PhaseNode],
    /// By system, while timings are on.
    pub tallies: Option<&'a mut [Tally]>,
    /// The nodes with an `entered` or `exited`.
    pub state_readers: &'a [NodeId],
    pub world: &'a mut World,
    pub lent: &'a mut Lent<'lent>,
    pub report: Report,
    pub executor: Executor,
    pub is_local: bool,
    /// Whether this run times the systems that could overlap, and overlaps them where that pays.
    pub measures: bool,
    /// Whether some wave is now known to be worth overlapping.
    pub found_overlap: bool,
    pub pace: Pace,
    /// The time to put back after a fixed step.
    pub outer: Option<RunMoment>,
}

/// Counts an outcome, and says whether it was a run.
#[inline]
pub(super) fn record(header: &mut Header, outcome: Outcome, report: &mut Report) -> bool {
    match outcome {
        Ok(ran) => {
            *(if ran { &mut header.runs } else { &mut header.skips }) += 1;
            ran
        }
        Err(error) => {
            header.runs += 1;
            report.add_failed(&header.path, *error);
            false
        }
    }
}

/// Empties every queue, even if a payload panics as it drops.
pub(super) fn drop_commands(systems: &mut [SystemNode]) {
    let mut rest = systems.iter_mut().map(|system| system.body.runnable.queues(&mut |queue| queue.clear()));
    finish_despite_panic(|| rest.next().is_some());
}

impl SystemNode {
    /// One system's turn.
    #[inline(always)]
    pub fn run_if_due(&mut self, world: &mut World, lent: &mut Lent<'_>) -> Outcome {
        if self.idle_at == world.storage.version() || !self.header.is_due(world, lent)? {
            return Ok(false);
        }
        span!("system", self.header.path);
        let outcome = self.body.run_alone(world, lent);
        self.hide_own_writes(world);
        let had_work = outcome?;
        // Only `each` finds no work, and then for lack of a table. A reader must still keep its place.
        // Being known as idle depends on the tables' history, so it must not hide a missing resource from a report.
        if !had_work && !self.body.has_needs && !self.is_reader() && self.header.conditions.is_empty() {
            self.idle_at = world.storage.version();
        }
        Ok(had_work)
    }
}

impl Runner<'_, '_> {
    pub fn run(&mut self, stages: &[Stage]) {
        self.look_at_states();
        while let Some(stage) = self.next_pass(stages) {
            for segment in &stages[stage].segments {
                self.segment(segment);
            }
        }
    }

    fn segment(&mut self, segment: &Segment) {
        if self.tallies.is_some() | self.world.probe.is_some() {
            for &system in &segment.systems {
                self.take_turn(system);
            }
        } else if self.measures && segment.waves.len() < segment.systems.len() {
            self.in_waves(segment);
        } else {
            self.in_order(&segment.systems);
        }
        self.flush(segment);
    }

    /// The usual way through a segment. It is a function of its own so that its loop keeps all it needs in registers.
    #[inline(never)]
    fn in_order(&mut self, systems: &[usize]) {
        let mut rest = systems.iter();
        while !rest.as_slice().is_empty() {
            let (nodes, world, lent, report) =
                (&mut *self.systems, &mut *self.world, &mut *self.lent, &mut self.report);
            let mut version = world.storage.version();
            for &system in &mut rest {
                let node = &mut nodes[system];
                if node.idle_at == version {
                    node.header.skips += 1;
                    continue;
                }
                let outcome = node.run_if_due(world, lent);
                record(&mut node.header, outcome, report);
                if node.writes_state {
                    break;
                }
                version = world.storage.version();
            }
            self.look_at_states();
        }
    }

    /// Gives one system its turn, timed if timings are on, and says whether it ran or failed.
    pub fn take_turn(&mut self, system: usize) -> bool {
        let node = &mut self.systems[system];
        probe::enter(self.world, Actor::System(&node.header.path));
        let (outcome, time) = timed(|| node.run_if_due(self.world, self.lent));
        probe::leave(self.world);
        let ran = !matches!(outcome, Ok(false));
        record(&mut node.header, outcome, &mut self.report);
        if let Some(tallies) = self.tallies.as_mut().filter(|_| ran) {
            tallies[system].add(time);
        }
        self.look_at_states_after(system);
        ran
    }

    /// Runs `work`. If that panics, the commands still queued are dropped.
    pub fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            self.leave_fixed_step();
            if self.is_local {
                self.world.changes.written_for_local_readers(|_| true);
            } else {
                self.world.changes.any_resource_written();
            }
            drop_commands(self.systems);
            resume_unwind(panic)
        })
    }

    /// Applies the commands that the segment has queued.
    pub fn flush(&mut self, segment: &Segment) {
        for &system in &segment.with_queues {
            let SystemNode { body, header, .. } = &mut self.systems[system];
            body.runnable.queues(&mut |queue| {
                if !queue.is_empty() {
                    span!("commands", header.path);
                    probe::enter(self.world, Actor::Commands(&header.path));
                    let skipped =
                        if self.is_local { queue.flush_local(self.world) } else { queue.flush(self.world) };
                    probe::leave(self.world);
                    self.report.add_skipped(Some(&header.path), skipped);
                }
            });
        }
        if !segment.with_queues.is_empty() {
            self.look_at_states();
        }
        if !self.world.observers.stray_errors.is_empty() && !self.is_local {
            self.report.add_skipped(None, self.world.take_errors());
        }
    }
}
