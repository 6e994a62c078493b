//! The world's calls for entities and their components.

use super::edit::{self, Rules};
use super::{EntityBuilder, World, despawn};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::query::StaticFilter;
use crate::raw::{Bundle, Component, Mutable, types_of};
use crate::types::Disabled;

impl World {
    /// Makes an entity with these components: one, a tuple, or a derived bundle.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Health(i32);
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn((Health(9), Player));
    /// assert!(world.has::<Player>(hero));
    /// ```
    ///
    /// # Panics
    /// If the bundle holds a type twice, before anything changes.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        if self.scopes.parent().is_some() {
            return edit::spawn_in_scope(self, bundle);
        }
        let (storage, mut rules) = Rules::split(self);
        let spawned = storage.try_spawn(bundle, move |from, types| rules.adding(from, types));
        spawned.unwrap_or_else(|bundle| edit::spawn(self, bundle))
    }

    /// Spawns an entity for each bundle, with the same result as a loop of [`spawn`](Self::spawn)
    /// but faster.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Seat(u32);
    ///
    /// let mut world = World::new();
    /// let seats = world.spawn_batch((0..100).map(Seat));
    /// assert_eq!(world.get::<Seat>(seats[7]).unwrap().0, 7);
    /// ```
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let mut bundles = bundles.into_iter();
        self.storage.slots().check_room(bundles.size_hint().0);
        if self.scopes.parent().is_none() {
            let (storage, mut rules) = Rules::split(self);
            if let Some(entities) =
                storage.try_spawn_batch(&mut bundles, |from, types| rules.adding(from, types))
            {
                return entities;
            }
        }
        // An observer's commands could outdate the plan.
        match edit::spawn_plan::<B>(self)
            .filter(|plan| !plan.requirements().is_empty() && self.observers.is_empty())
        {
            Some(plan) => bundles.map(|bundle| edit::spawn_planned(self, &plan, bundle)).collect(),
            None => bundles.map(|bundle| self.spawn(bundle)).collect(),
        }
    }

    /// Adds components to an entity, replacing those that it has. Adding a table component moves the
    /// entity's row; adding a sparse one does not.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Debug, PartialEq)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(());
    /// world.insert(hero, Health(9))?;
    /// world.insert(hero, Health(5))?;
    /// assert_eq!(world.get(hero), Some(&Health(5)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle holds a type twice, before anything changes.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        let index = self.living(entity)?;
        let (storage, mut rules) = Rules::split(self);
        let inserted = storage.try_insert(index, bundle, move |from, types| rules.adding(from, types));
        inserted.or_else(|bundle| edit::insert(self, entity, bundle))
    }

    /// Like [`spawn`](Self::spawn), with components that were chosen at run time. It costs a hash of their types.
    pub fn spawn_built(&mut self, builder: &mut EntityBuilder) -> Entity {
        builder.spawn(self)
    }

    /// Removes some of an entity's components and inserts others, as one change: its row moves once, and observers
    /// see no state in between. It costs a hash of the entity's types. If the entity is dead, the builder stays full.
    pub fn edit(&mut self, entity: Entity, builder: &mut EntityBuilder) -> Result<(), Error> {
        builder.apply(self, entity)
    }

    /// Takes components off an entity. Of a bundle, it removes whichever the entity has, and returns
    /// them only if it had them all. `None` also for a dead entity. For all or nothing, use [`take`](Self::take).
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Debug, PartialEq)]
    /// struct Shield(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Shield(3));
    /// assert_eq!(world.remove::<Shield>(hero), Some(Shield(3)));
    /// assert_eq!(world.remove::<Shield>(hero), None);
    /// ```
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let index = self.storage.slots().index_of(entity)?;
        let mut rules = Rules::new(&mut self.registry, &self.observers);
        let removed =
            self.storage.try_remove(index, move |_, types| rules.removing(types), &mut self.changes);
        removed.unwrap_or_else(|| edit::remove(self, entity))
    }

    /// Like [`remove`](Self::remove), but an entity that lacks part of the bundle keeps the rest.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Bow;
    /// #[derive(Component)]
    /// struct Arrow;
    ///
    /// let mut world = World::new();
    /// let archer = world.spawn(Bow);
    /// assert!(world.take::<(Bow, Arrow)>(archer).is_none() && world.has::<Bow>(archer));
    /// ```
    pub fn take<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let index = self.storage.slots().index_of(entity)?;
        let has_all = types_of(B::visit).iter().all(|info| self.storage.holds(index, info));
        if has_all { self.remove(entity) } else { None }
    }

    /// Removes and drops the component with this [stable name](crate::stable_name), and says whether the entity had it.
    /// A former name that fits several types removes nothing, and leaves an error for [`take_errors`](Self::take_errors).
    pub fn remove_by_stable_name(&mut self, entity: Entity, name: &str) -> bool {
        let info = self.registry.resolve(Kind::Component, name).unwrap_or_else(|ambiguous| {
            crate::observer::keep_error(self, ambiguous);
            None
        });
        info.filter(|_| self.contains(entity))
            .is_some_and(|info| edit::remove_dynamic(self, entity, &[info]).has(info))
    }

    /// Removes an entity, with its children and whatever else is related to go with it. It costs the
    /// entities removed and their links.
    ///
    /// Fails, and changes nothing, if the entity is dead or a relation refuses.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// world.despawn(ship)?;
    /// assert!(!world.contains(turret) && world.despawn(ship).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        self.storage.check_copy();
        let index = self.living(entity)?;
        if (self.observers.is_empty() || !self.observers.see_death_of(&self.storage, index))
            && (self.links.is_empty() & self.names.is_empty() || despawn::is_loose(self, index))
        {
            self.storage.despawn(index, &mut self.changes);
            return Ok(());
        }
        despawn::one(self, index)
    }

    /// Despawns every entity that matches the filter, all or none, and returns how many matched.
    /// Like a query, it passes over prefabs and disabled entities unless the filter names them.
    pub fn despawn_all<F: StaticFilter>(&mut self) -> Result<usize, Error> {
        let matched: despawn::DespawnList =
            self.query::<Entity>().filter::<F>().iter().map(Entity::slot).collect();
        let count = matched.len();
        despawn::together(self, matched).map(|()| count)
    }

    /// Removes every entity, and keeps the resources and events. Old handles stay dead and readers see
    /// the removals, but no observer runs and no relation refuses.
    pub fn clear(&mut self) {
        self.storage.check_copy();
        let everyone: Vec<_> = self.entities().map(Entity::slot).collect();
        self.observers.forget_rows();
        despawn::erase(self, &everyone);
    }

    /// The entity's component, or `None` if it has none or is dead. A few array look-ups.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(9));
    /// assert_eq!(world.get::<Health>(hero).map(|health| health.0), Some(9));
    /// ```
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.storage.get(entity)
    }

    /// Like [`get`](Self::get), and counts as a change whether or not it is written.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Debug, PartialEq)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(9));
    /// if let Some(health) = world.get_mut::<Health>(hero) {
    ///     health.0 -= 2;
    /// }
    /// assert_eq!(world.get(hero), Some(&Health(7)));
    /// ```
    #[inline]
    pub fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Option<&mut T> {
        self.storage.get_mut(entity)
    }

    /// Whether the entity is alive and has the component.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.storage.has::<T>(entity)
    }

    /// The stable names of an entity's components, sorted; none if it is dead.
    pub fn components(&self, entity: Entity) -> Vec<&'static str> {
        let types = self.living(entity).into_iter().flat_map(|entity| self.storage.types_of(entity));
        let mut names: Vec<_> = types.map(|info| info.name).collect();
        names.sort_unstable();
        names
    }

    /// Hides an entity from queries and keeps its data, by inserting [`Disabled`].
    pub fn disable(&mut self, entity: Entity) -> Result<(), Error> {
        if self.has::<Disabled>(entity) { Ok(()) } else { self.insert(entity, Disabled) }
    }

    /// Undoes [`disable`](Self::disable).
    pub fn enable(&mut self, entity: Entity) -> Result<(), Error> {
        self.living(entity)?;
        self.remove::<Disabled>(entity);
        Ok(())
    }

    /// Whether the entity is alive and not disabled.
    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.contains(entity) && !self.has::<Disabled>(entity)
    }
}

/// As [`World::spawn_batch`].
impl<B: Bundle> Extend<B> for World {
    fn extend<I: IntoIterator<Item = B>>(&mut self, bundles: I) {
        self.spawn_batch(bundles);
    }
}

/// A new world with an entity for each bundle.
impl<B: Bundle> FromIterator<B> for World {
    fn from_iter<I: IntoIterator<Item = B>>(bundles: I) -> World {
        let mut world = World::new();
        world.extend(bundles);
        world
    }
}
