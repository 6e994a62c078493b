//! Unpacks values into the serde types that they fit exactly.
//!
//! A struct's keys are compared with its fields once, and from then on it is read by position. The bytes need not have
//! been checked. Where a type has changed, or wants to look before it decides, this gives up.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Visitor};

use super::flat::{self, FEWEST_VALUES, Tape};
use super::shape::{Form, Node};
use super::{Attempt, PackedValues, Unsuited};
use crate::codec::wire::{Wire, unfold_sign};
use crate::codec::{ENTITY_NAME, float};

/// Options and newtypes consume nothing, so `struct Link(Option<Box<Link>>)` could unwrap for ever.
const MAX_WRAPPERS: u8 = 16;

/// A position in a packed column.
pub struct Unpacker<'de> {
    root: &'de Node,
    input: Input<'de>,
    /// Set once it is known whether there is one.
    tape: OnceCell<Option<Tape>>,
}

struct Input<'de> {
    rest: Wire<'de>,
    /// Stays set even if a type's `Deserialize` drops the error, since the position is lost.
    has_failed: bool,
}

impl<'de> Input<'de> {
    #[inline]
    fn fail<T>(&mut self) -> Attempt<T> {
        std::hint::cold_path();
        self.has_failed = true;
        Err(Unsuited)
    }

    #[inline]
    fn need<T>(&mut self, read: impl FnOnce(&mut Wire<'de>) -> Option<T>) -> Attempt<T> {
        read(&mut self.rest).map_or_else(|| self.fail(), Ok)
    }

    /// Reads one whole part. Each takes a byte, so a type that has not looked at its data is caught.
    #[inline(always)]
    fn part<T>(
        &mut self,
        node: &'de Node,
        read: impl FnOnce(UnpackPlace<'_, 'de>) -> Attempt<T>,
    ) -> Attempt<T> {
        let left = self.rest.0.len();
        let result = read(UnpackPlace { node, input: self, wrappers: 0 });
        if result.is_err() || self.rest.0.len() == left {
            self.has_failed = true;
        }
        result
    }
}

impl<'de> Unpacker<'de> {
    pub(crate) fn new(values: &'de PackedValues) -> Unpacker<'de> {
        let input = Input { rest: Wire(&values.bytes), has_failed: false };
        let tape = if values.len < FEWEST_VALUES { None.into() } else { OnceCell::new() };
        Unpacker { root: &values.shape.root, input, tape }
    }

    /// Whether a value must be [read](Self::read) before any goes [along a tape](Self::with_tape).
    #[inline]
    pub(crate) fn is_untried(&self) -> bool {
        self.tape.get().is_none()
    }

    /// Hands the next value to `read`. After an error, no later one can be read.
    #[inline(always)]
    pub(crate) fn read<T>(&mut self, read: impl FnOnce(UnpackPlace<'_, 'de>) -> Attempt<T>) -> Attempt<T> {
        let value = self.input.part(self.root, read);
        if self.input.has_failed { Err(Unsuited) } else { value }
    }

    /// Once a value has been read: lends the next to `read_all`, if their shape is flat.
    #[inline(always)]
    pub(crate) fn with_tape<T: de::Deserialize<'de>>(
        &mut self,
        read_all: impl FnOnce(&mut FlatValues<'_, 'de, T>),
    ) {
        if let Some(tape) = self.tape.get_or_init(|| Tape::for_reading(self.root)) {
            let mut values = FlatValues { tape, rest: self.input.rest, value: PhantomData };
            read_all(&mut values);
            self.input.rest = values.rest;
        }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.input.rest.0.is_empty()
    }
}

/// Values that are read along a tape.
pub(crate) struct FlatValues<'a, 'de, T> {
    tape: &'a Tape,
    rest: Wire<'de>,
    value: PhantomData<T>,
}

impl<'de, T: de::Deserialize<'de>> FlatValues<'_, 'de, T> {
    /// After an error, the value is still to be read.
    #[inline(always)]
    pub(crate) fn read(&mut self) -> Attempt<T> {
        flat::read(self.tape, &mut self.rest)
    }
}

/// Where one part of a value lies.
pub(crate) struct UnpackPlace<'a, 'de> {
    node: &'de Node,
    input: &'a mut Input<'de>,
    wrappers: u8,
}

impl<'de> UnpackPlace<'_, 'de> {
    /// Passes a choice, if there is one here.
    #[inline]
    fn resolve(&mut self) -> Attempt<Form> {
        self.node = self.input.need(|rest| self.node.chosen(rest))?;
        Ok(self.node.form)
    }

