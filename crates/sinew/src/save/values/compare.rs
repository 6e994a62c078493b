//! Which parts of two saves differ.
//!
//! Two files with the same contents may have different bytes: in their form, or in the order of their keys.
//! So saves are compared section by section, in the standard order that opening gives them.

use std::collections::BTreeSet;

use super::order::find;
use super::{SaveFile, SavedRelation};

/// `what` and the name, for each name under which two sorted lists do not hold equal items.
fn differing<T: PartialEq>(what: &str, left: &[T], right: &[T], name: fn(&T) -> &str) -> Vec<String> {
    let names: BTreeSet<&str> = left.iter().chain(right).map(name).collect();
    let differs = |wanted: &&str| find(left, *wanted, name) != find(right, *wanted, name);
    names.into_iter().filter(differs).map(|name| format!("{what} {name}")).collect()
}

/// Whether `other` has each type that `file` has in a version above 1, in that version.
fn shares_versions(file: &SaveFile, other: &SaveFile) -> bool {
    file.types().iter().all(|saved| {
        saved.version
            == other.type_position(saved.kind, &saved.name).map_or(1, |at| other.types()[at].version)
    })
}

impl SaveFile {
    /// The parts in which two saves differ, in words for people: `entities`, `names`, `free slots`,
    /// `relation Likes` and so on. It is empty exactly when they are `==`.
    ///
    /// The order of rows and links counts. The form of the file, the order of a map's entries and the
    /// bits of a NaN do not, nor which types are tags. It visits both saves whole.
    pub fn differences(&self, other: &SaveFile) -> Vec<String> {
        let (a, b) = (&self.contents, &other.contents);
        let wholes = [
            ("type versions", shares_versions(self, other) && shares_versions(other, self)),
            ("definitions", a.definitions == b.definitions),
            ("entities", a.tables == b.tables && a.sparse_sets == b.sparse_sets),
            ("names", a.names == b.names),
            ("free slots", a.free == b.free && a.retired == b.retired && a.revived == b.revived),
            ("readers", a.changes == b.changes),
        ];
        let unequal = wholes.into_iter().filter(|(_, is_equal)| !is_equal);
        let mut parts: Vec<_> = unequal.map(|(part, _)| part.to_owned()).collect();
        parts.extend(differing("relation", &a.relations, &b.relations, SavedRelation::name));
        parts.extend(differing("resource", &a.resources, &b.resources, |resource| &resource.0));
        parts.extend(differing("events", &a.events, &b.events, |queue| &queue.name));
        parts.extend(differing("removals", &a.removals, &b.removals, |queue| &queue.name));
        parts
    }
}

impl PartialEq for SaveFile {
    fn eq(&self, other: &SaveFile) -> bool {
        self.differences(other).is_empty()
    }
}
