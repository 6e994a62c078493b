//! One line of text being typed.

use sinew_term::prelude::*;
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::{Modifiers, printable};

use super::TROUBLE;

#[derive(Default)]
pub struct Field {
    chars: Vec<char>,
    caret: usize,
    /// All of it is selected, so that typing replaces it.
    is_selected: bool,
}

impl Field {
    pub fn new(text: &str) -> Field {
        let chars: Vec<char> = text.chars().collect();
        Field { caret: chars.len(), chars, is_selected: false }
    }

    pub fn selected(text: &str) -> Field {
        Field { is_selected: true, ..Field::new(text) }
    }

    pub fn text(&self) -> String {
        self.chars.iter().collect()
    }

    pub fn is_blank(&self) -> bool {
        self.chars.iter().all(|c| c.is_whitespace())
    }

    /// Inserts `text` at the caret, with its lines joined by spaces.
    pub fn paste(&mut self, text: &str) {
        if self.is_selected {
            *self = Field::default();
        }
        let pasted: Vec<char> = text.trim_end_matches('\n').replace('\n', " ").chars().collect();
        self.chars.splice(self.caret..self.caret, pasted.iter().copied());
        self.caret += pasted.len();
    }

    fn word_start(&self) -> usize {
        let before = &self.chars[..self.caret];
        let end = before.iter().rposition(|c| !c.is_whitespace()).unwrap_or(0);
        before[..end].iter().rposition(|c| c.is_whitespace()).map_or(0, |space| space + 1)
    }

    fn word_end(&self) -> usize {
        let after = &self.chars[self.caret..];
        let gap = after.iter().take_while(|c| c.is_whitespace()).count();
        self.caret + gap + after[gap..].iter().take_while(|c| !c.is_whitespace()).count()
    }

    /// Says whether the key may have changed the text.
    pub fn handle(&mut self, key: Key) -> bool {
        if std::mem::take(&mut self.is_selected) && matches!(key, Key::Char(_) | Key::Delete) {
            *self = Field::default();
        }
        let (caret, len) = (self.caret, self.chars.len());
        let by_word = key.modifiers().intersects(Modifiers::CTRL | Modifiers::ALT);
        let key = if let Key::Char(_) = key.unmodified() { key } else { key.unmodified() };
        let erased = match key {
            Key::Char(c) => {
                self.chars.insert(caret, c);
                self.caret += 1;
                return true;
            }
            Key::Backspace if by_word => self.word_start()..caret,
            Key::Backspace => caret.saturating_sub(1)..caret,
            Key::Delete => caret..len.min(caret + 1),
            Key::Ctrl('u') => 0..caret,
            Key::Ctrl('k') => caret..len,
            Key::Ctrl('w') => self.word_start()..caret,
            _ => {
                self.caret = match key {
                    Key::Left if by_word => self.word_start(),
                    Key::Right if by_word => self.word_end(),
                    Key::Left => caret.saturating_sub(1),
                    Key::Right => len.min(caret + 1),
                    Key::Home | Key::Ctrl('a') => 0,
                    Key::End | Key::Ctrl('e') => len,
                    _ => caret,
                };
                return false;
            }
        };
        self.caret = erased.start;
        self.chars.drain(erased);
        true
    }

    /// The text scrolled so that the caret is within `width`. `fault` is the index of a character to mark.
    pub fn line(&self, width: u16, has_focus: bool, fault: Option<usize>) -> Line<'static> {
        let span = |index: usize| {
            let c = self.chars.get(index).unwrap_or(&' ').to_string();
            let mut style = if fault == Some(index) { TROUBLE.underlined() } else { Style::new() };
            if has_focus && (index == self.caret || self.is_selected) {
                style = style.reversed();
            }
            Span::styled(printable(&c).into_owned(), style)
        };
        let (anchor, mut used) = (if has_focus { self.caret } else { 0 }, 0);
        let fitting = (0..=anchor).rev().take_while(|&index| {
            used += span(index).width().max(1);
            used <= width.into()
        });
        let first = fitting.last().unwrap_or(anchor);
        (first..=self.chars.len()).take(width.into()).map(span).collect()
    }
}
