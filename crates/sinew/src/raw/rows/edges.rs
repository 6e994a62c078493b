//! Remembers where spawning, inserting or removing a bundle takes an entity.
//!
//! Finding the table for a set of types takes a hash of them all. But a bundle type added to one table always leads
//! to the same other table, so that *edge* is worked out once. The typed operations write columns by an edge's
//! word that they exist, so edges are only ever made here, from the types themselves. The caller's rules can only
//! send an operation down a slower path.

use super::typed::MAX_TYPED;
use super::{Storage, Structure, Table};
use crate::raw::{Bundle, Requirement, TableId, TypeInfo, TypeList, types_of};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::hash::BuildHasher;
use std::sync::Arc;

/// What the caller's rules make of an operation on some types.
pub(crate) enum Approach {
    /// There is nothing to do besides moving the values.
    Plain,
    /// The caller has more to do, and these components come along.
    Planned(Vec<&'static Requirement>),
    /// What happens depends on the entity.
    General,
}

/// Is asked once for each edge, with the entity's table unless it is being spawned, and the bundle's types.
pub(super) trait AskRules: FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach {}

impl<F: FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach> AskRules for F {}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edge {
    /// To this table, with every table component of the bundle new (or, removing, present).
    Move(TableId),
    /// No table component is added or removed.
    Stay,
    /// To this table, with some of the bundle new to it, and the rest held or sparse.
    Mixed(TableId),
    /// It is not plain, or removes a mix of the above.
    Slow,
}

/// Where adding a bundle and what it requires leads, when all of that is new to the entity.
pub(crate) struct InsertPlan {
    key: Key,
    lineage: u64,
    table: TableId,
    /// The bundle's types, then one for each of `requirements`.
    added: Vec<&'static TypeInfo>,
    requirements: Vec<&'static Requirement>,
}

impl InsertPlan {
    pub fn added(&self) -> &[&'static TypeInfo] {
        &self.added
    }

    pub fn requirements(&self) -> &[&'static Requirement] {
        &self.requirements
    }

    pub(super) fn required_types(&self) -> &[&'static TypeInfo] {
        &self.added[self.added.len() - self.requirements.len()..]
    }

    /// Where it leads. Panics unless it is for this bundle and this table of this world.
    #[inline]
    pub(super) fn target<B: Bundle>(&self, structure: &Structure, from: TableId) -> TableId {
        assert!(self.key == key::<B>(from) && self.lineage == structure.version().lineage);
        self.table
    }
}

/// The `TypeId` of a marker for the operation and the bundle, and the table or tables that it starts from.
type Key = (TypeId, u64);

struct Removing<B>(B);
struct Inheriting;
/// An operation that asks no rules.
struct Bare<Operation>(Operation);

#[inline]
fn key<Operation: 'static>(from: TableId) -> Key {
    (TypeId::of::<Operation>(), from.index() as u64)
}

const RECENT: usize = 32;

pub(super) struct Edges {
    /// Direct-mapped, in front of the map: the hash of a constant `TypeId` folds at compile time.
    recent: [(Key, Edge); RECENT],
    all: FxHashMap<Key, Edge>,
    plans: FxHashMap<Key, Arc<InsertPlan>>,
}

impl Default for Edges {
    fn default() -> Self {
        let unused = (key::<Edges>(TableId::NONE), Edge::Slow);
        Edges { recent: [unused; RECENT], all: FxHashMap::default(), plans: FxHashMap::default() }
    }
}

#[inline]
fn line((operation, tables): Key) -> usize {
    (FxBuildHasher.hash_one(operation) as usize).wrapping_add((tables ^ tables >> 29) as usize) % RECENT
}

impl Structure {
    #[inline]
    fn edge(&mut self, key: Key, work_out: impl FnMut(&mut Structure) -> Edge) -> Edge {
        self.check_copy();
        match self.edges.recent[line(key)] {
            (held, edge) if held == key => edge,
            // Copies, so that only this branch lays them out in memory.
            _ => self.recall_edge(&{ key }, &mut { work_out }),
        }
    }

    #[cold]
    fn recall_edge(&mut self, &key: &Key, work_out: &mut dyn FnMut(&mut Structure) -> Edge) -> Edge {
        let edge = self.edges.all.get(&key).copied().unwrap_or_else(|| {
            let edge = work_out(self);
            self.edges.all.insert(key, edge);
            edge
        });
        self.edges.recent[line(key)] = (key, edge);
        edge
    }

    /// For inserting on an entity of `from`, or with `NONE` for spawning. The bundle's sparse sets then exist.
    #[inline]
    pub(super) fn adding_edge<B: Bundle>(&mut self, from: TableId, mut rules: impl AskRules) -> Edge {
        self.edge(key::<B>(from), move |this| {
            this.work_out_adding(key::<B>(from), &types_of(B::visit), &mut rules)
        })
    }

    #[inline]
    pub(super) fn removing_edge<B: Bundle>(&mut self, from: TableId, mut rules: impl AskRules) -> Edge {
        self.edge(key::<Removing<B>>(from), move |this| {
            this.work_out_removing(from, &types_of(B::visit), &mut rules)
        })
    }

