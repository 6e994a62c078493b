//! Visiting a query's entities with parents before their children.
//!
//! Sorting by depth would cost more than most loops. So the rows are walked in their own order, and an entity whose
//! ancestors have yet to have their turn first gives it to them. That order is kept until rows or links change.
//!
//! Where that happens to most entities, each such climb waits for memory at every step. So the rest are then put in the
//! same order by a few passes over small arrays.

use super::select::Selector;
use super::{Query, QueryFilter};
use crate::raw::{
    Descent, EntityIndex, Hierarchy, Member, Members, QueryData, Sieve, Stamps, StepList, TypeIndex,
};
use crate::relation::{Forest, Links};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// The cost of one ancestor that is out of turn pays for clearing an array of this many slots.
const SLOTS_PER_OVERDUE: usize = 256;
/// Passes are quicker if one step in this many is out of turn.
const STEPS_PER_OVERDUE: usize = 2;

/// An entity that matches.
type Node<'id> = (EntityIndex, Member<'id>);

/// Finds each entity's nearest matching ancestor, and remembers which ancestors have had their turn.
struct Tree<'id, 'a> {
    selector: &'a Selector<'a>,
    members: Members<'id, 'a>,
    links: &'a Links,
    /// Kept only for those with children.
    visited: FixedBitSet,
    /// For entities that do not match, so that a long chain of them is climbed once.
    nearest_above: FxHashMap<EntityIndex, Option<Node<'id>>>,
    chain: Vec<(Member<'id>, Option<Member<'id>>)>,
    /// How many have been recorded before their own turn.
    overdue: usize,
}

/// How many of the first entities are children of `parent` with none of their own.
#[inline]
fn count_leaves(forest: Forest<'_>, entities: &[EntityIndex], parent: Option<EntityIndex>) -> usize {
    entities.iter().take_while(|&&entity| forest.family(entity) == (parent, false)).count()
}

