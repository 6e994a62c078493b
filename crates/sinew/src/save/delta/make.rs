//! Finds what turns one snapshot into another.
//!
//! Pages that the two share are skipped, and the rest are compared by value. So the result rests on the two states
//! alone, and not on how they came about.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Edits, QueueEdit, RecordEdit, TableEdit, TypeEdit};
use crate::Error;
use crate::change::{Departed, QueueData, RecordData};
use crate::codec::Digest;
use crate::codec::fault::{AtPlace, fault};
use crate::kind::Kind;
use crate::raw::{
    Column, EntityIndex, ListEdit, Page, Pages, RowMask, RowWord, StorageData, TableData, TableId, TypeInfo,
    ValueRef, is_alike, low_bits,
};
use crate::relation::{LinkScript, LinksData, NamesData};
use crate::save::Format;
use crate::save::snapshot::{ValueSource, encode};
use crate::save::values::{MAX_READERS, SavedDefinition, SavedType};
use crate::snapshot::SnapshotData;

pub(super) fn make(before: &SnapshotData, after: &SnapshotData) -> Result<Edits, Error> {
    // This also shows that every value can be compared.
    let (start, end) = (before.state_hash()?, after.state_hash()?);
    // Each store is named, so that a new one does not compile until it is sent.
    let SnapshotData { storage, links, names, resources, changes } = after;
    let readers = changes.events.iter().chain(&changes.removals).map(|queue| queue.cursors.len());
    if let Some(count) = readers.chain([changes.records.len()]).find(|&count| count > MAX_READERS) {
        return Err(fault!("there are {count} readers, and the limit is {MAX_READERS}").into());
    }
    let old = &before.storage;
    let mut maker =
        Maker { old, new: storage, sent: Vec::new(), numbers: FxHashMap::default(), digest: Digest::new() };

    let generations = ListEdit::between(old.slots(), storage.slots(), |slot| slot.generation);
    let records = maker.records(&before.changes.records, &changes.records);
    let (tables, records) = maker.tables(records)?;
    let relations = maker.relations(&before.links, links, &generations)?;
    for (info, [old, new]) in paired([&before.resources.0, &resources.0], |resource| resource.0) {
        let rows = maker.changed(old.map(|old| &old.1), new.map(|new| &new.1)).at(info.name)?;
        match new {
            Some((_, value)) if !rows.is_empty() => maker.send(info, value, &rows),
            Some(_) => {}
            None => _ = maker.number(info),
        }
    }
    let mut queues = Vec::new();
    for sides in [[&before.changes.removals, &changes.removals], [&before.changes.events, &changes.events]] {
        for (info, sides) in paired(sides, |queue| queue.info) {
            queues.extend(maker.queue(info, sides)?);
        }
    }
    let mut edits = Edits {
        start,
        end,
        types: Vec::new(),
        generations,
        free: ListEdit::between(old.free(), storage.free(), |&entity| entity),
        revived: (old.resumptions() != storage.resumptions()).then(|| storage.resumptions().to_vec()),
        tables,
        relations,
        names: changed_names(&before.names, names),
        queues,
        records,
    };
    maker.finish(&mut edits, before)?;
    Ok(edits)
}

/// Each type in either list, by stable name, with its entry in each.
fn paired<S>(
    lists: [&Vec<S>; 2],
    type_of: fn(&S) -> &'static TypeInfo,
) -> impl Iterator<Item = (&'static TypeInfo, [Option<&S>; 2])> {
    let mut types: Vec<_> = lists.into_iter().flatten().map(type_of).collect();
    types.sort_by_key(|info| info.name);
    types.dedup();
    types.into_iter().map(move |info| (info, lists.map(|list| info.find_in(list, type_of))))
}

fn changed_names(old: &NamesData, new: &NamesData) -> Vec<(EntityIndex, String)> {
    let changed = new
        .0
        .differing_rows(&old.0)
        .map(EntityIndex::new)
        .filter(|&entity| old.get(entity) != new.get(entity));
    changed.map(|entity| (entity, new.get(entity).unwrap_or_default().to_owned())).collect()
}

/// A type that the delta names, and the values of it that go along.
struct Sent<'a> {
    info: &'static TypeInfo,
    /// Those of a `Copy` type are gathered, so that they are packed in one loop.
    copies: Column,
    others: Vec<ValueRef<'a>>,
}

