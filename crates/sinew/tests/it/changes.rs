//! `Added`, `Changed` and `Removed`: each reader sees each changed entity once.

use crate::support::*;
use sinew::prelude::*;
use sinew::{Executor, QueryFilter};

fn seen<F: QueryFilter>(world: &mut World) -> Vec<Entity> {
    sorted(world.reader("test").query::<Entity, F>())
}

/// The same tests for a table component and for a sparse one.
macro_rules! for_both_storages {
    ($($module:ident $T:ident),*) => {$(
        mod $module {
            use super::*;

            fn tracked_world(count: i32) -> (World, Vec<Entity>) {
                let mut world = World::new();
                let entities = world.spawn_batch((0..count).map($T));
                assert_eq!(seen::<Added<$T>>(&mut world), entities);
                assert_eq!(seen::<Changed<$T>>(&mut world), entities);
                assert_eq!(world.reader("test").removed::<$T>().len(), 0);
                (world, entities)
            }

            /// Who was added, changed and removed.
            fn news(world: &mut World) -> [Vec<Entity>; 3] {
                let removed = world.reader("test").removed::<$T>().collect();
                [seen::<Added<$T>>(world), seen::<Changed<$T>>(world), removed]
            }

            #[test]
            fn an_optional_group_marks_only_the_rows_that_it_hands_out() {
                let (mut world, entities) = tracked_world(3);
                world.insert(entities[1], C(0)).unwrap();
                world.query_mut::<Option<(&mut $T, &C)>>().for_each(|_| {});
                assert_eq!(seen::<Changed<$T>>(&mut world), [entities[1]]);
                world.query_mut::<Or<((&mut $T, &C), Entity)>>().for_each(|_| {});
                assert_eq!(seen::<Changed<$T>>(&mut world), [entities[1]]);
            }

            #[test]
            fn each_operation_counts_as_what_it_is() {
                let (mut world, entities) = tracked_world(3);
                let (one, none) = (vec![entities[1]], Vec::new);
                let [added, changed, removed] =
                    [[one.clone(), one.clone(), none()], [none(), one.clone(), none()], [none(), none(), one]];
                let nothing = [none(), none(), none()];
                let entity = entities[1];

                assert_eq!(news(&mut world), nothing);
                world.insert(entity, $T(1)).unwrap();
                assert_eq!(news(&mut world), changed);
                world.insert(entity, ($T(1), C(0))).unwrap();
                assert_eq!(news(&mut world), changed);
                world.get_mut::<$T>(entity).unwrap();
                world.get_mut::<$T>(entity).unwrap();
                assert_eq!(news(&mut world), changed);
                world.query_mut::<&mut $T>().get_mut(entity).unwrap();
                assert_eq!(news(&mut world), changed);
                world.insert(entity, (B(0), SparseTag)).unwrap();
                world.remove::<C>(entity).unwrap();
                world.disable(entity).and(world.enable(entity)).unwrap();
                assert_eq!(news(&mut world), nothing);
                world.remove::<$T>(entity).unwrap();
                assert_eq!(world.remove::<$T>(entity), None);
                assert_eq!(news(&mut world), removed);
                world.insert(entity, $T(1)).unwrap();
                world.insert(entity, Tag).unwrap();
                assert_eq!(news(&mut world), added);
                world.get_mut::<$T>(entity).unwrap();
                world.despawn(entity).unwrap();
                assert_eq!(news(&mut world), removed);
                world.clear();
                assert_eq!(sorted(news(&mut world).concat()), [entities[0], entities[2]]);
            }

            #[test]
            fn a_changed_row_that_a_neighbours_despawn_moves_is_reported_and_no_other() {
                for (written, despawned) in [(199, 3), (3, 199), (199, 198), (64, 63)] {
                    let (mut world, entities) = tracked_world(200);
                    world.get_mut::<$T>(entities[written]).unwrap();
                    world.get_mut::<$T>(entities[despawned]).unwrap();
                    world.despawn(entities[despawned]).unwrap();
                    assert_eq!(news(&mut world), [vec![], vec![entities[written]], vec![entities[despawned]]]);
                }
            }

            #[test]
            fn every_loop_marks_the_rows_that_it_hands_out_and_no_others() {
                let (mut world, entities) = tracked_world(300);
                let chosen: Vec<Entity> = entities.iter().copied().filter(|e| e.index() % 70 == 5).collect();
                chosen.iter().for_each(|&entity| world.insert(entity, SparseTag).unwrap());
                let loops: [fn(Query<&mut $T, ((), With<SparseTag>)>); 9] = [
                    |query| for _ in query {},
                    |mut query| query.iter_mut().for_each(drop),
                    |mut query| query.for_each(drop),
                    |mut query| query.for_each_chunk(drop),
                    |mut query| query.par_for_each(drop),
                    |mut query| query.par_for_each_chunk(drop),
                    |mut query| query.for_each_pair(|_, _| {}),
                    |mut query| query.cascade::<ChildOf>(|_, _| {}),
                    |query| query.in_entity_order().for_each(drop),
                ];
                for run in loops {
                    run(world.query_mut::<&mut $T>().filter());
                    assert_eq!(seen::<Changed<$T>>(&mut world), chosen);
                }
                let query = world.query_mut::<&mut $T>();
                assert!(query.iter().map(|value| value.0).eq(0..300) && query.get(entities[0]).is_some());
                assert_eq!(seen::<Changed<$T>>(&mut world), []);
            }

            #[test]
            fn mut_marks_only_real_writes_also_on_threads() {
                let (mut world, entities) = tracked_world(5000);
                on_threads(4, || {
                    world.query_mut::<Mut<$T>>().par_for_each(|mut value| match value.0 % 100 {
                        1 => value.0 += 0,
                        2 => _ = value.into_inner(),
                        3 => assert!(value.set_if_different($T(-1))),
                        _ => assert!(!value.set_if_different(*value)),
                    });
                });
                let written = entities.into_iter().filter(|entity| (1..=3).contains(&(entity.index() % 100)));
                assert_eq!(seen::<Changed<$T>>(&mut world), sorted(written));
            }

            #[test]
            fn changes_combine_with_other_filters() {
                let (mut world, entities) = tracked_world(3);
                let (other, entity) = (world.spawn(B(0)), entities[1]);
                world.get_mut::<$T>(entity).unwrap();
                assert_eq!(seen::<Or<(Changed<$T>, Added<B>)>>(&mut world), [entity, other]);
                world.get_mut::<$T>(entity).unwrap();
                assert_eq!(seen::<(With<$T>, Not<Changed<$T>>)>(&mut world), [entities[0], entities[2]]);
                world.insert(entity, ($T(0), B(0))).unwrap();
                world.insert(entities[0], $T(0)).unwrap();
                world.insert(entities[2], B(0)).unwrap();
                let both = world.reader("test").query::<Entity, (Changed<$T>, Changed<B>)>();
                assert_eq!((both.single(), both.contains(entity), both.contains(entities[0])), (Ok(entity), true, false));
            }
        }
    )*};
}
for_both_storages!(in_tables A, in_sparse_sets Sparse);

