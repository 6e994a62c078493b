//! What the scenes share: the game, and the file that it is kept in.

use std::path::Path;

use anyhow::{Context, Result};
use sinew_term::{SaveSlot, warn_ignored_flags};

use crate::career::{Career, Move};
use crate::cli::Cli;
use crate::game::{Game, Played};
use crate::rules::{Shoe, parse_cards};

pub struct Session {
    pub game: Game,
    slot: Option<SaveSlot>,
    /// The career has never been saved.
    is_new: bool,
}

impl Session {
    /// A practice table if the command line asks for one, else the saved career, else a new one.
    pub fn open(cli: &Cli) -> Result<Self> {
        let seed = cli.play.seed();
        if cli.shoe.is_some() || cli.rules.any_given() {
            let rules = cli.rules.rules();
            let top = parse_cards(cli.shoe.as_deref().unwrap_or_default()).context("--shoe")?;
            let shoe = Shoe::stacked(rules.decks, seed, &top).context("--shoe")?;
            let flags = [("--save", cli.play.save.is_some()), ("--new", cli.play.new)];
            warn_ignored_flags(&flags, "a practice table is never saved");
            return Ok(Self::unsaved(Game::practice(seed, rules, shoe)?));
        }
        let slot = cli.play.save_slot("sinew-blackjack", "career.json")?;
        let saved = slot.as_ref().and_then(SaveSlot::resume_from);
        let game = match saved {
            Some(path) => Game::load(path)
                .context("cannot resume (the file is left as it is, and --new starts over)")?,
            None => Game::new(seed)?,
        };
        let other_seed = cli.play.seed.is_some_and(|seed| seed != game.career().seed);
        warn_ignored_flags(&[("--seed", other_seed)], "a saved career keeps its own, and --new starts over");
        Ok(Self { game, is_new: saved.is_none(), slot })
    }

    pub fn unsaved(game: Game) -> Self {
        Self { game, slot: None, is_new: true }
    }

    pub fn career(&self) -> &Career {
        self.game.career()
    }

    /// A move is on disk before the player sees what came of it.
    pub fn play(&mut self, chosen: Move) -> Result<Played> {
        let played = self.game.play(chosen)?;
        if played == Played::Made {
            self.save()?;
        }
        Ok(played)
    }

    /// Saves what the inspector has done, and says whether it has done anything.
    pub fn accept_changes(&mut self) -> Result<bool> {
        let has_changed = self.game.accept_changes()?;
        if has_changed {
            self.save()?;
        }
        Ok(has_changed)
    }

    pub fn start_over(&mut self) -> Result<()> {
        if let Some(slot) = &self.slot {
            slot.keep_backup()?;
        }
        self.game = self.game.successor()?;
        self.save()
    }

    pub fn save_if_new(&mut self) -> Result<()> {
        if self.is_new { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> Result<()> {
        self.is_new = false;
        let Some(slot) = &self.slot else { return Ok(()) };
        slot.save(&self.game.stage.world).context("cannot save the career; the last save is still there")
    }

    pub fn path(&self) -> Option<&Path> {
        self.slot.as_ref().map(SaveSlot::path)
    }
}
