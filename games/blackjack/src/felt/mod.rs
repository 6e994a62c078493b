//! The picture of the table: a second world, of sprites, which is never saved.
//!
//! The game settles each move at once. The felt hears its events, and acts them out over the next moments: so a
//! key never waits for an animation, and a save never holds half of one.

mod captions;
mod components;
mod croupier;
mod layout;
mod motion;
mod script;
#[cfg(test)]
mod tests;

pub use components::TICK;
pub use layout::MIN_SIZE;

use sinew::prelude::*;
use sinew_term::prelude::*;

use self::components::*;
use self::layout::Layout;
use self::script::{Ending, News, RoundScript};
use crate::game::Game;
use crate::rules::Chips;

const DEAL: &str = "blackjack.Deal";
const ARRANGE: &str = "blackjack.Arrange";
const CAPTIONS: &str = "blackjack.Captions";

pub struct Felt {
    pub stage: Stage,
    listener: Schedule,
}

impl Felt {
    /// The game's table as it stands, with its round already dealt.
    pub fn new(game: &mut Game, window: Size) -> Result<Self> {
        let mut stage = Stage::with_effects();
        stage.history = History::new(0);
        let schedule = &mut stage.schedule;
        schedule.phase(DEAL);
        schedule.phase(ARRANGE).after(DEAL);
        schedule.phase(EFFECTS).after(ARRANGE);
        schedule.phase(CAPTIONS).after(EFFECTS);
        schedule.add(croupier::croupier).in_phase(DEAL);
        schedule.add(motion::measure).in_phase(ARRANGE);
        schedule.add(motion::arrange).in_phase(ARRANGE).after("measure");
        schedule.add(motion::slide).in_phase(ARRANGE).after("arrange");
        schedule.add(motion::paint).in_phase(ARRANGE).after("slide");
        schedule.add(captions::furnish).in_phase(CAPTIONS);
        schedule.add(captions::label_hands).in_phase(CAPTIONS);
        schedule.add(captions::call).in_phase(CAPTIONS);

        let world = &mut stage.world;
        world.insert_resource(Layout::default());
        world.insert_resource(RoundScript::new(game.career(), script::recap(game.career())));
        let blank = || (Sprite::new(""), cell(0, 0));
        for (piece, name) in
            [(Furniture::Shoe, "Shoe"), (Furniture::Tray, "Tray"), (Furniture::Placard, "Placard")]
        {
            let piece = world.spawn((piece, blank(), CLOTH_LAYER));
            world.set_name(piece, name)?;
        }
        let croupier = world.spawn((Croupier, Call, blank(), LABEL_LAYER));
        world.set_name(croupier, "Croupier")?;

        let mut felt = Self { stage, listener: script::listener() };
        felt.ignore_news(game)?;
        felt.resize(window)?;
        felt.catch_up()?;
        Ok(felt)
    }

    /// Adds the game's last move to what is being acted out.
    pub fn follow(&mut self, game: &mut Game) -> Result {
        let news = self.listen(game)?;
        let world = &mut self.stage.world;
        if news.table_was_cleared {
            croupier::sweep(world)?;
            world.insert_resource(RoundScript::new(game.career(), Vec::new()));
        }
        let script = world.resource_mut::<RoundScript>()?;
        script.events.extend(news.events);
        script.ending = Ending::of(game.career());
        Ok(())
    }

    /// For moves that are already on the felt, or have been taken back.
    pub fn ignore_news(&mut self, game: &mut Game) -> Result {
        self.listen(game).map(drop)
    }

    fn listen(&mut self, game: &mut Game) -> Result<News> {
        let mut news = News::default();
        self.listener.run_with(&mut game.stage.world, &mut news)?.into_result()?;
        Ok(news)
    }

    /// Lays the table out afresh without moving the game on, since it may be paused.
    pub fn resize(&mut self, window: Size) -> Result {
        self.stage.world.insert_resource(Window(window.width, window.height));
        self.run_phase(ARRANGE)?;
        motion::finish_slides(&mut self.stage.world)?;
        self.run_phase(CAPTIONS)
    }

    fn run_phase(&mut self, phase: &str) -> Result {
        let report = self.stage.schedule.run_phase(&mut self.stage.world, phase)?;
        Ok(report.into_result()?)
    }

    /// Skips to the end of all that is being acted out.
    pub fn catch_up(&mut self) -> Result {
        // More than any round takes.
        const MOST_TICKS: u32 = 2_000;
        for _ in 0..MOST_TICKS {
            if !self.is_moving() {
                break;
            }
            self.stage.world.insert_resource(Time::new(TICK));
            self.stage.run()?;
        }
        Ok(())
    }

    /// Whether there is any of the round that the player cannot read yet.
    pub fn is_dealing(&self) -> bool {
        let world = &self.stage.world;
        let has_script = world.resource::<RoundScript>().is_ok_and(|script| !script.pending().is_empty());
        has_script || croupier::cards_are_turning(world)
    }

    pub fn is_moving(&self) -> bool {
        self.is_dealing() || self.stage.is_animating()
    }

    /// The bankroll as far as the round has been shown.
    pub fn bankroll(&self) -> Chips {
        let script = self.stage.world.resource::<RoundScript>();
        script.map_or(Chips::ZERO, |script| script.ending.bankroll_before_round + script.net)
    }
}
