//! A world's state without its types, on which deltas are played.
//!
//! Seeking plays many deltas and shows only the last state. So playing one costs what it changes: values stay where they
//! arrived, and each slot only notes which is its own. It checks no more than it needs to go on. The state is checked in
//! full when it becomes a [`SaveFile`], as any save is.

use std::collections::{BTreeMap, HashMap};

use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{EncodedValues, ValuesBuilder, ValuesIter, entity_from_parts};
use crate::kind::Kind;
use crate::raw::{Change, EntityIndex, ListEdit, low_bits, ones};
use crate::relation::{End, LinksDraft};
use crate::save::delta::{Edits, QueueEdit, RecordEdit, TableEdit, TypeEdit};
use crate::save::values::{
    Contents, LooseTable, MAX_READERS, SaveFile, SavedChanges, SavedDefinition, SavedQueue, SavedRelation,
    SavedSet, SavedTables, SavedType,
};

/// Where a value is: in which of its type's batches, and where in that.
type Cell = (u32, u32);

#[derive(Default)]
pub(super) struct Cast {
    types: Vec<CastType>,
    type_numbers: HashMap<(Kind, String), usize>,
    generations: Vec<u32>,
    free: Vec<EntityIndex>,
    revived: Vec<(EntityIndex, u32)>,
    /// Tables and sparse sets, by their types in the order of their names.
    tables: BTreeMap<Vec<usize>, CastTable>,
    names: BTreeMap<EntityIndex, String>,
    /// Each with a number that no other record has had.
    records: BTreeMap<(usize, String, Change), usize>,
    records_begun: usize,
}

/// A type, with whatever its role gives it.
struct CastType {
    saved: SavedType,
    definition: Option<SavedDefinition>,
    /// The values of each delta that had any. A resource keeps only its present one.
    batches: Vec<EncodedValues>,
    /// The component that each slot last had.
    components: HashMap<EntityIndex, Cell>,
    links: LinksDraft<Cell>,
    events: Vec<Cell>,
    departed: Vec<Entity>,
    cursors: BTreeMap<String, usize>,
    expiring: usize,
}

#[derive(Default)]
struct CastTable {
    entities: Vec<EntityIndex>,
    /// By word of 64 rows and then by record: the rows that are pending.
    pending: BTreeMap<(usize, usize), u64>,
}

fn edit_list<T: Copy>(list: &mut Vec<T>, edit: &ListEdit<T>) -> Result<()> {
    edit.check(list.len())?;
    list.truncate(edit.len);
    edit.iter().for_each(|(row, item)| if row < list.len() { list[row] = item } else { list.push(item) });
    Ok(())
}

impl Cast {
    /// After an error it is of no use.
    pub fn play(&mut self, edits: &Edits) -> Result<()> {
        // Each part is named, so that a new one does not compile until it is played.
        let Edits {
            start: _,
            end: _,
            types,
            generations,
            free,
            revived,
            tables,
            relations,
            names,
            queues,
            records,
        } = edits;
        let numbers = types.iter().map(|edit| self.add_values(edit)).collect::<Result<Vec<_>>>()?;
        edit_list(&mut self.generations, generations).at("slots")?;
        edit_list(&mut self.free, free).at("free")?;
        revived.iter().for_each(|revived| self.revived.clone_from(revived));

        let keys: Vec<Vec<_>> =
            tables.iter().map(|table| table.types.iter().map(|&of| numbers[of]).collect()).collect();
        let mut used = vec![0; types.len()];
        for (table, key) in tables.iter().zip(&keys) {
            self.play_table(table, key, &mut used).at("tables")?;
        }
        for (of, script) in relations {
            let CastType { saved, batches, links, .. } = &mut self.types[numbers[*of]];
            let is_slot = |entity: EntityIndex| entity.index() < generations.len;
            links.play(script, None, is_slot, |row| (batches.len() as u32 - 1, row as u32)).at(&saved.name)?;
        }
        for (entity, name) in names {
            if name.is_empty() {
                self.names.remove(entity)
            } else {
                self.names.insert(*entity, name.clone())
            };
        }
        for queue in queues {
            let own = &mut self.types[numbers[queue.of]];
            own.play_queue(queue).at(format_args!("the queue of {}", own.saved.name))?;
        }
        records.iter().for_each(|record| self.play_record(record, numbers[record.of], &keys));
        match self.records.len() {
            ..=MAX_READERS => Ok(()),
            count => Err(fault!("there are {count} change records, and the limit is {MAX_READERS}")),
        }
    }

