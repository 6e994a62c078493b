//! Systems that are a function of one entity's components.
//!
//! Most systems are one loop over one query. Here the user writes only the loop's body, and its arguments are
//! sorted into the terms of that query and the parameters beside it.

mod arguments;

use super::system::{Built, IntoSystem, Outcome, SystemOutput};
use crate::query::{Query, QueryFilter};
use arguments::{EachFn, ParamItem, Share};
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

/// A system made by [`each`] or [`par_each`].
#[must_use = "a system does nothing until it is added to a schedule"]
pub struct Each<Func, F = (), const PARALLEL: bool = false> {
    function: Func,
    filter: PhantomData<fn() -> F>,
}

/// A system that calls `function` for each entity that matches. It runs as [`Query::for_each`] does, and
/// costs almost nothing while no entity matches.
///
/// The arguments, in any order, are [query terms](trait@crate::QueryData) such as `&mut Position` or `Entity`,
/// and any of the [parameters](trait@crate::SystemParam) `Res`, `ResMut`, `Commands`, `EventWriter`, `Query`,
/// `Relations`, `Entities`, `Indexed`, `Ctx` and `CtxMut`, which are the same for every entity.
///
/// The function may return a `Result`. One entity's failure does not keep the others from their turn, and the run's
/// `Report` holds the first in the query's order, on any number of threads.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Velocity(f32);
///
/// let mut schedule = Schedule::new();
/// schedule.add(each(|at: &mut Position, speed: &Velocity, time: Res<Time>| at.0 += speed.0 * time.dt));
/// schedule.add(each(|entity: Entity, at: &Position, mut commands: Commands| {
///     if at.0 > 10.0 {
///         commands.despawn(entity);
///     }
/// }));
///
/// let mut world = World::new();
/// world.spawn_batch([4.0, 40.0].map(|speed| (Position(0.0), Velocity(speed))));
/// world.set_dt(0.5);
/// schedule.run(&mut world)?;
/// assert_eq!(world.query::<&Position>().single()?.0, 2.0);
/// # Ok::<(), Error>(())
/// ```
pub fn each<Func>(function: Func) -> Each<Func> {
    Each { function, filter: PhantomData }
}

/// Like [`each`], on several threads, as [`Query::par_for_each`]. Of the parameters, it takes those that
/// only read.
pub fn par_each<Func>(function: Func) -> Each<Func, (), true> {
    Each { function, filter: PhantomData }
}

impl<Func, F: QueryFilter, const PARALLEL: bool> Each<Func, F, PARALLEL> {
    /// Adds a filter, which may use `Added` and `Changed`.
    pub fn filter<G: QueryFilter>(self) -> Each<Func, (F, G), PARALLEL> {
        Each { function: self.function, filter: PhantomData }
    }
}

impl<Func, F, const PARALLEL: bool> fmt::Debug for Each<Func, F, PARALLEL> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", if PARALLEL { "par_each" } else { "each" }, type_name::<Func>())
    }
}

/// Tells `each` systems from others.
pub struct OfTerms;

/// What an `each` system takes as a whole.
type Whole<Data, F, Params> = (Query<'static, Data, F>, Params);

#[inline]
fn keep_first_failure(first: &mut Outcome, next: Outcome) {
    if next.is_err() && first.is_ok() {
        *first = next;
    }
}

#[diagnostic::do_not_recommend]
impl<Marker, Func: EachFn<Marker>, F: QueryFilter> IntoSystem<(OfTerms, Marker)> for Each<Func, F> {
    fn build(self) -> Built {
        let function = self.function;
        Built::function::<Whole<Func::Data, F, Func::Params>>(
            type_name::<Func>(),
            #[inline(always)]
            move |mut whole| {
                // The query is used where it lies: moving it out costs a small system a third of its time.
                let query = &mut whole.0;
                let mut params = whole.1;
                let function = &function;
                if !query.has_tables() {
                    return Ok(false);
                }
                if Func::Out::can_fail() {
                    let mut outcome = Ok(true);
                    let first = &mut outcome;
                    query.for_each(
                        #[inline(always)]
                        move |data| {
                            keep_first_failure(first, function.call(data, &mut params).into_outcome())
                        },
                    );
                    outcome
                } else {
                    query.for_each(
                        #[inline(always)]
                        move |data| _ = function.call(data, &mut params),
                    );
                    Ok(true)
                }
            },
        )
        .known_as::<Func>()
        .known_as::<Self>()
    }
}

#[diagnostic::do_not_recommend]
impl<Marker, Func: EachFn<Marker>, F: QueryFilter> IntoSystem<(OfTerms, Marker)> for Each<Func, F, true>
where
    for<'a> ParamItem<'a, Func::Params>: Share,
{
    fn build(self) -> Built {
        let function = self.function;
        Built::function::<Whole<Func::Data, F, Func::Params>>(
            type_name::<Func>(),
            #[inline(always)]
            move |mut whole| {
                let query = &mut whole.0;
                let params = whole.1;
                let function = &function;
                if !query.has_tables() {
                    return Ok(false);
                }
                if Func::Out::can_fail() {
                    let join = |mut first, next| {
                        keep_first_failure(&mut first, next);
                        first
                    };
                    let visit = move |first, data| {
                        join(first, function.call(data, &mut params.share()).into_outcome())
                    };
                    query.par_fold(|| Ok(true), visit, join)
                } else {
                    query.par_for_each(
                        #[inline(always)]
                        move |data| _ = function.call(data, &mut params.share()),
                    );
                    Ok(true)
                }
            },
        )
        .known_as::<Func>()
        .known_as::<Self>()
    }
}
