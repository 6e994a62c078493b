//! Numbers and handles in few bytes, for data whose layout both sides know.
//!
//! A number takes seven bits to a byte, lowest first, so small ones are short. A column of handles mostly counts up
//! in one generation, so each handle is stored as how it departs from that.

use super::entity_from_parts;
use super::fault::{Result, fault};
use crate::entity::Entity;

#[inline(always)]
pub(crate) fn put_number(out: &mut Vec<u8>, number: u64) {
    if number >= 0x4000 {
        return put_long_number(out, number);
    }
    // A branch on the length would often be mispredicted, and a copy of a fixed size needs no call.
    let (bytes, len) = short_number(number);
    let end = out.len() + len;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// A number under 2^14, and how many of the bytes it takes.
#[inline(always)]
fn short_number(number: u64) -> ([u8; 2], usize) {
    let is_long = number >= 0x80;
    (((number + (number & !0x7f)) as u16 | u16::from(is_long) << 7).to_le_bytes(), 1 + usize::from(is_long))
}

/// How many bits [`long_bytes`] takes.
const LONG_BITS: u32 = 35;

/// A number under 2^35, and how many of the bytes it takes.
#[inline(always)]
fn long_bytes(number: u64) -> ([u8; 8], usize) {
    let spread = (0..5).fold(0, |spread, byte| spread | (number & 0x7f << (7 * byte)) << byte);
    let further = (number | 1).ilog2() / 7;
    ((spread | 0x8080_8080 >> (32 - 8 * further)).to_le_bytes(), further as usize + 1)
}

fn put_long_number(out: &mut Vec<u8>, number: u64) {
    let (low, high) = (number & ((1 << LONG_BITS) - 1), number >> LONG_BITS);
    if high != 0 {
        let bytes: [u8; 5] = std::array::from_fn(|byte| (low >> (7 * byte)) as u8 | 0x80);
        out.extend_from_slice(&bytes);
        return put_number(out, high);
    }
    let (bytes, len) = long_bytes(low);
    let end = out.len() + len;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// Writes the length first.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Numbers 0, -1, 1, -2... as 0, 1, 2, 3..., so that small ones of either sign are short.
#[inline]
pub(crate) fn fold_sign(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

#[inline]
pub(crate) fn unfold_sign(folded: u64) -> i64 {
    (folded >> 1) as i64 ^ -((folded & 1) as i64)
}

/// Bytes that are yet to be read, and may be damaged. A method gives `None` if they do not hold what it reads.
#[derive(Clone, Copy)]
pub(crate) struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn flag(&mut self) -> Option<bool> {
        self.byte().filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }

    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let (number, len) = match *self.0 {
            [only @ ..0x80, ..] => (only.into(), 1),
            [low, high @ ..0x80, ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
            [low, middle, high @ ..0x80, ..] => {
                (u64::from(low & 0x7f) | u64::from(middle & 0x7f) << 7 | u64::from(high) << 14, 3)
            }
            _ => long_number(self.0)?,
        };
        self.0 = self.0.get(len..)?;
        Some(number)
    }

    #[inline]
    pub fn small_number(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    /// A number of things that follow, each of at least a byte. So it is safe to allocate for.
    #[inline]
    pub fn count(&mut self) -> Option<usize> {
        self.number().filter(|&count| count <= self.0.len() as u64).map(|count| count as usize)
    }

    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.0.split_off(..len)
    }

    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// An index and a generation.
    #[inline]
    pub fn handle(&mut self) -> Option<Entity> {
        entity_from_parts(self.small_number()?, self.small_number()?)
    }
}

/// The number at the start of `bytes`, and how many of them it takes.
fn long_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut number = 0;
    for (at, &byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            return (at < 9 || byte <= 1).then_some((number, at + 1));
        }
    }
    None
}

/// What a column of handles is expected to start with.
const FIRST_HANDLE: u64 = 1 << 32;

/// How many handles that simply count up are packed or unpacked at once.
const STRIDE: usize = 16;

/// Each handle is expected to follow the one before, in the same generation. It is stored as its index less the
/// expected one, with the sign folded, doubled, and plus one if its generation follows.
pub(crate) fn pack_handles(handles: &[Entity]) -> Vec<u8> {
    let mut out = Vec::with_capacity(2 * handles.len());
    let mut expected = FIRST_HANDLE;
    for stride in handles.chunks(STRIDE) {
        let strays =
            |all, (handle, step): (&Entity, u64)| all | handle.to_bits() ^ expected.wrapping_add(step);
        if stride.len() == STRIDE && can_count_on(expected) && stride.iter().zip(0..).fold(0, strays) == 0 {
            out.extend_from_slice(&[0; STRIDE]);
            expected += STRIDE as u64;
            continue;
        }
        if !stride.try_into().is_ok_and(|whole| put_short_steps(&mut out, whole, expected)) {
            put_any_steps(&mut out, stride, expected);
        }
        expected = successor(stride[stride.len() - 1]);
    }
    out
}