impl<'a> Sent<'a> {
    fn push(&mut self, value: ValueRef<'a>) {
        if self.info.impls.copy { self.copies.push_clone(value) } else { self.others.push(value) }
    }
}

/// A record's edit, whose tables are still known by their ids in the later snapshot.
type LooseRecord = (RecordEdit, BTreeMap<TableId, RowMask>);

struct Maker<'a> {
    old: &'a StorageData,
    new: &'a StorageData,
    /// In order of first use, which is how they are numbered until the end.
    sent: Vec<Sent<'a>>,
    numbers: FxHashMap<*const TypeInfo, usize>,
    digest: Digest,
}

impl<'a> Maker<'a> {
    fn number(&mut self, info: &'static TypeInfo) -> usize {
        *self.numbers.entry(std::ptr::from_ref(info)).or_insert_with(|| {
            self.sent.push(Sent { info, copies: Column::new(info), others: Vec::new() });
            self.sent.len() - 1
        })
    }

    fn sent(&mut self, info: &'static TypeInfo) -> &mut Sent<'a> {
        let number = self.number(info);
        &mut self.sent[number]
    }

    fn send(&mut self, info: &'static TypeInfo, values: &'a Pages<Page>, rows: &RowMask) {
        let sent = self.sent(info);
        match info.impls.copy {
            true => values.clone_rows(rows, &mut sent.copies),
            false => sent.others.extend(rows.iter().filter_map(|row| values.value(row))),
        }
    }

    fn changed(
        &mut self,
        old: Option<&Pages<Page>>,
        new: Option<&Pages<Page>>,
    ) -> crate::codec::fault::Result<RowMask> {
        let none = Pages::default();
        new.unwrap_or(&none).changed_since(old.unwrap_or(&none), &mut self.digest)
    }

    /// Gives the tables that change or that a record names, and the records with the numbers of those.
    fn tables(&mut self, records: Vec<LooseRecord>) -> Result<(Vec<TableEdit>, Vec<RecordEdit>), Error> {
        let (old, new) = (self.old, self.new);
        // Every sparse set has the same id, so its type goes with that.
        let key = |id: TableId, of: usize| (id, (id == TableId::NONE).then_some(of));
        let wanted =
            records.iter().flat_map(|(record, toggles)| toggles.keys().map(|&id| key(id, record.of)));
        let mut numbers: BTreeMap<_, usize> = wanted.map(|key| (key, 0)).collect();

        let twin = |of: &'a StorageData, table: &TableData| match table.id() {
            TableId::NONE => of.table_of(table.types()),
            _ => of.table_like(table).filter(|twin| twin.types() == table.types()),
        };
        let all =
            |of: &'a StorageData| of.tables().iter().chain(of.sparse_sets().iter().map(|set| set.table()));
        let mut edits = Vec::new();
        for table in all(new) {
            let own_number =
                table.types().first().and_then(|&info| self.numbers.get(&std::ptr::from_ref(info)));
            let number = numbers.get_mut(&key(table.id(), own_number.copied().unwrap_or(usize::MAX)));
            let is_wanted = number.map(|number| *number = edits.len()).is_some();
            edits.extend(self.table(twin(old, table), table, is_wanted)?);
        }
        for table in all(old).filter(|table| twin(new, table).is_none()) {
            edits.push(TableEdit {
                types: table.types().iter().map(|info| self.number(info)).collect(),
                entities: ListEdit { len: 0, rows: RowMask::default(), items: Vec::new() },
                columns: vec![RowMask::default(); table.types().len()],
            });
        }
        let numbered = |(mut record, toggles): LooseRecord| {
            if let Some(list) = &mut record.toggles {
                list.extend(toggles.into_iter().map(|(id, rows)| (numbers[&key(id, record.of)], rows)));
                list.sort_unstable_by_key(|toggle| toggle.0);
            }
            record
        };
        Ok((edits, records.into_iter().map(numbered).collect()))
    }

