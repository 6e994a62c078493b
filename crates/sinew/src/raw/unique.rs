//! Numbers that are unique in the process, even if it holds several copies of the library.
//!
//! A dynamic library that links Sinew has statics of its own. If each copy counted from 1, one copy's third type
//! would be read as the other's, and likewise for tables, systems and queues. But the copies share an address space.
//! So a copy keeps a small allocation for good, and counts within a block of numbers that its address stands for.

use super::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many numbers a block has.
const BLOCK: u64 = 1 << 20;

/// The first number of a block that nobody else has. It is a multiple of `BLOCK`, and not 0.
fn claim_block() -> u64 {
    #[repr(align(16))]
    struct Claim(#[expect(dead_code, reason = "it only takes room")] u8);
    #[expect(clippy::vec_box, reason = "each must keep its address")]
    static CLAIMS: Mutex<Vec<Box<Claim>>> = Mutex::new(Vec::new());
    // An address has 48 bits, under any tag, and the last 4 of this one are 0.
    (std::ptr::from_ref::<Claim>(lock(&CLAIMS).push_mut(Box::new(Claim(0)))).addr() as u64) << 16
}

/// A number that no other call gives, in any copy of the library. It is never 0.
pub(crate) fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let mut number = 0;
    NEXT.update(Relaxed, Relaxed, |next| {
        number = if next.is_multiple_of(BLOCK) { claim_block() } else { next };
        number.wrapping_add(1)
    });
    number
}

/// A type's number. It depends on the order of first use, so it never reaches an order, a checksum or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeIndex(pub(super) u64);

impl TypeIndex {
    /// That of a type that has not been used yet. Nothing is stored under it.
    const UNUSED: TypeIndex = TypeIndex(0);

    /// A new one, in the numbering of the running copy.
    pub(super) fn next() -> TypeIndex {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let place = COUNT.fetch_add(1, Relaxed);
        assert!(place < BLOCK, "a program has at most {BLOCK} stored types");
        TypeIndex(Numbering::default().0 + place)
    }

    /// Whether two types that are in use are one. Panics if two copies numbered them, since it then cannot tell.
    #[inline]
    pub(super) fn is(self, other: TypeIndex) -> bool {
        if self.0 ^ other.0 >= BLOCK {
            another_copy();
        }
        self == other
    }
}

/// Where the running copy's type indexes start; 0 until it has any.
static FIRST_INDEX: AtomicU64 = AtomicU64::new(0);

/// The block in which one copy of the library numbers its types. Each array that goes by type keeps one, and
/// finds places only through it. The default is the running copy's.
#[derive(Clone, Copy)]
pub(crate) struct Numbering(u64);

impl Default for Numbering {
    fn default() -> Numbering {
        _ = FIRST_INDEX.try_update(Relaxed, Relaxed, |first| (first == 0).then(claim_block));
        Numbering(FIRST_INDEX.load(Relaxed))
    }
}

impl Numbering {
    /// The place of a type that is in use. Panics if another copy numbered it.
    #[inline]
    pub fn place(self, index: TypeIndex) -> usize {
        let place = index.0.wrapping_sub(self.0);
        if place >= BLOCK {
            another_copy();
        }
        place as usize
    }

    /// A type's place, if an array of this length has it. Another copy's index is far outside any array, so only
    /// a miss pays for the check.
    #[inline(always)]
    pub(super) fn place_within(self, len: usize, index: TypeIndex) -> Option<usize> {
        let place = index.0.wrapping_sub(self.0);
        if place < len as u64 {
            return Some(place as usize);
        }
        std::hint::cold_path();
        if index == TypeIndex::UNUSED {
            self.check_is_running();
        } else if place >= BLOCK {
            another_copy();
        }
        None
    }

    /// Panics unless this is the numbering of the copy whose code is running.
    #[inline]
    pub fn check_is_running(self) {
        if self.0 != FIRST_INDEX.load(Relaxed) {
            another_copy();
        }
    }
}

#[cold]
fn another_copy() -> ! {
    panic!(
        "this world, snapshot or schedule comes from another copy of Sinew, such as one that a dynamic library \
         links, and each copy numbers types in its own way; keep it in the copy that made it, and pass a save across"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_do_not_run_into_a_block_that_someone_else_has() {
        let others = [claim_block(), unique_number(), claim_block()];
        let mut numbers: Vec<u64> = (0..=BLOCK).map(|_| unique_number()).collect();
        assert!(numbers.iter().all(|number| ![0, others[0], others[2]].contains(&(number / BLOCK * BLOCK))));
        numbers.push(others[1]);
        numbers.sort_unstable();
        assert!(numbers.windows(2).all(|pair| pair[0] != pair[1]));
    }
}
