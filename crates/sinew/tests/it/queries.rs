//! Which entities a query matches, and the ways to get at them one by one.

use crate::support::*;
use sinew::prelude::*;
use sinew::{QueryData, ReadOnly, StaticFilter};

/// Entities with every mix of `A`, `B`, `Tag`, `Sparse` and `SparseTag`. Each value is its entity's index.
/// With `crowd`, most have no sparse component, which makes queries go by the sparse sets.
fn mixed_world(crowd: bool) -> World {
    let mut world = World::new();
    for n in 0..if crowd { 700 } else { 96 } {
        let (entity, mix) = (world.spawn(()), if n < 96 { n } else { n % 8 });
        let has = |bit: i32| mix >> bit & 1 != 0;
        has(0).then(|| world.insert(entity, A(n)));
        has(1).then(|| world.insert(entity, B(n)));
        has(2).then(|| world.insert(entity, Tag));
        has(3).then(|| world.insert(entity, Sparse(n)));
        has(4).then(|| world.insert(entity, SparseTag));
    }
    world
}

/// Checks every way of asking against `wanted`, which takes whether the entity has each of the five.
#[track_caller]
fn assert_matches<D: ReadOnly, F: StaticFilter>(wanted: fn([bool; 5]) -> bool) {
    for world in [false, true].map(mixed_world) {
        let has = |e| {
            [
                World::has::<A>,
                World::has::<B>,
                World::has::<Tag>,
                World::has::<Sparse>,
                World::has::<SparseTag>,
            ]
            .map(|has| has(&world, e))
        };
        let expected: Vec<Entity> = world.entities().filter(|&entity| wanted(has(entity))).collect();
        let query = world.query::<(Entity, D)>().filter::<F>();
        assert_eq!(sorted(query.iter().map(|item| item.0)), expected);
        assert_eq!(sorted(world.entities().filter(|&entity| query.get(entity).is_some())), expected);
        assert_eq!((query.len(), query.is_empty()), (expected.len(), expected.is_empty()));
    }
}

#[test]
fn data_terms_match_in_tables_and_sparse_sets() {
    assert_matches::<(), ()>(|_| true);
    assert_matches::<&C, ()>(|_| false);
    assert_matches::<(&A, &Tag), ()>(|[a, _, tag, ..]| a && tag);
    assert_matches::<(&A, &Sparse, &SparseTag), ()>(|[a, _, _, sparse, tag]| a && sparse && tag);
    assert_matches::<(Option<&A>, Option<&Sparse>, Has<B>), ()>(|_| true);
    assert_matches::<Or<((&A, &B), &Sparse)>, ()>(|[a, b, _, sparse, _]| a && b || sparse);
}

#[test]
fn filters_match_in_tables_and_sparse_sets() {
    assert_matches::<(), (With<A>, Without<Tag>)>(|[a, _, tag, ..]| a && !tag);
    assert_matches::<(), (With<Sparse>, Without<SparseTag>)>(|[.., sparse, tag]| sparse && !tag);
    assert_matches::<(), Or<(With<A>, Without<Sparse>)>>(|[a, _, _, sparse, _]| a || !sparse);
    assert_matches::<(), Not<(With<B>, With<SparseTag>)>>(|[_, b, .., tag]| !(b && tag));
    assert_matches::<(), (With<Sparse>, Without<Sparse>)>(|_| false);
}

