//! However time is cut into frames, fixed steps see the same.

use crate::property::check;
use crate::support::*;
use proptest::collection::vec;
use proptest::sample::select;
use sinew::Executor;
use sinew::prelude::*;

/// Two fixed phases that talk through every channel, between two phases that run once a frame.
fn game(steps: [f32; 2], log: &Log<String>) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.phase("Input");
    let is_awake = logging!(log, |time: Res<Time>, score: Res<Score>| {
        log.push(format!("asked at {} of {}", time.elapsed(), time.dt));
        !(time.step_number().unwrap() + score.0 as u64).is_multiple_of(5)
    });
    schedule.phase("game.Act").fixed_step(steps[0], u32::MAX).run_if(is_awake);
    schedule.phase("game.React").fixed_step(steps[1], u32::MAX).run_if(has_events::<Ping>());
    schedule.phase("Draw");

    let act = |mut all: Query<(Entity, Mut<A>)>, mut pings: EventWriter<Ping>, mut commands: Commands| {
        pings.send_all((all.len() % 3 != 1).then_some(Ping(all.len() as i32)));
        for (entity, mut a) in &mut all {
            match a.0 % 4 {
                0 => commands.despawn(entity),
                _ => a.0 += 1,
            }
        }
        commands.spawn(A(all.iter().map(|(_, a)| a.0).sum::<i32>() % 7));
    };
    schedule.add(act).in_phase("Act");
    schedule.add(|mut time: ResMut<Time>| time.dt *= 2.0).in_phase("Act");
    let react = |mut pings: EventReader<Ping>, mut score: ResMut<Score>| {
        score.0 += pings.read().map(|ping| ping.0).sum::<i32>();
    };
    schedule.add(react).named("react").in_phase("React").run_if(any::<Added<A>>());
    for phase in ["Act", "React"] {
        let watch = logging!(log, |time: Res<Time>,
                                   changed: Query<(Entity, &A), Changed<A>>,
                                   mut pings: EventReader<Ping>,
                                   mut gone: Removed<A>| {
            let clock = (time.elapsed(), time.dt, time.step_number(), time.alpha("Act"), time.alpha("React"));
            let news = (Vec::from_iter(&changed), Vec::from_iter(pings.read()), Vec::from_iter(gone.read()));
            log.push(format!("{phase} {clock:?} {news:?}"));
        });
        schedule.add(watch).named(format!("watch{phase}")).in_phase(phase);
    }
    schedule.add(|time: Res<Time>| assert_eq!(time.step_number(), None)).in_phase("Draw");
    schedule
}

fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.spawn(A(1));
    world.send(Ping(9));
    world
}

/// What the steps see over frames of so many ticks, each of which is played in one of several ways.
fn play(steps: [f32; 2], tick: f64, frames: &[(u32, u8)]) -> Vec<String> {
    let log = Log::new();
    let mut schedule = game(steps, &log);
    let mut world = new_world();
    for &(ticks, way) in frames {
        match way {
            0 => {
                let before = world.snapshot().unwrap();
                world.set_dt(0.1);
                game(steps, &Log::new()).run(&mut world).unwrap();
                world.restore(&before).unwrap();
            }
            #[cfg(feature = "serde")]
            1 | 2 => {
                let mut file = Vec::new();
                world.write_to(&mut file, if way == 1 { Format::Json } else { Format::Binary }).unwrap();
                (world, schedule) = (new_world(), game(steps, &log));
                world.set_dt(0.0);
                world.read_from(&file[..]).unwrap();
            }
            _ => {}
        }
        schedule.set_executor(if way == 3 { Executor::Overlapping } else { Executor::Serial });
        world.set_dt((f64::from(ticks) * tick) as f32);
        if way == 4 {
            while !schedule.step(&mut world).unwrap().ends_run {}
        } else {
            let report = schedule.run(&mut world).unwrap();
            assert!(report.is_clean() && report.warnings().len() == 0, "{report:?}");
        }
    }
    log.take()
}

#[test]
fn the_steps_see_the_same_however_time_is_cut() {
    let step = || select(&[1.0 / 60.0, 1.0 / 30.0, 1.0 / 20.0, 0.02, 0.1, 0.125, 0.0137][..]);
    let tick = select(&[1.0 / 240.0, 1.0 / 144.0, 1.0 / 60.0, 0.001, 1.0 / 256.0][..]);
    check(120, ([step(), step()], tick, vec((0..12_u32, 0..12_u8), 1..40)), |(steps, tick, frames)| {
        let span = frames.iter().map(|frame| frame.0).sum();
        assert_eq!(play(steps, tick, &frames), play(steps, tick, &[(span, 9)]));
    });
}

fn run_frames(schedule: &mut Schedule, world: &mut World, dt: f32, count: u32) {
    world.set_dt(dt);
    (0..count).for_each(|_| assert!(schedule.run(world).unwrap().is_clean()));
}

/// A phase that logs the number and the time of each of its steps.
fn ticking(step: f32, max_steps: u32) -> (Schedule, Log<(u64, f64)>) {
    let mut schedule = Schedule::new();
    let log = Log::new();
    schedule.phase("game.Sim").fixed_step(step, max_steps);
    let tick = logging!(log, |time: Res<Time>| log.push((time.step_number().unwrap(), time.elapsed())));
    schedule.add(tick).in_phase("Sim");
    (schedule, log)
}

