use std::fmt;
use std::str::FromStr;

use super::key::{Key, NAMED};
use super::{Input, Mouse};

const PASTE_END: &str = "</paste>";

/// Keys, uses of the mouse and pastes, written as text: `"dd <left><click-12-3><enter>"`.
///
/// Each character is a key. The others are named in angle brackets, in either letter case: `<left>`,
/// `<right>`, `<up>`, `<down>`, `<enter>`, `<esc>`, `<tab>`, `<backtab>`, `<backspace>`, `<delete>`,
/// `<insert>`, `<home>`, `<end>`, `<pageup>`, `<pagedown>`, `<space>`, and `<f1>` to `<f12>`. A `<` that opens
/// no name is itself a key, as is `<lt>`.
///
/// The mouse is `<click-X-Y>`, with the column and row from 0, and likewise `drag`, `release`, `rightclick`,
/// `middleclick`, `wheelup` and `wheeldown`. Modifiers go first, as in `<ctrl-x>`, `<alt-shift-left>` or
/// `<ctrl-click-0-0>`. `<paste>text</paste>` is a paste.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    inputs: Vec<Input>,
    keys: Vec<Key>,
}

impl Script {
    /// All that the script does, in order.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The keys alone, in order.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }
}

impl FromStr for Script {
    type Err = ScriptError;

    fn from_str(text: &str) -> Result<Script, ScriptError> {
        let mut script = Script::default();
        let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
        while let Some(first) = rest.chars().next() {
            let (input, after) = match bracketed_name(rest) {
                Some(name) => named(name, &rest[name.len() + 2..]).ok_or_else(|| ScriptError {
                    name: name.to_owned(),
                    column: text[..text.len() - rest.len()].chars().count() + 1,
                })?,
                None => {
                    (Key::from(first).into(), rest.strip_prefix("\r\n").unwrap_or(&rest[first.len_utf8()..]))
                }
            };
            if let Input::Key(key) = input {
                script.keys.push(key);
            }
            script.inputs.push(input);
            rest = after;
        }
        Ok(script)
    }
}

/// What `<name>` stands for, and how much of the text `after` it is left.
fn named<'a>(name: &str, after: &'a str) -> Option<(Input, &'a str)> {
    if name.eq_ignore_ascii_case("paste") {
        let is_end = |bytes: &[u8]| bytes.eq_ignore_ascii_case(PASTE_END.as_bytes());
        let end = after.as_bytes().windows(PASTE_END.len()).position(is_end)?;
        return Some((Input::pasted(&after[..end]), &after[end + PASTE_END.len()..]));
    }
    let input = Key::named(name).map(Input::Key).or_else(|| Mouse::named(name).map(Input::Mouse))?;
    Some((input, after))
}

fn bracketed_name(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('<')?;
    let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '-')?;
    (end > 1 && inside[end..].starts_with('>')).then(|| &inside[..end])
}

/// A [`Script`] named a key that does not exist, or left a paste open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptError {
    /// What stood between the brackets.
    pub name: String,
    /// Where the `<` stood, in characters from 1.
    pub column: usize,
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.eq_ignore_ascii_case("paste") {
            return write!(f, "the <{}> at column {} has no {PASTE_END}", self.name, self.column);
        }
        write!(f, "unknown key <{}> at column {}; the named keys are ", self.name, self.column)?;
        NAMED.iter().try_for_each(|(name, _)| write!(f, "<{name}>, "))?;
        f.write_str("<space>, <f1> to <f12>, <ctrl-x> and <alt-x>, and the mouse is like <click-X-Y>")
    }
}

impl std::error::Error for ScriptError {}
