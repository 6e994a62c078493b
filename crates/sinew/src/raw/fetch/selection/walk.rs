//! Handing a selection's rows out one at a time, and listing more only when those run out.

use super::super::cursor::RowMarker;
use super::super::data::QueryData;
use super::super::lease::Scope;
use super::listing::Extent;
use super::{Answer, Listing, RowGroup, Selection, Sieve};
use crate::raw::Row;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

/// A place among the groups of a list that may still grow. It must always be given the same scope.
pub(in crate::raw::fetch) struct GroupWalk {
    listing: Arc<Listing>,
    next_group: usize,
    /// The rows in the groups before that.
    given: usize,
}

impl GroupWalk {
    /// Over the given selection, or else the query's own. Panics unless it has this many look-ups.
    #[inline(never)]
    pub fn new(
        scope: &Scope<'_>,
        lookups: usize,
        given: Option<Selection<'_>>,
        sieve: &dyn Sieve,
    ) -> GroupWalk {
        assert!(scope.matched.lookups.len() == lookups);
        assert!(given.as_ref().is_none_or(|given| ptr::eq(given.of, scope.matched)));
        let own = || scope.matched.listing(scope.structure, sieve, Extent::FirstMatch);
        GroupWalk { listing: given.map_or_else(own, |given| given.listing), next_group: 0, given: 0 }
    }

    /// Goes to the next group, and gives it with the addresses of the list's rows and answers, which this may move.
    #[inline(never)]
    fn enter(
        &mut self,
        scope: &Scope<'_>,
        sieve: &dyn Sieve,
        marker: Option<&dyn RowMarker>,
    ) -> Option<(RowGroup, *const Row, *const Answer)> {
        while self.listing.list.groups.len() == self.next_group && !self.listing.is_whole {
            let listing = Arc::get_mut(&mut self.listing).expect("one owner");
            listing.add_window(scope.matched, scope.structure, sieve);
            if listing.is_whole {
                scope.matched.keep(Arc::clone(&self.listing));
            }
        }
        let list = &self.listing.list;
        let group = *list.groups.get(self.next_group)?;
        self.next_group += 1;
        self.given += group.len();
        if let Some(marker) = marker {
            marker.enter_group(list.rows_of(group));
        }
        Some((group, list.rows.as_ptr(), list.found.as_ptr()))
    }

    /// The rows in the groups to come. It lists the whole selection, if that has not been done.
    #[inline(never)]
    pub fn len(&self, scope: &Scope<'_>, sieve: &dyn Sieve) -> usize {
        match self.listing.is_whole {
            true => self.listing.list.len - self.given,
            false => scope.matched.listing(scope.structure, sieve, Extent::Whole).list.len - self.given,
        }
    }
}

/// The rest of one group. It is apart from the [`GroupWalk`], which must lie in memory, so that it can stay in registers.
pub(in crate::raw::fetch) struct ListedRows<'w, D: QueryData> {
    /// The fields below are valid unless these two are equal.
    row: *const Row,
    end: *const Row,
    found: *const Answer,
    /// From one row's answers to the next's.
    stride: usize,
    fetch: MaybeUninit<D::Fetch<'w>>,
    /// What `row` points at. It is read a turn early: on some CPUs a load waits for the addresses of all earlier
    /// stores, and then each row's store would hold up the next row.
    ahead: usize,
}

impl<'w, D: QueryData> ListedRows<'w, D> {
    #[inline]
    pub fn new() -> Self {
        ListedRows {
            row: ptr::null(),
            end: ptr::null(),
            found: ptr::null(),
            stride: 0,
            fetch: MaybeUninit::uninit(),
            ahead: 0,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.row == self.end
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.end.addr() - self.row.addr()) / size_of::<Row>()
    }

    /// # Safety
    /// The walk was made for this scope, which is that of a query of `D`.
    #[inline(always)]
    pub unsafe fn enter_next(
        &mut self,
        walk: &mut GroupWalk,
        scope: Scope<'w>,
        sieve: impl Sieve + RowMarker,
        marks: bool,
    ) -> Option<()> {
        let (group, rows, found) = walk.enter(&{ scope }, &sieve, marks.then_some(&sieve))?;
        self.stride = group.answers_step() * D::LOOKUPS;
        // SAFETY: a group's table matches, and the list has a row and `D`'s answers for each of its places.
        unsafe {
            (self.row, self.end, self.found) =
                (rows.add(group.start), rows.add(group.end), found.add(group.answers * D::LOOKUPS));
            self.fetch.write(scope.open::<D>(&scope.matched.records, group.table));
            self.ahead = self.row.read().index();
        }
        Some(())
    }

    /// # Safety
    /// It is not empty, and the walk is as `enter_next` left it.
    #[inline(always)]
    pub unsafe fn next(&mut self) -> (D::Fetch<'w>, usize) {
        // SAFETY: the list has answers for this row, and one more row.
        unsafe {
            let fetch = D::with_found(self.fetch.assume_init(), self.found);
            (self.row, self.found) = (self.row.add(1), self.found.add(self.stride));
            (fetch, std::mem::replace(&mut self.ahead, self.row.read().index()))
        }
    }
}
