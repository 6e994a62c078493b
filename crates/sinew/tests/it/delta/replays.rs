//! Replay files: seeking, crashes, damage, and types that have changed.

use std::fs;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::save::{LoadOptions, SaveFile};
use sinew::{Recorder, Replay};

use super::{game, sample};
use crate::heap::allocated_bytes;
use crate::support::{A, assert_mentions};

const FIXTURE: &[u8] = include_bytes!("../../fixtures/v1.replay");

/// The file, and where each frame ends in it.
fn recorded(frames: &[Snapshot]) -> (Vec<u8>, Vec<usize>) {
    let mut recorder = Recorder::new(Vec::new()).unwrap();
    frames.iter().for_each(|frame| recorder.record(frame).unwrap());
    let file = recorder.into_inner();
    let end_of = |&start: &usize| {
        Some(start + 16 + u32::from_le_bytes(file.get(start..start + 4)?.try_into().unwrap()) as usize)
    };
    let ends = std::iter::successors(Some(12), end_of).skip(1).collect();
    (file, ends)
}

fn counting(frames: i32) -> Vec<Snapshot> {
    (0..frames).map(|frame| World::from_iter([A(frame)]).snapshot().unwrap()).collect()
}

fn count_in(replay: &mut Replay, frame: usize) -> Result<i32, Error> {
    replay.frame(frame)?.get("0v1".parse().unwrap(), "A").unwrap().to()
}

