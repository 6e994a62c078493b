//! The memory of dropped pages, kept for the next snapshot.
//!
//! A rollback game drops a snapshot and takes one in each frame, with pages of much the same sizes. Passing those
//! through the allocator would cost a tenth of the frame. So each thread keeps what it frees, up to about twice what
//! it asked for between its last two snapshots. It keeps nothing before a snapshot, or after it shrinks or drops a world.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

/// Sizes are rounded up to this, and each size has a list.
const STEP: usize = 32;
const LARGEST: usize = 16 << 10;
const ALIGN: usize = 8;
/// The most bytes that a thread keeps.
const MOST_KEPT: usize = 256 << 10;

/// The first of a list of free allocations. Each starts with the address of the next.
type FreeList = Option<NonNull<u8>>;

struct Recycler {
    /// By size, in steps.
    lists: [Cell<FreeList>; LARGEST / STEP + 1],
    /// The bytes in the lists, those that they may hold, and those that were asked for since the last snapshot.
    kept: Cell<usize>,
    allowed: Cell<usize>,
    wanted: Cell<usize>,
}

thread_local!(static RECYCLER: Recycler = const {
    Recycler { lists: [const { Cell::new(None) }; _], kept: Cell::new(0), allowed: Cell::new(0), wanted: Cell::new(0) }
});

/// What is really allocated for a layout whose memory can be kept.
#[inline]
fn rounded(layout: Layout) -> Option<Layout> {
    let is_usual = layout.size() <= LARGEST && layout.align() <= ALIGN;
    is_usual.then(|| Layout::from_size_align((layout.size().max(1) + STEP - 1) & !(STEP - 1), ALIGN).ok())?
}

impl Recycler {
    /// `size` is that of a rounded layout.
    #[inline]
    fn pop(&self, size: usize) -> Option<NonNull<u8>> {
        let list = &self.lists[size / STEP];
        let memory = list.get()?;
        // SAFETY: the list owns the memory, and wrote an address at its start.
        list.set(unsafe { memory.cast::<FreeList>().read() });
        self.kept.set(self.kept.get() - size);
        Some(memory)
    }

    #[cold]
    fn empty(&self) {
        for size in (STEP..=LARGEST).step_by(STEP).take_while(|_| self.kept.get() > 0) {
            while let Some(memory) = self.pop(size) {
                // SAFETY: this is the layout of all memory in that list, and it was valid when that was allocated.
                unsafe { alloc::dealloc(memory.as_ptr(), Layout::from_size_align_unchecked(size, ALIGN)) };
            }
        }
    }
}

impl Drop for Recycler {
    fn drop(&mut self) {
        self.empty();
    }
}

/// Uninitialised memory, to be given back to [`free`] on any thread. Panics if the size is 0.
#[inline]
pub(super) fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    let rounded = rounded(layout);
    let reuse = |recycler: &Recycler, size: usize| {
        recycler.wanted.set(recycler.wanted.get().saturating_add(size));
        recycler.pop(size)
    };
    let kept =
        rounded.and_then(|layout| RECYCLER.try_with(|recycler| reuse(recycler, layout.size())).ok()?);
    let layout = rounded.unwrap_or(layout);
    // SAFETY: the size is not 0.
    kept.or_else(|| NonNull::new(unsafe { alloc::alloc(layout) }))
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

/// # Safety
/// The memory came from [`allocate`] with this layout, and is not used again.
#[inline]
pub(super) unsafe fn free(memory: NonNull<u8>, layout: Layout) {
    let rounded = rounded(layout);
    let keep = |recycler: &Recycler, size: usize| {
        let kept = recycler.kept.get() + size;
        let has_room = kept <= recycler.allowed.get();
        if has_room {
            // SAFETY: the memory is given up, and a rounded layout is large and aligned enough for an address.
            unsafe { memory.cast::<FreeList>().write(recycler.lists[size / STEP].replace(Some(memory))) };
            recycler.kept.set(kept);
        }
        has_room
    };
    if !rounded.is_some_and(|layout| RECYCLER.try_with(|recycler| keep(recycler, layout.size())) == Ok(true))
    {
        // SAFETY: `allocate` rounded the layout in the same way.
        unsafe { alloc::dealloc(memory.as_ptr(), rounded.unwrap_or(layout)) };
    }
}

/// A world's say in how much its thread keeps.
pub(super) struct Recycling;

impl Recycling {
    pub fn after_snapshot(&self) {
        _ = RECYCLER.try_with(|recycler| {
            recycler.allowed.set(2 * recycler.wanted.take().saturating_add(LARGEST / 2).min(MOST_KEPT / 2));
            // What is left has sizes that the snapshot had no use for.
            if recycler.kept.get() > recycler.allowed.get() / 2 {
                recycler.empty();
            }
        });
    }

    pub fn stop(&self) {
        _ = RECYCLER.try_with(|recycler| {
            recycler.allowed.set(0);
            recycler.empty();
        });
    }
}

impl Drop for Recycling {
    fn drop(&mut self) {
        self.stop();
    }
}
