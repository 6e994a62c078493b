//! The Storage page: types, tables, readers and cached queries.

use sinew::reflect::View;
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;

use super::Action;
use crate::summary::{SummaryLine, summarize};
use crate::widgets::{HEADING, Hints, List, Pane, Popup, Touch};

#[derive(Default)]
pub struct Storage {
    lines: Vec<SummaryLine>,
    list: List,
}

impl Storage {
    pub fn load(&mut self, view: View<'_>) {
        self.lines = summarize(view);
    }

    /// `None` if the key means nothing here.
    pub fn handle(&mut self, key: Key) -> Option<Action> {
        let line = self.lines.get(self.list.at)?;
        match (key, &line.query) {
            (Key::Enter, Some(query)) => Some(Action::Query(query.clone())),
            (Key::Enter | Key::Char('v'), _) if !line.text.is_empty() => {
                Some(Action::Read(Popup::new("In full", line.text.trim())))
            }
            _ => self.list.handle(key, self.lines.len()).then_some(Action::Nothing),
        }
    }

    pub fn point(&mut self, mouse: Mouse) -> Option<Touch> {
        self.list.point(mouse, self.lines.len())
    }

    pub fn hints(&self) -> Hints {
        let has_query = self.lines.get(self.list.at).is_some_and(|line| line.query.is_some());
        vec![("↑↓", "move"), ("Enter", if has_query { "list them" } else { "view" })]
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let pane = Pane { area, title: "Storage", has_focus: true, when_empty: "" };
        self.list.draw(frame, pane, self.lines.len(), |index| {
            let line = &self.lines[index];
            Line::styled(format!(" {}", line.text), if line.is_heading { HEADING } else { Style::new() })
        });
    }
}
