//! Cascades and ancestors' values in a forest that changes a little between loops, so that what is kept gets mended.

use crate::heap::held_bytes;
use crate::support::*;
use sinew::prelude::*;
use sinew::{Nearest, QueryFilter, ReadOnly};
use std::collections::HashSet;

/// Compares a cascade with the order that its documentation gives, worked out by climbing from each entity.
fn check_cascade<R: sinew::Hierarchy, D: ReadOnly, F: QueryFilter>(
    world: &World,
    mut query: Query<'_, (Entity, D), F>,
) {
    let order: Vec<Entity> = query.iter().map(|item| item.0).collect();
    let matches: HashSet<Entity> = order.iter().copied().collect();
    let nearest = |entity| world.ancestors::<R>(entity).find(|above| matches.contains(above));
    let (mut expected, mut seen) = (Vec::new(), HashSet::new());
    for entity in order {
        let line = std::iter::successors(Some(entity), |&entity| nearest(entity));
        let due: Vec<Entity> = line.take_while(|&entity| seen.insert(entity)).collect();
        expected.extend(due.into_iter().rev().map(|entity| (entity, nearest(entity))));
    }
    let mut cascaded = Vec::new();
    query.cascade::<R>(|own, above| cascaded.push((own.0, above.map(|above| above.0))));
    assert_eq!(cascaded, expected);
}

fn check_one_of_the_queries(world: &World, which: u8) {
    match which {
        0 | 1 => check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, &A)>()),
        2 => check_cascade::<IsA, _, _>(world, world.query::<(Entity, &A)>()),
        3 => check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, &B)>()),
        4 => check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, ())>().filter::<Without<Sparse>>()),
        5 => check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, &Sparse)>()),
        6 => {
            check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, ())>().filter::<Related<ChildOf>>())
        }
        7 => check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, &B)>().in_entity_order()),
        8 => {
            let Some(first) = world.query::<Entity>().iter().next() else { return };
            check_cascade::<ChildOf, _, _>(
                world,
                world.query::<(Entity, &A)>().not_related_to::<ChildOf>(first),
            );
        }
        9 => {
            let mut query = world.query::<(Entity, Up<B>, Option<Nearest<Sparse, IsA>>, Option<&Sparse>)>();
            let look_up = query.clone();
            query.cascade::<ChildOf>(|own, above| {
                assert!([Some(own), above].iter().flatten().all(|item| look_up.get(item.0) == Some(*item)));
            });
            check_cascade::<ChildOf, _, _>(world, world.query::<(Entity, Up<B>)>());
        }
        _ => {
            let above = |entity| world.ancestors::<ChildOf>(entity);
            for (entity, up, nearest) in world.query::<(Entity, Option<Up<B>>, Option<Nearest<Sparse>>)>() {
                assert_eq!(up, above(entity).find_map(|above| world.get::<B>(above)));
                let mut line = std::iter::once(entity).chain(above(entity));
                assert_eq!(nearest, line.find_map(|above| world.get::<Sparse>(above)));
            }
        }
    }
}

fn toggle<T: Component + sinew::Bundle>(world: &mut World, entity: Entity, value: T) {
    if world.remove::<T>(entity).is_none() {
        world.insert(entity, value).unwrap();
    }
}

/// A link that would close a cycle is refused, which is no fault here.
fn edit(world: &mut World, random: &mut fastrand::Rng, snapshots: &mut Vec<Snapshot>) {
    let crowd: Vec<Entity> = world.query::<Entity>().iter().collect();
    let (Some(&one), Some(&other)) = (random.choice(&crowd), random.choice(&crowd)) else { return };
    let value = random.i32(..);
    match random.u8(..40) {
        0..8 => _ = world.relate(one, ChildOf, other),
        8..10 => _ = world.target::<ChildOf>(one).map(|parent| world.unrelate::<ChildOf>(one, parent)),
        10..12 => _ = world.relate(one, IsA, other),
        12..15 => toggle(world, one, A(value)),
        15..19 => toggle(world, one, B(value)),
        19..23 => toggle(world, one, Sparse(value)),
        23 => _ = world.insert(one, Disabled),
        24..29 if world.descendants::<ChildOf>(one).count() < 8 => _ = world.despawn(one),
        24..35 => {
            for child in world.spawn_batch((0..random.choice([1, 1, 1, 7]).unwrap()).map(A)) {
                world.relate(child, ChildOf, other).unwrap();
            }
        }
        35 => _ = world.instantiate_many(one, 2),
        36 | 37 => snapshots.push(world.snapshot().unwrap()),
        38 => snapshots.iter().rev().take(3).nth(random.usize(..3)).into_iter().for_each(|snapshot| {
            world.restore(snapshot).unwrap();
        }),
        _ if random.u8(..8) == 0 => world.shrink_to_fit(),
        _ => {}
    }
}

