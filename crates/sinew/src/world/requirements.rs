//! What `requires` adds to a bundle, and whose value it gets.
//!
//! Several components may require one type with different values. A component should give the same value whether it
//! was written in the bundle or came in through another. So a direct requirement wins, and after those the search goes
//! depth first, in the order declared.

use crate::raw::{Component, Requirement, TypeInfo, TypeList};
use crate::types::{Prefab, Registry};

struct Search<'a> {
    /// The bundle's types, and then those found.
    types: &'a mut TypeList,
    kept: &'a [&'static TypeInfo],
    visited: TypeList,
    found: Vec<&'static Requirement>,
}

impl Search<'_> {
    /// Settles the values of what a type requires directly, unless an earlier type has.
    fn claim(&mut self, info: &'static TypeInfo) {
        for required in &info.options.requires {
            let wanted = (required.info)();
            if !self.types.iter().chain(self.kept).any(|&held| held == wanted || held.excludes(wanted)) {
                self.types.push(wanted);
                self.found.push(required);
            }
        }
    }

    fn visit(&mut self, info: &'static TypeInfo) {
        if self.types.contains(&info) && !self.visited.contains(&info) {
            self.visited.push(info);
            self.claim(info);
            info.options.requires.iter().for_each(|required| self.visit((required.info)()));
        }
    }
}

/// Adds to `types` what they require, and gives those requirements. It leaves out what they or the entity
/// (which keeps `kept`) have, or have a rival of from the same `one_of` set. A prefab gets nothing, since a
/// default would hide the value of its base; its instances do.
pub(crate) fn requirements(
    registry: &mut Registry,
    types: &mut TypeList,
    kept: &[&'static TypeInfo],
) -> Vec<&'static Requirement> {
    for info in types.iter() {
        if let Some(rival) = types.iter().find(|other| other.excludes(info)) {
            panic!("a bundle holds {} and {}, which exclude each other; keep one", info.name, rival.name);
        }
    }
    if types.contains(&Prefab::info()) || kept.contains(&Prefab::info()) {
        return Vec::new();
    }
    let given = types.clone();
    let mut search = Search { types, kept, visited: TypeList::new(), found: Vec::new() };
    given.iter().for_each(|info| search.claim(info));
    given.iter().for_each(|info| search.visit(info));
    search.found.iter().for_each(|required| registry.add((required.info)()));
    search.found
}

/// The local components to add to an entity that gets `gained` back from a snapshot, and keeps `kept`.
///
/// A snapshot does not say which components were in the bundle and which came through those. So the search starts from
/// those that no other requires, which gives the values that spawning them would.
pub(crate) fn local_requirements(
    registry: &mut Registry,
    gained: &[&'static TypeInfo],
    kept: &[&'static TypeInfo],
) -> Vec<&'static Requirement> {
    if gained.contains(&Prefab::info()) {
        return Vec::new();
    }
    let is_required = |info: &TypeInfo| {
        gained.iter().flat_map(|other| &other.options.requires).any(|required| (required.info)() == info)
    };
    let mut types: TypeList = gained.iter().copied().filter(|info| !is_required(info)).collect();
    let mut found = requirements(registry, &mut types, kept);
    // Components that require each other are not reached from any.
    let mut rest: TypeList = gained.iter().copied().filter(|info| !types.contains(info)).collect();
    if !rest.is_empty() {
        types.extend_from_slice(kept);
        found.extend(requirements(registry, &mut rest, &types));
    }
    found.retain(|required| (required.info)().options.local);
    found
}
