//! Making the entities of an instance.
//!
//! Whatever can fail or runs the user's code comes before the first entity is made, so that a failure changes nothing.
//! Handles to the new entities are needed by then, and the slots tell which they will be.

use super::links::{LinkSet, find_cycle, is_pairing, links_to_inherit};
use super::plan::{PartRow, Plans, PrefabPlan};
use super::push_remapped;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{DynamicBundle, EntityIndex, Relation, Storage, TypeInfo};
use crate::relation::edit::{adopt_into_scope, link, links_of, place};
use crate::relation::{End, LinkStore, Links, Names, Scopes};
use crate::types::{ChildOf, IsA};
use crate::world::World;
use crate::world::edit::Rules;

/// The prefab and its bases, with `None` for one whose instances need links besides `IsA`.
#[inline]
fn childless_chain<'w>(
    links: &'w LinkStore,
    scopes: &Scopes,
    prefab: EntityIndex,
) -> impl Iterator<Item = Option<EntityIndex>> + use<'w> {
    let is_scoped = scopes.parent().is_some();
    let has_children =
        |base| links.get(ChildOf::type_index()).is_some_and(|links| links.first(base, End::Target).is_some());
    let is_plain = move |base| !is_scoped && !has_children(base) && !links.passes_on(base);
    links.lineage(prefab).map(move |base| is_plain(base).then_some(base))
}

#[inline(never)]
pub(super) fn instance(world: &mut World, prefab: Entity) -> Result<Entity, Error> {
    world.storage.check_copy();
    world.living(prefab)?;
    let World { storage, links, names, prefab_plans, registry, observers, scopes, .. } = world;
    // Where nothing can fail and no user code runs, the plan can stay in its place.
    if let Some(plan) = prefab_plans.get_mut(prefab)
        && !plan.stages
        && scopes.parent().is_none()
        && (observers.is_empty() || !plan.is_observed(&Rules::new(registry, observers)))
        && plan.holds(storage, links, names)
        && !plan.passes_on_links(links)
    {
        if let [only] = &mut plan.rows[..] {
            return Ok(make_part(storage, bases_of(links), only));
        }
        make_parts(storage, links, names, plan);
        return Ok(storage.slots().entity(plan.made[0]));
    }
    with_plan(world, prefab, make_instance)
}

/// A prefab of plain table components and no children is cloned a column at a time.
pub(super) fn instances(world: &mut World, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
    let chain = childless_chain(&world.links, &world.scopes, world.living(prefab)?);
    let rules = Rules::new(&mut world.registry, &world.observers);
    let Some(instances) = world.storage.try_inherit_many(chain, count, |_, types| rules.inheriting(types))
    else {
        return instances_by_plan(world, prefab, count);
    };
    let links = links_of(world, IsA::info());
    (0..count).for_each(|_| links.values.push(IsA));
    links.attach_all(instances.iter().map(|instance| instance.slot()), prefab.slot());
    Ok(instances)
}

#[inline(never)]
fn instances_by_plan(world: &mut World, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
    with_plan(world, prefab, |world, plan| {
        let parts = plan.parts.len();
        world.storage.slots().check_room(count.saturating_mul(parts));
        let Some(rest) = count.checked_sub(1) else { return Ok(Vec::new()) };
        // A mistake in the prefab shows in the first, before memory is taken for the rest.
        let mut roots = vec![make_instance(world, plan)?];
        world.storage.reserve_for(plan.rows.iter().map(|row| &row.recipe), rest);
        bases_of(&mut world.links).reserve(rest * parts);
        if let Some(links) = world.links.get_mut(ChildOf::type_index()) {
            links.reserve(rest * (parts - 1));
        }
        roots.reserve_exact(rest);
        for _ in 0..rest {
            roots.push(make_instance(world, plan)?);
        }
        Ok(roots)
    })
}

#[inline(never)]
fn with_plan<T>(
    world: &mut World,
    prefab: Entity,
    make: impl FnOnce(&mut World, &mut PrefabPlan) -> Result<T, Error>,
) -> Result<T, Error> {
    world.operation(|world| {
        let mut plan = Plans::take(world, prefab)?;
        let made = make(world, &mut plan)?;
        world.prefab_plans.put_back(prefab, plan);
        Ok(made)
    })
}

fn make_instance(world: &mut World, plan: &mut PrefabPlan) -> Result<Entity, Error> {
    world.storage.slots().check_room(plan.parts.len());
    let links = if plan.passes_on_links(&world.links) { inherited_links(world, plan)? } else { Vec::new() };
    if plan.stages {
        stage_values(world, plan)?;
    }
    // After a restore, the scope's handle can be issued again, and to a part of this very instance.
    let has_scope = world.scopes.parent().is_some_and(|scope| world.contains(scope));
    make_parts(&mut world.storage, &mut world.links, &mut world.names, plan);
    if has_scope {
        adopt_into_scope(world, plan.made[0]);
    }
    finish_tree(world, &plan.made, links)
}

#[inline(always)]
fn bases_of(links: &mut LinkStore) -> &mut Links {
    links.get_mut(IsA::type_index()).expect("the plan made them")
}

