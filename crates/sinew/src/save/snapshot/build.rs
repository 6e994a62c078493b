//! Turns a [`SaveFile`] into a snapshot of a world's own types.
//!
//! A restore trusts its snapshot, so every rule that depends on the types is checked here: that values
//! decode, and that `one_of`, `exclusive` and `acyclic` hold. The rest was checked when the file was opened.
//! Each component goes where its type is kept today, wherever the file has it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::regroup::regroup;
use super::types::{KnownType, MatchedTypes};
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{Token, Values};
use crate::component::info::{Kind, TypeInfo};
use crate::save::values::{SaveFile, SavedChanges, SavedQueue, SavedRelation, SavedTable};
use crate::snapshot::image::{Image, WatcherImage};
use crate::storage::NONE;
use crate::storage::column::Column;
use crate::storage::links::{End, Link, LinksImage};
use crate::storage::names::{Name, NamesImage};
use crate::storage::pages::{PAGE, Pages, page_rows};
use crate::storage::queue::{Departed, QueueImage};
use crate::storage::slots::Slot;
use crate::storage::sparse::SparseImage;
use crate::storage::table::{TableId, TableImage, key_of};
use crate::{ChildOf, Entity, Error, Event, Relation, Snapshot};

/// Each reader of changes costs memory in every table that has its component, which a few bytes of a
/// file can ask for. This is the most that all of them together may take.
const MAX_CHANGE_RECORD_BYTES: u64 = 1 << 30;

pub(in crate::save) fn build(file: &SaveFile, types: &MatchedTypes<'_>) -> Result<Snapshot, Error> {
    let contents = &file.contents;
    let mut image = Image::default();
    build_tables(file, types, &mut image)?;
    build_sparse_sets(file, types, &mut image)?;
    check_one_of(&image)?;
    for relation in file.relations() {
        if let Some(known) = types.find(Kind::Relation, relation.name()) {
            image.links.push(build_links(file, relation, known)?);
        }
    }
    image.links.sort_by(|a, b| TypeInfo::by_name(&a.info, &b.info));
    image.names = build_names(file, &image);

    for (name, value) in &contents.resources {
        if let Some(known) = types.find_kept(Kind::Resource, name) {
            let mut column = Column::new(known.info);
            read_values(known, value, &mut column, &|_| format!("resource {name}"))?;
            image.resources.push((known.info, column.into_pages()));
        }
    }
    image.resources.sort_by(|a, b| TypeInfo::by_name(&a.0, &b.0));

    image.events = build_queues(&contents.events, Kind::Event, types)?;
    image.removals = build_queues(&contents.removals, Kind::Component, types)?;
    image.watchers = build_watchers(&contents.changes, types, &image)?;
    Ok(Snapshot(Arc::new(image)))
}

/// Appends `values` to `column`. `place` names a row that fails.
fn read_values(
    known: KnownType<'_>,
    values: &Values,
    column: &mut Column,
    place: &dyn Fn(usize) -> String,
) -> Result<(), Error> {
    column.reserve(values.len());
    if !known.info.can.fieldless {
        return known.decode(values, place, |from| column.push_deserialized(from));
    }
    known.decode(values, place, |from| {
        if !from.upcoming().is_blank() {
            return Err(fault!("the type has no fields, so it cannot hold {}", from.upcoming()));
        }
        column.push_fieldless();
        Ok(())
    })
}

/// Builds the slots and the tables, which refer to each other.
fn build_tables(file: &SaveFile, types: &MatchedTypes<'_>, image: &mut Image) -> Result<(), Error> {
    let contents = &file.contents;
    // A slot that nothing below fills is retired.
    let retired = [Slot::free(0); PAGE];
    let new_page = |page| retired[..page_rows(page, file.slot_count()).len()].into();
    let mut pages: Vec<Arc<[Slot]>> = (0..file.slot_count().div_ceil(PAGE)).map(new_page).collect();
    let mut slots: Vec<_> =
        pages.iter_mut().map(|page| Arc::get_mut(page).expect("the page is new")).collect();
    let mut free = Vec::new();
    let mut fill =
        |entity: Entity, slot| slots[entity.index() as usize / PAGE][entity.index() as usize % PAGE] = slot;
    for next in contents.free.iter().rev() {
        fill(*next, Slot::free(next.generation()));
        free.push(next.index());
    }
    let in_tables = |name: &str| types.find(Kind::Component, name).filter(|known| !known.info.traits.sparse);
    for table in regroup(contents, |name| in_tables(name).is_some())?.iter() {
        let id = image.tables.len() as TableId;
        let mut indexes = [0; PAGE];
        let rows = Pages::build(table.entities.len(), &mut |rows| {
            for row in rows.clone() {
                let entity = table.entities[row];
                fill(entity, Slot { generation: entity.generation(), table: id, row: row as u32 });
                indexes[row % PAGE] = entity.index();
            }
            indexes[..rows.len()].into()
        });
        let mut columns = Vec::new();
        for (name, values) in &table.columns {
            let known = in_tables(name).expect("the tables have been regrouped");
            read_column(known, table, values, columns.push_mut(Column::new(known.info)))?;
        }
        image.tables.push(table_image(id, rows, columns));
    }
    image.order_tables();
    image.slots.slots = Pages::build(file.slot_count(), &mut |rows| Arc::clone(&pages[rows.start / PAGE]));
    image.slots.free = Pages::from_slice(&free);
    image.slots.retired = contents.retired.len();
    image.slots.resume_at =
        Arc::new(contents.revived.iter().map(|&(entity, next)| (entity.index(), next)).collect());
    Ok(())
}