    /// `None` if nothing in it changes, unless it `is_wanted`.
    fn table(
        &mut self,
        old: Option<&TableData>,
        new: &'a TableData,
        is_wanted: bool,
    ) -> Result<Option<TableEdit>, Error> {
        let no_entities = Pages::default();
        let old_entities = old.map_or(&no_entities, TableData::entities);
        let entities = ListEdit::between(old_entities, new.entities(), |&entity| entity);
        let mut old_columns = old.into_iter().flat_map(TableData::columns).map(|(_, pages)| pages);
        let mut columns = Vec::new();
        for (info, pages) in new.columns() {
            let old_pages = old_columns.next().flatten();
            columns.push(match pages {
                _ if info.impls.fieldless => RowMask::default(),
                Some(pages) => self.column(info, old_pages, pages, &entities).at(info.name)?,
                None => {
                    (0..entities.rows.len()).for_each(|_| self.sent(info).push(new.tag(info)));
                    entities.rows.clone()
                }
            });
        }
        let is_sent =
            is_wanted || entities.changes(old_entities.len()) || columns.iter().any(|rows| !rows.is_empty());
        Ok(is_sent.then(|| TableEdit {
            types: new.types().iter().map(|info| self.number(info)).collect(),
            entities,
            columns,
        }))
    }

    /// Sends the values that their slots did not have before, and gives their rows.
    fn column(
        &mut self,
        info: &'static TypeInfo,
        old: Option<&Pages<Page>>,
        new: &'a Pages<Page>,
        entities: &ListEdit,
    ) -> crate::codec::fault::Result<RowMask> {
        let mut rows = self.changed(old, Some(new))?;
        if !entities.rows.is_empty() {
            let mut arrived = RowMask::default();
            for (row, entity) in entities.iter() {
                let values = self.old.view().value(entity, info).and_then(|old| Some((old, new.value(row)?)));
                if !values.map_or(Ok(false), |(old, new)| is_alike(old, new, &mut self.digest))? {
                    arrived.push(row);
                }
            }
            rows = rows
                .merged(&entities.rows, |rows, moved| rows & !moved)
                .merged(&arrived, |left, right| left | right);
        }
        if !rows.is_empty() {
            self.send(info, new, &rows);
        }
        Ok(rows)
    }

    fn relations(
        &mut self,
        old: &Vec<LinksData>,
        new: &'a Vec<LinksData>,
        generations: &ListEdit<u32>,
    ) -> Result<Vec<(usize, LinkScript)>, Error> {
        let old_slots = if old.is_empty() { 0 } else { self.old.slots().len() };
        let reborn: FxHashSet<_> =
            generations.rows.iter().take_while(|&slot| slot < old_slots).map(EntityIndex::new).collect();
        let mut relations = Vec::new();
        for (info, [old, _]) in paired([old, new], |links| links.info) {
            let new = info.find_in(new, |links| links.info);
            let (script, values) = LinksData::script(old, new, &reborn, &mut self.digest).at(info.name)?;
            if !script.is_empty() {
                let sent = self.sent(info);
                values.into_iter().for_each(|value| sent.push(value));
                relations.push((self.number(info), script));
            }
        }
        Ok(relations)
    }

    fn queue(
        &mut self,
        info: &'static TypeInfo,
        [old, new]: [Option<&'a QueueData>; 2],
    ) -> Result<Option<QueueEdit>, Error> {
        let rows = self.changed(old.map(|old| &old.values), new.map(|new| &new.values)).at(info.name)?;
        let sizes =
            |queue: Option<&QueueData>| queue.map_or((0, 0), |queue| (queue.values.len(), queue.expiring));
        let places = |queue: Option<&'a QueueData>| {
            BTreeMap::from_iter(
                queue.iter().flat_map(|queue| &queue.cursors).map(|(reader, seen)| (&**reader, *seen)),
            )
        };
        let (were, are) = (places(old), places(new));
        let readers: BTreeSet<_> =
            were.keys().chain(are.keys()).filter(|&reader| were.get(reader) != are.get(reader)).collect();
        if rows.is_empty() && readers.is_empty() && sizes(old) == sizes(new) {
            return Ok(None);
        }
        let mut departed = Vec::new();
        match new {
            Some(new) if info.kind == Kind::Event => self.send(info, &new.values, &rows),
            Some(new) => departed
                .extend(rows.iter().filter_map(|row| Some(new.values.value(row)?.expect::<Departed>().0))),
            None => {}
        }
        let (len, expiring) = sizes(new);
        let cursors =
            readers.into_iter().map(|&reader| (reader.to_owned(), are.get(reader).copied())).collect();
        Ok(Some(QueueEdit { of: self.number(info), len, rows, departed, expiring, cursors }))
    }

