//! The table: turns keys and clicks into moves, and shows the felt between its two bars.

use serde_json::Value;
use sinew_term::prelude::*;
use sinew_term::{Mouse, MouseAction};

use super::Cx;
use super::bars::{self, ACTION_KEYS, Advice};
use super::casinos::Casinos;
use super::help::Help;
use super::pause::Pause;
use crate::art;
use crate::career::{Career, Casino};
use crate::felt::Felt;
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
    advice: Option<Advice>,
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
        Self { felt: None, keys, advice: None, goal: None }
    }
}

impl TableScene {
    /// Makes a move, if it is legal. A player who types ahead skips what was still being acted out.
    fn play(&mut self, cx: &mut Cx, make_move: impl FnOnce(&mut Career) -> bool) -> Result<bool> {
        let moved = cx.state.play(make_move)?;
        if let Some(felt) = self.felt.as_mut().filter(|_| moved) {
            felt.catch_up()?;
            felt.follow(cx.state.career())?;
        }
        Ok(moved)
    }
}

impl Scene<Session> for TableScene {
    fn stage(&mut self) -> Option<&mut Stage> {
        self.felt.as_mut().map(|felt| &mut felt.stage)
    }

    fn pace(&self) -> Pace {
        Pace::WhileAnimating
    }

    fn is_busy(&mut self) -> bool {
        self.felt.as_ref().is_some_and(Felt::is_moving)
    }

    fn start(&mut self, cx: &mut Cx) -> Result {
        self.goal = cx.state.career().goal();
        self.felt = Some(Felt::new(cx.state.career(), cx.size())?);
        Ok(())
    }

    fn resume(&mut self, cx: &mut Cx) -> Result {
        self.felt.as_mut().map_or(Ok(()), |felt| felt.follow(cx.state.career()))?;
        self.resize(cx)
    }

    fn resize(&mut self, cx: &mut Cx) -> Result {
        self.felt.as_mut().map_or(Ok(()), |felt| felt.resize(cx.size()))
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        let career = cx.state.career();
        let (best, goal) = (career.advice(), career.goal());
        match self.keys.get(key) {
            Some(Command::Act(action)) if self.play(cx, |career| career.act(action))? => {
                self.advice = best.filter(|&best| best != action).map(Advice::Missed);
            }
            Some(Command::GoOn) if self.play(cx, Career::go_on)? => {
                let career = cx.state.career();
                (self.advice, self.goal) =
                    (None, if career.events().is_empty() { career.goal() } else { goal });
            }
            Some(Command::Raise) => _ = self.play(cx, Career::raise_bet)?,
            Some(Command::Lower) => _ = self.play(cx, Career::lower_bet)?,
            Some(Command::Hint) => self.advice = best.map(Advice::Hint).or(self.advice),
            Some(Command::Casinos) if Casinos::is_offered(cx.state.career()) => {
                cx.push(Casinos::new(cx.state.career()));
            }
            Some(Command::Pause) => cx.push(Pause::new(cx.state.career())),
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
        frame.buffer_mut().set_style(area, art::cloth(career.casino()));
        felt.stage.draw(frame, area);
        let view = bars::View {
            career,
            bankroll: felt.bankroll(),
            dealing: felt.is_dealing(),
            advice: self.advice,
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
