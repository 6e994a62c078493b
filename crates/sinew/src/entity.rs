//! Entity handles.
//!
//! A game keeps references to entities that may be despawned at any time, and their slots are then used again. So a
//! handle holds the slot's generation as well as its index, and a stale one matches nobody.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

/// A handle to an entity: a slot index and the generation of that slot. It prints and parses as `3v1`.
///
/// It is 8 bytes, and so is `Option<Entity>`. Slots are recycled under a new generation, so on one
/// timeline a stale handle never names a newer entity. Handles order by index, then generation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// A handle that is never alive in any world, for a field or an array that is filled in later.
    pub const PLACEHOLDER: Entity = Entity(NonZeroU64::MAX);

    /// `generation` is at least 1 for every living slot.
    #[inline(always)]
    pub(crate) fn new(index: u32, generation: u32) -> Entity {
        debug_assert!(generation != 0);
        Entity(NonZeroU64::new(u64::from(generation) << 32 | u64::from(index)).unwrap_or(NonZeroU64::MAX))
    }

    /// The slot. No two living entities share one, so it can index an array of your own.
    #[inline(always)]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    /// Which of the slot's occupants this is, from 1.
    #[inline(always)]
    pub const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The handle as a number: the generation in the high half, the index in the low.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The reverse of [`to_bits`](Self::to_bits); `None` if the generation is 0.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Entity> {
        match NonZeroU64::new(bits) {
            Some(handle) if bits >> 32 != 0 => Some(Entity(handle)),
            _ => None,
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Entity> {
        let (index, generation) = text.split_once(['v', 'V'])?;
        let (index, generation): (u32, u32) = (index.parse().ok()?, generation.parse().ok()?);
        (generation != 0).then(|| Entity::new(index, generation))
    }
}

/// Text that is not an [`Entity`] as it prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not an entity handle: write an index, `v` and a generation from 1, as in 3v1")]
#[non_exhaustive]
pub struct ParseEntityError;

impl FromStr for Entity {
    type Err = ParseEntityError;

    fn from_str(text: &str) -> Result<Entity, ParseEntityError> {
        Entity::parse(text).ok_or(ParseEntityError)
    }
}

impl Ord for Entity {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_bits().rotate_left(32).cmp(&other.to_bits().rotate_left(32))
    }
}

impl PartialOrd for Entity {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}v{}", self.index(), self.generation()))
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
