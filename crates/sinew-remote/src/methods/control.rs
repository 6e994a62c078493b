//! The methods that pause, step and switch the program, and say how it stands.

use sinew::reflect::{PhaseReport, Step, SystemReport};
use sinew::{Entity, Schedule};

use super::params::params;
use super::{done, past};
use crate::json::{Json, object};
use crate::model::text;
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::Call;
use crate::track::{Breakpoint, Hit, Timings};

/// Each costs its query after every system.
const MOST_BREAKPOINTS: usize = 16;
const HIT_ENTITIES_SHOWN: usize = 20;

fn handles(entities: &[Entity]) -> Vec<String> {
    entities.iter().map(Entity::to_string).collect()
}

fn hit(hit: &Hit) -> Json {
    object! {
        text: hit.query,
        frame: hit.when.frame,
        by: past::writer(&hit.writer),
        total: hit.entities.len(),
        entities: handles(&hit.entities[..hit.entities.len().min(HIT_ENTITIES_SHOWN)]),
        has_moment: hit.snapshot.is_some(),
    }
}

pub fn status(call: &mut Call<'_>, _: &Request) -> Outcome {
    let entities = call.still(None)?.view(call.program.world()).len();
    let schedule = call.program.schedule();
    let session = &*call.session;
    let (frames, tracker) = (session.frames(), session.tracking.lock());
    let breakpoints =
        tracker.breakpoints.iter().map(|each| object! { text: each.query, matching: each.matching.len() });
    Ok(object! {
        title: text::shown(&session.title),
        is_program: session.archive.is_none(),
        is_read_only: session.is_read_only,
        entities: entities,
        frame: if session.archive.is_some() { frames.end - 1 } else { session.frame },
        frames: (!frames.is_empty()).then(|| [frames.start, frames.end - 1]),
        labels: session.archive.as_ref().map(|archive| archive.labels()).unwrap_or_default(),
        is_paused: session.is_paused,
        has_schedule: schedule.is_some(),
        next_system: schedule.as_ref().and_then(|schedule| schedule.next_step()),
        is_recording: session.is_recording,
        is_timing: tracker.timings.is_some(),
        blame: tracker.blame.as_ref().map(|blame| object! { since: blame.since, only: blame.only.as_deref().map(handles) }),
        breakpoints: Vec::from_iter(breakpoints),
        hit: tracker.hit.as_ref().map(hit),
        undo: session.edits.last().map(|edit| &edit.label),
        trouble: session.trouble.as_ref().or(tracker.trouble.as_ref()),
    })
}

pub fn pause(call: &mut Call<'_>, _: &Request) -> Outcome {
    (call.session.is_paused, call.session.frames_owed) = (true, 0);
    done()
}

pub fn resume(call: &mut Call<'_>, _: &Request) -> Outcome {
    let finished =
        if call.is_mid_run() && !call.program.runs_by_itself() { step_to_end(call) } else { Ok(()) };
    (call.session.is_paused, call.session.frames_owed) = (false, 0);
    call.session.tracking.lock().hit = None;
    finished.and_then(|()| done())
}

pub fn step_frame(call: &mut Call<'_>, _: &Request) -> Outcome {
    call.session.is_paused = true;
    call.session.caches.clear();
    match call.program.runs_by_itself() {
        true => call.session.frames_owed = call.session.frames_owed.saturating_add(1),
        false => step_to_end(call)?,
    }
    // So that the next request sees that frame.
    call.session.has_stepped = true;
    done()
}

fn step_to_end(call: &mut Call<'_>) -> Outcome<()> {
    while !step(call)?.ends_run {}
    Ok(())
}

