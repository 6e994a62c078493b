//! Decodes an encoded value into any serde type.
//!
//! The functions here are compiled for each of a user's types, so they hold only the usual case, and
//! leave the rest to the [`Decoder`], which is compiled once.

use serde::de::{self, DeserializeSeed, Unexpected, Visitor};

use super::fault::{Fault, Result, fault};
use super::handle::Parcel;
use super::refit::TupleShape;
use super::{ByteCursor, Decoder, ENTITY_NAME, EncodedValue, Token, cbor, float};
use crate::entity::Entity;

impl<'de> Decoder<'de> {
    /// Lends the next `len` elements or entries to `visit`, which must take them all.
    #[inline]
    fn visit_items<T>(
        &mut self,
        len: usize,
        visit: impl FnOnce(&mut Items<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        let mut items = Items { decoder: self, len, taken: 0, key: &[] };
        let mut result = visit(&mut items);
        if items.taken < len {
            refuse_rest(&mut result, items.taken, len);
        }
        result
    }

    /// Lends the next `len` values as the fields of an older type, and drops those that today's lacks.
    #[cold]
    fn visit_old_fields<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Result<V::Value> {
        let mut items = Items { decoder: self, len, taken: 0, key: &[] };
        let value = visitor.visit_seq(&mut items)?;
        let dropped = len - items.taken;
        self.skip_values(dropped).map(|()| value)
    }

    /// [`old_fields`](Self::old_fields) for the struct or variant that `V` visits, if this is a refit.
    #[inline]
    fn refitted<V>(&mut self, shape: TupleShape) -> Result<Option<usize>> {
        if self.attempt.is_none() { Ok(None) } else { self.old_fields(typeid::of::<V>(), "", shape) }
    }

    #[inline(never)]
    fn odd_identifier<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.handle() {
            // The key of a flattened map, where serde takes no newtype.
            Some(entity) => Parcel { entity, was_number: false }.visit_bare(visitor),
            None => de::Deserializer::deserialize_any(self, visitor),
        }
    }

    #[inline]
    fn integer<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.whole() {
            Some((value, false)) => visitor.visit_u64(value),
            Some((bits, true)) => visitor.visit_i64(bits as i64),
            None => de::Deserializer::deserialize_any(self, visitor),
        }
    }
}

/// Works in place, since moving a value that has just been written field by field stalls the processor.
#[cold]
fn refuse_rest<T>(result: &mut Result<T>, wanted: usize, found: usize) {
    if result.is_ok() {
        *result = Err(too_many(wanted, found));
    }
}

#[cold]
fn too_many(wanted: usize, found: usize) -> Fault {
    fault!("expected {wanted} items, found {found}").about_shape()
}

#[cold]
fn blame_item(fault: Fault, at: usize) -> Fault {
    fault.under(format_args!("[{at}]"))
}

