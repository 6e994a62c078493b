//! Writes a record to any serde format, as a derived struct with its fields would be written.

use super::node::{NodeForm, RecordExtent, ShapeNode};
use crate::entity::Entity;
use crate::raw::{Part, RecordRef, Scalar};
use serde::ser::{Serialize, SerializeStruct, Serializer};

#[derive(Clone, Copy)]
enum Scalars<'a> {
    Record(RecordRef<'a>),
    Group(&'a [u64]),
}

/// A record, or some field of one.
#[derive(Clone, Copy)]
pub(super) struct Serialized<'a> {
    node: &'a ShapeNode,
    place: RecordExtent,
    scalars: Scalars<'a>,
    parts: &'a [Part],
}

impl<'a> Serialized<'a> {
    #[inline]
    pub fn of(root: &'a ShapeNode, record: RecordRef<'a>) -> Self {
        Serialized {
            node: root,
            place: RecordExtent::default(),
            scalars: Scalars::Record(record),
            parts: record.parts(),
        }
    }

    /// What a blank part would hold is not there, and counts as zero.
    #[inline]
    fn bits(&self) -> u64 {
        match self.scalars {
            Scalars::Record(record) => record.scalar(self.place.scalars),
            Scalars::Group(scalars) => scalars.get(self.place.scalars).copied().unwrap_or(0),
        }
    }

    /// The number of the list or variant that is here, and the start of what it holds.
    fn group(&self) -> (usize, Serialized<'a>) {
        let (number, scalars, parts) = match self.parts.get(self.place.parts) {
            Some(Part::Group { number, scalars, parts }) => (*number, &scalars[..], &parts[..]),
            _ => (0, &[][..], &[][..]),
        };
        (
            number,
            Serialized {
                node: self.node,
                place: RecordExtent::default(),
                scalars: Scalars::Group(scalars),
                parts,
            },
        )
    }
}

#[inline]
fn write_scalar<S: Serializer>(scalar: Scalar, bits: u64, to: S) -> Result<S::Ok, S::Error> {
    match scalar {
        Scalar::Bool => to.serialize_bool(bits != 0),
        Scalar::U8 => to.serialize_u8(bits as u8),
        Scalar::U16 | Scalar::Variant => to.serialize_u16(bits as u16),
        Scalar::U32 => to.serialize_u32(bits as u32),
        Scalar::U64 => to.serialize_u64(bits),
        Scalar::I8 => to.serialize_i8(bits as i8),
        Scalar::I16 => to.serialize_i16(bits as i16),
        Scalar::I32 => to.serialize_i32(bits as i32),
        Scalar::I64 => to.serialize_i64(bits as i64),
        Scalar::F32 => to.serialize_f32(f32::from_bits(bits as u32)),
        Scalar::F64 => to.serialize_f64(f64::from_bits(bits)),
        Scalar::Entity => Entity::from_bits(bits).serialize(to),
    }
}

impl Serialize for Serialized<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let ShapeNode { name, size, form } = self.node;
        match form {
            NodeForm::Scalar(scalar) => write_scalar(*scalar, self.bits(), to),
            NodeForm::Text => match self.parts.get(self.place.parts) {
                Some(Part::Text(text)) => to.serialize_str(text),
                _ => to.serialize_str(""),
            },
            NodeForm::List(item) => {
                let (len, items) = self.group();
                let place =
                    |at| RecordExtent { scalars: at * item.size.scalars, parts: at * item.size.parts };
                to.collect_seq((0..len).map(|at| Serialized { node: item, place: place(at), ..items }))
            }
            NodeForm::Struct(_, fields) => {
                let mut to = to.serialize_struct(name, fields.len())?;
                for (start, node) in fields {
                    to.serialize_field(node.name, &Serialized { node, place: self.place + *start, ..*self })?;
                }
                to.end()
            }
            NodeForm::Enum(names, variants) => {
                let (at, data) = if size.scalars == 1 { (self.bits() as usize, *self) } else { self.group() };
                let variant = names.in_order[at];
                match &variants[at] {
                    Some(node) => {
                        to.serialize_newtype_variant(name, at as u32, variant, &Serialized { node, ..data })
                    }
                    None => to.serialize_unit_variant(name, at as u32, variant),
                }
            }
        }
    }
}
