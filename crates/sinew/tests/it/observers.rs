//! When observers run, what they see, and when their commands apply.

use crate::support::*;
use sinew::prelude::*;

#[derive(Relation, Clone, Copy, Debug)]
#[relation(exclusive)]
struct Chases(i32);

/// Logs each add, overwrite and removal of `T`, which the world must agree with at that moment.
fn watch<T: Component + PartialEq + std::fmt::Debug>(world: &mut World, log: &Log<String>) {
    world.on_add::<T>(logging!(log, |entity, value, world, _| {
        assert_eq!(world.get(entity), Some(value));
        log.push(format!("+{value:?}"));
    }));
    world.on_overwrite::<T>(logging!(log, |entity, old, new, world, _| {
        assert_eq!(world.get(entity), Some(new));
        log.push(format!("{old:?}>{new:?}"));
    }));
    world.on_remove::<T>(logging!(log, |entity, value, world, _| {
        assert_eq!(world.get(entity), Some(value));
        log.push(format!("-{value:?}"));
    }));
}

#[test]
fn they_run_in_the_order_registered_for_just_what_changed() -> Result<(), Error> {
    let (mut world, log) = (World::new(), Log::new());
    // The paths that these took without observers must not be remembered.
    let entity = world.spawn((A(0), Sparse(0)));
    world.insert(entity, Sparse(0))?;
    watch::<Sparse>(&mut world, &log);
    watch::<A>(&mut world, &log);
    watch::<B>(&mut world, &log);
    watch::<Tag>(&mut world, &log);

    let entity = world.spawn((A(1), Sparse(1)));
    assert_eq!(log.take(), ["+Sparse(1)", "+A(1)"]);
    world.insert(entity, (Tag, A(2)))?;
    world.insert(entity, Sparse(2))?;
    world.insert(entity, Tag)?;
    assert_eq!(log.take(), ["A(1)>A(2)", "+Tag", "Sparse(1)>Sparse(2)", "Tag>Tag"]);
    assert_eq!(world.remove::<(A, B)>(entity), None);
    assert_eq!(log.take(), ["-A(2)"]);
    world.despawn(entity)?;
    assert_eq!(log.take(), ["-Sparse(2)", "-Tag"]);
    Ok(())
}

#[test]
fn they_see_instances_and_batches_but_no_prefab_restore_or_clear() -> Result<(), Error> {
    let (mut world, log) = (World::new(), Log::new());
    watch::<A>(&mut world, &log);
    let prefab = world.spawn_prefab(A(1));
    world.insert(prefab, A(2))?;
    let instance = world.instantiate(prefab)?;
    world.instantiate_many(prefab, 2)?;
    world.clone_entity(instance)?;
    world.spawn_batch([A(3)]);
    assert_eq!(log.take(), ["+A(2)", "+A(2)", "+A(2)", "+A(2)", "+A(3)"]);

    let full = world.snapshot()?;
    world.clear();
    world.restore(&full)?;
    world.despawn(instance)?;
    assert_eq!(log.take(), ["-A(2)"]);
    Ok(())
}

#[test]
fn they_see_what_rules_add_and_take_off() -> Result<(), Error> {
    #[derive(Component, Debug, PartialEq)]
    #[component(one_of = "side", requires(A))]
    struct FaceUp;
    #[derive(Component, Debug, PartialEq)]
    #[component(one_of = "side")]
    struct FaceDown;

    let (mut world, log) = (World::new(), Log::new());
    let card = world.spawn(FaceDown);
    watch::<FaceUp>(&mut world, &log);
    watch::<A>(&mut world, &log);
    watch::<FaceDown>(&mut world, &log);
    world.insert(card, FaceUp)?;
    assert_eq!(log.take(), ["-FaceDown", "+FaceUp", "+A(0)"]);
    Ok(())
}

#[test]
fn entering_and_leaving_a_filter_is_seen_once() -> Result<(), Error> {
    type Idle = (With<A>, Without<SparseTag>, Not<Related<Chases>>);
    let ((mut world, [mouse, bird]), log) = (world_of(), Log::new());
    world.on_enter::<Idle>(logging!(log, |_, _, _| log.push("in")));
    world.on_exit::<Idle>(logging!(log, |_, _, _| log.push("out")));

    let cat = world.spawn(A(0));
    world.insert(cat, (A(1), B(1)))?;
    assert_eq!(log.take(), ["in"]);
    world.insert(cat, SparseTag)?;
    world.remove::<SparseTag>(cat);
    world.disable(cat)?;
    world.enable(cat)?;
    assert_eq!(log.take(), ["out", "in", "out", "in"]);
    world.relate(cat, Chases(0), mouse)?;
    world.relate(cat, Chases(0), bird)?;
    assert_eq!(log.take(), ["out"]);
    world.despawn(bird)?;
    world.despawn(cat)?;
    assert_eq!(log.take(), ["in", "out"]);
    Ok(())
}

