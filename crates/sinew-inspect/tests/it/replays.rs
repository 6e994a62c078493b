//! A replay as a timeline, and its frames in place of saves.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sinew::Recorder;
use sinew::prelude::*;

use crate::command_line::{fail, run, succeed};
use crate::support::*;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Health {
    hp: u32,
}

/// A hero who has 100 in frame 0 and loses one in each of 39 more. `spoil` gets the bytes.
pub fn recording(spoil: fn(&mut Vec<u8>)) -> (tempfile::TempDir, PathBuf) {
    let (mut world, mut recorder) = (World::new(), Recorder::new(Vec::new()).unwrap());
    let hero = world.spawn(());
    world.set_name(hero, "hero").unwrap();
    for frame in 0..40 {
        world.insert(hero, Health { hp: 100 - frame }).unwrap();
        recorder.record(&world.snapshot().unwrap()).unwrap();
    }
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), recorder.into_inner());
    spoil(&mut bytes);
    let path = write(folder.path(), "match.replay", bytes);
    (folder, path)
}

#[test]
fn its_frames_are_the_timeline() {
    let (_folder, path) = recording(|_| {});
    assert_has(&succeed(&[&path, &"--keys", &""]), ["frame 39 of 39", "hp: 61"]);
    assert_has(&succeed(&[&path, &"--keys", &"<lt>..e"]), ["frame 2 ", "hp: 98"]);
    assert_has(&succeed(&[&path, &"--frame", &"7", &"--keys", &"4"]), ["From frame 6 to frame 7", "94 → 93"]);
    assert_has(&succeed(&[&path, &"--keys", &"4m<home>"]), ["From frame 0 to frame 39", "100 → 61"]);
}

#[test]
fn a_command_takes_one_frame() {
    let (folder, path) = recording(|_| {});
    let save = folder.path().join("ten.json");
    assert_has(&succeed(&[&"query", &path, &"Health"]), ["hero", "61"]);
    assert_has(&succeed(&[&"stats", &path]), ["replay of 40 frames", "frame 39 has 1 entity"]);
    succeed(&[&"convert", &path, &save, &"--frame", &"10"]);
    assert_eq!(succeed(&[&"diff", &path, &save, &"--frame", &"10"]), "");
    assert_has(&run(&[&"diff", &save, &path]).out, ["90 → 61"]);
    assert_has(&fail(&[&"stats", &path, &"--frame", &"40"]), ["no frame 40", "0 to 39"]);
    assert_has(&fail(&[&"stats", &save, &"--frame", &"0"]), ["--frame is for a replay"]);
}

#[test]
fn what_cannot_be_read_is_said() {
    let (_folder, cut) = recording(|bytes| bytes.truncate(bytes.len() - 5));
    assert_has(&succeed(&[&cut, &"--keys", &""]), ["cut short", "hp: 62"]);
    assert_has(&succeed(&[&"stats", &cut]), ["39 frames", "cut short"]);
    let (_folder, damaged) = recording(|bytes| bytes[40] ^= 1);
    assert_has(
        &succeed(&[&damaged, &"--keys", &",4"]),
        ["frame 0, at byte 12, is damaged", "cannot be read"],
    );
    let (_folder, empty) = recording(|bytes| bytes.truncate(20));
    assert_has(&fail(&[&empty, &"--keys", &""]), ["no whole frame"]);
}
