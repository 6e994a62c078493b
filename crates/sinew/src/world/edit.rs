//! The slower paths of spawn, insert and remove, which apply `requires` and `one_of` and run observers.
//!
//! An operation takes the first of four paths that can do it:
//!
//! | Path | When | Values go |
//! |---|---|---|
//! | plain | no rule or observer concerns the types | straight into their columns |
//! | announced | only observers do, and all are new or all held | likewise, between the observers |
//! | planned | the rules follow from the types alone | likewise, by a cached [`InsertPlan`] |
//! | general | they depend on the entity | through a [`DynamicBundle`] |
//!
//! [`Rules`] chooses, once for each bundle type and table.

use super::World;
use super::requirements::requirements;
use crate::entity::Entity;
use crate::error::Error;
use crate::observer::Observers;
use crate::raw::{
    Approach, Bundle, DynamicBundle, EntityIndex, InsertPlan, MAX_TYPED, Relation, Storage, Table, TypeInfo,
    TypeList, types_of,
};
use crate::relation::adopt_into_scope;
use crate::types::{IsA, Registry};
use std::mem::needs_drop;

/// What decides the path of an operation. When its answers change, the storage must forget its edges.
pub(crate) struct Rules<'w> {
    registry: &'w mut Registry,
    observers: &'w Observers,
}

impl<'w> Rules<'w> {
    /// The world's rules, beside the storage that asks them.
    #[inline]
    pub fn split(world: &'w mut World) -> (&'w mut Storage, Rules<'w>) {
        (&mut world.storage, Rules::new(&mut world.registry, &world.observers))
    }

    #[inline]
    pub fn new(registry: &'w mut Registry, observers: &'w Observers) -> Self {
        Rules { registry, observers }
    }

