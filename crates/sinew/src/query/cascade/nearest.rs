//! From entities and their links to seats.

use super::turns::{ROOT, VACANT};
use crate::raw::{Blank, ByEntity, EntityIndex, Places};
use crate::relation::{End, Links};

#[derive(Clone, Copy, PartialEq)]
struct NearestSeat(u32);

impl Blank for NearestSeat {
    const BLANK: &NearestSeat = &NearestSeat(VACANT);
}

#[derive(Default)]
pub(super) struct NearestSeats {
    /// A match's own seat. For the `passed`, what is above them, so that a chain of them is climbed once.
    by_entity: ByEntity<NearestSeat>,
    passed: Vec<EntityIndex>,
    waiting: Vec<EntityIndex>,
}

impl NearestSeats {
    #[inline]
    fn get(&self, entity: EntityIndex) -> u32 {
        self.by_entity.places().value(entity.index()).0
    }

    /// `VACANT` takes the seat away. It does nothing for `NONE`.
    #[inline]
    pub fn set(&mut self, entity: EntityIndex, seat: u32) {
        if entity != EntityIndex::NONE {
            self.by_entity.reach_unmarked(entity.index()).0 = seat;
        }
    }

    #[inline]
    pub fn own(&self, occupants: &[EntityIndex], entity: EntityIndex) -> Option<u32> {
        Some(self.get(entity)).filter(|&seat| occupants.get(seat as usize) == Some(&entity))
    }

    /// What is above the seat that has this occupant.
    #[inline(always)]
    pub fn above(&mut self, parents: Places<'_, EntityIndex>, occupant: EntityIndex) -> u32 {
        let Some(entity) = occupant.some() else { return VACANT };
        let Some(parent) = parents.value(entity.index()).some() else { return ROOT };
        match self.get(parent) {
            VACANT => self.climb(parents, parent),
            seat => seat,
        }
    }

    /// The first seat for which `above` may not give what is `known`. Its loop has no call and no store, and so has
    /// many loads under way at once.
    #[inline(never)]
    pub fn first_in_doubt(
        &self,
        parents: Places<'_, EntityIndex>,
        occupants: &[EntityIndex],
        known: &[u32],
    ) -> Option<usize> {
        let (parents, seats) = (parents.near(), self.by_entity.places().near());
        occupants.iter().zip(known).position(|(&entity, &known)| {
            let Some(&parent) = parents.get(entity.index()) else {
                return entity != EntityIndex::NONE || known != VACANT;
            };
            match seats.get(parent.index()) {
                Some(&NearestSeat(seat)) => seat != known || seat == VACANT,
                None => parent != EntityIndex::NONE || known != ROOT,
            }
        })
    }

    #[cold]
    #[inline(never)]
    fn climb(&mut self, parents: Places<'_, EntityIndex>, mut entity: EntityIndex) -> u32 {
        let first = self.passed.len();
        while entity != EntityIndex::NONE && self.get(entity) == VACANT {
            self.passed.push(entity);
            entity = parents.value(entity.index());
        }
        let seat = entity.some().map_or(ROOT, |entity| self.get(entity));
        (first..self.passed.len()).for_each(|at| self.set(self.passed[at], seat));
        seat
    }

    /// To be called before any seat or link changes.
    pub fn forget_climbs(&mut self) {
        while let Some(entity) = self.passed.pop() {
            self.set(entity, VACANT);
        }
    }

    /// Lists the seats below an entity that have no other match in between. `None` once the budget of links is spent.
    pub fn list_below(
        &mut self,
        links: &Links,
        occupants: &[EntityIndex],
        entity: EntityIndex,
        budget: &mut usize,
        seats: &mut Vec<u32>,
    ) -> Option<()> {
        self.waiting.clear();
        self.waiting.push(entity);
        while let Some(parent) = self.waiting.pop() {
            for (_, child) in links.list(parent, End::Target) {
                super::count_work(1);
                *budget = budget.checked_sub(1)?;
                match self.own(occupants, child) {
                    Some(seat) => seats.push(seat),
                    None => self.waiting.push(child),
                }
            }
        }
        Some(())
    }
}
