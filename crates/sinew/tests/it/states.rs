//! The run conditions that remember: states, changed resources and intervals.

use crate::support::*;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::{
    Executor, IntoCondition, entered, every_runs, every_seconds, exited, in_state, resource_changed,
};

#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    Menu,
    Playing,
    Over,
}
use Mode::*;

/// A schedule with one system, called `it`.
fn guarded<Marker>(condition: impl IntoCondition<Marker>) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(|| {}).named("it").run_if(condition);
    schedule
}

/// Runs the schedule, and says how often `it` ran.
#[track_caller]
fn turns(schedule: &mut Schedule, world: &mut World) -> u64 {
    let before = schedule.find("it").unwrap().runs;
    let report = schedule.run(world).unwrap();
    assert!(report.is_clean() && report.warnings().count() == 0, "{report:?}");
    schedule.find("it").unwrap().runs - before
}

/// How often `it` runs in a run in each of these states.
fn turns_in<const N: usize>(mut schedule: Schedule, modes: [Option<Mode>; N]) -> [u64; N] {
    let mut world = World::new();
    modes.map(|mode| {
        match mode {
            Some(mode) => world.insert_resource(mode),
            None => world.remove_resource(),
        };
        turns(&mut schedule, &mut world)
    })
}

#[test]
fn a_state_is_entered_and_exited_once_and_a_missing_one_has_no_value() {
    let modes =
        [Some(Playing), Some(Playing), Some(Menu), Some(Over), Some(Playing), None, None, Some(Playing)];
    assert_eq!(turns_in(guarded(in_state(Playing)), modes), [1, 1, 0, 0, 1, 0, 0, 1]);
    assert_eq!(turns_in(guarded(entered(Playing)), modes), [1, 0, 0, 0, 1, 0, 0, 1]);
    assert_eq!(turns_in(guarded(exited(Playing)), modes), [0, 0, 1, 0, 0, 1, 0, 0]);
    assert_eq!(turns_in(guarded(exited(Menu)), modes), [0, 0, 0, 1, 0, 0, 0, 0]);
}

#[test]
fn a_condition_that_is_asked_in_only_one_state_still_sees_the_others() {
    let modes = [Menu, Playing, Playing, Menu, Playing].map(Some);
    for exits in [false, true] {
        let mut schedule = Schedule::new();
        schedule.phase("Game").run_if(in_state(Playing));
        let system = schedule.add(|| {}).named("it").in_phase("Game");
        _ = if exits { system.run_if(exited(Menu)) } else { system.run_if(entered(Playing)) };
        assert_eq!(turns_in(schedule, modes), [0, 1, 0, 0, 1]);
    }
}

#[test]
fn a_state_that_is_left_and_taken_again_within_a_run_is_entered_again() {
    let ways: [fn(&mut Schedule); 3] = [
        |schedule| _ = schedule.add(|mut mode: ResMut<Mode>| *mode = Over).named("leave"),
        |schedule| _ = schedule.add(|world: &mut World| _ = world.insert_resource(Over)).named("leave"),
        |schedule| _ = schedule.add(|mut commands: Commands| commands.insert_resource(Over)).named("leave"),
    ];
    for add_leave in ways {
        for (executor, is_timed) in
            [(Executor::Serial, false), (Executor::Serial, true), (Executor::Overlapping, false)]
        {
            let mut schedule = guarded(entered(Playing));
            schedule.set_executor(executor);
            schedule.set_timing(is_timed);
            add_leave(&mut schedule);
            schedule.add(|_: Option<Res<Score>>| {}).named("beside").after("it");
            schedule.add(|mut mode: ResMut<Mode>| *mode = Playing).after("leave");
            assert_eq!(turns_in(schedule, [Some(Playing); 3]), [1; 3]);
        }
    }
}

