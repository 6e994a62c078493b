//! Looking at a recording. It holds states, so the rules are never run.

use anyhow::{Result, ensure};
use sinew::Replay;
use sinew_arena::model::Effect;
use sinew_arena::round::Contest;
use sinew_arena::{Game, Setup};
use std::path::Path;

pub struct Recording {
    pub game: Game,
    replay: Replay,
    shown: usize,
}

impl Recording {
    pub fn open(file: &Path) -> Result<Recording> {
        let replay = Replay::open(file)?;
        ensure!(!replay.is_empty(), "{file:?} has no frames");
        let mut recording = Recording { game: Game::new(&Setup::new(1))?, replay, shown: 0 };
        recording.show(0)?;
        Ok(recording)
    }

    pub fn shown(&self) -> usize {
        self.shown
    }

    pub fn last(&self) -> usize {
        self.replay.len() - 1
    }

    pub fn show(&mut self, frame: usize) -> Result<()> {
        self.replay.load(frame, &mut self.game.world)?;
        ensure!(self.game.world.has_resource::<Contest>(), "that is not a recording of the arena");
        self.shown = frame;
        Ok(())
    }

    /// Shows this frame of the game. A mirror's recording starts late, and may pass over some.
    pub fn find(&mut self, frame: u32) -> Result<()> {
        let (mut low, mut high) = (0, self.last());
        while low < high {
            self.show(low.midpoint(high))?;
            if self.game.contest().frame < frame { low = self.shown + 1 } else { high = self.shown }
        }
        self.show(low)?;
        let nearest = self.game.contest().frame;
        ensure!(nearest == frame, "the recording has no frame {frame}, but it has frame {nearest}");
        Ok(())
    }

    /// Those of the frame that is shown. A state still holds its frame's events, and a new reader sees them.
    pub fn effects(&mut self) -> Vec<Effect> {
        self.game.world.reader("recording").events().copied().collect()
    }
}