    /// Gives the type's number here.
    fn add_values(&mut self, TypeEdit { saved, definition, values }: &TypeEdit) -> Result<usize> {
        let number = *self.type_numbers.entry((saved.kind, saved.name.clone())).or_insert(self.types.len());
        if number == self.types.len() {
            self.types.push(CastType::new(saved.clone()));
        }
        let own = &mut self.types[number];
        // A type that has left the state may come back as another.
        own.saved.clone_from(saved);
        own.definition = definition.clone().or(own.definition.take());
        if saved.kind == Kind::Resource {
            own.batches.clear();
        }
        if values.len() > u32::MAX as usize {
            return Err(fault!("there are too many values of {}", saved.name));
        }
        own.batches.extend((values.len() > 0).then(|| values.clone()));
        Ok(number)
    }

    fn play_table(&mut self, edit: &TableEdit, key: &[usize], used: &mut [u32]) -> Result<()> {
        let table = self.tables.entry(key.to_vec()).or_default();
        edit_list(&mut table.entities, &edit.entities)?;
        let len = table.entities.len();
        let cut = table.pending.split_off(&(len / 64, 0)).into_iter();
        let cut = cut
            .map(|((word, record), bits)| ((word, record), bits & low_bits(len.saturating_sub(word * 64))));
        table.pending.extend(cut.filter(|(_, bits)| *bits != 0));
        for ((&of, &own), rows) in edit.types.iter().zip(key).zip(&edit.columns) {
            let CastType { batches, components, .. } = &mut self.types[own];
            for row in rows.iter() {
                components.insert(table.entities[row], (batches.len() as u32 - 1, used[of]));
                used[of] += 1;
            }
        }
        Ok(())
    }

    fn play_record(&mut self, edit: &RecordEdit, of: usize, keys: &[Vec<usize>]) {
        let key = (of, edit.reader.clone(), edit.change);
        let Some(toggles) = &edit.toggles else {
            self.records.remove(&key);
            return;
        };
        self.records_begun += 1;
        let record = *self.records.entry(key).or_insert(self.records_begun);
        for (table, rows) in toggles {
            let table = self.tables.get_mut(&keys[*table]).expect("the delta's tables have been played");
            rows.words().for_each(|(word, bits)| *table.pending.entry((word, record)).or_default() ^= bits);
        }
    }