    #[inline]
    fn expect(&mut self, form: Form) -> Attempt {
        if self.node.form == form || self.resolve()? == form { Ok(()) } else { self.input.fail() }
    }

    #[inline]
    fn integer<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        let number = match self.resolve()? {
            Form::Byte => self.input.need(Wire::byte)?.into(),
            Form::Unsigned => self.input.need(Wire::number)?,
            Form::Signed => return visitor.visit_i64(unfold_sign(self.input.need(Wire::number)?)),
            _ => return self.input.fail(),
        };
        visitor.visit_u64(number)
    }

    #[inline]
    fn text(&mut self) -> Attempt<&'de str> {
        match self.resolve()? {
            Form::Word => Ok(self.node.key()),
            Form::Text => self.input.need(Wire::text),
            _ => self.input.fail(),
        }
    }

    /// Hands what is inside an option or a newtype to `visit`.
    #[inline(always)]
    fn unwrap<T>(self, visit: impl FnOnce(UnpackPlace<'_, 'de>) -> Attempt<T>) -> Attempt<T> {
        if self.wrappers == MAX_WRAPPERS {
            return self.input.fail();
        }
        let left = self.input.rest.0.len();
        let result = visit(UnpackPlace { node: self.node, input: self.input, wrappers: self.wrappers + 1 });
        if self.input.rest.0.len() == left && !self.node.is_constant() {
            self.input.has_failed = true;
        }
        result
    }

    /// Lends the next `len` parts to the visitor, which must take them all.
    #[inline(always)]
    fn items<V: Visitor<'de>>(self, len: usize, step: usize, visitor: V) -> Attempt<V::Value> {
        // By value, so that its counts stay in registers.
        let result = visitor.visit_seq(UnpackItems {
            nodes: &self.node.parts,
            input: self.input,
            at: 0,
            step,
            left: len,
        });
        if result.is_err() {
            self.input.has_failed = true;
        }
        result
    }
}

/// Whether a record's keys are these fields, in their order.
#[cold]
fn has_fields(record: &Node, fields: &'static [&'static str]) -> bool {
    let is_same = record.parts.iter().map(Node::key).eq(fields.iter().copied());
    if is_same {
        record.notes.fields.store(fields.as_ptr().addr(), Relaxed);
    }
    is_same
}

