//! The first stage: between the bytes of a file and one well-formed tree of encoded values.
//!
//! A file may be in either form, damaged, or no save at all. This stage settles all that, and knows
//! nothing of what the tree means. `stream` and `atomic` read and write the bytes, `binary` adds and checks
//! the header and the hashes, and `text` finds the encoding of JSON.

pub(crate) mod atomic;
pub(super) mod binary;
pub(crate) mod stream;
pub(crate) mod text;

use std::borrow::Cow;

use super::Format;
use crate::codec::fault::{Fault, Result, fault};
use crate::codec::{Encoder, MAX_DEPTH, SharedBytes, parse_json};

/// The newest version of the format. The binary form is written in it, and JSON in the oldest that holds the save.
pub(super) const VERSION: u32 = 2;

/// The levels of a JSON file itself that can enclose a value.
const OWN_DEPTH: u32 = 4;

/// Hears what fraction of the work is done.
pub(super) type OnProgress<'a> = &'a mut dyn FnMut(f32);

/// The tree in a file, which is well formed and no deeper than the limit.
pub(super) enum FileTree {
    Json(Encoder),
    /// Its columns go on to share these bytes.
    Binary {
        tree: SharedBytes,
        version: u32,
    },
}

impl FileTree {
    /// Takes the bytes, so that JSON is freed as soon as it is parsed.
    pub fn decode(bytes: Cow<'_, [u8]>, progress: OnProgress<'_>) -> Result<FileTree> {
        if recognise(&bytes)? == Format::Binary {
            let (place, version) = binary::check(&bytes)?;
            let file = SharedBytes::new(bytes.into_owned());
            return Ok(FileTree::Binary { tree: file.part(&file[place]), version });
        }
        let text = text::decode(&bytes)?;
        let text = text.trim_start_matches('\u{feff}');
        let mut progress = |done| progress(done as f32 / text.len() as f32);
        parse_json(text, MAX_DEPTH + OWN_DEPTH, &mut progress).map(FileTree::Json)
    }
}

/// Tells the form from the first bytes of a file.
fn recognise(start: &[u8]) -> Result<Format> {
    match start.first() {
        None => Err(fault!("the save is empty")),
        Some(&first) if first == binary::MAGIC[0] => Ok(Format::Binary),
        Some(_) if text::may_be_json(start) => Ok(Format::Json),
        Some(_) => Err(not_a_save(start)),
    }
}

/// How a replay starts, which is told from a save here so that either can name the other.
pub(super) const REPLAY_MAGIC: &[u8; 8] = b"\x89SINRP\r\n";

fn not_a_save(start: &[u8]) -> Fault {
    if start.starts_with(REPLAY_MAGIC) {
        return fault!("this is a Sinew replay, not a save");
    }
    let start = start[..start.len().min(12)].escape_ascii();
    fault!(
        r#"this is not a Sinew save: it starts with "{start}", not with {{ or the mark of the binary form"#
    )
}

pub(super) fn check_version(version: u64) -> Result<()> {
    match version {
        0 => Err(fault!("there is no format version 0")),
        _ if version > VERSION.into() => {
            Err(fault!("the save has format version {version}, but this program reads only up to {VERSION}"))
        }
        _ => Ok(()),
    }
}
