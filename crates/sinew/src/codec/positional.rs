//! The serializer behind a checksum: fields by position, in fixed widths, little end first.
//!
//! A checksum passes every changed value through serde each frame, so this must compile down to plain stores. It
//! writes no names, and it never grows its buffer, since that would put a call in every field. When the room runs
//! out it stops, and the caller tries again with more.
//!
//! All NaNs are written alike, and a map as the sum of its entries' hashes, so that their order does not count.

use std::fmt::Display;
use std::marker::PhantomData;

use serde::ser::{self, Serialize};

use super::fault::Fault;
use super::mixer::Mixer;
use super::{Encoder, MAX_DEPTH};

/// Keeps a value that contains itself off the stack. It lets through whatever a save does, whose `Some`s are no level.
const MAX_LEVELS: u32 = 10 * MAX_DEPTH;

/// Each struct and tuple first asks for this much room, which spares its fields their own checks.
const FIELD_ROOM: usize = 256;

/// A value was not written. It holds no reason, so that a type's `serialize` stays small enough to be inlined.
#[derive(Debug, thiserror::Error)]
#[error("the value could not be hashed")]
pub(super) struct Stop;

type Result<T> = std::result::Result<T, Stop>;

/// Why one of these values stopped a writer that is not full. What stops that also stops an encoder, which says why.
#[cold]
pub(super) fn reason<T: Serialize>(values: &[T]) -> Fault {
    let fault = values.iter().find_map(|value| value.serialize(&mut Encoder::plain()).err());
    fault.unwrap_or_else(|| ser::Error::custom(Stop))
}

impl ser::Error for Stop {
    fn custom<T: Display>(_: T) -> Stop {
        Stop
    }
}

/// Where the fields go.
pub(super) trait FieldSink: Default {
    /// What a list needs in order to give its length, which it need not know until it ends.
    type Length;

    fn has_room(&self, bytes: usize) -> bool;
    fn put<const LEN: usize>(&mut self, bytes: [u8; LEN]);
    fn append(&mut self, bytes: &[u8]);
    fn open_list(&mut self) -> Option<Self::Length>;
    fn close_list(&mut self, length: Self::Length, count: u32);
}

/// The part of a buffer that has not been written yet.
impl<'a> FieldSink for &'a mut [u8] {
    type Length = &'a mut [u8; 4];

    #[inline(always)]
    fn has_room(&self, bytes: usize) -> bool {
        self.len() >= bytes
    }

    #[inline(always)]
    fn put<const LEN: usize>(&mut self, bytes: [u8; LEN]) {
        if let Some((used, room)) = std::mem::take(self).split_first_chunk_mut() {
            (*used, *self) = (bytes, room);
        }
    }

    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let (used, room) = std::mem::take(self).split_at_mut(bytes.len());
        used.copy_from_slice(bytes);
        *self = room;
    }

    #[inline(always)]
    fn open_list(&mut self) -> Option<Self::Length> {
        let (length, room) = std::mem::take(self).split_first_chunk_mut()?;
        *self = room;
        Some(length)
    }

    #[inline(always)]
    fn close_list(&mut self, length: Self::Length, count: u32) {
        *length = count.to_le_bytes();
    }
}

/// Each `V` gets its own copy of a type's `serialize` and of its parts', which so have one caller, and are inlined
/// whatever their size.
pub(super) struct FieldWriter<S, V> {
    pub sink: S,
    /// A hash of the calls that were made, without their data. It tells `0u32` from `0.0f32` in an untagged enum,
    /// and which field was skipped. For a type whose calls never vary, the compiler works it out.
    pub shape: u64,
    /// Whether the room ran out. The error is not trusted to say so, since a type may replace it with its own.
    pub is_full: bool,
    levels_left: u32,
    whole: PhantomData<V>,
}

/// What [`FieldWriter::shape`] is made of.
#[derive(Clone, Copy)]
enum SerdeCall {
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

impl<S: FieldSink, V> FieldWriter<S, V> {
    #[inline]
    pub fn new(sink: S, shape: u64) -> Self {
        FieldWriter { sink, shape, is_full: false, levels_left: MAX_LEVELS, whole: PhantomData }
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
    fn note(&mut self, call: SerdeCall) {
        // Codes that are not evenly spaced, so that two changes do not cancel out.
        let code = (call as u32 + 1).wrapping_mul(0x9e37_79b9).wrapping_pow(3) >> 1;
        self.shape = self.shape.wrapping_mul(9).wrapping_add(code.into());
    }

    #[inline(always)]
    fn require(&mut self, bytes: usize) -> Result<()> {
        if !self.sink.has_room(bytes) {
            std::hint::cold_path();
            self.is_full = true;
            return Err(Stop);
        }
        Ok(())
    }

    #[inline(always)]
    fn put<const LEN: usize>(&mut self, call: SerdeCall, bytes: [u8; LEN]) -> Result<()> {
        self.require(LEN)?;
        self.sink.put(bytes);
        self.note(call);
        Ok(())
    }

    #[inline]
    fn put_slice(&mut self, call: SerdeCall, bytes: &[u8]) -> Result<()> {
        self.put(call, (bytes.len() as u32).to_le_bytes())?;
        self.require(bytes.len()).map(|()| self.sink.append(bytes))
    }

    /// Nearly every variant takes one byte.
    #[inline(always)]
    fn put_variant(&mut self, index: u32) -> Result<()> {
        self.put(SerdeCall::Variant, [index.min(255) as u8])?;
        if index < 255 { Ok(()) } else { self.put(SerdeCall::Variant, index.to_le_bytes()) }
    }

    #[inline(always)]
    fn descend(&mut self) -> Result<()> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Stop)?;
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
        self.note(SerdeCall::Fields);
        Ok(self)
    }

