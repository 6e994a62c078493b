//! Handles to the fields that a query built at run time reads and writes.
//!
//! Looking a field up by name for each row would cost far more than the work. So the name is looked up once, and
//! checked against the Rust type that it is to be seen as. What is left is an offset.

use super::strided::{Strided, StridedCells, StridedMut};
use crate::entity::Entity;
use crate::raw::fetch::state::MatchedTables;
use crate::raw::fetch::{Invariant, Use};
use crate::raw::{Component, Mutable, Scalar, TypeInfo, for_tuples};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// A Rust type that fields defined at run time can be seen as: a number, `bool`, `Option<Entity>`, or an array of one
/// of those, for a struct whose fields are all alike.
///
/// # Safety
/// It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "a field cannot be seen as `{Self}`",
    note = "use a number, `bool`, `Option<Entity>` or an array of those; for strings, lists and enums, use `value`"
)]
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// It is that many of these scalars, side by side.
    #[doc(hidden)]
    const SCALARS: (Scalar, usize);
}

macro_rules! plain {
    ($($type:ty: $scalar:ident),*) => {$(
        // SAFETY: a record holds that scalar as this type.
        unsafe impl Plain for $type {
            const SCALARS: (Scalar, usize) = (Scalar::$scalar, 1);
        }
    )*};
}
plain!(bool: Bool, u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64);
plain!(f32: F32, f64: F64, Option<Entity>: Entity);

// SAFETY: an array has no padding.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const SCALARS: (Scalar, usize) = (T::SCALARS.0, T::SCALARS.1 * N);
}

/// Some bytes of the component of one of a query's terms.
#[derive(Clone, Copy)]
pub struct FieldPlace {
    info: &'static TypeInfo,
    term: usize,
    offset: usize,
    len: usize,
    /// The size of the component.
    stride: usize,
}

impl FieldPlace {
    /// `None` unless the scalars at these positions of a record make up exactly a `T`.
    fn of_scalars<T: Plain>(
        info: &'static TypeInfo,
        term: usize,
        positions: Range<usize>,
    ) -> Option<FieldPlace> {
        let (wanted, count) = T::SCALARS;
        let scalars = info.record.as_ref()?.scalars.get(positions)?;
        // Neighbours of one kind have no padding between them.
        let offset = scalars.first()?.1;
        let fits = scalars.len() == count && scalars.iter().all(|scalar| scalar.0 == wanted);
        fits.then_some(FieldPlace { info, term, offset, len: size_of::<T>(), stride: info.layout.size() })
    }

    /// A component with no size still overlaps itself, since `&mut` of it may stand for the right to something else.
    #[inline]
    fn overlaps(self, other: FieldPlace) -> bool {
        self.term == other.term
            && self.offset < other.offset + other.len.max(1)
            && other.offset < self.offset + self.len.max(1)
    }
}

/// What one loop of a [`DynamicQuery`](crate::reflect::DynamicQuery) asks for: a [`Field`], a [`FieldMut`], or a tuple
/// of up to 16.
///
/// # Safety
/// It cannot be implemented outside the library.
pub unsafe trait FieldSet: Copy + Send + Sync {
    /// A reference for each field.
    type Item<'a>;
    /// A [`Strided`] or a [`StridedMut`] for each field.
    type Slices<'a>;
    #[doc(hidden)]
    type Cells: Copy;
    /// Shows each place that the other items touch, and whether they write it.
    #[doc(hidden)]
    fn visit(self, visit: &mut impl FnMut(FieldPlace, bool));
    /// `first` gives the address of a term's component in row 0, from the term and the component's size.
    #[doc(hidden)]
    fn open<const PACKED: bool>(self, first: &impl Fn(usize, usize) -> *mut u8) -> Self::Cells;
    /// The fields were checked for the run, whose row is handed out only once for `'a`. `PACKED` only if they are.
    #[doc(hidden)]
    unsafe fn item<'a, const PACKED: bool>(cells: Self::Cells, row: usize) -> Self::Item<'a>;
    /// As `item`, for all `len` rows of the run.
    #[doc(hidden)]
    unsafe fn slices<'a>(cells: Self::Cells, len: usize) -> Self::Slices<'a>;
}

/// Panics unless the query has the right to all the fields, and they can be borrowed at once.
#[inline]
pub(super) fn check(matched: &MatchedTables, fields: impl FieldSet) {
    fields.visit(&mut |place, writes| {
        let term = matched.terms().get(place.term);
        if !term.is_some_and(|&(own, how)| std::ptr::eq(own, place.info) && (how == Use::Write || !writes)) {
            refuse(place.info, "is another query's");
        }
        let mut borrowers = 0;
        fields.visit(&mut |other, _| borrowers += usize::from(place.overlaps(other)));
        if writes && borrowers > 1 {
            refuse(place.info, "is borrowed mutably and a second time");
        }
    });
}

