//! State that the caller lends to a run.
//!
//! A window or a socket belongs in no snapshot, and may not be `Send`. So it stays with the caller, and the systems
//! that take it run on the calling thread, one at a time.

use crate::raw::for_tuples;
use smallvec::SmallVec;
use std::any::{Any, TypeId, type_name};
use std::ops::{Deref, DerefMut};

/// A system's parameter for reading something lent with [`run_with`](crate::Schedule::run_with).
/// The system runs on the calling thread, so `T` need not be `Send`. It is never rewound.
#[derive(Debug)]
pub struct Ctx<'a, T>(pub(super) &'a T);

/// Like [`Ctx`], with the right to write.
#[derive(Debug)]
pub struct CtxMut<'a, T>(pub(super) &'a mut T);

impl<'a, T> Ctx<'a, T> {
    /// The plain reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'a T {
        self.0
    }
}

impl<'a, T> CtxMut<'a, T> {
    /// The plain reference, through which fields can be borrowed apart.
    #[inline]
    pub fn into_inner(self) -> &'a mut T {
        self.0
    }
}

impl<T> Deref for Ctx<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for CtxMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for CtxMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// Mutable borrows of values of different types.
#[derive(Default)]
pub struct Lent<'a>(SmallVec<[&'a mut dyn Any; 4]>);

impl Lent<'_> {
    pub(super) fn has(&self, id: TypeId) -> bool {
        self.0.iter().any(|value| (**value).type_id() == id)
    }

    /// Lends it all on to one system.
    #[inline]
    pub(super) fn contexts(&mut self) -> Contexts<'_> {
        Contexts { lent: Some(self), ..Contexts::default() }
    }
}

/// Hides how long the values are lent for.
trait Borrowed {
    fn each(&mut self) -> Vec<&mut dyn Any>;
}

impl Borrowed for Lent<'_> {
    fn each(&mut self) -> Vec<&mut dyn Any> {
        self.0.iter_mut().map(|value| &mut **value as _).collect()
    }
}

/// What is lent, while one system's parameters take their shares. Each method panics if there is none to take,
/// which a run checks beforehand.
#[derive(Default)]
pub struct Contexts<'a> {
    /// Until the first share is taken, so that other systems pay nothing.
    lent: Option<&'a mut dyn Borrowed>,
    unique: Vec<&'a mut dyn Any>,
    shared: Vec<&'a dyn Any>,
}

impl<'a> Contexts<'a> {
    pub(super) fn take<T: 'static>(&mut self) -> &'a mut T {
        self.unique.extend(self.lent.take().into_iter().flat_map(Borrowed::each));
        let at = self.unique.iter().position(|value| value.is::<T>());
        at.and_then(|at| self.unique.swap_remove(at).downcast_mut()).expect("the run checked its contexts")
    }

    pub(super) fn share<T: 'static>(&mut self) -> &'a T {
        self.shared.iter().find_map(|value| value.downcast_ref()).unwrap_or_else(|| {
            let value = &*self.take::<T>();
            self.shared.push(value);
            value
        })
    }
}

/// What [`run_with`](crate::Schedule::run_with) takes: `&mut T`, or a tuple of up to 8 such borrows of different types.
/// It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent to a run",
    note = "lend a mutable borrow, as in `&mut game`, or a tuple of them"
)]
pub trait Lend<'a> {
    #[doc(hidden)]
    fn lend(self, lent: &mut Lent<'a>);
}

impl<'a, T: 'static> Lend<'a> for &'a mut T {
    fn lend(self, lent: &mut Lent<'a>) {
        assert!(
            !lent.has(TypeId::of::<T>()),
            "{} is lent twice; wrap one in a type of its own",
            type_name::<T>()
        );
        lent.0.push(self);
    }
}

macro_rules! tuple_lend {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_variables)]
        impl<'a, $($ty: Lend<'a>),*> Lend<'a> for ($($ty,)*) {
            fn lend(self, lent: &mut Lent<'a>) {
                let ($($var,)*) = self;
                $($var.lend(lent);)*
            }
        }
    };
}
for_tuples!(tuple_lend, up to 8);
