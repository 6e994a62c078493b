//! What is kept of a prefab from one instance to the next.
//!
//! Working out the parts and their tables costs many times as much as making them. So a world keeps a [`PrefabPlan`] for
//! each prefab, with notes of all that it rests on. Comparing those notes with the prefab is quick, and spares every
//! other operation the duty to say that a prefab has changed. A plan holds no values: they are read as they are now.

use super::template::{PrefabPart, inherited, parts_of};
use super::{Counterparts, Family, Live};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{
    ByEntity, Capture, Column, EntityIndex, Relation, Requirement, RowRecipe, Storage, TableId, TypeInfo,
    TypeList,
};
use crate::relation::edit::links_of;
use crate::relation::{End, LinkStore, Links, Names};
use crate::types::{ChildOf, IsA};
use crate::world::World;
use crate::world::edit::Rules;
use crate::world::requirements::requirements;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// When the plans of a world have more parts than this, the older ones are dropped.
const MAX_KEPT_PARTS: usize = 1 << 16;

pub(super) struct PrefabPlan {
    lineage: u64,
    notes: Vec<PrefabNote>,
    pub parts: Vec<PrefabPart>,
    /// For each part.
    pub rows: Vec<PartRow>,
    /// Whether any part has values to stage.
    pub stages: bool,
    pub counterparts: Counterparts<EntityIndex>,
    /// The entities of the latest instance.
    pub made: Vec<EntityIndex>,
    /// The rules' edition when they were last asked, and whether an observer can hear of an instance.
    observed: Option<(u64, bool)>,
}

pub(super) struct PartRow {
    pub recipe: RowRecipe,
    /// What the part's instances are linked to by `IsA`.
    pub prefab: EntityIndex,
    types: TypeList,
    /// The prefabs whose values are cloned into the recipe's first staged columns.
    pub cloned_from: Vec<EntityIndex>,
    /// What fills the other staged columns.
    pub required: Vec<&'static Requirement>,
}

/// One prefab, as it was when the plan was made.
struct PrefabNote {
    prefab: EntityIndex,
    table: TableId,
    sparse: Vec<&'static TypeInfo>,
    base: Option<EntityIndex>,
    children: Vec<(EntityIndex, Option<Arc<str>>)>,
}

impl PrefabNote {
    fn of(world: &World, prefab: EntityIndex) -> PrefabNote {
        let family = Live(world);
        PrefabNote {
            prefab,
            table: world.storage.slots().location(prefab).table,
            sparse: world.storage.sparse_types_of(prefab).collect(),
            base: family.base(prefab),
            children: family.children(prefab).map(|child| (child, family.name(child).cloned())).collect(),
        }
    }

    #[inline(always)]
    fn holds(&self, storage: &Storage, [bases, parents]: [Option<&Links>; 2], names: &Names) -> bool {
        let prefab = self.prefab;
        // A restore may have left the world with fewer slots.
        storage.slots().all().get(prefab.index()).is_some_and(|slot| slot.at.table == self.table)
            && bases.and_then(|links| links.target(prefab)) == self.base
            && match parents.filter(|links| links.first(prefab, End::Target).is_some()) {
                None => self.children.is_empty(),
                Some(parents) => self.has_same_children(parents, names),
            }
            && (storage.sparse_types().is_empty() || self.has_same_sparse_types(storage))
    }

    #[inline(never)]
    fn has_same_children(&self, parents: &Links, names: &Names) -> bool {
        let mut children = parents.list(self.prefab, End::Target);
        for (child, name) in &self.children {
            let has_same_name = match (names.get(*child), name) {
                (Some(now), Some(then)) => Arc::ptr_eq(&now.text, then) || now.text == *then,
                (now, then) => now.is_none() && then.is_none(),
            };
            if !has_same_name || children.next().is_none_or(|(_, next)| next != *child) {
                return false;
            }
        }
        children.next().is_none()
    }

    #[inline(never)]
    fn has_same_sparse_types(&self, storage: &Storage) -> bool {
        storage.sparse_types_of(self.prefab).eq(self.sparse.iter().copied())
    }
}

impl PartRow {
    fn of(world: &mut World, part: &PrefabPart) -> Result<PartRow, Error> {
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
        Ok(PartRow {
            recipe,
            prefab: part.chain[0],
            types,
            cloned_from: cloned.iter().map(|clone| clone.0).collect(),
            required,
        })
    }
}

