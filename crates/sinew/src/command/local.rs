//! The commands of local schedules and observers, which must leave the game alone.
//!
//! A queue can be swapped for another or appended to, so a mark on the queue would not hold. Each command is checked
//! as it is applied instead, and is refused unless it can show that all its types are local.

use super::flush::Flush;
use super::{CommandBuffer, Target};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{Bundle, Resource, TypeInfo, types_of};
use crate::world::World;
use std::mem;

impl Flush {
    /// Fails unless a command may change anything.
    #[inline]
    pub(super) fn allow_any(&self) -> Result<(), Error> {
        if self.only_local { Err(Error::NotLocal { name: None }) } else { Ok(()) }
    }
}

#[cold]
pub(super) fn check_local(types: &[&'static TypeInfo]) -> Result<(), Error> {
    let other = types.iter().find(|info| !info.options.local);
    other.map_or(Ok(()), |info| Err(Error::NotLocal { name: Some(info.name) }))
}

impl CommandBuffer {
    /// Queues a change to one entity that touches only the bundle's types, and what they require.
    #[inline]
    pub(super) fn with_components<B: Bundle>(
        &mut self,
        entity: Target,
        command: impl FnOnce(&mut World, Entity) -> Result<(), Error> + Send + 'static,
    ) {
        self.attempt_unchecked(move |world, flush| {
            if flush.only_local {
                check_local(&types_of(B::visit))?;
            }
            let entity = flush.resolve(entity)?;
            world.living(entity)?;
            command(world, entity)
        });
    }

    /// Like `with_components`, for the one component that has this stable name when the command is applied.
    pub(crate) fn with_named_component(
        &mut self,
        entity: Target,
        name: String,
        command: impl FnOnce(&mut World, Entity, &str) -> Result<(), Error> + Send + 'static,
    ) {
        self.attempt_unchecked(move |world, flush| {
            if flush.only_local {
                check_local(world.registry.resolve(Kind::Component, &name)?.as_slice())?;
            }
            let entity = flush.resolve(entity)?;
            world.living(entity)?;
            command(world, entity, &name)
        });
    }

    /// Queues a change that touches only this resource.
    pub(super) fn with_resource<R: Resource>(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.attempt_unchecked(move |world, flush| {
            if flush.only_local {
                check_local(&[R::info()])?;
            }
            command(world);
            Ok(())
        });
    }

    /// Applies the local commands. Gives the errors of the rest, and of the observers that these set off.
    pub(crate) fn flush_local(&mut self, world: &mut World) -> Vec<Error> {
        // The errors that the world holds wait for the game's next report.
        let earlier = world.take_errors();
        let mut world = scopeguard::guard(world, |world| world.observers.stray_errors = earlier);
        let mut skipped = self.flush_as(&mut world, true);
        skipped.extend(mem::take(&mut world.observers.stray_errors));
        skipped
    }
}
