//! Random operations, on a world and on a simple model that must agree with it.
//!
//! A failure shrinks to the few steps that cause it. [`crate::property`] says how to run more cases.

#[macro_use]
mod types;

mod compare;
mod draw;
mod expect;
mod mirror;
mod op;
mod oracle;
mod perform;

use crate::property::{check, sequence};
use crate::support::Log;
use draw::{Pick, Step};
use mirror::Mirror;
use op::Op;
use oracle::Model;
use perform::{fault_of, perform, queue};
use sinew::prelude::*;
use types::{Kind, Link, Shape};

#[derive(Clone, Copy)]
struct Size {
    cases: u32,
    steps: usize,
    /// Entities at the start: this many in one table, and some instances.
    start: usize,
    /// The most entities that one operation makes.
    batch: usize,
    /// One step in this many takes, restores or replays a snapshot, or compares everything.
    rarity: u32,
    /// The share of cases that have observers, which take operations off their fast paths.
    observed: f64,
}

struct Checkpoint {
    snapshot: Snapshot,
    model: Model,
    order: Vec<Entity>,
}

struct Trial {
    world: World,
    /// Where the trial goes on after restoring into another world. It keeps its old contents and caches.
    spare: World,
    model: Model,
    mirror: Option<Mirror>,
    checkpoints: Vec<Checkpoint>,
    commands: CommandBuffer,
}

impl Trial {
    fn new(is_observed: bool) -> Trial {
        let mut world = World::new();
        let mut spare = World::new();
        let mirror = is_observed.then(Mirror::default);
        for mirror in mirror.iter() {
            mirror.observe(&mut world);
            mirror.observe(&mut spare);
        }
        let (model, checkpoints, commands) = Default::default();
        Trial { world, spare, model, mirror, checkpoints, commands }
    }

    /// Returns the entities that it made.
    fn apply(&mut self, op: Op) -> Vec<Entity> {
        let mut made = Vec::new();
        let answer = perform(&mut self.world, op, &mut made).map_err(|error| fault_of(&error));
        let mut handles = made.iter().copied();
        assert_eq!(answer, self.model.apply(op, &mut handles));
        assert_eq!((handles.next(), self.world.len()), (None, self.model.things.len()));
        if matches!(op, Op::Clear) {
            self.reset_mirror();
        }
        made
    }

    fn apply_queued(&mut self, ops: &[Op<Pick>]) {
        let ops: Vec<Op> =
            ops.iter().map(|op| op.resolve(&self.model)).filter(|op| op.can_be_queued()).collect();
        let made = Log::new();
        ops.iter().for_each(|&op| queue(&mut self.commands, op, &made));
        let report = self.commands.apply(&mut self.world);
        let faults = report.failures().iter().map(|failure| fault_of(failure.error.downcast_ref().unwrap()));
        let mut made = made.take().into_iter();
        let expected = ops.iter().filter_map(|&op| self.model.apply(op, &mut made).err());
        assert_eq!(Vec::from_iter(faults), Vec::from_iter(expected));
    }

    fn reset_mirror(&self) {
        self.mirror.iter().for_each(|mirror| mirror.reset(&self.model));
    }

    fn compare(&self, focus: Pick) {
        compare::world(&self.world, &self.model, focus.resolve(&self.model));
        self.mirror.iter().for_each(|mirror| mirror.compare(&self.model));
    }

    /// Takes a snapshot and compares it with an earlier one. Returns its position.
    fn checkpoint(&mut self, earlier: usize) -> usize {
        let snapshot = self.world.snapshot().unwrap();
        compare::snapshot(&snapshot, &self.model);
        if !self.checkpoints.is_empty() {
            let other = &self.checkpoints[earlier % self.checkpoints.len()];
            compare::diff(&other.snapshot.diff(&snapshot), &other.model, &self.model);
        }
        if self.checkpoints.len() == draw::CHECKPOINTS {
            self.checkpoints.remove(earlier);
        }
        let (model, order) = (self.model.clone(), compare::order(&self.world));
        self.checkpoints.push(Checkpoint { snapshot, model, order });
        self.checkpoints.len() - 1
    }

    fn restore(&mut self, at: usize, into_spare: bool, focus: Pick) {
        if into_spare {
            std::mem::swap(&mut self.world, &mut self.spare);
        }
        let checkpoint = &self.checkpoints[at];
        self.world.restore(&checkpoint.snapshot).unwrap();
        self.model = checkpoint.model.clone();
        assert_eq!(compare::order(&self.world), checkpoint.order);
        self.reset_mirror();
        self.compare(focus);
    }

