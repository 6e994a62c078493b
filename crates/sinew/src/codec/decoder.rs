//! Steps through an encoded value on behalf of a serde type.
//!
//! A type may stop reading in the middle of its value, and the next value of the column must still be found.
//! So the decoder counts the values that it has yet to pass. It also has a short cut for each common token,
//! which spares `de` the general [`ByteCursor::next`].

use serde::de::{self, Expected, Unexpected};

use super::fault::{Fault, Result, fault};
use super::refit::RefitAttempt;
use super::scrutiny::Scrutiny;
use super::{ByteCursor, EncodedValue, Token, cbor, float};
use crate::entity::Entity;

/// Options and newtypes consume nothing, so `struct Link(Option<Box<Link>>)` could unwrap for ever.
const MAX_WRAPPERS: u32 = 64;

/// Reads values that have been checked, which bounds their depth.
pub struct Decoder<'de> {
    pub(super) cursor: ByteCursor<'de>,
    /// How many values lie between the cursor and the end of the outermost one.
    owed: usize,
    /// How many wrappers have been entered with `wrapped_at` bytes left.
    wrappers: u32,
    wrapped_at: usize,
    /// Set while a value that failed is tried as one from before its type changed.
    pub(super) attempt: Option<Box<RefitAttempt>>,
    /// Whether a number that could be a handle's bits is offered as one.
    pub(super) numbers_are_handles: bool,
    pub(crate) scrutiny: Scrutiny,
}

impl<'de> Decoder<'de> {
    pub(crate) fn new(cursor: ByteCursor<'de>) -> Decoder<'de> {
        Decoder {
            cursor,
            owed: 1,
            wrappers: 0,
            wrapped_at: 0,
            attempt: None,
            numbers_are_handles: false,
            scrutiny: Scrutiny::default(),
        }
    }

    /// Moves on to the next value, also if a type has left some of this one unread.
    #[inline]
    pub(crate) fn advance(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.owed, 1) {
            0 => Ok(()),
            unread => self.cursor.skip(unread),
        }
    }

