//! Values that state their shape once.
//!
//! Encoded values describe themselves, so each row repeats its keys and the kind of each number, and reading one means
//! matching all that again. But the values of one type are mostly alike. So what they have in common is stated once,
//! as a [`Shape`], and each value is *packed*: only its numbers and texts, by position.
//!
//! The shape is learnt from the values and not from their type. So the same values pack to the same bytes whether they
//! come from a world or from JSON, and anyone can spell them out again. Values with rare parts, such as wide integers, are not
//! packed.
//!
//! | Module | Job |
//! |---|---|
//! | `shape` | the tree, its bytes and its limits |
//! | `learn` | writes one part of a value, and widens the shape to take it |
//! | `map` | the same for a map, which is a record until its keys vary |
//! | `ser`, `de` | between serde types and packed values, quickly |
//! | `flat` | the same for structs of numbers, more quickly still |
//! | `spell` | between encoded values and packed ones |
//!
//! `ser` and `de` cover the usual types and give no reasons. Whatever they give up on goes by way of encoded values,
//! which is where old types are refitted and errors are worded.

mod de;
mod flat;
mod learn;
mod map;
mod ser;
mod shape;
mod spell;

use std::fmt::Display;
use std::sync::Arc;

pub use de::Unpacker;
pub use ser::Packer;
pub(crate) use shape::{Shape, ShapeBudget};
pub(crate) use spell::pack_encoded;

use super::SharedBytes;
use super::fault::{Result, fault};

/// A column of packed values.
#[derive(Clone)]
pub(crate) struct PackedValues {
    pub(crate) shape: Arc<Shape>,
    pub(crate) bytes: SharedBytes,
    pub(crate) len: usize,
}

impl PackedValues {
    /// Values from outside, of which only the count is checked here.
    pub(crate) fn new(shape: &Arc<Shape>, len: u64, bytes: SharedBytes) -> Result<PackedValues> {
        if len > bytes.len() as u64 {
            return Err(fault!("{len} values are claimed in {} bytes", bytes.len()));
        }
        Ok(PackedValues { shape: Arc::clone(shape), bytes, len: len as usize })
    }
}

/// The quick way does not serve for this value.
#[derive(Debug, thiserror::Error)]
#[error("the value does not suit a packed column")]
pub struct Unsuited;

pub(crate) type Attempt<T = ()> = Result<T, Unsuited>;

impl serde::ser::Error for Unsuited {
    fn custom<T: Display>(_: T) -> Unsuited {
        Unsuited
    }
}

impl serde::de::Error for Unsuited {
    fn custom<T: Display>(_: T) -> Unsuited {
        Unsuited
    }
}

#[cfg(test)]
mod tests;
