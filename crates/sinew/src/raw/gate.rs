//! Lends borrowed work to other threads, without waiting for those that never come.
//!
//! A thread pool's own scope waits for every job that it has queued, so on a busy pool it waits for other people's
//! jobs too. Here a queued job holds only a [`Gate`]. If it finds the gate open it joins in, and otherwise it does
//! nothing. So the lender need only close the gate, and wait for those who are inside.

use super::lock;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

/// Turns of a spin loop: some tens of microseconds.
const PATIENCE: usize = 4000;

/// Borrowed work, with its lifetime erased.
#[derive(Clone, Copy)]
struct Work(*const (dyn Fn() + Sync));

// SAFETY: it stands for a shared reference to something that is `Sync`.
unsafe impl Send for Work {}

#[derive(Default)]
struct State {
    /// `None` while the gate is closed.
    work: Option<Work>,
    /// How many helpers have been asked for, and have yet to come.
    expected: usize,
    panics: Vec<Box<dyn Any + Send>>,
}

/// Where helpers find their work. It can be opened again, and a late helper then joins the new work.
#[derive(Default)]
pub(crate) struct Gate {
    state: Mutex<State>,
    /// How many helpers are at work. It changes only under the lock.
    inside: AtomicUsize,
    emptied: Condvar,
}

impl Gate {
    /// Offers `work` to helpers while `own` runs, and returns once those that took it have finished.
    /// A panic on any of the threads is passed on then.
    ///
    /// `own` is told how many more calls of [`help`](Self::help) to arrange, for `helpers` to be on their way.
    pub fn open(&self, work: &(dyn Fn() + Sync), helpers: usize, own: impl FnOnce(usize)) {
        // SAFETY: only the lifetime changes, and `help` says why the pointer is not followed after it.
        let work = Work(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), *const (dyn Fn() + Sync)>(work) });
        let mut state = lock(&self.state);
        let missing = helpers.saturating_sub(state.expected);
        state.expected += missing;
        state.work = Some(work);
        drop(state);

        let outcome = catch_unwind(AssertUnwindSafe(|| own(missing)));
        let panics = self.close();
        if let Some(panic) = outcome.err().into_iter().chain(panics).next() {
            resume_unwind(panic);
        }
    }

    /// Waits for the helpers that are inside, and gives their panics.
    fn close(&self) -> Vec<Box<dyn Any + Send>> {
        lock(&self.state).work = None;
        let is_occupied = || self.inside.load(Relaxed) > 0;
        // The helpers are on their last tasks. Waking from a sleep would take longer.
        (0..PATIENCE).take_while(|_| is_occupied()).for_each(|_| std::hint::spin_loop());
        let state = self.emptied.wait_while(lock(&self.state), |_| is_occupied());
        // Poison would end the wait early. Nothing panics under the lock, so there is none.
        std::mem::take(&mut state.unwrap_or_else(PoisonError::into_inner).panics)
    }

    /// Does the work, if the gate is open.
    pub fn help(&self) {
        let mut state = lock(&self.state);
        state.expected = state.expected.saturating_sub(1);
        let Some(work) = state.work else { return };
        self.inside.fetch_add(1, Relaxed);
        drop(state);

        // SAFETY: this thread took the pointer and counted itself in under one hold of the lock. The `open` that
        // borrows the work cannot end before it has taken the pointer away and then, under the lock, seen a count of 0.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { (*work.0)() }));

        let mut state = lock(&self.state);
        state.panics.extend(outcome.err());
        let was_last = self.inside.fetch_sub(1, Relaxed) == 1;
        drop(state);
        if was_last {
            self.emptied.notify_all();
        }
    }
}
