//! Keeping a cascade's order up to date.
//!
//! Twice it has to find some seats: those with another above them, and those that must offer their turns. After a few
//! changes it follows the links from what changed. Each link is likely to miss the cache, so after many changes it takes a pass
//! over all the seats instead.

use super::super::matcher::Matcher;
use super::nearest::NearestSeats;
use super::seating::Seating;
use super::steps::Steps;
use super::turns::{Turns, VACANT};
use crate::raw::{EntityIndex, Inputs, Places, Span, Structure};
use crate::relation::{Links, ParentsVersion};

/// Following one link costs about as much as a pass over this many seats.
const SEATS_PER_LINK: usize = 48;
/// Mending the order for one seat costs about as much as working it out for this many.
const SEATS_PER_CHANGE: usize = 8;
/// So many links are always followed, and so many changes mended.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct CascadeOrder {
    pub steps: Steps,
    seating: Seating,
    nearest: NearestSeats,
    turns: Turns,
    lists: RepairLists,
    /// What it is the order of.
    lineage: u64,
    /// `None` for rows that have no stamps.
    rows: Option<Inputs>,
    parents: ParentsVersion,
}

/// The memory that a repair needs, which serves the next one too.
#[derive(Default)]
struct RepairLists {
    /// Seats with their new occupants, and once those have sat down, with their old ones.
    reseated: Vec<(u32, EntityIndex)>,
    /// Seats with what is now above them.
    grafts: Vec<(u32, u32)>,
    seats: Vec<u32>,
}

impl CascadeOrder {
    /// Makes it the order of the `given` rows, or else of the query's own matches.
    pub fn update(&mut self, matcher: Matcher<'_>, links: &Links, given: Option<&[Span]>) {
        let Matcher { structure, state, .. } = matcher;
        if self.lineage != structure.version().lineage {
            *self = CascadeOrder { lineage: structure.version().lineage, ..CascadeOrder::default() };
        }
        let (rows, parents) = (given.is_none().then(|| state.inputs(structure, &matcher)), links.parents());
        let own = (given.is_none() && rows != self.rows).then(|| matcher.spans());
        let new_rows = given.or(own.as_deref());
        if new_rows.is_none() && parents.version() == self.parents {
            return;
        }
        self.lists.reseated.clear();
        let (tables, limit) = (given.is_none().then(|| state.tables()), self.allowance(SEATS_PER_CHANGE));
        match new_rows {
            Some(rows)
                if self
                    .seating
                    .list_changes(structure, tables, rows, limit, &mut self.lists.reseated)
                    .is_none() =>
            {
                self.start_afresh(structure, parents.places(), tables, rows);
            }
            _ => self.repair(structure, links, parents.changed_since(self.parents)),
        }
        self.nearest.forget_climbs();
        (self.rows, self.parents) = (rows, parents.version());
    }

    fn allowance(&self, seats_for_each: usize) -> usize {
        FEW + self.seating.occupants.len() / seats_for_each
    }

    /// It costs the seats, and not the slots.
    #[inline(never)]
    fn start_afresh(
        &mut self,
        structure: &Structure,
        parents: Places<'_, EntityIndex>,
        tables: Option<&[Span]>,
        matches: &[Span],
    ) {
        let CascadeOrder { steps, seating, nearest, turns, .. } = self;
        seating.occupants.iter().for_each(|&entity| nearest.set(entity, VACANT));
        seating.reseat(structure, tables, matches);
        seating.occupants.iter().zip(0..).for_each(|(&entity, seat)| nearest.set(entity, seat));
        turns.above.clear();
        turns.above.extend(seating.occupants.iter().map(|&entity| nearest.above(parents, entity)));
        turns.build(structure, seating, steps);
    }

    /// `relinked` has at least the entities with another parent, if those are known.
    fn repair(&mut self, structure: &Structure, links: &Links, relinked: Option<&[EntityIndex]>) {
        let occupants = &mut self.seating.occupants;
        for (seat, entity) in &mut self.lists.reseated {
            // The last occupant may already have been given its next seat.
            if self.nearest.own(occupants, occupants[*seat as usize]) == Some(*seat) {
                self.nearest.set(occupants[*seat as usize], VACANT);
            }
            self.nearest.set(*entity, *seat);
            std::mem::swap(entity, &mut occupants[*seat as usize]);
        }
        self.lists.grafts.clear();
        if relinked.and_then(|relinked| self.find_grafts_by_links(links, relinked)).is_none() {
            self.find_grafts_in_a_pass(links.parents().places());
        }
        if self.lists.grafts.is_empty() {
            return;
        }
        self.lists.seats.clear();
        self.turns.regraft(&self.lists.grafts, &mut self.lists.seats);
        let is_worth_mending = self.lists.grafts.len() <= self.allowance(SEATS_PER_CHANGE);
        match is_worth_mending && self.make_offers(links).is_some() {
            true => self.turns.rewrite(structure, &self.seating, &mut self.steps),
            false => self.turns.build(structure, &self.seating, &mut self.steps),
        }
    }

    /// Lists nothing unless it lists all.
    fn find_grafts_by_links(&mut self, links: &Links, relinked: &[EntityIndex]) -> Option<()> {
        let changes = 2 * self.lists.reseated.len() + relinked.len();
        let mut budget = self.allowance(SEATS_PER_LINK).checked_sub(changes)?;
        let CascadeOrder { seating: Seating { occupants, .. }, nearest, turns, lists, .. } = self;
        lists.seats.clear();
        for &(seat, old) in &lists.reseated {
            lists.seats.push(seat);
            for entity in [old, occupants[seat as usize]] {
                nearest.list_below(links, occupants, entity, &mut budget, &mut lists.seats)?;
            }
        }
        for &entity in relinked {
            match nearest.own(occupants, entity) {
                Some(seat) => lists.seats.push(seat),
                None => nearest.list_below(links, occupants, entity, &mut budget, &mut lists.seats)?,
            }
        }
        let parents = links.parents().places();
        let seats = lists.seats.iter().map(|&seat| (seat, nearest.above(parents, occupants[seat as usize])));
        lists.grafts.extend(seats.filter(|&(seat, above)| above != turns.above[seat as usize]));
        Some(())
    }

    #[inline(never)]
    fn find_grafts_in_a_pass(&mut self, parents: Places<'_, EntityIndex>) {
        super::count_work(self.turns.above.len());
        let (occupants, known, mut seat) = (&self.seating.occupants, &self.turns.above, 0);
        while let Some(skipped) = self.nearest.first_in_doubt(parents, &occupants[seat..], &known[seat..]) {
            seat += skipped;
            let above = self.nearest.above(parents, occupants[seat]);
            if above != known[seat] {
                self.lists.grafts.push((seat as u32, above));
            }
            seat += 1;
        }
    }

    /// The listed seats have fallen back to their own turns, so they and their children make offers, as the grafted do.
    fn make_offers(&mut self, links: &Links) -> Option<()> {
        let mut budget = self.allowance(2 * SEATS_PER_LINK);
        let CascadeOrder { seating: Seating { occupants, .. }, nearest, turns, lists, .. } = self;
        let seats = &mut lists.seats;
        // Each of them had a child, and most have more.
        let are_listed = 2 * seats.len() <= budget
            && (0..seats.len()).all(|at| {
                nearest
                    .list_below(links, occupants, occupants[seats[at] as usize], &mut budget, seats)
                    .is_some()
            });
        if !are_listed {
            return turns.offer_all();
        }
        seats.iter().chain(lists.grafts.iter().map(|graft| &graft.0)).try_for_each(|&seat| turns.offer(seat))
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
