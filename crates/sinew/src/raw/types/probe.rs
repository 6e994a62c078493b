//! Finds out at compile time which traits a type has.
//!
//! `ImplProbe::<T>::x` resolves to an inherent item where `T` meets that item's bounds, and otherwise
//! to the item of the same name in [`Lacks`].
#![allow(missing_docs)]

use super::info::TypeInfo;
use super::{Component, Event, Relation, Resource};
use std::fmt::{self, Debug};
use std::marker::PhantomData;

pub struct ImplProbe<T: ?Sized>(PhantomData<T>);

/// It takes many values, so that a snapshot clones a page in one tight loop.
pub type CloneFn<T> = fn(&[T], &mut [std::mem::MaybeUninit<T>]);
pub type DebugFn<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;

pub trait Lacks<T> {
    const IS_COPY: bool = false;
    fn clone_fn() -> Option<CloneFn<T>> {
        None
    }
    fn hash_fn() -> Option<HashFn<T>> {
        None
    }
    fn compare_fn() -> Option<CompareFn<T>> {
        None
    }
    fn pack_fn() -> Option<PackFn<T>> {
        None
    }
    fn unpack_fn() -> Option<UnpackFn<T>> {
        None
    }
    fn debug_fn() -> Option<DebugFn<T>> {
        None
    }
    fn serialize_fn() -> Option<SerializeFn<T>> {
        None
    }
    fn deserialize_fn() -> Option<DeserializeFn<T>> {
        None
    }
    fn trace_fn() -> Option<TraceFn> {
        None
    }
}

impl<T> Lacks<T> for ImplProbe<T> {}

impl<T: Copy> ImplProbe<T> {
    pub const IS_COPY: bool = true;
}

impl<T: Clone> ImplProbe<T> {
    pub fn clone_fn() -> Option<CloneFn<T>> {
        Some(|values, out| _ = out.write_clone_of_slice(values))
    }
}

impl<T: Debug> ImplProbe<T> {
    pub fn debug_fn() -> Option<DebugFn<T>> {
        Some(T::fmt)
    }
}

pub type EqFn<T> = fn(&T, &T) -> bool;

impl<T> ImplProbe<T> {
    /// For asking of a field, whose type then need not be named.
    #[inline]
    pub fn of(_: &T) -> Self {
        ImplProbe(PhantomData)
    }
}

pub trait LacksEq<T>: Sized {
    fn eq_of(self) -> Option<EqFn<T>> {
        None
    }
    fn debug_of(self) -> Option<DebugFn<T>> {
        None
    }
}

impl<T> LacksEq<T> for ImplProbe<T> {}

impl<T: PartialEq> ImplProbe<T> {
    pub fn eq_of(self) -> Option<EqFn<T>> {
        Some(T::eq)
    }
}

impl<T: Debug> ImplProbe<T> {
    pub fn debug_of(self) -> Option<DebugFn<T>> {
        Some(T::fmt)
    }
}

macro_rules! roles {
    ($($method:ident: $role:ident),*) => {
        pub trait LacksRole {
            $(fn $method() -> Option<&'static TypeInfo> {
                None
            })*
        }

        $(impl<T: $role> ImplProbe<T> {
            pub fn $method() -> Option<&'static TypeInfo> {
                Some(T::info())
            }
        })*
    };
}
roles!(as_component: Component, as_relation: Relation, as_resource: Resource, as_event: Event);

impl<T: ?Sized> LacksRole for ImplProbe<T> {}

/// Compares by `==` where there is one, and by `Debug` text where there is none or it meets a NaN.
#[inline]
pub fn same<T>(left: &T, right: &T, eq: Option<EqFn<T>>, debug: Option<DebugFn<T>>) -> Option<bool> {
    match eq {
        Some(eq) if eq(left, right) => Some(true),
        Some(eq) if eq(left, left) || eq(right, right) => Some(false),
        _ => {
            let debug = debug?;
            Some(same_text(&fmt::from_fn(|f| debug(left, f)), &fmt::from_fn(|f| debug(right, f))))
        }
    }
}

fn same_text(left: &dyn Debug, right: &dyn Debug) -> bool {
    format!("{left:?}") == format!("{right:?}")
}

/// Joins the answers for each field: one that differs settles it, even beside one that is unknown.
#[inline]
pub fn all_same(fields: &[Option<bool>]) -> Option<bool> {
    if fields.contains(&Some(false)) { Some(false) } else { (!fields.contains(&None)).then_some(true) }
}

pub use with_serde::*;

#[cfg(feature = "serde")]
mod with_serde {
    use super::ImplProbe;
    use crate::codec::fault::Fault;
    use crate::codec::{Attempt, BATCH, Decoder, Digest, Encoder, HashRows, Packer, Unpacker, fill_batches};
    use crate::raw::Column;
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::marker::PhantomData;

