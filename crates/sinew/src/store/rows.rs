//! Entities and their components as a store. It sits here since `raw` knows nothing of the world.

#[cfg(feature = "serde")]
use super::Hasher;
use super::equality::Equality;
use super::{Aspect, Comparison, Store, either};
use crate::error::Error;
use crate::raw::{Capture, EntityIndex, Pages, Restore, Storage, StorageData, TableData, TypeInfo};
use crate::world::World;

impl Store for Storage {
    type Data = StorageData;

    fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<StorageData, Error> {
        world.storage.capture(how)
    }

    fn restore(world: &mut World, data: &StorageData, restore: &mut Restore) {
        world.storage.restore(data, restore);
    }

    fn shrink(world: &mut World) {
        // These caches serve one numbering of the tables.
        world.queries = Default::default();
        world.prefab_plans = Default::default();
        world.spare_bundle = None;
        world.storage.shrink();
    }

    fn types(data: &StorageData) -> impl Iterator<Item = &'static TypeInfo> {
        let sparse = data.sparse_sets().iter().map(|set| set.info());
        data.tables().iter().flat_map(TableData::types).copied().chain(sparse)
    }

    #[cfg(feature = "serde")]
    fn hash(data: &StorageData, hasher: &mut Hasher) -> Result<(), Error> {
        hasher.numbers(data.slots(), |slot| slot.generation)?;
        hash_entities(data.free(), hasher)?;
        hasher.count(data.resumptions().len());
        for &(entity, next) in data.resumptions() {
            hasher.entity(entity);
            hasher.number(next);
        }
        hasher.count(data.tables().len());
        data.tables().iter().try_for_each(|table| hash_table(table, hasher))?;
        hasher.count(data.sparse_sets().len());
        data.sparse_sets().iter().try_for_each(|set| hash_table(set.table(), hasher))
    }

    fn compare(before: &StorageData, after: &StorageData, comparison: &mut Comparison<'_>) {
        compare_slots(before, after, comparison);
        for table in after.tables() {
            compare_values(before.table_like(table), table, comparison);
        }
        let no_rows = Pages::default();
        for info in either([before.sparse_sets(), after.sparse_sets()], |set| set.info()) {
            let sets = [before, after].map(|data| data.sparse_set(info));
            let [old_rows, new_rows] = sets.map(|set| set.map_or(&no_rows, |set| set.rows()));
            for entity in new_rows.differing_rows(old_rows).filter(|&at| old_rows.get(at) != new_rows.get(at))
            {
                compare_component(EntityIndex::new(entity), info, comparison);
            }
            if let [old, Some(new)] = sets {
                compare_values(old.map(|old| old.table()), new.table(), comparison);
            }
        }
    }
}

#[cfg(feature = "serde")]
fn hash_entities(entities: &Pages<[EntityIndex]>, hasher: &mut Hasher) -> Result<(), Error> {
    hasher.numbers(entities, |entity| entity.index() as u32)
}

#[cfg(feature = "serde")]
fn hash_table(table: &TableData, hasher: &mut Hasher) -> Result<(), Error> {
    hash_entities(table.entities(), hasher)?;
    hasher.word(table.key());
    for (info, pages) in table.columns() {
        super::hasher::check_hashable(info)?;
        match pages {
            _ if info.impls.fieldless => {}
            Some(pages) => hasher.column(pages)?,
            None => hasher.value(table.tag(info))?,
        }
    }
    Ok(())
}

fn compare_component(entity: EntityIndex, info: &'static TypeInfo, comparison: &mut Comparison<'_>) {
    let values = [comparison.before, comparison.after].map(|rows| rows.value(entity, info));
    comparison.note(entity, Aspect::Component(info.name), values, Equality::same);
}

/// Finds who was spawned, despawned, or moved to another table.
fn compare_slots(before: &StorageData, after: &StorageData, comparison: &mut Comparison<'_>) {
    for entity in after.slots().differing_rows(before.slots()).map(EntityIndex::new) {
        if comparison.survivor(entity).is_none() {
            comparison.note_turnover(entity);
        } else if let [Some(old), Some(new)] = [before, after].map(|data| data.view().types_in_table(entity))
            && old != new
        {
            either([old, new], |info| *info).for_each(|info| compare_component(entity, info, comparison));
        }
    }
}

/// Pages that the two share are skipped; the entities in the others are compared by value.
fn compare_values(before: Option<&TableData>, after: &TableData, comparison: &mut Comparison<'_>) {
    let none = Pages::default();
    for (info, column) in after.columns().filter_map(|(info, column)| Some((info, column?))) {
        let old = before.and_then(|before| before.column(info)).unwrap_or(&none);
        for row in column.unshared_rows(old) {
            let Some(&entity) = after.entities().get(row) else { continue };
            let is_in_place = before.and_then(|before| before.entities().get(row)) == Some(&entity);
            if !(is_in_place
                && old
                    .value(row)
                    .zip(column.value(row))
                    .is_some_and(|(old, new)| comparison.equality.same(old, new)))
            {
                compare_component(entity, info, comparison);
            }
        }
    }
}