#[test]
fn every_loop_finds_the_same_changes_however_they_are_spread() {
    for portable in [false, true] {
        let mut world = World::new();
        let mut rng = fastrand::Rng::with_seed(5);
        if portable {
            world.use_portable_loops();
        }
        let mut entities = world.spawn_batch((0..8300).map(A));
        entities.extend(world.spawn_batch((8300..8370).map(|n| (A(n), Tag))));
        seen::<Changed<A>>(&mut world);
        for odds in [1, 2, 19, 21, 23, 100, 5000] {
            let is_written =
                |entity: &Entity| rng.usize(..odds) == 0 || (8190..8300).contains(&entity.index());
            let written: Vec<Entity> = entities.iter().copied().filter(is_written).collect();
            written.iter().for_each(|&entity| _ = world.get_mut::<A>(entity));

            let mut changed = world.reader("test").query::<(Entity, &A), Changed<A>>();
            let (mut by_row, mut by_chunk) = (Vec::new(), Vec::new());
            changed.for_each(|(entity, a)| by_row.extend((entity.index() == a.0 as u32).then_some(entity)));
            changed.for_each_chunk(|(chunk, _)| by_chunk.extend(chunk.iter()));
            assert!(changed.iter().map(|item| item.0).eq(by_row.clone()) && by_chunk == by_row);
            assert!(sorted(by_row) == written, "one in {odds}");
        }
    }
}

#[test]
fn readers_do_not_use_up_each_others_changes() {
    let mut world = World::new();
    let entity = world.spawn(A(0));
    let look = |world: &mut World, name| world.reader(name).query::<(), Changed<A>>().len();
    assert_eq!([look(&mut world, "a"), look(&mut world, "a"), look(&mut world, "b")], [1, 0, 1]);
    world.reader("a").query::<&mut A, ()>().get_mut(entity).unwrap().0 = 1;
    assert_eq!([look(&mut world, "a"), look(&mut world, "b")], [0, 1]);
}

#[test]
fn a_forgotten_reader_is_new_again() {
    let mut world = World::new();
    let (stays, goes) = (world.spawn(A(0)), world.spawn(A(1)));
    seen::<Added<A>>(&mut world);
    assert_eq!(world.reader("test").removed::<A>().len(), 0);
    world.despawn(goes).unwrap();
    assert_eq!(["test", "test", "nobody"].map(|name| world.forget_reader(name)), [true, false, false]);
    assert_eq!(seen::<Added<A>>(&mut world), [stays]);
    assert_eq!(world.reader("test").removed::<A>().len(), 0);
}

