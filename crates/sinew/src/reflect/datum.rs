//! One value from a world, a snapshot or a save.
//!
//! A world holds typed values and a save holds encoded ones, yet both must print and compare alike. A [`Datum`]
//! borrows either, and encodes a typed value only when it is read.

use super::printable;
#[cfg(feature = "serde")]
use crate::codec::{self, Encoder, Value};
use crate::raw::ValueRef;
use std::fmt;

/// The value of a component, link or resource, borrowed from a [`View`](super::View).
///
/// It prints as one line with no control codes: as the JSON that a save would hold, or else as the
/// type's `Debug`, or else as `Name(..)`.
#[derive(Clone, Copy)]
pub struct Datum<'a>(DatumForm<'a>);

#[derive(Clone, Copy)]
enum DatumForm<'a> {
    Typed(ValueRef<'a>),
    #[cfg(feature = "serde")]
    Saved(codec::EncodedValue<'a>),
    #[cfg(feature = "serde")]
    SavedTag,
}

impl<'a> Datum<'a> {
    pub(super) fn typed(value: ValueRef<'a>) -> Datum<'a> {
        Datum(DatumForm::Typed(value))
    }

    pub(super) fn former_names(self) -> &'static [&'static str] {
        match self.0 {
            DatumForm::Typed(value) => &value.info().former_names,
            #[cfg(feature = "serde")]
            DatumForm::Saved(_) | DatumForm::SavedTag => &[],
        }
    }

    /// Whether it is a struct without fields, so that there is nothing to show.
    pub fn is_tag(self) -> bool {
        match self.0 {
            DatumForm::Typed(value) => value.info().impls.fieldless,
            #[cfg(feature = "serde")]
            DatumForm::Saved(_) => false,
            #[cfg(feature = "serde")]
            DatumForm::SavedTag => true,
        }
    }
}

#[cfg(feature = "serde")]
impl<'a> Datum<'a> {
    pub(super) const SAVED_TAG: Datum<'a> = Datum(DatumForm::SavedTag);

    pub(super) fn saved(value: codec::EncodedValue<'a>) -> Datum<'a> {
        Datum(DatumForm::Saved(value))
    }

    /// What a save would hold; `None` if the type is not `Serialize`, or fails to serialize.
    pub fn to_value(self) -> Option<Value> {
        self.encoded(&mut Encoder::plain()).map(codec::EncodedValue::to_value)
    }

    /// Whether its type has both `Serialize` and `Deserialize`, so that what it prints can be changed
    /// and given to [`World::insert_json`](crate::World::insert_json). False in a save.
    pub fn is_editable(self) -> bool {
        matches!(self.0, DatumForm::Typed(value) if value.info().impls.serialize && value.info().impls.deserialize)
    }

    /// The value as a save holds it, which is why comparisons mean the same on a world and on its save.
    #[inline]
    pub(super) fn encoded<'b>(self, scratch: &'b mut Encoder) -> Option<codec::EncodedValue<'b>>
    where
        'a: 'b,
    {
        match self.0 {
            DatumForm::Saved(value) => Some(value),
            DatumForm::SavedTag => Some(codec::EncodedValue::NULL),
            DatumForm::Typed(_) if self.is_tag() => Some(codec::EncodedValue::NULL),
            DatumForm::Typed(value) if !value.info().impls.serialize => None,
            DatumForm::Typed(value) => {
                scratch.bytes.clear();
                if value.encode(scratch).is_err() {
                    // A failure leaves it inside the lists and maps that it had opened.
                    *scratch = Encoder::plain();
                    return None;
                }
                Some(codec::EncodedValue(scratch.cursor()))
            }
        }
    }
}

impl fmt::Display for Datum<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            DatumForm::Typed(value) => {
                #[cfg(feature = "serde")]
                if let Some(encoded) = self.encoded(&mut Encoder::plain()) {
                    return encoded.fmt(f);
                }
                f.pad(&printable(&format!("{value:?}")))
            }
            #[cfg(feature = "serde")]
            DatumForm::Saved(value) => value.fmt(f),
            #[cfg(feature = "serde")]
            DatumForm::SavedTag => f.pad("null"),
        }
    }
}

impl fmt::Debug for Datum<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
