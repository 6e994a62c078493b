//! The keys that the screen offers, each of which can also be clicked.

use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;

use super::Cx;

/// A line of text, parts of which press a key when they are clicked.
#[derive(Default)]
pub struct Buttons(Vec<(Line<'static>, Option<Key>)>);

impl Buttons {
    /// Adds a button, after `gap` unless it is the first.
    pub fn add(
        &mut self,
        gap: impl Into<Line<'static>>,
        label: impl Into<Line<'static>>,
        key: impl Into<Key>,
    ) {
        if !self.0.is_empty() {
            self.0.push((gap.into(), None));
        }
        self.0.push((label.into(), Some(key.into())));
    }

    pub fn width(&self) -> u16 {
        self.0.iter().map(|(line, _)| line.width() as u16).sum()
    }

    /// Draws them from the left of `row`.
    pub fn draw(self, frame: &mut Frame, cx: &mut Cx, row: Rect) {
        let mut x = row.x;
        for (line, key) in self.0 {
            let area = Rect { x, width: line.width() as u16, ..row }.intersection(row);
            frame.render_widget(line, area);
            if let Some(key) = key {
                cx.button(area, key);
            }
            x = area.right();
        }
    }
}

impl From<Line<'static>> for Buttons {
    fn from(line: Line<'static>) -> Self {
        Self(vec![(line, None)])
    }
}
