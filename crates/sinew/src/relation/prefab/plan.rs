//! What is kept of a prefab from one instance to the next.
//!
//! Working out the parts and their tables costs many times as much as making them. So a world keeps a [`Plan`] for
//! each prefab, with notes of all that it rests on. Comparing those notes with the prefab is quick, and spares every
//! other operation the duty to say that a prefab has changed. A plan holds no values: they are read as they are now.

use super::template::{Part, inherited, parts_of};
use super::{Counterparts, Family, Live};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, Column, EntityIndex, Requirement, RowRecipe, TableId, TypeInfo, TypeList};
use crate::world::World;
use crate::world::requirements::requirements;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// When the plans of a world have more parts than this, the older ones are dropped.
const MAX_KEPT_PARTS: usize = 1 << 16;

pub(super) struct Plan {
    lineage: u64,
    notes: Vec<Note>,
    pub parts: Vec<Part>,
    /// For each part.
    pub rows: Vec<PartRow>,
    /// Whether any part has values to stage.
    pub stages: bool,
    pub counterparts: Counterparts<EntityIndex>,
}

pub(super) struct PartRow {
    pub recipe: RowRecipe,
    /// The prefabs whose values are cloned into the recipe's first staged columns.
    pub cloned_from: Vec<EntityIndex>,
    /// What fills the other staged columns.
    pub required: Vec<&'static Requirement>,
}

/// One prefab, as it was when the plan was made.
struct Note {
    prefab: EntityIndex,
    table: TableId,
    sparse: Vec<&'static TypeInfo>,
    base: Option<EntityIndex>,
    children: Vec<(EntityIndex, Option<Arc<str>>)>,
}

fn sparse_types(world: &World, entity: EntityIndex) -> impl Iterator<Item = &'static TypeInfo> {
    world.storage.types_of(entity).filter(|info| info.options.sparse)
}

impl Note {
    fn of(world: &World, prefab: EntityIndex) -> Note {
        let family = Live(world);
        Note {
            prefab,
            table: world.storage.slots().location(prefab).table,
            sparse: sparse_types(world, prefab).collect(),
            base: family.base(prefab),
            children: family.children(prefab).map(|child| (child, family.name(child).cloned())).collect(),
        }
    }

    #[inline]
    fn holds(&self, world: &World) -> bool {
        let (family, prefab) = (Live(world), self.prefab);
        let mut children = family.children(prefab);
        // A restore may have left the world with fewer slots.
        world.storage.slots().all().get(prefab.index()).is_some_and(|slot| slot.at.table == self.table)
            && family.base(prefab) == self.base
            && (self.children.iter())
                .all(|(child, name)| children.next() == Some(*child) && family.name(*child) == name.as_ref())
            && children.next().is_none()
            && (self.sparse.is_empty() && !world.storage.has_sparse_components(prefab)
                || sparse_types(world, prefab).eq(self.sparse.iter().copied()))
    }
}

impl PartRow {
    fn of(world: &mut World, part: &Part) -> Result<PartRow, Error> {
        let (mut types, mut copied, mut cloned) = (TypeList::new(), Vec::new(), Vec::new());
        for (holder, value) in inherited(world, &part.chain) {
            let info = value.info();
            Capture::cloning().check(info)?;
            types.push(info);
            let is_plain = RowRecipe::can_copy(value) && !info.options.remap;
            if is_plain { &mut copied } else { &mut cloned }.push((holder, info));
        }
        let required = requirements(&mut world.registry, &mut types, &[]);
        let staged = cloned.iter().map(|clone| clone.1).chain(required.iter().map(|it| (it.info)()));
        let recipe = world.storage.recipe(staged.map(Column::new).collect(), &copied);
        Ok(PartRow { recipe, cloned_from: cloned.iter().map(|clone| clone.0).collect(), required })
    }
}

impl Plan {
    #[cold]
    fn of(world: &mut World, prefab: Entity) -> Result<Box<Plan>, Error> {
        let parts = parts_of(world, prefab)?;
        let mut rows = parts.iter().map(|part| PartRow::of(world, part)).collect::<Result<Vec<_>, _>>()?;
        let mut counterparts = Counterparts::default();
        parts.iter().for_each(|part| counterparts.add(&Live(world), part.parent, &part.chain));
        let mut seen = FxHashSet::default();
        let prefabs = parts.iter().flat_map(|part| &part.chain).filter(|&&prefab| seen.insert(prefab));
        let notes = prefabs.map(|&prefab| Note::of(world, prefab)).collect();
        let stages = rows.iter_mut().any(|row| !row.recipe.staged().is_empty());
        Ok(Box::new(Plan {
            lineage: world.storage.version().lineage,
            notes,
            parts,
            rows,
            stages,
            counterparts,
        }))
    }

    #[inline]
    fn holds(&self, world: &World) -> bool {
        self.lineage == world.storage.version().lineage && self.notes.iter().all(|note| note.holds(world))
    }
}

/// A world's plans, by prefab. One that is in use is out of its place, so a failure or a panic drops it along with
/// whatever it has staged.
#[derive(Default)]
pub(crate) struct Plans {
    by_prefab: FxHashMap<EntityIndex, Option<Box<Plan>>>,
    /// Of all the plans made since this was last emptied.
    parts: usize,
}

impl Plans {
    /// Takes out the plan of a living prefab, or makes one.
    #[inline]
    pub(super) fn take(world: &mut World, prefab: Entity) -> Result<Box<Plan>, Error> {
        let kept = world.prefab_plans.by_prefab.get_mut(&prefab.slot()).and_then(Option::take);
        if let Some(plan) = kept.filter(|plan| plan.holds(world)) {
            return Ok(plan);
        }
        if world.prefab_plans.parts > MAX_KEPT_PARTS {
            world.prefab_plans = Plans::default();
        }
        Plan::of(world, prefab).inspect(|plan| world.prefab_plans.parts += plan.parts.len())
    }

    #[inline]
    pub(super) fn put_back(&mut self, prefab: Entity, plan: Box<Plan>) {
        self.by_prefab.insert(prefab.slot(), Some(plan));
    }
}
