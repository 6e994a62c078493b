//! Draws the panel: the tabs, the page, and the lines below it.

use sinew_term::prelude::*;
use sinew_term::ratatui::layout::{Constraint, Layout, Margin};
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Clear, Paragraph, Wrap};

use super::mouse::Target;
use super::{Dialog, Moment, Page, Panel};
use crate::changes::Sign;
use crate::subject::Subject;
use crate::text;
use crate::widgets::{ACCENT, HEADING, Hints, Pane, TROUBLE, border, faint, style_of};

/// The most lines that a message may take from the page.
const MESSAGE_LINES: u16 = 3;

/// A part of a line, and what a click on it does.
type Piece = (Line<'static>, Option<Target>);

impl Panel {
    pub fn draw(&mut self, frame: &mut Frame<'_>, subject: Subject<'_>) {
        let (area, moment) = (frame.area(), Moment::new(subject, self.frame));
        let message = self.message(moment);
        let message_lines = message.as_ref().map_or(1, |message| {
            // Wrapping at words wastes the ends of lines.
            let room = usize::from(area.width).saturating_sub(2).max(1);
            let wanted =
                if message.width() > room { message.width() / room.saturating_sub(12).max(1) + 1 } else { 1 };
            wanted.min(MESSAGE_LINES.into()) as u16
        });
        let one = Constraint::Length(1);
        let [tabs, body, status, keys] =
            Layout::vertical([one, Constraint::Fill(1), Constraint::Length(message_lines), one]).areas(area);

        self.targets.clear();
        self.draw_tabs(frame, tabs, moment);
        match (self.page, subject.stage()) {
            (Page::Entities, _) => self.entities.draw(frame, body, moment.view),
            (Page::Resources, _) => {
                let pane =
                    Pane { area: body, title: "Resources", has_focus: true, when_empty: "There are none." };
                self.resources.draw(frame, pane, moment.view);
            }
            (Page::Storage, _) => self.storage.draw(frame, body),
            (Page::Timeline, _) => self.timeline.draw(frame, body, subject),
            (Page::Systems, Some(stage)) => self.systems.draw(frame, body, &stage.schedule),
            (Page::Systems, None) => {}
        }
        match &mut self.dialog {
            Some(Dialog::Reading(popup)) => popup.draw(frame, body),
            Some(Dialog::Editing(place, field)) => {
                let [_, area] = Layout::vertical([Constraint::Fill(1), Constraint::Length(3)]).areas(body);
                frame.render_widget(Clear, area);
                frame.render_widget(border(&format!("Set {}", place.label), true), area);
                let inner = area.inner(Margin::new(2, 1));
                frame.render_widget(field.line(inner.width, true, None), inner);
            }
            Some(Dialog::ConfirmingRewind) | None => {}
        }
        let status = status.inner(Margin::new(1, 0));
        match message {
            Some(message) => frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), status),
            None => self.draw_pieces(frame, status, slider(moment, status.width)),
        }
        let (hints, last) = self.hints(moment);
        self.draw_hints(frame, keys, &hints, &last);
    }

    /// Draws them from the left, and notes where their targets are.
    fn draw_pieces(&mut self, frame: &mut Frame<'_>, mut area: Rect, pieces: Vec<Piece>) {
        for (line, target) in pieces {
            let place = Rect { width: line.width().min(area.width.into()) as u16, ..area };
            frame.render_widget(line, place);
            self.targets.extend(target.map(|target| (place, target)));
            area = Rect { x: place.right(), width: area.width - place.width, ..area };
        }
    }

    fn draw_hints(&mut self, frame: &mut Frame<'_>, area: Rect, hints: &Hints, last: &Hints) {
        let right: Vec<Piece> = last.iter().map(hint).collect();
        let mut left: Vec<Piece> = hints.iter().map(hint).collect();
        while width_of(&left) + width_of(&right) > area.width.into() && left.pop().is_some() {}
        let gap = usize::from(area.width).saturating_sub(width_of(&left) + width_of(&right));
        left.push((" ".repeat(gap).into(), None));
        self.draw_pieces(frame, area, [left, right].concat());
    }

    fn message(&self, moment: Moment<'_>) -> Option<Span<'static>> {
        if let Some(Dialog::ConfirmingRewind) = self.dialog {
            let later = text::counted(moment.subject.last() - self.frame, "later frame", "later frames");
            let question =
                format!("Rewind the game to {} and forget {later}?", moment.subject.label(self.frame));
            return Some(Span::styled(question, style_of(Sign::Changed).bold()));
        }
        let mistake = self.entities.search.error().filter(|_| self.page == Page::Entities);
        Some(match self.notice.clone().or(moment.subject.trouble(self.frame).or(mistake).map(Err))? {
            Ok(news) => Span::styled(text::shown(&news), style_of(Sign::Added)),
            Err(trouble) => Span::styled(text::shown(&trouble), TROUBLE),
        })
    }

    fn draw_tabs(&mut self, frame: &mut Frame<'_>, area: Rect, moment: Moment<'_>) {
        let tab_line = |with_names: bool| -> Vec<Piece> {
            let tab = |(number, &page): (u8, &Page)| {
                let mut tab = Line::default();
                if page == self.page {
                    tab.push_span(Span::styled(format!(" {number} {page:?} "), SELECTED.patch(ACCENT)));
                } else {
                    tab.push_span(Span::styled(format!(" {number} "), ACCENT));
                    tab.extend(with_names.then(|| format!("{page:?} ").into()));
                }
                (tab, Some(Target::Tab(page)))
            };
            (1..).zip(Page::all(moment.subject)).map(tab).collect()
        };
        let tabs = tab_line(width_of(&tab_line(true)) <= area.width.into());
        let room = usize::from(area.width).saturating_sub(width_of(&tabs) + 3);
        let label = text::clipped(&moment.subject.label(self.frame), room);
        let label = match moment.subject.stage() {
            Some(_) if self.frame == moment.subject.last() => faint("game paused "),
            Some(_) => Span::styled(format!(" {label} "), SELECTED.patch(style_of(Sign::Changed))),
            None => format!("{label} ").bold(),
        };
        if label.width() <= room + 2 {
            frame.render_widget(Line::from(label).right_aligned(), area);
        }
        self.draw_pieces(frame, area, tabs);
    }

    /// Those for the left of the line, and those that always have a place at its right.
    fn hints(&self, moment: Moment<'_>) -> (Hints, Hints) {
        let search = &self.entities.search;
        let modal = match &self.dialog {
            Some(Dialog::Reading(_)) => vec![("↑↓", "scroll"), ("Esc", "close")],
            Some(Dialog::Editing(..)) => {
                vec![("Enter", "set"), ("Esc", "cancel"), ("←→", "keep the text and move")]
            }
            Some(Dialog::ConfirmingRewind) => vec![("y", "rewind"), ("n", "cancel")],
            None if search.is_typing && search.has_suggestion() => {
                vec![("Tab", "correct it"), ("Esc", "clear")]
            }
            None if search.is_typing => vec![("Enter", "to the matches"), ("Esc", "clear")],
            None => {
                let mut hints = match self.page {
                    Page::Entities => self.entities.hints(moment),
                    Page::Resources => [vec![("↑↓", "move")], self.resources.hints(moment)].concat(),
                    Page::Storage => self.storage.hints(),
                    Page::Timeline => self.timeline.hints(moment),
                    Page::Systems => self.systems.hints(),
                };
                hints.push(("Tab", "page"));
                let leave = if moment.subject.stage().is_some() { ("`", "close") } else { ("q", "quit") };
                return (hints, vec![("?", "help"), leave]);
            }
        };
        (modal, Vec::new())
    }
}

