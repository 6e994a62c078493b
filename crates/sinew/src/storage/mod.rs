//! The plain stores that a world is made of. None of them knows `World`.

pub(crate) mod bits;
pub(crate) mod builtin;
pub(crate) mod by_type;
pub(crate) mod column;
pub(crate) mod edges;
pub(crate) mod filter;
pub(crate) mod index;
pub(crate) mod links;
pub(crate) mod matches;
pub(crate) mod names;
pub(crate) mod observers;
pub(crate) mod paged_vec;
pub(crate) mod pages;
pub(crate) mod parcel;
pub(crate) mod queue;
pub(crate) mod registry;
pub(crate) mod scopes;
pub(crate) mod slots;
pub(crate) mod sparse;
pub(crate) mod table;
pub(crate) mod tables;
pub(crate) mod value;
pub(crate) mod watch;

use std::alloc::Layout;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// "No index", in any store.
pub(crate) const NONE: u32 = u32::MAX;

/// The next capacity of a store that now takes `bytes`. Growing copies it, so a small one takes longer steps.
///
/// Outgrowing the address space ends the process, as running out of memory does. It must not unwind, since
/// a store may grow while a row is half written.
pub(crate) fn grown(capacity: usize, bytes: usize) -> usize {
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
