//! Where each field of a definition lies.
//!
//! A value is kept as two flat runs, one of scalars and one of parts, and a nested struct is only a stretch of each.
//! A list or an enum with data is one part, which holds two such runs of its own. So every field has a fixed place,
//! counted from the start of the struct that holds it.

use super::fields::{FieldShape, Fields};
use crate::raw::Scalar;
use crate::types::pointer::{dead_end, steps};
use std::ops::{Add, Range};

/// A count of scalars and of parts: a size, or a place.
#[derive(Clone, Copy, Default)]
pub(super) struct RecordExtent {
    pub scalars: usize,
    pub parts: usize,
}

impl Add for RecordExtent {
    type Output = RecordExtent;

    #[inline]
    fn add(self, other: RecordExtent) -> RecordExtent {
        RecordExtent { scalars: self.scalars + other.scalars, parts: self.parts + other.parts }
    }
}

/// A shape with its places worked out, and its names as serde wants them.
pub(super) struct ShapeNode {
    /// That of the type, or of the field that has this shape.
    pub name: &'static str,
    pub size: RecordExtent,
    pub form: NodeForm,
}

pub(super) enum NodeForm {
    Scalar(Scalar),
    Text,
    List(Box<ShapeNode>),
    /// Each field with its place.
    Struct(MemberNames, Vec<(RecordExtent, ShapeNode)>),
    /// It is a scalar if no variant has data, and otherwise a part.
    Enum(MemberNames, Vec<Option<ShapeNode>>),
}

/// The names of a struct's fields, or of an enum's variants.
pub(super) struct MemberNames {
    pub in_order: &'static [&'static str],
    /// Their positions, sorted by name.
    sorted: Vec<usize>,
}

impl MemberNames {
    fn of<T>(members: &'static [(String, T)]) -> MemberNames {
        let in_order = &*members.iter().map(|member| &*member.0).collect::<Vec<_>>().leak();
        let mut sorted: Vec<_> = (0..in_order.len()).collect();
        sorted.sort_by_key(|&at| in_order[at]);
        MemberNames { in_order, sorted }
    }

    /// `likely` is tried first, since fields mostly come in order.
    #[inline]
    pub fn position(&self, name: &str, likely: usize) -> Option<usize> {
        if self.in_order.get(likely) == Some(&name) {
            return Some(likely);
        }
        self.sorted.binary_search_by_key(&name, |&at| self.in_order[at]).ok().map(|found| self.sorted[found])
    }
}

impl ShapeNode {
    /// A whole type, and the scalars of its records.
    pub fn root(name: &'static str, fields: &'static Fields) -> (ShapeNode, Vec<Scalar>) {
        (ShapeNode::of_struct(name, fields), fields.0.iter().flat_map(|field| field.1.scalars()).collect())
    }

    fn of_struct(name: &'static str, fields: &'static Fields) -> ShapeNode {
        let mut size = RecordExtent::default();
        let place = |(name, shape): &'static (String, FieldShape)| {
            let node = ShapeNode::of(name, shape);
            let start = size;
            size = start + node.size;
            (start, node)
        };
        let form = NodeForm::Struct(MemberNames::of(&fields.0), fields.0.iter().map(place).collect());
        ShapeNode { name, size, form }
    }

    fn of(name: &'static str, shape: &'static FieldShape) -> ShapeNode {
        let form = match shape {
            FieldShape::Struct(fields) => return ShapeNode::of_struct(name, fields),
            FieldShape::Scalar(scalar) => NodeForm::Scalar(*scalar),
            FieldShape::Text => NodeForm::Text,
            FieldShape::List(item) => NodeForm::List(Box::new(ShapeNode::of(name, item))),
            FieldShape::Enum(variants) => {
                let data =
                    variants.iter().map(|(name, data)| data.as_ref().map(|data| ShapeNode::of(name, data)));
                NodeForm::Enum(MemberNames::of(variants), data.collect())
            }
        };
        let scalars = shape.scalars().len();
        ShapeNode { name, size: RecordExtent { scalars, parts: 1 - scalars }, form }
    }
}

impl Fields {
    /// The positions of the scalars that make up the field at a JSON Pointer, unless it has parts too; and how it is
    /// declared.
    pub(crate) fn locate(&self, pointer: &str) -> Result<(Option<Range<usize>>, String), String> {
        let whole = FieldShape::Struct(self.clone());
        let (mut shape, mut start) = (&whole, 0);
        for step in steps(pointer)? {
            let fields = if let FieldShape::Struct(fields) = shape { &fields.0[..] } else { &[] };
            let Some(at) = fields.iter().position(|field| field.0 == step) else {
                return Err(dead_end(pointer, &step, &Vec::from_iter(fields.iter().map(|field| &*field.0))));
            };
            start += fields[..at].iter().map(|field| field.1.scalars().len()).sum::<usize>();
            shape = &fields[at].1;
        }
        Ok((shape.is_flat().then(|| start..start + shape.scalars().len()), shape.to_string()))
    }
}

impl FieldShape {
    fn is_flat(&self) -> bool {
        match self {
            FieldShape::Struct(fields) => fields.0.iter().all(|field| field.1.is_flat()),
            other => !other.scalars().is_empty(),
        }
    }

    /// Those that lie in the record or the group that holds it.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            FieldShape::Scalar(scalar) => vec![*scalar],
            FieldShape::Struct(fields) => fields.0.iter().flat_map(|field| field.1.scalars()).collect(),
            FieldShape::Enum(variants) if variants.iter().all(|variant| variant.1.is_none()) => {
                vec![Scalar::Variant]
            }
            FieldShape::Text | FieldShape::List(_) | FieldShape::Enum(_) => Vec::new(),
        }
    }
}
