//! Visiting a query's entities with parents before their children.
//!
//! The rows are walked in the query's own order, and an entity whose ancestors have yet to have their turn first gives
//! it to them. Working that out costs more than most loops, and in a game some entities come, go or move in every
//! frame. So the order is kept, and mended at the cost of what changed.
//!
//! | File | Job |
//! |---|---|
//! | `seating` | a number for each match, which most changes to other rows leave alone |
//! | `nearest` | from entities and their links to seats |
//! | `turns` | the order of the seats, made from scratch or mended |
//! | `steps` | the order as the typed loop takes it |
//! | `order` | finding what has changed, and keeping all those up to date |

mod nearest;
mod order;
mod seating;
mod steps;
mod turns;

use super::select::Selector;
use super::{Query, QueryFilter};
use crate::raw::{Hierarchy, QueryData, TypeIndex, lock};
use order::CascadeOrder;
use std::sync::Mutex;

/// A query's orders. A loop takes one out, so each thread that cascades at once has its own.
#[derive(Default)]
pub(super) struct KeptOrders(Mutex<Vec<(OrderKey, Box<CascadeOrder>)>>);

/// An order's relation, and whether its rows are the query's own, which have stamps.
type OrderKey = (TypeIndex, bool);

/// Tells the tests how many seats or links were visited.
#[inline(always)]
fn count_work(_visited: usize) {
    #[cfg(test)]
    order::tests::WORK.with(|work| work.set(work.get() + _visited));
}

impl KeptOrders {
    fn take(&self, key: OrderKey) -> Box<CascadeOrder> {
        let mut kept = lock(&self.0);
        let at = kept.iter().rposition(|order| order.0 == key);
        at.map(|at| kept.swap_remove(at).1).unwrap_or_default()
    }
}

impl Selector<'_> {
    /// The matching rows with parents first, recorded as written. `None` if the relation has never had a link.
    #[inline(never)]
    fn marked_order(&self, relation: TypeIndex) -> Option<Box<CascadeOrder>> {
        let matcher = self.matcher;
        let links = matcher.links.get(relation)?;
        let given = (!self.is_kept()).then(|| self.marked_spans());
        if matcher.marks && given.is_none() {
            match matcher.state.whole_tables() {
                Some(tables) => matcher.mark(&tables),
                None => _ = self.marked_selection(),
            }
        }
        let mut order = matcher.plan().cascades.take((relation, self.is_kept()));
        order.update(matcher, links, given.as_deref());
        Some(order)
    }

    #[inline(never)]
    fn keep_order(&self, relation: TypeIndex, order: Box<CascadeOrder>) {
        lock(&self.matcher.plan().cascades.0).push(((relation, self.is_kept()), order));
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Visits each matching entity once, after all its ancestors along `R`, and reads the nearest
    /// ancestor that matches while the entity is written. Entities come in the query's own order, except that an
    /// ancestor is brought forward to just before its first descendant.
    ///
    /// It takes time linear in the entities, at any depth. The order is kept for the next loop, which mends it where
    /// entities or links have come or gone. One that does not follow the tables' rows, as that of a sorted query or of
    /// sparse data, is made again when its rows change.
    pub fn cascade<R: Hierarchy>(
        &mut self,
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let Some(mut order) = self.selector.marked_order(R::type_index()) else {
            return self.for_each(|item| visit(item, None));
        };
        let matcher = &self.selector.matcher;
        self.lease.descend(&mut order.steps.blocks, matcher, matcher.plan().tracked.is_empty(), visit);
        self.selector.keep_order(R::type_index(), order);
    }
}
