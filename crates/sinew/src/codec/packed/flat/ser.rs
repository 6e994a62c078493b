//! Writes values along a tape.

use std::marker::PhantomData;

use serde::ser::{self, Impossible, Serialize};

use super::{Form, MAX_PARTS, Tape, TapeHead};
use crate::codec::packed::{Attempt, Unsuited};
use crate::codec::wire::fold_sign;
use crate::codec::{ENTITY_NAME, float};
use crate::entity::Entity;

/// No scalar takes more than 10 bytes. A value that is longer has left the tape, and writes over its own start.
const WRAP: usize = (10 * MAX_PARTS).next_power_of_two();
const MAX_VALUE: usize = WRAP + 8;

/// Values are gathered here, since growing the output would put a call in every field.
pub(in crate::codec::packed) struct TapeRoom(Box<[u8]>);

impl Default for TapeRoom {
    fn default() -> TapeRoom {
        TapeRoom(vec![0; 3 * WRAP].into())
    }
}

/// Appends values up to the first that departs from the tape, and says how many.
#[inline(always)]
pub(in crate::codec::packed) fn write<T: Serialize>(
    values: &[T],
    tape: &Tape,
    TapeRoom(room): &mut TapeRoom,
    out: &mut Vec<u8>,
) -> usize {
    let mut done = 0;
    loop {
        let (count, len) = T::fill_room(&values[done..], tape, room);
        out.extend_from_slice(&room[..len]);
        done += count;
        if count == 0 || done == values.len() {
            return done;
        }
    }
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`.
trait FillRoom: Sized {
    /// Gives the count of values and of bytes.
    fn fill_room(values: &[Self], tape: &Tape, room: &mut [u8]) -> (usize, usize);
}

impl<T: Serialize> FillRoom for T {
    // Its arguments tell the compiler that `room` overlaps nothing.
    #[inline(never)]
    fn fill_room(values: &[T], tape: &Tape, room: &mut [u8]) -> (usize, usize) {
        let mut len = 0;
        for (count, value) in values.iter().enumerate() {
            let Some(room) = room.get_mut(len..).and_then(|rest| rest.first_chunk_mut()) else {
                return (count, len);
            };
            let mut writer = TapeWriter {
                head: TapeHead::new(tape),
                room,
                len: 0,
                is_handle: false,
                whole: PhantomData::<T>,
            };
            if value.serialize(&mut writer).is_err() || !writer.head.is_at_end() {
                return (count, len);
            }
            len += writer.len;
        }
        (values.len(), len)
    }
}

/// `V` is the type of the whole value. So each gets its own copy of the `serialize` of a part that it shares with others,
/// and with one caller that is inlined whatever its size.
struct TapeWriter<'a, V> {
    head: TapeHead<'a>,
    room: &'a mut [u8; MAX_VALUE],
    len: usize,
    /// Whether the next number is a handle's bits.
    is_handle: bool,
    whole: PhantomData<V>,
}

impl<V> TapeWriter<'_, V> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Attempt {
        self.room[self.len % WRAP..][..N].copy_from_slice(&bytes);
        self.len = self.len.wrapping_add(N);
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, mut number: u64) -> Attempt {
        while number >= 0x80 {
            self.put([number as u8 | 0x80])?;
            number >>= 7;
        }
        self.put([number as u8])
    }

    #[inline(always)]
    fn unsigned(&mut self, value: u64) -> Attempt {
        let number = match self.head.integer() {
            Form::Byte if value < 256 => return self.put([value as u8]),
            Form::Unsigned => value,
            Form::Signed if value.cast_signed() >= 0 => fold_sign(value.cast_signed()),
            _ => return self.head.fail(),
        };
        self.number(number)
    }

    #[inline(always)]
    fn signed(&mut self, value: i64) -> Attempt {
        let number = match self.head.integer() {
            Form::Byte if (0..256).contains(&value) => return self.put([value as u8]),
            Form::Unsigned if value >= 0 => value as u64,
            Form::Signed => fold_sign(value),
            _ => return self.head.fail(),
        };
        self.number(number)
    }
}

macro_rules! integers {
    ($($method:ident($type:ty) => $put:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Attempt {
            self.$put(value.into())
        }
    )*};
}

/// The calls that no tape has.
macro_rules! unsuited {
    ($($method:ident$(<$value:ident>)?($($argument:ty),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $method$(<$value: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Attempt<$result> {
            self.head.fail()
        }
    )*};
}

type NotFlat = Impossible<(), Unsuited>;

impl<V> ser::Serializer for &mut TapeWriter<'_, V> {
    type Ok = ();
    type Error = Unsuited;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = NotFlat;
    type SerializeMap = NotFlat;
    type SerializeStruct = Self;
    type SerializeStructVariant = NotFlat;

    integers! {
        serialize_i8(i8) => signed,
        serialize_i16(i16) => signed,
        serialize_i32(i32) => signed,
        serialize_i64(i64) => signed,
        serialize_u8(u8) => unsigned,
        serialize_u16(u16) => unsigned,
        serialize_u32(u32) => unsigned,
    }

    unsuited! {
        serialize_i128(i128) -> ();
        serialize_u128(u128) -> ();
        serialize_char(char) -> ();
        serialize_str(&str) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_some<T>(&T) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_unit_variant(&'static str, u32, &'static str) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> NotFlat;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> NotFlat;
        serialize_map(Option<usize>) -> NotFlat;
    }

    #[inline(always)]
    fn serialize_u64(self, value: u64) -> Attempt {
        if !self.is_handle {
            return self.unsigned(value);
        }
        let Some(entity) = Entity::from_bits(value) else { return self.head.fail() };
        self.head.calls.note(Form::Handle, 0);
        self.number(entity.index().into())?;
        self.number(entity.generation().into())
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Attempt {
        self.head.calls.note(Form::Bool, 0);
        self.put([value.into()])
    }

    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Attempt {
        self.head.f32();
        self.put(value.to_le_bytes())
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Attempt {
        if self.head.f64() {
            return self.put(value.to_le_bytes());
        }
        let Some(narrow) = float::narrow(value) else { return self.head.fail() };
        self.put(narrow.to_le_bytes())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Attempt {
        self.is_handle = name == ENTITY_NAME;
        let written = value.serialize(&mut *self);
        self.is_handle = false;
        written
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Attempt<Self> {
        self.serialize_tuple(len.unwrap_or(0))
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> Attempt<Self> {
        self.head.open(Form::Tuple, len).map(|()| self)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Attempt<Self> {
        self.serialize_tuple(len)
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, len: usize) -> Attempt<Self> {
        self.head.open(Form::Record, len).map(|()| self)
    }
}

macro_rules! containers {
    ($($trait:ident::$method:ident($($name:ident)?),)*) => {$(
        impl<V> ser::$trait for &mut TapeWriter<'_, V> {
            type Ok = ();
            type Error = Unsuited;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Attempt {
                $(self.head.calls.note_names($name.as_ptr().addr(), $name.len());)?
                value.serialize(&mut **self).or_else(|_| self.head.fail())
            }

            #[inline(always)]
            fn end(self) -> Attempt {
                self.head.calls.note_end();
                Ok(())
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeStruct::serialize_field(name),
}
