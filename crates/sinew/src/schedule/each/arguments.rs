//! What the function of an `each` system can take, and how it is called.
//!
//! Query terms and parameters may come in any order, and a trait cannot sort a list of types. So each argument
//! counts as both a term and a parameter, one of which is `()`.

use crate::change::{EventWriter, Indexed};
use crate::command::Commands;
use crate::query::{Query, QueryFilter};
use crate::raw::{Component, Event, QueryData, ReadOnly, Relation, Resource, for_tuples};
use crate::relation::{Entities, Relations};
use crate::schedule::{Ctx, CtxMut, Res, ResMut, SystemOutput, SystemParam};

type DataItem<'a, D> = <D as QueryData>::Item<'a>;
pub(super) type ParamItem<'a, P> = <P as SystemParam>::Item<'a>;

/// One argument of an `each` system. It comes from the query or from a parameter, and the other is `()`.
pub trait Argument {
    type Data: QueryData + 'static;
    type Param: SystemParam + 'static;
    type Item<'d, 'p>;
    fn pick<'d, 'p>(
        data: DataItem<'d, Self::Data>,
        param: &'p mut ParamItem<'_, Self::Param>,
    ) -> Self::Item<'d, 'p>;
}

impl<D: QueryData + 'static> Argument for D {
    type Data = D;
    type Param = ();
    type Item<'d, 'p> = D::Item<'d>;

    #[inline]
    fn pick<'d, 'p>(data: DataItem<'d, Self::Data>, (): &'p mut ParamItem<'_, ()>) -> Self::Item<'d, 'p> {
        data
    }
}

/// For each parameter, how to lend it for one call.
macro_rules! param_arguments {
    ($([$($generics:tt)*] $param:ty: |$held:ident| $lend:expr;)*) => {$(
        impl<$($generics)*> Argument for $param {
            type Data = ();
            type Param = Self;
            type Item<'d, 'p> = ParamItem<'p, Self>;

            #[inline]
            fn pick<'d, 'p>((): DataItem<'d, ()>, $held: &'p mut ParamItem<'_, Self>) -> Self::Item<'d, 'p> {
                $lend
            }
        }
    )*};
}

param_arguments! {
    [R: Resource] Res<'static, R>: |held| held.share();
    [R: Resource] Option<Res<'static, R>>: |held| held.share();
    [R: Resource] ResMut<'static, R>: |held| held.reborrow();
    [R: Resource] Option<ResMut<'static, R>>: |held| held.as_mut().map(ResMut::reborrow);
    [] Commands<'static>: |held| Commands::new(held);
    [E: Event] EventWriter<'static, E>: |held| EventWriter(held.0);
    [D: QueryData + 'static, F: QueryFilter] Query<'static, D, F>: |held| held.reborrow();
    [R: Relation] Relations<'static, R>: |held| *held;
    [] Entities<'static>: |held| *held;
    [T: Component] Indexed<'static, T>: |held| *held;
    [T: 'static] Ctx<'static, T>: |held| Ctx(held.0);
    [T: 'static] CtxMut<'static, T>: |held| CtxMut(held.0);
}

/// A parameter that threads can share. It is not `Clone`, so that `clone` on a `Res` copies the resource.
pub trait Share: Sync {
    fn share(&self) -> Self;
}

macro_rules! share {
    ($([$($generics:tt)*] $param:ty: |$held:pat_param| $copy:expr;)*) => {$(
        impl<$($generics)*> Share for $param {
            #[inline]
            #[allow(clippy::unused_unit)]
            fn share(&self) -> Self {
                let $held = self;
                $copy
            }
        }
    )*};
}

share! {
    [R: Resource] Res<'_, R>: |held| Res(held.0);
    [P: Share] Option<P>: |held| held.as_ref().map(P::share);
    [D: ReadOnly, F: QueryFilter] Query<'_, D, F>: |held| held.clone();
    [R: Relation] Relations<'_, R>: |held| *held;
    [] Entities<'_>: |held| *held;
    [T: Component] Indexed<'_, T>: |held| *held;
    [T: Sync] Ctx<'_, T>: |held| Ctx(held.0);
}

macro_rules! share_tuple {
    ($($ty:ident $var:ident)*) => {
        share! { [$($ty: Share),*] ($($ty,)*): |($($var,)*)| ($($var.share(),)*); }
    };
}
for_tuples!(share_tuple);

/// A function of [`Argument`]s.
pub trait EachFn<Marker>: Send + Sync + 'static {
    type Data: QueryData + 'static;
    type Params: SystemParam + 'static;
    type Out: SystemOutput;
    fn call(&self, data: DataItem<'_, Self::Data>, params: &mut ParamItem<'_, Self::Params>) -> Self::Out;
}

macro_rules! each_fn {
    () => {};
    ($($ty:ident $var:ident)+) => {
        // The first `Fn` bound infers the arguments' types, and the second lets them take any lifetime.
        impl<Func, Out: SystemOutput, $($ty: Argument),+> EachFn<(Out, $($ty,)+)> for Func
        where
            Func: Fn($($ty),+) -> Out + Send + Sync + 'static,
            for<'d, 'p, 'f> &'f Func: Fn($($ty::Item<'d, 'p>),+) -> Out,
        {
            type Data = ($($ty::Data,)+);
            type Params = ($($ty::Param,)+);
            type Out = Out;

            #[inline]
            #[allow(non_snake_case)]
            fn call(&self, ($($var,)+): DataItem<'_, Self::Data>, ($($ty,)+): &mut ParamItem<'_, Self::Params>) -> Out {
                // The extra `&` makes the call go by the second bound.
                (&self)($($ty::pick($var, $ty)),+)
            }
        }
    };
}
for_tuples!(each_fn);
