//! Cuts the order into segments, and the segments into waves.
//!
//! Applying queued commands (a flush) needs the whole world, so no system can run across one. The systems
//! between two flushes are a segment. Within a segment, a system must wait only for the earlier ones that it
//! depends on or conflicts with, so it goes in the first wave after all of those. Working this out compares
//! systems in pairs, which is why it is done once and kept as a [`RunPlan`].

use super::Schedule;
use super::condition::RunCondition;
use super::directory::NodeId;
use super::graph::OrderGraph;
use super::module::outwards;
use super::node::{Header, SystemNode, Unit};
use super::pace::FixedStep;
use crate::error::Error;
use rustc_hash::FxHashSet;
use std::any::TypeId;
use std::ops::Range;

/// Systems with no flush among them. Every queue is applied at its end.
pub(super) struct Segment {
    pub systems: Vec<usize>,
    /// Those of them that take `Commands`.
    pub with_queues: Vec<usize>,
    /// The same systems, grouped so that running wave after wave equals running them in order.
    /// No two in a wave conflict.
    pub waves: Vec<Vec<usize>>,
    /// For each of `systems`: its own wave, and those after it that come before any system that must follow it.
    pub possible_waves: Vec<Range<usize>>,
}

impl Segment {
    fn new(systems: &[usize], nodes: &[SystemNode], graph: &OrderGraph) -> Segment {
        let must_follow = |system: usize, earlier: usize| {
            graph.system_needs[system].contains(&earlier) || nodes[system].conflicts(&nodes[earlier])
        };
        let mut waves: Vec<Vec<usize>> = Vec::new();
        let mut possible_waves: Vec<Range<usize>> = Vec::new();
        for &system in systems {
            let holds_it_up = |wave: &Vec<usize>| wave.iter().any(|&earlier| must_follow(system, earlier));
            let wave = waves.iter().rposition(holds_it_up).map_or(0, |last| last + 1);
            // What it must follow can no longer be put off to this wave, or past it.
            for (possible, &earlier) in possible_waves.iter_mut().zip(systems) {
                if possible.start < wave && wave < possible.end && must_follow(system, earlier) {
                    possible.end = wave;
                }
            }
            if wave == waves.len() {
                waves.push(Vec::new());
            }
            waves[wave].push(system);
            possible_waves.push(wave..usize::MAX);
        }
        for possible in &mut possible_waves {
            possible.end = possible.end.min(waves.len());
        }
        let with_queues = systems.iter().copied().filter(|&at| nodes[at].body.access.has_queue).collect();
        Segment { systems: systems.to_vec(), with_queues, waves, possible_waves }
    }
}

