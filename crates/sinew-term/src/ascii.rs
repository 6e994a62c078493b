//! A terminal outside UTF-8 shows every other character as rubbish, or all as the same mark, so that one suit
//! looks like the next. Each is given the nearest ASCII character in its place.

use std::sync::LazyLock;

use ratatui::buffer::Buffer;
use unicode_width::UnicodeWidthStr;

/// Whether the terminal can be trusted with ASCII only, by the locale. With none set, it is POSIX's own.
pub(crate) fn is_needed() -> bool {
    static IS_NEEDED: LazyLock<bool> = LazyLock::new(|| {
        let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(std::env::var_os);
        let locale = settings.find(|setting| !setting.is_empty()).unwrap_or_default();
        cfg!(unix) && !locale.to_string_lossy().to_lowercase().replace('-', "").contains("utf8")
    });
    *IS_NEEDED
}

/// Leaves every cell where it is: a wide character becomes two narrow ones.
pub(crate) fn convert_frame(buffer: &mut Buffer) {
    for row in buffer.area.rows() {
        for x in row.left()..row.right() {
            let cell = &mut buffer[(x, row.y)];
            let Some(first) = cell.symbol().chars().next().filter(|_| !cell.symbol().is_ascii()) else {
                continue;
            };
            let is_wide = cell.symbol().width() > 1;
            let cell = cell.set_char(nearest(first));
            if is_wide && x + 1 < row.right() {
                let copy = cell.clone();
                buffer[(x + 1, row.y)] = copy;
            }
        }
    }
}

/// For text that is printed, where there is room for more than one character. Only drawing is replaced:
/// letters may be data, which must not change.
pub(crate) fn convert_text(text: &str) -> String {
    let convert = |c: char| if nearest(c) == '?' { c } else { nearest(c) };
    text.replace('→', "->").replace('±', "+/-").replace('…', "...").chars().map(convert).collect()
}

fn nearest(c: char) -> char {
    match c {
        '\0'..='\x7f' => c,
        '♠' | '♤' => 'S',
        '♥' | '♡' => 'H',
        '♦' | '♢' => 'D',
        '♣' | '♧' => 'C',
        '←' | '◀' | '◂' => '<',
        '→' | '▶' | '▸' => '>',
        '↑' | '▲' | '▴' => '^',
        '↓' | '▼' | '▾' => 'v',
        '─' | '┄' | '┈' | '╌' | '–' | '—' | '−' | '·' => '-',
        '━' | '═' => '=',
        '│' | '║' | '┆' | '┊' | '╎' | '▏' | '▎' | '▍' => '|',
        '╱' | '▞' => '/',
        '╲' | '▚' => '\\',
        '╳' | '×' => 'x',
        '┃' => '#',
        '\u{2500}'..='\u{257f}' | '±' | '✓' => '+',
        '▀' | '▔' | '▘' | '▝' | '“' | '”' => '"',
        '▁'..='▄' | '▖' | '▗' => ',',
        '░' => '.',
        '▒' => ':',
        '\u{2580}'..='\u{259f}' | '■' => '#',
        '●' | '○' | '°' | 'ö' => 'o',
        '◆' | '•' | '★' => '*',
        '‘' | '’' => '\'',
        '…' => '~',
        'µ' => 'u',
        '\u{a0}' => ' ',
        _ => '?',
    }
}
