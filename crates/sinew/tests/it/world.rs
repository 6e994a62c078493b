//! Handles, and the operations on one world that need no query.

use crate::property::{check, sequence};
use crate::support::*;
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::sample::Index;
use sinew::prelude::*;
use std::collections::BTreeSet;

#[test]
fn a_new_world_is_empty() {
    let world = World::new();
    assert_eq!((world.len(), world.is_empty(), world.entities().count()), (0, true, 0));
    assert!(world.query::<Entity>().filter::<(Allow<Disabled>, Allow<Prefab>)>().is_empty());
}

#[test]
fn a_handle_is_eight_bytes_that_print_convert_and_order() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
    let entity = World::new().spawn_batch([(); 4])[3];
    assert_eq!(format!("{entity} {entity:?} {entity:>5}"), "3v1 3v1   3v1");
    assert_eq!((entity.index(), entity.generation()), (3, 1));
    assert_eq!(
        (Entity::from_bits(entity.to_bits()), "3v1".parse::<Entity>().ok()),
        (Some(entity), Some(entity))
    );
    assert_eq!((Entity::from_bits(0), Entity::from_bits(3)), (None, None));
    for text in ["", "3", "3v0", "v1", "3v", "-3v1", "4294967296v1", "3v1v1"] {
        assert_eq!(text.parse::<Entity>().ok(), None, "{text:?}");
    }
    assert!(["1v1", "1v9", "2v1"].map(|text| text.parse::<Entity>().unwrap()).is_sorted());
}

#[test]
fn slots_are_recycled_and_no_handle_comes_twice() {
    check(4, sequence(vec(any::<Index>(), 1..=8), 350), |rounds| {
        let mut world = World::new();
        let mut living = Vec::new();
        let mut issued = BTreeSet::new();
        for leavers in rounds {
            while living.len() < 8 {
                living.push(world.spawn(A(0)));
                assert!(issued.insert(living[living.len() - 1]));
            }
            for leaver in leavers {
                world.despawn(living.swap_remove(leaver.index(living.len()))).unwrap();
            }
        }
        assert!(issued.iter().all(|entity| entity.index() < 8));
        assert_eq!(sorted(issued.into_iter().filter(|&entity| world.contains(entity))), sorted(living));
    });
}

#[test]
fn a_handle_that_names_nobody_touches_nothing() {
    let mut world = World::new();
    let stale = world.spawn((A(1), Sparse(1)));
    world.despawn(stale).unwrap();
    let (newcomer, freed) = (world.spawn((A(2), Sparse(2))), world.spawn(A(3)));
    world.despawn(freed).unwrap();
    assert_eq!(newcomer.index(), stale.index());

    let unborn = ["1v2", "0v3", "2v1", "4294967295v4294967295"].map(|text| text.parse::<Entity>().unwrap());
    for entity in [stale, freed].into_iter().chain(unborn) {
        let dead = Err(Error::NoSuchEntity(entity));
        assert!(!world.contains(entity) && !world.is_enabled(entity));
        assert!(!world.has::<A>(entity) && !world.has::<Sparse>(entity));
        assert!(world.get::<A>(entity).is_none() && world.get_mut::<Sparse>(entity).is_none());
        assert!(world.remove::<A>(entity).is_none() && world.remove::<Sparse>(entity).is_none());
        assert!(world.query::<&A>().get(entity).is_none() && !world.query::<()>().contains(entity));
        assert_eq!(world.insert(entity, B(9)), dead);
        assert_eq!(world.insert(entity, Sparse(9)), dead);
        assert_eq!(world.disable(entity), dead);
        assert_eq!(world.enable(entity), dead);
        assert_eq!(world.despawn(entity), dead);
        assert_mentions(Error::NoSuchEntity(entity), &[&entity.to_string()]);
    }
    assert_eq!(world.query::<(Entity, &A, &Sparse)>().single(), Ok((newcomer, &A(2), &Sparse(2))));
}

