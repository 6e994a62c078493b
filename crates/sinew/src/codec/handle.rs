//! An [`Entity`] as a serde type.
//!
//! Serde has no handles, so to other formats one is a number. A save tells the two apart, and must still do so
//! where serde first copies a value into a buffer of its own, as it does for `untagged`, `tag` and `flatten`.
//! That buffer holds only serde's own kinds of data. So a handle crosses it in a *parcel*: bytes with a seal,
//! inside a `Some`, inside a newtype. No ordinary type takes a parcel, and out of a save's buffer a handle
//! takes nothing else.

use std::any::{TypeId, type_name};
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

use super::fault::{Fault, Result};
use super::{EncodedValue, Encoder, Token};
use crate::entity::Entity;

/// The newtype name by which a save recognises a handle among numbers.
pub(super) const ENTITY_NAME: &str = "sinew.Entity";

/// It is neither UTF-8 nor a C string.
const SEAL: [u8; 2] = [0xff, 0];

/// A handle on its way through serde's buffer.
#[derive(Clone, Copy)]
pub(super) struct Parcel {
    pub entity: Entity,
    /// Whether the data has a number here, which is a handle only if the type leaves no choice.
    pub was_number: bool,
}

impl Parcel {
    /// The parcel without its wrapping. A save lends its own bytes as borrowed and these as not, and the
    /// buffer keeps that, so no data can pass for a parcel.
    pub fn visit_bare<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut bytes = [SEAL[0], SEAL[1], self.was_number.into(), 0, 0, 0, 0, 0, 0, 0, 0];
        bytes[3..].copy_from_slice(&self.entity.to_bits().to_le_bytes());
        visitor.visit_bytes(&bytes)
    }

    pub fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(Unwrapping { parcel: self, is_bare: false })
    }

    pub fn open(bytes: &[u8]) -> Option<Parcel> {
        let (&was_number, bits) = bytes.strip_prefix(&SEAL)?.split_first()?;
        let entity = Entity::from_bits(u64::from_le_bytes(bits.try_into().ok()?))?;
        Some(Parcel { entity, was_number: was_number != 0 })
    }
}

/// The layers of a parcel inside its newtype.
struct Unwrapping {
    parcel: Parcel,
    is_bare: bool,
}

impl<'de> Deserializer<'de> for Unwrapping {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.is_bare {
            true => self.parcel.visit_bare(visitor),
            false => visitor.visit_some(Unwrapping { is_bare: true, ..self }),
        }
    }

    /// A visitor of the user's own may ask for the bits that a handle serialises as.
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.parcel.entity.to_bits())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// The value with each handle replaced, wherever it sits.
pub(crate) fn map_handles(value: EncodedValue<'_>, mut map: impl FnMut(Entity) -> Entity) -> Result<Encoder> {
    let (mut cursor, mut out) = (value.0, Encoder::plain());
    let mut left = 1;
    while left > 0 {
        let before = cursor.rest;
        let token = cursor.next()?;
        match token {
            Token::Entity(entity) => out.entity(map(entity)),
            // It may be abbreviated.
            Token::Text(text) => out.text(text),
            _ => out.bytes.extend_from_slice(&before[..before.len() - cursor.rest.len()]),
        }
        left = left + token.children() - 1;
    }
    Ok(out)
}

/// Whether data comes from this codec. Serde's buffer hides its source, but keeps its type of error.
pub(super) fn is_own<E>() -> bool {
    typeid::of::<E>() == TypeId::of::<Fault>()
}

/// Whether `D` is the buffer on which serde tries each variant of an untagged enum. Only its name tells.
fn is_trial<D>() -> bool {
    type_name::<D>().contains("ContentRefDeserializer")
}

impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(ENTITY_NAME, &self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(ENTITY_NAME, Handle { needs_parcel: false, is_trial: false })
    }
}

#[derive(Clone, Copy)]
struct Handle {
    needs_parcel: bool,
    /// Whether another variant may be waiting for what is refused here.
    is_trial: bool,
}

impl<'de> Visitor<'de> for Handle {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity handle such as \"3v1\"")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Entity, D::Error> {
        let handle = Handle { needs_parcel: is_own::<D::Error>(), is_trial: is_trial::<D>() };
        // Formats that do not describe themselves cannot answer `deserialize_any`.
        if inner.is_human_readable() { inner.deserialize_any(handle) } else { inner.deserialize_u64(handle) }
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Entity, D::Error> {
        inner.deserialize_any(Handle { needs_parcel: true, ..self })
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Entity, E> {
        match Parcel::open(bytes) {
            Some(parcel) if !(parcel.was_number && self.is_trial) => Ok(parcel.entity),
            _ => self.visit_borrowed_bytes(&[]),
        }
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Entity, E> {
        Err(E::invalid_type(Unexpected::Bytes(bytes), &self))
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, bits: u64) -> Result<Entity, E> {
        let entity = Entity::from_bits(bits).filter(|_| !self.needs_parcel);
        entity.ok_or_else(|| E::invalid_value(Unexpected::Unsigned(bits), &self))
    }

    fn visit_i64<E: de::Error>(self, bits: i64) -> Result<Entity, E> {
        match u64::try_from(bits) {
            Ok(bits) => self.visit_u64(bits),
            Err(_) => Err(E::invalid_value(Unexpected::Signed(bits), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entity, E> {
        // Where keys must be strings, as in JSON, a format quotes the number.
        let is_quoted_number = !self.is_trial && !is_own::<E>();
        let quoted = || text.parse().ok().filter(|_| is_quoted_number).and_then(Entity::from_bits);
        let entity = Entity::parse(text).or_else(quoted).filter(|_| !self.needs_parcel);
        entity.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}
