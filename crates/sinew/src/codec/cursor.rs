//! Reads encoded values, one token at a time.
//!
//! The bytes may come from a damaged or hostile file, so a cursor trusts none of them: it believes no count
//! before the bytes for it are there. A file's values pass [`ByteCursor::check`] once, when it is opened, and
//! later readers can rely on that.

use super::cbor::*;
use super::fault::{Fault, Result, fault};
use super::{entity_from_parts, too_deep};
use crate::entity::Entity;

/// A scalar, or the start of something that holds further values.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    /// Big-endian, and kept as bytes so that a token stays small.
    BigUnsigned(&'a [u8; 16]),
    /// The number is -1 minus this.
    BigNegative(&'a [u8; 16]),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Entity(Entity),
    /// One value follows.
    Some,
    /// So many values follow.
    List(usize),
    /// So many keys follow, each with a value after it.
    Map(usize),
}

impl Token<'_> {
    /// A float such as `3.0` as the integer that a person or a tool meant by it; any other token as it is.
    #[inline]
    pub fn as_whole(self) -> Self {
        const EXACT: f64 = (1u64 << 53) as f64;
        let number = match self {
            Token::F32(number) => super::float::widen(number),
            Token::F64(number) => number,
            _ => return self,
        };
        match number as i64 {
            _ if number.fract() != 0.0 || number.abs() >= EXACT => self,
            whole @ 0.. => Token::Unsigned(whole as u64),
            whole => Token::Negative(whole),
        }
    }

    /// How many values come directly under this token.
    #[inline]
    pub fn children(self) -> usize {
        match self {
            Token::Some => 1,
            Token::List(len) => len,
            Token::Map(len) => 2 * len,
            _ => 0,
        }
    }
}

/// A position in encoded values.
#[derive(Clone, Copy)]
pub(crate) struct ByteCursor<'a> {
    pub rest: &'a [u8],
    /// What the abbreviated keys stand for.
    pub keys: &'a [Box<str>],
}

/// The first bytes that hold the length of a list, a map or a text themselves.
const SHORT_LIST: u8 = LIST << 5;
const SHORT_LIST_END: u8 = SHORT_LIST + 24;
const SHORT_MAP: u8 = MAP << 5;
const SHORT_MAP_END: u8 = SHORT_MAP + 24;
const SHORT_TEXT: u8 = TEXT << 5;
const SHORT_TEXT_END: u8 = SHORT_TEXT + 24;
/// The first bytes of a byte string whose length takes one more byte, or two.
const BYTES_1: u8 = BYTES << 5 | 24;
const BYTES_2: u8 = BYTES << 5 | 25;

#[cold]
fn cut_short() -> Fault {
    fault!("the data is cut short")
}

