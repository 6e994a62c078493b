//! Loops over changes, which go by words of rows, and look-ups that test a sparse bound first.

use crate::support::*;
use sinew::StaticFilter;
use sinew::prelude::*;

/// Two tables of 300 rows. The reader `watch` has seen every `A`, and `loop` every `B`.
fn watched() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let mut all = world.spawn_batch((0..300).map(|at| (A(at), B(0))));
    all.extend(world.spawn_batch((300..600).map(|at| (A(at), B(0), Tag))));
    written(&mut world);
    world.reader("loop").query::<(), Changed<B>>().len();
    (world, all)
}

fn written(world: &mut World) -> Vec<Entity> {
    sorted(world.reader("watch").query::<Entity, Changed<A>>().iter())
}

/// Writes `B` in a whole word, a run at the start of one, scattered rows, and the end of each table.
fn change_some(world: &mut World, all: &[Entity]) -> Vec<Entity> {
    let rows = (0..64).chain(64..70).chain([130, 131, 140, 191]).chain(290..300).chain([301, 363, 364, 599]);
    let changed: Vec<_> = rows.map(|at| all[at]).collect();
    changed.iter().for_each(|&entity| world.get_mut::<B>(entity).unwrap().0 += 1);
    changed
}

#[test]
fn an_iterator_over_changes_knows_its_length_after_each_step() {
    let (mut world, all) = watched();
    let changed = change_some(&mut world, &all);
    let reader = world.reader("loop");
    let query = reader.query::<Entity, Changed<B>>();
    let (mut entities, mut seen) = (query.iter(), Vec::new());
    for left in (1..=changed.len()).rev() {
        assert_eq!(entities.len(), left);
        seen.extend(entities.next());
    }
    assert_eq!((entities.len(), entities.next(), sorted(seen)), (0, None, changed));
}

#[test]
fn a_loop_over_changes_that_stops_early_marks_the_matches_of_one_table() {
    let (mut world, all) = watched();
    let mut changed = change_some(&mut world, &all);
    let first = world.reader("loop").query::<(Entity, &mut A), Changed<B>>().into_iter().next().unwrap().0;
    changed.retain(|&entity| world.has::<Tag>(entity) == world.has::<Tag>(first));
    assert_eq!(written(&mut world), changed);

    change_some(&mut world, &all);
    let reader = world.reader("loop");
    let (first, mut value) = reader.query::<(Entity, Mut<A>), Changed<B>>().into_iter().next().unwrap();
    value.0 += 1;
    assert_eq!(written(&mut world), [first]);
}

#[test]
fn crowded_rows_are_exact_for_a_reader_and_rewind_without_one() {
    let (mut world, all) = watched();
    let spared: Vec<_> = all.iter().copied().step_by(5).collect();
    spared.iter().for_each(|&entity| world.insert(entity, SparseTag).unwrap());
    let before = world.snapshot().unwrap();
    world.query_mut::<&mut A>().filter::<Without<SparseTag>>().for_each(|value| value.0 = -1);
    assert_eq!(written(&mut world), Vec::from_iter(all.iter().copied().filter(|it| !spared.contains(it))));

    let mut world = World::new();
    world.restore(&before).unwrap();
    world.forget_reader("watch");
    let before = world.snapshot().unwrap();
    world.query_mut::<&mut A>().filter::<Without<SparseTag>>().for_each(|value| value.0 = -1);
    let after = world.snapshot().unwrap();
    for (snapshot, lowered) in [(&before, 0), (&after, 480)] {
        world.restore(snapshot).unwrap();
        assert_eq!(world.query::<&A>().iter().filter(|value| value.0 < 0).count(), lowered);
    }
}

#[test]
fn look_ups_agree_with_loops_under_any_sparse_bounds() {
    #[derive(Component)]
    #[component(sparse)]
    struct Unheld;

    /// How many match. `F` splits the entities between two queries that write, so each has only its own.
    fn check<F: StaticFilter, Rest: StaticFilter>(world: &mut World, all: &[Entity]) -> usize {
        let looped = sorted(world.query::<Entity>().filter::<(With<A>, F)>().iter());
        let query = world.query::<&A>().filter::<F>();
        assert_eq!(Vec::from_iter(all.iter().copied().filter(|&entity| query.contains(entity))), looped);
        let (all, count) = (all.to_vec(), looped.len());
        let system = move |mut own: Query<&mut A, F>, mut rest: Query<&mut A, Rest>| {
            for entity in &all {
                let (own, rest) = (own.get_mut(*entity), rest.get_mut(*entity));
                assert!(own.is_some() == looped.contains(entity) && !(own.is_some() && rest.is_some()));
            }
        };
        assert!(world.run_once(system).unwrap().is_clean());
        count
    }

    let mut world = World::new();
    let all = world.spawn_batch((0..13).map(A));
    all.iter().step_by(2).for_each(|&entity| world.insert(entity, Sparse(0)).unwrap());
    all.iter().step_by(3).for_each(|&entity| world.insert(entity, SparseTag).unwrap());
    world.despawn(all[12]).unwrap();
    world.spawn((Sparse(0), SparseTag));
    let counts = [
        check::<With<Sparse>, Without<Sparse>>(&mut world, &all),
        check::<Without<SparseTag>, With<SparseTag>>(&mut world, &all),
        check::<(With<Sparse>, With<SparseTag>), Without<SparseTag>>(&mut world, &all),
        check::<(With<Sparse>, Without<SparseTag>), (With<Sparse>, With<SparseTag>)>(&mut world, &all),
        check::<(Without<Unheld>, Without<Sparse>), With<Sparse>>(&mut world, &all),
        check::<With<Unheld>, Without<Unheld>>(&mut world, &all),
    ];
    assert_eq!(counts, [6, 8, 2, 4, 6, 0]);
}
