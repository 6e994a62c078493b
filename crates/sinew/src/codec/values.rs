//! A column of encoded values, and a view of one of them.
//!
//! A save may hold millions of values, and decoding each into a tree would take many times the memory of
//! the file. So they stay encoded, end to end. Their sizes vary, so a column notes where every sixteenth
//! begins, and finds the others by stepping on from there. A column may also be [packed](super::packed), and is then
//! spelled out only if someone looks at a value.

use std::fmt;
use std::sync::OnceLock;

use serde::de::{Deserialize, DeserializeOwned};

use super::fault::{Result, fault};
use super::refit::Keep;
use super::{
    ByteCursor, Decoder, Encoder, MAX_DEPTH, MAX_KEY_LEN, MAX_KEYS, PackedValues, Refit, SharedBytes, Token,
    Value, json_print,
};
use crate::error::Error;

/// Finding a value steps over fewer than this many others.
const MARK_EVERY: usize = 16;

/// Values, one after another, in about as much memory as they take in a binary save.
#[derive(Clone)]
pub(crate) struct EncodedValues {
    len: usize,
    packed: Option<PackedValues>,
    /// Set from the start unless they are packed.
    spelled: OnceLock<Box<Spelled>>,
}

#[derive(Clone)]
struct Spelled {
    bytes: SharedBytes,
    keys: Vec<Box<str>>,
    /// Where values 16, 32, 48... begin.
    marks: Vec<usize>,
}

/// Bytes from outside must pass [`EncodedValues::check`] before a value is looked at.
impl From<PackedValues> for EncodedValues {
    fn from(packed: PackedValues) -> EncodedValues {
        EncodedValues { len: packed.len, packed: Some(packed), spelled: OnceLock::new() }
    }
}

impl EncodedValues {
    /// Checks that `bytes` hold `len` values.
    pub fn from_spelled(len: u64, keys: Vec<Box<str>>, bytes: SharedBytes) -> Result<EncodedValues> {
        if keys.len() > MAX_KEYS || keys.iter().any(|key| key.len() > MAX_KEY_LEN) {
            return Err(fault!(
                "there may be at most {MAX_KEYS} abbreviated keys, of {MAX_KEY_LEN} bytes each"
            ));
        }
        if len > bytes.len() as u64 {
            return Err(fault!("{len} values are claimed in {} bytes", bytes.len()));
        }
        let len = len as usize;
        let mut marks = Vec::new();
        let mut cursor = ByteCursor { rest: &bytes, keys: &keys };
        for row in 0..len {
            if row > 0 && row % MARK_EVERY == 0 {
                marks.push(bytes.len() - cursor.rest.len());
            }
            cursor.check(MAX_DEPTH).map_err(|fault| fault.at(format!("value {row}")))?;
        }
        if !cursor.rest.is_empty() {
            return Err(fault!("there is more than the {len} values that are claimed"));
        }
        Ok(EncodedValues { len, packed: None, spelled: Box::new(Spelled { bytes, keys, marks }).into() })
    }

    /// Checks packed values. Others have been checked already.
    pub fn check(&self) -> Result<()> {
        self.packed.as_ref().map_or(Ok(()), PackedValues::check)
    }

    /// A column with one value for each item, which `write` must write.
    pub fn encode<T>(items: impl IntoIterator<Item = T>, write: impl Fn(&mut Encoder, T)) -> EncodedValues {
        let mut values = ValuesBuilder::new();
        items.into_iter().for_each(|item| write(values.push(), item));
        values.finish()
    }

    /// The values of several columns, which have been checked, in turn.
    pub fn joined(mut parts: Vec<EncodedValues>) -> Result<EncodedValues> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let mut all = ValuesBuilder::new();
        all.encoder.bytes.reserve(parts.iter().map(EncodedValues::stored_size).sum());
        parts.into_iter().try_for_each(|part| all.append(&part)).map(|()| all.finish())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn packed(&self) -> Option<&PackedValues> {
        self.packed.as_ref()
    }

    /// The size of the values as they are stored.
    pub fn stored_size(&self) -> usize {
        self.packed().map_or_else(|| self.spelled().bytes.len(), |packed| packed.bytes.len())
    }

    /// A function that steps over so many values, from the first on, and gives their size as they are stored.
    pub fn sizes_of_runs(&self) -> impl FnMut(usize) -> usize {
        let mut cursor = match self.packed() {
            Some(packed) => ByteCursor { rest: &packed.bytes, keys: &[] },
            None => self.cursor(),
        };
        move |count| {
            let before = cursor.rest.len();
            match self.packed() {
                Some(packed) => cursor.rest = packed.shape.skip(cursor.rest, count),
                None => cursor.skip(count).expect("the values have been checked"),
            }
            before - cursor.rest.len()
        }
    }

