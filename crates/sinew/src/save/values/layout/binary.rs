//! Writes an outline as CBOR, and packs columns of handles.
//!
//! The columns of values are nearly all of a save, and are CBOR already. So only the small tree around them
//! is encoded, and the file is written from pieces of the two in turn.

use std::io::{self, Write};

use super::outline::Outline;
use crate::Entity;
use crate::codec::fault::{Result, fault};
use crate::codec::{ByteCursor, Encoder, Token, entity_from_parts};
use crate::save::bytes;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut tree = BinaryTree { small: Encoder::plain(), columns: Vec::new() };
    tree.add(outline);
    let mut pieces = Vec::new();
    let mut taken = 0;
    for &(at, column) in &tree.columns {
        pieces.extend([&tree.small.bytes[taken..at], column]);
        taken = at;
    }
    pieces.push(&tree.small.bytes[taken..]);
    bytes::binary::write(&pieces, out)
}

struct BinaryTree<'a> {
    /// All but the columns of values.
    small: Encoder,
    /// Each with the place in `small` at which it belongs.
    columns: Vec<(usize, &'a [u8])>,
}

impl<'a> BinaryTree<'a> {
    fn add(&mut self, part: &'a Outline<'_>) {
        let out = &mut self.small;
        match part {
            Outline::Number(number) => out.unsigned(*number),
            Outline::Text(text) => out.text(text),
            Outline::Value(value) => out.copy(&mut { value.0 }).expect("the value has been checked"),
            Outline::Map(entries) | Outline::Rows(entries) => {
                out.map_head(entries.len());
                for (key, value) in entries {
                    self.small.text(key);
                    self.add(value);
                }
            }
            Outline::List(items) => {
                out.list_head(items.len());
                items.iter().for_each(|item| self.add(item));
            }
            Outline::Handles(entities) => out.blob(&pack_entities(entities)),
            Outline::Values(values) => {
                let ByteCursor { rest: packed, keys } = values.cursor();
                out.list_head(3);
                out.unsigned(values.len() as u64);
                out.list_head(keys.len());
                keys.iter().for_each(|key| out.text(key));
                out.blob_head(packed.len());
                self.columns.push((out.bytes.len(), packed));
            }
            Outline::Entities(_) => unreachable!("the binary outline has tables instead"),
        }
    }
}

/// Each handle is its index less the one before, then its generation: usually two bytes.
fn pack_entities(entities: &[Entity]) -> Vec<u8> {
    let mut packed = Encoder::plain();
    let mut previous = 0;
    for entity in entities {
        packed.signed(i64::from(entity.index()) - previous);
        packed.unsigned(entity.generation().into());
        previous = entity.index().into();
    }
    packed.bytes
}

pub(super) fn unpack_entities(mut packed: &[u8]) -> Result<Vec<Entity>> {
    let mut entities = Vec::with_capacity(packed.len() / 2);
    let mut index = 0i64;
    while !packed.is_empty() {
        let (step, generation);
        (step, generation, packed) = match packed {
            [step @ 0..24, generation @ 0..24, rest @ ..] => (i64::from(*step), u64::from(*generation), rest),
            _ => {
                let mut cursor = ByteCursor { rest: packed, keys: &[] };
                match (cursor.next()?, cursor.next()?) {
                    (Token::Unsigned(step @ ..0x1_0000_0000), Token::Unsigned(generation)) => {
                        (step as i64, generation, cursor.rest)
                    }
                    (Token::Negative(step), Token::Unsigned(generation)) => (step, generation, cursor.rest),
                    // No handle has generation 0, so this is refused below.
                    _ => (0, 0, cursor.rest),
                }
            }
        };
        index += step;
        match entity_from_parts(index as u32, generation as u32) {
            Some(entity) if (index as u64 | generation) >> 32 == 0 => entities.push(entity),
            _ => return Err(fault!("item {} is not a possible handle", entities.len())),
        }
    }
    entities.shrink_to_fit();
    Ok(entities)
}