/// Frames that each change 20 KB, so that every sixth is a keyframe.
fn heavy() -> Vec<Snapshot> {
    let mut world = World::from_iter([A(0)]);
    let frame = |frame: i32| {
        world.insert_resource(Tale(frame.to_string().repeat(20_000)[..20_000].to_owned()));
        world.query_mut::<&mut A>().for_each(|a| a.0 = frame);
        world.snapshot().unwrap()
    };
    (0..17).map(frame).collect()
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Tale(String);

#[test]
fn any_frame_is_found_from_any_other_with_or_without_types() -> Result<(), Error> {
    for frames in [heavy(), game::history()] {
        let (file, _) = recorded(&frames);
        let (mut replay, mut world) = (Replay::from_bytes(file)?, game::blank_world());
        world.register::<A>();
        world.register_resource::<Tale>();
        assert_eq!((replay.len(), replay.unread_bytes()), (frames.len(), 0));
        for frame in (0..frames.len()).chain([3, 16, 15, 0, 9, 9, 11, 4]).map(|frame| frame % frames.len()) {
            assert_eq!(replay.frame(frame)?.differences(&SaveFile::of(&frames[frame])?), [""; 0]);
            replay.load(frame, &mut world)?;
            assert_eq!(world.state_hash(), frames[frame].state_hash());
        }
        assert_mentions(replay.frame(frames.len()).unwrap_err(), &["there is no frame"]);
    }
    assert!(recorded(&heavy()).0.len() < 17 * 20_000 / 20, "it is compressed");
    Ok(())
}

#[test]
fn playing_on_costs_what_changed() -> Result<(), Error> {
    let mut world = World::from_iter((0..20_000).map(A));
    let frames = [1, 2, 3]
        .map(|n| world.insert("7v1".parse().unwrap(), A(-n)).and_then(|_| world.snapshot()).unwrap());
    let mut replay = Replay::from_bytes(recorded(&frames).0)?;
    replay.load(0, &mut world)?;
    let start = allocated_bytes();
    (1..3).try_for_each(|frame| replay.load(frame, &mut world))?;
    assert!(allocated_bytes() - start < 40_000);
    assert_eq!(world.state_hash(), frames[2].state_hash());
    Ok(())
}

#[test]
fn after_a_crash_it_opens_up_to_its_last_whole_frame_and_goes_on() -> Result<(), Box<dyn std::error::Error>> {
    let (frames, folder) = (counting(4), tempfile::tempdir()?);
    let ((file, ends), path) = (recorded(&frames[..3]), folder.path().join("match.replay"));
    for (cut, zeros) in (0..=file.len())
        .flat_map(|cut| [(cut, 0), (cut, 300)])
        .filter(|&(cut, zeros)| cut >= 12 || zeros == 0)
    {
        fs::write(&path, [&file[..cut], &vec![0; zeros]].concat())?;
        let is_whole =
            |&&end: &&usize| end <= cut || (zeros > 0 && file[cut..end].iter().all(|&byte| byte == 0));
        let whole = ends.iter().filter(is_whole).count();
        match Replay::open(&path) {
            Ok(replay) => assert_eq!(replay.len(), whole),
            Err(error) => assert!(cut < 12 && error.to_string().contains("cut short")),
        }
        Recorder::append(&path)?.record(&frames[3])?;
        let mut replay = Replay::open(&path)?;
        let counts =
            (0..replay.len()).map(|frame| count_in(&mut replay, frame)).collect::<Result<Vec<_>, _>>()?;
        assert_eq!((counts, replay.unread_bytes()), ((0..whole as i32).chain([3]).collect(), 0));
    }
    Ok(())
}

#[test]
fn damage_costs_the_frames_up_to_the_next_keyframe() -> Result<(), Box<dyn std::error::Error>> {
    let ((mut file, ends), folder) = (recorded(&heavy()), tempfile::tempdir()?);
    file[ends[6] + 20] ^= 1;
    let mut replay = Replay::from_bytes(file.clone())?;
    let lost: Vec<_> = (0..17).filter(|&frame| count_in(&mut replay, frame) != Ok(frame as i32)).collect();
    assert_eq!(lost, [7, 8, 9, 10, 11]);
    assert_mentions(replay.frame(8).unwrap_err(), &["frame 7", "is damaged"]);

    // A damaged header hides where the next frame starts.
    file[ends[3]] ^= 1;
    let path = folder.path().join("match.replay");
    fs::write(&path, &file)?;
    let replay = Replay::open(&path)?;
    assert_eq!((replay.len(), replay.unread_bytes()), (4, (file.len() - ends[3]) as u64));
    assert_mentions(Recorder::append(&path).unwrap_err(), &["match.replay", "would lose what follows"]);
    assert!(fs::read(&path)? == file);

    let mut limited = Replay::open_with(&path, &LoadOptions::new().max_bytes(50_000))?;
    assert_eq!(count_in(&mut limited, 1), Ok(1));
    assert_mentions(limited.frame(3).unwrap_err(), &["the limit of 50000 bytes"]);
    Ok(())
}

#[test]
fn appending_keeps_the_frames_after_damage_that_spans_two() -> Result<(), Box<dyn std::error::Error>> {
    let ((mut file, ends), saved) = (recorded(&counting(6)), tempfile::NamedTempFile::new()?);
    file[ends[1] - 8..ends[1] + 8].fill(0);
    fs::write(&saved, &file)?;
    assert_mentions(Recorder::append(&saved).unwrap_err(), &["would lose what follows"]);
    assert!(fs::read(&saved)? == file);
    Ok(())
}

#[test]
fn another_kind_of_file_is_named_and_left_alone() -> Result<(), Box<dyn std::error::Error>> {
    assert!(Replay::is_replay(FIXTURE) && !Replay::is_replay(sample::BINARY));
    assert_mentions(Replay::from_bytes(sample::BINARY).unwrap_err(), &["a Sinew save, not a replay"]);
    assert_mentions(SaveFile::from_bytes(FIXTURE).unwrap_err(), &["a Sinew replay, not a save"]);
    assert_mentions(Replay::from_bytes([&FIXTURE[..8], &[9, 0, 0, 0]].concat()).unwrap_err(), &["version 9"]);
    let notes = tempfile::NamedTempFile::new()?;
    fs::write(&notes, "notes")?;
    assert_mentions(Recorder::append(&notes).unwrap_err(), &["not a Sinew replay"]);
    assert_eq!(fs::read(&notes)?, b"notes");
    Ok(())
}

#[test]
fn a_failed_write_ends_the_recording_with_its_whole_frames() -> Result<(), Error> {
    let (frames, mut disk) = (counting(9), [0; 250]);
    let mut recorder = Recorder::new(&mut disk[..])?;
    let whole = frames.iter().take_while(|frame| recorder.record(frame).is_ok()).count();
    assert_mentions(recorder.record(&frames[0]).unwrap_err(), &["an earlier write failed"]);
    assert!((1..9).contains(&whole) && recorder.len() == whole && Replay::from_bytes(disk)?.len() == whole);
    Ok(())
}

#[test]
fn a_later_program_migrates_each_frame() -> Result<(), Error> {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(name = "A", version = 2)]
    struct Spelled(String);

    let (mut replay, mut world) = (Replay::from_bytes(recorded(&counting(3)).0)?, World::new());
    assert_mentions(replay.load(0, &mut world).unwrap_err(), &["not registered", "component A"]);
    world.register::<Spelled>().migrate(1, |count: i32| count.to_string());
    for frame in 0..3 {
        replay.load(frame, &mut world)?;
        assert_eq!(world.get("0v1".parse().unwrap()), Some(&Spelled(frame.to_string())));
    }
    Ok(())
}

/// `SINEW_FIXTURES=overwrite` records a new file, which is right only until version 1 is released.
#[test]
fn version_1_opens_for_ever() -> Result<(), Error> {
    let frames = game::history();
    if std::env::var("SINEW_FIXTURES").is_ok_and(|order| order == "overwrite") {
        fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1.replay"), recorded(&frames).0)
            .unwrap();
    }
    let (mut replay, mut world) = (Replay::from_bytes(FIXTURE)?, game::blank_world());
    assert_eq!(replay.len(), frames.len());
    for (frame, snapshot) in frames.iter().enumerate() {
        assert_eq!(replay.frame(frame)?.differences(&SaveFile::of(snapshot)?), [""; 0]);
        replay.load(frame, &mut world)?;
        assert_eq!(world.state_hash(), snapshot.state_hash());
    }
    Ok(())
}
