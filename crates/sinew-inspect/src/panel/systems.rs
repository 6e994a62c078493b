//! The Systems page: the schedule in the order of a run, with counts and timings.

use std::time::Duration;

use sinew::Schedule;
use sinew::reflect::{PhaseReport, SystemReport};
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::layout::{Constraint, Layout};
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Padding, Paragraph, Wrap};

use super::{Action, Request};
use crate::text::{self, clipped, count, shown};
use crate::widgets::{ACCENT, FAINT, HEADING, Hints, List, Pane, Popup, Touch, border, faint};

const NO_PHASE: &str = "In no phase";
const BAR_WIDTH: usize = 6;
/// What the columns after the name take.
const FIGURES_WIDTH: usize = 41 + BAR_WIDTH + 1;

enum Row {
    Phase(PhaseReport),
    /// Parts the systems that are in no phase from the phase above them.
    NoPhase,
    System(SystemReport),
}

#[derive(Default)]
pub struct Systems {
    rows: Vec<Row>,
    /// Why there are no rows.
    trouble: Option<String>,
    list: List,
    /// The system whose turn was next when the rows were read.
    next: Option<String>,
}

impl Systems {
    pub fn load(&mut self, schedule: &Schedule) {
        let report = schedule.describe();
        self.trouble = report.as_ref().err().map(ToString::to_string);
        self.rows.clear();
        for mut phase in report.into_iter().flat_map(|report| report.phases) {
            let systems = std::mem::take(&mut phase.systems);
            if !phase.path.is_empty() {
                self.rows.push(Row::Phase(phase));
            } else if !self.rows.is_empty() && !systems.is_empty() {
                self.rows.push(Row::NoPhase);
            }
            self.rows.extend(systems.into_iter().map(Row::System));
        }
        // The selection follows a stepped run, which would otherwise go on out of sight.
        let next = schedule.next_step().map(str::to_owned);
        if next != self.next {
            let is_next =
                |row: &Row| matches!(row, Row::System(system) if Some(&system.path) == next.as_ref());
            self.list.at = self.rows.iter().position(is_next).unwrap_or(self.list.at);
            self.next = next;
        }
    }

    /// `None` if the key means nothing here.
    pub fn handle(&mut self, key: Key) -> Option<Action> {
        let request = match (key, self.rows.get(self.list.at)?) {
            (Key::Char('s'), _) => Request::Step,
            (Key::Char('t'), _) => Request::ToggleTiming,
            (Key::Char(' '), Row::Phase(phase)) => Request::Enable(phase.path.clone(), !phase.is_enabled),
            (Key::Char(' '), Row::System(system)) => Request::Enable(system.path.clone(), !system.is_enabled),
            (Key::Enter | Key::Char('v'), row) => {
                let (title, lines) = details(row);
                let lines: Vec<String> = lines.iter().map(ToString::to_string).collect();
                return Some(Action::Read(Popup::new(title, lines.join("\n"))));
            }
            _ => return self.list.handle(key, self.rows.len()).then_some(Action::Nothing),
        };
        Some(Action::Request(request))
    }

    pub fn point(&mut self, mouse: Mouse) -> Option<Touch> {
        self.list.point(mouse, self.rows.len())
    }

    pub fn hints(&self) -> Hints {
        vec![("Space", "on/off"), ("s", "step"), ("t", "timing")]
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, schedule: &Schedule) {
        let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(6)];
        let [header, table, below] = Layout::vertical(heights).areas(area);
        let width = usize::from(area.width).saturating_sub(FIGURES_WIDTH + 2).clamp(16, 44);
        let headings = figures(["runs", "skips", "last", "mean", "max"].map(str::to_owned));
        frame.render_widget(faint(format!(" {:width$}{headings}", "")), header);

        let means = self.rows.iter().filter_map(|row| match row {
            Row::System(system) => system.timing.as_ref().map(|timing| timing.mean),
            Row::Phase(_) | Row::NoPhase => None,
        });
        let slowest = means.max();
        let title = match (schedule.is_timing(), slowest) {
            (false, _) => "Systems (timing is off: t turns it on)",
            (true, None) if !self.rows.is_empty() => {
                "Systems (timed from now on: play a little and come back)"
            }
            (true, _) => "Systems",
        };
        let when_empty = self.trouble.as_deref().unwrap_or("This scene has no systems.");
        let pane = Pane { area: table, title, has_focus: true, when_empty };
        self.list.draw(frame, pane, self.rows.len(), |index| match &self.rows[index] {
            Row::Phase(phase) if phase.is_enabled => {
                Line::styled(format!(" {}", shown(&phase.path)), HEADING)
            }
            Row::Phase(phase) => Line::styled(format!(" {} (off)", shown(&phase.path)), FAINT),
            Row::NoPhase => Line::styled(format!(" {NO_PHASE}"), HEADING),
            Row::System(system) => {
                let is_next = schedule.next_step() == Some(&system.path);
                system_line(system, is_next, width, slowest.unwrap_or_default())
            }
        });

        if let Some((title, lines)) = self.rows.get(self.list.at).map(details) {
            let block = border(&title, false).padding(Padding::horizontal(1));
            frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }).block(block), below);
        }
    }
}

fn figures([runs, skips, last, mean, max]: [String; 5]) -> String {
    format!("{runs:>7}{skips:>7}{last:>9}{mean:>9}{max:>9}")
}

fn system_line(system: &SystemReport, is_next: bool, width: usize, slowest: Duration) -> Line<'static> {
    let name = format!("{}{}", shown(&system.name), if system.is_enabled { "" } else { " (off)" });
    let name = format!(" {} {name}", if is_next { '▶' } else { ' ' });
    let times = system.timing.as_ref().map(|timing| [timing.last, timing.mean, timing.max]);
    let [last, mean, max] = times.map_or(["-"; 3].map(str::to_owned), |times| times.map(text::duration));
    let figures = figures([count(system.runs), count(system.skips), last, mean, max]);
    let share = times.map_or(0.0, |[_, mean, _]| mean.div_duration_f64(slowest));
    let eighths = (share * (8 * BAR_WIDTH) as f64) as usize;
    let tip = " ▏▎▍▌▋▊▉".chars().nth(eighths % 8).filter(|&tip| tip != ' ');
    let bar: String = std::iter::repeat_n('█', eighths / 8).chain(tip).collect();
    let line = Line::from(vec![
        format!("{:width$}{figures} ", clipped(&name, width)).into(),
        Span::styled(bar, ACCENT),
    ]);
    if system.is_enabled { line } else { line.style(FAINT) }
}

fn details(row: &Row) -> (String, Vec<Line<'static>>) {
    let line = |label: &str, value: String| Line::from(vec![faint(format!("{label:7}")), value.into()]);
    match row {
        Row::NoPhase => (NO_PHASE.to_owned(), Vec::new()),
        Row::Phase(phase) => {
            let mut lines = vec![line("runs", count(phase.runs)), line("skips", count(phase.skips))];
            lines.extend(phase.fixed_step.map(|step| line("step", format!("{step} s"))));
            (shown(&phase.path), lines)
        }
        Row::System(system) => {
            let lists = [("reads", &system.reads), ("writes", &system.writes), ("after", &system.after)];
            let listed = |names: &[String]| if names.is_empty() { "-".to_owned() } else { names.join(", ") };
            (shown(&system.path), lists.map(|(label, names)| line(label, listed(names))).into())
        }
    }
}
