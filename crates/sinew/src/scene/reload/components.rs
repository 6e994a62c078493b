//! The components that a reload sets and removes, in the scene and in the instances that the game has made of its
//! prefabs.

use super::carry::{Carried, are_same, carry, carry_samples, tree};
use super::matching::Matching;
use crate::codec::{EncodedValue, Value, map_handles};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{DynamicBundle, TypeInfo, TypeList};
use crate::scene::contents::{Sample, SceneContents};
use crate::scene::decode::value_of;
use crate::scene::shape::{NodeShape, ShapeSlot, ValueOrigin};
use crate::types::{ChildOf, IsA, Prefab};
use crate::world::World;
use crate::world::edit::{between_observers, complete};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The changes to one entity.
pub(super) struct EntityEdit {
    entity: Entity,
    set: DynamicBundle,
    removed: TypeList,
    /// Whether what its new components require is yet to be added.
    is_incomplete: bool,
}

impl EntityEdit {
    /// Each outcome comes with its type, and with whether the entity's own entry wants it.
    fn of(
        world: &World,
        entity: Entity,
        outcomes: Vec<(&'static TypeInfo, Carried, bool)>,
    ) -> Option<EntityEdit> {
        let removed = outcomes.iter().filter(|it| matches!(it.1, Carried::Remove)).map(|it| it.0).collect();
        let mut edit = EntityEdit { entity, set: DynamicBundle::default(), removed, is_incomplete: false };
        for (info, outcome, is_own) in outcomes {
            let Carried::Set(mut column) = outcome else { continue };
            let mut held = world.storage.types_of(entity.slot());
            let rival = held.find(|held| held.excludes(info) && !edit.removed.contains(held));
            // A prefab's choice from a `one_of` set does not undo the game's.
            if rival.is_none() || is_own {
                edit.removed.extend(rival);
                edit.set.add_last(&mut column);
            }
        }
        (!edit.removed.is_empty() || edit.set.types().next().is_some()).then_some(edit)
    }

    pub fn apply(mut self, world: &mut World) {
        let index = self.entity.slot();
        if self.is_incomplete && self.set.types().any(|info| !world.storage.holds(index, info)) {
            complete(world, &mut self.set, Some(index));
        }
        self.set.types().for_each(|info| world.registry.add(info));
        between_observers(world, self.entity, &mut self.set, &self.removed);
    }
}

/// One node in the old scene and in the new.
struct Pair<'a> {
    contents: &'a [SceneContents<'a>; 2],
    nodes: [usize; 2],
}

/// A component that differs between the two.
struct ChangedComponent {
    info: &'static TypeInfo,
    slots: [Option<ShapeSlot>; 2],
    samples: [Option<Sample>; 2],
}

impl Pair<'_> {
    fn sample(&self, side: usize, slot: Option<ShapeSlot>) -> Result<Option<Sample>, Error> {
        slot.map(|slot| self.contents[side].sample_at(self.nodes[side], slot)).transpose()
    }

    fn differences(
        &self,
        slots_of: impl Fn(&NodeShape) -> Vec<ShapeSlot>,
    ) -> Result<Vec<ChangedComponent>, Error> {
        let shape = |side: usize| &self.contents[side].shapes[self.contents[side].shape_of[self.nodes[side]]];
        let [old, new] = [0, 1].map(|side| slots_of(shape(side)));
        let find = |slots: &[ShapeSlot], info| slots.iter().copied().find(|slot| slot.info == info);
        let mut differences = Vec::new();
        for ShapeSlot { info, .. } in
            old.iter().chain(new.iter().filter(|slot| find(&old, slot.info).is_none()))
        {
            let slots = [find(&old, info), find(&new, info)];
            // A default need not be the same twice.
            if slots
                .iter()
                .all(|slot| matches!(slot, Some(ShapeSlot { origin: ValueOrigin::Required(_), .. })))
            {
                continue;
            }
            let samples = [self.sample(0, slots[0])?, self.sample(1, slots[1])?];
            if !matches!(&samples, [Some(old), Some(new)] if are_same(old, new)) {
                differences.push(ChangedComponent { info, slots, samples });
            }
        }
        Ok(differences)
    }

    /// What the node would have if its entry did not give this component.
    fn inherited(&self, side: usize, difference: &ChangedComponent) -> Result<Option<Value>, Error> {
        Ok(match difference.slots[side].map(|slot| slot.origin) {
            Some(ValueOrigin::Written(_, base)) => {
                let info = difference.info;
                let slot = base
                    .filter(|_| info.impls.clone)
                    .map(|base| ShapeSlot { info, origin: ValueOrigin::Inherited(base) });
                self.sample(side, slot)?.as_ref().and_then(tree)
            }
            _ => difference.samples[side].as_ref().and_then(tree),
        })
    }

    fn edit(&self, world: &World, entity: Entity) -> Result<Option<EntityEdit>, Error> {
        let mut outcomes = Vec::new();
        for difference in self.differences(|shape| shape.slots.clone())? {
            let inherited = [self.inherited(0, &difference)?, self.inherited(1, &difference)?];
            let ChangedComponent { info, slots, samples } = difference;
            let is_own = slots
                .iter()
                .flatten()
                .any(|it| matches!(it.origin, ValueOrigin::Written(..) | ValueOrigin::PrefabTag))
                || (0..2).any(|side| self.leaves_out(side, info));
            let live = world.storage.value(entity.slot(), info);
            outcomes.push((
                info,
                carry_samples(live, samples, inherited.each_ref().map(Option::as_ref), is_own),
                is_own,
            ));
        }
        Ok(EntityEdit::of(world, entity, outcomes))
    }

    fn leaves_out(&self, side: usize, info: &TypeInfo) -> bool {
        let SceneContents { layout, types, .. } = &self.contents[side];
        let entry = layout.nodes[self.nodes[side]].entry;
        entry
            .iter()
            .flat_map(|&entry| layout.document.types_left_out(entry))
            .any(|&it| types[it].info == info)
    }

    /// How what the node gives its instances has changed.
    fn passed_on(&self) -> Result<Vec<PassedComponent>, Error> {
        let differences = self.differences(|shape| {
            let is_passed = |slot: &&ShapeSlot| slot.info.impls.clone && !slot.info.options.no_inherit;
            shape.slots.iter().chain(&shape.passed_on).filter(is_passed).copied().collect()
        })?;
        let encodable =
            differences.iter().filter(|it| it.samples.iter().flatten().all(|it| it.encoded.is_some()));
        Ok(encodable
            .map(|it| (it.info, it.samples.each_ref().map(|it| it.as_ref().and_then(tree))))
            .collect())
    }
}