    pub type SerializeFn<T> = fn(&T, &mut Encoder) -> Result<(), Fault>;
    pub type TraceFn = fn(crate::codec::Tracer<'_>);
    /// Appends a `T` to the column.
    pub type DeserializeFn<T> = fn(&mut Decoder<'_>, &mut Column, PhantomData<T>) -> Result<(), Fault>;

    /// In one piece, and as a sum over rows.
    pub type HashFn<T> =
        (fn(&mut Digest, &[T]) -> Result<(), Fault>, fn(&[T], usize, &[u16]) -> Result<u64, Fault>);
    pub type CompareFn<T> = fn(&mut Digest, &[T], &[T], &mut [u64]) -> Result<(), Fault>;

    impl<T: Serialize> ImplProbe<T> {
        pub fn compare_fn() -> Option<CompareFn<T>> {
            Some(Digest::compare)
        }

        pub fn hash_fn() -> Option<HashFn<T>> {
            Some((write_in_batches, T::hash_rows))
        }
    }

    fn write_in_batches<T: Serialize>(digest: &mut Digest, values: &[T]) -> Result<(), Fault> {
        if const { std::mem::needs_drop::<T>() } {
            return digest.write(values);
        }
        #[cfg(target_arch = "x86_64")]
        if !std::arch::is_x86_feature_detected!("avx2") {
            return digest.write(values);
        }
        // SAFETY: the CPU has the instructions.
        digest.write_in_batches(values, |batches, room, end, shape| unsafe {
            T::fill_batches(batches, room, end, shape)
        })
    }

    /// As a method of the value's type, the loop is compiled in the same unit as its `serialize`.
    trait FillBatches: Sized {
        /// # Safety
        /// On x86-64, the CPU has AVX2.
        unsafe fn fill_batches(
            batches: &[[Self; BATCH]],
            room: &mut [u8],
            end: &mut usize,
            shape: &mut u64,
        ) -> usize;
    }

    impl<T: Serialize> FillBatches for T {
        // Its arguments tell the compiler that `room` overlaps no value.
        #[inline(never)]
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
        unsafe fn fill_batches(
            batches: &[[T; BATCH]],
            room: &mut [u8],
            end: &mut usize,
            shape: &mut u64,
        ) -> usize {
            fill_batches(batches, room, end, shape)
        }
    }

    pub type PackFn<T> = fn(&mut Packer, &[T]) -> Attempt;
    pub type UnpackFn<T> = fn(&mut Unpacker<'_>, usize, &mut Column, PhantomData<T>) -> Attempt;

    impl<T: Serialize> ImplProbe<T> {
        pub fn pack_fn() -> Option<PackFn<T>> {
            Some(Packer::write)
        }
    }

    impl<T: DeserializeOwned + 'static> ImplProbe<T> {
        pub fn unpack_fn() -> Option<UnpackFn<T>> {
            Some(T::unpack_all)
        }
    }

    /// As a method of the value's type, the loop is compiled in the same unit as its `deserialize`.
    trait UnpackAll: Sized {
        fn unpack_all(
            from: &mut Unpacker<'_>,
            count: usize,
            column: &mut Column,
            _: PhantomData<Self>,
        ) -> Attempt;
    }

    impl<T: DeserializeOwned + 'static> UnpackAll for T {
        fn unpack_all(
            from: &mut Unpacker<'_>,
            count: usize,
            column: &mut Column,
            _: PhantomData<T>,
        ) -> Attempt {
            let end = column.len() + count;
            // The first value shows that the shape fits the type. One that owns memory is hardly ever flat.
            for most in [usize::from(from.is_untried()), count] {
                column
                    .try_extend(most.min(end - column.len()), || from.read(|place| T::deserialize(place)))?;
                if const { !std::mem::needs_drop::<T>() } && column.len() < end {
                    let left = end - column.len();
                    from.with_tape::<T>(|values| _ = column.try_extend(left, || values.read()));
                }
            }
            Ok(())
        }
    }

    pub trait Serde: Serialize + DeserializeOwned {}
    impl<T: Serialize + DeserializeOwned> Serde for T {}

    impl<T: Serialize> ImplProbe<T> {
        pub fn serialize_fn() -> Option<SerializeFn<T>> {
            Some(|value, to| value.serialize(to))
        }
    }

    impl<T: DeserializeOwned + 'static> ImplProbe<T> {
        pub fn deserialize_fn() -> Option<DeserializeFn<T>> {
            Some(|from, column, _| T::deserialize(from).map(|value| column.push(value)))
        }

        pub fn trace_fn() -> Option<TraceFn> {
            Some(|tracer| drop(T::deserialize(tracer)))
        }
    }
}

#[cfg(not(feature = "serde"))]
mod with_serde {
    pub type SerializeFn<T> = fn(&T);
    pub type DeserializeFn<T> = fn() -> T;
    pub type TraceFn = fn();

    pub type HashFn<T> = fn(&[T]);
    pub type CompareFn<T> = fn(&[T]);

    pub type PackFn<T> = fn(&[T]);
    pub type UnpackFn<T> = fn() -> T;

    pub trait Serde {}
    impl<T> Serde for T {}
}
