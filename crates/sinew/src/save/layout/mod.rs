//! How a [`SaveFile`] is laid out on disk. `docs/save-format.md` describes it.
//!
//! Both forms hold one tree, which `outline` builds and `read` takes apart. They differ only in how they
//! spell long lists: JSON by rows, for people, and the binary form by columns.

mod binary;
mod json;
mod node;
mod outline;
mod read;

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use super::{Format, SaveFile};
use crate::codec::fault::{Fault, Result, fault};
use crate::component::info::Kind;
use crate::storage::watch::Change;
use node::Source;

/// The newest version of the format that can be read, and the one that is written.
const VERSION: u32 = 1;

const KINDS: [(&str, Kind); 4] = [
    ("components", Kind::Component),
    ("relations", Kind::Relation),
    ("resources", Kind::Resource),
    ("events", Kind::Event),
];
const CHANGES: [(&str, Change); 2] = [("added", Change::Added), ("changed", Change::Changed)];

/// Hears what fraction of the work is done.
pub(super) type Progress<'a> = &'a mut dyn FnMut(f32);

fn check_version(version: u64) -> Result<()> {
    match version {
        0 => Err(fault!("there is no format version 0")),
        _ if version > VERSION.into() => {
            Err(fault!("the save has format version {version}, but this program reads only up to {VERSION}"))
        }
        _ => Ok(()),
    }
}

/// Tells the form from the first bytes of a file, and the file's size if they state it.
pub(super) fn recognise(start: &[u8]) -> Result<(Format, Option<u64>)> {
    if start.is_empty() {
        Err(fault!("the save is empty"))
    } else if binary::may_start_with(start) {
        Ok((Format::Binary, Some(binary::stated_size(start)?)))
    } else if json::may_start_with(start) {
        Ok((Format::Json, None))
    } else {
        Err(not_a_save(start))
    }
}

fn not_a_save(start: &[u8]) -> Fault {
    let start = start[..start.len().min(12)].escape_ascii();
    fault!(
        r#"this is not a Sinew save: it starts with "{start}", not with {{ or the mark of the binary form"#
    )
}

/// Takes the bytes, so that they can be freed as early as possible.
pub(super) fn parse(bytes: Cow<'_, [u8]>, progress: Progress<'_>) -> Result<SaveFile> {
    let (format, _) = recognise(&bytes)?;
    let contents = match format {
        Format::Json => {
            let tree = json::parse(&bytes, &mut |done| progress(0.5 * done))?;
            drop(bytes);
            read::contents(tree.cursor(), Source::Json, &mut |done| progress(0.5 + 0.45 * done))?
        }
        Format::Binary => {
            let mut bytes = bytes.into_owned();
            bytes.shrink_to_fit();
            let bytes = Arc::new(bytes);
            read::contents(binary::body(&bytes)?, Source::Binary(&bytes), &mut |done| progress(0.9 * done))?
        }
    };
    let mut file = contents.arrange()?;
    file.check()?;
    file.format = Some(format);
    Ok(file)
}

pub(super) fn write(file: &SaveFile, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let outline = outline::outline(file, format);
    match format {
        Format::Json => json::write(&outline, out)?,
        Format::Binary => binary::write(&outline, out)?,
    }
    out.flush()
}
