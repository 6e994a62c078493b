//! The entities of a save, by the set of components that they have.
//!
//! A world may have thousands of short tables, so a table owns nothing here. All the values of one component lie
//! together, table after table, and a table is a run of rows in each of its components.

use std::ops::Range;
use std::sync::OnceLock;

use super::order;
use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{EncodedValue, EncodedValues, ValuesIter};

/// How many rows each table has, and which components.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct TableLayout {
    /// Table by table: the position of each of its components among all, which are sorted by name.
    components: Vec<u32>,
    /// How many rows, and how many of those positions, there are up to the end of each table.
    ends: Vec<[usize; 2]>,
}

impl TableLayout {
    pub fn push(&mut self, rows: usize, components: &[u32]) {
        let [before, _] = self.ends.last().copied().unwrap_or_default();
        self.components.extend_from_slice(components);
        self.ends.push([before.saturating_add(rows), self.components.len()]);
    }

    /// A table's part of all rows, and of all positions.
    #[inline]
    fn spans(&self, table: usize) -> [Range<usize>; 2] {
        let (start, end) =
            (table.checked_sub(1).map_or([0; 2], |before| self.ends[before]), self.ends[table]);
        [start[0]..end[0], start[1]..end[1]]
    }
}

/// All the tables of a save, in the order of their lists of components.
#[derive(Clone, Default)]
pub(crate) struct SavedTables {
    /// Table by table.
    pub entities: Vec<Entity>,
    /// By name, each with its values table by table.
    pub components: Vec<(String, EncodedValues)>,
    layout: TableLayout,
    /// For each column of the layout: where its rows start among its component's values.
    firsts: Vec<usize>,
    /// For each table: the size of its values as they are stored.
    sizes: OnceLock<Vec<usize>>,
}

impl SavedTables {
    /// Checks that the parts agree.
    pub fn new(
        entities: Vec<Entity>,
        mut components: Vec<(String, EncodedValues)>,
        layout: TableLayout,
    ) -> Result<SavedTables> {
        order::sort_unique(&mut components, |component| &component.0)?;
        let [rows, _] = layout.ends.last().copied().unwrap_or_default();
        if rows != entities.len() {
            return Err(fault!("there are {} ids for {rows} rows", entities.len()));
        }
        let mut holders = vec![0; components.len()];
        let mut firsts = Vec::with_capacity(layout.components.len());
        let mut before = None;
        for table in 0..layout.ends.len() {
            let [rows, columns] = layout.spans(table);
            let own = &layout.components[columns];
            if rows.is_empty() {
                return Err(fault!("table {table} has no rows"));
            }
            if !own.is_sorted_by(|left, right| left < right) || before.replace(own) >= Some(own) {
                return Err(fault!("table {table} or one of its components is repeated or out of order"));
            }
            for &at in own {
                let count =
                    holders.get_mut(at as usize).ok_or_else(|| fault!("there is no component {at}"))?;
                firsts.push(std::mem::replace(count, *count + rows.len()));
            }
        }
        for ((name, values), holders) in components.iter().zip(holders) {
            if holders == 0 {
                return Err(fault!("{name} is in no table"));
            } else if values.len() != holders {
                return Err(fault!("{name} has {} values for {holders} entities", values.len()));
            }
        }
        Ok(SavedTables { entities, components, layout, firsts, sizes: OnceLock::new() })
    }

    /// Checks the packed values, which reading leaves out, since a load checks them as it decodes them.
    pub fn check_packed(&self) -> Result<()> {
        self.components.iter().try_for_each(|(name, values)| values.check().at(name)).at("tables")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.components.iter().map(|(name, _)| &**name)
    }

    /// Of a component among all, if any table has it. Names may be long, so a loop over tables goes by this.
    pub fn position(&self, component: &str) -> Option<u32> {
        self.components.binary_search_by_key(&component, |(name, _)| &**name).ok().map(|at| at as u32)
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<SavedTable<'_>> {
        (number < self.layout.ends.len()).then(|| self.table(number))
    }

    pub fn iter(&self) -> impl Iterator<Item = SavedTable<'_>> {
        (0..self.layout.ends.len()).map(|number| self.table(number))
    }

    #[inline]
    fn table(&self, number: usize) -> SavedTable<'_> {
        let [rows, columns] = self.layout.spans(number);
        SavedTable {
            all: self,
            number,
            entities: &self.entities[rows],
            positions: &self.layout.components[columns.clone()],
            firsts: &self.firsts[columns],
        }
    }

    fn measure(&self) -> Vec<usize> {
        let mut runs: Vec<_> = self.components.iter().map(|(_, values)| values.sizes_of_runs()).collect();
        let size = |table: SavedTable<'_>| {
            table.positions.iter().map(|&at| runs[at as usize](table.entities.len())).sum()
        };
        self.iter().map(size).collect()
    }
}

