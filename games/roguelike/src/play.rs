//! The scene that takes the keys of the game.

use anyhow::{Context as _, Result};
use sinew::reflect::Step;
use sinew_inspect::Inspector;
use sinew_term::prelude::{App, Context, Frame, Key, KeyMap, Pace, SaveSlot, Scene, Stage};

use crate::board::Intent;
use crate::game::Game;
use crate::grid::Direction;
use crate::state::State;
use crate::view::{self, Overlay, Page};
use crate::walk::Errand;

#[derive(Clone, Copy)]
enum Action {
    Turn(Intent),
    Walk(Errand),
    Look,
    Messages,
    NewGame,
    Rewind,
    Quit,
    Help,
    Inspect,
}

/// The scene that plays a [`Game`].
pub struct Play {
    pub(crate) game: Game,
    keys: KeyMap<Action>,
    /// The intent that `input` accepted, for `update` to play.
    intent: Intent,
    /// Where the game is still to be saved.
    slot: Option<SaveSlot>,
    /// Shown until the next key. It is not in the world, so that it changes no checksum.
    notice: Option<String>,
    /// Which of the monsters in sight is being looked at.
    looking: Option<usize>,
    /// Why the last autosave failed. It is shown until one succeeds.
    autosave_trouble: Option<String>,
}

impl Play {
    /// Plays `game`, and saves it in `slot` after each turn and on any way of leaving.
    pub fn new(mut game: Game, slot: Option<SaveSlot>) -> Self {
        // For the inspector's list of systems.
        game.stage.schedule.set_timing(true);
        let step = |direction| Action::Turn(Intent::Move(direction));
        let keys = KeyMap::new()
            .bind("w<up>", step(Direction::North))
            .bind("a<left>", step(Direction::West))
            .bind("s<down>", step(Direction::South))
            .bind("d<right>", step(Direction::East))
            .bind(" ", Action::Turn(Intent::Wait))
            .bind("q", Action::Turn(Intent::Shoot))
            .bind("e", Action::Walk(Errand::Explore))
            .bind("t", Action::Walk(Errand::Stairs))
            .bind("x", Action::Look)
            .bind("m", Action::Messages)
            .bind("n", Action::NewGame)
            .bind("u", Action::Rewind)
            .bind("p", Action::Quit)
            .bind("?", Action::Help)
            .bind("`", Action::Inspect);
        Self { game, keys, intent: Intent::Wait, slot, notice: None, looking: None, autosave_trouble: None }
    }

    /// Shows `notice`, if there is one, until the first key.
    pub fn with_notice(self, notice: Option<String>) -> Self {
        Self { notice, ..self }
    }

    /// The app that shows this scene, on a terminal or without one.
    pub fn into_app(self) -> App {
        App::new(self).min_size(view::MIN_SIZE.width, view::MIN_SIZE.height)
    }

    /// The whole game is in the world, so saving the world saves the game.
    fn write(&self) -> Result<()> {
        self.slot
            .as_ref()
            .map_or(Ok(()), |slot| slot.save(self.game.world()).context("the game was not saved"))
    }

    fn save_for_leaving(&mut self, cx: &mut Context) -> Result<()> {
        self.write()?;
        if let Some(slot) = self.slot.take() {
            let next = if self.game.is_over() { "This game is over" } else { "Run it again to resume" };
            cx.farewell(format!("Saved to {}. {next}; --new starts over.", slot.path().display()));
        }
        Ok(())
    }
}

impl Scene for Play {
    fn stage(&mut self) -> Option<&mut Stage> {
        Some(&mut self.game.stage)
    }

    fn pace(&self) -> Pace {
        Pace::TurnBased
    }

    fn start(&mut self, cx: &mut Context) -> Result<()> {
        if cx.is_headless() {
            self.notice = None;
        } else if self.game.resumed && self.notice.is_none() {
            self.notice =
                Some("Welcome back: this is your saved game. To start over, run with --new.".into());
        }
        Ok(())
    }

    fn input(&mut self, key: Key, cx: &mut Context) -> Result<()> {
        if let Some(current) = self.looking.filter(|_| key != Key::Ctrl('l')) {
            let is_next = key == Key::Tab || matches!(self.keys.get(key), Some(Action::Look));
            self.looking = is_next.then(|| (current + 1) % self.game.monsters_in_sight().len().max(1));
            return Ok(());
        }
        let Some(action) = self.keys.get(key) else { return Ok(()) };
        self.notice = None;
        match action {
            Action::Rewind => {
                if !self.game.rewind()? && !cx.is_headless() {
                    self.notice = Some("This sitting began here, so there is no turn to rewind.".into());
                }
            }
            Action::Quit => match self.save_for_leaving(cx) {
                Ok(()) => cx.quit(),
                // Stay, so that the player can make room on the disk and lose nothing.
                Err(error) if !cx.is_headless() => {
                    self.notice = Some(format!("P tries again, and Ctrl-C gives up; {error:#}"));
                }
                // `end` tries once more, and its error ends the program.
                Err(_) => cx.quit(),
            },
            Action::Messages => cx.push(Page::messages(self.game.world())?),
            Action::NewGame if self.game.is_over() => {
                self.notice = self.game.start_over().err().map(|error| format!("No new game: {error:#}"));
            }
            Action::NewGame => {}
            _ if self.game.is_over() => {}
            Action::Walk(errand) => {
                self.notice = self.game.walk(errand)?;
                self.game.draw()?;
            }
            Action::Look if self.game.monsters_in_sight().is_empty() => {
                self.notice = Some("There is no monster in sight to look at.".into());
            }
            Action::Look => self.looking = Some(0),
            Action::Turn(intent) => {
                self.intent = intent;
                cx.take_turn();
            }
            Action::Help => cx.push(Page::help(self.game.world())?),
            Action::Inspect => cx.push(Inspector::new()),
        }
        Ok(())
    }

    fn update(&mut self, _: &mut Context) -> Result<()> {
        self.game.play(self.intent)?;
        self.game.draw()
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Context) {
        let notice = self.notice.as_deref().or(self.autosave_trouble.as_deref());
        let overlay = self.looking.map(Overlay::Look).or(notice.map(Overlay::Notice));
        for (area, key) in view::draw(frame, self.game.world(), overlay) {
            cx.button(area, key);
        }
    }

    /// The systems need the board, which only this scene can lend them.
    fn step(&mut self, _: &mut Context) -> Result<Step> {
        self.game.step()
    }

    /// The inspector may have edited the world. An error here makes it take the edit back.
    fn resume(&mut self, _: &mut Context) -> Result<()> {
        self.game.check_supplies()?;
        self.game.refresh()
    }

    fn autosave(&mut self, _: &mut Context) -> Result<()> {
        self.autosave_trouble = self.write().err().map(|error| format!("Autosave failed: {error:#}"));
        Ok(())
    }

    fn end(&mut self, cx: &mut Context) -> Result<()> {
        self.save_for_leaving(cx)
    }

    fn report(&mut self, _: &mut Context) -> Result<Option<serde_json::Value>> {
        Ok(Some(serde_json::to_value(State::of(self.game.world())?)?))
    }
}
