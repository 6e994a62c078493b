//! The hash behind a checksum, fed the same bytes on every platform.
//!
//! Values in memory differ between machines in their padding, pointers and byte order. So each is hashed as it
//! would be saved, and each number in a fixed width and order.

use crate::codec::Encoder;
use crate::error::Error;
use crate::raw::{EntityIndex, TypeInfo, ValueRef};
use xxhash_rust::xxh3::Xxh3Default;

pub(crate) struct Hasher {
    state: Xxh3Default,
    /// Hashing is fastest in long pieces.
    pending: Encoder,
}

impl Hasher {
    pub fn new() -> Hasher {
        Hasher { state: Xxh3Default::new(), pending: Encoder::for_checksum() }
    }

    #[inline]
    fn drain_if_full(&mut self) {
        if self.pending.bytes.len() >= 1 << 14 {
            self.state.update(&self.pending.bytes);
            self.pending.bytes.clear();
        }
    }

    #[inline]
    pub fn number(&mut self, number: u32) {
        self.pending.bytes.extend_from_slice(&number.to_le_bytes());
        self.drain_if_full();
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u32);
    }

    #[inline]
    pub fn entity(&mut self, entity: EntityIndex) {
        self.count(entity.index());
    }

    /// Ends a list whose entries each start with an entity.
    pub fn end(&mut self) {
        self.entity(EntityIndex::NONE);
    }

    pub fn text(&mut self, text: &str) {
        self.pending.text(text);
    }

    /// Comes before a type's values. Fails if they cannot be hashed.
    pub fn start_type(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        self.text(info.name);
        if info.impls.fieldless || info.impls.serialize { Ok(()) } else { Err(Error::NotSerde(info.name)) }
    }

    #[inline]
    pub fn value(&mut self, value: ValueRef<'_>) -> Result<(), Error> {
        value.encode(&mut self.pending).map_err(|fault| fault.at(format_args!("{:?}", value.info())))?;
        self.drain_if_full();
        Ok(())
    }

    pub fn finish(mut self) -> u64 {
        self.state.update(&self.pending.bytes);
        self.state.digest()
    }
}
