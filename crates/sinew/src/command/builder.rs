//! Chains commands onto one entity.
//!
//! Setting up an entity takes several commands with the same target. A builder holds the queue and that target, so
//! that it is named once.

use super::{CommandBuffer, Pending, Target};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Bundle, Event, Relation};
use crate::world::World;

/// Queues commands for one entity: one that `spawn` or `instantiate` will make, or the one given to
/// [`entity`](CommandBuffer::entity). `Id` is the type of its handle.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Ship;
/// #[derive(Component)]
/// struct Turret;
///
/// let mut world = World::new();
/// let mut commands = CommandBuffer::new();
/// let port = world.spawn(());
/// commands.entity(port).named("Port");
/// commands.spawn(Ship).named("Argo").relate(ChildOf, port).with_child(Turret);
/// assert!(commands.apply(&mut world).is_clean());
/// assert_eq!(world.sources::<ChildOf>(world.lookup("Port.Argo").unwrap()).count(), 1);
/// ```
#[derive(Debug)]
pub struct EntityCommands<'a, Id = Pending> {
    pub(super) buffer: &'a mut CommandBuffer,
    pub(super) id: Id,
}

impl<Id: Into<Target> + Copy> EntityCommands<'_, Id> {
    /// The handle by which later commands in this queue can name the entity.
    pub fn id(&self) -> Id {
        self.id
    }

    /// Queues [`World::insert`].
    pub fn insert<B: Bundle>(self, bundle: B) -> Self {
        self.buffer.insert(self.id, bundle);
        self
    }

    /// Queues [`World::remove`].
    pub fn remove<B: Bundle>(self) -> Self {
        self.buffer.remove::<B>(self.id);
        self
    }

    /// Queues [`World::relate`], with this entity as the source.
    pub fn relate<R: Relation>(self, relation: R, target: impl Into<Target>) -> Self {
        self.buffer.relate(self.id, relation, target);
        self
    }

    /// Queues [`World::unrelate`], with this entity as the source.
    pub fn unrelate<R: Relation>(self, target: impl Into<Target>) -> Self {
        self.buffer.unrelate::<R>(self.id, target);
        self
    }

    /// Queues a spawn of a child of this entity. If the entity has died, nothing is spawned.
    pub fn with_child<B: Bundle>(self, bundle: B) -> Self {
        self.then(move |world, parent| world.spawn_child(parent, bundle).map(drop))
    }

    /// Queues [`World::disable`].
    pub fn disable(self) -> Self {
        self.buffer.disable(self.id);
        self
    }

    /// Queues [`World::enable`].
    pub fn enable(self) -> Self {
        self.buffer.enable(self.id);
        self
    }

    /// Queues [`World::trigger`].
    pub fn trigger<E: Event>(self, event: E) -> Self {
        self.buffer.trigger(self.id, event);
        self
    }

    /// Queues [`World::despawn`].
    pub fn despawn(self) {
        self.buffer.despawn(self.id);
    }

    /// Queues [`World::set_name`].
    pub fn named(self, name: impl Into<String>) -> Self {
        self.buffer.set_name(self.id, name);
        self
    }

    /// Queues any change that needs the entity's real handle.
    pub fn then(
        self,
        command: impl FnOnce(&mut World, Entity) -> Result<(), Error> + Send + 'static,
    ) -> Self {
        self.buffer.with_entity(self.id, command);
        self
    }
}
