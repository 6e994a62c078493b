//! A scrolling list that costs only the rows in sight.

use sinew_term::prelude::*;
use sinew_term::ratatui::layout::Margin;
use sinew_term::ratatui::text::Line;
use sinew_term::{Mouse, MouseAction};

use super::{ACCENT, border, draw_remark, faint};
use crate::text::count;

/// The selection and scroll position of a list whose rows are kept elsewhere.
#[derive(Default)]
pub struct List {
    pub at: usize,
    top: usize,
    height: usize,
    keeps_place: bool,
    /// Where it was last drawn, with its border.
    area: Rect,
    had_focus: bool,
}

/// What the mouse did to a list.
#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    /// It was scrolled, or clicked where there is no row.
    Moved,
    /// A row was clicked, and is now selected.
    Chosen,
    /// The row that had the focus was clicked.
    Again,
}

/// The box that a list is drawn in.
pub struct Pane<'a> {
    pub area: Rect,
    pub title: &'a str,
    pub has_focus: bool,
    /// What to say if there are no rows.
    pub when_empty: &'a str,
}

impl List {
    /// A list whose selection stays marked while the focus is on the pane that it governs.
    pub fn leading() -> List {
        List { keeps_place: true, ..List::default() }
    }

    /// Says whether the key is one that moves in a list.
    pub fn handle(&mut self, key: Key, len: usize) -> bool {
        let page = self.height.max(1);
        let wanted = match key {
            Key::Up | Key::Char('k') => self.at.saturating_sub(1),
            Key::Down | Key::Char('j') => self.at + 1,
            Key::PageUp => self.at.saturating_sub(page),
            Key::PageDown => self.at + page,
            Key::Home => 0,
            Key::End => len,
            _ => return false,
        };
        self.select(wanted, len);
        true
    }

    /// Selects by a click on a row or on the scroll bar, or by the wheel. `None` if the mouse is elsewhere.
    pub fn point(&mut self, mouse: Mouse, len: usize) -> Option<Touch> {
        if !mouse.is_in(self.area) {
            return None;
        }
        let inner = self.area.inner(Margin::new(1, 1));
        let down = usize::from(mouse.y.saturating_sub(inner.y));
        let row = self.top + down;
        let (wanted, touch) = match mouse.action {
            MouseAction::WheelUp => (self.at.saturating_sub(1), Touch::Moved),
            MouseAction::WheelDown => (self.at + 1, Touch::Moved),
            _ if mouse.x == inner.right() && len > self.height => {
                (down * len / (self.height.max(2) - 1), Touch::Moved)
            }
            _ if !mouse.is_in(inner) || row >= len => (self.at, Touch::Moved),
            _ if row == self.at && self.had_focus => (row, Touch::Again),
            _ => (row, Touch::Chosen),
        };
        self.select(wanted, len);
        Some(touch)
    }

    /// How far the pointer is from the start of a row.
    pub fn column_of(&self, mouse: Mouse) -> usize {
        mouse.x.saturating_sub(self.area.x + 1).into()
    }

    pub fn select(&mut self, row: usize, len: usize) {
        self.at = row.min(len.saturating_sub(1));
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        pane: Pane<'_>,
        len: usize,
        mut line: impl FnMut(usize) -> Line<'static>,
    ) {
        let inner = pane.area.inner(Margin::new(1, 1));
        self.select(self.at, len);
        self.height = inner.height.into();
        self.area = pane.area;
        self.had_focus = pane.has_focus;
        let lowest = (self.at + 1).saturating_sub(self.height.max(1));
        self.top = self.top.clamp(lowest, self.at).min(len.saturating_sub(self.height));

        let mut block = border(pane.title, pane.has_focus);
        if len > self.height {
            let place = faint(format!(" {} of {} ", count(self.at + 1), count(len)));
            block = block.title_bottom(Line::from(place).right_aligned());
        }
        frame.render_widget(block, pane.area);
        if len == 0 || inner.is_empty() {
            return draw_remark(frame, inner, pane.when_empty);
        }
        let buffer = frame.buffer_mut();
        for (index, row) in (self.top..len).zip(inner.rows()) {
            let line = line(index);
            buffer.set_line(row.x, row.y, &line, row.width);
            if line.width() > row.width.into() {
                buffer[(row.right() - 1, row.y)].set_char('…');
            }
            if index == self.at && pane.has_focus {
                buffer.set_style(row, SELECTED.patch(ACCENT).not_dim());
            } else if index == self.at && self.keeps_place {
                buffer.set_style(row, Style::new().bold().underlined());
            }
        }
        if len > self.height {
            let thumb = (self.height * self.height / len).max(1);
            let start = self.top * (self.height - thumb) / (len - self.height);
            for y in start..start + thumb {
                buffer[(inner.right(), inner.y + y as u16)].set_char('┃');
            }
        }
    }
}