#[cold]
fn refuse(info: &TypeInfo, reason: &str) -> ! {
    panic!("a field of {} {reason}", info.name)
}

/// How the values of some fields lie, from row to row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spacing {
    /// Each field is the whole of its component.
    Packed,
    Strided,
    /// Some component is sparse.
    Sparse,
}

#[inline]
pub(super) fn spacing(fields: impl FieldSet) -> Spacing {
    let mut worst = Spacing::Packed;
    fields.visit(&mut |place, _| {
        let dense = if place.len == place.stride { Spacing::Packed } else { Spacing::Strided };
        worst = worst.max(if place.info.options.sparse { Spacing::Sparse } else { dense });
    });
    worst
}

macro_rules! field {
    ($(#[$doc:meta])* $name:ident, $bound:ident, $slice:ident, $writes:literal, $($mut:ident)?) => {
        $(#[$doc])*
        pub struct $name<T>(FieldPlace, Invariant<T>);

        impl<T> $name<T> {
            /// `None` unless the scalars at these positions of the term's record make up exactly a `T`.
            pub(crate) fn of_scalars(info: &'static TypeInfo, term: usize, positions: Range<usize>) -> Option<Self>
            where
                T: Plain,
            {
                Some($name(FieldPlace::of_scalars::<T>(info, term, positions)?, PhantomData))
            }

            pub(crate) fn whole(term: usize) -> Self
            where
                T: $bound,
            {
                $name(FieldPlace { info: T::info(), term, offset: 0, len: size_of::<T>(), stride: size_of::<T>() }, PhantomData)
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({} at byte {})", stringify!($name), self.0.info.name, self.0.offset)
            }
        }

        // SAFETY: it shows its one place, which was found to hold a `T` when the handle was made.
        unsafe impl<T: 'static> FieldSet for $name<T> {
            type Item<'a> = &'a $($mut)? T;
            type Slices<'a> = $slice<'a, T>;
            type Cells = StridedCells<T>;

            #[inline]
            fn visit(self, visit: &mut impl FnMut(FieldPlace, bool)) {
                visit(self.0, $writes);
            }

            #[inline]
            fn open<const PACKED: bool>(self, first: &impl Fn(usize, usize) -> *mut u8) -> StridedCells<T> {
                let FieldPlace { term, offset, stride, .. } = self.0;
                StridedCells { first: first(term, stride).wrapping_add(if PACKED { 0 } else { offset }).cast(), stride }
            }

            #[inline]
            unsafe fn item<'a, const PACKED: bool>(cells: StridedCells<T>, row: usize) -> Self::Item<'a> {
                // SAFETY: the row is in the run, and the caller has the right to this field of it.
                unsafe { &$($mut)? *if PACKED { cells.first.add(row) } else { cells.at(row) } }
            }

            #[inline]
            unsafe fn slices<'a>(cells: StridedCells<T>, len: usize) -> Self::Slices<'a> {
                // SAFETY: the caller has the right to this field of each row.
                unsafe { $slice::new(cells, len) }
            }
        }
    };
}

field! {
    /// A field, or a whole Rust component, that a [`DynamicQuery`](crate::reflect::DynamicQuery) reads as a `T`.
    Field, Component, Strided, false,
}
field! {
    /// A field, or a whole Rust component, that a [`DynamicQuery`](crate::reflect::DynamicQuery) writes as a `T`.
    FieldMut, Mutable, StridedMut, true, mut
}

macro_rules! tuple_fields {
    () => {};
    ($($ty:ident $var:ident)+) => {
        // SAFETY: it passes each call, under the same contract, to all its elements.
        unsafe impl<$($ty: FieldSet),+> FieldSet for ($($ty,)+) {
            type Item<'a> = ($($ty::Item<'a>,)+);
            type Slices<'a> = ($($ty::Slices<'a>,)+);
            type Cells = ($($ty::Cells,)+);

            #[inline]
            fn visit(self, visit: &mut impl FnMut(FieldPlace, bool)) {
                let ($($var,)+) = self;
                $($var.visit(visit);)+
            }

            #[inline]
            fn open<const PACKED: bool>(self, first: &impl Fn(usize, usize) -> *mut u8) -> Self::Cells {
                let ($($var,)+) = self;
                ($($var.open::<PACKED>(first),)+)
            }

            #[inline]
            unsafe fn item<'a, const PACKED: bool>(($($var,)+): Self::Cells, row: usize) -> Self::Item<'a> {
                // SAFETY: the elements were checked not to alias.
                unsafe { ($($ty::item::<PACKED>($var, row),)+) }
            }

            #[inline]
            unsafe fn slices<'a>(($($var,)+): Self::Cells, len: usize) -> Self::Slices<'a> {
                // SAFETY: the elements were checked not to alias.
                unsafe { ($($ty::slices($var, len),)+) }
            }
        }
    };
}
for_tuples!(tuple_fields);
