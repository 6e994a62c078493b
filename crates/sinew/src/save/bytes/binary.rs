//! What surrounds the tree in the binary form.
//!
//! A changed byte of CBOR is often still CBOR, and would load as a different world. So a header states the
//! length, and the file ends with a hash of each block, which tells where any damage lies.

use std::io::{self, Write};
use std::ops::Range;

use twox_hash::XxHash3_64;

use super::{VERSION, check_version, not_a_save};
use crate::codec::fault::{Result, fault};
use crate::codec::{ByteCursor, MAX_DEPTH};

/// The first byte is not text, and a transfer that rewrites line ends spoils the last two.
pub(in crate::save) const MAGIC: &[u8] = b"\x89SINEW\r\n";
/// The magic, a `u32` version, and a `u64` length of header and tree together.
const HEADER: usize = 20;
const BLOCK: usize = 1 << 16;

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
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The size of the whole file, by the header.
pub(super) fn stated_size(start: &[u8]) -> Result<u64> {
    let hashed = hashed_len(start)?;
    Ok(hashed.saturating_add(8 * hashed.div_ceil(BLOCK as u64)))
}

/// Checks the file's integrity, and that its tree is well formed. Gives the tree's place and version.
pub(super) fn check(bytes: &[u8]) -> Result<(Range<usize>, u32)> {
    let size = bytes.len() as u64;
    let stated = stated_size(bytes)?;
    if size < stated {
        return Err(fault!("the save is cut short at byte {size} of {stated}"));
    } else if size > stated {
        return Err(fault!("the save is damaged: it should end at byte {stated}, but goes on to {size}"));
    }
    let (hashed, hashes) = bytes.split_at(hashed_len(bytes)? as usize);
    for (number, (block, hash)) in hashed.chunks(BLOCK).zip(hashes.chunks(8)).enumerate() {
        if XxHash3_64::oneshot_with_seed(number as u64, block) != little_endian(hash) {
            let first = number * BLOCK;
            let last = first + block.len() - 1;
            return Err(fault!("the save is damaged: bytes {first} to {last} fail their integrity check"));
        }
    }
    let mut tree = ByteCursor { rest: &hashed[HEADER..], keys: &[] };
    // The parts are the items of the sections, such as tables.
    let fault = match tree.check_by_parts(2, MAX_DEPTH + 2) {
        Ok(()) if tree.rest.is_empty() => {
            return Ok((HEADER..hashed.len(), little_endian(&bytes[8..12]) as u32));
        }
        Ok(()) => fault!("there is more after the end of the data"),
        Err(fault) => fault,
    };
    Err(fault.at(format_args!("byte {}", hashed.len() - tree.rest.len())))
}

/// Writes a file around a tree, which comes in pieces so that its large columns need not be joined.
pub(in crate::save) fn write(tree: &[&[u8]], out: &mut dyn Write) -> io::Result<()> {
    let len = HEADER + tree.iter().map(|piece| piece.len()).sum::<usize>();
    let mut hashes = Vec::new();
    let mut write_block = |block: &[u8]| {
        hashes.push(XxHash3_64::oneshot_with_seed(hashes.len() as u64, block).to_le_bytes());
        out.write_all(block)
    };
    let mut pending = Vec::with_capacity(len.min(BLOCK));
    pending.extend_from_slice(MAGIC);
    pending.extend(VERSION.to_le_bytes());
    pending.extend((len as u64).to_le_bytes());
    for mut piece in tree.iter().copied() {
        // A block that is just full stays back, so that there is always a last one.
        while pending.len() + piece.len() > BLOCK {
            let (head, rest) = piece.split_at(BLOCK - pending.len());
            if pending.is_empty() {
                write_block(head)?;
            } else {
                pending.extend_from_slice(head);
                write_block(&pending)?;
                pending.clear();
            }
            piece = rest;
        }
        pending.extend_from_slice(piece);
    }
    write_block(&pending)?;
    out.write_all(hashes.as_flattened())
}
