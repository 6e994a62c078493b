//! JSON Pointers (RFC 6901), which name a field within a value.

use crate::error::{affixed, printable};
use crate::nearest::nearest;

/// The names and positions that it goes through; none for the whole value.
pub(crate) fn steps(pointer: &str) -> Result<Vec<String>, String> {
    let mut steps = pointer.split('/');
    if steps.next() != Some("") {
        return Err(format!("{} is not a JSON Pointer; write one as in \"/stats/hp\"", quote(pointer)));
    }
    Ok(steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
}

/// The message for a step that is not among the `known` ones.
pub(crate) fn dead_end(pointer: &str, step: &str, known: &[&str]) -> String {
    let nearest = nearest(step, known).map(|(_, nearest)| quote(nearest));
    format!("there is no {} in {}{}", quote(step), quote(pointer), affixed("; did you mean ", nearest, "?"))
}

/// A pointer may come from anyone, and be of any length.
pub(crate) fn quote(text: &str) -> String {
    let end = text.floor_char_boundary(200);
    format!("\"{}{}\"", printable(&text[..end]), if end < text.len() { "…" } else { "" })
}
