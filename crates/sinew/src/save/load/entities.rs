//! Builds the slots, tables and sparse sets, placing each component where its type is kept today.

use std::borrow::Cow;
use std::sync::Arc;

use super::types::{Known, Types};
use crate::codec::Values;
use crate::codec::fault::{Result, fault};
use crate::component::info::{Kind, TypeInfo};
use crate::save::file::{SaveFile, SavedTable, TablesBuilder};
use crate::snapshot::image::Image;
use crate::sort::sort_by;
use crate::storage::NONE;
use crate::storage::column::Column;
use crate::storage::pages::{PAGE, Pages, page_rows};
use crate::storage::slots::Slot;
use crate::storage::sparse::SparseImage;
use crate::storage::table::{TableId, TableImage, key_of};
use crate::{Entity, Error};

pub(super) fn build(file: &SaveFile, types: &Types<'_>, image: &mut Image) -> Result<(), Error> {
    let contents = &file.contents;
    // A slot that nothing below fills is retired.
    let (retired, mut pages) = ([Slot::free(0); PAGE], Vec::<Arc<[Slot]>>::new());
    for page in 0..file.slot_count().div_ceil(PAGE) {
        pages.push(retired[..page_rows(page, file.slot_count()).len()].into());
    }
    let (mut slots, mut free, mut regrouped) = (Vec::new(), Vec::new(), Vec::new());
    for page in &mut pages {
        slots.push(Arc::get_mut(page).expect("the page is new"));
    }
    let mut fill =
        |entity: Entity, slot| slots[entity.index() as usize / PAGE][entity.index() as usize % PAGE] = slot;
    for next in contents.free.iter().rev() {
        fill(*next, Slot::free(next.generation()));
        free.push(next.index());
    }
    for table in regroup(file, types, &mut regrouped)? {
        let id = image.tables.len() as TableId;
        let (mut indexes, mut columns) = ([0; PAGE], Vec::new());
        let rows = Pages::build(table.entities.len(), &mut |rows| {
            for row in rows.clone() {
                let entity = table.entities[row];
                fill(entity, Slot { generation: entity.generation(), table: id, row: row as u32 });
                indexes[row % PAGE] = entity.index();
            }
            indexes[..rows.len()].into()
        });
        for (name, values) in &table.columns {
            let known = in_tables(types, name).expect("the tables have been regrouped");
            read_column(types, known, (table, values), columns.push_mut(Column::new(known.info)))?;
        }
        image.tables.push(table_image(id, rows, columns));
    }
    image.order_tables();
    image.slots.slots = Pages::build(file.slot_count(), &mut |rows| Arc::clone(&pages[rows.start / PAGE]));
    image.slots.free = Pages::from_slice(&free);
    image.slots.retired = contents.retired.len();
    for &(entity, next) in &contents.revived {
        Arc::make_mut(&mut image.slots.resume_at).push((entity.index(), next));
    }
    crate::sort::sort(Arc::make_mut(&mut image.slots.resume_at).as_mut_slice());
    build_sparse_sets(file, types, image)?;
    Ok(check_one_of(image)?)
}

fn in_tables(types: &Types<'_>, name: &str) -> Option<Known> {
    types.find(Kind::Component, name).filter(|known| !known.info.traits.sparse)
}

