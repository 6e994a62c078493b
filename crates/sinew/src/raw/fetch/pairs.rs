//! Handing out two rows at once.

use super::data::QueryData;
use super::lease::Lease;
use super::spans::Spans;
use crate::raw::TableId;

impl<'w, D: QueryData> Lease<'w, D> {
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
