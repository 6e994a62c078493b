//! Writes encoded values.
//!
//! Equal values must get equal bytes, whether they came from a Rust type, from JSON or from another file, so
//! all three go through this one writer. A column of structs would repeat its field names in every row, so
//! the writer numbers the first map keys that it meets, and writes each as one or two bytes.

use std::ops::Range;

use super::cbor::*;
use super::fault::Result;
use super::{
    ByteCursor, Doubt, FragileParts, MAX_DEPTH, MAX_KEY_LEN, MAX_KEYS, SeenSites, Token, float, too_deep,
};
use crate::entity::Entity;

/// Encoded values under construction.
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    /// The map keys that have been abbreviated, in order of first use.
    pub(crate) keys: Vec<Box<str>>,
    /// Keys come round in the same order, so the one after the last is tried first.
    likely_key: usize,
    fields: Vec<CachedField>,
    likely_field: usize,
    max_keys: usize,
    pub(super) depth_left: u32,
    /// Whether this is for a checksum, where NaNs are alike and the order of a map does not count.
    pub(super) for_checksum: bool,
    /// How many `Some`s enclose the part that is being written.
    pub(super) somes: u32,
    pub(crate) doubt: Option<Doubt>,
    /// `None` unless new fields and variants are to be doubted.
    pub(crate) seen: Option<Box<SeenSites>>,
    pub(crate) fragile: FragileParts,
}

/// The name of a field or variant as it was written before. Its address is enough to know it again.
struct CachedField {
    name: &'static str,
    written: [u8; 16],
    len: usize,
}

/// A list or map that has been opened, and whose length is corrected when it is closed.
pub(super) struct Container {
    major: u8,
    head: Range<usize>,
    expected: usize,
    pub len: usize,
}

impl Encoder {
    pub(crate) fn new() -> Encoder {
        Encoder {
            bytes: Vec::new(),
            keys: Vec::new(),
            likely_key: 0,
            fields: Vec::new(),
            likely_field: 0,
            max_keys: MAX_KEYS,
            depth_left: MAX_DEPTH,
            for_checksum: false,
            somes: 0,
            doubt: None,
            seen: None,
            fragile: FragileParts::default(),
        }
    }

    /// An encoder that spells every key out.
    pub(crate) fn plain() -> Encoder {
        Encoder { max_keys: 0, ..Encoder::new() }
    }

    pub(crate) fn for_checksum() -> Encoder {
        Encoder { for_checksum: true, ..Encoder::plain() }
    }

