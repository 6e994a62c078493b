//! Making one snapshot's rows from another's and a delta's edits.
//!
//! The edits may come from a stranger, and checking the whole result would cost the world. But the earlier snapshot is
//! sound, so only what moves is checked. Every slot is in one place: a row of a table, the free list, or retired. The
//! edits first take slots out of their places, and then each of those must be put into exactly one again.

use super::data::{SparseData, StorageData, TableData};
use super::slots::SlotsData;
use super::table::Archetype;
use super::{Location, Slot, Storage};
use crate::codec::fault::{Result, fault};
use crate::raw::{Draft, EntityIndex, Page, Pages, Row, RowMask, TableId, TypeInfo};
use std::sync::Arc;

/// Gives a list a new length, and other items in some of its rows.
#[derive(Clone)]
pub(crate) struct ListEdit<T = EntityIndex> {
    pub len: usize,
    pub rows: RowMask,
    /// One for each of `rows`.
    pub items: Vec<T>,
}

impl<T: Copy> ListEdit<T> {
    /// What turns the `item`s of one list into those of another.
    pub fn between<S>(old: &Pages<[S]>, new: &Pages<[S]>, item: impl Fn(&S) -> T) -> Self
    where
        T: PartialEq,
    {
        let rows = new.changed_since(old, |old, new| item(old) == item(new));
        let items = rows.iter().filter_map(|row| new.get(row).map(&item)).collect();
        ListEdit { len: new.len(), rows, items }
    }

    /// Whether it changes a list of that length.
    pub fn changes(&self, old_len: usize) -> bool {
        self.len != old_len || !self.rows.is_empty()
    }

    /// Until this has passed, `len` is only a claim.
    pub fn check(&self, old_len: usize) -> Result<()> {
        let len = self.len;
        match len < Row::NONE.index() && self.items.len() == self.rows.len() && self.rows.fills(old_len, len)
        {
            true => Ok(()),
            false => Err(fault!("the rows that are given do not take a list of {old_len} to one of {len}")),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        self.rows.iter().zip(self.items.iter().copied())
    }
}

impl ListEdit {
    /// Who loses their row in `old`.
    fn displaced<'a>(&'a self, old: &'a Pages<[EntityIndex]>) -> impl Iterator<Item = EntityIndex> {
        self.rows.iter().chain(self.len..old.len()).filter_map(|row| old.get(row).copied())
    }

    fn applied(&self, old: &Pages<[EntityIndex]>) -> Pages<[EntityIndex]> {
        let mut list = Draft::new(old, EntityIndex::NONE);
        list.resize(self.len);
        self.iter().for_each(|(row, entity)| *list.at_mut(row) = entity);
        list.finish()
    }
}

/// What becomes of one table, or of a sparse set as a table of one type.
pub(crate) struct TableRevision<'a> {
    /// By stable name.
    pub types: Vec<&'static TypeInfo>,
    pub entities: &'a ListEdit,
    /// All the values of each type. A tag has none, but for one in a new table, which shows that the type has values.
    pub columns: Vec<Pages<Page>>,
}

pub(crate) struct Revision<'a> {
    pub generations: &'a ListEdit<u32>,
    pub free: &'a ListEdit,
    /// `None` if they stay as they are.
    pub resumptions: Option<&'a [(EntityIndex, u32)]>,
    pub tables: Vec<TableRevision<'a>>,
}

/// A slot that is between two places.
const LOOSE: Location = Location { table: TableId::NONE, row: Row::NONE };

struct SlotsDraft {
    slots: Draft<Slot>,
    /// How many there will be. Until the end, `slots` also has those that go.
    count: usize,
    retired: usize,
    /// Those that have been taken out of their places.
    loosened: Vec<EntityIndex>,
}

impl SlotsDraft {
    fn loosen(&mut self, entity: EntityIndex) {
        self.slots.at_mut(entity.index()).at = LOOSE;
        self.loosened.push(entity);
    }

    /// Slots that are new or were retired become loose.
    fn set_generations(&mut self, edit: &ListEdit<u32>, old_count: usize) -> Result<()> {
        for (index, generation) in edit.iter() {
            let slot = *self.slots.get(index);
            if slot.generation == 0 {
                self.retired -= usize::from(index < old_count);
                self.loosen(EntityIndex::new(index));
            } else if generation == 0 && slot.at != LOOSE {
                return Err(fault!("slot {index} is retired while it is in use"));
            }
            self.slots.at_mut(index).generation = generation;
        }
        Ok(())
    }

