//! Making and breaking links of a relation whose type is known only at run time.
//!
//! These are `relate` and `unrelate` with a description in place of a type, and a value in a column of its own.

use super::edit::{relate_to_value, unlink};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, Relation, TypeInfo};
use crate::types::ChildOf;
use crate::world::World;

/// Links by the relation of the column's one value.
pub(crate) fn relate(
    world: &mut World,
    source: Entity,
    mut value: Column,
    target: Entity,
) -> Result<(), Error> {
    world.living(source).and(world.living(target))?;
    relate_to_value(world, value.info(), [source, target], &mut |values| values.push_last_of(&mut value))
}

/// Says whether there was such a link.
pub(crate) fn unrelate(
    world: &mut World,
    info: &'static TypeInfo,
    source: Entity,
    target: Entity,
) -> Result<bool, Error> {
    if info == ChildOf::info() {
        return Ok(world.unrelate::<ChildOf>(source, target)?.is_some());
    }
    if world.links.find(info.index, world.storage.slots(), source, target).is_none() {
        return Ok(false);
    }
    world.operation(|world| {
        Ok(unlink(world, info, [source.slot(), target.slot()], super::Leaving::Both, Column::remove_row)
            .is_some())
    })
}
