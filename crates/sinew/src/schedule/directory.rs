//! Finds systems and phases by name.
//!
//! Users refer to a system or phase by its path, such as `game.Update.steer`, or by its name alone, and may do
//! so before they declare it. So declarations keep such references as text, and a [`Directory`] of all that
//! is declared resolves them when they are needed. Several may share a name, as long as nothing relies on it.

use super::Schedule;
use super::node::{Header, Naming};
use crate::error::Error;
use crate::relation::check_path;
use rustc_hash::FxHashMap;

/// A system or a phase, by its position in the order of declaration.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeId {
    System(usize),
    Phase(usize),
}

/// What each name stands for: `None` if several share it.
type Listing<'a, T> = FxHashMap<&'a str, Option<T>>;

fn listing<'a, T>(entries: impl Iterator<Item = (&'a str, T)>) -> Listing<'a, T> {
    let mut listing = Listing::default();
    for (name, entry) in entries {
        listing.entry(name).and_modify(|shared| *shared = None).or_insert(Some(entry));
    }
    listing
}

/// Finds an entry by its full path, or else by its name.
pub(super) struct Directory<'a, T> {
    by_path: Listing<'a, T>,
    by_name: Listing<'a, T>,
}

impl<T: Copy> Directory<'_, T> {
    pub fn find(&self, name: &str, wanted_by: Option<&str>) -> Result<T, Error> {
        let Some(entry) = self.by_path.get(name).or(self.by_name.get(name)) else {
            return Err(Error::UnknownName { name: name.into(), wanted_by: wanted_by.map(String::from) });
        };
        entry.ok_or_else(|| Error::AmbiguousName(name.into()))
    }
}

impl Schedule {
    /// The phases, and then the systems.
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.phases.len()).map(NodeId::Phase).chain((0..self.systems.len()).map(NodeId::System))
    }

    pub(super) fn header(&self, node: NodeId) -> &Header {
        match node {
            NodeId::System(at) => &self.systems[at].header,
            NodeId::Phase(at) => &self.phases[at].header,
        }
    }

    pub(super) fn header_mut(&mut self, node: NodeId) -> &mut Header {
        match node {
            NodeId::System(at) => &mut self.systems[at].header,
            NodeId::Phase(at) => &mut self.phases[at].header,
        }
    }

    pub(super) fn phase_path(&self, phase: usize) -> &str {
        self.phases.get(phase).map_or("(no phase)", |phase| &phase.header.path)
    }

    /// The systems' `paths` come from [`place_systems`](Self::place_systems).
    pub(super) fn path<'a>(&'a self, node: NodeId, paths: &'a [String]) -> &'a str {
        if let NodeId::System(at) = node { &paths[at] } else { &self.header(node).path }
    }

    pub(super) fn directory<'a>(&'a self, paths: &'a [String]) -> Directory<'a, NodeId> {
        Directory {
            by_path: listing(self.nodes().map(|node| (self.path(node, paths), node))),
            by_name: listing(self.nodes().map(|node| (&*self.header(node).name, node))),
        }
    }

    pub(super) fn phase_directory(&self) -> Directory<'_, usize> {
        Directory {
            by_path: listing(self.phases.iter().map(|phase| &*phase.header.path).zip(0..)),
            by_name: listing(self.phases.iter().map(|phase| &*phase.header.name).zip(0..)),
        }
    }

    /// Each system's phase, and each system's path.
    pub(super) fn place_systems(&self) -> Result<(Vec<usize>, Vec<String>), Error> {
        let phases = self.phase_directory();
        let places = self.systems.iter().map(|system| {
            let name = &system.header.name;
            let Some(phase) = &system.phase else { return Ok((self.phases.len(), name.clone())) };
            let phase = phases.find(phase, Some(name))?;
            Ok((phase, format!("{}.{name}", self.phase_path(phase))))
        });
        places.collect()
    }

    /// A node and its path.
    pub(super) fn resolve(&self, name: &str) -> Result<(NodeId, String), Error> {
        let (_, paths) = self.place_systems()?;
        let node = self.directory(&paths).find(name, None)?;
        Ok((node, self.path(node, &paths).to_owned()))
    }

    pub(super) fn check_names(&self) -> Result<(), Error> {
        self.phases.iter().try_for_each(|phase| check_path(&phase.header.path))?;
        let names = listing(self.systems.iter().map(|system| (&*system.header.name, ())));
        for system in &self.systems {
            let name = &*system.header.name;
            if system.naming == Naming::Closure && system.is_reader() {
                return Err(Error::UnnamedReader(system.body.rust_name.to_owned()));
            }
            check_path(name)?;
            // A given name is there to be referred to, and a world knows a reader by its name.
            let must_be_unique = system.naming == Naming::Given || system.is_reader();
            if must_be_unique && names[name].is_none() {
                return Err(Error::AmbiguousName(name.to_owned()));
            }
        }
        Ok(())
    }
}