#[test]
fn ten_minutes_have_the_same_steps_at_any_frame_rate() {
    let step = 1.0 / 60.0_f32;
    let expected = Vec::from_iter((1..=36_000).map(|number| (number, number as f64 * f64::from(step))));
    for frames in [1, 7, 60, 12_000, 30_000, 36_000, 86_400] {
        let (mut schedule, log) = ticking(step, u32::MAX);
        run_frames(&mut schedule, &mut World::new(), (600.0 / f64::from(frames)) as f32, frames);
        assert!(log.take() == expected, "in {frames} frames");
    }
}

#[test]
fn steps_keep_to_the_worlds_time_after_a_late_start_and_a_loss() {
    let mut world = World::new();
    run_frames(&mut Schedule::new(), &mut world, 10.25, 1);
    let (mut schedule, log) = ticking(1.0, 2);
    run_frames(&mut schedule, &mut world, 0.75, 3);
    assert_eq!(log.take(), [(12, 11.25), (13, 12.25)]);
    run_frames(&mut schedule, &mut world, 5.0, 1);
    assert_eq!(log.take(), [(17, 16.25), (18, 17.25)]);
}

#[test]
fn a_step_can_still_see_its_frame() {
    let (mut schedule, _) = ticking(0.25, 8);
    let log = Log::new();
    let look = logging!(log, |time: Res<Time>| log.push((time.frame(), time.frame_elapsed())));
    schedule.add(look).in_phase("Sim");
    run_frames(&mut schedule, &mut World::new(), 0.625, 1);
    assert_eq!(log.take(), [(1, 0.625); 2]);
}

#[test]
fn the_step_that_ends_a_game_is_its_last() {
    for fps in [240, 60, 30, 15] {
        let (mut schedule, _) = ticking(1.0 / 60.0, 8);
        schedule.phase("game.Sim").run_if(|lives: Res<Score>| lives.0 > 0);
        schedule.add(|mut lives: ResMut<Score>| lives.0 -= 1).in_phase("Sim");
        let mut world = World::new();
        world.insert_resource(Score(5));
        run_frames(&mut schedule, &mut world, 1.0 / fps as f32, fps);
        assert_eq!(world.resource::<Score>().unwrap().0, 0, "at {fps} fps");
    }
}

#[test]
fn a_run_without_a_step_asks_no_condition() {
    let (mut schedule, log) = ticking(1.0, 8);
    schedule.phase("game.Sim").run_if(has_events::<Ping>());
    let mut world = World::new();
    world.send(Ping(0));
    run_frames(&mut schedule, &mut world, 0.25, 8);
    let phase = schedule.find("Sim").unwrap();
    assert_eq!((log.take(), phase.runs, phase.skips), (vec![(1, 1.0)], 1, 1));
}

#[test]
fn a_paused_phase_holds_its_picture_still_and_does_not_catch_up() {
    let (mut schedule, log) = ticking(1.0, 8);
    schedule.phase("game.Sim").run_unless(has_resource::<Score>());
    let mut world = World::new();
    world.insert_resource(Score(0));
    let mut frame = |world: &mut World| {
        run_frames(&mut schedule, world, 0.75, 1);
        world.resource::<Time>().unwrap().alpha("Sim")
    };
    let still = 1_f32.next_down();
    assert_eq!([(); 5].map(|()| frame(&mut world)), [0.75, still, still, still, still]);
    world.remove_resource::<Score>();
    assert_eq!((frame(&mut world), log.take()), (0.5, vec![(4, 4.0)]));
}

#[test]
fn fixed_phases_take_turns_unless_another_phase_is_between_them() {
    for (phases, expected) in [("ab", "aabaab"), ("ba", "abaaba"), ("a-b", "aaaa-bb")] {
        let mut schedule = Schedule::new();
        let log = Log::new();
        for name in phases.chars().map(String::from) {
            match (&*name, schedule.phase(&name)) {
                ("a", phase) => _ = phase.fixed_step(0.05, 8),
                ("b", phase) => _ = phase.fixed_step(0.1, 8),
                _ => {}
            }
            let phase = name.clone();
            schedule.add(logging!(log, || log.push(name.clone()))).in_phase(phase);
        }
        run_frames(&mut schedule, &mut World::new(), 0.2, 1);
        assert_eq!(log.take().concat(), expected);
    }
}

#[test]
fn alpha_goes_by_a_path_or_by_a_name_that_only_one_phase_has() {
    let (mut schedule, _) = ticking(1.0, 8);
    schedule.phase("left.Wheel").fixed_step(2.0, 8);
    schedule.phase("right.Wheel").fixed_step(4.0, 8);
    let mut world = World::new();
    run_frames(&mut schedule, &mut world, 0.5, 1);
    let time = world.resource::<Time>().unwrap();
    let alphas = ["Sim", "game.Sim", "left.Wheel", "Wheel", "im", "game"].map(|name| time.alpha(name));
    assert_eq!(alphas, [0.5, 0.5, 0.25, 0.0, 0.0, 0.0]);
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_time_has_four_fields_and_goes_on_with_the_next_step() {
    let saved = r#"{"dt": 1.25, "elapsed": 2.5, "frame": 2, "progress": {"game.Sim": 0.5}}"#;
    let time = sinew::save::Value::from_json(saved).unwrap().to::<Time>().unwrap();
    let (mut schedule, log) = ticking(1.0, 8);
    let fields = |time: Res<Time>| assert_eq!(serde_json::json!(*time).as_object().unwrap().len(), 4);
    schedule.add(fields).in_phase("Sim");
    let mut world = World::new();
    world.insert_resource(time);
    run_frames(&mut schedule, &mut world, 1.5, 1);
    assert_eq!(log.take(), [(3, 3.0), (4, 4.0)]);
}
