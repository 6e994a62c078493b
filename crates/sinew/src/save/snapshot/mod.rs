//! The third stage: between a [`SaveFile`] and a [`Snapshot`] of a program's own types.
//!
//! A `SaveFile` has names and encoded values, and a snapshot has Rust types laid out as a world stores
//! them. On the way down, `types` matches the names, `migration` brings old values up to date, `regroup`
//! moves components to where they are kept today, and `build` makes the snapshot. On the way up there is
//! `capture`, with `encode` for its values and `rehearsal` to try them. Of all that saves do, only `build` and `capture` know what
//! a snapshot is made of.

mod build;
mod capture;
mod encode;
mod migration;
mod regroup;
mod rehearsal;
mod types;

use std::io::Write;
use std::path::Path;

pub(super) use build::{build, check_one_of_in, check_record_memory};
pub(super) use capture::capture;
pub(super) use encode::{ValueSource, encode};

pub use migration::Registration;
pub(crate) use migration::{MigrationStep, Migrations};
pub(super) use types::{KnownType, MatchedTypes, check_savable};

use super::Format;
use super::values::SaveFile;
use crate::{Error, Snapshot};

impl SaveFile {
    /// What saving the snapshot would write. It costs and fails as [`World::save`](crate::World::save) does.
    pub fn of(snapshot: &Snapshot) -> Result<SaveFile, Error> {
        capture(&snapshot.0, Format::Binary)
    }
}

impl Snapshot {
    /// Writes the snapshot as [`World::save`](crate::World::save) does. Another thread can do so while the world runs on.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        capture(&self.0, Format::for_path(&path))?.save(path)
    }

    /// Writes the snapshot as [`World::write_to`](crate::World::write_to) does.
    pub fn write_to(&self, writer: impl Write, format: Format) -> Result<(), Error> {
        capture(&self.0, format)?.write_to(writer, format)
    }

    /// What [`World::checksum`](crate::World::checksum) gave when the snapshot was taken.
    pub fn checksum(&self) -> Result<u64, Error> {
        self.0.checksum()
    }
}
