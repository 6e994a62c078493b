//! Replays: a file with every frame of a game.
//!
//! Each frame is a [`Delta`] from the one before, and now and then a *keyframe*, a delta from the empty world, gives a
//! place to start from. `frames` lays them out so that a crash loses only the last. `recorder` writes them, and `cast`
//! plays them with no types, which a tool lacks, and with no checksums, which may change between versions.

mod cast;
mod frames;
mod recorder;

use std::fmt;
use std::fs::File;
use std::io::Cursor;
use std::path::{Path, PathBuf};

pub use recorder::Recorder;

use super::bytes::stream::{in_file, io_error};
use super::{Delta, LoadOptions, SaveFile};
use crate::codec::fault::AtPlace;
use crate::{Error, World};
use cast::Cast;
use frames::Frames;

/// A recording, which can show any of its frames with or without the game's types. A [`Recorder`] writes one.
///
/// Frames count from 0. Opening reads 16 bytes for each. Finding one reads on from the last that was asked for, or else
/// from a keyframe, which costs about as much as five saves at most.
///
/// ```
/// use sinew::{Recorder, Replay, prelude::*};
///
/// #[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(9));
/// let mut recorder = Recorder::new(Vec::new())?; // Or `Recorder::create("match.replay")`.
/// for health in [8, 7, 6] {
///     world.insert(hero, Health(health))?;
///     recorder.record(&world.snapshot()?)?;
/// }
///
/// let mut replay = Replay::from_bytes(recorder.into_inner())?;
/// assert_eq!(replay.frame(1)?.get(hero, "Health").unwrap().to::<i32>()?, 7);
/// replay.load(0, &mut world)?;
/// assert_eq!(world.get(hero), Some(&Health(8)));
/// # Ok::<(), Error>(())
/// ```
pub struct Replay {
    frames: Frames,
    /// The state after the frame that was last played without types.
    cast: Option<(usize, Cast)>,
    options: LoadOptions,
    path: Option<PathBuf>,
}

impl Replay {
    /// Opens a file up to its last whole frame, so it may be one that a crash cut short, or that is still being written.
    pub fn open(path: impl AsRef<Path>) -> Result<Replay, Error> {
        Replay::open_with(path, &LoadOptions::new())
    }

    /// [`open`](Self::open), with the options for [`load`](Self::load). The limit on size is for what one frame needs
    /// once it is unpacked, and not for the file.
    pub fn open_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Replay, Error> {
        let path = path.as_ref();
        let frames = File::open(path)
            .map_err(io_error)
            .and_then(|file| Frames::scan(Box::new(file), options.max_bytes));
        let frames = frames.map_err(|error| in_file(path, error))?;
        Ok(Replay { frames, cast: None, options: options.clone(), path: Some(path.into()) })
    }

    /// [`open`](Self::open), for a replay that is in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Replay, Error> {
        let options = LoadOptions::new();
        let frames = Frames::scan(Box::new(Cursor::new(bytes.into())), options.max_bytes)?;
        Ok(Replay { frames, cast: None, options, path: None })
    }

    /// Whether a file is a replay, by its first 8 bytes.
    pub fn is_replay(start_of_file: &[u8]) -> bool {
        start_of_file.starts_with(super::bytes::REPLAY_MAGIC)
    }

    /// How many frames it has.
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// Whether it has no frame.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many bytes follow the last whole frame. There are some only after a crash or damage.
    pub fn unread_bytes(&self) -> u64 {
        self.frames.size - self.frames.end
    }

    /// What a save of the frame would hold. It needs no types, and costs the size of the world.
    ///
    /// A frame that is damaged gives an error, as do those after it up to the next keyframe.
    pub fn frame(&mut self, frame: usize) -> Result<SaveFile, Error> {
        self.play_to(frame).map_err(|error| self.in_file(error))
    }

    /// Replaces the world's state with a frame, as [`World::load`] would with a save of it: the types must be
    /// registered, migrations run, and on any error the world is untouched.
    ///
    /// If the world is at the frame before, and has the types and the version of Sinew that recorded it, this costs only
    /// what changed.
    pub fn load(&mut self, frame: usize, world: &mut World) -> Result<(), Error> {
        let delta = self.delta(frame).map_err(|error| self.in_file(error))?;
        let applied = match self.frames.keyframe_of(frame) == frame {
            true => world.apply_keyframe(&delta),
            false => world.apply_delta(&delta),
        };
        if applied.is_ok() {
            return Ok(());
        }
        let file = self.frame(frame)?;
        world.load_save_file(&file, &self.options).map(drop).map_err(|error| self.in_file(error))
    }

    fn in_file(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => in_file(path, error),
            None => error,
        }
    }

    fn check_frame(&self, frame: usize) -> Result<(), Error> {
        if frame < self.len() { Ok(()) } else { Err(Error::NoSuchFrame { frame, len: self.len() }) }
    }

    fn delta(&mut self, frame: usize) -> Result<Delta, Error> {
        self.check_frame(frame)?;
        Ok(Delta::read(self.frames.unpack(frame)?).at(format_args!("frame {frame}"))?)
    }

    fn play_to(&mut self, frame: usize) -> Result<SaveFile, Error> {
        self.check_frame(frame)?;
        let keyframe = self.frames.keyframe_of(frame);
        let usable = self.cast.take().filter(|(at, _)| (keyframe..=frame).contains(at));
        let (next, mut cast) =
            usable.map_or_else(|| (keyframe, Cast::default()), |(at, cast)| (at + 1, cast));
        for at in next..=frame {
            cast.play(&self.delta(at)?.0).at(format_args!("frame {at}"))?;
        }
        let (_, cast) = self.cast.insert((frame, cast));
        Ok(cast.to_file(self.options.max_bytes).at(format_args!("frame {frame}"))?)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("path", &self.path)
            .field("frames", &self.len())
            .finish_non_exhaustive()
    }
}
