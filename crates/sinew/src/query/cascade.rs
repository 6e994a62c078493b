//! Visiting a query's entities with parents before their children.
//!
//! Sorting by depth would cost more than most loops. So the rows are walked in their own order, and an entity whose
//! ancestors have yet to have their turn first gives it to them.

use super::select::Selector;
use super::{Query, QueryFilter};
use crate::raw::{EntityIndex, Hierarchy, QueryData, RowFilter};
use crate::relation::Links;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// Finds each entity's nearest matching ancestor, and remembers which ancestors have had their turn.
struct Tree<'a> {
    selector: &'a Selector<'a>,
    links: &'a Links,
    /// Kept only for those with children.
    visited: FixedBitSet,
    /// For entities that do not match, so that a long chain of them is climbed once.
    nearest_above: FxHashMap<EntityIndex, Option<EntityIndex>>,
}

impl Tree<'_> {
    /// The entity itself if it matches, or else its nearest ancestor that does.
    #[inline(never)]
    fn nearest(&mut self, from: EntityIndex) -> Option<EntityIndex> {
        let mut passed = Vec::new();
        let mut found = None;
        for entity in std::iter::once(from).chain(self.links.ancestors(from)) {
            let matches =
                self.selector.admits(entity, self.selector.matcher.structure.slots().location(entity));
            if let Some(known) =
                matches.then_some(Some(entity)).or_else(|| self.nearest_above.get(&entity).copied())
            {
                found = known;
                break;
            }
            passed.extend((entity != from).then_some(entity));
        }
        self.nearest_above.extend(passed.into_iter().map(|entity| (entity, found)));
        found
    }

    /// `from` and its matching ancestors that have yet to have their turn, each with its own nearest, lowest first.
    #[inline(never)]
    fn overdue(&mut self, from: EntityIndex, chain: &mut Vec<(EntityIndex, Option<EntityIndex>)>) {
        let mut next = Some(from);
        while let Some(entity) = next.filter(|entity| !self.visited.put(entity.index())) {
            next = self.links.target(entity).and_then(|parent| self.nearest(parent));
            chain.push((entity, next));
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Visits each matching entity once, after all its ancestors along `R`, and reads the nearest
    /// ancestor that matches while the entity is written. Siblings come in the query's own order.
    ///
    /// It takes time linear in the entities, at any depth.
    pub fn cascade<R: Hierarchy>(
        &mut self,
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let selector = &self.selector;
        let Some(links) = selector.matcher.links.get(R::type_index()) else {
            return self.for_each(|item| visit(item, None));
        };
        let spans = selector.marked_spans();
        let visited = FixedBitSet::with_capacity(selector.matcher.structure.slots().all().len());
        let mut tree = Tree { selector, links, visited, nearest_above: FxHashMap::default() };
        let mut chain = Vec::new();
        let forest = links.forest();
        self.lease.reborrow().with_members(|mut members| {
            // Siblings tend to be neighbours, so the last parent is kept, with its nearest match.
            let (mut parent, mut above) = (EntityIndex::NONE, None);
            for mut run in members.runs(&spans) {
                while let Some(member) = run.next() {
                    let (own_parent, has_children) = forest.family(member.entity());
                    if has_children && tree.visited.put(member.entity().index()) {
                        continue;
                    }
                    let Some(own_parent) = own_parent else {
                        members.visit(member, None, &mut visit);
                        continue;
                    };
                    if own_parent != parent {
                        parent = own_parent;
                        above = members
                            .get(parent, selector)
                            .or_else(|| members.get(tree.nearest(parent)?, selector));
                        if let Some(early) =
                            above.filter(|above| !tree.visited.contains(above.entity().index()))
                        {
                            tree.overdue(early.entity(), &mut chain);
                            while let Some((entity, its_above)) = chain.pop() {
                                let open = |entity| members.get(entity, selector).expect("it matches");
                                members.visit(open(entity), its_above.map(open), &mut visit);
                            }
                        }
                    }
                    let Some(above) = above else {
                        members.visit(member, None, &mut visit);
                        continue;
                    };
                    members.visit(member, Some(above), &mut visit);
                    members.visit_while(
                        &mut run,
                        move |next| forest.is_leaf_of(next, own_parent),
                        above,
                        &mut visit,
                    );
                }
            }
        });
    }
}
