//! The Timeline page: the frames, and what changed between two of them.

use std::collections::HashMap;

use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::layout::{Constraint, Layout};
use sinew_term::ratatui::text::{Line, Span};

use super::{Action, Moment};
use crate::changes::{Change, Changes, Sign};
use crate::subject::Subject;
use crate::text;
use crate::widgets::{ACCENT, Hints, List, Pane, Popup, Touch, faint, style_of};

/// The account starts with this many lines, and grows as its end is neared.
const FIRST_LINES: usize = 1000;

pub struct Timeline {
    frames: List,
    /// The frame to compare with, in place of the one before.
    mark: Option<usize>,
    /// How each frame differs from the one before, for those that have been in sight.
    tallies: HashMap<usize, Vec<Span<'static>>>,
    account: Account,
    list: List,
    is_on_changes: bool,
}

#[derive(Default)]
struct Account {
    /// The frames compared, earlier first.
    between: Option<(usize, usize)>,
    lines: Vec<Change>,
    is_whole: bool,
}

impl Timeline {
    pub fn new() -> Timeline {
        Timeline {
            frames: List::leading(),
            mark: None,
            tallies: HashMap::new(),
            account: Account::default(),
            list: List::default(),
            is_on_changes: false,
        }
    }

    /// The frames themselves have changed.
    pub fn forget(&mut self) {
        (self.mark, self.account) = (None, Account::default());
        self.tallies.clear();
    }

    pub fn load(&mut self, moment: Moment<'_>) {
        self.frames.at = moment.frame;
        let other = self.mark.filter(|&mark| mark != moment.frame).or(moment.frame.checked_sub(1));
        let between = other.map(|other| (other.min(moment.frame), other.max(moment.frame)));
        if between != self.account.between {
            (self.account.between, self.list.at) = (between, 0);
            self.read(moment.subject, FIRST_LINES);
        }
    }

    fn read(&mut self, subject: Subject<'_>, most: usize) {
        let account = &mut self.account;
        account.lines.clear();
        if let Some((from, to)) = account.between
            && let Some(changes) = subject.changes(from, to)
        {
            // All that a spawned or despawned entity holds would bury the rest, and Enter leads to it.
            let is_changed = |entity| changes.sign_of(entity) == Some(Sign::Changed);
            let lines = changes.lines(subject.view(from), subject.view(to));
            let lines = lines.filter(|line| !line.is_detail || line.entity.is_some_and(is_changed));
            account.lines.extend(lines.take(most));
        }
        account.is_whole = account.lines.len() < most;
    }

    fn read_on(&mut self, subject: Subject<'_>) {
        let len = self.account.lines.len();
        if !self.account.is_whole && self.list.at + 1 == len {
            self.read(subject, 2 * len);
        }
    }

    pub fn point(&mut self, mouse: Mouse, moment: Moment<'_>) -> Option<Action> {
        if self.frames.point(mouse, moment.subject.last() + 1).is_some() {
            self.is_on_changes = false;
            return Some(Action::Show(self.frames.at));
        }
        let touch = self.list.point(mouse, self.account.lines.len())?;
        self.is_on_changes = !self.account.lines.is_empty();
        self.read_on(moment.subject);
        if touch == Touch::Again { self.handle(Key::Enter, moment) } else { None }
    }

    /// `None` if the key means nothing here.
    pub fn handle(&mut self, key: Key, moment: Moment<'_>) -> Option<Action> {
        let selected = self.account.lines.get(self.list.at);
        match (key, self.is_on_changes) {
            (Key::Char('m'), _) => {
                self.mark = (self.mark != Some(moment.frame)).then_some(moment.frame);
                self.load(moment);
            }
            (Key::Esc | Key::Left | Key::Char('h'), true) => self.is_on_changes = false,
            (Key::Enter | Key::Char('g'), true) if selected?.entity.is_some() => {
                let entity = selected?.entity?;
                let (from, to) = self.account.between?;
                let frame = if moment.subject.view(to).contains(entity) { to } else { from };
                return Some(Action::GoToIn(frame, entity));
            }
            (Key::Enter | Key::Char('v'), true) => {
                return Some(Action::Read(Popup::new(&selected?.what, selected?.values())));
            }
            (_, true) => {
                self.list.handle(key, self.account.lines.len()).then_some(())?;
                self.read_on(moment.subject);
            }
            (Key::Esc, false) if self.mark.is_some() => {
                self.mark = None;
                self.load(moment);
            }
            (Key::Enter | Key::Right | Key::Char('l'), false) => self.is_on_changes = selected.is_some(),
            (_, false) => {
                return self
                    .frames
                    .handle(key, moment.subject.last() + 1)
                    .then_some(Action::Show(self.frames.at));
            }
        }
        Some(Action::Nothing)
    }

