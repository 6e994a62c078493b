//! A hash of a world's state that is the same in every process.
//!
//! Peers in a networked game must notice when their worlds drift apart. Memory differs even between equal
//! worlds, in padding, addresses and ids. So the hash is taken of the encoded values, by stable name and in
//! the snapshot's canonical order.

use xxhash_rust::xxh3::Xxh3Default;

use crate::Error;
use crate::codec::Encoder;
use crate::component::info::TypeInfo;
use crate::snapshot::image::Image;
use crate::storage::NONE;
use crate::storage::links::{End, LinksImage};
use crate::storage::pages::Pages;
use crate::storage::table::TableImage;
use crate::storage::value::ValueRef;

/// Every list is preceded by its length or followed by `NONE`, so that no two worlds give the same bytes.
pub(in crate::save) fn checksum(image: &Image) -> Result<u64, Error> {
    let mut hasher = Hasher { state: Xxh3Default::new(), pending: Encoder::for_checksum() };
    let slots = &image.slots;
    hasher.count(slots.slots.len());
    for page in slots.slots.pages() {
        for slot in page {
            hasher.number(slot.generation);
        }
    }
    hasher.numbers(&slots.free);
    hasher.count(slots.resume_at.len());
    for &(index, next) in slots.resume_at.iter() {
        hasher.number(index);
        hasher.number(next);
    }

    hasher.count(image.tables.len());
    for table in &image.tables {
        hasher.table(table)?;
    }
    hasher.count(image.sparse.len());
    for set in &image.sparse {
        hasher.table(&set.table)?;
    }
    hasher.count(image.links.len());
    for links in &image.links {
        hasher.links(links)?;
    }

    for index in 0..image.names.len() as u32 {
        if let Some(name) = image.name(index) {
            hasher.number(index);
            hasher.pending.text(name);
        }
    }
    hasher.number(NONE);
    for (info, value) in &image.resources {
        hasher.start_type(info)?;
        for value in value.values() {
            hasher.value(value)?;
        }
    }
    hasher.state.update(&hasher.pending.bytes);
    Ok(hasher.state.digest())
}

struct Hasher {
    state: Xxh3Default,
    /// Hashing is fastest in long pieces.
    pending: Encoder,
}

impl Hasher {
    #[inline]
    fn drain_if_full(&mut self) {
        if self.pending.bytes.len() >= 1 << 14 {
            self.state.update(&self.pending.bytes);
            self.pending.bytes.clear();
        }
    }

    #[inline]
    fn number(&mut self, number: u32) {
        self.pending.bytes.extend_from_slice(&number.to_le_bytes());
        self.drain_if_full();
    }

    fn count(&mut self, count: usize) {
        self.number(count as u32);
    }

    fn numbers(&mut self, numbers: &Pages<[u32]>) {
        self.count(numbers.len());
        for page in numbers.pages() {
            for &number in page {
                self.number(number);
            }
        }
    }

    fn start_type(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        self.pending.text(info.name);
        if info.can.fieldless || info.can.serialize { Ok(()) } else { Err(Error::NotSerde(info.name)) }
    }

    #[inline]
    fn value(&mut self, value: ValueRef<'_>) -> Result<(), Error> {
        value.encode(&mut self.pending).map_err(|fault| fault.at(format!("{:?}", value.info())))?;
        self.drain_if_full();
        Ok(())
    }

    fn table(&mut self, table: &TableImage) -> Result<(), Error> {
        self.numbers(&table.rows);
        self.count(table.types.len());
        for (info, pages) in table.typed_columns() {
            self.start_type(info)?;
            match pages {
                _ if info.can.fieldless => {}
                Some(pages) => {
                    for value in pages.values() {
                        self.value(value)?;
                    }
                }
                None => self.value(ValueRef::tag(info))?,
            }
        }
        Ok(())
    }

    fn links(&mut self, links: &LinksImage) -> Result<(), Error> {
        self.start_type(links.info)?;
        for index in 0..links.heads.len() as u32 {
            if let Some([NONE, NONE]) = links.heads.get(index as usize) {
                continue;
            }
            self.number(index);
            for (target, value) in links.list(index, End::Source) {
                self.number(target);
                self.value(value)?;
            }
            self.number(NONE);
            for (source, _) in links.list(index, End::Target) {
                self.number(source);
            }
            self.number(NONE);
        }
        self.number(NONE);
        Ok(())
    }
}
