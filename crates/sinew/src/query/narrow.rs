//! Narrowing and ordering a query by things known only at run time.
//!
//! A query's state is cached by its types, so a term that names an entity cannot be part of it. Such terms are
//! kept beside it, and where one can list its own matches, a loop starts from that list.

use super::matcher::Matcher;
use super::{Mismatch, Query, QueryFilter, Term};
use crate::entity::Entity;
use crate::raw::{EntityIndex, QueryData, Relation, Spans};
use crate::relation::End;
use crate::types::IsA;
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(super) struct Narrowing {
    /// Each term, and the answer that it must give.
    parts: SmallVec<[(Term, bool); 1]>,
    /// The entities that matched when the query was sorted, in that order.
    order: Option<Vec<EntityIndex>>,
}

/// A parent's children mostly need no allocation.
type MemberList = SmallVec<[EntityIndex; 32]>;

/// Adds exactly the entities that pass the term, and says whether they can be listed.
fn list_members(
    term: &Term,
    Matcher { structure, links, .. }: Matcher<'_>,
    members: &mut MemberList,
) -> bool {
    let living = |entity| structure.slots().index_of(entity);
    match *term {
        Term::Family { base, with_base } => {
            if let Some(base) = living(base) {
                members.extend(with_base.then_some(base));
                links.descendants(IsA::type_index(), base).for_each(|member| members.push(member));
            }
        }
        Term::Link(relation, Some(target)) => {
            if let Some(target) = living(target) {
                links
                    .around(relation.index, target, End::Target)
                    .for_each(|(_, source)| members.push(source));
            }
        }
        _ => return false,
    }
    true
}

impl Narrowing {
    pub fn admits(&self, matcher: Matcher<'_>, entity: EntityIndex) -> bool {
        self.parts.iter().all(|(term, wanted)| matcher.passes(entity, term) == *wanted)
    }

    /// The parts that a living entity fails, each under the name of the method that added it.
    pub fn mismatches(&self, matcher: Matcher<'_>, entity: EntityIndex) -> impl Iterator<Item = Mismatch> {
        let slots = matcher.structure.slots();
        let handle = move |other| {
            slots.index_of(other).map_or_else(|| "a dead entity".to_owned(), |_| other.to_string())
        };
        let failed = self.parts.iter().filter(move |(term, wanted)| matcher.passes(entity, term) != *wanted);
        failed.map(move |part| {
            let (method, other, reason) = match *part {
                (Term::Family { base, .. }, _) if base == slots.entity(entity) => {
                    return Mismatch::new(format!("derived_from({base})"), "it is the base itself");
                }
                (Term::Family { base, with_base: true }, _) => ("is_a", base, "is not in the family of"),
                (Term::Family { base, .. }, _) => ("derived_from", base, "is not in the family of"),
                (Term::Link(_, Some(target)), true) => ("related_to", target, "has no such link to"),
                (Term::Link(_, Some(target)), false) => ("not_related_to", target, "has such a link to"),
                _ => unreachable!("no method adds another term"),
            };
            Mismatch::new(format!("{method}({})", handle(other)), format!("it {reason} {}", handle(other)))
        })
    }

    pub fn select<'w>(&self, matcher: Matcher<'w>) -> Spans<'w> {
        let Matcher { structure, state, .. } = matcher;
        let keep = |settled: Option<usize>| {
            move |entity, at| {
                let mut open = self.parts.iter().enumerate().filter(|(part, _)| Some(*part) != settled);
                matcher.admits(entity, at)
                    && open.all(|(_, (term, wanted))| matcher.passes(entity, term) == *wanted)
            }
        };
        if let Some(order) = &self.order {
            return state.select_entities(structure, order, keep(None));
        }
        let mut members = MemberList::new();
        let listed =
            self.parts.iter().position(|(term, wanted)| *wanted && list_members(term, matcher, &mut members));
        if listed.is_none() {
            matcher.spans().iter().for_each(|span| members.extend_from_slice(span.entities(structure)));
        }
        state.select_entities(structure, &members, keep(listed))
    }
}

/// Each of these gives a narrower or reordered query, on which every method works. To keep using the
/// original, call [`reborrow`](Query::reborrow) first.
impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    pub(super) fn narrowing(&mut self) -> &mut Narrowing {
        self.lease.narrow();
        self.selector.narrowing.get_or_insert_default()
    }

    fn narrowed(mut self, term: Term, wanted: bool) -> Self {
        self.narrowing().parts.push((term, wanted));
        self
    }

    /// Keeps the family of `base`: itself, and whatever `IsA` it at any depth. A loop costs the family,
    /// not the world.
    pub fn is_a(self, base: Entity) -> Self {
        self.narrowed(Term::Family { base, with_base: true }, true)
    }

    /// Like [`is_a`](Self::is_a), without `base` itself.
    pub fn derived_from(self, base: Entity) -> Self {
        self.narrowed(Term::Family { base, with_base: false }, true)
    }

    /// Keeps the sources of links to `target`, in their order. A loop costs those links.
    pub fn related_to<R: Relation>(self, target: Entity) -> Self {
        self.narrowed(Term::Link(R::info(), Some(target)), true)
    }

    /// Keeps the entities that have no such link to `target`.
    pub fn not_related_to<R: Relation>(self, target: Entity) -> Self {
        self.narrowed(Term::Link(R::info(), Some(target)), false)
    }

    /// Visits entities in the order of their handles. It sorts now.
    pub fn in_entity_order(self) -> Self {
        let mut entities = self.handles();
        entities.sort_unstable();
        self.ordered(entities.into_iter())
    }

    /// Visits entities in the order of a key, and of their handles where keys are equal. It sorts now,
    /// and asks for each key once.
    pub fn sorted_by_key<K: Ord>(self, mut key: impl FnMut(D::Shared<'w, '_>) -> K) -> Self {
        let mut keyed: Vec<_> =
            self.handles().into_iter().map(|entity| (self.get(entity).map(&mut key), entity)).collect();
        keyed.sort_unstable();
        self.ordered(keyed.into_iter().map(|(_, entity)| entity))
    }

    /// Like [`sorted_by_key`](Self::sorted_by_key), by a comparison such as `f32::total_cmp`.
    pub fn sorted_by(
        self,
        mut compare: impl FnMut(D::Shared<'w, '_>, D::Shared<'w, '_>) -> std::cmp::Ordering,
    ) -> Self {
        let mut entities = self.handles();
        entities.sort_unstable();
        entities.sort_by(|&left, &right| match self.get(left).zip(self.get(right)) {
            Some((left, right)) => compare(left, right),
            None => std::cmp::Ordering::Equal,
        });
        self.ordered(entities.into_iter())
    }

    pub(super) fn handles(&self) -> Vec<Entity> {
        let structure = self.selector.matcher.structure;
        let spans = self.selector.spans();
        let entities = spans.iter().flat_map(|span| span.entities(structure));
        entities.map(|&entity| structure.slots().entity(entity)).collect()
    }

    pub(super) fn ordered(mut self, entities: impl Iterator<Item = Entity>) -> Self {
        self.is_confined = true;
        // An order takes no entity away, so look-ups stay on their fast path.
        self.selector.narrowing.get_or_insert_default().order = Some(entities.map(Entity::slot).collect());
        self
    }
}
