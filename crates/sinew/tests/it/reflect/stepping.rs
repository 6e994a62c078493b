//! Running a schedule one system at a time.

use super::lines;
use crate::property::check;
use crate::support::{A, B, Ping, Score, panic_message};
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::Strategy;
use sinew::prelude::*;
use sinew::reflect::View;

/// What the systems saw, in the order they ran.
#[derive(Default)]
struct Trace(Vec<String>);

fn add_system(schedule: &mut Schedule, kind: u8) -> sinew::SystemConfig<'_> {
    match kind {
        0 => schedule.add(|mut commands: Commands, score: Res<Score>| _ = commands.spawn((A(score.0), B(0)))),
        1 => schedule.add(each(|a: &mut A| a.0 = a.0 * 3 % 101 + 1)),
        2 => schedule.add(|all: Query<(Entity, &A)>, mut commands: Commands| {
            // The second despawn is a skipped command, which must be reported alike.
            all.iter().filter(|(_, a)| a.0 % 3 == 0).flat_map(|(doomed, _)| [doomed; 2]).for_each(|doomed| {
                commands.despawn(doomed);
            });
        }),
        3 => schedule.add(|changed: Query<Entity, Changed<A>>, mut pings: EventWriter<Ping>| {
            pings.send(Ping(changed.len() as i32));
        }),
        4 => schedule.add(|mut pings: EventReader<Ping>, mut gone: Removed<B>, mut score: ResMut<Score>| {
            score.0 =
                (score.0 + pings.read().map(|ping| ping.0).sum::<i32>() + gone.read().count() as i32) % 97;
        }),
        5 => schedule.add(|time: Res<Time>, all: Query<&A>, mut trace: CtxMut<Trace>| {
            trace.0.push(format!("{:?} {}", *time, all.len()));
        }),
        6 => schedule.add(|world: &mut World| _ = world.spawn(B(world.len() as i32))),
        7 => schedule.add(|mut time: ResMut<Time>| time.dt *= 0.5),
        _ => schedule.add(
            |score: Res<Score>| if score.0 % 2 == 0 { Err(format!("even {}", score.0)) } else { Ok(()) },
        ),
    }
}

#[derive(Clone, Copy, Debug)]
struct SystemPlan {
    kind: u8,
    phase: u8,
    follows_the_last: bool,
    condition: u8,
}

#[derive(Clone, Debug)]
struct Plan {
    phase_options: [u8; 4],
    systems: Vec<SystemPlan>,
}

fn plan() -> impl Strategy<Value = Plan> {
    let system =
        (0..9_u8, 0..4_u8, weighted(0.5), 0..8_u8).prop_map(|(kind, phase, follows_the_last, condition)| {
            SystemPlan { kind, phase, follows_the_last, condition }
        });
    (proptest::array::uniform(0..12_u8), vec(system, 0..14))
        .prop_map(|(phase_options, systems)| Plan { phase_options, systems })
}

fn schedule_from(plan: &Plan) -> Schedule {
    let mut schedule = Schedule::new();
    for (phase, option) in ["P0", "P1", "P2", "Empty"].into_iter().zip(plan.phase_options) {
        match (option, schedule.phase(phase)) {
            (0..5, _) => {}
            (5..9, phase) => _ = phase.fixed_step(0.4, 3),
            (9 | 10, phase) => _ = phase.run_if(|all: Query<&B>| all.len() % 3 != 1),
            (_, phase) => _ = phase.disabled(),
        }
    }
    let mut phases = Vec::new();
    for (at, &SystemPlan { kind, phase, follows_the_last, condition }) in plan.systems.iter().enumerate() {
        let mut system = add_system(&mut schedule, kind).named(format!("s{at}"));
        if phase < 3 {
            system = system.in_phase(format!("P{phase}"));
        }
        if let Some(earlier) = phases.iter().rposition(|&other| other == phase).filter(|_| follows_the_last) {
            system = system.after(format!("s{earlier}"));
        }
        match condition {
            0 => _ = system.run_if(any::<Added<B>>()),
            1 => _ = system.disabled(),
            _ => {}
        }
        phases.push(phase);
    }
    schedule
}

