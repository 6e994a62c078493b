//! Mending a cascade's order after some rows and links have changed.
//!
//! 1. An entity with another seat or parent may be why its ancestors have their turn, so its whole line loses it.
//! 2. Each of those takes the lowest turn among its seat and its children's, and offers that to its ancestors.
//! 3. The steps of each turn that anyone left or joined are written again.
//!
//! Once that looks set to cost more than starting afresh, it gives up.

use super::order::{CascadeNode, CascadeOrder, NEVER, descend_line};
use crate::raw::{CascadeStep, EntityIndex, Span, Structure};
use crate::relation::{End, Links};

/// Mending one change costs about as much as working out the order for this many seats.
const SEATS_PER_CHANGE: usize = 16;
/// So many changes are always mended.
const FEW: usize = 8;

/// The memory that a repair needs, which serves the next one too.
#[derive(Default)]
pub(super) struct RepairLists {
    /// Seats with their new occupants.
    reseated: Vec<(u32, EntityIndex)>,
    /// Those who have to find their turn again.
    unsettled: Vec<EntityIndex>,
    /// A bit for each turn whose steps are out of date.
    stale: Vec<u64>,
    steps: Vec<CascadeStep>,
    /// How many more nodes it may visit.
    budget: usize,
}

impl RepairLists {
    #[inline]
    fn outdate(&mut self, turn: u32) {
        if turn != NEVER {
            self.stale[turn as usize / 64] |= 1 << (turn % 64);
        }
    }

    #[inline]
    fn spend(&mut self) -> Option<()> {
        #[cfg(test)]
        tests::WORK.with(|work| work.set(work.get() + 1));
        self.budget = self.budget.checked_sub(1)?;
        Some(())
    }
}

impl CascadeOrder {
    /// `new_rows` has the query's tables and matches, if those may have changed, and `relinked` at least the entities
    /// with another parent. After `None`, the order has to be built again.
    pub(super) fn repair(
        &mut self,
        structure: &Structure,
        links: &Links,
        new_rows: Option<[&[Span]; 2]>,
        relinked: &[EntityIndex],
    ) -> Option<()> {
        let seats = self.seating.occupants.len();
        if relinked.len() > FEW + seats || self.unseated.len() > self.nodes.len() {
            return None;
        }
        let lists = &mut self.lists;
        lists.reseated.clear();
        lists.unsettled.clear();
        lists.stale.clear();
        lists.stale.resize(seats.div_ceil(64), 0);
        lists.budget = 8 * FEW + seats;
        let limit = FEW + seats / SEATS_PER_CHANGE;
        if let Some(rows) = new_rows {
            self.seating.list_changes(structure, rows, limit, &mut lists.reseated)?;
        }
        for at in 0..self.lists.reseated.len() {
            let (seat, new) = self.lists.reseated[at];
            self.reseat(seat, new)?;
        }
        let parents = links.parents().places();
        let mut spare = limit - self.lists.reseated.len();
        for &entity in relinked {
            let node = self.node(entity);
            if node.turn != NEVER && node.parent != parents.value(entity.index()) {
                spare = spare.checked_sub(1)?;
                self.unsettle(entity)?;
            }
        }
        for at in 0..self.lists.unsettled.len() {
            self.settle(links, self.lists.unsettled[at])?;
        }
        for word in 0..self.lists.stale.len() {
            // Rewriting a turn can only outdate later ones.
            while let Some(bit) =
                std::num::NonZero::new(self.lists.stale[word]).map(|bits| bits.trailing_zeros())
            {
                self.rewrite(structure, links, word as u32 * 64 + bit)?;
                self.lists.stale[word] &= !(1 << bit);
            }
        }
        Some(())
    }

    /// Blank for `NONE`.
    #[inline]
    fn node(&self, entity: EntityIndex) -> CascadeNode {
        self.nodes.places().value(entity.index())
    }

    fn reseat(&mut self, seat: u32, new: EntityIndex) -> Option<()> {
        // It may already have been given its next seat.
        if let Some(old) = self.seating.occupants[seat as usize].some()
            && self.node(old).seat == seat
        {
            self.unsettle(old)?;
            self.nodes.reach_unmarked(old.index()).seat = NEVER;
        }
        if new != EntityIndex::NONE {
            self.unsettle(new)?;
            self.nodes.reach_unmarked(new.index()).seat = seat;
        }
        self.seating.occupants[seat as usize] = new;
        Some(())
    }

