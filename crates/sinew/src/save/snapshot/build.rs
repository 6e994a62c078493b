//! Turns a [`SaveFile`] into a snapshot of a world's own types.
//!
//! A restore cannot fail halfway, so every rule that depends on the types is checked here: that values
//! decode, and that `one_of`, `exclusive` and `acyclic` hold. The rest was checked when the file was opened.
//! Each component goes where its type is kept today, wherever the file has it.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::regroup::regroup;
use super::types::{KnownType, MatchedTypes, ValuesReader};
use crate::codec::Token;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::kind::Kind;

use crate::change::{ChangesData, Departed, QueueData, RecordData, RowWord};
use crate::raw::{Column, EntityIndex, Pages, StorageBuilder, StorageData, TableId, TypeInfo};
use crate::relation::{End, LinksData, Name, NamesData};
use crate::save::values::{Contents, SaveFile, SavedChanges, SavedQueue, SavedRelation};
use crate::snapshot::SnapshotData;
use crate::types::built_in;
use crate::world::ResourcesData;
use crate::{ChildOf, Entity, Error, Event, Relation};

/// Each reader of changes costs memory in every table that has its component, which a few bytes of a
/// file can ask for. This is the most that all of them together may take.
const MAX_CHANGE_RECORD_BYTES: u64 = 1 << 30;

pub(in crate::save) fn build(file: &SaveFile, types: &MatchedTypes<'_>) -> Result<SnapshotData, Error> {
    let contents = &file.contents;
    let storage = add_sparse_sets(file, types, build_tables(file, types)?)?;
    let storage =
        storage.finish(contents.revived.iter().map(|&(entity, next)| (entity.slot(), next)).collect());
    check_one_of(&storage)?;

    let relations =
        file.relations().iter().filter_map(|saved| Some((saved, types.find(Kind::Relation, saved.name())?)));
    let mut links =
        relations.map(|(saved, known)| build_links(file, saved, known)).collect::<Result<Vec<_>, _>>()?;
    links.sort_by_key(|links| links.info.name);
    let names = build_names(file, &links);

    let mut resources = Vec::new();
    for (name, value) in &contents.resources {
        if let Some(known) = types.find_kept(Kind::Resource, name) {
            let mut column = Column::new(known.info);
            known.decode(value, &mut column, &|_| format!("resource {name}"))?;
            resources.push((known.info, column.into_pages()));
        }
    }
    resources.sort_by_key(|resource| resource.0.name);

    let changes = ChangesData {
        events: build_queues(&contents.events, Kind::Event, types)?,
        removals: build_queues(&contents.removals, Kind::Component, types)?,
        records: build_records(&contents.changes, types, &storage)?,
    };
    Ok(SnapshotData { storage, links, names, resources: ResourcesData(resources), changes })
}

fn build_tables(file: &SaveFile, types: &MatchedTypes<'_>) -> Result<StorageBuilder, Error> {
    let contents = &file.contents;
    let mut storage = StorageBuilder::new(file.slot_count()).free(&contents.free);
    let in_tables = |name: &str| types.find(Kind::Component, name).filter(|known| !known.info.options.sparse);
    let tables = regroup(contents, |name| in_tables(name).is_some())?;
    let known = |name| in_tables(name).expect("the tables have been regrouped");
    let mut readers: Vec<_> =
        tables.components.iter().map(|(name, values)| known(name).reader(values)).collect();
    for table in tables.iter() {
        let mut columns = Vec::with_capacity(table.positions.len());
        for &at in table.positions {
            let reader = &mut readers[at as usize];
            read_column(reader, table.entities, columns.push_mut(Column::new(reader.info())))?;
        }
        storage = storage.table(table.entities, columns);
    }
    Ok(storage)
}

/// Reads a value for each of `entities`.
fn read_column(from: &mut ValuesReader<'_>, entities: &[Entity], to: &mut Column) -> Result<(), Error> {
    let name = from.info().name;
    from.read(entities.len(), to, &|row| format!("{name} of entity {}", entities[row]))
}