    #[inline(always)]
    fn close(&mut self) -> Result<()> {
        self.note(SerdeCall::End);
        self.levels_left += 1;
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($type:ty) => $call:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result<()> {
            self.put(SerdeCall::$call, value.to_le_bytes())
        }
    )*};
}

impl<'w, S: FieldSink, V> ser::Serializer for &'w mut FieldWriter<S, V> {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = ListWriter<'w, S, V>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = MapWriter<'w, S, V>;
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
        self.put(SerdeCall::Bool, [value.into()])
    }

    /// A NaN becomes all ones, which is what a vector comparison gives for it.
    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Result<()> {
        self.put(SerdeCall::F32, (value.to_bits() | u32::from(value.is_nan()).wrapping_neg()).to_le_bytes())
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Result<()> {
        self.put(SerdeCall::F64, (value.to_bits() | u64::from(value.is_nan()).wrapping_neg()).to_le_bytes())
    }

    #[inline(always)]
    fn serialize_char(self, value: char) -> Result<()> {
        self.put(SerdeCall::Char, u32::from(value).to_le_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        self.put_slice(SerdeCall::Text, value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.put_slice(SerdeCall::Bytes, value)
    }

    #[inline(always)]
    fn serialize_none(self) -> Result<()> {
        self.put(SerdeCall::Option, [0])
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.put(SerdeCall::Option, [1])?;
        self.nested(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Result<()> {
        self.note(SerdeCall::Unit);
        Ok(())
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Result<()> {
        self.put_variant(index)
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
        self.put_variant(index)?;
        self.nested(value)
    }

    #[inline(always)]
    fn serialize_seq(self, _: Option<usize>) -> Result<ListWriter<'w, S, V>> {
        self.descend()?;
        self.note(SerdeCall::List);
        self.require(4)?;
        let length = self.sink.open_list().ok_or(Stop)?;
        Ok(ListWriter { shape: self.shape, to: self, length, count: 0, element_shape: 0 })
    }

    /// A writer on the stack stays in registers, so a list of numbers becomes a vector copy.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result<()> {
        let mut writer = FieldWriter { sink: std::mem::take(&mut self.sink), ..*self };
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
        self.put_variant(index)?;
        self.open_fields()
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<MapWriter<'w, S, V>> {
        self.descend()?;
        Ok(MapWriter { entry: FieldWriter::new(Mixer::default(), 0), to: self, sum: 0 })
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
        self.put_variant(index)?;
        self.open_fields()
    }
}

macro_rules! fields {
    ($($trait:ident::$method:ident($($key:ident)?),)*) => {$(
        impl<S: FieldSink, V> ser::$trait for &mut FieldWriter<S, V> {
            type Ok = ();
            type Error = Stop;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<()> {
                value.serialize(&mut **self)
            }

            $(/// Without a mark, `(Some(1), None)` would equal `(None, Some(1))`.
            #[inline(always)]
            fn skip_field(&mut self, $key: &'static str) -> Result<()> {
                self.note(SerdeCall::Skip);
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
pub(super) struct ListWriter<'w, S: FieldSink, V> {
    to: &'w mut FieldWriter<S, V>,
    length: S::Length,
    count: u32,
    /// Of all that has been written.
    shape: u64,
    element_shape: u64,
}

impl<S: FieldSink, V> ser::SerializeSeq for ListWriter<'_, S, V> {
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
        self.to.sink.close_list(self.length, self.count);
        self.to.shape = self.shape;
        self.to.close()
    }
}

pub(super) struct MapWriter<'w, S: FieldSink, V> {
    to: &'w mut FieldWriter<S, V>,
    entry: FieldWriter<Mixer, V>,
    sum: u64,
}

impl<S: FieldSink, V> ser::SerializeMap for MapWriter<'_, S, V> {
    type Ok = ();
    type Error = Stop;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.entry = FieldWriter { levels_left: self.to.levels_left, ..FieldWriter::new(Mixer::new(0), 0) };
        key.serialize(&mut self.entry)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.finish());
        Ok(())
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.to.put(SerdeCall::Map, self.sum.to_le_bytes())?;
        self.to.close()
    }
}
