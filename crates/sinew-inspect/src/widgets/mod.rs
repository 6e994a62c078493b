//! The parts that the pages are drawn from, and their colours.

mod field;
mod list;
mod popup;

use sinew_term::prelude::*;
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Block, BorderType, Paragraph, Wrap};

pub use field::Field;
pub use list::{List, Pane, Touch};
pub use popup::Popup;

use crate::changes::Sign;

pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const TROUBLE: Style = Style::new().fg(Color::Red).add_modifier(Modifier::BOLD);

/// Keys and what they do, most useful first.
pub type Hints = Vec<(&'static str, &'static str)>;

pub fn style_of(sign: Sign) -> Style {
    match sign {
        Sign::Added => Style::new().green(),
        Sign::Removed => Style::new().red(),
        Sign::Changed => Style::new().yellow(),
    }
}

pub fn faint(text: impl Into<String>) -> Span<'static> {
    Span::styled(text.into(), FAINT)
}

/// The triangle of a row that can be unfolded, or the space for one.
pub fn fold_mark(is_open: Option<bool>) -> &'static str {
    match is_open {
        Some(true) => "▾ ",
        Some(false) => "▸ ",
        None => "  ",
    }
}

pub fn border(title: &str, has_focus: bool) -> Block<'static> {
    let (lines, words) = if has_focus { (ACCENT, HEADING) } else { (FAINT, Style::new().not_dim()) };
    let title = Line::styled(format!(" {title} "), words);
    Block::bordered().border_type(BorderType::Rounded).border_style(lines).title(title)
}

/// A few words in the middle of an area that has nothing else to show.
pub fn draw_remark(frame: &mut Frame<'_>, area: Rect, remark: &str) {
    let area = centered(area, area.width.saturating_sub(4).min(60), 4);
    frame.render_widget(Paragraph::new(remark).style(FAINT).centered().wrap(Wrap { trim: true }), area);
}
