//! Query data as slices of neighbouring rows.

use super::data::{Handles, QueryData};
use crate::entity::Entity;
use crate::raw::{Component, Mutable, for_tuples};
use std::ops::Range;
use std::slice;

/// Query data that [`for_each_chunk`](crate::Query::for_each_chunk) can give as slices: `&T`, `&mut T`,
/// `Entity`, and options and tuples of those.
///
/// # Safety
/// It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be given as slices",
    note = "chunks take `&T`, `&mut T`, `Entity` and `Option`; for other terms, use `for_each`"
)]
pub unsafe trait ChunkData: QueryData {
    /// The slices, all of one length.
    type Chunk<'a>;
    /// False if any term is sparse: chunks are then one row long.
    #[doc(hidden)]
    const CONTIGUOUS: bool;
    /// As `item`, for each of `rows`, which is not empty.
    #[doc(hidden)]
    unsafe fn chunk<'a>(fetch: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a>;
}

// SAFETY: it gives the same values as `item`.
unsafe impl<T: Component> ChunkData for &T {
    type Chunk<'a> = &'a [T];
    const CONTIGUOUS: bool = !T::SPARSE;

    #[inline]
    unsafe fn chunk<'a>(cells: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: the rows match and are neighbours, and the caller has the right to them.
        unsafe { slice::from_raw_parts(cells.at(rows.start), rows.end - rows.start) }
    }
}

// SAFETY: it gives the same values as `item`.
unsafe impl<T: Mutable> ChunkData for &mut T {
    type Chunk<'a> = &'a mut [T];
    const CONTIGUOUS: bool = !T::SPARSE;

    #[inline]
    unsafe fn chunk<'a>(cells: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: the rows match and are neighbours, and the caller has the right to them.
        unsafe { slice::from_raw_parts_mut(cells.at(rows.start), rows.end - rows.start) }
    }
}

/// The entities of a chunk. Rows hold no generations, so this stands in for a slice.
#[derive(Clone, Copy)]
pub struct EntityChunk<'a>(Handles<'a>);

impl<'a> EntityChunk<'a> {
    /// How many rows the chunk has; at least one.
    #[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
    #[inline]
    pub fn len(self) -> usize {
        self.0.rows.len()
    }

    /// The entity of a row of the chunk.
    #[inline]
    pub fn get(self, row: usize) -> Option<Entity> {
        // SAFETY: the row was checked.
        (row < self.len()).then(|| unsafe { self.0.at(row) })
    }

    /// The entity of each row.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Entity> + use<'a> {
        // SAFETY: the rows are the chunk's own.
        (0..self.len()).map(move |row| unsafe { self.0.at(row) })
    }
}

impl std::fmt::Debug for EntityChunk<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

// SAFETY: it touches no component.
unsafe impl ChunkData for Entity {
    type Chunk<'a> = EntityChunk<'a>;
    const CONTIGUOUS: bool = true;

    #[inline]
    unsafe fn chunk<'a>(mut handles: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
        handles.rows = &handles.rows[rows];
        EntityChunk(handles)
    }
}

// SAFETY: a contiguous term matches all of a table's rows or none, and any other has one row.
unsafe impl<Q: ChunkData> ChunkData for Option<Q> {
    type Chunk<'a> = Option<Q::Chunk<'a>>;
    const CONTIGUOUS: bool = Q::CONTIGUOUS;

    #[inline]
    unsafe fn chunk<'a>(fetch: Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: `Q` is fetched only where it matches.
        unsafe { if Q::matches(fetch, rows.start) { Some(Q::chunk(fetch, rows)) } else { None } }
    }
}

macro_rules! tuple_chunk {
    () => {};
    ($($ty:ident $var:ident)+) => {
        // SAFETY: it passes the call, with the same rows, to its elements.
        unsafe impl<$($ty: ChunkData),+> ChunkData for ($($ty,)+) {
            type Chunk<'a> = ($($ty::Chunk<'a>,)+);
            const CONTIGUOUS: bool = $($ty::CONTIGUOUS)&&+;

            #[inline]
            unsafe fn chunk<'a>(($($var,)+): Self::Fetch<'a>, rows: Range<usize>) -> Self::Chunk<'a> {
                // SAFETY: the query's state has checked that the elements do not alias.
                unsafe { ($($ty::chunk($var, rows.clone()),)+) }
            }
        }
    };
}
for_tuples!(tuple_chunk);
