//! The changes that can be queued.
//!
//! Each is a closure around its namesake on `World`, so a queued change cannot come to mean anything else than a
//! direct one.

use super::{CommandBuffer, EntityCommands, Target};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{StaticFilter, filter_of};
use crate::raw::{Bundle, Event, Relation, Resource};
use crate::world::{EntityBuilder, World};

impl CommandBuffer {
    /// Chains commands onto one entity, as in `commands.entity(orc).insert(Stunned).remove::<Shield>()`.
    #[inline]
    #[must_use = "this queues nothing by itself"]
    pub fn entity<Id: Into<Target> + Copy>(&mut self, entity: Id) -> EntityCommands<'_, Id> {
        EntityCommands { buffer: self, id: entity }
    }

    /// Queues a spawn. The entity's id is picked when it is applied, so that it does not depend on timing.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> EntityCommands<'_> {
        self.make(move |world, _| Ok(world.spawn(bundle)))
    }

    /// Queues [`World::spawn_built`], and empties the builder.
    pub fn spawn_built(&mut self, builder: &mut EntityBuilder) -> EntityCommands<'_> {
        let mut builder = std::mem::take(builder);
        self.make(move |world, _| Ok(world.spawn_built(&mut builder)))
    }

    /// Queues [`World::edit`], and empties the builder.
    pub fn edit(&mut self, entity: impl Into<Target>, builder: &mut EntityBuilder) {
        let (entity, mut builder) = (entity.into(), std::mem::take(builder));
        self.attempt_unchecked(move |world, flush| {
            if flush.only_local {
                super::local::check_local(&builder.types())?;
            }
            world.edit(flush.resolve(entity)?, &mut builder)
        });
    }

    /// Queues [`World::spawn_batch`].
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B> + Send + 'static) {
        self.queue(move |world| drop(world.spawn_batch(bundles)));
    }

    /// Queues [`World::spawn_prefab`].
    pub fn spawn_prefab<B: Bundle>(&mut self, bundle: B) -> EntityCommands<'_> {
        self.make(move |world, _| Ok(world.spawn_prefab(bundle)))
    }

    /// Queues [`World::instantiate`].
    pub fn instantiate(&mut self, prefab: impl Into<Target>) -> EntityCommands<'_> {
        let prefab = prefab.into();
        self.make(move |world, flush| world.instantiate(flush.resolve(prefab)?))
    }

    /// Queues [`World::instantiate_many`].
    pub fn instantiate_many(&mut self, prefab: impl Into<Target>, count: usize) {
        self.with_entity(prefab, move |world, prefab| world.instantiate_many(prefab, count).map(drop));
    }

    /// Queues [`World::clone_entity`].
    pub fn clone_entity(&mut self, original: impl Into<Target>) -> EntityCommands<'_> {
        let original = original.into();
        self.make(move |world, flush| world.clone_entity(flush.resolve(original)?))
    }

    /// Queues any change that needs the whole world.
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.attempt(move |world, _| {
            command(world);
            Ok(())
        });
    }

    /// Queues any change to one entity. It is skipped if that is dead, and an `Err` is reported.
    #[inline]
    pub fn with_entity(
        &mut self,
        entity: impl Into<Target>,
        command: impl FnOnce(&mut World, Entity) -> Result<(), Error> + Send + 'static,
    ) {
        let entity = entity.into();
        self.attempt(move |world, flush| {
            let entity = flush.resolve(entity)?;
            world.living(entity)?;
            command(world, entity)
        });
    }

    fn with_pair(
        &mut self,
        pair: [Target; 2],
        command: impl FnOnce(&mut World, Entity, Entity) -> Result<(), Error> + Send + 'static,
    ) {
        self.attempt(move |world, flush| {
            let (first, second) = (flush.resolve(pair[0])?, flush.resolve(pair[1])?);
            world.living(first).and(world.living(second))?;
            command(world, first, second)
        });
    }

    /// Queues [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Target>, bundle: B) {
        self.with_components::<B>(entity.into(), move |world, entity| world.insert(entity, bundle));
    }

    /// Queues [`World::remove`], and drops what it removes.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Target>) {
        self.with_components::<B>(entity.into(), |world, entity| {
            world.remove::<B>(entity);
            Ok(())
        });
    }

    /// Queues [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Target>) {
        self.with_entity(entity, World::despawn);
    }

    /// Queues [`World::despawn_all`]. The filter is applied when the command is. It is skipped if the filter
    /// names a local component.
    pub fn despawn_all<F: StaticFilter>(&mut self) {
        self.attempt(|world, _| match filter_of::<F>().local_term() {
            Some(info) => Err(Error::DependsOnLocal { system: "despawn_all".to_owned(), name: info.name }),
            None => world.despawn_all::<F>().map(drop),
        });
    }

    /// Queues [`World::disable`].
    pub fn disable(&mut self, entity: impl Into<Target>) {
        self.with_entity(entity, World::disable);
    }

    /// Queues [`World::enable`].
    pub fn enable(&mut self, entity: impl Into<Target>) {
        self.with_entity(entity, World::enable);
    }

    /// Queues [`World::disable_tree`].
    pub fn disable_tree(&mut self, root: impl Into<Target>) {
        self.with_entity(root, World::disable_tree);
    }

    /// Queues [`World::enable_tree`].
    pub fn enable_tree(&mut self, root: impl Into<Target>) {
        self.with_entity(root, World::enable_tree);
    }

    /// Queues [`World::relate`].
    pub fn relate<R: Relation>(&mut self, source: impl Into<Target>, relation: R, target: impl Into<Target>) {
        self.with_pair([source.into(), target.into()], move |world, source, target| {
            world.relate(source, relation, target)
        });
    }

    /// Queues [`World::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, source: impl Into<Target>, target: impl Into<Target>) {
        self.with_pair([source.into(), target.into()], |world, source, target| {
            world.unrelate::<R>(source, target).map(drop)
        });
    }

    /// Queues [`World::reorder`].
    pub fn reorder<R: Relation>(
        &mut self,
        source: impl Into<Target>,
        target: impl Into<Target>,
        position: usize,
    ) {
        self.with_pair([source.into(), target.into()], move |world, source, target| {
            world.reorder::<R>(source, target, position)
        });
    }

    /// Queues [`World::reorder_before`].
    pub fn reorder_before<R: Relation>(
        &mut self,
        source: impl Into<Target>,
        target: impl Into<Target>,
        sibling: impl Into<Target>,
    ) {
        let (source, target, sibling) = (source.into(), target.into(), sibling.into());
        self.attempt(move |world, flush| {
            world.reorder_before::<R>(flush.resolve(source)?, flush.resolve(target)?, flush.resolve(sibling)?)
        });
    }

    /// Queues [`World::apply_prefab`].
    pub fn apply_prefab(&mut self, entity: impl Into<Target>, prefab: impl Into<Target>) {
        self.with_pair([entity.into(), prefab.into()], World::apply_prefab);
    }

    /// Queues [`World::set_name`].
    pub fn set_name(&mut self, entity: impl Into<Target>, name: impl Into<String>) {
        let name = name.into();
        self.with_entity(entity, move |world, entity| world.set_name(entity, &name));
    }

    /// Queues [`World::remove_name`].
    pub fn remove_name(&mut self, entity: impl Into<Target>) {
        self.with_entity(entity, |world, entity| {
            world.remove_name(entity);
            Ok(())
        });
    }

    /// Queues [`World::trigger`].
    pub fn trigger<E: Event>(&mut self, entity: impl Into<Target>, event: E) {
        self.with_entity(entity, move |world, entity| world.trigger(entity, event));
    }

    /// Queues [`World::trigger_up`].
    pub fn trigger_up<R: Relation>(&mut self, entity: impl Into<Target>, event: impl Event) {
        self.with_entity(entity, move |world, entity| world.trigger_up::<R>(entity, event));
    }

    /// Queues [`World::send`].
    pub fn send<E: Event>(&mut self, event: E) {
        self.queue(move |world| world.send(event));
    }

    /// Queues [`World::send_all`].
    pub fn send_all<E: Event>(&mut self, events: impl IntoIterator<Item = E> + Send + 'static) {
        self.queue(move |world| world.send_all(events));
    }

    /// Queues [`World::insert_resource`].
    pub fn insert_resource<R: Resource>(&mut self, value: R) {
        self.with_resource::<R>(move |world| drop(world.insert_resource(value)));
    }

    /// Queues [`World::remove_resource`].
    pub fn remove_resource<R: Resource>(&mut self) {
        self.with_resource::<R>(|world| drop(world.remove_resource::<R>()));
    }
}
