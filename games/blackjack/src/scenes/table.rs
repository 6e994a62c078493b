//! The table: turns keys and clicks into moves, and shows the felt between its two bars.

use serde_json::Value;
use sinew::reflect::Step;
use sinew_term::prelude::*;
use sinew_term::{Mouse, MouseAction};

use super::Cx;
use super::bars::{self, ACTION_KEYS, Remark};
use super::casinos::Casinos;
use super::help::Help;
use super::pause::Pause;
use crate::art;
use crate::career::{Casino, Move};
use crate::felt::Felt;
use crate::game::Played;
use crate::report::report;
use crate::rules::Action;
use crate::session::Session;

#[derive(Clone, Copy)]
enum Command {
    Act(Action),
    Raise,
    Lower,
    GoOn,
    Hint,
    Casinos,
    Pause,
    Help,
}

pub struct TableScene {
    /// Made at the start, when the window's size is known.
    pub felt: Option<Felt>,
    keys: KeyMap<Command>,
    remark: Option<Remark>,
    /// The casino that was still closed when the round began.
    goal: Option<Casino>,
}

impl Default for TableScene {
    fn default() -> Self {
        let mut keys = KeyMap::new()
            .bind("<right>", Command::Raise)
            .bind("<left>", Command::Lower)
            .bind("<enter>", Command::GoOn)
            .bind("t", Command::Hint)
            .bind("c", Command::Casinos)
            .bind("p<esc>", Command::Pause)
            .bind("?", Command::Help);
        for (letter, action) in ACTION_KEYS {
            keys.insert(letter.into(), Command::Act(action));
        }
        Self { felt: None, keys, remark: None, goal: None }
    }
}

impl TableScene {
    /// Shows the table as it stands.
    fn lay_out(&mut self, cx: &mut Cx) -> Result {
        let window = cx.size();
        self.felt = Some(Felt::new(&mut cx.state.game, window)?);
        (self.remark, self.goal) = (None, cx.state.career().goal());
        Ok(())
    }

    /// Makes a move, if there is one and it is legal. A player who types ahead skips what was still being
    /// acted out.
    fn play(&mut self, chosen: Option<Move>, cx: &mut Cx) -> Result {
        let (Some(chosen), Some(felt)) = (chosen, &mut self.felt) else { return Ok(()) };
        let (advice, goal) = (cx.state.career().advice(), cx.state.career().goal());
        match cx.state.play(chosen)? {
            Played::NotLegal => return Ok(()),
            Played::TakenBack => {
                self.remark = Some(Remark::TakenBack);
                return felt.ignore_news(&mut cx.state.game);
            }
            Played::Made => {}
        }
        match chosen {
            Move::Bet(_) => self.remark = self.remark.filter(|&remark| remark != Remark::TakenBack),
            Move::Act(action) => self.remark = advice.filter(|&best| best != action).map(Remark::Missed),
            Move::Deal => (self.remark, self.goal) = (None, goal),
            Move::GoTo(_) | Move::FreshStart => (self.remark, self.goal) = (None, cx.state.career().goal()),
        }
        felt.catch_up()?;
        felt.follow(&mut cx.state.game)
    }
}

impl Scene<Session> for TableScene {
    /// The engine animates the felt.
    fn stage(&mut self) -> Option<&mut Stage> {
        self.felt.as_mut().map(|felt| &mut felt.stage)
    }

    /// The inspector is shown the game behind it.
    fn shared_stage<'a>(&'a mut self, session: &'a mut Session) -> Option<&'a mut Stage> {
        Some(&mut session.game.stage)
    }

    fn step(&mut self, cx: &mut Cx) -> Result<Step> {
        cx.state.game.step()
    }

    fn pace(&self) -> Pace {
        Pace::WhileAnimating
    }

    fn is_busy(&mut self) -> bool {
        self.felt.as_ref().is_some_and(Felt::is_moving)
    }

    fn start(&mut self, cx: &mut Cx) -> Result {
        self.lay_out(cx)
    }

    /// The inspector may have edited, rewound or stepped the game. An error here refuses that.
    fn resume(&mut self, cx: &mut Cx) -> Result {
        let has_changed = cx.state.accept_changes()?;
        match &mut self.felt {
            Some(felt) if !has_changed => felt.ignore_news(&mut cx.state.game),
            _ => self.lay_out(cx),
        }
    }

    fn resize(&mut self, cx: &mut Cx) -> Result {
        self.felt.as_mut().map_or(Ok(()), |felt| felt.resize(cx.size()))
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        let career = cx.state.career();
        match self.keys.get(key) {
            Some(Command::Act(action)) => self.play(Some(Move::Act(action)), cx)?,
            Some(Command::GoOn) => self.play(career.next(), cx)?,
            Some(Command::Raise) => self.play(career.higher_bet(), cx)?,
            Some(Command::Lower) => self.play(career.lower_bet(), cx)?,
            Some(Command::Hint) => self.remark = career.advice().map(Remark::Hint).or(self.remark),
            Some(Command::Casinos) if Casinos::is_offered(career) => cx.push(Casinos::new(career)),
            Some(Command::Pause) => cx.push(Pause::new(career)),
            Some(Command::Help) => cx.push(Help),
            _ => {}
        }
        Ok(())
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Cx) -> Result {
        match mouse.action {
            MouseAction::WheelUp => self.input(Key::Right, cx),
            MouseAction::WheelDown => self.input(Key::Left, cx),
            _ => Ok(()),
        }
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let (Some(felt), area, career) = (&mut self.felt, frame.area(), cx.state.career()) else { return };
        frame.buffer_mut().set_style(area, art::cloth(career.casino));
        felt.stage.draw(frame, area);
        let view = bars::View {
            career,
            bankroll: felt.bankroll(),
            dealing: felt.is_dealing(),
            remark: self.remark,
            goal: self.goal,
        };
        let bars = view.bars();
        bars::draw(frame, cx, bars);
    }

    fn end(&mut self, cx: &mut Cx) -> Result {
        if let Some(path) = cx.state.path() {
            let words = format!("Your career is saved in {}", path.display());
            cx.farewell(words);
        }
        Ok(())
    }

    fn report(&mut self, cx: &mut Cx) -> Result<Option<Value>> {
        Ok(Some(report(cx.state.career())))
    }
}
