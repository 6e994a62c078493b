//! The slower paths of spawn, insert and remove, which apply `requires` and `one_of` and run observers.
//!
//! An operation takes the first of four paths that can do it:
//!
//! | Path | When | Values go |
//! |---|---|---|
//! | plain | no observer concerns the types, nothing required is missing, and no rival can be there | straight into their columns |
//! | announced | only observers concern them, or a removal is of a mix of kinds | likewise, between the observers |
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
    Approach, Bundle, BundleSummary, DynamicBundle, EntityIndex, InsertPlan, MAX_TYPED, Relation, Storage,
    Table, TypeInfo, TypeList, types_of,
};
use crate::relation::adopt_into_scope;
use crate::types::{IsA, Registry};
use std::mem::needs_drop;
use std::sync::Arc;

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

    /// Whether an observer can hear of these being added, to a new entity if there is no table.
    fn observe(&self, from: Option<&Table>, types: &[&'static TypeInfo]) -> bool {
        match from {
            Some(_) => types.iter().any(|info| self.observers.concern(info)),
            None => self.observe_birth_with(types.iter().copied()),
        }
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
        let mut added = TypeList::from_slice(types);
        let requirements = requirements(self.registry, &mut added, from.map_or(&[], Table::types));
        // An entity's table does not tell which sparse rivals it has.
        if from.is_some() && added.iter().any(|info| info.options.one_of.is_some()) {
            Approach::General
        } else if requirements.is_empty() && !self.observe(from, types) {
            Approach::Plain
        } else {
            Approach::Planned(requirements)
        }
    }

    pub fn inheriting(&self, types: &[&'static TypeInfo]) -> Approach {
        let is_observed = self.observe(None, types) || self.observers.concern(IsA::info());
        if is_observed || types.iter().any(|info| info.has_rules()) {
            Approach::General
        } else {
            Approach::Plain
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
    // A lone type has no rival in its bundle to be refused for.
    let is_lone = bundle.types().nth(1).is_none();
    if bundle.types().any(|info| if is_lone { !info.options.requires.is_empty() } else { info.has_rules() }) {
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
        if world.scopes.parent().is_some() {
            adopt_into_scope(world, index);
        }
        world.announce_birth(entity);
        entity
    })
}

/// Also checks and registers the bundle's types.
#[inline]
pub(super) fn spawn_plan<B: Bundle>(world: &mut World) -> Option<Arc<InsertPlan>> {
    let (storage, mut rules) = Rules::split(world);
    storage.insert_plan::<B>(None, |from, types| rules.adding(from, types))
}

#[inline(never)]
pub(super) fn spawn_in_scope<B: Bundle>(world: &mut World, bundle: B) -> Entity {
    world.storage.check_copy();
    types_of(B::visit).iter().for_each(|info| world.registry.add(info));
    spawn(world, bundle)
}

/// The bundle's types have been checked and registered.
#[inline(never)]
pub(super) fn spawn<B: Bundle>(world: &mut World, bundle: B) -> Entity {
    let summary = BundleSummary::of::<B>();
    if summary.len <= MAX_TYPED && !summary.has_rules {
        return spawn_with(world, |storage| storage.spawn_bare(bundle).slot());
    }
    match spawn_plan::<B>(world) {
        Some(plan) => spawn_planned(world, &plan, bundle),
        None => spawn_dynamic(world, &mut DynamicBundle::of(bundle)),
    }
}

#[inline]
pub(super) fn spawn_planned<B: Bundle>(world: &mut World, plan: &InsertPlan, bundle: B) -> Entity {
    let mut required = required_values(world, plan);
    let entity = spawn_with(world, |storage| storage.spawn_planned(plan, bundle, &mut required));
    put_by(world, required);
    entity
}

pub(crate) fn spawn_dynamic(world: &mut World, bundle: &mut DynamicBundle) -> Entity {
    complete(world, bundle, None);
    spawn_with(world, |storage| storage.spawn_dynamic(bundle))
}

/// The entity is alive, and the rules have been asked about the bundle.
#[inline(never)]
pub(super) fn insert<B: Bundle>(world: &mut World, entity: Entity, bundle: B) -> Result<(), Error> {
    if !BundleSummary::of::<B>().has_rules {
        return insert_announced(world, entity, bundle);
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

#[inline(always)]
fn insert_announced<B: Bundle>(world: &mut World, entity: Entity, bundle: B) -> Result<(), Error> {
    let [mut added, mut held] = [TypeList::new(), TypeList::new()];
    world.storage.sort_types::<B>(entity.slot(), &mut held, &mut added);
    // An old value must outlast the observers if one hears of it, or if its drop could panic.
    if held.is_empty() || !needs_drop::<B>() && !world.observers.see_overwrite_of(&held) {
        return world.sure_operation(|world| {
            world.announce_coming(entity, &added, &[]);
            world.storage.insert_bare(entity.slot(), bundle);
            world.announce_done(entity, &added, &[], None);
        });
    }
    let mut old = world.spare_bundle.take().unwrap_or_default();
    let inserted = world.sure_operation(|world| {
        world.announce_coming(entity, &added, &[]);
        world.storage.replace_bare(entity.slot(), bundle, &mut old);
        world.announce_done(entity, &added, &[], Some(&old));
    });
    put_by(world, old);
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
        world.storage.types_of(index).filter(|held| held.options.one_of.is_some()).for_each(|held| {
            if bundle.types().any(|new| new.excludes(held)) && !removed.contains(&held) {
                removed.push(held);
            }
        });
    }
    world.sure_operation(|world| between_observers(world, entity, bundle, &removed))
}

/// The entity is alive, and the rules have been asked about the bundle.
#[inline(never)]
pub(super) fn remove<B: Bundle>(world: &mut World, entity: Entity) -> Option<B> {
    let [mut held, mut lacked] = [TypeList::new(), TypeList::new()];
    world.storage.sort_types::<B>(entity.slot(), &mut held, &mut lacked);
    if held.is_empty() && !lacked.is_empty() {
        return None;
    }
    // A drop could panic, so it waits until the observers have run.
    let mut to_drop = None;
    world.quiet_operation(|world| {
        world.announce_coming(entity, &[], &held);
        let World { storage, changes, .. } = world;
        let taken = if lacked.is_empty() {
            storage.take_bare(entity.slot(), changes)
        } else {
            storage.discard_bare::<B>(entity.slot(), changes, &mut to_drop);
            None
        };
        world.announce_done(entity, &[], &held, None);
        taken
    })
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
    if world.observers.is_empty() {
        return world.storage.edit(entity.slot(), bundle, removed, &mut world.changes);
    }
    let added: TypeList = bundle.types().filter(|info| !world.storage.holds(entity.slot(), info)).collect();
    world.announce_coming(entity, &added, removed);
    world.storage.edit(entity.slot(), bundle, removed, &mut world.changes);
    world.announce_done(entity, &added, removed, Some(bundle));
}
