//! A running system's share of the world.
//!
//! While systems write components, nobody may hold a `&World`, through which they could be read. So the world is
//! taken apart: components and resources go behind a [`StorageCell`], which gives each system only what it has
//! declared, and the parts that change only between systems are shared as they are.

use super::access::Access;
use crate::change::Changes;
use crate::query::Queries;
use crate::raw::{ReaderId, StorageCell, Wave};
use crate::relation::{LinkStore, Names};
use crate::world::World;

/// What a running system's parameters are made from.
#[derive(Clone, Copy)]
pub struct WorldCell<'w> {
    pub(super) storage: StorageCell<'w>,
    pub(super) links: &'w LinkStore,
    pub(super) names: &'w Names,
    pub(super) changes: &'w Changes,
    pub(super) queries: &'w Queries,
    /// Only while no system writes.
    pub(super) whole: Option<&'w World>,
    /// Which reader the system is, in this world.
    pub(super) reader: ReaderId,
}

impl<'w> WorldCell<'w> {
    /// For a system that has the world to itself.
    #[inline]
    pub(super) fn alone(world: &'w mut World, access: &'w Access, reader: ReaderId) -> Self {
        if access.reads_all {
            return WorldCell::reading(world, access, reader);
        }
        let World { storage, resources, links, names, changes, queries, .. } = world;
        let storage = StorageCell::alone(storage, &mut resources.0, &access.borrows);
        WorldCell { storage, links, names, changes, queries, whole: None, reader }
    }

    #[inline]
    fn reading(world: &'w World, access: &'w Access, reader: ReaderId) -> Self {
        let World { storage, resources, links, names, changes, queries, .. } = world;
        let storage = StorageCell::reading(storage, &resources.0, &access.borrows);
        WorldCell { storage, links, names, changes, queries, whole: Some(world), reader }
    }

    /// A cell for each of some systems that run together. Panics if two of them conflict in what they borrow.
    pub(super) fn together(world: &'w mut World, systems: &[(&'w Access, ReaderId)]) -> Vec<Self> {
        if systems.iter().any(|(access, _)| access.reads_all) {
            let world = &*world;
            return systems
                .iter()
                .map(|&(access, reader)| WorldCell::reading(world, access, reader))
                .collect();
        }
        let World { storage, resources, links, names, changes, queries, .. } = world;
        let (links, names, changes, queries) = (&*links, &*names, &*changes, &*queries);
        let mut wave = Wave::new(storage, &mut resources.0);
        let cell = |&(access, reader): &(&'w Access, ReaderId)| WorldCell {
            storage: wave.admit(&access.borrows),
            links,
            names,
            changes,
            queries,
            whole: None,
            reader,
        };
        systems.iter().map(cell).collect()
    }
}
