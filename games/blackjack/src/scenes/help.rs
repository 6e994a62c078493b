//! How to play, and the rules of the table that the player is at.

use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::{Paragraph, Wrap};

use super::Cx;
use super::panel::panel;
use crate::art::{GOLD, GREY};
use crate::session::Session;

const AIM: &str = "Get nearer to 21 than the dealer without going over. Court cards count 10, and an ace 1 or 11. \
                   An ace and a ten as your first two cards is a blackjack.";

const KEYS: [(&str, &str); 9] = [
    ("← →", "change the bet, as the wheel does; Enter deals"),
    ("H", "hit: take a card"),
    ("S", "stand: keep what you have"),
    ("D", "double the bet and take exactly one card"),
    ("X", "split two equal values into two hands"),
    ("R", "surrender: give up half the bet"),
    ("Y N", "insure against a dealer's blackjack, or not"),
    ("T", "show the basic-strategy play"),
    ("P Esc", "pause; ` opens the inspector"),
];

pub struct Help;

impl Scene<Session> for Help {
    fn is_transparent(&self) -> bool {
        true
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        if key != Key::Ctrl('l') {
            cx.pop();
        }
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let career = cx.state.career();
        let rules = format!("{}: {}.", career.casino.name(), career.rules.phrases().join(", "));
        let key = |(name, meaning): (&str, &'static str)| {
            Line::from_iter([format!("{name:<7}").fg(GOLD).bold(), meaning.into()])
        };
        let mut lines = vec![Line::from(AIM), Line::default()];
        lines.extend(KEYS.map(key));
        lines.extend([Line::default(), Line::from(rules).fg(GREY)]);
        let inside = panel(frame, cx, "How to play", &[("any key goes back", Key::Esc)], Size::new(58, 17));
        cx.button(frame.area(), Key::Esc);
        frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }), inside);
    }
}
