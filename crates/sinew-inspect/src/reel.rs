//! A replay as a row of frames.
//!
//! It may have a million, so each is worked out when it is first looked at, and only the latest few are kept.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use sinew::Replay;
use sinew::save::SaveFile;

/// The frame shown, the one before, a marked one, and a few steps back.
const KEPT: usize = 8;

pub struct Reel {
    replay: RefCell<Replay>,
    frames: Vec<OnceCell<Box<Still>>>,
    /// Those of `frames` that are set, the latest last.
    loaded: RefCell<VecDeque<usize>>,
}

/// One frame. If it cannot be read, it shows as an empty world.
pub struct Still {
    pub file: Arc<SaveFile>,
    pub trouble: Option<String>,
}

impl Reel {
    pub fn new(replay: Replay) -> Reel {
        let frames = std::iter::repeat_with(OnceCell::new).take(replay.len()).collect();
        Reel { replay: replay.into(), frames, loaded: RefCell::default() }
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn still(&self, frame: usize) -> &Still {
        let mut loaded = self.loaded.borrow_mut();
        loaded.retain(|&other| other != frame);
        loaded.push_back(frame);
        self.frames[frame].get_or_init(|| {
            let (file, trouble) = match self.replay.borrow_mut().frame(frame) {
                Ok(file) => (file, None),
                Err(error) => (
                    SaveFile::from_bytes(br#"{"sinew": 1}"#).expect("an empty save"),
                    Some(error.to_string()),
                ),
            };
            Box::new(Still { file: Arc::new(file), trouble })
        })
    }

    /// Lets go of all but the frames that were last looked at.
    pub fn trim(&mut self) {
        let loaded = self.loaded.get_mut();
        loaded.drain(..loaded.len().saturating_sub(KEPT)).for_each(|frame| drop(self.frames[frame].take()));
    }
}
