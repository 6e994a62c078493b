//! Finding, for many entities, the nearest ancestor that holds a component.
//!
//! Siblings tend to be neighbours, so they share one climb. But each step waits for the one before, and a deep tree
//! would cost the square of its depth. So once climbing looks set to take longer than that would, the answer is worked
//! out for every slot at once, in a few passes whose loads do not wait for each other.

use super::words::word_of;
use super::{Found, Sieve, WORD};
use crate::raw::{EntityIndex, Location, Structure, Table, TypeInfo, low_bits};

/// The way to a component on an ancestor.
#[derive(Clone, Copy)]
pub struct Climb {
    pub(crate) relation: &'static TypeInfo,
    /// Whether the entity's own component comes first.
    pub(crate) with_self: bool,
}

/// One step of a climb costs about as much as answering for this many slots.
const SLOTS_PER_STEP: usize = 3;
/// The steps to come are judged by the first ones, once those have cost this fraction of answering for every slot.
const TRIAL: usize = 32;

/// It must always be given the same structure. The parents that a sieve gives are not trusted: an answer is always
/// nothing, or the place of a live value.
pub(super) struct Climber {
    component: &'static TypeInfo,
    climb: Climb,
    /// How many entities it may be asked about in all, and how many it has been.
    expected: usize,
    asked: usize,
    steps: usize,
    /// The last parent, and the value at or above it.
    last: (EntityIndex, Found),
    whole: Option<WholeForest>,
}

impl Climber {
    pub fn new(component: &'static TypeInfo, climb: Climb, expected: usize) -> Climber {
        let last = (EntityIndex::NONE, Found::NOTHING);
        Climber { component, climb, expected, asked: 0, steps: 0, last, whole: None }
    }

    /// Writes where the value is for each of the `open` entities, and gives a bit for each that has one. `first` is the
    /// first entity's place, if the others are in the rows after it.
    pub fn locate(
        &mut self,
        structure: &Structure,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
        first: Option<Location>,
        open: u64,
        found: &mut [Found],
    ) -> u64 {
        let component = self.component;
        self.asked += entities.len();
        let mut may_hold = self.climb.with_self;
        if let Some(first) = first.filter(|_| may_hold && !component.options.sparse) {
            let column = column_of(structure.table(first.table), component);
            if column.is_something() {
                let rows = found.iter_mut().zip(first.row.index()..);
                rows.for_each(|(found, row)| *found = column.offset(row * component.layout.size()));
                return low_bits(found.len());
            }
            may_hold = false;
        }
        if self.whole.is_none()
            && self.climb_each(structure, sieve, entities, may_hold, open, found).is_none()
        {
            self.whole = Some(WholeForest::new(structure, sieve, component, self.climb));
        }
        if let Some(whole) = &self.whole {
            whole.locate(structure, component, entities, found);
        }
        word_of(found, Found::is_something)
    }

    /// Gives up once answering for every slot would be quicker.
    fn climb_each(
        &mut self,
        structure: &Structure,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
        may_hold: bool,
        open: u64,
        found: &mut [Found],
    ) -> Option<()> {
        let parents = &mut [EntityIndex::NONE; WORD][..entities.len()];
        parents.copy_from_slice(entities);
        sieve.replace_by_parents(self.climb.relation, parents);
        let mut last = self.last;
        for (at, (found, &parent)) in found.iter_mut().zip(&*parents).enumerate() {
            if may_hold {
                *found = value_of(structure, entities[at], self.component);
                if found.is_something() {
                    continue;
                }
            }
            if parent != last.0 && open >> at & 1 != 0 {
                last = (parent, self.value_from(structure, sieve, parent)?);
            }
            *found = last.1;
        }
        self.last = last;
        Some(())
    }

