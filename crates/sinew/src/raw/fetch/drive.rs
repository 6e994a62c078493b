//! The tuned loops, on one thread or cut into tasks.
//!
//! A program is built for CPUs without wide vectors, and most CPUs have them. So each loop is compiled twice, and
//! one is chosen at run time. That works only if the whole body is inlined into the loop, hence `inline(always)`.

use super::chunk::ChunkData;
use super::data::QueryData;
use super::lease::{Lease, Scope};
use super::spans::{SetRows, Span, Spans, TableList, next_set_rows, push_runs};
use crate::raw::bits::{BLOCK, Bits};
use crate::raw::{Table, Unique};

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

impl<'w> Scope<'w> {
    /// Folds `body` over the spans with the instructions that the program is built for.
    ///
    /// # Safety
    /// The scope is that of a query of `D`, and the spans are in tables that it matches.
    #[inline(always)]
    pub(super) unsafe fn fold_spans<D: QueryData, A>(
        self,
        spans: &[Span],
        mut state: A,
        mut body: impl FnMut(A, D::Fetch<'w>, Range<usize>) -> A,
    ) -> A {
        let tables: &[Table] = self.structure.tables();
        let records = &self.matched.records[..];
        for span in spans {
            // SAFETY: the span's table matches.
            state = body(state, unsafe { self.open::<D>(records, span.table) }, span.rows_in(tables));
        }
        state
    }
}

/// The sole right, for `'q`, to the rows of some checked spans.
pub(crate) struct SpanPart<'q, 's, D> {
    pub(super) scope: Scope<'q>,
    spans: &'s [Span],
    _data: Unique<D>,
}

impl<'q, D: QueryData> SpanPart<'q, '_, D> {
    /// `body` goes by value, so that the compiler knows that what it captures is not in a column.
    #[inline(always)]
    fn drive<A>(self, state: A, body: impl FnMut(A, D::Fetch<'q>, Range<usize>) -> A) -> A {
        // Only this copy has to be laid out in memory, and not the query that it came from.
        let scope = self.scope;
        #[cfg(target_arch = "x86_64")]
        if self.scope.structure.instruction_set() == crate::raw::InstructionSet::Avx2 {
            // SAFETY: a structure only has this instruction set where it was detected, and a part's spans were
            // checked for its scope.
            return unsafe { drive_avx2::<D, A>(&scope, self.spans, state, body) };
        }
        // SAFETY: a part's spans were checked for its scope.
        unsafe { drive_portable::<D, A>(&scope, self.spans, state, body) }
    }

    #[inline]
    pub fn fold<A>(self, state: A, mut step: impl FnMut(A, D::Item<'q>) -> A) -> A {
        self.drive(
            state,
            #[inline(always)]
            move |mut state, fetch, rows| {
                for row in rows {
                    // SAFETY: the part has the sole right to the row, and is used up.
                    state = step(state, unsafe { D::item(fetch, row) });
                }
                state
            },
        )
    }

    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(D::Item<'q>)) {
        self.fold(
            (),
            #[inline(always)]
            move |(), item| visit(item),
        );
    }

    #[inline]
    pub fn for_each_chunk(self, mut visit: impl FnMut(D::Chunk<'q>))
    where
        D: ChunkData,
    {
        self.drive(
            (),
            // SAFETY: the part has the sole right to the rows, and is used up. A term that is not contiguous gets
            // one row at a time.
            #[inline(always)]
            move |(), fetch, rows| unsafe {
                match D::CONTIGUOUS {
                    true => visit(D::chunk(fetch, rows)),
                    false => rows.for_each(|row| visit(D::chunk(fetch, row..row + 1))),
                }
            },
        );
    }
}

/// # Safety
/// As for `fold_spans`.
#[inline(never)]
unsafe fn drive_portable<'q, D: QueryData, A>(
    scope: &Scope<'q>,
    spans: &[Span],
    state: A,
    body: impl FnMut(A, D::Fetch<'q>, Range<usize>) -> A,
) -> A {
    // SAFETY: the spans are in tables that the scope matches.
    unsafe { scope.fold_spans::<D, A>(spans, state, body) }
}

/// # Safety
/// As for `fold_spans`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn drive_avx2<'q, D: QueryData, A>(
    scope: &Scope<'q>,
    spans: &[Span],
    state: A,
    body: impl FnMut(A, D::Fetch<'q>, Range<usize>) -> A,
) -> A {
    // SAFETY: the spans are in tables that the scope matches.
    unsafe { scope.fold_spans::<D, A>(spans, state, body) }
}

/// A parallel loop is cut into about this many tasks, whatever the number of threads, so that folds
/// and commands come out the same on any machine.
pub(super) const TASKS: usize = 256;
/// Tasks start on multiples of this row, which keeps vectors aligned and change bits apart.
pub(super) const ROW_STEP: usize = 64;

/// A lease's rows, cut into parts that threads can take.
pub(crate) struct Tasks<'q, D> {
    scope: Scope<'q>,
    spans: Vec<Span>,
    /// Each task's spans, and whether it has been taken.
    tasks: Vec<(Range<usize>, AtomicBool)>,
    _data: Unique<D>,
}

fn cut(scope: Scope<'_>, whole: &[Span]) -> (Vec<Span>, Vec<(Range<usize>, AtomicBool)>) {
    let total: usize = whole.iter().map(|span| span.rows(scope.structure).len()).sum();
    let size = total.div_ceil(TASKS).next_multiple_of(ROW_STEP);
    let mut spans = Vec::new();
    let mut tasks = Vec::new();
    let (mut first, mut filled) = (0, 0);
    for span in whole {
        let mut rows = span.rows(scope.structure);
        while !rows.is_empty() {
            let end = (rows.start + size - filled).next_multiple_of(ROW_STEP).min(rows.end);
            spans.push(Span::new(span.table, rows.start..end));
            filled += end - rows.start;
            rows.start = end;
            if filled >= size {
                tasks.push((first..spans.len(), AtomicBool::new(false)));
                (first, filled) = (spans.len(), 0);
            }
        }
    }
    tasks.extend((filled > 0).then(|| (first..spans.len(), AtomicBool::new(false))));
    (spans, tasks)
}

impl<'q, D> Tasks<'q, D> {
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Panics if the task has been taken before.
    #[inline]
    pub fn take(&self, task: usize) -> SpanPart<'q, '_, D> {
        let (spans, is_taken) = &self.tasks[task];
        assert!(!is_taken.swap(true, Ordering::Relaxed));
        SpanPart { scope: self.scope, spans: &self.spans[spans.clone()], _data: Unique::new() }
    }
}

impl<'w, D: QueryData> Lease<'w, D> {
    #[inline]
    pub fn part<'q: 's, 's>(&'q mut self, spans: &'s Spans<'_>) -> SpanPart<'q, 's, D> {
        self.check(spans);
        SpanPart { scope: self.scope, spans, _data: Unique::new() }
    }

    pub fn tasks(&mut self, spans: &Spans<'_>) -> Tasks<'_, D> {
        self.check(spans);
        let (spans, tasks) = cut(self.scope, spans);
        Tasks { scope: self.scope, spans, tasks, _data: Unique::new() }
    }

    /// Visits the rows that are set in each of the tables, without making a list of spans first.
    /// Panics if the lease must check each row.
    #[inline(never)]
    pub fn for_each_set<'q>(
        &'q mut self,
        tables: &TableList<'_>,
        set_in: impl Fn(&'w Table) -> Option<&'w Bits>,
        mut visit: impl FnMut(D::Item<'q>),
    ) {
        assert!(!self.checks_rows() && std::ptr::eq(tables.of, self.scope.matched));
        let structure = self.scope.structure;
        let scope: Scope<'q> = self.scope;
        let mut buffer = [std::mem::MaybeUninit::uninit(); _];
        let mut runs = Vec::new();
        for table in tables.list.iter().map(|span| structure.table(span.table)) {
            let Some(set) = set_in(table) else { continue };
            // SAFETY: the table matches.
            let fetch = unsafe { scope.open::<D>(&scope.matched.records, table.id()) };
            let mut blocks = 0..table.len().div_ceil(BLOCK);
            while !blocks.is_empty() {
                match next_set_rows(structure, table, set, &mut blocks, &mut buffer) {
                    SetRows::Scattered(rows) => {
                        // SAFETY: the rows are in the table, each block comes once, and the lease is borrowed mutably.
                        rows.iter().for_each(|&row| visit(unsafe { D::item(fetch, row as usize) }));
                    }
                    SetRows::Crowded(block) => {
                        runs.clear();
                        push_runs(&mut runs, table, set, block);
                        SpanPart::<D> { scope, spans: &runs, _data: Unique::new() }.for_each(&mut visit);
                    }
                }
            }
        }
    }
}
