//! Makes the later snapshot from the earlier one and a delta.
//!
//! It shares every page that the edits do not touch, and checks every rule of a world where they do. Nothing here
//! changes a world, so an error costs it nothing.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::edits::{Edits, QueueEdit, TableEdit, TypeEdit};
use crate::change::{ChangesData, Departed, QueueData, RecordData};
use crate::codec::fault::{AtPlace, Result, fault};
use crate::kind::Kind;
use crate::raw::{
    Column, Draft, EntityIndex, Page, Pages, Revision, RowMask, RowWord, StorageData, TableId, TableRevision,
    TypeInfo,
};
use crate::relation::{End, LinksData, Name, NamesData};
use crate::save::snapshot::{KnownType, check_one_of_in, check_record_memory, check_savable};
use crate::save::values::{MAX_READERS, SavedType};
use crate::snapshot::SnapshotData;
use crate::types::{defined, fieldless};
use crate::world::{ResourcesData, World};
use crate::{ChildOf, Error, Event, Relation, Snapshot};

/// `base` has been found to be where the edits start. The world may be anywhere, but has no other type under the name
/// of one in `base`.
pub(in crate::save) fn apply(edits: &Edits, base: &SnapshotData, world: &World) -> Result<Snapshot, Error> {
    let types = find_types(edits, base, world)?;
    let decode = |(edit, &info): (&TypeEdit, &&'static TypeInfo)| {
        if info.options.local || (info.options.transient && edit.values.len() > 0) {
            return Err(left_out(info));
        }
        let mut values = Column::new(info);
        let place = |row| format!("value {row} of the {} {info:?} in the delta", info.kind.noun());
        KnownType::current(info, &world.migrations).decode(&edit.values, &mut values, &place).map(|()| values)
    };
    let values = edits.types.iter().zip(&types).map(decode).collect::<Result<_, Error>>()?;
    let applier = Applier { edits, base, world, types, values };

    let (storage, dead) = applier.storage()?;
    let links = applier.links(&storage, &dead)?;
    let names = applier.names(&storage, &links, &dead).at("names")?;
    let changes = ChangesData {
        events: applier.queues(&base.changes.events, Kind::Event)?,
        removals: applier.queues(&base.changes.removals, Kind::Component)?,
        records: applier.records(&storage)?,
    };
    let data = SnapshotData { storage, links, names, resources: applier.resources(), changes };
    let (found, named) = (data.state_hash()?, edits.end);
    if found != named {
        let hint = "a type differs between the two programs, or does not come back from serde as it was";
        return Err(fault!("the delta leads to the state {found} and not to {named}; perhaps {hint}").into());
    }
    Ok(Snapshot(Arc::new(data)))
}

fn left_out(info: &TypeInfo) -> Error {
    fault!("the delta has the {} {info:?}, which is transient or local here", info.kind.noun()).into()
}

/// The world's type for each of the delta's, which must be stored alike.
fn find_types(edits: &Edits, base: &SnapshotData, world: &World) -> Result<Vec<&'static TypeInfo>, Error> {
    // A definition is not sent if `base` has it, though the world may never have met it.
    let held =
        LazyCell::new(|| HashMap::<_, _>::from_iter(base.types().map(|info| ((info.kind, info.name), info))));
    let find = |edit: &TypeEdit| {
        let (kind, name) = (edit.saved.kind, &*edit.saved.name);
        let in_base = || {
            let held: &HashMap<(Kind, &str), &'static TypeInfo> = &held;
            held.get(&(kind, name)).copied()
        };
        world.saved_type(kind, name).or_else(in_base)
    };
    let defines = |edit: &TypeEdit| edit.definition.is_some() && world.registry.accepts_definitions;
    let unknown = edits.types.iter().filter(|edit| !defines(edit) && find(edit).is_none());
    let unknown: Vec<_> = unknown.map(|edit| (edit.saved.kind, edit.saved.name.clone())).collect();
    if !unknown.is_empty() {
        return Err(Error::Unregistered { types: unknown, file: None, is_delta: true });
    }
    let matched = |edit: &TypeEdit| {
        let info = match (find(edit), &edit.definition) {
            (None, Some(saved)) => defined::from_file(&saved.definition)?,
            (found, _) => found.expect("the unknown types have been refused"),
        };
        let (own, sent) = (SavedType::of(info), &edit.saved);
        let name = format_args!("the {} {info:?}", info.kind.noun());
        if own.version != sent.version {
            return Err(
                fault!("{name} has version {} in the delta, and {} here", sent.version, own.version).into()
            );
        }
        let is_defined_alike = edit.definition.as_ref().is_none_or(|saved| saved.describes(info));
        if own != *sent || !is_defined_alike {
            return Err(fault!("{name} has other fields or options in the delta than here").into());
        }
        Ok(info)
    };
    edits.types.iter().map(matched).collect()
}

