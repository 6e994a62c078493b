//! Telling whether a query still matches the rows that it did.
//!
//! Many frames change values, and not who holds what or links to whom. So what took look-ups to work out is kept
//! with the stamps of all that it was made from, and serves for as long as those are the same.

use super::selection::Sieve;
use super::state::{MatchedTables, QueryState};
use crate::raw::{Stamp, Structure, TypeIndex, TypeInfo, Version};
use smallvec::SmallVec;

pub(crate) type Stamps = SmallVec<[Stamp; 8]>;

/// A query with more tables than this goes by the slots, so that checking takes constant time.
const STAMPED_TABLES: usize = 32;
/// A query that climbs does too, unless the world has at most this many tables with rows to search for holders...
const SEARCHED_TABLES: usize = 128;
/// ...and the query has this many rows for each of those.
const ROWS_PER_SEARCHED_TABLE: usize = 8;

/// While these are the same, a query has the same rows in the same order, with the same answers to its look-ups. The
/// default is that of no query.
#[derive(Default, PartialEq)]
pub(crate) struct Inputs {
    lineage: u64,
    /// Where the stamp of the slots stands in for those of the tables. No value moves while both hold.
    version: Option<Version>,
    /// How many of the stamps are those of tables.
    tables: usize,
    stamps: Stamps,
}

/// Adds what stands for who holds a table component, and for the address of each one's value.
#[inline(never)]
fn stamp_holders(structure: &Structure, component: &TypeInfo, stamps: &mut Stamps) {
    let holders = structure.occupied_tables().filter(|table| table.has(component.index));
    holders.for_each(|table| stamps.push(table.stamp()));
}

impl MatchedTables {
    fn repays_a_search_for_holders(&self, structure: &Structure) -> bool {
        let rows: usize = self.spans.iter().map(|span| structure.table(span.table).len()).sum();
        structure.tables().occupied().len() <= SEARCHED_TABLES.min(rows / ROWS_PER_SEARCHED_TABLE)
    }

    /// Panics unless the state is current for the structure.
    #[inline]
    pub(super) fn inputs(&self, structure: &Structure, sieve: &dyn Sieve) -> Inputs {
        assert!(self.is_current(structure));
        let version = structure.version();
        let mut inputs = Inputs { lineage: version.lineage, ..Inputs::default() };
        // An ancestor's value may be in any table that has the component.
        let climbed = self.lookups.iter().map(|lookup| lookup.component).filter(|info| !info.options.sparse);
        let climbs = climbed.clone().next().is_some();
        if self.spans.len() > STAMPED_TABLES || climbs && !self.repays_a_search_for_holders(structure) {
            inputs.version = Some(version);
            inputs.stamps.push(structure.slots().stamp());
        } else {
            inputs.tables = self.spans.len();
            self.spans.iter().for_each(|span| inputs.stamps.push(structure.table(span.table).stamp()));
            if climbs {
                climbed.for_each(|component| stamp_holders(structure, component, &mut inputs.stamps));
            }
        }
        let sparse = self.lookups.iter().map(|lookup| lookup.component).filter(|info| info.options.sparse);
        for info in sparse.chain(self.unfetched_bounds.iter().map(|limit| limit.0)) {
            inputs.stamps.push(structure.sparse_stamp(info.index));
        }
        sieve.stamps(&mut inputs.stamps);
        inputs
    }
}

impl<P> QueryState<P> {
    /// Panics unless the state is current for the structure.
    pub fn inputs(&self, structure: &Structure, sieve: &dyn Sieve) -> Inputs {
        self.tables.inputs(structure, sieve)
    }
}

impl Structure {
    /// Stands for who holds a sparse component, and in which row.
    #[inline]
    pub(crate) fn sparse_stamp(&self, component: TypeIndex) -> Stamp {
        self.sparse_set(component).map(|set| set.table().stamp()).unwrap_or_default()
    }
}
