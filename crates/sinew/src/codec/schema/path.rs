//! The words of a trace: the way to a place in a type, and what is found there.

use serde::de;
use std::any::TypeId;
use std::fmt::Display;

pub(super) type SerdeNames = &'static [&'static str];

#[derive(Clone)]
pub(super) enum SchemaStep {
    /// Into an option, a newtype or the item of a list.
    Inner,
    Item(usize),
    Key,
    Value,
    Field(&'static str),
    Variant(&'static str),
    /// Ends a path: offers a struct samples of just these fields, to see what it says.
    Offer(Vec<&'static str>),
}

/// A struct or an enum. Its visitor tells it from another of the same name, and so do its members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Named {
    pub name: &'static str,
    visitor: TypeId,
    members: usize,
}

impl Named {
    pub fn new<V>(name: &'static str, members: SerdeNames) -> Named {
        // Empty lists may lie anywhere.
        Named {
            name,
            visitor: typeid::of::<V>(),
            members: if members.is_empty() { 0 } else { members.as_ptr().addr() },
        }
    }
}

/// What the type asked for at the end of a path.
#[derive(Clone, Copy)]
pub(super) enum Asked {
    /// It does not say, or the place cannot be reached.
    Any,
    Null,
    Bool,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Float {
        bits: u32,
    },
    Char,
    Text,
    Bytes,
    Entity,
    Option,
    List,
    Map,
    Newtype(Named),
    /// The name is empty for a plain tuple or a variant, here and in a struct.
    Tuple(Named, usize),
    Struct(Named, SerdeNames),
    Enum(Named, SerdeNames),
    UnitVariant,
    /// The name of a field or variant: one of these, if it refuses others.
    Name(Option<SerdeNames>),
    /// How an offer went.
    Reply(Result<(), Halt>),
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{self:?}")]
pub enum Halt {
    MissingField(&'static str),
    UnknownName(SerdeNames),
    Other,
}

impl de::Error for Halt {
    fn custom<T: Display>(_: T) -> Halt {
        Halt::Other
    }

    fn missing_field(field: &'static str) -> Halt {
        Halt::MissingField(field)
    }

    fn unknown_field(_: &str, expected: SerdeNames) -> Halt {
        Halt::UnknownName(expected)
    }

    fn unknown_variant(_: &str, expected: SerdeNames) -> Halt {
        Halt::UnknownName(expected)
    }
}
