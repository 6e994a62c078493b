//! Opens the files of the command line, each of which may be a save or a replay.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use sinew::Replay;
use sinew::save::{LoadOptions, SaveFile};
use sinew_term::Result;

use crate::text;

pub struct Opener {
    options: LoadOptions,
    /// The frame that a replay stands for, if not its last.
    frame: Option<usize>,
}

/// A pipe is taken for a save, since a look at its start would use that up.
fn is_replay(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && Replay::is_replay(&start)
}

impl Opener {
    pub fn new(max_bytes: Option<u64>, frame: Option<usize>, files: &[&PathBuf]) -> Result<Opener> {
        // A missing file gets its own message later.
        let may_be_replay = |path: &&PathBuf| is_replay(path) || !path.exists();
        ensure!(
            frame.is_none() || files.iter().any(may_be_replay),
            "--frame is for a replay, and a save has one frame"
        );
        let options = max_bytes.map_or_else(LoadOptions::new, |limit| LoadOptions::new().max_bytes(limit));
        Ok(Opener { options, frame })
    }

    /// If the file is a replay: that, and the frame that it stands for.
    pub fn replay(&self, path: &Path) -> Result<Option<(Replay, usize)>> {
        if !is_replay(path) {
            return Ok(None);
        }
        let (replay, name) = (Replay::open_with(path, &self.options)?, text::shown(&path.to_string_lossy()));
        let last =
            replay.len().checked_sub(1).with_context(|| format!("{name}: the replay has no whole frame"))?;
        let frame = self.frame.unwrap_or(last);
        ensure!(frame <= last, "{name}: there is no frame {frame}; the replay has frames 0 to {last}");
        Ok(Some((replay, frame)))
    }

    /// [`replay`](Self::replay), if it is the only file, and so the whole timeline.
    pub fn lone_replay(&self, files: &[PathBuf]) -> Result<Option<(Replay, usize)>> {
        if let [only] = files { self.replay(only) } else { Ok(None) }
    }

    /// A save, or one frame of a replay.
    pub fn save(&self, path: &Path, progress: impl FnMut(f32)) -> Result<SaveFile> {
        Ok(match self.replay(path)? {
            Some((mut replay, frame)) => replay.frame(frame)?,
            None => SaveFile::open_with(path, &self.options, progress)?,
        })
    }
}

/// What to say of a replay that a crash or damage has cut short.
pub fn unread_remark(replay: &Replay) -> Option<String> {
    let unread = replay.unread_bytes();
    (unread > 0).then(|| {
        format!("The replay is cut short or damaged: its last {} cannot be read.", text::bytes(unread))
    })
}
