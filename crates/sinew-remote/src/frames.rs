//! The frames that can be looked at: a running program's recent past, or files.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use sinew::reflect::View;
use sinew::save::SaveFile;
use sinew::{Error, Snapshot, World};

const MOST_FRAMES: usize = 600;
/// A large world keeps fewer frames, so that they hold about this many entities in all.
const MOST_ENTITIES: usize = 8_000_000;
/// Nobody knows what values own on the heap, but cloning it takes time. So the frames that are kept took at most this
/// long to capture, which bounds their memory.
const MOST_CAPTURE_TIME: Duration = Duration::from_millis(400);
/// No frame counts for more than this share of that, since the thread may only have been waiting for a core.
const FEWEST_SLOW_FRAMES: u32 = 8;

/// Files, as frames that are numbered from 0. There is at least one.
pub trait Archive: Send + 'static {
    /// How many frames there are.
    fn frames(&self) -> usize;

    /// A name for each frame, or none if numbers will do.
    fn labels(&self) -> Vec<String>;

    /// One frame.
    fn open(&mut self, frame: usize) -> Result<Arc<SaveFile>, Error>;
}

/// A frame that has been found.
#[derive(Clone)]
pub enum Still {
    Live,
    Snapshot(Snapshot),
    File(Arc<SaveFile>),
}

impl Still {
    pub fn view<'a>(&'a self, world: &'a World) -> View<'a> {
        match self {
            Still::Live => View::from(world),
            Still::Snapshot(snapshot) => View::from(snapshot).with_types_of(world),
            Still::File(file) => View::from(&**file),
        }
    }
}

pub struct Recorded {
    pub snapshot: Snapshot,
    /// Where the program's own history ended then.
    pub history_end: Option<u64>,
    pub capture_time: Duration,
}

/// The frames since recording began, with no gaps.
#[derive(Default)]
pub struct Timeline {
    first: u64,
    frames: VecDeque<Recorded>,
}

impl Timeline {
    pub fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.frames.len() as u64
    }

    pub fn get(&self, frame: u64) -> Option<&Recorded> {
        self.frames.get(usize::try_from(frame.checked_sub(self.first)?).ok()?)
    }

    /// A frame that does not follow the last one starts the timeline afresh.
    pub fn push(&mut self, frame: u64, recorded: Recorded) {
        if frame != self.numbers().end {
            *self = Timeline { first: frame, frames: VecDeque::new() };
        }
        let room = (MOST_ENTITIES / recorded.snapshot.len().max(1)).clamp(2, MOST_FRAMES);
        self.frames.push_back(recorded);
        let cost = |frame: &Recorded| frame.capture_time.min(MOST_CAPTURE_TIME / FEWEST_SLOW_FRAMES);
        let mut total: Duration = self.frames.iter().map(cost).sum();
        while self.frames.len() > room || total > MOST_CAPTURE_TIME {
            total -= self.frames.pop_front().as_ref().map_or(total, cost);
            self.first += 1;
        }
    }

    pub fn drop_after(&mut self, frame: u64) {
        self.frames.truncate((frame + 1).saturating_sub(self.first) as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_that_are_slow_to_capture_are_kept_fewer() {
        let snapshot = World::new().snapshot().unwrap();
        let kept = |milliseconds: fn(u64) -> u64| {
            let mut timeline = Timeline::default();
            for frame in 0..700 {
                let capture_time = Duration::from_millis(milliseconds(frame));
                timeline
                    .push(frame, Recorded { snapshot: snapshot.clone(), history_end: None, capture_time });
            }
            timeline.numbers()
        };
        assert_eq!([kept(|_| 0), kept(|_| 10), kept(|_| 900)], [100..700, 660..700, 692..700]);
        assert_eq!(kept(|frame| if frame == 690 { 5000 } else { 0 }), 100..700);
    }
}
