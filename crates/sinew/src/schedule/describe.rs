//! A report of a whole schedule.
//!
//! Inspectors and logs want to show a schedule without knowing its types or borrowing it. The report is plain
//! data: the order of a run, with what each system uses spelled out as text.

use super::Schedule;
use super::access::Access;
use super::graph::OrderGraph;
use super::timing::Timing;
use crate::change::Reading;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{TypeInfo, without_paths};
use std::collections::BTreeSet;

/// A schedule's phases and systems, from [`Schedule::describe`]. It prints as an outline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScheduleReport {
    /// The schedule's name.
    pub name: String,
    /// In the order of a run.
    pub phases: Vec<PhaseReport>,
}

impl ScheduleReport {
    /// Every system, in the order of a run.
    pub fn systems(&self) -> impl Iterator<Item = &SystemReport> {
        self.phases.iter().flat_map(|phase| &phase.systems)
    }
}

/// One phase of a [`ScheduleReport`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PhaseReport {
    /// Empty for the systems that have no phase, whose turns only they count.
    pub path: String,
    /// False while it is disabled.
    pub is_enabled: bool,
    /// In how many runs it was due.
    pub runs: u64,
    /// In how many runs it was disabled or a condition was false; with a fixed step, false for every step.
    /// A run that had no step to ask the conditions about counts as neither.
    pub skips: u64,
    /// Its step in seconds, if it has a fixed one.
    pub fixed_step: Option<f32>,
    /// In the order of a run.
    pub systems: Vec<SystemReport>,
}

/// One system of a [`ScheduleReport`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SystemReport {
    /// Its phase's path, and then its name.
    pub path: String,
    /// Its own name.
    pub name: String,
    /// Whether it is enabled itself, whatever its phase is.
    pub is_enabled: bool,
    /// How often it has run or failed.
    pub runs: u64,
    /// How often its turn came and it was disabled, a condition was false, or `each` had no table to visit.
    pub skips: u64,
    /// What it and its conditions read and do not write, sorted. A component is its stable name, and the
    /// rest are like `resource Score`, `event Hit`, `relation Likes`, `removals of Health`,
    /// `context Game` and `the world`.
    pub reads: Vec<String>,
    /// What it may write, spelled likewise. A queue is `commands`.
    pub writes: Vec<String>,
    /// Its queries as they were typed, with their filters.
    pub queries: Vec<String>,
    /// The paths of the systems in its phase that `after` or `before` puts directly before it.
    pub after: Vec<String>,
    /// `None` until it has run with [timings on](Schedule::set_timing).
    pub timing: Option<Timing>,
}

fn label(info: &TypeInfo) -> String {
    match info.kind {
        Kind::Component => info.name.to_owned(),
        kind => format!("{} {}", kind.noun(), info.name),
    }
}

/// Each thing that is used, and whether it is written.
fn uses(access: &Access) -> impl Iterator<Item = (String, bool)> {
    let claims = access.uses().map(|(info, writes)| (label(info), writes));
    let contexts =
        access.contexts.iter().map(|used| (format!("context {}", without_paths(used.name)), used.writes));
    let removals = access.readings.iter().filter_map(|reading| match reading {
        Reading::Removals(info) => Some((format!("removals of {}", info.name), false)),
        _ => None,
    });
    let world = (access.reads_all || access.exclusive).then(|| ("the world".to_owned(), access.exclusive));
    let queue = access.has_queue.then(|| ("commands".to_owned(), true));
    claims.chain(contexts).chain(removals).chain(world).chain(queue)
}

impl Schedule {
    /// The order of a run, what each system reads and writes, how often it ran, and its timings.
    /// It fails where [`run`](Self::run) would for a mistake in the schedule.
    pub fn describe(&self) -> Result<ScheduleReport, Error> {
        let graph = self.graph()?;
        let phases =
            self.phases_in_use(&graph).into_iter().map(|at| self.describe_phase(at, &graph)).collect();
        Ok(ScheduleReport { name: self.name.clone(), phases })
    }

    /// In order: the declared phases, and that of the systems without one if there are any.
    pub(super) fn phases_in_use(&self, graph: &OrderGraph) -> Vec<usize> {
        let is_in_use = |&phase: &usize| phase < self.phases.len() || !graph.members[phase].is_empty();
        graph.phase_order.iter().copied().filter(is_in_use).collect()
    }

    fn describe_phase(&self, at: usize, graph: &OrderGraph) -> PhaseReport {
        let systems = graph.members[at].iter().map(|&system| self.describe_system(system, graph)).collect();
        let Some(phase) = self.phases.get(at) else {
            return PhaseReport { is_enabled: true, systems, ..PhaseReport::default() };
        };
        PhaseReport {
            path: phase.header.path.clone(),
            is_enabled: phase.header.enabled,
            runs: phase.header.runs,
            skips: phase.header.skips,
            fixed_step: phase.fixed_step.map(|(step, _)| step),
            systems,
        }
    }

    pub(super) fn describe_system(&self, at: usize, graph: &OrderGraph) -> SystemReport {
        let system = &self.systems[at];
        let all_uses = || system.units().flat_map(|unit| uses(&unit.access));
        let used: BTreeSet<_> = all_uses().map(|(what, _)| what).collect();
        let written: BTreeSet<_> = all_uses().filter_map(|(what, writes)| writes.then_some(what)).collect();
        let needed =
            graph.members[graph.phase_of[at]].iter().filter(|other| graph.system_needs[at].contains(other));
        SystemReport {
            path: graph.paths[at].clone(),
            name: system.header.name.clone(),
            is_enabled: system.header.enabled,
            runs: system.header.runs,
            skips: system.header.skips,
            reads: used.difference(&written).cloned().collect(),
            writes: written.into_iter().collect(),
            queries: system.body.access.queries.iter().map(|query| format!("Query{query}")).collect(),
            after: needed.map(|&other| graph.paths[other].clone()).collect(),
            timing: self.tallies.as_ref().and_then(|tallies| tallies[at].timing()),
        }
    }
}
