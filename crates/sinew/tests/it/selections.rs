//! Queries whose terms go by entity, in worlds large enough for several windows, and across the edits that make a
//! kept list of rows stale.

use crate::heap::held_bytes;
use crate::property::{check, sequence};
use crate::support::*;
use proptest::sample::select;
use sinew::Nearest;
use sinew::prelude::*;

#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[component(sparse)]
struct Other(i32);

const CROWD: usize = 420;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Sparse,
    Other,
    Table,
    Link,
    Respawn,
    Disable,
    Rewind,
    Shrink,
}

/// Toggles something on every `step`th entity, in an order that `seed` decides.
fn apply(world: &mut World, crowd: &mut [Entity], (edit, step, seed): (Edit, usize, u64)) {
    fn toggle<T: Component + sinew::Bundle>(world: &mut World, entity: Entity, value: T) {
        if world.remove::<T>(entity).is_none() {
            world.insert(entity, value).unwrap();
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut chosen: Vec<usize> = (random.usize(..step)..CROWD).step_by(step).collect();
    random.shuffle(&mut chosen);
    for at in chosen {
        let (entity, value) = (crowd[at], random.i32(1..1000));
        match edit {
            Edit::Sparse | Edit::Rewind => toggle(world, entity, Sparse(value)),
            Edit::Other => toggle(world, entity, Other(value)),
            Edit::Table => toggle(world, entity, B(value)),
            Edit::Disable => toggle(world, entity, Disabled),
            // A link that would close a cycle is refused.
            Edit::Link => _ = world.relate(entity, ChildOf, crowd[random.usize(..CROWD)]),
            Edit::Respawn if world.sources::<ChildOf>(entity).next().is_none() => {
                world.despawn(entity).unwrap();
                crowd[at] = world.spawn(A(value));
            }
            Edit::Respawn | Edit::Shrink => {}
        }
    }
}

/// Every way through the query gives the same items in the same order, and they are those that `$expect` gives.
macro_rules! compare {
    ($world:ident, $query:expr, |$item:pat_param| $read:expr, $expect:expr $(,)?) => {{
        let mut query = $query;
        // First, so that it is the one to list the rows, a window at a time.
        let mut listed = Vec::new();
        for $item in &mut query {
            listed.push($read);
        }
        let mut looped = Vec::new();
        query.for_each(|$item| looped.push($read));
        assert_eq!(listed, looped);
        let folded =
            query.par_fold(Vec::new, |items, $item| [items, vec![$read]].concat(), |a, b| [a, b].concat());
        assert_eq!(listed, folded);
        assert_eq!((query.len(), query.is_empty()), (listed.len(), listed.is_empty()));
        let order = listed.iter().map(|item| item.0).collect();

        let all = sorted($world.query::<Entity>());
        let expected: Vec<_> = all.iter().filter_map(|&entity| Some((entity, $expect(entity)?))).collect();
        assert_eq!(sorted(listed), expected);
        assert!(all.iter().filter_map(|&entity| query.get(entity)).map(|$item| $read).eq(expected.clone()));
        assert!(query.in_entity_order().into_iter().map(|$item| $read).eq(expected));
        order
    }};
}

/// Checks each kind of query, and gives their orders.
fn orders(world: &mut World) -> Vec<Vec<Entity>> {
    let mut cascaded = Vec::new();
    let nearest_match = |entity| {
        world
            .ancestors::<ChildOf>(entity)
            .find(|&above| !world.has::<Other>(above) && !world.has::<Disabled>(above))
    };
    let mut roots_first = world.query::<Entity>().filter::<Without<Other>>();
    roots_first.cascade::<ChildOf>(|entity, above| {
        assert_eq!(above, nearest_match(entity));
        assert!(above.is_none_or(|above| cascaded.contains(&above)));
        cascaded.push(entity);
    });
    assert_eq!(sorted(cascaded.clone()), sorted(roots_first));

    let world = &*world;
    let sparse = |entity| world.get::<Sparse>(entity).copied();
    let other = |entity| world.get::<Other>(entity).copied();
    let b = |entity| world.get::<B>(entity).copied();
    let above = |entity| world.ancestors::<ChildOf>(entity);
    let is_child = |entity| above(entity).next().is_some();
    vec![
        cascaded,
        compare!(world, world.query::<(Entity, &Sparse)>(), |(entity, s)| (entity, *s), sparse),
        compare!(
            world,
            world.query::<(Entity, (&Other, &B, &Sparse))>(),
            |(entity, (o, b, s))| (entity, (*o, *b, *s)),
            |entity| Some((other(entity)?, b(entity)?, sparse(entity)?)),
        ),
        compare!(
            world,
            world.query::<(Entity, (Option<&Sparse>, Has<Other>))>(),
            |(entity, (s, has))| (entity, (s.copied(), has)),
            |entity| Some((sparse(entity), other(entity).is_some())),
        ),
        compare!(
            world,
            world.query::<(Entity, Option<&B>)>().filter::<Without<Sparse>>(),
            |(entity, b)| (entity, b.copied()),
            |entity| sparse(entity).is_none().then(|| b(entity)),
        ),
        compare!(
            world,
            world.query::<(Entity, ())>().filter::<(Related<ChildOf>, Or<(With<Other>, With<B>)>)>(),
            |(entity, ())| (entity, ()),
            |entity| (is_child(entity) && (other(entity).is_some() || b(entity).is_some())).then_some(()),
        ),
        compare!(
            world,
            world.query::<(Entity, (Up<B>, Option<Up<Sparse>>))>(),
            |(entity, (b, s))| (entity, (*b, s.copied())),
            |entity| Some((above(entity).find_map(b)?, above(entity).find_map(sparse))),
        ),
        compare!(
            world,
            world.query::<(Entity, Option<Up<B>>)>(),
            |(entity, b)| (entity, b.copied()),
            |entity| Some(above(entity).find_map(b)),
        ),
        compare!(
            world,
            world.query::<(Entity, (Nearest<B>, Nearest<Other>))>(),
            |(entity, (b, o))| (entity, (*b, *o)),
            |entity| {
                let line = || std::iter::once(entity).chain(above(entity));
                Some((line().find_map(b)?, line().find_map(other)?))
            },
        ),
    ]
}

#[test]
fn queries_agree_with_look_ups_after_any_edit_and_keep_their_order_in_another_world() {
    use Edit::*;
    let edits = select(&[Sparse, Sparse, Other, Table, Link, Link, Respawn, Disable, Rewind, Shrink][..]);
    let steps = select(&[1, 2, 3, 7, 60, CROWD][..]);
    check(4, sequence((edits, steps, 0..u64::MAX), 12), |edits| {
        let mut world = World::new();
        let mut crowd = world.spawn_batch((0..CROWD as i32).map(A));
        let mut before = orders(&mut world);
        for edit in edits {
            let snapshot = world.snapshot().unwrap();
            apply(&mut world, &mut crowd, edit);
            if let Shrink = edit.0 {
                world.shrink_to_fit();
            }
            let after = orders(&mut world);
            if let Rewind = edit.0 {
                world.restore(&snapshot).unwrap();
                assert_eq!(orders(&mut world), before);
            } else {
                before = after;
            }
        }
        let mut copy = World::new();
        copy.restore(&world.snapshot().unwrap()).unwrap();
        assert_eq!(orders(&mut copy), before);
    });
}

#[test]
fn rare_holders_are_found_in_each_of_several_long_tables() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut world = World::new();
    let crowd = world.spawn_batch((0..2500).map(A));
    for (at, &entity) in crowd.iter().enumerate() {
        match at % 5 {
            0 | 1 => world.insert(entity, B(0)).unwrap(),
            2 => world.insert(entity, Disabled).unwrap(),
            _ => {}
        }
    }
    for round in 0..3 {
        for &entity in crowd.iter().filter(|_| random.u8(..10) == 0) {
            if world.remove::<Sparse>(entity).is_none() {
                world.insert(entity, Sparse(round)).unwrap();
            }
        }
        world.insert(crowd[random.usize(..2500)], Other(round)).unwrap();
        let world = &world;
        let _: Vec<Entity> = compare!(
            world,
            world.query::<(Entity, Option<&Other>)>().filter::<Without<Sparse>>(),
            |(entity, other)| (entity, other.copied()),
            |entity| (!world.has::<Sparse>(entity)).then(|| world.get::<Other>(entity).copied()),
        );
        let _: Vec<Entity> = compare!(
            world,
            world.query::<(Entity, Option<&Sparse>)>(),
            |(entity, sparse)| (entity, sparse.copied()),
            |entity| Some(world.get::<Sparse>(entity).copied()),
        );
    }
}

#[test]
fn a_list_is_taken_up_after_a_holder_that_does_not_match_has_moved_to_a_new_table() -> Result<(), Error> {
    let mut world = World::new();
    let crowd = world.spawn_batch((0..1000).map(A));
    crowd[..64].iter().try_for_each(|&entity| world.insert(entity, (Sparse(0), Other(0))))?;
    let stranger = world.spawn((Sparse(0), Other(0)));
    type Neither = (Without<Sparse>, Without<Other>);
    assert!(!world.query::<&A>().filter::<Neither>().is_empty());
    world.insert(stranger, B(0))?;
    assert!(world.query::<&A>().filter::<Neither>().iter().map(|a| a.0).eq(64..1000));
    Ok(())
}

#[test]
fn the_order_of_a_few_links_does_not_show_how_they_were_made() -> Result<(), Error> {
    let related = |backwards: bool| {
        let mut world = World::new();
        let crowd = world.spawn_batch((0..200).map(A));
        for at in if backwards { [90, 7, 50] } else { [50, 7, 90] } {
            world.relate(crowd[at], DependsOn, crowd[0])?;
        }
        Ok::<Vec<i32>, Error>(
            world.query::<&A>().filter::<Related<DependsOn>>().iter().map(|a| a.0).collect(),
        )
    };
    assert_eq!((related(false)?, related(true)?), (vec![7, 50, 90], vec![7, 50, 90]));
    Ok(())
}

#[test]
fn an_iterator_lists_no_more_than_it_needs_and_still_knows_its_length() {
    let mut world = World::new();
    world.spawn_batch((0..30_000).map(|n| (A(n), Sparse(n))));
    let query = world.query::<(&A, &Sparse)>();
    let before = held_bytes();
    let mut items = query.iter();
    assert_eq!(items.next(), Some((&A(0), &Sparse(0))));
    assert!(held_bytes() - before < 4096, "{} bytes", held_bytes() - before);
    assert_eq!(items.len(), 29_999);
    assert_eq!(items.nth(499), Some((&A(500), &Sparse(500))));
    assert_eq!((items.len(), items.count()), (29_499, 29_499));
}

#[test]
fn a_loop_marks_the_rows_that_it_lists_and_no_others() -> Result<(), Error> {
    let mut world = World::new();
    let crowd = world.spawn_batch((0..300).map(A));
    let holders: Vec<Entity> = crowd.iter().copied().step_by(3).collect();
    holders.iter().try_for_each(|&entity| world.insert(entity, Sparse(0)))?;
    let changed = |world: &mut World| {
        let of_a = sorted(world.reader("test").query::<Entity, Changed<A>>());
        (of_a, sorted(world.reader("test").query::<Entity, Changed<Sparse>>()))
    };
    changed(&mut world);
    world.query_mut::<(&mut A, &Sparse)>().for_each(|(a, _)| a.0 += 1);
    assert_eq!(changed(&mut world), (holders.clone(), vec![]));
    for (a, mut sparse) in world.query_mut::<(&mut A, Mut<Sparse>)>() {
        if a.0 == 4 {
            sparse.0 = 1;
        }
    }
    assert_eq!(changed(&mut world), (holders.clone(), vec![crowd[3]]));
    world.query_mut::<Option<&mut Sparse>>().par_for_each(|_| {});
    assert_eq!(changed(&mut world), (vec![], holders));
    Ok(())
}

#[test]
fn a_value_above_is_found_again_after_its_column_has_moved() -> Result<(), Error> {
    let mut world = World::new();
    let (parent, child) = (world.spawn((B(1), Sparse(2))), world.spawn(A(0)));
    world.relate(child, ChildOf, parent)?;
    for _ in 0..3 {
        assert_eq!(world.query::<(Up<B>, Up<Sparse>)>().iter().collect::<Vec<_>>(), [(&B(1), &Sparse(2))]);
        world.spawn_batch((0..5000).map(|_| (B(0), Sparse(0))));
    }
    Ok(())
}

#[test]
fn a_long_list_follows_a_column_that_has_moved_and_gained_no_row() -> Result<(), Error> {
    let (mut world, census) = (World::new(), Census::new());
    let prefab = world.spawn_prefab((B(1), census.token()));
    let parent = world.instantiate(prefab)?;
    for child in world.spawn_batch((0..1000).map(A)) {
        world.relate(child, ChildOf, parent)?;
    }
    let addresses = |world: &World| {
        let above: Vec<_> = world.query::<(&A, Up<B>)>().iter().map(|(_, b)| std::ptr::from_ref(b)).collect();
        let own = std::ptr::from_ref(world.get::<B>(parent).unwrap());
        assert_eq!(above, [own; 1000]);
        own
    };
    let before = addresses(&world);
    // The table grows before the first clone fails.
    census.panic_in_clone_after(0);
    panic_message(|| world.instantiate_many(prefab, 100_000));
    let grown = addresses(&world);
    world.shrink_to_fit();
    assert!(grown != before && addresses(&world) != grown);
    Ok(())
}

#[test]
fn a_loop_that_goes_by_a_sparse_filter_marks_its_rows_in_every_window() -> Result<(), Error> {
    let mut world = World::new();
    let crowd = world.spawn_batch((0..3000).map(A));
    let (holders, others): (Vec<_>, Vec<_>) = crowd.iter().partition(|entity| entity.index() % 7 < 3);
    holders.iter().try_for_each(|&entity| world.insert(entity, SparseTag))?;
    let changed = |world: &mut World| sorted(world.reader("test").query::<Entity, Changed<A>>());
    changed(&mut world);
    // The second time, the lists are kept.
    for _ in 0..2 {
        world.query_mut::<&mut A>().filter::<Without<SparseTag>>().for_each(|a| a.0 += 1);
        assert_eq!(changed(&mut world), others);
        for mut a in world.query_mut::<Mut<A>>().filter::<With<SparseTag>>() {
            a.0 += 1;
        }
        assert_eq!(changed(&mut world), holders);
        for mut a in world.query_mut::<Mut<A>>().filter::<Without<SparseTag>>() {
            a.0 += 1;
        }
        assert_eq!(changed(&mut world), others);
    }
    Ok(())
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(no_inherit)]
struct Model(&'static str);

#[test]
fn instances_read_their_prefabs_value_unless_they_have_one() -> Result<(), Error> {
    let mut world = World::new();
    let ship = world.spawn_prefab(Model("hull"));
    let frigate = world.spawn_prefab(A(1));
    world.relate(frigate, IsA, ship)?;
    let fleet = world.instantiate_many(frigate, 3)?;
    let stranger = world.spawn(A(0));
    let models = |world: &World| sorted(world.query::<Nearest<Model, IsA>>().iter().map(|model| model.0));
    assert_eq!(models(&world), ["hull"; 3]);

    world.insert(fleet[1], Model("wreck"))?;
    world.get_mut::<Model>(ship).unwrap().0 = "ark";
    assert_eq!(models(&world), ["ark", "ark", "wreck"]);
    world.insert(frigate, Model("sloop"))?;
    world.remove::<Model>(fleet[1]);
    assert_eq!(models(&world), ["sloop"; 3]);

    assert_eq!(
        world.query::<Nearest<Model, IsA>>().why_not(stranger)[0].to_string(),
        "Nearest<Model, sinew.IsA>: it has no Model of its own or on an ancestor along sinew.IsA"
    );
    assert_mentions(
        panic_message(|| world.query_mut::<(&mut Model, Nearest<Model, IsA>)>().len()),
        &["Model"],
    );
    Ok(())
}

#[test]
fn instances_share_a_value_until_they_have_their_own() -> Result<(), Error> {
    #[derive(Component, Clone)]
    #[component(no_inherit)]
    struct Mesh(u32);

    let mut world = World::new();
    let tree = world.spawn_prefab(Mesh(1));
    let (_, oak) = (world.instantiate(tree)?, world.instantiate(tree)?);
    world.insert(oak, Mesh(7))?;
    world.insert(tree, Mesh(2))?;
    assert_eq!(world.query::<Nearest<Mesh, IsA>>().iter().map(|mesh| mesh.0).sum::<u32>(), 9);
    Ok(())
}

#[test]
fn a_derived_struct_gets_each_of_its_look_ups() -> Result<(), Error> {
    #[derive(sinew::QueryData)]
    struct Looks<'a> {
        other: Option<&'a Other>,
        #[term(Nearest<B>)]
        shared: &'a B,
    }

    let mut world = World::new();
    let (parent, child) = (world.spawn((B(1), Sparse(2))), world.spawn((Sparse(3), Other(4))));
    world.relate(child, ChildOf, parent)?;
    let query = world.query::<(Looks, &Sparse)>();
    let seen = query.iter().map(|(looks, sparse)| (sparse.0, looks.other.copied(), looks.shared.0));
    assert_eq!(sorted(seen), [(2, None, 1), (3, Some(Other(4)), 1)]);
    Ok(())
}

#[test]
fn both_ends_of_a_symmetric_link_are_related_among_few_links_or_many() -> Result<(), Error> {
    #[derive(Relation, Clone)]
    #[relation(symmetric)]
    struct Allied;

    let mut world = World::new();
    let crowd = world.spawn_batch((0..200).map(A));
    for pairs in 1..40 {
        world.relate(crowd[200 - pairs], Allied, crowd[pairs - 1])?;
        let related = world.query::<Entity>().filter::<Related<Allied>>();
        assert_eq!(sorted(related), [&crowd[..pairs], &crowd[200 - pairs..]].concat());
    }
    Ok(())
}

#[test]
fn a_scattered_forest_cascades_in_the_querys_order_but_for_ancestors_that_must_come_first()
-> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut world = World::new();
    let mut crowd = world.spawn_batch((0..1500).map(A));
    random.shuffle(&mut crowd);
    for at in 1..crowd.len() {
        if at % 50 != 0 {
            world.relate(crowd[at], ChildOf, crowd[random.usize(..at)])?;
        }
        match at % 7 {
            0 => world.insert(crowd[at], B(at as i32))?,
            1 => world.insert(crowd[at], Sparse(0))?,
            _ => {}
        }
    }
    let mut query = world.query::<Entity>().filter::<Without<Sparse>>();
    let matches_above =
        |entity| world.ancestors::<ChildOf>(entity).filter(|&above| !world.has::<Sparse>(above));
    let (mut expected, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for entity in query.iter() {
        let line: Vec<Entity> = std::iter::once(entity).chain(matches_above(entity)).collect();
        let due = line.into_iter().rev().filter(|&entity| seen.insert(entity));
        expected.extend(due.map(|entity| (entity, matches_above(entity).next())));
    }
    let mut cascaded = Vec::new();
    query.cascade::<ChildOf>(|entity, above| cascaded.push((entity, above)));
    assert_eq!(cascaded, expected);

    let above = |entity| world.ancestors::<ChildOf>(entity).find_map(|above| world.get::<B>(above));
    for (entity, up, nearest) in world.query::<(Entity, Option<Up<B>>, Option<Nearest<B>>)>() {
        assert_eq!((up, nearest), (above(entity), world.get::<B>(entity).or(above(entity))));
    }
    Ok(())
}

#[test]
fn an_optional_value_above_follows_the_links() -> Result<(), Error> {
    let mut world = World::new();
    let (first, second, child) = (world.spawn(B(1)), world.spawn(B(2)), world.spawn(A(0)));
    let above = |world: &World| {
        let up = world.query::<(&A, Option<Up<B>>)>().iter().map(|(_, b)| b.copied()).collect::<Vec<_>>();
        let nearest = world.query::<(&A, Option<Nearest<B>>)>();
        assert!(nearest.iter().map(|(_, b)| b.copied()).eq(up.iter().copied()));
        up
    };
    assert_eq!(above(&world), [None]);
    world.relate(child, ChildOf, first)?;
    assert_eq!(above(&world), [Some(B(1))]);
    world.relate(child, ChildOf, second)?;
    assert_eq!(above(&world), [Some(B(2))]);
    world.unrelate::<ChildOf>(child, second)?;
    assert_eq!(above(&world), [None]);
    Ok(())
}

#[test]
fn the_order_of_a_cascade_does_not_show_that_it_ran_before() -> Result<(), Error> {
    let order = |ran_before: bool| {
        let mut world = World::new();
        let crowd = world.spawn_batch((0..200).map(A));
        world.relate(crowd[1], ChildOf, crowd[0])?;
        let cascade = |world: &World| {
            let mut order = Vec::new();
            world.query::<(&A, Option<&Sparse>)>().cascade::<ChildOf>(|(a, _), _| order.push(a.0));
            order
        };
        if ran_before {
            cascade(&world);
        }
        crowd.iter().step_by(3).try_for_each(|&entity| world.insert(entity, Sparse(0)))?;
        Ok::<_, Error>(cascade(&world))
    };
    assert_eq!(order(true)?, order(false)?);
    Ok(())
}

#[test]
fn an_optional_term_that_does_not_rewind_has_no_say_in_the_order() -> Result<(), Error> {
    #[derive(Component)]
    #[component(transient)]
    struct Cached;
    #[derive(Component)]
    #[component(local)]
    struct Selected;

    let mut world = World::new();
    let crowd = world.spawn_batch((0..200).map(A));
    let order = |world: &World| {
        let query = world.query::<(&A, Option<&Cached>, Has<Selected>)>();
        query.iter().map(|(a, ..)| a.0).collect::<Vec<_>>()
    };
    let without = order(&world);
    crowd.iter().step_by(3).try_for_each(|&entity| world.insert(entity, Cached))?;
    crowd.iter().step_by(5).try_for_each(|&entity| world.insert(entity, Selected))?;
    assert_eq!(order(&world), without);
    Ok(())
}
