//! Reads values along a tape. The bytes need not have been checked.

use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

use super::{Form, Tape, TapeHead};
use crate::codec::packed::{Attempt, Unsuited};
use crate::codec::wire::{Wire, unfold_sign};
use crate::codec::{ENTITY_NAME, float};

/// Reads one value, and leaves `from` as it was if that departs from the tape.
#[inline(always)]
pub(in crate::codec::packed) fn read<'de, T: Deserialize<'de>>(
    tape: &Tape,
    from: &mut Wire<'de>,
) -> Attempt<T> {
    let mut reader = TapeReader { head: TapeHead::new(tape), rest: *from, whole: PhantomData::<T> };
    let value = T::deserialize(&mut reader)?;
    if !reader.head.is_at_end() {
        return Err(Unsuited);
    }
    *from = reader.rest;
    Ok(value)
}

/// `W` is the type of the whole value, for the same reason as in writing.
struct TapeReader<'a, 'de, W> {
    head: TapeHead<'a>,
    rest: Wire<'de>,
    whole: PhantomData<W>,
}

impl<'de, W> TapeReader<'_, 'de, W> {
    #[inline(always)]
    fn need<T>(&mut self, read: impl FnOnce(&mut Wire<'de>) -> Option<T>) -> Attempt<T> {
        match read(&mut self.rest) {
            Some(value) => Ok(value),
            None => self.head.fail(),
        }
    }

    #[inline(always)]
    fn scalar<T>(&mut self, form: Form, read: impl FnOnce(&mut Wire<'de>) -> Option<T>) -> Attempt<T> {
        self.head.calls.note(form, 0);
        self.need(read)
    }

    #[inline(always)]
    fn integer<V: Visitor<'de>>(&mut self, visitor: V) -> Attempt<V::Value> {
        let number = match self.head.integer() {
            Form::Byte => self.need(Wire::byte)?.into(),
            Form::Unsigned => self.need(Wire::number)?,
            Form::Signed => return visitor.visit_i64(unfold_sign(self.need(Wire::number)?)),
            _ => return self.head.fail(),
        };
        visitor.visit_u64(number)
    }

    #[inline(always)]
    fn items<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Attempt<V::Value> {
        let value = visitor.visit_seq(TapeItems { reader: self, left: len }).or_else(|_| self.head.fail())?;
        self.head.calls.note_end();
        Ok(value)
    }
}

macro_rules! forward {
    ($($method:ident($($unused:ty),*))* => $to:ident) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Attempt<V::Value> {
            self.$to(visitor)
        }
    )*};
}

impl<'de, W> de::Deserializer<'de> for &mut TapeReader<'_, 'de, W> {
    type Error = Unsuited;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Attempt<V::Value> {
        self.head.fail()
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Attempt<V::Value> {
        visitor.visit_bool(self.scalar(Form::Bool, Wire::flag)?)
    }

    #[inline(always)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Attempt<V::Value> {
        self.head.f32();
        visitor.visit_f32(f32::from_le_bytes(self.need(Wire::array)?))
    }

    #[inline(always)]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Attempt<V::Value> {
        visitor.visit_f64(match self.head.f64() {
            true => f64::from_le_bytes(self.need(Wire::array)?),
            false => float::widen(f32::from_le_bytes(self.need(Wire::array)?)),
        })
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Attempt<V::Value> {
        match name == ENTITY_NAME {
            true => visitor.visit_u64(self.scalar(Form::Handle, Wire::handle)?.to_bits()),
            false => visitor.visit_newtype_struct(self),
        }
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Attempt<V::Value> {
        self.head.open(Form::Tuple, len)?;
        self.items(len, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Attempt<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Attempt<V::Value> {
        self.head.open(Form::Record, fields.len())?;
        self.head.calls.note_names(fields.as_ptr().addr(), 0);
        self.items(fields.len(), visitor)
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        => integer
    }
    forward! {
        deserialize_i128() deserialize_u128() deserialize_char() deserialize_str() deserialize_string()
        deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
        deserialize_unit_struct(&'static str) deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_enum(&'static str, &'static [&'static str]) deserialize_ignored_any()
        => deserialize_any
    }
}

struct TapeItems<'r, 'a, 'de, W> {
    reader: &'r mut TapeReader<'a, 'de, W>,
    left: usize,
}

impl<'de, W> de::SeqAccess<'de> for TapeItems<'_, '_, 'de, W> {
    type Error = Unsuited;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        match seed.deserialize(&mut *self.reader) {
            Ok(value) => Ok(Some(value)),
            Err(_) => self.reader.head.fail(),
        }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Attempt<Option<T>> {
        self.next_element_seed(PhantomData)
    }
}
