//! Readers that are lost or shared when a program changes, and the cures.

use crate::support::*;
use sinew::prelude::*;
use sinew::reflect::View;

fn on_hit(mut pings: EventReader<Ping>) {
    pings.clear();
}

mod sound {
    pub fn on_hit(mut pings: sinew::EventReader<super::Ping>) {
        pings.clear();
    }
}

/// A schedule with one system, which reads pings.
fn listening(schedule: &str, system: &str) -> Schedule {
    let mut schedule = Schedule::named(schedule);
    schedule.add(on_hit).named(system);
    schedule
}

/// The readers that one run warns of.
fn warned(schedule: &mut Schedule, world: &mut World) -> Vec<String> {
    let report = schedule.run(world).unwrap();
    assert!(report.is_clean() && report.to_string().is_empty());
    report.warnings().map(|warning| warning.reader().to_owned()).collect()
}

fn advice(schedule: &mut Schedule, world: &mut World) -> String {
    schedule.run(world).unwrap().warnings().map(ToString::to_string).collect()
}

/// The same state, as a program that has just started would load it.
fn reopened(mut world: World) -> World {
    let mut fresh = World::new();
    fresh.restore(&world.snapshot().unwrap()).unwrap();
    fresh
}

fn saved_after(schedules: impl IntoIterator<Item = Schedule>) -> World {
    let mut world = World::new();
    schedules.into_iter().for_each(|mut schedule| _ = schedule.run(&mut world).unwrap());
    reopened(world)
}

fn readers(world: &World) -> String {
    format!("{:?}", View::from(world).report().readers)
}

const NONE: [&str; 0] = [];

#[test]
fn the_reader_of_a_renamed_system_is_named_until_it_is_forgotten() {
    let mut world = saved_after([listening("main", "old")]);
    let mut schedule = listening("main", "new");
    assert_eq!(warned(&mut schedule, &mut world), ["main/old"]);
    assert_mentions(advice(&mut schedule, &mut world), &["main/old", "renamed_from", "forget_lost_readers"]);
    assert_eq!(schedule.step(&mut world).unwrap().report.warnings().len(), 1);

    let lost = world.snapshot().unwrap();
    assert_eq!(schedule.forget_lost_readers(&mut world).unwrap(), ["main/old"]);
    assert_eq!(warned(&mut schedule, &mut world), NONE);
    world.restore(&lost).unwrap();
    assert_eq!(warned(&mut schedule, &mut world), ["main/old"]);
}

#[test]
fn removed_systems_conditions_and_parameters_are_named_too() {
    let mut old = listening("main", "kept");
    old.add(|_: Query<(), Added<A>>, _: Removed<B>| {}).named("gone");
    old.add(|_: EventReader<Ping>, _: Removed<A>| {}).named("slimmed").run_if(any::<Changed<A>>());
    old.phase("game.Play").run_if(has_events::<Ping>());
    let mut world = saved_after([old]);

    let mut schedule = listening("main", "kept");
    schedule.add(on_hit).named("slimmed");
    // They might be another schedule's, which has yet to run.
    assert_eq!(warned(&mut schedule, &mut world), NONE);
    let lost = ["main/game.Play./if0", "main/gone", "main/slimmed", "main/slimmed/if0"];
    assert_eq!(warned(&mut schedule, &mut world), lost);
    assert_eq!(schedule.forget_lost_readers(&mut world).unwrap(), lost);
    assert_eq!(readers(&world), readers(&saved_after([schedule])));
}

#[test]
fn the_reader_of_a_renamed_or_removed_schedule_is_named() {
    let mut world = saved_after([listening("main", "hear")]);
    let mut schedule = listening("game", "hear");
    assert_mentions(advice(&mut schedule, &mut world), &["main/hear", "renamed_from", "forget_reader"]);

    let mut world = saved_after([listening("menu", "click"), listening("game", "hear")]);
    assert_eq!([(); 3].map(|()| warned(&mut schedule, &mut world).len()), [0; 3]);
    world.send_all([Ping(0); 1024]);
    assert_eq!(warned(&mut schedule, &mut world), ["menu/click"]);
}

