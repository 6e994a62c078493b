//! A query's cache: the occupied tables that it matches, and where their columns are.
//!
//! Looking each column up for each loop would cost small tables more than the loop. So a query keeps the
//! addresses, and replays the tables' log when that has moved on. Empty tables cost it nothing.

use super::data::{Describe, QueryData, Use};
use super::selection::{Climb, Listing, Lookup};
use super::spans::Span;
use crate::raw::rows::{Tables, TrackAddress};
use crate::raw::{EntityIndex, Structure, Table, TableId, TypeInfo, Version};
use std::any::TypeId;
use std::ptr;
use std::sync::{Arc, Mutex};

/// Limits that a query is held to, whatever else decides which entities match it.
#[derive(Clone, Default)]
pub(crate) struct Bounds {
    /// Components that every match has.
    pub with: Vec<&'static TypeInfo>,
    /// Components that no match has.
    pub without: Vec<&'static TypeInfo>,
}

impl Bounds {
    /// Each component, and whether it must be there.
    fn limits(&self) -> impl Iterator<Item = (&'static TypeInfo, bool)> {
        self.with.iter().map(|&info| (info, true)).chain(self.without.iter().map(|&info| (info, false)))
    }

    /// Whether one demands a component that the other forbids.
    pub(in crate::raw) fn excludes(&self, other: &Bounds, trust_sparse: bool) -> bool {
        let mut trusted = self.limits().filter(|(info, _)| trust_sparse || !info.options.sparse);
        trusted.any(|(info, is_held)| other.limits().any(|limit| limit == (info, !is_held)))
    }

    pub(super) fn is_within(&self, outer: &Bounds) -> bool {
        ptr::eq(self, outer) || outer.limits().all(|limit| self.limits().any(|own| own == limit))
    }

    fn admit_table(&self, table: &Table) -> bool {
        self.limits().all(|(info, is_held)| info.options.sparse || table.has(info.index) == is_held)
    }
}

/// How much of a table matches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TableMatch {
    Nothing = 0,
    AllRows = 1,
    SomeRows = 2,
}

/// The caller's part in choosing tables. It can only narrow the [`Bounds`].
pub(crate) trait TableFilter {
    /// Whether the answer can differ between the rows of a table.
    fn goes_by_row(&self) -> bool;
    /// Whether it asks anything of a row but the bounds and the data.
    fn sifts(&self) -> bool;
    /// The answer for every row, or `None` if it differs.
    fn on_table(&self, table: &Table) -> Option<bool>;
}

/// Neither a table nor what a dead slot holds in place of one.
pub(super) const NO_SOLE_TABLE: TableId = TableId::new(TableId::NONE.index() - 1);
/// The most terms for which a sole table's columns are kept at hand.
pub(super) const SOLE_COLUMNS: usize = 4;

/// One entry of a table's record.
#[derive(Clone, Copy)]
pub(super) struct RecordEntry(pub *mut u8);

const BLANK: RecordEntry = RecordEntry(ptr::null_mut());

// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Send for RecordEntry {}
// SAFETY: the pointer is only followed under a lease, which holds the right to that data.
unsafe impl Sync for RecordEntry {}

/// Where a table component's row 0 is: for a tag any aligned address, and null if the table lacks it.
#[inline]
pub(super) fn first_value(table: &Table, component: &TypeInfo) -> *mut u8 {
    match table.column(component.index) {
        Some(column) => column.data(),
        None if table.has(component.index) => ptr::without_provenance_mut(component.layout.align()),
        None => ptr::null_mut(),
    }
}

/// Collects what query data fetches. Its answer for each part is the terms that the part cannot do without.
#[derive(Default)]
pub(super) struct Fetched {
    terms: Vec<(&'static TypeInfo, Use)>,
    /// For each term, the way to its ancestor if it has one.
    climbs: Vec<Option<Climb>>,
}

impl Fetched {
    fn add(&mut self, info: &'static TypeInfo, how: Use, climb: Option<Climb>) -> Vec<usize> {
        self.terms.push((info, how));
        self.climbs.push(climb);
        vec![self.terms.len() - 1]
    }
}

impl Describe for Fetched {
    type Expr = Vec<usize>;

