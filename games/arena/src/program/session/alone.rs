//! Playing against bots, in a level that reloads.

use super::{Session, Status, Tick};
use anyhow::Result;
use sinew::SceneFile;
use sinew_arena::{Controls, Game, level};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const FRAMES_BETWEEN_LOOKS: u32 = 15;

pub struct Alone {
    file: Option<PathBuf>,
    modified: Option<SystemTime>,
    /// As it was last applied.
    level: SceneFile,
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

impl Alone {
    pub fn new(file: Option<PathBuf>, level: SceneFile) -> Alone {
        Alone { modified: file.as_deref().and_then(modified), file, level }
    }

    /// Says what came of it, if the file has changed. A mistake leaves the game as it is.
    fn reload(&mut self, game: &mut Game) -> Option<String> {
        let file = self.file.as_ref()?;
        let now = modified(file)?;
        if self.modified.replace(now) == Some(now) {
            return None;
        }
        let outcome = SceneFile::open(file).and_then(|new| {
            level::reload(&mut game.world, &self.level, &new)?;
            self.level = new;
            Ok(())
        });
        Some(outcome.map_or_else(|error| error.to_string(), |()| "the level has been reloaded".to_owned()))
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
