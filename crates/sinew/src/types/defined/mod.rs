//! Types that are defined at run time, by a script, an editor or a file.
//!
//! All of the library's untyped code works from a [`TypeInfo`](crate::raw::TypeInfo), and does not care who made it.
//! So a definition is turned into one, whose functions read and write a value just as serde's derive would for a
//! struct with those fields. Nothing else then needs to know of it.
//!
//! | File | Job |
//! |---|---|
//! | `fields`, `definition` | what was declared, checked, and its one spelling |
//! | `intern` | one description for each definition in the process, under a cap |
//! | `node` | where each field lies in a record |
//! | `write`, `read`, `functions` | a record as a serde type |

mod definition;
mod fields;
mod functions;
mod intern;
mod node;
mod read;
mod write;

pub use definition::Definition;
pub use fields::Fields;
pub(crate) use intern::{from_file, from_program};

use crate::error::{Error, printable};
use std::fmt::Display;

/// Definitions come from files, and their errors go to terminals.
fn bad_definition(reason: impl Display) -> Error {
    Error::BadDefinition(printable(&reason.to_string()).into_owned())
}

/// The start of a text that may be of any length, for a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
