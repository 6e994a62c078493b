//! Each library's way of doing the workloads.

#[cfg(feature = "bevy_ecs")]
mod bevy;
#[cfg(feature = "bones_ecs")]
mod bones;
#[cfg(feature = "flecs_ecs")]
mod flecs;
#[cfg(feature = "hecs")]
pub mod hecs;
#[cfg(feature = "legion")]
mod legion;
mod limit;
#[cfg(feature = "shipyard")]
mod shipyard;
mod sinew;
#[cfg(feature = "sparsey")]
mod sparsey;

use crate::runner::{Case, Run};
use crate::workload::Workload;

pub const SINEW: &str = "sinew";
pub const LIMIT: &str = "limit";
/// Sinew without the feature that is measured. It counts as a peer.
pub const BY_HAND: &str = "by_hand";
/// Every library, in this build or not, in the order of the report.
pub const NAMES: [&str; 10] =
    [SINEW, LIMIT, BY_HAND, "hecs", "bevy_ecs", "flecs_ecs", "shipyard", "sparsey", "legion", "bones_ecs"];

/// Collects cases, one library at a time.
pub struct Registry {
    library: &'static str,
    cases: Vec<Case>,
}

impl Registry {
    /// Names the library whose cases are added next.
    pub fn library(&mut self, name: &'static str) -> &mut Self {
        assert!(NAMES.contains(&name), "no library is named {name}");
        self.library = name;
        self
    }

    pub fn add(&mut self, workload: Workload, variant: &'static str, run: Run) {
        self.cases.push(Case { library: self.library, workload, variant, run });
    }
}

/// The cases of every library in this build.
pub fn cases() -> Vec<Case> {
    let mut registry = Registry { library: SINEW, cases: Vec::new() };
    let mut include = |library, register: fn(&mut Registry)| register(registry.library(library));
    include(SINEW, sinew::register);
    include(LIMIT, limit::register);
    #[cfg(feature = "hecs")]
    include("hecs", hecs::register);
    #[cfg(feature = "bevy_ecs")]
    include("bevy_ecs", bevy::register);
    #[cfg(feature = "flecs_ecs")]
    include("flecs_ecs", flecs::register);
    #[cfg(feature = "shipyard")]
    include("shipyard", shipyard::register);
    #[cfg(feature = "sparsey")]
    include("sparsey", sparsey::register);
    #[cfg(feature = "legion")]
    include("legion", legion::register);
    #[cfg(feature = "bones_ecs")]
    include("bones_ecs", bones::register);
    crate::together::register(&mut registry);
    registry.cases
}
