//! The kinds of system, and what their parameters give them.

use crate::support::*;
use sinew::Report;
use sinew::prelude::*;
use sinew::{Executor, IntoSystem};
use std::cell::Cell;
use std::rc::Rc;

fn run<Marker>(world: &mut World, system: impl IntoSystem<Marker>) -> Report {
    let mut schedule = Schedule::new();
    schedule.add(system);
    schedule.run(world).unwrap()
}

#[test]
fn an_each_system_takes_any_terms_and_a_filter() {
    let mut world = World::new();
    let entities = [world.spawn(A(1)), world.spawn((A(1), Sparse(10))), world.spawn((A(1), Tag))];
    let add = |entity: Entity, a: &mut A, extra: Option<&Sparse>| {
        a.0 += 100 * entity.index() as i32 + extra.map_or(0, |extra| extra.0);
    };
    run(&mut world, each(add).filter::<Without<Tag>>());
    run(&mut world, par_each(|mut a: Mut<A>| a.0 *= 2));
    assert_eq!(entities.map(|entity| world.get::<A>(entity).unwrap().0), [2, 222, 2]);
}

#[test]
fn an_each_system_is_not_called_when_nothing_matches() {
    let (mut world, mut schedule, log) = (World::new(), Schedule::new(), Log::new());
    let calls = log.clone();
    schedule.add(each(move |a: &A| calls.push(a.0))).named("visit");
    schedule.run(&mut world).unwrap();
    let entity = world.spawn(A(1));
    schedule.run(&mut world).unwrap();
    world.disable(entity).unwrap();
    schedule.run(&mut world).unwrap();
    let entry = schedule.find("visit").unwrap();
    assert_eq!((log.take(), entry.runs, entry.skips), (vec![1], 1, 2));
}

#[test]
fn a_function_can_make_systems_and_conditions() {
    fn adding(amount: i32) -> impl Fn(&mut A) {
        move |a| a.0 += amount
    }
    fn scaling(factor: i32) -> impl Fn(Query<&mut A>) {
        move |all| all.filter::<Without<Tag>>().for_each(|a| a.0 *= factor)
    }
    fn at_least(count: usize) -> impl Fn(Entities) -> bool {
        move |alive| alive.len() >= count
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(each(adding(2)));
    schedule.add(scaling(10)).run_if(at_least(1));
    schedule.add(scaling(7)).run_if(at_least(2));
    let entity = world.spawn(A(1));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.get::<A>(entity), Some(&A(30)));
}

#[test]
fn a_system_can_take_the_world_to_read_or_to_write() {
    let mut world = World::new();
    run(&mut world, |world: &mut World| _ = world.spawn(A(4)));
    run(&mut world, |world: &World, (all, mut commands): (Query<&A>, Commands), alive: Entities| {
        assert!(alive.len() == 1 && world.entities().all(|entity| alive.contains(entity)));
        commands.insert_resource(Score(all.single().unwrap().0));
    });
    assert_eq!(world.resource(), Ok(&Score(4)));
}

#[test]
fn failures_go_into_the_report_in_order_and_the_run_goes_on() {
    fn parses(mut commands: Commands) -> Result<(), std::num::ParseIntError> {
        commands.spawn(A(1));
        "x".parse::<i32>().map(drop)
    }
    fn lacks(_: Res<Score>) {}
    fn complains(_: Query<&mut B>) -> Result<(), &'static str> {
        Err("too tired")
    }
    fn on_world(world: &mut World) -> Result<(), Error> {
        world.query::<&B>().single().map(drop)
    }
    for executor in [Executor::Auto, Executor::Serial, Executor::Overlapping] {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        schedule.set_executor(executor);
        schedule.add(parses);
        schedule.add(lacks);
        schedule.add(complains);
        schedule.add(on_world);
        schedule.add(|score: Option<Res<Score>>, mut a: Query<&mut A>| {
            a.single_mut().map(|a| a.0 += i32::from(score.is_none()))
        });
        let report = schedule.run(&mut world).unwrap();
        let failed = report.system_errors().map(|failure| failure.system.as_deref().unwrap());
        assert!(failed.eq(["parses", "lacks", "complains", "on_world"]), "{report}");
        assert!(report.failures()[0].error.is::<std::num::ParseIntError>());
        assert_eq!(report.failures()[1].error.downcast_ref(), Some(&Error::MissingResource("Score")));
        assert_eq!(report.failures()[2].to_string(), "complains: too tired");
        assert_eq!(world.query::<&A>().single(), Ok(&A(2)));
    }
}