    fn spelled(&self) -> &Spelled {
        self.spelled.get_or_init(|| self.packed().expect("they are packed or spelled").spell().into_spelled())
    }

    pub fn cursor(&self) -> ByteCursor<'_> {
        let Spelled { bytes, keys, .. } = self.spelled();
        ByteCursor { rest: bytes, keys }
    }

    pub fn get(&self, row: usize) -> Option<EncodedValue<'_>> {
        if row >= self.len {
            return None;
        }
        let Spelled { bytes, keys, marks } = self.spelled();
        let start = if row < MARK_EVERY { 0 } else { marks[row / MARK_EVERY - 1] };
        let mut cursor = ByteCursor { rest: &bytes[start..], keys };
        cursor.skip(row % MARK_EVERY).ok()?;
        Some(EncodedValue(cursor))
    }

    /// `len` values from the `first` on, which must be there.
    pub fn run(&self, first: usize, len: usize) -> ValuesIter<'_> {
        ValuesIter { left: len, ..self.iter_from(first) }
    }

    /// Empty past the end.
    pub fn iter_from(&self, row: usize) -> ValuesIter<'_> {
        ValuesIter {
            cursor: self.get(row).unwrap_or(EncodedValue::NULL).0,
            left: self.len.saturating_sub(row),
        }
    }

    pub fn iter(&self) -> ValuesIter<'_> {
        ValuesIter { cursor: self.cursor(), left: self.len }
    }
}

impl PartialEq for EncodedValues {
    fn eq(&self, other: &EncodedValues) -> bool {
        if let (Some(own), Some(other)) = (self.packed(), other.packed())
            && (own.shape.bytes(), &*own.bytes) == (other.shape.bytes(), &*other.bytes)
        {
            return true;
        }
        let [own, others] = [self, other].map(EncodedValues::cursor);
        let has_same_bytes = own.rest == others.rest && own.keys == others.keys;
        self.len == other.len && (has_same_bytes || self.iter().eq(other.iter()))
    }
}

/// Consecutive values.
#[derive(Clone)]
pub(crate) struct ValuesIter<'a> {
    cursor: ByteCursor<'a>,
    left: usize,
}

impl<'a> Iterator for ValuesIter<'a> {
    type Item = EncodedValue<'a>;

    #[inline]
    fn next(&mut self) -> Option<EncodedValue<'a>> {
        self.left = self.left.checked_sub(1)?;
        let value = EncodedValue(self.cursor);
        if self.left > 0 {
            self.cursor.skip(1).ok()?;
        }
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for ValuesIter<'_> {}

/// A column under construction.
pub(crate) struct ValuesBuilder {
    pub encoder: Encoder,
    len: usize,
    marks: Vec<usize>,
}

impl ValuesBuilder {
    pub fn new() -> ValuesBuilder {
        ValuesBuilder { encoder: Encoder::new(), len: 0, marks: Vec::new() }
    }

    /// Where the caller must now write exactly one value.
    #[inline]
    pub fn push(&mut self) -> &mut Encoder {
        if self.len > 0 && self.len.is_multiple_of(MARK_EVERY) {
            self.marks.push(self.encoder.bytes.len());
        }
        self.len += 1;
        &mut self.encoder
    }

    /// Makes room for `total` values like those so far, unless those are large enough to mislead.
    pub fn reserve_for(&mut self, total: usize) {
        let each = self.encoder.bytes.len().div_ceil(self.len).min(64);
        _ = self.encoder.bytes.try_reserve(total.saturating_mul(each));
    }

    pub fn copy(&mut self, value: EncodedValue<'_>) -> Result<()> {
        self.push().copy(&mut { value.0 })
    }

    fn append(&mut self, values: &EncodedValues) -> Result<()> {
        let mut from = values.cursor();
        if self.len == 0 {
            self.encoder.keys = from.keys.to_vec();
        }
        // The columns of one type mostly abbreviate alike, and then their bytes stay as they are.
        let is_alike = self.encoder.keys.starts_with(from.keys);
        for _ in 0..values.len {
            let (before, to) = (from.rest, self.push());
            if is_alike {
                from.skip(1)?;
                to.bytes.extend_from_slice(&before[..before.len() - from.rest.len()]);
            } else {
                to.copy(&mut from)?;
            }
        }
        Ok(())
    }

    fn into_spelled(self) -> Box<Spelled> {
        Box::new(Spelled {
            bytes: SharedBytes::new(self.encoder.bytes),
            keys: self.encoder.keys,
            marks: self.marks,
        })
    }