/// A sparse component's values may be in a set, and in tables if it was not sparse before or the file was edited.
fn add_sparse_sets(
    file: &SaveFile,
    types: &MatchedTypes<'_>,
    mut storage: StorageBuilder,
) -> Result<StorageBuilder, Error> {
    let Contents { tables, sparse_sets, .. } = &file.contents;
    let sparse = |name| types.find_kept(Kind::Component, name).filter(|known| known.info.options.sparse);
    let mut parts = Vec::new();
    for set in sparse_sets {
        parts.extend(sparse(&set.name).map(|known| (known, Cow::Borrowed(&set.entities[..]), &set.values)));
    }
    let mut moving: Vec<_> = tables.names().map(|name| Some((sparse(name)?, Vec::new()))).collect();
    for table in tables.iter() {
        for &at in table.positions {
            if let Some((_, holders)) = &mut moving[at as usize] {
                holders.extend_from_slice(table.entities);
            }
        }
    }
    for (moving, (_, values)) in moving.into_iter().zip(&tables.components) {
        parts.extend(moving.map(|(known, holders)| (known, Cow::Owned(holders), values)));
    }
    parts.sort_by_key(|part| part.0.info.name);
    for parts in parts.chunk_by(|a, b| a.0.info == b.0.info) {
        let mut entities = Vec::new();
        let mut column = Column::new(parts[0].0.info);
        for (known, holders, values) in parts {
            entities.extend_from_slice(holders);
            read_column(&mut known.reader(values), holders, &mut column)?;
        }
        storage = storage.sparse_set(&entities, column);
    }
    Ok(storage)
}

fn check_one_of(storage: &StorageData) -> Result<()> {
    // One entity speaks for its whole table, but not for a sparse set.
    let tables = storage.tables().iter().map(|table| (table, 1));
    for (table, rows) in tables.chain(storage.sparse_sets().iter().map(|set| (set.table(), usize::MAX))) {
        check_one_of_in(storage, table.types(), table.entities().iter().copied().take(rows))?;
    }
    Ok(())
}

/// Checks some of the entities in the table or sparse set with these types.
pub(in crate::save) fn check_one_of_in(
    storage: &StorageData,
    types: &[&'static TypeInfo],
    entities: impl Iterator<Item = EntityIndex>,
) -> Result<()> {
    let members: Vec<_> = types.iter().filter_map(|&info| Some((info, info.options.one_of?))).collect();
    for index in entities.take_while(|_| !members.is_empty()) {
        for (info, set) in &members {
            let rival =
                storage.view().values(index).map(|other| other.info()).find(|other| info.excludes(other));
            if let (Some(rival), Some(entity)) = (rival, storage.view().entity(index)) {
                return Err(fault!(
                    "entity {entity} has both {info:?} and {rival:?}, but may have only one of {set:?}"
                ));
            }
        }
    }
    Ok(())
}

fn build_links(file: &SaveFile, relation: &SavedRelation, known: KnownType<'_>) -> Result<LinksData, Error> {
    let info = known.info;
    let SavedRelation { sources, targets, .. } = relation;
    // The library's own were checked when the file was opened.
    if !(built_in().contains(&info) && info.name == relation.name()) {
        file.check_options(relation, info).at(format_args!("relation {}", info.name))?;
    }
    let mut data = Column::new(info);
    let place = |link: usize| format!("{} from {} to {}", info.name, sources[link], targets[link]);
    known.decode(&relation.values, &mut data, &place)?;

    let ends = sources.iter().zip(targets).map(|(source, target)| [source.slot(), target.slot()]);
    Ok(LinksData::new(ends, &relation.by_target, data))
}

fn build_names(file: &SaveFile, links: &[LinksData]) -> NamesData {
    let family = ChildOf::info().find_in(links, |links| links.info).map(LinksData::view);
    let mut names = Vec::new();
    for (entity, text) in &file.contents.names {
        let parent = family
            .and_then(|family| family.list(entity.slot(), End::Source).next())
            .map(|(_, parent)| parent);
        names.resize(entity.slot().index(), None);
        names.push(Some(Name { parent, text: (**text).into() }));
    }
    NamesData(Pages::from_slice(&names))
}

/// Queues of events, or of the removals of components.
fn build_queues(saved: &[SavedQueue], kind: Kind, types: &MatchedTypes<'_>) -> Result<Vec<QueueData>, Error> {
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
        } else if !known.info.options.transient {
            known.decode(&queue.held, &mut values, &|at| format!("event {} number {at}", queue.name))?;
        }
        let held = values.len();
        let cursors: Vec<_> =
            queue.readers.iter().map(|(name, seen)| (Arc::from(&**name), held.min(*seen))).collect();
        if held > 0 || !cursors.is_empty() {
            let expiring = held.min(queue.expiring);
            queues.push(QueueData { info: known.info, values: values.into_pages(), cursors, expiring });
        }
    }
    queues.sort_by_key(|queue| queue.info.name);
    Ok(queues)
}