/// Makes one entity, whose values are staged, with its `IsA` link.
#[inline(always)]
fn make_part(storage: &mut Storage, bases: &mut Links, row: &mut PartRow) -> Entity {
    let entity = storage.spawn_by(&mut row.recipe);
    bases.values.push(IsA);
    bases.attach(entity.slot(), row.prefab);
    entity
}

/// Makes them all, and gives the children their parents and their names.
#[inline(never)]
fn make_parts(storage: &mut Storage, links: &mut LinkStore, names: &mut Names, plan: &mut PrefabPlan) {
    let (PrefabPlan { parts, rows, made, .. }, bases) = (plan, bases_of(links));
    storage.slots().check_room(parts.len());
    for (row, entity) in rows.iter_mut().zip(&mut *made) {
        *entity = make_part(storage, bases, row).slot();
    }
    for (part, &entity) in parts.iter().zip(&*made) {
        if let Some(parent) = part.parent {
            place(links, names, entity, Some(made[parent]), part.name.clone());
        }
    }
}

/// Makes the values that cannot simply be copied.
fn stage_values(world: &World, plan: &mut PrefabPlan) -> Result<(), Error> {
    let slots = world.storage.slots();
    for (part, PartRow { recipe, cloned_from, required, .. }) in plan.rows.iter_mut().enumerate() {
        let (clones, defaults) = recipe.staged().split_at_mut(cloned_from.len());
        for (column, &holder) in clones.iter_mut().zip(&*cloned_from) {
            let value = world.storage.value(holder, column.info()).expect("the plan holds");
            if column.info().options.remap {
                let counterpart = |handle| plan.counterparts.find(part, slots.index_of(handle)?);
                push_remapped(column, value, |handle| Some(slots.upcoming(counterpart(handle)?)))?;
            } else {
                column.push_clone(value);
            }
        }
        if !defaults.is_empty() {
            let mut bundle = DynamicBundle::default();
            required.iter().for_each(|required| (required.add_to)(&mut bundle));
            defaults.iter_mut().for_each(|column| bundle.move_into(column));
        }
    }
    Ok(())
}

/// A link from an entity that is about to be made.
pub(crate) struct NewLink {
    pub relation: &'static TypeInfo,
    pub ends: [Entity; 2],
    /// Whether the target was there before.
    pub leads_out: bool,
    pub value: DynamicBundle,
}

fn inherited_links(world: &World, plan: &PrefabPlan) -> Result<Vec<NewLink>, Error> {
    let slots = world.storage.slots();
    let (mut links, mut admitted) = (Vec::new(), LinkSet::default());
    for (at, part) in plan.parts.iter().enumerate() {
        for (target, value) in part.chain.iter().flat_map(|&prefab| links_to_inherit(world, prefab)) {
            let (relation, counterpart) = (value.info(), plan.counterparts.find(at, target));
            let ends =
                [slots.upcoming(at), counterpart.map_or(slots.entity(target), |it| slots.upcoming(it))];
            let leads_out = counterpart.is_none();
            if !(leads_out && is_pairing(relation)) && admitted.admit(relation, ends) {
                links.push(NewLink { relation, ends, leads_out, value: DynamicBundle::of_clones([value])? });
            }
        }
    }
    // A prefab and its base may link two parts in opposite directions.
    let Some(at) = find_cycle(links.iter().map(|link| (link.relation, link.ends)), |_, _| Vec::new()) else {
        return Ok(links);
    };
    let prefab_of = |end| (0..plan.parts.len()).find(|&part| slots.upcoming(part) == end);
    let [source, target] =
        links[at].ends.map(|end| prefab_of(end).map_or(end, |part| slots.entity(plan.parts[part].chain[0])));
    Err(Error::Cycle { relation: links[at].relation.name, source, target })
}

/// Makes the links of new entities, which have been checked, and then tells the observers of each entity. Returns
/// the first.
#[inline]
pub(crate) fn finish_tree(
    world: &mut World,
    made: &[EntityIndex],
    links: Vec<NewLink>,
) -> Result<Entity, Error> {
    if !links.is_empty() || !world.observers.is_empty() {
        link_and_announce(world, made, links)?;
    }
    Ok(world.storage.slots().entity(made[0]))
}

fn link_and_announce(world: &mut World, made: &[EntityIndex], mut links: Vec<NewLink>) -> Result<(), Error> {
    // Such a link changes its target too, whose observers hear of it as they would from `relate`.
    let changes_target = |link: &NewLink| link.leads_out && link.relation.options.symmetric;
    for NewLink { relation, ends, value, .. } in links.iter_mut().filter(|link| !changes_target(link)) {
        let store = links_of(world, relation);
        value.move_into(&mut store.values);
        store.attach(ends[0].slot(), ends[1].slot());
    }
    made.iter().for_each(|&entity| world.announce_birth(world.storage.slots().entity(entity)));
    for NewLink { relation, ends, value, .. } in links.iter_mut().filter(|link| changes_target(link)) {
        world.registry.add(relation);
        link(world, relation, ends[0], ends[1], &mut |values| value.move_into(values))?;
    }
    Ok(())
}
