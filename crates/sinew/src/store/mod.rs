//! The one walk over everything that a world holds.
//!
//! A world is several *stores*: rows, links, names, resources and changes. Snapshots, restores, checksums, diffs and
//! `shrink_to_fit` must each cover them all, and one that is left out gives no error, only a game that fails to
//! rewind. So each store says how it does all of these in one [`Store`] impl, and `snapshot/stores.rs` lists the
//! stores once, in a way that stops compiling when `World` gains a field.

mod diff;
#[cfg(feature = "serde")]
mod divergence;
mod equality;
#[cfg(feature = "serde")]
mod hasher;
mod rows;

pub use diff::{Aspect, Diff, Difference, Edit};
pub(crate) use diff::{Comparison, either};
#[cfg(feature = "serde")]
pub use divergence::Divergence;
#[cfg(feature = "serde")]
pub(crate) use divergence::{Causes, Holder, paired};
pub(crate) use equality::Equality;
#[cfg(feature = "serde")]
pub(crate) use hasher::{Hasher, hash_values};

use crate::error::Error;
use crate::raw::{Capture, Restore, TypeInfo};
use crate::world::World;

/// One part of a world's state. The functions that touch the live store take the whole world, so that a store can
/// rest on those before it in the walk, as change records rest on rows.
pub(crate) trait Store {
    /// The store in a snapshot. It is immutable, leaves out what is empty or transient, and shares its pages with
    /// the snapshots before it, so that equal pointers let all work on a page be skipped.
    type Data: Default + Send + Sync;

    fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<Self::Data, Error>;

    /// One [pass](crate::raw::Pass) towards `data`. What `data` lacks is emptied, or on `Adopt` left alone.
    /// `Stage` and `Apply` must visit the columns in the same order.
    fn restore(world: &mut World, data: &Self::Data, restore: &mut Restore);

    /// Gives back spare memory, and the hold on the last snapshot.
    fn shrink(world: &mut World);

    /// Every type that the data mentions, perhaps with repeats.
    fn types(data: &Self::Data) -> impl Iterator<Item = &'static TypeInfo>;

    /// Hashes what is the same in every process. Each list must be preceded by its length, so that no two states
    /// give the same bytes. It should cost the pages that have not been hashed before.
    #[cfg(feature = "serde")]
    fn hash(data: &Self::Data, hasher: &mut Hasher) -> Result<(), Error>;

    /// Notes what differs. It should cost the pages that the two do not share.
    fn compare(before: &Self::Data, after: &Self::Data, comparison: &mut Comparison<'_>);
}
