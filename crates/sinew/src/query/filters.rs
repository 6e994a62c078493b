//! Filters: terms that choose entities and fetch nothing.
//!
//! A filter is written as a type, so that it can stand in a system's signature. It has no values: all that it does
//! is describe itself as an expression.

use super::plan::Terms;
use super::{Expr, Term};
use crate::raw::{Change, Component, Or, Relation, for_tuples};
use std::marker::PhantomData;

/// Chooses entities: [`With`], [`Without`], [`Added`], [`Changed`], [`Related`], [`Allow`], [`Not`],
/// [`Or`], or a tuple of up to 16 that must all hold. It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "wrap the component in `With<T>`, `Without<T>`, `Added<T>` or `Changed<T>`"
)]
pub trait QueryFilter: 'static {
    /// Whether it demands `Added` or `Changed`, so that loops are worth compiling for scattered rows.
    #[doc(hidden)]
    const NEEDS_CHANGE: bool = false;
    /// Whether it asks about a sparse component or a link.
    #[doc(hidden)]
    const GOES_BY_ENTITY: bool = false;
    /// Whether it has one answer for all the rows of a table.
    #[doc(hidden)]
    const GOES_BY_TABLE: bool = false;
    #[doc(hidden)]
    fn describe(terms: &mut Terms) -> Expr;
}

/// A filter without `Added` or `Changed`, which therefore needs no reader.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter that works without a reader",
    note = "`Added` and `Changed` need to know who asks: use a system, or `world.reader(name).query::<D, F>()`",
    note = "to filter by a component, wrap it in `With<T>` or `Without<T>`"
)]
pub trait StaticFilter: QueryFilter {}

macro_rules! filter_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);
    )*};
}

filter_types! {
    /// Entities that have the component.
    With;
    /// Entities that lack the component.
    Without;
    /// Entities that gained the component since this reader last ran. To a new reader, all have.
    Added;
    /// Entities whose component was added, overwritten or written since this reader last ran, by anyone
    /// but the reader itself. It costs the changes, not the entities.
    Changed;
    /// Entities that are the source of at least one link of the relation.
    Related;
    /// Lets a query also see [`Disabled`](crate::Disabled) entities or [`Prefab`](crate::Prefab)s.
    Allow;
    /// Entities that do not match the filter, as in `Not<Related<ChildOf>>`.
    Not;
}

impl<T: Component> QueryFilter for With<T> {
    const GOES_BY_ENTITY: bool = T::SPARSE;
    const GOES_BY_TABLE: bool = !T::SPARSE;

    fn describe(terms: &mut Terms) -> Expr {
        terms.mention(T::info())
    }
}

impl<T: Component> QueryFilter for Without<T> {
    const GOES_BY_ENTITY: bool = T::SPARSE;
    const GOES_BY_TABLE: bool = !T::SPARSE;

    fn describe(terms: &mut Terms) -> Expr {
        terms.mention(T::info()).negated()
    }
}

impl<T: Component> QueryFilter for Allow<T> {
    const GOES_BY_TABLE: bool = true;

    fn describe(terms: &mut Terms) -> Expr {
        terms.mention(T::info());
        Expr::All(Vec::new())
    }
}

impl<T: Component> QueryFilter for Added<T> {
    const NEEDS_CHANGE: bool = true;

    fn describe(terms: &mut Terms) -> Expr {
        terms.mention(T::info());
        Expr::Term(Term::Saw(T::info(), Change::Added))
    }
}

impl<T: Component> QueryFilter for Changed<T> {
    const NEEDS_CHANGE: bool = true;

    fn describe(terms: &mut Terms) -> Expr {
        terms.mention(T::info());
        Expr::Term(Term::Saw(T::info(), Change::Changed))
    }
}

impl<R: Relation> QueryFilter for Related<R> {
    const GOES_BY_ENTITY: bool = true;

    fn describe(_: &mut Terms) -> Expr {
        Expr::Term(Term::Link(R::info(), None))
    }
}

impl<F: QueryFilter> QueryFilter for Not<F> {
    const GOES_BY_ENTITY: bool = F::GOES_BY_ENTITY;
    const GOES_BY_TABLE: bool = F::GOES_BY_TABLE;

    fn describe(terms: &mut Terms) -> Expr {
        F::describe(terms).negated()
    }
}

impl<T: Component> StaticFilter for With<T> {}
impl<T: Component> StaticFilter for Without<T> {}
impl<T: Component> StaticFilter for Allow<T> {}
impl<R: Relation> StaticFilter for Related<R> {}
impl<F: StaticFilter> StaticFilter for Not<F> {}

macro_rules! tuple_filter {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_variables)]
        impl<$($ty: QueryFilter),*> QueryFilter for ($($ty,)*) {
            const NEEDS_CHANGE: bool = false $(|| $ty::NEEDS_CHANGE)*;
            const GOES_BY_ENTITY: bool = false $(|| $ty::GOES_BY_ENTITY)*;
            const GOES_BY_TABLE: bool = true $(&& $ty::GOES_BY_TABLE)*;

            fn describe(terms: &mut Terms) -> Expr {
                Expr::all([$($ty::describe(terms)),*])
            }
        }

        #[allow(unused_variables)]
        impl<$($ty: QueryFilter),*> QueryFilter for Or<($($ty,)*)> {
            const GOES_BY_ENTITY: bool = false $(|| $ty::GOES_BY_ENTITY)*;
            const GOES_BY_TABLE: bool = true $(&& $ty::GOES_BY_TABLE)*;

            fn describe(terms: &mut Terms) -> Expr {
                Expr::Any(vec![$($ty::describe(terms)),*])
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($ty: StaticFilter),*> StaticFilter for ($($ty,)*) {}
        #[diagnostic::do_not_recommend]
        impl<$($ty: StaticFilter),*> StaticFilter for Or<($($ty,)*)> {}
    };
}
for_tuples!(tuple_filter);