    fn place(&mut self, entity: EntityIndex, at: Location) -> Result<()> {
        let index = entity.index();
        match (index < self.count).then(|| self.slots.at_mut(index)) {
            Some(slot) if slot.at == LOOSE && slot.generation != 0 => slot.at = at,
            _ => return Err(fault!("slot {index} is put in two places, is retired, or does not exist")),
        }
        Ok(())
    }

    /// What is still loose must be retired or cut off, and what is cut off must be in no place.
    fn settle(&mut self) -> Result<()> {
        for index in self.loosened.iter().map(|entity| entity.index()).filter(|&index| index < self.count) {
            match *self.slots.get(index) {
                Slot { at: LOOSE, generation: 0 } => {
                    *self.slots.at_mut(index) = Slot::free(0);
                    self.retired += 1;
                }
                Slot { at: LOOSE, .. } => {
                    return Err(fault!("slot {index} is neither alive, free nor retired"));
                }
                _ => {}
            }
        }
        for index in self.count..self.slots.len() {
            match *self.slots.get(index) {
                Slot { generation: 0, .. } => self.retired -= 1,
                Slot { at: LOOSE, .. } => {}
                _ => return Err(fault!("slot {index} is dropped while it is in use")),
            }
        }
        self.slots.resize(self.count);
        Ok(())
    }
}

/// A table's revision, with the table as it was.
struct Paired<'a> {
    revision: TableRevision<'a>,
    archetype: Archetype,
    old: Option<&'a TableData>,
    old_entities: Pages<[EntityIndex]>,
}

impl<'a> Paired<'a> {
    fn new(base: &'a StorageData, revision: TableRevision<'a>) -> Result<Paired<'a>> {
        let TableRevision { types, entities, columns } = &revision;
        if types.len() >= u16::MAX.into() {
            return Err(fault!("a table has {} components", types.len()));
        }
        assert!(types.is_sorted_by(|left, right| left.name < right.name) && types.len() == columns.len());
        assert!(
            types.iter().all(|info| !info.options.transient && (!info.options.sparse || types.len() == 1))
        );
        let old = base.table_of(types);
        assert!(old.is_none_or(|old| old.types() == types));
        let old_entities = old.map(|old| old.entities.clone()).unwrap_or_default();
        entities.check(old_entities.len())?;
        for (&info, pages) in types.iter().zip(columns) {
            let is_enough = match info.is_tag() {
                true => old.is_some() || pages.len() > 0 || entities.len == 0,
                false => pages.len() == entities.len,
            };
            assert!(is_enough && pages.value(0).map_or(pages.len() == 0, |value| value.info() == info));
        }
        let archetype = old.map_or_else(|| Archetype::new(types), |old| old.archetype.clone());
        Ok(Paired { revision, archetype, old, old_entities })
    }

    fn is_sparse(&self) -> bool {
        self.revision.types.iter().any(|info| info.options.sparse)
    }

    /// `None` if it is left empty.
    fn finish(self, id: TableId) -> Option<TableData> {
        let TableRevision { types, entities, columns } = self.revision;
        let columns = types.iter().zip(columns).filter(|(info, _)| !info.is_tag()).map(|(_, pages)| pages);
        (entities.len > 0).then(|| TableData {
            guard: None,
            id,
            archetype: self.archetype,
            entities: entities.applied(&self.old_entities),
            columns: columns.collect(),
        })
    }
}

