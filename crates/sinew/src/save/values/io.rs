//! Reading and writing a [`SaveFile`].
//!
//! These calls join this stage to the one before it. Whatever comes from outside is checked here in full,
//! so that holding a `SaveFile` proves that its contents describe a possible world.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::{SaveFile, layout};
use crate::Error;
use crate::save::bytes::stream::{in_file, io_error, read_all};
use crate::save::bytes::{FileTree, OnProgress, atomic};
use crate::save::{Format, LoadOptions};

impl SaveFile {
    /// Reads and checks a save in either form. Time and memory are linear in its size.
    pub fn open(path: impl AsRef<Path>) -> Result<SaveFile, Error> {
        SaveFile::open_with(path, &LoadOptions::new(), |_| {})
    }

    /// [`open`](Self::open), with a limit on the size, telling `progress` what fraction is done, from 0 to 1.
    pub fn open_with(
        path: impl AsRef<Path>,
        options: &LoadOptions,
        mut progress: impl FnMut(f32),
    ) -> Result<SaveFile, Error> {
        let file = SaveFile::open_to_load(path.as_ref(), options, &mut |done| progress(0.9 * done))?;
        file.contents.tables.check_packed().map_err(|fault| in_file(path.as_ref(), fault.into()))?;
        progress(1.0);
        Ok(file)
    }

    /// [`read_to_load`](Self::read_to_load), from a file.
    pub(in crate::save) fn open_to_load(
        path: &Path,
        options: &LoadOptions,
        progress: OnProgress<'_>,
    ) -> Result<SaveFile, Error> {
        let read = File::open(path).map_err(io_error).and_then(|mut file| {
            let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
            SaveFile::read_to_load(&mut file, size, options, progress)
        });
        read.map_err(|error| in_file(path, error))
    }

    /// Checks all but the packed values in tables. Decoding those checks them, so the result is fit only for a load.
    pub(in crate::save) fn read_to_load(
        from: &mut dyn Read,
        size: Option<u64>,
        options: &LoadOptions,
        progress: OnProgress<'_>,
    ) -> Result<SaveFile, Error> {
        let bytes = read_all(from, size, options.max_bytes, &mut |done| progress(0.1 * done))?;
        SaveFile::parse(Cow::Owned(bytes), &mut |done| progress(0.1 + 0.9 * done))
    }

    /// Reads and checks a save, in either form, that is already in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<SaveFile, Error> {
        let file = SaveFile::parse(Cow::Borrowed(bytes), &mut |_| {})?;
        file.contents.tables.check_packed()?;
        Ok(file)
    }

    fn parse(bytes: Cow<'_, [u8]>, progress: OnProgress<'_>) -> Result<SaveFile, Error> {
        let tree = FileTree::decode(bytes, &mut |done| progress(0.5 * done))?;
        // Parsing JSON is half of the work, and finding a binary tree next to none.
        let (format, start) = match tree {
            FileTree::Json(_) => (Format::Json, 0.5),
            FileTree::Binary { .. } => (Format::Binary, 0.0),
        };
        let contents = layout::read(tree, &mut |done| progress(start + 0.9 * (1.0 - start) * done))?;
        let mut file = contents.arrange()?;
        file.check()?;
        file.format = Some(format);
        Ok(file)
    }

    /// Writes it as [`World::save`](crate::World::save) does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let written = atomic::replace(path, &mut |out| layout::write(self, Format::for_path(path), out));
        written.map_err(|error| in_file(path, io_error(error)))
    }

    /// Writes it to a stream, which needs no buffer of its own, and flushes that.
    pub fn write_to(&self, mut writer: impl Write, format: Format) -> Result<(), Error> {
        layout::write(self, format, &mut writer).map_err(io_error)
    }
}
