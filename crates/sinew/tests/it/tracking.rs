//! What tracking costs, and that writes reach every reader however they were made.

use crate::heap::held_bytes;
use crate::property::{check, sequence};
use crate::support::*;
use proptest::prelude::*;
use sinew::prelude::*;
use std::collections::BTreeSet;

/// The bytes that are still held after `work`, with its result.
fn weigh<T>(work: impl FnOnce() -> T) -> isize {
    let before = held_bytes();
    let _result = work();
    held_bytes() - before
}

fn seen(world: &mut World, reader: &str) -> Vec<Entity> {
    sorted(world.reader(reader).query::<Entity, Changed<A>>())
}

/// A million entities and a backlog of events, all of which a disabled system has yet to see.
fn neglected_world() -> (World, Vec<Entity>) {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(|_: Query<(), Changed<A>>, _: EventReader<Ping>| {}).named("sleeper");
    schedule.run(&mut world).unwrap();
    let entities = world.spawn_batch((0..1_000_000).map(A));
    world.send_all((0..100_000).map(Ping));
    world.snapshot().unwrap();
    (world, entities)
}

#[test]
fn a_history_shares_what_a_reader_has_yet_to_see() {
    let (mut world, entities) = neglected_world();
    let idle = weigh(|| (0..600).map(|_| world.snapshot().unwrap()).collect::<Vec<_>>());
    assert!(idle < 600 * 1500, "{idle}");

    // One frame's bits alone are 250 KB.
    let busy_frame = |frame: usize| {
        world.despawn(entities[frame * 9973]).unwrap();
        world.send(Ping(0));
        world.snapshot().unwrap()
    };
    let busy = weigh(|| (0..20).map(busy_frame).collect::<Vec<_>>());
    assert!(busy < 20 * 50_000, "{busy}");
}

#[test]
fn forgotten_readers_hold_nothing() {
    let mut world = World::from_iter([A(0), A(1)]);
    let mut come_and_go = |readers: std::ops::Range<usize>| {
        let names: Vec<_> = readers.map(|at| format!("client {at}")).collect();
        for name in &names {
            assert_eq!(world.reader(name).query::<(), Changed<A>>().len(), 2);
            assert_eq!(world.reader(name).events::<Ping>().len(), 0);
            assert_eq!(world.reader(name).removed::<A>().len(), 0);
        }
        assert!(names.iter().all(|name| world.forget_reader(name)));
    };
    come_and_go(0..1);
    assert!(weigh(|| (0..10_000).for_each(|at| come_and_go(at..at + 1))) < 1000);
    assert!(weigh(|| come_and_go(0..500)) < 2000);
}

#[test]
fn the_readers_of_earlier_snapshots_do_not_pile_up() {
    let mut world = World::new();
    let mut visit = |at: usize| {
        let mut other = World::from_iter([A(0)]);
        seen(&mut other, &format!("client {at}"));
        world.restore(&other.snapshot().unwrap()).unwrap();
    };
    (0..4).for_each(&mut visit);
    assert!(weigh(|| (4..1000).for_each(visit)) < 2000);
}

#[test]
fn a_system_whose_reader_was_forgotten_starts_afresh() {
    let (mut world, mut schedule, log) = (World::from_iter([A(0)]), Schedule::new(), Log::new());
    schedule.add(logging!(log, |changed: Query<(), Changed<A>>| log.push(changed.len()))).named("count");
    for forgotten in ["", "", "main/count", "other"] {
        seen(&mut world, "other");
        world.forget_reader(forgotten);
        assert!(schedule.run(&mut world).unwrap().is_clean());
    }
    assert_eq!(log.take(), [1, 0, 1, 0]);
}

#[test]
fn thousands_of_readers_keep_their_places_through_moves_and_a_restore() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..64).map(A));
    let names: Vec<_> = (0..4096).map(|at| format!("client {at}")).collect();
    names.iter().for_each(|name| _ = seen(&mut world, name));
    world.get_mut::<A>(entities[5]);
    assert_eq!(seen(&mut world, &names[7]), [entities[5]]);
    entities.iter().for_each(|&entity| world.insert(entity, Tag).unwrap());
    let mut copy = World::new();
    copy.restore(&world.snapshot().unwrap()).unwrap();
    for (at, name) in names.iter().enumerate() {
        assert_eq!(seen(&mut copy, name), Vec::from_iter((at != 7).then_some(entities[5])));
    }
}

