//! The operations.

use super::types::{Kind, Link, Shape};
use sinew::prelude::*;

/// Values are drawn from few numbers, so that an index has several holders of each.
pub const NUMBERS: i32 = 12;
pub const NAMES: [&str; 4] = ["ash", "birch", "cedar", "Ash"];

#[derive(Clone, Copy, Debug)]
pub enum Loop {
    For,
    ForEach,
    Chunks,
    Parallel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Added,
    Changed,
    Removed,
}

/// `E` names an entity: by its handle, or before there is a world, by a way to pick one.
#[derive(Clone, Copy, Debug)]
pub enum Op<E = Entity> {
    Spawn(Kind, i32),
    SpawnBundle(Shape, i32),
    SpawnPrefab(Shape, i32),
    SpawnBatch(Shape, usize),
    Insert(E, Kind, i32),
    InsertBundle(E, Shape, i32),
    Remove(E, Kind),
    RemoveBundle(E, Shape),
    Take(E, Shape),
    Despawn(E),
    DespawnTagged,
    Clear,
    SetTreeEnabled(E, bool),
    Write(E, Kind, i32),
    /// Counts up the value of every entity without `Tag`.
    WriteUntagged(Kind, Loop),
    /// Counts up the value of every entity with `SparseTag`.
    WriteMarked(Kind),
    /// Counts up, through `Mut`, each value that equals this one.
    WriteEqual(Kind, i32),
    /// Sets each `A` to one more than the nearest ancestor's.
    Cascade,
    Relate(E, Link, i32, E),
    Unrelate(E, Link, E),
    Reorder(E, Link, E, usize),
    WriteLink(E, i32, E),
    Name(E, &'static str),
    Unname(E),
    Instantiate(E),
    InstantiateMany(E, usize),
    CloneEntity(E),
    Read(&'static str, Kind, Sight),
    Forget(&'static str),
    Find(Kind, i32),
    Send(i32),
    ReadEvents,
    SetScore(Option<i32>),
    Shrink,
}

impl Op {
    /// Whether a command does this, and the model can follow it whatever is queued before it.
    pub fn can_be_queued(self) -> bool {
        use Op::*;
        matches!(
            self,
            Spawn(..)
                | SpawnBundle(..)
                | Insert(..)
                | InsertBundle(..)
                | Remove(..)
                | RemoveBundle(..)
                | Despawn(..)
                | SetTreeEnabled(..)
                | Relate(..)
                | Unrelate(..)
                | Reorder(..)
                | Name(..)
        )
    }
}

pub fn counted_up(number: i32) -> i32 {
    (number + 1) % NUMBERS
}
