//! Reports of one entity and of a whole world.
//!
//! A world numbers its types and tables in the order of first use, which differs between a world and its save.
//! Reports sort and number them by name instead, so that equal worlds give equal reports.

use super::{Datum, View};
use crate::change::{Backlog, Reading};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::relation::End;

const NEXT_IDS: usize = 8;

/// All about one entity, from [`View::entity`]. It prints as a few lines with no control codes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntityReport<'a> {
    /// Its handle.
    pub entity: Entity,
    /// Its path, as [`World::path`](crate::World::path) spells it.
    pub path: String,
    /// Its components, sorted by their stable names.
    pub components: Vec<(&'a str, Datum<'a>)>,
    /// For each [component id](ComponentReport::id), whether it has that component.
    pub mask: Vec<bool>,
    /// The position of its table in [`WorldReport::tables`].
    pub table: usize,
    /// Its row in that table.
    pub row: usize,
    /// The links from it.
    pub links: Vec<Link<'a>>,
    /// Each relation with links to it, and how many. [`View::sources`] lists them.
    pub linked_from: Vec<(&'a str, usize)>,
}

/// A link from an entity.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Link<'a> {
    /// The relation's stable name.
    pub relation: &'a str,
    /// Whom it links to.
    pub target: Entity,
    /// The link's data.
    pub value: Datum<'a>,
}

/// What a world holds and how, from [`View::report`]. It prints as tables with no control codes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorldReport<'a> {
    /// How many entities are alive.
    pub living: usize,
    /// How many slots wait to be used again.
    pub recycled: usize,
    /// How many slots have run out of generations.
    pub retired: usize,
    /// The handles that the next few spawns will get.
    pub next_ids: Vec<Entity>,
    /// Every known component type, by name.
    pub components: Vec<ComponentReport<'a>>,
    /// The tables that have rows, in the order of their components' names.
    pub tables: Vec<TableReport<'a>>,
    /// Each relation that has links, and how many, by name.
    pub relations: Vec<(&'a str, usize)>,
    /// The resources, by name.
    pub resources: Vec<(&'a str, Datum<'a>)>,
    /// Each event type with events still held, and how many, by name.
    pub events: Vec<(&'a str, usize)>,
    /// The queries made straight on a live world, sorted. Systems keep their own.
    pub cached_queries: Vec<String>,
    /// One entry for each thing that each reader reads, sorted.
    pub readers: Vec<ReaderReport<'a>>,
}

/// One component type of a [`WorldReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentReport<'a> {
    /// Its position among the known components by name, so it changes as the world meets more of them.
    pub id: usize,
    /// Its stable name.
    pub name: &'a str,
    /// Where its values are kept.
    pub storage: Storage,
    /// How many entities have it, with disabled ones and prefabs.
    pub holders: usize,
}

/// Where a component's values are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// In a column of each table that has it.
    Table,
    /// Nowhere: it has no size, and only chooses the table.
    Tag,
    /// In a sparse set.
    Sparse,
    /// In a sparse set that snapshots and saves leave out.
    Transient,
    /// In a sparse set that snapshots and saves leave out, and that a restore keeps.
    Local,
}

/// One table of a [`WorldReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableReport<'a> {
    /// The stable names of its components, sorted.
    pub components: Vec<&'a str>,
    /// How many entities it holds.
    pub rows: usize,
    /// In a world, the memory of its rows with their spare room; in a snapshot, without. Neither counts
    /// what values own on the heap. In a save, the size of the packed values.
    pub bytes: usize,
}

/// What one reader has yet to see of one type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct ReaderReport<'a> {
    /// The reader's name; a system's is `schedule/system`.
    pub name: &'a str,
    /// Such as `Added<Health>`, `Changed<Health>`, `Removed<Health>` or `EventReader<Hit>`.
    pub reads: String,
    /// How many entities, removals or events wait for it.
    pub backlog: usize,
}

fn reader_report((name, reading, backlog): Backlog<'_>) -> ReaderReport<'_> {
    let reads = match reading {
        Reading::Changes(of, change) => format!("{change:?}<{of}>"),
        Reading::Events(of) => format!("EventReader<{of}>"),
        Reading::Removals(of) => format!("Removed<{of}>"),
    };
    ReaderReport { name, reads, backlog }
}

impl<'a> View<'a> {
    /// All about one entity. It costs the tables and types, and the entity's links in both directions.
    pub fn entity(self, entity: Entity) -> Result<EntityReport<'a>, Error> {
        let backend = self.backend;
        let index = self.index(entity).ok_or(Error::NoSuchEntity(entity))?;
        let (path, (own, row)) =
            self.path(entity).zip(backend.place(index)).ok_or(Error::NoSuchEntity(entity))?;
        let components = self.components(entity);
        let has = |name| components.binary_search_by_key(&name, |held| held.0).is_ok();
        let mask = self.component_reports().iter().map(|each| has(each.name)).collect();
        let own = own.report().components;
        let table = backend.tables().iter().filter(|other| other.report().components < own).count();
        let links = self.links(entity);
        let linked_from = backend
            .relations()
            .into_iter()
            .map(|(relation, _)| (relation, backend.links(relation, index, End::Target).count()))
            .filter(|&(_, sources)| sources > 0)
            .collect();
        Ok(EntityReport { entity, path, components, mask, table, row, links, linked_from })
    }

    /// What the world holds and how. It costs the tables, types and readers, not the entities.
    pub fn report(self) -> WorldReport<'a> {
        let backend = self.backend;
        let mut tables: Vec<_> = backend.tables().iter().map(|table| table.report()).collect();
        tables.sort_by(|left, right| left.components.cmp(&right.components));
        let mut components = self.component_reports();
        for table in self.tables_and_sets().map(|table| table.report()) {
            for name in table.components {
                if let Ok(id) = components.binary_search_by_key(&name, |each| each.name) {
                    components[id].holders += table.rows;
                }
            }
        }
        let recycled = backend.free().len();
        let fresh = (backend.slot_count() as u32..u32::MAX).map(|index| Entity::new(index, 1));
        let next_ids = backend.free().chain(fresh).take(NEXT_IDS).collect();
        let mut readers: Vec<_> = backend.backlogs().into_iter().map(reader_report).collect();
        readers.sort();
        WorldReport {
            living: backend.len(),
            recycled,
            retired: backend.slot_count() - backend.len() - recycled,
            next_ids,
            components,
            tables,
            relations: backend.relations(),
            resources: backend.resources(),
            events: backend.events().into_iter().filter(|&(_, held)| held > 0).collect(),
            cached_queries: backend.live().map(|world| world.queries.texts()).unwrap_or_default(),
            readers,
        }
    }

    /// By name, with no holders counted yet.
    fn component_reports(self) -> Vec<ComponentReport<'a>> {
        let components = self.types().into_iter().filter(|each| each.kind == Kind::Component).enumerate();
        components
            .map(|(id, each)| ComponentReport { id, name: each.name, storage: each.storage, holders: 0 })
            .collect()
    }
}
