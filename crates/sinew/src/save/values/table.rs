//! The entities of a save that share a set of components.
//!
//! A save keeps them as a world does, with a column for each component, so that a whole column is decoded in
//! one loop. JSON lists one entity at a time, and [`TablesBuilder`] sorts those into tables.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::order;
use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{EncodedValue, EncodedValues, ValuesBuilder};

/// A table or sparse set: entities in order, and a column of values for each component.
#[derive(Clone)]
pub(crate) struct SavedTable {
    pub entities: Vec<Entity>,
    /// By name.
    pub columns: Vec<(Cow<'static, str>, EncodedValues)>,
    rows_by_entity: OnceLock<Vec<u32>>,
}

impl SavedTable {
    /// `None` if there are no entities, since a save leaves such a table out.
    pub fn new(
        entities: Vec<Entity>,
        mut columns: Vec<(Cow<'static, str>, EncodedValues)>,
    ) -> Result<Option<SavedTable>> {
        order::sort_unique(&mut columns, |column| &column.0)?;
        for (name, values) in &columns {
            if values.len() != entities.len() {
                return Err(fault!("{name} has {} values for {} entities", values.len(), entities.len()));
            }
        }
        Ok((!entities.is_empty()).then(|| SavedTable { entities, columns, rows_by_entity: OnceLock::new() }))
    }

    /// Their names, sorted.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| &**name)
    }

    /// The first call sorts an index; later ones take logarithmic time.
    pub fn row_of(&self, entity: Entity) -> Option<usize> {
        let rows = self.rows_by_entity.get_or_init(|| order::positions_by_handle(&self.entities, &[]));
        let at = rows.binary_search_by_key(&entity, |&row| self.entities[row as usize]).ok()?;
        Some(rows[at] as usize)
    }

    pub fn values(&self, component: &str) -> Option<&EncodedValues> {
        Some(&order::find(&self.columns, component, |column| &column.0)?.1)
    }

    /// Each component's name, and its value in one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (&str, EncodedValue<'_>)> {
        self.columns
            .iter()
            .map(move |(name, values)| (&**name, values.get(row).expect("each column has every row")))
    }
}

impl PartialEq for SavedTable {
    fn eq(&self, other: &SavedTable) -> bool {
        self.entities == other.entities && self.columns == other.columns
    }
}

/// Sorts entities into tables as they come, keeping their order within each.
#[derive(Default)]
pub(crate) struct TablesBuilder {
    tables: Vec<GrowingTable>,
    /// By the names of the components.
    positions: HashMap<Vec<String>, usize>,
    /// The table of the last entity, which the next one usually shares.
    latest: usize,
}

struct GrowingTable {
    entities: Vec<Entity>,
    columns: Vec<(String, ValuesBuilder)>,
}

impl TablesBuilder {
    pub fn add(&mut self, entity: Entity, components: &mut [(Cow<'_, str>, EncodedValue<'_>)]) -> Result<()> {
        let fits = |table: &GrowingTable| {
            table.columns.iter().map(|column| &*column.0).eq(components.iter().map(|held| &*held.0))
        };
        if !self.tables.get(self.latest).is_some_and(fits) {
            order::sort_unique(components, |held| &held.0)?;
            let names = components.iter().map(|held| held.0.to_string());
            self.latest = *self.positions.entry(names.clone().collect()).or_insert(self.tables.len());
            if self.latest == self.tables.len() {
                let columns = names.map(|name| (name, ValuesBuilder::new())).collect();
                self.tables.push(GrowingTable { entities: Vec::new(), columns });
            }
        }
        let table = &mut self.tables[self.latest];
        table.entities.push(entity);
        table
            .columns
            .iter_mut()
            .zip(components)
            .try_for_each(|((name, column), held)| column.copy(held.1).at(name))
    }

    /// The tables, in any order.
    pub fn finish(self) -> Result<Vec<SavedTable>> {
        let finish = |GrowingTable { mut entities, columns }| {
            entities.shrink_to_fit();
            SavedTable::new(
                entities,
                columns.into_iter().map(|(name, values)| (name.into(), values.finish())).collect(),
            )
        };
        self.tables.into_iter().map(finish).filter_map(Result::transpose).collect()
    }
}
