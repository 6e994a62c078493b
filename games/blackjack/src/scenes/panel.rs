//! The box that the menus and the help are shown in.

use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::{Block, BorderType, Clear, Padding};

use super::Cx;
use super::buttons::Buttons;
use crate::art::{GOLD, GREY, RAIL};

/// Draws an empty box in the middle of the window, and gives the `inside` that was asked for. Its
/// `footer` offers keys.
pub fn panel(
    frame: &mut Frame,
    cx: &mut Cx,
    title: &str,
    footer: &[(&'static str, Key)],
    inside: Size,
) -> Rect {
    let padding = u16::from(inside.height + 4 <= frame.area().height);
    let area = centered(frame.area(), inside.width + 4, inside.height + 2 + 2 * padding);
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().fg(GOLD))
        .title(Line::from(format!(" {title} ")).bold().centered())
        .padding(Padding::symmetric(1, padding))
        .style(RAIL);
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    let mut buttons = Buttons::default();
    for &(label, key) in footer {
        buttons.add("·".fg(GREY), format!(" {label} ").fg(GREY), key);
    }
    let edge = Rect { y: area.bottom() - 1, height: 1, ..area };
    let place = centered(edge, buttons.width(), 1);
    buttons.draw(frame, cx, place);
    inner
}
