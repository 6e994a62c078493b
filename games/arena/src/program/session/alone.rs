//! Playing against bots, in a level that reloads.

use super::{Session, Status, Tick};
use anyhow::Result;
use sinew::SceneFile;
use sinew_arena::{Controls, Game, level};
use std::path::PathBuf;
use std::time::SystemTime;

const FRAMES_BETWEEN_LOOKS: u32 = 15;

pub struct Alone {
    file: Option<PathBuf>,
    /// Of the file, when it was last read.
    stamp: Option<(SystemTime, u64)>,
    /// As it was last applied.
    level: SceneFile,
}

impl Alone {
    pub fn new(file: Option<PathBuf>, level: SceneFile) -> Alone {
        Alone { file, stamp: None, level }
    }

    /// Says what came of it, if the file has changed. A mistake leaves the game as it is.
    fn reload(&mut self, game: &mut Game) -> Option<String> {
        let file = self.file.as_ref()?;
        // An editor may empty the file and fill it within one tick of the clock, so the length counts too.
        let stamp = file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok()?;
        if self.stamp.replace(stamp) == Some(stamp) {
            return None;
        }
        let outcome = SceneFile::open(file).and_then(|new| {
            let has_changed = new.to_string() != self.level.to_string();
            if has_changed {
                level::reload(&mut game.world, &self.level, &new)?;
                self.level = new;
            }
            Ok(has_changed.then(|| "the level has been reloaded".to_owned()))
        });
        outcome.unwrap_or_else(|error| Some(error.to_string()))
    }
}

impl Session for Alone {
    fn tick(&mut self, game: &mut Game, controls: Controls) -> Result<Tick> {
        let is_time = game.contest().frame.is_multiple_of(FRAMES_BETWEEN_LOOKS);
        let message = if is_time { self.reload(game) } else { None };
        game.run_frame([Some(controls)])?;
        Tick::certain(game, message.into_iter().collect())
    }

    fn player(&self, _: &Game) -> Option<u8> {
        Some(0)
    }

    fn status(&self) -> Status {
        Status::Running(String::new())
    }
}
