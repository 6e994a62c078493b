//! Turns a snapshot into a [`SaveFile`].
//!
//! A snapshot holds typed values, and refers to entities, tables and links by numbers that mean something
//! only in this process. Capturing encodes the values, and puts handles and stable names in place of the
//! numbers.

use super::rehearsal::Rehearsal;
use crate::codec::EncodedValues;
use crate::kind::Kind;

use crate::change::{Departed, QueueData, RecordData};
use crate::raw::{EntityIndex, StorageData, TableData, TableId, ValueRef, ones};
use crate::relation::{End, LinksView};
use crate::save::values::{
    Contents, SaveFile, SavedChanges, SavedQueue, SavedRelation, SavedTable, SavedType,
};
use crate::snapshot::SnapshotData;
use crate::{Entity, Error};

pub(in crate::save) fn capture(data: &SnapshotData) -> Result<SaveFile, Error> {
    // Each store is named, so that a new one does not compile until it is saved.
    let SnapshotData { storage, links, names, resources, changes } = data;
    let from = FrozenRows(storage);
    let mut to = Contents::default();
    let out = &mut Rehearsal::default();
    for info in
        data.types().filter(|info| info.version != 1 || info.impls.fieldless || info.options.symmetric)
    {
        let plain = SavedType::new(info.kind, info.name);
        to.declared.push(SavedType {
            version: info.version,
            is_tag: info.impls.fieldless,
            is_symmetric: info.options.symmetric,
            ..plain
        });
    }
    from.slots(&mut to);
    to.tables = kept(storage.tables().iter().map(|table| from.table(table, out)))?;
    to.sparse_sets = kept(storage.sparse_sets().iter().map(|set| from.table(set.table(), out)))?;
    to.names = names.iter().map(|(entity, name)| (from.handle(entity), name.to_owned())).collect();
    to.relations = kept(links.iter().map(|links| from.relation(links.view(), out)))?;
    for (info, value) in &resources.0 {
        let value = out.encode(info, 1, value.values(), &|_| format!("resource {info:?}"))?;
        to.resources.push((info.name.to_owned(), value));
    }
    to.events = kept(changes.events.iter().map(|events| queue(events, out)))?;
    to.removals = kept(changes.removals.iter().map(|removals| queue(removals, out)))?;
    to.changes = changes.records.iter().map(|record| from.changes(record)).collect();
    Ok(to.arrange()?)
}

/// The parts that are not empty, or the first error.
fn kept<T>(parts: impl Iterator<Item = Result<Option<T>, Error>>) -> Result<Vec<T>, Error> {
    parts.filter_map(Result::transpose).collect()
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

    fn table(self, table: &TableData, out: &mut Rehearsal) -> Result<Option<SavedTable>, Error> {
        let len = table.entities().len();
        let mut entities = Vec::with_capacity(len);
        for page in table.entities().pages() {
            entities.extend(page.iter().map(|&entity| self.handle(entity)));
        }
        let mut columns = Vec::new();
        for (info, pages) in table.columns() {
            let place = |row: usize| format!("{info:?} of entity {}", entities[row]);
            let values = match pages {
                Some(pages) => out.encode(info, len, pages.values(), &place)?,
                None => out.encode(info, len, std::iter::repeat_n(table.tag(info), len), &place)?,
            };
            columns.push((info.name.to_owned(), values));
        }
        Ok(SavedTable::new(entities, columns)?)
    }

    fn relation(self, links: LinksView<'_>, out: &mut Rehearsal) -> Result<Option<SavedRelation>, Error> {
        let outgoing = |source| links.list(source, End::Source).map(move |link| (source, link));
        let outgoing = links.entities().flat_map(outgoing);
        let handles =
            outgoing.map(|(source, (link, target))| (link, self.handle(source), self.handle(target)));
        let (order, sources, targets): (Vec<_>, Vec<_>, Vec<_>) = handles.collect();
        let mut rank_of = vec![0; links.len()];
        for ((link, _), rank) in links.entities().flat_map(|target| links.list(target, End::Target).zip(0..))
        {
            rank_of[link.index()] = rank;
        }
        let ranks: Vec<u32> = order.iter().map(|link| rank_of[link.index()]).collect();
        let place = |at: usize| format!("{:?} from {} to {}", links.info, sources[at], targets[at]);
        let values =
            out.encode(links.info, order.len(), order.iter().map(|&link| links.value(link)), &place)?;
        Ok(SavedRelation::new(links.info.name.to_owned(), [sources, targets], values, &ranks)?)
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
    out: &mut Rehearsal,
) -> Result<Option<SavedQueue>, Error> {
    let held = if info.kind == Kind::Event {
        out.encode(info, values.len(), values.values(), &|at| format!("event {info:?} number {at}"))?
    } else {
        EncodedValues::encode(values.values().filter_map(ValueRef::downcast), |out, &Departed(entity)| {
            out.entity(entity)
        })
    };
    let readers = cursors.iter().map(|(reader, seen)| (reader.to_string(), *seen)).collect();
    Ok(SavedQueue { name: info.name.to_owned(), held, readers, expiring: *expiring }.unless_blank())
}
