use std::fmt;

use super::Modifiers;
use crate::printable;

/// One press of a key. Releases are never reported.
///
/// It prints as a [`Script`](crate::Script) spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Key {
    /// A character as typed, so Shift-A is `'A'` and the space bar is `' '`.
    Char(char),
    /// Control with a lower-case letter. Ctrl-C and Ctrl-Z never reach a scene.
    Ctrl(char),
    /// Alt with a character.
    Alt(char),
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// Enter or Return.
    Enter,
    /// Escape.
    Esc,
    /// Tab.
    Tab,
    /// Shift-Tab.
    BackTab,
    /// Backspace.
    Backspace,
    /// Delete.
    Delete,
    /// Insert.
    Insert,
    /// Home.
    Home,
    /// End.
    End,
    /// Page Up.
    PageUp,
    /// Page Down.
    PageDown,
    /// A function key, from 1 to 12.
    F(u8),
    /// Any other key with modifiers, such as Ctrl-Left or Alt-Backspace. Make one with [`Key::with`].
    Chord(Chord),
}

/// What a [`Key::Chord`] holds. Read it with [`Key::modifiers`] and [`Key::unmodified`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chord {
    modifiers: Modifiers,
    base: Base,
}

/// A key without modifiers. It is not a `Key`, since a `Key` cannot hold another and stay `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Base {
    Char(char),
    F(u8),
    /// Its position in `NAMED`.
    Named(u8),
}

pub(super) const NAMED: [(&str, Key); 16] = [
    ("left", Key::Left),
    ("right", Key::Right),
    ("up", Key::Up),
    ("down", Key::Down),
    ("enter", Key::Enter),
    ("esc", Key::Esc),
    ("tab", Key::Tab),
    ("backtab", Key::BackTab),
    ("backspace", Key::Backspace),
    ("delete", Key::Delete),
    ("insert", Key::Insert),
    ("home", Key::Home),
    ("end", Key::End),
    ("pageup", Key::PageUp),
    ("pagedown", Key::PageDown),
    ("lt", Key::Char('<')),
];

impl Key {
    /// This key with `modifiers` held as well. Each combination has one form, so results can be compared.
    ///
    /// ```
    /// use sinew_term::{Key, Modifiers};
    ///
    /// let word_left = Key::Left.with(Modifiers::CTRL);
    /// assert_eq!((word_left.modifiers(), word_left.unmodified()), (Modifiers::CTRL, Key::Left));
    /// assert_eq!(Key::Char('x').with(Modifiers::ALT), Key::Alt('x'));
    /// ```
    #[must_use]
    pub fn with(self, modifiers: Modifiers) -> Key {
        let mut held = self.modifiers() | modifiers;
        let key = match self.unmodified() {
            Key::Char(c) if held.contains(Modifiers::CTRL) => Key::Char(c.to_ascii_lowercase()),
            Key::Char(c) if held.contains(Modifiers::SHIFT) => {
                held -= Modifiers::SHIFT;
                Key::Char(c.to_ascii_uppercase())
            }
            Key::Tab | Key::BackTab if held.contains(Modifiers::SHIFT) => {
                held -= Modifiers::SHIFT;
                Key::BackTab
            }
            key => key,
        };
        let base = match key {
            _ if held.is_empty() => return key,
            Key::Char(c) if held == Modifiers::CTRL => return Key::Ctrl(c),
            Key::Char(c) if held == Modifiers::ALT => return Key::Alt(c),
            Key::Char(c) => Base::Char(c),
            Key::F(number) => Base::F(number),
            _ => {
                let position = NAMED.iter().position(|&(_, named)| named == key);
                Base::Named(position.expect("every other key has a name") as u8)
            }
        };
        Key::Chord(Chord { modifiers: held, base })
    }

    /// The keys that were held. Shift is not among them where it made a capital, a symbol or `BackTab`.
    pub fn modifiers(self) -> Modifiers {
        match self {
            Key::Ctrl(_) => Modifiers::CTRL,
            Key::Alt(_) => Modifiers::ALT,
            Key::Chord(chord) => chord.modifiers,
            _ => Modifiers::empty(),
        }
    }

    /// The key without its [modifiers](Key::modifiers).
    #[must_use]
    pub fn unmodified(self) -> Key {
        match self {
            Key::Ctrl(c) | Key::Alt(c) | Key::Chord(Chord { base: Base::Char(c), .. }) => Key::Char(c),
            Key::Chord(Chord { base: Base::F(number), .. }) => Key::F(number),
            Key::Chord(Chord { base: Base::Named(position), .. }) => NAMED[usize::from(position)].1,
            key => key,
        }
    }

    /// Shift-Left as Left, for a player who steers with Shift down.
    pub(super) fn unshifted(self) -> Key {
        self.unmodified().with(self.modifiers() - Modifiers::SHIFT)
    }

    /// The same key with its letter in lower case, for a `match` that ignores Shift and Caps Lock.
    #[must_use]
    pub fn to_lowercase(self) -> Key {
        let lower = |c: char| c.to_lowercase().next().unwrap_or(c);
        match self {
            Key::Char(c) => Key::Char(lower(c)),
            Key::Ctrl(c) => Key::Ctrl(lower(c)),
            Key::Alt(c) => Key::Alt(lower(c)),
            Key::Chord(Chord { modifiers, base: Base::Char(c) }) => Key::Char(lower(c)).with(modifiers),
            other => other,
        }
    }

    /// The key that a script writes as `<name>`, in either letter case.
    pub(super) fn named(name: &str) -> Option<Key> {
        let name = name.to_ascii_lowercase();
        let (modifiers, name) = Modifiers::split_prefix(&name);
        let function = || name.strip_prefix('f')?.parse().ok().filter(|n| (1..=12).contains(n));
        (NAMED.iter().find(|(known, _)| *known == name).map(|&(_, key)| key))
            .or_else(|| (name == "space").then_some(Key::Char(' ')))
            .or_else(|| name.parse().ok().map(Key::Char))
            .or_else(|| function().map(Key::F))
            .map(|key| key.with(modifiers))
    }
}

/// The key that types this character, so `'\n'` is Enter and `'\u{1}'` is Ctrl-A.
impl From<char> for Key {
    fn from(typed: char) -> Key {
        match typed {
            '\r' | '\n' => Key::Enter,
            '\t' => Key::Tab,
            '\u{1b}' => Key::Esc,
            '\u{8}' | '\u{7f}' => Key::Backspace,
            '\0'..='\u{1f}' => Key::Ctrl(char::from(typed as u8 + b'@').to_ascii_lowercase()),
            _ => Key::Char(typed),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = self.modifiers().prefix();
        let key = self.unmodified();
        let spelling = match (NAMED.iter().find(|&&(_, named)| named == key), key) {
            (Some((name, _)), _) => format!("<{prefix}{name}>"),
            (None, Key::Char(c)) if prefix.is_empty() => c.to_string(),
            (None, Key::Char(' ')) => format!("<{prefix}space>"),
            (None, Key::Char(c)) => format!("<{prefix}{c}>"),
            (None, Key::F(n)) => format!("<{prefix}f{n}>"),
            (None, other) => format!("<{other:?}>"),
        };
        f.pad(&printable(&spelling))
    }
}
