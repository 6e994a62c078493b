//! Turns a snapshot into a [`SaveFile`].
//!
//! A snapshot holds typed values, and refers to entities, tables and links by numbers that mean something
//! only in this process. Capturing encodes the values, and puts handles and stable names in place of the
//! numbers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::encode::{ValueSource, encode};
use crate::codec::EncodedValues;
use crate::kind::Kind;

use crate::change::{Departed, QueueData, RecordData};
use crate::raw::{EntityIndex, StorageData, TableData, TableId, TypeInfo, ValueRef, ones};
use crate::relation::LinksData;
use crate::save::Format;
use crate::save::values::{
    Contents, SaveFile, SavedChanges, SavedDefinition, SavedQueue, SavedRelation, SavedSet, SavedTables,
    SavedType, TableLayout,
};
use crate::snapshot::SnapshotData;
use crate::{Entity, Error};

/// The result can be written in either form, but is quickest to write in `format`.
pub(in crate::save) fn capture(data: &SnapshotData, format: Format) -> Result<SaveFile, Error> {
    // Each store is named, so that a new one does not compile until it is saved.
    let SnapshotData { storage, links, names, resources, changes } = data;
    let mut generations = Vec::with_capacity(storage.slots().len());
    storage.slots().pages().for_each(|page| generations.extend(page.iter().map(|slot| slot.generation)));
    let from = FrozenRows(storage, &generations);
    let types = distinct(data.types());
    let declared = (types.iter().copied())
        .filter(|info| info.version != 1 || info.impls.fieldless || info.options.symmetric)
        .map(SavedType::of)
        .collect();
    let mut to = Contents { declared, ..Contents::default() };
    to.definitions = SavedDefinition::of_types(types.into_iter())?;
    from.slots(&mut to);
    to.tables =
        from.tables(&distinct(storage.tables().iter().flat_map(TableData::types).copied()), format)?;
    to.sparse_sets = kept(storage.sparse_sets().iter().map(|set| from.sparse_set(set.table(), format)))?;
    to.names = names.iter().map(|(entity, name)| (from.handle(entity), name.to_owned())).collect();
    to.relations = kept(links.iter().map(|links| from.relation(links, format)))?;
    for (info, value) in &resources.0 {
        let value = encode(info, &ValueSource::column(value), format, &|_| format!("resource {info:?}"))?;
        to.resources.push((info.name.to_owned(), value));
    }
    to.events = kept(changes.events.iter().map(|events| queue(events, format)))?;
    to.removals = kept(changes.removals.iter().map(|removals| queue(removals, format)))?;
    to.changes = changes.records.iter().map(|record| from.changes(record)).collect();
    Ok(to.arrange()?)
}

/// By stable name.
fn distinct(types: impl Iterator<Item = &'static TypeInfo>) -> Vec<&'static TypeInfo> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    // Most are repeats, which a look-up finds sooner than an insertion.
    types.for_each(|info| {
        if !seen.contains(&std::ptr::from_ref(info)) {
            seen.insert(std::ptr::from_ref(info));
            found.push(info);
        }
    });
    found.sort_by_key(|info| info.name);
    found
}

/// The parts that are not empty, or the first error.
fn kept<T>(parts: impl Iterator<Item = Result<Option<T>, Error>>) -> Result<Vec<T>, Error> {
    parts.filter_map(Result::transpose).collect()
}

/// The snapshot's rows and the generation of each slot, which turn its numbers into handles.
#[derive(Clone, Copy)]
struct FrozenRows<'a>(&'a StorageData, &'a [u32]);

