//! What the inspector remembers from poll to poll, and how it follows the program's frames.

use std::ops::Range;
use std::time::Instant;
use std::{env, mem};

use serde::Deserialize;
use sinew::Snapshot;

use crate::frames::{Archive, Recorded, Still, Timeline};
use crate::methods::Caches;
use crate::rpc::{Code, Fault, Outcome};
use crate::track::Tracking;
use crate::undo::Edit;
use crate::{Program, Refusal, RemoteOptions};

pub struct Session {
    pub title: String,
    pub port: u16,
    pub is_read_only: bool,
    /// Takes the program's place.
    pub archive: Option<Box<dyn Archive>>,

    /// The latest frame to have ended.
    pub frame: u64,
    /// The schedule's runs when it did. `None` before the first poll.
    runs: Option<u64>,
    /// Whether the last poll let a frame run.
    has_let_run: bool,
    pub is_paused: bool,
    /// How many frames may run though it is paused.
    pub frames_owed: u32,
    /// A step uses up the lent context, so it ends the poll.
    pub has_stepped: bool,
    /// How things stood before the first step of a run.
    pub before_steps: Option<Recorded>,

    pub is_recording: bool,
    pub timeline: Timeline,
    /// Why recording stopped by itself.
    pub trouble: Option<String>,
    pub tracking: Tracking,
    pub edits: Vec<Edit>,
    pub caches: Caches,
}

impl Session {
    pub fn new(options: &RemoteOptions, port: u16, archive: Option<Box<dyn Archive>>) -> Session {
        let own_name = || Some(env::current_exe().ok()?.file_stem()?.to_string_lossy().into_owned());
        Session {
            title: options.title.clone().or_else(own_name).unwrap_or_default(),
            port,
            is_read_only: options.is_read_only,
            archive,
            frame: 0,
            runs: None,
            has_let_run: false,
            is_paused: false,
            frames_owed: 0,
            has_stepped: false,
            before_steps: None,
            is_recording: options.records,
            timeline: Timeline::default(),
            trouble: None,
            tracking: Tracking::new(options.records),
            edits: Vec::new(),
            caches: Caches::default(),
        }
    }

    pub fn reset(&mut self) {
        (self.runs, self.before_steps, self.is_paused, self.frames_owed) = (None, None, false, 0);
        self.is_recording |= self.trouble.take().is_some();
        (self.timeline, self.caches) = Default::default();
        self.edits.clear();
        self.tracking = self.tracking.for_another_world();
    }

    pub fn lets_run(&self) -> bool {
        !self.is_paused || self.frames_owed > 0
    }

    pub fn end_poll(&mut self) -> bool {
        self.has_let_run = self.lets_run();
        self.has_let_run
    }

    /// The frames that can be asked for by number.
    pub fn frames(&self) -> Range<u64> {
        self.archive.as_ref().map_or(self.timeline.numbers(), |archive| 0..archive.frames() as u64)
    }
}

/// Which frame a call is about. With none, it is the live world or the last file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a frame is a number, or \"break\"")]
pub enum Frame {
    Number(u64),
    Named(Moment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    /// Inside a frame, as a breakpoint matched.
    Break,
}

/// All that a method has to work with.
pub struct Call<'a> {
    pub session: &'a mut Session,
    pub program: &'a mut dyn Program,
}

