//! Reads a record from any serde format, as a derived struct with its fields would be read.
//!
//! The room for a value starts out as zeroes and blanks, and each field is read straight into its place there.

use super::node::{MemberNames, NodeForm, RecordExtent, ShapeNode};
use crate::entity::Entity;
use crate::raw::{Part, Scalar};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};
use smallvec::{SmallVec, smallvec};
use std::fmt;

/// The place for a record, or for some field of one.
pub(super) struct Room<'a> {
    pub node: &'a ShapeNode,
    pub scalars: &'a mut [u64],
    pub parts: &'a mut [Part],
    /// Whether the value may be from another definition: fields that it lacks stay zero, and unknown ones are dropped.
    pub is_lenient: bool,
}

impl Room<'_> {
    #[inline]
    fn field<'b>(&'b mut self, (start, node): &'b (RecordExtent, ShapeNode)) -> Room<'b> {
        let (scalars, parts) = (&mut self.scalars[start.scalars..], &mut self.parts[start.parts..]);
        Room { node, scalars, parts, is_lenient: self.is_lenient }
    }
}

/// The contents of a list or a variant, as they are read.
#[derive(Default)]
struct Group {
    scalars: Vec<u64>,
    parts: Vec<Part>,
}

/// Adds one item to a group. It takes the room only once the item is known to be there.
struct Item<'a> {
    group: &'a mut Group,
    node: &'a ShapeNode,
    is_lenient: bool,
}

impl Group {
    fn into_part(self, number: usize) -> Part {
        Part::Group { number, scalars: self.scalars.into(), parts: self.parts.into() }
    }
}

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Item { group: Group { scalars, parts }, node, is_lenient } = self;
        let start = RecordExtent { scalars: scalars.len(), parts: parts.len() };
        scalars.resize(start.scalars + node.size.scalars, 0);
        parts.resize(start.parts + node.size.parts, Part::Blank);
        Room { node, scalars: &mut scalars[start.scalars..], parts: &mut parts[start.parts..], is_lenient }
            .deserialize(from)
    }
}

#[inline]
fn read_scalar<'de, D: Deserializer<'de>>(scalar: Scalar, from: D) -> Result<u64, D::Error> {
    Ok(match scalar {
        Scalar::Bool => bool::deserialize(from)?.into(),
        Scalar::U8 => u8::deserialize(from)?.into(),
        Scalar::U16 | Scalar::Variant => u16::deserialize(from)?.into(),
        Scalar::U32 => u32::deserialize(from)?.into(),
        Scalar::U64 => u64::deserialize(from)?,
        Scalar::I8 => i8::deserialize(from)?.cast_unsigned().into(),
        Scalar::I16 => i16::deserialize(from)?.cast_unsigned().into(),
        Scalar::I32 => i32::deserialize(from)?.cast_unsigned().into(),
        Scalar::I64 => i64::deserialize(from)?.cast_unsigned(),
        Scalar::F32 => f32::deserialize(from)?.to_bits().into(),
        Scalar::F64 => f64::deserialize(from)?.to_bits(),
        Scalar::Entity => Option::<Entity>::deserialize(from)?.map_or(0, Entity::to_bits),
    })
}

impl<'de> DeserializeSeed<'de> for Room<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let node = self.node;
        match &node.form {
            NodeForm::Scalar(scalar) => read_scalar(*scalar, from).map(|bits| self.scalars[0] = bits),
            NodeForm::Text => String::deserialize(from).map(|text| self.parts[0] = Part::Text(text.into())),
            NodeForm::List(_) => from.deserialize_seq(self),
            NodeForm::Struct(names, _) => from.deserialize_struct(node.name, names.in_order, self),
            NodeForm::Enum(names, _) => from.deserialize_enum(node.name, names.in_order, self),
        }
    }
}

impl<'de> Visitor<'de> for Room<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node.form {
            NodeForm::Struct(names, _) => {
                write!(f, "an object with the fields {}", names.in_order.join(", "))
            }
            NodeForm::Enum(names, _) => write!(f, "one of {}", names.in_order.join(", ")),
            _ => f.write_str("a list"),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        match &self.node.form {
            NodeForm::List(node) => {
                let mut group = Group::default();
                let mut len = 0;
                while items
                    .next_element_seed(Item { group: &mut group, node, is_lenient: self.is_lenient })?
                    .is_some()
                {
                    len += 1;
                }
                self.parts[0] = group.into_part(len);
                Ok(())
            }
            // A format that goes by position gives a struct as a list.
            NodeForm::Struct(_, fields) => fields.iter().try_for_each(|field| {
                items.next_element_seed(self.field(field))?.ok_or_else(|| Error::missing_field(field.1.name))
            }),
            _ => Err(Error::invalid_type(serde::de::Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let NodeForm::Struct(names, fields) = &self.node.form else {
            return Err(Error::invalid_type(serde::de::Unexpected::Map, &self));
        };
        let mut given: SmallVec<[bool; 32]> = smallvec![false; fields.len()];
        let unknown = (!self.is_lenient).then_some(Unknown::Field);
        let mut likely = 0;
        while let Some(found) = entries.next_key_seed(NameSeed { names, likely, unknown })? {
            let Some(at) = found else {
                entries.next_value::<IgnoredAny>()?;
                continue;
            };
            if std::mem::replace(&mut given[at], true) {
                return Err(Error::duplicate_field(names.in_order[at]));
            }
            entries.next_value_seed(self.field(&fields[at]))?;
            likely = at + 1;
        }
        match given.iter().position(|&is_given| !is_given) {
            Some(missing) if !self.is_lenient => Err(Error::missing_field(names.in_order[missing])),
            _ => Ok(()),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        let NodeForm::Enum(names, variants) = &self.node.form else {
            return Err(Error::invalid_type(serde::de::Unexpected::Enum, &self));
        };
        let (at, data) =
            access.variant_seed(NameSeed { names, likely: 0, unknown: Some(Unknown::Variant) })?;
        let at = at.expect("an unknown variant is refused");
        let mut group = Group::default();
        match &variants[at] {
            Some(node) => {
                data.newtype_variant_seed(Item { group: &mut group, node, is_lenient: self.is_lenient })?
            }
            None => data.unit_variant()?,
        }
        match self.node.size.scalars {
            1 => self.scalars[0] = at as u64,
            _ => self.parts[0] = group.into_part(at),
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Unknown {
    Field,
    Variant,
}

/// Reads the name of a field or variant, and gives its position.
struct NameSeed<'a> {
    names: &'a MemberNames,
    likely: usize,
    /// What to refuse an unknown name as, if it is refused.
    unknown: Option<Unknown>,
}

impl<'de> DeserializeSeed<'de> for NameSeed<'_> {
    type Value = Option<usize>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Option<usize>, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for NameSeed<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    #[inline]
    fn visit_str<E: Error>(self, name: &str) -> Result<Option<usize>, E> {
        match (self.names.position(name, self.likely), self.unknown) {
            (None, Some(Unknown::Field)) => Err(E::unknown_field(name, self.names.in_order)),
            (None, Some(Unknown::Variant)) => Err(E::unknown_variant(name, self.names.in_order)),
            (found, _) => Ok(found),
        }
    }

    fn visit_u64<E: Error>(self, position: u64) -> Result<Option<usize>, E> {
        match usize::try_from(position) {
            Ok(at) if at < self.names.in_order.len() => Ok(Some(at)),
            _ => Err(E::invalid_value(serde::de::Unexpected::Unsigned(position), &self)),
        }
    }
}
