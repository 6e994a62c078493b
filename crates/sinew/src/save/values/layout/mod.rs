//! Which section of a file's tree holds what. `docs/save-format.md` describes them.
//!
//! The two forms must hold exactly the same data, so they share one tree, which `outline` builds and `read`
//! takes apart. They differ only in how they spell long lists: `json` by rows, for people, and `binary` by
//! columns, for speed. When reading, `node` hides that difference.

mod binary;
mod json;
mod node;
mod outline;
mod read;
mod tables;
mod version_1;

use std::io::{self, Write};

pub(super) use read::read;

use super::SaveFile;
use crate::kind::Kind;
use crate::raw::Change;
use crate::save::Format;

/// The keys under `versions` and `tags`.
const KINDS: [(&str, Kind); 4] = [
    ("components", Kind::Component),
    ("relations", Kind::Relation),
    ("resources", Kind::Resource),
    ("events", Kind::Event),
];
const CHANGES: [(&str, Change); 2] = [("added", Change::Added), ("changed", Change::Changed)];

pub(super) fn write(file: &SaveFile, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Json => json::write(&outline::Outline::Map(outline::sections(file, format)), out)?,
        Format::Binary => binary::write(&outline::sections(file, format), out)?,
    }
    out.flush()
}
