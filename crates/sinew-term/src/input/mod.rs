//! Keys, the mouse and pasted text, and what games make of them.

mod key;
mod keymap;
mod menu;
mod modifiers;
mod mouse;
mod script;

use std::fmt;

pub use key::{Chord, Key};
pub use keymap::KeyMap;
pub use menu::Menu;
pub use modifiers::Modifiers;
pub use mouse::{Mouse, MouseAction};
pub use script::{Script, ScriptError};

use crate::printable;

/// One thing that the player did. It prints as a [`Script`] spells it, with control characters written out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// For [`Scene::input`](crate::Scene::input).
    Key(Key),
    /// For [`Scene::mouse`](crate::Scene::mouse), or a [button](crate::Context::button).
    Mouse(Mouse),
    /// For [`Scene::paste`](crate::Scene::paste).
    Paste(String),
}

impl Input {
    /// Terminals send a pasted line end as a carriage return.
    pub(crate) fn pasted(text: &str) -> Input {
        Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

impl From<Key> for Input {
    fn from(key: Key) -> Input {
        Input::Key(key)
    }
}

impl From<Mouse> for Input {
    fn from(mouse: Mouse) -> Input {
        Input::Mouse(mouse)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Key(key) => key.fmt(f),
            Input::Mouse(mouse) => mouse.fmt(f),
            Input::Paste(text) => f.pad(&format!("<paste>{}</paste>", printable(text))),
        }
    }
}
