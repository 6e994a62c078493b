//! Visiting a query's entities with parents before their children.
//!
//! The rows are walked in the query's own order, and an entity whose ancestors have yet to have their turn first gives
//! it to them. Working that out costs more than most loops, and in a game some entities come, go or move in every
//! frame. So the order is kept, and mended at the cost of what changed.
//!
//! | File | Job |
//! |---|---|
//! | `seating` | a number for each match, which most changes to other rows leave alone |
//! | `order` | the order, made from scratch |
//! | `repair` | making a kept order what one from scratch would be |
//! | `steps` | the order as the typed loop takes it |

mod order;
mod repair;
mod seating;
mod steps;

use super::select::Selector;
use super::{Query, QueryFilter};
use crate::raw::{Hierarchy, QueryData, TypeIndex, lock};
use order::CascadeOrder;
use std::sync::Mutex;

/// A query's orders. A loop takes one out, so each thread that cascades at once has its own.
#[derive(Default)]
pub(super) struct KeptOrders(Mutex<Vec<(OrderKey, Box<CascadeOrder>)>>);

/// An order's relation, or `None` for one whose rows differ with each loop, and of which only the memory is kept.
type OrderKey = Option<TypeIndex>;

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
        if matcher.marks {
            self.marked_spans();
        }
        let mut order = matcher.plan().cascades.take(self.is_kept().then_some(relation));
        match self.is_kept() {
            true => order.update(matcher, links),
            false => order.make_for_one_loop(matcher.structure, links, &self.spans()),
        }
        Some(order)
    }

    #[inline(never)]
    fn keep_order(&self, relation: TypeIndex, order: Box<CascadeOrder>) {
        lock(&self.matcher.plan().cascades.0).push((self.is_kept().then_some(relation), order));
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Visits each matching entity once, after all its ancestors along `R`, and reads the nearest
    /// ancestor that matches while the entity is written. Entities come in the query's own order, except that an
    /// ancestor is brought forward to just before its first descendant.
    ///
    /// It takes time linear in the entities, at any depth, though an `Up` or `Nearest` in the data climbs for each.
    /// The order is kept for the next loop, which mends it where entities or links have come or gone. One that does
    /// not follow the tables' rows, as that of a sorted query or of sparse data, is made again instead.
    pub fn cascade<R: Hierarchy>(
        &mut self,
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let Some(order) = self.selector.marked_order(R::type_index()) else {
            return self.for_each(|item| visit(item, None));
        };
        self.lease.descend(order.steps.blocks(), visit);
        self.selector.keep_order(R::type_index(), order);
    }
}
