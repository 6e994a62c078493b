//! Gathers [`SavedTables`] from what lists its values in another order.
//!
//! Version 1 and replays give one table at a time, and JSON one entity at a time.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::order::{sort_finding_repeat, sort_unique};
use super::{SavedTables, TableLayout};
use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{EncodedValue, EncodedValues, ValuesBuilder};

/// A table that owns its columns.
pub(crate) struct LooseTable {
    entities: Vec<Entity>,
    /// By name.
    columns: Vec<(String, EncodedValues)>,
}

impl LooseTable {
    /// `None` if there are no entities, since a save leaves such a table out.
    pub fn new(
        entities: Vec<Entity>,
        mut columns: Vec<(String, EncodedValues)>,
    ) -> Result<Option<LooseTable>> {
        sort_unique(&mut columns, |column| &column.0)?;
        for (name, values) in &columns {
            if values.len() != entities.len() {
                return Err(fault!("{name} has {} values for {} entities", values.len(), entities.len()));
            }
        }
        Ok((!entities.is_empty()).then_some(LooseTable { entities, columns }))
    }

    fn components(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| &**name)
    }
}

impl SavedTables {
    /// The tables may come in any order.
    pub fn gather(mut tables: Vec<LooseTable>) -> Result<SavedTables> {
        if let Some([table, _]) = sort_finding_repeat(&mut tables, |a, b| a.components().cmp(b.components()))
        {
            return Err(fault!("{:?} is listed twice", Vec::from_iter(table.components())));
        }
        let mut positions: BTreeMap<_, _> =
            tables.iter().flat_map(LooseTable::components).map(|name| (name, 0)).collect();
        positions.values_mut().zip(0..).for_each(|(position, at)| *position = at);
        let mut layout = TableLayout::default();
        for table in &tables {
            layout
                .push(table.entities.len(), &Vec::from_iter(table.components().map(|name| positions[name])));
        }
        let mut entities = Vec::with_capacity(tables.iter().map(|table| table.entities.len()).sum());
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        for table in tables {
            entities.extend(table.entities);
            table
                .columns
                .into_iter()
                .for_each(|(name, values)| columns.entry(name).or_default().push(values));
        }
        let components = columns.into_iter().map(|(name, parts)| Ok((name, EncodedValues::joined(parts)?)));
        SavedTables::new(entities, components.collect::<Result<_>>()?, layout)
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
            sort_unique(components, |held| &held.0)?;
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

    pub fn finish(self) -> Result<SavedTables> {
        let finish = |GrowingTable { entities, columns }| LooseTable {
            entities,
            columns: columns.into_iter().map(|(name, values)| (name, values.finish())).collect(),
        };
        SavedTables::gather(self.tables.into_iter().map(finish).collect())
    }
}
