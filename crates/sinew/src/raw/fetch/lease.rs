//! The right to a query's rows, and looking single entities up under it.

use super::data::{Ancestry, At, OpenSet, QueryData, ReadOnly};
use super::masks::Masks;
use super::spans::{Span, Spans};
use super::state::{Bounds, MatchedTables, NO_SOLE_TABLE, QueryState, RecordEntry, SOLE_COLUMNS, TableMatch};
use crate::entity::Entity;
use crate::raw::rows::Slot;
use crate::raw::{
    EntityIndex, Location, Places, ReaderId, Row, SparseSet, Storage, Structure, TableId, TypeInfo, Unique,
};
use std::mem::MaybeUninit;

/// For `'w`, nobody else writes what `D` reads or touches what it writes.
pub(crate) struct Rights<'w, D> {
    structure: &'w Structure,
    /// The entities for which that holds; `None` for all.
    within: Option<&'w Bounds>,
    /// Whether the sparse components of the bounds matter, so that each row must be checked for them.
    checks_rows: bool,
    _data: Unique<D>,
}

impl<'w, D: QueryData> Rights<'w, D> {
    #[inline]
    pub fn reading(storage: &'w Storage) -> Self
    where
        D: ReadOnly,
    {
        Rights { structure: storage, within: None, checks_rows: false, _data: Unique::new() }
    }

    #[inline]
    pub fn writing(storage: &'w mut Storage) -> Self {
        Rights { structure: storage, within: None, checks_rows: false, _data: Unique::new() }
    }

    /// # Safety
    /// The caller holds the claims of a query of `D` with these bounds, for `'w`.
    #[inline]
    pub(in crate::raw) unsafe fn within(
        structure: &'w Structure,
        bounds: &'w Bounds,
        checks_rows: bool,
    ) -> Self {
        Rights { structure, within: Some(bounds), checks_rows, _data: Unique::new() }
    }

    #[inline]
    pub fn structure(&self) -> &'w Structure {
        self.structure
    }

    /// Whether another query may be writing the same columns, in other rows.
    #[inline]
    pub fn shares_tables(&self) -> bool {
        self.checks_rows
    }

    /// Panics unless the state is that of a query of `D`, is current, and keeps within the rights. `Mut<T>` records
    /// its writes as those of `writer`, if there is one.
    #[inline(always)]
    pub fn lease<P>(
        self,
        state: &'w QueryState<P>,
        ancestry: &'w dyn Ancestry,
        writer: Option<ReaderId>,
    ) -> Lease<'w, D> {
        let matched = &state.tables;
        // Bounds that are the state's own come from its grant or from a lease of it, which have checked all this.
        if !self.within.is_some_and(|bounds| std::ptr::eq(bounds, matched.bounds())) {
            matched.check_data::<D>();
            // Untyped queries differ in their terms, so a system's rights to one are no rights to another.
            #[cfg(feature = "serde")]
            assert!(self.within.is_none() || typeid::of::<D>() != typeid::of::<super::Untyped>());
            assert!(
                matched.is_current(self.structure)
                    && self.within.is_none_or(|outer| matched.bounds().is_within(outer))
            );
        }
        Lease {
            scope: Scope { structure: self.structure, matched, ancestry, writer },
            slots: self.structure.slots().all(),
            records: &matched.records,
            sole_table: matched.sole_table,
            sole_columns: matched.sole_columns,
            first_set: match D::LOOKUPS {
                0 => MaybeUninit::uninit(),
                _ => {
                    let first = matched.lookups[0];
                    let writer = writer.filter(|_| first.writes);
                    MaybeUninit::new(OpenSet::new(self.structure, first.component.index, writer))
                }
            },
            first_bound: (matched.unfetched_bounds.first().or(matched.sparse_bounds.first()))
                .map(|&(info, is_held)| (holders(self.structure, info), is_held)),
            whole_mark: match D::LOOKUPS > 0 && matched.is_up_to_the_data {
                true => TableMatch::SomeRows as usize,
                false => TableMatch::AllRows as usize,
            },
            is_bounded: self.within.is_some(),
            checks_rows: self.checks_rows,
            _data: Unique::new(),
        }
    }
}