#[test]
fn only_a_write_changes_a_resource() {
    let (mut world, mut schedule) = (World::new(), guarded(resource_changed::<Score>()));
    assert_eq!(turns(&mut schedule, &mut world), 0);
    world.insert_resource(Score(0));
    world.spawn(A(1));
    assert_eq!([(); 2].map(|()| turns(&mut schedule, &mut world)), [1, 0]);

    let mut changes = |edit: fn(&mut World)| {
        edit(&mut world);
        let seen = turns(&mut schedule, &mut world);
        assert_eq!(turns(&mut schedule, &mut world), 0);
        seen == 1
    };
    assert!(!changes(|world| _ = world.run_once(|score: ResMut<Score>| assert_eq!(score.0, 0))));
    assert!(!changes(|world| _ = world.insert_resource(Menu)));
    assert!(!changes(|world| world.snapshot().and_then(|now| world.restore(&now)).unwrap()));
    assert!(changes(|world| _ = world.run_once(|mut score: ResMut<Score>| score.0 = 0)));
    assert!(changes(
        |world| _ = world.run_once(|score: Option<ResMut<Score>>| score.unwrap().into_inner().0 = 1)
    ));
    assert!(changes(|world| _ = world.run_once(each(|a: &A, mut score: ResMut<Score>| score.0 += a.0))));
    assert!(changes(|world| world.resource_mut::<Score>().unwrap().0 += 1));
    assert!(changes(|world| world.with_resource(|_, score: &mut Score| score.0 += 1).unwrap()));
    assert!(changes(|world| {
        panic_message(|| {
            world.run_once(|mut score: ResMut<Score>| {
                score.0 += 1;
                panic!("halfway")
            })
        });
    }));
    assert!(!changes(|world| _ = world.remove_resource::<Score>()));
    assert!(changes(|world| _ = world.insert_resource(Score(0))));
}

#[test]
fn a_system_does_not_set_off_its_own_resource_changed_but_does_anothers() {
    for executor in [Executor::Serial, Executor::Overlapping] {
        let (mut world, mut schedule) = (World::new(), guarded(resource_changed::<Score>()));
        schedule.set_executor(executor);
        schedule.add(|| {}).after("it");
        schedule
            .add(|mut score: ResMut<Score>| score.0 += 1)
            .named("bump")
            .run_if(resource_changed::<Score>());
        world.insert_resource(Score(0));
        assert_eq!([(); 3].map(|()| turns(&mut schedule, &mut world)), [1, 1, 0]);
        assert_eq!(world.resource(), Ok(&Score(1)));
    }
}

#[test]
fn what_is_due_waits_for_a_later_condition() {
    let mut schedule = Schedule::new();
    let system = schedule.add(|| {}).named("it").run_if(every_runs(2)).run_if(entered(Menu));
    system.run_if(resource_changed::<Mode>()).run_if(has_resource::<Score>());
    let mut world = World::new();
    world.insert_resource(Menu);
    assert_eq!([(); 4].map(|()| turns(&mut schedule, &mut world)), [0; 4]);
    world.insert_resource(Score(0));
    assert_eq!([(); 3].map(|()| turns(&mut schedule, &mut world)), [1, 0, 0]);
}

#[test]
fn intervals_count_runs_and_seconds_without_drift() {
    let (mut world, mut schedule) = (World::new(), guarded(every_runs(3)));
    assert_eq!([(); 7].map(|()| turns(&mut schedule, &mut world)), [0, 0, 1, 0, 0, 1, 0]);

    world = World::new();
    let mut after = |schedule: &mut Schedule, dt| {
        world.set_dt(dt);
        turns(schedule, &mut world)
    };
    schedule = guarded(every_seconds(1.0));
    assert_eq!(
        [0.75, 0.75, 0.25, f32::NAN, 0.25, 3.5, 0.25, 0.25].map(|dt| after(&mut schedule, dt)),
        [0, 1, 0, 0, 1, 1, 0, 1]
    );

    for (dt, seconds, period) in [(0.01, 0.1, 10), (1.0 / 60.0, 0.5, 30), (1.0 / 144.0, 0.25, 36)] {
        let (mut world, mut schedule) = (World::new(), guarded(every_seconds(seconds)));
        world.set_dt(dt);
        assert!(
            (1..2000).all(|run| turns(&mut schedule, &mut world) == u64::from(run % period == 0)),
            "{dt}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    assert_mentions(panic_message(|| every_runs(0)), &["every_runs"]);
    assert_mentions(panic_message(|| every_seconds(f32::NAN)), &["every_seconds", "NaN"]);
    let report = guarded(every_seconds(1.0)).run(&mut World::new()).unwrap();
    assert_mentions(report, &["it", "set_dt"]);
    let mut schedule = Schedule::new();
    schedule.add(|| {}).run_if(in_state(Menu));
    assert!(schedule.order().is_ok());
    schedule.add(|| {}).run_if(entered(Menu));
    assert!(matches!(schedule.order(), Err(Error::UnnamedReader(_))));
}

#[test]
fn a_note_is_renamed_and_forgotten_with_its_reader() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Menu);
    schedule.add(|| {}).named("old").run_if(entered(Menu));
    schedule.run(&mut world).unwrap();

    schedule = Schedule::new();
    schedule.add(|| {}).named("it").run_if(entered(Menu)).renamed_from("old");
    assert_eq!(turns(&mut schedule, &mut world), 0);
    assert!(!world.forget_reader("main/old/if0") && world.forget_reader("main/it/if0"));
    assert_eq!([(); 2].map(|()| turns(&mut schedule, &mut world)), [1, 0]);

    schedule = Schedule::new();
    assert_eq!(schedule.forget_lost_readers(&mut world).unwrap(), ["main/it/if0"]);
}

