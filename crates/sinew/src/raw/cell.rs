//! One system's share of the components and resources. [`access`](super::access) has the proof that shares never
//! overlap.

use super::access::{
    CheckedBorrows, Claim, Grant, QueryGrant, ReadComponent, ReadResource, WriteComponent, WriteResource,
};
use super::fetch::{QueryState, Rights, TableFilter, Values, ValuesMut};
use super::{ByType, Column, Component, Mutable, QueryData, Resource, Storage, Structure, TypeIndex};
use rustc_hash::FxHashMap;

/// Gives values only against the grants of one system, and the structure to anyone.
#[derive(Clone, Copy)]
pub(crate) struct StorageCell<'w> {
    structure: &'w Structure,
    resources: &'w ByType<Column>,
    borrows: &'w CheckedBorrows,
}

/// Systems that run at the same time.
pub(crate) struct Wave<'w> {
    structure: &'w Structure,
    resources: &'w ByType<Column>,
    claims: FxHashMap<TypeIndex, Vec<&'w Claim>>,
}

impl<'w> Wave<'w> {
    pub fn new(storage: &'w mut Storage, resources: &'w mut ByType<Column>) -> Self {
        Wave { structure: storage, resources, claims: FxHashMap::default() }
    }

    /// Panics if the system clashes with one that is in the wave.
    pub fn admit(&mut self, borrows: &'w CheckedBorrows) -> StorageCell<'w> {
        for claim in &borrows.claims {
            let mut others = self.claims.get(&claim.info.index).into_iter().flatten();
            assert!(
                !others.any(|other| claim.clashes(other, false)),
                "two systems of a wave borrow {}",
                claim.info.name
            );
        }
        for claim in &borrows.claims {
            self.claims.entry(claim.info.index).or_default().push(claim);
        }
        StorageCell { structure: self.structure, resources: self.resources, borrows }
    }
}

impl<'w> StorageCell<'w> {
    /// For a system that runs alone.
    #[inline]
    pub fn alone(
        storage: &'w mut Storage,
        resources: &'w mut ByType<Column>,
        borrows: &'w CheckedBorrows,
    ) -> Self {
        StorageCell { structure: storage, resources, borrows }
    }

    /// For a system that runs beside any other readers. Panics if it writes.
    #[inline]
    pub fn reading(storage: &'w Storage, resources: &'w ByType<Column>, borrows: &'w CheckedBorrows) -> Self {
        assert!(!borrows.writes());
        StorageCell { structure: storage, resources, borrows }
    }

    #[inline]
    pub fn structure(self) -> &'w Structure {
        self.structure
    }

    #[inline]
    fn check<Of>(self, grant: &Grant<Of>) {
        assert!(grant.system == self.borrows.system);
    }

    /// Brings the query's state up to date, and gives it with the rights to lease its rows.
    #[inline]
    pub fn query<D: QueryData, P: TableFilter>(
        self,
        grant: &'w mut QueryGrant<D, P>,
    ) -> (Rights<'w, D>, &'w QueryState<P>) {
        self.check(&grant.grant);
        grant.state.refresh(self.structure);
        // SAFETY: the grant stands for the claims of this state, and is borrowed mutably.
        (
            unsafe { Rights::within(self.structure, grant.state.tables.bounds(), self.borrows.checks_rows) },
            &grant.state,
        )
    }

    #[inline]
    pub fn values<T: Component>(self, grant: &'w Grant<ReadComponent<T>>) -> Values<'w, T> {
        self.check(grant);
        // SAFETY: the grant's claim is to read `T` anywhere.
        unsafe { Values::new(self.structure) }
    }

    #[inline]
    pub fn values_mut<T: Mutable>(self, grant: &'w mut Grant<WriteComponent<T>>) -> ValuesMut<'w, T> {
        self.check(grant);
        // SAFETY: the grant's claim is to write `T` anywhere, and it is borrowed mutably.
        unsafe { ValuesMut::new(self.structure) }
    }

    /// The column that holds the resource. Whoever filled `resources` may have filed it under any index.
    #[inline]
    fn column<R: Resource>(self) -> Option<&'w Column> {
        self.resources
            .get(R::type_index())
            .filter(|column| column.len() > 0 && column.type_index() == R::type_index())
    }

    #[inline]
    pub fn resource<R: Resource>(self, grant: &'w Grant<ReadResource<R>>) -> Option<&'w R> {
        self.check(grant);
        // SAFETY: row 0 is a live `R`, which the grant's claim is to read.
        self.column::<R>().map(|column| unsafe { &*column.data().cast() })
    }

    #[inline]
    pub fn resource_mut<R: Resource>(
        self,
        grant: &'w mut Grant<WriteResource<R>>,
    ) -> Option<ResourceMut<'w, R>> {
        self.check(grant);
        // SAFETY: row 0 is a live `R`, which the grant's claim is to write, and the grant is borrowed mutably.
        self.column::<R>().map(|column| ResourceMut { value: unsafe { &mut *column.data().cast() }, column })
    }
}

/// A resource that is marked for the next snapshot only if it is written.
pub(crate) struct ResourceMut<'w, R> {
    value: &'w mut R,
    /// For its marks alone.
    column: &'w Column,
}

impl<'w, R> ResourceMut<'w, R> {
    #[inline]
    pub fn get(&self) -> &R {
        self.value
    }

    #[inline]
    pub fn into_mut(self) -> &'w mut R {
        self.column.dirty.mark_all();
        self.value
    }

    #[inline]
    pub fn reborrow(&mut self) -> ResourceMut<'_, R> {
        ResourceMut { value: self.value, column: self.column }
    }
}