/// The caller's part in a look-up. It can only take rows away.
pub(crate) trait RowFilter {
    /// Whether to refuse every entity whose table does not match whole, without asking.
    fn goes_by_table(&self) -> bool;
    /// Whether the query may have sparse bounds, so that it pays to test one before anything else.
    fn goes_by_entity(&self) -> bool;
    /// If so, whether to let every entity through that is within the bounds and has the data, without asking.
    fn leaves_it_to_bounds(&self) -> bool;
    /// Is otherwise asked about a living entity of a matching table, unless that matches whole and the lease is not
    /// narrowed.
    fn admits(&self, entity: EntityIndex, at: Location) -> bool;
}

/// What every loop carries. `matched` is current for `structure`.
#[derive(Clone, Copy)]
pub(super) struct Scope<'w> {
    pub structure: &'w Structure,
    pub matched: &'w MatchedTables,
    ancestry: &'w dyn Ancestry,
    writer: Option<ReaderId>,
}

impl<'w> Scope<'w> {
    #[inline(always)]
    fn at<D: QueryData>(self, table: TableId, columns: *const RecordEntry) -> At<'w> {
        At {
            structure: self.structure,
            ancestry: self.ancestry,
            table,
            columns,
            tracks: &self.matched.tracks,
            entry: table.index() * (D::COLUMNS + 1) + 1,
            writer: self.writer,
            set: None,
        }
    }

    /// # Safety
    /// The scope is that of a query of `D`, `records` are its own, and the table matches.
    #[inline]
    pub unsafe fn open<D: QueryData>(self, records: &[RecordEntry], table: TableId) -> D::Fetch<'w> {
        // SAFETY: a matching table has a record, in which the columns of `D` follow the first entry.
        unsafe { D::open(self.at::<D>(table, records.as_ptr().add(table.index() * (D::COLUMNS + 1) + 1))) }
    }
}

/// [`Rights`], with the tables of one query.
pub(crate) struct Lease<'w, D> {
    pub(super) scope: Scope<'w>,
    /// These four are copies, so that a loop of look-ups keeps them in registers.
    slots: &'w [Slot],
    pub(super) records: &'w [RecordEntry],
    sole_table: TableId,
    sole_columns: [RecordEntry; SOLE_COLUMNS],
    /// That of the first term with a look-up. Initialised if there is one.
    first_set: MaybeUninit<OpenSet<'w>>,
    /// The holders of a sparse bound, and whether a match is among them. It is the first that the data does not enforce,
    /// if there is such a one.
    first_bound: Option<(Places<'w, Row>, bool)>,
    /// What the record of a table starts with if the filter need not be asked. Once narrowed, none does.
    whole_mark: usize,
    /// Whether the rights end at the query's bounds, since other systems may have the rest.
    is_bounded: bool,
    /// As in the rights.
    checks_rows: bool,
    _data: Unique<D>,
}

impl<D: ReadOnly> Clone for Lease<'_, D> {
    #[inline]
    fn clone(&self) -> Self {
        Lease { _data: Unique::new(), ..*self }
    }
}