/// Where the frame shown lies among the others.
fn slider(Moment { subject, frame, .. }: Moment<'_>, width: u16) -> Vec<Piece> {
    if subject.last() == 0 {
        return Vec::new();
    }
    let place = match subject.last() - frame {
        0 if subject.stage().is_some() => "now".to_owned(),
        ago if subject.stage().is_some() => format!("{} ago", text::counted(ago, "frame", "frames")),
        _ if matches!(subject, Subject::Replay(_)) => format!("frame {frame} of {}", subject.last()),
        _ => format!("save {} of {}", frame + 1, subject.last() + 1),
    };
    // The same for every frame, so that the track keeps its length.
    let place_width = 17.max(10 + 2 * subject.last().to_string().len());
    let track = usize::from(width).saturating_sub(18 + place_width);
    let knob = frame * track / subject.last();
    let back = [Span::styled(",", HEADING), " back ".into()];
    let rail = [Span::styled(format!("{}●", "━".repeat(knob)), ACCENT), faint("─".repeat(track - knob))];
    let forward = [Span::styled(" .", HEADING), " forward".into()];
    vec![
        (Line::from_iter(back), Some(Target::Frame(frame.saturating_sub(1)))),
        (Line::from_iter(rail), Some(Target::Slider)),
        (Line::from_iter(forward), Some(Target::Frame(frame + 1))),
        (format!("{place:>place_width$}").into(), None),
    ]
}

/// A hint that names one key can be clicked.
fn hint(&(name, what): &(&str, &str)) -> Piece {
    let key = match name {
        "Enter" => Some(Key::Enter),
        "Esc" => Some(Key::Esc),
        "Tab" => Some(Key::Tab),
        "Space" => Some(Key::Char(' ')),
        _ => name.parse().ok().map(Key::Char),
    };
    let spans = [Span::styled(format!(" {name}"), HEADING), format!(" {what} ").into()];
    (Line::from_iter(spans), key.map(Target::Key))
}

fn width_of(pieces: &[Piece]) -> usize {
    pieces.iter().map(|(line, _)| line.width()).sum()
}