/// A program with a history of its own has the run's steps taken back if one fails, or if it refuses their result.
fn step(call: &mut Call<'_>) -> Outcome<Step> {
    call.program.allow_change()?;
    if !call.is_mid_run() && call.program.history().is_some() {
        call.session.before_steps = call.present().ok();
    }
    call.session.caches.clear();
    call.session.has_stepped = true;
    let mut outcome = call.program.step();
    if outcome.as_ref().is_ok_and(|step| step.ends_run) {
        outcome = call.offer_change().and(outcome);
    }
    if outcome.is_err()
        && let Some(before) = call.session.before_steps.take()
    {
        call.go_back(&before.snapshot, before.history_end)?;
        call.session.tracking.lock().rewind(call.program.world(), call.session.frame);
        call.offer_change()?;
    }
    call.catch_up();
    Ok(outcome?)
}

pub fn step_system(call: &mut Call<'_>, _: &Request) -> Outcome {
    own_schedule(call)?;
    (call.session.is_paused, call.session.frames_owed) = (true, 0);
    let step = step(call)?;
    let errors: Vec<_> = step.report.system_errors().map(ToString::to_string).collect();
    Ok(object! { system: step.system, ran: step.ran, ends_run: step.ends_run, errors: errors })
}

fn own_schedule<'a>(call: &'a mut Call<'_>) -> Outcome<&'a mut Schedule> {
    call.program.schedule().ok_or(Fault::refused("the program lends the inspector no schedule"))
}

pub fn switch_system(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; path: String, on: bool);
    let schedule = own_schedule(call)?;
    if on {
        schedule.enable(&path)?
    } else {
        schedule.disable(&path)?
    }
    done()
}

pub fn time_systems(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; on: bool);
    call.session.tracking.configure(call.program.world(), call.session.frame, |tracker, _| {
        tracker.timings = on.then(|| tracker.timings.take().unwrap_or_default());
    });
    done()
}

fn system(system: &SystemReport) -> Json {
    object! {
        path: system.path,
        name: text::shown(&system.name),
        is_on: system.is_enabled,
        runs: system.runs,
        skips: system.skips,
        reads: system.reads,
        writes: system.writes,
        queries: system.queries,
        after: system.after,
    }
}

fn phase(phase: &PhaseReport) -> Json {
    let systems: Vec<_> = phase.systems.iter().map(system).collect();
    object! { path: phase.path, is_on: phase.is_enabled, fixed_step: phase.fixed_step, systems: systems }
}

fn times(timings: &Timings) -> Json {
    let series = timings.systems.iter().enumerate().map(|(at, (schedule, path))| {
        let rounded = |times: &Vec<f32>| times.get(at).map_or(0.0, |time| (time * 10.0).round() / 10.0);
        let times: Vec<_> = timings.frames.iter().map(|frame| rounded(&frame.1)).collect();
        object! { schedule: schedule, path: path, microseconds: times }
    });
    object! { frames: Vec::from_iter(timings.frames.iter().map(|frame| frame.0)), systems: Vec::from_iter(series) }
}

pub fn schedule(call: &mut Call<'_>, _: &Request) -> Outcome {
    let report = call.program.schedule().map(|schedule| schedule.describe()).transpose()?;
    Ok(object! {
        name: report.as_ref().map(|report| &report.name),
        phases: Vec::from_iter(report.iter().flat_map(|report| &report.phases).map(phase)),
        times: call.session.tracking.lock().timings.as_ref().map(times),
    })
}

pub fn add_breakpoint(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; text: String);
    call.session.tracking.configure(call.program.world(), call.session.frame, |tracker, world| {
        let breakpoint = Breakpoint::new(world, text)?;
        tracker.breakpoints.retain(|other| other.query != breakpoint.query);
        if tracker.breakpoints.len() == MOST_BREAKPOINTS {
            return Err(Fault::refused(format_args!("there can be at most {MOST_BREAKPOINTS} breakpoints")));
        }
        Ok(object! { matching: tracker.breakpoints.push_mut(breakpoint).matching.len() })
    })
}

pub fn remove_breakpoint(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; text: String);
    call.session.tracking.configure(call.program.world(), call.session.frame, |tracker, _| {
        let at = tracker.breakpoints.iter().position(|breakpoint| breakpoint.query == text);
        tracker.breakpoints.remove(at.ok_or(Fault::new(Code::InvalidParams, "no breakpoint has that text"))?);
        done()
    })
}
