//! Functions as systems.
//!
//! A function's signature says all that it needs. So each is wrapped with the state of its parameters, and its types
//! are erased, for the schedule to keep in one list.

use super::access::{Access, Declaration};
use super::cell::WorldCell;
use super::context::{Contexts, CtxMut, Lent};
use super::memory::Memory;
use super::param::SystemParam;
use crate::command::CommandBuffer;
use crate::raw::{Interest, ReaderId, for_tuples};
use crate::report::AnyError;
use crate::world::World;
use std::any::{Any, TypeId, type_name};

/// `Ok(false)` from a condition that does not hold, or a system that had nothing to do.
/// The error is boxed twice to keep this in two registers.
pub(super) type Outcome = Result<bool, Box<AnyError>>;

/// A system with its types erased.
pub(super) trait Runnable: Send + Sync {
    fn prepare(&mut self, world: &mut World, access: &Access, reader: ReaderId) -> Result<(), Box<AnyError>>;
    /// The one step that may overlap other systems.
    fn run<'a>(&'a mut self, world: WorldCell<'a>, lent: Contexts<'a>) -> Outcome;
    fn finish(&mut self, world: &mut World, reader: ReaderId);
    /// All three steps, with the world to itself.
    fn run_alone(
        &mut self,
        world: &mut World,
        lent: &mut Lent<'_>,
        access: &Access,
        reader: ReaderId,
    ) -> Outcome;
    fn queues(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer));
}

/// A system or condition, as it enters a schedule.
pub struct Built {
    pub(super) runnable: Box<dyn Runnable>,
    pub(super) access: Access,
    pub(super) rust_name: &'static str,
    /// Tells one function from another, as the names of closures do not.
    pub(super) code: TypeId,
    /// Whether the world may lack something that it takes, such as a resource.
    pub(super) has_needs: bool,
    /// The types by which `after_system` knows it: its function's, and that of the `each` around that.
    pub(super) known_as: Vec<TypeId>,
    pub(super) memory: Option<Memory>,
}

/// What a system may return: `()`, or `Result<(), E>` for any error. An `Err` goes into the run's `Report`.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`"
)]
pub trait SystemOutput: Sealed {
    #[doc(hidden)]
    #[inline]
    fn can_fail() -> bool
    where
        Self: Sized,
    {
        true
    }
    #[doc(hidden)]
    fn into_outcome(self) -> Outcome;
}

/// Keeps [`SystemOutput`] from being implemented outside the library.
pub trait Sealed {}
impl Sealed for () {}
impl<E> Sealed for Result<(), E> {}

impl SystemOutput for () {
    #[inline]
    fn can_fail() -> bool {
        false
    }

    #[inline]
    fn into_outcome(self) -> Outcome {
        Ok(true)
    }
}

/// Names `!`, which is what a closure that only panics returns.
pub trait Returns {
    type Out;
}

impl<Out> Returns for fn() -> Out {
    type Out = Out;
}

type Never = <fn() -> ! as Returns>::Out;

impl Sealed for Never {}

#[diagnostic::do_not_recommend]
impl SystemOutput for Never {
    #[inline]
    fn can_fail() -> bool {
        false
    }

    fn into_outcome(self) -> Outcome {
        self
    }
}

impl<E: Into<AnyError>> SystemOutput for Result<(), E> {
    #[inline]
    fn into_outcome(self) -> Outcome {
        self.map(|()| true).map_err(|error| Box::new(error.into()))
    }
}

/// What [`Schedule::add`](crate::Schedule::add) takes: a function of [`SystemParam`]s, a function of
/// `&mut World` (and perhaps a [`CtxMut`]), or [`each`](crate::each). `Marker` only tells these apart.
///
/// A system is `Fn`: state of its own would escape a rewind, so keep that in a resource.
/// It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "each argument must be a system parameter, such as `Query<&T>`, `Res<R>` or `Commands`, and the result `()` or `Result<(), E>`",
    note = "for a function that takes components, such as `|p: &mut Position|`, use `each(...)`",
    note = "`each` takes query terms and parameters such as `Res<R>` or `Commands`; `par_each` only the parameters that read",
    note = "a system on `&mut World` takes nothing else, except one `CtxMut`",
    note = "a closure must be `Fn + Send + Sync`: keep state in a resource, or lend it and take `CtxMut`"
)]
pub trait IntoSystem<Marker> {
    #[doc(hidden)]
    #[track_caller]
    fn build(self) -> Built;
}

struct Function<P: SystemParam, Body> {
    state: P::State,

    body: Body,
}

impl Built {
    #[track_caller]
    pub(super) fn function<P: SystemParam + 'static>(
        rust_name: &'static str,
        body: impl for<'a> Fn(P::Item<'a>) -> Outcome + Send + Sync + 'static,
    ) -> Built {
        Built::declared::<P>(Declaration::default(), rust_name, body)
    }

    /// The parameters add to `declaration`.
    #[track_caller]
    pub(super) fn declared<P: SystemParam + 'static>(
        mut declaration: Declaration,
        rust_name: &'static str,
        body: impl for<'a> Fn(P::Item<'a>) -> Outcome + Send + Sync + 'static,
    ) -> Built {
        let state = P::declare(&mut declaration);
        let access = declaration.check(rust_name);
        let code = body.type_id();
        let function = Function::<P, _> { state, body };
        Built {
            runnable: Box::new(function),
            access,
            rust_name,
            code,
            has_needs: P::CAN_BE_MISSING,
            known_as: Vec::new(),
            memory: None,
        }
    }

    pub(super) fn known_as<Func: 'static>(mut self) -> Built {
        self.known_as.push(TypeId::of::<Func>());
        self
    }
}

