//! The sealed layer: all of the library's `unsafe` code, and everything that it trusts.
//!
//! Values of any type lie in untyped columns, and several threads write to one world at once. Rust cannot check
//! either, so this folder does. The rest of the crate has no `unsafe`, and nothing that it does with this folder can
//! cause undefined behaviour, because this folder keeps three rules:
//!
//! 1. It exports no pointer and no field that an invariant rests on, and `unsafe fn`s only to the derives. What is
//!    shared only among its own files is `pub(super)` or `pub(in crate::raw)`.
//! 2. It checks whatever it is handed, such as a row, a list of spans or the parts of a snapshot, and panics on
//!    a mistake. An answer from outside can take rows away from a query, and never add one.
//! 3. It calls code outside, the library's or the user's, only where a panic leaves every invariant standing.
//!
//! Within one crate, Rust lets any module add methods to these types, and those could hide the ones that are used
//! here. `tests/it/layout.rs` refuses that. The derives vouch for their `unsafe impl`s, so `sinew-derive` and the
//! names that it uses from `lib.rs` are trusted too. Like any derive, they cannot guard against a program that imitates
//! those hidden names.
//!
//! | Part | Guarantees |
//! |---|---|
//! | [`types`] | a [`TypeInfo`] describes the Rust type that gave it, or the records of a type defined at run time |
//! | [`unique`] | a type's index means nothing to another copy of the library, such as a dynamic library's |
//! | [`column`](mod@column), [`value`], [`dynamic_bundle`], [`closures`] | an untyped value is read as its own type, and dropped once |
//! | [`pages`], [`shared`], [`paged_vec`], [`by_entity`], `draft` | a frozen page never changes |
//! | [`recycle`] | a dropped page's memory is handed out once, for a page that fits |
//! | [`rows`] | slots, tables and sparse sets agree on where each entity is |
//! | [`fetch`] | a query hands out only rows that it has the right to, and a mutable one only once |
//! | [`access`], [`cell`] | systems that run together never alias |
//! | [`bits`], [`cpu`] | a list of set bits is as long as it says; AVX2 code runs only where the processor has it |
//! | `gate` | work that is lent to other threads is not used after the loan |

mod access;
mod bits;
mod by_entity;
mod by_type;
mod cell;
mod closures;
mod column;
mod cpu;
#[cfg(feature = "serde")]
mod draft;
mod dynamic_bundle;
mod fetch;
#[cfg(feature = "parallel")]
mod gate;
mod ids;
mod paged_vec;
mod pages;
mod recycle;
#[cfg(feature = "serde")]
mod row_mask;
mod rows;
mod shared;
pub(crate) mod types;
mod unique;
mod value;