#[cfg(feature = "serde")]
#[test]
fn adding_readers_moving_rows_and_loading_allocate_in_step_with_the_readers() {
    fn spent(work: impl FnOnce()) -> usize {
        let before = crate::heap::allocated_bytes();
        work();
        crate::heap::allocated_bytes() - before
    }
    let costs = |readers: usize| {
        let mut world = World::new();
        let entities = world.spawn_batch((0..4).map(A));
        let adding = spent(|| (0..readers).for_each(|at| _ = seen(&mut world, &format!("client {at}"))));
        world.get_mut::<A>(entities[0]);
        let moving = spent(|| entities.iter().for_each(|&entity| world.insert(entity, B(0)).unwrap()));
        let (mut save, mut loaded) = (Vec::new(), World::from_iter([(A(0), B(0))]));
        world.write_to(&mut save, Format::Binary).unwrap();
        let loading = spent(|| loaded.read_from(&save[..]).unwrap());
        assert_eq!(seen(&mut loaded, "client 7"), [entities[0]]);
        [adding, moving, loading]
    };
    let (few, many) = (costs(1024), costs(4096));
    assert!(few.iter().zip(many).all(|(few, many)| many < 5 * few), "{few:?} and {many:?}");
}

#[test]
fn a_write_from_before_there_was_a_reader_is_not_news_later() {
    let mut world = World::from_iter([(A(0), B(0))]);
    // This reader makes the loop record its writes, though nobody follows `A` yet.
    world.reader("other").query::<(), Changed<B>>();
    world.query_mut::<(Mut<A>, &mut B)>().for_each(|(mut a, _)| a.0 += 1);
    assert_eq!(seen(&mut world, "test").len(), 1);
    world.query_mut::<Mut<A>>().for_each(|_| {});
    assert_eq!(seen(&mut world, "test"), []);
}

#[test]
fn handles_that_outlive_their_loop_are_written_on_other_threads() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..1000).map(A));
    seen(&mut world, "test");
    let (even, odd): (Vec<_>, Vec<_>) = world.query_mut::<Mut<A>>().into_iter().partition(|a| a.0 % 2 == 0);
    std::thread::scope(|scope| {
        for half in [even, odd] {
            scope.spawn(|| half.into_iter().filter(|a| a.0 % 3 != 0).for_each(|mut a| a.0 = -1));
        }
    });
    assert_eq!(seen(&mut world, "test"), sorted(entities.into_iter().filter(|it| it.index() % 3 != 0)));
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Who writes (the last is no reader), in which way, and every how many entities.
    Write(usize, u8, usize),
    Read(usize),
    Forget(usize),
    Move(usize),
    Despawn(usize),
    Spawn(usize),
    Snapshot,
    Restore,
    Shrink,
}

const READERS: [&str; 4] = ["a", "b", "c", "outsider"];

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..4_usize, 0..7_u8, 1..90_usize).prop_map(|(who, way, every)| Step::Write(who, way, every)),
        4 => (0..3_usize).prop_map(Step::Read),
        1 => (0..3_usize).prop_map(Step::Forget),
        3 => (0..200_usize).prop_map(Step::Move),
        2 => (0..200_usize).prop_map(Step::Despawn),
        1 => (1..150_usize).prop_map(Step::Spawn),
        2 => Just(Step::Snapshot),
        2 => Just(Step::Restore),
        1 => Just(Step::Shrink),
    ]
}