#[test]
fn optional_terms_give_each_entitys_own_values() {
    type Terms<'a> =
        (Option<&'a mut A>, Option<(&'a B, Mut<'a, Sparse>)>, Has<SparseTag>, Or<(&'a Tag, &'a SparseTag)>);
    let (mut world, plain) = (mixed_world(false), mixed_world(false));
    let query = world.query_mut::<(Entity, Terms)>();
    assert_eq!(query.len(), 72);
    for (entity, (a, pair, has, (tag, sparse_tag))) in query {
        assert_eq!(a.as_deref(), plain.get::<A>(entity));
        assert_eq!(
            pair.map(|(b, sparse)| (*b, *sparse)),
            plain.get(entity).copied().zip(plain.get(entity).copied())
        );
        assert_eq!(
            (has, tag, sparse_tag),
            (plain.has::<SparseTag>(entity), plain.get(entity), plain.get(entity))
        );
    }
}

#[test]
fn a_query_that_aliases_is_refused_before_any_access() {
    #[track_caller]
    fn assert_refused<D: QueryData>(name: &str) {
        for mut world in [World::new(), mixed_world(false)] {
            let message = panic_message(|| world.query_mut::<D>().len());
            assert_mentions(message, &[&format!("borrows {name} mutably"), "name it once"]);
            assert_eq!(world.query::<Entity>().len(), world.len());
        }
    }
    assert_refused::<(&A, &mut A)>("A");
    assert_refused::<(&mut A, (&B, Mut<A>))>("A");
    assert_refused::<(Option<&mut Sparse>, Option<&Sparse>)>("Sparse");
    assert_refused::<Or<(&A, &mut A)>>("A");
    assert_refused::<(&mut A, Up<A>)>("A");
    assert_eq!(mixed_world(false).query_mut::<(&A, &A, &mut B, Has<B>)>().len(), 24);
}

#[test]
fn a_query_finds_tables_that_appear_grow_and_empty_after_its_first_use() {
    let mut world = World::new();
    let sum = |world: &World| world.query::<&A>().iter().map(|a| a.0).sum::<i32>();
    assert_eq!(sum(&world), 0);
    let first = world.spawn(A(1));
    assert_eq!(sum(&world), 1);
    world.spawn((A(2), B(0)));
    assert_eq!(sum(&world), 3);
    world.spawn_batch([A(1); 1000]);
    assert_eq!(sum(&world), 1003);
    world.despawn_all::<With<B>>().unwrap();
    assert_eq!(sum(&world), 1001);
    world.insert(first, B(0)).unwrap();
    assert_eq!(sum(&world), 1001);
}

#[test]
fn many_entities_are_borrowed_at_once_or_the_error_says_why_not() {
    let mut world = World::new();
    let [a, b, other, dead] =
        [world.spawn(A(1)), world.spawn((A(2), Tag)), world.spawn(B(0)), world.spawn(A(0))];
    world.despawn(dead).unwrap();
    let mut query = world.query_mut::<&mut A>();
    let [first, second] = query.get_many_mut([b, a]).unwrap();
    std::mem::swap(first, second);
    assert_eq!((query.get(a), query.get(b)), (Some(&A(2)), Some(&A(1))));
    assert_eq!(query.get_many_mut([a, b, a]), Err(Error::DuplicateEntity(a)));
    assert_eq!(query.get_many_mut([a, dead]), Err(Error::NoSuchEntity(dead)));
    assert_mentions(query.get_many_mut([a, other]).unwrap_err(), &["2v1", "&mut A"]);
}

#[test]
fn single_wants_exactly_one() {
    let mut world = World::new();
    assert_mentions(world.query::<&A>().single().unwrap_err(), &["&A", "0 entities"]);
    world.spawn(A(1));
    world.query_mut::<&mut A>().single_mut().unwrap().0 += 1;
    assert_eq!(world.query::<&A>().single(), Ok(&A(2)));
    world.spawn((A(1), Tag));
    assert!(matches!(world.query::<&A>().single(), Err(Error::NotSingle { found: 2, .. })));
}

#[test]
fn single_asks_the_only_holder_of_a_sparse_component_for_all_the_other_terms() -> Result<(), Error> {
    fn found<T: std::fmt::Debug>(single: Result<T, Error>) -> usize {
        let Err(Error::NotSingle { found, .. }) = single else { panic!("{single:?}") };
        found
    }
    let mut world = World::new();
    let [other, holder] = [world.spawn(A(1)), world.spawn((A(2), Sparse(5)))];
    let changed = |world: &mut World| world.reader("test").query::<&A, Changed<A>>().len();
    assert_eq!(changed(&mut world), 2);
    world.query_mut::<&mut A>().filter::<With<Sparse>>().into_single()?.0 += 1;
    assert_eq!(changed(&mut world), 1);
    let snapshot = world.snapshot()?;
    world.query_mut::<(Mut<A>, &mut Sparse)>().into_single().map(|(mut a, held)| (a.0, held.0) = (0, 0))?;
    assert_eq!(changed(&mut world), 1);
    world.restore(&snapshot)?;
    assert_eq!(world.query::<(&A, &Sparse)>().single(), Ok((&A(3), &Sparse(5))));
    assert_eq!(world.query::<&A>().filter::<Without<Sparse>>().single(), Ok(&A(1)));

    assert_eq!(found(world.query::<(&B, &Sparse)>().single()), 0);
    assert_eq!(found(world.query_mut::<&mut Sparse>().related_to::<ChildOf>(other).single_mut()), 0);
    world.insert(holder, Disabled)?;
    assert_eq!(found(world.query::<&Sparse>().single()), 0);
    world.remove::<Disabled>(holder);
    world.insert(other, Sparse(6))?;
    assert_eq!(found(world.query::<&Sparse>().single()), 2);
    Ok(())
}

#[test]
fn each_pair_comes_once() {
    let mut world = World::new();
    world.spawn_batch([1, 2].map(|n| (A(n), B(0))));
    world.spawn_batch([4, 8].map(|n| (A(n), B(0), Tag)));
    assert_eq!(sorted(world.query::<&A>().pairs().map(|[x, y]| x.0 + y.0)), [3, 5, 6, 9, 10, 12]);
    world.query_mut::<(&A, &mut B)>().for_each_pair(|(x, x_sum), (y, y_sum)| {
        x_sum.0 += y.0;
        y_sum.0 += x.0;
    });
    assert!(world.query::<(&A, &B)>().iter().all(|(own, others)| own.0 + others.0 == 15));
    assert_eq!(world.query::<&C>().pairs().count(), 0);
}

#[test]
fn a_query_goes_in_entity_order_or_by_a_key_with_ties_in_entity_order() {
    let mut world = mixed_world(false);
    let odd = || (1..96).step_by(2);
    let mut by_key: Vec<i32> = odd().collect();
    by_key.sort_by_key(|n| n % 5);
    let values = |query: Query<&A>| query.iter().map(|a| a.0).collect::<Vec<_>>();
    assert!(!values(world.query()).is_sorted());
    assert_eq!(values(world.query().in_entity_order()), sorted(odd()));
    assert_eq!(values(world.query::<&A>().sorted_by_key(|a| a.0 % 5)), by_key);
    assert_eq!(values(world.query::<&A>().sorted_by(|x, y| (x.0 % 5).cmp(&(y.0 % 5)))), by_key);

    let mut next = 0..;
    world.query_mut::<&mut A>().sorted_by_key(|a| -a.0).for_each(|a| a.0 = next.next().unwrap());
    assert!(values(world.query().in_entity_order()).into_iter().eq((0..48).rev()));
}

#[test]
fn a_filter_on_a_sorted_query_narrows_it_and_brings_in_nobody() {
    let mut world = World::new();
    let [first, _, last] = [world.spawn((A(0), B(0))), world.spawn((A(1), Tag)), world.spawn(A(2))];
    let hidden = world.spawn((A(3), Disabled));
    let query = world.query::<Entity>().in_entity_order().filter::<(Without<Tag>, Allow<Disabled>)>();
    assert!(query.iter().eq([first, last]) && !query.contains(hidden));
}

#[test]
fn a_reborrowed_query_leaves_the_original_whole() {
    let mut world = mixed_world(false);
    let mut query = world.query_mut::<&mut A>();
    query.reborrow().filter::<With<SparseTag>>().for_each(|a| a.0 = -1);
    assert_eq!((query.len(), query.iter().filter(|a| a.0 == -1).count()), (48, 24));
}

#[test]
fn an_iterator_knows_its_length_and_can_be_finished_by_a_fold() {
    let world = mixed_world(false);
    let query = world.query::<&A>();
    let all: Vec<&A> = query.iter().collect();
    for taken in [0, 1, 12, 13, 48] {
        let (mut rest, mut visited) = (query.iter(), Vec::new());
        (0..taken).for_each(|_| visited.extend(rest.next()));
        assert_eq!(rest.len(), 48 - taken);
        rest.for_each(|a| visited.push(a));
        assert_eq!(visited, all);
    }
}

#[test]
fn look_ups_follow_a_query_as_it_matches_one_table_or_another_or_several() {
    let (mut world, [outsider]) = world_of();
    let mut held = Vec::new();
    let check = |world: &World, held: &[Entity]| {
        let (query, untagged) =
            (world.query::<(&B, &A)>(), world.query::<&A>().filter::<Without<SparseTag>>());
        for &entity in held.iter().chain([&outsider]) {
            let expected = world.get::<B>(entity).zip(world.get::<A>(entity));
            assert_eq!(query.get(entity), expected);
            assert_eq!(untagged.get(entity), world.get(entity).filter(|_| !world.has::<SparseTag>(entity)));
        }
    };
    let steps: [fn(&mut World, &mut Vec<Entity>); 7] = [
        |world, held| held.extend(world.spawn_batch((0..2).map(|n| (A(n), B(-n))))),
        |world, held| world.insert(held[1], SparseTag).unwrap(),
        |world, held| held.push(world.spawn((A(2), B(-2), C(0)))),
        // The first table's columns move while it is not the only one.
        |world, held| held.extend(world.spawn_batch((3..500).map(|n| (A(n), B(-n))))),
        |world, _| _ = world.despawn_all::<(With<A>, Without<C>)>(),
        |world, _| world.shrink_to_fit(),
        |world, held| _ = world.remove::<B>(held[2]),
    ];
    for step in steps {
        step(&mut world, &mut held);
        check(&world, &held);
    }
}

#[test]
fn a_look_up_in_a_query_of_one_table_heeds_its_narrowing() {
    let (mut world, [parent]) = world_of();
    let (child, stranger) = (world.spawn_child(parent, A(1)).unwrap(), world.spawn(A(2)));
    let children = world.query::<&A>().related_to::<ChildOf>(parent);
    assert_eq!([children.get(child), children.get(stranger)], [Some(&A(1)), None]);
    let children = children.filter::<Without<B>>();
    assert_eq!([children.get(child), children.get(stranger)], [Some(&A(1)), None]);
}
