//! The bar above the felt and the two below it.

use sinew_term::prelude::*;
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::Clear;

use super::Cx;
use super::buttons::Buttons;
use super::casinos::Casinos;
use crate::art::{self, GOLD, GREY, RAIL, WHITE};
use crate::career::{Career, Casino, Move, STARTING_BANKROLL};
use crate::rules::{Action, Chips};

/// In the order that they are offered.
pub const ACTION_KEYS: [(char, Action); 7] = [
    ('H', Action::Hit),
    ('S', Action::Stand),
    ('D', Action::Double),
    ('X', Action::Split),
    ('R', Action::Surrender),
    ('Y', Action::Insure),
    ('N', Action::Decline),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Remark {
    /// The player asked for the basic-strategy play.
    Hint(Action),
    /// The last decision was not this one.
    Missed(Action),
    TakenBack,
}

pub struct View<'a> {
    pub career: &'a Career,
    pub bankroll: Chips,
    /// While cards are moving, nothing is shown that would tell how the round turns out.
    pub dealing: bool,
    pub remark: Option<Remark>,
    pub goal: Option<Casino>,
}

impl View<'_> {
    /// The three bars, from the top, each as its left and its right side.
    pub fn bars(&self) -> [[Buttons; 2]; 3] {
        let mut always = Buttons::default();
        always.add(GAP, label("P", "pause"), 'p');
        always.add(GAP, label("?", "help"), '?');
        [
            [self.place().into(), self.score().into()],
            [self.money().into(), self.note().into()],
            [self.moves(), always],
        ]
    }

    fn place(&self) -> Line<'static> {
        let (least, most) = self.career.casino.limits();
        let details = format!("  {least}–{most}  seed {}", self.career.seed);
        Line::from(vec![self.career.casino.name().fg(GOLD).bold(), details.fg(GREY)])
    }

    fn score(&self) -> Line<'static> {
        let mut line = Line::default();
        if self.career.round_number() > 0 {
            line.extend(figure("Round ", self.career.round_number()));
        }
        if let Some(percent) = self.career.record.strategy_percent() {
            line.extend(figure("  Strategy ", format!("{percent}%")));
        }
        line
    }

    fn money(&self) -> Line<'static> {
        let mut line = Line::from_iter(figure("Bankroll ", self.bankroll));
        if !self.dealing && self.career.next() == Some(Move::Deal) {
            line.push_span("   Bet ".fg(GREY));
            line.extend(art::pile(self.career.bet));
        }
        line
    }

    fn note(&self) -> Line<'static> {
        let reached = self.goal.filter(|&goal| !self.dealing && self.career.is_open(goal));
        let next = self.career.next().filter(|_| !self.dealing);
        let note = match (next, reached, self.remark) {
            (.., Some(Remark::TakenBack)) => "Taken back. Is a system off?".fg(art::LOSS).bold(),
            (Some(Move::FreshStart), ..) => "You are broke".fg(art::LOSS).bold(),
            (Some(Move::GoTo(_)), ..) => "You cannot meet the minimum here".fg(art::LOSS).bold(),
            (_, Some(casino), _) => format!("{} is open!", casino.name()).fg(GOLD).bold(),
            (.., Some(Remark::Hint(action))) => format!("Basic strategy: {}", action.name()).fg(GOLD).bold(),
            (.., Some(Remark::Missed(action))) => format!("Better play: {}", action.name()).fg(art::LOSS),
            _ => self
                .goal
                .map_or(Span::default(), |goal| format!("{} at {}", goal.name(), goal.opens_at()).fg(GREY)),
        };
        note.into()
    }

    fn moves(&self) -> Buttons {
        let mut moves = Buttons::default();
        let going_on = match self.career.next() {
            _ if self.dealing => return moves,
            None => return self.actions(),
            Some(Move::GoTo(casino)) => format!("move to {}", casino.name()),
            Some(Move::FreshStart) => format!("fresh start with {STARTING_BANKROLL}"),
            Some(_) => {
                moves.add("", "← ".fg(GOLD).bold(), Key::Left);
                moves.add("bet", " →".fg(GOLD).bold(), Key::Right);
                "deal".to_owned()
            }
        };
        moves.add(GAP, label("Enter", &going_on), Key::Enter);
        if Casinos::is_offered(self.career) {
            moves.add(GAP, label("C", "casinos"), 'c');
        }
        moves
    }

    fn actions(&self) -> Buttons {
        let legal = self.career.legal();
        let mut actions = Buttons::default();
        for (letter, action) in ACTION_KEYS.into_iter().filter(|&(_, action)| legal.contains(action)) {
            let cost = self.career.spots[0].stake.half();
            let words =
                if action == Action::Insure { format!("insure for {cost}") } else { action.name().into() };
            let mut label = label(letter, &words);
            if self.remark == Some(Remark::Hint(action)) {
                label.spans.iter_mut().for_each(|span| span.style = SELECTED.fg(GOLD));
            }
            actions.add(GAP, label, letter);
        }
        actions.add(GAP, label("T", "hint"), 't');
        actions
    }
}

fn figure(name: &'static str, value: impl ToString) -> [Span<'static>; 2] {
    [name.fg(GREY), value.to_string().fg(WHITE).bold()]
}

/// A key and what it does.
fn label(key: impl ToString, meaning: &str) -> Line<'static> {
    Line::from_iter([key.to_string().fg(GOLD).bold(), format!(" {meaning}").into()])
}

const GAP: &str = "  ";

/// The right side of a bar gives way if there is no room for both.
pub fn draw(frame: &mut Frame, cx: &mut Cx, bars: [[Buttons; 2]; 3]) {
    let bottom = frame.area().bottom();
    for (y, [left, right]) in [0, bottom.saturating_sub(2), bottom.saturating_sub(1)].into_iter().zip(bars) {
        let row = Rect { y, height: 1, ..frame.area() };
        frame.render_widget(Clear, row);
        frame.buffer_mut().set_style(row, RAIL);
        let inside = Rect { x: row.x + 1, width: row.width.saturating_sub(2), ..row };
        if left.width() + right.width() < inside.width {
            let place = Rect { x: inside.right() - right.width(), width: right.width(), ..inside };
            right.draw(frame, cx, place);
        }
        left.draw(frame, cx, inside);
    }
}