impl<'w, D: QueryData> Lease<'w, D> {
    #[inline]
    pub fn reborrow(&mut self) -> Lease<'_, D> {
        Lease { _data: Unique::new(), ..*self }
    }

    /// To lease other tables. Rights that had bounds now have the query's.
    pub fn into_rights(self) -> Rights<'w, D> {
        let within = self.is_bounded.then(|| self.scope.matched.bounds());
        Rights {
            structure: self.scope.structure,
            within,
            checks_rows: self.checks_rows,
            _data: Unique::new(),
        }
    }

    /// From now on, the filter is asked about every entity.
    pub fn narrow(&mut self) {
        self.whole_mark = usize::MAX;
        self.sole_table = NO_SOLE_TABLE;
    }

    /// A matching table is within the bounds that are about tables, so only sparse ones are left to check.
    #[inline]
    pub(super) fn checks_rows(&self) -> bool {
        self.checks_rows && !self.scope.matched.sparse_bounds.is_empty()
    }

    /// Panics unless the lease has the right to every row of the spans.
    #[inline]
    pub(super) fn check(&self, spans: &Spans<'_>) {
        assert!(std::ptr::eq(spans.of, self.scope.matched));
        if self.checks_rows() {
            check_rows(self.scope.structure, self.scope.matched, spans);
        }
    }

    /// Panics unless the lease has the right to every row of the masks.
    #[inline]
    pub(super) fn check_masks(&self, masks: &Masks<'_>) {
        assert!(std::ptr::eq(masks.of, self.scope.matched));
        if self.checks_rows() {
            check_rows(self.scope.structure, self.scope.matched, &masks.spans());
        }
    }

    #[inline(always)]
    fn at(&self, table: TableId, columns: *const RecordEntry) -> At<'w> {
        // SAFETY: it is initialised if there is a look-up.
        let set = (D::LOOKUPS > 0).then(|| unsafe { self.first_set.assume_init() });
        At { set, ..self.scope.at::<D>(table, columns) }
    }

    /// The columns of a table in which the lease has the right to this living entity, or dead slot's, row.
    #[inline(always)]
    fn open(
        &self,
        entity: EntityIndex,
        at: Location,
        filter: &impl RowFilter,
        meets_first_bound: bool,
    ) -> Option<D::Fetch<'w>> {
        // A dead slot's table is `NONE`, which with 32-bit pointers wraps, to a place that is still out of range.
        let first = at.table.index().wrapping_mul(D::COLUMNS + 1);
        let mark = self.records.get(first)?.0.addr();
        if mark != self.whole_mark {
            // Where the compiler knows the first, a loop of look-ups has no call in it, and so no spilled registers.
            if filter.goes_by_table() || mark == TableMatch::Nothing as usize {
                return None;
            }
            // No call gets the lease's address, which would keep it in memory throughout a loop of look-ups.
            let Scope { structure, matched, .. } = self.scope;
            let is_admitted = if meets_first_bound && filter.leaves_it_to_bounds() {
                matched.unfetched_bounds.len() < 2 || is_within_bounds(structure, matched, entity)
            } else {
                (!self.checks_rows || is_within_bounds(structure, matched, entity))
                    && filter.admits(entity, at)
            };
            if !is_admitted {
                return None;
            }
        }
        // SAFETY: either way the table matches, so its record is whole, the entity is alive and the row is in it. The
        // data enforces the sparse bounds that have not been checked.
        unsafe {
            let fetch = D::look_up(D::open(self.at(at.table, self.records.as_ptr().add(first + 1))), entity);
            (D::LOOKUPS == 0 || D::matches(fetch, at.row.index())).then_some(fetch)
        }
    }

    /// A matching entity's place, and its table's columns.
    #[inline(always)]
    fn find(&self, entity: Entity, filter: &impl RowFilter) -> Option<(Location, D::Fetch<'w>)> {
        // An untyped query's records are of another length.
        debug_assert_eq!(self.scope.matched.terms().len(), D::COLUMNS);
        // Read before any branch, so that a loop of look-ups keeps them in registers.
        let sole_columns = self.sole_columns;
        let index = entity.slot();
        let goes_by_entity = filter.goes_by_entity();
        if let Some((holders, is_held)) = self.first_bound.filter(|_| goes_by_entity)
            && (holders.value(index.index()) != Row::NONE) != is_held
        {
            return None;
        }
        let at = self.slots.get(index.index()).filter(|slot| slot.generation == entity.generation())?.at;
        if D::COLUMNS <= SOLE_COLUMNS && D::LOOKUPS == 0 && at.table == self.sole_table {
            // SAFETY: the sole table matches whole, and these are its columns.
            return Some((at, unsafe { D::open(self.scope.at::<D>(at.table, sole_columns.as_ptr())) }));
        }
        Some((at, self.open(index, at, filter, goes_by_entity)?))
    }

    #[inline(always)]
    pub fn contains(&self, entity: Entity, filter: &impl RowFilter) -> bool {
        self.find(entity, filter).is_some()
    }

    #[inline(always)]
    pub fn get<'q>(&'q self, entity: Entity, filter: &impl RowFilter) -> Option<D::Shared<'w, 'q>> {
        // SAFETY: the lease has the right to the row, and writing it would take `&mut self`.
        self.find(entity, filter).map(|(at, fetch)| unsafe { D::shared(fetch, at.row.index()) })
    }

    #[inline(always)]
    pub fn get_mut<'q>(&'q mut self, entity: Entity, filter: &impl RowFilter) -> Option<D::Item<'q>> {
        // SAFETY: the lease is borrowed mutably for `'q`.
        unsafe { Lease::<'q, D>::item(self, entity, filter) }
    }

    #[inline(always)]
    pub fn into_item(self, entity: Entity, filter: &impl RowFilter) -> Option<D::Item<'w>> {
        // SAFETY: the lease is used up.
        unsafe { self.item(entity, filter) }
    }

    /// # Safety
    /// The lease gives out nothing else during `'w`.
    #[inline(always)]
    unsafe fn item(&self, entity: Entity, filter: &impl RowFilter) -> Option<D::Item<'w>> {
        let (at, fetch) = self.find(entity, filter)?;
        // SAFETY: the lease has the right to the row, and the caller keeps it from giving it again.
        Some(unsafe { self.hand_out(fetch, at) })
    }

    /// # Safety
    /// The lease has the right to the row, and gives it only once. `fetch` is of its table.
    #[inline(always)]
    unsafe fn hand_out(&self, fetch: D::Fetch<'w>, at: Location) -> D::Item<'w> {
        // SAFETY: the caller vouches for the row. Marking reads no column.
        unsafe {
            if self.scope.writer.is_some() {
                D::mark(fetch, self.at(at.table, std::ptr::null()), at.row.index());
            }
            D::item(fetch, at.row.index())
        }
    }

    /// Fails with the position of the first entity that does not match or comes a second time.
    #[inline]
    pub fn get_many_mut<'q, const N: usize>(
        &'q mut self,
        entities: [Entity; N],
        filter: &impl RowFilter,
    ) -> Result<[D::Item<'q>; N], usize> {
        let this: &Lease<'q, D> = self;
        let mut places = [Location { table: TableId::NONE, row: Row::NONE }; N];
        for (position, &entity) in entities.iter().enumerate() {
            let found = this.find(entity, filter).filter(|(at, _)| !places[..position].contains(at));
            places[position] = found.ok_or(position)?.0;
        }
        let mut items = [const { MaybeUninit::uninit() }; N];
        for (item, at) in items.iter_mut().zip(places) {
            // SAFETY: the lease has the right to each row, they all differ, and it is borrowed mutably for `'q`.
            item.write(unsafe { this.hand_out(this.scope.open::<D>(this.records, at.table), at) });
        }
        // SAFETY: each has been written, and is read once. `map` would do, but is not inlined.
        Ok(unsafe { items.as_ptr().cast::<[D::Item<'q>; N]>().read() })
    }
}

/// By entity, its row in a sparse component's set or `NONE`.
#[inline]
fn holders<'w>(structure: &'w Structure, component: &TypeInfo) -> Places<'w, Row> {
    structure.sparse_set(component.index).map_or(Places::BLANK, SparseSet::index)
}

/// Whether a living entity of a matching table is within the sparse bounds.
#[inline(never)]
fn is_within_bounds(structure: &Structure, matched: &MatchedTables, entity: EntityIndex) -> bool {
    matched.are_within_sparse_bounds(structure, std::iter::once(entity))
}

#[inline(never)]
fn check_rows(structure: &Structure, matched: &MatchedTables, spans: &[Span]) {
    matched.check_sparse_bounds(structure, spans.iter().flat_map(|span| span.entities(structure)).copied());
}