#[test]
fn a_reader_before_the_writer_or_once_in_1000_frames_sees_each_change_once() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let entities = world.spawn_batch((0..1100).map(A));
    let reader = |log: &Log<(Entity, bool)>| {
        let log = log.clone();
        move |changed: Query<Entity, Changed<A>>, mut removed: Removed<A>| {
            changed.iter().for_each(|entity| log.push((entity, true)));
            removed.read().for_each(|entity| log.push((entity, false)));
        }
    };
    let (early, rare) = (Log::new(), Log::new());
    schedule.add(reader(&early)).named("early");
    schedule.add(reader(&rare)).named("rare").run_if(|time: Res<Time>| time.frame() % 1000 == 1);
    let targets = entities.clone();
    schedule.add(move |time: Res<Time>, mut values: Query<&mut A>, mut commands: Commands| {
        let entity = targets[time.frame() as usize - 1];
        values.get_mut(entity).unwrap().0 += 1;
        if entity.index() % 2 == 1 {
            commands.remove::<A>(entity);
        }
    });

    world.set_dt(1.0);
    schedule.run(&mut world).unwrap();
    assert_eq!((early.take().len(), rare.take().len()), (1100, 1100));
    (0..1000).for_each(|_| assert!(schedule.run(&mut world).unwrap().is_clean()));
    let expected: Vec<_> = entities[..1000].iter().map(|&entity| (entity, entity.index() % 2 == 0)).collect();
    assert_eq!(early.take(), expected);
    assert_eq!(sorted(rare.take()), expected);
}

#[test]
fn a_system_does_not_trigger_itself() {
    fn by_reference(mut changed: Query<&mut A, Changed<A>>) {
        changed.for_each(|a| a.0 += 1);
    }
    fn by_another_query(changed: Query<Entity, Changed<Sparse>>, mut values: Query<Mut<Sparse>>) {
        changed.iter().for_each(|entity| values.get_mut(entity).unwrap().0 += 1);
    }
    for executor in [Executor::Serial, Executor::Overlapping] {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        schedule.set_executor(executor);
        schedule.add(by_reference);
        schedule.add(by_another_query);
        schedule.add(each(|b: &mut B| b.0 += 1).filter::<Changed<B>>()).named("by_each");
        schedule.add(each(|c: &mut C| c.0 += 1)).named("by_condition").run_if(any::<Changed<C>>());
        let entity = world.spawn(());
        for start in [0, 10] {
            world.insert(entity, (A(start), Sparse(start), B(start), C(start))).unwrap();
            (0..3).for_each(|_| _ = schedule.run(&mut world).unwrap());
            let (a, sparse, b, c) = world.query::<(&A, &Sparse, &B, &C)>().single().unwrap();
            assert_eq!([a.0, sparse.0, b.0, c.0], [start + 1; 4]);
        }
    }
}

#[test]
fn a_system_sees_what_its_own_commands_did() {
    fn count_down(changed: Query<(Entity, &A), Changed<A>>, mut commands: Commands) {
        changed.iter().filter(|(_, a)| a.0 > 0).for_each(|(entity, a)| commands.insert(entity, A(a.0 - 1)));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let entity = world.spawn(A(5));
    schedule.add(count_down);
    (0..3).for_each(|_| _ = schedule.run(&mut world).unwrap());
    assert_eq!(world.get::<A>(entity), Some(&A(2)));
}

#[test]
fn a_reader_is_known_by_its_schedules_name_and_its_own() {
    fn count(added: Query<(), Added<A>>, mut score: ResMut<Score>) {
        score.0 += added.len() as i32;
    }
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.spawn(A(0));
    let run = |world: &mut World, name: &str| {
        let mut schedule = Schedule::named(name);
        schedule.add(count);
        schedule.run(world).unwrap();
        world.resource::<Score>().unwrap().0
    };
    assert_eq!(["main", "main", "other"].map(|name| run(&mut world, name)), [1, 1, 2]);
    assert!(world.forget_reader("main/count"));
    assert_eq!(run(&mut world, "main"), 3);
}

#[test]
fn changes_wait_for_a_system_that_lacks_its_resource() {
    fn count(added: Query<(), Added<A>>, mut score: ResMut<Score>) {
        score.0 += added.len() as i32;
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(count);
    world.spawn(A(0));
    assert!(!schedule.run(&mut world).unwrap().is_clean());
    world.insert_resource(Score(0));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.resource(), Ok(&Score(1)));
}