    pub(crate) fn upcoming(&self) -> EncodedValue<'de> {
        EncodedValue(self.cursor)
    }

    pub(super) fn next(&mut self) -> Result<Token<'de>> {
        let token = self.cursor.next()?;
        self.owed += token.children();
        self.owed -= 1;
        Ok(token)
    }

    /// Accounts for a token whose bytes end where `rest` begins.
    #[inline]
    fn pass(&mut self, rest: &'de [u8], children: usize) {
        self.cursor.rest = rest;
        self.owed = self.owed + children - 1;
    }

    /// Enters a list or map, if one comes next, and gives its length.
    #[inline]
    pub(super) fn open(&mut self, major: u8) -> Option<usize> {
        let (&first, rest) = self.cursor.rest.split_first()?;
        let len = usize::from(first ^ major << 5);
        if len >= 24 {
            return self.open_long(major);
        }
        self.pass(rest, if major == cbor::MAP { 2 * len } else { len });
        Some(len)
    }

    fn open_long(&mut self, major: u8) -> Option<usize> {
        match (self.cursor.rest[0] >> 5 == major).then(|| self.next()) {
            Some(Ok(Token::List(len) | Token::Map(len))) => Some(len),
            _ => None,
        }
    }

    /// An abbreviated key of one byte, if one comes next.
    #[inline]
    pub(super) fn short_key(&mut self) -> Option<&'de str> {
        let [first @ cbor::FIRST_KEY..cbor::FALSE, rest @ ..] = self.cursor.rest else { return None };
        let key = self.cursor.keys.get(usize::from(first - cbor::FIRST_KEY))?;
        self.pass(rest, 0);
        Some(key)
    }

    /// A whole number of up to 64 bits, if one comes next, and whether it is an `i64` below zero.
    #[inline]
    pub(super) fn whole(&mut self) -> Option<(u64, bool)> {
        match self.cursor.rest {
            [small @ 0..24, rest @ ..] | [24, small, rest @ ..] => {
                self.pass(rest, 0);
                Some((u64::from(*small), false))
            }
            _ => self.long_whole(),
        }
    }

    fn long_whole(&mut self) -> Option<(u64, bool)> {
        let mut ahead = self.cursor;
        let whole = match ahead.next().ok()?.as_whole() {
            Token::Unsigned(value) => (value, false),
            Token::Negative(value) => (value as u64, true),
            _ => return None,
        };
        self.pass(ahead.rest, 0);
        Some(whole)
    }

    #[inline]
    pub(super) fn f32(&mut self) -> Option<f32> {
        let [cbor::F32, a, b, c, d, rest @ ..] = self.cursor.rest else { return None };
        self.pass(rest, 0);
        Some(f32::from_be_bytes([*a, *b, *c, *d]))
    }

    pub(super) fn check_fits_f32(&self) -> Result<()> {
        match self.upcoming().token() {
            Token::F64(value) if value.is_finite() && (value as f32).is_infinite() => {
                Err(fault!("{value:e} is too large for an f32"))
            }
            _ => Ok(()),
        }
    }

    /// A handle, if one comes next.
    pub(super) fn handle(&mut self) -> Option<Entity> {
        let mut ahead = self.cursor;
        let Ok(Token::Entity(entity)) = self.is_at_tag().then(|| ahead.next())? else { return None };
        self.pass(ahead.rest, 0);
        Some(entity)
    }

    #[inline]
    fn is_at_tag(&self) -> bool {
        matches!(self.cursor.rest, [first, ..] if first >> 5 == cbor::TAG)
    }

    /// Steps into an option, and tells whether it holds something.
    pub(super) fn enter_option(&mut self) -> Result<bool> {
        match self.cursor.rest {
            [cbor::NULL, rest @ ..] => {
                self.pass(rest, 0);
                return Ok(false);
            }
            _ if self.is_at_tag() && matches!(self.upcoming().token(), Token::Some) => _ = self.next()?,
            _ => self.enter_wrapper()?,
        }
        Ok(true)
    }

    #[inline]
    pub(super) fn enter_wrapper(&mut self) -> Result<()> {
        let at = self.cursor.rest.len();
        self.wrappers = if at == self.wrapped_at { self.wrappers + 1 } else { 1 };
        self.wrapped_at = at;
        if self.wrappers > MAX_WRAPPERS { Err(endless_type()) } else { Ok(()) }
    }

    pub(super) fn skip_value(&mut self) -> Result<()> {
        self.skip_values(1)
    }

    pub(super) fn skip_values(&mut self, count: usize) -> Result<()> {
        self.owed -= count;
        self.cursor.skip(count)
    }

    /// The error for a value of the wrong kind.
    #[cold]
    pub(super) fn mismatch(&self, expected: &dyn Expected) -> Fault {
        let found = match self.upcoming().token() {
            Token::Null => Unexpected::Other("null"),
            Token::Bool(value) => Unexpected::Bool(value),
            Token::Unsigned(value) => Unexpected::Unsigned(value),
            Token::Negative(value) => Unexpected::Signed(value),
            Token::BigUnsigned(_) | Token::BigNegative(_) => Unexpected::Other("128-bit integer"),
            Token::F32(value) => Unexpected::Float(float::widen(value)),
            Token::F64(value) => Unexpected::Float(value),
            Token::Text(text) => Unexpected::Str(text),
            Token::Bytes(bytes) => Unexpected::Bytes(bytes),
            Token::Entity(_) => Unexpected::Other("entity handle"),
            Token::Some => Unexpected::Option,
            Token::List(_) => Unexpected::Seq,
            Token::Map(_) => Unexpected::Map,
        };
        de::Error::invalid_type(found, expected)
    }

    /// Notes that the fault lies under the map key at the start of `key`.
    #[cold]
    pub(super) fn blame_key(&self, fault: Fault, key: &[u8]) -> Fault {
        let key = EncodedValue(ByteCursor { rest: key, keys: self.cursor.keys });
        match key.token() {
            Token::Text(name) => fault.under(format_args!(".{name}")),
            _ => fault.under(format_args!("[{key}]")),
        }
    }
}

#[cold]
fn endless_type() -> Fault {
    fault!("the type has no place for this value")
}