impl PartialEq for SavedTables {
    fn eq(&self, other: &SavedTables) -> bool {
        (&self.layout, &self.entities, &self.components)
            == (&other.layout, &other.entities, &other.components)
    }
}

/// Entities in order, and a column of values for each of their components.
#[derive(Clone, Copy)]
pub(crate) struct SavedTable<'a> {
    all: &'a SavedTables,
    pub number: usize,
    pub entities: &'a [Entity],
    /// Of its components, in [`SavedTables::components`].
    pub positions: &'a [u32],
    firsts: &'a [usize],
}

impl<'a> SavedTable<'a> {
    /// A component's name and all its values, and where this table's start.
    #[inline]
    fn column(self, column: usize) -> (&'a str, &'a EncodedValues, usize) {
        let (name, values) = &self.all.components[self.positions[column] as usize];
        (name, values, self.firsts[column])
    }

    fn find(self, component: &str) -> Option<(&'a str, &'a EncodedValues, usize)> {
        let name = |&at: &u32| &*self.all.components[at as usize].0;
        Some(self.column(self.positions.binary_search_by_key(&component, name).ok()?))
    }

    /// Their names, sorted.
    pub fn components(self) -> impl Iterator<Item = &'a str> {
        (0..self.positions.len()).map(move |column| self.column(column).0)
    }

    pub fn has(self, component: &str) -> bool {
        self.find(component).is_some()
    }

    pub fn value(self, component: &str, row: usize) -> Option<EncodedValue<'a>> {
        self.find(component).and_then(|(_, values, first)| values.get(first + row))
    }

    pub fn values(self, component: &str) -> Option<ValuesIter<'a>> {
        self.find(component).map(|(_, values, first)| values.run(first, self.entities.len()))
    }

    /// Each component's name and values.
    pub fn columns(self) -> impl Iterator<Item = (&'a str, ValuesIter<'a>)> {
        let columns = (0..self.positions.len()).map(move |column| self.column(column));
        columns.map(move |(name, values, first)| (name, values.run(first, self.entities.len())))
    }

    /// Each component's name, and its value in one row.
    pub fn row(self, row: usize) -> impl Iterator<Item = (&'a str, EncodedValue<'a>)> {
        let columns = (0..self.positions.len()).map(move |column| self.column(column));
        columns.map(move |(name, values, first)| {
            (name, values.get(first + row).expect("each column has every row"))
        })
    }

    /// The size of its values as they are stored. The first call measures every table.
    pub fn stored_size(self) -> usize {
        self.all.sizes.get_or_init(|| self.all.measure())[self.number]
    }
}

/// The holders of a sparse component in order, and their values.
#[derive(Clone)]
pub(crate) struct SavedSet {
    pub name: String,
    pub entities: Vec<Entity>,
    pub values: EncodedValues,
    rows_by_entity: OnceLock<Vec<u32>>,
}

impl SavedSet {
    /// `None` if there are no entities, since a save leaves such a set out.
    pub fn new(name: String, entities: Vec<Entity>, values: EncodedValues) -> Option<SavedSet> {
        debug_assert_eq!(entities.len(), values.len());
        (!entities.is_empty()).then(|| SavedSet { name, entities, values, rows_by_entity: OnceLock::new() })
    }

    /// The first call sorts an index; later ones take logarithmic time.
    pub fn row_of(&self, entity: Entity) -> Option<usize> {
        let rows = self.rows_by_entity.get_or_init(|| order::positions_by_handle(&self.entities, &[]));
        let at = rows.binary_search_by_key(&entity, |&row| self.entities[row as usize]).ok()?;
        Some(rows[at] as usize)
    }

    /// The component's name and the entity's value, if it has one.
    pub fn entry(&self, entity: Entity) -> Option<(&str, EncodedValue<'_>)> {
        Some((&self.name, self.values.get(self.row_of(entity)?)?))
    }
}

impl PartialEq for SavedSet {
    fn eq(&self, other: &SavedSet) -> bool {
        (&self.name, &self.entities, &self.values) == (&other.name, &other.entities, &other.values)
    }
}