    /// Whether adding these, to a new entity if there is no table, is nothing more than that.
    fn is_plain(&self, from: Option<&Table>, types: &[&'static TypeInfo]) -> bool {
        let is_observed = match from {
            Some(_) => types.iter().any(|info| self.observers.concern(info)),
            None => self.observe_birth_with(types.iter().copied()),
        };
        !is_observed && !types.iter().any(|info| info.has_rules())
    }

    /// It changes whenever an observer comes or goes.
    #[inline]
    pub fn edition(&self) -> u64 {
        self.observers.edition
    }

    /// Whether an observer can hear of a new entity with these components and relations.
    pub fn observe_birth_with(&self, mut types: impl Iterator<Item = &'static TypeInfo>) -> bool {
        self.observers.see_any_birth() || types.any(|info| self.observers.concern(info))
    }

    pub fn adding(&mut self, from: Option<&Table>, types: &[&'static TypeInfo]) -> Approach {
        types.iter().for_each(|info| self.registry.add(info));
        if self.is_plain(from, types) {
            return Approach::Plain;
        }
        let mut added = TypeList::from_slice(types);
        let requirements = requirements(self.registry, &mut added, from.map_or(&[], Table::types));
        // An entity's table does not tell which sparse rivals it has.
        let may_have_rivals = from.is_some() && added.iter().any(|info| info.options.one_of.is_some());
        if may_have_rivals { Approach::General } else { Approach::Planned(requirements) }
    }

    pub fn inheriting(&self, types: &[&'static TypeInfo]) -> Approach {
        if self.is_plain(None, types) && !self.observers.concern(IsA::info()) {
            Approach::Plain
        } else {
            Approach::General
        }
    }

    pub fn removing(&mut self, types: &[&'static TypeInfo]) -> Approach {
        types.iter().for_each(|info| self.registry.add(info));
        if types.iter().any(|info| self.observers.concern(info)) {
            Approach::General
        } else {
            Approach::Plain
        }
    }
}

/// Adds to the bundle what its components require, for a new entity or for a living one.
pub(crate) fn complete(world: &mut World, bundle: &mut DynamicBundle, entity: Option<EntityIndex>) {
    complete_beside(world, bundle, entity, &[]);
}

/// `complete`, for an entity that is about to lose `removed`.
fn complete_beside(
    world: &mut World,
    bundle: &mut DynamicBundle,
    entity: Option<EntityIndex>,
    removed: &[&'static TypeInfo],
) {
    bundle.types().for_each(|info| world.registry.add(info));
    if bundle.types().any(TypeInfo::has_rules) {
        let held = entity.into_iter().flat_map(|entity| world.storage.types_of(entity));
        let kept: TypeList = held.filter(|info| !removed.contains(info)).collect();
        for required in requirements(&mut world.registry, &mut bundle.types().collect(), &kept) {
            (required.add_to)(bundle);
        }
    }
}

/// Runs the user's code, so it comes before anything changes.
#[inline]
fn required_values(world: &mut World, plan: &InsertPlan) -> Box<DynamicBundle> {
    let mut values = world.spare_bundle.take().unwrap_or_default();
    plan.requirements().iter().for_each(|required| (required.add_to)(&mut values));
    values
}

/// Drops the values that are left, and keeps the memory.
#[inline]
fn put_by(world: &mut World, mut bundle: Box<DynamicBundle>) {
    bundle.clear();
    world.spare_bundle = Some(bundle);
}

/// Has `make` add the row, and then puts the entity in its scope and tells the observers.
fn spawn_with(world: &mut World, make: impl FnOnce(&mut Storage) -> EntityIndex) -> Entity {
    world.quiet_operation(|world| {
        let index = make(&mut world.storage);
        let entity = world.storage.slots().entity(index);
        adopt_into_scope(world, index);
        world.announce_birth(entity);
        entity
    })
}

#[inline(never)]
pub(super) fn spawn<B: Bundle>(world: &mut World, bundle: B) -> Entity {
    let types = types_of(B::visit);
    if types.len() <= MAX_TYPED && !types.iter().any(|info| info.has_rules()) {
        world.storage.check_copy();
        types.iter().for_each(|info| world.registry.add(info));
        return spawn_with(world, |storage| storage.spawn_bare(bundle).slot());
    }
    let (storage, mut rules) = Rules::split(world);
    let Some(plan) = storage.insert_plan::<B>(None, |from, types| rules.adding(from, types)) else {
        return spawn_dynamic(world, &mut DynamicBundle::of(bundle));
    };
    let mut required = required_values(world, &plan);
    let entity = spawn_with(world, |storage| storage.spawn_planned(&plan, bundle, &mut required));
    put_by(world, required);
    entity
}

pub(crate) fn spawn_dynamic(world: &mut World, bundle: &mut DynamicBundle) -> Entity {
    complete(world, bundle, None);
    spawn_with(world, |storage| storage.spawn_dynamic(bundle))
}

/// The entity is alive.
#[inline(never)]
pub(super) fn insert<B: Bundle>(world: &mut World, entity: Entity, bundle: B) -> Result<(), Error> {
    let types = types_of(B::visit);
    let overwrites = world.storage.holds_of::<B>(entity.slot()).0;
    // An old value must outlast the observers if one hears of it, or if its drop could panic.
    let keeps_old = overwrites && (needs_drop::<B>() || world.observers.see_overwrite_of(&types));
    if !keeps_old && !types.iter().any(|info| info.has_rules()) {
        let mut added = types;
        if overwrites {
            added.retain(|info| !world.storage.holds(entity.slot(), info));
        }
        return world.sure_operation(|world| {
            world.announce_coming(entity, &added, &[]);
            world.storage.insert_bare(entity.slot(), bundle);
            world.announce_done(entity, &added, &[], None);
        });
    }
    let (storage, mut rules) = Rules::split(world);
    let from = storage.slots().location(entity.slot()).table;
    let Some(plan) = storage.insert_plan::<B>(Some(from), |from, types| rules.adding(from, types)) else {
        let mut values = world.spare_bundle.take().unwrap_or_default();
        values.add_all(bundle);
        let inserted = exchange(world, entity, &mut values, TypeList::new());
        put_by(world, values);
        return inserted;
    };
    let mut required = required_values(world, &plan);
    let inserted = world.sure_operation(|world| {
        // Observers only read, so the entity stays in its table.
        world.announce_coming(entity, plan.added(), &[]);
        world.storage.insert_planned(entity.slot(), &plan, bundle, &mut required);
        world.announce_done(entity, plan.added(), &[], None);
    });
    put_by(world, required);
    inserted
}

pub(crate) fn insert_dynamic(
    world: &mut World,
    entity: Entity,
    mut bundle: DynamicBundle,
) -> Result<(), Error> {
    exchange(world, entity, &mut bundle, TypeList::new())
}

/// Removes some components and inserts others, in one move. The bundle is left with the old values.
pub(super) fn exchange(
    world: &mut World,
    entity: Entity,
    bundle: &mut DynamicBundle,
    mut removed: TypeList,
) -> Result<(), Error> {
    let index = world.living(entity)?;
    complete_beside(world, bundle, Some(index), &removed);
    removed.retain(|info| world.storage.holds(index, info) && !bundle.has(info));
    if bundle.types().any(|info| info.options.one_of.is_some()) {
        let is_rival =
            |held: &&TypeInfo| bundle.types().any(|new| new.excludes(held)) && !removed.contains(held);
        let rivals: TypeList = world.storage.types_of(index).filter(is_rival).collect();
        removed.extend(rivals);
    }
    world.sure_operation(|world| between_observers(world, entity, bundle, &removed))
}

#[inline(never)]
pub(super) fn remove<B: Bundle>(world: &mut World, entity: Entity) -> Option<B> {
    let types = types_of(B::visit);
    match world.storage.holds_of::<B>(entity.slot()) {
        (true, true) => world.quiet_operation(|world| {
            world.announce_coming(entity, &[], &types);
            let taken = world.storage.take_bare(entity.slot(), &mut world.changes);
            world.announce_done(entity, &[], &types, None);
            taken
        }),
        _ => B::take(&mut remove_dynamic(world, entity, &types)),
    }
}

/// Removes those of `types` that a living entity has, and returns their values.
pub(crate) fn remove_dynamic(
    world: &mut World,
    entity: Entity,
    types: &[&'static TypeInfo],
) -> DynamicBundle {
    let held: TypeList =
        types.iter().copied().filter(|info| world.storage.holds(entity.slot(), info)).collect();
    let mut removed = DynamicBundle::default();
    if !held.is_empty() {
        world.quiet_operation(|world| between_observers(world, entity, &mut removed, &held));
    }
    removed
}

/// [`Storage::edit`], between the observers that run before and after it.
pub(crate) fn between_observers(
    world: &mut World,
    entity: Entity,
    bundle: &mut DynamicBundle,
    removed: &[&'static TypeInfo],
) {
    let is_new = |info: &&TypeInfo| !world.observers.is_empty() && !world.storage.holds(entity.slot(), info);
    let added: TypeList = bundle.types().filter(is_new).collect();
    world.announce_coming(entity, &added, removed);
    world.storage.edit(entity.slot(), bundle, removed, &mut world.changes);
    world.announce_done(entity, &added, removed, Some(bundle));
}