#[test]
fn what_is_lent_need_not_be_send_and_stays_on_the_calling_thread() {
    type Shared = Rc<Cell<i32>>;
    let caller = std::thread::current().id();
    let mut schedule = Schedule::new();
    schedule.set_executor(Executor::Overlapping);
    schedule.add(|_: Query<&mut A>| {});
    schedule.add(move |shared: Ctx<Shared>, mut text: CtxMut<String>| {
        assert_eq!(std::thread::current().id(), caller);
        shared.set(shared.get() + 1);
        text.push('a');
    });
    schedule.add(|_: Query<&mut B>| {});
    schedule
        .add(|_: &mut World, mut text: CtxMut<String>| text.push('b'))
        .run_if(|n: Ctx<Shared>| n.get() > 18);
    let (mut world, mut shared, mut text) = (World::new(), Shared::default(), String::new());
    (0..20).for_each(|_| _ = schedule.run_with(&mut world, (&mut text, &mut shared)).unwrap());
    assert_eq!((shared.get(), text), (20, "a".repeat(18) + "abab"));
}

#[test]
fn a_context_that_was_not_lent_is_an_error_before_any_system_runs() {
    fn draw(_: Ctx<String>) {}
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(|world: &mut World| _ = world.spawn(()));
    schedule.add(draw);
    assert_mentions(schedule.run_with(&mut world, &mut 5_u8).unwrap_err(), &["draw", "String", "run_with"]);
    assert_mentions(
        panic_message(|| schedule.run_with(&mut world, (&mut 1_u8, &mut 2_u8))),
        &["u8", "twice"],
    );
    assert!(world.is_empty());
    schedule.disable("draw").unwrap();
    assert!(schedule.run(&mut world).is_ok() && world.len() == 1);
}

#[test]
fn parameters_that_could_alias_are_refused_when_the_system_is_added() {
    #[track_caller]
    fn assert_refused<Marker>(system: impl IntoSystem<Marker>, words: &[&str]) {
        assert_mentions(panic_message(|| _ = Schedule::new().add(system)), words);
    }
    type Either = Or<(With<B>, With<C>)>;
    fn culprit(_: Query<&mut A>, _: Query<&A>) {}
    assert_refused(culprit, &["culprit", "borrows A", "Without"]);
    assert_refused(each(|_: &A, _: Option<&mut A>| {}), &["borrows A"]);
    assert_refused(|_: Query<Option<Mut<A>>, With<B>>, _: (Query<&A, With<C>>,)| {}, &["borrows A"]);
    assert_refused(|_: Query<&mut A, Either>, _: Query<&A, Without<B>>| {}, &["borrows A"]);
    assert_refused(|_: Query<(&mut A, Option<&B>)>, _: Query<&A, Without<B>>| {}, &["borrows A"]);
    assert_refused(|_: Query<&mut A, Not<Changed<B>>>, _: Query<&A, With<B>>| {}, &["borrows A"]);
    assert_refused(|_: Query<&mut A, With<B>>, _: Query<Up<A>, Without<B>>| {}, &["borrows A"]);
    assert_refused(|_: Query<&mut A>, _: Query<&A, Allow<Disabled>>| {}, &["borrows A"]);
    assert_refused(|_: Query<&mut A>, _: Indexed<A>| {}, &["borrows A", "IndexedMut"]);
    assert_refused(|_: Query<&A>, _: IndexedMut<A>| {}, &["borrows A"]);
    assert_refused(|_: Option<ResMut<Score>>, _: Res<Score>| {}, &["borrows Score"]);
    assert_refused(|_: &World, _: Query<&mut Sparse>| {}, &["&World", "Sparse"]);
    assert_refused(|_: &World, _: ResMut<Score>| {}, &["&World", "Score"]);
    assert_refused(|_: Ctx<u8>, _: CtxMut<u8>| {}, &["u8", "twice"]);
}

#[test]
fn with_and_without_prove_two_queries_of_one_system_disjoint() {
    fn swap<T: Component>(mut with: Query<&mut A, With<T>>, mut without: Query<&mut A, Without<T>>) {
        std::mem::swap(with.single_mut().unwrap(), without.single_mut().unwrap());
    }
    let mut world = World::new();
    let (first, _) = (world.spawn((A(1), Tag)), world.spawn((A(2), SparseTag)));
    run(&mut world, swap::<Tag>);
    assert_eq!(world.get::<A>(first), Some(&A(2)));
    run(&mut world, swap::<SparseTag>);
    assert_eq!(world.get::<A>(first), Some(&A(1)));
}

#[test]
fn a_filter_cannot_widen_a_systems_query_onto_rows_that_another_holds() {
    let mut world = World::new();
    let (_, hidden) = (world.spawn(A(1)), world.spawn((A(2), Disabled)));
    let report = run(&mut world, move |shown: Query<&mut A>, mut others: Query<&mut A, With<Disabled>>| {
        let mut widened = shown.filter::<Allow<Disabled>>();
        assert!(widened.get_mut(hidden).is_none() && widened.len() == 1);
        others.single_mut().map(|a| a.0 = 3)
    });
    assert!(report.is_clean() && world.get::<A>(hidden) == Some(&A(3)));
}

