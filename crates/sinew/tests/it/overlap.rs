//! Which systems run at the same time.
#![cfg(feature = "parallel")]

use crate::support::*;
use sinew::Executor;
use sinew::prelude::*;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

/// Runs a system for each list of parameters. Both call `$visit`.
macro_rules! run_pair {
    ($visit:expr, [$($first:ty),*], [$($second:ty),*]) => {{
        let (visit, calls) = ($visit, Log::new());
        let visit: Arc<dyn Fn() + Send + Sync> = Arc::new(logging!(calls, || {
            visit();
            calls.push(());
        }));
        let (mut schedule, again) = (Schedule::new(), Arc::clone(&visit));
        schedule.add(move |$(_: $first),*| visit()).named("first");
        schedule.add(move |$(_: $second),*| again()).named("second");
        run_overlapping(schedule);
        assert_eq!(calls.take().len(), 2);
    }};
}

fn run_overlapping(mut schedule: Schedule) {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.add_index::<A>();
    schedule.set_executor(Executor::Overlapping);
    on_threads(2, || assert!(schedule.run_with(&mut world, (&mut 0_u8, &mut 0_u16)).unwrap().is_clean()));
}

/// Returns only once another call is under way.
fn together() -> impl Fn() {
    let meeting = Meeting::of(2);
    move || meeting.attend()
}

/// Lingers, and panics if another call is under way.
fn alone() -> impl Fn() {
    let inside = AtomicUsize::new(0);
    move || {
        assert_eq!(inside.fetch_add(1, SeqCst), 0, "the systems overlapped");
        std::thread::sleep(Duration::from_millis(25));
        inside.fetch_sub(1, SeqCst);
    }
}

#[test]
fn systems_that_share_no_written_data_overlap() {
    run_pair!(together(), [Query<(&mut A, &C)>], [Query<(&mut B, &C)>]);
    run_pair!(together(), [Query<&mut A, With<Tag>>], [Query<&mut A, Without<Tag>>]);
    run_pair!(together(), [Query<&mut Sparse, With<Tag>>], [Query<&mut Sparse, Without<Tag>>]);
    run_pair!(together(), [Res<Score>, Commands, EventReader<Ping>], [Res<Score>, Commands, EventReader<Ping>]);
    run_pair!(together(), [&World], [Query<&A>, Indexed<A>]);
    run_pair!(together(), [CtxMut<u8>], [ResMut<Score>]);
}

#[test]
fn systems_whose_order_could_show_never_overlap() {
    run_pair!(alone(), [Query<&mut A>], [Query<Option<&A>>]);
    run_pair!(alone(), [Query<&mut A, With<SparseTag>>], [Query<&mut A, Without<SparseTag>>]);
    run_pair!(alone(), [Query<&mut A, With<Tag>>], [Query<(), (Changed<A>, Without<Tag>)>]);
    run_pair!(alone(), [Query<&mut A, With<Tag>>], [Query<Up<A>, Without<Tag>>]);
    run_pair!(alone(), [Query<Mut<A>>], [Indexed<A>]);
    run_pair!(alone(), [Res<Score>], [Option<ResMut<Score>>]);
    run_pair!(alone(), [EventWriter<Ping>], [EventWriter<Ping>]);
    run_pair!(alone(), [EventReader<Ping>], [EventWriter<Ping>]);
    run_pair!(alone(), [&World], [Query<&mut A>]);
    run_pair!(alone(), [&mut World], []);
    run_pair!(alone(), [Ctx<u8>], [Ctx<u16>]);
}

#[test]
fn a_dependency_keeps_systems_apart_that_share_nothing() {
    let (mut schedule, first) = (Schedule::new(), Arc::new(alone()));
    let second = Arc::clone(&first);
    schedule.add(move || first()).named("first");
    schedule.add(move || second()).after("first");
    run_overlapping(schedule);
}

#[test]
fn by_default_slow_systems_come_to_overlap_and_a_serial_schedule_never_does() {
    for executor in [Executor::Auto, Executor::Serial] {
        let (mut world, mut schedule, meeting) = (World::new(), Schedule::new(), Arc::new(Meeting::of(2)));
        schedule.set_executor(executor);
        let apart = Arc::new(alone());
        for (meeting, apart) in [(Arc::clone(&meeting), Arc::clone(&apart)), (meeting, apart)] {
            schedule.add(move |time: Res<Time>| match executor {
                Executor::Auto if time.frame() == 5 => meeting.attend(),
                Executor::Auto => std::thread::sleep(Duration::from_millis(2)),
                _ => apart(),
            });
        }
        world.set_dt(1.0);
        on_threads(2, || (0..5).for_each(|_| assert!(schedule.run(&mut world).unwrap().is_clean())));
    }
}

