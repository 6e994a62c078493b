//! Finds systems and phases by name.
//!
//! Users refer to a system or phase by its path, such as `game.Update.steer`, or by its name alone, and may do
//! so before they declare it. So declarations keep such references as text, and a [`Directory`] of all that
//! is declared resolves them when they are needed. Several may share a name, as long as nothing relies on it.

use super::Schedule;
use super::module::outwards;
use super::node::{Header, Naming, Other, Reference};
use crate::error::Error;
use crate::relation::check_path;
use rustc_hash::FxHashMap;
use std::any::TypeId;

/// A system or a phase, by its position in the order of declaration.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeId {
    System(usize),
    Phase(usize),
}

/// What each name stands for: `None` if several share it.
type ByName<'a, T> = FxHashMap<&'a str, Option<T>>;

fn listing<'a, T>(entries: impl Iterator<Item = (&'a str, T)>) -> ByName<'a, T> {
    let mut listing = ByName::default();
    for (name, entry) in entries {
        listing.entry(name).and_modify(|shared| *shared = None).or_insert(Some(entry));
    }
    listing
}

pub(super) fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// Finds an entry by its full path, or else by its name.
pub(super) struct Directory<'a, T> {
    by_path: ByName<'a, T>,
    by_name: ByName<'a, T>,
    /// The phases, by name without their module's prefix.
    by_last_step: ByName<'a, T>,
}

impl<T: Copy + PartialEq> Directory<'_, T> {
    /// Looks in the module with this prefix, and then in each around it. Inside a module, `asker` does not find itself.
    pub fn look_up(&self, prefix: &str, name: &str, asker: Option<T>) -> Result<Option<T>, Error> {
        let in_module = |prefix: &str| {
            let name = &*format!("{prefix}{name}");
            let entry = *self.by_path.get(name).or(self.by_name.get(name))?;
            (prefix.is_empty() || entry.is_none() || entry != asker).then_some(entry)
        };
        let entry = outwards(prefix).find_map(in_module).or_else(|| self.by_last_step.get(name).copied());
        entry.map(|entry| entry.ok_or_else(|| Error::AmbiguousName(name.into()))).transpose()
    }

    pub fn find(&self, prefix: &str, name: &str, wanted_by: Option<&str>) -> Result<T, Error> {
        self.look_up(prefix, name, None)?.ok_or_else(|| unknown(name, wanted_by))
    }
}

fn unknown(name: &str, wanted_by: Option<&str>) -> Error {
    Error::UnknownName { name: name.into(), wanted_by: wanted_by.map(String::from) }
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
            by_last_step: listing(self.last_steps().zip((0..).map(NodeId::Phase))),
        }
    }

    pub(super) fn phase_directory(&self) -> Directory<'_, usize> {
        Directory {
            by_path: listing(self.phases.iter().map(|phase| &*phase.header.path).zip(0..)),
            by_name: listing(self.phases.iter().map(|phase| &*phase.header.name).zip(0..)),
            by_last_step: listing(self.last_steps().zip(0..)),
        }
    }

    fn last_steps(&self) -> impl Iterator<Item = &str> {
        self.phases.iter().map(|phase| last_step(&phase.header.path))
    }

    /// The other end of one of `node`'s dependencies. `None` if that is absent, and may be.
    pub(super) fn follow(
        &self,
        node: NodeId,
        Reference { other, prefix }: &Reference,
        directory: &Directory<'_, NodeId>,
        paths: &[String],
    ) -> Result<Option<NodeId>, Error> {
        let (name, found) = match other {
            Other::Named(name) => (&**name, directory.look_up(prefix, name, Some(node))?),
            &Other::Function(function, name) => (name, self.find_function(prefix, function, name, node)?),
            Other::IfPresent(name) => return directory.look_up(prefix, name, Some(node)),
            Other::Linked(path) => {
                return Ok(self
                    .phases
                    .iter()
                    .position(|phase| phase.header.path == *path)
                    .map(NodeId::Phase));
            }
        };
        found.map(Some).ok_or_else(|| unknown(name, Some(self.path(node, paths))))
    }

    /// The one system made from this function, other than `asker`, in the nearest module that has any.
    fn find_function(
        &self,
        prefix: &str,
        function: TypeId,
        name: &str,
        asker: NodeId,
    ) -> Result<Option<NodeId>, Error> {
        let is_made_from_it =
            |&at: &usize| self.systems[at].known_as.contains(&function) && NodeId::System(at) != asker;
        let candidates: Vec<usize> = (0..self.systems.len()).filter(is_made_from_it).collect();
        for prefix in outwards(prefix) {
            let within =
                || candidates.iter().copied().filter(|&at| self.systems[at].prefix.starts_with(prefix));
            let mut nearest: Vec<_> = within().filter(|&at| self.systems[at].prefix == prefix).collect();
            if nearest.is_empty() {
                nearest.extend(within());
            }
            match nearest[..] {
                [] => {}
                [only] => return Ok(Some(NodeId::System(only))),
                _ => return Err(Error::AmbiguousName(name.into())),
            }
        }
        Ok(None)
    }

    /// Each system's phase, and each system's path.
    pub(super) fn place_systems(&self) -> Result<(Vec<usize>, Vec<String>), Error> {
        let phases = self.phase_directory();
        let places = self.systems.iter().map(|system| {
            let name = &system.header.name;
            let Some(phase) = &system.phase else { return Ok((self.phases.len(), name.clone())) };
            let phase = phases.find(&system.prefix, phase, Some(name))?;
            Ok((phase, format!("{}.{name}", self.phase_path(phase))))
        });
        places.collect()
    }

    /// A node and its path.
    pub(super) fn resolve(&self, name: &str) -> Result<(NodeId, String), Error> {
        let (_, paths) = self.place_systems()?;
        let node = self.directory(&paths).find(&self.prefix, name, None)?;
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