#[test]
fn a_link_is_seen_as_it_is_made_and_however_it_breaks() -> Result<(), Error> {
    let ((mut world, [cat, mouse, bird]), log) = (world_of(), Log::new());
    world.on_relate::<Chases>(logging!(log, |_, target, value, _, _| log.push((value.0, target))));
    world.on_unrelate::<Chases>(logging!(log, |source, target, value, world, _| {
        assert_eq!(world.target::<Chases>(source), Some(target));
        log.push((-value.0, target));
    }));
    world.relate(cat, Chases(1), mouse)?;
    world.relate(cat, Chases(2), bird)?;
    world.despawn(bird)?;
    world.relate(cat, Chases(3), mouse)?;
    world.unrelate::<Chases>(cat, mouse)?;
    world.relate(cat, Chases(4), mouse)?;
    world.despawn(cat)?;
    let expected =
        [(1, mouse), (2, bird), (3, mouse), (4, mouse)].map(|(value, to)| [(value, to), (-value, to)]);
    assert_eq!(log.take(), expected.concat());
    Ok(())
}

#[test]
fn each_descendant_of_a_despawned_tree_is_seen_once_and_whole() -> Result<(), Error> {
    let (mut world, log) = (World::new(), Log::new());
    let [root, left, right, leaf] = [0, 1, 2, 3].map(|number| world.spawn(A(number)));
    for (child, parent) in [(left, root), (right, root), (leaf, left)] {
        world.relate(child, ChildOf, parent)?;
    }
    world.on_despawn(logging!(log, |entity, world, _| {
        let value = |entity| world.get::<A>(entity).unwrap().0;
        log.push((value(entity), world.target::<ChildOf>(entity).map(value)));
    }));
    assert_eq!(world.despawn_all::<With<A>>()?, 4);
    assert_eq!(log.take(), [(3, Some(1)), (2, Some(0)), (1, Some(0)), (0, None)]);
    Ok(())
}

#[test]
fn children_are_seen_to_go_before_their_parents_whatever_their_rows() -> Result<(), Error> {
    let (mut world, log) = (World::new(), Log::new());
    let [leaf, root, branch] = [0, 1, 2].map(|number| world.spawn(A(number)));
    world.relate(leaf, ChildOf, branch)?;
    world.relate(branch, ChildOf, root)?;
    world.on_despawn(logging!(log, |entity, _, _| log.push(entity)));
    world.despawn_all::<With<A>>()?;
    assert_eq!(log.take(), [leaf, branch, root]);
    Ok(())
}

#[test]
fn observers_that_trigger_each_other_get_each_event_once_in_order() -> Result<(), Error> {
    let ((mut world, [entity]), log) = (world_of(), Log::new());
    world.on_event::<Ping>(logging!(log, |entity, &Ping(number), _, commands| {
        log.push(number);
        if number < 4 {
            commands.trigger(entity, Ping(2 * number));
            commands.trigger(entity, Ping(2 * number + 1));
        }
    }));
    let second = world.on_event::<Ping>(logging!(log, |_, ping, _, _| log.push(-ping.0)));
    world.trigger(entity, Ping(1))?;
    assert_eq!(log.take(), Vec::from_iter((1..8).flat_map(|number| [number, -number])));

    assert!(world.remove_observer(second) && !world.remove_observer(second));
    world.trigger(entity, Ping(9))?;
    world.despawn(entity)?;
    assert_eq!((world.trigger(entity, Ping(9)), log.take()), (Err(Error::NoSuchEntity(entity)), vec![9]));
    Ok(())
}

#[test]
fn an_endless_chain_is_an_error_and_ends() -> Result<(), Error> {
    for fan_out in [1, 2] {
        let (mut world, [entity]) = world_of();
        world.on_event::<Ping>(move |entity, _, _, commands| {
            (0..fan_out).for_each(|_| commands.trigger(entity, Ping(0)));
        });
        assert_mentions(world.trigger(entity, Ping(0)).unwrap_err(), &["endless", "Ping"]);
        world.insert(entity, A(1))?;
        world.despawn(entity)?;
        assert_eq!(world.take_errors(), []);
    }
    Ok(())
}