    pub fn hints(&self, moment: Moment<'_>) -> Hints {
        if self.is_on_changes {
            return vec![("Enter", "show"), ("v", "view"), ("Esc", "back")];
        }
        let mark = if self.mark.is_some() { ("Esc", "unmark") } else { ("m", "mark") };
        let can_rewind = moment.subject.stage().is_some() && moment.frame < moment.subject.last();
        [("↑↓", "frame"), ("Enter", "changes"), mark]
            .into_iter()
            .chain(can_rewind.then_some(("r", "rewind")))
            .collect()
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, subject: Subject<'_>) {
        let width = (area.width / 5 * 2).min(28);
        let [left, right] = Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area);
        let pane = Pane { area: left, title: "Frames", has_focus: !self.is_on_changes, when_empty: "" };
        self.frames.draw(frame, pane, subject.last() + 1, |index| {
            let mark = Span::styled(if self.mark == Some(index) { "◆" } else { " " }, ACCENT);
            let label = format!("{:10}", text::clipped(&subject.label(index), 16));
            let changes = || index.checked_sub(1).and_then(|earlier| subject.changes(earlier, index));
            let tally =
                self.tallies.entry(index).or_insert_with(|| changes().as_deref().map_or(Vec::new(), tally));
            [mark, label.into()].into_iter().chain(tally.iter().cloned()).collect()
        });

        let Account { between, lines, is_whole } = &self.account;
        let title = between.map_or("Changes".to_owned(), |(from, to)| {
            let more = if *is_whole { "" } else { " (more follow)" };
            format!("From {} to {}{more}", subject.label(from), subject.label(to))
        });
        let when_empty = match (between, subject) {
            (Some((from, to)), _) if subject.trouble(*from).or(subject.trouble(*to)).is_some() => {
                "One of the two cannot be read."
            }
            (Some(_), _) => "Nothing changed.",
            (None, _) if subject.last() > 0 => "This is the first frame.",
            (None, Subject::Replay(_)) => "This is the only frame.",
            (None, Subject::Saves(_)) => "Open several saves at once, oldest first, to step through them.",
            (None, Subject::Game { now: Some(_), .. }) => {
                "There is no history yet. Play a little and come back."
            }
            (None, Subject::Game { now: None, .. }) => {
                "This world can have no history: a type in it is not Clone."
            }
        };
        let pane = Pane { area: right, title: &title, has_focus: self.is_on_changes, when_empty };
        self.list.draw(frame, pane, lines.len(), |index| line(&lines[index], right.width));
    }
}

/// `+1 -2 ~5`. Resources count as changed.
fn tally(changes: &Changes) -> Vec<Span<'static>> {
    let total = |sign| changes.total(sign) + if sign == Sign::Changed { changes.resource_count() } else { 0 };
    let signs = [Sign::Added, Sign::Removed, Sign::Changed].into_iter().filter(|&sign| total(sign) > 0);
    signs
        .map(|sign| Span::styled(format!(" {}{}", sign.symbol(), text::count(total(sign))), style_of(sign)))
        .collect()
}

fn line(change: &Change, width: u16) -> Line<'static> {
    let (indent, what) = match change.is_detail {
        true => ("   ", Span::from(change.what.clone())),
        false if change.entity.is_some() => (" ", change.what.clone().bold()),
        false => (" ", Span::from(change.what.clone())),
    };
    let style = style_of(change.sign);
    let mut line = Line::from(vec![
        Span::styled(format!("{indent}{} ", change.sign.symbol()), style),
        what,
        "  ".into(),
    ]);
    match (&change.before, &change.after) {
        // The old value may take only half of the room, so that the new one is in sight.
        (Some(before), Some(after)) => {
            let room = usize::from(width).saturating_sub(line.width() + 5);
            let before = text::clipped(before, room.saturating_sub(after.chars().count()).max(room / 2));
            line.extend([faint(format!("{before} → ")), Span::styled(after.clone(), style)]);
        }
        _ => line.push_span(faint(change.values())),
    }
    line
}
