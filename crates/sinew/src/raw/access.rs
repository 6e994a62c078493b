//! The proof that systems never alias.
//!
//! Systems get `&mut` to components and resources from a world that they share, so the borrow checker cannot keep
//! them apart. This does, in three steps:
//!
//! 1. **Claims.** For each thing that a system's parameters will borrow, they add a claim to its [`Borrows`], and
//!    get a [`Grant`] in return. A claim names a type, whether it is written, and the [`Bounds`] of the entities
//!    that it covers.
//! 2. **One system.** Two claims *clash* if they name one type, at least one writes, and their bounds may share an
//!    entity. [`Borrows::check`] refuses a system with a clash, and is the only way to a [`CheckedBorrows`].
//! 3. **Several systems.** A [`StorageCell`](super::StorageCell) is made for one checked system, from a borrow of
//!    the whole storage or by a [`Wave`](super::Wave) that refuses any clash with the systems already in it.
//!
//! A cell gives out data only against a grant of its own system, and only what that grant's claim covers. A grant
//! cannot be copied, and one that writes is borrowed mutably for as long as the data. So every live reference
//! stands for a different claim, and no two of those clash.

use super::fetch::{Bounds, QueryState, Use};
use super::{Component, Mutable, QueryData, Resource, TypeInfo, Unique, unique_number};

pub(super) struct Claim {
    pub info: &'static TypeInfo,
    writes: bool,
    within: Bounds,
}

impl Claim {
    /// Sparse components keep two queries apart only if each row is checked for them. That is done within one
    /// system, which could not run otherwise, and is not worth it between two.
    pub(crate) fn clashes(&self, other: &Claim, trust_sparse: bool) -> bool {
        self.info == other.info
            && (self.writes || other.writes)
            && !self.within.excludes(&other.within, trust_sparse)
    }
}

/// What one system's parameters have claimed so far.
pub struct Borrows {
    /// Unique in the process.
    system: u64,
    claims: Vec<Claim>,
}

/// The right to one claim of one system. `Of` says what was claimed.
pub struct Grant<Of> {
    pub(super) system: u64,
    _claimed: Unique<Of>,
}

/// A claim to read a resource.
pub struct ReadResource<R>(R);
/// A claim to write a resource.
pub struct WriteResource<R>(R);
/// A claim to read a component on every entity.
pub struct ReadComponent<T>(T);
/// A claim to write a component on every entity.
pub struct WriteComponent<T>(T);

/// The right to a query's claims, with the state that holds the query to them.
pub struct QueryGrant<D, P> {
    pub(super) grant: Grant<D>,
    pub(super) state: QueryState<P>,
}

impl Default for Borrows {
    fn default() -> Self {
        Borrows { system: unique_number(), claims: Vec::new() }
    }
}

impl Borrows {
    fn grant<Of>(&self) -> Grant<Of> {
        Grant { system: self.system, _claimed: Unique::new() }
    }

    fn claim_all<Of>(&mut self, info: &'static TypeInfo, writes: bool) -> Grant<Of> {
        self.claims.push(Claim { info, writes, within: Bounds::default() });
        self.grant()
    }

    pub(crate) fn read_resource<R: Resource>(&mut self) -> Grant<ReadResource<R>> {
        self.claim_all(R::info(), false)
    }

    pub(crate) fn write_resource<R: Resource>(&mut self) -> Grant<WriteResource<R>> {
        self.claim_all(R::info(), true)
    }

    pub(crate) fn read_component<T: Component>(&mut self) -> Grant<ReadComponent<T>> {
        self.claim_all(T::info(), false)
    }

    pub(crate) fn write_component<T: Mutable>(&mut self) -> Grant<WriteComponent<T>> {
        self.claim_all(T::info(), true)
    }

    /// Panics unless the state is that of a query of `D`.
    pub(crate) fn query<D: QueryData, P>(&mut self, state: QueryState<P>) -> QueryGrant<D, P> {
        state.tables.check_data::<D>();
        for &(info, how) in state.terms().iter().filter(|term| term.1 != Use::Presence) {
            let within =
                if how == Use::ReadAnywhere { Bounds::default() } else { state.tables.bounds().clone() };
            self.claims.push(Claim { info, writes: how.writes(), within });
        }
        QueryGrant { grant: self.grant(), state }
    }

    /// Fails with a type that two of the claims could alias.
    pub(crate) fn check(self) -> Result<CheckedBorrows, &'static TypeInfo> {
        let mut checks_rows = false;
        for (at, claim) in self.claims.iter().enumerate() {
            for earlier in &self.claims[..at] {
                if claim.clashes(earlier, true) {
                    return Err(claim.info);
                }
                checks_rows |= claim.clashes(earlier, false);
            }
        }
        let writes = self.claims.iter().any(|claim| claim.writes);
        Ok(CheckedBorrows { system: self.system, claims: self.claims, checks_rows, writes })
    }
}

/// One system's claims, of which no two clash.
pub struct CheckedBorrows {
    pub(super) system: u64,
    pub(super) claims: Vec<Claim>,
    /// Whether two of its queries are kept apart by a sparse component alone.
    pub(super) checks_rows: bool,
    writes: bool,
}

impl CheckedBorrows {
    #[inline]
    pub(crate) fn writes(&self) -> bool {
        self.writes
    }

    /// Each claim's type, and whether it is written.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (&'static TypeInfo, bool)> {
        self.claims.iter().map(|claim| (claim.info, claim.writes))
    }

    /// Whether a wave would refuse to hold both.
    pub(crate) fn clashes(&self, other: &CheckedBorrows) -> bool {
        self.claims.iter().any(|claim| other.claims.iter().any(|theirs| claim.clashes(theirs, false)))
    }
}
