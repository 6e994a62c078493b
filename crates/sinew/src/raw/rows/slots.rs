//! Entity slots: who is alive, and where their row is.
//!
//! A handle must go stale when its entity dies, though the slot is used again. So each slot counts its occupants,
//! and a handle names a slot and one *generation*. A slot that runs out of generations is retired.

use super::renumber::Renumbered;
use crate::entity::Entity;
use crate::raw::{EntityIndex, PagedVec, Pages, Pass, Row, Stamp, TableId};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Location {
    pub table: TableId,
    pub row: Row,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    /// Of the occupant; of the next occupant while free; 0 once retired.
    pub generation: u32,
    /// The table is `NONE` unless someone lives here.
    pub at: Location,
}

impl Slot {
    pub(super) const fn free(generation: u32) -> Slot {
        Slot { generation, at: Location { table: TableId::NONE, row: Row::new(0) } }
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.at.table != TableId::NONE
    }
}

/// For slots whose occupant was brought back under an old handle: the generation to go on from, so that the
/// handles issued in between stay dead. Sorted by slot.
pub(super) type Resumptions = Arc<Vec<(EntityIndex, u32)>>;

#[derive(Default)]
pub(crate) struct Slots {
    pub(super) slots: PagedVec<Slot>,
    /// The last is reused first.
    pub(super) free: PagedVec<EntityIndex>,
    retired: usize,
    resume_at: Resumptions,
    renumbered: Renumbered,
}

#[derive(Default)]
pub(super) struct SlotsData {
    pub slots: Pages<[Slot]>,
    pub free: Pages<[EntityIndex]>,
    pub retired: usize,
    pub resume_at: Resumptions,
}

impl Slots {
    #[inline]
    pub fn all(&self) -> &[Slot] {
        &self.slots
    }

    /// Stands for who is alive, and where.
    pub fn stamp(&self) -> Stamp {
        self.slots.stamp()
    }

    pub fn living(&self) -> usize {
        self.slots.len() - self.free.len() - self.retired
    }