#[test]
fn a_renamed_system_and_its_conditions_read_on() {
    fn build(schedule: &str, name: &str, former: &[&str], log: &Log<String>) -> Schedule {
        let mut schedule = Schedule::named(schedule);
        let read = logging!(log, |added: Query<&A, Added<A>>,
                                  sparse: Query<&Sparse, Changed<Sparse>>,
                                  mut pings: EventReader<Ping>,
                                  mut gone: Removed<A>| {
            let rows = (Vec::from_iter(&added), Vec::from_iter(&sparse));
            log.push(format!("{rows:?} {:?} {}", Vec::from_iter(pings.read()), gone.read().count()));
        });
        let system = schedule.add(read).named(name).run_if(any::<Added<B>>());
        former.iter().fold(system, |system, name| system.renamed_from(*name));
        schedule
    }
    for (schedule, former) in [("main", &["old", "older"][..]), ("game", &["newer", "main/old"])] {
        for has_news in [true, false] {
            let log = Log::new();
            let mut world = World::new();
            let first = world.spawn((A(0), B(0), Sparse(0)));
            world.spawn((A(1), B(1), Sparse(1)));
            assert_eq!(world.reader("slow").events::<Ping>().len(), 0);
            world.send(Ping(1));
            build("main", "old", &[], &Log::new()).run(&mut world).unwrap();
            world.despawn(first).unwrap();
            world.spawn((A(2), Sparse(2)));
            world.spawn_batch(has_news.then_some(B(2)));
            world.send(Ping(2));

            let mut world = reopened(world);
            let mut schedule = build(schedule, "new", former, &log);
            assert_eq!(schedule.forget_lost_readers(&mut world).unwrap(), NONE);
            (0..3).for_each(|_| assert_eq!(warned(&mut schedule, &mut world), NONE));
            assert_eq!(log.take(), Vec::from_iter(has_news.then_some("([A(2)], [Sparse(2)]) [Ping(2)] 1")));
            assert!(readers(&world).contains("/new") && !readers(&world).contains("old"));
        }
    }
}

#[test]
fn two_schedules_that_share_a_reader_are_told_so() {
    let mut world = World::new();
    let [mut rules, mut sounds] = [Schedule::new(), Schedule::new()];
    rules.add(on_hit);
    sounds.add(sound::on_hit);
    assert_eq!(warned(&mut rules, &mut world), NONE);
    let words = ["main/on_hit", "readers::on_hit", "sound::on_hit", "Schedule::named"];
    assert_mentions(advice(&mut sounds, &mut world), &words);
    assert_mentions(advice(&mut rules, &mut world), &words);

    let [mut left, mut right] = [Schedule::named("guarded"), Schedule::named("guarded")];
    left.add(|| {}).named("react").run_if(has_events::<Ping>());
    right.add(|| {}).named("react").run_if(has_events::<Ping>());
    assert_eq!(warned(&mut left, &mut world), NONE);
    assert_eq!(warned(&mut right, &mut world), ["guarded/react/if0"]);
}

#[test]
fn a_schedule_that_is_built_again_shares_nothing_unless_the_two_take_turns() {
    let mut world = World::new();
    let [mut first, mut second] = [(); 2].map(|()| listening("main", "hear"));
    (0..3).for_each(|_| assert_eq!(warned(&mut listening("main", "hear"), &mut world), NONE));
    assert_eq!(warned(&mut first, &mut world), NONE);
    first.add(|| {});
    world.shrink_to_fit();
    assert_eq!(warned(&mut first, &mut world), NONE);
    let before = world.snapshot().unwrap();
    (0..3).for_each(|_| assert_eq!(warned(&mut second, &mut world), NONE));
    world.restore(&before).unwrap();
    assert_eq!(warned(&mut first, &mut world), NONE);

    assert_eq!(warned(&mut second, &mut world), NONE);
    assert_eq!(warned(&mut first, &mut world), ["main/hear"]);
}

#[test]
fn other_schedules_and_readers_outside_them_raise_no_alarm_and_are_not_forgotten() {
    let build =
        || [("main", "a"), ("main", "b"), ("main", "c"), ("sound", "a")].map(|(s, n)| listening(s, n));
    let mut world = saved_after(build());
    assert_eq!(world.reader("hud").events::<Ping>().len(), 0);
    let mut world = reopened(world);
    assert_eq!(world.reader("main/hud").events::<Ping>().len(), 0);
    let mut schedules = build();
    for _ in 0..3 {
        world.send_all([Ping(0); 2000]);
        schedules.iter_mut().for_each(|schedule| assert_eq!(warned(schedule, &mut world), NONE));
    }
    assert_eq!(schedules[0].forget_lost_readers(&mut world).unwrap(), NONE);
}