    fn fetch(&mut self, info: &'static TypeInfo, how: Use) -> Self::Expr {
        self.add(info, how, None)
    }

    fn optional(&mut self, describe: fn(&mut Self) -> Self::Expr) -> Self::Expr {
        describe(self)
    }

    fn fetch_above(&mut self, component: &'static TypeInfo, climb: Climb) -> Self::Expr {
        self.add(component, Use::ReadAnywhere, Some(climb))
    }

    fn all(parts: Vec<Self::Expr>) -> Self::Expr {
        parts.concat()
    }

    fn any(_: Vec<Self::Expr>) -> Self::Expr {
        Vec::new()
    }
}

/// The part of a [`QueryState`] that needs no type.
pub(in crate::raw) struct MatchedTables {
    seen: Version,
    /// The occupied tables that may match, whole, in the order of their archetypes.
    pub(super) spans: Vec<Span>,
    pub(super) goes_by_row: bool,
    pub(super) sifts: bool,
    /// Whether some rows of a matching table may lack the data, and all the others match.
    pub(super) is_up_to_the_data: bool,
    pub(super) writes: bool,
    /// The only table that matches, if it matches whole and the terms are few; otherwise `NO_SOLE_TABLE`.
    pub(super) sole_table: TableId,
    /// Its first columns.
    pub(super) sole_columns: [RecordEntry; SOLE_COLUMNS],
    /// For each table id, a record: its `TableMatch` as an address, then each term's column or null.
    pub(super) records: Vec<RecordEntry>,
    /// If it writes: beside each term's entry in `records`, where the table logs writes to that component.
    pub(super) tracks: Vec<TrackAddress>,
    terms: Vec<(&'static TypeInfo, Use)>,
    bounds: Bounds,
    /// Each sparse component of the bounds, and whether it must be there.
    pub(super) sparse_bounds: Vec<(&'static TypeInfo, bool)>,
    /// Those of them that the data does not fetch, and so does not enforce by itself.
    pub(super) unfetched_bounds: Vec<(&'static TypeInfo, bool)>,
    /// The terms that are sparse or on an ancestor, in order.
    pub(super) lookups: Vec<Lookup>,
    /// The last selection. Threads that read a world share its queries, hence the lock.
    pub(super) kept: Mutex<Option<Arc<Listing>>>,
    data: TypeId,
}

/// The tables that one query matches in one world, beside the caller's own `plan` for it.
pub(crate) struct QueryState<P> {
    pub(in crate::raw) tables: MatchedTables,
    plan: P,
}

impl<P> QueryState<P> {
    #[inline]
    pub fn plan(&self) -> &P {
        &self.plan
    }

    /// One for each data term that names a component, in the order written.
    #[inline]
    pub fn terms(&self) -> &[(&'static TypeInfo, Use)] {
        &self.tables.terms
    }

    #[inline]
    pub fn writes(&self) -> bool {
        self.tables.writes
    }

    /// The occupied tables that may match.
    #[inline]
    pub fn tables(&self) -> &[Span] {
        &self.tables.spans
    }

    #[inline]
    pub fn table_match(&self, table: TableId) -> TableMatch {
        self.tables.table_match(table)
    }
}

impl<P: TableFilter> QueryState<P> {
    /// Fails with a component that `D` borrows mutably and a second time.
    pub fn new<D: QueryData>(bounds: Bounds, plan: P) -> Result<Self, &'static TypeInfo> {
        Self::of_terms(typeid::of::<D>(), bounds, plan, &D::describe)
    }

    /// `describe` gives the terms of the query data whose type is `data`.
    pub(super) fn of_terms(
        data: TypeId,
        bounds: Bounds,
        plan: P,
        describe: &dyn Fn(&mut Fetched) -> Vec<usize>,
    ) -> Result<Self, &'static TypeInfo> {
        let tables = MatchedTables::new(data, describe, bounds, &plan)?;
        Ok(QueryState { tables, plan })
    }

    #[inline]
    pub(in crate::raw) fn refresh(&mut self, structure: &Structure) {
        if !self.tables.is_current(structure) {
            self.tables.catch_up(structure.tables(), &self.plan);
        }
    }
}

impl MatchedTables {
    fn new(
        data: TypeId,
        describe: &dyn Fn(&mut Fetched) -> Vec<usize>,
        mut bounds: Bounds,
        filter: &dyn TableFilter,
    ) -> Result<MatchedTables, &'static TypeInfo> {
        let mut fetched = Fetched::default();
        let required = describe(&mut fetched);
        let Fetched { terms, climbs } = fetched;
        let mut lookups = Vec::new();
        for (at, (&(component, how), climb)) in terms.iter().zip(climbs).enumerate() {
            let is_required = required.contains(&at);
            if is_required && climb.is_none() && !bounds.with.contains(&component) {
                bounds.with.push(component);
            }
            if component.options.sparse || climb.is_some() {
                lookups.push(Lookup { component, climb, is_required, writes: how.writes() });
            }
        }
        let borrowed: Vec<_> = terms.iter().filter(|term| term.1 != Use::Presence).collect();
        for (at, (info, how)) in borrowed.iter().enumerate() {
            if borrowed[..at].iter().any(|other| other.0 == *info && (how.writes() || other.1.writes())) {
                return Err(info);
            }
        }
        let sparse_bounds: Vec<_> = bounds.limits().filter(|(info, _)| info.options.sparse).collect();
        let is_fetched = |info| {
            lookups
                .iter()
                .any(|lookup| lookup.is_required && lookup.climb.is_none() && lookup.component == info)
        };
        let unfetched_bounds: Vec<_> =
            sparse_bounds.iter().copied().filter(|&(info, is_held)| !(is_held && is_fetched(info))).collect();
        Ok(MatchedTables {
            seen: Version::default(),
            spans: Vec::new(),
            goes_by_row: filter.goes_by_row() || !sparse_bounds.is_empty(),
            sifts: filter.sifts(),
            is_up_to_the_data: !filter.sifts()
                && unfetched_bounds.is_empty()
                && lookups.iter().any(|lookup| lookup.is_required),
            writes: terms.iter().any(|term| term.1.writes()),
            sole_table: NO_SOLE_TABLE,
            sole_columns: [BLANK; _],
            records: Vec::new(),
            tracks: Vec::new(),
            terms,
            bounds,
            sparse_bounds,
            unfetched_bounds,
            lookups,
            kept: Mutex::default(),
            data,
        })
    }

    #[inline]
    pub fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    #[inline]
    pub(super) fn terms(&self) -> &[(&'static TypeInfo, Use)] {
        &self.terms
    }

    #[inline]
    pub(super) fn are_within_sparse_bounds(
        &self,
        structure: &Structure,
        entities: impl Iterator<Item = EntityIndex> + Clone,
    ) -> bool {
        self.sparse_bounds.iter().all(|&(info, is_held)| {
            let set = structure.sparse_set(info.index);
            entities.clone().all(|entity| set.and_then(|set| set.row(entity)).is_some() == is_held)
        })
    }

    /// Panics on an entity that is outside the sparse bounds.
    pub(super) fn check_sparse_bounds(
        &self,
        structure: &Structure,
        entities: impl Iterator<Item = EntityIndex> + Clone,
    ) {
        assert!(self.are_within_sparse_bounds(structure, entities));
    }

    /// Lifetimes are left out, which change no term.
    #[inline]
    pub fn check_data<D: QueryData>(&self) {
        assert!(self.data == typeid::of::<D>());
    }

    #[inline]
    pub(super) fn is_current(&self, structure: &Structure) -> bool {
        self.seen == structure.version()
    }

    #[inline]
    fn stride(&self) -> usize {
        self.terms.len() + 1
    }

    #[inline]
    pub(super) fn table_match(&self, table: TableId) -> TableMatch {
        match table
            .index()
            .checked_mul(self.stride())
            .and_then(|at| self.records.get(at))
            .map(|first| first.0.addr())
        {
            Some(1) => TableMatch::AllRows,
            Some(2) => TableMatch::SomeRows,
            _ => TableMatch::Nothing,
        }
    }

    /// Costs the edits since the last time or the occupied tables, whichever are fewer.
    #[cold]
    fn catch_up(&mut self, tables: &Tables, filter: &dyn TableFilter) {
        // Should the filter panic, the next call starts afresh.
        let seen = std::mem::take(&mut self.seen);
        match tables.edited_since(seen).filter(|edited| edited.len() <= tables.occupied().len() + 8) {
            Some(edited) => edited.iter().for_each(|&id| self.update(&tables[id], tables, filter)),
            None => self.rebuild(seen, tables, filter),
        }
        self.seen = tables.version();
        self.sole_table = NO_SOLE_TABLE;
        let terms = self.terms.len();
        if let [only] = self.spans[..]
            && self.table_match(only.table) == TableMatch::AllRows
            && terms <= SOLE_COLUMNS
        {
            self.sole_table = only.table;
            self.sole_columns[..terms]
                .copy_from_slice(&self.records[only.table.index() * (terms + 1) + 1..][..terms]);
        }
    }

    fn rebuild(&mut self, seen: Version, tables: &Tables, filter: &dyn TableFilter) {
        let stride = self.stride();
        for span in self.spans.drain(..) {
            self.records[span.table.index() * stride] = BLANK;
        }
        if seen.lineage != tables.version().lineage {
            (self.records, self.tracks) = (Vec::new(), Vec::new());
        }
        for &table in tables.occupied() {
            if self.record(&tables[table], filter) {
                self.spans.push(Span::whole(table));
            }
        }
        self.spans.sort_by(|left, right| tables[left.table].order(&tables[right.table]));
    }

    fn update(&mut self, table: &Table, tables: &Tables, filter: &dyn TableFilter) {
        let was_listed = self.table_match(table.id()) != TableMatch::Nothing;
        if self.record(table, filter) == was_listed {
            return;
        }
        let at = self.spans.partition_point(|span| tables[span.table].order(table).is_lt());
        if was_listed {
            // Two tables tie in the order only if types share a name.
            let tied = self.spans[at..].iter().position(|span| span.table == table.id());
            self.spans.remove(at + tied.expect("a listed table"));
        } else {
            self.spans.insert(at, Span::whole(table.id()));
        }
    }

    /// Rewrites a table's record, and says whether it belongs in the list.
    fn record(&mut self, table: &Table, filter: &dyn TableFilter) -> bool {
        let first = table.id().index() * self.stride();
        let is_possible = !table.is_empty() && self.bounds.admit_table(table);
        let how = match if is_possible { filter.on_table(table) } else { Some(false) } {
            Some(false) => {
                self.records.get_mut(first).into_iter().for_each(|record| *record = BLANK);
                return false;
            }
            Some(true) if self.sparse_bounds.is_empty() => TableMatch::AllRows,
            _ => TableMatch::SomeRows,
        };
        self.records.resize(self.records.len().max(first + self.stride()), BLANK);
        self.records[first] = RecordEntry(ptr::without_provenance_mut(how as usize));
        for (record, &(info, _)) in self.records[first + 1..].iter_mut().zip(&self.terms) {
            record.0 = first_value(table, info);
        }
        if self.writes {
            self.tracks.resize(self.records.len(), TrackAddress::NONE);
            for (track, &(info, _)) in self.tracks[first + 1..].iter_mut().zip(&self.terms) {
                *track = table.track_address(info.index);
            }
        }
        true
    }
}