fn read_column(
    known: KnownType<'_>,
    table: &SavedTable,
    values: &Values,
    to: &mut Column,
) -> Result<(), Error> {
    read_values(known, values, to, &|row| format!("{} of entity {}", known.info.name, table.entities[row]))
}

fn table_image(id: TableId, rows: Pages<[u32]>, mut read: Vec<Column>) -> TableImage {
    read.sort_by(|a, b| TypeInfo::by_name(&a.info(), &b.info()));
    let types: Vec<_> = read.iter().map(Column::info).collect();
    let columns = read.into_iter().filter(|column| !column.info().is_tag()).map(Column::into_pages).collect();
    TableImage { id, key: key_of(&types), types: types[..].into(), rows, columns }
}

/// A sparse component's values may be in a set, and in tables if it was not sparse before or the file was edited.
fn build_sparse_sets(file: &SaveFile, types: &MatchedTypes<'_>, image: &mut Image) -> Result<(), Error> {
    let mut parts = Vec::new();
    for table in file.contents.sparse_sets.iter().chain(&file.contents.tables) {
        for (name, values) in &table.columns {
            let known = types.find_kept(Kind::Component, name).filter(|known| known.info.traits.sparse);
            parts.extend(known.map(|known| (known, table, values)));
        }
    }
    parts.sort_by(|a, b| TypeInfo::by_name(&a.0.info, &b.0.info));
    for parts in parts.chunk_by(|a, b| a.0.info == b.0.info) {
        let mut rows = Vec::new();
        let mut index = Vec::new();
        let mut column = Column::new(parts[0].0.info);
        for &(known, table, values) in parts {
            for entity in &table.entities {
                let at = entity.index() as usize;
                index.resize(index.len().max(at + 1), NONE);
                index[at] = rows.len() as u32;
                rows.push(entity.index());
            }
            read_column(known, table, values, &mut column)?;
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
    let tables = image.tables.iter().map(|table| (table, 1));
    for (table, rows) in tables.chain(image.sparse.iter().map(|set| (&set.table, usize::MAX))) {
        for info in table.types.iter() {
            let Some(set) = info.traits.one_of else { continue };
            for &index in table.rows.iter().take(rows) {
                let rival = image.values(index).map(|other| other.info()).find(|other| info.excludes(other));
                if let (Some(rival), Some(entity)) = (rival, image.entity(index)) {
                    return Err(fault!(
                        "entity {entity} has both {info:?} and {rival:?}, but may have only one of {set:?}"
                    ));
                }
            }
        }
    }
    Ok(())
}

fn build_links(file: &SaveFile, relation: &SavedRelation, known: KnownType<'_>) -> Result<LinksImage, Error> {
    let info = known.info;
    let SavedRelation { sources, targets, .. } = relation;
    file.check_traits(relation, info).at(format_args!("relation {}", info.name))?;
    let mut data = Column::new(info);
    let place = |link: usize| format!("{} from {} to {}", info.name, sources[link], targets[link]);
    read_values(known, &relation.values, &mut data, &place)?;

    let mut pool = Vec::with_capacity(relation.len());
    let mut heads = Vec::new();
    for link in 0..relation.len() {
        let ends = [sources[link].index(), targets[link].index()];
        heads.resize(heads.len().max(ends[0].max(ends[1]) as usize + 1), [NONE; 2]);
        pool.push(Link { ends, next: [NONE; 2], previous: [NONE; 2] });
    }
    // Each list is a ring, so a link joins it just before its head.
    let mut append = |link: u32, end: End| {
        let end = end as usize;
        let head = &mut heads[pool[link as usize].ends[end] as usize][end];
        let last = if *head == NONE { link } else { pool[*head as usize].previous[end] };
        *head = if *head == NONE { link } else { *head };
        (pool[last as usize].next[end], pool[link as usize].previous[end]) = (link, last);
        (pool[link as usize].next[end], pool[*head as usize].previous[end]) = (*head, link);
    };
    for link in 0..relation.len() {
        append(link as u32, End::Source);
        append(relation.by_target[link], End::Target);
    }
    Ok(LinksImage {
        info,
        heads: Pages::from_slice(&heads),
        pool: Pages::from_slice(&pool),
        data: data.into_pages(),
    })
}

fn build_names(file: &SaveFile, image: &Image) -> NamesImage {
    let family = image.links_of(ChildOf::info());
    let mut names = Vec::new();
    for (entity, text) in &file.contents.names {
        let link = family.and_then(|family| family.list(entity.index(), End::Source).next());
        let parent = link.map_or(NONE, |(parent, _)| parent);
        names.resize(entity.index() as usize, None);
        names.push(Some(Name { parent, text: (**text).into() }));
    }
    Pages::from_slice(&names)
}

/// Queues of events, or of the removals of components.
fn build_queues(
    saved: &[SavedQueue],
    kind: Kind,
    types: &MatchedTypes<'_>,
) -> Result<Vec<QueueImage>, Error> {
    let mut queues = Vec::new();
    for queue in saved {
        let Some(known) = types.find(kind, &queue.name) else { continue };
        let mut values = Column::new(if kind == Kind::Event { known.info } else { Departed::info() });
        if kind != Kind::Event {
            for handle in queue.held.iter() {
                let Token::Entity(entity) = handle.token() else {
                    unreachable!("removals have been checked")
                };
                values.push(Departed(entity));
            }
        } else if !known.info.traits.transient {
            read_values(known, &queue.held, &mut values, &|at| format!("event {} number {at}", queue.name))?;
        }
        let held = values.len();
        let cursors: Vec<_> =
            queue.readers.iter().map(|(name, seen)| (Arc::from(&**name), held.min(*seen))).collect();
        if held > 0 || !cursors.is_empty() {
            let expiring = held.min(queue.expiring);
            queues.push(QueueImage { info: known.info, values: values.into_pages(), cursors, expiring });
        }
    }
    queues.sort_by(|a, b| TypeInfo::by_name(&a.info, &b.info));
    Ok(queues)
}

fn build_watchers(
    saved: &[SavedChanges],
    types: &MatchedTypes<'_>,
    image: &Image,
) -> Result<Vec<WatcherImage>> {
    let mut cost_of_reader = FxHashMap::<&str, u64>::default();
    for table in image.tables.iter().chain(image.sparse.iter().map(|set| &set.table)) {
        for info in table.types.iter() {
            *cost_of_reader.entry(info.name).or_default() += 256 + table.rows.len() as u64 / 4;
        }
    }
    let mut watchers = Vec::new();
    let mut cost = 0;
    for changes in saved {
        let Some(KnownType { info, .. }) = types.find(Kind::Component, &changes.component) else { continue };
        cost += cost_of_reader.get(info.name).unwrap_or(&0);
        if cost > MAX_CHANGE_RECORD_BYTES {
            return Err(fault!(
                "changes: the readers would need more than the limit of {MAX_CHANGE_RECORD_BYTES} bytes"
            ));
        }
        let mut rows: Vec<_> =
            changes.unseen.iter().filter_map(|entity| row_holding(image, entity.index(), info)).collect();
        rows.sort_unstable();
        let words = rows.chunk_by(|a, b| (a.0, a.1 / 64) == (b.0, b.1 / 64));
        let bits = |word: &[(u32, u32)]| word.iter().fold(0, |bits, (_, row)| bits | 1 << (row % 64));
        let pending = words.map(|word| (word[0].0, word[0].1 / 64, bits(word))).collect();
        watchers.push(WatcherImage {
            info,
            reader: Arc::from(&*changes.reader),
            change: changes.change,
            pending,
        });
    }
    // Stable, so each type's readers stay sorted.
    watchers.sort_by(|a, b| TypeInfo::by_name(&a.info, &b.info));
    Ok(watchers)
}

/// The table and row of an entity's component. `None` if an edit of the file took the component away.
fn row_holding(image: &Image, index: u32, info: &'static TypeInfo) -> Option<(u32, u32)> {
    if info.traits.sparse {
        let row = *image.sparse_set(info)?.index.get(index as usize)?;
        return (row != NONE).then_some((NONE, row));
    }
    let slot = image.living(index)?;
    image.table(slot.table)?.types.contains(&info).then_some((slot.table, slot.row))
}
