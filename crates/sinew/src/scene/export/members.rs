//! The entities that are exported, and what each will inherit when the scene is spawned.
//!
//! That is not always what it inherited in the world. A scene can name a prefab only if that is exported too or has a
//! path, and a child counts as a part only while it has the name and the place that its prefab gives it.

use crate::codec::fault::fault;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Component, EntityIndex, Relation};
use crate::relation::prefab::{Counterparts, Family, Live, children_of};
use crate::scene::document::{PathStep, spell};
use crate::scene::paths::dead_handle;
use crate::scene::{MAX_BASES, MAX_DEPTH};
use crate::types::{ChildOf, Prefab};
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::HashMap;
use std::iter::successors;
use std::sync::Arc;

/// An entity that a scene can name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Nameable {
    pub entity: EntityIndex,
    /// Whether this means its copy in the scene, and not the entity itself.
    pub is_copy: bool,
}

pub(super) struct ExportMember {
    pub entity: EntityIndex,
    pub parent: Option<usize>,
    pub step: PathStep,
    /// What it inherits from, nearest first.
    pub chain: Vec<Nameable>,
    pub is_prefab: bool,
    /// Whether a member above it is a prefab.
    is_in_prefab: bool,
    pub is_part: bool,
    /// The parts of its prefab that it lacks.
    pub missing_parts: Vec<PathStep>,
}

pub(super) struct ExportMembers<'w> {
    pub world: &'w World,
    /// Depth first.
    pub list: Vec<ExportMember>,
    positions: FxHashMap<EntityIndex, usize>,
    /// The members at the top that have names.
    top_names: HashMap<Arc<str>, EntityIndex>,
    counterparts: Counterparts<Nameable>,
}

impl Family for ExportMembers<'_> {
    type Id = Nameable;

    /// The `is_a` of a copy. Any other `IsA` link is written as a plain link, which passes nothing on.
    fn base(&self, Nameable { entity, is_copy }: Nameable) -> Option<Nameable> {
        let base = Live(self.world).base(entity)?;
        if !is_copy {
            return Some(Nameable { entity: base, is_copy });
        }
        let member = &self.list[self.positions[&entity]];
        let can_inherit = (member.is_prefab || !member.is_in_prefab)
            && self.world.storage.holds(base, Prefab::info())
            && self.world.links.lineage(base).nth(MAX_BASES / 2).is_none();
        self.named(base).filter(|_| can_inherit)
    }

    fn parent(&self, Nameable { entity, is_copy }: Nameable) -> Option<Nameable> {
        Some(Nameable { entity: self.world.links.parent(entity)?, is_copy })
    }

    fn children(&self, Nameable { entity, is_copy }: Nameable) -> impl Iterator<Item = Nameable> {
        let children: Vec<_> = Live(self.world).children(entity).collect();
        children.into_iter().map(move |entity| Nameable { entity, is_copy })
    }

    fn name(&self, named: Nameable) -> Option<&Arc<str>> {
        self.world.names.get(named.entity).map(|name| &name.text)
    }
}

