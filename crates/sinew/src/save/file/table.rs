//! The entities of a save that share a set of components.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::order;
use crate::Entity;
use crate::codec::fault::{Result, fault};
use crate::codec::{EncodedValue, Encoder, Values, ValuesBuilder};

/// A table or sparse set: entities in order, and a column of values for each component.
#[derive(Clone)]
pub(crate) struct SavedTable {
    pub entities: Vec<Entity>,
    /// By name.
    pub columns: Vec<(String, Values)>,
    rows_by_entity: OnceLock<Vec<u32>>,
}

impl SavedTable {
    /// Adds a table to `tables`, unless it is empty.
    pub fn add_to(
        tables: &mut Vec<SavedTable>,
        entities: Vec<Entity>,
        mut columns: Vec<(String, Values)>,
    ) -> Result<()> {
        order::sort_by_name(&mut columns, |column| &column.0)?;
        for (name, values) in &columns {
            if values.len() != entities.len() {
                return Err(fault!("{name} has {} values for {} entities", values.len(), entities.len()));
            }
        }
        if !entities.is_empty() {
            tables.push(SavedTable { entities, columns, rows_by_entity: OnceLock::new() });
        }
        Ok(())
    }

    /// Their names, sorted.
    pub fn components(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, _) in &self.columns {
            names.push(&**name);
        }
        names
    }

    pub fn by_components(&self, other: &SavedTable) -> Ordering {
        for at in 0..self.columns.len().min(other.columns.len()) {
            match self.columns[at].0.cmp(&other.columns[at].0) {
                Ordering::Equal => {}
                order => return order,
            }
        }
        self.columns.len().cmp(&other.columns.len())
    }

    /// The first call sorts an index; later ones take logarithmic time.
    pub fn row_of(&self, entity: Entity) -> Option<usize> {
        let rows = self.rows_by_entity.get_or_init(|| order::positions_by_handle(&self.entities, &[]));
        Some(rows[order::find(rows.len(), &|at| self.entities[rows[at] as usize].cmp(&entity))?] as usize)
    }

    pub fn values(&self, component: &str) -> Option<&Values> {
        Some(&self.columns[order::find(self.columns.len(), &|at| (*self.columns[at].0).cmp(component))?].1)
    }

    pub fn push_row<'a>(&'a self, row: usize, to: &mut Vec<(&'a str, EncodedValue<'a>)>) {
        for (name, values) in &self.columns {
            to.push((name, values.get(row).expect("each column has every row")));
        }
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
    tables: Vec<Growing>,
    /// By the packed names of the components.
    positions: HashMap<Vec<u8>, usize>,
    latest: usize,
}

struct Growing {
    entities: Vec<Entity>,
    columns: Vec<(String, ValuesBuilder)>,
}

type Held<'a> = (Cow<'a, str>, EncodedValue<'a>);

impl TablesBuilder {
    pub fn add(&mut self, entity: Entity, components: &mut [Held<'_>]) -> Result<()> {
        if !self.fits_latest(components) {
            order::sort_by_name(components, |component| &component.0)?;
            self.choose_table(components);
        }
        let table = &mut self.tables[self.latest];
        table.entities.push(entity);
        for (at, (name, value)) in components.iter().enumerate() {
            if let Err(fault) = table.columns[at].1.copy(*value) {
                return Err(fault.at(format_args!("{name}")));
            }
        }
        Ok(())
    }

    fn fits_latest(&self, components: &[Held<'_>]) -> bool {
        let Some(Growing { columns, .. }) = self.tables.get(self.latest) else { return false };
        let mut same = 0;
        while same < columns.len().min(components.len()) && *columns[same].0 == *components[same].0 {
            same += 1;
        }
        same == columns.len() && same == components.len()
    }

    fn choose_table(&mut self, components: &[Held<'_>]) {
        let mut key = Encoder::plain();
        for (name, _) in components {
            key.text(name);
        }
        self.latest = *self.positions.entry(key.bytes).or_insert(self.tables.len());
        if self.latest == self.tables.len() {
            let mut columns = Vec::new();
            for (name, _) in components {
                columns.push(((**name).to_owned(), ValuesBuilder::new()));
            }
            self.tables.push(Growing { entities: Vec::new(), columns });
        }
    }

    /// Adds the tables to `tables`, in any order.
    pub fn finish(mut self, tables: &mut Vec<SavedTable>) -> Result<()> {
        while let Some(mut table) = self.tables.pop() {
            let mut columns = Vec::new();
            while let Some((name, values)) = table.columns.pop() {
                columns.push((name, values.finish()));
            }
            table.entities.shrink_to_fit();
            SavedTable::add_to(tables, table.entities, columns)?;
        }
        Ok(())
    }
}
