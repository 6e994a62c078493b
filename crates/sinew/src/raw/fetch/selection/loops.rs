//! The tuned loops over a selection, on one thread or cut into tasks. As those over spans, each is compiled twice.

use super::super::chunk::ChunkData;
use super::super::data::QueryData;
use super::super::drive::{ROW_STEP, TASKS};
use super::super::lease::{Lease, Scope};
use super::window::SPLITS;
use super::{Answer, BLANK_ANSWERS, Listing, RowGroup, RowList, Selection};
use crate::raw::Unique;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The sole right, for `'q`, to some of the rows of a list that was made for the scope and has `D`'s answers.
pub(crate) struct ListedPart<'q, 's, D> {
    scope: Scope<'q>,
    list: &'s RowList,
    /// Those of the list, or pieces of them.
    groups: &'s [RowGroup],
    _data: Unique<D>,
}

impl<'q, D: QueryData> ListedPart<'q, '_, D> {
    #[inline(always)]
    fn fold_rows<A>(&self, mut state: A, mut step: impl FnMut(A, D::Fetch<'q>, usize) -> A) -> A {
        let (scope, rows, found) = (self.scope, self.list.rows.as_ptr(), self.list.found.as_ptr());
        let records = &scope.matched.records[..];
        for group in self.groups {
            // SAFETY: a group's table matches. The list has a row and `D`'s answers for each of the group's places,
            // and one more row.
            unsafe {
                let fetch = scope.open::<D>(records, group.table);
                let mut found = found.add(group.answers * D::LOOKUPS);
                let mut row = rows.add(group.start).read().index();
                if D::LOOKUPS > 0 && group.answers == BLANK_ANSWERS {
                    // With the answers known, the body's branches on them go away.
                    let fetch = D::with_found(fetch, [Answer::NOTHING; SPLITS][..D::LOOKUPS].as_ptr());
                    for place in group.places() {
                        state = step(
                            state,
                            fetch,
                            std::mem::replace(&mut row, rows.add(place + 1).read().index()),
                        );
                    }
                } else if group.is_run {
                    for row in row..row + group.len() {
                        state = step(state, D::with_found(fetch, found), row);
                        found = found.add(D::LOOKUPS);
                    }
                } else {
                    for place in group.places() {
                        // Read before this row's stores, which on some CPUs it would have to wait for.
                        let ahead = rows.add(place + 1).read().index();
                        state = step(state, D::with_found(fetch, found), row);
                        (row, found) = (ahead, found.add(D::LOOKUPS));
                    }
                }
            }
        }
        state
    }

    #[inline(never)]
    fn fold_portable<A>(&self, state: A, step: impl FnMut(A, D::Fetch<'q>, usize) -> A) -> A {
        self.fold_rows(state, step)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn fold_avx2<A>(&self, state: A, step: impl FnMut(A, D::Fetch<'q>, usize) -> A) -> A {
        self.fold_rows(state, step)
    }

    #[inline(always)]
    fn drive<A>(self, state: A, step: impl FnMut(A, D::Fetch<'q>, usize) -> A) -> A {
        #[cfg(target_arch = "x86_64")]
        if self.scope.structure.instruction_set() == crate::raw::InstructionSet::Avx2 {
            // SAFETY: a structure only has this instruction set where it was detected.
            return unsafe { self.fold_avx2(state, step) };
        }
        self.fold_portable(state, step)
    }

    #[inline]
    pub fn fold<A>(self, state: A, mut step: impl FnMut(A, D::Item<'q>) -> A) -> A {
        self.drive(
            state,
            // SAFETY: the part has the sole right to the row, and is used up.
            #[inline(always)]
            move |state, fetch, row| step(state, unsafe { D::item(fetch, row) }),
        )
    }

    /// Gives chunks of one row.
    #[inline]
    pub fn for_each_chunk(self, mut visit: impl FnMut(D::Chunk<'q>))
    where
        D: ChunkData,
    {
        self.drive(
            (),
            // SAFETY: the part has the sole right to the row, and is used up.
            #[inline(always)]
            move |(), fetch, row| visit(unsafe { D::chunk(fetch, row..row + 1) }),
        );
    }
}

/// A selection, cut into parts that threads can take.
pub(crate) struct ListedTasks<'q, D> {
    scope: Scope<'q>,
    listing: Arc<Listing>,
    pieces: Vec<RowGroup>,
    /// Each task's pieces, and whether it has been taken.
    tasks: Vec<(Range<usize>, AtomicBool)>,
    _data: Unique<D>,
}

/// Cuts the groups at every multiple of one length.
fn cut(list: &RowList) -> (Vec<RowGroup>, Vec<(Range<usize>, AtomicBool)>) {
    let size = list.len.div_ceil(TASKS).next_multiple_of(ROW_STEP);
    let mut pieces = Vec::new();
    let mut tasks = Vec::new();
    let (mut first, mut done) = (0, 0_usize);
    for group in &list.groups {
        let mut start = 0;
        while start < group.len() {
            let end = group.len().min(start + size - done % size);
            pieces.push(group.piece(start..end));
            (done, start) = (done + end - start, end);
            if done.is_multiple_of(size) || done == list.len {
                tasks.push((first..pieces.len(), AtomicBool::new(false)));
                first = pieces.len();
            }
        }
    }
    (pieces, tasks)
}

impl<'q, D> ListedTasks<'q, D> {
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Panics if the task has been taken before.
    #[inline]
    pub fn take(&self, task: usize) -> ListedPart<'q, '_, D> {
        let (pieces, is_taken) = &self.tasks[task];
        assert!(!is_taken.swap(true, Ordering::Relaxed));
        let groups = &self.pieces[pieces.clone()];
        ListedPart { scope: self.scope, list: &self.listing.list, groups, _data: Unique::new() }
    }
}

impl<D: QueryData> Lease<'_, D> {
    /// Panics unless the selection is the lease's own, and so within its bounds.
    #[inline]
    fn check_selection(&self, selection: &Selection<'_>) {
        assert!(std::ptr::eq(selection.of, self.scope.matched) && selection.of.lookups.len() == D::LOOKUPS);
    }

    #[inline]
    pub fn listed_part<'q: 's, 's>(&'q mut self, selection: &'s Selection<'_>) -> ListedPart<'q, 's, D> {
        self.check_selection(selection);
        let list = &selection.listing.list;
        ListedPart { scope: self.scope, list, groups: &list.groups, _data: Unique::new() }
    }

    pub fn listed_tasks(&mut self, selection: Selection<'_>) -> ListedTasks<'_, D> {
        self.check_selection(&selection);
        let (pieces, tasks) = cut(&selection.listing.list);
        ListedTasks { scope: self.scope, listing: selection.listing, pieces, tasks, _data: Unique::new() }
    }
}
