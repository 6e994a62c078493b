//! Observers of a type that is known only at run time.
//!
//! The list of observers has no types in it anyway. So these only pass on what it hands them.

use super::ObserverId;
use super::registered::{Moment, Trigger};
use crate::command::Commands;
use crate::entity::Entity;
use crate::raw::{TypeInfo, ValueRef};
use crate::world::World;

/// The entity or the link's source; the link's target; the value; and the one that it replaced.
pub(crate) type Seen<'a> = (Entity, Option<Entity>, ValueRef<'a>, Option<ValueRef<'a>>);

#[track_caller]
pub(crate) fn observe(
    world: &mut World,
    moment: Moment,
    info: &'static TypeInfo,
    observer: impl Fn(Seen<'_>, &World, &mut Commands<'_>) + Send + Sync + 'static,
) -> ObserverId {
    world.observe(Trigger::Value(moment, info), move |seen, world, commands| {
        let value = seen.value.expect("the trigger's value");
        observer((seen.entity, seen.target, value, seen.old_value), world, commands);
    })
}
