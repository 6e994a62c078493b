//! Narrowing and ordering a query by things known only at run time.
//!
//! A query's state is cached by its types, so a term that names an entity cannot be part of it. Such terms are
//! kept beside it, and where one can list its own matches, a loop starts from that list.

use super::matcher::Matcher;
use super::{Expr, Mismatch, Query, QueryFilter, Term};
use crate::entity::Entity;
use crate::raw::{EntityIndex, QueryData, Relation, Spans};
use crate::relation::End;
use crate::types::IsA;

#[derive(Clone, Default)]
pub(super) struct Narrowing {
    /// Each must hold.
    parts: Vec<Expr>,
    /// The entities that matched when the query was sorted, in that order.
    order: Option<Vec<EntityIndex>>,
}

/// Exactly the entities that meet the expression, where they can be listed.
fn members(part: &Expr, Matcher { structure, links, .. }: Matcher<'_>) -> Option<Vec<EntityIndex>> {
    let living = |entity| structure.slots().index_of(entity).into_iter();
    match *part {
        Expr::Term(Term::Family { base, with_base }) => {
            let descendants = living(base).flat_map(|base| links.descendants(IsA::type_index(), base));
            Some(living(base).filter(|_| with_base).chain(descendants).collect())
        }
        Expr::Term(Term::Link(relation, Some(target))) => {
            let list = living(target).flat_map(|target| links.list(relation.index, target, End::Target));
            Some(list.map(|(_, source)| source).collect())
        }
        _ => None,
    }
}

impl Narrowing {
    pub fn admits(&self, matcher: Matcher<'_>, entity: EntityIndex) -> bool {
        self.parts.iter().all(|part| part.holds(|term| matcher.passes(entity, term)))
    }

    /// The parts that a living entity fails, each under the name of the method that added it.
    pub fn mismatches(&self, matcher: Matcher<'_>, entity: EntityIndex) -> impl Iterator<Item = Mismatch> {
        let slots = matcher.structure.slots();
        let handle = move |other| {
            slots.index_of(other).map_or_else(|| "a dead entity".to_owned(), |_| other.to_string())
        };
        let failed = self.parts.iter().filter(move |part| !part.holds(|term| matcher.passes(entity, term)));
        failed.filter_map(move |part| {
            let (term, is_wanted) = match part {
                Expr::Not(inner) => (&**inner, false),
                _ => (part, true),
            };
            let (method, other, reason) = match *term {
                Expr::Term(Term::Family { base, .. }) if base == slots.entity(entity) => {
                    ("derived_from", base, "it is the base itself".to_owned())
                }
                Expr::Term(Term::Family { base, with_base }) => (
                    if with_base { "is_a" } else { "derived_from" },
                    base,
                    format!("it is not in the family of {}", handle(base)),
                ),
                Expr::Term(Term::Link(_, Some(target))) if is_wanted => {
                    ("related_to", target, format!("it has no such link to {}", handle(target)))
                }
                Expr::Term(Term::Link(_, Some(target))) => {
                    ("not_related_to", target, format!("it has such a link to {}", handle(target)))
                }
                _ => return None,
            };
            Some(Mismatch::new(format!("{method}({})", handle(other)), reason))
        })
    }

    pub fn select<'w>(&self, matcher: Matcher<'w>) -> Spans<'w> {
        let Matcher { structure, state, .. } = matcher;
        let keep = |settled: Option<usize>| {
            move |entity, at| {
                let mut open = self.parts.iter().enumerate().filter(|(part, _)| Some(*part) != settled);
                matcher.admits(entity, at)
                    && open.all(|(_, part)| part.holds(|term| matcher.passes(entity, term)))
            }
        };
        let listed =
            || self.parts.iter().enumerate().find_map(|(at, part)| Some((at, members(part, matcher)?)));
        if let Some(order) = &self.order {
            state.select_entities(structure, order.iter().copied(), keep(None))
        } else if let Some((part, members)) = listed() {
            state.select_entities(structure, members.into_iter(), keep(Some(part)))
        } else {
            let spans = matcher.select();
            state.select_entities(
                structure,
                spans.iter().flat_map(|span| span.entities(structure)).copied(),
                keep(None),
            )
        }
    }
}

/// Each of these gives a narrower or reordered query, on which every method works. To keep using the
/// original, call [`reborrow`](Query::reborrow) first.
impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    pub(super) fn narrowing(&mut self) -> &mut Narrowing {
        self.lease.narrow();
        self.selector.narrowing.get_or_insert_default()
    }

    fn narrowed(mut self, part: Expr) -> Self {
        self.narrowing().parts.push(part);
        self
    }

    /// Keeps the family of `base`: itself, and whatever `IsA` it at any depth. A loop costs the family,
    /// not the world.
    pub fn is_a(self, base: Entity) -> Self {
        self.narrowed(Expr::Term(Term::Family { base, with_base: true }))
    }

    /// Like [`is_a`](Self::is_a), without `base` itself.
    pub fn derived_from(self, base: Entity) -> Self {
        self.narrowed(Expr::Term(Term::Family { base, with_base: false }))
    }

    /// Keeps the sources of links to `target`, in their order. A loop costs those links.
    pub fn related_to<R: Relation>(self, target: Entity) -> Self {
        self.narrowed(Expr::Term(Term::Link(R::info(), Some(target))))
    }

    /// Keeps the entities that have no such link to `target`.
    pub fn not_related_to<R: Relation>(self, target: Entity) -> Self {
        self.narrowed(Expr::Term(Term::Link(R::info(), Some(target))).negated())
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

    fn handles(&self) -> Vec<Entity> {
        let structure = self.selector.matcher.structure;
        self.selector
            .spans()
            .iter()
            .flat_map(|span| span.entities(structure))
            .map(|&entity| structure.slots().entity(entity))
            .collect()
    }

    fn ordered(mut self, entities: impl Iterator<Item = Entity>) -> Self {
        self.is_confined = true;
        // An order takes no entity away, so look-ups stay on their fast path.
        self.selector.narrowing.get_or_insert_default().order = Some(entities.map(Entity::slot).collect());
        self
    }
}
