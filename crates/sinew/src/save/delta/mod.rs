//! Deltas: all that turns one snapshot into another.
//!
//! A server cannot send its world each frame, and a list of changed values is not enough for a mirror to take over:
//! it must also get every order, the free list and what each reader has seen. A delta has all of it, by stable name
//! and with no number that is local to a process.
//!
//! | Module | Job |
//! |---|---|
//! | `edits` | what a delta holds |
//! | `make` | finds that, in the pages that two snapshots do not share |
//! | `write`, `read` | its bytes, which `docs/save-format.md` specifies |
//! | `apply` | makes the later snapshot from the earlier; the world then restores it, as at the end of a load |

mod apply;
mod edits;
mod make;
mod read;
mod write;

use std::fmt;
use std::sync::Arc;

pub(super) use apply::apply;
pub(super) use edits::{Edits, QueueEdit, RecordEdit, TableEdit, TypeEdit};

use crate::codec::fault::Fault;
use crate::{Error, Snapshot};

/// The first byte of a delta, which starts no text, and the version of its format.
const MARK: [u8; 2] = [0x8d, 1];

/// All that turns one [`Snapshot`] into another: handles, values, orders, the free list, names, links, resources,
/// events and readers. A world that [applies](crate::World::apply_delta) it can take over from the one that it came from.
///
/// Its time and its size follow what changed. It is the same on every platform, and cloning it is free.
///
/// ```
/// use sinew::{Delta, prelude::*};
///
/// #[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Health(i32);
///
/// let (mut server, mut mirror) = (World::new(), World::new());
/// mirror.register::<Health>();
///
/// let before = server.snapshot()?;
/// let hero = server.spawn(Health(9));
/// let packet = before.delta(&server.snapshot()?)?.to_bytes();
///
/// mirror.apply_delta(&Delta::from_bytes(&packet)?)?;
/// assert_eq!(mirror.get(hero), Some(&Health(9)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Delta(pub(super) Arc<Edits>);

impl Delta {
    /// The delta as bytes, which end in a hash of themselves. They are not compressed.
    pub fn to_bytes(&self) -> Vec<u8> {
        write::write(&self.0)
    }

    /// Reads bytes that may come from anyone, in time and memory that are linear in their number. What needs the types
    /// or the earlier state is checked when the delta is applied.
    pub fn from_bytes(bytes: &[u8]) -> Result<Delta, Error> {
        Ok(Delta::read(bytes)?)
    }

    pub(super) fn read(bytes: &[u8]) -> Result<Delta, Fault> {
        read::read(bytes).map(Arc::new).map(Delta)
    }

    /// The [`state_hash`](Snapshot::state_hash) of the snapshot that it starts from.
    pub fn start_hash(&self) -> u64 {
        self.0.start
    }

    /// The [`state_hash`](Snapshot::state_hash) of the snapshot that it leads to.
    pub fn end_hash(&self) -> u64 {
        self.0.end
    }

    /// Whether it ends where it starts.
    pub fn is_empty(&self) -> bool {
        self.start_hash() == self.end_hash()
    }
}

impl fmt::Debug for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types: Vec<_> = self.0.types.iter().map(|edit| &edit.saved.name).collect();
        let mut fields = f.debug_struct("Delta");
        fields
            .field("start", &self.start_hash())
            .field("end", &self.end_hash())
            .field("types", &types)
            .finish_non_exhaustive()
    }
}

impl Snapshot {
    /// What turns this snapshot into `after`, which may also be an earlier one, or another world's. From the snapshot
    /// of a new world, it is the whole state.
    ///
    /// It costs the pages that the two do not share. A value that was written but is as it was is not sent.
    ///
    /// Fails, naming the type, where [`World::save`](crate::World::save) would.
    pub fn delta(&self, after: &Snapshot) -> Result<Delta, Error> {
        Ok(Delta(Arc::new(make::make(&self.0, &after.0)?)))
    }

    /// A hash of all that the snapshot holds: its [`checksum`](Self::checksum), and also events, removals and what each
    /// reader has yet to see. A [`Delta`] carries that of each end. It costs, and may vary between versions, as a
    /// checksum does.
    pub fn state_hash(&self) -> Result<u64, Error> {
        self.0.state_hash()
    }
}
