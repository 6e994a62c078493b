//! Writes a replay while the game runs.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use super::frames::{self, FILE_HEADER, Frames};
use crate::codec::fault::fault;
use crate::save::bytes::stream::{in_file, io_error};
use crate::{Error, Snapshot};

/// A keyframe is due once the deltas since the last are this many times its size. So keyframes are about a fifth of a
/// file, and seeking costs about five of them, however much or little changes.
const DELTAS_PER_KEYFRAME: usize = 4;
/// The least and the most bytes of deltas between two keyframes.
const SPACING: (usize, usize) = (64 << 10, 256 << 20);

/// Writes snapshots as the frames of a [`Replay`](super::Replay).
///
/// Each frame is written and flushed as it is recorded, and the file needs no ending. So if the program dies, the
/// replay has every frame that `record` returned from.
pub struct Recorder<W = File> {
    writer: W,
    len: usize,
    latest: Option<Latest>,
    /// Half a frame may have been written, and nothing after that could be read.
    has_failed: bool,
}

/// The last frame.
struct Latest {
    snapshot: Snapshot,
    delta: Vec<u8>,
    /// How many more bytes of deltas may come before a keyframe.
    room: usize,
}

impl Recorder {
    /// Starts a new file, in place of any that is there.
    pub fn create(path: impl AsRef<Path>) -> Result<Recorder, Error> {
        File::create(&path)
            .map_err(io_error)
            .and_then(Recorder::new)
            .map_err(|error| in_file(path.as_ref(), error))
    }

    /// Goes on after the last whole frame of a file, or starts one if there is none. What a crash left of a further
    /// frame is cut off.
    ///
    /// Fails, and leaves the file as it is, if it is no replay, or if frames may follow a place where it is damaged.
    pub fn append(path: impl AsRef<Path>) -> Result<Recorder, Error> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        file.map_err(io_error).and_then(Recorder::resume).map_err(|error| in_file(path.as_ref(), error))
    }

    fn resume(mut file: File) -> Result<Recorder, Error> {
        let mut start = Vec::new();
        (&file).take(FILE_HEADER as u64).read_to_end(&mut start).map_err(io_error)?;
        if start.len() < FILE_HEADER && frames::file_header().starts_with(&start) {
            file.rewind().map_err(io_error)?;
            return Recorder::new(file);
        }
        let mut frames = Frames::scan(Box::new(file.try_clone().map_err(io_error)?), 0)?;
        if !frames.has_torn_end().map_err(io_error)? {
            return Err(fault!(
                "the replay is damaged at byte {}, and appending would lose what follows",
                frames.end
            )
            .into());
        }
        file.set_len(frames.end).and_then(|()| file.seek(SeekFrom::End(0))).map_err(io_error)?;
        Ok(Recorder { writer: file, len: frames.len(), latest: None, has_failed: false })
    }

    /// Waits until the frames so far are on the disk, so that they also outlast a power cut.
    pub fn sync(&self) -> Result<(), Error> {
        self.writer.sync_data().map_err(io_error)
    }
}

impl<W: Write> Recorder<W> {
    /// Starts a replay on a stream, which needs no buffer of its own.
    pub fn new(mut writer: W) -> Result<Recorder<W>, Error> {
        writer.write_all(&frames::file_header()).and_then(|()| writer.flush()).map_err(io_error)?;
        Ok(Recorder { writer, len: 0, latest: None, has_failed: false })
    }

    /// Adds a frame, which may be any snapshot: also an earlier one, or another world's. It costs what changed since the
    /// last, and for a keyframe about as much as a save. Another thread can do it while the world runs on.
    ///
    /// Fails, and writes nothing, where [`Snapshot::delta`] does. Once a write has failed, so does every later call.
    pub fn record(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if self.has_failed {
            return Err(io_error(io::Error::other("the replay cannot go on, since an earlier write failed")));
        }
        let latest = self.latest.as_ref().filter(|latest| latest.room > 0);
        let empty = || Snapshot(Arc::default());
        let delta = latest.map_or_else(empty, |latest| latest.snapshot.clone()).delta(snapshot)?.to_bytes();
        let frame = frames::pack(self.len, &delta, latest.map(|latest| &latest.delta[..]))?;
        let room = match latest {
            Some(latest) => latest.room.saturating_sub(delta.len()),
            None => delta.len().saturating_mul(DELTAS_PER_KEYFRAME).clamp(SPACING.0, SPACING.1),
        };
        self.has_failed = true;
        self.writer.write_all(&frame).and_then(|()| self.writer.flush()).map_err(io_error)?;
        (self.has_failed, self.len) = (false, self.len + 1);
        self.latest = Some(Latest { snapshot: snapshot.clone(), delta, room });
        Ok(())
    }

    /// How many frames the replay has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no frame.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> W {
        self.writer
    }
}

impl<W> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("frames", &self.len).finish_non_exhaustive()
    }
}