/// Sorts them, and gives a test for whether a table is among them.
fn sort_pairs(pairs: &mut [Paired<'_>]) -> Result<impl Fn(&TableData) -> bool + use<>> {
    pairs.sort_by(|left, right| left.archetype.order(&right.archetype));
    if !pairs.is_sorted_by(|left, right| left.archetype.order(&right.archetype).is_lt()) {
        return Err(fault!("a table is listed twice"));
    }
    let archetypes: Vec<_> = pairs.iter().map(|pair| pair.archetype.clone()).collect();
    Ok(move |table: &TableData| {
        // The order sees only names, which two types may share.
        let found = archetypes.binary_search_by(|own| own.order(&table.archetype));
        found.is_ok_and(|at| archetypes[at].types == table.archetype.types)
    })
}

impl StorageData {
    /// The table with these types, or the sparse set of this one.
    pub fn table_of(&self, types: &[&'static TypeInfo]) -> Option<&TableData> {
        if let [only] = types
            && only.options.sparse
        {
            return self.sparse_set(only).map(SparseData::table);
        }
        let wanted = Archetype::new(types);
        Some(&self.tables[self.tables.binary_search_by(|own| own.archetype.order(&wanted)).ok()?])
    }

    /// The revised rows, and the slots whose occupant is gone with none in its place. New tables get the ids that
    /// `live` will give them, so that restoring the result there translates no slot.
    pub fn revised(&self, revision: Revision<'_>, live: &Storage) -> Result<(StorageData, Vec<EntityIndex>)> {
        let Revision { generations, free, resumptions, tables } = revision;
        let old_count = self.slots().len();
        generations.check(old_count)?;
        free.check(self.free().len())?;
        let pairs = tables.into_iter().map(|table| Paired::new(self, table)).collect::<Result<Vec<_>>>()?;
        let (mut sets, mut tables): (Vec<_>, Vec<_>) = pairs.into_iter().partition(Paired::is_sparse);
        let (is_revised_set, is_revised) = (sort_pairs(&mut sets)?, sort_pairs(&mut tables)?);

        let mut draft = SlotsDraft {
            slots: Draft::new(self.slots(), Slot::free(0)),
            count: generations.len,
            retired: self.retired(),
            loosened: Vec::new(),
        };
        draft.slots.resize(old_count.max(generations.len));
        for table in &tables {
            table.revision.entities.displaced(&table.old_entities).for_each(|entity| draft.loosen(entity));
        }
        let mut dead = draft.loosened.clone();
        free.displaced(self.free()).for_each(|entity| draft.loosen(entity));
        draft.set_generations(generations, old_count)?;

        let mut new_tables: Vec<_> = self.tables.iter().filter(|table| !is_revised(table)).cloned().collect();
        let mut next_id = self.positions().last().map_or(0, |last| last.0.index() + 1).max(live.tables.len());
        for table in tables.into_iter().filter(|table| table.revision.entities.len > 0) {
            let idle = || live.tables.find(&table.revision.types).filter(|&id| self.position(id).is_none());
            let id = table.old.map(|old| old.id).or_else(idle).unwrap_or_else(|| {
                next_id += 1;
                TableId::new(next_id - 1)
            });
            for (row, entity) in table.revision.entities.iter() {
                draft.place(entity, Location { table: id, row: Row::new(row) })?;
            }
            new_tables.extend(table.finish(id));
        }
        free.iter().try_for_each(|(_, entity)| draft.place(entity, Slot::free(0).at))?;
        draft.settle()?;

        let slots = draft.slots.finish();
        let living = |entity: EntityIndex| slots.get(entity.index()).filter(|slot| slot.is_alive());
        dead.retain(|&entity| living(entity).is_none());

        let mut sparse: Vec<_> =
            self.sparse.iter().filter(|set| !is_revised_set(&set.table)).cloned().collect();
        for set in sets {
            sparse.extend(self.revised_set(set, |entity| living(entity).is_some())?);
        }
        sparse.sort_by_key(|set| set.info().name);
        for set in &sparse {
            let is_member =
                |entity: &&EntityIndex| set.rows.get(entity.index()).is_some_and(|row| *row != Row::NONE);
            if let Some(entity) = dead.iter().find(is_member) {
                return Err(fault!("slot {} is emptied but keeps its {:?}", entity.index(), set.info()));
            }
        }

        let resume_at =
            resumptions.map_or_else(|| Arc::clone(&self.slots.resume_at), |new| Arc::new(new.to_vec()));
        let is_possible =
            |&(entity, next): &(_, u32)| living(entity).is_some_and(|slot| next > slot.generation);
        if !resume_at.is_sorted_by(|left, right| left.0 < right.0) || !resume_at.iter().all(is_possible) {
            return Err(fault!("a revived entity is not alive, or its slot goes on from an old generation"));
        }
        let slots = SlotsData { slots, free: free.applied(self.free()), retired: draft.retired, resume_at };
        Ok((StorageData::new(slots, new_tables, sparse), dead))
    }

    fn revised_set(
        &self,
        set: Paired<'_>,
        is_alive: impl Fn(EntityIndex) -> bool,
    ) -> Result<Option<SparseData>> {
        let (info, entities) = (set.revision.types[0], set.revision.entities);
        let mut rows =
            Draft::new(self.sparse_set(info).map_or(&Pages::default(), |old| &old.rows), Row::NONE);
        entities.displaced(&set.old_entities).for_each(|entity| *rows.at_mut(entity.index()) = Row::NONE);
        for (row, entity) in entities.iter() {
            if !is_alive(entity) || *rows.get(entity.index()) != Row::NONE {
                return Err(fault!(
                    "slot {} gets {info:?} twice, or while nobody lives there",
                    entity.index()
                ));
            }
            rows.cover(entity.index());
            *rows.at_mut(entity.index()) = Row::new(row);
        }
        Ok(set.finish(TableId::NONE).map(|table| SparseData { rows: rows.finish(), table }))
    }
}
