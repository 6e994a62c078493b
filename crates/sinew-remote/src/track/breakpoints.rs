//! Pausing when a query matches.

use std::sync::Arc;

use sinew::reflect::View;
use sinew::{Entity, Error, Snapshot, World};

use crate::model::blame::{When, Writer};

/// It is hit when an entity comes to match, and not while one stays so, or the program could never be resumed.
pub struct Breakpoint {
    pub query: String,
    /// Sorted.
    pub matching: Vec<Entity>,
}

pub struct Hit {
    pub query: String,
    pub entities: Vec<Entity>,
    pub writer: Arc<Writer>,
    pub when: When,
    /// The world just then. The frame runs on to its end, which may hide what happened.
    pub snapshot: Option<Snapshot>,
}

impl Breakpoint {
    pub fn new(world: &World, query: String) -> Result<Breakpoint, Error> {
        Ok(Breakpoint { matching: View::from(world).query(&query)?.entities, query })
    }

    pub fn newly_matching(&mut self, world: &World) -> Vec<Entity> {
        // It can fail later, as when an entity that it names has gone.
        let now = View::from(world).query(&self.query).unwrap_or_default().entities;
        let before = std::mem::replace(&mut self.matching, now);
        if before == self.matching {
            return Vec::new();
        }
        self.matching.iter().copied().filter(|entity| before.binary_search(entity).is_err()).collect()
    }
}
