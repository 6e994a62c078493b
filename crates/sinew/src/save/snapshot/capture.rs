//! Turns a snapshot into a [`SaveFile`].
//!
//! A snapshot holds typed values, and refers to entities, tables and links by numbers that mean something
//! only in this process. Capturing encodes the values, and puts handles and stable names in place of the
//! numbers.

use std::collections::BTreeMap;

use super::encode::{Source, encode};
use crate::codec::EncodedValues;
use crate::kind::Kind;

use crate::change::{Departed, QueueData, RecordData};
use crate::raw::{EntityIndex, PAGE, StorageData, TableData, TableId, TypeInfo, ValueRef, ones};
use crate::relation::{End, LinksData};
use crate::save::Format;
use crate::save::values::{
    Contents, SaveFile, SavedChanges, SavedDefinition, SavedQueue, SavedRelation, SavedTable, SavedType,
};
use crate::snapshot::SnapshotData;
use crate::{Entity, Error};

/// The result can be written in either form, but is quickest to write in `format`.
pub(in crate::save) fn capture(data: &SnapshotData, format: Format) -> Result<SaveFile, Error> {
    // Each store is named, so that a new one does not compile until it is saved.
    let SnapshotData { storage, links, names, resources, changes } = data;
    let from = FrozenRows(storage);
    let declared = data
        .types()
        .filter(|info| info.version != 1 || info.impls.fieldless || info.options.symmetric)
        .map(SavedType::of)
        .collect();
    let mut to = Contents { declared, ..Contents::default() };
    to.definitions = SavedDefinition::of_types(data.types())?;
    from.slots(&mut to);
    to.tables = from.tables(storage.tables().iter().collect(), format)?;
    to.sparse_sets = from.tables(storage.sparse_sets().iter().map(|set| set.table()).collect(), format)?;
    to.names = names.iter().map(|(entity, name)| (from.handle(entity), name.to_owned())).collect();
    to.relations = kept(links.iter().map(|links| from.relation(links, format)))?;
    for (info, value) in &resources.0 {
        let value = encode_one(info, Source::Column(value), format, &|_| format!("resource {info:?}"))?;
        to.resources.push((info.name.to_owned(), value));
    }
    to.events = kept(changes.events.iter().map(|events| queue(events, format)))?;
    to.removals = kept(changes.removals.iter().map(|removals| queue(removals, format)))?;
    to.changes = changes.records.iter().map(|record| from.changes(record)).collect();
    Ok(to.arrange()?)
}

/// The parts that are not empty, or the first error.
fn kept<T>(parts: impl Iterator<Item = Result<Option<T>, Error>>) -> Result<Vec<T>, Error> {
    parts.filter_map(Result::transpose).collect()
}

/// Encodes a type that has only one column.
fn encode_one(
    info: &'static TypeInfo,
    source: Source<'_>,
    format: Format,
    place: &dyn Fn(usize) -> String,
) -> Result<EncodedValues, Error> {
    Ok(encode(info, &[source], format, &|_, row| place(row))?.remove(0))
}

/// The snapshot's rows, which turn its numbers into handles.
#[derive(Clone, Copy)]
struct FrozenRows<'a>(&'a StorageData);

