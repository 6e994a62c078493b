//! Bundles: several components handled as one value.
//!
//! Storage needs a bundle's types and values one at a time, without a copy in between. So a bundle takes itself
//! apart into a [`Sink`], and is put together from a [`Source`].

use super::info::TypeInfo;
use super::{Component, for_tuples};
use crate::raw::TypeIndex;
use smallvec::SmallVec;

/// A short list of types.
pub(crate) type TypeList = SmallVec<[&'static TypeInfo; 8]>;

/// A set of components: one component, a tuple of up to 16 bundles, or a struct of bundles with
/// `#[derive(Bundle)]`. Using one that holds a type twice panics before anything changes.
///
/// `#[bundle(...)]` takes `crate`, as a [`Component`] does.
///
/// # Safety
/// Only the derive may implement it: the three hidden functions must visit the same types, once each
/// and in one order, and run no other code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    note = "add `#[derive(Component)]` to it, or `#[derive(Bundle)]` if its fields are the components",
    note = "in a tuple, every element needs one of the two"
)]
pub unsafe trait Bundle: Send + Sync + Sized + 'static {
    /// The index of the bundle's only component, if that is sparse.
    #[doc(hidden)]
    #[inline]
    fn lone_sparse() -> Option<TypeIndex> {
        None
    }
    #[doc(hidden)]
    fn visit(visitor: &mut impl Visitor);
    #[doc(hidden)]
    fn put(self, sink: &mut impl Sink);
    #[doc(hidden)]
    fn take(source: &mut impl Source) -> Option<Self>;
}

/// Is shown each of a bundle's types.
pub trait Visitor {
    /// Sees one type.
    fn visit<T: Component>(&mut self);
}

impl Visitor for TypeList {
    fn visit<T: Component>(&mut self) {
        self.push(T::info());
    }
}

/// What the path of an operation depends on.
#[derive(Default)]
pub(crate) struct BundleSummary {
    pub len: usize,
    pub has_rules: bool,
}

impl BundleSummary {
    #[inline(always)]
    pub fn of<B: Bundle>() -> BundleSummary {
        let mut summary = BundleSummary::default();
        B::visit(&mut summary);
        summary
    }
}

impl Visitor for BundleSummary {
    #[inline(always)]
    fn visit<T: Component>(&mut self) {
        self.len += 1;
        self.has_rules |= T::info().has_rules();
    }
}

/// Where a bundle's components go.
pub trait Sink {
    /// Takes one component.
    fn put<T: Component>(&mut self, value: T);
}

/// Where a bundle's components come from.
pub trait Source {
    /// Gives up one component.
    fn take<T: Component>(&mut self) -> Option<T>;
}

// SAFETY: each function visits `T` once.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    #[inline]
    fn lone_sparse() -> Option<TypeIndex> {
        T::SPARSE.then(T::type_index)
    }
    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.visit::<T>();
    }
    #[inline]
    fn put(self, sink: &mut impl Sink) {
        sink.put(self);
    }
    #[inline]
    fn take(source: &mut impl Source) -> Option<Self> {
        source.take()
    }
}

macro_rules! tuple_bundle {
    ($($ty:ident $var:ident)*) => {
        // SAFETY: each function visits every element once.
        #[allow(unused_variables)]
        unsafe impl<$($ty: Bundle),*> Bundle for ($($ty,)*) {
            #[inline]
            fn lone_sparse() -> Option<TypeIndex> {
                let parts: &[Option<TypeIndex>] = &[$($ty::lone_sparse()),*];
                if let [only] = parts { *only } else { None }
            }
            #[inline(always)]
            fn visit(visitor: &mut impl Visitor) {
                $($ty::visit(visitor);)*
            }
            #[inline]
            fn put(self, sink: &mut impl Sink) {
                let ($($var,)*) = self;
                $($var.put(sink);)*
            }
            #[inline]
            fn take(source: &mut impl Source) -> Option<Self> {
                Some(($($ty::take(source)?,)*))
            }
        }
    };
}
for_tuples!(tuple_bundle);

/// The types that `describe` lists. Panics if one comes twice.
#[inline(always)]
pub(crate) fn types_of(describe: fn(&mut TypeList)) -> TypeList {
    let mut types = TypeList::new();
    describe(&mut types);
    if types.len() > 1 {
        check_distinct(&types);
    }
    types
}

fn check_distinct(types: &[&'static TypeInfo]) {
    for (at, info) in types.iter().enumerate() {
        assert!(!types[..at].contains(info), "a bundle holds {} twice; remove one of them", info.name);
    }
}
