//! Saves to and from files and streams.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::layout::{self, Progress};
use super::{Format, LoadOptions, LoadReport, SaveFile, atomic, capture};
use crate::codec::fault::fault;
use crate::{Error, Snapshot, World};

/// How much is read between two looks at the limit.
const STEP: u64 = 1 << 20;

fn io_error(error: io::Error) -> Error {
    Error::Io { kind: error.kind(), message: fault!("{error}").to_string() }
}

/// Puts the path in front of an error about a file.
fn in_file(path: &Path, mut error: Error) -> Error {
    match &mut error {
        Error::BadData(message) | Error::Io { message, .. } => {
            *message = fault!("{}: {message}", path.display()).to_string()
        }
        Error::Unregistered { file, .. } => *file = Some(path.into()),
        _ => {}
    }
    error
}

/// Reads a whole save, and gives up as soon as it is plain that it is none, or too large.
fn read_all(
    from: &mut dyn Read,
    size: Option<u64>,
    limit: u64,
    progress: Progress<'_>,
) -> Result<Vec<u8>, Error> {
    let check = |size: u64| match size > limit {
        true => Err(fault!("the save is larger than the limit of {limit} bytes")),
        false => Ok(()),
    };
    let mut bytes = Vec::new();
    let mut read_more =
        |bytes: &mut Vec<u8>, most| (&mut *from).take(most).read_to_end(bytes).map_err(io_error);
    read_more(&mut bytes, 4096)?;
    let (_, stated) = layout::recognise(&bytes)?;
    check(size.or(stated).unwrap_or(0))?;
    // Only a size that the file system vouches for is worth allocating.
    _ = bytes.try_reserve_exact(size.unwrap_or(0) as usize);
    loop {
        check(bytes.len() as u64)?;
        progress(size.map_or(0.0, |size| (bytes.len() as f32 / size as f32).min(1.0)));
        if let (None, Some(stated)) = (size, stated)
            && bytes.capacity() - bytes.len() < STEP as usize
        {
            // A size that is only claimed is believed as far as the bytes so far bear it out.
            let believed = stated.min(16 * bytes.len() as u64) as usize;
            _ = bytes.try_reserve_exact(believed.saturating_sub(bytes.len()));
        }
        if read_more(&mut bytes, STEP.min(limit.saturating_add(1)))? == 0 {
            return Ok(bytes);
        }
    }
}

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
        SaveFile::open_path(path.as_ref(), options, &mut progress)
            .map_err(|error| in_file(path.as_ref(), error))
    }

    fn open_path(path: &Path, options: &LoadOptions, progress: Progress<'_>) -> Result<SaveFile, Error> {
        let mut file = File::open(path).map_err(io_error)?;
        let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        SaveFile::read(&mut file, size, options, progress)
    }

    fn read(
        from: &mut dyn Read,
        size: Option<u64>,
        options: &LoadOptions,
        progress: Progress<'_>,
    ) -> Result<SaveFile, Error> {
        let bytes = read_all(from, size, options.max_bytes, &mut |done| progress(0.1 * done))?;
        let file = layout::parse(Cow::Owned(bytes), &mut |done| progress(0.1 + 0.9 * done))?;
        progress(1.0);
        Ok(file)
    }

    /// Reads and checks a save, in either form, that is already in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<SaveFile, Error> {
        Ok(layout::parse(Cow::Borrowed(bytes), &mut |_| {})?)
    }

    /// What saving the snapshot would write. It costs and fails as [`World::save`] does.
    pub fn of(snapshot: &Snapshot) -> Result<SaveFile, Error> {
        capture::capture(&snapshot.0)
    }

    /// Writes it as [`World::save`] does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_path(path.as_ref())
    }

    fn save_path(&self, path: &Path) -> Result<(), Error> {
        let written = atomic::replace(path, &mut |out| layout::write(self, Format::for_path(path), out));
        written.map_err(|error| in_file(path, io_error(error)))
    }

    /// Writes it to a stream, which needs no buffer of its own, and flushes that.
    pub fn write_to(&self, mut writer: impl Write, format: Format) -> Result<(), Error> {
        layout::write(self, format, &mut writer).map_err(io_error)
    }
}

impl Snapshot {
    /// Writes the snapshot as [`World::save`] does. Another thread can do so while the world runs on.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        SaveFile::of(self)?.save(path)
    }

    /// Writes the snapshot as [`World::write_to`] does.
    pub fn write_to(&self, writer: impl Write, format: Format) -> Result<(), Error> {
        SaveFile::of(self)?.write_to(writer, format)
    }
}

impl World {
    /// Writes all that a snapshot holds to a file: as JSON if the path ends in `.json`, and otherwise in
    /// the binary form. Time and memory are linear in the size of the world.
    ///
    /// The data is synced to disk under a temporary name and then renamed, so after a crash or a full disk
    /// the path holds either the previous save or the new one.
    ///
    /// Fails, naming the type, if something stored could not be loaded again: it must be `Clone`, and
    /// unless it is a struct without fields, `Serialize` and `Deserialize`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.to_save_file()?.save(path)
    }

    /// Like [`save`](Self::save), to a stream. It needs no buffer of its own, and is flushed.
    pub fn write_to(&self, writer: impl Write, format: Format) -> Result<(), Error> {
        self.to_save_file()?.write_to(writer, format)
    }

    fn to_save_file(&self) -> Result<SaveFile, Error> {
        self.with_image(capture::capture)
    }

    /// Replaces the world's state with a save in either form, as [`restore`](Self::restore) would.
    ///
    /// Each type that the save names must be [registered](Self::register), or already used in this world.
    /// On any error, the world is untouched. Time and memory are linear in the size of the save.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.load_with(path, &LoadOptions::new()).map(drop)
    }

    /// [`load`](Self::load), with options.
    pub fn load_with(&mut self, path: impl AsRef<Path>, options: &LoadOptions) -> Result<LoadReport, Error> {
        let file = SaveFile::open_with(&path, options, |_| {})?;
        self.load_owned(file, options).map_err(|error| in_file(path.as_ref(), error))
    }

    /// Like [`load`](Self::load), from a stream, which is read to its end.
    pub fn read_from(&mut self, reader: impl Read) -> Result<(), Error> {
        self.read_from_with(reader, &LoadOptions::new()).map(drop)
    }

    /// [`read_from`](Self::read_from), with options.
    pub fn read_from_with(
        &mut self,
        mut reader: impl Read,
        options: &LoadOptions,
    ) -> Result<LoadReport, Error> {
        self.load_owned(SaveFile::read(&mut reader, None, options, &mut |_| {})?, options)
    }

    /// Like [`load_with`](Self::load_with), from a save that is already open.
    pub fn load_save_file(&mut self, file: &SaveFile, options: &LoadOptions) -> Result<LoadReport, Error> {
        let (snapshot, report) = super::load::to_snapshot(self, file, options)?;
        self.become_loaded(snapshot).map(|()| report)
    }

    /// Frees the file before the world grows.
    fn load_owned(&mut self, file: SaveFile, options: &LoadOptions) -> Result<LoadReport, Error> {
        let (snapshot, report) = super::load::to_snapshot(self, &file, options)?;
        drop(file);
        self.become_loaded(snapshot).map(|()| report)
    }

    fn become_loaded(&mut self, snapshot: Snapshot) -> Result<(), Error> {
        self.restore(&snapshot)?;
        // Nobody else has this snapshot, so holding on to its pages would only double the memory.
        self.shrink_to_fit();
        Ok(())
    }
}