impl<P: SystemParam, Body: for<'a> Fn(P::Item<'a>) -> Outcome + Send + Sync> Runnable for Function<P, Body> {
    #[inline(always)]
    fn prepare(&mut self, world: &mut World, access: &Access, reader: ReaderId) -> Result<(), Box<AnyError>> {
        P::prepare(&mut self.state, world, reader).map_err(|error| Box::new(AnyError::from(error)))?;
        for (info, change) in access.tracked() {
            world.show_changes(Interest { info, reader, change });
        }
        Ok(())
    }

    #[inline(always)]
    fn run<'a>(&'a mut self, world: WorldCell<'a>, mut lent: Contexts<'a>) -> Outcome {
        let params = P::get(&mut self.state, world, &mut lent);
        drop(lent);
        (self.body)(params)
    }

    #[inline]
    fn finish(&mut self, world: &mut World, reader: ReaderId) {
        P::finish(&mut self.state, world, reader);
    }

    fn run_alone(
        &mut self,
        world: &mut World,
        lent: &mut Lent<'_>,
        access: &Access,
        reader: ReaderId,
    ) -> Outcome {
        self.prepare(world, access, reader)?;
        let outcome = self.run(WorldCell::alone(world, access, reader), lent.contexts());
        self.finish(world, reader);
        outcome
    }

    fn queues(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        P::queues(&mut self.state, visit);
    }
}

/// A function of parameters, called with a tuple of them.
pub trait SystemFn<Marker>: Send + Sync + 'static {
    type Params: SystemParam + 'static;
    type Out;
    fn call(&self, params: <Self::Params as SystemParam>::Item<'_>) -> Self::Out;
}

macro_rules! system_fn {
    ($($ty:ident $var:ident)*) => {
        // The first `Fn` bound infers the parameters' types, and the second lets them take any lifetime.
        // That one is on a reference, or the compiler would not find it for an `impl Fn`.
        impl<Func, Out, $($ty: SystemParam + 'static),*> SystemFn<(Out, $($ty,)*)> for Func
        where
            Func: Fn($($ty),*) -> Out + Send + Sync + 'static,
            for<'a, 'f> &'f Func: Fn($($ty::Item<'a>),*) -> Out,
        {
            type Params = ($($ty,)*);
            type Out = Out;

            #[inline]
            fn call(&self, ($($var,)*): <Self::Params as SystemParam>::Item<'_>) -> Out {
                // The extra `&` makes the call go by the second bound.
                (&self)($($var),*)
            }
        }
    };
}
for_tuples!(system_fn);

/// Tells functions of parameters from other systems.
pub struct OfParams;

#[diagnostic::do_not_recommend]
impl<Marker, Func: SystemFn<Marker, Out: SystemOutput>> IntoSystem<(OfParams, Marker)> for Func {
    fn build(self) -> Built {
        Built::function::<Func::Params>(type_name::<Func>(), move |params| self.call(params).into_outcome())
            .known_as::<Func>()
    }
}

/// A system on `&mut World`, which only ever runs alone.
struct Exclusive<Body>(Body);

impl<Body: Fn(&mut World, &mut Lent<'_>) -> Outcome + Send + Sync> Runnable for Exclusive<Body> {
    fn prepare(&mut self, _: &mut World, _: &Access, _: ReaderId) -> Result<(), Box<AnyError>> {
        Ok(())
    }

    fn run(&mut self, _: WorldCell<'_>, _: Contexts<'_>) -> Outcome {
        unreachable!("an exclusive system conflicts with every other")
    }

    fn finish(&mut self, _: &mut World, _: ReaderId) {}

    fn run_alone(&mut self, world: &mut World, lent: &mut Lent<'_>, _: &Access, _: ReaderId) -> Outcome {
        (self.0)(world, lent)
    }

    fn queues(&mut self, _: &mut dyn FnMut(&mut CommandBuffer)) {}
}

fn exclusive<Func: 'static>(
    declaration: Declaration,
    body: impl Fn(&mut World, &mut Lent<'_>) -> Outcome + Send + Sync + 'static,
) -> Built {
    let mut access = declaration.check(type_name::<Func>());
    access.exclusive = true;
    let code = body.type_id();
    Built {
        runnable: Box::new(Exclusive(body)),
        access,
        rust_name: type_name::<Func>(),
        code,
        has_needs: false,
        known_as: vec![TypeId::of::<Func>()],
        memory: None,
    }
}

/// Tells functions of `&mut World` from other systems.
pub struct OfWorld;

#[diagnostic::do_not_recommend]
impl<Func, Out: SystemOutput> IntoSystem<(OfWorld, Out)> for Func
where
    Func: Fn(&mut World) -> Out + Send + Sync + 'static,
{
    fn build(self) -> Built {
        exclusive::<Func>(Declaration::default(), move |world, _| self(world).into_outcome())
    }
}

#[diagnostic::do_not_recommend]
impl<Func, Out: SystemOutput, T: 'static> IntoSystem<(OfWorld, Out, T)> for Func
where
    Func: Fn(&mut World, CtxMut<'_, T>) -> Out + Send + Sync + 'static,
{
    fn build(self) -> Built {
        let mut declaration = Declaration::default();
        declaration.context::<T>(true);
        exclusive::<Func>(declaration, move |world, lent| {
            self(world, CtxMut(lent.contexts().take())).into_outcome()
        })
    }
}
