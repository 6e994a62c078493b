//! Between packed values and encoded ones, without their type.
//!
//! Tools, migrations and JSON all work on encoded values. So a packed column is spelled out when one of them first asks,
//! and one that came from JSON is packed when it is written.

use super::learn::Output;
use super::map::MapPacker;
use super::shape::{Form, Node};
use super::{Attempt, PackedValues, Packer, Shape};
use crate::codec::fault::{Result, fault};
use crate::codec::wire::{Wire, unfold_sign};
use crate::codec::{ByteCursor, EncodedValues, Encoder, Token, ValuesBuilder};

impl PackedValues {
    /// Checks that the bytes hold just so many values of the shape.
    pub(crate) fn check(&self) -> Result<()> {
        let root = &self.shape.root;
        let mut rest = Wire(&self.bytes);
        if self.is_all_null() || (pass_all(root, self.len, &mut rest).is_some() && rest.0.is_empty()) {
            return Ok(());
        }
        let mut rest = Wire(&self.bytes);
        Err(match (0..self.len).find(|_| pass(root, &mut rest).is_none()) {
            Some(row) => fault!("value {row} is cut short, or does not fit the shape of its column"),
            None => fault!("there is more than the {} values that are claimed", self.len),
        })
    }

    /// Whether it is well formed, and all its values are null.
    pub(crate) fn is_all_null(&self) -> bool {
        self.shape.is_null()
            && self.bytes.len() == self.len
            && self.bytes.iter().fold(0, |all, byte| all | byte) == 0
    }

    /// The values have been checked.
    pub(in crate::codec) fn spell(&self) -> ValuesBuilder {
        let mut values = ValuesBuilder::new();
        let mut rest = Wire(&self.bytes);
        for _ in 0..self.len {
            spell(&self.shape.root, &mut rest, values.push()).expect("the values have been checked");
        }
        values
    }
}

impl Shape {
    /// What follows `count` values that have been checked.
    pub(in crate::codec) fn skip<'a>(&self, values: &'a [u8], count: usize) -> &'a [u8] {
        let mut rest = Wire(values);
        pass_all(&self.root, count, &mut rest).expect("the values have been checked");
        rest.0
    }
}

fn pass_all(node: &Node, count: usize, from: &mut Wire<'_>) -> Option<()> {
    match node.notes.plain_size {
        Some(size) => from.0.split_off(..count.checked_mul(size as usize)?).map(drop),
        None => (0..count).try_for_each(|_| pass(node, from)),
    }
}

/// Steps over one value, if it is well formed.
fn pass(node: &Node, from: &mut Wire<'_>) -> Option<()> {
    let node = node.chosen(from)?;
    if let Some(size) = node.notes.plain_size {
        return from.0.split_off(..size as usize).map(drop);
    }
    match node.form {
        Form::Null | Form::Word => Some(()),
        Form::Bool => from.flag().map(drop),
        Form::Unsigned | Form::Signed => from.number().map(drop),
        Form::Text => from.text().map(drop),
        Form::Bytes => from.bytes().map(drop),
        Form::Handle => from.handle().map(drop),
        Form::List => pass_all(&node.parts[0], from.count()?, from),
        Form::Map => {
            (0..from.count()?).try_for_each(|_| node.parts.iter().try_for_each(|part| pass(part, from)))
        }
        Form::Tuple | Form::Record => node.parts.iter().try_for_each(|part| pass(part, from)),
        Form::Unseen | Form::Choice | Form::Byte | Form::F32 | Form::F64 => None,
    }
}

fn spell(node: &Node, from: &mut Wire<'_>, to: &mut Encoder) -> Option<()> {
    let node = node.chosen(from)?;
    match node.form {
        Form::Unseen | Form::Choice => return None,
        Form::Null => to.null(),
        Form::Bool => to.bool(from.flag()?),
        Form::Byte => to.unsigned(from.byte()?.into()),
        Form::Unsigned => to.unsigned(from.number()?),
        Form::Signed => to.signed(unfold_sign(from.number()?)),
        Form::F32 => to.f32(f32::from_le_bytes(from.array()?)),
        Form::F64 => to.f64(f64::from_le_bytes(from.array()?)),
        Form::Text => to.text(from.text()?),
        Form::Word => to.text(node.key()),
        Form::Bytes => to.blob(from.bytes()?),
        Form::Handle => to.entity(from.handle()?),
        Form::List => {
            let len = from.count()?;
            to.list_head(len);
            (0..len).try_for_each(|_| spell(&node.parts[0], from, to))?;
        }
        Form::Tuple => {
            to.list_head(node.parts.len());
            node.parts.iter().try_for_each(|part| spell(part, from, to))?;
        }
        Form::Map => {
            let len = from.count()?;
            to.map_head(len);
            for _ in 0..len {
                let start = to.bytes.len();
                spell(&node.parts[0], from, to)?;
                to.make_key(start);
                spell(&node.parts[1], from, to)?;
            }
        }
        Form::Record => {
            to.map_head(node.parts.len());
            for part in &node.parts {
                to.key(part.key());
                spell(part, from, to)?;
            }
        }
    }
    Some(())
}

/// Packs the values of one type, if they have enough in common.
pub(crate) fn pack_encoded(values: &EncodedValues) -> Option<PackedValues> {
    let packed = Packer::run(values.len(), &mut |packer, only| {
        let mut cursor = only.and_then(|row| values.get(row)).map_or(values.cursor(), |value| value.0);
        for _ in 0..only.map_or(values.len(), |_| 1) {
            pack(&mut cursor, &mut packer.root, &mut packer.out)?;
            packer.end_row()?;
        }
        Ok(())
    });
    Some(packed?.0)
}

fn pack(from: &mut ByteCursor<'_>, node: &mut Node, out: &mut Output) -> Attempt {
    match from.next().expect("the values have been checked") {
        Token::Null => node.put_null(out),
        Token::Bool(value) => node.put_bool(value, out),
        Token::Unsigned(value) => node.put_unsigned(value, out),
        Token::Negative(value) => node.put_signed(value, out),
        Token::F32(value) => node.put_f32(value, out),
        Token::F64(value) => node.put_f64(value, out),
        Token::Text(text) => node.put_text(text, out),
        Token::Bytes(bytes) => node.put_blob(bytes, out),
        Token::Entity(entity) => node.put_handle(entity, out),
        Token::BigUnsigned(_) | Token::BigNegative(_) | Token::Some => out.fail(),
        Token::List(len) => {
            let (nodes, step) = node.open_list(len, out)?;
            (0..len).try_for_each(|at| pack(from, &mut nodes[at * step], out))
        }
        Token::Map(len) => {
            let mut map = MapPacker::open(node, len, out)?;
            for _ in 0..len {
                let mut after_key = *from;
                if map.is_record() {
                    map.offer_key(text(&mut after_key), out)?;
                }
                match map.is_record() {
                    true => *from = after_key,
                    false => pack(from, map.key(), out)?,
                }
                pack(from, map.value(), out)?;
            }
            Ok(())
        }
    }
}

/// The next value, if it is a text.
pub(super) fn text<'a>(from: &mut ByteCursor<'a>) -> Option<&'a str> {
    if let Ok(Token::Text(text)) = from.next() { Some(text) } else { None }
}
