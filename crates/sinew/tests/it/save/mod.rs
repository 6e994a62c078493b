//! Saves, checksums, and replaying exactly from either a snapshot or a save.

mod checksum;
mod damage;
mod diff;
mod document;
mod editing;
mod evolution;
mod failures;
mod fields;
mod files;
mod fixtures;
mod names;
mod page_hashes;
mod replay;
mod rewind;
pub mod sample;
mod sealed;
mod shapes;
mod simulation;

use sinew::prelude::*;

const FORMATS: [Format; 2] = [Format::Json, Format::Binary];

fn written(world: &World, format: Format) -> Vec<u8> {
    let mut file = Vec::new();
    world.write_to(&mut file, format).unwrap();
    file
}

fn json(world: &World) -> String {
    String::from_utf8(written(world, Format::Json)).unwrap()
}

fn converted(bytes: &[u8], format: Format) -> Vec<u8> {
    let mut file = Vec::new();
    sinew::save::SaveFile::from_bytes(bytes).unwrap().write_to(&mut file, format).unwrap();
    file
}

/// Loads a file that must be refused, checks that the world is untouched, and gives the message.
#[track_caller]
fn refusal(world: &mut World, file: impl AsRef<[u8]>) -> String {
    let before = json(world);
    let error = world.read_from(file.as_ref()).expect_err("the file was accepted").to_string();
    assert!(json(world) == before, "the world changed");
    assert!(!error.contains(char::is_control), "{error:?}");
    error
}
