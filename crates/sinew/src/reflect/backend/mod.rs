//! What a view asks of whatever it looks at.
//!
//! A world, a snapshot and a save hold the same things in three layouts. Each answers the few questions of
//! [`Backend`], and paths, reports and text queries are written once on top of those. Entities are slot indexes
//! here, always of living ones.

#[cfg(feature = "serde")]
mod file;
mod image;
mod world;

use super::{Datum, ReaderReport, Storage};
use crate::component::info::{Kind, TypeInfo};
use crate::entity::Entity;
use crate::storage::links::End;
use crate::storage::watch::Change;

pub(super) const CHILD_OF: &str = "sinew.ChildOf";
pub(super) const IS_A: &str = "sinew.IsA";

/// For each link, the entity at the other end, and the value.
pub(super) type LinkIter<'a> = Box<dyn Iterator<Item = (u32, Datum<'a>)> + 'a>;

/// A table, or a sparse set as a table of one component.
pub(super) trait AnyTable {
    fn len(&self) -> usize;
    fn bytes(&self) -> usize;
    /// The components are sorted.
    fn component(&self, at: usize) -> Option<&str>;
    fn for_each_entity(&self, visit: &mut dyn FnMut(u32));
    /// Each row's entity and value, while `visit` gives true.
    #[cfg(feature = "serde")]
    fn scan<'a>(&'a self, component: &str, visit: &mut dyn FnMut(u32, Datum<'a>) -> bool) -> bool;
}

impl dyn AnyTable + '_ {
    /// Sorted.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|at| self.component(at))
    }
}

/// A type, as far as a save can tell of it too.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// Means something only for a component.
    pub storage: Storage,
}

impl Type<'_> {
    pub fn of(info: &TypeInfo) -> Type<'static> {
        let storage = match info {
            _ if info.traits.transient => Storage::Transient,
            _ if info.traits.sparse => Storage::Sparse,
            _ if info.is_tag() => Storage::Tag,
            _ => Storage::Table,
        };
        Type { kind: info.kind, name: info.name, storage }
    }
}

/// A way of reading a type that keeps a place in the world.
#[derive(Clone, Copy)]
pub(super) enum ReadKind {
    Changes(Change),
    Events,
    Removals,
}

impl ReadKind {
    pub fn report<'a>(self, reader: &'a str, of: &str, backlog: usize) -> ReaderReport<'a> {
        let reads = match self {
            ReadKind::Changes(change) => format!("{change:?}<{of}>"),
            ReadKind::Events => format!("EventReader<{of}>"),
            ReadKind::Removals => format!("Removed<{of}>"),
        };
        ReaderReport { name: reader, reads, backlog }
    }
}

/// Lists are in any order unless they say otherwise, and leave out what is empty.
pub(super) trait Backend: Sync {
    fn len(&self) -> usize;
    fn slot_count(&self) -> usize;
    /// Whoever lives at any index.
    fn entity(&self, index: u32) -> Option<Entity>;
    /// How many handles spawns will reuse.
    fn free_count(&self) -> usize;
    /// One of those, the next one first.
    fn free(&self, at: usize) -> Option<Entity>;
    /// Appends them, perhaps with repeats.
    fn list_types<'a>(&'a self, types: &mut Vec<Type<'a>>);

    fn tables(&self) -> Vec<&dyn AnyTable>;
    fn sparse_sets(&self) -> Vec<&dyn AnyTable>;
    fn place(&self, index: u32) -> Option<(&dyn AnyTable, usize)>;
    fn components(&self, index: u32) -> Vec<(&str, Datum<'_>)>;

    fn name(&self, index: u32) -> Option<&str>;
    /// In order of index.
    fn for_each_name<'a>(&'a self, visit: &mut dyn FnMut(u32, &'a str)) {
        for index in 0..self.slot_count() as u32 {
            if let Some(name) = self.name(index) {
                visit(index, name);
            }
        }
    }
    fn child_named(&self, parent: Option<u32>, wanted: &str) -> Option<u32> {
        let mut found = None;
        self.for_each_name(&mut |index, name| {
            if name == wanted && self.target(CHILD_OF, index) == parent {
                found = Some(index);
            }
        });
        found
    }

    /// By name, each with its number of links.
    fn relations(&self) -> Vec<(&str, usize)>;
    /// The links in which the entity is this end, in order.
    fn links(&self, relation: &str, index: u32, end: End) -> LinkIter<'_>;
    /// Each link's source and target.
    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([u32; 2]));
    fn target(&self, relation: &str, source: u32) -> Option<u32> {
        Some(self.links(relation, source, End::Source).next()?.0)
    }

    /// By name.
    fn resources(&self) -> Vec<(&str, Datum<'_>)>;
    /// By name, each with how many are held.
    fn events(&self) -> Vec<(&str, usize)>;
    fn readers(&self) -> Vec<ReaderReport<'_>>;
    fn cached_queries(&self) -> Vec<String> {
        Vec::new()
    }
}
