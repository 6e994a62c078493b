//! The methods about other frames: recording, comparing, plotting, blame and rewinding.

use std::time::{Duration, Instant};

use sinew::reflect::View;

use super::done;
use super::params::{Path, Who, page, params};
use crate::frames::Still;
use crate::json::{Json, object};
use crate::model::blame::{Blame, Role, Writer};
use crate::model::changes::{Change, Changes, Sign};
use crate::model::{field, text};
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::{Call, Frame};

/// How many lines a difference gives of one entity or resource.
const MOST_LINES: usize = 100;
const MOST_POINTS: u64 = 600;
/// A plot takes in no further frame after this long, and goes on when it is next asked for.
const PLOT_BUDGET: Duration = Duration::from_millis(10);
/// Files have no frames to hold up.
const ARCHIVE_PLOT_BUDGET: Duration = Duration::from_millis(800);

pub fn record(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; on: bool);
    if on {
        call.record()?;
    }
    (call.session.is_recording, call.session.trouble) = (on, None);
    done()
}

pub fn rewind(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; frame: u64);
    call.still(Some(Frame::Number(frame)))?;
    call.program.allow_change()?;
    let wanted = call.session.timeline.get(frame).expect("it was just found");
    let (snapshot, history_end) = (wanted.snapshot.clone(), wanted.history_end);
    // Half a run cannot be returned to once it is dropped.
    let present = match call.session.before_steps.take() {
        Some(before) => before,
        None => call.present()?,
    };
    let history = call.program.history().cloned();
    call.session.caches.clear();
    call.go_back(&snapshot, history_end)?;
    if let Err(refusal) = call.offer_change() {
        if let Some((own, history)) = call.program.history().zip(history) {
            *own = history;
        }
        call.go_back(&present.snapshot, present.history_end)?;
        call.offer_change()?;
        return Err(Fault::refused(format_args!("the program refuses that: {refusal:#}")));
    }
    let session = &mut *call.session;
    (session.frame, session.is_paused, session.frames_owed) = (frame, true, 0);
    session.timeline.drop_after(frame);
    session.edits.clear();
    session.caches.plot = Default::default();
    session.tracking.lock().rewind(call.program.world(), frame);
    done()
}

fn frozen(call: &mut Call<'_>, frame: Option<Frame>) -> Outcome<Still> {
    Ok(match call.still(frame)? {
        Still::Live => Still::Snapshot(call.program.world().snapshot()?),
        still => still,
    })
}

fn are_fixed(call: &Call<'_>, from: Frame, to: Option<Frame>) -> bool {
    call.is_fixed(Some(from)) && call.is_fixed(to)
}

/// The resources and the rest come first, so that a crowd of entities cannot bury them.
fn entry<'a>(changes: &Changes, at: usize, before: View<'a>, after: View<'a>) -> Vec<Change> {
    changes.entry((at + changes.entity_count()) % changes.entry_count(), before, after)
}

fn line(change: &Change) -> Json {
    object! {
        sign: change.sign.symbol(),
        is_detail: change.is_detail,
        entity: change.entity.map(|entity| entity.to_string()),
        what: change.what,
        before: change.before,
        after: change.after,
    }
}

pub fn diff(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; from: Frame, to: Option<Frame>, offset: Option<usize>, limit: Option<usize>);
    let (stills, is_fixed) = ([frozen(call, Some(from))?, frozen(call, to)?], are_fixed(call, from, to));
    let (changes, [before, after]) = call.session.caches.changes.get((from, to), is_fixed, || {
        let changes = match &stills {
            [Still::File(before), Still::File(after)] => Changes::of_files(before, after),
            [Still::Snapshot(before), Still::Snapshot(after)] => Changes::of_snapshots(before, after),
            _ => unreachable!("frames are all files or all snapshots"),
        };
        Ok((changes, stills))
    })?;
    let world = &*call.program.world();
    let (before, after) = (before.view(world), after.view(world));
    let entries = page(offset, limit, changes.entry_count())?.map(|at| {
        let lines = entry(changes, at, before, after);
        let shown: Vec<_> = lines.iter().take(MOST_LINES).map(line).collect();
        object! { lines: shown, more: lines.len().saturating_sub(MOST_LINES) }
    });
    Ok(object! {
        total: changes.entry_count(),
        spawned: changes.total(Sign::Added),
        despawned: changes.total(Sign::Removed),
        changed: changes.total(Sign::Changed),
        resources: changes.resource_count(),
        entries: Vec::from_iter(entries),
    })
}

pub fn why_different(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; from: Frame, to: Option<Frame>, offset: Option<usize>, limit: Option<usize>);
    let (stills, is_fixed) = ([frozen(call, Some(from))?, frozen(call, to)?], are_fixed(call, from, to));
    let causes = call.session.caches.causes.get((from, to), is_fixed, || match &stills {
        [Still::File(here), Still::File(there)] => Ok(here.why_different(there)),
        [Still::Snapshot(here), Still::Snapshot(there)] => Ok(here.why_different(there)?),
        _ => unreachable!("frames are all files or all snapshots"),
    })?;
    let shown = causes[page(offset, limit, causes.len())?].iter().map(|cause| {
        object! { text: text::shown(&cause.to_string()), entity: cause.entity().map(|entity| entity.to_string()) }
    });
    Ok(object! { total: causes.len(), causes: Vec::from_iter(shown) })
}

