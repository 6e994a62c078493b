//! How a parameter is declared, made ready, handed to its system and wound up.
//!
//! Only `get` may run beside other systems. It has a [`WorldCell`] and no more, so a parameter that declares less
//! than it uses panics, and cannot alias.

mod borrows;
mod queues;

pub(super) use borrows::declare_query;

use super::access::Declaration;
use super::cell::WorldCell;
use super::context::Contexts;
use crate::command::CommandBuffer;
use crate::error::Error;
use crate::raw::{ReaderId, for_tuples};
use crate::world::World;

/// What a function system can take, up to 16 of them.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query`](crate::Query) | entities and their components |
/// | [`Res`](crate::Res), [`ResMut`](crate::ResMut), or an `Option` of either | a resource |
/// | [`Commands`](crate::Commands) | a queue of structural changes |
/// | [`EventReader`](crate::EventReader), [`EventWriter`](crate::EventWriter), [`Removed`](crate::Removed) | events and removals |
/// | [`Relations`](crate::Relations), [`Entities`](crate::Entities) | links; who is alive, names and families |
/// | [`Indexed`](crate::Indexed), [`IndexedMut`](crate::IndexedMut) | entities by value |
/// | [`Ctx`](crate::Ctx), [`CtxMut`](crate::CtxMut) | what the caller lent |
/// | `&World` | everything, to read |
/// | a tuple of parameters | each of them |
///
/// To name a group of parameters, derive it for a struct, which may be generic and hold other such structs. A query's
/// terms are written with `'static` there. `#[system_param(...)]` takes `crate`, as a [`Component`](trait@crate::Component) does.
///
/// ```
/// use sinew::SystemParam;
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
///
/// #[derive(SystemParam)]
/// struct Graveyard<'a> {
///     bodies: Query<'a, (Entity, &'static Health)>,
///     commands: Commands<'a>,
/// }
///
/// fn bury(Graveyard { bodies, mut commands }: Graveyard) {
///     bodies.iter().filter(|(_, health)| health.0 <= 0).for_each(|(body, _)| commands.despawn(body));
/// }
///
/// let mut world = World::from_iter([Health(0), Health(3)]);
/// world.run_once(bury)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), Error>(())
/// ```
///
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "take components through `Query<...>`, resources through `Res` or `ResMut`, and lent state through `Ctx` or `CtxMut`",
    note = "a struct of parameters needs `#[derive(SystemParam)]`"
)]
pub trait SystemParam {
    #[doc(hidden)]
    type State: Send + Sync + 'static;
    #[doc(hidden)]
    type Item<'a>;
    /// Whether `prepare` can fail.
    #[doc(hidden)]
    const CAN_BE_MISSING: bool = false;
    #[doc(hidden)]
    fn declare(access: &mut Declaration) -> Self::State;
    /// Makes no structural change, so that it does not undo another parameter's preparation.
    #[doc(hidden)]
    #[inline]
    fn prepare(_: &mut Self::State, _: &mut World, _: ReaderId) -> Result<(), Error> {
        Ok(())
    }
    /// `prepare` has succeeded on this world, with no structural change since.
    #[doc(hidden)]
    fn get<'a>(state: &'a mut Self::State, world: WorldCell<'a>, lent: &mut Contexts<'a>) -> Self::Item<'a>;
    #[doc(hidden)]
    #[inline]
    fn finish(_: &mut Self::State, _: &mut World, _: ReaderId) {}
    #[doc(hidden)]
    fn queues(_: &mut Self::State, _: &mut dyn FnMut(&mut CommandBuffer)) {}
}

macro_rules! tuple_param {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($ty: SystemParam),*> SystemParam for ($($ty,)*) {
            type State = ($($ty::State,)*);
            type Item<'a> = ($($ty::Item<'a>,)*);
            const CAN_BE_MISSING: bool = false $(|| $ty::CAN_BE_MISSING)*;

            fn declare(access: &mut Declaration) -> Self::State {
                ($($ty::declare(access),)*)
            }

            #[inline]
            fn prepare(($($var,)*): &mut Self::State, world: &mut World, reader: ReaderId) -> Result<(), Error> {
                $($ty::prepare($var, world, reader)?;)*
                Ok(())
            }

            #[inline(always)]
            fn get<'a>(($($var,)*): &'a mut Self::State, world: WorldCell<'a>, lent: &mut Contexts<'a>) -> Self::Item<'a> {
                ($($ty::get($var, world, lent),)*)
            }

            #[inline]
            fn finish(($($var,)*): &mut Self::State, world: &mut World, reader: ReaderId) {
                $($ty::finish($var, world, reader);)*
            }

            fn queues(($($var,)*): &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer)) {
                $($ty::queues($var, visit);)*
            }
        }
    };
}
for_tuples!(tuple_param);
