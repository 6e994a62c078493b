//! Redo, and putting part of a world back from a snapshot.

use crate::property::{check, sequence};
use crate::support::{A, B, Log, Sparse, logging, sorted, world_of};
use sinew::prelude::*;

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
struct Owes(i32);
#[derive(Relation, Clone)]
#[relation(on_target_despawn = "refuse")]
struct Holds;
#[derive(Relation, Clone)]
#[relation(acyclic, on_target_despawn = "despawn")]
struct Needs;
#[derive(Relation, Clone)]
#[relation(symmetric)]
struct Knows;

#[test]
fn redo_takes_back_rewinds_until_a_new_frame_is_recorded() -> Result<(), Error> {
    let (mut world, mut history) = (World::new(), History::new(4));
    for _ in 0..6 {
        world.spawn(());
        history.record(&mut world)?;
    }
    history.rewind(&mut world, 1)?;
    history.rewind(&mut world, 2)?;
    assert_eq!((world.len(), history.numbers(), history.redo_len()), (3, 2..3, 3));
    assert!(matches!(history.redo(&mut world, 4), Err(Error::NothingToRedo { wanted: 4, held: 3, .. })));
    history.redo(&mut world, 2)?;
    assert_eq!((world.len(), history.redo_len()), (5, 1));
    assert!(history.iter().map(Snapshot::len).eq([3, 4, 5]));

    world.spawn(());
    history.redo(&mut world, 0)?;
    assert_eq!((world.len(), history.redo_len()), (5, 1));
    let ends: [fn(&mut History, &mut World); 3] =
        [|it, world| it.record(world).unwrap(), |it, _| _ = it.pop(), |it, _| it.clear()];
    for end in ends {
        let mut history = history.clone();
        end(&mut history, &mut world);
        assert!(history.redo(&mut world, 1).is_err());
    }
    Ok(())
}

#[test]
fn one_entitys_snapshot_loads_onto_another_in_any_world() -> Result<(), Error> {
    let mut world = World::new();
    let (model, copy, dead) = (world.spawn((A(1), Sparse(2))), world.spawn((A(0), B(0))), world.spawn(()));
    let (one, all) = (world.snapshot_of(model)?, world.snapshot()?);
    world.despawn(dead)?;
    world.restore_entity_from(copy, &one, model)?;
    assert_eq!((world.components(copy), world.get(copy)), (vec!["A", "Sparse"], Some(&A(1))));
    assert_eq!(world.restore_entity_from(dead, &one, model), Err(Error::NoSuchEntity(dead)));
    assert_eq!(world.restore_entity_from(model, &one, copy), Err(Error::NotInSnapshot(copy)));

    let (mut other, [only]) = world_of();
    other.restore_entity_from(only, &all, copy)?;
    assert_eq!(other.components(only), ["A", "B"]);
    Ok(())
}

#[test]
fn restoring_a_tree_undoes_its_despawn() -> Result<(), Error> {
    let (mut world, [fleet, first, ship, last, bank]) = world_of();
    [first, ship, last].into_iter().try_for_each(|child| world.relate(child, ChildOf, fleet))?;
    let guns = [world.spawn_child(ship, A(1))?, world.spawn_child(ship, A(2))?];
    world.set_name(guns[1], "Aft")?;
    world.relate(guns[0], Owes(5), bank)?;
    let start = world.snapshot()?;
    world.despawn(ship)?;
    world.insert(bank, B(1))?;

    let added = Log::new();
    world.on_add(logging!(added, |entity, _: &A, _, _| added.push(entity)));
    world.restore_tree(ship, &start)?;
    assert_eq!(start.diff(&world.snapshot()?).to_string(), format!("changed {bank}: +B\n"));
    assert!(world.sources::<ChildOf>(fleet).eq([first, ship, last]));
    assert_eq!((added.take(), world.lookup_in(ship, "Aft")), (guns.to_vec(), Some(guns[1])));
    Ok(())
}

#[test]
fn a_tree_that_cannot_come_back_names_the_cause() -> Result<(), Error> {
    let (mut world, [top, root, child, outsider]) = world_of();
    world.relate(root, ChildOf, top)?;
    world.relate(child, ChildOf, root)?;
    world.set_name(child, "Gun")?;
    let start = world.snapshot()?;

    world.despawn(child)?;
    let squatter = world.spawn(());
    assert!(
        matches!(world.restore_tree(root, &start), Err(Error::SlotTaken { entity, .. }) if entity == child)
    );
    assert_eq!(world.restore_tree(squatter, &start), Err(Error::NotInSnapshot(squatter)));
    world.relate(squatter, ChildOf, root)?;
    world.relate(outsider, Holds, squatter)?;
    assert!(
        matches!(world.restore_tree(root, &start), Err(Error::TargetInUse { source, .. }) if source == outsider)
    );
    world.unrelate::<Holds>(outsider, squatter)?;
    world.relate(outsider, ChildOf, root)?;
    world.set_name(outsider, "Gun")?;
    assert!(
        matches!(world.restore_tree(root, &start), Err(Error::DuplicateName { holder, .. }) if holder == outsider)
    );
    world.remove_name(outsider);
    world.unrelate::<ChildOf>(root, top)?;
    world.relate(top, ChildOf, outsider)?;
    assert!(matches!(world.restore_tree(root, &start), Err(Error::Cycle { .. })));
    world.unrelate::<ChildOf>(top, outsider)?;

    world.restore_tree(root, &start)?;
    assert!(world.sources::<ChildOf>(root).eq([outsider, child]) && !world.contains(squatter));
    Ok(())
}

