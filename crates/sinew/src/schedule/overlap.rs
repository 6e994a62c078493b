//! Runs the systems of a wave at the same time, where that pays.
#![allow(unsafe_code, reason = "gives systems that do not conflict one world")]

use super::Executor;
use super::balance::{Cost, turns, weighed};
use super::context::Lent;
use super::node::SystemNode;
use super::param::{Env, Identity};
use super::plan::Segment;
use super::run::{Runner, record};
use crate::cpu::{leaving_threads, run_tasks_beside};
use crate::storage::lock;
use crate::world::World;
use std::sync::Mutex;

struct Job<'a> {
    node: &'a mut SystemNode,
    me: Identity,
    /// The threads that its own loops must leave to the others.
    taken: usize,
}

impl Job<'_> {
    /// # Safety
    /// The system is prepared, and only systems that may share its wave are running.
    unsafe fn run(&mut self, world: &World, lent: &Lent<'_>) {
        let SystemNode { body, cost, outcome, .. } = self.node;
        let env = Env { world, lent, me: self.me };
        // SAFETY: by the contract, and since no two systems that run together conflict.
        leaving_threads(self.taken, &mut || *outcome = weighed(cost, || unsafe { body.runnable.run(env) }));
    }

    fn finish(&mut self, world: &mut World) {
        self.node.body.runnable.finish(world, self.me);
        self.node.hide_own_writes(world);
    }
}

impl Runner<'_, '_> {
    /// Runs a segment and measures its systems, overlapping the waves for which that pays.
    #[inline(never)]
    pub(super) fn in_waves(&mut self, segment: &Segment) {
        if self.executor == Executor::Overlapping {
            segment.waves.iter().for_each(|wave| self.together(wave, 0));
        } else {
            let planned = turns(segment, self.systems);
            if planned.is_empty() {
                self.one_by_one(&segment.systems);
            }
            for turn in &planned {
                self.one_by_one(&turn.alone);
                self.together(&turn.together, 1);
            }
            self.found_overlap |= !turns(segment, self.systems).is_empty();
        }

        // Failures are reported in the schedule's order, however the systems ran.
        for &system in &segment.systems {
            let SystemNode { header, outcome, .. } = &mut self.systems[system];
            record(header, std::mem::replace(outcome, Ok(false)), &mut self.report);
        }
    }

    fn one_by_one(&mut self, members: &[usize]) {
        for &system in members {
            let (node, mut cost) = (&mut self.systems[system], Cost::default());
            node.outcome = weighed(&mut cost, || node.run_if_due(self.world, self.lent));
            node.cost = cost;
        }
    }

    /// Starts the systems in the order given.
    fn together(&mut self, wave: &[usize], taken: usize) {
        if wave.len() < 2 {
            return self.one_by_one(wave);
        }
        let (mut local, mut shared, mut nodes) = (None, Vec::new(), Vec::new());
        nodes.extend(self.systems.iter_mut().map(Some));
        for &system in wave {
            let node = nodes[system].take().expect("a system comes once");
            let me = node.body.identity(self.world);
            node.outcome = node.header.is_due(self.world, self.lent);
            if matches!(node.outcome, Ok(true))
                && let Err(error) = node.body.runnable.prepare(self.world, me)
            {
                node.outcome = Err(error);
            }
            match node.outcome {
                Ok(true) if node.body.access.contexts.is_empty() => {
                    shared.push(Mutex::new(Job { node, me, taken }))
                }
                // Systems with contexts conflict with each other, so a wave has at most one.
                Ok(true) => local = Some(Job { node, me, taken }),
                _ => node.cost = Cost::default(),
            }
        }
        let (world, lent): (&World, _) = (self.world, &*self.lent);
        // SAFETY: each job was prepared above, and neither conditions nor preparing change the structure.
        let task = |at: usize| unsafe { lock(&shared[at]).run(world, &Lent::default()) };
        match &mut local {
            // SAFETY: as above; what is lent stays on this thread.
            Some(job) => run_tasks_beside(shared.len(), &task, Some(&mut || unsafe { job.run(world, lent) })),
            None => run_tasks_beside(shared.len(), &task, None),
        }
        for job in &shared {
            lock(job).finish(self.world);
        }
        if let Some(job) = &mut local {
            job.finish(self.world);
        }
    }
}
