//! The hash behind a checksum, which costs the pages that have not been hashed before.
//!
//! Each page keeps its hash, and a sequence's is the sum of its pages'. The stores put those sums, with their names
//! and lengths, into a short outline of the world, and the checksum is the hash of that. Every number has a fixed
//! width and order, so that all platforms agree.

use crate::codec::fault::Fault;
use crate::codec::{Digest, hash_bytes, hash_pair};
use crate::error::Error;
use crate::raw::{EntityIndex, Grain, Page, Pages, TypeInfo, ValueRef, ValueRun};

pub(crate) struct Hasher {
    outline: Vec<u8>,
    digest: Digest,
    /// How columns of values are hashed.
    grain: Grain,
}

/// Fails unless the type's values can be hashed.
pub(crate) fn check_hashable(info: &'static TypeInfo) -> Result<(), Error> {
    if info.impls.fieldless || info.impls.serialize { Ok(()) } else { Err(Error::NotSerde(info.name)) }
}

/// The hash of some values of a type that can be hashed.
#[inline]
pub(crate) fn hash_values(values: ValueRun<'_>, digest: &mut Digest) -> Result<u64, Error> {
    let info = values.info();
    let written = if info.impls.fieldless { Ok(()) } else { info.functions.hash(values, digest) };
    let hash = digest.take();
    written.map(|()| hash).map_err(|fault: Fault| fault.at(info.name).into())
}

impl Hasher {
    pub fn new(grain: Grain) -> Hasher {
        Hasher { outline: Vec::with_capacity(1000), digest: Digest::new(), grain }
    }

    #[inline]
    pub fn number(&mut self, number: u32) {
        self.outline.extend_from_slice(&number.to_le_bytes());
    }

    #[inline]
    pub fn word(&mut self, word: u64) {
        self.outline.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u32);
    }

    #[inline]
    pub fn entity(&mut self, entity: EntityIndex) {
        self.count(entity.index());
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.outline.extend_from_slice(text.as_bytes());
    }

    /// Comes before a type's values. Fails if they cannot be hashed.
    #[inline]
    pub fn start_type(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        self.text(info.name);
        check_hashable(info)
    }

    /// A value that is on no page, such as a tag's.
    pub fn value(&mut self, value: ValueRef<'_>) -> Result<(), Error> {
        hash_values(value.into(), &mut self.digest).map(|hash| self.word(hash))
    }

    /// The sum of the pages' hashes. `hash` gets each page that has none yet, and its first row. A page must always
    /// be hashed in the same way, and from nothing that can change while the page is shared.
    #[inline]
    pub fn pages<P: ?Sized>(
        &mut self,
        pages: &Pages<P>,
        mut hash: impl FnMut(usize, &P, &mut Digest) -> Result<u64, Error>,
    ) -> Result<(), Error> {
        let sum = match pages.kept_hash(Grain::Page) {
            Some(sum) => sum,
            None => pages.hash(Grain::Page, |first, page| hash(first, page, &mut self.digest))?,
        };
        self.word(sum);
        Ok(())
    }

    /// Values in their order. Their number is left to the caller.
    #[inline]
    pub fn column(&mut self, pages: &Pages<Page>) -> Result<(), Error> {
        match pages.kept_hash(self.grain) {
            Some(sum) => self.word(sum),
            None => self.new_column(pages)?,
        }
        Ok(())
    }

    fn new_column(&mut self, pages: &Pages<Page>) -> Result<(), Error> {
        if let Grain::Row = self.grain
            && let Some(info) = pages.value(0).map(ValueRef::info)
        {
            let sum = if info.impls.fieldless { Ok(0) } else { pages.hash_by_rows() };
            return sum.map(|sum| self.word(sum)).map_err(|fault| fault.at(info.name).into());
        }
        self.pages(pages, |first, page, digest| {
            Ok(hash_pair(page.with_values(|values| hash_values(values, digest))?, first as u64))
        })
    }

    /// The length of a sequence, and a number for each of its items in their order.
    #[inline]
    pub fn numbers<T>(&mut self, pages: &Pages<[T]>, number: impl Fn(&T) -> u32) -> Result<(), Error> {
        self.count(pages.len());
        self.pages(pages, |first, items, digest| {
            Ok(hash_pair(digest.of_numbers(items, &number), first as u64))
        })
    }

    pub fn finish(self) -> u64 {
        hash_bytes(&self.outline)
    }
}
