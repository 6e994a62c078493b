//! Counts the heap bytes that each thread holds.
#![allow(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static HELD: Cell<isize> = const { Cell::new(0) });
thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

/// What this thread has allocated, whether or not it has been freed.
pub fn allocated_bytes() -> usize {
    ALLOCATED.get()
}

/// What this thread has allocated, less what it has freed.
pub fn held_bytes() -> isize {
    HELD.get()
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator, and the counter allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        HELD.set(HELD.get().wrapping_add_unsigned(layout.size()));
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HELD.set(HELD.get().wrapping_sub_unsigned(layout.size()));
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}
