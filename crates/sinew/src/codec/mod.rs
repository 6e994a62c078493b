//! Self-describing values: what serde types become, and what both forms of a save spell.
//!
//! Values are kept packed as CBOR, one after another. That is what the binary form stores, what JSON
//! is translated to and from, and what the checksum hashes. Each stored type is compiled against the
//! one [`Encoder`] and the one [`Decoder`], so that its fields need no dynamic dispatch.

mod cursor;
mod de;
mod decoder;
mod encoder;
pub(crate) mod fault;
mod float;
mod json_parse;
mod json_print;
mod json_scan;
mod ser;
mod value;
mod value_serde;
mod values;

pub(crate) use cursor::{Cursor, Token};
pub use decoder::Decoder;
use encoder::Container;
pub use encoder::Encoder;
pub(crate) use json_parse::parse_json;
pub(crate) use json_print::{print_entity, print_key, print_text};
pub use value::Value;
pub use values::EncodedValue;
pub(crate) use values::{Values, ValuesBuilder, ValuesIter};

use crate::entity::wire::NAME as ENTITY_NAME;

/// How many lists, maps and `$some` marks may enclose a part of one value.
pub(crate) const MAX_DEPTH: u32 = 128;

/// How many map keys a run of values may abbreviate, and how long each may be.
const MAX_KEYS: usize = 64;
const MAX_KEY_LEN: usize = 64;

/// The parts of CBOR (RFC 8949) in use.
mod cbor {
    pub const UNSIGNED: u8 = 0;
    pub const NEGATIVE: u8 = 1;
    pub const BYTES: u8 = 2;
    pub const TEXT: u8 = 3;
    pub const LIST: u8 = 4;
    pub const MAP: u8 = 5;
    pub const TAG: u8 = 6;
    pub const SIMPLE: u8 = 7;

    pub const FIRST_KEY: u8 = 0xe0;
    pub const FALSE: u8 = 0xf4;
    pub const TRUE: u8 = 0xf5;
    pub const NULL: u8 = 0xf6;
    pub const F32: u8 = 0xfa;
    pub const F64: u8 = 0xfb;

    pub const TAG_BIG_UNSIGNED: u64 = 2;
    pub const TAG_BIG_NEGATIVE: u64 = 3;
    pub const TAG_ENTITY: u64 = 39;
    pub const TAG_SOME: u64 = 0x5357;

    /// Abbreviated keys are simple values, of which CBOR itself takes 20 to 31.
    pub const SHORT_KEYS: u64 = 20;
    pub const KEY_GAP: u64 = 12;
}

#[cold]
fn too_deep() -> fault::Fault {
    fault::fault!("a value is nested more than {MAX_DEPTH} levels deep")
}

pub(crate) fn entity_from_parts(index: u32, generation: u32) -> Option<crate::Entity> {
    crate::Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
}

/// Reads a handle spelled exactly as it prints, so that `03v1` stays text.
fn parse_handle(text: &str) -> Option<crate::Entity> {
    fn number(mut text: &[u8]) -> Option<(u32, &[u8])> {
        match text {
            [b'0', rest @ ..] => return Some((0, rest)),
            [b'1'..=b'9', ..] => {}
            _ => return None,
        }
        let mut number = 0u32;
        while let [digit @ b'0'..=b'9', rest @ ..] = text {
            (number, text) = (number.checked_mul(10)?.checked_add(u32::from(digit - b'0'))?, rest);
        }
        Some((number, text))
    }
    let (index, [b'v', rest @ ..]) = number(text.as_bytes())? else { return None };
    let (generation, []) = number(rest)? else { return None };
    entity_from_parts(index, generation)
}

#[cfg(test)]
mod tests;
