//! Sorts a save's entities into the tables that today's types call for.
//!
//! Since the save was written, a component may have moved between tables and a sparse set, or be skipped.
//! Its entities then belong in other tables, which may merge with ones that the save has already.

use std::borrow::Cow;

use crate::codec::fault::Result;
use crate::save::values::{Contents, SavedTables, TablesBuilder};

/// The save's tables with exactly the components for which `is_in_tables` holds.
pub(super) fn regroup(saved: &Contents, is_in_tables: impl Fn(&str) -> bool) -> Result<Cow<'_, SavedTables>> {
    let moving_in: Vec<_> = saved.sparse_sets.iter().filter(|set| is_in_tables(&set.name)).collect();
    let stays: Vec<_> = saved.tables.names().map(is_in_tables).collect();
    if moving_in.is_empty() && !stays.contains(&false) {
        return Ok(Cow::Borrowed(&saved.tables));
    }
    saved.tables.check_packed()?;
    let mut regrouped = TablesBuilder::default();
    let mut held = Vec::new();
    for table in saved.tables.iter() {
        let staying = table.components().zip(table.positions).filter(|&(_, &at)| stays[at as usize]);
        let mut staying: Vec<_> = staying.filter_map(|(name, _)| Some((name, table.values(name)?))).collect();
        for &entity in table.entities {
            let own = staying.iter_mut().filter_map(|(name, values)| Some((*name, values.next()?)));
            let arriving = moving_in.iter().filter_map(|set| set.entry(entity));
            held.clear();
            held.extend(own.chain(arriving).map(|(name, value)| (Cow::Borrowed(name), value)));
            regrouped.add(entity, &mut held)?;
        }
    }
    regrouped.finish().map(Cow::Owned)
}
