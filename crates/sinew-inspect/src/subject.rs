//! What is being inspected: a row of frames, which are a game's history, some save files or a replay.

use std::sync::Arc;

use sinew::reflect::View;
use sinew::save::SaveFile;
use sinew::{Entity, Snapshot};
use sinew_term::Stage;

use crate::changes::Changes;
use crate::reel::Reel;
use crate::text;
use crate::tree::roots;

/// An open save, with what is too slow to work out between two keys.
pub struct Save {
    name: String,
    file: Arc<SaveFile>,
    roots: Arc<[Entity]>,
    since_previous: Option<Arc<Changes>>,
}

impl Save {
    pub fn new(name: &str, file: SaveFile, previous: Option<&Save>) -> Save {
        let since_previous = previous.map(|previous| Arc::new(Changes::of_files(&previous.file, &file)));
        Save {
            name: text::shown(name),
            roots: roots(View::from(&file)),
            file: Arc::new(file),
            since_previous,
        }
    }
}

/// Frames are numbered from 0, oldest first. There is always at least one.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The stage's checkpoints and then its world. `now` is a snapshot of that world, if it can have one.
    Game {
        stage: &'a Stage,
        now: Option<&'a Snapshot>,
    },
    Saves(&'a [Save]),
    Replay(&'a Reel),
}

impl<'a> Subject<'a> {
    pub fn stage(self) -> Option<&'a Stage> {
        match self {
            Subject::Game { stage, .. } => Some(stage),
            Subject::Saves(_) | Subject::Replay(_) => None,
        }
    }

    pub fn last(self) -> usize {
        match self {
            Subject::Game { stage, .. } => stage.history.len(),
            Subject::Saves(saves) => saves.len() - 1,
            Subject::Replay(reel) => reel.len() - 1,
        }
    }

    pub fn view(self, frame: usize) -> View<'a> {
        match self {
            Subject::Game { stage, .. } => match checkpoint(stage, frame) {
                Some(snapshot) => View::from(snapshot).with_types_of(&stage.world),
                None => View::from(&stage.world),
            },
            Subject::Saves(saves) => View::from(&*saves[frame].file),
            Subject::Replay(reel) => View::from(&*reel.still(frame).file),
        }
    }

    /// The frame as a file that another thread can read.
    pub fn file(self, frame: usize) -> Option<Arc<SaveFile>> {
        match self {
            Subject::Game { .. } => None,
            Subject::Saves(saves) => Some(saves[frame].file.clone()),
            Subject::Replay(reel) => Some(reel.still(frame).file.clone()),
        }
    }

    pub fn label(self, frame: usize) -> String {
        match self {
            Subject::Game { .. } if frame == self.last() => "now".to_owned(),
            Subject::Game { stage, .. } => format!("frame {}", stage.history.numbers().start + frame as u64),
            Subject::Saves(saves) => saves[frame].name.clone(),
            Subject::Replay(_) => format!("frame {frame}"),
        }
    }

    /// Why the frame cannot be edited, if it cannot.
    pub fn why_read_only(self, frame: usize) -> Option<&'static str> {
        match self {
            Subject::Game { .. } if frame == self.last() => None,
            Subject::Game { .. } => {
                Some("The past is read-only: > returns to now, r rewinds the game to here.")
            }
            Subject::Saves(_) => Some("A save is read-only here. To edit one, convert it to JSON."),
            Subject::Replay(_) => {
                Some("A replay is read-only. To edit a frame, convert it to JSON with --frame.")
            }
        }
    }

    pub fn roots(self, frame: usize) -> Arc<[Entity]> {
        match self {
            Subject::Game { .. } | Subject::Replay(_) => roots(self.view(frame)),
            Subject::Saves(saves) => saves[frame].roots.clone(),
        }
    }

    /// Why the frame cannot be read, if it cannot.
    pub fn trouble(self, frame: usize) -> Option<String> {
        if let Subject::Replay(reel) = self { reel.still(frame).trouble.clone() } else { None }
    }

    /// `None` if one of the two is a world that cannot be snapshotted, or a frame that cannot be read.
    pub fn changes(self, from: usize, to: usize) -> Option<Arc<Changes>> {
        match self {
            Subject::Game { stage, now } => {
                let snapshot = |frame| checkpoint(stage, frame).or(now);
                Some(Arc::new(Changes::of_snapshots(snapshot(from)?, snapshot(to)?)))
            }
            Subject::Saves(saves) if from + 1 == to => saves[to].since_previous.clone(),
            Subject::Saves(saves) => Some(Arc::new(Changes::of_files(&saves[from].file, &saves[to].file))),
            Subject::Replay(reel) => {
                let [from, to] = [from, to].map(|frame| reel.still(frame));
                (from.trouble.is_none() && to.trouble.is_none())
                    .then(|| Arc::new(Changes::of_files(&from.file, &to.file)))
            }
        }
    }
}

fn checkpoint(stage: &Stage, frame: usize) -> Option<&Snapshot> {
    stage.history.get(stage.history.numbers().start + frame as u64)
}