fn edit(world: &mut World, (what, first, second): (u8, usize, usize)) {
    let pick = |at| world.entities().nth(at % world.len().max(1));
    let Some((entity, other)) = pick(first).zip(pick(second)) else {
        world.spawn(());
        return;
    };
    // Many of these are refused, which is as good an edit as any.
    _ = match what {
        0 | 1 => world.spawn_child(entity, A(second as i32)).map(drop),
        2 => world.insert(entity, Sparse(second as i32)),
        3 => world.set_name(entity, ["x", "y", "z"][second % 3]),
        4 => world.relate(entity, ChildOf, other),
        5 => world.relate(entity, Owes(first as i32), other),
        6 => world.relate(entity, Needs, other),
        7 if first % 4 == 0 => world.relate(entity, Holds, other),
        7 => world.relate(entity, Knows, other),
        8 => world
            .target::<ChildOf>(entity)
            .map_or(Ok(()), |parent| world.reorder::<ChildOf>(entity, parent, 0)),
        9 => world
            .target::<ChildOf>(entity)
            .map_or(Ok(()), |it| world.unrelate::<ChildOf>(entity, it).map(drop)),
        _ => world.despawn(entity),
    };
}

fn assert_links_are_back<R: Relation>(world: &World, then: &Snapshot, members: &[Entity]) {
    for &member in members {
        assert!(world.targets::<R>(member).eq(then.targets::<R>(member).filter(|&it| world.contains(it))));
        let is_member = |source: &Entity| members.contains(source);
        assert!(world.sources::<R>(member).filter(is_member).eq(then.sources::<R>(member).filter(is_member)));
    }
}

#[test]
fn a_tree_comes_back_whole_or_not_at_all() {
    let edits = |kinds: u8, len| sequence((0..kinds, 0..60_usize, 0..60_usize), len);
    let outcomes = Log::new();
    check(300, (edits(9, 24), edits(13, 10), 0..5_usize), |(early, late, root)| {
        let (mut world, [_, _, _]) = world_of();
        early.into_iter().for_each(|op| edit(&mut world, op));
        let then = world.snapshot().unwrap();
        late.into_iter().for_each(|op| edit(&mut world, op));
        let before = world.snapshot().unwrap();

        let mut members = vec![then.entities().nth(root % then.len()).unwrap()];
        let outcome = world.restore_tree(members[0], &then);
        let diff = before.diff(&world.snapshot().unwrap());
        outcomes.push(outcome.is_ok());
        if outcome.is_err() {
            return assert!(diff.is_empty(), "{outcome:?}\n{diff}");
        }
        for at in 0.. {
            let Some(&member) = members.get(at) else { break };
            members.extend(then.sources::<ChildOf>(member));
            assert_eq!(
                (world.name(member), world.components(member)),
                (then.name(member), then.components(member))
            );
            let known = then.targets::<Knows>(member).filter(|&it| world.contains(it));
            assert_eq!(sorted(world.targets::<Knows>(member)), sorted(known));
            assert_eq!(world.get::<Sparse>(member), then.get(member));
            assert!(
                world
                    .targets::<Owes>(member)
                    .all(|it| world.relation::<Owes>(member, it) == then.relation(member, it))
            );
            assert!(world.sources::<ChildOf>(member).all(|child| then.contains(child)));
        }
        assert_links_are_back::<ChildOf>(&world, &then, &members);
        assert_links_are_back::<Owes>(&world, &then, &members);
        assert_links_are_back::<Needs>(&world, &then, &members);
        // Outsiders change only in symmetric links, and by losing their links to the despawned.
        let is_edited =
            |entity| diff.differences(entity).any(|it| it.aspect != sinew::Aspect::Relation("Knows"));
        let mut changed = diff.changed().filter(|&entity| !members.contains(&entity) && is_edited(entity));
        assert!(diff.despawned().count() > 0 || changed.next().is_none());
        assert!(diff.spawned().all(|entity| members.contains(&entity)));
    });
    let outcomes = outcomes.take();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