pub(crate) use access::{
    Borrows, CheckedBorrows, Grant, QueryGrant, ReadComponent, ReadResource, WriteComponent, WriteResource,
};
pub(crate) use bits::{Bits, RowWord, low_bits, ones, word_of, word_of_differences};
pub(crate) use by_entity::{Blank, ByEntity, Places, PlacesMut};
pub(crate) use by_type::ByType;
pub(crate) use cell::{ResourceMut, StorageCell, Wave};
pub(crate) use closures::ClosureQueue;
pub(crate) use column::{Capture, Column, PATCH_ROWS, Page, Pass, Restore, ValueList};
#[cfg(feature = "serde")]
pub(crate) use column::{ValueRun, is_alike};
pub use cpu::InstructionSet;
#[cfg(feature = "serde")]
pub(crate) use draft::Draft;
pub(crate) use dynamic_bundle::DynamicBundle;
pub(crate) use fetch::derived;
pub(crate) use fetch::{
    Ancestry, Bounds, CascadeStep, CascadeSteps, Climb, Cursor, CursorMut, Describe, Driver, GroupRows,
    Inputs, Lease, ListedTasks, Masks, QueryCache, QueryState, Rights, RowFilter, RowMarker, RowSink,
    Selection, Sieve, Span, Spans, Stamps, TableFilter, TableList, TableMatch, Tasks, Use, Values, ValuesMut,
};
pub use fetch::{ChunkData, EntityChunk, Has, Mut, Nearest, Or, QueryData, ReadOnly, Up};
#[cfg(feature = "serde")]
pub use fetch::{Field, FieldMut, FieldSet, Plain, Strided, StridedMut};
#[cfg(feature = "serde")]
pub(crate) use fetch::{Untyped, UntypedPart, UntypedRun};
#[cfg(feature = "parallel")]
pub(crate) use gate::Gate;
pub(crate) use ids::{EntityIndex, LinkId, Row, TableId};
pub(crate) use paged_vec::{ItemsMut, PagedVec, Stamp};
#[cfg(feature = "serde")]
pub(crate) use pages::PAGE;
pub(crate) use pages::{Pages, Sequence, page_rows};
#[cfg(feature = "serde")]
pub(crate) use row_mask::RowMask;
pub(crate) use rows::RowRecipe;
pub(crate) use rows::{
    Approach, Change, Departures, InsertPlan, Interest, Location, MAX_TYPED, PendingWords, ReaderId, Slots,
    SparseSet, Storage, StorageData, StorageView, Structure, Table, TableData, TableView, Version,
};
#[cfg(feature = "serde")]
pub(crate) use rows::{ListEdit, Revision, StorageBuilder, TableRevision};
#[cfg(feature = "serde")]
pub(crate) use shared::Grain;
pub use types::bundle::Bundle;
pub(crate) use types::bundle::{BundleSummary, TypeList, types_of};
pub(crate) use types::for_tuples;
pub(crate) use types::info::{Functions, Options, Policy, Requirement, TypeInfo};
pub(crate) use types::naming::{give_name, without_paths};
pub(crate) use types::record::{Part, RecordRef, RecordType, Scalar};
pub use types::{Component, Event, Hierarchy, Mutable, Relation, Resource};
pub use unique::TypeIndex;
pub(crate) use unique::{Numbering, unique_number};
pub(crate) use value::ValueRef;

use std::alloc::Layout;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A field for a type that stands for a right. It keeps anyone from making that type `Copy`, and keeps `T` from
/// changing by subtyping.
struct Unique<T>(PhantomData<fn(T) -> T>);

impl<T> Unique<T> {
    const fn new() -> Self {
        Unique(PhantomData)
    }
}

/// The next capacity of a store that now takes `bytes`. Growing copies it, so a small one takes longer steps.
///
/// Outgrowing the address space ends the process, as running out of memory does. It must not unwind, since
/// a store may grow while a row is half written.
fn grown(capacity: usize, bytes: usize) -> usize {
    if bytes > isize::MAX as usize / 2 {
        std::alloc::handle_alloc_error(Layout::array::<u8>(bytes).unwrap_or(Layout::new::<u8>()));
    }
    (capacity * if bytes < 512 << 10 { 4 } else { 2 }).max(4)
}

/// Locks regardless of poison: every store stays valid across a panic in user code.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `step` until it returns false, and goes on doing so while a panic from it unwinds.
#[inline]
pub(crate) fn finish_despite_panic(step: impl FnMut() -> bool) {
    struct Rest<F: FnMut() -> bool>(F);
    impl<F: FnMut() -> bool> Drop for Rest<F> {
        fn drop(&mut self) {
            while (self.0)() {}
        }
    }
    let mut rest = Rest(step);
    while (rest.0)() {}
    std::mem::forget(rest);
}

/// Runs work that suspends an invariant and calls no outside code. A panic in it is a fault of the library's own,
/// and ends the process before anything can see the broken state.
#[inline(always)]
fn without_unwinding<R>(work: impl FnOnce() -> R) -> R {
    struct Abort;
    impl Drop for Abort {
        fn drop(&mut self) {
            std::process::abort();
        }
    }
    let guard = Abort;
    let result = work();
    std::mem::forget(guard);
    result
}