/// One phase's part of a plan.
pub(super) struct Stage {
    /// `None` for the systems that have no phase.
    pub phase: Option<usize>,
    pub fixed_step: Option<FixedStep>,
    pub segments: Vec<Segment>,
    /// Each lent type that it needs, with its name and who needs it.
    pub contexts: Vec<(TypeId, &'static str, NodeId)>,
}

/// All that a run needs to know beforehand.
pub(super) struct RunPlan {
    /// In the order of a run.
    pub stages: Vec<Stage>,
    /// Those with a body or condition that keeps a place in the world.
    pub readers: Vec<NodeId>,
    /// The names that those readers used to have.
    pub former_names: Vec<String>,
    /// Those with an `entered` or `exited`.
    pub state_readers: Vec<NodeId>,
}

impl RunPlan {
    /// Every stage, or only that of one phase.
    pub fn stages_of(&self, only: Option<usize>) -> &[Stage] {
        if only.is_none() {
            return &self.stages;
        }
        self.stages.iter().find(|stage| stage.phase == only).map_or(&[], std::slice::from_ref)
    }
}

/// Cuts a phase around each system on `&mut World`, and before each that depends on one with a queue.
fn segments(members: &[usize], nodes: &[SystemNode], graph: &OrderGraph) -> Vec<Segment> {
    let access = |system: usize| &nodes[system].body.access;
    let share_a_segment = |&previous: &usize, &next: &usize| {
        let awaits_queue = graph.system_needs[next].iter().any(|&need| access(need).has_queue);
        !(access(previous).exclusive || access(next).exclusive || awaits_queue)
    };
    members.chunk_by(share_a_segment).map(|systems| Segment::new(systems, nodes, graph)).collect()
}

/// Each condition is a reader under its node's name, and under its former ones. A phase's have no `owner`.
fn name_conditions(
    header: &mut Header,
    name: &str,
    former: &[String],
    owner: Option<(TypeId, &'static str)>,
) {
    for (at, RunCondition { unit, .. }) in header.conditions.iter_mut().enumerate() {
        let former = former.iter().map(|name| format!("{name}/if{at}")).collect();
        unit.join_schedule(format!("{name}/if{at}"), former, owner.unwrap_or((unit.code, unit.rust_name)));
    }
}

/// What a system's former names may stand for. Outside its own module, that is no name that a system has now.
fn former_readers(system: &SystemNode, schedule: &str, in_use: &FxHashSet<String>) -> Vec<String> {
    let mut readers = Vec::new();
    for name in &system.former_names {
        if name.contains('/') {
            readers.push(name.clone());
            continue;
        }
        let names = outwards(&system.prefix).map(|prefix| format!("{prefix}{name}")).enumerate();
        let free = names.filter(|(depth, name)| *depth == 0 || !in_use.contains(name));
        readers.extend(free.map(|(_, name)| format!("{schedule}/{name}")));
    }
    readers
}

impl Schedule {
    /// Lists the nodes with an `entered` or `exited`, and marks the systems that may write their states.
    fn find_state_readers(&mut self) -> Vec<NodeId> {
        let of_states =
            |node| self.header(node).conditions.iter().filter(|condition| condition.reads_state());
        let readers: Vec<_> = self.nodes().filter(|&node| of_states(node).next().is_some()).collect();
        let conditions: Vec<_> = readers.iter().flat_map(|&node| of_states(node)).collect();
        let may_write = |system: &SystemNode| {
            conditions.iter().any(|state| system.body.access.conflicts(&state.unit.access))
        };
        let writers: Vec<bool> = self.systems.iter().map(may_write).collect();
        self.systems.iter_mut().zip(writers).for_each(|(system, writes)| system.writes_state = writes);
        readers
    }

    /// Also gives each system its path, and each reader its name.
    pub(super) fn make_plan(&mut self) -> Result<RunPlan, Error> {
        let graph = self.graph()?;
        let in_use: FxHashSet<_> = self.systems.iter().map(|system| system.header.name.clone()).collect();
        for (system, path) in self.systems.iter_mut().zip(&graph.paths) {
            let former = former_readers(system, &self.name, &in_use);
            let SystemNode { header, body, .. } = system;
            let reader = format!("{}/{}", self.name, header.name);
            header.path.clone_from(path);
            let owner = (body.code, body.rust_name);
            name_conditions(header, &reader, &former, Some(owner));
            body.join_schedule(reader, former, owner);
        }
        for phase in &mut self.phases {
            let reader = format!("{}/{}.", self.name, phase.header.path);
            name_conditions(&mut phase.header, &reader, &[], None);
        }

        self.settle_locality()?;

        let units = self.systems.iter().flat_map(SystemNode::units);
        let former_names = units.flat_map(|unit| unit.former_names.iter().cloned()).collect();
        let state_readers = self.find_state_readers();
        let mut plan = RunPlan { stages: Vec::new(), readers: Vec::new(), former_names, state_readers };
        for &phase in &graph.phase_order {
            let members = &graph.members[phase];
            let phase = (phase < self.phases.len()).then_some(phase);
            let mut contexts = Vec::new();
            for node in
                phase.map(NodeId::Phase).into_iter().chain(members.iter().copied().map(NodeId::System))
            {
                if self.units(node).any(Unit::is_reader) {
                    plan.readers.push(node);
                }
                let used = self.units(node).flat_map(|unit| &unit.access.contexts);
                contexts.extend(used.map(|context| (context.id, context.name, node)));
            }
            let fixed_step = phase.and_then(|at| {
                let (seconds, max_steps) = self.phases[at].fixed_step?;
                Some(FixedStep { path: self.phase_path(at).into(), seconds, max_steps })
            });
            plan.stages.push(Stage {
                phase,
                fixed_step,
                segments: segments(members, &self.systems, &graph),
                contexts,
            });
        }
        Ok(plan)
    }

    /// A node's body if it has one, and then its conditions.
    pub(super) fn units(&self, node: NodeId) -> impl Iterator<Item = &Unit> {
        let body = if let NodeId::System(at) = node { Some(&self.systems[at].body) } else { None };
        body.into_iter().chain(self.header(node).condition_units())
    }
}
