//! A world depends only on the operations applied to it.

use crate::property::{check, sequence};
use crate::support::*;
use proptest::bool::weighted;
use proptest::prelude::Strategy;
use proptest::sample::Index;
use proptest::{arbitrary, option};
use sinew::prelude::*;
use sinew::{Executor, SystemConfig};
use std::fmt::Write;
use std::sync::Arc;

fn mix(left: i32, right: i32) -> i32 {
    fastrand::Rng::with_seed((left as u64) << 32 ^ right as u64).i32(..)
}

fn fold_in(score: &mut Score, entities: impl Iterator<Item = Entity>) {
    entities.for_each(|entity| score.0 = mix(score.0, (entity.index() + 7919 * entity.generation()) as i32));
}

/// Systems that would each show it if they, their commands or their events came in another order.
const SYSTEMS: [fn(&mut Schedule) -> SystemConfig<'_>; 16] = [
    |s| s.add(each(|a: &mut A, b: &B| a.0 = mix(a.0, b.0))),
    |s| {
        s.add(par_each(|b: &mut B, c: Option<&C>| b.0 = mix(b.0, c.map_or(1, |c| c.0))).filter::<With<Tag>>())
    },
    |s| s.add(each(|b: &mut B| b.0 = mix(b.0, 2)).filter::<Without<Tag>>()),
    |s| s.add(each(|c: &mut C, sparse: &Sparse| c.0 = mix(c.0, sparse.0)).filter::<Changed<Sparse>>()),
    |s| s.add(each(|c: &mut C| c.0 = mix(c.0, 3)).filter::<Without<SparseTag>>()),
    |s| {
        s.add(par_each(|mut sparse: Mut<Sparse>, a: &A| {
            if a.0 % 3 == 0 {
                sparse.0 ^= a.0
            }
        }))
    },
    |s| {
        s.add(
            par_each(|mut a: Mut<A>| {
                if a.0 % 4 == 0 {
                    a.0 = mix(a.0, 4)
                }
            })
            .filter::<With<Tag>>(),
        )
    },
    |s| {
        s.add(|changed: Query<Entity, Changed<A>>, mut score: ResMut<Score>| {
            fold_in(&mut score, changed.iter())
        })
    },
    |s| s.add(|mut removed: Removed<B>, mut score: ResMut<Score>| fold_in(&mut score, removed.read())),
    |s| {
        s.add(|added: Query<&C, Added<C>>, mut pings: EventWriter<Ping>| {
            pings.send_all(added.iter().take(9).map(|c| Ping(c.0)));
        })
    },
    |s| {
        s.add(|mut all: Query<&B>, mut pings: EventWriter<Ping>| {
            pings.send(Ping(all.par_fold(|| 0, |hash, b| mix(hash, b.0), mix)));
        })
    },
    |s| {
        s.add(|mut pings: EventReader<Ping>, mut commands: Commands| {
            pings.read().for_each(|ping| _ = commands.spawn((A(ping.0), B(1))).insert(C(ping.0)));
        })
    },
    |s| {
        s.add(|mut all: Query<(Entity, &A)>, mut commands: Commands| {
            all.par_for_each_with(&mut commands, |(entity, a), commands| match a.0.rem_euclid(60) {
                0 => commands.despawn(entity),
                1 => _ = commands.spawn((A(mix(a.0, 5)), B(a.0), Tag)).relate(ChildOf, entity),
                2 | 3 => commands.insert(entity, (Sparse(a.0), C(a.0))),
                4 => commands.remove::<(B, SparseTag)>(entity),
                _ => {}
            });
        })
    },
    |s| {
        s.add(|all: Query<(Entity, &B)>, mut commands: Commands| {
            all.iter()
                .filter(|(_, b)| b.0 % 9 == 0)
                .for_each(|(entity, _)| commands.insert(entity, SparseTag));
        })
    },
    |s| {
        s.add(|world: &World, mut commands: Commands| {
            commands.send(Ping(world.query::<&C>().iter().fold(0, |hash, c| mix(hash, c.0))));
        })
    },
    |s| {
        s.add(|world: &mut World| {
            let score = world.resource::<Score>()?.0;
            world.spawn((A(score), Sparse(score), Tag));
            world.query::<&Sparse>().single().map(drop)
        })
    },
];

#[derive(Clone, Copy, Debug)]
struct SystemPlan {
    system: usize,
    after: Option<Index>,
    condition: u8,
}

fn system_plans() -> impl Strategy<Value = Vec<SystemPlan>> {
    let plan = (0..SYSTEMS.len(), option::weighted(0.2, arbitrary::any::<Index>()), 0..8_u8);
    sequence(plan.prop_map(|(system, after, condition)| SystemPlan { system, after, condition }), 24)
}

fn schedule_from(plans: &[SystemPlan]) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.phase("Early");
    schedule.phase("Late");
    for (at, plan) in plans.iter().enumerate() {
        let mut system = SYSTEMS[plan.system](&mut schedule).named(format!("s{at}"));
        system = system.in_phase(if at < 16 { "Early" } else { "Late" });
        if let Some(earlier) = plan.after.filter(|_| at > 0) {
            system = system.after(format!("s{}", earlier.index(at)));
        }
        match plan.condition {
            0 => _ = system.run_if(|score: Res<Score>| score.0 % 3 != 0),
            1 => _ = system.run_if(any::<Changed<C>>()),
            _ => {}
        }
    }
    schedule
}