impl Call<'_> {
    /// Takes note of what the program has done since it was last looked at.
    pub fn catch_up(&mut self) {
        let (runs, is_mid_run) = self
            .program
            .schedule()
            .map_or((None, false), |schedule| (Some(schedule.runs()), schedule.is_mid_run()));
        let session = &mut *self.session;
        if session.runs.is_some_and(|before| runs.unwrap_or(0) < before) {
            // It is another schedule, so most likely another world.
            session.reset();
        }
        let has_let_run = mem::take(&mut session.has_let_run);
        let has_run = match session.runs.replace(runs.unwrap_or(0)) {
            Some(before) => runs.map_or(has_let_run, |runs| runs != before),
            None => {
                session.frame = runs.unwrap_or(0);
                false
            }
        };
        if has_run {
            session.frame += 1;
            session.frames_owed = session.frames_owed.saturating_sub(1);
            session.before_steps = None;
        }
        if session.tracking.catch_up(self.program.world(), session.frame, has_run, is_mid_run) {
            (session.is_paused, session.frames_owed) = (true, 0);
        }
        if session.is_recording
            && let Err(fault) = self.record()
        {
            self.session.is_recording = false;
            self.session.trouble = Some(fault.message);
        }
    }

    /// Adds the latest frame to the timeline, unless it is there or the next has begun.
    pub fn record(&mut self) -> Outcome<()> {
        if !self.session.timeline.numbers().contains(&self.session.frame) && !self.is_mid_run() {
            let present = self.present()?;
            self.session.timeline.push(self.session.frame, present);
        }
        Ok(())
    }

    pub fn present(&mut self) -> Outcome<Recorded> {
        let history_end = self.program.history().map(|history| history.numbers().end);
        let start = Instant::now();
        let snapshot = self.program.world().snapshot()?;
        Ok(Recorded { snapshot, history_end, capture_time: start.elapsed() })
    }

    /// Puts the program back, dropping any half-done run.
    pub fn go_back(&mut self, snapshot: &Snapshot, history_end: Option<u64>) -> Outcome<()> {
        self.program.world().restore(snapshot)?;
        if let Some(schedule) = self.program.schedule() {
            schedule.abandon_run();
        }
        if let Some((history, end)) = self.program.history().zip(history_end) {
            while history.numbers().end > end && history.pop().is_some() {}
        }
        Ok(())
    }

    /// Has the program accept a change. It may run a phase to catch up, and that is no frame.
    pub fn offer_change(&mut self) -> Result<(), Refusal> {
        let runs = |program: &mut dyn Program| program.schedule().map_or(0, |schedule| schedule.runs());
        let before = runs(self.program);
        let verdict = self.program.accept_change();
        let added = runs(self.program).saturating_sub(before);
        self.session.runs = self.session.runs.map(|runs| runs + added);
        verdict
    }

    pub fn is_mid_run(&mut self) -> bool {
        self.program.schedule().is_some_and(|schedule| schedule.is_mid_run())
    }

    /// Whether the frame will be the same when it is next asked for.
    pub fn is_fixed(&self, frame: Option<Frame>) -> bool {
        matches!(frame, Some(Frame::Number(_))) || self.session.archive.is_some()
    }

    pub fn still(&mut self, frame: Option<Frame>) -> Outcome<Still> {
        let held = self.session.frames();
        let missing = |reason: String| Fault::new(Code::NoSuchFrame, reason);
        match (frame, &mut self.session.archive) {
            (Some(Frame::Named(Moment::Break)), _) => {
                let snapshot = self.session.tracking.lock().hit.as_ref().and_then(|hit| hit.snapshot.clone());
                snapshot.map(Still::Snapshot).ok_or_else(|| missing("no breakpoint has kept a moment".into()))
            }
            (Some(Frame::Number(frame)), _) if held.is_empty() => Err(missing(format!(
                "there is no frame {frame}: nothing is recorded until `sinew.record` is called"
            ))),
            (Some(Frame::Number(frame)), _) if !held.contains(&frame) => Err(missing(format!(
                "there is no frame {frame}: those from {} to {} are held",
                held.start,
                held.end - 1
            ))),
            (Some(Frame::Number(frame)), Some(archive)) => Ok(Still::File(archive.open(frame as usize)?)),
            (None, Some(archive)) => Ok(Still::File(archive.open(held.end as usize - 1)?)),
            (Some(Frame::Number(frame)), None) => {
                Ok(Still::Snapshot(self.session.timeline.get(frame).expect("it is held").snapshot.clone()))
            }
            (None, None) => Ok(Still::Live),
        }
    }
}
