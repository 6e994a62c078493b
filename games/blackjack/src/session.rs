//! What the scenes share: the career, and the file that it is kept in.

use std::path::Path;

use anyhow::{Context, Result, bail};
use sinew::prelude::*;
use sinew_term::{SaveSlot, name_ignored};

use crate::career::Career;
use crate::cli::Cli;
use crate::rules::{Shoe, parse_cards};

pub struct Session {
    career: Career,
    slot: Option<SaveSlot>,
    /// The career has never been saved, so any file in the slot is another one.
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
            name_ignored(&flags, "a practice table is never saved");
            return Ok(Self::unsaved(Career::practice(seed, rules, shoe)));
        }
        let slot = cli.play.save_slot("sinew-blackjack", "career.json")?;
        let career = match slot.as_ref().and_then(SaveSlot::resume_from) {
            Some(path) => {
                load(path).context("cannot resume (the file is left as it is, and --new starts over)")?
            }
            None => Career::new(seed),
        };
        let other_seed = cli.play.seed.is_some_and(|seed| seed != career.seed());
        name_ignored(&[("--seed", other_seed)], "a saved career keeps its own, and --new starts over");
        Ok(Self { career, is_new: slot.as_ref().and_then(SaveSlot::resume_from).is_none(), slot })
    }

    pub fn unsaved(career: Career) -> Self {
        Self { career, slot: None, is_new: true }
    }

    pub fn career(&self) -> &Career {
        &self.career
    }

    /// Makes a move and says whether it was legal. It is on disk before the player sees what came of it.
    pub fn play(&mut self, make_move: impl FnOnce(&mut Career) -> bool) -> Result<bool> {
        let moved = make_move(&mut self.career);
        if moved {
            self.save()?;
        }
        Ok(moved)
    }

    pub fn start_over(&mut self) -> Result<()> {
        (self.career, self.is_new) = (self.career.successor(), true);
        self.save()
    }

    pub fn save_if_new(&mut self) -> Result<()> {
        if self.is_new { self.save() } else { Ok(()) }
    }

    /// The file is a world that holds only the career, so that it outlives any change to the table's looks.
    fn save(&mut self) -> Result<()> {
        let Some(slot) = &self.slot else { return Ok(()) };
        if self.is_new {
            slot.keep_backup()?;
            self.is_new = false;
        }
        let mut world = World::new();
        world.insert_resource(self.career.clone());
        world.save(slot.path()).context("cannot save the career; the last save is still there")
    }

    pub fn path(&self) -> Option<&Path> {
        self.slot.as_ref().map(SaveSlot::path)
    }
}

fn load(path: &Path) -> Result<Career> {
    let mut world = World::new();
    world.register_resource::<Career>();
    match world.load(path) {
        Err(Error::Unregistered { .. }) => bail!("{} is another program's save", path.display()),
        loaded => loaded?,
    }
    world
        .resource::<Career>()
        .cloned()
        .with_context(|| format!("{} holds no blackjack career", path.display()))
}