#[test]
fn commands_wait_for_the_whole_operation_and_report_what_they_skip() -> Result<(), Error> {
    let mut world = World::new();
    let prefab = world.spawn_prefab(A(0));
    world.scope(prefab, |world| world.spawn_prefab(A(1)))?;
    world.on_add::<A>(|entity, _, world, commands| {
        assert_eq!((world.query::<&A>().len(), world.query::<&B>().len()), (2, 0));
        commands.insert(entity, B(0));
    });
    world.on_despawn(|entity, _, commands| commands.insert(entity, C(0)));
    let root = world.instantiate(prefab)?;
    let child = world.sources::<ChildOf>(root).next().unwrap();
    assert_eq!(world.query::<&B>().len(), 2);
    world.despawn(root)?;
    assert_eq!(world.take_errors(), [child, root].map(Error::NoSuchEntity));
    Ok(())
}

#[test]
fn after_a_panic_in_one_its_commands_never_run() -> Result<(), Error> {
    let (mut world, [entity]) = world_of();
    world.on_add::<A>(|entity, value, _, commands| {
        commands.insert(entity, B(value.0));
        if value.0 == 0 {
            std::panic::resume_unwind(Box::new("a planned panic"));
        }
    });
    panic_message(|| world.insert(entity, A(0)));
    let next = world.spawn(A(1));
    assert_eq!(world.query::<(Entity, &B)>().single()?, (next, &B(1)));
    Ok(())
}

#[test]
fn a_world_that_an_observers_command_swaps_away_still_settles() {
    let (mut world, parked) = (World::new(), Log::new());
    world.on_add::<A>(|entity, a, _, commands| commands.insert(entity, B(a.0)));
    world.on_event::<Ping>(logging!(parked, |_, _, _, commands| {
        commands.spawn(A(1));
        commands.queue(logging!(parked, |world| parked.push(std::mem::take(world))));
    }));
    let entity = world.spawn(());
    world.trigger(entity, Ping(0)).unwrap();
    assert!(world.is_empty());

    // What was still queued when it was swapped away never runs.
    let mut old = parked.take().pop().unwrap();
    old.spawn(A(2));
    assert_eq!(old.query::<&B>().single(), Ok(&B(2)));
}

#[test]
fn a_prefab_sets_off_only_events_and_filters_that_name_it() -> Result<(), Error> {
    let mut world = World::new();
    let log = Log::new();
    world.on_add::<A>(logging!(log, |_, _, _, _| log.push("add")));
    world.on_despawn(logging!(log, |_, _, _| log.push("despawn")));
    world.on_enter::<With<A>>(logging!(log, |_, _, _| log.push("enter without prefabs")));
    world.on_enter::<(With<A>, Allow<Prefab>)>(logging!(log, |_, _, _| log.push("enter")));
    world.on_exit::<(With<A>, With<Prefab>)>(logging!(log, |_, _, _| log.push("exit")));
    world.on_event::<Ping>(logging!(log, |_, _, _, _| log.push("event")));

    let prefab = world.spawn_prefab(A(1));
    world.trigger(prefab, Ping(1))?;
    world.despawn(prefab)?;
    assert_eq!(log.take(), ["enter", "event", "exit"]);
    Ok(())
}

#[test]
fn of_new_and_held_components_only_the_new_are_heard_as_added() {
    for hears_overwrites in [false, true] {
        let (mut world, log) = (World::new(), Log::new());
        let entity = world.spawn((A(1), Sparse(1)));
        world.on_add(logging!(log, |_, _: &A, _, _| log.push("add A")));
        world.on_add(logging!(log, |_, _: &Sparse, _, _| log.push("add Sparse")));
        world.on_add(logging!(log, |entity, _: &B, world, _| {
            assert_eq!((world.get(entity), world.get(entity)), (Some(&A(2)), Some(&Sparse(2))));
            log.push("add B");
        }));
        if hears_overwrites {
            world.on_overwrite(logging!(log, |_, _: &A, _, _, _| log.push("overwrite A")));
        }
        let seen = |world: &mut World| {
            let changed = world.reader("changed").query::<(), Changed<A>>().len();
            [changed, world.reader("added").query::<(), Added<A>>().len()]
        };
        seen(&mut world);
        world.insert(entity, (A(2), B(2), Sparse(2))).unwrap();
        assert_eq!(log.take(), ["add B", "overwrite A"][..1 + usize::from(hears_overwrites)]);
        assert_eq!(seen(&mut world), [1, 0]);
    }
}