/// A component of a prefab, as it was and as it will be.
type PassedComponent = (&'static TypeInfo, [Option<Value>; 2]);

pub(super) fn edits<'a>(
    contents: &'a [SceneContents<'a>; 2],
    matching: &Matching,
) -> Result<Vec<EntityEdit>, Error> {
    let world = contents[0].layout.world;
    let of_scene: FxHashSet<_> = matching.handles[0].iter().copied().collect();
    let others_from = |prefab| world.sources::<IsA>(prefab).filter(|instance| !of_scene.contains(instance));
    let mut edits = Vec::new();
    for (new, old) in matching.old_of.iter().enumerate().skip(1) {
        let entity = matching.handles[1][new];
        let Some(old) = old.filter(|_| world.contains(entity)) else {
            if !matching.is_new(entity) {
                // It stays away, but a mistake in its entry is still one.
                let slots = &contents[1].shapes[contents[1].shape_of[new]].slots;
                slots.iter().try_for_each(|&slot| contents[1].sample_at(new, slot).map(drop))?;
            }
            continue;
        };
        let pair = Pair { contents, nodes: [old, new] };
        edits.extend(pair.edit(world, entity)?);
        let mut waiting = Vec::new();
        if others_from(entity).next().is_some() {
            waiting.push((entity, Rc::new(pair.passed_on()?)));
        }
        while let Some((prefab, changes)) = waiting.pop() {
            for instance in others_from(prefab).filter(|_| !changes.is_empty()) {
                let (edit, onward) = follow_prefab(world, instance, &changes);
                edits.extend(edit);
                waiting.push((instance, Rc::new(onward)));
            }
        }
    }
    Ok(edits)
}

/// The edit for an instance or a derived prefab that is not in the scene, and what that passes on in turn.
fn follow_prefab(
    world: &World,
    entity: Entity,
    changes: &[PassedComponent],
) -> (Option<EntityEdit>, Vec<PassedComponent>) {
    let is_prefab = world.has::<Prefab>(entity);
    let (mut outcomes, mut onward) = (Vec::new(), Vec::new());
    for (info, versions) in changes {
        let live = world.storage.value(entity.slot(), info);
        if is_prefab && live.is_none() {
            onward.push((*info, versions.clone()));
            continue;
        }
        let remap = |value: &Value| match info.options.remap && !is_prefab {
            true => with_own_parts(world, entity, value),
            false => Some(value.clone()),
        };
        let versions = versions.each_ref().map(|value| value.as_ref().and_then(remap));
        let versions = versions.each_ref().map(Option::as_ref);
        let outcome = carry(info, live, versions, versions).unwrap_or(Carried::Keep);
        match &outcome {
            Carried::Keep => {}
            Carried::Remove => onward.push((*info, [live.and_then(value_of), None])),
            Carried::Set(new) => onward.push((*info, [live.and_then(value_of), value_of(new.value(0))])),
        }
        outcomes.push((*info, outcome, false));
    }
    (EntityEdit::of(world, entity, outcomes).map(|edit| EntityEdit { is_incomplete: true, ..edit }), onward)
}

/// A prefab's value, with its handles to parts of the prefab leading to those of the instance that `part` is in.
fn with_own_parts(world: &World, part: Entity, value: &Value) -> Option<Value> {
    let whole_of = |&part: &Entity| {
        let prefab_above = world.target::<ChildOf>(world.target::<IsA>(part)?)?;
        world.target::<ChildOf>(part).filter(|&parent| world.is_a(parent, prefab_above))
    };
    let counterpart = |handle| {
        let is_within = |&whole: &Entity| {
            std::iter::once(handle)
                .chain(world.ancestors::<ChildOf>(handle))
                .any(|above| world.is_a(whole, above))
        };
        let whole = std::iter::successors(Some(part), whole_of).find(is_within);
        whole.and_then(|whole| world.find_instance(whole, handle)).unwrap_or(handle)
    };
    let mapped = map_handles(EncodedValue(value.encoded().ok()?.cursor()), counterpart).ok()?;
    Some(EncodedValue(mapped.cursor()).to_value())
}
