//! The objects, lists and strings that a scene's own form is made of.

use super::{ParseResult, SceneParser};
use crate::codec::fault::fault;
use crate::codec::unknown_name;
use jiter::Peek;

/// The keys that an object may have, and those that it has had so far.
pub(super) struct AllowedKeys {
    known: &'static [&'static str],
    seen: u32,
}

impl AllowedKeys {
    pub fn of(known: &'static [&'static str]) -> AllowedKeys {
        AllowedKeys { known, seen: 0 }
    }

    /// Fails on a key that is unknown or repeated.
    pub fn take(&mut self, key: &str) -> ParseResult {
        let at = self.known.iter().position(|known| *known == key);
        let bit = 1 << at.ok_or_else(|| unknown_name("key", key, self.known))?;
        let is_repeated = self.seen & bit != 0;
        self.seen |= bit;
        if is_repeated { Err(fault!("{key:?} is given twice").into()) } else { Ok(()) }
    }

    pub fn require(&self, key: &str) -> ParseResult {
        let is_there =
            self.known.iter().zip(0..).any(|(known, at)| *known == key && self.seen >> at & 1 == 1);
        if is_there { Ok(()) } else { Err(fault!("{key:?} is missing").into()) }
    }
}

impl SceneParser<'_> {
    /// Looks at the next value, and makes it the place of whatever goes wrong.
    pub(super) fn peek(&mut self) -> ParseResult<Peek> {
        let next = self.reader.json.peek()?;
        self.at = self.reader.json.current_index();
        Ok(next)
    }

    fn expect(&mut self, wanted: Peek, what: &str) -> ParseResult {
        if self.peek()? == wanted {
            return Ok(());
        }
        // What is not JSON at all, such as a comment, has a better message.
        self.reader.json.next_skip()?;
        Err(fault!("expected {what}").into())
    }

    pub(super) fn string(&mut self, what: &str) -> ParseResult<String> {
        self.expect(Peek::String, what)?;
        Ok(self.reader.json.known_str()?.to_owned())
    }

    pub(super) fn flag(&mut self) -> ParseResult<bool> {
        match self.peek()? {
            word @ (Peek::True | Peek::False) => Ok(self.reader.json.known_bool(word)?),
            _ => Err(fault!("expected true or false").into()),
        }
    }

    pub(super) fn version(&mut self) -> ParseResult<u32> {
        let first = self.peek()?;
        let digits =
            self.reader.json.known_number_bytes(first).ok().and_then(|bytes| str::from_utf8(bytes).ok());
        let version = digits.and_then(|digits| digits.parse::<f64>().ok());
        let version = version.filter(|&it| it >= 1.0 && f64::from(it as u32) == it).map(|it| it as u32);
        Ok(version.ok_or_else(|| fault!("expected a version, which is a whole number from 1"))?)
    }

    /// Enters a list, and says whether it has an item.
    pub(super) fn open_list(&mut self, what: &str) -> ParseResult<bool> {
        self.expect(Peek::Array, what)?;
        Ok(self.reader.json.known_array()?.is_some())
    }

    pub(super) fn next_item(&mut self) -> ParseResult<bool> {
        Ok(self.reader.json.array_step()?.is_some())
    }

    /// Enters an object, and gives its first key.
    pub(super) fn open_object(&mut self, what: &str) -> ParseResult<Option<String>> {
        self.expect(Peek::Object, what)?;
        self.note_next_key();
        Ok(self.reader.json.known_object()?.map(str::to_owned))
    }

    pub(super) fn next_key(&mut self) -> ParseResult<Option<String>> {
        self.note_next_key();
        Ok(self.reader.json.next_key()?.map(str::to_owned))
    }

    fn note_next_key(&mut self) {
        let from = self.reader.json.current_index();
        self.at =
            from + self.text.as_bytes()[from..].iter().position(|byte| b"\"}".contains(byte)).unwrap_or(0);
    }

    pub(super) fn list(&mut self, what: &str, mut item: impl FnMut(&mut Self) -> ParseResult) -> ParseResult {
        let mut has_item = self.open_list(what)?;
        while has_item {
            item(self)?;
            has_item = self.next_item()?;
        }
        Ok(())
    }

    pub(super) fn object(
        &mut self,
        what: &str,
        mut value: impl FnMut(&mut Self, &str) -> ParseResult,
    ) -> ParseResult {
        let mut next = self.open_object(what)?;
        while let Some(key) = next {
            value(self, &key)?;
            next = self.next_key()?;
        }
        Ok(())
    }

    /// An object with only these keys, each at most once.
    pub(super) fn record(
        &mut self,
        what: &str,
        known: &'static [&'static str],
        mut value: impl FnMut(&mut Self, &str) -> ParseResult,
    ) -> ParseResult<AllowedKeys> {
        let mut keys = AllowedKeys::of(known);
        self.object(what, |this, key| keys.take(key).and_then(|()| value(this, key)))?;
        Ok(keys)
    }
}
