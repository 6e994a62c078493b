//! The serializer behind a checksum: fields by position, in fixed widths, little end first.
//!
//! A checksum passes every changed value through serde each frame, so this must compile down to plain stores. It
//! writes no names, and it never grows its buffer, since that would put a call in every field. When the room runs
//! out it stops, and the caller tries again with more.
//!
//! All NaNs are written alike, and a map as the sum of its entries' hashes, so that their order does not count.

use std::fmt::Display;

use serde::ser::{self, Serialize};

use super::digest::{hash_bytes, hash_pair};
use super::fault::Fault;
use super::{MAX_DEPTH, too_deep};

/// Keeps a value that contains itself off the stack. It lets through whatever a save does, whose `Some`s are no level.
const MAX_LEVELS: u32 = 10 * MAX_DEPTH;

/// Each struct and tuple first asks for this much room, which spares its fields their own checks.
const FIELD_ROOM: usize = 256;

/// Why a value was not written. Only a type's own refusal allocates, so that the writer's code stays small.
#[derive(Debug, thiserror::Error)]
#[error("the value could not be hashed")]
pub(super) enum Stop {
    Full,
    TooDeep,
    Refused(Fault),
}

type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    /// For a writer that is not full.
    #[cold]
    pub fn into_fault(self) -> Fault {
        if let Stop::Refused(fault) = self { fault } else { too_deep() }
    }
}

impl ser::Error for Stop {
    #[cold]
    fn custom<T: Display>(message: T) -> Stop {
        Stop::Refused(Fault::custom(message))
    }
}

/// It writes `N` values at a time. Each `N` gets its own copy of a type's `serialize`, which so has one caller, and
/// is inlined whatever its size.
pub(super) struct Writer<'a, const N: usize> {
    /// What has not been written yet.
    pub room: &'a mut [u8],
    /// A hash of the calls that were made, without their data. It tells `0u32` from `0.0f32` in an untagged enum,
    /// and which field was skipped. For a type whose calls never vary, the compiler works it out.
    pub shape: u64,
    /// Whether the room ran out. The error is not trusted to say so, since a type may replace it with its own.
    pub is_full: bool,
    levels_left: u32,
}

/// What [`Writer::shape`] is made of.
#[derive(Clone, Copy)]
enum Call {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
    Option,
    Unit,
    Variant,
    List,
    Map,
    Fields,
    Skip,
    End,
}

impl<'a, const N: usize> Writer<'a, N> {
    #[inline]
    pub fn new(room: &'a mut [u8], shape: u64) -> Self {
        Writer { room, shape, is_full: false, levels_left: MAX_LEVELS }
    }

    #[inline(always)]
    pub fn write_all<T: Serialize>(&mut self, values: &[T; N]) -> Result<()> {
        for value in values {
            value.serialize(&mut *self)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn write_list(&mut self, elements: impl Iterator<Item: Serialize>) -> Result<()> {
        let mut list = ser::Serializer::serialize_seq(self, None)?;
        for element in elements {
            ser::SerializeSeq::serialize_element(&mut list, &element)?;
        }
        ser::SerializeSeq::end(list)
    }

    #[inline(always)]
    fn note(&mut self, call: Call) {
        // Codes that are not evenly spaced, so that two changes do not cancel out.
        let code = (call as u32 + 1).wrapping_mul(0x9e37_79b9).wrapping_pow(3) >> 1;
        self.shape = self.shape.wrapping_mul(9).wrapping_add(code.into());
    }

    #[inline(always)]
    fn require(&mut self, bytes: usize) -> Result<()> {
        if self.room.len() < bytes {
            std::hint::cold_path();
            self.is_full = true;
            return Err(Stop::Full);
        }
        Ok(())
    }

    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.require(bytes.len())?;
        let (used, room) = std::mem::take(&mut self.room).split_at_mut(bytes.len());
        used.copy_from_slice(bytes);
        self.room = room;
        Ok(())
    }

    #[inline(always)]
    fn put<const LEN: usize>(&mut self, call: Call, bytes: [u8; LEN]) -> Result<()> {
        self.require(LEN)?;
        if let Some((used, room)) = std::mem::take(&mut self.room).split_first_chunk_mut() {
            (*used, self.room) = (bytes, room);
        }
        self.note(call);
        Ok(())
    }

    #[inline]
    fn put_slice(&mut self, call: Call, bytes: &[u8]) -> Result<()> {
        self.put(call, (bytes.len() as u32).to_le_bytes())?;
        self.append(bytes)
    }

    /// Hashes a value by itself, in room that stays free.
    #[inline]
    fn hash_apart<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<u64> {
        let room = self.room.len();
        let mut apart =
            Writer::<1> { room: self.room, shape: 0, is_full: false, levels_left: self.levels_left };
        let written = value.serialize(&mut apart);
        let (used, shape) = (room - apart.room.len(), apart.shape);
        self.is_full |= apart.is_full;
        written.map(|()| hash_bytes(&self.room[..used]) ^ shape)
    }

    #[inline(always)]
    fn descend(&mut self) -> Result<()> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Stop::TooDeep)?;
        Ok(())
    }

    #[inline(always)]
    fn nested<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.descend()?;
        value.serialize(&mut *self)?;
        self.levels_left += 1;
        Ok(())
    }

    #[inline(always)]
    fn open_fields(&mut self) -> Result<&mut Self> {
        self.require(FIELD_ROOM)?;
        self.descend()?;
        self.note(Call::Fields);
        Ok(self)
    }

    #[inline(always)]
    fn close(&mut self) -> Result<()> {
        self.note(Call::End);
        self.levels_left += 1;
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($type:ty) => $call:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result<()> {
            self.put(Call::$call, value.to_le_bytes())
        }
    )*};
}