    fn records(&mut self, old: &[RecordData], new: &[RecordData]) -> Vec<LooseRecord> {
        let mut sides = BTreeMap::<_, [Option<&RecordData>; 2]>::new();
        for (side, records) in [old, new].into_iter().enumerate() {
            for record in records {
                let key = (record.info.name, &*record.reader, record.change, std::ptr::from_ref(record.info));
                sides.entry(key).or_default()[side] = Some(record);
            }
        }
        let edit = |[old, new]: [Option<&RecordData>; 2]| {
            let RecordData { info, reader, change, .. } = new.or(old)?;
            let toggles = new.map(|new| self.toggles(old, new)).unwrap_or_default();
            (old.is_none() || new.is_none() || !toggles.is_empty()).then(|| {
                let (of, reader) = (self.number(info), reader.to_string());
                (RecordEdit { of, reader, change: *change, toggles: new.map(|_| Vec::new()) }, toggles)
            })
        };
        sides.into_values().filter_map(edit).collect()
    }

    /// By table of the later snapshot, the rows that are pending on one side only.
    fn toggles(&self, old: Option<&RecordData>, new: &RecordData) -> BTreeMap<TableId, RowMask> {
        let later_table = |id: TableId| match id {
            TableId::NONE => self.new.sparse_set(new.info).map(|set| set.table()),
            _ => self.new.table_like(self.old.table(id)?),
        };
        // The words on each side, and how far the earlier ones still count.
        let mut blocks = BTreeMap::<_, ([&[RowWord]; 2], usize)>::new();
        for block in old.iter().flat_map(|old| old.pending.blocks()) {
            if let Some(table) = later_table(block[0].table) {
                blocks.insert((table.id(), block[0].word / 64), ([block, &[]], table.entities().len()));
            }
        }
        for block in new.pending.blocks() {
            blocks.entry((block[0].table, block[0].word / 64)).or_default().0[1] = block;
        }
        let mut toggles = BTreeMap::<_, RowMask>::new();
        for ((table, block), ([old, new], len)) in
            blocks.into_iter().filter(|(_, ([old, new], _))| !std::ptr::eq(*old, *new))
        {
            let mut words = [0; 64];
            for word in old {
                words[word.word as usize % 64] =
                    word.rows & low_bits(len.saturating_sub(word.word as usize * 64));
            }
            new.iter().for_each(|word| words[word.word as usize % 64] ^= word.rows);
            for (word, bits) in (block as usize * 64..).zip(words).filter(|(_, bits)| *bits != 0) {
                toggles.entry(table).or_default().push_word(word, bits);
            }
        }
        toggles
    }

    /// Encodes the values, and numbers the types in the order of their names.
    fn finish(self, edits: &mut Edits, before: &SnapshotData) -> Result<(), Error> {
        let mut sent: Vec<_> = self.sent.into_iter().enumerate().collect();
        sent.sort_by_key(|(_, sent)| (sent.info.kind, sent.info.name));
        let mut pairs = sent.windows(2).map(|pair| [pair[0].1.info, pair[1].1.info]);
        if let Some([first, second]) =
            pairs.find(|[first, second]| (first.kind, first.name) == (second.kind, second.name))
        {
            return Err(crate::types::clash(first, second));
        }
        let is_any_defined = sent.iter().any(|(_, sent)| sent.info.definition.is_some());
        let known = before.types().take_while(|_| is_any_defined).filter(|info| info.definition.is_some());
        let known: BTreeSet<_> = known.map(|info| (info.kind, info.name)).collect();

        let mut numbers = vec![0; sent.len()];
        for (first_number, Sent { info, copies, others }) in sent {
            numbers[first_number] = edits.types.len();
            let copies = copies.into_pages();
            let source =
                if info.impls.copy { ValueSource::column(&copies) } else { ValueSource::Picked(others) };
            let values =
                encode(info, &source, Format::Binary, &|_| format!("{} {info:?}", info.kind.noun()))?;
            let definition = info.definition.filter(|_| !known.contains(&(info.kind, info.name)));
            let definition =
                definition.map(|text| SavedDefinition::from_text(info.kind, info.name, text)).transpose()?;
            edits.types.push(TypeEdit { saved: SavedType::of(info), definition, values });
        }
        let Edits { tables, relations, queues, records, .. } = edits;
        (tables.iter_mut().flat_map(|table| &mut table.types))
            .chain(relations.iter_mut().map(|relation| &mut relation.0))
            .chain(queues.iter_mut().map(|queue| &mut queue.of))
            .chain(records.iter_mut().map(|record| &mut record.of))
            .for_each(|of| *of = numbers[*of]);
        Ok(())
    }
}