    /// The entity's value, or else the nearest above it.
    #[inline(never)]
    fn value_from(
        &mut self,
        structure: &Structure,
        sieve: &dyn Sieve,
        mut entity: EntityIndex,
    ) -> Option<Found> {
        let budget = (structure.slots().all().len() + structure.tables().len()) / SLOTS_PER_STEP + 8;
        if self.steps > 8 + budget / TRIAL
            && self.steps.saturating_mul(self.expected.max(self.asked)) > budget.saturating_mul(self.asked)
        {
            return None;
        }
        while entity != EntityIndex::NONE {
            self.steps += 1;
            let value = value_of(structure, entity, self.component);
            if value.is_something() {
                return Some(value);
            }
            sieve.replace_by_parents(self.climb.relation, std::slice::from_mut(&mut entity));
        }
        Some(Found::NOTHING)
    }
}

/// Where a table component's row 0 is.
#[inline]
fn column_of(table: &Table, component: &TypeInfo) -> Found {
    match table.column(component.index) {
        Some(column) => Found(column.data()),
        None if table.has(component.index) => {
            Found(std::ptr::without_provenance_mut(component.layout.align()))
        }
        None => Found::NOTHING,
    }
}

#[inline]
fn value_of(structure: &Structure, entity: EntityIndex, component: &TypeInfo) -> Found {
    if component.options.sparse {
        return Found::in_set(structure.sparse_set(component.index).and_then(|set| set.row(entity)));
    }
    let at = structure.slots().location(entity);
    column_of(structure.table(at.table), component).offset(at.row.index() * component.layout.size())
}

/// The answers for every slot. The number of slots stands for nobody.
struct WholeForest {
    /// By slot: the holder at or above it.
    holders: Vec<u32>,
    /// By slot, or empty if a search starts at the entity itself.
    parents: Vec<EntityIndex>,
    /// By table, as `column_of` gives them.
    columns: Vec<Found>,
}

impl WholeForest {
    #[inline(never)]
    fn new(structure: &Structure, sieve: &dyn Sieve, component: &TypeInfo, climb: Climb) -> WholeForest {
        let slots = structure.slots().all();
        let nobody = slots.len();
        let mut parents: Vec<_> = (0..nobody).map(EntityIndex::new).collect();
        sieve.replace_by_parents(climb.relation, &mut parents);
        let columns: Vec<_> = structure.tables().iter().map(|table| column_of(table, component)).collect();

        // A holder points at itself, and anyone else at their parent.
        let mut holders = Vec::with_capacity(nobody + 1);
        holders.extend(parents.iter().map(|parent| parent.index().min(nobody) as u32));
        holders.push(nobody as u32);
        for table in structure.holders(component.index) {
            table.entities().iter().for_each(|holder| holders[holder.index()] = holder.index() as u32);
        }
        // Each pass at least halves every distance. Where parents come before their children, one is enough.
        for _ in 0..u32::BITS {
            let mut is_done = true;
            for slot in 0..nobody {
                let above = holders[holders[slot] as usize];
                holders[slot] = above;
                is_done &= holders[above as usize] == above;
            }
            if is_done {
                break;
            }
        }
        WholeForest { holders, parents: if climb.with_self { Vec::new() } else { parents }, columns }
    }

    #[inline(never)]
    fn locate(
        &self,
        structure: &Structure,
        component: &TypeInfo,
        entities: &[EntityIndex],
        found: &mut [Found],
    ) {
        let (slots, size) = (structure.slots().all(), component.layout.size());
        let (holders, parents, columns) = (&self.holders[..], &self.parents[..], &self.columns[..]);
        let answers = found.iter_mut().zip(entities).map(|(found, entity)| {
            let start = parents.get(entity.index()).unwrap_or(entity);
            (found, holders[start.index().min(slots.len())] as usize)
        });
        if component.options.sparse {
            let set = structure.sparse_set(component.index);
            for (found, holder) in answers {
                *found = Found::in_set(set.and_then(|set| set.row(EntityIndex::new(holder))));
            }
        } else {
            let value = |at: Location| Some(columns.get(at.table.index())?.offset(at.row.index() * size));
            for (found, holder) in answers {
                *found = slots.get(holder).and_then(|slot| value(slot.at)).unwrap_or(Found::NOTHING);
            }
        }
    }
}
