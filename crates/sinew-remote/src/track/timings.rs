//! Each system's time in each of the last frames.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::time::Duration;

const MOST_FRAMES: usize = 240;

#[derive(Default)]
pub struct Timings {
    /// Each system's schedule and path, in the order in which they first ran.
    pub systems: Vec<(String, String)>,
    positions: HashMap<(String, String), usize>,
    /// Each frame's number, and its microseconds by system. A list ends early if the rest took none.
    pub frames: VecDeque<(u64, Vec<f32>)>,
    under_way: Vec<f32>,
}

impl Timings {
    pub fn add(&mut self, schedule: &str, system: &str, time: Duration) {
        let at = *self.positions.entry((schedule.to_owned(), system.to_owned())).or_insert_with_key(|key| {
            self.systems.push(key.clone());
            self.systems.len() - 1
        });
        self.under_way.resize(self.systems.len(), 0.0);
        self.under_way[at] += time.as_secs_f32() * 1e6;
    }

    /// With no frame, what ran was only drawing while the game stood still, and is dropped.
    pub fn end_frame(&mut self, frame: Option<u64>) {
        let times = mem::take(&mut self.under_way);
        self.frames.extend(frame.map(|frame| (frame, times)));
        if self.frames.len() > MOST_FRAMES {
            self.frames.pop_front();
        }
    }

    pub fn drop_after(&mut self, frame: u64) {
        self.frames.retain(|timed| timed.0 <= frame);
        self.under_way.clear();
    }
}