/// Entries by stable name: those of `base` that `edited` does not name, and those that it gives.
fn updated<S: Clone>(
    base: &[S],
    edited: Vec<(&'static TypeInfo, Option<S>)>,
    type_of: fn(&S) -> &'static TypeInfo,
) -> Vec<S> {
    let kept = base.iter().filter(|entry| type_of(entry).find_in(&edited, |edit| edit.0).is_none());
    let mut all: Vec<_> = kept.cloned().collect();
    all.extend(edited.into_iter().filter_map(|edit| edit.1));
    all.sort_by_key(|entry| type_of(entry).name);
    all
}

struct Applier<'a> {
    edits: &'a Edits,
    base: &'a SnapshotData,
    world: &'a World,
    types: Vec<&'static TypeInfo>,
    /// For each type, all that were sent.
    values: Vec<Column>,
}

impl Applier<'_> {
    fn types_of(&self, table: &TableEdit) -> Vec<&'static TypeInfo> {
        table.types.iter().map(|&of| self.types[of]).collect()
    }

    /// A slot that is listed many times would bring a clone of its values each time, before the rows are checked.
    fn check_arrivals(&self) -> Result<()> {
        let (mut arrivals, old_slots) = (Vec::new(), self.base.storage.slots().len());
        for table in &self.edits.tables {
            let set = table.types.first().copied().filter(|&of| self.types[of].options.sparse);
            let slots = table.entities.items.iter().map(|entity| entity.index());
            arrivals.extend(slots.filter(|&slot| slot < old_slots).map(|slot| (set, slot)));
        }
        arrivals.sort_unstable();
        match arrivals.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(fault!("slot {} is put in two places", pair[0].1)),
            None => Ok(()),
        }
    }

    /// Also gives the slots that are left empty.
    fn storage(&self) -> Result<(StorageData, Vec<EntityIndex>), Error> {
        let Edits { generations, free, revived, tables, .. } = self.edits;
        self.check_arrivals()?;
        let mut used = vec![0; self.types.len()];
        let revisions = tables.iter().map(|table| self.table(table, &mut used)).collect::<Result<_, _>>()?;
        let revision = Revision { generations, free, resumptions: revived.as_deref(), tables: revisions };
        let (storage, dead) = self.base.storage.revised(revision, &self.world.storage)?;

        let has_sparse_rivals = storage.sparse_sets().iter().any(|set| set.info().options.one_of.is_some());
        for table in tables {
            // Without those, one entity speaks for its whole table.
            let arrivals = table.entities.items.iter().take(if has_sparse_rivals { usize::MAX } else { 1 });
            check_one_of_in(&storage, &self.types_of(table), arrivals.copied())?;
        }
        Ok((storage, dead))
    }

    /// `used` counts the values of each type that earlier tables have taken.
    fn table<'e>(&self, edit: &'e TableEdit, used: &mut [usize]) -> Result<TableRevision<'e>, Error> {
        let TableEdit { entities, .. } = edit;
        let types = self.types_of(edit);
        let old = self.base.storage.table_of(&types);
        entities.check(old.map_or(0, |old| old.entities().len()))?;
        let mut old_columns = old.into_iter().flat_map(|old| old.columns()).map(|(_, pages)| pages);
        let mut columns = Vec::with_capacity(types.len());
        for ((&of, &info), sent) in edit.types.iter().zip(&types).zip(&edit.columns) {
            if info.options.transient {
                return Err(left_out(info));
            }
            let (old_values, first) = (old_columns.next().flatten().cloned().unwrap_or_default(), used[of]);
            used[of] += sent.len();
            columns.push(match (info.is_tag(), info.impls.fieldless) {
                (true, _) if old.is_some() || entities.len == 0 => Pages::default(),
                (true, true) => blanks(info, 1)?.into_pages(),
                (true, false) if sent.is_empty() => {
                    return Err(fault!("a new table has no value of {info:?}").into());
                }
                (true, false) => old_values.replaced(1, &RowMask::all(1), &self.values[of], first),
                (false, true) => {
                    old_values.replaced(entities.len, &entities.rows, &blanks(info, entities.rows.len())?, 0)
                }
                (false, false) => self.column(&old_values, edit, sent, of, first)?,
            });
        }
        Ok(TableRevision { types, entities, columns })
    }

    /// The `sent` rows take the type's values from `first` on. Whoever else comes to a row brings their own.
    fn column(
        &self,
        old: &Pages<Page>,
        edit: &TableEdit,
        sent: &RowMask,
        of: usize,
        first: usize,
    ) -> Result<Pages<Page>> {
        let (entities, info) = (&edit.entities, self.types[of]);
        let all =
            (!entities.rows.is_empty()).then(|| sent.merged(&entities.rows, |sent, moved| sent | moved));
        let Some(all) = all.filter(|all| all.len() > sent.len()) else {
            return Ok(old.replaced(entities.len, sent, &self.values[of], first));
        };
        let (mut given, mut arrivals) = (sent.iter().zip(first..).peekable(), entities.iter());
        let mut values = Column::new(info);
        for row in all.iter() {
            let brought = |(_, entity): (_, EntityIndex)| self.base.storage.view().value(entity, info);
            let value = match given.next_if(|next| next.0 == row) {
                Some((_, at)) => Some(self.values[of].value(at)),
                None => arrivals.find(|arrival| arrival.0 == row).and_then(brought),
            };
            values.push_clone(value.ok_or_else(|| fault!("an entity gets {info:?}, and no value for it"))?);
        }
        Ok(old.replaced(entities.len, &all, &values, 0))
    }

    fn links(&self, storage: &StorageData, dead: &[EntityIndex]) -> Result<Vec<LinksData>> {
        let is_alive = |entity| storage.view().location(entity).is_some();
        let mut edited = Vec::new();
        for (of, script) in &self.edits.relations {
            let info = self.types[*of];
            let (old, live) =
                (info.find_in(&self.base.links, |links| links.info), self.world.links.get(info.index));
            let links = LinksData::after_script(old, live, script, &self.values[*of], is_alive);
            edited.push((info, links.at(format_args!("relation {info:?}"))?));
        }
        let all = updated(&self.base.links, edited, |links| links.info);
        for links in all.iter().map(LinksData::view) {
            let has_links = |entity: &&EntityIndex| {
                [End::Source, End::Target].iter().any(|&end| links.list(**entity, end).next().is_some())
            };
            if let Some(entity) = dead.iter().find(has_links) {
                return Err(fault!(
                    "slot {} is emptied but keeps a link of {:?}",
                    entity.index(),
                    links.info
                ));
            }
        }
        Ok(all)
    }

    fn names(&self, storage: &StorageData, links: &[LinksData], dead: &[EntityIndex]) -> Result<NamesData> {
        let old = &self.base.names;
        let mut names = Draft::new(&old.0, None);
        for (entity, text) in &self.edits.names {
            if storage.view().location(*entity).is_none() && (!text.is_empty() || old.get(*entity).is_none())
            {
                return Err(fault!("nobody lives in slot {}", entity.index()));
            }
            names.cover(entity.index());
            *names.at_mut(entity.index()) =
                (!text.is_empty()).then(|| Name { parent: None, text: (**text).into() });
        }
        if let Some(entity) = dead.iter().find(|entity| names.get(entity.index()).is_some()) {
            return Err(fault!("slot {} is emptied but keeps its name", entity.index()));
        }

        // A name is filed under its entity's parent, so a new parent counts as a new name.
        let family = self.edits.relations.iter().filter(|(of, _)| self.types[*of] == ChildOf::info());
        let adopted =
            family.flat_map(|(_, script)| script.removed.iter().chain(&script.added)).map(|ends| ends[0]);
        let adopted = adopted.filter(|&entity| old.get(entity).is_some());
        let mut touched: Vec<_> = self.edits.names.iter().map(|name| name.0).chain(adopted).collect();
        touched.sort_unstable();
        touched.dedup();
        let family = ChildOf::info().find_in(links, |links| links.info).map(LinksData::view);
        if touched.is_empty() {
            return Ok(NamesData(names.finish()));
        }
        // The world's index answers for the names that it has as `old` does, and `taken` for the others.
        let live = self.world.names.frozen();
        let is_kept = |entity: EntityIndex| touched.binary_search(&entity).is_err();
        let is_indexed = |slot: usize| old.0.get(slot) == live.0.get(slot);
        let others = old.0.differing_rows(&live.0).filter(|&slot| !is_indexed(slot));
        let others = others
            .filter(|&slot| is_kept(EntityIndex::new(slot)))
            .filter_map(|slot| old.0.get(slot)?.clone());
        let mut taken: HashSet<_> = others.map(|name| (name.parent, name.text)).collect();
        for &entity in &touched {
            let Some(name) = names.at_mut(entity.index()) else { continue };
            name.parent = family.and_then(|family| Some(family.list(entity, End::Source).next()?.1));
            let holder = self.world.names.holder(name.parent, &name.text);
            let is_held = holder.is_some_and(|holder| is_indexed(holder.index()) && is_kept(holder));
            if is_held || !taken.insert((name.parent, Arc::clone(&name.text))) {
                return Err(fault!("two siblings are both called {:?}", name.text));
            }
        }
        Ok(NamesData(names.finish()))
    }

    fn resources(self) -> ResourcesData {
        let sent = self.values.into_iter().filter(|values| values.info().kind == Kind::Resource);
        let edited =
            sent.map(|value| (value.info(), (value.len() > 0).then(|| (value.info(), value.into_pages()))));
        ResourcesData(updated(&self.base.resources.0, edited.collect(), |resource| resource.0))
    }

    fn queues(&self, base: &[QueueData], kind: Kind) -> Result<Vec<QueueData>> {
        let mut edited = Vec::new();
        for edit in self.edits.queues.iter().filter(|edit| self.types[edit.of].kind == kind) {
            let info = self.types[edit.of];
            let queue = self.queue(edit, info.find_in(base, |queue| queue.info));
            edited.push((info, queue.at(format_args!("the queue of {info:?}"))?));
        }
        Ok(updated(base, edited, |queue| queue.info))
    }

    fn queue(&self, edit: &QueueEdit, old: Option<&QueueData>) -> Result<Option<QueueData>> {
        let (info, &QueueEdit { len, expiring, .. }) = (self.types[edit.of], edit);
        let mut cursors: BTreeMap<Arc<str>, usize> =
            old.iter().flat_map(|old| &old.cursors).cloned().collect();
        for (reader, seen) in &edit.cursors {
            match *seen {
                Some(seen) => cursors.insert((**reader).into(), seen),
                None => cursors.remove(&**reader),
            };
        }
        let held = old.map(|old| old.values.clone()).unwrap_or_default();
        if !edit.rows.fills(held.len(), len) || cursors.values().chain([&expiring]).any(|&count| count > len)
        {
            return Err(fault!("its length does not fit its values or its readers"));
        }
        if cursors.len() > MAX_READERS {
            return Err(fault!("there are {} readers, and the limit is {MAX_READERS}", cursors.len()));
        }
        let mut departed = Column::new(Departed::info());
        edit.departed.iter().for_each(|&entity| departed.push(Departed(entity)));
        let given = if info.kind == Kind::Event { &self.values[edit.of] } else { &departed };
        let (values, cursors) = (held.replaced(len, &edit.rows, given, 0), Vec::from_iter(cursors));
        Ok((len > 0 || !cursors.is_empty()).then_some(QueueData { info, values, cursors, expiring }))
    }

    fn records(&self, storage: &StorageData) -> Result<Vec<RecordData>> {
        let old = &self.base.changes.records;
        let key = |record: &'_ RecordData| (record.info.name, Arc::clone(&record.reader), record.change);
        let mut records: BTreeMap<_, _> =
            old.iter().map(|record| (key(record), (record.clone(), &[][..]))).collect();
        for edit in &self.edits.records {
            let (info, reader) = (self.types[edit.of], Arc::from(&*edit.reader));
            let new = RecordData { info, reader, change: edit.change, pending: Default::default() };
            match &edit.toggles {
                Some(toggles) => records.entry(key(&new)).or_insert((new, &[])).1 = toggles,
                None => _ = records.remove(&key(&new)),
            }
        }
        if records.len() > MAX_READERS {
            return Err(fault!("there are {} change records, and the limit is {MAX_READERS}", records.len()));
        }
        if records.is_empty() {
            return Ok(Vec::new());
        }
        check_record_memory(storage, records.values().map(|(record, _)| record.info))?;

        let id_of = |table| storage.table_of(&self.types_of(table)).map(|table| table.id());
        let ids: Vec<_> = self.edits.tables.iter().map(id_of).collect();
        let revised = |(mut record, toggles): (RecordData, &[(usize, RowMask)])| {
            let len_of = |id| match id {
                TableId::NONE => {
                    storage.sparse_set(record.info).map_or(0, |set| set.table().entities().len())
                }
                _ => storage.table(id).map_or(0, |table| table.entities().len()),
            };
            let tables = toggles.iter().filter_map(|(table, rows)| Some((ids[*table]?, rows)));
            let words = tables.flat_map(|(table, rows)| {
                rows.words().map(move |(word, rows)| RowWord { table, word: word as u32, rows })
            });
            record.pending = record.pending.toggled(&Vec::from_iter(words), len_of);
            record
        };
        Ok(records.into_values().map(revised).collect())
    }
}

/// Values of a struct without fields.
fn blanks(info: &'static TypeInfo, count: usize) -> Result<Column, Error> {
    check_savable(info)?;
    let mut values = Column::new(info);
    if count > 0 {
        fieldless::push_saved(info, &mut values).at(info.name)?;
        values.push_fieldless(count - 1);
    }
    Ok(values)
}