impl<'w, 'a, const N: usize> ser::Serializer for &'w mut Writer<'a, N> {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = List<'w, 'a, N>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Map<'w, 'a, N>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    integers! {
        serialize_i8(i8) => I8,
        serialize_i16(i16) => I16,
        serialize_i32(i32) => I32,
        serialize_i64(i64) => I64,
        serialize_i128(i128) => I128,
        serialize_u8(u8) => U8,
        serialize_u16(u16) => U16,
        serialize_u32(u32) => U32,
        serialize_u64(u64) => U64,
        serialize_u128(u128) => U128,
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.put(Call::Bool, [value.into()])
    }

    /// A NaN becomes all ones, which is what a vector comparison gives for it.
    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Result<()> {
        self.put(Call::F32, (value.to_bits() | u32::from(value.is_nan()).wrapping_neg()).to_le_bytes())
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Result<()> {
        self.put(Call::F64, (value.to_bits() | u64::from(value.is_nan()).wrapping_neg()).to_le_bytes())
    }

    #[inline(always)]
    fn serialize_char(self, value: char) -> Result<()> {
        self.put(Call::Char, u32::from(value).to_le_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        self.put_slice(Call::Text, value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.put_slice(Call::Bytes, value)
    }

    #[inline(always)]
    fn serialize_none(self) -> Result<()> {
        self.put(Call::Option, [0])
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.put(Call::Option, [1])?;
        self.nested(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Result<()> {
        self.note(Call::Unit);
        Ok(())
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Result<()> {
        self.put(Call::Variant, index.to_le_bytes())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        value: &T,
    ) -> Result<()> {
        self.put(Call::Variant, index.to_le_bytes())?;
        self.nested(value)
    }

    #[inline(always)]
    fn serialize_seq(self, _: Option<usize>) -> Result<List<'w, 'a, N>> {
        self.descend()?;
        self.note(Call::List);
        self.require(4)?;
        let (length, room) = std::mem::take(&mut self.room).split_first_chunk_mut().ok_or(Stop::Full)?;
        self.room = room;
        Ok(List { shape: self.shape, to: self, length, count: 0, element_shape: 0 })
    }

    /// A writer on the stack stays in registers, so a list of numbers becomes a vector copy.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result<()> {
        let mut writer = Writer::<N> { room: std::mem::take(&mut self.room), ..*self };
        let written = writer.write_list(elements.into_iter());
        *self = writer;
        written
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self> {
        self.open_fields()
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self> {
        self.open_fields()
    }

    #[inline(always)]
    fn serialize_tuple_variant(self, _: &'static str, index: u32, _: &'static str, _: usize) -> Result<Self> {
        self.put(Call::Variant, index.to_le_bytes())?;
        self.open_fields()
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Map<'w, 'a, N>> {
        self.descend()?;
        Ok(Map { to: self, key: 0, sum: 0 })
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self> {
        self.open_fields()
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self> {
        self.put(Call::Variant, index.to_le_bytes())?;
        self.open_fields()
    }
}

macro_rules! fields {
    ($($trait:ident::$method:ident($($key:ident)?),)*) => {$(
        impl<const N: usize> ser::$trait for &mut Writer<'_, N> {
            type Ok = ();
            type Error = Stop;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<()> {
                value.serialize(&mut **self)
            }

            $(/// Without a mark, `(Some(1), None)` would equal `(None, Some(1))`.
            #[inline(always)]
            fn skip_field(&mut self, $key: &'static str) -> Result<()> {
                self.note(Call::Skip);
                Ok(())
            })?

            #[inline(always)]
            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(_name),
    SerializeStructVariant::serialize_field(_name),
}

/// It notes an element's shape only where that changes, so that elements of one shape do not wait for each other.
pub(super) struct List<'w, 'a, const N: usize> {
    to: &'w mut Writer<'a, N>,
    /// In front of the elements, and filled in last, since a list need not know its length.
    length: &'a mut [u8; 4],
    count: u32,
    /// Of all that has been written.
    shape: u64,
    element_shape: u64,
}

impl<const N: usize> ser::SerializeSeq for List<'_, '_, N> {
    type Ok = ();
    type Error = Stop;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<()> {
        self.to.shape = 0;
        element.serialize(&mut *self.to)?;
        if self.to.shape != self.element_shape {
            let mixed = (self.shape ^ self.to.shape).rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            self.shape = mixed.wrapping_add(self.count.into());
        }
        (self.element_shape, self.count) = (self.to.shape, self.count.wrapping_add(1));
        Ok(())
    }

    #[inline(always)]
    fn end(self) -> Result<()> {
        (*self.length, self.to.shape) = (self.count.to_le_bytes(), self.shape);
        self.to.close()
    }
}

pub(super) struct Map<'w, 'a, const N: usize> {
    to: &'w mut Writer<'a, N>,
    /// The hash of the latest key.
    key: u64,
    sum: u64,
}

impl<const N: usize> ser::SerializeMap for Map<'_, '_, N> {
    type Ok = ();
    type Error = Stop;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = self.to.hash_apart(key)?;
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.sum = self.sum.wrapping_add(hash_pair(self.key, self.to.hash_apart(value)?));
        Ok(())
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.to.put(Call::Map, self.sum.to_le_bytes())?;
        self.to.close()
    }
}
