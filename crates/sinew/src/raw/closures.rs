//! Closures of mixed types, packed end to end in one allocation.
//!
//! Boxing each command would cost more than most commands do. So each is written as bytes, behind a pointer to
//! the one function that knows its type.

use super::finish_despite_panic;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Reads the closure at `cursor` and steps past it; then runs it, or with `None` drops it.
type Consume<A, B> = unsafe fn(cursor: &mut *const u8, arguments: Option<(&mut A, &mut B)>);

#[repr(C, packed)]
struct Record<A, B, F> {
    consume: Consume<A, B>,
    closure: F,
}

/// A queue of `FnOnce(&mut A, &mut B)`.
pub(crate) struct ClosureQueue<A, B> {
    /// Whole records, unaligned.
    bytes: Vec<MaybeUninit<u8>>,
    len: usize,
    /// Invariant, so that the closures get the types that they were made for.
    arguments: PhantomData<Consume<A, B>>,
}

impl<A, B> Default for ClosureQueue<A, B> {
    fn default() -> Self {
        ClosureQueue { bytes: Vec::new(), len: 0, arguments: PhantomData }
    }
}

/// Calls the closure at the cursor, or without arguments drops it.
///
/// # Safety
/// The cursor is at a `Record<A, B, F>`, which nobody uses again.
unsafe fn consume<A, B, F: FnOnce(&mut A, &mut B)>(
    cursor: &mut *const u8,
    arguments: Option<(&mut A, &mut B)>,
) {
    // SAFETY: the cursor is at a `Record<A, B, F>`, and leaves it before user code can panic.
    let Record { closure, .. } = unsafe {
        let record = cursor.cast::<Record<A, B, F>>().read();
        *cursor = cursor.add(size_of::<Record<A, B, F>>());
        record
    };
    if let Some((first, second)) = arguments {
        closure(first, second);
    }
}

/// Records that have been taken from their queue. Whatever is not run is dropped.
struct Remaining<A, B> {
    arguments: PhantomData<Consume<A, B>>,
    cursor: *const u8,
    end: *const u8,
}

impl<A, B> Remaining<A, B> {
    #[inline]
    fn step(&mut self, arguments: Option<(&mut A, &mut B)>) -> bool {
        let has_more = self.cursor < self.end;
        if has_more {
            // SAFETY: the cursor is at a record, which starts with the function made for it.
            unsafe { self.cursor.cast::<Consume<A, B>>().read_unaligned()(&mut self.cursor, arguments) };
        }
        has_more
    }
}

impl<A, B> Drop for Remaining<A, B> {
    fn drop(&mut self) {
        finish_despite_panic(|| self.step(None));
    }
}

impl<A, B> ClosureQueue<A, B> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The queue is `Send` as the closures are, and `Sync` as `&self` cannot reach them.
    #[inline]
    pub fn push<F: FnOnce(&mut A, &mut B) + Send + 'static>(&mut self, closure: F) {
        let (used, size) = (self.bytes.len(), size_of::<Record<A, B, F>>());
        self.bytes.reserve(size);
        // SAFETY: room was made, and a packed record needs no alignment.
        unsafe {
            self.bytes
                .as_mut_ptr()
                .add(used)
                .cast::<Record<A, B, F>>()
                .write(Record { consume: consume::<A, B, F>, closure });
            self.bytes.set_len(used + size);
        }
        self.len += 1;
    }

    pub fn append(&mut self, other: &mut Self) {
        self.bytes.append(&mut other.bytes);
        self.len += std::mem::take(&mut other.len);
    }

    /// Runs every closure in order, or with `None` drops them. The queue is empty even after a panic.
    pub fn drain(&mut self, mut arguments: Option<(&mut A, &mut B)>) {
        let used = self.bytes.len();
        self.len = 0;
        // SAFETY: shortening is always allowed, and leaves the bytes in place while `self` is borrowed.
        unsafe { self.bytes.set_len(0) };
        let cursor = self.bytes.as_ptr().cast::<u8>();
        let mut remaining = Remaining { arguments: PhantomData, cursor, end: cursor.wrapping_add(used) };
        while remaining.step(arguments.as_mut().map(|(first, second)| (&mut **first, &mut **second))) {}
    }
}

impl<A, B> Drop for ClosureQueue<A, B> {
    fn drop(&mut self) {
        self.drain(None);
    }
}
