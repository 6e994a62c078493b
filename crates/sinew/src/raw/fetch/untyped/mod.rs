//! Query data that is chosen at run time.
//!
//! A typed query's terms are fixed by its type, and that is how a loop knows what it may touch. An [`Untyped`] query
//! has the same state, claims and spans, but a list of terms that its type does not show. So its loops hand out no
//! values, only an [`UntypedRun`] of rows, and a run checks each request against that list.

mod field;
mod strided;

pub use field::{Field, FieldMut, FieldSet, Plain};
pub use strided::{Strided, StridedMut};

use super::chunk::ChunkData;
use super::data::{At, Describe, QueryData, Use};
use super::drive::SpanPart;
use super::lease::{Lease, Scope};
use super::selection::Answer;
use super::spans::Spans;
use super::state::{Bounds, QueryState, TableFilter};
use crate::entity::Entity;
use crate::raw::{Column, EntityIndex, Storage, TableId, TypeInfo, ValueRef};
use field::Spacing;
use std::ops::Range;
use std::ptr;

/// Stands for the terms of a query that was built at run time.
pub struct Untyped;

// SAFETY: it touches no component. An `UntypedRun` does, and goes by the terms of the query's state.
unsafe impl QueryData for Untyped {
    type Item<'a> = ();
    type Shared<'w, 'q> = ();
    type Fetch<'a> = TableId;
    const COLUMNS: usize = 0;
    const LOOKUPS: usize = 0;

    fn describe<Listener: Describe>(_: &mut Listener) -> Listener::Expr {
        Listener::all(Vec::new())
    }

    #[inline]
    unsafe fn open(at: At<'_>) -> TableId {
        at.table
    }

    unsafe fn with_found<'a>(table: Self::Fetch<'a>, _: *const Answer) -> Self::Fetch<'a> {
        table
    }

    unsafe fn look_up<'a>(table: Self::Fetch<'a>, _: EntityIndex) -> Self::Fetch<'a> {
        table
    }

    unsafe fn matches(_: TableId, _: usize) -> bool {
        true
    }

    unsafe fn item<'a>(_: Self::Fetch<'a>, _: usize) -> Self::Item<'a> {}

    unsafe fn shared<'w, 'q>(_: Self::Fetch<'w>, _: usize) -> Self::Shared<'w, 'q> {}

    #[inline]
    unsafe fn mark(_: Self::Fetch<'_>, _: At<'_>, _: usize) {}
}

// SAFETY: it touches no component.
unsafe impl ChunkData for Untyped {
    type Chunk<'a> = (TableId, Range<usize>);
    const CONTIGUOUS: bool = true;

    #[inline]
    unsafe fn chunk<'a>(table: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
        (table, rows)
    }
}

impl<P: TableFilter> QueryState<P> {
    /// A query of these components, each of which it reads, or writes if that is set. Fails with one that it writes
    /// and names twice.
    pub fn untyped(
        terms: &[(&'static TypeInfo, bool)],
        bounds: Bounds,
        plan: P,
    ) -> Result<Self, &'static TypeInfo> {
        QueryState::of_terms(typeid::of::<Untyped>(), bounds, plan, &|fetched| {
            let how = |writes| if writes { Use::Write } else { Use::Read };
            terms.iter().flat_map(|&(info, writes)| fetched.fetch(info, how(writes))).collect()
        })
    }

    /// For a state that neither a system nor the world keeps.
    pub fn catch_up_with(&mut self, storage: &Storage) {
        self.refresh(storage);
    }
}

/// The sole right, for `'q`, to what a query's terms name in some neighbouring rows of one table.
///
/// The table matches, and if a term is sparse there is one row.
pub(crate) struct UntypedRun<'q> {
    scope: Scope<'q>,
    table: TableId,
    rows: Range<usize>,
}

