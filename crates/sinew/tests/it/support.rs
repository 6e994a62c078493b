//! What several topics share: plain types, and values that watch their own drops.
#![allow(dead_code, reason = "each feature set uses a different part")]

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

macro_rules! numbers {
    ($($(#[$attribute:meta])* $derive:ident $name:ident;)*) => {$(
        #[derive($derive, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $name(pub i32);
    )*};
}
numbers! {
    Component A;
    Component B;
    Component C;
    #[component(sparse)]
    Component Sparse;
    Resource Score;
    Event Ping;
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(sparse)]
pub struct SparseTag;

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

/// A world of `N` entities without components.
pub fn world_of<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    let entities = [(); N].map(|()| world.spawn(()));
    (world, entities)
}

/// A `move` closure with its own handle on a [`Log`].
macro_rules! logging {
    ($log:ident, $($closure:tt)*) => {{
        let $log = $log.clone();
        move $($closure)*
    }};
}
pub(crate) use logging;

/// Runs code that must panic, and gives the message.
#[track_caller]
pub fn panic_message<R>(code: impl FnOnce() -> R) -> String {
    let Err(panic) = catch_unwind(AssertUnwindSafe(code)) else { panic!("it did not panic") };
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or_default().to_owned()
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}

/// Runs `code` on a rayon pool of its own.
pub fn on_threads<R: Send>(threads: usize, code: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(code)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list that systems and observers can write to.
#[derive(Debug)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Log(Arc::default())
    }

    pub fn push(&self, entry: T) {
        lock(&self.0).push(entry);
    }

    /// What was written since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Log(Arc::clone(&self.0))
    }
}

#[derive(Debug, Default)]
struct Records {
    made: u64,
    alive: BTreeSet<u64>,
    misuses: usize,
    drops_until_panic: Option<usize>,
    clones_until_panic: Option<usize>,
}

/// Makes [`Token`]s, knows which are alive, and can make a later drop or clone of one panic.
#[derive(Clone, Copy, Debug)]
pub struct Census(&'static Mutex<Records>);

impl Census {
    pub fn new() -> Census {
        // The records outlive every token, so that a second drop is counted and is no crash.
        static ALL: Mutex<Vec<Census>> = Mutex::new(Vec::new());
        let census = Census(Box::leak(Box::default()));
        lock(&ALL).push(census);
        census
    }

    pub fn token(self) -> Token {
        let mut records = lock(self.0);
        records.made += 1;
        let id = records.made;
        records.alive.insert(id);
        Token { census: self, id }
    }

    /// How many tokens are alive. Panics if one was ever dropped twice, or cloned after its drop.
    #[track_caller]
    pub fn alive(self) -> usize {
        let records = lock(self.0);
        assert_eq!(records.misuses, 0, "a value was used after it was dropped");
        records.alive.len()
    }

    /// After this many more drops, one panics. It still counts as dropped.
    pub fn panic_in_drop_after(self, drops: usize) {
        lock(self.0).drops_until_panic = Some(drops);
    }

    /// After this many more clones, one panics.
    pub fn panic_in_clone_after(self, clones: usize) {
        lock(self.0).clones_until_panic = Some(clones);
    }

    /// Calls off any panic that is still to come, and says whether there was one.
    pub fn disarm(self) -> bool {
        let mut records = lock(self.0);
        records.drops_until_panic.take().is_some() | records.clones_until_panic.take().is_some()
    }
}

/// A value whose life a [`Census`] follows.
#[derive(Component, Debug)]
pub struct Token {
    census: Census,
    id: u64,
}

impl Token {
    pub fn is_alive(&self) -> bool {
        lock(self.census.0).alive.contains(&self.id)
    }
}

fn runs_out(countdown: &mut Option<usize>) -> bool {
    let is_due = *countdown == Some(0);
    *countdown = countdown.and_then(|left| left.checked_sub(1));
    is_due
}

/// Skips the panic hook, whose backtraces would take longer than the tests.
fn panic_quietly_if(panics: bool, message: &'static str) {
    if panics {
        std::panic::resume_unwind(Box::new(message));
    }
}

impl Clone for Token {
    fn clone(&self) -> Token {
        let mut records = lock(self.census.0);
        records.misuses += usize::from(!records.alive.contains(&self.id));
        let panics = runs_out(&mut records.clones_until_panic);
        drop(records);
        panic_quietly_if(panics, "a planned panic in Clone");
        self.census.token()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let mut records = lock(self.census.0);
        records.misuses += usize::from(!records.alive.remove(&self.id));
        let panics = runs_out(&mut records.drops_until_panic);
        drop(records);
        panic_quietly_if(panics, "a planned panic in Drop");
    }
}

/// Proves that calls are under way at the same time: each waits for the others, however loaded the machine.
pub struct Meeting {
    missing: Mutex<usize>,
    complete: Condvar,
}

impl Meeting {
    pub fn of(size: usize) -> Meeting {
        Meeting { missing: Mutex::new(size), complete: Condvar::new() }
    }

    pub fn attend(&self) {
        let mut missing = lock(&self.missing);
        *missing -= 1;
        self.complete.notify_all();
        let patience = Duration::from_secs(120);
        let (missing, _) =
            self.complete.wait_timeout_while(missing, patience, |missing| *missing > 0).unwrap();
        assert_eq!(*missing, 0, "the others never came");
    }
}
