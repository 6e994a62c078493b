//! The choices in saving and loading, and what a load reports.

use std::path::Path;

/// The two forms of a save. They hold the same data, and either converts to the other without loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// For people to read and edit.
    Json,
    /// Smaller and faster, with an integrity check.
    Binary,
}

impl Format {
    /// JSON if the path ends in `.json`, in any letter case, and otherwise binary.
    pub fn for_path(path: impl AsRef<Path>) -> Format {
        let is_json =
            path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        if is_json { Format::Json } else { Format::Binary }
    }
}

/// How to load a save.
#[derive(Clone, Debug)]
pub struct LoadOptions {
    pub(super) skip_unregistered: bool,
    pub(super) max_bytes: u64,
}

impl Default for LoadOptions {
    fn default() -> LoadOptions {
        LoadOptions::new()
    }
}

impl LoadOptions {
    /// Unregistered names are an error, and so is a file of more than 1 GiB.
    pub const fn new() -> LoadOptions {
        LoadOptions { skip_unregistered: false, max_bytes: 1 << 30 }
    }

    /// Leaves out the types that the world does not know, and lists them in the [`LoadReport`].
    #[must_use]
    pub const fn skip_unregistered(mut self, skip: bool) -> LoadOptions {
        self.skip_unregistered = skip;
        self
    }

    /// The size of the largest file to accept.
    #[must_use]
    pub const fn max_bytes(mut self, limit: u64) -> LoadOptions {
        self.max_bytes = limit;
        self
    }
}

/// What a load left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// The stable names of the unregistered types, sorted. They are raw text from the file.
    pub skipped: Vec<String>,
}