    /// A few bytes can name a type in many tables, or many rows for many readers. `limit` is for what those come to.
    pub fn to_file(&self, limit: u64) -> Result<SaveFile> {
        let mut left = limit;
        let mut spend = |bytes: u64| {
            left = left
                .checked_sub(bytes)
                .ok_or_else(|| fault!("it needs more than the limit of {limit} bytes"))?;
            Ok(())
        };
        let mut to = Contents { free: self.handles(self.free.iter().rev().copied())?, ..Contents::default() };
        to.retired = (0..)
            .zip(&self.generations)
            .filter(|(_, generation)| **generation == 0)
            .map(|(slot, _)| slot)
            .collect();
        to.revived = self
            .revived
            .iter()
            .map(|&(entity, next)| Ok((self.handle(entity)?, next)))
            .collect::<Result<_>>()?;
        to.names = self
            .names
            .iter()
            .map(|(&entity, name)| Ok((self.handle(entity)?, name.clone())))
            .collect::<Result<_>>()?;

        let mut unseen: HashMap<_, _> = self.records.values().map(|&record| (record, Vec::new())).collect();
        // For each slot: whether a table has it, and the last sparse set that does.
        let mut listed = vec![(false, None); self.generations.len()];
        let mut tables = Vec::new();
        for (types, table) in self.tables.iter().filter(|(_, table)| !table.entities.is_empty()) {
            let set = if let [only] = types[..] { Some(only) } else { None };
            let set = set.filter(|&only| self.types[only].saved.is_sparse);
            let types: Vec<_> = types.iter().map(|&of| &self.types[of]).collect();
            types.iter().try_for_each(|own| spend((own.saved.name.len() + table.entities.len()) as u64))?;
            let entities = self.handles(table.entities.iter().copied())?;
            // Or its values would be looked for, and copied, each time.
            for slot in table.entities.iter().map(|entity| entity.index()) {
                let is_repeated = match set {
                    None => std::mem::replace(&mut listed[slot].0, true),
                    Some(set) => listed[slot].1.replace(set) == Some(set),
                };
                if is_repeated {
                    return Err(fault!("slot {slot} is put in two places"));
                }
            }
            for (&(word, record), &bits) in &table.pending {
                if let Some(unseen) = unseen.get_mut(&record) {
                    spend(8 * u64::from(bits.count_ones()))?;
                    unseen.extend(ones(bits).map(|bit| entities[word * 64 + bit]));
                }
            }
            let mut column = |own: &CastType| own.column(&table.entities, &mut spend);
            if set.is_some() {
                to.sparse_sets.extend(SavedSet::new(
                    types[0].saved.name.clone(),
                    entities,
                    column(types[0])?,
                ));
            } else {
                let columns = types.iter().map(|own| Ok((own.saved.name.clone(), column(own)?)));
                tables.extend(LooseTable::new(entities, columns.collect::<Result<_>>()?)?);
            }
        }
        to.tables = SavedTables::gather(tables).at("tables")?;
        for ((of, reader, change), record) in &self.records {
            let (component, unseen) =
                (self.types[*of].saved.name.clone(), unseen.remove(record).unwrap_or_default());
            spend(component.len() as u64)?;
            to.changes.push(SavedChanges { component, reader: reader.clone(), change: *change, unseen });
        }
        for own in &self.types {
            to.declared.push(own.saved.clone());
            match own.saved.kind {
                Kind::Component => to.removals.extend(
                    own.queue(EncodedValues::encode(&own.departed, |out, &entity| out.entity(entity))),
                ),
                Kind::Relation => to.relations.extend(self.relation(own, &mut spend)?),
                Kind::Resource => to
                    .resources
                    .extend(own.batches.first().map(|value| (own.saved.name.clone(), value.clone()))),
                Kind::Event => {
                    to.events.extend(own.queue(own.gather(own.events.iter().copied().map(Ok), &mut spend)?))
                }
            }
        }

        let mut file = to.arrange()?;
        let is_mentioned = |own: &&CastType| file.type_position(own.saved.kind, &own.saved.name).is_some();
        let mut definitions: Vec<_> =
            self.types.iter().filter(is_mentioned).filter_map(|own| own.definition.clone()).collect();
        definitions.sort_by(|left, right| left.key().cmp(&right.key()));
        file.contents.definitions = definitions;
        file.check()?;
        match file.slot_count() == self.generations.len() {
            true => Ok(file),
            false => Err(fault!("a slot is neither alive, free nor retired")),
        }
    }

    fn handle(&self, entity: EntityIndex) -> Result<Entity> {
        let generation = self.generations.get(entity.index());
        let handle = generation.and_then(|&generation| entity_from_parts(entity.index() as u32, generation));
        handle.ok_or_else(|| fault!("slot {} is used, but is retired or does not exist", entity.index()))
    }