/// Writes wait in logs while rows move, tables grow and readers come and go. A plain set for each reader must agree.
macro_rules! logged_writes {
    ($($test:ident $T:ident),*) => {$(
        #[test]
        fn $test() {
            fn write(world: &mut World, who: &str, way: u8, chosen: &BTreeSet<Entity>) {
                let bump = |(entity, mut value): (Entity, Mut<$T>)| {
                    if chosen.contains(&entity) {
                        value.0 += 1;
                    }
                };
                match way {
                    0 => world.reader(who).query::<(Entity, Mut<$T>), ()>().for_each(bump),
                    1 => {
                        for item in world.reader(who).query::<(Entity, Mut<$T>), ()>() {
                            bump(item);
                        }
                    }
                    2 => world.reader(who).query::<(Entity, Mut<$T>), ()>().par_for_each(bump),
                    3 => {
                        let mut query = world.reader(who).query::<Option<Mut<$T>>, ()>();
                        chosen.iter().for_each(|&entity| query.get_mut(entity).unwrap().unwrap().0 += 1);
                    }
                    4 => {
                        let mut query = world.reader(who).query::<&mut $T, ()>();
                        chosen.iter().for_each(|&entity| query.get_mut(entity).unwrap().0 += 1);
                    }
                    5 => {
                        chosen.iter().for_each(|&entity| world.insert(entity, SparseTag).unwrap());
                        world.reader(who).query::<&mut $T, With<SparseTag>>().for_each(|value| value.0 += 1);
                        chosen.iter().for_each(|&entity| _ = world.remove::<SparseTag>(entity));
                    }
                    _ => chosen.iter().for_each(|&entity| world.get_mut::<$T>(entity).unwrap().0 += 1),
                }
            }

            check(30, sequence(step(), 30), |steps| {
                let mut world = World::new();
                world.add_index::<$T>();
                let mut values: Vec<_> = world.spawn_batch([$T(0); 130]).into_iter().map(|it| (it, 0)).collect();
                let mut unseen: [Option<BTreeSet<Entity>>; 3] = Default::default();
                let mut saved = None;
                for step in steps.iter().copied().chain([0, 1, 2].map(Step::Read)) {
                    match step {
                        Step::Write(who, way, every) => {
                            let chosen = values.iter_mut().rev().step_by(every).map(|(entity, value)| {
                                *value += 1;
                                *entity
                            });
                            let chosen = chosen.collect();
                            write(&mut world, READERS[who], way, &chosen);
                            let others = unseen.iter_mut().enumerate().filter(|&(at, _)| at != who || way == 6);
                            others.flat_map(|(_, set)| set).for_each(|set| set.extend(&chosen));
                        }
                        Step::Read(who) => {
                            let set = unseen[who].replace(BTreeSet::new());
                            let due = values.iter().filter(|held| set.as_ref().is_none_or(|set| set.contains(&held.0)));
                            let query = world.reader(READERS[who]).query::<(Entity, &$T), Changed<$T>>();
                            assert_eq!(sorted(query.iter().map(|(it, value)| (it, value.0))), sorted(due.copied()));
                        }
                        Step::Forget(who) => assert_eq!(world.forget_reader(READERS[who]), unseen[who].take().is_some()),
                        Step::Move(at) => {
                            let entity = values[at % values.len()].0;
                            if world.remove::<Tag>(entity).is_none() {
                                world.insert(entity, Tag).unwrap();
                            }
                        }
                        Step::Despawn(at) => world.despawn(values.remove(at % values.len()).0).unwrap(),
                        Step::Spawn(count) => {
                            let born = world.spawn_batch(vec![$T(0); count]);
                            unseen.iter_mut().flatten().for_each(|set| set.extend(&born));
                            values.extend(born.into_iter().map(|entity| (entity, 0)));
                        }
                        Step::Snapshot => saved = Some((world.snapshot().unwrap(), values.clone(), unseen.clone())),
                        Step::Restore => {
                            if let Some(saved) = &saved {
                                world.restore(&saved.0).unwrap();
                                (values, unseen) = (saved.1.clone(), saved.2.clone());
                            }
                        }
                        Step::Shrink => world.shrink_to_fit(),
                    }
                    assert!(values.iter().all(|&(entity, value)| world.get(entity) == Some(&$T(value))));
                }
                for wanted in 0..4 {
                    let holders = values.iter().filter(|held| held.1 == wanted).map(|held| held.0.index());
                    assert_eq!(world.find(&$T(wanted)).unwrap().map(Entity::index).collect::<Vec<_>>(), sorted(holders));
                }
            });
        }
    )*};
}
logged_writes!(logged_writes_in_tables_reach_each_reader_once A, logged_writes_in_a_set_reach_each_reader_once Sparse);

#[test]
fn a_look_up_records_each_written_term_in_its_own_column_after_tables_are_renumbered() -> Result<(), Error> {
    #[derive(Resource)]
    struct Chosen(Entity);
    let mut world = World::new();
    let emptied = world.spawn(C(0));
    let pair = [world.spawn((A(0), B(0))), world.spawn((A(0), B(0), C(0)))];
    world.despawn(emptied)?;
    let mut schedule = Schedule::new();
    schedule.add(|mut query: Query<(Mut<A>, Option<&mut C>, Mut<B>)>, chosen: Res<Chosen>| {
        query.get_mut(chosen.0).unwrap().2.0 += 1;
    });
    fn changed<T: Component>(world: &mut World) -> Vec<Entity> {
        world.reader("test").query::<Entity, Changed<T>>().iter().collect()
    }
    let all_changed = |world: &mut World| [changed::<A>(world), changed::<B>(world), changed::<C>(world)];
    all_changed(&mut world);
    for chosen in [pair, pair].concat() {
        world.insert_resource(Chosen(chosen));
        assert!(schedule.run(&mut world)?.is_clean());
        let with_c = Vec::from_iter(world.has::<C>(chosen).then_some(chosen));
        assert_eq!(all_changed(&mut world), [vec![], vec![chosen], with_c]);
        world.shrink_to_fit();
    }
    Ok(())
}