/// An entity's value, and whether it has `B`, `C`, `Tag` and `Sparse`.
type EntityPlan = (i32, [bool; 4]);

fn entity_plans() -> impl Strategy<Value = Vec<EntityPlan>> {
    sequence((arbitrary::any::<i32>(), [0.5, 0.5, 0.5, 0.25].map(weighted)), 300)
}

fn world_from(plans: &[EntityPlan]) -> World {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.set_dt(1.0);
    for &(value, [has_b, has_c, has_tag, has_sparse]) in plans {
        let entity = world.spawn(());
        has_b.then(|| world.insert(entity, (A(value), B(value))));
        has_c.then(|| world.insert(entity, (A(value), C(value))));
        has_tag.then(|| world.insert(entity, Tag));
        has_sparse.then(|| world.insert(entity, Sparse(value)));
    }
    world
}

/// Each frame's report, and at the end everything in the order of iteration.
fn play(schedule: &mut Schedule, world: &mut World) -> String {
    type All<'a> = (Entity, Option<&'a A>, Option<&'a B>, Option<&'a C>, Option<&'a Sparse>, Has<SparseTag>);
    let mut record = String::new();
    for _ in 0..5 {
        writeln!(record, "{}\n{:?}", schedule.run(world).unwrap(), world.resource::<Score>()).unwrap();
    }
    world.query::<All>().iter().for_each(|row| writeln!(record, "{row:?}").unwrap());
    writeln!(record, "{:?}", world.query::<&Sparse>().iter().collect::<Vec<_>>()).unwrap();
    writeln!(record, "{:?}", world.reader("end").events::<Ping>().collect::<Vec<_>>()).unwrap();
    record + &world.spawn(()).to_string()
}

#[test]
fn random_schedules_give_one_result_on_1_2_and_8_threads() {
    check(12, (system_plans(), entity_plans()), |(systems, entities)| {
        let run = |executor: Executor, threads: usize| {
            let mut schedule = schedule_from(&systems);
            let mut world = world_from(&entities);
            schedule.set_executor(executor);
            if threads == 2 {
                world.use_portable_loops();
            }
            // These two share a wave with the random systems that wait for no other, and cannot finish
            // one after the other. So a run that ends has overlapped.
            let overlaps = cfg!(feature = "parallel") && executor == Executor::Overlapping && threads > 1;
            let meetings: Arc<[Meeting]> = (0..5).map(|_| Meeting::of(2)).collect();
            for meetings in [Arc::clone(&meetings), meetings] {
                let witness = move |time: Res<Time>| {
                    if overlaps {
                        meetings[time.frame() as usize - 1].attend();
                    }
                };
                schedule.add(witness).in_phase("Early");
            }
            on_threads(threads, || play(&mut schedule, &mut world))
        };
        let serial = run(Executor::Serial, 1);
        for threads in [1, 2, 8] {
            assert!(run(Executor::Overlapping, threads) == serial, "on {threads} threads");
        }
        assert!(run(Executor::Auto, 8) == serial, "with the default executor");
    });
}

#[test]
fn a_timeline_that_was_rolled_back_leaves_no_trace() {
    let games = [(); 2].map(|()| (system_plans(), entity_plans()));
    check(4, games, |[(systems, entities), (other_systems, other_entities)]| {
        let mut schedule = schedule_from(&systems);
        let mut world = world_from(&entities);
        schedule.run(&mut world).unwrap();
        let snapshot = world.snapshot().unwrap();
        let first = play(&mut schedule, &mut world);

        let mut elsewhere = world_from(&other_entities);
        for world in [&mut world, &mut elsewhere] {
            play(&mut schedule_from(&other_systems), world);
            world.restore(&snapshot).unwrap();
            assert!(play(&mut schedule, world) == first);
        }
    });
}

#[test]
fn the_order_in_which_types_and_tables_are_first_used_does_not_show() {
    // Each expansion has types of its own under the same names, as another process would.
    macro_rules! play_after_using {
        ($($first:ident)*) => {{
            #[derive(Component)]
            struct X;
            #[derive(Component)]
            struct Y;
            #[derive(Component)]
            struct Z;
            #[derive(Component)]
            #[component(sparse)]
            struct S;
            #[derive(Component)]
            #[component(sparse)]
            struct T;

            let mut world = World::new();
            let scout = world.spawn(());
            $(world.insert(scout, $first).unwrap();)*
            world.despawn(scout).unwrap();
            for mix in (0..96).map(|n| n * 13) {
                let entity = world.spawn(A(mix));
                (mix & 1 != 0).then(|| world.insert(entity, X));
                (mix & 2 != 0).then(|| world.insert(entity, Y));
                (mix & 4 != 0).then(|| world.insert(entity, Z));
                (mix & 24 == 0).then(|| world.insert(entity, (S, T)));
            }
            let orders: [Vec<Entity>; 2] = [
                world.query::<Entity>().iter().collect(),
                world.query::<Entity>().filter::<(With<S>, With<T>)>().iter().collect(),
            ];
            #[cfg(feature = "serde")]
            let orders = (orders, world.checksum().unwrap());
            orders
        }};
    }
    assert_eq!(play_after_using!(X Y Z S T), play_after_using!(T Z S Y X));
}