    pub(crate) fn cursor(&self) -> ByteCursor<'_> {
        ByteCursor { rest: &self.bytes, keys: &self.keys }
    }

    #[inline]
    fn head(&mut self, major: u8, argument: u64) {
        if argument < 24 {
            self.bytes.push(major << 5 | argument as u8)
        } else {
            self.long_head(major, argument)
        }
    }

    fn long_head(&mut self, major: u8, argument: u64) {
        let first = major << 5;
        let [a, b, c, d, e, f, g, h] = argument.to_be_bytes();
        match argument {
            ..0x100 => self.bytes.extend_from_slice(&[first | 24, h]),
            0x100..0x1_0000 => self.bytes.extend_from_slice(&[first | 25, g, h]),
            0x1_0000..0x1_0000_0000 => self.bytes.extend_from_slice(&[first | 26, e, f, g, h]),
            _ => self.bytes.extend_from_slice(&[first | 27, a, b, c, d, e, f, g, h]),
        }
    }

    #[inline]
    pub(crate) fn null(&mut self) {
        self.bytes.push(NULL);
    }

    #[inline]
    pub(crate) fn bool(&mut self, value: bool) {
        self.bytes.push(if value { TRUE } else { FALSE });
    }

    #[inline]
    pub(crate) fn unsigned(&mut self, value: u64) {
        self.head(UNSIGNED, value);
    }

    #[inline]
    pub(crate) fn signed(&mut self, value: i64) {
        if value < 0 { self.head(NEGATIVE, !value as u64) } else { self.head(UNSIGNED, value as u64) }
    }

    pub(crate) fn big_unsigned(&mut self, value: u128) {
        match u64::try_from(value) {
            Ok(small) => self.unsigned(small),
            Err(_) => self.big(TAG_BIG_UNSIGNED, value),
        }
    }

    pub(crate) fn big_signed(&mut self, value: i128) {
        match i64::try_from(value) {
            Ok(small) => self.signed(small),
            Err(_) if value > 0 => self.big_unsigned(value as u128),
            Err(_) => self.big(TAG_BIG_NEGATIVE, !value as u128),
        }
    }

    fn big(&mut self, tag: u64, magnitude: u128) {
        self.head(TAG, tag);
        self.blob(&magnitude.to_be_bytes());
    }

    #[inline]
    pub(crate) fn f32(&mut self, value: f32) {
        let bits = if value.is_nan() && self.for_checksum { 0x7fc0_0000 } else { value.to_bits() };
        let [a, b, c, d] = bits.to_be_bytes();
        self.bytes.extend_from_slice(&[F32, a, b, c, d]);
    }

    pub(crate) fn f64(&mut self, value: f64) {
        let narrow =
            if self.for_checksum { value.is_nan().then_some(f32::NAN) } else { float::narrow(value) };
        match narrow {
            Some(narrow) => self.f32(narrow),
            None => {
                self.bytes.push(F64);
                self.bytes.extend_from_slice(&value.to_be_bytes());
            }
        }
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        self.head(TEXT, text.len() as u64);
        self.bytes.extend_from_slice(text.as_bytes());
    }

    pub(crate) fn blob(&mut self, bytes: &[u8]) {
        self.blob_head(bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    /// Starts a byte string whose contents the caller supplies.
    pub(crate) fn blob_head(&mut self, len: usize) {
        self.head(BYTES, len as u64);
    }

    /// Starts a list whose length is certain.
    pub(crate) fn list_head(&mut self, len: usize) {
        self.head(LIST, len as u64);
    }

    /// Starts a map whose length is certain.
    pub(crate) fn map_head(&mut self, len: usize) {
        self.head(MAP, len as u64);
    }

    pub(crate) fn entity(&mut self, entity: Entity) {
        self.head(TAG, TAG_ENTITY);
        self.list_head(2);
        self.unsigned(entity.index().into());
        self.unsigned(entity.generation().into());
    }

    /// [`key`](Self::key) for the name of a field or variant.
    #[inline]
    pub(super) fn field(&mut self, name: &'static str) {
        match self.fields.get(self.likely_field) {
            Some(field) if std::ptr::eq(field.name, name) => self.repeat_field(self.likely_field),
            _ => self.unlikely_field(name),
        }
    }

    #[inline]
    fn repeat_field(&mut self, at: usize) {
        let field = &self.fields[at];
        let start = self.bytes.len();
        self.likely_field = if at + 1 == self.fields.len() { 0 } else { at + 1 };
        // A copy of a fixed size needs no call.
        self.bytes.extend_from_slice(&field.written);
        self.bytes.truncate(start + field.len);
    }

    fn unlikely_field(&mut self, name: &'static str) {
        if let Some(at) = self.fields.iter().position(|field| std::ptr::eq(field.name, name)) {
            return self.repeat_field(at);
        }
        let start = self.bytes.len();
        let mut written = [0; 16];
        self.key(name);
        let len = self.bytes.len() - start;
        if len <= written.len() && self.fields.len() < MAX_KEYS {
            written[..len].copy_from_slice(&self.bytes[start..]);
            self.fields.push(CachedField { name, written, len });
        }
    }

    /// Writes a map key, as one or two bytes if it can be abbreviated.
    pub(crate) fn key(&mut self, key: &str) {
        match self.abbreviation(key) {
            Some(number) => self.head(SIMPLE, number),
            None => self.text(key),
        }
    }

    /// The simple value that stands for a key, which gets one if it can.
    fn abbreviation(&mut self, key: &str) -> Option<u64> {
        let number = match self.keys.get(self.likely_key) {
            Some(likely) if **likely == *key => self.likely_key,
            _ => self.keys.iter().position(|known| **known == *key).unwrap_or(self.keys.len()),
        };
        if number == self.keys.len() {
            if number >= self.max_keys || key.len() > MAX_KEY_LEN {
                return None;
            }
            self.keys.push(key.into());
        }
        self.likely_key = if number + 1 == self.keys.len() { 0 } else { number + 1 };
        let number = number as u64;
        Some(if number < SHORT_KEYS { number } else { number + KEY_GAP })
    }

    /// Treats the value written since `start` as a map key.
    #[inline]
    pub(super) fn make_key(&mut self, start: usize) {
        if self.bytes.get(start).is_some_and(|first| first >> 5 == TEXT) && self.max_keys > 0 {
            self.abbreviate(start);
        }
    }

    fn abbreviate(&mut self, start: usize) {
        let bytes = std::mem::take(&mut self.bytes);
        let number = match (ByteCursor { rest: &bytes[start..], keys: &[] }).next() {
            Ok(Token::Text(text)) => self.abbreviation(text),
            _ => None,
        };
        self.bytes = bytes;
        if let Some(number) = number {
            self.bytes.truncate(start);
            self.head(SIMPLE, number);
        }
    }

    /// Treats the value written since `start` as the contents of a `Some`, which needs a mark only
    /// where it would otherwise read as a `None` further out.
    pub(super) fn make_some(&mut self, start: usize) -> Result<()> {
        const MARK: [u8; 3] = [TAG << 5 | 25, (TAG_SOME >> 8) as u8, TAG_SOME as u8];
        let written = &self.bytes[start..];
        if written == [NULL] || written.starts_with(&MARK) {
            // Nothing but marks and a null can follow a mark.
            if written.len() / MARK.len() >= self.depth_left as usize {
                return Err(too_deep());
            }
            self.bytes.splice(start..start, MARK);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(too_deep)?;
        Ok(())
    }

    #[inline]
    pub(super) fn ascend(&mut self) {
        self.depth_left += 1;
    }

    #[inline]
    pub(super) fn open_list(&mut self, expected: usize) -> Result<Container> {
        self.open(LIST, expected)
    }

    #[inline]
    pub(super) fn open_map(&mut self, expected: usize) -> Result<Container> {
        self.open(MAP, expected)
    }

    #[inline]
    fn open(&mut self, major: u8, expected: usize) -> Result<Container> {
        self.descend()?;
        let start = self.bytes.len();
        self.head(major, expected as u64);
        Ok(Container { major, head: start..self.bytes.len(), expected, len: 0 })
    }

    #[inline]
    pub(super) fn close(&mut self, container: Container) {
        self.ascend();
        if container.len != container.expected {
            self.correct(container);
        }
    }

    fn correct(&mut self, Container { major, head, len, .. }: Container) {
        if head.len() == 1 && len < 24 {
            self.bytes[head.start] = major << 5 | len as u8;
        } else {
            let end = self.bytes.len();
            self.head(major, len as u64);
            let corrected = self.bytes.split_off(end);
            self.bytes.splice(head, corrected);
        }
    }

    /// Copies one value from other encoded values, whose keys are abbreviated differently.
    pub(crate) fn copy(&mut self, from: &mut ByteCursor<'_>) -> Result<()> {
        let before = from.rest;
        match from.next()? {
            Token::Text(text) => self.text(text),
            Token::Some => {
                let start = self.bytes.len();
                self.copy(from)?;
                self.make_some(start)?;
            }
            Token::List(len) => {
                self.descend()?;
                self.list_head(len);
                for _ in 0..len {
                    self.copy(from)?;
                }
                self.ascend();
            }
            Token::Map(len) => {
                self.descend()?;
                self.map_head(len);
                for _ in 0..len {
                    let mut ahead = *from;
                    if let Token::Text(key) = ahead.next()? {
                        self.key(key);
                        *from = ahead;
                    } else {
                        self.copy(from)?;
                    }
                    self.copy(from)?;
                }
                self.ascend();
            }
            _ => self.bytes.extend_from_slice(&before[..before.len() - from.rest.len()]),
        }
        Ok(())
    }
}
