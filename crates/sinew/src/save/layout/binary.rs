//! The binary form: a header, the tree as CBOR, and a hash of each block of the two.

use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::outline::Part;
use super::{VERSION, check_version, not_a_save};
use crate::Entity;
use crate::codec::fault::{Result, fault};
use crate::codec::{Cursor, Encoder, MAX_DEPTH, Token, entity_from_parts};

/// The first byte is not text, and a transfer that rewrites line ends spoils the last two.
const MAGIC: &[u8; 8] = b"\x89SINEW\r\n";
/// The magic, a `u32` version, and a `u64` length of header and tree together.
const HEADER: usize = 20;
const BLOCK: usize = 1 << 16;

pub(super) fn may_start_with(start: &[u8]) -> bool {
    start[0] == MAGIC[0]
}

/// The length of the hashed part, by the header.
fn hashed_len(start: &[u8]) -> Result<u64> {
    if !MAGIC.starts_with(&start[..start.len().min(MAGIC.len())]) {
        return Err(not_a_save(start));
    }
    if start.len() < HEADER {
        return Err(fault!("the save is cut short at byte {}", start.len()));
    }
    check_version(little_endian(&start[8..12]))?;
    Ok(little_endian(&start[12..HEADER]).max(HEADER as u64))
}

fn little_endian(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

pub(super) fn stated_size(start: &[u8]) -> Result<u64> {
    let hashed = hashed_len(start)?;
    Ok(hashed.saturating_add(8 * hashed.div_ceil(BLOCK as u64)))
}

/// Checks the file's integrity, and that its tree is well formed.
pub(super) fn body(bytes: &[u8]) -> Result<Cursor<'_>> {
    let (size, stated) = (bytes.len() as u64, stated_size(bytes)?);
    if size < stated {
        return Err(fault!("the save is cut short at byte {size} of {stated}"));
    } else if size > stated {
        return Err(fault!("the save is damaged: it should end at byte {stated}, but goes on to {size}"));
    }
    let (hashed, stored) = bytes.split_at(hashed_len(bytes)? as usize);
    for block in 0..stored.len() / 8 {
        let (first, end) = (block * BLOCK, hashed.len().min((block + 1) * BLOCK));
        if xxh3_64_with_seed(&hashed[first..end], block as u64)
            != little_endian(&stored[8 * block..8 * block + 8])
        {
            return Err(fault!(
                "the save is damaged: bytes {first} to {} fail their integrity check",
                end - 1
            ));
        }
    }
    let tree = Cursor { rest: &hashed[HEADER..], keys: &[] };
    let mut end = tree;
    let fault = match end.check(MAX_DEPTH + 2) {
        Ok(()) if end.rest.is_empty() => return Ok(tree),
        Ok(()) => fault!("there is more after the end of the data"),
        Err(fault) => fault,
    };
    Err(fault.at(format_args!("byte {}", hashed.len() - end.rest.len())))
}

pub(super) fn write(outline: &Part<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut tree = Tree { small: Encoder::plain(), columns: Vec::new() };
    tree.add(outline);
    let mut len = HEADER + tree.small.bytes.len();
    for (_, column) in &tree.columns {
        len += column.len();
    }
    let mut blocks = Blocks { out, block: Vec::with_capacity(len.min(BLOCK)), hashes: Vec::new() };
    blocks.put(MAGIC)?;
    blocks.put(&VERSION.to_le_bytes())?;
    blocks.put(&(len as u64).to_le_bytes())?;
    let mut written = 0;
    for &(at, column) in &tree.columns {
        blocks.put(&tree.small.bytes[written..at])?;
        blocks.put(column)?;
        written = at;
    }
    blocks.put(&tree.small.bytes[written..])?;
    blocks.end_block()?;
    blocks.out.write_all(&blocks.hashes)
}

