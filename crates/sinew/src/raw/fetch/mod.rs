//! Turning a query's rows into references.
//!
//! Which entities match a query is a rich question, and `query/` answers it in safe code. Memory safety needs far
//! less: that a row exists, has the columns that are fetched, lies within what the system has claimed, and is
//! handed out mutably only once. This folder checks exactly that, mostly once for each table.
//!
//! | Step | Type |
//! |---|---|
//! | what to fetch | [`QueryData`] |
//! | which tables, and where their columns are | [`QueryState`] |
//! | which rows | [`Spans`]; for changes, [`Masks`]; where terms go by entity, a [`Selection`] |
//! | the right to them | [`Rights`], [`Lease`] |
//! | handing them out | [`Cursor`], [`SpanPart`](drive::SpanPart), [`Tasks`], [`CascadeSteps`] |

mod above;
mod cache;
mod chunk;
mod cursor;
mod data;
mod descent;
mod drive;
mod inputs;
mod lease;
mod masks;
mod mode;
mod on_demand;
mod pairs;
mod selection;
mod spans;
mod state;
mod terms;
#[cfg(feature = "serde")]
mod untyped;
mod values;

/// What `#[derive(QueryData)]` expands to.
pub(crate) mod derived {
    pub use super::data::{At, Describe};
    pub use super::mode::{HasMode, Mode, Writes, only_reads};
    pub use super::selection::Answer;
    pub use crate::raw::ids::EntityIndex;
}

pub use above::{Nearest, Up};
pub(crate) use cache::QueryCache;
pub use chunk::{ChunkData, EntityChunk};
pub(crate) use cursor::{Cursor, CursorMut, RowMarker};
pub(crate) use data::{Ancestry, Describe, Use};
pub use data::{QueryData, ReadOnly};
pub(crate) use descent::{CascadeStep, CascadeSteps};
pub(crate) use drive::Tasks;
pub(crate) use inputs::{Inputs, Stamps};
pub(crate) use lease::{Lease, Rights, RowFilter};
pub(crate) use masks::{Masks, RowSink};
pub use on_demand::Mut;
pub(crate) use selection::{Climb, Driver, GroupRows, ListedTasks, Selection, Sieve};
pub(crate) use spans::{Span, Spans, TableList};
pub(crate) use state::{Bounds, QueryState, TableFilter, TableMatch};
pub use terms::{Has, Or};
#[cfg(feature = "serde")]
pub use untyped::{Field, FieldMut, FieldSet, Plain, Strided, StridedMut, Untyped};
#[cfg(feature = "serde")]
pub(crate) use untyped::{UntypedPart, UntypedRun};
pub(crate) use values::{Values, ValuesMut};

/// Keeps a type parameter from changing by subtyping, so that it stays the type that was checked.
type Invariant<T> = std::marker::PhantomData<fn(T) -> T>;
