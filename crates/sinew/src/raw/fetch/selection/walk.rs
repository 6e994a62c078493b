//! Handing a selection's rows out one at a time, and listing more only when those run out.

use super::super::data::QueryData;
use super::super::lease::Scope;
use super::super::state::MatchedTables;
use super::{Builder, Found, Group, List, Selection, Sieve};
use crate::raw::{Row, Structure};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

/// A place among the groups of a list that may still grow. It must always be given the same state and structure.
pub(in crate::raw::fetch) struct Walk {
    /// `Err` until it has had its last window. `None` only in between.
    list: Option<Result<Arc<List>, Box<Builder>>>,
    next_group: usize,
}

impl Walk {
    /// Over the given selection, or else the query's own. Panics unless it has this many look-ups.
    #[inline(never)]
    pub fn new(scope: &Scope<'_>, lookups: usize, given: Option<Selection<'_>>, sieve: &dyn Sieve) -> Walk {
        assert!(scope.matched.lookups.len() == lookups);
        let Some(given) = given else { return Walk::lazy(scope.matched, scope.structure, sieve) };
        assert!(ptr::eq(given.of, scope.matched));
        Walk { list: Some(Ok(given.list)), next_group: 0 }
    }

    pub(super) fn lazy(matched: &MatchedTables, structure: &Structure, sieve: &dyn Sieve) -> Walk {
        Walk { list: Some(matched.kept_or_begun(structure, sieve)), next_group: 0 }
    }

    fn list(&self) -> &List {
        match self.list.as_ref().expect("a list") {
            Ok(whole) => whole,
            Err(builder) => &builder.list,
        }
    }

    /// It may move the list's rows.
    pub(super) fn next_group(
        &mut self,
        matched: &MatchedTables,
        structure: &Structure,
        sieve: &dyn Sieve,
    ) -> Option<Group> {
        while let Some(Err(builder)) = &mut self.list
            && builder.list.groups.len() == self.next_group
        {
            if builder.add_window(matched, structure, sieve) {
                self.list = self.list.take().map(|list| list.or_else(|builder| Ok(builder.finish(matched))));
            }
        }
        let group = *self.list().groups.get(self.next_group)?;
        self.next_group += 1;
        Some(group)
    }

    /// Goes to the next group, and gives it with the addresses of the list's rows and answers.
    #[inline(never)]
    fn enter(
        &mut self,
        scope: &Scope<'_>,
        sieve: &dyn Sieve,
        marks: bool,
    ) -> Option<(Group, *const Row, *const Found)> {
        let group = self.next_group(scope.matched, scope.structure, sieve)?;
        let list = self.list();
        if marks {
            sieve.enter_group(list.rows_of(group));
        }
        Some((group, list.rows.as_ptr(), list.found.as_ptr()))
    }

    /// The rows in the groups to come. It lists the whole selection, if that has not been done.
    #[inline(never)]
    pub fn len(&self, scope: &Scope<'_>, sieve: &dyn Sieve) -> usize {
        let given = self.list().groups[..self.next_group].last().map_or(0, |last| last.end as usize);
        match &self.list {
            Some(Ok(whole)) => whole.len() - given,
            _ => scope.matched.whole_list(scope.structure, sieve).len() - given,
        }
    }
}

/// The rest of one group. It is apart from the [`Walk`], which must lie in memory, so that it can stay in registers.
pub(in crate::raw::fetch) struct ListedRows<'w, D: QueryData> {
    /// The fields below are valid unless these two are equal.
    row: *const Row,
    end: *const Row,
    found: *const Found,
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
        walk: &mut Walk,
        scope: Scope<'w>,
        sieve: impl Sieve,
        marks: bool,
    ) -> Option<()> {
        let (group, rows, found) = walk.enter(&{ scope }, &{ sieve }, marks)?;
        let Range { start, end } = group.places();
        // SAFETY: a group's table matches, and the list has a row and `D`'s answers for each of its places.
        unsafe {
            (self.row, self.end, self.found) =
                (rows.add(start), rows.add(end), found.add(start * D::LOOKUPS));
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
            (self.row, self.found) = (self.row.add(1), self.found.add(D::LOOKUPS));
            (fetch, std::mem::replace(&mut self.ahead, self.row.read().index()))
        }
    }
}