/// Writes bytes a block at a time, and keeps each block's hash.
struct Blocks<'a> {
    out: &'a mut dyn Write,
    block: Vec<u8>,
    hashes: Vec<u8>,
}

impl Blocks<'_> {
    fn put(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            if self.block.len() == BLOCK {
                self.end_block()?;
            }
            // Whole blocks need no copy. The last stays back, so that there is always one to end.
            let whole = if self.block.is_empty() { (bytes.len() - 1) / BLOCK } else { 0 };
            for at in 0..whole {
                add_hash(&mut self.hashes, &bytes[at * BLOCK..(at + 1) * BLOCK]);
            }
            self.out.write_all(&bytes[..whole * BLOCK])?;
            let end = bytes.len().min((whole + 1) * BLOCK - self.block.len());
            self.block.extend_from_slice(&bytes[whole * BLOCK..end]);
            bytes = &bytes[end..];
        }
        Ok(())
    }

    fn end_block(&mut self) -> io::Result<()> {
        add_hash(&mut self.hashes, &self.block);
        self.out.write_all(&self.block)?;
        self.block.clear();
        Ok(())
    }
}

fn add_hash(hashes: &mut Vec<u8>, block: &[u8]) {
    let hash = xxh3_64_with_seed(block, hashes.len() as u64 / 8);
    hashes.extend_from_slice(&hash.to_le_bytes());
}

/// The packed tree. Its columns of values, which are nearly all of it, stay where they are.
struct Tree<'a> {
    small: Encoder,
    /// Each with the place in `small` at which it belongs.
    columns: Vec<(usize, &'a [u8])>,
}

impl<'a> Tree<'a> {
    fn add(&mut self, part: &'a Part<'_>) {
        let out = &mut self.small;
        match part {
            Part::Number(number) => out.unsigned(*number),
            Part::Text(text) => out.text(text),
            Part::Value(value) => out.copy(&mut { value.0 }).expect("the value has been checked"),
            Part::Map(entries) | Part::Rows(entries) => {
                out.map_head(entries.len());
                for (key, value) in entries {
                    self.small.text(key);
                    self.add(value);
                }
            }
            Part::List(items) => {
                out.list_head(items.len());
                for item in items {
                    self.add(item);
                }
            }
            Part::Handles(entities) => out.blob(&pack_entities(entities)),
            Part::Values(values) => {
                let Cursor { rest: packed, keys } = values.cursor();
                out.list_head(3);
                out.unsigned(values.len() as u64);
                out.list_head(keys.len());
                for key in keys {
                    out.text(key);
                }
                out.blob_head(packed.len());
                self.columns.push((out.bytes.len(), packed));
            }
            Part::Entities(_) => unreachable!("the binary outline has tables instead"),
        }
    }
}

/// Each handle is its index less the one before, then its generation: usually two bytes.
fn pack_entities(entities: &[Entity]) -> Vec<u8> {
    let (mut packed, mut previous) = (Encoder::plain(), 0);
    for entity in entities {
        packed.signed(i64::from(entity.index()) - previous);
        packed.unsigned(entity.generation().into());
        previous = entity.index().into();
    }
    packed.bytes
}

pub(super) fn unpack_entities(mut packed: &[u8]) -> Result<Vec<Entity>> {
    let (mut entities, mut index) = (Vec::with_capacity(packed.len() / 2), 0i64);
    while !packed.is_empty() {
        let (step, generation);
        (step, generation, packed) = match packed {
            [step @ 0..24, generation @ 0..24, rest @ ..] => (i64::from(*step), u64::from(*generation), rest),
            _ => {
                let mut cursor = Cursor { rest: packed, keys: &[] };
                match (cursor.next()?, cursor.next()?) {
                    (Token::Unsigned(step @ ..0x1_0000_0000), Token::Unsigned(generation)) => {
                        (step as i64, generation, cursor.rest)
                    }
                    (Token::Negative(step), Token::Unsigned(generation)) => (step, generation, cursor.rest),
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
