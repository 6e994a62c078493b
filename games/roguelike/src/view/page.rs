//! A page of text that covers the game: the help, or the log of messages.

use anyhow::Result;
use sinew::World;
use sinew_term::prelude::{Context, Frame, Key, Scene, centered, printable};
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Padding, Paragraph};
use sinew_term::{Mouse, MouseAction};

use super::{MIN_SIZE, help, palette};
use crate::components::{Log, Message};

/// Inside the frame.
const ROWS: usize = MIN_SIZE.height as usize - 2;

pub struct Page {
    title: &'static str,
    lines: Vec<Line<'static>>,
    /// The first line that shows.
    top: usize,
}

impl Page {
    pub fn help(world: &World) -> Result<Self> {
        Ok(Self { title: " Help ", lines: help::lines(world)?, top: 0 })
    }

    /// It opens at the newest.
    pub fn messages(world: &World) -> Result<Self> {
        let line = |Message { turn, tone, text }: &Message| {
            let turn =
                Span::styled(turn.map_or(" ".repeat(7), |turn| format!("{turn:>5}  ")), palette::LABEL);
            Line::from(vec![turn, Span::styled(printable(text).into_owned(), palette::tone(*tone))])
        };
        let lines: Vec<_> = world.resource::<Log>()?.messages.iter().map(line).collect();
        Ok(Self { title: " Messages, by turn ", top: lines.len().saturating_sub(ROWS), lines })
    }

    fn scrolls(&self) -> bool {
        self.lines.len() > ROWS
    }

    fn scroll(&mut self, by: isize) {
        self.top = self.top.saturating_add_signed(by).min(self.lines.len().saturating_sub(ROWS));
    }
}

impl Scene for Page {
    fn input(&mut self, key: Key, cx: &mut Context) -> Result<()> {
        let by = match key {
            Key::Ctrl('l') => return Ok(()),
            Key::Up | Key::Char('w' | 'W') => Some(-1),
            Key::Down | Key::Char('s' | 'S') => Some(1),
            Key::PageUp => Some(-(ROWS as isize)),
            Key::PageDown => Some(ROWS as isize),
            Key::Home => Some(isize::MIN),
            Key::End => Some(isize::MAX),
            _ => None,
        };
        match by.filter(|_| self.scrolls()) {
            Some(by) => self.scroll(by),
            None => cx.pop(),
        }
        Ok(())
    }

    fn wants_mouse(&self) -> bool {
        self.scrolls()
    }

    fn mouse(&mut self, mouse: Mouse, _: &mut Context) -> Result<()> {
        match mouse.action {
            MouseAction::WheelUp => self.scroll(-3),
            MouseAction::WheelDown => self.scroll(3),
            _ => {}
        }
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Context) {
        let (first, all) = (self.top + 1, self.lines.len());
        let hint = match self.scrolls() {
            true => format!(" {first} to {} of {all} · ↑ ↓ scroll · any other key returns ", self.top + ROWS),
            false => " Any key returns ".into(),
        };
        let panel = palette::panel()
            .padding(Padding::horizontal(2))
            .title(Span::styled(self.title, palette::KEY))
            .title_bottom(Line::styled(hint, palette::LABEL).right_aligned());
        let screen = frame.area();
        frame.buffer_mut().set_style(screen, palette::PAGE);
        let text = Paragraph::new(self.lines[self.top..].to_vec()).block(panel);
        frame.render_widget(text, centered(screen, MIN_SIZE.width, MIN_SIZE.height));
        cx.button(screen, Key::Esc);
    }
}