#[test]
fn an_each_system_takes_parameters_in_any_position() {
    fn scale(time: Res<Time>, a: &mut A, missing: Option<Res<Score>>) {
        a.0 *= time.dt as i32 + missing.map_or(0, |score| score.0);
    }
    fn collect(mut score: ResMut<Score>, a: &A, mut pings: EventWriter<Ping>, mut seen: CtxMut<Vec<i32>>) {
        score.0 += a.0;
        pings.send(Ping(a.0));
        seen.push(a.0);
    }
    fn mirror(entity: Entity, family: Relations<ChildOf>, values: Query<&A>, mut commands: Commands) {
        let parent = family.target(entity).and_then(|parent| values.get(parent));
        commands.insert(entity, B(parent.map_or(0, |a| a.0)));
    }
    let (mut world, mut seen) = (World::new(), Vec::<i32>::new());
    let parent = world.spawn(A(1));
    let child = world.spawn_child(parent, A(2)).unwrap();
    assert_mentions(run(&mut world, each(scale)), &["Time", "set_dt"]);
    world.set_dt(3.0);
    assert!(run(&mut world, each(scale)).is_clean() && run(&mut world, par_each(scale)).is_clean());

    world.insert_resource(Score(0));
    let before = world.snapshot().unwrap();
    assert!(world.run_once_with(each(collect), &mut seen).unwrap().is_clean());
    assert_eq!((seen, world.resource()), (vec![9, 18], Ok(&Score(27))));
    assert_eq!(before.diff(&world.snapshot().unwrap()).resources().count(), 1);
    assert!(world.reader("me").events::<Ping>().eq(&[Ping(9), Ping(18)]));

    assert!(run(&mut world, each(mirror).filter::<Related<ChildOf>>()).is_clean());
    assert_eq!(world.query::<(Entity, &B)>().single(), Ok((child, &B(9))));
    assert_mentions(panic_message(|| run(&mut world, each(|_: &mut A, _: Query<&A>| {}))), &["borrows A"]);
}

#[test]
fn a_system_that_runs_once_leaves_no_reader_and_takes_no_time() {
    let (mut world, seen) = (World::from_iter([A(1)]), Log::new());
    world.set_dt(1.0);
    world.send(Ping(0));
    let look = logging!(seen, |added: Query<&A, Added<A>>, mut pings: EventReader<Ping>| {
        seen.push((added.len(), pings.read().count()));
    });
    assert!(world.run_once(look.clone()).unwrap().is_clean() && world.run_once(look).unwrap().is_clean());
    assert_eq!((seen.take(), world.resource::<Time>().unwrap().frame()), (vec![(1, 1); 2], 0));

    assert_eq!(
        panic_message(|| world.run_once(|pings: EventReader<Ping>| assert!(pings.is_empty(), "planned"))),
        "planned"
    );
    Schedule::new().run(&mut world).unwrap();
    assert_eq!(world.reader("late").events::<Ping>().len(), 0, "a reader still held the event");
    assert!(matches!(world.run_once(|_: Ctx<u8>| {}), Err(Error::MissingContext { context: "u8", .. })));
}

#[test]
fn into_result_gives_the_first_failed_system_and_passes_over_skipped_commands() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(|mut commands: Commands| commands.despawn(Entity::PLACEHOLDER)).named("skips");
    let report = schedule.run(&mut world).unwrap();
    assert!(!report.is_clean() && report.into_result().is_ok());

    schedule.add(|| Err::<(), _>("early")).named("first").after("skips");
    schedule.add(|| Err::<(), _>("late")).named("second").after("skips");
    assert_eq!(schedule.run(&mut world).unwrap().into_result().unwrap_err().to_string(), "first: early");
    let failed = schedule.run(&mut world).unwrap().into_iter().map(|failure| failure.system.unwrap());
    assert!(failed.eq(["skips", "first", "second"]));
}

#[test]
fn an_idle_system_reports_the_same_whatever_the_tables_have_been_through() {
    let detours: [fn(&mut World); 3] = [
        |_| {},
        |world| world.shrink_to_fit(),
        |world| {
            let before = world.snapshot().unwrap();
            world.spawn((A(0), B(0)));
            world.restore(&before).unwrap();
        },
    ];
    for executor in [sinew::Executor::Serial, sinew::Executor::Overlapping] {
        for detour in detours {
            let mut schedule = Schedule::new();
            schedule.set_executor(executor);
            schedule.add(each(|_: &mut A, _: Res<Score>| {})).named("needy");
            schedule.add(par_each(|_: &mut B, _: Res<Score>| {})).named("off");
            schedule.add(each(|_: &mut C, _: Option<Res<Score>>| {})).named("content");
            let mut world = World::new();
            world.insert_resource(Score(0));
            assert!(schedule.run(&mut world).unwrap().is_clean());

            world.remove_resource::<Score>();
            schedule.disable("off").unwrap();
            detour(&mut world);
            assert_mentions(schedule.run(&mut world).unwrap(), &["needy", "Score"]);
            let counts = ["needy", "off", "content"].map(|name| schedule.find(name).unwrap());
            assert_eq!(counts.map(|entry| (entry.runs, entry.skips)), [(1, 1), (0, 2), (0, 2)]);
        }
    }
}
