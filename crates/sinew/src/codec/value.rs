//! A value of any type, decoded into a tree.
//!
//! A tool or a migration may have to read and change data whose Rust type it does not have. A [`Value`] can
//! hold whatever any type encodes to, and converts to and from serde types and JSON.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fault::Result;
use super::{EncodedValue, Encoder, MAX_DEPTH, parse_json};
use crate::entity::Entity;
use crate::error::Error;

/// The contents of a component, relation, resource or event, without its type.
///
/// A struct is a map of its fields, a tuple is a list, and a newtype is what it wraps. An enum variant
/// is its name, or a map from its name to its data. A value prints as one line of JSON with no control
/// codes. Two values are equal whatever the order of their map entries; NaNs are equal, and `0.0` is
/// not `-0.0`.
///
/// ```
/// use sinew::save::Value;
///
/// let mut health = Value::from_json(r#"{"hp": 7}"#)?;
/// health.set("max", Value::Int(10));
/// assert_eq!(health.to_string(), r#"{"hp": 7, "max": 10}"#);
/// assert_eq!(health.get("hp").unwrap().to::<u8>()?, 7);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// `None`, `()` or a struct without fields.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer of any width.
    Int(i128),
    /// A `u128` too large for [`Value::Int`].
    BigInt(u128),
    /// A float of either width. An `f32` is the decimal that it prints as.
    Float(f64),
    /// A string, a `char`, or a variant without data.
    Text(String),
    /// What a type wrote with `serialize_bytes`.
    Bytes(Vec<u8>),
    /// A handle, which may be dead.
    Entity(Entity),
    /// A `Some` around a null, as in `Some(None)`. Any other `Some` is just its contents.
    Some(Box<Value>),
    /// A sequence or tuple.
    List(Vec<Value>),
    /// The fields of a struct or the entries of a map, in the order written.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// What a save would hold for `value`.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Value, Error> {
        Ok(EncodedValue(encode(value)?.cursor()).to_value())
    }

    pub(super) fn in_some(self) -> Value {
        match self {
            Value::Null | Value::Some(_) => Value::Some(Box::new(self)),
            _ => self,
        }
    }

    pub(crate) fn encoded(&self) -> Result<Encoder> {
        encode(self)
    }

    /// Bytes that are equal exactly if the values are.
    fn canonical(&self) -> Vec<u8> {
        let mut encoder = Encoder::for_checksum();
        encoder.depth_left = u32::MAX;
        self.serialize(&mut encoder).expect("only depth can fail");
        encoder.bytes
    }

    /// Parses a value as it is spelled in a JSON save. An error gives the line and column.
    pub fn from_json(text: &str) -> Result<Value, Error> {
        Ok(EncodedValue(parse_json(text, MAX_DEPTH, &mut |_| {})?.cursor()).to_value())
    }

    /// Reads the value as a `T`. An error names the field.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(EncodedValue(self.encoded()?.cursor()).read()?)
    }

    /// The field or variant called `name`, or the list item that `name` numbers.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self {
            Value::List(items) => items.get(name.parse::<usize>().ok()?),
            Value::Map(entries) => Some(&entries[find(entries, name)?].1),
            _ => None,
        }
    }

    /// Like [`get`](Value::get), for writing.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        match self {
            Value::List(items) => items.get_mut(name.parse::<usize>().ok()?),
            Value::Map(entries) => find(entries, name).map(|at| &mut entries[at].1),
            _ => None,
        }
    }

    /// Replaces or adds a field; a null becomes a map first. It gives `false`, and changes nothing, if
    /// the value has no place for such a field.
    pub fn set(&mut self, name: &str, value: Value) -> bool {
        if let Some(field) = self.get_mut(name) {
            *field = value;
            return true;
        }
        let entry = (Value::Text(name.to_owned()), value);
        match self {
            Value::Map(entries) => entries.push(entry),
            Value::Null => *self = Value::Map(vec![entry]),
            _ => return false,
        }
        true
    }

    /// Takes a field out of a map.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let Value::Map(entries) = self else { return None };
        Some(entries.remove(find(entries, name)?).1)
    }
}

fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Encoder> {
    let mut encoder = Encoder::plain();
    value.serialize(&mut encoder)?;
    Ok(encoder)
}

fn find(entries: &[(Value, Value)], name: &str) -> Option<usize> {
    entries.iter().position(|(key, _)| matches!(key, Value::Text(key) if key == name))
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.canonical() == other.canonical()
    }
}

impl Eq for Value {}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.encoded() {
            Ok(encoded) => EncodedValue(encoded.cursor()).fmt(f),
            Err(fault) => write!(f, "<{fault}>"),
        }
    }
}
