//! What a view asks of whatever it looks at.
//!
//! A world, a snapshot and a save hold the same things in two layouts, typed and encoded. Each answers the few
//! questions of [`Backend`], and paths, reports and text queries are written once on top of those. Entities are
//! slot indexes here, always of living ones.

#[cfg(feature = "serde")]
mod file;
mod typed;

use super::{Datum, Storage, TableReport};
use crate::change::Backlog;
use crate::entity::Entity;
use crate::kind::Kind;
use crate::raw::{EntityIndex, TypeInfo};
use crate::relation::End;
use crate::world::World;

pub(super) const CHILD_OF: &str = "sinew.ChildOf";
pub(super) const IS_A: &str = "sinew.IsA";

/// For each link, the entity at the other end, and the value.
pub(super) type LinkIter<'a> = Box<dyn Iterator<Item = (EntityIndex, Datum<'a>)> + 'a>;

/// A table, or a sparse set as a table of one component.
pub(super) trait AnyTable<'a> {
    fn report(&self) -> TableReport<'a>;
    fn for_each_entity(&self, visit: &mut dyn FnMut(EntityIndex));
    /// Each row's entity and value, while `visit` gives true.
    #[cfg(feature = "serde")]
    fn scan(&self, component: &str, visit: &mut dyn FnMut(EntityIndex, Datum<'a>) -> bool) -> bool;
}

pub(super) type TableRef<'a> = Box<dyn AnyTable<'a> + 'a>;

/// A type, as far as a save can tell of it too.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// A save knows none.
    pub former_names: &'a [&'a str],
    /// Means something only for a component.
    pub storage: Storage,
}

impl Type<'_> {
    pub fn of(info: &'static TypeInfo) -> Type<'static> {
        let storage = match info {
            _ if info.options.local => Storage::Local,
            _ if info.options.transient => Storage::Transient,
            _ if info.options.sparse => Storage::Sparse,
            _ if info.is_tag() => Storage::Tag,
            _ => Storage::Table,
        };
        Type { kind: info.kind, name: info.name, former_names: &info.former_names, storage }
    }
}

/// What each back end lists in its own way. Lists are in any order unless they say otherwise.
pub(super) trait Inventory: Sync {
    /// Perhaps with repeats.
    fn types(&self) -> Vec<Type<'_>>;
    fn name(&self, index: EntityIndex) -> Option<&str>;
    /// By name.
    fn resources(&self) -> Vec<(&str, Datum<'_>)>;
    /// By name, each with how many are held, which may be none.
    fn events(&self) -> Vec<(&str, usize)>;
    fn backlogs(&self) -> Vec<Backlog<'_>>;

    /// Only a live world has caches, such as an index of its names.
    fn live(&self) -> Option<&World> {
        None
    }
}

/// The rows and links, which a world and a snapshot read alike. Lists leave out what is empty.
pub(super) trait Backend: Inventory {
    fn len(&self) -> usize;
    fn slot_count(&self) -> usize;
    /// Whoever lives at any index.
    fn entity(&self, index: EntityIndex) -> Option<Entity>;
    /// The handles that spawns will reuse, the next one first.
    fn free(&self) -> Box<dyn ExactSizeIterator<Item = Entity> + '_>;

    fn tables(&self) -> Vec<TableRef<'_>>;
    fn sparse_sets(&self) -> Vec<TableRef<'_>>;
    fn place(&self, index: EntityIndex) -> Option<(TableRef<'_>, usize)>;
    fn components(&self, index: EntityIndex) -> Vec<(&str, Datum<'_>)>;

    /// In order of index.
    fn for_each_name<'a>(&'a self, visit: &mut dyn FnMut(EntityIndex, &'a str)) {
        let indexes = (0..self.slot_count()).map(EntityIndex::new);
        indexes
            .filter_map(|index| Some((index, self.name(index)?)))
            .for_each(|(index, name)| visit(index, name));
    }

    /// By name, each with its number of links.
    fn relations(&self) -> Vec<(&str, usize)>;
    /// The links in which the entity is this end, in order. A symmetric link is there at both ends.
    fn links(&self, relation: &str, index: EntityIndex, end: End) -> LinkIter<'_>;
    fn is_symmetric(&self, relation: &str) -> bool;
    /// Each link's source and target, once, as it is stored.
    fn for_each_link(&self, relation: &str, visit: &mut dyn FnMut([EntityIndex; 2]));
    fn target(&self, relation: &str, source: EntityIndex) -> Option<EntityIndex> {
        Some(self.links(relation, source, End::Source).next()?.0)
    }
}
