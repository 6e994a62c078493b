//! Handing out two rows at once.

use super::Invariant;
use super::data::QueryData;
use super::lease::{Lease, RowFilter};
use super::spans::{Span, Spans};
use crate::raw::{EntityIndex, TableId, Unique};
use std::marker::PhantomData;

/// A lease whose rows can be visited in any order, and more than once. `'id` is a lifetime that no other has, so
/// it takes only its own [`Member`]s.
pub(crate) struct Members<'id, 'w, D> {
    lease: Lease<'w, D>,
    _id: Unique<&'id ()>,
}

/// A row to which the lease has the right.
pub(crate) struct Member<'id, 'w, D: QueryData> {
    fetch: D::Fetch<'w>,
    table: TableId,
    row: usize,
    entity: EntityIndex,
    id: Invariant<(&'id (), D)>,
}

impl<D: QueryData> Clone for Member<'_, '_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData> Copy for Member<'_, '_, D> {}

impl<D: QueryData> Member<'_, '_, D> {
    #[inline]
    pub fn entity(self) -> EntityIndex {
        self.entity
    }
}

/// The members in one span, in order.
pub(crate) struct Run<'id, 'w, D: QueryData> {
    fetch: D::Fetch<'w>,
    table: TableId,
    row: usize,
    /// From the table's first row to the span's last.
    entities: &'w [EntityIndex],
    id: Invariant<(&'id (), D)>,
}

impl<'id, 'w, D: QueryData> Run<'id, 'w, D> {
    #[inline]
    pub fn next(&mut self) -> Option<Member<'id, 'w, D>> {
        let entity = *self.entities.get(self.row)?;
        self.row += 1;
        Some(Member { fetch: self.fetch, table: self.table, row: self.row - 1, entity, id: PhantomData })
    }
}

impl<'id, 'w, D: QueryData> Members<'id, 'w, D> {
    #[inline]
    pub fn get(&self, entity: EntityIndex, filter: &impl RowFilter) -> Option<Member<'id, 'w, D>> {
        let at = self.lease.slots[entity.index()].at;
        Some(Member {
            fetch: self.lease.open(entity, at, filter)?,
            table: at.table,
            row: at.row.index(),
            entity,
            id: PhantomData,
        })
    }

    #[inline]
    pub fn runs<'s>(
        &self,
        spans: &'s Spans<'_>,
    ) -> impl Iterator<Item = Run<'id, 'w, D>> + use<'id, 'w, 's, D> {
        self.lease.check(spans);
        let (scope, records) = (self.lease.scope, self.lease.records);
        let spans: &'s [Span] = spans;
        spans.iter().map(move |span| Run {
            // SAFETY: the span was checked for this lease.
            fetch: unsafe { scope.open::<D>(records, span.table) },
            table: span.table,
            row: span.start.index(),
            entities: &scope.structure.table(span.table).entities()[..span.rows(scope.structure).end],
            id: PhantomData,
        })
    }

    /// Writes one member while it reads another. Panics if they are the same.
    #[inline]
    pub fn visit(
        &mut self,
        written: Member<'id, 'w, D>,
        read: Option<Member<'id, 'w, D>>,
        visit: &mut impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        assert!(read.is_none_or(|read| read.entity != written.entity));
        // SAFETY: the two rows differ, the lease is borrowed mutably, and neither item outlives the call.
        unsafe {
            visit(D::item(written.fetch, written.row), read.map(|read| D::shared(read.fetch, read.row)))
        }
    }

    /// [`visit`](Self::visit) for the next members of a run, as long as they are `wanted` and are not `read`.
    #[inline(never)]
    pub fn visit_while(
        &mut self,
        run: &mut Run<'id, 'w, D>,
        wanted: impl Fn(EntityIndex) -> bool,
        read: Member<'id, 'w, D>,
        visit: &mut impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let Run { fetch, table, mut row, mut entities, .. } = *run;
        if read.table == table && (row..entities.len()).contains(&read.row) {
            entities = &entities[..read.row];
        }
        while entities.get(row).is_some_and(|&entity| wanted(entity)) {
            // SAFETY: the two rows differ, the lease is borrowed mutably, and neither item outlives the call.
            unsafe { visit(D::item(fetch, row), Some(D::shared(read.fetch, read.row))) };
            row += 1;
        }
        run.row = row;
    }
}

impl<'w, D: QueryData> Lease<'w, D> {
    #[inline]
    pub fn with_members<R>(self, work: impl for<'id> FnOnce(Members<'id, 'w, D>) -> R) -> R {
        work(Members { lease: self, _id: Unique::new() })
    }

    /// The table and number of each row, to which the lease is checked to have the right.
    fn rows(&self, spans: &Spans<'_>) -> Vec<(TableId, usize)> {
        self.check(spans);
        spans
            .iter()
            .flat_map(|&span| span.rows(self.scope.structure).map(move |row| (span.table, row)))
            .collect()
    }

    /// Reads each unordered pair of rows.
    pub fn pairs<'q>(
        &'q self,
        spans: &Spans<'_>,
    ) -> impl Iterator<Item = [D::Shared<'w, 'q>; 2]> + use<'w, 'q, D> {
        let rows = self.rows(spans);
        let count = rows.len();
        let pairs = (0..count).flat_map(move |first| (first + 1..count).map(move |second| [first, second]));
        pairs.map(move |pair| {
            pair.map(|at| {
                let (table, row) = rows[at];
                // SAFETY: the row was checked for this lease, which is borrowed for `'q`.
                unsafe { D::shared(self.scope.open::<D>(self.records, table), row) }
            })
        })
    }

    /// Writes each unordered pair of rows.
    pub fn for_each_pair(
        &mut self,
        spans: &Spans<'_>,
        mut visit: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>),
    ) {
        let rows = self.rows(spans);
        // SAFETY: the lease has the right to each row, and one that is written comes once in the spans. So the two of
        // a pair differ, and neither outlives the call.
        let item = |&(table, row): &(TableId, usize)| unsafe {
            D::item(self.scope.open::<D>(self.records, table), row)
        };
        for (done, first) in rows.iter().enumerate() {
            rows[done + 1..].iter().for_each(|second| visit(item(first), item(second)));
        }
    }
}