impl FrozenRows<'_> {
    #[inline]
    fn handle(self, entity: EntityIndex) -> Entity {
        entity
            .with_generation(self.0.slots().get(entity.index()).expect("a slot of this snapshot").generation)
    }

    fn slots(self, to: &mut Contents) {
        to.free = self.0.free().iter().map(|&entity| self.handle(entity)).collect();
        to.free.reverse();
        let retired = (0..).zip(self.0.slots().iter()).filter(|(_, slot)| slot.generation == 0);
        to.retired = retired.map(|(index, _)| index).take(self.0.retired()).collect();
        to.revived = self.0.resumptions().iter().map(|&(entity, next)| (self.handle(entity), next)).collect();
    }

    /// The handles in a table, which mostly lie in the same page of slots as the one before.
    fn handles(self, table: &TableData) -> Vec<Entity> {
        let mut handles = Vec::with_capacity(table.entities().len());
        let (mut first, mut slots) = (0, &[][..]);
        for page in table.entities().pages() {
            handles.extend(page.iter().map(|&entity| {
                if entity.index().wrapping_sub(first) >= slots.len() {
                    first = entity.index() / PAGE * PAGE;
                    slots = self.0.slots().page(first / PAGE).expect("a slot of this snapshot");
                }
                entity.with_generation(slots[entity.index() - first].generation)
            }));
        }
        handles
    }

    fn tables(self, mut tables: Vec<&TableData>, format: Format) -> Result<Vec<SavedTable>, Error> {
        // The order of a file, in which a type's shape is learnt.
        let names = |table: &TableData| Vec::from_iter(table.types().iter().map(|info| info.name));
        tables.sort_by_cached_key(|table| names(table));
        let entities: Vec<_> = tables.iter().map(|table| self.handles(table)).collect();
        let mut by_type = BTreeMap::new();
        for (at, table) in tables.iter().enumerate() {
            for (info, pages) in table.columns() {
                let (_, holders, sources) =
                    by_type.entry(info.name).or_insert((info, Vec::new(), Vec::new()));
                let tag = || Source::Repeated(table.tag(info), table.entities().len());
                sources.push(pages.map_or_else(tag, Source::Column));
                holders.push(at);
            }
        }
        let mut columns = vec![Vec::new(); tables.len()];
        for (name, (info, holders, sources)) in by_type {
            let place =
                |source: usize, row: usize| format!("{name} of entity {}", entities[holders[source]][row]);
            for (values, &at) in encode(info, &sources, format, &place)?.into_iter().zip(&holders) {
                columns[at].push((name.to_owned(), values));
            }
        }
        kept(
            entities
                .into_iter()
                .zip(columns)
                .map(|(entities, columns)| Ok(SavedTable::new(entities, columns)?)),
        )
    }

    fn relation(self, data: &LinksData, format: Format) -> Result<Option<SavedRelation>, Error> {
        let links = data.view();
        let (mut order, mut positions) = (Vec::with_capacity(links.len()), vec![0; links.len()]);
        let [mut sources, mut targets] = [(); 2].map(|()| Vec::with_capacity(links.len()));
        let slots: Vec<_> = self.0.slots().pages().collect();
        let handle = |entity: EntityIndex| {
            entity.with_generation(slots[entity.index() / PAGE][entity.index() % PAGE].generation)
        };
        data.for_each_in_order(End::Source, |link, [source, target]| {
            positions[link.index()] = order.len() as u32;
            order.push(link);
            sources.push(handle(source));
            targets.push(handle(target));
        });
        let mut by_target = Vec::with_capacity(links.len());
        data.for_each_in_order(End::Target, |link, _| by_target.push(positions[link.index()]));
        let place = |at: usize| format!("{:?} from {} to {}", links.info, sources[at], targets[at]);
        let values = match order.first() {
            Some(&first) if links.info.is_tag() => Source::Repeated(links.value(first), order.len()),
            _ => Source::Picked(order.iter().map(|&link| links.value(link)).collect()),
        };
        let values = encode_one(links.info, values, format, &place)?;
        let name = links.info.name.to_owned();
        Ok(Some(SavedRelation { name, sources, targets, values, by_target }).filter(|links| links.len() > 0))
    }

    fn changes(self, record: &RecordData) -> SavedChanges {
        let mut unseen = Vec::new();
        for pending in &record.pending {
            let table = match pending.table {
                TableId::NONE => self.0.sparse_set(record.info).map(|set| set.table()),
                id => self.0.table(id),
            };
            let entities =
                ones(pending.rows).filter_map(|bit| table?.entities().get(pending.word as usize * 64 + bit));
            unseen.extend(entities.map(|&entity| self.handle(entity)));
        }
        let component = record.info.name.to_owned();
        SavedChanges { component, reader: record.reader.to_string(), change: record.change, unseen }
    }
}

fn queue(
    QueueData { info, values, cursors, expiring }: &QueueData,
    format: Format,
) -> Result<Option<SavedQueue>, Error> {
    let held = if info.kind == Kind::Event {
        encode_one(info, Source::Column(values), format, &|at| format!("event {info:?} number {at}"))?
    } else {
        EncodedValues::encode(values.values().filter_map(ValueRef::downcast), |out, &Departed(entity)| {
            out.entity(entity)
        })
    };
    let readers = cursors.iter().map(|(reader, seen)| (reader.to_string(), *seen)).collect();
    Ok(SavedQueue { name: info.name.to_owned(), held, readers, expiring: *expiring }.unless_blank())
}
