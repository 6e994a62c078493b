//! Time, as the caller tells it.
//!
//! A run that read a clock could not be repeated. So the caller says how long each run stands for, and all
//! that follows from it, down to the part of a step that a fixed-step phase carries over, is kept in a
//! resource that is rewound and saved with the world.
//!
//! A fixed step's own time is worked out from that: the time so far, less what is carried over, is where the
//! latest step ended. Lengths come as `f32`, so each such sum allows for their rounding.

use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

/// The resource through which systems see time. Set it before each run with [`World::set_dt`](crate::World::set_dt).
///
/// It lives in the world, so it rewinds, along with the time that fixed-step phases carry over.
#[derive(sinew_derive::Resource, Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[resource(name = "sinew.Time")]
pub struct Time {
    /// The seconds that this run stands for; inside a fixed-step phase, its step.
    pub dt: f32,
    elapsed: f64,
    frame: u64,
    /// By phase path: how far into its next step each fixed-step phase is, up to 1. It is a little below 0 after
    /// a step that only rounding let in, and has `HELD` added while the phase's conditions refuse its steps.
    progress: BTreeMap<String, f64>,
    #[cfg_attr(feature = "serde", serde(skip))]
    step: Option<StepTime>,
}

/// The time inside one fixed step.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct StepTime {
    pub number: u64,
    pub elapsed: f64,
    /// By path, for the phases that take their steps in turn with this one.
    pub alphas: SmallVec<[(Arc<str>, f64); 2]>,
}

/// What differs between the inside of a fixed step and the run around it.
pub(super) struct RunMoment {
    pub dt: f32,
    pub step: Option<StepTime>,
}

/// A mark within the number, since a saved `Time` can have no other field.
const HELD: f64 = -2.0;
/// Seconds given as `f32` are rounded, so that five steps of 0.1 would otherwise not fit in 0.5.
const STEP_TOLERANCE: f64 = 1e-5;
/// A step is never taken earlier than by this part of its length.
const MOST_EARLY: f64 = 0.01;

/// By how many steps rounding may have falsified a count of this many.
fn rounding(steps: f64) -> f64 {
    STEP_TOLERANCE + steps * f64::from(f32::EPSILON)
}

/// Rids a count of steps of its rounding. It is whole, unless the phase began late or has been disabled.
fn without_rounding(steps: f64) -> f64 {
    const PARTS: f64 = 1024.0;
    let is_whole = (steps - steps.round()).abs() <= 1.0 / PARTS + rounding(steps);
    let count = if is_whole { steps.round() } else { (steps * PARTS).round() / PARTS };
    count.max(0.0)
}

/// What [`HELD`] adds to this progress.
fn mark(progress: f64) -> f64 {
    if progress < HELD / 4.0 { HELD } else { 0.0 }
}

impl Time {
    /// Time at its start, with runs of `dt` seconds.
    pub fn new(dt: f32) -> Time {
        Time { dt, ..Time::default() }
    }

    /// The sum of `dt` over the runs so far, with the current one. Inside a fixed step, the time at which that
    /// step ends, which is the same at any frame rate.
    pub fn elapsed(&self) -> f64 {
        self.step.as_ref().map_or(self.elapsed, |step| step.elapsed)
    }

    /// [`elapsed`](Self::elapsed) as it is outside fixed steps.
    pub fn frame_elapsed(&self) -> f64 {
        self.elapsed
    }

    /// How many runs there have been, with the current one. Running one phase alone does not count.
    /// It depends on the frame rate, so in a fixed step count by [`step_number`](Self::step_number).
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Inside a fixed step, its number: `elapsed / dt`, so 1 for the first. Steps that were lost or refused
    /// have their numbers too. `None` elsewhere, and while one phase runs alone, when no time passes.
    pub fn step_number(&self) -> Option<u64> {
        self.step.as_ref().map(|step| step.number)
    }

    /// How far the fixed-step phase with this path or name is into its next step, from 0 up to 1: the factor
    /// by which to blend its last two states for drawing. While its conditions refuse its steps, this stays
    /// just under 1. It is 0 for any other path, and for a name that two fixed phases share.
    pub fn alpha(&self, phase: &str) -> f32 {
        let Some((path, &progress)) = self.progress_of(phase) else { return 0.0 };
        let in_step = self.step.iter().flat_map(|step| &step.alphas).find(|(other, _)| **other == **path);
        let outside = if mark(progress) == HELD { 1.0 } else { progress };
        (in_step.map_or(outside, |&(_, alpha)| alpha) as f32).clamp(0.0, 1_f32.next_down())
    }

