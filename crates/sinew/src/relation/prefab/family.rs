//! Which children a prefab inherits from its bases, and which of them it overrides.
//!
//! A prefab may be an entity or an entry of a scene that is yet to be spawned, and both must follow the same rules. So
//! the rules are written against a [`Family`].

use crate::raw::{EntityIndex, Relation};
use crate::relation::End;
use crate::types::{ChildOf, IsA};
use crate::world::World;
use rustc_hash::FxHashMap;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// Prefabs, with their bases and their children.
pub(crate) trait Family {
    type Id: Copy + Eq + Hash;

    fn base(&self, prefab: Self::Id) -> Option<Self::Id>;
    fn parent(&self, prefab: Self::Id) -> Option<Self::Id>;
    fn children(&self, prefab: Self::Id) -> impl Iterator<Item = Self::Id>;
    fn name(&self, prefab: Self::Id) -> Option<&Arc<str>>;

    /// The prefab and then its bases.
    fn lineage(&self, prefab: Self::Id) -> impl Iterator<Item = Self::Id> {
        std::iter::successors(Some(prefab), |&prefab| self.base(prefab))
    }
}

/// A world's entities, as prefabs.
#[derive(Clone, Copy)]
pub(crate) struct Live<'w>(pub &'w World);

impl Family for Live<'_> {
    type Id = EntityIndex;

    #[inline]
    fn base(&self, prefab: EntityIndex) -> Option<EntityIndex> {
        self.0.links.target(IsA::type_index(), prefab)
    }

    fn parent(&self, prefab: EntityIndex) -> Option<EntityIndex> {
        self.0.links.parent(prefab)
    }

    #[inline]
    fn children(&self, prefab: EntityIndex) -> impl Iterator<Item = EntityIndex> {
        self.0.links.list(ChildOf::type_index(), prefab, End::Target).map(|(_, child)| child)
    }

    #[inline]
    fn name(&self, prefab: EntityIndex) -> Option<&Arc<str>> {
        self.0.names.get(prefab).map(|name| &name.text)
    }
}

/// A child that an instance gets.
pub(crate) struct Child<Id> {
    /// The prefabs that it inherits from, nearest first.
    pub chain: Vec<Id>,
    pub name: Option<Arc<str>>,
}

/// What has become of a child, while the children of one prefab of a chain are added.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It is from a farther prefab, and can be overridden.
    Open,
    New,
    Overridden,
    /// Its overrider took the place of another child.
    Dropped,
}

/// The children of every prefab in a chain, the base's first. An override takes its place in the order.
pub(crate) fn children_of<F: Family>(family: &F, chain: &[F::Id]) -> Vec<Child<F::Id>> {
    let mut children: Vec<Child<F::Id>> = Vec::new();
    let mut fates: Vec<Fate> = Vec::new();
    let mut by_prefab: FxHashMap<F::Id, usize> = FxHashMap::default();
    let mut by_name: HashMap<Arc<str>, usize> = HashMap::new();
    for &prefab in chain.iter().rev() {
        for fate in &mut fates {
            if *fate != Fate::Dropped {
                *fate = Fate::Open;
            }
        }
        for child in family.children(prefab) {
            let name = family.name(child).cloned();
            let mut part = Child { chain: family.lineage(child).collect(), name };
            let position = |found: Option<&usize>, fate| found.copied().filter(|&at| fates[at] == fate);
            let same_name = part.name.as_ref().and_then(|name| by_name.get(name));
            if let Some(taken) = position(same_name, Fate::Overridden) {
                // A sibling took over the namesake, and would have inherited this name from it.
                children[taken].name = None;
            }
            let namesake = position(same_name, Fate::Open);
            let base = part.chain.iter().find_map(|base| position(by_prefab.get(base), Fate::Open));
            for replaced in [base, namesake] {
                let Some(replaced) = replaced.map(|at| &children[at]) else { continue };
                // Bases that the two share come after the replaced child, which may override them.
                part.chain.retain(|own| *own == child || !replaced.chain.contains(own));
                part.chain.extend(replaced.chain.iter().filter(|&&farther| farther != child));
                if let Some(name) = &replaced.name {
                    by_name.remove(name);
                    part.name.get_or_insert_with(|| Arc::clone(name));
                }
            }
            let at = base.or(namesake).unwrap_or(children.len());
            if let Some(namesake) = namesake {
                fates[namesake] = Fate::Dropped;
            }
            if let Some(name) = &part.name {
                by_name.insert(Arc::clone(name), at);
            }
            by_prefab.insert(child, at);
            if at < children.len() {
                (children[at], fates[at]) = (part, Fate::Overridden);
            } else {
                children.push(part);
                fates.push(Fate::New);
            }
        }
    }
    let mut fates = fates.iter();
    children.retain(|_| fates.next() != Some(&Fate::Dropped));
    children
}
