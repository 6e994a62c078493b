//! Finding, for many entities, the nearest ancestor that holds a component.
//!
//! Climbing from each would cost a deep tree the square of its depth. Siblings tend to be neighbours, so they share
//! one climb. Once the climbs have taken long enough to pay for it, a table by slot remembers every answer.

use super::words::word_of;
use super::{Found, Sieve, WORD};
use crate::raw::{EntityIndex, Structure, TableId, TypeInfo, low_bits, ones};

/// The way to a component on an ancestor.
#[derive(Clone, Copy)]
pub struct Climb {
    pub(crate) relation: &'static TypeInfo,
    /// Whether the entity's own component comes first.
    pub(crate) with_self: bool,
}

/// Clearing this many entries of the table of answers costs about as much as one step.
const SLOTS_PER_STEP: usize = 32;

pub(crate) struct Climber {
    component: &'static TypeInfo,
    climb: Climb,
    /// A bit for each of the last word of entities whose answer may differ from that of the one before.
    firsts: u64,
    /// The answers at those bits; `NONE` where there is no holder.
    holders: [EntityIndex; WORD],
    /// The last parent, and the holder at or above it.
    last: (EntityIndex, EntityIndex),
    /// How many entities without the component it has passed.
    steps: usize,
    /// By slot, the holder above an entity that is none, or else the entity itself if that is not known.
    known: Vec<EntityIndex>,
    path: Vec<EntityIndex>,
}

impl Climber {
    pub(super) fn new(component: &'static TypeInfo, climb: Climb) -> Climber {
        let none = EntityIndex::NONE;
        let (known, path) = (Vec::new(), Vec::new());
        Climber {
            component,
            climb,
            firsts: 0,
            holders: [none; WORD],
            last: (none, none),
            steps: 0,
            known,
            path,
        }
    }

    pub fn relation(&self) -> &'static TypeInfo {
        self.climb.relation
    }

    /// Finds the holder for each of the `open` entities. `parent_of` gives `NONE` for a root.
    #[inline]
    pub fn find(
        &mut self,
        structure: &Structure,
        entities: &[EntityIndex],
        open: u64,
        parent_of: impl Fn(EntityIndex) -> EntityIndex + Copy,
    ) {
        // Where each climb starts. These are read all together, so that their cache misses overlap.
        let mut starts = [self.last.0; WORD + 1];
        starts[1..].iter_mut().zip(entities).for_each(|(start, &entity)| *start = parent_of(entity));
        if self.climb.with_self {
            ones(self.own(structure, entities)).for_each(|at| starts[at + 1] = entities[at]);
        }
        let differs: [bool; WORD] = std::array::from_fn(|at| starts[at] != starts[at + 1]);
        // An entity that is not open gets the answer of the one before, so the next cannot go by that.
        self.firsts = (word_of(&differs, |differs| differs) | !(open << 1)) & open & low_bits(entities.len());
        for at in ones(self.firsts) {
            let start = starts[at + 1];
            if start != self.last.0 {
                self.last = (start, self.holder_from(structure, start, parent_of));
            }
            self.holders[at] = self.last.1;
        }
    }

    /// Those of the entities that hold the component themselves.
    fn own(&self, structure: &Structure, entities: &[EntityIndex]) -> u64 {
        let slots = structure.slots().all();
        let table_of = |entity: &EntityIndex| slots[entity.index()].at.table;
        let first = entities.first().map_or(TableId::NONE, table_of);
        if self.component.options.sparse
            || entities.is_empty()
            || entities.iter().any(|entity| table_of(entity) != first)
        {
            return word_of(entities, |entity| structure.holds(entity, self.component));
        }
        if structure.table(first).has(self.component.index) { low_bits(entities.len()) } else { 0 }
    }

    /// The entity if it is a holder, or else the nearest above it.
    #[inline]
    fn holder_from(
        &mut self,
        structure: &Structure,
        mut entity: EntityIndex,
        parent_of: impl Fn(EntityIndex) -> EntityIndex,
    ) -> EntityIndex {
        self.path.clear();
        while entity != EntityIndex::NONE && !structure.holds(entity, self.component) {
            if let Some(&holder) = self.known.get(entity.index()).filter(|&&holder| holder != entity) {
                entity = holder;
                break;
            }
            self.path.push(entity);
            entity = parent_of(entity);
        }
        self.steps += self.path.len();
        let slots = structure.slots().all().len();
        if self.steps > WORD + slots / SLOTS_PER_STEP {
            if self.known.is_empty() {
                self.known.extend((0..slots).map(EntityIndex::new));
            }
            self.path.iter().for_each(|passed| self.known[passed.index()] = entity);
        }
        entity
    }

    /// Writes where each open entity's value is, and gives a bit for each that has one. The holders are not trusted:
    /// one without `component` gives nothing.
    pub(super) fn locate(
        &mut self,
        structure: &Structure,
        component: &TypeInfo,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
        open: u64,
        found: &mut [Found],
    ) -> u64 {
        self.firsts = 0;
        sieve.climb(self, entities, open);
        // Each round takes the entities from one first up to the next.
        let (mut rest, mut start, mut value) = (self.firsts & low_bits(found.len()), 0, Found::NOTHING);
        let mut present = 0;
        loop {
            let end = found.len().min(rest.trailing_zeros() as usize);
            found[start..end].fill(value);
            present |= if value.is_something() { low_bits(end) & !low_bits(start) } else { 0 };
            if rest == 0 {
                return present;
            }
            value = self.holders[end]
                .some()
                .map_or(Found::NOTHING, |holder| value_of(structure, holder, component));
            (rest, start) = (rest & (rest - 1), end);
        }
    }
}

#[inline]
fn value_of(structure: &Structure, holder: EntityIndex, component: &TypeInfo) -> Found {
    match structure.place_of(holder, component) {
        None => Found::NOTHING,
        Some((_, row)) if component.options.sparse => Found::in_set(Some(row)),
        Some((table, row)) => Found(match table.column(component.index) {
            Some(column) => column.data().wrapping_add(row.index() * component.layout.size()),
            None => std::ptr::without_provenance_mut(component.layout.align()),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::{Component, Relation};
    use crate::{ChildOf, Disabled, World};
    use std::cell::Cell;

    #[test]
    fn a_chain_costs_its_length_in_either_direction() {
        let mut world = World::new();
        let root = world.spawn(Disabled).slot();
        let mut chain: Vec<_> =
            world.spawn_batch([(); 5000]).into_iter().map(|entity| entity.slot()).collect();
        for _ in 0..2 {
            let steps = Cell::new(0);
            let parent_of = |entity: EntityIndex| {
                steps.set(steps.get() + 1);
                EntityIndex::new(entity.index() - 1)
            };
            let mut climber =
                Climber::new(Disabled::info(), Climb { relation: ChildOf::info(), with_self: false });
            for entities in chain.chunks(WORD) {
                climber.find(&world.storage, entities, !0, parent_of);
                assert!(
                    climber.firsts == low_bits(entities.len())
                        && ones(climber.firsts).all(|at| climber.holders[at] == root)
                );
            }
            assert!(steps.get() < 3 * chain.len(), "{} steps", steps.get());
            chain.reverse();
        }
    }
}
