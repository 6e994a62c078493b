//! Time, as the caller tells it.
//!
//! A run that read a clock could not be repeated. So the caller says how long each run stands for, and all
//! that follows from it, down to the part of a step that a fixed-step phase carries over, is kept in a
//! resource that is rewound and saved with the world.

use std::collections::BTreeMap;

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
    /// By phase path: how far into its next step each fixed-step phase is, from 0 to 1.
    progress: BTreeMap<String, f64>,
}

/// Seconds given as `f32` are rounded, so that five steps of 0.1 would otherwise not fit in 0.5.
const STEP_TOLERANCE: f64 = 1e-5;

impl Time {
    /// Time at its start, with runs of `dt` seconds.
    pub fn new(dt: f32) -> Time {
        Time { dt, ..Time::default() }
    }

    /// The sum of `dt` over the runs so far, with the current one.
    pub fn elapsed(&self) -> f64 {
        self.elapsed
    }

    /// How many runs there have been, with the current one. Running one phase alone does not count.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// How far the fixed-step phase with this path is into its next step, from 0 up to 1: the factor by
    /// which to blend its last two states for drawing. 0 for any other path.
    pub fn alpha(&self, phase: &str) -> f32 {
        self.progress.get(phase).map_or(0.0, |&progress| progress as f32)
    }

    /// Negative, infinite and NaN values stand for no time at all.
    fn usable_dt(&self) -> f64 {
        if self.dt.is_finite() { f64::from(self.dt.max(0.0)) } else { 0.0 }
    }

    pub(super) fn begin_frame(&mut self) {
        self.elapsed += self.usable_dt();
        self.frame = self.frame.wrapping_add(1);
    }

    /// How many steps a phase takes in this run. Whole steps beyond the cap are lost.
    pub(super) fn take_steps(&mut self, phase: &str, step: f32, max_steps: u32) -> u32 {
        let gained = self.usable_dt() / f64::from(step);
        // Not `entry` alone, which would allocate the path in every run.
        let progress = match self.progress.get_mut(phase) {
            Some(progress) => progress,
            None => self.progress.entry(phase.to_owned()).or_default(),
        };
        let steps = (*progress + gained + STEP_TOLERANCE).floor();
        *progress = (*progress + gained - steps).max(0.0);
        (steps as u32).min(max_steps)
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
                    Ok(Time { dt, elapsed, frame, progress })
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