    /// The table with the bundle's table components too, which may be `from`. The bundle's sparse sets then exist.
    #[inline]
    pub(super) fn table_with<B: Bundle>(&mut self, from: TableId) -> TableId {
        self.bare_edge(key::<Bare<B>>(from), move |this| {
            let types = types_of(B::visit);
            types.iter().filter(|info| info.options.sparse).for_each(|info| _ = this.make_sparse_set(info));
            this.table_after(from, &types, &[])
        })
    }

    /// The table without them, which may be `from`.
    #[inline]
    pub(super) fn table_without<B: Bundle>(&mut self, from: TableId) -> TableId {
        self.bare_edge(key::<Bare<Removing<B>>>(from), move |this| {
            this.table_after(from, &[], &types_of(B::visit))
        })
    }

    #[inline]
    fn bare_edge(&mut self, key: Key, mut work_out: impl FnMut(&mut Structure) -> TableId) -> TableId {
        let Edge::Mixed(to) = self.edge(key, move |this| Edge::Mixed(work_out(this))) else {
            unreachable!("such a key has no other edge");
        };
        to
    }

    /// The table with the components of `so_far` (or none), and those that are inherited from a prefab in
    /// `source`, all of which are `Clone`.
    #[inline]
    pub(super) fn inheriting_edge(
        &mut self,
        so_far: TableId,
        source: TableId,
        rules: &mut impl AskRules,
    ) -> Edge {
        let key = (TypeId::of::<Inheriting>(), (so_far.index() as u64) << 32 | source.index() as u64);
        self.edge(key, move |this| {
            let types = this.tables[source].types().iter().copied();
            let types: TypeList = types.filter(|info| !info.options.no_inherit).collect();
            match rules(None, &types) {
                Approach::Plain if types.iter().all(|info| info.impls.clone && !info.options.remap) => {
                    Edge::Move(this.table_after(so_far, &types, &[]))
                }
                _ => Edge::Slow,
            }
        })
    }

    fn work_out_adding(&mut self, key: Key, types: &[&'static TypeInfo], rules: &mut dyn AskRules) -> Edge {
        let from = TableId::new(key.1 as usize);
        let (is_plain, requirements) = match rules(self.tables.get(from.index()), types) {
            _ if types.len() > MAX_TYPED => return Edge::Slow,
            Approach::General => return Edge::Slow,
            Approach::Plain => (true, Vec::new()),
            Approach::Planned(requirements) => (false, requirements),
        };
        let required = requirements.iter().map(|required| (required.info)());
        let added: Vec<_> = types.iter().copied().chain(required).collect();
        assert!(added.iter().enumerate().all(|(at, info)| !added[..at].contains(info)));
        for info in added.iter().filter(|info| info.options.sparse) {
            // This answer serves every table, and what a type requires may be missing from another.
            self.make_sparse_set(info).adds_plainly |= is_plain && !info.has_rules();
        }
        if let Some(table) = self.tables.get(from.index()) {
            // An entity's table does not tell which sparse components it has, so those count as held. Dropping
            // an overwritten value must not happen while a row is half written.
            let held = added.iter().filter(|info| info.options.sparse || table.has(info.index)).count();
            if is_plain && held == added.len() {
                return Edge::Stay;
            } else if is_plain && held > 0 {
                return Edge::Mixed(self.table_after(from, &added, &[]));
            } else if held > 0 || added.is_empty() {
                return Edge::Slow;
            }
        }
        let table = self.table_after(from, &added, &[]);
        let plan = InsertPlan { key, lineage: self.version().lineage, table, added, requirements };
        self.edges.plans.insert(key, Arc::new(plan));
        if is_plain { Edge::Move(table) } else { Edge::Slow }
    }

    fn work_out_removing(
        &mut self,
        from: TableId,
        types: &[&'static TypeInfo],
        rules: &mut dyn AskRules,
    ) -> Edge {
        let table = &self.tables[from];
        let held = types.iter().filter(|info| table.has(info.index)).count();
        if !matches!(rules(Some(table), types), Approach::Plain) || types.is_empty() {
            Edge::Slow
        } else if types.iter().any(|info| info.options.sparse) {
            for info in types {
                self.sparse.get_mut(info.index).into_iter().for_each(|set| set.removes_plainly = true);
            }
            Edge::Slow
        } else if held == 0 {
            Edge::Stay
        } else if held == types.len() {
            Edge::Move(self.table_after(from, &[], types))
        } else {
            Edge::Slow
        }
    }
}

impl Storage {
    /// The plan for adding a bundle to an entity of this table, or to a new one, if that follows from the types.
    pub fn insert_plan<B: Bundle>(
        &mut self,
        from: Option<TableId>,
        rules: impl FnMut(Option<&Table>, &[&'static TypeInfo]) -> Approach,
    ) -> Option<Arc<InsertPlan>> {
        let from = from.map_or(TableId::NONE, |id| self.table(id).id());
        self.0.adding_edge::<B>(from, rules);
        self.edges.plans.get(&key::<B>(from)).cloned()
    }

    /// To be called when the rules would answer differently.
    pub fn forget_edges(&mut self) {
        self.0.edges = Edges::default();
        self.0.sparse.for_each_mut(|_, set| (set.adds_plainly, set.removes_plainly) = (false, false));
    }
}
