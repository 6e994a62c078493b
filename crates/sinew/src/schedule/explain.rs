//! Looking at a schedule: its order, its entries, and why it is so.
//!
//! When a system runs too early, its author needs to know whether a dependency put it there or only the order
//! of declaration. The answer is the shortest chain of dependencies between the two, if there is one.

use super::Schedule;
use super::directory::NodeId;
use super::graph::Needs;
use super::node::Header;
use crate::error::Error;
use std::collections::VecDeque;
use std::{fmt, iter};

/// A system or phase, as [`Schedule::find`] gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduleEntry {
    /// A phase's path; for a system, its phase's path and then its name.
    pub path: String,
    /// Whether it is a phase, and not a system.
    pub is_phase: bool,
    /// Whether it is enabled itself, whatever its phase is.
    pub is_enabled: bool,
    /// How often it has run or failed.
    pub runs: u64,
    /// How often its turn came and it was disabled, a condition was false, or `each` had no table to visit.
    pub skips: u64,
}

/// Why one system runs before another. Each list of paths starts with the earlier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OrderReason {
    /// `after` or `before` links these systems in a chain.
    Dependency(Vec<String>),
    /// `after` or `before` links their phases in a chain.
    PhaseDependency(Vec<String>),
    /// Nothing links these two systems, and the first was the earlier declared when it became ready.
    Declaration(Vec<String>),
    /// Nothing links their phases, and the first was the earlier declared when it became ready.
    PhaseDeclaration(Vec<String>),
}

impl fmt::Display for OrderReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lead, paths) = match self {
            OrderReason::Dependency(paths) => ("`after` or `before` orders the systems", paths),
            OrderReason::PhaseDependency(paths) => ("`after` or `before` orders the phases", paths),
            OrderReason::Declaration(paths) => ("only the order of declaration orders the systems", paths),
            OrderReason::PhaseDeclaration(paths) => {
                ("only the order of declaration orders the phases", paths)
            }
        };
        write!(f, "{lead}: {}", paths.join(", then "))
    }
}

/// The shortest chain of needs from `late` back to `early`, earliest first.
fn chain(needs: &Needs, early: usize, late: usize) -> Option<Vec<usize>> {
    let mut needed_by = vec![None; needs.len()];
    let mut reached = VecDeque::from([late]);
    while let Some(node) = reached.pop_front() {
        for &need in &needs[node] {
            if needed_by[need].is_none() {
                needed_by[need] = Some(node);
                reached.push_back(need);
            }
        }
    }
    let chain: Vec<usize> = iter::successors(Some(early), |&node| needed_by[node]).collect();
    (chain.len() > 1).then_some(chain)
}

fn precedes(order: &[usize], early: usize, late: usize) -> bool {
    early != late && order.iter().find(|&&node| node == early || node == late) == Some(&early)
}

impl Schedule {
    /// The path of every system, disabled ones too, in the order of a run.
    pub fn order(&self) -> Result<Vec<String>, Error> {
        let graph = self.graph()?;
        Ok(graph.phase_order.iter().flat_map(|&phase| graph.paths_of(&graph.members[phase])).collect())
    }

    /// The system or phase with this path, or with this name if only one has it.
    pub fn find(&self, path: &str) -> Option<ScheduleEntry> {
        let (node, path) = self.resolve(path).ok()?;
        let &Header { enabled, runs, skips, .. } = self.header(node);
        let is_phase = matches!(node, NodeId::Phase(_));
        Some(ScheduleEntry { path, is_phase, is_enabled: enabled, runs, skips })
    }

    /// Why `first` runs before `second`, or `None` if it does not. Either may be a system or a phase.
    pub fn why_before(&self, first: &str, second: &str) -> Result<Option<OrderReason>, Error> {
        let graph = self.graph()?;
        let (first, second) = (self.resolve(first)?.0, self.resolve(second)?.0);
        let (early, late) = (graph.phase(first), graph.phase(second));
        if let (NodeId::System(first), NodeId::System(second)) = (first, second)
            && precedes(&graph.members[early], first, second)
            && early == late
        {
            return Ok(Some(match chain(&graph.system_needs, first, second) {
                Some(chain) => OrderReason::Dependency(graph.paths_of(&chain)),
                None => OrderReason::Declaration(graph.paths_of(&[first, second])),
            }));
        }
        if !precedes(&graph.phase_order, early, late) {
            return Ok(None);
        }
        Ok(Some(match chain(&graph.phase_needs, early, late) {
            Some(chain) => OrderReason::PhaseDependency(self.phase_paths(&chain)),
            None => OrderReason::PhaseDeclaration(self.phase_paths(&[early, late])),
        }))
    }

    fn phase_paths(&self, phases: &[usize]) -> Vec<String> {
        phases.iter().map(|&phase| self.phase_path(phase).to_owned()).collect()
    }
}