impl<'w> ExportMembers<'w> {
    pub fn of(world: &'w World, entities: &[Entity]) -> Result<ExportMembers<'w>, Error> {
        let (list, positions, top_names, counterparts) = Default::default();
        let mut members = ExportMembers { world, list, positions, top_names, counterparts };
        let given =
            entities.iter().map(|&entity| world.living(entity)).collect::<Result<FxHashSet<_>, _>>()?;
        let mut unnamed = 0;
        for &top in entities {
            let mut above = world.ancestors::<ChildOf>(top);
            if !members.contains(top.slot()) && !above.any(|above| given.contains(&above.slot())) {
                members.add_tree(top, &mut unnamed)?;
            }
        }
        let mut counterparts = Counterparts::default();
        for at in 0..members.list.len() {
            if members.list[at].parent.is_none() {
                members.list[at].chain = members.bases_of(at);
            }
            members.settle_children(at);
            let ExportMember { parent, chain, is_part, is_prefab, .. } = &members.list[at];
            counterparts.add(&members, parent.filter(|_| *is_part), if *is_prefab { &[] } else { chain });
        }
        Ok(ExportMembers { counterparts, ..members })
    }

    fn add_tree(&mut self, top: Entity, unnamed: &mut usize) -> Result<(), Error> {
        let (world, first) = (self.world, self.list.len());
        let mut depths = Vec::new();
        for entity in
            std::iter::once(top.slot()).chain(world.links.descendants(ChildOf::type_index(), top.slot()))
        {
            let parent = world.links.parent(entity).and_then(|parent| self.positions.get(&parent).copied());
            depths.push(parent.map_or(1, |parent| depths[parent - first] + 1));
            if depths.last() > Some(&MAX_DEPTH) {
                return Err(
                    fault!("the tree of {top} is deeper than a scene's limit of {MAX_DEPTH} levels").into()
                );
            }
            self.positions.insert(entity, self.list.len());
            self.list.push(ExportMember {
                entity,
                parent,
                step: world
                    .names
                    .get(entity)
                    .map_or(PathStep::Own(*unnamed), |name| PathStep::Name(name.text.clone())),
                chain: Vec::new(),
                is_prefab: world.storage.holds(entity, Prefab::info()),
                is_in_prefab: parent.is_some_and(|at| self.list[at].is_prefab || self.list[at].is_in_prefab),
                is_part: false,
                missing_parts: Vec::new(),
            });
        }
        let Some(name) = self.list[first].step.name() else {
            *unnamed += 1;
            return Ok(());
        };
        self.top_names.insert(name.clone(), top.slot()).map_or(Ok(()), |holder| {
            let holder = world.storage.slots().entity(holder);
            Err(Error::DuplicateName { name: name.to_string(), entity: top, holder })
        })
    }

    fn copy(&self, member: usize) -> Nameable {
        Nameable { entity: self.list[member].entity, is_copy: true }
    }

    /// What a member's `is_a` is to be.
    pub fn is_a(&self, member: usize) -> Option<Nameable> {
        self.base(self.copy(member)).filter(|_| !self.list[member].is_part)
    }

    fn bases_of(&self, member: usize) -> Vec<Nameable> {
        self.lineage(self.copy(member)).skip(1).collect()
    }

    /// Gives the children of a member their chains and steps.
    fn settle_children(&mut self, parent: usize) {
        let children: Vec<_> =
            self.children(self.copy(parent)).map(|child| self.positions[&child.entity]).collect();
        let parts = if self.list[parent].is_prefab { 0 } else { self.match_parts(parent, &children) };
        let mut unnamed = 0..;
        for &child in &children[parts..] {
            self.list[child].chain = self.bases_of(child);
            if let PathStep::Own(number) = &mut self.list[child].step {
                *number = unnamed.next().unwrap_or(0);
            }
        }
        if self.list[parent].is_prefab && !self.list[parent].chain.is_empty() && !children.is_empty() {
            // A prefab's child also inherits from the child of a base that it overrides.
            for child in children_of(self, &[&[self.copy(parent)], &self.list[parent].chain[..]].concat()) {
                let member = self.positions.get(&child.chain[0].entity).filter(|_| child.chain[0].is_copy);
                let member = member.map(|&member| &mut self.list[member]);
                if let Some(member) =
                    member.filter(|member| member.parent == Some(parent) && member.is_prefab)
                {
                    member.chain = child.chain[1..].to_vec();
                }
            }
        }
    }

    /// Parts come first and in order, so this matches children to them for as long as that holds. Returns how many.
    fn match_parts(&mut self, parent: usize, children: &[usize]) -> usize {
        let (mut matched, mut unnamed) = (0, 0..);
        for part in children_of(self, &self.list[parent].chain) {
            let step = part.name.map_or_else(|| PathStep::Part(unnamed.next().unwrap_or(0)), PathStep::Name);
            let next = children.get(matched).map(|&child| &mut self.list[child]).filter(|child| {
                !child.is_prefab
                    && child.step.name() == step.name()
                    && Live(self.world).base(child.entity) == Some(part.chain[0].entity)
            });
            match next {
                Some(child) => {
                    (child.step, child.chain, child.is_part, matched) = (step, part.chain, true, matched + 1)
                }
                None => self.list[parent].missing_parts.push(step),
            }
        }
        matched
    }

    pub fn contains(&self, entity: EntityIndex) -> bool {
        self.positions.contains_key(&entity)
    }

    pub fn position(&self, named: Nameable) -> Option<usize> {
        self.positions.get(&named.entity).copied().filter(|_| named.is_copy)
    }

    fn upwards(&self, entity: EntityIndex) -> impl Iterator<Item = Option<&Arc<str>>> {
        let upwards = successors(Some(entity), |&entity| self.world.links.parent(entity));
        upwards.map(|entity| self.world.names.get(entity).map(|name| &name.text))
    }

    /// What the scene's path for an entity will lead to. `None` if it has no path.
    pub fn named(&self, entity: EntityIndex) -> Option<Nameable> {
        let is_copy = self.contains(entity);
        (is_copy || self.upwards(entity).all(|name| name.is_some())).then_some(Nameable { entity, is_copy })
    }

    pub fn path(&self, handle: Entity) -> Option<String> {
        let named = self.named(self.world.living(handle).ok()?)?;
        if let Some(member) = self.position(named) {
            return Some(spell(
                successors(Some(member), |&at| self.list[at].parent).map(|at| &self.list[at].step),
            ));
        }
        let is_shadowed = self.top_names.contains_key(self.upwards(named.entity).last()??);
        Some(format!("{}{}", if is_shadowed { "." } else { "" }, self.world.path(handle)?))
    }

    /// Where a handle that `prefab` holds will lead in the member's copy, as a handle of this world. One that this
    /// world has no word for, such as the original of a member, equals no other.
    pub fn arriving(&self, member: usize, prefab: Nameable, handle: Entity, is_remapped: bool) -> Entity {
        let Ok(entity) = self.world.living(handle) else { return handle };
        let target =
            if prefab.is_copy { self.named(entity) } else { Some(Nameable { entity, is_copy: false }) };
        match target.filter(|_| is_remapped).and_then(|target| self.counterparts.find(member, target)) {
            Some(part) => self.world.storage.slots().entity(self.list[part].entity),
            None if !prefab.is_copy && self.contains(entity) => dead_handle(entity.index() as u32),
            None => handle,
        }
    }
}