#[test]
fn insert_adds_or_replaces_each_part_of_a_bundle() {
    let mut world = World::new();
    let (entity, neighbour) = (world.spawn(A(1)), world.spawn(A(-1)));
    let values = |world: &World| {
        let all = world.query::<(&A, Option<&B>, Option<&Sparse>, Has<Tag>)>();
        all.get(entity).map(|(a, b, sparse, tag)| (a.0, b.map(|b| b.0), sparse.map(|s| s.0), tag)).unwrap()
    };
    world.insert(entity, A(2)).unwrap();
    assert_eq!(values(&world), (2, None, None, false));
    world.insert(entity, (A(3), B(3))).unwrap();
    assert_eq!(values(&world), (3, Some(3), None, false));
    world.insert(entity, (Tag, Sparse(4))).unwrap();
    assert_eq!(values(&world), (3, Some(3), Some(4), true));
    world.insert(entity, (Sparse(5), B(5), Tag)).unwrap();
    world.insert(entity, ()).unwrap();
    assert_eq!(values(&world), (3, Some(5), Some(5), true));
    assert_eq!(world.get::<A>(neighbour), Some(&A(-1)));
}

#[test]
fn removing_a_bundle_takes_what_is_there_and_returns_only_a_whole_one() {
    let mut world = World::new();
    let entity = world.spawn((A(1), B(2), Tag, Sparse(3), SparseTag));
    assert_eq!(world.remove::<C>(entity), None);
    assert_eq!(world.remove::<(B, C)>(entity), None);
    assert!(!world.has::<B>(entity));
    assert_eq!(world.remove::<(Tag, Sparse)>(entity), Some((Tag, Sparse(3))));
    assert_eq!(world.remove::<SparseTag>(entity), Some(SparseTag));
    assert_eq!(world.remove::<SparseTag>(entity), None);
    assert_eq!(world.remove::<A>(entity), Some(A(1)));
    assert!(world.contains(entity));
}

#[test]
fn a_component_can_be_removed_by_its_name() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Sparse(2)));
    assert_eq!(
        ["A", "A", "Sparse", "Nothing"].map(|name| world.remove_by_stable_name(entity, name)),
        [true, false, true, false]
    );
    assert!(!world.has::<A>(entity) && !world.has::<Sparse>(entity));
}

#[test]
fn toggling_a_sparse_component_moves_no_row() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..5).map(A));
    world.insert(entities[1], (Sparse(1), SparseTag)).unwrap();
    world.insert(entities[0], SparseTag).unwrap();
    world.remove::<(Sparse, SparseTag)>(entities[1]).unwrap();
    assert!(world.query::<Entity>().iter().eq(entities));
}

#[test]
fn a_batch_equals_a_loop_of_spawns() {
    fn check<T: Bundle>(make: fn(i32) -> T) {
        let [mut batched, mut looped] = [(); 2].map(|()| {
            let mut world = World::new();
            let early: Vec<Entity> = (0..9).map(|n| world.spawn(make(-n))).collect();
            [4, 0, 7].into_iter().for_each(|at| world.despawn(early[at]).unwrap());
            world
        });
        assert_eq!(batched.spawn_batch((0..0).map(make)), []);
        assert!(
            batched.spawn_batch((0..100).map(make)).into_iter().eq((0..100).map(|n| looped.spawn(make(n))))
        );
        let [batched, looped] =
            [&batched, &looped].map(World::query::<(Entity, Option<&A>, Option<&Sparse>)>);
        assert!(batched.len() == 106 && batched.iter().eq(looped.iter()));
    }
    check(|_| ());
    check(|n| (A(n), Tag));
    check(|n| (A(n), Sparse(n)));
}

#[test]
fn despawning_by_filter_passes_over_hidden_entities() {
    let mut world = World::new();
    let kept = [world.spawn(A(0)), world.spawn((A(1), Tag, Disabled)), world.spawn_prefab(Tag)];
    world.spawn_batch([(A(2), Tag), (A(3), Tag)]);
    world.spawn((Tag, Sparse(4)));
    assert_eq!(world.despawn_all::<With<B>>(), Ok(0));
    assert_eq!(world.despawn_all::<With<Tag>>(), Ok(3));
    assert!(world.entities().eq(kept));
    assert_eq!(world.despawn_all::<(With<Tag>, Allow<Disabled>)>(), Ok(1));
}

