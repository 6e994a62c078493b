//! Turns a snapshot into a [`SaveFile`].
//!
//! A snapshot holds typed values, and refers to entities, tables and links by numbers that mean something
//! only in this process. Capturing encodes the values, and puts handles and stable names in place of the
//! numbers.

use super::types::check_savable;
use crate::codec::{Values, ValuesBuilder};
use crate::component::info::{Kind, TypeInfo};
use crate::save::values::{
    Contents, SaveFile, SavedChanges, SavedQueue, SavedRelation, SavedTable, SavedType,
};
use crate::snapshot::image::{Image, WatcherImage};
use crate::storage::NONE;
use crate::storage::bits::ones;
use crate::storage::links::{End, LinksImage};
use crate::storage::pages::Pages;
use crate::storage::queue::{Departed, QueueImage};
use crate::storage::table::TableImage;
use crate::storage::value::ValueRef;
use crate::{Entity, Error};

/// How many values tell the size of the rest.
const SAMPLE: usize = 256;

/// Encodes the values of `len` rows. `place` names one that fails.
fn encode<'a>(
    info: &'static TypeInfo,
    len: usize,
    values: &mut impl Iterator<Item = ValueRef<'a>>,
    place: &dyn Fn(usize) -> String,
) -> Result<Values, Error> {
    if len > 0 {
        check_savable(info)?;
    }
    let mut encoded = ValuesBuilder::new();
    for row in 0..len {
        if row == SAMPLE {
            encoded.reserve_for(len);
        }
        // Only a tag has no stored values.
        let value = values.next().unwrap_or_else(|| ValueRef::tag(info));
        value.encode(encoded.push()).map_err(|fault| fault.at(place(row)))?;
    }
    Ok(encoded.finish())
}

pub(in crate::save) fn capture(image: &Image) -> Result<SaveFile, Error> {
    let from = ImageReader(image);
    let mut to = Contents::default();
    for info in image.types().into_iter().filter(|info| info.version != 1 || info.can.fieldless) {
        let plain = SavedType::new(info.kind, info.name);
        to.declared.push(SavedType { version: info.version, is_tag: info.can.fieldless, ..plain });
    }
    from.slots(&mut to);
    to.tables = kept(image.tables.iter().map(|table| from.table(table)))?;
    to.sparse_sets = kept(image.sparse.iter().map(|set| from.table(&set.table)))?;
    let name = |index| image.name(index).map(|name| (from.handle(index), name.to_owned()));
    to.names = (0..image.names.len() as u32).filter_map(name).collect();
    to.relations = kept(image.links.iter().map(|links| from.relation(links)))?;
    for (info, value) in &image.resources {
        let value = encode(info, 1, &mut value.values(), &|_| format!("resource {info:?}"))?;
        to.resources.push((info.name.to_owned(), value));
    }
    to.events = kept(image.events.iter().map(queue))?;
    to.removals = kept(image.removals.iter().map(queue))?;
    to.changes = image.watchers.iter().map(|watcher| from.changes(watcher)).collect();
    Ok(to.arrange()?)
}

/// The parts that are not empty, or the first error.
fn kept<T>(parts: impl Iterator<Item = Result<Option<T>, Error>>) -> Result<Vec<T>, Error> {
    parts.filter_map(Result::transpose).collect()
}

#[derive(Clone, Copy)]
struct ImageReader<'a>(&'a Image);

impl ImageReader<'_> {
    #[inline]
    fn generation(self, index: u32) -> u32 {
        self.0.slots.slots.get(index as usize).expect("a slot of this image").generation
    }

    #[inline]
    fn handle(self, index: u32) -> Entity {
        Entity::new(index, self.generation(index))
    }

    fn slots(self, to: &mut Contents) {
        let slots = &self.0.slots;
        to.free = slots.free.iter().map(|&index| self.handle(index)).collect();
        to.free.reverse();
        to.retired = (0..).filter(|&index| self.generation(index) == 0).take(slots.retired).collect();
        to.revived = slots.resume_at.iter().map(|&(index, next)| (self.handle(index), next)).collect();
    }

    fn table(self, table: &TableImage) -> Result<Option<SavedTable>, Error> {
        let mut entities = Vec::with_capacity(table.rows.len());
        for page in table.rows.pages() {
            entities.extend(page.iter().map(|&index| self.handle(index)));
        }
        let mut columns = Vec::new();
        let none = Pages::default();
        for (info, pages) in table.typed_columns() {
            let place = |row: usize| format!("{info:?} of entity {}", entities[row]);
            let values = encode(info, entities.len(), &mut pages.unwrap_or(&none).values(), &place)?;
            columns.push((info.name.to_owned(), values));
        }
        Ok(SavedTable::new(entities, columns)?)
    }

    fn relation(self, links: &LinksImage) -> Result<Option<SavedRelation>, Error> {
        let link = |at: u32| links.pool.get(at as usize).expect("a link of this relation");
        let walk = |index: usize, end: End, visit: &mut dyn FnMut(u32)| {
            let first = links.heads.get(index).expect("a slot with lists")[end as usize];
            let mut at = first;
            while at != NONE {
                visit(at);
                at = link(at).next[end as usize];
                at = if at == first { NONE } else { at };
            }
        };
        let mut order = Vec::new();
        let mut rank_of = vec![0; links.pool.len()];
        for index in 0..links.heads.len() {
            walk(index, End::Source, &mut |at| order.push(at));
            let mut rank = 0;
            walk(index, End::Target, &mut |at| (rank_of[at as usize], rank) = (rank, rank + 1));
        }
        let ends = |end: End| order.iter().map(|&at| self.handle(link(at).ends[end as usize])).collect();
        let [sources, targets]: [Vec<Entity>; 2] = [End::Source, End::Target].map(ends);
        let ranks: Vec<u32> = order.iter().map(|&at| rank_of[at as usize]).collect();
        let place = |at: usize| format!("{:?} from {} to {}", links.info, sources[at], targets[at]);
        let mut data = order.iter().map_while(|&at| links.data.value(at as usize));
        let values = encode(links.info, order.len(), &mut data, &place)?;
        Ok(SavedRelation::new(links.info.name.to_owned(), [sources, targets], values, &ranks)?)
    }

    fn changes(self, watcher: &WatcherImage) -> SavedChanges {
        let mut unseen = Vec::new();
        for &(id, word, rows) in &watcher.pending {
            let table = match id {
                NONE => self.0.sparse_set(watcher.info).map(|set| &set.table),
                _ => self.0.table(id),
            };
            let indices = ones(rows).filter_map(|bit| table?.rows.get(word as usize * 64 + bit));
            unseen.extend(indices.map(|&index| self.handle(index)));
        }
        let component = watcher.info.name.to_owned();
        SavedChanges { component, reader: watcher.reader.to_string(), change: watcher.change, unseen }
    }
}

fn queue(QueueImage { info, values, cursors, expiring }: &QueueImage) -> Result<Option<SavedQueue>, Error> {
    let held = if info.kind == Kind::Event {
        encode(info, values.len(), &mut values.values(), &|at| format!("event {info:?} number {at}"))?
    } else {
        Values::encode(values.values().filter_map(ValueRef::downcast), |out, &Departed(entity)| {
            out.entity(entity)
        })
    };
    let readers = cursors.iter().map(|(reader, seen)| (reader.to_string(), *seen)).collect();
    Ok(SavedQueue { name: info.name.to_owned(), held, readers, expiring: *expiring }.unless_blank())
}