impl PrefabPlan {
    #[cold]
    fn of(world: &mut World, prefab: Entity) -> Result<Box<PrefabPlan>, Error> {
        let parts = parts_of(world, prefab)?;
        let mut rows = parts.iter().map(|part| PartRow::of(world, part)).collect::<Result<Vec<_>, _>>()?;
        let mut counterparts = Counterparts::default();
        parts.iter().for_each(|part| counterparts.add(&Live(world), part.parent, &part.chain));
        let mut seen = FxHashSet::default();
        let prefabs = parts.iter().flat_map(|part| &part.chain).filter(|&&prefab| seen.insert(prefab));
        let notes = prefabs.map(|&prefab| PrefabNote::of(world, prefab)).collect();
        links_of(world, IsA::info());
        let stages = rows.iter_mut().any(|row| !row.recipe.staged().is_empty());
        Ok(Box::new(PrefabPlan {
            lineage: world.storage.version().lineage,
            notes,
            made: vec![EntityIndex::NONE; parts.len()],
            observed: None,
            parts,
            rows,
            stages,
            counterparts,
        }))
    }

    /// Whether the prefab is still as the plan has it.
    #[inline(always)]
    pub fn holds(&self, storage: &Storage, links: &LinkStore, names: &Names) -> bool {
        let links = [links.get(IsA::type_index()), links.get(ChildOf::type_index())];
        for note in &self.notes {
            if !note.holds(storage, links, names) {
                return false;
            }
        }
        self.lineage == storage.version().lineage
    }

    /// Whether any of its prefabs has links that instances inherit.
    #[inline(always)]
    pub fn passes_on_links(&self, links: &LinkStore) -> bool {
        links.has_inherited() && self.notes.iter().any(|note| links.passes_on(note.prefab))
    }

    /// Whether any observer can hear of an instance's parts.
    #[inline]
    pub fn is_observed(&mut self, rules: &Rules<'_>) -> bool {
        match self.observed {
            Some((edition, is_observed)) if edition == rules.edition() => is_observed,
            _ => self.ask(rules),
        }
    }

    #[cold]
    fn ask(&mut self, rules: &Rules<'_>) -> bool {
        let relations = [IsA::info(), ChildOf::info()];
        let relations = &relations[..self.parts.len().min(2)];
        let types = self.rows.iter().flat_map(|row| &row.types).chain(relations);
        let is_observed = rules.observe_birth_with(types.copied());
        self.observed = Some((rules.edition(), is_observed));
        is_observed
    }
}

/// A world's plans, by prefab. One that is in use is out of its place, so a failure or a panic drops it along with
/// whatever it has staged.
#[derive(Default)]
pub(crate) struct Plans {
    /// By prefab, its place in `list`.
    places: ByEntity<Option<u32>>,
    list: Vec<Option<Box<PrefabPlan>>>,
    /// Of all the plans made since this was last emptied.
    parts: usize,
}

impl Plans {
    /// It may be out of date.
    #[inline(always)]
    pub(super) fn get_mut(&mut self, prefab: Entity) -> Option<&mut PrefabPlan> {
        self.place(prefab)?.as_deref_mut()
    }

    #[inline(always)]
    fn place(&mut self, prefab: Entity) -> Option<&mut Option<Box<PrefabPlan>>> {
        self.list.get_mut((*self.places.get(prefab.slot().index())?)? as usize)
    }

    /// Takes out the plan of a living prefab, or makes one.
    #[inline]
    pub(super) fn take(world: &mut World, prefab: Entity) -> Result<Box<PrefabPlan>, Error> {
        let kept = world.prefab_plans.place(prefab).and_then(Option::take);
        if let Some(plan) = kept.filter(|plan| plan.holds(&world.storage, &world.links, &world.names)) {
            return Ok(plan);
        }
        if world.prefab_plans.parts > MAX_KEPT_PARTS {
            world.prefab_plans = Plans::default();
        }
        PrefabPlan::of(world, prefab).inspect(|plan| world.prefab_plans.parts += plan.parts.len())
    }

    #[inline]
    pub(super) fn put_back(&mut self, prefab: Entity, plan: Box<PrefabPlan>) {
        match self.place(prefab) {
            Some(place) => *place = Some(plan),
            None => {
                *self.places.reach(prefab.slot().index()) = Some(self.list.len() as u32);
                self.list.push(Some(plan));
            }
        }
    }
}