/// Everything that can be seen of six frames, each of which steps at most so often and then runs the rest.
fn play(plan: &Plan, most_steps: usize, is_timed: bool) -> Vec<String> {
    let (mut schedule, mut world, mut trace) = (schedule_from(plan), World::new(), Trace::default());
    schedule.set_timing(is_timed);
    world.insert_resource(Score(1));
    for dt in [1.0, 0.1, 0.5, 2.0, 0.0, 0.9] {
        world.set_dt(dt);
        let (mut failures, mut is_over) = (Vec::new(), false);
        for _ in 0..most_steps {
            let announced = schedule.next_step().map(str::to_owned);
            let step = schedule.step_with(&mut world, &mut trace).unwrap();
            assert!(
                (announced.is_none() || announced == step.system) && step.ends_run != schedule.is_mid_run()
            );
            failures.extend(lines(step.report.failures()));
            is_over = step.ends_run;
            if is_over {
                break;
            }
        }
        if !is_over {
            failures.extend(lines(schedule.run_with(&mut world, &mut trace).unwrap().failures()));
        }
        trace.0.append(&mut failures);
        trace.0.push(format!("{:#?} {:?}", world.snapshot().unwrap(), View::from(&world).report().readers));
    }
    schedule.set_timing(false);
    trace.0.push(schedule.describe().unwrap().to_string());
    trace.0
}

#[test]
fn a_stepped_or_timed_run_equals_a_plain_one() {
    check(150, (plan(), 1..=5_usize), |(plan, some_steps)| {
        let plain = play(&plan, 0, false);
        assert_eq!(play(&plan, usize::MAX, false), plain, "stepped");
        assert_eq!(play(&plan, some_steps, true), plain, "partly stepped");
        assert_eq!(play(&plan, 0, true), plain, "timed");
    });
}

/// In a fixed-step phase: `first` queues a spawn, `second` is disabled, and `third` panics on a score.
fn three_steps() -> (Schedule, World) {
    let mut schedule = Schedule::new();
    schedule.phase("P").fixed_step(0.25, 1);
    schedule.add(|mut commands: Commands| _ = commands.spawn(A(0))).named("first").in_phase("P");
    schedule.add(|| {}).named("second").in_phase("P").disabled();
    let third = |score: Option<Res<Score>>, _: Ctx<Trace>| assert!(score.is_none(), "a planned panic");
    schedule.add(third).named("third").in_phase("P");
    let mut world = World::new();
    world.set_dt(1.0);
    (schedule, world)
}

#[test]
fn each_step_is_one_turn_and_commands_wait_for_their_place() -> Result<(), Error> {
    let (mut schedule, mut world) = three_steps();
    for expected in [("P.first", true, false, 0), ("P.second", false, false, 0), ("P.third", true, true, 1)] {
        let step = schedule.step_with(&mut world, &mut Trace::default())?;
        assert_eq!((&*step.system.unwrap(), step.ran, step.ends_run, world.len()), expected);
        assert_eq!(world.resource::<Time>()?.dt, 1.0);
    }
    let idle = Schedule::new().step(&mut world)?;
    assert_eq!((idle.system, idle.ran, idle.ends_run), (None, false, true));
    Ok(())
}

#[test]
fn a_missing_context_is_an_error_that_keeps_the_place() -> Result<(), Error> {
    let (mut schedule, mut world) = three_steps();
    assert!(matches!(schedule.step(&mut world), Err(Error::MissingContext { .. })));
    assert_eq!((schedule.is_mid_run(), world.resource::<Time>()?.frame()), (false, 0));

    schedule.step_with(&mut world, &mut Trace::default())?;
    schedule.disable("P")?;
    assert!(matches!(schedule.run(&mut world), Err(Error::MissingContext { .. })));
    assert_eq!(schedule.next_step(), Some("P.second"));
    Ok(())
}

#[test]
fn an_abandoned_changed_or_panicking_run_drops_its_commands() -> Result<(), Error> {
    let endings: [fn(&mut Schedule, &mut World); 4] = [
        |schedule, _| schedule.abandon_run(),
        |schedule, _| _ = schedule.add(|| {}),
        |schedule, _| _ = schedule.phase("Q"),
        |schedule, world| {
            world.insert_resource(Score(0));
            assert_eq!(panic_message(|| schedule.run_with(world, &mut Trace::default())), "a planned panic");
            world.remove_resource::<Score>();
        },
    ];
    for end in endings {
        let (mut schedule, mut world) = three_steps();
        schedule.step_with(&mut world, &mut Trace::default())?;
        end(&mut schedule, &mut world);
        assert_eq!((schedule.next_step(), world.resource::<Time>()?.dt), (None, 1.0));
        schedule.run_with(&mut world, &mut Trace::default())?;
        assert_eq!((world.len(), world.resource::<Time>()?.frame()), (1, 2));
    }
    Ok(())
}
