use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::{Key, Mouse, MouseAction};
use crate::{SELECTED, printable};

/// A list of choices whose selection wraps round. `&Menu` is a widget.
///
/// ```
/// use sinew_term::{Key, Menu};
///
/// let mut menu = Menu::new([("Play", 1), ("Help", 2), ("Quit", 3)]);
/// assert_eq!(menu.handle(Key::Up), None);
/// assert_eq!(menu.handle(Key::Enter), Some(3));
/// ```
#[derive(Clone, Debug)]
pub struct Menu<T> {
    entries: Vec<Entry<T>>,
    index: usize,
    style: Style,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    label: String,
    value: T,
    enabled: bool,
}

const MARKER: &str = "> ";

impl<T> Default for Menu<T> {
    fn default() -> Menu<T> {
        Menu::new::<&str>([])
    }
}

impl<T> Menu<T> {
    /// A menu of labelled values, with the first selected.
    pub fn new<L: AsRef<str>>(entries: impl IntoIterator<Item = (L, T)>) -> Menu<T> {
        let entry = |(label, value): (L, T)| Entry {
            label: printable(label.as_ref()).into_owned(),
            value,
            enabled: true,
        };
        Menu { entries: entries.into_iter().map(entry).collect(), index: 0, style: Style::new() }
    }

    /// Draws the entries in `style`. The selected one is also marked and reversed.
    #[must_use]
    pub fn styled(self, style: Style) -> Menu<T> {
        Menu { style, ..self }
    }

    /// Moves on Up, Down, W and S, and gives the selected value on Enter or space.
    pub fn handle(&mut self, key: Key) -> Option<T>
    where
        T: Clone,
    {
        match key.to_lowercase().unshifted() {
            Key::Up | Key::Char('w') => self.step(self.entries.len().saturating_sub(1)),
            Key::Down | Key::Char('s') => self.step(1),
            Key::Enter | Key::Char(' ') => return self.selected().cloned(),
            _ => {}
        }
        None
    }

    /// Moves on the wheel, and gives the value of an entry that is clicked. `area` is where the menu was
    /// last drawn. The wheel stops at the ends, since one flick of it may be dozens of notches.
    pub fn handle_mouse(&mut self, mouse: Mouse, area: Rect) -> Option<T>
    where
        T: Clone,
    {
        let is_enabled = |&index: &usize| self.entries.get(index).is_some_and(|entry| entry.enabled);
        self.index = match mouse.action {
            MouseAction::WheelUp => (0..self.index).rfind(is_enabled)?,
            MouseAction::WheelDown => (self.index + 1..self.entries.len()).find(is_enabled)?,
            _ if mouse.is_click_in(area) => {
                Some(self.first_shown(area) + usize::from(mouse.y - area.y)).filter(is_enabled)?
            }
            _ => return None,
        };
        self.selected().filter(|_| mouse.action == MouseAction::Click).cloned()
    }

    /// The selected value, unless no entry is enabled.
    pub fn selected(&self) -> Option<&T> {
        self.entries.get(self.index).filter(|entry| entry.enabled).map(|entry| &entry.value)
    }

    /// Which entry is selected, from 0.
    pub fn selected_index(&self) -> usize {
        self.index
    }

    /// Selects that entry, if it exists and is enabled.
    pub fn select(&mut self, index: usize) {
        if self.entries.get(index).is_some_and(|entry| entry.enabled) {
            self.index = index;
        }
    }

    /// Enables or disables an entry. A disabled one is dimmed, and the selection skips it.
    pub fn set_enabled(&mut self, index: usize, enabled: bool) {
        if let Some(entry) = self.entries.get_mut(index) {
            entry.enabled = enabled;
        }
        if self.selected().is_none() {
            self.step(1);
        }
    }

    /// The room needed to show every entry. With fewer rows, the menu scrolls to its selection.
    pub fn size(&self) -> Size {
        let widest = self.entries.iter().map(|entry| entry.label.width()).max().unwrap_or(0);
        let cells = |count: usize| u16::try_from(count).unwrap_or(u16::MAX);
        Size::new(cells(widest + 2 * MARKER.len()), cells(self.entries.len()))
    }

    fn first_shown(&self, area: Rect) -> usize {
        (self.index + 1).saturating_sub(area.height.into())
    }

    fn step(&mut self, stride: usize) {
        let count = self.entries.len();
        let mut onward = (1..=count).map(|steps| (self.index + steps * stride) % count);
        self.index = onward.find(|&index| self.entries[index].enabled).unwrap_or(self.index);
    }
}

impl<T> Widget for &Menu<T> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let area = area.intersection(buffer.area);
        let first = self.first_shown(area);
        for (row, (index, entry)) in area.rows().zip(self.entries.iter().enumerate().skip(first)) {
            let (marker, style) = match (entry.enabled, index == self.index) {
                (true, true) => (MARKER, self.style.patch(SELECTED)),
                (true, false) => ("", self.style),
                (false, _) => ("", self.style.add_modifier(Modifier::DIM)),
            };
            let (label, indent, width) = (&entry.label, MARKER.len(), usize::from(row.width));
            buffer.set_stringn(row.x, row.y, format!("{marker:indent$}{label}{:width$}", ""), width, style);
        }
    }
}
