//! Runs the systems of a wave at the same time, where that pays.
//!
//! Each system is made ready on the calling thread, with the whole world. Then all run with a cell each, and
//! last each settles up with the world, again one at a time.

use super::Executor;
use super::balance::{Cost, turns, weighed};
use super::cell::WorldCell;
use super::context::Lent;
use super::node::{SystemNode, Unit};
use super::plan::Segment;
use super::run::{Runner, record};
use super::span::span;

use crate::pool::{leaving_threads, run_tasks_beside};
use crate::raw::{ReaderId, lock};
use std::sync::Mutex;

impl Runner<'_, '_> {
    /// Runs a segment and measures its systems, overlapping the waves for which that pays.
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
            let node = &mut self.systems[system];
            let mut cost = Cost::default();
            node.outcome = weighed(&mut cost, || node.run_if_due(self.world, self.lent));
            node.cost = cost;
            self.look_at_states_after(system);
        }
    }

    /// Starts the systems in the order given. `taken` counts the threads that each one's loops must leave to the others.
    fn together(&mut self, wave: &[usize], taken: usize) {
        if wave.len() < 2 {
            return self.one_by_one(wave);
        }
        let mut ready: Vec<(usize, ReaderId)> =
            wave.iter().filter_map(|&system| Some((system, self.prepare(system)?))).collect();
        // Pinned systems conflict with each other, so a wave has at most one. It goes last, and stays on this thread.
        ready.sort_by_key(|&(system, _)| self.systems[system].body.access.is_pinned);

        let mut nodes: Vec<_> = self.systems.iter_mut().map(Some).collect();
        let split = |&(system, reader): &(usize, ReaderId)| {
            let SystemNode { body: Unit { runnable, access, .. }, header, cost, outcome, .. } =
                nodes[system].take().expect("a system comes once");
            ((&*access, reader), Mutex::new((runnable, &header.path, cost, outcome)))
        };
        let (systems, jobs): (Vec<_>, Vec<_>) = ready.iter().map(split).unzip();
        let cells = WorldCell::together(self.world, &systems);
        let shared = systems.iter().take_while(|(access, _)| !access.is_pinned).count();
        let run = |at: usize, lent: Option<&mut Lent<'_>>| {
            let (runnable, path, cost, outcome) = &mut *lock(&jobs[at]);
            span!("system", path);
            let contexts = lent.map(Lent::contexts).unwrap_or_default();
            **outcome = leaving_threads(taken, || weighed(cost, || runnable.run(cells[at], contexts)));
        };
        let task = |at: usize| run(at, None);
        let mut local = || run(shared, Some(self.lent));
        run_tasks_beside(shared, &task, (shared < jobs.len()).then_some(&mut local));

        for (system, reader) in ready {
            let node = &mut self.systems[system];
            node.body.runnable.finish(self.world, reader);
            node.hide_own_writes(self.world);
            self.look_at_states_after(system);
        }
    }

    /// Asks a system's conditions and prepares its parameters. Gives its reader if it is to run.
    fn prepare(&mut self, system: usize) -> Option<ReaderId> {
        let SystemNode { body, header, cost, outcome, .. } = &mut self.systems[system];
        let reader = body.reader(self.world);
        *outcome = match header.is_due(self.world, self.lent) {
            Ok(true) => body.runnable.prepare(self.world, &body.access, reader).map(|()| true),
            skipped => skipped,
        };
        *cost = Cost::default();
        matches!(outcome, Ok(true)).then_some(reader)
    }
}