#[test]
fn a_mended_order_is_the_one_that_would_be_made_from_scratch() {
    for (seed, size, reach) in
        [(1, 12, 3), (2, 40, 40), (3, 40, 2), (4, 150, 150), (5, 150, 4), (6, 600, 600)]
    {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new();
        let mut crowd = world.spawn_batch((0..size as i32).map(A));
        if seed % 2 == 0 {
            random.shuffle(&mut crowd);
        }
        for at in 1..size {
            world.relate(crowd[at], ChildOf, crowd[random.usize(at.saturating_sub(reach)..at)]).unwrap();
            if random.u8(..3) == 0 {
                world.insert(crowd[at], B(at as i32)).unwrap();
            }
        }
        let mut snapshots = Vec::new();
        for _ in 0..120 {
            (0..random.choice([1, 1, 1, 2, 4, 16]).unwrap())
                .for_each(|_| edit(&mut world, &mut random, &mut snapshots));
            (0..3).for_each(|_| check_one_of_the_queries(&world, random.u8(..11)));
        }
    }
}

#[test]
fn runs_of_siblings_are_cut_where_one_leaves() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut world = World::new();
    let crowd = world.spawn_batch((0..500).map(A));
    for family in crowd.chunks(100) {
        family[1..].iter().for_each(|&child| world.relate(child, ChildOf, family[0]).unwrap());
    }
    let mut snapshots = Vec::new();
    for _ in 0..60 {
        check_one_of_the_queries(&world, 0);
        edit(&mut world, &mut random, &mut snapshots);
    }
}

#[test]
fn a_cascade_about_changes_reads_values_above() -> Result<(), Error> {
    let mut world = World::new();
    let chain = world.spawn_batch((0..4).map(A));
    chain.windows(2).try_for_each(|pair| world.relate(pair[1], ChildOf, pair[0]))?;
    for holder in 0..2 {
        world.insert(chain[holder], B(holder as i32))?;
        chain[2..].iter().try_for_each(|&entity| world.insert(entity, A(0)))?;
        let mut seen = Vec::new();
        world.reader("test").query::<(Entity, Up<B>), Changed<A>>().cascade::<ChildOf>(
            |(entity, up), above| {
                seen.push((entity, up.0, above.map(|above| above.1.0)));
            },
        );
        let value = holder as i32;
        assert_eq!(
            seen.last_chunk(),
            Some(&[(chain[2], value, (holder == 0).then_some(0)), (chain[3], value, Some(value))])
        );
    }
    Ok(())
}

#[test]
fn a_cascade_catches_up_with_more_links_than_are_logged() -> Result<(), Error> {
    let mut world = World::new();
    let crowd = world.spawn_batch((0..300).map(A));
    for parent in [0, 299, 150] {
        world.unrelate::<ChildOf>(crowd[parent], crowd[0]).ok();
        world.unrelate::<ChildOf>(crowd[parent], crowd[299]).ok();
        for &child in crowd.iter().filter(|&&child| child != crowd[parent]) {
            world.relate(child, ChildOf, crowd[parent])?;
        }
        check_one_of_the_queries(&world, 0);
    }
    Ok(())
}

#[test]
fn cascades_that_share_a_table_by_a_sparse_component_keep_to_their_own_rows() -> Result<(), Error> {
    fn deepen(mut with: Query<&mut A, With<Sparse>>, mut without: Query<&mut A, Without<Sparse>>) {
        with.cascade::<ChildOf>(|own, above| own.0 = above.map_or(100, |above| above.0 + 1));
        without.cascade::<ChildOf>(|own, above| own.0 = above.map_or(0, |above| above.0 + 1));
    }

    let mut world = World::new();
    let chain = world.spawn_batch([0; 5].map(A));
    chain.windows(2).try_for_each(|pair| world.relate(pair[1], ChildOf, pair[0]))?;
    let mut schedule = Schedule::new();
    schedule.add(deepen);
    for (marked, expected) in [(1, [0, 100, 1, 2, 3]), (3, [0, 100, 1, 101, 2]), (0, [100, 101, 0, 102, 1])] {
        world.insert(chain[marked], Sparse(0))?;
        schedule.run(&mut world)?;
        assert!(chain.iter().map(|&entity| world.get::<A>(entity).unwrap().0).eq(expected));
    }
    Ok(())
}

#[test]
fn a_narrowed_cascade_uses_the_memory_of_the_last_one() -> Result<(), Error> {
    let mut world = World::new();
    let crowd = world.spawn_batch((0..20_000).map(A));
    crowd[1..].iter().step_by(500).try_for_each(|&child| world.relate(child, ChildOf, crowd[0]))?;
    let taken = || {
        let (before, mut during) = (held_bytes(), None);
        let mut children = world.query::<&A>().related_to::<ChildOf>(crowd[0]);
        children.cascade::<ChildOf>(|_, _| during = Some(held_bytes()));
        during.unwrap() - before
    };
    taken();
    assert!(taken() < 4096, "{} bytes", taken());
    Ok(())
}
