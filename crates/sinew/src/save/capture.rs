//! Turns a snapshot into a document.

use super::file::{Contents, SavedChanges, SavedQueue, SavedRelation, SavedTable};
use super::{SaveFile, SavedType};
use crate::codec::{Values, ValuesBuilder};
use crate::component::info::{Kind, TypeInfo};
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

/// Whether values of the type can be both saved and loaded.
pub(super) fn check_savable(info: &'static TypeInfo) -> Result<(), Error> {
    if !info.can.clone {
        Err(Error::NotClone(info.name))
    } else if info.can.fieldless || (info.can.serialize && info.can.deserialize) {
        Ok(())
    } else {
        Err(Error::NotSerde(info.name))
    }
}

/// Packs the values of `len` rows. `place` names one that fails.
fn pack<'a>(
    info: &'static TypeInfo,
    len: usize,
    values: &mut impl Iterator<Item = ValueRef<'a>>,
    place: &dyn Fn(usize) -> String,
) -> Result<Values, Error> {
    if len > 0 {
        check_savable(info)?;
    }
    let mut packed = ValuesBuilder::new();
    for row in 0..len {
        if row == SAMPLE {
            packed.reserve_for(len);
        }
        // Only a tag has no stored values.
        let value = values.next().unwrap_or_else(|| ValueRef::tag(info));
        if let Err(fault) = value.encode(packed.push()) {
            return Err(fault.at(format_args!("{}", place(row))).into());
        }
    }
    Ok(packed.finish())
}

pub(super) fn capture(image: &Image) -> Result<SaveFile, Error> {
    let (from, mut to) = (Capture(image), Contents::default());
    for info in image.types() {
        if info.version != 1 || info.can.fieldless {
            let plain = SavedType::new(info.kind, info.name);
            to.declared.push(SavedType { version: info.version, is_tag: info.can.fieldless, ..plain });
        }
    }
    from.slots(&mut to);
    for table in &image.tables {
        from.table(table, &mut to.tables)?;
    }
    for set in &image.sparse {
        from.table(&set.table, &mut to.sparse_sets)?;
    }
    for index in 0..image.names.len() as u32 {
        if let Some(name) = image.name(index) {
            to.names.push((from.handle(index), name.to_owned()));
        }
    }
    for links in &image.links {
        from.relation(links, &mut to.relations)?;
    }
    for (info, value) in &image.resources {
        let value = pack(info, 1, &mut value.values(), &|_| format!("resource {info:?}"))?;
        to.resources.push((info.name.to_owned(), value));
    }
    queues(&image.events, &mut to.events)?;
    queues(&image.removals, &mut to.removals)?;
    for watcher in &image.watchers {
        to.changes.push(from.changes(watcher));
    }
    Ok(to.arrange()?)
}

#[derive(Clone, Copy)]
struct Capture<'a>(&'a Image);

impl Capture<'_> {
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
        while let Some(&index) = slots.free.get(slots.free.len().wrapping_sub(to.free.len() + 1)) {
            to.free.push(self.handle(index));
        }
        let mut index = 0;
        while to.retired.len() < slots.retired {
            if self.generation(index) == 0 {
                to.retired.push(index);
            }
            index += 1;
        }
        for &(index, next) in slots.resume_at.iter() {
            to.revived.push((self.handle(index), next));
        }
    }

    fn table(self, table: &TableImage, to: &mut Vec<SavedTable>) -> Result<(), Error> {
        let (mut entities, mut columns) = (Vec::with_capacity(table.rows.len()), Vec::new());
        for page in table.rows.pages() {
            for &index in page {
                entities.push(self.handle(index));
            }
        }
        let none = Pages::default();
        for (info, pages) in table.typed_columns() {
            let place = |row: usize| format!("{info:?} of entity {}", entities[row]);
            columns.push((
                info.name.to_owned(),
                pack(info, entities.len(), &mut pages.unwrap_or(&none).values(), &place)?,
            ));
        }
        Ok(SavedTable::add_to(to, entities, columns)?)
    }

    fn relation(self, links: &LinksImage, to: &mut Vec<SavedRelation>) -> Result<(), Error> {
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
        let (mut order, mut rank_of) = (Vec::new(), vec![0; links.pool.len()]);
        for index in 0..links.heads.len() {
            walk(index, End::Source, &mut |at| order.push(at));
            let mut rank = 0;
            walk(index, End::Target, &mut |at| (rank_of[at as usize], rank) = (rank, rank + 1));
        }
        let (mut sources, mut targets, mut ranks) = (Vec::new(), Vec::new(), Vec::new());
        for &at in &order {
            sources.push(self.handle(link(at).ends[End::Source as usize]));
            targets.push(self.handle(link(at).ends[End::Target as usize]));
            ranks.push(rank_of[at as usize]);
        }
        let place = |at: usize| format!("{:?} from {} to {}", links.info, sources[at], targets[at]);
        let mut rest = order.iter();
        let mut data = std::iter::from_fn(|| links.data.value(*rest.next()? as usize));
        let values = pack(links.info, order.len(), &mut data, &place)?;
        Ok(SavedRelation::add_to(to, links.info.name.to_owned(), [sources, targets], values, &ranks)?)
    }

    fn changes(self, watcher: &WatcherImage) -> SavedChanges {
        let mut unseen = Vec::new();
        for &(id, word, rows) in &watcher.pending {
            let table = match id {
                NONE => self.0.sparse_set(watcher.info).map(|set| &set.table),
                _ => self.0.table(id),
            };
            for bit in ones(rows) {
                if let Some(table) = table
                    && let Some(&index) = table.rows.get(word as usize * 64 + bit)
                {
                    unseen.push(self.handle(index));
                }
            }
        }
        let (component, reader) = (watcher.info.name.to_owned(), (*watcher.reader).to_owned());
        SavedChanges { component, reader, change: watcher.change, unseen }
    }
}

fn queues(queues: &[QueueImage], to: &mut Vec<SavedQueue>) -> Result<(), Error> {
    for QueueImage { info, values, cursors, expiring } in queues {
        let held = if info.kind == Kind::Event {
            pack(info, values.len(), &mut values.values(), &|at| format!("event {info:?} number {at}"))?
        } else {
            let mut handles = ValuesBuilder::new();
            for at in 0..values.len() {
                if let Some(&Departed(entity)) = values.value(at).and_then(ValueRef::downcast) {
                    handles.push().entity(entity);
                }
            }
            handles.finish()
        };
        let mut readers = Vec::new();
        for (reader, seen) in cursors {
            readers.push(((**reader).to_owned(), *seen));
        }
        SavedQueue { name: info.name.to_owned(), held, readers, expiring: *expiring }.add_to(to);
    }
    Ok(())
}