    fn handles(&self, entities: impl Iterator<Item = EntityIndex>) -> Result<Vec<Entity>> {
        entities.map(|entity| self.handle(entity)).collect()
    }

    fn relation(&self, own: &CastType, spend: Spend<'_>) -> Result<Option<SavedRelation>> {
        let links: Vec<_> = own.links.in_order(End::Source).collect();
        let mut rank_of = vec![0; links.len()];
        own.links.in_order(End::Target).zip(0..).for_each(|((link, ..), rank)| rank_of[link.index()] = rank);
        let ranks: Vec<u32> = links.iter().map(|(link, ..)| rank_of[link.index()]).collect();
        let [sources, targets] = [0, 1].map(|end| self.handles(links.iter().map(|(_, ends, _)| ends[end])));
        let values = own.gather(links.iter().map(|&(.., value)| Ok(value)), spend)?;
        SavedRelation::new(own.saved.name.clone(), [sources?, targets?], values, &ranks)
    }
}

/// Counts bytes against the limit.
type Spend<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

impl CastType {
    fn new(saved: SavedType) -> CastType {
        let (batches, components, links, events, departed, cursors) = Default::default();
        CastType {
            saved,
            definition: None,
            batches,
            components,
            links,
            events,
            departed,
            cursors,
            expiring: 0,
        }
    }

    fn play_queue(
        &mut self,
        QueueEdit { of: _, len, rows, departed, expiring, cursors }: &QueueEdit,
    ) -> Result<()> {
        if self.saved.kind == Kind::Event {
            let items = (0..rows.len() as u32).map(|row| (self.batches.len() as u32 - 1, row)).collect();
            edit_list(&mut self.events, &ListEdit { len: *len, rows: rows.clone(), items })?;
        } else {
            edit_list(
                &mut self.departed,
                &ListEdit { len: *len, rows: rows.clone(), items: departed.clone() },
            )?;
        }
        self.expiring = *expiring;
        for (reader, seen) in cursors {
            match *seen {
                Some(seen) => self.cursors.insert(reader.clone(), seen),
                None => self.cursors.remove(reader),
            };
        }
        Ok(())
    }

    fn queue(&self, held: EncodedValues) -> Option<SavedQueue> {
        let readers = self.cursors.clone().into_iter().collect();
        SavedQueue { name: self.saved.name.clone(), held, readers, expiring: self.expiring }.unless_blank()
    }

    fn column(&self, entities: &[EntityIndex], spend: Spend<'_>) -> Result<EncodedValues> {
        if self.saved.is_tag {
            return Ok(EncodedValues::encode(entities, |out, _| out.null()));
        }
        let missing = |entity: &EntityIndex| {
            fault!("slot {} has {}, and no value for it", entity.index(), self.saved.name)
        };
        self.gather(
            entities.iter().map(|entity| self.components.get(entity).copied().ok_or_else(|| missing(entity))),
            spend,
        )
    }

    fn gather(&self, cells: impl Iterator<Item = Result<Cell>>, spend: Spend<'_>) -> Result<EncodedValues> {
        let mut values = ValuesBuilder::new();
        // Neighbours mostly arrived together, and stepping to the next value is quicker than finding it.
        let mut onwards: Option<(Cell, ValuesIter<'_>)> = None;
        for cell in cells {
            let (batch, row) = cell?;
            let rest = onwards.take().filter(|(next, _)| *next == (batch, row)).map(|(_, rest)| rest);
            let mut rest = rest.unwrap_or_else(|| self.batches[batch as usize].iter_from(row as usize));
            let size = values.encoder.bytes.len();
            values.copy(rest.next().expect("a value that was sent"))?;
            spend((values.encoder.bytes.len() - size) as u64)?;
            onwards = Some(((batch, row + 1), rest));
        }
        Ok(values.finish())
    }
}