/// Whether, in any of some runs, a parallel loop that is declared first starts after a short system that a
/// slow one must follow.
fn is_put_off(has_follower: bool) -> bool {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch([A(0); 256]);
    let (short_runs, was_late) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let (seen, late) = (Arc::clone(&short_runs), Arc::clone(&was_late));
    schedule.add(move |mut all: Query<&mut A>| {
        let own_runs = all.iter().next().unwrap().0 as usize;
        late.fetch_or(seen.load(SeqCst) > own_runs, SeqCst);
        std::thread::sleep(Duration::from_millis(1));
        all.par_for_each(|a| a.0 += 1);
    });
    for name in ["first", "second"] {
        let runs = Arc::clone(&short_runs);
        schedule
            .add(move |_: Query<&mut B>| _ = runs.fetch_add(usize::from(name == "second"), SeqCst))
            .named(name);
    }
    schedule.add(|_: Query<&mut B>| std::thread::sleep(Duration::from_millis(40)));
    if has_follower {
        schedule.add(|_: Query<&A>| {});
    }
    let run = |_| schedule.run(&mut world).unwrap().is_clean() && was_late.load(SeqCst);
    on_threads(2, || (0..if has_follower { 4 } else { 400 }).any(run))
}

#[test]
fn a_parallel_loop_is_put_off_to_hide_behind_a_slow_system_but_never_past_a_follower() {
    assert!(is_put_off(false));
    assert!(!is_put_off(true));
}

/// Runs `code` on a pool of three threads, of which the other two are blocked until it has returned.
/// `code` may release them sooner.
fn on_a_busy_pool(code: impl FnOnce(&mut dyn FnMut()) + Send) {
    let gave_up = Arc::new(AtomicBool::new(false));
    on_threads(3, || {
        let started = Arc::new(Meeting::of(3));
        let block = |_| {
            let (release, released) = mpsc::channel::<()>();
            let (started, gave_up) = (Arc::clone(&started), Arc::clone(&gave_up));
            rayon::spawn(move || {
                started.attend();
                let outcome = released.recv_timeout(Duration::from_secs(120));
                gave_up.fetch_or(outcome == Err(mpsc::RecvTimeoutError::Timeout), SeqCst);
            });
            release
        };
        let mut releases = Vec::from_iter((0..2).map(block));
        started.attend();
        code(&mut || releases.clear());
    });
    assert!(!gave_up.load(SeqCst), "the caller waited for the pool");
}

#[test]
fn systems_and_loops_finish_on_a_busy_pool_and_so_do_their_panics() {
    on_a_busy_pool(|_| {
        let mut world = World::new();
        world.spawn_batch([(A(0), B(0)); 1000]);
        let mut schedule = Schedule::new();
        schedule.set_executor(Executor::Overlapping);
        schedule.add(par_each(|a: &mut A| a.0 += 1));
        schedule.add(|mut all: Query<&mut B>, mut commands: Commands| {
            all.par_for_each_with(&mut commands, |b, _| b.0 += 2);
        });
        schedule.add(|score: Option<Res<Score>>| assert!(score.is_none(), "in a system"));
        assert!(schedule.run(&mut world).unwrap().is_clean());
        let sum = world.query::<(&A, &B)>().par_fold(|| 0, |sum, (a, b)| sum + a.0 + b.0, |x, y| x + y);
        assert_eq!(sum, 3000);

        assert_eq!(panic_message(|| world.query::<&A>().par_for_each(|_| panic!("in a loop"))), "in a loop");
        world.insert_resource(Score(0));
        assert_eq!(panic_message(|| schedule.run(&mut world)), "in a system");
    });
}

#[test]
fn helpers_do_not_pile_up_in_a_busy_pool_and_join_in_once_it_is_free() {
    on_a_busy_pool(|release| {
        let world = World::from_iter([A(0); 1000]);
        world.query::<&A>().par_for_each(|_| {});
        let before = crate::heap::held_bytes();
        (0..200).for_each(|_| world.query::<&A>().par_for_each(|_| {}));
        assert_eq!(crate::heap::held_bytes(), before);

        release();
        let (caller, meeting) = (thread::current().id(), Arc::new(Meeting::of(3)));
        let mut schedule = Schedule::new();
        schedule.set_executor(Executor::Overlapping);
        for meeting in [(); 3].map(|()| Arc::clone(&meeting)) {
            schedule.add(move || {
                meeting.attend();
                assert!(thread::current().id() == caller, "in a helper");
            });
        }
        assert_eq!(panic_message(|| schedule.run(&mut World::new())), "in a helper");
    });
}

#[test]
fn pinned_systems_stay_on_the_calling_thread_in_their_order_while_others_overlap_them() {
    let mut schedule = Schedule::new();
    schedule.set_executor(Executor::Overlapping);
    let (log, meeting) = (Log::new(), Arc::new(Meeting::of(2)));
    let note = |what| logging!(log, || log.push((what, thread::current().id())));
    let (first, second, asked, other) = (note("first"), note("second"), note("asked"), Arc::clone(&meeting));
    schedule.add(|_: Query<&mut A>| {});
    // Only being pinned keeps the second from overtaking the first, which waits for the writer.
    let draw = move |_: Query<&A>| {
        meeting.attend();
        first();
    };
    schedule.add(draw).on_calling_thread();
    let is_due = move || {
        asked();
        true
    };
    schedule.add(second).on_calling_thread().run_if(is_due);
    schedule.add(move |_: Query<&A>| other.attend());
    on_threads(4, || {
        assert!(schedule.run(&mut World::new()).unwrap().is_clean());
        assert_eq!(log.take(), ["first", "asked", "second"].map(|what| (what, thread::current().id())));
    });
}