impl<'q> UntypedRun<'q> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn entities(&self) -> impl ExactSizeIterator<Item = Entity> + use<'q> {
        let structure = self.scope.structure;
        let rows = &structure.table(self.table).entities()[self.rows.clone()];
        rows.iter().map(|&index| structure.slots().entity(index))
    }

    /// The address of a term's value in the first row. `stride` is the size of its component.
    #[inline]
    fn first(&self, term: usize, stride: usize) -> *mut u8 {
        let matched = self.scope.matched;
        match matched.terms()[term].0 {
            info if info.options.sparse => self.sparse_value(info),
            _ => {
                let column = matched.records[self.table.index() * (matched.terms().len() + 1) + 1 + term];
                column.0.wrapping_add(self.rows.start * stride)
            }
        }
    }

    /// Nothing in `raw` has checked the row for a sparse component, so the panic is what makes fetching one sound.
    #[inline(never)]
    fn sparse_value(&self, info: &'static TypeInfo) -> *mut u8 {
        let structure = self.scope.structure;
        let entity = structure.table(self.table).entities()[self.rows.start];
        let (table, row) = structure.place_of(entity, info).expect("a matching row");
        let tag = ptr::without_provenance_mut(info.layout.align());
        table.column(info.index).map_or(tag, |column| column.row_ptr(row.index()))
    }

    /// Panics unless the row is in the run, and the query has the component and may write it if `writes`.
    fn whole_value(&self, info: &'static TypeInfo, row: usize, writes: bool) -> *mut u8 {
        let is_granted = |&(own, how): &(&TypeInfo, Use)| own == info && (how == Use::Write || !writes);
        let Some(term) = self.scope.matched.terms().iter().position(is_granted) else {
            panic!("the query does not {} {}", if writes { "write" } else { "read" }, info.name);
        };
        assert!(row < self.len(), "row {row} is not in a chunk of {}", self.len());
        self.first(term, info.layout.size()).wrapping_add(row * info.layout.size())
    }

    pub(crate) fn value(&self, info: &'static TypeInfo, row: usize) -> ValueRef<'_> {
        // SAFETY: the run has the right to read the value, and writing it would take `&mut self`.
        unsafe { ValueRef::new(info, self.whole_value(info, row, false)) }
    }

    /// Exchanges the one value of a column with that of a row.
    pub(crate) fn swap_value(&mut self, row: usize, column: &mut Column) {
        assert!(column.len() == 1);
        let (info, value) = (column.info(), self.whole_value(column.info(), row, true));
        // SAFETY: both are live values of one type, to which this has the sole right.
        unsafe { ptr::swap_nonoverlapping(value, column.row_ptr(0), info.layout.size()) };
    }

    /// Panics unless the fields are the query's, and none that is written overlaps another.
    #[inline]
    pub(crate) fn slices<F: FieldSet>(&mut self, fields: F) -> F::Slices<'_> {
        field::check(self.scope.matched, fields);
        // SAFETY: the fields were checked, and the run is borrowed mutably.
        unsafe { F::slices(fields.open::<false>(&|term, stride| self.first(term, stride)), self.len()) }
    }
}

/// Some of the rows of an untyped query, for one thread.
pub(crate) struct UntypedPart<'q, 's>(SpanPart<'q, 's, Untyped>);

impl<'q, 's> From<SpanPart<'q, 's, Untyped>> for UntypedPart<'q, 's> {
    #[inline]
    fn from(part: SpanPart<'q, 's, Untyped>) -> Self {
        UntypedPart(part)
    }
}

impl<'q> UntypedPart<'q, '_> {
    #[inline(always)]
    pub fn for_each_run(self, mut visit: impl FnMut(UntypedRun<'q>)) {
        let scope = self.0.scope;
        let is_sparse = scope.matched.terms().iter().any(|term| term.0.options.sparse);
        let longest = if is_sparse { 1 } else { usize::MAX };
        self.0.for_each_chunk(
            #[inline(always)]
            move |(table, mut rows)| {
                while !rows.is_empty() {
                    let end = rows.start + rows.len().min(longest);
                    visit(UntypedRun { scope, table, rows: rows.start..end });
                    rows.start = end;
                }
            },
        );
    }

    /// Panics as [`UntypedRun::slices`] does.
    #[inline(always)]
    pub fn for_each<F: FieldSet>(self, fields: F, mut visit: impl FnMut(F::Item<'q>)) {
        field::check(self.0.scope.matched, fields);
        // SAFETY: the fields were checked, and lie as each arm needs. Each row of a run comes once.
        unsafe {
            match field::spacing(fields) {
                // It is compiled apart, since a loop is vectorised only where the compiler knows the strides.
                Spacing::Packed => self.for_each_in_tables::<F, true>(fields, visit),
                Spacing::Strided => self.for_each_in_tables::<F, false>(fields, visit),
                Spacing::Sparse => self.for_each_run(|run| {
                    visit(F::item::<false>(fields.open::<false>(&|term, stride| run.first(term, stride)), 0));
                }),
            }
        }
    }

    /// # Safety
    /// The fields were checked and none is sparse. `PACKED` only if they are.
    #[inline(always)]
    unsafe fn for_each_in_tables<F: FieldSet, const PACKED: bool>(
        self,
        fields: F,
        mut visit: impl FnMut(F::Item<'q>),
    ) {
        let matched = self.0.scope.matched;
        let (records, width) = (&matched.records[..], matched.terms().len() + 1);
        self.0.for_each_chunk(
            // SAFETY: a matching table's record has a column for each term, and the part hands out each row once.
            #[inline(always)]
            move |(table, rows)| unsafe {
                let columns = records.as_ptr().add(table.index() * width + 1);
                let cells = fields.open::<PACKED>(&|term, _| columns.add(term).read().0);
                for row in rows {
                    visit(F::item::<PACKED>(cells, row));
                }
            },
        );
    }
}

impl Lease<'_, Untyped> {
    /// The first row of the spans.
    pub fn first_run(&mut self, spans: &Spans<'_>) -> Option<UntypedRun<'_>> {
        self.check(spans);
        let first = |span: &super::Span| Some((span.table, span.rows(self.scope.structure).next()?));
        let (table, row) = spans.iter().find_map(first)?;
        Some(UntypedRun { scope: self.scope, table, rows: row..row + 1 })
    }
}