    /// Where a living entity is.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Option<Location> {
        let slot = self.slots.get(entity.slot().index())?;
        (slot.generation == entity.generation() && slot.is_alive()).then_some(slot.at)
    }

    /// The slot of a living entity.
    #[inline]
    pub fn index_of(&self, entity: Entity) -> Option<EntityIndex> {
        self.locate(entity).map(|_| entity.slot())
    }

    /// Where the living entity in this slot is.
    #[inline]
    pub fn location(&self, entity: EntityIndex) -> Location {
        self.slots[entity.index()].at
    }

    /// The handle of the living entity in this slot.
    #[inline]
    pub fn entity(&self, entity: EntityIndex) -> Entity {
        entity.with_generation(self.slots[entity.index()].generation)
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let living = self.slots.iter().enumerate().filter(|(_, slot)| slot.is_alive());
        living.map(|(index, slot)| EntityIndex::new(index).with_generation(slot.generation))
    }

    /// Panics unless `count` more entities fit, so that allocating cannot fail halfway through a spawn.
    #[inline]
    pub fn check_room(&self, count: usize) {
        let room = EntityIndex::NONE.index() - self.slots.len() + self.free.len();
        assert!(count <= room, "a world holds under 2^32 entities");
    }

    pub(super) fn reserve(&mut self, count: usize) {
        self.slots.reserve(count.saturating_sub(self.free.len()));
    }

    /// `Err` with the slot's occupant, if any, where a dead entity cannot be brought back into it.
    pub fn check_free(&self, entity: EntityIndex) -> Result<(), Option<Entity>> {
        match self.slots.get(entity.index()) {
            Some(slot) if slot.is_alive() => Err(Some(self.entity(entity))),
            Some(slot) if slot.generation == 0 => Err(None),
            _ => Ok(()),
        }
    }

    /// The handle that a spawn will get if `before` others come first, and nothing is despawned meanwhile.
    #[inline]
    pub fn upcoming(&self, before: usize) -> Entity {
        match before.checked_sub(self.free.len()) {
            Some(new) => EntityIndex::new(self.slots.len() + new).with_generation(1),
            None => self.entity(self.free[self.free.len() - 1 - before]),
        }
    }

    /// Gives the slot and its generation.
    #[inline(always)]
    pub(super) fn allocate(&mut self, at: Location) -> (EntityIndex, u32) {
        if let Some(entity) = self.free.pop() {
            let slot = self.slots.at_mut(entity.index());
            slot.at = at;
            return (entity, slot.generation);
        }
        let entity = EntityIndex::new(self.slots.len());
        self.slots.push(Slot { generation: 1, at });
        (entity, 1)
    }

    /// Allocates for `count` more rows of a table, exactly as that many calls of `allocate` would.
    /// Returns how many of the slots were used before.
    pub(super) fn allocate_rows(
        &mut self,
        table: TableId,
        rows: &mut PagedVec<EntityIndex>,
        count: usize,
    ) -> usize {
        // Growing can panic, which it must not once a slot is alive.
        self.reserve(count);
        let at = |row| Location { table, row: Row::new(row) };
        let recycled = count.min(self.free.len());
        for _ in 0..recycled {
            rows.push(self.allocate(at(rows.len())).0);
        }
        let first_new = self.slots.len();
        self.slots.extend(
            (rows.len()..rows.len() + count - recycled).map(|row| Slot { generation: 1, at: at(row) }),
        );
        rows.extend((first_new..self.slots.len()).map(EntityIndex::new));
        recycled
    }

    #[inline]
    pub(super) fn relocate(&mut self, entity: EntityIndex, at: Location) {
        self.slots.at_mut(entity.index()).at = at;
    }

    #[inline]
    pub(super) fn set_row(&mut self, entity: EntityIndex, row: Row) {
        self.slots.at_mut(entity.index()).at.row = row;
    }

    #[inline]
    pub(super) fn release(&mut self, entity: EntityIndex) {
        let resumed = if self.resume_at.is_empty() { None } else { self.take_resumed(entity) };
        let slot = self.slots.at_mut(entity.index());
        *slot = Slot::free(resumed.unwrap_or(slot.generation.wrapping_add(1)));
        if slot.generation == 0 {
            self.retired += 1;
        } else {
            self.free.push(entity);
        }
    }

    /// `set_row` and then `release`, for a world without a snapshot. `moved` may be the one released.
    #[inline]
    pub(super) fn release_unmarked(
        &mut self,
        entity: EntityIndex,
        generation: u32,
        moved: EntityIndex,
        row: Row,
    ) {
        let next = generation.wrapping_add(1);
        let is_usual = self.resume_at.is_empty() && next != 0;
        let slots = &mut self.slots.unmarked()[..];
        slots[moved.index()].at.row = row;
        if is_usual {
            slots[entity.index()] = Slot::free(next);
            self.free.push(entity);
        } else {
            std::hint::cold_path();
            self.release(entity);
        }
    }

    #[cold]
    fn take_resumed(&mut self, entity: EntityIndex) -> Option<u32> {
        let at = self.find_resumed(entity).ok()?;
        Some(Arc::make_mut(&mut self.resume_at).remove(at).1)
    }

    fn find_resumed(&self, entity: EntityIndex) -> Result<usize, usize> {
        self.resume_at.binary_search_by_key(&entity, |entry| entry.0)
    }

    /// Gives a free slot exactly this generation. Costs its distance from the end of the free list.
    pub(super) fn revive(&mut self, entity: EntityIndex, generation: u32, at: Location) {
        assert!(entity != EntityIndex::NONE);
        for unused in self.slots.len()..=entity.index() {
            self.slots.push(Slot::free(1));
            self.free.push(EntityIndex::new(unused));
        }
        self.free.remove(self.free.iter().rposition(|&free| free == entity).expect("a free slot"));
        let next = std::mem::replace(self.slots.at_mut(entity.index()), Slot { generation, at }).generation;
        // A free slot has no entry: releasing took it.
        if next > generation.saturating_add(1)
            && let Err(at) = self.find_resumed(entity)
        {
            Arc::make_mut(&mut self.resume_at).insert(at, (entity, next));
        }
    }

    pub(super) fn shrink(&mut self) {
        self.slots.shrink();
        self.free.shrink();
        self.renumbered = Renumbered::default();
    }

    pub(super) fn capture(&self) -> SlotsData {
        SlotsData {
            slots: self.slots.capture(),
            free: self.free.capture(),
            retired: self.retired,
            resume_at: Arc::clone(&self.resume_at),
        }
    }

    /// The pages in which the occupants may differ from a snapshot's, however that numbers its tables.
    pub(super) fn differing<'a>(&'a self, saved: &'a Pages<[Slot]>) -> impl Iterator<Item = usize> {
        let detour = self.renumbered.differing(&self.slots, saved);
        let is_suspect =
            move |page: &usize| detour.as_ref().is_none_or(|pages| pages.binary_search(page).is_ok());
        self.slots.differing(saved).filter(is_suspect)
    }

    /// `ids` has each table's id in the snapshot and in this world, sorted.
    pub(super) fn restore(&mut self, data: &SlotsData, ids: &[(TableId, TableId)]) {
        let is_renumbered = ids.iter().any(|(saved, own)| saved != own);
        let slots = if is_renumbered { self.renumbered.translate(&data.slots, ids) } else { &data.slots };
        self.slots.restore(slots, Pass::Apply);
        self.free.restore(&data.free, Pass::Apply);
        self.retired = data.retired;
        self.resume_at = Arc::clone(&data.resume_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOMEWHERE: Location = Location { table: TableId::new(0), row: Row::new(0) };
    const FIRST: EntityIndex = EntityIndex::new(0);

    fn spawn(slots: &mut Slots) -> Entity {
        let (entity, generation) = slots.allocate(SOMEWHERE);
        entity.with_generation(generation)
    }

    #[test]
    fn a_slot_retires_after_its_last_generation() {
        let mut slots = Slots::default();
        let first = spawn(&mut slots);
        slots.release(FIRST);
        slots.slots.at_mut(0).generation = u32::MAX;
        let last = spawn(&mut slots);
        assert_eq!((last.index(), last.generation()), (0, u32::MAX));
        slots.release(FIRST);
        assert_eq!(spawn(&mut slots).index(), 1);
        assert_eq!((slots.locate(first), slots.locate(last), slots.living()), (None, None, 1));
        assert_eq!(slots.check_free(FIRST), Err(None));
    }

    #[test]
    fn reviving_an_old_handle_keeps_later_ones_dead() {
        let mut slots = Slots::default();
        let old = spawn(&mut slots);
        slots.release(FIRST);
        let between = spawn(&mut slots);
        slots.release(FIRST);
        slots.revive(FIRST, old.generation(), SOMEWHERE);
        slots.release(FIRST);
        assert!(spawn(&mut slots).generation() > between.generation());
    }
}