pub fn plot(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Option<Who>, r#type: Option<String>, path: Option<Path>);
    let latest = call.still(None)?;
    let owner = entity.map(|entity| entity.handle(latest.view(call.program.world()))).transpose()?;
    let steps = path.unwrap_or_default().0;
    let (held, start) = (call.session.frames(), Instant::now());
    // Coarse first and then finer, so that running out of time thins the plot and does not cut it short.
    let stride = (held.end - held.start).div_ceil(MOST_POINTS).max(1);
    let mut wanted: Vec<u64> = held.clone().step_by(stride as usize).collect();
    wanted.sort_by_key(|frame| std::cmp::Reverse(((frame - held.start) / stride).trailing_zeros()));
    let key = Some((owner, r#type.clone(), steps.clone()));
    let (known_key, mut points) = std::mem::take(&mut call.session.caches.plot);
    points.retain(|frame, _| known_key == key && held.contains(frame));
    wanted.retain(|frame| !points.contains_key(frame));
    let budget = if call.session.archive.is_some() { ARCHIVE_PLOT_BUDGET } else { PLOT_BUDGET };
    let mut wanted = wanted.into_iter();
    for frame in wanted.by_ref() {
        let still = call.still(Some(Frame::Number(frame)))?;
        let view = still.view(call.program.world());
        let height = |name: &String| {
            let value = field::held(view, owner, name)?.to_value()?;
            field::height(field::at(&value, &field::fitted(&value, steps.clone()))?)
        };
        points.insert(frame, r#type.as_ref().map_or(Some(view.len() as f64), height));
        if start.elapsed() > budget {
            break;
        }
    }
    let (frames, values): (Vec<u64>, Vec<Option<f64>>) =
        points.iter().map(|(&frame, &value)| (frame, value)).unzip();
    call.session.caches.plot = (key, points);
    Ok(object! { frames: frames, values: values, is_whole: wanted.len() == 0 })
}

pub fn arm_blame(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; on: bool, entities: Option<Vec<Who>>);
    let (world, frame) = (call.program.world(), call.session.frame);
    let living = |entities: Vec<Who>| {
        entities.iter().map(|entity| entity.living(&*world)).collect::<Outcome<Vec<_>>>()
    };
    let mut only = entities.map(living).transpose()?;
    if let Some(only) = &mut only {
        only.sort_unstable();
        only.dedup();
    }
    call.session.tracking.configure(world, frame, |tracker, world| {
        match &mut tracker.blame {
            _ if !on => tracker.blame = None,
            Some(blame) => blame.follow(only, frame),
            None => tracker.blame = Some(Blame::arm(world, frame, only)?),
        }
        tracker.trouble = None;
        done()
    })
}

/// With those that led to it, outermost last.
pub fn writer(writer: &Writer) -> Json {
    let within = std::iter::successors(writer.within.as_deref(), |outer| outer.within.as_deref());
    let within: Vec<_> = within.filter(|outer| outer.role != Role::Schedule).map(Writer::describe).collect();
    object! { role: writer.role, name: writer.name, text: writer.describe(), source: writer.source, within: within }
}

pub fn blame(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Option<Who>, r#type: Option<String>, path: Option<Path>, offset: Option<usize>, limit: Option<usize>, frame: Option<Frame>);
    let view = View::from(&*call.program.world());
    let owner = entity.map(|entity| entity.handle(view)).transpose()?;
    let steps = path.unwrap_or_default().0;
    let place: Vec<String> = match r#type {
        Some(name) => match field::held(view, owner, &name).and_then(|datum| datum.to_value()) {
            Some(value) => [name].into_iter().chain(field::fitted(&value, steps)).collect(),
            None => [name].into_iter().chain(steps).collect(),
        },
        None if steps.is_empty() => Vec::new(),
        None => return Err(Fault::new(Code::InvalidParams, "a `path` needs a `type`")),
    };
    let tracker = call.session.tracking.lock();
    let blame =
        tracker.blame.as_ref().ok_or(Fault::refused("blame is not armed; call `sinew.arm_blame` first"))?;
    if blame.only.as_ref().is_some_and(|only| owner.is_none_or(|entity| !only.contains(&entity))) {
        return Err(Fault::refused("blame is armed only for other entities"));
    }
    let until = if let Some(Frame::Number(frame)) = frame { frame } else { u64::MAX };
    let all: Vec<_> = blame.writes(owner, &place).filter(|write| write.when.first_shown() <= until).collect();
    let writes = all[page(offset, limit, all.len())?].iter().map(|write| {
        let (name, steps) = write.change.place.split_first().unzip();
        object! {
            frame: write.when.frame,
            is_after_frame: write.when.is_after,
            by: writer(&write.writer),
            name: name,
            path: field::pointer(steps.unwrap_or_default()),
            change: line(&write.change),
        }
    });
    Ok(object! {
        since: blame.horizon(owner, &place),
        is_blind: place.first().is_some_and(|name| blame.is_blind_to(call.program.world(), owner, name)),
        total: all.len(),
        writes: Vec::from_iter(writes),
    })
}