impl<'id> Tree<'id, '_> {
    #[inline(always)]
    fn node(&self, entity: EntityIndex) -> Option<Node<'id>> {
        let member = self.members.get(entity, |at| self.selector.matcher.admits(entity, at))?;
        let narrowing = self.selector.narrowing.as_ref();
        narrowing
            .is_none_or(|narrowing| narrowing.admits(self.selector.matcher, entity))
            .then_some((entity, member))
    }

    /// The entity itself if it matches, or else its nearest ancestor that does.
    #[inline(always)]
    fn nearest(&mut self, entity: EntityIndex) -> Option<Node<'id>> {
        self.node(entity).or_else(|| self.nearest_above(entity))
    }

    #[inline(never)]
    fn nearest_above(&mut self, from: EntityIndex) -> Option<Node<'id>> {
        let mut passed = Vec::new();
        let mut found = None;
        for entity in self.links.ancestors(from) {
            if let Some(known) =
                self.node(entity).map(Some).or_else(|| self.nearest_above.get(&entity).copied())
            {
                found = known;
                break;
            }
            passed.push(entity);
        }
        self.nearest_above.extend(passed.into_iter().map(|entity| (entity, found)));
        found
    }

    /// Records `from` and its matching ancestors that have yet to have their turn, highest first.
    #[inline(never)]
    fn record_overdue(&mut self, from: Node<'id>, steps: &mut StepList<'id>) {
        let mut next = Some(from);
        while let Some((entity, member)) = next.filter(|node| !self.visited.put(node.0.index())) {
            next = self.links.target(entity).and_then(|parent| self.nearest(parent));
            self.chain.push((member, next.map(|node| node.1)));
        }
        self.overdue += self.chain.len();
        self.chain.drain(..).rev().for_each(|(member, above)| steps.push(member, above));
    }

    fn is_scattered(&self, steps: &StepList<'id>) -> bool {
        self.overdue > 32 + self.visited.len() / SLOTS_PER_OVERDUE
            && self.overdue * STEPS_PER_OVERDUE > steps.len()
    }

    /// Records all that have yet to have their turn, which are among `rest`.
    #[inline(never)]
    fn record_rest(&mut self, mut rest: Vec<Node<'id>>, steps: &mut StepList<'id>) {
        const RECORDED: u32 = u32::MAX;
        rest.retain(|node| !self.visited.contains(node.0.index()));
        let forest = self.links.forest();
        let parents: Vec<_> = rest.iter().map(|node| forest.family(node.0).0).collect();
        let above: Vec<_> = parents.into_iter().map(|parent| self.nearest(parent?)).collect();

        // The position after the last stands for no ancestor, or one that has had its turn.
        let nobody = rest.len() as u32;
        let mut positions = vec![nobody; self.visited.len()];
        rest.iter().zip(0..).for_each(|(node, at)| positions[node.0.index()] = at);
        let waits_for = above.iter().map(|above| above.map_or(nobody, |node| positions[node.0.index()]));
        let mut waits_for: Vec<u32> = waits_for.chain([RECORDED]).collect();

        let mut order = Vec::with_capacity(rest.len());
        for mut at in 0..nobody {
            let lowest = order.len();
            while waits_for[at as usize] != RECORDED {
                order.push(at);
                at = std::mem::replace(&mut waits_for[at as usize], RECORDED);
            }
            order[lowest..].reverse();
        }
        steps.extend(order.iter().map(|&at| (rest[at as usize].1, above[at as usize].map(|node| node.1))));
    }

    fn record(&mut self, mut steps: StepList<'id>) -> StepList<'id> {
        let forest = self.links.forest();
        // Siblings tend to be neighbours, so the last parent is kept, with its nearest match.
        let (mut last_parent, mut above) = (None, None);
        let spans = self.selector.spans();
        let mut spans = self.members.of_spans(&spans);
        while let Some(mut neighbours) = spans.next() {
            while let Some((entity, member)) = neighbours.next() {
                let (parent, has_children) = forest.family(entity);
                if has_children && self.visited.put(entity.index()) {
                    continue;
                }
                if parent != last_parent {
                    let node = parent.and_then(|parent| self.nearest(parent));
                    if let Some(early) = node.filter(|node| !self.visited.contains(node.0.index())) {
                        self.record_overdue(early, &mut steps);
                        if self.is_scattered(&steps) {
                            steps.push(member, Some(early.1));
                            let mut rest = Vec::new();
                            std::iter::once(neighbours)
                                .chain(spans)
                                .for_each(|span| rest.extend(span.rest()));
                            self.record_rest(rest, &mut steps);
                            return steps;
                        }
                    }
                    (last_parent, above) = (parent, node.map(|node| node.1));
                }
                steps.push(member, above);
                if let Some(above) = above.filter(|_| !has_children) {
                    let siblings = count_leaves(forest, neighbours.entities(), parent);
                    steps.push_siblings(&mut neighbours, siblings, above);
                }
            }
        }
        steps
    }
}

impl<'w> Selector<'w> {
    /// The matching rows with parents first, recorded as written. `None` if the relation has never had a link.
    #[inline(never)]
    fn marked_descent(&self, relation: TypeIndex) -> Option<Descent<'w>> {
        let matcher = self.matcher;
        let links = matcher.links.get(relation)?;
        if matcher.marks {
            self.marked_spans();
        }
        let stamps = self.is_kept().then(|| {
            let mut stamps = Stamps::from_elem(links.stamp(), 1);
            matcher.stamps(&mut stamps);
            stamps
        });
        Some(matcher.state.descent(matcher.structure, stamps, |members, steps| {
            let visited = FixedBitSet::with_capacity(matcher.structure.slots().all().len());
            let (nearest_above, chain) = Default::default();
            Tree { selector: self, members, links, visited, nearest_above, chain, overdue: 0 }.record(steps)
        }))
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Visits each matching entity once, after all its ancestors along `R`, and reads the nearest
    /// ancestor that matches while the entity is written. Siblings come in the query's own order.
    ///
    /// It takes time linear in the entities, at any depth. The order is worked out again only after the query's
    /// entities or the links have changed.
    pub fn cascade<R: Hierarchy>(
        &mut self,
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        match self.selector.marked_descent(R::type_index()) {
            Some(descent) => self.lease.descend(&descent, visit),
            None => self.for_each(|item| visit(item, None)),
        }
    }
}
