//! A terminal reports the mouse as what was done and in which cell. What lies in that cell is for the scene
//! to know, since it drew it.

use std::fmt;

use ratatui::layout::Rect;

use super::Modifiers;

/// One use of the mouse. It prints as a [`Script`](crate::Script) spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mouse {
    /// What was done.
    pub action: MouseAction,
    /// The column, from 0 at the left.
    pub x: u16,
    /// The row, from 0 at the top.
    pub y: u16,
    /// The keys held. Most terminals keep Shift and the mouse for selecting text.
    pub modifiers: Modifiers,
}

/// What was done with the [`Mouse`]. Moving it with no button down is not reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MouseAction {
    /// The left button went down.
    Click,
    /// The pointer moved with the left button down.
    Drag,
    /// The left button came up.
    Release,
    /// The right button went down.
    RightClick,
    /// The middle button went down.
    MiddleClick,
    /// The wheel turned a notch away from the player.
    WheelUp,
    /// The wheel turned a notch towards the player.
    WheelDown,
}

const NAMED: [(&str, MouseAction); 7] = [
    ("click", MouseAction::Click),
    ("drag", MouseAction::Drag),
    ("release", MouseAction::Release),
    ("rightclick", MouseAction::RightClick),
    ("middleclick", MouseAction::MiddleClick),
    ("wheelup", MouseAction::WheelUp),
    ("wheeldown", MouseAction::WheelDown),
];

impl Mouse {
    /// An action in a cell, with no key held.
    pub fn new(action: MouseAction, x: u16, y: u16) -> Mouse {
        Mouse { action, x, y, modifiers: Modifiers::empty() }
    }

    /// Whether the pointer is in `area`.
    pub fn is_in(self, area: Rect) -> bool {
        area.contains((self.x, self.y).into())
    }

    /// Whether this is a [click](MouseAction::Click) in `area`.
    pub fn is_click_in(self, area: Rect) -> bool {
        self.action == MouseAction::Click && self.is_in(area)
    }

    /// What a script writes as `<name>`, in either letter case.
    pub(super) fn named(name: &str) -> Option<Mouse> {
        let name = name.to_ascii_lowercase();
        let (modifiers, name) = Modifiers::split_prefix(&name);
        let (name, cell) = name.split_once('-')?;
        let (x, y) = cell.split_once('-')?;
        let &(_, action) = NAMED.iter().find(|(known, _)| *known == name)?;
        Some(Mouse { action, x: x.parse().ok()?, y: y.parse().ok()?, modifiers })
    }
}

impl fmt::Display for Mouse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = NAMED.iter().find(|(_, action)| *action == self.action).ok_or(fmt::Error)?;
        f.pad(&format!("<{}{name}-{}-{}>", self.modifiers.prefix(), self.x, self.y))
    }
}