    fn progress_of(&self, phase: &str) -> Option<(&String, &f64)> {
        self.progress.get_key_value(phase).or_else(|| {
            let mut named = self.progress.iter().filter(|(path, _)| path.rsplit('.').next() == Some(phase));
            named.next().filter(|_| named.next().is_none())
        })
    }

    /// Negative, infinite and NaN values stand for no time at all.
    pub(super) fn usable_dt(&self) -> f64 {
        if self.dt.is_finite() { f64::from(self.dt.max(0.0)) } else { 0.0 }
    }

    pub(super) fn begin_frame(&mut self) {
        self.elapsed += self.usable_dt();
        self.frame = self.frame.wrapping_add(1);
        // It may come from a snapshot that was taken inside a step.
        self.step = None;
    }

    pub(super) fn swap_moment(&mut self, moment: RunMoment) -> RunMoment {
        RunMoment {
            dt: mem::replace(&mut self.dt, moment.dt),
            step: mem::replace(&mut self.step, moment.step),
        }
    }

    /// How many steps of a phase fall due in this run, and when the last one ends, in steps since time began.
    pub(super) fn take_steps(&mut self, phase: &str, step: f32) -> (u32, f64) {
        let gained = self.usable_dt() / f64::from(step);
        let so_far = self.elapsed / f64::from(step);
        // Not `entry` alone, which would allocate the path in every run.
        let progress = match self.progress.get_mut(phase) {
            Some(progress) => progress,
            None => self.progress.entry(phase.to_owned()).or_default(),
        };
        let mark = mark(*progress);
        let total = (*progress - mark).max(-MOST_EARLY) + gained;
        let steps = (total + rounding(so_far.max(gained)).min(MOST_EARLY)).floor().max(0.0);
        let rest = total - steps;
        // A shortfall that one run's rounding explains is forgiven, so that it does not add up.
        let rest = if rest < -rounding(gained) { rest } else { rest.max(0.0) };
        *progress = rest + mark;
        (steps as u32, without_rounding(so_far - rest))
    }

    /// Whether the phase's conditions refused its latest step.
    pub(super) fn is_held(&self, phase: &str) -> bool {
        self.progress.get(phase).is_some_and(|&progress| mark(progress) == HELD)
    }

    pub(super) fn set_held(&mut self, phase: &str, is_held: bool) {
        if let Some(progress) = self.progress.get_mut(phase) {
            *progress += if is_held { HELD } else { 0.0 } - mark(*progress);
        }
    }
}

/// A map may leave fields out, and a list may not. The derive would allow both or neither.
#[cfg(feature = "serde")]
mod wire {
    use super::Time;
    use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
    use std::collections::BTreeMap;
    use std::fmt;

    const FIELDS: &[&str] = &["dt", "elapsed", "frame", "progress"];

    impl<'de> Deserialize<'de> for Time {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Time, D::Error> {
            from.deserialize_struct("Time", FIELDS, TimeFields)
        }
    }

    struct TimeFields;

    impl<'de> Visitor<'de> for TimeFields {
        type Value = Time;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a Time")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Time, A::Error> {
            match (list.next_element()?, list.next_element()?, list.next_element()?, list.next_element()?) {
                (Some(dt), Some(elapsed), Some(frame), Some(Phases(progress))) => {
                    Ok(Time { dt, elapsed, frame, progress, step: None })
                }
                _ => Err(Error::custom("a Time has four fields")),
            }
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Time, A::Error> {
            let mut time = Time::default();
            while let Some(field) = map.next_key::<String>()? {
                match &*field {
                    "dt" => time.dt = map.next_value()?,
                    "elapsed" => time.elapsed = map.next_value()?,
                    "frame" => time.frame = map.next_value()?,
                    "progress" => Phases(time.progress) = map.next_value()?,
                    other => return Err(Error::unknown_field(other, FIELDS)),
                }
            }
            Ok(time)
        }
    }

    /// Refuses a phase that is given twice, where a plain map would silently keep the last.
    struct Phases(BTreeMap<String, f64>);

    impl<'de> Deserialize<'de> for Phases {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Phases, D::Error> {
            from.deserialize_map(Phases(BTreeMap::new()))
        }
    }

    impl<'de> Visitor<'de> for Phases {
        type Value = Phases;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map from phases to their progress")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Phases, A::Error> {
            while let Some((phase, progress)) = map.next_entry()? {
                if self.0.insert(phase, progress).is_some() {
                    return Err(Error::custom("the progress of one phase is given twice"));
                }
            }
            Ok(self)
        }
    }
}
