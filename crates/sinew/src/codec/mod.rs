//! Values as bytes.
//!
//! Saves and the inspector both handle values of types that they do not know. So each value goes
//! through serde into one self-describing encoding, a subset of CBOR, and everything else works on that:
//! the binary form of a save stores it, and JSON is translated to and from it. A checksum has no need to read values
//! back, and takes a shorter way, through `positional` into `digest` or `mixer`.
//!
//! | Between encoded values and | Encoding | Decoding |
//! |---|---|---|
//! | single tokens | `encoder` | `cursor` |
//! | serde types | `ser`, `doubt` | `de`, `decoder`, `refit` |
//! | handles | `handle` | `handle` |
//! | JSON Schema | | `schema` |
//! | columns that state their shape once | `packed` | `packed` |
//! | JSON | `json_parse` | `json_print` |
//!
//! [`EncodedValues`] is a column of encoded values, [`EncodedValue`] borrows one, and [`Value`] is one decoded into
//! a tree. Each stored type is compiled against the one [`Encoder`] and the one [`Decoder`], so that its
//! fields need no dynamic dispatch. Nothing here knows of worlds or files.

mod apart;
mod compare;
mod cursor;
mod de;
mod decoder;
mod digest;
mod doubt;
mod encoder;
pub(crate) mod fault;
mod float;
mod handle;
mod json_parse;
mod json_print;
mod mixer;
mod packed;
mod positional;
mod refit;
mod schema;
mod scrutiny;
mod ser;
mod shared_bytes;
mod value;
mod value_serde;
mod values;
pub(crate) mod wire;

pub(crate) use apart::{decoded, tell_apart};
pub(crate) use cursor::{ByteCursor, Token};
pub use decoder::Decoder;
pub use digest::Digest;
pub(crate) use digest::{BATCH, fill_batches, hash_bytes, hash_pair};
use doubt::Site;
pub(crate) use doubt::{Doubt, FragileParts, SeenSites};
use encoder::Container;
pub use encoder::Encoder;
use handle::ENTITY_NAME;
pub(crate) use handle::map_handles;
pub(crate) use json_parse::{JsonFault, JsonReader, SceneMarks, line_and_column, parse_json};
pub(crate) use json_print::print_for_scene;
pub(crate) use json_print::{print_entity, print_key, print_new_line, print_text};
pub(crate) use mixer::HashRows;
pub(crate) use packed::{Attempt, PackedValues, Shape, ShapeBudget, pack_encoded};
pub use packed::{Packer, Unpacker};
pub(crate) use refit::Refit;
pub use schema::Tracer;
pub(crate) use schema::{json_schema, leads_to_fields};
pub(crate) use scrutiny::unknown_name;
pub(crate) use shared_bytes::SharedBytes;
pub use value::Value;
pub use values::EncodedValue;
pub(crate) use values::{EncodedValues, ValuesBuilder, ValuesIter};

use crate::entity::Entity;

/// How many lists, maps and `$some` marks may enclose a part of one value.
pub(crate) const MAX_DEPTH: u32 = 128;

/// How many map keys a column of values may abbreviate, and how long each may be.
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

pub(crate) fn entity_from_parts(index: u32, generation: u32) -> Option<Entity> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
}

/// Reads a handle spelled exactly as it prints, so that `03v1` stays text.
fn parse_handle(text: &str) -> Option<Entity> {
    let number = |digits: &str| match digits.as_bytes() {
        [b'0'] | [b'1'..=b'9', ..] => digits.parse().ok(),
        _ => None,
    };
    let (index, rest) = text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit())?);
    entity_from_parts(number(index)?, number(rest.strip_prefix('v')?)?)
}

#[cfg(test)]
mod tests;
