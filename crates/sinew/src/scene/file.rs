//! A scene as users hold it, and its way to and from a file.

use super::document::{Document, PathStep, ROOT};
use super::{MAX_BYTES, parse};
use crate::codec::fault::fault;
use crate::error::Error;
use crate::save::bytes::stream::{in_file, io_error};
use crate::save::bytes::{atomic, text};
#[cfg(doc)]
use crate::world::World;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

/// Entities as a designer writes them: JSON, nested by name, with no ids. [`World::spawn_scene`] adds them to a world,
/// and [`World::scene_of`] makes one from a world.
///
/// Reading one checks its form, and needs no world. Its types, values and paths are checked when it is spawned. A
/// mistake is an [`Error::BadData`] with the file, the line, the entry's path and the nearest known name.
///
/// It prints as its text, and a clone shares its memory.
///
/// ```
/// use sinew::{SceneFile, prelude::*};
///
/// #[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Health {
///     now: i32,
///     max: i32,
/// }
///
/// let level = SceneFile::parse(
///     r#"{"sinew_scene": 1, "entities": [
///         {"name": "Orc", "prefab": true, "components": {"Health": {"now": 9, "max": 9}}},
///         {"name": "Chief", "is_a": "Orc", "components": {"Health": {"max": 30}}}
///     ]}"#,
/// )?;
/// let mut world = World::new();
/// world.register::<Health>();
/// let root = world.spawn_scene(&level)?;
/// let chief = world.lookup_in(root, "Chief").unwrap();
/// assert_eq!(world.get(chief), Some(&Health { now: 9, max: 30 }));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct SceneFile(pub(super) Arc<Document>);

pub(super) fn check_size(bytes: u64) -> Result<(), Error> {
    match bytes > MAX_BYTES as u64 {
        true => Err(fault!("the scene is larger than the limit of {} MiB", MAX_BYTES >> 20).into()),
        false => Ok(()),
    }
}

impl SceneFile {
    /// Reads a scene from its text.
    pub fn parse(text: &str) -> Result<SceneFile, Error> {
        check_size(text.len() as u64)?;
        parse::parse(text, None).map(|document| SceneFile(Arc::new(document)))
    }

    /// Reads a scene from the bytes of a file, in UTF-8 or UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<SceneFile, Error> {
        check_size(bytes.len() as u64)?;
        SceneFile::parse(&text::decode(bytes)?)
    }

    /// Reads a file. Mistakes name it, also those that are found when the scene is spawned.
    pub fn open(path: impl AsRef<Path>) -> Result<SceneFile, Error> {
        let path = path.as_ref();
        let bytes = read(path).map_err(|error| in_file(path, error))?;
        let text = text::decode(&bytes).map_err(|fault| in_file(path, fault.into()))?;
        parse::parse(&text, Some(path)).map(|document| SceneFile(Arc::new(document)))
    }

    /// An error with the file and line of the entry at `path`, for a scene that breaks a rule of your own. Where there
    /// is no such entry, it names the nearest one above.
    pub fn error_at(&self, path: &str, message: impl fmt::Display) -> Error {
        let mut entry = ROOT;
        for step in path.split('.') {
            let Some(&child) = PathStep::parse(step).ok().and_then(|step| self.0.index.get(&(entry, step)))
            else {
                break;
            };
            entry = child;
        }
        self.0.mistake_in_entry(entry, fault!("{message}"))
    }

    /// Writes its text. A crash or a full disk leaves either the old file or the new one.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        atomic::replace(path, &mut |file| file.write_all(self.0.text.as_bytes()))
            .map_err(|error| in_file(path, io_error(error)))
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(io_error)?;
    check_size(file.metadata().map_err(io_error)?.len())?;
    // A pipe states no size, and may never end.
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(io_error)?;
    check_size(bytes.len() as u64).map(|()| bytes)
}

impl FromStr for SceneFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<SceneFile, Error> {
        SceneFile::parse(text)
    }
}

impl fmt::Display for SceneFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for SceneFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.0.entries.len() - 1;
        f.debug_struct("SceneFile").field("file", &self.0.file).field("entries", &entries).finish()
    }
}
