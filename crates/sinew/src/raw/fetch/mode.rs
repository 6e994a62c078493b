//! Whether query data writes, as a type.
//!
//! Through `&Query`, a derived struct that only reads is handed out as itself, with its methods. One that writes cannot
//! be, since it holds a `&mut`, so a struct of shared references stands in. A derive cannot see into a nested struct,
//! so it leaves the choice between the two types to the compiler.

use super::{Has, Mut, Nearest, Or, ReadOnly, Up};
use crate::entity::Entity;

/// `Reads` or `Writes`.
pub trait Mode {
    /// That of a group of this and `Other`.
    type With<Other: Mode>: Mode;
    /// The one of the two types that goes with this mode.
    type Pick<IfReads, IfWrites>;
    /// Calls only the one that goes with this mode.
    fn pick<A, B>(if_reads: impl FnOnce() -> A, if_writes: impl FnOnce() -> B) -> Self::Pick<A, B>;
}

/// The mode of data that writes nothing.
pub struct Reads;
/// The mode of data that may write.
pub struct Writes;

impl Mode for Reads {
    type With<Other: Mode> = Other;
    type Pick<IfReads, IfWrites> = IfReads;

    #[inline]
    fn pick<A, B>(if_reads: impl FnOnce() -> A, _: impl FnOnce() -> B) -> A {
        if_reads()
    }
}

impl Mode for Writes {
    type With<Other: Mode> = Writes;
    type Pick<IfReads, IfWrites> = IfWrites;

    #[inline]
    fn pick<A, B>(_: impl FnOnce() -> A, if_writes: impl FnOnce() -> B) -> B {
        if_writes()
    }
}

/// Query data that can be a field of a derived struct. Each such type has its impl here or from the derive, so
/// nobody else can give it a wrong one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can fetch",
    note = "borrow a component, as in `&'a {Self}`, or add `#[derive(QueryData)]` to a struct of such borrows"
)]
pub trait HasMode {
    /// `Reads` only if it is [`ReadOnly`].
    type Mode: Mode;
}

/// Compiles only for data that writes nothing.
pub fn only_reads<D: ReadOnly>() {}

macro_rules! modes {
    ($([$($generics:tt)*] $data:ty => $mode:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> HasMode for $data {
            type Mode = $mode;
        }
    )*};
}

modes! {
    [] () => Reads;
    [] Entity => Reads;
    [T] &T => Reads;
    [T] Has<T> => Reads;
    [T, R] Up<T, R> => Reads;
    [T, R] Nearest<T, R> => Reads;
    [T] &mut T => Writes;
    [T] Mut<'_, T> => Writes;
    [D: HasMode] Option<D> => D::Mode;
    [D: HasMode] Or<D> => D::Mode;
}

macro_rules! tuple_modes {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: HasMode, $($rest: HasMode),*> HasMode for ($first, $($rest,)*) {
            type Mode = <$first::Mode as Mode>::With<<($($rest,)*) as HasMode>::Mode>;
        }
        tuple_modes!($($rest)*);
    };
}
tuple_modes!(A B C D E F G H I J K L M N O P);
