//! Following a frame from inside: blame, breakpoints and the systems' times.
//!
//! All three need to know when the world passes from one writer to the next, which a [`Probe`] is told. So they share
//! one, and it is in the world only while one of them is on.

mod breakpoints;
mod timings;

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use sinew::World;
use sinew::reflect::{Actor, Probe};

use crate::model::blame::{Blame, Role, When, Writer};
pub use breakpoints::{Breakpoint, Hit};
pub use timings::Timings;

#[derive(Default)]
pub struct Tracker {
    pub blame: Option<Blame>,
    pub breakpoints: Vec<Breakpoint>,
    /// The latest, until the program is resumed.
    pub hit: Option<Hit>,
    pub timings: Option<Timings>,
    /// Why blame stopped by itself.
    pub trouble: Option<String>,
    /// Whether the program has yet to be paused for `hit`.
    is_hit_new: bool,
    when: When,
    /// Who has the world, innermost last.
    turns: Vec<Turn>,
    /// The time spent in here, which is no system's.
    overhead: Duration,
}

struct Turn {
    writer: Arc<Writer>,
    start: Instant,
    overhead_before: Duration,
}

impl Tracker {
    fn is_on(&self) -> bool {
        self.blame.is_some() || self.timings.is_some() || !self.breakpoints.is_empty()
    }

    /// Lays what has changed since the last call at the door of whoever has had the world.
    fn settle(&mut self, world: &mut World) {
        if self.blame.is_none() && self.breakpoints.is_empty() {
            return;
        }
        let start = Instant::now();
        let writer =
            self.turns.last().map_or_else(|| Writer::bare(Role::Program), |turn| turn.writer.clone());
        if let Some(Err(error)) = self.blame.as_mut().map(|blame| blame.settle(world, &writer, self.when)) {
            (self.blame, self.trouble) = (None, Some(error.to_string()));
        }
        // A schedule by itself only moves time on, which no query sees.
        for breakpoint in self.breakpoints.iter_mut().filter(|_| writer.role != Role::Schedule) {
            let entities = breakpoint.newly_matching(world);
            if !entities.is_empty() && !mem::replace(&mut self.is_hit_new, true) {
                let (query, snapshot) = (breakpoint.query.clone(), world.snapshot().ok());
                self.hit = Some(Hit { query, entities, writer: writer.clone(), when: self.when, snapshot });
            }
        }
        self.overhead += start.elapsed();
    }

    fn enter(&mut self, world: &mut World, writer: impl FnOnce(Option<Arc<Writer>>) -> Arc<Writer>) {
        self.settle(world);
        let writer = writer(self.turns.last().map(|turn| turn.writer.clone()));
        self.turns.push(Turn { writer, start: Instant::now(), overhead_before: self.overhead });
    }

    fn leave(&mut self, world: &mut World) {
        // Only a schedule's own systems are timed, so that nothing counts twice.
        if let (Some(timings), [schedule, turn]) = (&mut self.timings, &self.turns[..])
            && schedule.writer.role == Role::Schedule
        {
            let time = turn.start.elapsed().saturating_sub(self.overhead - turn.overhead_before);
            timings.add(&schedule.writer.name, &turn.writer.name, time);
        }
        self.settle(world);
        self.turns.pop();
    }

    /// The world has been put back to the end of this frame, which is nobody's write.
    pub fn rewind(&mut self, world: &mut World, frame: u64) {
        self.when = When::after(frame);
        (self.hit, self.is_hit_new) = (None, false);
        if let Some(Err(error)) = self.blame.as_mut().map(|blame| blame.rewind(world, frame)) {
            (self.blame, self.trouble) = (None, Some(error.to_string()));
        }
        self.breakpoints.iter_mut().for_each(|breakpoint| _ = breakpoint.newly_matching(world));
        self.timings.iter_mut().for_each(|timings| timings.drop_after(frame));
    }
}

fn lock(tracker: &Mutex<Tracker>) -> MutexGuard<'_, Tracker> {
    tracker.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It does nothing once the inspector has gone, or has gone on to another world.
struct WorldsEnd(Weak<Mutex<Tracker>>);

impl Probe for WorldsEnd {
    fn enter(&mut self, world: &mut World, actor: Actor<'_>) {
        if let Some(tracker) = self.0.upgrade() {
            let mut tracker = lock(&tracker);
            tracker.enter(world, |within| Writer::of(actor, within));
            if matches!(actor, Actor::Schedule(_)) {
                tracker.when = When::during(tracker.when.first_shown());
            }
        }
    }

    fn leave(&mut self, world: &mut World) {
        if let Some(tracker) = self.0.upgrade() {
            lock(&tracker).leave(world);
        }
    }
}

/// The inspector's end of the probe.
pub struct Tracking {
    tracker: Arc<Mutex<Tracker>>,
    /// Spares an idle poll the lock.
    is_on: bool,
    is_installed: bool,
}

impl Tracking {
    pub fn new(is_timing: bool) -> Tracking {
        let tracker = Tracker { timings: is_timing.then(Timings::default), ..Tracker::default() };
        Tracking { tracker: Arc::new(Mutex::new(tracker)), is_on: is_timing, is_installed: false }
    }

    pub fn for_another_world(&self) -> Tracking {
        // It may be the same world after all, and then the old probe must come out of it.
        Tracking { is_installed: self.is_installed, ..Tracking::new(self.lock().timings.is_some()) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Tracker> {
        lock(&self.tracker)
    }

    /// Switches something on or off, after this frame.
    pub fn configure<T>(
        &mut self,
        world: &mut World,
        frame: u64,
        change: impl FnOnce(&mut Tracker, &mut World) -> T,
    ) -> T {
        let mut tracker = lock(&self.tracker);
        tracker.when = When::after(frame);
        let result = change(&mut tracker, world);
        self.is_on = tracker.is_on();
        drop(tracker);
        self.install(world);
        result
    }

    fn install(&mut self, world: &mut World) {
        if self.is_on || self.is_installed {
            let probe =
                self.is_on.then(|| Box::new(WorldsEnd(Arc::downgrade(&self.tracker))) as Box<dyn Probe>);
            world.set_probe(probe);
            self.is_installed = self.is_on;
        }
    }

    /// To be called between frames. Says whether a breakpoint has been hit.
    pub fn catch_up(&mut self, world: &mut World, frame: u64, has_run: bool, is_mid_run: bool) -> bool {
        if !self.is_on {
            self.install(world);
            return false;
        }
        let mut tracker = lock(&self.tracker);
        // Only a panic leaves any.
        tracker.turns.clear();
        tracker.when = if has_run { When::during(frame) } else { When::after(frame) };
        tracker.settle(world);
        tracker.when = When::after(frame);
        if let Some(timings) = tracker.timings.as_mut().filter(|_| !is_mid_run) {
            timings.end_frame(has_run.then_some(frame));
        }
        let is_hit = mem::take(&mut tracker.is_hit_new);
        self.is_on = tracker.is_on();
        drop(tracker);
        // Each time, since the program may have put a new world in the old one's place.
        self.install(world);
        is_hit
    }

    pub fn begin_edit(&self, world: &mut World) {
        self.lock().enter(world, |_| Writer::bare(Role::Inspector));
    }

    pub fn end_edit(&self, world: &mut World) {
        self.lock().leave(world);
    }
}