/// Serde's hints that another method serves.
macro_rules! forward {
    ($($method:ident($($unused:ty),*))* => $to:path) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value> {
            $to(self, visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Decoder<'de> {
    type Error = Fault;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.next()? {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Unsigned(value) => match Entity::from_bits(value) {
                Some(entity) if self.numbers_are_handles => {
                    Parcel { entity, was_number: true }.visit(visitor)
                }
                _ => visitor.visit_u64(value),
            },
            Token::Negative(value) => visitor.visit_i64(value),
            Token::BigUnsigned(bytes) => visitor.visit_u128(u128::from_be_bytes(*bytes)),
            Token::BigNegative(bytes) => visitor.visit_i128(!i128::from_be_bytes(*bytes)),
            Token::F32(value) => visitor.visit_f64(float::widen(value)),
            Token::F64(value) => visitor.visit_f64(value),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Entity(entity) => Parcel { entity, was_number: false }.visit(visitor),
            Token::Some => visitor.visit_some(self),
            Token::List(len) => self.visit_items(len, |items| visitor.visit_seq(items)),
            Token::Map(len) => {
                self.scrutiny.has_doubts = true;
                self.visit_items(len, |items| visitor.visit_map(items))
            }
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(value) = self.f32() {
            return visitor.visit_f32(value);
        }
        self.check_fits_f32()?;
        self.deserialize_any(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.handle() {
            // Someone who types "1v1" into a JSON string means the text.
            Some(lookalike) => visitor.visit_string(lookalike.to_string()),
            None => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.short_key() {
            Some(key) => visitor.visit_borrowed_str(key),
            None => self.odd_identifier(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.enter_option()? { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == ENTITY_NAME {
            return match self.handle() {
                Some(entity) => visitor.visit_u64(entity.to_bits()),
                None => self.doubt_handle().and_then(|()| self.deserialize_any(visitor)),
            };
        }
        if let Some(len) = self.refitted::<V>(TupleShape::Newtype)? {
            return self.visit_old_fields(len, visitor);
        }
        self.enter_wrapper()?;
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.open(cbor::LIST) {
            Some(len) => self.visit_items(len, |items| visitor.visit_seq(items)),
            None => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        match self.refitted::<V>(TupleShape::Tuple(len))? {
            Some(len) => self.visit_old_fields(len, visitor),
            None => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        if self.attempt.is_some() && self.skip_if_fieldless(false)? {
            return visitor.visit_unit();
        }
        self.deserialize_any(visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.scrutiny.has_doubts = true;
        let len = match self.open(cbor::MAP) {
            Some(len) => len,
            None if self.skip_if_fieldless(true)? => 0,
            None => return Err(self.mismatch(&visitor)),
        };
        self.visit_items(len, |items| visitor.visit_map(items))
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.check_names("field", fields)?;
        let len = match self.open(cbor::MAP) {
            Some(len) => len,
            None if self.skip_if_fieldless(!fields.is_empty())? => 0,
            None => return self.deserialize_seq(visitor),
        };
        self.visit_items(len, |items| visitor.visit_map(items))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.check_names("variant", variants)?;
        let (has_data, key) = match self.upcoming().token() {
            Token::Text(_) => (false, self.cursor.rest),
            Token::Map(1) => (self.open(cbor::MAP).is_some(), self.cursor.rest),
            _ => {
                let found = Unexpected::Other("neither a name nor a map of one entry");
                return Err(de::Error::invalid_type(found, &visitor));
            }
        };
        match visitor.visit_enum(Variant { decoder: self, has_data, key }) {
            Err(fault) if has_data => Err(self.blame_key(fault, key)),
            result => result,
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.scrutiny.has_doubts = true;
        self.skip_value()?;
        visitor.visit_unit()
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        => Decoder::integer
    }
    forward! { deserialize_string() => Self::deserialize_str }
    forward! { deserialize_tuple(usize) => Self::deserialize_seq }
    forward! {
        deserialize_bool() deserialize_f64() deserialize_char() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit()
        => Self::deserialize_any
    }
}

/// The elements of a list, or the entries of a map.
struct Items<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    len: usize,
    taken: usize,
    /// Starts with the latest key of a map.
    key: &'de [u8],
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.taken == self.len {
            return Ok(None);
        }
        self.taken += 1;
        match seed.deserialize(&mut *self.decoder) {
            Ok(element) => Ok(Some(element)),
            Err(fault) => Err(blame_item(fault, self.taken - 1)),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.taken)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.taken == self.len {
            return Ok(None);
        }
        self.taken += 1;
        self.key = self.decoder.cursor.rest;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        match seed.deserialize(&mut *self.decoder) {
            Err(fault) => Err(self.decoder.blame_key(fault, self.key)),
            value => value,
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.taken)
    }
}

/// A variant's name, alone or as the key of its data.
struct Variant<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    has_data: bool,
    /// Starts with the name.
    key: &'de [u8],
}

impl<'de> Variant<'_, 'de> {
    /// Whether the name stands alone, which only a refit allows of a variant with fields.
    fn is_bare(&self, expected: &'static str) -> Result<bool> {
        if self.has_data || self.decoder.attempt.is_some() {
            Ok(!self.has_data)
        } else {
            Err(de::Error::invalid_type(Unexpected::UnitVariant, &expected))
        }
    }

    /// Reads the one field of a variant in a refit.
    #[cold]
    fn refit_newtype<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        let name = EncodedValue(ByteCursor { rest: self.key, ..self.decoder.cursor }).to_string();
        let old_fields = match self.has_data {
            true => self.decoder.old_fields(typeid::of::<S>(), &name, TupleShape::Newtype)?,
            false => Some(0),
        };
        if old_fields == Some(0) {
            return seed.deserialize(&mut Decoder::for_missing_field()).map_err(|_| no_default(&name));
        }
        let field = seed.deserialize(&mut *self.decoder)?;
        self.decoder.skip_values(old_fields.map_or(0, |len| len - 1)).map(|()| field)
    }
}

#[cold]
fn no_default(variant: &str) -> Fault {
    fault!(
        "the variant {variant} has no data here, and serde has no default for a variant's only unnamed field; \
         name the field, make it an Option, or raise `version` and add a migration"
    )
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(&mut *self.decoder)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        match self.has_data {
            true if self.decoder.upcoming().is_null() || self.decoder.attempt.is_some() => {
                self.decoder.skip_value()
            }
            true => Err(self.decoder.mismatch(&"unit variant")),
            false => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        if self.is_bare("newtype variant")? || self.decoder.attempt.is_some() {
            return self.refit_newtype(seed);
        }
        seed.deserialize(self.decoder)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        if self.is_bare("tuple variant")? {
            return self.decoder.visit_old_fields(0, visitor);
        }
        de::Deserializer::deserialize_tuple_struct(self.decoder, "", len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut nothing;
        let from = if self.is_bare("struct variant")? {
            nothing = Decoder::for_missing_field();
            &mut nothing
        } else {
            self.decoder
        };
        de::Deserializer::deserialize_struct(from, "", fields, visitor)
    }
}
