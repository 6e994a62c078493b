//! `Mut`: a component that counts as written only if it is.
//!
//! It is a reference to the value and one to the row's flag in the column's log of writes, so a write costs one more
//! store whoever reads it. The log finds a flag only if its row was announced. A loop announces all its rows before it
//! starts, a look-up announces its one, and the row of a sparse component is announced as it is handed out.

use super::data::{At, Cells, Describe, QueryData, Use};
use super::selection::Answer;
use crate::raw::rows::{Flag, Flags};
use crate::raw::{EntityIndex, Mutable};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A component that counts as changed only if it is really written.
///
/// `&mut T` marks every row that a loop enters, and in return vectorises. Use `Mut<T>` where few rows
/// are written and someone reads `Changed<T>` or takes snapshots.
pub struct Mut<'a, T> {
    value: &'a mut T,
    /// `None` if nobody needs to know of a write.
    flag: Option<Flag<'a>>,
}

impl<'a, T: Mutable> Mut<'a, T> {
    /// Writes the value unless it is equal already, and says whether it did.
    #[inline]
    pub fn set_if_different(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// Counts as a write, and gives the plain reference.
    #[inline]
    pub fn into_inner(mut self) -> &'a mut T {
        self.deref_mut();
        self.value
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: Mutable> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        if let Some(flag) = &mut self.flag {
            flag.raise();
        }
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

// SAFETY: it declares its one component, and touches only that and its marks.
unsafe impl<T: Mutable> QueryData for Mut<'_, T> {
    type Item<'a> = Mut<'a, T>;
    type Shared<'w, 'q> = &'q T;
    type Fetch<'a> = (Cells<'a, T>, Option<Flags<'a>>);
    const COLUMNS: usize = 1;
    const LOOKUPS: usize = T::SPARSE as usize;

    fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
        terms.fetch(T::info(), Use::WriteOnDemand)
    }

    #[inline(always)]
    unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
        // SAFETY: `at` is at this term's entries of a current record.
        unsafe { (Cells::open(at), Cells::<T>::flags(at)) }
    }

    #[inline]
    unsafe fn with_found<'a>((cells, flags): Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
        // SAFETY: `found` is at this term's answers.
        (unsafe { cells.with_found(found) }, flags)
    }

    #[inline]
    unsafe fn look_up<'a>((cells, flags): Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
        (cells.look_up(entity), flags)
    }

    #[inline]
    unsafe fn matches((cells, _): Self::Fetch<'_>, row: usize) -> bool {
        cells.has(row)
    }

    #[inline]
    unsafe fn item<'a>((cells, flags): Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
        let position = cells.position(row);
        // SAFETY: the row matches, so this is its place in the table of the flags, and the caller has the right to it.
        unsafe {
            if let Some(flags) = flags.filter(|_| T::SPARSE) {
                flags.announce(position);
            }
            Mut { value: &mut *cells.at(row), flag: flags.map(|flags| flags.of(position)) }
        }
    }

    #[inline]
    unsafe fn mark((_, flags): Self::Fetch<'_>, _: At<'_>, row: usize) {
        if let Some(flags) = flags.filter(|_| !T::SPARSE) {
            // SAFETY: the row is in the table, and the caller has the right to it.
            unsafe { flags.announce(row) };
        }
    }

    #[inline]
    unsafe fn shared<'w, 'q>((cells, _): Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
        // SAFETY: the row matches, and the query is borrowed for as long as this reference.
        unsafe { &*cells.at(row) }
    }
}
