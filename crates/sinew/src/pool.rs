//! Sharing work among the threads of rayon's pool.
//!
//! Waking a thread takes longer than many loops do. So the calling thread starts on the tasks at once, and
//! helpers join in as they wake. The caller never waits for one that has not started, since the pool may be busy
//! with other people's jobs. Without the `parallel` feature, the caller does all the tasks.

use crate::raw::lock;
use std::cell::Cell;
use std::sync::Mutex;

thread_local! {
    static WIDEST_LOOP: Cell<usize> = const { Cell::new(0) };
    static THREADS_TAKEN: Cell<usize> = const { Cell::new(0) };
}

/// How many threads the current pool has.
pub(crate) fn threads() -> usize {
    #[cfg(feature = "parallel")]
    return rayon_core::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}

/// The most threads that a loop on this thread has used since the last call; 0 if none could be shared.
pub(crate) fn take_widest_loop() -> usize {
    WIDEST_LOOP.take()
}

/// Runs `work`, whose parallel loops leave this many threads to others.
pub(crate) fn leaving_threads<R>(taken: usize, work: impl FnOnce() -> R) -> R {
    let _give_back = scopeguard::guard(THREADS_TAKEN.replace(taken), |before| THREADS_TAKEN.set(before));
    work()
}

/// Calls `task` once for each of `0..count`, on the current rayon pool. The caller takes part, so
/// work starts before any other thread has woken.
pub(crate) fn run_tasks(count: usize, task: &(dyn Fn(usize) + Sync)) {
    run_tasks_beside(count, task, None);
}

/// Runs `count` tasks on the pool, and gives their results in the order of the tasks.
pub(crate) fn map_tasks<A: Send>(
    count: usize,
    task: &(dyn Fn(usize) -> A + Sync),
) -> impl Iterator<Item = A> + use<A> {
    let results: Vec<Mutex<Option<A>>> = (0..count).map(|_| Mutex::new(None)).collect();
    run_tasks(count, &|at| *lock(&results[at]) = Some(task(at)));
    results.into_iter().filter_map(|result| lock(&result).take())
}

/// Like [`run_tasks`], with a job that the calling thread does first.
pub(crate) fn run_tasks_beside(count: usize, task: &(dyn Fn(usize) + Sync), own: Option<&mut dyn FnMut()>) {
    #[cfg(feature = "parallel")]
    if let helpers @ 1.. = enlist(count + usize::from(own.is_some())) {
        use std::sync::atomic::{AtomicUsize, Ordering};
        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < count);
        let work = || std::iter::from_fn(claim).for_each(task);
        return with_helpers(helpers, &work, || {
            own.into_iter().for_each(|own| own());
            work();
        });
    }
    own.into_iter().for_each(|own| own());
    (0..count).for_each(task);
}

/// Runs `own`, while any of the helpers that start in time run `work`.
#[cfg(feature = "parallel")]
fn with_helpers(helpers: usize, work: &(dyn Fn() + Sync), own: impl FnOnce()) {
    use crate::raw::Gate;
    use std::cell::RefCell;
    use std::sync::Arc;
    thread_local! {
        /// Gates are used again, with the helpers still queued for them, so that these do not pile up in a busy
        /// pool. A thread always has the same pool, and needs several gates only for loops within loops.
        static GATES: RefCell<Vec<Arc<Gate>>> = const { RefCell::new(Vec::new()) };
    }
    // The list is gone if the thread is ending.
    let gate = GATES.try_with(|gates| gates.borrow_mut().pop()).ok().flatten().unwrap_or_default();
    gate.open(work, helpers, |missing| {
        for gate in (0..missing).map(|_| Arc::clone(&gate)) {
            rayon_core::spawn(move || gate.help());
        }
        own();
    });
    _ = GATES.try_with(|gates| gates.borrow_mut().push(gate));
}

/// How many other threads to wake for these jobs.
#[cfg(feature = "parallel")]
fn enlist(jobs: usize) -> usize {
    if jobs < 2 {
        return 0;
    }
    let helpers = (jobs - 1).min(threads().saturating_sub(1 + THREADS_TAKEN.get()));
    WIDEST_LOOP.set(WIDEST_LOOP.get().max(helpers + 1));
    helpers
}