/// Serde's hints that another method serves.
macro_rules! forward {
    ($($method:ident($($unused:ty),*))* => $to:path) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Attempt<V::Value> {
            $to(self, visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for UnpackPlace<'_, 'de> {
    type Error = Unsuited;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Attempt<V::Value> {
        self.input.fail()
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        self.expect(Form::Bool)?;
        visitor.visit_bool(self.input.need(Wire::flag)?)
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        self.expect(Form::F32)?;
        visitor.visit_f32(f32::from_le_bytes(self.input.need(Wire::array)?))
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        visitor.visit_f64(match self.resolve()? {
            Form::F64 => f64::from_le_bytes(self.input.need(Wire::array)?),
            Form::F32 => float::widen(f32::from_le_bytes(self.input.need(Wire::array)?)),
            _ => return self.input.fail(),
        })
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        visitor.visit_borrowed_str(self.text()?)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        self.expect(Form::Bytes)?;
        visitor.visit_borrowed_bytes(self.input.need(Wire::bytes)?)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        match self.resolve()? {
            Form::Null => visitor.visit_none(),
            _ => self.unwrap(|inner| visitor.visit_some(inner)),
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        self.expect(Form::Null)?;
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> Attempt<V::Value> {
        if name == ENTITY_NAME {
            self.expect(Form::Handle)?;
            return visitor.visit_u64(self.input.need(Wire::handle)?.to_bits());
        }
        self.unwrap(|inner| visitor.visit_newtype_struct(inner))
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        let (len, step) = match self.resolve()? {
            Form::Tuple => (self.node.parts.len(), 1),
            Form::List => (self.input.need(Wire::count)?, 0),
            _ => return self.input.fail(),
        };
        self.items(len, step, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        let left = match self.resolve()? {
            Form::Map => self.input.need(Wire::count)?,
            Form::Record => self.node.parts.len(),
            _ => return self.input.fail(),
        };
        let result =
            visitor.visit_map(UnpackEntries { node: self.node, input: self.input, left, value: None });
        self.input.has_failed |= result.is_err();
        result
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Attempt<V::Value> {
        self.expect(Form::Record)?;
        let is_known = self.node.notes.fields.load(Relaxed) == fields.as_ptr().addr();
        if self.node.parts.len() != fields.len() || !(is_known || has_fields(self.node, fields)) {
            return self.input.fail();
        }
        self.items(fields.len(), 1, visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Attempt<V::Value> {
        let (name, data) = match (self.resolve()?, &self.node.parts[..]) {
            (Form::Word, _) => (self.node.key(), None),
            (Form::Record, [data]) => (data.key(), Some(data)),
            _ => (self.text()?, None),
        };
        let result = visitor.visit_enum(UnpackVariant { name, data, input: self.input });
        self.input.has_failed |= result.is_err();
        result
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        => Self::integer
    }
    forward! { deserialize_string() deserialize_char() => Self::deserialize_str }
    forward! { deserialize_byte_buf() => Self::deserialize_bytes }
    forward! { deserialize_unit_struct(&'static str) => Self::deserialize_unit }
    forward! { deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize) => Self::deserialize_seq }
    forward! {
        deserialize_i128() deserialize_u128() deserialize_identifier() deserialize_ignored_any()
        => Self::deserialize_any
    }
}

/// The items of a list or tuple, or the fields of a struct.
struct UnpackItems<'a, 'de> {
    nodes: &'de [Node],
    input: &'a mut Input<'de>,
    at: usize,
    step: usize,
    left: usize,
}

impl Drop for UnpackItems<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.left > 0 {
            self.input.has_failed = true;
        }
    }
}

impl<'de> de::SeqAccess<'de> for UnpackItems<'_, 'de> {
    type Error = Unsuited;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        let Some(node) = self.nodes.get(self.at).filter(|_| self.left > 0) else { return Ok(None) };
        self.at += self.step;
        self.left -= 1;
        self.input
            .part(
                node,
                #[inline(always)]
                |place| seed.deserialize(place),
            )
            .map(Some)
    }

    #[inline(always)]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Attempt<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// The entries of a map or a record.
struct UnpackEntries<'a, 'de> {
    node: &'de Node,
    input: &'a mut Input<'de>,
    left: usize,
    /// The node of the value whose key has been read.
    value: Option<&'de Node>,
}

impl Drop for UnpackEntries<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.input.has_failed |= self.left > 0 || self.value.is_some();
    }
}

impl<'de> de::MapAccess<'de> for UnpackEntries<'_, 'de> {
    type Error = Unsuited;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        let (key, value) = match (self.left, self.node.form, &self.node.parts[..]) {
            _ if self.value.is_some() => return self.input.fail(),
            (0, ..) => return Ok(None),
            (_, Form::Map, [key, value]) => (key, value),
            (left, _, fields) => (fields[fields.len() - left].key_as_word(), &fields[fields.len() - left]),
        };
        (self.left, self.value) = (self.left - 1, Some(value));
        let before = self.input.rest.0.len();
        let result = seed.deserialize(UnpackPlace { node: key, input: self.input, wrappers: 0 });
        self.input.has_failed |=
            result.is_err() || (self.input.rest.0.len() == before && key.form != Form::Word);
        result.map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<S::Value> {
        let Some(node) = self.value.take() else { return self.input.fail() };
        self.input.part(
            node,
            #[inline(always)]
            |place| seed.deserialize(place),
        )
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A variant is found by its name, since its number may have changed.
struct UnpackVariant<'a, 'de> {
    name: &'de str,
    data: Option<&'de Node>,
    input: &'a mut Input<'de>,
}

impl<'de> UnpackVariant<'_, 'de> {
    #[inline]
    fn read<T>(self, read: impl FnOnce(UnpackPlace<'_, 'de>) -> Attempt<T>) -> Attempt<T> {
        let Some(data) = self.data else { return self.input.fail() };
        self.input.part(data, read)
    }
}

impl<'de> de::EnumAccess<'de> for UnpackVariant<'_, 'de> {
    type Error = Unsuited;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Attempt<(S::Value, Self)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for UnpackVariant<'_, 'de> {
    type Error = Unsuited;

    #[inline]
    fn unit_variant(self) -> Attempt {
        if self.data.is_none() { Ok(()) } else { self.input.fail() }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Attempt<S::Value> {
        self.read(|data| seed.deserialize(data))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Attempt<V::Value> {
        self.read(|data| de::Deserializer::deserialize_seq(data, visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Attempt<V::Value> {
        self.read(|data| de::Deserializer::deserialize_struct(data, "", fields, visitor))
    }
}
