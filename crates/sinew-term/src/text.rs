//! Keeps text as text, and frames legible without colour.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use unicode_width::UnicodeWidthStr;

/// The style of a selection that stays visible without colour.
pub const SELECTED: Style = Style::new().add_modifier(Modifier::BOLD.union(Modifier::REVERSED));

/// `text` with each control character, and each that reorders text, written out as an escape.
///
/// No frame can send such characters to the terminal in any case, but ratatui's widgets drop them
/// silently. Pass names and messages from outside the program through this so that they are seen.
///
/// ```
/// assert_eq!(sinew_term::printable("Orc\u{1b}[2J\n"), r"Orc\u{1b}[2J\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    sinew::reflect::printable(text)
}

/// A `width` by `height` box in the middle of `area`, shrunk to fit it.
pub fn centered(area: Rect, width: u16, height: u16) -> Rect {
    let (width, height) = (width.min(area.width), height.min(area.height));
    Rect::new(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)
}

pub(crate) fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// What stands for a control character where there is only one cell for it.
pub(crate) fn control_picture(c: char) -> char {
    let picture = match c {
        '\0'..='\u{1f}' => char::from_u32(0x2400 + u32::from(c)),
        '\u{7f}' => Some('\u{2421}'),
        _ => None,
    };
    picture.unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The last pass over every frame, whatever drew it.
pub(crate) fn finish_frame(buffer: &mut Buffer, color: bool) {
    for cell in &mut buffer.content {
        if let Some(control) = cell.symbol().chars().find(|&c| is_control(c)) {
            cell.set_char(control_picture(control));
        }
        if !color {
            if cell.fg == Color::DarkGray {
                cell.modifier.insert(Modifier::DIM);
            }
            (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
        }
    }
}

/// One line for each row, without its trailing spaces.
pub(crate) fn buffer_text(buffer: &Buffer) -> String {
    let line = |row: Rect| {
        let (mut line, mut x) = (String::new(), usize::from(row.left()));
        while x < row.right().into() {
            let symbol = buffer[(x as u16, row.y)].symbol();
            line.push_str(symbol);
            x += symbol.width().max(1);
        }
        line.trim_end_matches(' ').to_owned()
    };
    buffer.area.rows().map(line).collect::<Vec<_>>().join("\n")
}