#[test]
fn clear_keeps_resources_and_leaves_old_handles_dead() {
    let (mut world, census) = (World::new(), Census::new());
    world.insert_resource(Score(3));
    let old = [world.spawn((census.token(), Sparse(1))), world.spawn(Disabled), world.spawn_prefab(A(1))];
    world.clear();
    assert_eq!((world.len(), census.alive(), world.resource::<Score>()), (0, 0, Ok(&Score(3))));
    world.spawn_batch([(); 3]);
    assert!(old.iter().all(|&entity| !world.contains(entity)) && world.query::<&Sparse>().is_empty());
}

#[test]
fn a_resource_is_added_replaced_written_and_removed() {
    let mut world = World::new();
    assert_mentions(world.resource::<Score>().unwrap_err(), &["Score", "insert_resource"]);
    assert_eq!(world.remove_resource::<Score>(), None);
    assert_eq!(world.insert_resource(Score(1)), None);
    assert_eq!(world.insert_resource(Score(2)), Some(Score(1)));
    world.resource_mut::<Score>().unwrap().0 += 1;
    assert!(world.has_resource::<Score>() && world.is_empty());
    assert_eq!(world.remove_resource::<Score>(), Some(Score(3)));
    assert_eq!(world.resource_mut::<Score>(), Err(Error::MissingResource("Score")));
}

#[test]
fn a_disabled_entity_keeps_its_data_and_hides_from_queries_that_do_not_name_it() {
    let mut world = World::new();
    let (hidden, shown) = (world.spawn((A(1), Sparse(1))), world.spawn((A(2), Sparse(2))));
    world.disable(hidden).unwrap();
    world.disable(hidden).unwrap();
    assert_eq!((world.len(), world.is_enabled(hidden), world.get::<A>(hidden)), (2, false, Some(&A(1))));
    assert_eq!(world.query::<Entity>().single(), Ok(shown));
    assert_eq!(world.query::<&Sparse>().single(), Ok(&Sparse(2)));
    assert_eq!(world.query::<&A>().get(hidden), None);
    assert_eq!(world.query::<Entity>().filter::<With<Disabled>>().single(), Ok(hidden));
    assert_eq!(world.query::<&A>().filter::<Allow<Disabled>>().len(), 2);
    assert_eq!(world.query::<Has<Disabled>>().len(), 2);
    world.enable(hidden).unwrap();
    assert_eq!(world.query::<(&A, &Sparse)>().get(hidden), Some((&A(1), &Sparse(1))));
}

#[test]
fn giving_back_memory_changes_nothing_that_can_be_seen() {
    let play = |edits: &[(u8, Index)], shrinks: bool| {
        let mut world = World::new();
        let mut seen = Vec::new();
        let mut entities = world.spawn_batch((0..200).map(A));
        for (step, (edit, whom)) in (0..).zip(edits) {
            let entity = *whom.get(&entities);
            match edit {
                0 => _ = world.insert(entity, (A(step), B(step))),
                1 => _ = world.insert(entity, Sparse(step)),
                2 => _ = world.remove::<(B, Sparse)>(entity),
                3 => _ = world.despawn(entity),
                4 => entities.push(world.spawn((A(step), C(step)))),
                _ => _ = world.despawn_all::<With<C>>(),
            }
            if shrinks && step % 7 == 0 {
                world.shrink_to_fit();
            }
            if step % 20 == 0 {
                let changed = world.reader("me").query::<(Entity, &A), Or<(Changed<A>, Changed<Sparse>)>>();
                seen.extend(changed.iter().map(|(entity, a)| (entity, *a)));
                seen.extend(world.reader("me").removed::<B>().map(|entity| (entity, A(0))));
            }
        }
        seen.extend(world.query::<(Entity, &A)>().iter().map(|(entity, a)| (entity, *a)));
        seen
    };
    check(4, sequence((0..6_u8, any::<Index>()), 600), |edits| {
        assert_eq!(play(&edits, true), play(&edits, false));
    });
}