impl<'a> ByteCursor<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Result<&'a [u8; N]> {
        let Some((taken, rest)) = self.rest.split_first_chunk() else { return Err(cut_short()) };
        self.rest = rest;
        Ok(taken)
    }

    /// Refuses a count that the remaining bytes cannot hold, before anyone allocates for it.
    #[inline]
    fn count(&self, claimed: u64) -> Result<usize> {
        if claimed > self.rest.len() as u64 {
            return Err(fault!("{claimed} items are claimed, but only {} bytes are left", self.rest.len()));
        }
        Ok(claimed as usize)
    }

    #[inline]
    fn bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        let (taken, rest) = self.rest.split_at(self.count(len)?);
        self.rest = rest;
        Ok(taken)
    }

    /// An item's first byte, and the number that goes with it.
    // Unless this, `check` and `skip_counting` are forced inline, a binary load runs 3 to 5% more instructions.
    #[inline(always)]
    fn head(&mut self) -> Result<(u8, u64)> {
        let [first] = *self.array()?;
        let argument = match first & 31 {
            small @ 0..24 => small.into(),
            24 => self.array::<1>()?[0].into(),
            25 => u16::from_be_bytes(*self.array()?).into(),
            26 => u32::from_be_bytes(*self.array()?).into(),
            27 => u64::from_be_bytes(*self.array()?),
            _ => return Err(unknown(first)),
        };
        Ok((first, argument))
    }

    pub fn next(&mut self) -> Result<Token<'a>> {
        let (first, argument) = self.head()?;
        Ok(match first >> 5 {
            UNSIGNED => Token::Unsigned(argument),
            NEGATIVE => Token::Negative(!i64::try_from(argument).map_err(|_| unknown(first))?),
            BYTES => Token::Bytes(self.bytes(argument)?),
            TEXT => {
                Token::Text(str::from_utf8(self.bytes(argument)?).map_err(|_| fault!("text is not UTF-8"))?)
            }
            LIST => Token::List(self.count(argument)?),
            MAP => Token::Map(self.count(argument)?),
            TAG => self.tagged(argument)?,
            _ => match first {
                F32 => Token::F32(f32::from_bits(argument as u32)),
                F64 => Token::F64(f64::from_bits(argument)),
                FALSE | TRUE => Token::Bool(first == TRUE),
                NULL => Token::Null,
                FIRST_KEY..FALSE => self.key(argument)?,
                0xf8 if argument >= SHORT_KEYS + KEY_GAP => self.key(argument - KEY_GAP)?,
                _ => return Err(unknown(first)),
            },
        })
    }

    #[inline]
    fn key(&self, number: u64) -> Result<Token<'a>> {
        let key = self.keys.get(number as usize).ok_or_else(|| fault!("key {number} is not defined"))?;
        Ok(Token::Text(key))
    }

    fn tagged(&mut self, tag: u64) -> Result<Token<'a>> {
        if tag == TAG_SOME {
            return Ok(Token::Some);
        }
        let (first, len) = self.head()?;
        match (tag, first >> 5, len) {
            (TAG_ENTITY, LIST, 2) => {
                let (index, generation) = (self.entity_part()?, self.entity_part()?);
                let entity = entity_from_parts(index, generation);
                entity
                    .map(Token::Entity)
                    .ok_or_else(|| fault!("{index}v{generation} is not a possible handle"))
            }
            (TAG_BIG_UNSIGNED, BYTES, 16) => Ok(Token::BigUnsigned(self.array()?)),
            (TAG_BIG_NEGATIVE, BYTES, 16) if self.rest.first().is_some_and(|&top| top < 0x80) => {
                Ok(Token::BigNegative(self.array()?))
            }
            _ => Err(fault!("tag {tag} is unknown or holds the wrong data")),
        }
    }

    fn entity_part(&mut self) -> Result<u32> {
        let (first, number) = self.head()?;
        u32::try_from(number).ok().filter(|_| first >> 5 == UNSIGNED).ok_or_else(|| unknown(first))
    }

    /// Steps over one value, checking that it is well formed and nests no deeper than `depth`.
    #[inline(always)] // Measured: see `head`.
    pub fn check(&mut self, depth: u32) -> Result<()> {
        let start = self.rest;
        // A value cannot be deeper than it has lists and maps, so few need their depth measured.
        if matches!(self.skip_counting(1), Ok(containers) if containers <= depth as usize) {
            return Ok(());
        }
        // This also finds whichever fault comes first.
        self.rest = start;
        self.check_depth(1, depth)
    }

    /// [`check`](Self::check) for a value with many lists and maps. What lies `levels` down is checked part by part,
    /// which spares measuring the depth of each one that is small.
    pub fn check_by_parts(&mut self, levels: u32, depth: u32) -> Result<()> {
        let Some(levels) = levels.checked_sub(1) else { return self.check(depth) };
        if let token @ (Token::Some | Token::List(_) | Token::Map(_)) = self.next()? {
            let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
            (0..token.children()).try_for_each(|_| self.check_by_parts(levels, depth))?;
        }
        Ok(())
    }

    fn check_depth(&mut self, count: usize, depth: u32) -> Result<()> {
        for _ in 0..count {
            if let token @ (Token::Some | Token::List(_) | Token::Map(_)) = self.next()? {
                self.check_depth(token.children(), depth.checked_sub(1).ok_or_else(too_deep)?)?;
            }
        }
        Ok(())
    }

    /// Steps over `count` values, checking all but their depth. Gives the number of lists, maps and
    /// `Some`s among them.
    #[inline(always)] // Measured: see `head`.
    fn skip_counting(&mut self, mut count: usize) -> Result<usize> {
        // Unlike the field, a local copy stays in registers.
        let mut rest = self.rest;
        let mut containers = 0;
        let short_keys = self.keys.len().min(SHORT_KEYS as usize) as u8;
        while count > 0 {
            count -= 1;
            if let [key, value @ ..] = rest
                && key.wrapping_sub(FIRST_KEY) < short_keys
            {
                rest = value;
                // The value that a key has next to it needs no turn of its own.
                let Some(left) = count.checked_sub(1) else { break };
                count = left;
            }
            rest = match rest {
                [F32, _, _, _, _, rest @ ..] | [0..24, rest @ ..] | [24, _, rest @ ..] => rest,
                [25, _, _, rest @ ..] => rest,
                [first @ SHORT_TEXT..SHORT_TEXT_END, rest @ ..]
                    if let Some((text, rest)) = rest.split_at_checked(usize::from(first & 31))
                        && text.is_ascii() =>
                {
                    rest
                }
                [BYTES_1, len, rest @ ..] if let Some(rest) = rest.get(usize::from(*len)..) => rest,
                [BYTES_2, high, low, rest @ ..]
                    if let Some(rest) = rest.get(usize::from(u16::from_be_bytes([*high, *low]))..) =>
                {
                    rest
                }
                [first @ (SHORT_LIST..SHORT_LIST_END | SHORT_MAP..SHORT_MAP_END), rest @ ..] => {
                    // A map has two values for each entry.
                    count += usize::from(first & 31) << u8::from(*first >= SHORT_MAP);
                    containers += 1;
                    rest
                }
                _ => {
                    self.rest = rest;
                    let token = self.next()?;
                    containers += usize::from(matches!(token, Token::Some | Token::List(_) | Token::Map(_)));
                    // No file holds half of this many values, so it ends as cut short.
                    count = count.saturating_add(token.children()).min(usize::MAX / 2);
                    self.rest
                }
            };
        }
        self.rest = rest;
        Ok(containers)
    }

    /// Steps over `count` values.
    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.skip_counting(count).map(drop)
    }
}

#[cold]
fn unknown(first: u8) -> Fault {
    fault!("an item that starts with byte {first:#04x} is not valid here")
}
