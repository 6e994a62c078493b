//! `Time`, and phases with a fixed step.

use crate::support::*;
use sinew::prelude::*;

/// A phase that steps by `step` at most four times a run, and a system after it. Both log their `dt`.
fn stepping(step: f32) -> (Schedule, Log<f32>) {
    let (mut schedule, log) = (Schedule::new(), Log::new());
    let [inside, outside] = [log.clone(), log.clone()].map(|log| move |time: Res<Time>| log.push(time.dt));
    schedule.phase("game.Physics").fixed_step(step, 4);
    schedule.add(inside).in_phase("Physics");
    schedule.add(outside);
    (schedule, log)
}

fn frame(schedule: &mut Schedule, world: &mut World, dt: f32) -> f32 {
    world.set_dt(dt);
    assert!(schedule.run(world).unwrap().is_clean());
    world.resource::<Time>().unwrap().alpha("game.Physics")
}

#[test]
fn time_counts_whole_runs() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.phase("Alone");
    [0.5, 0.25].into_iter().for_each(|dt| _ = frame(&mut schedule, &mut world, dt));
    schedule.run(&mut world).and(schedule.run_phase(&mut world, "Alone")).unwrap();
    let time = world.resource::<Time>().unwrap();
    assert_eq!((time.dt, time.elapsed(), time.frame()), (0.25, 1.0, 3));
}

#[test]
fn a_fixed_step_carries_the_remainder_and_caps_its_catching_up() {
    let (mut world, (mut schedule, log)) = (World::new(), stepping(0.25));
    for (dt, steps, alpha) in
        [(0.125, 0, 0.5), (0.1875, 1, 0.25), (0.75, 3, 0.25), (100.125, 4, 0.75), (0.0, 0, 0.75)]
    {
        assert_eq!(frame(&mut schedule, &mut world, dt), alpha);
        assert_eq!(log.take(), [vec![0.25; steps], vec![dt]].concat());
    }
}

#[test]
fn rounding_loses_no_step() {
    for (step, dt, steps) in [(0.1, 0.3, 1800), (1.0 / 60.0, 1.0 / 60.0, 600), (1.0 / 60.0, 1.0 / 144.0, 250)]
    {
        let (mut world, (mut schedule, log)) = (World::new(), stepping(step));
        assert!((0..600).all(|_| (0.0..1.0).contains(&frame(&mut schedule, &mut world, dt))));
        assert_eq!(log.take().len() - 600, steps, "steps of {step} in frames of {dt}");
    }
}

#[test]
fn a_senseless_dt_is_no_time_at_all() {
    let (mut world, (mut schedule, log)) = (World::new(), stepping(0.25));
    frame(&mut schedule, &mut world, 0.125);
    for dt in [-1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(frame(&mut schedule, &mut world, dt), 0.5);
    }
    assert_eq!((log.take().len(), world.resource::<Time>().unwrap().elapsed()), (4, 0.125));
    assert!((0.0..1.0).contains(&frame(&mut schedule, &mut world, f32::MAX)) && log.take().len() == 5);
}

#[test]
fn a_fixed_step_must_be_positive_and_needs_time() {
    for (step, cap) in [(0.0, 1), (-1.0, 1), (f32::NAN, 1), (f32::INFINITY, 1), (1.0, 0)] {
        let message = panic_message(|| _ = Schedule::new().phase("Physics").fixed_step(step, cap));
        assert_mentions(message, &["Physics", "positive"]);
    }
    assert_mentions(stepping(1.0).0.run(&mut World::new()).unwrap_err(), &["Time"]);
}

#[test]
fn each_step_sees_the_commands_of_the_one_before() {
    let (mut world, (mut schedule, _)) = (World::new(), stepping(1.0));
    let grow = |all: Query<&A>, mut commands: Commands| _ = commands.spawn(A(all.len() as i32));
    schedule.add(grow).in_phase("Physics");
    frame(&mut schedule, &mut world, 3.0);
    assert!(world.query::<&A>().iter().eq(&[A(0), A(1), A(2)]));
}

#[test]
fn the_remainder_rewinds_with_the_world() {
    let (mut world, (mut schedule, _)) = (World::new(), stepping(1.0));
    frame(&mut schedule, &mut world, 0.5);
    let snapshot = world.snapshot().unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.25), 0.75);
    world.restore(&snapshot).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.25), 0.75);
}

#[test]
fn a_panic_in_a_step_puts_dt_back() {
    let (mut world, (mut schedule, _)) = (World::new(), stepping(1.0));
    schedule.add(|time: Res<Time>| assert!(time.dt != 1.0, "planned")).in_phase("Physics");
    assert_eq!(panic_message(|| frame(&mut schedule, &mut world, 2.5)), "planned");
    assert_eq!(world.resource::<Time>().unwrap().dt, 2.5);
}

#[cfg(feature = "serde")]
#[test]
fn time_is_read_from_any_of_its_fields_or_from_a_list_of_all() {
    let read = |json| sinew::save::Value::from_json(json).unwrap().to::<Time>();
    for json in [r#"{"dt": 0.5}"#, r#"{"dt": 9, "dt": 0.5}"#, "[0.5, 0, 0, {}]"] {
        assert_eq!(read(json), Ok(Time::new(0.5)), "{json}");
    }
    assert_eq!(read(r#"{"progress": {"b": 0.5, "a": 0.25}}"#).unwrap().alpha("a"), 0.25);
    for (json, cause) in [
        ("[]", "a Time has four fields"),
        ("[0.5, 0, 0]", "a Time has four fields"),
        (r#"{"speed": 0.5}"#, "unknown field `speed`"),
        (r#"{"progress": {"a": 0.5, "a": 0.25}}"#, "the progress of one phase is given twice"),
    ] {
        assert!(read(json).unwrap_err().to_string().contains(cause), "{json}");
    }
}