/// `readers` has the component of each change record.
pub(in crate::save) fn check_record_memory(
    storage: &StorageData,
    readers: impl Iterator<Item = &'static TypeInfo>,
) -> Result<()> {
    let mut readers = readers.peekable();
    if readers.peek().is_none() {
        return Ok(());
    }
    let mut cost_of_reader = FxHashMap::<&str, u64>::default();
    for table in storage.tables().iter().chain(storage.sparse_sets().iter().map(|set| set.table())) {
        for info in table.types() {
            *cost_of_reader.entry(info.name).or_default() += 256 + table.entities().len() as u64 / 4;
        }
    }
    if readers.filter_map(|info| cost_of_reader.get(info.name)).sum::<u64>() > MAX_CHANGE_RECORD_BYTES {
        return Err(fault!(
            "changes: the readers would need more than the limit of {MAX_CHANGE_RECORD_BYTES} bytes"
        ));
    }
    Ok(())
}

fn build_records(
    saved: &[SavedChanges],
    types: &MatchedTypes<'_>,
    storage: &StorageData,
) -> Result<Vec<RecordData>> {
    let known = saved
        .iter()
        .filter_map(|changes| Some((changes, types.find(Kind::Component, &changes.component)?.info)));
    check_record_memory(storage, known.clone().map(|(_, info)| info))?;
    let mut records = Vec::new();
    for (changes, info) in known {
        let places = changes.unseen.iter().filter_map(|entity| row_holding(storage, entity.slot(), info));
        let mut rows: Vec<_> = places.collect();
        rows.sort_unstable();
        let word = |rows: &[(TableId, usize)]| RowWord {
            table: rows[0].0,
            word: (rows[0].1 / 64) as u32,
            rows: rows.iter().fold(0, |bits, (_, row)| bits | 1 << (row % 64)),
        };
        let pending = rows.chunk_by(|a, b| (a.0, a.1 / 64) == (b.0, b.1 / 64)).map(word).collect();
        records.push(RecordData {
            info,
            reader: Arc::from(&*changes.reader),
            change: changes.change,
            pending,
        });
    }
    // Stable, so each type's readers stay sorted.
    records.sort_by_key(|record| record.info.name);
    Ok(records)
}

/// The table and row of an entity's component. `None` if an edit of the file took the component away.
fn row_holding(
    storage: &StorageData,
    entity: EntityIndex,
    info: &'static TypeInfo,
) -> Option<(TableId, usize)> {
    if info.options.sparse {
        let row = storage.sparse_set(info)?.rows().get(entity.index())?.some()?;
        return Some((TableId::NONE, row.index()));
    }
    let at = storage.view().location(entity)?;
    storage.table(at.table)?.types().contains(&info).then_some((at.table, at.row.index()))
}
