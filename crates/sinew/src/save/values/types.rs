//! The types that a save mentions.
//!
//! A file has no one list of its types: their names are spread over its sections, and it gives a version
//! only where that is not 1. Loading and tools need the whole list, so it is gathered once.

use super::{Contents, SaveFile};
use crate::kind::Kind;
use crate::raw::TypeInfo;

/// A type that a save mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavedType {
    /// The stable name.
    pub name: String,
    /// What it is stored as.
    pub kind: Kind,
    /// The version in which its values were written.
    pub version: u32,
    /// Whether it is a component that was kept in a sparse set.
    pub is_sparse: bool,
    /// Whether it was a struct without fields, so that its null is no value.
    pub is_tag: bool,
    /// Whether it is a relation whose links have no direction. Each is listed once, from the entity that made it.
    pub is_symmetric: bool,
}

impl SavedType {
    pub(crate) fn of(info: &TypeInfo) -> SavedType {
        SavedType {
            version: info.version,
            is_sparse: info.options.sparse && info.kind == Kind::Component,
            is_tag: info.impls.fieldless,
            is_symmetric: info.options.symmetric,
            ..SavedType::new(info.kind, info.name)
        }
    }

    pub(crate) fn new(kind: Kind, name: &str) -> SavedType {
        SavedType {
            name: name.to_owned(),
            kind,
            version: 1,
            is_sparse: false,
            is_tag: false,
            is_symmetric: false,
        }
    }
}

pub(super) fn position(types: &[SavedType], kind: Kind, name: &str) -> Option<usize> {
    types.binary_search_by_key(&(name, kind), |saved| (&saved.name, saved.kind)).ok()
}

impl Contents {
    /// By name and then kind. One that is only declared does not count.
    pub(super) fn types(&self) -> Vec<SavedType> {
        let stored = self.tables.names().chain(self.sparse_sets.iter().map(|set| &*set.name));
        let mut mentions = Vec::new();
        mentions.extend(stored.map(|name| (name, Kind::Component)));
        mentions.extend(self.removals.iter().map(|queue| (&*queue.name, Kind::Component)));
        mentions.extend(self.changes.iter().map(|changes| (&*changes.component, Kind::Component)));
        mentions.extend(self.relations.iter().map(|relation| (relation.name(), Kind::Relation)));
        mentions.extend(self.resources.iter().map(|(name, _)| (&**name, Kind::Resource)));
        mentions.extend(self.events.iter().map(|queue| (&*queue.name, Kind::Event)));
        mentions.sort();
        mentions.dedup();

        let mut types: Vec<_> = mentions.into_iter().map(|(name, kind)| SavedType::new(kind, name)).collect();
        for set in &self.sparse_sets {
            if let Some(at) = position(&types, Kind::Component, &set.name) {
                types[at].is_sparse = true;
            }
        }
        for declared in &self.declared {
            if let Some(at) = position(&types, declared.kind, &declared.name) {
                types[at].version = types[at].version.max(declared.version);
                types[at].is_tag |= declared.is_tag;
                types[at].is_symmetric |= declared.is_symmetric;
            }
        }
        types
    }
}

impl SaveFile {
    /// The type's position in [`types`](Self::types).
    pub(crate) fn type_position(&self, kind: Kind, name: &str) -> Option<usize> {
        position(&self.types, kind, name)
    }
}