    pub fn finish(self) -> EncodedValues {
        EncodedValues { len: self.len, packed: None, spelled: self.into_spelled().into() }
    }
}

/// A value inside a [`SaveFile`](crate::save::SaveFile), still encoded.
///
/// It prints as one line of JSON with no control codes, and compares as a [`Value`] does.
#[derive(Clone, Copy)]
pub struct EncodedValue<'a>(pub(crate) ByteCursor<'a>);

impl<'a> EncodedValue<'a> {
    pub(crate) const NULL: EncodedValue<'static> =
        EncodedValue(ByteCursor { rest: &[super::cbor::NULL], keys: &[] });

    pub(crate) fn is_null(self) -> bool {
        self.0.rest.first() == Some(&super::cbor::NULL)
    }

    /// Whether it is null, `{}` or `[]`: the ways to spell a struct without fields.
    pub(crate) fn is_blank(self) -> bool {
        matches!(self.token(), Token::Null | Token::List(0) | Token::Map(0))
    }

    /// The field or variant called `name`, or the list item that `name` numbers. It allocates nothing,
    /// and costs a step over what comes before.
    #[inline]
    pub fn get(self, name: &str) -> Option<EncodedValue<'a>> {
        let mut cursor = self.0;
        match cursor.next().ok()? {
            Token::List(len) => {
                let at: usize = name.parse().ok()?;
                (at < len && cursor.skip(at).is_ok()).then_some(EncodedValue(cursor))
            }
            Token::Map(len) => {
                for _ in 0..len {
                    match cursor.next().ok()? {
                        Token::Text(key) if key == name => return Some(EncodedValue(cursor)),
                        key => cursor.skip(key.children() + 1).ok()?,
                    }
                }
                None
            }
            _ => None,
        }
    }

    /// Decodes the value. A number, flag or handle allocates nothing.
    pub fn to_value(self) -> Value {
        self.read().expect("the value has been checked")
    }

    /// Reads the value as a `T`. No migration is applied.
    pub fn to<T: Deserialize<'a>>(self) -> Result<T, Error> {
        Ok(self.read()?)
    }

    pub(crate) fn read<T: Deserialize<'a>>(self) -> Result<T> {
        T::deserialize(&mut Decoder::new(self.0))
            .or_else(|fault| T::deserialize(&mut self.numbers_as_handles()).map_err(|_| fault))
    }

    /// [`read`](Self::read), for a type that has been erased.
    pub(crate) fn read_erased(self, keep: Keep<'_>) -> Result<()> {
        keep(&mut Decoder::new(self.0))
            .or_else(|fault| keep(&mut self.numbers_as_handles()).map_err(|_| fault))
    }

    /// [`read`](Self::read), also if `T` or a type in it has gained or lost fields since the value was written.
    pub(crate) fn read_old<T: DeserializeOwned>(self) -> Result<T> {
        let mut kept = T::deserialize(&mut Decoder::new(self.0));
        if kept.is_err() {
            Refit::default().read(self, &mut |from| T::deserialize(from).map(|value| kept = Ok(value)))?;
        }
        kept
    }

    /// The last resort, for text that another format wrote: there a handle is a number.
    pub(super) fn numbers_as_handles(self) -> Decoder<'a> {
        let mut decoder = Decoder::new(self.0);
        decoder.numbers_are_handles = true;
        decoder
    }

    #[inline]
    pub(crate) fn token(self) -> Token<'a> {
        self.open().0
    }

    /// The first token, and the values directly under it.
    #[inline]
    pub(crate) fn open(self) -> (Token<'a>, ValuesIter<'a>) {
        let mut cursor = self.0;
        let token = cursor.next().expect("the value has been checked");
        (token, ValuesIter { cursor, left: token.children() })
    }

    /// Appends the value as JSON. A long map is spread over lines if its `indent` is given.
    pub(crate) fn print(self, out: &mut Vec<u8>, indent: Option<usize>) {
        let indent = if indent.is_some() && self.bytes().len() > 24 { indent } else { None };
        json_print::print(out, &mut { self.0 }, indent).expect("the value has been checked");
    }

    fn bytes(self) -> &'a [u8] {
        let mut end = self.0;
        end.skip(1).expect("the value has been checked");
        &self.0.rest[..self.0.rest.len() - end.rest.len()]
    }
}

impl PartialEq for EncodedValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.bytes() == other.bytes() && self.0.keys == other.0.keys) || self.to_value() == other.to_value()
    }
}

impl fmt::Display for EncodedValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = Vec::new();
        self.print(&mut json, None);
        f.pad(&String::from_utf8_lossy(&json))
    }
}

impl fmt::Debug for EncodedValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