/// Writes at most a stride. In a world that has aged, lengths and changes of generation are as good as random, so it has
/// no branch on them. Generations are nearly always small.
#[inline(never)]
fn put_any_steps(out: &mut Vec<u8>, handles: &[Entity], mut expected: u64) {
    let (mut bytes, mut len) = ([0; 10 * STRIDE + 8], 0);
    for &handle in handles {
        let step = fold_sign(handle.index().wrapping_sub(expected as u32).cast_signed().into());
        let generation = u64::from(handle.generation());
        let has_generation = generation != expected >> 32;
        let (code, taken) = long_bytes(step << 1 | u64::from(has_generation));
        bytes[len..][..8].copy_from_slice(&code);
        len += taken;
        let (generation, taken) =
            if generation < 0x80 { (generation.to_le_bytes(), 1) } else { long_bytes(generation) };
        bytes[len..][..8].copy_from_slice(&generation);
        len += taken * usize::from(has_generation);
        expected = successor(handle);
    }
    out.extend_from_slice(&bytes[..len]);
}

/// Writes the handles if they stay in one generation and none takes over two bytes, as in most fragmented tables.
#[inline(never)]
fn put_short_steps(out: &mut Vec<u8>, handles: &[Entity; STRIDE], expected: u64) -> bool {
    // Each stage is a loop of its own, so that it becomes vector instructions.
    if handles.iter().fold(0, |all, handle| all | handle.to_bits() ^ expected) >> 32 != 0 {
        return false;
    }
    let mut indices = [(expected as u32).wrapping_sub(1); STRIDE + 1];
    indices[1..].iter_mut().zip(handles).for_each(|(index, handle)| *index = handle.index());
    let steps: [u32; STRIDE] = std::array::from_fn(|at| {
        let step = indices[at + 1].wrapping_sub(indices[at]).wrapping_sub(1).cast_signed();
        (step << 1 ^ step >> 31).cast_unsigned()
    });
    if steps.iter().fold(0, |all, step| all | step) >= 0x2000 {
        return false;
    }
    let (mut bytes, mut len) = ([0; 2 * STRIDE + 1], 0);
    for step in steps {
        let (number, taken) = short_number((step << 1).into());
        bytes[len % (2 * STRIDE)..][..2].copy_from_slice(&number);
        len += taken;
    }
    let end = out.len() + len;
    out.extend_from_slice(&bytes);
    out.truncate(end);
    true
}

pub(crate) fn unpack_handles(packed: &[u8]) -> Result<Vec<Entity>> {
    let mut handles = Vec::with_capacity(packed.len());
    let mut rest = Wire(packed);
    let mut expected = FIRST_HANDLE;
    while !rest.0.is_empty() {
        if rest.0.starts_with(&[0; STRIDE]) && can_count_on(expected) {
            let (index, generation) = (expected as u32, (expected >> 32) as u32);
            handles.extend((0..STRIDE as u32).map(|step| Entity::new(index + step, generation)));
            rest.0 = &rest.0[STRIDE..];
            expected += STRIDE as u64;
            continue;
        }
        if let Some((indices, len)) =
            rest.0.first_chunk().and_then(|bytes| short_steps(bytes, expected as u32))
        {
            let stride = indices.map(|index| Entity::new(index, (expected >> 32) as u32));
            handles.extend_from_slice(&stride);
            rest.0 = &rest.0[len..];
            expected = successor(stride[STRIDE - 1]);
            continue;
        }
        for _ in 0..STRIDE {
            if rest.0.is_empty() {
                break;
            }
            let Some(handle) = unpack_handle(&mut rest, expected) else {
                return Err(fault!("item {} is not a possible handle", handles.len()));
            };
            handles.push(handle);
            expected = successor(handle);
        }
    }
    if handles.len() < packed.len() / 2 {
        handles.shrink_to_fit();
    }
    Ok(handles)
}

/// The indices that [`put_short_steps`] wrote, and how many bytes they took. `None` if any handle is of another kind.
#[inline(never)]
fn short_steps(bytes: &[u8; 2 * STRIDE], expected: u32) -> Option<([u32; STRIDE], usize)> {
    let (mut indices, mut len) = ([0_u32; STRIDE], 0);
    let mut last = expected.wrapping_sub(1);
    for index in &mut indices {
        let mut code = u32::from(bytes[len % (2 * STRIDE)]);
        len += 1;
        if code >= 0x80 {
            code = code & 0x7f | u32::from(bytes[len % (2 * STRIDE)]) << 7;
            len += 1;
        }
        // A third byte follows, or a generation.
        if code & (0x4000 | 1) != 0 {
            return None;
        }
        last = last.wrapping_add(1).wrapping_add(unfold_sign((code >> 1).into()) as u32);
        *index = last;
    }
    Some((indices, len))
}

#[inline(always)]
fn unpack_handle(from: &mut Wire<'_>, expected: u64) -> Option<Entity> {
    let code = from.number()?;
    let step = i32::try_from(unfold_sign(code >> 1)).ok()?;
    let generation = if code & 1 == 1 { from.small_number()? } else { (expected >> 32) as u32 };
    entity_from_parts((expected as u32).wrapping_add_signed(step), generation)
}

#[inline]
fn successor(handle: Entity) -> u64 {
    u64::from(handle.generation()) << 32 | u64::from(handle.index().wrapping_add(1))
}

/// Whether a stride of indices fits before they wrap.
#[inline]
fn can_count_on(expected: u64) -> bool {
    (expected as u32).checked_add(STRIDE as u32).is_some()
}
