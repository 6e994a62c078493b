//! Random operations, during which a user's code panics at a random point.
//!
//! The library calls `Clone`, `Drop`, observers, serde impls and more in the middle of moving raw memory.
//! Wherever such a call panics, no value may be dropped twice, read after its drop or leaked, and the world
//! must stay usable. [`crate::panics`] tries every point of chosen operations; this mixes them.

mod audit;
mod op;
mod scene;
mod values;

use crate::property::{check, sequence};
use audit::Contents;
use op::{NUMBERS, Op};
use scene::Scene;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use values::{Call, Fuse};

/// What a restore or a load is to leave in the world.
fn goal<'a>(scene: &'a Scene, op: &Op) -> Option<&'a Contents> {
    match *op {
        Op::Restore(at) => scene.snapshots.get(at).map(|(_, contents)| contents),
        #[cfg(feature = "serde")]
        Op::Load => scene.save.as_ref().map(|(_, contents)| contents),
        _ => None,
    }
}

/// Returns the kind of call that panicked, if one did.
fn step(scene: &mut Scene, op: &Op, fuse: Option<Fuse>) -> Option<Call> {
    let before = goal(scene, op).map(|_| audit::contents(&scene.world));
    values::set_fuse(fuse);
    let outcome = catch_unwind(AssertUnwindSafe(|| scene.perform(op)));
    let has_blown = values::set_fuse(None).is_none() && fuse.is_some();
    let panicked =
        outcome.err().map(|panic| *panic.downcast::<Call>().unwrap_or_else(|other| resume_unwind(other)));
    assert_eq!(panicked.is_some(), has_blown, "a panic did not reach the caller");
    assert_eq!(scene.commands.len(), 0);

    if panicked.is_some() || before.is_some() {
        let after = audit::contents(&scene.world);
        // A restore happens whole or not at all. Only a drop comes late enough to leave it done.
        if let (Some(before), Some(goal)) = (before, goal(scene, op)) {
            match panicked {
                None => assert_eq!(after, *goal),
                Some(Call::Drop) if matches!(op, Op::Restore(_)) => assert_eq!(after, *goal),
                Some(Call::Drop) => assert!(after == *goal || after == before),
                Some(_) => assert_eq!(after, before),
            }
        }
    }
    values::alive();
    panicked
}

/// Uses the world further, with no panic, and drops everything.
fn finish(mut scene: Scene) {
    (0..NUMBERS).for_each(|number| audit::indexes(&mut scene.world, number));
    for op in [
        Op::ReadChanges,
        Op::RunSystems,
        Op::Snapshot,
        Op::Restore(2),
        Op::Restore(1),
        Op::Clear,
        Op::Restore(0),
    ] {
        step(&mut scene, &op, None);
    }
    drop(scene);
    assert_eq!(values::alive(), (0, 0), "values leaked");
}

#[test]
fn a_panic_at_any_point_drops_nothing_twice_and_leaves_the_world_usable() {
    let panicked = RefCell::new(BTreeSet::new());
    // The larger worlds fill more than one page of a snapshot.
    for (cases, entities, longest_fuse) in [(200, 3, 150), (3, 520, 4000)] {
        check(cases, sequence((op::op(), op::fuse(longest_fuse)), 60), |steps| {
            values::reset();
            let mut scene = Scene::new(entities);
            for (op, fuse) in steps {
                panicked.borrow_mut().extend(step(&mut scene, &op, fuse));
            }
            finish(scene);
        });
    }

    use Call::*;
    let mut expected = vec![Clone, Drop, Observer, Required, Iterator, Hash, Eq, Command, System];
    if cfg!(feature = "serde") {
        expected.extend([Serialize, Deserialize]);
    }
    assert_eq!(Vec::from_iter(panicked.take()), expected, "some kind of call never panicked");
}
