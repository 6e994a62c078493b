//! Cuts the order into segments between flushes, and those into waves that may overlap.

use super::Schedule;
use super::directory::Node;
use super::graph::Graph;
use super::node::{Header, SystemNode};
use crate::error::Error;
use std::any::TypeId;
use std::ops::Range;

/// Systems with no flush among them. Every queue is applied at its end.
#[derive(Default)]
pub(super) struct Segment {
    pub systems: Vec<usize>,
    pub with_queues: Vec<usize>,
    /// The same systems, grouped so that running wave after wave equals running them in order.
    /// No two in a wave conflict.
    pub waves: Vec<Vec<usize>>,
    /// For each of `systems`: its own wave, and those after it that come before any system that must follow it.
    pub possible_waves: Vec<Range<usize>>,
}

impl Segment {
    fn divide_into_waves(&mut self, nodes: &[SystemNode], graph: &Graph) {
        let must_follow = |system: usize, earlier: usize| {
            graph.system_needs[system].contains(&earlier) || nodes[system].conflicts(&nodes[earlier])
        };
        let possible = &mut self.possible_waves;
        for &system in &self.systems {
            let mut wave = 0;
            for at in (0..possible.len()).rev() {
                if possible[at].start >= wave && must_follow(system, self.systems[at]) {
                    wave = possible[at].start + 1;
                }
            }
            for (its, &earlier) in possible.iter_mut().zip(&self.systems) {
                if its.start < wave && wave < its.end && must_follow(system, earlier) {
                    its.end = wave;
                }
            }
            if wave == self.waves.len() {
                self.waves.push(Vec::new());
            }
            self.waves[wave].push(system);
            possible.push(wave..usize::MAX);
        }
        for its in possible {
            its.end = its.end.min(self.waves.len());
        }
    }
}

pub(super) struct Stage {
    /// `None` for the systems that have no phase.
    pub phase: Option<usize>,
    pub segments: Vec<Segment>,
    /// Each lent type that it needs, with its name and who needs it.
    pub contexts: Vec<(TypeId, &'static str, Node)>,
}

pub(super) struct Plan {
    pub stages: Vec<Stage>,
    /// Those with a body or condition that keeps a place in the world.
    pub readers: Vec<Node>,
}

impl Plan {
    /// Every stage, or only that of one phase.
    #[inline(always)]
    pub fn stages_of(&self, only: Option<usize>) -> &[Stage] {
        if only.is_none() {
            return &self.stages;
        }
        match self.stages.iter().position(|stage| stage.phase == only) {
            Some(at) => &self.stages[at..at + 1],
            None => &[],
        }
    }
}

fn segments(members: &[usize], nodes: &[SystemNode], graph: &Graph) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    let mut follows_exclusive = true;
    for &system in members {
        let access = &nodes[system].body.access;
        let awaits_queue = graph.system_needs[system].iter().any(|&need| nodes[need].body.access.has_queue);
        if std::mem::replace(&mut follows_exclusive, access.exclusive) || access.exclusive || awaits_queue {
            segments.push(Segment::default());
        }
        if let Some(segment) = segments.last_mut() {
            segment.systems.push(system);
            if access.has_queue {
                segment.with_queues.push(system);
            }
        }
    }
    for segment in &mut segments {
        segment.divide_into_waves(nodes, graph);
    }
    segments
}

/// `owner` is the name under which the conditions keep their places in a world.
fn name_conditions(header: &mut Header, owner: &str) {
    for at in 0..header.conditions.len() {
        header.conditions[at].unit.name_reader(format!("{owner}/if{at}"));
    }
}

impl Schedule {
    pub(super) fn make_plan(&mut self) -> Result<Plan, Error> {
        let graph = self.graph()?;
        for at in 0..self.systems.len() {
            let SystemNode { header, body, .. } = &mut self.systems[at];
            let reader = format!("{}/{}", self.name, header.name);
            header.path = graph.paths[at].clone();
            name_conditions(header, &reader);
            body.name_reader(reader);
        }
        for phase in &mut self.phases {
            let reader = format!("{}/{}.", self.name, phase.header.path);
            name_conditions(&mut phase.header, &reader);
        }

        let mut plan = Plan { stages: Vec::new(), readers: Vec::new() };
        for &phase in &graph.phase_order {
            let (members, phase) = (&graph.members[phase], (phase < self.phases.len()).then_some(phase));
            let segments = segments(members, &self.systems, &graph);
            let mut stage = Stage { phase, segments, contexts: Vec::new() };
            if let Some(phase) = phase {
                self.note_needs(Node::Phase(phase), &mut stage, &mut plan.readers);
            }
            for &system in members {
                self.note_needs(Node::System(system), &mut stage, &mut plan.readers);
            }
            plan.stages.push(stage);
        }
        Ok(plan)
    }

    fn note_needs(&self, node: Node, stage: &mut Stage, readers: &mut Vec<Node>) {
        let body = if let Node::System(at) = node { Some(&self.systems[at].body) } else { None };
        for unit in &self.header(node).units(body) {
            if unit.is_reader() && readers.last() != Some(&node) {
                readers.push(node);
            }
            for context in &unit.access.contexts {
                stage.contexts.push((context.id, context.name, node));
            }
        }
    }
}