/// The save's tables with exactly the components that are kept in tables today.
fn regroup<'a>(
    file: &'a SaveFile,
    types: &Types<'_>,
    room: &'a mut Vec<SavedTable>,
) -> Result<&'a [SavedTable]> {
    let (tables, mut moving_in, mut is_same) = (&file.contents.tables, Vec::new(), true);
    for set in &file.contents.sparse_sets {
        if in_tables(types, &set.columns[0].0).is_some() {
            moving_in.push(set);
        }
    }
    for table in tables {
        for (name, _) in &table.columns {
            is_same &= in_tables(types, name).is_some();
        }
    }
    if is_same && moving_in.is_empty() {
        return Ok(tables);
    }
    let (mut regrouped, mut held) = (TablesBuilder::default(), Vec::new());
    for table in tables {
        let mut staying = Vec::new();
        for (name, values) in &table.columns {
            if in_tables(types, name).is_some() {
                staying.push((&**name, values.iter()));
            }
        }
        for &entity in &table.entities {
            held.clear();
            for (name, values) in &mut staying {
                held.push((Cow::Borrowed(*name), values.next().expect("each column has every row")));
            }
            for set in &moving_in {
                let (name, values) = &set.columns[0];
                if let Some(value) = set.row_of(entity).and_then(|row| values.get(row)) {
                    held.push((Cow::Borrowed(name), value));
                }
            }
            regrouped.add(entity, &mut held)?;
        }
    }
    regrouped.finish(room)?;
    Ok(room)
}

fn read_column(
    types: &Types<'_>,
    known: Known,
    from: (&SavedTable, &Values),
    to: &mut Column,
) -> Result<(), Error> {
    let place = |row: usize| format!("{} of entity {}", known.info.name, from.0.entities[row]);
    types.read(known, from.1, to, &place)
}

fn table_image(id: TableId, rows: Pages<[u32]>, mut read: Vec<Column>) -> TableImage {
    sort_by(&mut read, |a, b| TypeInfo::by_name(&a.info(), &b.info()));
    let (mut types, mut columns) = (Vec::new(), Vec::new());
    for column in read {
        types.push(column.info());
        if !column.info().is_tag() {
            columns.push(column.into_pages());
        }
    }
    TableImage { id, key: key_of(&types), types: types[..].into(), rows, columns: columns.into() }
}

/// A sparse component's values may be in a set, and in tables if it was not sparse before or the file was edited.
fn build_sparse_sets(file: &SaveFile, types: &Types<'_>, image: &mut Image) -> Result<(), Error> {
    let mut parts = Vec::new();
    for tables in [&file.contents.sparse_sets, &file.contents.tables] {
        for table in tables {
            for (name, values) in &table.columns {
                if let Some(known) = types.find_kept(Kind::Component, name)
                    && known.info.traits.sparse
                {
                    parts.push((known, table, values));
                }
            }
        }
    }
    sort_by(&mut parts, |a, b| TypeInfo::by_name(&a.0.info, &b.0.info));
    let mut rest = &parts[..];
    while let [(Known { info, .. }, ..), ..] = rest {
        let (mut rows, mut index, mut column) = (Vec::new(), Vec::new(), Column::new(info));
        while let [(known, table, values), later @ ..] = rest
            && known.info == *info
        {
            for entity in &table.entities {
                let at = entity.index() as usize;
                index.resize(index.len().max(at + 1), NONE);
                index[at] = rows.len() as u32;
                rows.push(entity.index());
            }
            read_column(types, *known, (table, values), &mut column)?;
            rest = later;
        }
        image.sparse.push(SparseImage {
            index: Pages::from_slice(&index),
            table: table_image(NONE, Pages::from_slice(&rows), vec![column]),
        });
    }
    Ok(())
}

fn check_one_of(image: &Image) -> Result<()> {
    // One entity speaks for its whole table, but not for a sparse set.
    for table in &image.tables {
        check_rows_for_rivals(image, table, 1)?;
    }
    for set in &image.sparse {
        check_rows_for_rivals(image, &set.table, set.table.rows.len())?;
    }
    Ok(())
}

fn check_rows_for_rivals(image: &Image, table: &TableImage, rows: usize) -> Result<()> {
    for info in &table.types[..] {
        let Some(set) = info.traits.one_of else { continue };
        for row in 0..rows {
            let index = *table.rows.get(row).expect("no table is empty");
            for other in image.values(index) {
                if let (true, Some(entity)) = (info.excludes(other.info()), image.entity(index)) {
                    let rival = other.info();
                    return Err(fault!(
                        "entity {entity} has both {info:?} and {rival:?}, but may have only one of {set:?}"
                    ));
                }
            }
        }
    }
    Ok(())
}
