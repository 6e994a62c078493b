//! The query box, which answers as it is typed into.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use sinew::Error;
use sinew::reflect::View;
use sinew_term::prelude::*;
use sinew_term::ratatui::layout::{Constraint, Layout};
use sinew_term::ratatui::text::{Line, Span};

use super::Moment;
use crate::search::{Found, find};
use crate::text::{self, counted};
use crate::widgets::{ACCENT, Field, HEADING, faint};

/// A save with more entities is searched on another thread, so that typing never waits for it.
const MOST_TO_WAIT_FOR: usize = 20_000;

const INVITATION: &str = "Press / to query, such as  Health.hp < 10, !Player";
const EXAMPLES: &str = " A, !B, ?C   A || B   A.x < 10   (ChildOf, *)   a path   3v1";

#[derive(Default)]
pub struct Search {
    field: Field,
    pub is_typing: bool,
    /// The answer to the last text that had one, which stays while the next is half typed.
    pub found: Option<Found>,
    error: Option<Error>,
    is_stale: bool,
    running: Option<Receiver<Result<Found, Error>>>,
}

impl Search {
    pub fn set(&mut self, query: &str) {
        self.field = Field::new(query);
        (self.is_typing, self.is_stale) = (false, true);
    }

    pub fn is_active(&self) -> bool {
        !self.field.is_blank()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Another frame is shown, of which the old answer says nothing.
    pub fn restart(&mut self) {
        (self.found, self.running, self.is_stale) = (None, None, true);
    }

    pub fn error(&self) -> Option<String> {
        self.error.as_ref().map(ToString::to_string)
    }

    pub fn handle(&mut self, key: Key) {
        match key {
            Key::Esc => self.set(""),
            Key::Enter | Key::Down => self.is_typing = self.error.is_some() && !self.is_running(),
            Key::Tab => self.take_suggestion(),
            key => self.is_stale |= self.field.handle(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.field.paste(text);
        self.is_stale = true;
    }

    /// Where the mistake is, in characters from 0, and the name that was probably meant.
    fn fault(&self) -> Option<(usize, Option<&str>)> {
        match &self.error {
            Some(Error::BadQuery(error)) => {
                Some((error.column.saturating_sub(1), error.suggestion.as_deref()))
            }
            _ => None,
        }
    }

    pub fn has_suggestion(&self) -> bool {
        matches!(self.fault(), Some((_, Some(_))))
    }

    fn take_suggestion(&mut self) {
        let Some((start, Some(name))) = self.fault() else { return };
        let typed = self.field.text();
        let (head, tail) = typed.split_at(typed.char_indices().nth(start).map_or(typed.len(), |(at, _)| at));
        // The mistake has at most as many dotted parts as its correction; any more are fields.
        let mut dots = name.matches('.').count() as isize;
        let rest = tail.trim_start_matches(|c: char| {
            dots -= isize::from(c == '.');
            c.is_alphanumeric() || c == '_' || (c == '.' && dots >= 0)
        });
        self.field = Field::new(&format!("{head}{name}{rest}"));
        self.is_stale = true;
    }

    /// Starts a search that is due, and gives a running one `patience`. Says whether `found` changed.
    pub fn advance(&mut self, moment: Moment<'_>, patience: Duration) -> bool {
        let mut answer = None;
        if let Some(running) = &self.running {
            match running.recv_timeout(patience) {
                Err(RecvTimeoutError::Timeout) if self.is_active() => return false,
                received => (answer, self.running) = (received.ok(), None),
            }
        }
        if std::mem::take(&mut self.is_stale) {
            self.error = None;
            if !self.is_active() {
                return self.found.take().is_some();
            }
            let query = self.field.text();
            answer = match moment.subject.file(moment.frame).filter(|file| file.len() > MOST_TO_WAIT_FOR) {
                Some(file) => {
                    let (sender, receiver) = mpsc::channel();
                    thread::spawn(move || sender.send(find(View::from(&*file), query)));
                    self.running = Some(receiver);
                    None
                }
                None => Some(find(moment.view, query)),
            };
        }
        match answer {
            Some(Ok(found)) => self.found = Some(found),
            Some(Err(error)) => self.error = Some(error),
            None => return false,
        }
        self.error.is_none()
    }

    pub fn draw(&self, frame: &mut Frame<'_>, area: Rect, total: usize) {
        let tally = match &self.found {
            _ if self.is_running() => faint("searching…"),
            Some(found) if self.error.is_none() => {
                let matches = counted(found.entities.len(), "match", "matches");
                Span::styled(format!("{matches} of {}", text::count(total)), ACCENT)
            }
            _ => faint(counted(total, "entity", "entities")),
        };
        let widths =
            [Constraint::Length(8), Constraint::Fill(1), Constraint::Length(tally.width() as u16 + 2)];
        let [label, field, right] = Layout::horizontal(widths).areas(area);
        frame.render_widget(
            Span::styled(" Query", if self.is_typing { HEADING } else { Style::new() }),
            label,
        );
        let mut line = self.field.line(field.width, self.is_typing, self.fault().map(|fault| fault.0));
        match (self.is_active(), self.is_typing) {
            (false, false) => line = Line::from(faint(INVITATION)),
            (false, true) => line.push_span(faint(EXAMPLES)),
            (true, _) => {}
        }
        frame.render_widget(line, field);
        frame.render_widget(Line::from(vec![" ".into(), tally]), right);
    }
}