    /// The same operations from the same snapshot give the same ids and order.
    fn replay(&mut self, ops: &[Op<Pick>], into_spare: bool) {
        let start = self.checkpoint(0);
        let mut first = Vec::new();
        for op in ops {
            let op = op.resolve(&self.model);
            first.push((op, self.apply(op)));
        }
        let order = compare::order(&self.world);
        self.restore(start, into_spare, Pick::FIRST);
        first.into_iter().for_each(|(op, made)| assert_eq!(self.apply(op), made));
        assert_eq!(compare::order(&self.world), order);
    }

    fn restore_entity(&mut self, at: usize, entity: Pick) {
        let Checkpoint { snapshot, model: past, .. } = &self.checkpoints[at];
        let entity = entity.resolve(past);
        let (model, result) = (&mut self.model, self.world.restore_entity(entity, snapshot));
        let Some(old) = past.things.get(&entity) else {
            return assert_eq!(result, Err(Error::NotInSnapshot(entity)));
        };
        match model.things.keys().copied().find(|holder| holder.index() == entity.index()) {
            Some(holder) if holder != entity => {
                return assert!(
                    matches!(result, Err(Error::SlotTaken { entity: e, holder: h, .. }) if (e, h) == (entity, Some(holder)))
                );
            }
            Some(_) => model.assign(entity, old.values),
            None => {
                model.dead.remove(&entity);
                model.birth(entity, old.values);
            }
        }
        assert_eq!(result, Ok(()));
        // On another timeline the handle may have been a prefab's, which observers pass over.
        self.reset_mirror();
    }

    fn populate(&mut self, start: usize) {
        let prefab = self.apply(Op::SpawnPrefab(Shape::Owning, 1))[0];
        self.apply(Op::InstantiateMany(prefab, start / 8));
        let batch = self.apply(Op::SpawnBatch(Shape::Pair, start));
        for (at, pair) in batch.windows(2).enumerate().take(1500) {
            self.apply(Op::Relate(pair[1], Link::Likes, 0, pair[0]));
            self.apply(Op::Insert(pair[0], Kind::Sparse, at as i32 % op::NUMBERS));
        }
    }

    fn take(&mut self, step: &Step) {
        let held = self.checkpoints.len();
        match *step {
            Step::Do(op) => _ = self.apply(op.resolve(&self.model)),
            Step::Queue(ref ops) => self.apply_queued(ops),
            Step::Compare { focus } => self.compare(focus),
            Step::Snapshot { earlier } => _ = self.checkpoint(earlier),
            Step::Restore { .. } | Step::RestoreEntity { .. } if held == 0 => {}
            Step::Restore { from, into_spare, focus } => self.restore(from % held, into_spare, focus),
            Step::RestoreEntity { from, entity } => self.restore_entity(from % held, entity),
            Step::Replay { ref ops, into_spare } => self.replay(ops, into_spare),
        }
    }
}

fn run(size: Size) {
    // Large worlds are not emptied, or most of their steps would run on a small one.
    let op = draw::op(size.batch, size.start < 1000);
    let steps = sequence(draw::step(&op, size.rarity), size.steps);
    // However rare snapshots are, each case ends with one.
    let inputs = (proptest::bool::weighted(size.observed), steps, draw::replay(&op));
    check(size.cases, inputs, |(is_observed, steps, last)| {
        let mut trial = Trial::new(is_observed);
        trial.populate(size.start);
        steps.iter().chain([&last]).for_each(|step| trial.take(step));
        trial.compare(Pick::FIRST);
    });
}

#[test]
fn a_few_entities() {
    run(Size { cases: 36, steps: 400, start: 0, batch: 6, rarity: 10, observed: 0.33 });
}

#[test]
fn across_pages() {
    run(Size { cases: 2, steps: 500, start: 1020, batch: 600, rarity: 40, observed: 0.0 });
}

#[test]
fn across_pages_under_observers() {
    run(Size { cases: 1, steps: 500, start: 1020, batch: 600, rarity: 40, observed: 1.0 });
}

#[test]
fn across_groups_of_pages() {
    run(Size { cases: 1, steps: 300, start: 32_770, batch: 600, rarity: 75, observed: 0.0 });
}