    /// Takes the turn from the entity, and from all who share it.
    fn unsettle(&mut self, entity: EntityIndex) -> Option<()> {
        let turn = self.node(entity).turn;
        if turn == NEVER {
            self.lists.unsettled.push(entity);
            return Some(());
        }
        self.lists.outdate(turn);
        let mut next = self.seating.occupants[turn as usize];
        while self.node(next).turn == turn {
            self.lists.spend()?;
            self.lists.unsettled.push(next);
            let node = self.nodes.reach_unmarked(next.index());
            (node.turn, next) = (NEVER, node.parent);
        }
        Some(())
    }

    /// Finds the entity's turn, and gives it to each ancestor that has a later one.
    fn settle(&mut self, links: &Links, mut entity: EntityIndex) -> Option<()> {
        let mut turn = self.node(entity).seat;
        for (_, child) in links.list(entity, End::Target) {
            self.lists.spend()?;
            turn = turn.min(self.node(child).turn);
        }
        let parents = links.parents().places();
        while entity != EntityIndex::NONE && self.node(entity).turn > turn {
            self.lists.spend()?;
            let node = self.nodes.reach_unmarked(entity.index());
            if node.turn == NEVER && node.seat == NEVER {
                self.unseated.push(entity);
            }
            self.lists.outdate(node.turn);
            self.lists.outdate(turn);
            (node.turn, node.parent) = (turn, parents.value(entity.index()));
            entity = node.parent;
        }
        Some(())
    }

    /// The earlier turns are up to date.
    fn rewrite(&mut self, structure: &Structure, links: &Links, turn: u32) -> Option<()> {
        let mut entity = self.seating.occupants[turn as usize];
        while self.node(entity).turn == turn {
            self.line.push(entity);
            entity = self.node(entity).parent;
        }
        let above = self.node(entity).nearest;
        let RepairLists { steps, unsettled: renamed, .. } = &mut self.lists;
        steps.clear();
        renamed.clear();
        descend_line(structure, &mut self.nodes, &mut self.line, above, steps, |entity| renamed.push(entity));
        self.steps.replace(turn, steps);
        while let Some(parent) = self.lists.unsettled.pop() {
            for (_, child) in links.list(parent, End::Target) {
                self.lists.spend()?;
                self.lists.outdate(self.node(child).turn);
            }
        }
        Some(())
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::prelude::*;
    use std::cell::Cell;

    thread_local! {
        /// How many nodes have been visited to make or mend an order.
        pub static WORK: Cell<usize> = const { Cell::new(0) };
    }

    #[derive(Component, Clone)]
    struct Depth(u32);
    #[derive(Component, Clone)]
    struct Marked;

    fn work(world: &mut World) -> usize {
        WORK.set(0);
        let mut query = world.query_mut::<&mut Depth>();
        query.cascade::<ChildOf>(|own, above| own.0 = above.map_or(0, |above| above.0 + 1));
        WORK.get()
    }

    #[test]
    fn a_change_to_a_large_forest_costs_a_few_nodes() -> Result<(), Error> {
        let mut random = fastrand::Rng::with_seed(5);
        let mut world = World::new();
        let mut crowd = world.spawn_batch((0..5000).map(|_| Depth(0)));
        random.shuffle(&mut crowd);
        (1..5000).try_for_each(|at| world.relate(crowd[at], ChildOf, crowd[random.usize(..at)]))?;
        world.insert(crowd[9], Marked)?;
        assert!(work(&mut world) >= 5000);

        world.spawn(Marked);
        assert_eq!(work(&mut world), 0);
        let snapshot = world.snapshot()?;
        type WorldEdit<'a> = &'a dyn Fn(&mut World) -> Result<(), Error>;
        let edits: [WorldEdit<'_>; 5] = [
            &|world| world.relate(crowd[700], ChildOf, crowd[3]),
            &|world| world.insert(crowd[100], Marked),
            &|world| world.despawn(crowd[4999]),
            &|world| {
                let child = world.spawn(Depth(0));
                world.relate(child, ChildOf, crowd[2000])
            },
            &|world| world.restore(&snapshot),
        ];
        for edit in edits {
            edit(&mut world)?;
            let visited = work(&mut world);
            assert!((1..150).contains(&visited), "{visited} nodes");
        }
        Ok(())
    }
}