#[test]
fn one_entity_is_read_and_written_without_keeping_a_query() -> Result<(), Error> {
    let mut world = World::from_iter([(A(1), Sparse(2))]);
    world.extend([B(5)]);
    let [entity, other] = world.entities().collect::<Vec<_>>()[..] else { panic!("two entities") };
    let changed = |world: &mut World| world.reader("me").query::<Entity, Changed<A>>().len();
    assert_eq!((changed(&mut world), world.query_one::<&A>(entity)), (1, Some(&A(1))));
    assert_eq!(changed(&mut world), 0);

    let (a, sparse) = world.query_one_mut::<(&mut A, &Sparse)>(entity).unwrap();
    a.0 += sparse.0;
    assert_eq!(changed(&mut world), 1);
    let only = world.query_mut::<&mut A>().into_single()?;
    only.0 *= 2;
    assert_eq!(changed(&mut world), 1);
    assert_eq!([entity, other].map(|entity| world.query_one::<&A>(entity)), [Some(&A(6)), None]);
    assert_eq!(world.components(entity), ["A", "Sparse"]);
    assert!(!world.contains(Entity::PLACEHOLDER) && world.components(Entity::PLACEHOLDER).is_empty());
    Ok(())
}

#[test]
fn a_lent_resource_comes_back_even_after_a_panic() {
    let mut world = World::new();
    assert_eq!(world.with_resource(|_, _: &mut Score| ()), Err(Error::MissingResource("Score")));
    world.resource_or_insert_with(|| Score(1)).0 += 1;
    assert_eq!(world.resource_or_insert_with(|| Score(9)), &Score(2));
    let before = world.snapshot().unwrap();
    let fail = |world: &mut World, score: &mut Score| {
        score.0 += 1;
        assert!(world.has_resource::<Score>(), "planned");
    };
    assert_eq!(panic_message(|| world.with_resource(fail)), "planned");
    assert_eq!((before.resource(), world.snapshot().unwrap().resource()), (Ok(&Score(2)), Ok(&Score(3))));
}

/// A world without a snapshot, a reader or an observer takes shorter paths, which must lead to the same place.
#[test]
fn ids_and_order_do_not_depend_on_what_is_recorded() {
    let play = |edits: &[(u8, usize)], prepare: fn(&mut World)| {
        let mut world = World::new();
        prepare(&mut world);
        let mut made = world.spawn_batch((0..40).map(A));
        for (n, (edit, age)) in (0..).zip(edits) {
            let entity = made[made.len() - 1 - age];
            match edit {
                0 => made.push(world.spawn(A(n))),
                1 => _ = world.despawn(entity),
                2 => _ = world.remove::<Sparse>(entity),
                _ => _ = world.insert(entity, Sparse(n)),
            }
        }
        // With many other rows, a query goes by the order of the sparse set.
        made.extend(world.spawn_batch([A(0); 400]));
        let in_table: Vec<_> = world.query::<(Entity, &A)>().iter().map(|(e, a)| (e, *a)).collect();
        let in_set: Vec<_> = world.query::<(Entity, &Sparse)>().iter().map(|(e, s)| (e, *s)).collect();
        (made, in_table, in_set)
    };
    check(4, sequence((0..5_u8, 0..40_usize), 400), |edits| {
        let plain = play(&edits, |_| {});
        assert!(plain == play(&edits, |world| _ = world.snapshot()));
        assert!(
            plain
                == play(&edits, |world| _ = world.reader("me").query::<(), (Changed<A>, Changed<Sparse>)>())
        );
        assert!(
            plain == play(&edits, |world| _ = world.on_exit::<Or<(With<A>, With<Sparse>)>>(|_, _, _| {}))
        );
    });
}

#[test]
fn take_removes_the_whole_bundle_or_none_of_it() -> Result<(), Error> {
    let mut world = World::new();
    let entity = world.spawn((A(1), Sparse(2), Tag));
    assert_eq!(world.take::<(A, B)>(entity), None);
    assert_eq!(world.take::<(Sparse, SparseTag)>(entity), None);
    assert_eq!(world.take::<(Tag, (Sparse, A))>(entity), Some((Tag, (Sparse(2), A(1)))));
    assert!(!world.has::<A>(entity) && !world.has::<Sparse>(entity) && !world.has::<Tag>(entity));
    world.despawn(entity)?;
    world.spawn(A(3));
    assert_eq!(world.take::<A>(entity), None);
    Ok(())
}