/// A game in fixed steps that uses every condition, and logs each with its step.
fn stepped_game(log: &Log<(&'static str, u64)>, executor: Executor) -> Schedule {
    fn watch<Marker>(
        schedule: &mut Schedule,
        log: &Log<(&'static str, u64)>,
        name: &'static str,
        condition: impl IntoCondition<Marker>,
    ) {
        let note = logging!(log, |time: Res<Time>| log.push((name, time.step_number().unwrap())));
        schedule.add(note).named(name).in_phase("Step").on_calling_thread().run_if(condition);
    }
    let mut schedule = Schedule::new();
    schedule.set_executor(executor);
    schedule.phase("Step").fixed_step(0.25, 100);
    watch(&mut schedule, log, "entered", entered(Playing));
    watch(&mut schedule, log, "changed", resource_changed::<Mode>());
    let play = |time: Res<Time>, mut mode: ResMut<Mode>| match time.step_number().unwrap() % 7 {
        1 | 3 => *mode = Playing,
        2 | 6 => *mode = Menu,
        _ => {}
    };
    schedule.add(play).in_phase("Step");
    watch(&mut schedule, log, "exited", exited(Playing));
    watch(&mut schedule, log, "runs", every_runs(3));
    watch(&mut schedule, log, "seconds", every_seconds(0.625));
    schedule
}

#[test]
fn fixed_steps_see_the_same_at_any_frame_rate() {
    let play = |dt: f32, executor| {
        let (mut world, log) = (World::new(), Log::new());
        let mut schedule = stepped_game(&log, executor);
        world.insert_resource(Menu);
        world.set_dt(dt);
        (0..(6.0 / dt) as u32).for_each(|_| assert!(schedule.run(&mut world).unwrap().is_clean()));
        log.take()
    };
    let expected = play(0.25, Executor::Serial);
    let steps_of = |name| expected.iter().filter(move |entry| entry.0 == name).map(|entry| entry.1).take(4);
    assert!(steps_of("entered").eq([2, 4, 9, 11]) && steps_of("exited").eq([2, 6, 9, 13]));
    assert!(steps_of("changed").eq([1, 2, 3, 4]) && steps_of("runs").eq([3, 6, 9, 12]));
    assert!(steps_of("seconds").eq([3, 5, 8, 10]));
    for dt in [0.0625, 0.375, 1.5, 6.0] {
        assert_eq!(play(dt, Executor::Serial), expected);
        assert_eq!(play(dt, Executor::Overlapping), expected);
    }
}

#[cfg(feature = "serde")]
#[test]
fn every_condition_goes_on_alike_after_a_restore_or_a_load_and_none_is_in_the_checksum() {
    for moment in 0..9 {
        let (mut world, log) = (World::new(), Log::new());
        let mut schedule = stepped_game(&log, Executor::Serial);
        let future = |schedule: &mut Schedule, world: &mut World, runs| {
            (0..runs).for_each(|_| assert_eq!(schedule.run(world).unwrap().warnings().count(), 0));
            log.take()
        };
        world.insert_resource(Menu);
        world.set_dt(0.25);
        future(&mut schedule, &mut world, moment);
        let snapshot = world.snapshot().unwrap();
        let expected = future(&mut schedule, &mut world, 9);
        world.restore(&snapshot).unwrap();
        assert_eq!(future(&mut schedule, &mut world, 9), expected);

        for format in [Format::Json, Format::Binary] {
            let (mut bytes, mut loaded) = (Vec::new(), World::new());
            snapshot.write_to(&mut bytes, format).unwrap();
            loaded.register_resource::<Mode>();
            loaded.read_from(&bytes[..]).unwrap();
            assert_eq!(future(&mut stepped_game(&log, Executor::Serial), &mut loaded, 9), expected);
        }

        let before = world.snapshot().unwrap();
        assert!(world.forget_reader("main/runs/if0") && world.forget_reader("main/changed/if0"));
        assert_eq!(world.checksum(), before.checksum());
    }
}