impl FrozenRows<'_> {
    #[inline]
    fn handle(self, entity: EntityIndex) -> Entity {
        entity.with_generation(self.1[entity.index()])
    }

    fn slots(self, to: &mut Contents) {
        to.free = self.0.free().iter().map(|&entity| self.handle(entity)).collect();
        to.free.reverse();
        let retired = (0..).zip(self.1).filter(|&(_, &generation)| generation == 0);
        to.retired = retired.map(|(index, _)| index).take(self.0.retired()).collect();
        to.revived = self.0.resumptions().iter().map(|&(entity, next)| (self.handle(entity), next)).collect();
    }

    fn add_handles(self, table: &TableData, to: &mut Vec<Entity>) {
        for page in table.entities().pages() {
            to.extend(page.iter().map(move |&entity| self.handle(entity)));
        }
    }

    /// `types` has all of theirs, by name.
    fn tables(self, types: &[&'static TypeInfo], format: Format) -> Result<SavedTables, Error> {
        let tables = self.0.tables();
        let positions: FxHashMap<_, _> =
            types.iter().map(|&info| std::ptr::from_ref(info)).zip(0_u32..).collect();
        let mut all = Vec::with_capacity(tables.iter().map(|table| table.types().len()).sum());
        for table in tables {
            all.extend(table.types().iter().map(|&info| positions[&std::ptr::from_ref(info)]));
        }
        let mut rest = &all[..];
        let placed = |table| (rest.split_off(..TableData::types(table).len()).unwrap_or_default(), table);
        let mut tables: Vec<_> = tables.iter().map(placed).collect();
        tables.sort_unstable_by(|left, right| left.0.cmp(right.0));

        let mut entities = Vec::with_capacity(tables.iter().map(|(_, table)| table.entities().len()).sum());
        let mut layout = TableLayout::default();
        let mut sources: Vec<_> = types.iter().map(|_| ValueSource::Columns(Vec::new())).collect();
        for &(positions, table) in &tables {
            let rows = table.entities().len();
            self.add_handles(table, &mut entities);
            layout.push(rows, positions);
            for ((info, pages), &at) in table.columns().zip(positions) {
                match (&mut sources[at as usize], pages) {
                    (ValueSource::Columns(columns), Some(pages)) => columns.push(pages),
                    (ValueSource::Repeated(_, count), _) => *count += rows,
                    (source, _) => *source = ValueSource::Repeated(table.tag(info), rows),
                }
            }
        }
        let mut components = Vec::with_capacity(types.len());
        for (&info, source) in types.iter().zip(&sources) {
            let place = |row| {
                let holders = tables.iter().filter(|(_, table)| table.types().contains(&info));
                let holder = holders.flat_map(|(_, table)| table.entities().iter()).nth(row);
                format!("{} of entity {}", info.name, self.handle(*holder.expect("a row of these tables")))
            };
            components.push((info.name.to_owned(), encode(info, source, format, &place)?));
        }
        Ok(SavedTables::new(entities, components, layout)?)
    }

    fn sparse_set(self, table: &TableData, format: Format) -> Result<Option<SavedSet>, Error> {
        let info = table.types()[0];
        let mut entities = Vec::with_capacity(table.entities().len());
        self.add_handles(table, &mut entities);
        let tags = || ValueSource::Repeated(table.tag(info), entities.len());
        let source = table.column(info).map_or_else(tags, ValueSource::column);
        let values =
            encode(info, &source, format, &|row| format!("{} of entity {}", info.name, entities[row]))?;
        Ok(SavedSet::new(info.name.to_owned(), entities, values))
    }

    fn relation(self, data: &LinksData, format: Format) -> Result<Option<SavedRelation>, Error> {
        let links = data.view();
        let (order, ends) = data.in_order();
        let [sources, targets] =
            [0, 1].map(|end| Vec::from_iter(ends.iter().map(|ends| self.handle(ends[end]))));
        let by_target = data.ranks_by_target(&order);
        let place = |at: usize| format!("{:?} from {} to {}", links.info, sources[at], targets[at]);
        let values = match order.first() {
            Some(&first) if links.info.is_tag() => ValueSource::Repeated(links.value(first), order.len()),
            _ => ValueSource::Picked(order.iter().map(|&link| links.value(link)).collect()),
        };
        let values = encode(links.info, &values, format, &place)?;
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
        encode(info, &ValueSource::column(values), format, &|at| format!("event {info:?} number {at}"))?
    } else {
        EncodedValues::encode(values.values().filter_map(ValueRef::downcast), |out, &Departed(entity)| {
            out.entity(entity)
        })
    };
    let readers = cursors.iter().map(|(reader, seen)| (reader.to_string(), *seen)).collect();
    Ok(SavedQueue { name: info.name.to_owned(), held, readers, expiring: *expiring }.unless_blank())
}
