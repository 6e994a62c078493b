//! Finds the slips that serde lets pass.
//!
//! Serde skips a field that a type lacks. That suits an old save, but in a file that a person wrote it hides a typing
//! mistake. Checking every name would slow every value down, so a first reading only notes its doubts, and a value
//! that raised some is read again, strictly.

use super::fault::{Fault, Result, fault};
use super::{Decoder, Token};
use crate::error::affixed;
use crate::nearest::nearest;

#[derive(Default)]
pub(crate) struct Scrutiny {
    /// Whether to refuse an unknown name, and a number or text in place of a handle.
    pub is_strict: bool,
    /// Whether something was skipped, or taken by a type that does not say which names it knows.
    pub has_doubts: bool,
}

/// The fault for a name that is not among the known ones.
#[cold]
pub(crate) fn unknown_name(noun: &str, name: &str, known: &[&str]) -> Fault {
    // Comparing two names costs the product of their lengths.
    let nearest = if name.len() <= 200 { nearest(name, known) } else { None };
    let nearest = nearest.map(|(_, nearest)| format!("{nearest:?}"));
    let hint = match known.len() {
        1..=12 if nearest.is_none() => format!("; there is only {}", known.join(", ")),
        _ => affixed("; did you mean ", nearest, "?"),
    };
    fault!("there is no {noun} {name:?}{hint}")
}

impl Decoder<'_> {
    /// Before a struct or an enum, with the names of its fields or variants.
    #[inline]
    pub(super) fn check_names(&self, noun: &str, known: &[&str]) -> Result<()> {
        if self.scrutiny.is_strict { self.refuse_other_names(noun, known) } else { Ok(()) }
    }

    #[cold]
    fn refuse_other_names(&self, noun: &str, known: &[&str]) -> Result<()> {
        let check = |token| match token {
            Token::Text(name) if !known.contains(&name) && noun == "field" => {
                Err(unknown_name(noun, name, known).under(format_args!(".{name}")))
            }
            Token::Text(name) if !known.contains(&name) => Err(unknown_name(noun, name, known)),
            _ => Ok(()),
        };
        match self.upcoming().open() {
            (Token::Map(_), entries) => entries.step_by(2).try_for_each(|key| check(key.token())),
            (name, _) if noun == "variant" => check(name),
            _ => Ok(()),
        }
    }

    /// Where a type wants a handle, and the data has something else.
    #[cold]
    pub(super) fn doubt_handle(&mut self) -> Result<()> {
        self.scrutiny.has_doubts = true;
        match self.scrutiny.is_strict {
            true => Err(self.mismatch(&r#"a reference such as {"$ref": "Tank.Turret"}"#)),
            false => Ok(()),
        }
    }
}
